"""Tables 3 to 5 and Figure 3: leaders and average link, against average link on all items."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.preprocessing import minmax_scale

import metricclust as mc
from benchmarks import pages
from benchmarks.paper import published
from datasets import public, synthetic
from metricclust.engine.experiment.agreement import agreement
from metricclust.report.experiment import Experiment, Run

TABLES = {"table 3": ["gaussian"], "table 4": ["pendigits"], "table 5": ["letter", "shuttle"]}

QUALITY = ["set", "radius", "height", "clusters", "largest", "paper's Rand"]
QUALITY += [f"{way}: Rand / adjusted" for way in ("as published", "weighted")]
COST = ["set", "method", "leaders", "distances", "seconds", "paper's seconds"]


def load(name: str) -> np.ndarray:
    if name == "gaussian":
        return synthetic.gaussian()[0]
    vectors = public.vectors(name)[0]
    return minmax_scale(vectors) if name == "shuttle" else vectors


def experiment(items: Any, metric: str, **settings: Any) -> Experiment:
    """`mc.compare` in the paper's order of the scan, after a smaller run that compiles."""
    settings |= {"order": "input", "shuffles": 0}
    mc.compare(items[:5_000], metric, **settings)
    return mc.compare(items, metric, **settings)


def rows_of(name: str) -> tuple[list[list[Any]], list[list[Any]]]:
    """The set's rows of the quality table and of the cost table."""
    points, printed = load(name), published.RUNS[name]
    heights = sorted({height for run in printed for height in run.rand})
    found = experiment(points, "euclidean", height=heights, radii=[run.radius for run in printed])
    exact = {run.height: run for run in found.exact}

    def costs(method: str, run: Run, theirs: float | str) -> list[Any]:
        counts = f"{run.leaders:,}", f"{run.calls:,}"
        return [name.title(), method, *counts, f"{run.seconds:.2f}", theirs]

    quality, cost = [], [costs("exact", found.exact[0], f"{published.EXACT_SECONDS[name]:,.2f}")]
    for radius, seconds, rands in printed:
        ours = [run for run in found.runs if run.radius == radius]
        cost.append(costs(f"as published, radius {radius}", ours[0], seconds))
        cost.append(costs(f"weighted, radius {radius}", ours[1], ""))
        for height, theirs in rands.items():
            scores = [_scores(it.rand, it.adjusted_rand) for it in ours if it.height == height]
            shape = exact[height].clusters, f"{exact[height].largest:.2%}"
            quality.append([name.title(), radius, height, *shape, f"{theirs:.3f}", *scores])
    if name == "letter":
        _write_stability(points, heights)
    return quality, cost


def _write_stability(points: np.ndarray, heights: list[float]) -> None:
    kept = np.arange(len(points)) % 100 > 0
    whole, fewer = (
        mc.cluster(some, "euclidean", height=heights).labels_by_height
        for some in (points, points[kept])
    )
    ones = np.ones(kept.sum(), int)
    scores = [_scores(*agreement(whole[it][kept], fewer[it], ones)) for it in heights]
    table = pages.table(["height", *map(str, heights)], [["Rand / adjusted", *scores]])
    pages.write("paper.md", "letter", table)


def _scores(rand: float, adjusted: float) -> str:
    return f"{rand:.3f} / {adjusted:.3f}"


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
        qualities, costs = zip(*map(rows_of, sets), strict=True)
        quality = pages.table(QUALITY, [row for rows in qualities for row in rows])
        cost = pages.table(COST, [row for rows in costs for row in rows])
        pages.write("paper.md", place, f"{quality}\n\n{cost}")
    pages.write("paper.md", "machine", f"Measured on {pages.machine()}.")
