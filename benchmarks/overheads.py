"""What reading and writing cost: whole commands, each beside a yardstick.

Given the names of some jobs, it runs those and leaves the docs alone.
"""

import compileall
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import metricclust
from benchmarks import measure, pages
from datasets import public

Run = Callable[[], float]
TURNS = 3


def cluster(*arguments: object) -> Run:
    return lambda: measure.command("cluster", *arguments)[0]


def names(scratch: Path) -> tuple[str, Run, str, Run]:
    job = public.path("tranco_1m"), "--metric", "edit", "--height", 2
    with_output = cluster(*job, "--output", scratch / "labels.csv")
    return (
        "a million domains, `edit`, height 2, `--output`",
        with_output,
        "no output",
        cluster(*job),
    )


JOBS = {job.__name__: job for job in (names,)}


def main(only: list[str]) -> None:
    compileall.compile_dir(Path(metricclust.__file__).parent, quiet=1)  # As an installer does.
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in only or JOBS:
            title, ours, yardstick, theirs = JOBS[name](Path(scratch))
            a, b = measure.in_turns(TURNS, ours, theirs)
            rows.append([title, yardstick, *map(measure.seconds, (a, b)), f"{a / b:.2f}"])
            print(*rows[-1], sep=" | ", flush=True)
    if not only:
        header = ["command", "yardstick", "seconds", "yardstick's", "ratio"]
        pages.write("performance.md", "overheads", pages.table(header, rows, texts=2))


if __name__ == "__main__":
    main(sys.argv[1:])
