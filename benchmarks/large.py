"""Jobs for which neither the matrix nor the links fit in the default `max_memory`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import metricclust as mc
from benchmarks import measure, pages
from benchmarks.cliffs import hidden_hosts
from datasets import public

_STRIP = 1000


def each_pair_once(names: list[str], **_: Any) -> None:
    from rapidfuzz import distance, process

    options = {"scorer": distance.Levenshtein.distance, "dtype": np.uint8, "workers": -1}
    for at in range(0, len(names), _STRIP):
        process.cdist(names[at : at + _STRIP], names[at:], **options)


def connections() -> Any:
    return public.records("kdd99")[0]


DOMAINS = partial(public.lines, "tranco_1m", 200_000)
# fmt: off
JOBS: list[tuple[str, Callable[[], Any], Callable[..., Any]]] = [
    ("200,000 domains, `edit`, the whole tree", DOMAINS,
     partial(mc.cluster, metric="edit", n_clusters=5)),
    ("the same pairs by rapidfuzz `cdist`, with no tree", DOMAINS, each_pair_once),
    ("all phishing domains, the default metric, the whole tree", partial(public.lines, "phishing"),
     partial(mc.cluster, n_clusters=5)),
    ("KDD Cup 1999, `gower`, no radius", connections, partial(mc.cluster, metric="gower")),
    ("20,000 numbered hosts among the million domains, `edit`, height 3", hidden_hosts,
     partial(mc.cluster, metric="edit", height=3)),
    ("1,000,000 domains, `edit`, height 3, single link", partial(public.lines, "tranco_1m"),
     partial(mc.cluster, metric="edit", height=3, linkage="single")),
]
# fmt: on


def run(load: Callable[[], Any], tool: Callable[..., Any]) -> tuple[float, float]:
    """The seconds, and the longest that a signal had to wait."""
    items = load()
    for max_memory in (0, 2**32):  # Compile every route first.
        tool(items[-2000:], max_memory=max_memory)
    return measure.listening(partial(tool, items))[1:]


def main(only: list[int]) -> None:
    """Given the numbers of some jobs, it runs those and leaves the docs alone."""
    rows = []
    for title, load, tool in [JOBS[at] for at in only] or JOBS:
        (seconds, deaf), peak = measure.isolated(run, load, tool)
        rows.append([title, f"{seconds:,.0f}", f"{peak:.2f}", f"{deaf:.1f}"])
        print(*rows[-1], sep=" | ", flush=True)
    if not only:
        header = ["job", "seconds", "peak GB", "Ctrl-C waits"]
        pages.write("performance.md", "large", pages.table(header, rows))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))
