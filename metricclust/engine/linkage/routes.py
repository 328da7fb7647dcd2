"""The merges of a space, by the route that the planner chooses."""

import math
from collections.abc import Iterator

import numpy as np

from metricclust.engine.distances import Distances, check_triangles, positions
from metricclust.engine.exact.merges import MERGE
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.linkage import close_pairs, passes, single
from metricclust.engine.linkage.matrix import link_matrix
from metricclust.engine.linkage.planner import Route, choose
from metricclust.engine.linkage.rules import Linkage, Links
from metricclust.engine.search import pairs
from metricclust.metrics.space import Search


def merges(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    height: float,
    linkage: Linkage,
    max_memory: float,
    matrix: np.ndarray | None,
) -> np.ndarray:
    """The `MERGE` records up to a height. `matrix` is the distances, if they are known."""
    if len(weights) < 2:
        return np.empty(0, MERGE)
    if linkage == "single":
        return single.link(len(weights), _spanning_pairs(distances, scale, height, matrix))
    return _chained(distances, scale, weights, height, linkage == "complete", max_memory, matrix)


def merges_of_matrix(
    quanta: np.ndarray, weights: np.ndarray, limit: tuple[int, int], linkage: Linkage
) -> np.ndarray:
    if linkage == "single":
        return single.link(len(quanta), [single.spanning(quanta, limit[0] // limit[1])])
    return link_matrix(quanta, weights, limit, linkage == "complete", False)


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
    max_memory -= distances.reserved
    plan = choose(distances, scale, total, height, max_memory, has_matrix=matrix is not None)
    if Route.CLOSE_PAIRS in plan.routes:
        links = _at_most(plan.max_links, _links(distances, scale, height, plan.search))
        if links is not None:
            return close_pairs.link(distances, scale, weights, limit, links, complete)
    if Route.MATRIX in plan.routes:
        quanta = _quanta(distances, scale, matrix)
        return link_matrix(quanta, weights, limit, complete, distances.progress)
    return passes.link(distances, scale, weights, height, complete, max_memory, plan.search)


def _spanning_pairs(
    distances: Distances, scale: Scale, height: float, matrix: np.ndarray | None
) -> Iterator[Links]:
    """Pairs within the height, among which are those that single link needs."""
    above, below = scale.limit(height)
    if matrix is not None:
        return iter([single.spanning(_quanta(distances, scale, matrix), above // below)])
    search = choose(distances, scale, 1, height, math.inf, has_matrix=False).search
    if search is None:
        return single.spanning_pairs(distances, scale, above // below)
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
