"""Every command under every metric that suits it, sorted by its gap to a yardstick.

Each runs on 200, 2,000 and 20,000 rows, from the shell and from Python. The yardstick is `cluster`
on the same rows. For `cluster` itself it is the same under `edit`, and for a first run it is the
time to import numba. Given the names of some metrics, it runs those and leaves the docs alone.
"""

import csv
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import metricclust as mc
from benchmarks import measure, pages
from datasets import people, public

SIZES = 200, 2000, 20_000
LISTED = 12
FIRST_RUNS = "cluster", "predict", "diff", "match"
#: The data of each metric, and a height where it has no default.
METRICS: dict[str, tuple[str, float | None]] = {
    "edit": ("phishing", 2),
    "damerau": ("phishing", 2),
    "indel": ("phishing", 2),
    "normalized-edit": ("phishing", None),
    "jaro-winkler": ("phishing", 0.05),
    "dns": ("phishing", None),
    "dns-shape": ("phishing", None),
    "jaccard": ("glosses", None),
    "name": ("glosses", None),
    "log": ("Hadoop_full", None),
    "hamming": ("letter", 3),
    "euclidean": ("letter", 2),
    "manhattan": ("letter", 3),
    "cosine": ("letter", 0.002),
    "gower": ("letter", 0.02),
    "entity": ("people", None),
}


class Timing(NamedTuple):
    job: str
    metric: str
    rows: int
    through: str
    seconds: float


def write(data: str, rows: int, folder: Path) -> list[Path]:
    """So many rows, as many others, and five more."""
    total, parts = 2 * rows + 5, (slice(rows), slice(rows, -5), slice(-5, None))
    if data not in ("letter", "people"):
        lines, paths = public.lines(data, total), [folder / f"{name}.txt" for name in "abc"]
        for path, part in zip(paths, parts, strict=True):
            path.write_text("\n".join(lines[part]) + "\n", encoding="utf-8")
        return paths
    if data == "people":
        header, table = people.COLUMNS, people.generate(total)[0]
    else:
        table = [row[:-1] for row in (public.table(data) * 3)[:total]]
        header = tuple(f"x{at}" for at in range(len(table[0])))
    paths = [folder / f"{name}.csv" for name in "abc"]
    for path, part in zip(paths, parts, strict=True):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *table[part]])
    return paths


def shell_jobs(metric: str, height: float | None, a: Path, b: Path, few: Path) -> dict[str, list]:
    named, model, out = ["--metric", metric], a.with_name("a.model"), a.with_name("out.csv")
    cut, within = ([*named, flag, height] if height else named for flag in ("--height", "--within"))
    own = {
        "dns": {"hunt": ["hunt", a, "--watchlist", few]},
        "log": {"--rules": ["cluster", a, *cut, "--rules", a.with_name("rules.json")]},
        "name": {"--mapping": ["cluster", a, *cut, "--mapping", a.with_name("names.csv")]},
    }
    return own.get(metric, {}) | {
        "cluster": ["cluster", a, *cut, "--save", model],
        "--output": ["cluster", a, *cut, "--output", out],
        "--report": ["cluster", a, *cut, "--report", a.with_name("a.html")],
        "predict": ["predict", model, b, "--output", out],
        "show": ["show", model, a, "--cluster", 0],
        "update": ["update", model, b],
        "diff": ["diff", a, b, *cut],
        "match": ["match", few, b, *within],
        "pairs": ["pairs", few if metric in ("log", "dns-shape") else a, *within, "--output", out],
        "check": ["check", a, *named],
        "compare": ["compare", a, *cut],
    }


def python_jobs(metric: str, height: float | None, *paths: Path) -> dict[str, Callable[[], Any]]:
    a, b, few = (partial(mc.read, path) for path in paths)
    result = mc.cluster(a(), metric, height=height)
    own = {"dns": {"hunt": lambda: mc.hunt(a(), watchlist=few())}, "log": {"--rules": result.rules}}
    return own.get(metric, {}) | {
        "cluster": lambda: mc.cluster(a(), metric, height=height).summary(),
        "--report": lambda: result.report(paths[0].with_name("a.html")),
        "predict": lambda: result.predict(b()),
        "update": lambda: result.update(b()),
        "diff": lambda: mc.diff(a(), b(), metric, height=height).summary(),
        "match": lambda: mc.match(few(), b(), metric, within=height),
        "compare": lambda: mc.compare(a(), metric, height=height),
    }


def timings(metric: str, folder: Path) -> Iterator[Timing]:
    data, height = METRICS[metric]
    for rows in SIZES:
        folder.joinpath("names.csv").unlink(missing_ok=True)  # Its edits would be read back.
        paths = write(data, rows, folder)
        for job, words in shell_jobs(metric, height, *paths).items():
            yield Timing(job, metric, rows, "shell", measure.command(*words, statuses=(0, 1))[0])
            if rows == SIZES[0] and job in FIRST_RUNS:
                first = measure.first_run(*measure.command_line(*words))
                yield Timing(job, metric, rows, "first run", first)
        for job, run in python_jobs(metric, height, *paths).items():
            yield Timing(job, metric, rows, "Python", measure.timed(run)[1])


def gaps(found: list[Timing]) -> list[tuple[float, Timing]]:
    seconds, numba = {each[:4]: each.seconds for each in found}, measure.importing_numba()

    def yardstick(each: Timing) -> float:
        metric = "edit" if each.job == "cluster" else each.metric
        plain = seconds.get(("cluster", metric, each.rows, each.through), 0)
        return numba if each.through == "first run" else max(plain, numba)

    return sorted(((each.seconds / yardstick(each), each) for each in found), reverse=True)


def main(only: list[str]) -> None:
    mc.warm(only)
    with tempfile.TemporaryDirectory() as folder:
        found = [each for metric in only or METRICS for each in timings(metric, Path(folder))]
    rows = [
        [f"`{job}`", f"`{metric}`", through, f"{n:,}", measure.seconds(spent), f"{gap:.1f}×"]
        for gap, (job, metric, n, through, spent) in gaps(found)
    ]
    header = ["job", "metric", "through", "rows", "seconds", "gap"]
    print(pages.table(header, rows, texts=3))
    if not only:
        median = f"Of all {len(rows):,} jobs, the median gap is {rows[len(rows) // 2][-1]}."
        table = pages.table(header, rows[:LISTED], texts=3)
        pages.write("performance.md", "commands", f"{table}\n\n{median}")


if __name__ == "__main__":
    main(sys.argv[1:])
