"""How early `diff` lists the error of a failed build, beside simpler orders of its clusters.

    METRICCLUST_DATA=... python -m benchmarks.quality_builds

The logs and their labels are CiDiff's. Beside `errors.csv`, which has the labelled ranges of lines,
each build has `NAME.pass.log.gz` and `NAME.fail.log.gz`. The table is written into docs/quality.md.
"""

import csv
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import metricclust as mc
from benchmarks import pages
from datasets import public
from metricclust.metrics.capabilities import SEVERITIES


def labelled_lines() -> dict[str, set[int]]:
    lines = defaultdict(set)
    for build, first, last in public.table("build_errors"):
        lines[build].update(range(int(first), int(last) + 1))
    return lines


def first_lines(found: mc.Diff) -> dict[int, int]:
    """The number of each cluster's first line in AFTER."""
    with tempfile.TemporaryDirectory() as folder:
        found.write(path := Path(folder, "rows.csv"))
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = [row for row in csv.DictReader(file) if row["cluster"]]
    return {int(row["cluster"]): int(row["line"]) for row in reversed(rows)}


def hits(build: str, labelled: set[int]) -> dict[str, list[bool]]:
    """For each order, whether its clusters' examples have a labelled line."""
    folder = public.path("build_errors").parent
    found = mc.diff(*(mc.read(folder / f"{build}.{end}.log.gz") for end in ("pass", "fail")), "log")
    starts = first_lines(found)
    new = sorted((c for c in found.clusters if c.change == "new"), key=lambda c: starts[c.id])
    orders = {
        "`diff`": found.clusters,
        "new, in file order": new,
        "new, by level and then in file order": sorted(
            new, key=lambda each: -SEVERITIES.index(each.severity or "INFO")
        ),
    }
    is_hit = {
        each.id: not labelled.isdisjoint(range(start, start + each.example.count("\n") + 1))
        for each in found.clusters
        if (start := starts.get(each.id))
    }
    return {name: [is_hit.get(each.id, False) for each in order] for name, order in orders.items()}


def main() -> None:
    builds = [hits(build, lines) for build, lines in labelled_lines().items()]
    rows = [
        [name, *(f"{sum(any(b[name][:n]) for b in builds)} of {len(builds)}" for n in (1, 3))]
        for name in builds[0]
    ]
    header = ["order", "an error is first", "an error is in the first three"]
    pages.write("quality.md", "builds", pages.table(header, rows))


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(str(error))
