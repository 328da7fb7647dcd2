"""What `max_calls` buys: agreement with the exact tree, on 5,000 items of four public sets, and on
a really costly distance.

The figure is the adjusted Rand index, as a mean over the cuts into 10, 30 and 100 clusters.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

import metricclust as mc
from benchmarks import measure, pages
from datasets import public

N, CUTS, SHARES = 5000, (10, 30, 100), (0.01, 0.02, 0.04, 0.1)
SETS: dict[str, tuple[Callable[[], Any], str]] = {
    "pendigits": (lambda: public.vectors("pendigits", N)[0], "euclidean"),
    "letter": (lambda: public.vectors("letter", N)[0], "euclidean"),
    "mushroom": (lambda: public.records("mushroom", N)[0], "hamming"),
    "amplicons": (lambda: public.lines("amplicons", N), "edit"),
}


def cuts(result: mc.Clustering) -> list[np.ndarray]:
    return [result.cut(n_clusters=min(k, result.n_leaders)).labels for k in CUTS]


def agreement(exact: list[np.ndarray], found: list[np.ndarray]) -> float:
    return float(np.mean(list(map(adjusted_rand_score, exact, found))))


def public_sets() -> str:
    columns = []
    for load, metric in SETS.values():
        run = partial(mc.cluster, load(), metric, n_clusters=1)
        exact, budgets = cuts(run()), (share * N * (N - 1) / 2 for share in SHARES)
        columns.append([agreement(exact, cuts(run(max_calls=calls))) for calls in budgets])
    rows = [
        [f"{share:.0%}", *(f"{score:.2f}" for score in (*scores, np.mean(scores)))]
        for share, *scores in zip(SHARES, *columns, strict=True)
    ]
    return pages.table(["share of all pairs", *SETS, "mean"], rows, texts=0)


def warping(a: np.ndarray, b: np.ndarray) -> float:
    """Dynamic time warping of two paths, in plain Python."""
    above = [0.0] + [np.inf] * len(b)
    for costs in np.linalg.norm(a[:, None] - b, axis=2).tolist():
        row = [np.inf]
        for at, cost in enumerate(costs):
            row.append(cost + min(above[at], above[at + 1], row[-1]))
        above = row
    return above[-1]


def costly(n: int = 1200) -> str:
    points, digits = public.vectors("pendigits", n)
    paths, pairs, rows = list(points.reshape(n, -1, 2)), n * (n - 1) // 2, []
    exact: list[np.ndarray] = []
    for share in (1, 0.1, 0.04):
        run = partial(mc.cluster, paths, warping, n_clusters=30, max_calls=share * pairs)
        result, seconds = measure.timed(run)
        exact = exact or cuts(result)
        scores = agreement(exact, cuts(result)), adjusted_rand_score(digits, result.labels)
        name = "exact" if share == 1 else f"`max_calls` at {share:.0%}"
        spent = f"{result.n_distances:,}", f"{seconds:.1f}"
        rows.append([name, *spent, *(f"{score:.2f}" for score in scores)])
    header = ["", "calls", "seconds", "against the exact tree", "30 clusters against the digits"]
    return pages.table(header, rows)


if __name__ == "__main__":
    pages.write("performance.md", "budget", public_sets())
    pages.write("performance.md", "warping", costly())
