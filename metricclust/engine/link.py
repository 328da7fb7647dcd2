"""Choosing the route to the tree. All routes give the same merges; they differ in cost."""

import math

import attrs
import numpy as np

from metricclust._core.errors import MemoryBudgetError
from metricclust.engine import dense, pairs, sparse
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distances import Distances, check_triangles, positions
from metricclust.engine.pivots import PivotSearch
from metricclust.engine.scale import Scale, probes, usual
from metricclust.metrics.protocol import Search


def link(
    distances: Distances,
    counts: np.ndarray,
    height: float,
    weighted: bool,
    max_memory: float,
    matrix: np.ndarray | None = None,
) -> Dendrogram:
    """Average link over a whole space, up to a height. `matrix` is its distances, if known."""
    n = len(counts)
    weights = counts if weighted else np.ones(n, np.int64)
    total = int(weights.sum())
    scale = distances.scale(total)
    scale.check(height)
    if n < 2:
        return Dendrogram.of(np.empty((0, 6), np.int64), counts, scale, height)
    limit, bound = scale.limit(height), distances.space.bound
    needs = dense.memory(n, scale, bound, total, whole=True)
    fits = needs <= max_memory

    merges = None
    if height < bound and not (fits and matrix is not None):
        room = min(
            (max_memory - n * sparse.BYTES_PER_LEAF) / sparse.BYTES_PER_LINK, sparse.MAX_LINKS
        )
        batches, links = _list_links(distances, scale, height, room, fits)
        if batches is not None:
            merges = sparse.link(distances, scale, weights, limit, batches)
        needs = min(needs, int(links * sparse.BYTES_PER_LINK) + n * sparse.BYTES_PER_LEAF)
    if merges is None and fits:
        quanta = _quanta(distances, scale, matrix)
        merges = dense.link_matrix(quanta, weights, limit, distances.progress)
    if merges is None and not distances.dear:
        needs = min(needs, on_demand := dense.memory(n, scale, bound, total, whole=False))
        if on_demand <= max_memory:
            merges = dense.link_rows(distances, scale, weights, limit)
    if merges is None:
        raise _past_budget(distances, height, needs, max_memory)
    return Dendrogram.of(merges, counts, scale, height)


def link_given(matrix: np.ndarray, weights: np.ndarray, height: float) -> Dendrogram:
    """Average link on a square matrix of distances."""
    typical = usual(matrix[probes(len(matrix))])
    scale = Scale.choose(typical, matrix.max(initial=0), int(weights.sum()), False, None)
    scale.check(height)
    merges = dense.link_matrix(scale.quantise(matrix), weights, scale.limit(height), False)
    return Dendrogram.of(merges, weights, scale, height)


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


def _list_links(
    distances: Distances, scale: Scale, height: float, room: float, matrix_fits: bool
) -> tuple[list[tuple[np.ndarray, np.ndarray, np.ndarray]] | None, float]:
    """The links, or None where they pass `room` or a matrix is quicker; and about how many."""
    n, space, reach = distances.size, distances.space, scale.reach(height)
    everyone, all_pairs = positions(n), n * (n - 1) / 2
    search: Search | None = None
    if distances.dear:
        search = pairs.indexed(distances, reach, everyone, None)
        saves = search.share < 0.5 if isinstance(search, PivotSearch) else search is not None
        if matrix_fits and not saves and not space.cuts_off:
            return None, all_pairs
    if not distances.dear or not matrix_fits:
        share = _share_of_links(distances, reach)
        crowded = share > (0.25 if space.cuts_off else 0.03)
        if share * all_pairs > room or (matrix_fits and crowded):
            return None, share * all_pairs
    if not distances.dear:
        search = pairs.indexed(distances, reach, everyone, None)

    above, below = scale.limit(height)
    batches, listed = [], 0
    for left, right, values, _ in pairs.find(distances, search, reach, everyone, None):
        quanta = scale.quantise(values, scale.narrowest(reach))
        if not (close := quanta <= above // below).all():
            left, right, quanta = left[close], right[close], quanta[close]
        batches.append((left, right, quanta))
        listed += len(left)
        if listed > room:
            return None, listed
    return batches, listed


def _share_of_links(distances: Distances, reach: float) -> float:
    """The share of all pairs that are close, from samples that grow until they show enough."""
    n, size = distances.size, 64 if distances.dear else 256
    # A sample of cheap distances is not worth sending to workers.
    sampler = attrs.evolve(distances, map=distances.map if distances.dear else map)
    while True:
        sample = np.random.default_rng(0).choice(n, min(size, n), replace=False).astype(np.int32)
        search = distances.space.search(reach, sample, None)
        close = sum(len(found.left) for found in pairs.find(sampler, search, reach, sample, None))
        size *= 4
        if close >= 500 or size > n // 16:
            distances.count = sampler.count
            return close / (len(sample) * (len(sample) - 1) / 2)


def _past_budget(
    distances: Distances, height: float, needs: int, max_memory: float
) -> MemoryBudgetError:
    if height == math.inf:
        job, lower = "the whole tree", "Give a height instead of n_clusters"
        radius = distances.typical / 10
    else:
        job, lower, radius = f"linking up to height {height:g}", "Lower the height", height / 4
    radius = max(math.floor(radius), 1) if distances.space.metric.integer else radius
    return MemoryBudgetError(
        f"{job} for {distances.size:,} leaders needs {size_text(needs)} or more, past max_memory "
        f"({size_text(max_memory)}). {lower}, raise max_memory, or thin the items with a radius: "
        f'try {radius:.2g}, or "auto"'
    )


def size_text(size: float) -> str:
    power = min(int(math.log(max(size, 1), 1024)), 4)
    return f"{size / 1024**power:,.1f} {('bytes', 'KB', 'MB', 'GB', 'TB')[power]}"
