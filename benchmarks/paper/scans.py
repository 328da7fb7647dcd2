"""Table 2 and Figure 2: the distances that finding the leaders takes."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

import metricclust as mc
from benchmarks import pages
from benchmarks.paper import published
from benchmarks.paper.linkage import load
from benchmarks.paper.references import Scan, algorithm_2, plain_scan, space_of
from datasets import synthetic


def best_first(points: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Our scan, given the distance as a black box: each point's leader, and the calls it took."""
    rows, calls = list(map(tuple, points.tolist())), [0] * len(points)

    def distance(a: int, b: int) -> float:
        calls[a if a > b else b] += 1
        return math.dist(rows[a], rows[b])

    found = mc.leaders(range(len(rows)), mc.metric(distance, triangle=True), radius)
    return found.indices[found.assignment], np.array(calls)


def three_ways(points: np.ndarray, radius: float) -> tuple[Scan, Scan, np.ndarray]:
    space = space_of(points, "euclidean")
    plain, pruned = plain_scan(space, radius), algorithm_2(space, radius)
    leader, calls = best_first(points, radius)
    if not (np.array_equal(plain.leader, pruned.leader) and np.array_equal(plain.leader, leader)):
        raise AssertionError(f"the scans disagree at radius {radius}")
    return plain, pruned, calls


def table_2() -> None:
    points, rows = synthetic.circle(), []
    for radius, (their_plain, their_pruned) in published.CIRCLE.items():
        plain, pruned, calls = three_ways(points, radius)
        millions = [their_plain, plain.n_distances / 1e6, their_pruned]
        millions += [
            count / 1e6 for count in (pruned.placing.sum(), pruned.n_distances, calls.sum())
        ]
        rows.append([radius, f"{plain.n_leaders:,}", *(f"{it:.2f}" for it in millions)])
    header = ["radius", "leaders", "plain: paper", "plain: here", "Algorithm 2: paper"]
    header += ["Algorithm 2: no matrix", "Algorithm 2: with matrix", "best first: with matrix"]
    pages.write("paper.md", "table 2", pages.table(header, rows))


def figure_2() -> None:
    plain, pruned, calls = three_ways(load("shuttle"), published.RUNS["shuttle"][0].radius)
    curves = {
        "plain scan": plain.placing,
        "Algorithm 2, with the matrix": pruned.placing + pruned.filling,
        "best first, with the matrix": calls,
        "Algorithm 2, no matrix": pruned.placing,
    }
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes, seen = figure.subplots(), np.arange(1, len(calls) + 1)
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
