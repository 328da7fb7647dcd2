"""Choosing a height or a radius for a user who gave none."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from metricclust.engine.distances import Distances, positions
from metricclust.engine.linkage.rules import Linkage
from metricclust.engine.model.linking import link_given

_AFFORDABLE_LINKS = 10_000_000


def suggest_height(distances: Distances, linkage: Linkage) -> float:
    """The cut of a sample's tree with the best silhouette, among those that the whole job can
    afford and that are below the mean distance."""
    n = distances.size
    size = min(n, 200 if distances.costly or distances.space.cuts_off else 1000)
    if size < 3:
        return 0.0
    matrix, ones = distances.block(positions(size)), np.ones(size, np.int64)
    tree = link_given(matrix, ones, math.inf, linkage)
    apart = matrix[np.triu_indices(size, 1)]
    share = min(_AFFORDABLE_LINKS / (n * (n - 1) / 2), 1)
    ceiling = min(apart.mean(), np.quantile(apart, share, method="lower"))
    levels = np.unique(tree.heights)
    gaps = np.diff(levels) / np.maximum(levels[1:], 1e-300)
    widest = np.argsort(-gaps * (levels[:-1] < ceiling), kind="stable")[:16]
    spread = np.arange(0, len(gaps), max(len(gaps) // 16, 1))
    heights = [_round_up(*levels[k : k + 2]) for k in np.union1d(widest, spread)]
    heights = [
        height for height in heights if height < ceiling and not tree.scale.is_too_fine(height)
    ]
    return max(heights, key=lambda height: _silhouette(matrix, tree.cut(height)), default=0.0)


def _round_up(low: float, high: float) -> float:
    """A short number from `low` up to, but not including, `high`."""
    for digits in range(-math.floor(math.log10(high)), 320):
        for value in (round((low + high) / 2, digits), round(low, digits)):
            if low <= value < high:
                return float(value)
    return float(low)


def _silhouette(matrix: np.ndarray, labels: np.ndarray) -> float:
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    if len(sizes) < 2:
        return -1.0
    by_cluster = matrix[:, np.argsort(labels, kind="stable")]
    sums = np.add.reduceat(by_cluster, np.cumsum(sizes) - sizes, axis=1)
    inside = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    sums[rows, labels] = np.inf
    outside = (sums / sizes).min(axis=1)
    scores = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return round(float(np.where(sizes[labels] > 1, scores, 0).mean()), 9)


def radii(distances: Distances, height: float) -> Iterator[float]:
    """The ladder 1, 2, 3, 5, 10, 20, ... up to half the height. For whole numbers it starts at 1,
    else two powers of ten below a usual distance."""
    integer = distances.space.metric.integer
    lowest = 0 if integer else math.floor(math.log10(distances.typical or 1)) - 2
    for power in count(lowest):
        for digit in (1, 2, 3, 5):
            if (radius := float(f"{digit}e{power}")) > height / 2:
                return
            yield radius
