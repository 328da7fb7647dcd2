"""Tables 3 to 5 and Figure 3: leaders and average link, against average link on all items."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.preprocessing import minmax_scale

import metricclust as mc
from benchmarks import measure, pages
from benchmarks.paper import published
from datasets import public, synthetic

TABLES = {"table 3": ["gaussian"], "table 4": ["pendigits"], "table 5": ["letter", "shuttle"]}

QUALITY = ["set", "radius", "height", "clusters", "largest", "paper's Rand"]
QUALITY += [f"{way}: Rand / adjusted" for way in ("as published", "weighted")]
COST = ["set", "method", "leaders", "distances", "seconds", "paper's seconds"]


def load(name: str) -> np.ndarray:
    if name == "gaussian":
        return synthetic.gaussian()[0]
    vectors = public.vectors(name)[0]
    return minmax_scale(vectors) if name == "shuttle" else vectors


def timed(items: Any, metric: Any, **options: Any) -> tuple[mc.Clustering, float]:
    """The result, and the best time of three runs, or of fewer once they have taken two seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        result, seconds = measure.timed(lambda: mc.cluster(items, metric, **options))
        times.append(seconds)
    return result, min(times)


def compare(name: str) -> tuple[list[list[Any]], list[list[Any]]]:
    """The set's rows of the quality table and of the cost table."""
    points, runs = load(name), published.RUNS[name]
    top = max(height for run in runs for height in run.rand)
    quality, cost = [], []

    def measure(method: str, theirs: float | str, **options: Any) -> mc.Clustering:
        mc.cluster(points[:500], "euclidean", height=top, **options)  # Compile first.
        result, seconds = timed(points, "euclidean", height=top, **options)
        counts = f"{result.n_leaders:,}", f"{result.n_distances:,}"
        cost.append([name.title(), method, *counts, f"{seconds:.2f}", theirs])
        return result

    exact = measure("exact", f"{published.EXACT_SECONDS[name]:,.2f}")
    for radius, seconds, rands in runs:
        options = {"radius": radius, "order": "input"}
        ours = [
            measure(f"as published, radius {radius}", seconds, weighted=False, **options),
            measure(f"weighted, radius {radius}", "", **options),
        ]
        for height, theirs in rands.items():
            truth = exact.cut(height=height)
            scores = [_agreement(truth.labels, it.cut(height=height).labels) for it in ours]
            shape = truth.n_clusters, f"{truth.sizes.max() / len(points):.2%}"
            quality.append([name.title(), radius, height, *shape, f"{theirs:.3f}", *scores])
    if name == "letter":
        _write_stability(points, exact, list(runs[0].rand))
    return quality, cost


def _write_stability(points: np.ndarray, exact: mc.Clustering, heights: list[float]) -> None:
    kept = np.arange(len(points)) % 100 > 0
    fewer = mc.cluster(points[kept], "euclidean", height=max(heights))
    scores = [
        _agreement(exact.cut(height=it).labels[kept], fewer.cut(height=it).labels) for it in heights
    ]
    table = pages.table(["height", *map(str, heights)], [["Rand / adjusted", *scores]])
    pages.write("paper.md", "letter", table)


def _agreement(truth: np.ndarray, labels: np.ndarray) -> str:
    return f"{rand_score(truth, labels):.3f} / {adjusted_rand_score(truth, labels):.3f}"


def figure_3() -> None:
    points, groups = synthetic.gaussian()
    options = {"radius": 0.25, "order": "input", "weighted": False}
    panels = {
        "The four groups": groups,
        "Exact, height 5": mc.cluster(points, "euclidean", height=5).labels,
        "As published, radius 0.25": mc.cluster(points, "euclidean", height=5, **options).labels,
    }
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, (title, labels) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        # A cluster takes the colour of the group that gave it the most points.
        source = [np.bincount(groups[labels == it]).argmax() for it in range(labels.max() + 1)]
        colours = np.array(pages.COLOURS)[source][labels]
        axes.scatter(*points.T, c=colours, s=3, linewidths=0)
        axes.set(title=f"{title}: {len(source)} clusters" if "," in title else title, aspect=1)
        axes.title.set_fontsize(10)
    pages.save(figure, "paper-figure-3")


def main() -> None:
    figure_3()
    for place, sets in TABLES.items():
        qualities, costs = zip(*map(compare, sets), strict=True)
        quality = pages.table(QUALITY, [row for rows in qualities for row in rows])
        cost = pages.table(COST, [row for rows in costs for row in rows])
        pages.write("paper.md", place, f"{quality}\n\n{cost}")
    pages.write("paper.md", "machine", f"Measured on {pages.machine()}.")
