"""`diff` against `cluster`, and infected clients under `--by`. It writes into the guides.

METRICCLUST_DATA=... python -m benchmarks.changes [diff | clients]
"""

import random
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import metricclust as mc
from benchmarks import measure, pages
from datasets import attacks, public


def seconds(*arguments: object) -> float:
    return measure.command(*arguments, statuses=(0, 1))[0]


def diff() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        halves = [Path(scratch, name) for name in ("before", "after")]
        for data, metric, limit in [("Hadoop_full", "log", None), ("tranco_1m", "dns", 100_000)]:
            lines = public.lines(data, limit)
            middle = len(lines) // 2
            for path, part in zip(halves, (lines[:middle], lines[middle:]), strict=True):
                path.write_text("\n".join(part), "utf-8")
            job = [*halves, "-m", metric]
            for options in ["", "--last 1d"] if metric == "log" else [""]:
                both, own = measure.in_turns(
                    5,
                    partial(seconds, "cluster", *job),
                    partial(seconds, "diff", *job, *options.split()),
                )
                name = f"`{data}`, {f'`{options}`' if options else 'two halves'}"
                times = map(measure.seconds, (both, own))
                rows.append([name, f"{len(lines):,}", *times, f"{own / both:.2f}"])
    table = pages.table(["input", "lines", "`cluster`, s", "`diff`, s", "ratio"], rows)
    pages.write("changes.md", "diff", f"{table}\n\nMeasured on {pages.machine()}.")


def clients() -> None:
    cells = (line.split("\t") for line in public.lines("zeek_dns") if not line.startswith("#"))
    real = sorted({(row[2], row[9]) for row in cells})
    families, rng, rows = defaultdict(list), random.Random(0), []
    for row in public.table("dga_families"):
        families[row["family"]].append(row["name"])
    for n_names, n_queries in [(100, 200), (30, 50)]:
        places = []
        for seed, names in enumerate(families.values()):
            first, second = rng.sample(sorted({client for client, _ in real}), 2)
            tunnel = attacks.tunnel(
                [*attacks.TUNNELS][seed % len(attacks.TUNNELS)], n_queries, seed
            )
            planted = [(first, name) for name in names[:n_names]] + [(second, q) for q in tunnel]
            by, queries = zip(*real, *planted, strict=True)
            top = [each.value for each in mc.rank(mc.cluster(queries, "dns"), by, top=3).values]
            places.append((first in top, second in top))
        found = (f"{sum(column)} of {len(places)}" for column in zip(*places, strict=True))
        rows.append([n_names, n_queries, *found])
    header = [
        "generated names",
        "tunnel's queries",
        "generator in the first 3",
        "tunnel in the first 3",
    ]
    pages.write("dns.md", "clients", pages.table(header, rows, texts=0))


if __name__ == "__main__":
    for part in (diff, clients):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
