"""The paper's experiment where there are no vectors: quality and cost against the radius."""

from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import adjusted_rand_score

import metricclust as mc
from benchmarks import pages
from benchmarks.paper.linkage import timed
from datasets import public


class Setting(NamedTuple):
    load: Callable[[], list[Any]]
    metric: str
    height: float
    radii: list[float]


class Point(NamedTuple):
    radius: float
    leaders: int
    published: float
    weighted: float
    distances: int
    seconds: float


def token_sets() -> list[frozenset[str]]:
    tables = [public.table(f"{system}.labels") for system in public.LOG_SYSTEMS]
    return [frozenset(row["message"].split()) for table in tables for row in table]


SETTINGS = {
    "domains": Setting(lambda: public.lines("phishing", 10_000), "edit", 8, [1, 2, 3, 4, 6]),
    "hosts": Setting(lambda: public.lines("video_hosts", 10_000), "edit", 8, [1, 2, 3, 4, 6]),
    "token sets": Setting(token_sets, "jaccard", 0.7, [0.1, 0.2, 0.3, 0.4, 0.5]),
    "records": Setting(lambda: public.records("mushroom")[0], "hamming", 8, [1, 2, 3, 4, 6]),
    "amplicons": Setting(lambda: public.lines("amplicons", 5_000), "edit", 20, [1, 2, 5, 10, 15]),
}
NEEDS = [
    "phishing",
    "video_hosts",
    "amplicons",
    *(f"{system}.labels" for system in public.LOG_SYSTEMS),
]


def sweep(setting: Setting) -> list[Point]:
    """The exact run, then one point for each radius."""
    items, metric, height = setting.load(), setting.metric, setting.height
    for radius in (0, setting.radii[0]):
        mc.cluster(items[:2_000], metric, height=height, radius=radius)  # Compile first.
    exact, seconds = timed(items, metric, height=height)
    points = [Point(0, exact.n_leaders, 1, 1, exact.n_distances, seconds)]
    for radius in setting.radii:
        options = {"height": height, "radius": radius, "order": "input"}
        ours, seconds = timed(items, metric, **options)
        theirs = mc.cluster(items, metric, weighted=False, **options)
        scores = [adjusted_rand_score(exact.labels, it.labels) for it in (theirs, ours)]
        points.append(Point(radius, ours.n_leaders, *scores, ours.n_distances, seconds))
    return points


def plot(sweeps: dict[str, list[Point]]) -> None:
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    grid = figure.subplots(2, len(sweeps), sharex="col", sharey="row")
    blue, red, green, pink = pages.COLOURS[:4]
    for (name, points), (quality, cost) in zip(sweeps.items(), grid.T, strict=True):
        radius, leaders, published, weighted, _, seconds = zip(*points, strict=True)
        quality.plot(radius, weighted, "o-", color=blue, markersize=4, label="weighted")
        quality.plot(radius, published, "s--", color=red, markersize=4, label="as published")
        quality.set_title(f"{name}, height {SETTINGS[name].height}", fontsize=11)
        for values, style, colour, label in [
            (leaders, "o-", green, "leaders"),
            (seconds, "s--", pink, "time"),
        ]:
            shares = [value / values[0] for value in values]
            cost.plot(radius, shares, style, color=colour, markersize=4, label=label)
        cost.set_xlabel("radius")
    quality, cost = grid[:, 0]
    quality.set(ylabel="adjusted Rand against exact", ylim=(0, 1.05))
    cost.set(ylabel="share of the exact run's", ylim=0)
    cost.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in grid[:, -1]:
        axes.legend(frameon=False)
    pages.save(figure, "paper-spaces")


def main() -> None:
    if missing := [name for name in NEEDS if not public.present(name)]:
        print(f"\nspaces: skipped, as {public.folder()} lacks {', '.join(missing)}")
        return
    sweeps = {name: sweep(setting) for name, setting in SETTINGS.items()}
    plot(sweeps)
    header = ["set", "radius", "leaders", "as published", "weighted", "distances", "seconds"]
    rows = [
        [
            name,
            it.radius or "exact",
            f"{it.leaders:,}",
            f"{it.published:.3f}",
            f"{it.weighted:.3f}",
            f"{it.distances:,}",
            f"{it.seconds:.2f}",
        ]
        for name, points in sweeps.items()
        for it in points
    ]
    pages.write("paper.md", "spaces", pages.table(header, rows))
