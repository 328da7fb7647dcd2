"""The runs of `compare`, as a table, as text and as a figure."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs
from rich.text import Text

from metricclust._core.errors import InputError, optional
from metricclust._core.text import number, plural, safe
from metricclust._core.wording import argument
from metricclust.io import destinations
from metricclust.report.terminal.layout import render

_FIGURE_FORMATS = ("png", "pdf", "svg")
#: Told apart by the colour-blind, and in print.
_STYLES = {
    "weighted": {"color": "#0072b2", "marker": "o"},
    "as published": {"color": "#d55e00", "marker": "s", "linestyle": "--"},
    "plain scan": {"color": "#cc79a7", "marker": "^", "linestyle": "--"},
    "pruned scan": {"color": "#009e73", "marker": "v", "linestyle": "-."},
}
_EXACT = {"color": "0.3", "linestyle": ":"}


class Run(NamedTuple):
    """One job, cut at one height. The Rand indices are against the exact run's clusters."""

    radius: float
    weighted: bool
    leaders: int
    calls: int
    seconds: float
    rand: float
    adjusted_rand: float
    #: The height that was asked for, or that of the exact run's `n_clusters`.
    height: float
    clusters: int
    #: The share of the items that are in the largest cluster.
    largest: float
    #: What finding the leaders takes the paper's two scans, and whether the second is an estimate.
    plain_scan_calls: int | None
    pruned_scan_calls: int | None
    pruned_scan_estimated: bool
    #: Against the known labels.
    truth_rand: float | None
    truth_adjusted_rand: float | None


