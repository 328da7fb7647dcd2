"""Models in use: `predict` and `update`, and logs that are larger than memory."""

import os
import tempfile
from functools import partial
from pathlib import Path

import metricclust as mc
from benchmarks import measure, pages
from datasets import logs, names, public

LINES = 20_000_000


def predicting(metric: str, height: float) -> list[str]:
    old = public.lines("tranco_1m")
    new = list(dict.fromkeys(public.lines("phishing") + names.generate(100_000)))[:100_000]
    mc.cluster(old[:50_000], metric, height=height).update(new[:99]).predict(new[:5000])  # Compile.
    result = mc.cluster(old, metric, height=height)
    labels, predict = measure.timed(partial(result.predict, new))
    grown, first = measure.timed(partial(result.update, new[:1000]))
    second = measure.timed(partial(grown.update, new[1000:2000]))[1]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "names.model")
        files = [measure.timed(partial(f, path))[1] for f in (result.save, mc.load)]
        size = f"{path.stat().st_size / 2**20:.0f}"
    return [
        f"`{metric}`, {height}",
        *map(measure.seconds, (predict, first, second, *files)),
        size,
        f"{(labels == -2).sum():,}",
    ]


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
    rows = [measure.isolated(predicting, *job)[0] for job in (("edit", 2), ("dns", 0.2))]
    header = ["metric, height", "predict", "update", "again", "save", "load", "file MB", "novel"]
    pages.write("performance.md", "predict", pages.table(header, rows))
    with tempfile.TemporaryDirectory() as scratch:
        rows = streams(Path(scratch, "app.model"), Path(scratch, "app.log"))
    header = ["command", "lines", "file MB", "seconds", "peak GB"]
    pages.write("performance.md", "streams", pages.table(header, rows))


if __name__ == "__main__":
    main()
