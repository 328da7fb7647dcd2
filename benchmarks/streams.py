"""Logs larger than memory, through the command line: `python -m benchmarks.streams`.

`update` takes a tenth of the lines and then all of them, to show that its peak memory does not
follow its input. `cluster` labels a file that is several times its `--max-memory`.
Each command runs in a process of its own; its peak is the largest resident set.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import metricclust as mc
from datasets import logs

FIRST = 100_000


def write_log(path: Path, count: int, seed: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for lines, _ in logs.blocks(count, seed):
            file.write("\n".join(lines) + "\n")
    return path


def run(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "metricclust", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 2**20


def report(job: str, lines: int, log: Path, measured: tuple[float, float], model: Path) -> None:
    seconds, peak = measured
    print(
        f"| {job} | {lines:,} | {log.stat().st_size / 2**20:,.0f} MB | {seconds:.1f} s "
        f"| {lines / seconds:,.0f} | {peak:,.0f} MB | {mc.load(model).n_clusters:,} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=20_000_000, help="for the larger update")
    lines = parser.parse_args().lines
    print("| job | lines | file | time | lines a second | peak memory | clusters |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        model, log = Path(scratch, "app.model"), Path(scratch, "app.log")
        run("cluster", write_log(log, FIRST, 0), "--metric", "log", "--save", model)
        for seed, count in enumerate((lines // 10, lines), 1):
            before = int(mc.load(model).leader_counts.sum())
            measured = run("update", model, write_log(log, count, seed))
            if mc.load(model).leader_counts.sum() != before + count:
                raise SystemExit("update lost lines")
            report("`update`", count, log, measured, model)

        count = lines // 4
        budget = write_log(log, count, 3).stat().st_size // 4 // 2**20 + 1
        options = ["--metric", "log", "--max-memory", f"{budget}MB", "--save", model]
        measured = run("cluster", log, *options, "--output", os.devnull)
        report(f"`cluster --max-memory {budget}MB --output`", count, log, measured, model)


if __name__ == "__main__":
    main()
