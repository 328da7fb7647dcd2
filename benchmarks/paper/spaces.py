"""The paper's experiment where there are no vectors: quality and cost against the radius."""

from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks import pages
from benchmarks.paper.linkage import experiment
from datasets import public
from metricclust.report.experiment import Run


class Setting(NamedTuple):
    load: Callable[[], list[Any]]
    metric: str
    height: float
    radii: list[float]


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


def sweep(setting: Setting) -> list[tuple[Run, Run]]:
    """As published and weighted: the exact run, and then each radius."""
    found = experiment(setting.load(), setting.metric, height=setting.height, radii=setting.radii)
    return [(found.exact[0],) * 2, *zip(found.runs[::2], found.runs[1::2], strict=True)]


def plot(sweeps: dict[str, list[tuple[Run, Run]]]) -> None:
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    grid = figure.subplots(2, len(sweeps), sharex="col", sharey="row")
    blue, red, green, pink = pages.COLOURS[:4]
    for (name, points), (quality, cost) in zip(sweeps.items(), grid.T, strict=True):
        radius, leaders, seconds, weighted = (
            [getattr(it, field) for _, it in points]
            for field in ("radius", "leaders", "seconds", "adjusted_rand")
        )
        published = [it.adjusted_rand for it, _ in points]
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
            f"{it.radius:g}" if it.radius else "exact",
            f"{it.leaders:,}",
            f"{published.adjusted_rand:.3f}",
            f"{it.adjusted_rand:.3f}",
            f"{it.calls:,}",
            f"{it.seconds:.2f}",
        ]
        for name, points in sweeps.items()
        for published, it in points
    ]
    pages.write("paper.md", "spaces", pages.table(header, rows))
