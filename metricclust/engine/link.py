"""Building the tree, by the route that `plan` chooses."""

import math
import time

import numpy as np

from metricclust._core.wording import argument, note
from metricclust.engine import dense, pairs, passes, sparse
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distances import Distances, check_triangles, measure_block, positions
from metricclust.engine.graph import Links
from metricclust.engine.merges import MERGE
from metricclust.engine.plan import Plan, Route, choose
from metricclust.engine.scale import Scale, probes, usual

#: A whole job of passes takes about as long as computing all pairs this many times.
_USUAL_PASSES = 12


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
    distances.pace()
    scale = distances.scale(total)
    scale.check(height)
    if n < 2:
        return Dendrogram.of(np.empty(0, MERGE), counts, scale, height)
    limit = scale.limit(height)
    plan = choose(distances, scale, total, height, max_memory, has_matrix=matrix is not None)
    for route in plan.routes:
        if route is Route.MATRIX:
            quanta = _quanta(distances, scale, matrix)
            merges = dense.link_matrix(quanta, weights, limit, distances.progress)
        elif route is Route.PASSES:
            if plan.search is None:
                _foretell(distances, height)
            merges = passes.link(distances, scale, weights, height, plan.entries, plan.search)
        elif (links := _list_links(distances, scale, height, plan)) is not None:
            merges, _ = sparse.link(distances, scale, weights, limit, links)
        else:
            continue
        break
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
    distances: Distances, scale: Scale, height: float, plan: Plan
) -> list[Links] | None:
    """The links in batches of (left, right, quanta), or None if they are more than planned."""
    radius, everyone = scale.search_radius(height), positions(distances.size)
    above, below = scale.limit(height)
    batches, listed = [], 0
    for left, right, values, _ in pairs.find(distances, plan.search, radius, everyone, None):
        quanta = scale.quantise(values, scale.narrowest(radius))
        if not (close := quanta <= above // below).all():
            left, right, quanta = left[close], right[close], quanta[close]
        batches.append((left, right, quanta))
        listed += len(left)
        if listed > plan.max_links:
            return None
    return batches


def _foretell(distances: Distances, height: float) -> None:
    """Say how long the passes will take, if that is long, from the time of one block."""
    n, side = distances.size, min(math.isqrt(distances.task_size), distances.size // 2)
    sample = np.linspace(0, n - 1, 2 * side).astype(np.int32)
    measure_block(distances.space, sample[:1], sample[1::2])  # Its first call may compile.
    started = time.perf_counter()
    measure_block(distances.space, sample[::2].copy(), sample[1::2].copy())
    distances.count += side * (side + 1)
    one_pass = (time.perf_counter() - started) * n * n / (2 * side * side * distances.workers)
    if (minutes := round(_USUAL_PASSES * one_pass / 60)) < 1:
        return
    radius = distances.typical / 10 if height == math.inf else height / 4
    radius = (
        max(math.floor(radius), 1) if distances.space.metric.integer else float(f"{radius:.2g}")
    )
    span = f"{minutes:,} min" if minutes < 120 else f"{minutes // 60:,} hours"
    note(
        f"linking {n:,} leaders exactly takes several passes over their pairs, roughly {span}; "
        f"{argument('radius', radius)} or more {argument('max_memory')} would shorten it"
    )