@attrs.frozen(repr=False)
class Experiment:
    """The result of `compare`. Print it for a summary."""

    #: For each height and radius, the run as published and then the weighted one.
    runs: list[Run]
    #: For each height, the exact run.
    exact: list[Run]
    #: For each height, the exact runs that broke ties otherwise.
    shuffled: list[list[Run]]
    #: What was clustered and how, and remarks on it.
    title: str
    notes: Sequence[str] = ()

    def table(self) -> dict[str, list[Any]]:
        """A row for each of `runs`, as columns for `pandas.DataFrame`."""
        rows = [
            run._asdict()
            | {"exact_calls": exact.calls, "exact_seconds": exact.seconds}
            | {"exact_truth_adjusted_rand": exact.truth_adjusted_rand}
            | {"ties_adjusted_rand": min(ties, default=None)}
            for exact, ties, runs in self._by_height()
            for run in runs
        ]
        names = [name for name in rows[0] if self._has_truth or "truth" not in name]
        return {name: [row[name] for row in rows] for name in names}

    def summary(self, width: int = 100, color: bool = False) -> str:
        """The table for a terminal."""
        lines: list[Text | str] = [safe(self.title), *map(safe, self.notes)]
        for exact, ties, runs in self._by_height():
            lines += ["", f"Height {number(exact.height)}", *self._quality(exact, runs)]
            lines += [_of_ties(ties)] if ties else []
        scans = [run for run in next(self._by_height())[2] if run.weighted]
        lines += ["", "Calls that the paper's scans take to find the leaders", *_scans(scans)]
        return render(lines, max(width, 100), color)

    def __repr__(self) -> str:
        return self.summary()

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Agreement and calls against the radius, with a row of panels for each height.

        Args:
            path: A .png, .pdf or .svg file to write it to. Without one it is drawn with pyplot.

        Returns:
            The matplotlib figure.
        """
        kind = None if path is None else figure_format(os.fspath(path))
        shape = len(self.exact), 2 + self._has_truth
        look = {"figsize": (4 * shape[1], 3.4 * shape[0]), "layout": "constrained"}
        if path is None:
            figure = optional("matplotlib.pyplot", "plot", "plot").figure(**look)
        else:
            figure = optional("matplotlib.figure", "plot", "plot").Figure(**look)
        for row, part in zip(
            figure.subplots(*shape, squeeze=False), self._by_height(), strict=True
        ):
            _draw(row, *part)
        if path is not None:
            figure.savefig(drawn := io.BytesIO(), format=kind, dpi=200)
            with destinations.opened(os.fspath(path)) as file:
                file.write(drawn.getvalue())
        return figure

    @property
    def _has_truth(self) -> bool:
        return self.exact[0].truth_rand is not None

    def _by_height(self) -> Iterator[tuple[Run, list[float], list[Run]]]:
        """The exact run, the adjusted Rand of each other order of ties, and the other runs."""
        for exact, shuffled in zip(self.exact, self.shuffled, strict=True):
            runs = [run for run in self.runs if run.height == exact.height]
            yield exact, [run.adjusted_rand for run in shuffled], runs

    def _quality(self, exact: Run, runs: list[Run]) -> list[Text]:
        heads = ["radius", "method", "leaders", "clusters", "calls", "seconds", "Rand", "adjusted"]
        rows = [
            [number(run.radius), "exact" if run is exact else _method(run)]
            + [f"{count:,}" for count in (run.leaders, run.clusters, run.calls)]
            + [f"{run.seconds:.2f}", f"{run.rand:.3f}", f"{run.adjusted_rand:.3f}"]
            + ([f"{run.truth_adjusted_rand:.3f}"] if self._has_truth else [])
            for run in (exact, *runs)
        ]
        return _aligned(heads + ["adjusted to truth"] * self._has_truth, rows)


def figure_format(path: str) -> str:
    """It also checks that a figure can be drawn, so that a long job need not end in that error."""
    optional("matplotlib", "plot", "plot")
    if (kind := Path(path).suffix.lower()[1:]) not in _FIGURE_FORMATS:
        raise InputError(f"{argument('plot')} needs a .png, .pdf or .svg file, not {path}")
    return kind


def _method(run: Run) -> str:
    return "weighted" if run.weighted else "as published"


def _aligned(heads: list[str], rows: list[list[str]]) -> list[Text]:
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]
    head, *body = ("  ".join(map(str.rjust, row, widths)) for row in (heads, *rows))
    return [Text(head, "bold"), *map(Text, body)]


def _of_ties(ties: list[float]) -> str:
    start = f"With ties broken in {plural(len(ties), 'other order')}, exact average link"
    if min(ties) == 1:
        return f"{start} gives the same clusters."
    span = " to ".join(dict.fromkeys(f"{score:.3f}" for score in (min(ties), max(ties))))
    return f"{start} disagrees with itself:\nadjusted Rand {span}. That much is not due to leaders."


def _scans(runs: list[Run]) -> list[Text]:
    rows = [[number(run.radius), f"{run.plain_scan_calls:,}"] for run in runs]
    if runs[0].pruned_scan_calls is None:
        remark = "The metric does not declare the triangle inequality, so no scan is pruned."
        return [*_aligned(["radius", "plain"], rows), Text(remark)]
    for row, run in zip(rows, runs, strict=True):
        row.append("about " * run.pruned_scan_estimated + f"{run.pruned_scan_calls:,}")
    return _aligned(["radius", "plain", "pruned"], rows)


def _draw(row: Sequence[Any], exact: Run, ties: list[float], runs: list[Run]) -> None:
    quality, *truth, cost = row
    published, weighted = runs[::2], runs[1::2]

    def line(axes: Any, runs: list[Run], field: str, style: str, label: str = "") -> None:
        points = [run.radius for run in runs], [getattr(run, field) for run in runs]
        axes.plot(*points, markersize=4, label=label or style, **_STYLES[style])

    for axes, field in zip(row[:-1], ("adjusted_rand", "truth_adjusted_rand"), strict=False):
        line(axes, weighted, field, "weighted")
        line(axes, published, field, "as published")
        axes.set_ylim(min(0, *(getattr(run, field) for run in (exact, *runs))), 1.05)
    if min(ties, default=1) < 1:
        quality.axhspan(min(ties), 1, color="0.88", label="exact, with other ties")
    quality.set_ylabel("adjusted Rand against exact")
    quality.set_title(f"height {number(exact.height)}", loc="left", fontsize=10)
    for axes in truth:
        axes.axhline(exact.truth_adjusted_rand, label="exact", **_EXACT)
        axes.set_ylabel("adjusted Rand against known labels")
    line(cost, weighted, "calls", "weighted", "whole job")
    line(cost, weighted, "plain_scan_calls", "plain scan")
    if weighted[0].pruned_scan_calls is not None:
        line(cost, weighted, "pruned_scan_calls", "pruned scan")
    cost.axhline(exact.calls, label="exact", **_EXACT)
    cost.set(ylabel="calls of the distance", yscale="log" if exact.calls else "linear")
    for axes in row:
        axes.set_xlabel("radius")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, fontsize=9)
