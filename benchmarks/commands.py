"""Whole commands, from the start of Python to its exit."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import measure, pages
from datasets import public

DEMO = "cluster", Path(public.__file__).with_name("sample.txt"), "--metric", "dns", "--top", 5


def python(code: str) -> None:
    subprocess.run([sys.executable, "-c", code], check=True)


def start_up(scratch: str) -> list[list[str]]:
    os.environ["NUMBA_CACHE_DIR"] = scratch
    first, _ = measure.command(*DEMO)
    runs = {
        "`import numpy`": partial(python, "import numpy"),
        "`import metricclust`": partial(python, "import metricclust"),
        "`metricclust --help`": partial(measure.command, "--help"),
        "the demo": partial(measure.command, *DEMO),
    }
    rows = [[name, measure.seconds(measure.best_of_three(run))] for name, run in runs.items()]
    del os.environ["NUMBA_CACHE_DIR"]
    return [*rows, ["the demo's first run, which compiles", measure.seconds(first)]]


def large(scratch: str) -> list[list[str]]:
    jobs = [
        ("tranco_1m", "--metric edit --height 2"),
        ("tranco_1m", "--metric edit --height 2 --output labels.csv"),
        ("tranco_1m", "--metric dns --report report.html"),
        ("Hadoop_full", "--metric log --sort severity"),
        (
            "kdd99",
            f"--metric gower --radius auto --ignore {public.table('kdd99', 1)[0].columns[-1]}",
        ),
    ]
    rows = []
    for data, options in jobs:
        words = [Path(scratch, word) if "." in word else word for word in options.split()]
        seconds, peak = measure.command("cluster", public.path(data), *words)
        rows.append([f"`{data} {options}`", measure.seconds(seconds), f"{peak:.2f}"])
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pages.write("performance.md", "start-up", pages.table(["", "seconds"], start_up(scratch)))
        header = ["`metricclust cluster`", "seconds", "peak GB"]
        pages.write("performance.md", "commands", pages.table(header, large(scratch)))


if __name__ == "__main__":
    main()
