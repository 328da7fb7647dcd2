"""How the number of clusters changes with the height, as far as a tree knows."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from metricclust.metrics import BUILT_IN

if TYPE_CHECKING:
    from metricclust.clustering import Clustering
    from metricclust.engine.dendrogram import Dendrogram

_FACTORS = (0.25, 0.5, 0.75, 1.25, 1.5)
_CHEAP_LEADERS = 5000  # Even a whole matrix of these is small and quick.
_CURVE_POINTS = 200


def reach(result: Clustering) -> float | None:
    """A height worth linking the leaders to again, to count the clusters above the cut."""
    cheap = result.metric.name in BUILT_IN and result.n_leaders <= _CHEAP_LEADERS
    highest = max(_ladder(result))
    return highest if cheap and highest > result.dendrogram.height else None


def nearby(result: Clustering, tree: Dendrogram) -> list[tuple[float, int]]:
    """Heights around the result's own, each with its number of clusters, small ones included."""
    heights = [height for height in _ladder(result) if height <= tree.height]
    return [(height, count_at(tree, height)) for height in heights]


def curve(tree: Dendrogram) -> list[tuple[float, int]]:
    """The number of clusters from height 0 to the top of the tree, at every step or a sample."""
    steps = np.unique(np.concatenate([[0.0], tree.heights]))
    if len(steps) > _CURVE_POINTS:
        marks = np.linspace(0, steps[-1], _CURVE_POINTS)
        steps = steps[np.unique(steps.searchsorted(marks, "right") - 1)]
    counts = tree.n_leaves - tree.heights.searchsorted(steps, "right")
    return list(zip(steps.tolist(), counts.tolist(), strict=True))


def count_at(tree: Dendrogram, height: float) -> int:
    return tree.n_leaves - tree.merges_within(height)


def _ladder(result: Clustering) -> list[float]:
    height = result.height
    if result.metric.integer and height <= 4:
        others = [math.floor(height) + step for step in (-3, -2, -1, 0, 1, 2)]
    else:
        others = [float(f"{height * factor:.2g}") for factor in _FACTORS]
    return sorted({height, *(other for other in others if other >= 0)})
