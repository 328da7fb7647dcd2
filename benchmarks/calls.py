"""How often a user's distance is called, once it is declared a metric."""

import math
from collections.abc import Callable
from functools import partial
from operator import ne
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

import metricclust as mc
from benchmarks import measure, pages
from datasets import public


class Counted:
    def __init__(self, distance: Callable[[Any, Any], float]) -> None:
        self.distance, self.calls = distance, 0

    def __call__(self, a: Any, b: Any) -> float:
        self.calls += 1
        return self.distance(a, b)


def hamming(a: tuple[Any, ...], b: tuple[Any, ...]) -> int:
    return sum(map(ne, a, b))


def scan(title: str, items: list[Any], distance: Any, radius: float) -> list[str]:
    counted = Counted(distance)
    found = mc.leaders(items, mc.metric(counted, triangle=True), radius)
    _ = found.distances
    # The plain scan tries each leader up to the item's own.
    plain = int(found.assignment.sum()) + len(items) - len(found.indices)
    return [
        title,
        *(f"{n:,}" for n in (len(items), radius, len(found.indices), plain, counted.calls)),
    ]


def link(size: int) -> list[str]:
    items, counted = public.lines("phishing", size), Counted(Levenshtein.distance)
    metric = mc.metric(counted, triangle=True)
    result, seconds = measure.timed(partial(mc.cluster, items, metric, height=3))
    peak, pairs = measure.peak_gigabytes(), len(items) * (len(items) - 1) / 2
    if not np.array_equal(result.labels, mc.cluster(items, "edit", height=3).labels):
        raise SystemExit("the labels differ from those of the metric edit")
    share = f"{counted.calls / pairs:.2%}"
    return [f"{len(items):,}", f"{counted.calls:,}", share, measure.seconds(seconds), f"{peak:.2f}"]


def main() -> None:
    rows = [measure.isolated(link, size)[0] for size in (10_000, 100_000)]
    header = ["names", "calls", "of all pairs", "seconds", "peak GB"]
    pages.write("performance.md", "pivots", pages.table(header, rows))
    hosts = public.lines("video_hosts", 20_000)
    rows = [
        scan("Letter, Euclidean", public.records("letter")[0], math.dist, 4),
        scan("Mushroom, Hamming", public.records("mushroom")[0], hamming, 3),
        scan("video hosts, edit", hosts, Levenshtein.distance, 4),
    ]
    header = ["data", "items", "radius", "leaders", "calls, undeclared", "calls, declared"]
    pages.write("performance.md", "scans", pages.table(header, rows))


if __name__ == "__main__":
    main()
