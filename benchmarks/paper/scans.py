"""Table 2 and Figure 2: the distances that finding the leaders takes."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

import metricclust as mc
from benchmarks import pages
from benchmarks.paper import published
from benchmarks.paper.linkage import load
from datasets import synthetic
from metricclust.engine import reference


def best_first(points: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Our scan, given the distance as a black box: each point's leader, and the calls it took."""
    rows, calls = list(map(tuple, points.tolist())), [0] * len(points)

    def distance(a: int, b: int) -> float:
        calls[a if a > b else b] += 1
        return math.dist(rows[a], rows[b])

    found = mc.leaders(range(len(rows)), mc.metric(distance, triangle=True), radius)
    return found.assignment, np.array(calls)


class Calls(NamedTuple):
    """For each point, the distances that each scan took for it."""

    n_leaders: int
    plain: np.ndarray
    #: Algorithm 2, without and with those for the leaders' matrix.
    placing: np.ndarray
    with_matrix: np.ndarray
    best_first: np.ndarray


def count_calls(points: np.ndarray, radius: float) -> Calls:
    rows = list(map(tuple, points.tolist()))
    plain = reference.leaders(rows, math.dist, radius)
    pruned = reference.pruned_leaders(rows, math.dist, radius)
    followed, calls = best_first(points, radius)
    if not plain.followed == pruned.followed == followed.tolist():
        raise AssertionError(f"the scans disagree at radius {radius}")
    with_matrix, n = np.array(pruned.calls), len(plain.positions)
    with_matrix[pruned.positions] = np.arange(n)  # A leader has met all the earlier ones.
    return Calls(n, np.array(plain.calls), np.array(pruned.calls), with_matrix, calls)


def table_2() -> None:
    points, rows = synthetic.circle(), []
    for radius, (their_plain, their_pruned) in published.CIRCLE.items():
        calls = count_calls(points, radius)
        plain, *others = (each.sum() / 1e6 for each in calls[1:])
        millions = [their_plain, plain, their_pruned, *others]
        rows.append([radius, f"{calls.n_leaders:,}", *(f"{it:.2f}" for it in millions)])
    header = ["radius", "leaders", "plain: paper", "plain: here", "Algorithm 2: paper"]
    header += ["Algorithm 2: no matrix", "Algorithm 2: with matrix", "best first: with matrix"]
    pages.write("paper.md", "table 2", pages.table(header, rows))


def figure_2() -> None:
    calls = count_calls(load("shuttle"), published.RUNS["shuttle"][0].radius)
    curves = {
        "plain scan": calls.plain,
        "Algorithm 2, with the matrix": calls.with_matrix,
        "best first, with the matrix": calls.best_first,
        "Algorithm 2, no matrix": calls.placing,
    }
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes, seen = figure.subplots(), np.arange(1, len(calls.plain) + 1)
    for (name, counts), colour, line in zip(
        curves.items(), pages.COLOURS, ["-", "-", "--", ":"], strict=False
    ):
        label = f"{name}: {counts.sum() / 1e6:.1f} million"
        axes.plot(seen, np.cumsum(counts) / 1e6, line, color=colour, label=label)
    axes.set(xlabel="rows of Shuttle scanned", ylabel="distances (millions)", xlim=0, ylim=0)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.legend(frameon=False)
    pages.save(figure, "paper-figure-2")


def main() -> None:
    table_2()
    figure_2()
