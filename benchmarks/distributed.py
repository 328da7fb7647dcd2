"""Dask on this machine: the gain from a second worker, and what passes through the client."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import metricclust as mc
from benchmarks import measure, pages
from benchmarks.models import write_log
from datasets import public
from metricclust import cli
from metricclust.distributed import connect
from tests.oracles import levenshtein as slow_edit  # Plain Python, which keeps a core busy.

LINES, IN_PASSES = 5_000_000, 30_000


def speed_up() -> str:
    jobs: dict[str, tuple[list[str], Any, dict[str, int]]] = {
        "600 names, all pairs": (public.lines("phishing", 600), slow_edit, {"height": 3}),
        "2,000 names, pruned by pivots": (
            public.lines("phishing", 2000),
            mc.metric(slow_edit, triangle=True),
            {"height": 3},
        ),
        "1,500 hosts, a scan at radius 4": (
            public.lines("video_hosts", 1500),
            mc.metric(slow_edit, triangle=True),
            {"height": 8, "radius": 4},
        ),
    }
    times: dict[str, list[float]] = {title: [] for title in jobs}
    for workers in (1, 2, 1, 2):  # In turns, as the machine's own speed drifts.
        with connect("local", workers) as client:
            for title, (items, metric, options) in jobs.items():
                run = partial(mc.cluster, metric=metric, client=client, **options)
                run(items[:200], radius=1)  # The workers import and compile first.
                result, seconds = measure.timed(partial(run, items))
                if not np.array_equal(result.labels, mc.cluster(items, "edit", **options).labels):
                    raise SystemExit("the labels differ from one machine's")
                times[title].append(seconds)
    best = {job: (min(runs[::2]), min(runs[1::2])) for job, runs in times.items()}
    rows = [[job, f"{a:.1f}", f"{b:.1f}", f"{a / b:.2f}×"] for job, (a, b) in best.items()]
    return pages.table(["job", "seconds, one worker", "two workers", "gain"], rows)


def through_client(*arguments: Any) -> list[str]:
    """A command on two workers. This process is the client and holds the scheduler too."""
    import psutil

    with connect("local", 2) as client, contextlib.redirect_stdout(io.StringIO()):
        command = ["cluster", *map(str, arguments), "--scheduler", client.scheduler.address]
        before = psutil.net_io_counters(pernic=True)
        status, seconds = measure.timed(partial(cli.main, command))
        after = psutil.net_io_counters(pernic=True)
    if status:
        raise SystemExit(f"{command} failed")
    moved = sum(after[n].bytes_sent - before[n].bytes_sent for n in after if n.startswith("lo"))
    return [measure.seconds(seconds), f"{moved / 2**20:,.0f}", f"{measure.peak_gigabytes():.2f}"]


def volumes(folder: Path) -> str:
    log, names = write_log(folder / "app.log", LINES, 0), folder / "names.txt"
    names.write_text("\n".join(public.lines("tranco_1m", IN_PASSES)), encoding="utf-8")
    size = log.stat().st_size / 2**20
    jobs: dict[str, list[Any]] = {
        f"{LINES:,} log lines in one file of {size:,.0f} MB": [log, "--metric", "log"],
        "1,000,000 domains, `edit`, height 2": [
            public.path("tranco_1m"),
            "-m",
            "edit",
            "--height",
            2,
        ],
        f"{IN_PASSES:,} domains, `edit`, the whole tree in passes of 150 MB": [
            names,
            *["-m", "edit", "-k", "100", "--max-memory", "150MB"],
        ],
    }
    rows = [[title, *measure.isolated(through_client, *job)[0]] for title, job in jobs.items()]
    return pages.table(["job", "seconds", "MB moved", "client's peak GB"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pages.write("performance.md", "volumes", volumes(Path(scratch)))
    pages.write("performance.md", "speed-up", speed_up())


if __name__ == "__main__":
    main()
