"""Building the tree, by the route that `plan` chooses."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from metricclust.engine import dense, forecast, forest, pairs, passes, sparse
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distances import Distances, check_triangles, positions
from metricclust.engine.graph import Links
from metricclust.engine.linkage import Linkage
from metricclust.engine.merges import MERGE
from metricclust.engine.plan import Route, choose
from metricclust.engine.scale import Scale, probes, usual
from metricclust.metrics.protocol import Search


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


def leaf_weights(counts: np.ndarray, linkage: Linkage, weighted: bool) -> np.ndarray:
    return counts if weighted and linkage == "average" else np.ones(len(counts), np.int64)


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
    if len(counts) < 2:
        merges = np.empty(0, MERGE)
    elif linkage == "single":
        merges = forest.link(len(counts), _spanning_pairs(distances, scale, height, matrix))
    else:
        weights, complete = leaf_weights(counts, linkage, weighted), linkage == "complete"
        merges = _chained(distances, scale, weights, height, complete, max_memory, matrix)
    return Dendrogram.of(merges, counts, scale, built, linkage)


def link_given(
    matrix: np.ndarray, weights: np.ndarray, height: float, linkage: Linkage = "average"
) -> Dendrogram:
    """The tree of a square matrix of distances."""
    typical = usual(matrix[probes(len(matrix))])
    scale = Scale.choose(typical, matrix.max(initial=0), int(weights.sum()), False, None)
    scale.check(height)
    quanta, limit = scale.quantise(matrix), scale.limit(height)
    if linkage == "single":
        merges = forest.link(len(matrix), [forest.spanning(quanta, limit[0] // limit[1])])
    else:
        own = leaf_weights(weights, linkage, True)
        merges = dense.link_matrix(quanta, own, limit, linkage == "complete", False)
    return Dendrogram.of(merges, weights, scale, height, linkage)


def _chained(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    height: float,
    complete: bool,
    max_memory: float,
    matrix: np.ndarray | None,
) -> np.ndarray:
    limit, total = scale.limit(height), int(weights.sum())
    plan = choose(distances, scale, total, height, max_memory, has_matrix=matrix is not None)
    if Route.LINKS in plan.routes:
        links = _at_most(plan.max_links, _links(distances, scale, height, plan.search))
        if links is not None:
            return sparse.link(distances, scale, weights, limit, links, complete)
    if Route.MATRIX in plan.routes:
        quanta = _quanta(distances, scale, matrix)
        return dense.link_matrix(quanta, weights, limit, complete, distances.progress)
    return passes.link(distances, scale, weights, height, complete, max_memory, plan.search)


def _spanning_pairs(
    distances: Distances, scale: Scale, height: float, matrix: np.ndarray | None
) -> Iterator[Links]:
    """Pairs within the height, among which are those that single link needs."""
    above, below = scale.limit(height)
    if matrix is not None:
        return iter([forest.spanning(_quanta(distances, scale, matrix), above // below)])
    search = choose(distances, scale, 1, height, math.inf, has_matrix=False).search
    if search is None:
        return forest.spanning_pairs(distances, scale, above // below)
    return _links(distances, scale, height, search)


def _quanta(distances: Distances, scale: Scale, matrix: np.ndarray | None) -> np.ndarray:
    n, dtype = distances.size, scale.narrowest(distances.space.bound)
    everyone = positions(n)
    quanta: np.ndarray = np.empty((n, n), dtype)
    if matrix is None:
        distances.fill(quanta, everyone, None, scale)
    else:
        for row in everyone:
            quanta[row] = scale.quantise(matrix[row])
    if distances.prunes:
        # Nothing was pruned here, but the declaration is also what bounds a radius's error.
        few = min(n, max(1, math.isqrt(4_000_000 // n)))
        rows = quanta[:few] / scale.per_unit
        ends = everyone[:few, None, None], everyone[:few, None], everyone
        sides = rows[:, :few, None], rows, rows[:, None]
        check_triangles(distances.space, *ends, *sides, 0 if scale.integer else 2 / scale.per_unit)
    return quanta


def _links(
    distances: Distances, scale: Scale, height: float, search: Search | None
) -> Iterator[Links]:
    radius, everyone = scale.search_radius(height), positions(distances.size)
    above, below = scale.limit(height)
    for left, right, values, _ in pairs.find(distances, search, radius, everyone, None):
        quanta = scale.quantise(values, scale.narrowest(radius))
        if not (close := quanta <= above // below).all():
            left, right, quanta = left[close], right[close], quanta[close]
        yield left, right, quanta


def _at_most(most: float, batches: Iterator[Links]) -> list[Links] | None:
    """All the batches, or None as soon as they hold more links than this."""
    kept, listed = [], 0
    for batch in batches:
        kept.append(batch)
        listed += len(batch[0])
        if listed > most:
            return None
    return kept
