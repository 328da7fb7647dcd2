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


def ours(items: Any, **options: Any) -> None:
    mc.cluster(items, **options)


def each_pair_once(names: list[str]) -> None:
    from rapidfuzz import distance, process

    options = {"scorer": distance.Levenshtein.distance, "dtype": np.uint8, "workers": -1}
    for at in range(0, len(names), _STRIP):
        process.cdist(names[at : at + _STRIP], names[at:], **options)


def connections() -> Any:
    return public.records("kdd99")[0]


DOMAINS = partial(public.lines, "tranco_1m", 200_000)
# fmt: off
JOBS: list[tuple[str, Callable[[], Any], Callable[[Any], None]]] = [
    ("200,000 domains, `edit`, the whole tree", DOMAINS,
     partial(ours, metric="edit", n_clusters=5)),
    ("the same pairs by rapidfuzz `cdist`, with no tree", DOMAINS, each_pair_once),
    ("all phishing domains, the default metric, the whole tree", partial(public.lines, "phishing"),
     partial(ours, n_clusters=5)),
    ("KDD Cup 1999, `gower`, no radius", connections, partial(ours, metric="gower")),
    ("20,000 numbered hosts among the million domains, `edit`, height 3", hidden_hosts,
     partial(ours, metric="edit", height=3)),
]
# fmt: on


def run(load: Callable[[], Any], tool: Callable[[Any], None]) -> float:
    items = load()
    tool(items[:2000])
    return measure.timed(partial(tool, items))[1]


def main(only: list[int]) -> None:
    """Given the numbers of some jobs, it runs those and leaves the docs alone."""
    rows = []
    for title, load, tool in [JOBS[at] for at in only] or JOBS:
        seconds, peak = measure.isolated(run, load, tool)
        rows.append([title, f"{seconds:,.0f}", f"{peak:.2f}"])
        print(*rows[-1], sep=" | ", flush=True)
    if not only:
        pages.write("performance.md", "large", pages.table(["job", "seconds", "peak GB"], rows))


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])))
