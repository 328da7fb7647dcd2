"""How the number of clusters changes with the height, as far as a tree knows."""

from __future__ import annotations

import math

import numpy as np

from metricclust._core.keys import all_keys, key_bytes
from metricclust._core.tally import unique
from metricclust.engine.distances import Distances
from metricclust.engine.model.clusters import Clusters
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.linking import link
from metricclust.engine.settings import MAX_MEMORY

_FACTORS = (0.25, 0.5, 0.75, 1.25, 1.5)
# Within both of these, even a whole matrix of distances takes only a second or so.
_CHEAP_LEADERS, _CHEAP_BYTES = 5000, 400_000
_CURVE_POINTS = 200


def used(result: Clusters) -> float:
    """The result's height; for an infinite one, that of the last merge."""
    top = float(result.dendrogram.heights.max(initial=0))
    return top if math.isinf(result.height) else result.height


def taller(result: Clusters, height: float | None = None) -> Dendrogram:
    """The result's tree, linked again to a greater height if that is cheap."""
    tree, metric, keys = result.dendrogram, result.metric, result.leader_keys
    height = max(_ladder(result)) if height is None else height
    if height <= tree.height or result.error_bound is None or len(keys) > _CHEAP_LEADERS:
        return tree
    if not all_keys(keys) or sum(len(key_bytes(key)) for key in keys) > _CHEAP_BYTES:
        return tree
    if (distances := Distances(metric.space(keys))).costly:
        return tree
    return link(distances, result.leader_counts, height, tree.linkage, True, MAX_MEMORY)


def nearby(result: Clusters, tree: Dendrogram) -> list[tuple[float, int]]:
    """Heights around the result's own, each with its number of clusters, small ones included."""
    heights = [height for height in _ladder(result) if height <= tree.height]
    return [(height, count_at(tree, height)) for height in heights]


def curve(tree: Dendrogram) -> list[tuple[float, int]]:
    """The number of clusters from height 0 to the top of the tree, at every step or a sample."""
    steps = unique(0.0, tree.heights)
    if len(steps) > _CURVE_POINTS:
        marks = np.linspace(0, steps[-1], _CURVE_POINTS)
        steps = steps[unique(steps.searchsorted(marks, "right") - 1)]
    counts = tree.n_leaves - tree.heights.searchsorted(steps, "right")
    return list(zip(steps.tolist(), counts.tolist(), strict=True))


def count_at(tree: Dendrogram, height: float) -> int:
    return tree.n_leaves - tree.merges_within(height)


def _ladder(result: Clusters) -> list[float]:
    height = used(result)
    if result.metric.integer and height <= 4:
        others: list[float] = [math.floor(height) + step for step in (-3, -2, -1, 0, 1, 2)]
    else:
        others = [float(f"{height * factor:.2g}") for factor in _FACTORS]
    return sorted({height, *(other for other in others if other >= 0)})
