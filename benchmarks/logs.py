"""Every public log, grown to a million lines: whole commands against Drain3 and tipping.

Given the names of some logs, it runs those and leaves the docs alone.
"""

import compileall
import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import metricclust
from benchmarks import measure, pages, peers
from datasets import public
from datasets.grown import grown

LINES = 1_000_000
LOGS = (*public.LOG_SYSTEMS, "Hadoop_full", *public.SERVICE_LOGS)
#: A peer is stopped after so many seconds.
PATIENCE = 60
TURNS = 2
#: A field to show and to choose by. The other logs have none but `file`.
FIELDS = {
    "Linux": "program",
    "access": "status",
    "agent_logfmt": "caller",
    "cloudsql": "severity",
    "cnpg": "logger",
}
COMMANDS = ("--output", "--report", "--where", "--show", "predict", "show", "live pipe")


def _parse(peer: Callable[[list[str]], Any], path: Path) -> float | None:
    lines = path.read_text("utf-8", "replace").splitlines()
    try:
        return measure.timed(partial(peer, lines))[1]
    except BaseException:  # A panic in tipping's Rust is no Exception.
        return None


def peer_seconds(peer: Callable[[list[str]], Any], path: Path) -> float | None:
    """Infinite if it is stopped, and None if it fails."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_parse, (peer, path)).get(PATIENCE + 5)
        except multiprocessing.TimeoutError:
            return float("inf")


def _seconds(*arguments: object) -> float:
    return measure.command(*arguments)[0]


def _piped(model: Path, path: Path) -> float:
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        return measure.command("predict", model, "-", "--novel", stdin=cat.stdout)[0]


def run(name: str, scratch: Path) -> tuple[list[str], list[float]]:
    path, model = scratch / "grown.log", scratch / "model"
    with path.open("wb") as file:
        file.writelines(grown("\n".join(public.lines(name)).encode(), LINES))
    job, field = (path, "--metric", "log"), FIELDS.get(name)
    _, peak = measure.command("cluster", *job, "--save", model)
    plain, *others = measure.in_turns(
        TURNS,
        partial(_seconds, "cluster", *job),
        partial(_seconds, "cluster", *job, "--output", os.devnull),
        partial(_seconds, "cluster", *job, "--report", scratch / "report.html"),
        partial(_seconds, "cluster", *job, "--where", f"{field or 'item'}!~^qq"),
        partial(_seconds, "cluster", *job, "--show", field or "file"),
        partial(_seconds, "predict", model, path),
        partial(_seconds, "show", model, path, "--cluster", 2),
        partial(_piped, model, path),
    )
    theirs = [peer_seconds(peer, path) for peer in (peers.drain, peers.tipping)]
    cells = [
        "fails" if t is None else f"over {PATIENCE}" if t > PATIENCE else measure.seconds(t)
        for t in theirs
    ]
    size, best = path.stat().st_size / 1e6, min(filter(None, theirs))
    gain = f"{'over ' * (best > PATIENCE)}{min(best, PATIENCE) / plain:.1f}×"
    speed = [name, f"{size:.0f}", measure.seconds(plain), *cells, gain]
    return [*speed, f"{peak:.2f}"], [each / plain for each in others]


def main(only: list[str]) -> None:
    compileall.compile_dir(Path(metricclust.__file__).parent, quiet=1)  # As an installer does.
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in only or LOGS:
            rows.append(run(name, Path(scratch)))
            print(*rows[-1][0], *(f"{ratio:.1f}" for ratio in rows[-1][1]), sep=" | ", flush=True)
    if not only:
        header = ["log", "MB", "seconds", "Drain3", "tipping", "speed-up", "peak GB"]
        pages.write("performance.md", "logs", pages.table(header, (row[0] for row in rows)))
        header = [f"`{each}`" if " " not in each else each for each in COMMANDS]
        ratios = zip(*(row[1] for row in rows), strict=True)
        ranges = [f"{min(each):.1f} to {max(each):.1f}" for each in ratios]
        pages.write("performance.md", "log commands", pages.table(header, [ranges], texts=0))


if __name__ == "__main__":
    main(sys.argv[1:])
