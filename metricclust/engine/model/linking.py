"""From distances to a `Dendrogram`."""

import math
from functools import partial

import numpy as np

from metricclust.engine.distances import Distances
from metricclust.engine.exact.quanta import Scale, probes, usual
from metricclust.engine.linkage import forecast, routes
from metricclust.engine.linkage.rules import Linkage, leaf_weights
from metricclust.engine.model.dendrogram import Dendrogram


def link(
    distances: Distances,
    counts: np.ndarray,
    height: float,
    linkage: Linkage,
    weighted: bool,
    max_memory: float,
    matrix: np.ndarray | None = None,
) -> Dendrogram:
    """The tree of a whole space, up to a height. `matrix` is its distances, if known."""
    distances.pace()
    scale = distances.scale(int(leaf_weights(counts, linkage, weighted).sum()))
    distances.on_estimate = partial(forecast.announce, distances, height)
    tree = link_at(scale, distances, counts, height, linkage, weighted, max_memory, matrix)
    distances.on_estimate = None
    return tree


def link_at(
    scale: Scale,
    distances: Distances,
    counts: np.ndarray,
    height: float,
    linkage: Linkage,
    weighted: bool,
    max_memory: float,
    matrix: np.ndarray | None = None,
) -> Dendrogram:
    """`link`, in the quanta of this scale."""
    # Nothing merges past the space's horizon, so a forest that reaches it holds at any height.
    horizon = distances.space.horizon
    built, height = math.inf if height >= horizon else height, min(height, horizon)
    scale.check(height)
    weights = leaf_weights(counts, linkage, weighted)
    merges = routes.merges(distances, scale, weights, height, linkage, max_memory, matrix)
    return Dendrogram.of(merges, counts, scale, built, linkage)


def link_given(
    matrix: np.ndarray, weights: np.ndarray, height: float, linkage: Linkage = "average"
) -> Dendrogram:
    """The tree of a square matrix of distances."""
    typical = usual(matrix[probes(len(matrix))])
    scale = Scale.choose(typical, matrix.max(initial=0), int(weights.sum()), False, None)
    scale.check(height)
    own = leaf_weights(weights, linkage, True)
    merges = routes.merges_of_matrix(scale.quantise(matrix), own, scale.limit(height), linkage)
    return Dendrogram.of(merges, weights, scale, height, linkage)
