"""Models of logs that are larger than memory."""

import os
import tempfile
from pathlib import Path

import metricclust as mc
from benchmarks import measure, pages
from datasets import logs

LINES = 20_000_000


def write_log(path: Path, count: int, seed: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for lines, _ in logs.blocks(count, seed):
            file.write("\n".join(lines) + "\n")
    return path


def weight(model: Path) -> int:
    return int(mc.load(model).sizes.sum())


def streams(model: Path, log: Path) -> list[list[str]]:
    def row(job: str, count: int, seconds: float, peak: float) -> list[str]:
        size = log.stat().st_size / 2**20
        return [job, f"{count:,}", f"{size:,.0f}", measure.seconds(seconds), f"{peak:.2f}"]

    rows, total = [], 100_000
    measure.command("cluster", write_log(log, total, 0), "--metric", "log", "--save", model)
    for seed, count in enumerate((LINES // 10, LINES), 1):
        measured = measure.command("update", model, write_log(log, count, seed))
        rows.append(row("`update`", count, *measured))
        total += count
        if measure.isolated(weight, model)[0] != total:
            raise SystemExit("update lost lines")
    options = "--metric", "log", "--max-memory", "100MB", "--output", os.devnull
    measured = measure.command("cluster", write_log(log, LINES // 4, 3), *options)
    return [*rows, row("`cluster --max-memory 100MB --output`", LINES // 4, *measured)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = streams(Path(scratch, "app.model"), Path(scratch, "app.log"))
    header = ["command", "lines", "file MB", "seconds", "peak GB"]
    pages.write("performance.md", "streams", pages.table(header, rows))


if __name__ == "__main__":
    main()
