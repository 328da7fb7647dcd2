"""One pass over all pairs of leaves, summed by cluster. No block of distances is kept."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import in_place, kernel
from metricclust.engine.bounds import ROUNDING
from metricclust.engine.distances import Distances, measure_block
from metricclust.engine.neighbours import Neighbours
from metricclust.engine.scale import Scale
from metricclust.engine.wide import add, add_product
from metricclust.metrics.protocol import Space


class _Side(NamedTuple):
    """Whole clusters, or a piece of a large one."""

    leaves: np.ndarray
    weights: np.ndarray
    #: Where each cluster's leaves start, and where the last one's end.
    starts: np.ndarray
    #: No greater mean is of use to the cluster.
    reach: np.ndarray


def sweep(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    leaves: np.ndarray,
    starts: np.ndarray,
    neighbours: Neighbours,
    label: str,
) -> None:
    """Offer every pair of clusters. Cluster k has `leaves[starts[k] : starts[k + 1]]`."""
    width = max(math.isqrt(distances.task_size), 1)
    bands = list(pairwise(_cuts(starts, width)))
    pieces = [-(-int(starts[stop] - starts[first]) // width) for first, stop in bands]

    def sides(band: int, whole: bool) -> Iterator[_Side]:
        first, stop = bands[band]
        reach = neighbours.bounds["mean"][first:stop] * (1 + ROUNDING) + (not scale.integer)
        reach = reach / scale.per_unit if whole else np.full(stop - first, np.inf)
        for at in range(starts[first], starts[stop], width):
            some = leaves[at : min(at + width, starts[stop])]
            inner = np.clip(starts[first : stop + 1] - at, 0, len(some))
            yield _Side(some, weights[some], inner, reach)

    # In each turn, a band meets those at one gap before and after it. The order of the turns is
    # mixed, and near keys come last, so that the first turns are a fair sample.
    gaps = [*np.random.default_rng(0).permutation(len(bands) // 2) + 1, 0]

    def band_pairs() -> Iterator[tuple[int, int, float]]:
        for turn, gap in enumerate(gaps, 1):
            for down in range(gap if 2 * gap == len(bands) else len(bands)):
                if gap or bands[down][1] - bands[down][0] > 1:
                    yield down, (down + gap) % len(bands), turn / len(gaps)

    def tasks() -> Iterator[tuple[_Side, _Side | None, Scale]]:
        for down, across, _ in band_pairs():
            whole = pieces[down] == pieces[across] == 1
            for rows in sides(down, whole):
                for cols in [None] if down == across else sides(across, whole):
                    yield rows, cols, scale

    total = (sum(pieces) ** 2 - sum(n * n for n in pieces)) // 2 + len(bands)
    results = distances.track(distances.run(_tile, tasks()), total, label)
    for down, across, done in band_pairs():
        left, right, sums, computed = next(results)
        for _, _, more, count in islice(results, pieces[down] * pieces[across] - 1):
            _accumulate(sums, more)
            computed += count
        distances.count += computed
        neighbours.offer(left + bands[down][0], right + bands[across][0], sums, done)
    next(results, None)  # Ends the bar.


def _cuts(starts: np.ndarray, width: int) -> list[int]:
    """Bands of clusters with at most `width` leaves in all. A larger cluster is a band alone."""
    cuts = [0]
    while (first := cuts[-1]) < len(starts) - 1:
        fitting = int(np.searchsorted(starts, starts[first] + width, "right")) - 1
        cuts.append(max(fitting, first + 1))
    return cuts


def _tile(
    space: Space, rows: _Side, cols: _Side | None, scale: Scale
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The pairs of clusters that are within the reach of either, and their sums."""
    block, computed = measure_block(space, rows.leaves, cols and cols.leaves)
    scale.require_fit(float(block.max()))
    left, right = _within_reach(block, rows, cols or rows, cols is None)
    return (
        left,
        right,
        _sums(block, rows, cols or rows, left, right, float(scale.per_unit)),
        computed,
    )


@kernel
def _within_reach(
    block: np.ndarray, rows: _Side, cols: _Side, among: bool
) -> tuple[np.ndarray, np.ndarray]:
    """By floats, which are quick. They may let too many through, but never too few."""
    height, width = len(rows.reach), len(cols.reach)
    left, right = np.empty(height * width + 1, np.int32), np.empty(height * width + 1, np.int32)
    shares, profile, means = _shares(cols), np.empty(len(cols.leaves)), np.empty(width)
    row_shares, near, count = _shares(rows), np.zeros(width + -width % 8, np.bool_), 0
    eights, singles = near.view(np.uint64), width == len(profile)
    for r in range(height):
        profile[:] = 0
        for i in range(rows.starts[r], rows.starts[r + 1]):
            row, share = block[i], row_shares[i]
            for j in range(len(profile)):
                profile[j] += share * row[j]
        if not singles:
            for c in range(width):
                mean = 0.0
                for j in range(cols.starts[c], cols.starts[c + 1]):
                    mean += shares[np.uint64(j)] * profile[np.uint64(j)]
                means[c] = mean
        found, reach = profile if singles else means, rows.reach[r]
        for c in range(width):
            near[c] = (found[c] <= reach) | (found[c] <= cols.reach[c])
        for eight in range(len(eights)):
            for c in range(8 * eight, 8 * eight + 8 * (eights[eight] != 0)):
                left[count], right[count] = r, c
                count += near[c] & (c > r or not among)
    return left[:count].copy(), right[:count].copy()


@kernel
def _shares(side: _Side) -> np.ndarray:
    """Each leaf's share of the weight of its cluster."""
    shares = np.empty(len(side.leaves))
    for k in range(len(side.reach)):
        total = 0
        for at in range(side.starts[k], side.starts[k + 1]):
            total += side.weights[at]
        for at in range(side.starts[k], side.starts[k + 1]):
            shares[at] = side.weights[at] / total
    return shares


@kernel
def _sums(
    block: np.ndarray, rows: _Side, cols: _Side, left: np.ndarray, right: np.ndarray, unit: float
) -> np.ndarray:
    sums = np.empty((len(left), 2), np.int64)
    for k in range(len(left)):
        high = low = 0
        for i in range(rows.starts[left[k]], rows.starts[left[k] + 1]):
            for j in range(cols.starts[right[k]], cols.starts[right[k] + 1]):
                quanta = np.int64(np.rint(np.float64(block[i, j]) * unit))
                high, low = add_product(high, low, quanta, rows.weights[i], cols.weights[j])
        sums[k, 0], sums[k, 1] = high, low
    return sums


@in_place
def _accumulate(sums: np.ndarray, more: np.ndarray) -> None:
    for k in range(len(sums)):
        sums[k, 0], sums[k, 1] = add(sums[k, 0], sums[k, 1], more[k, 0], more[k, 1])
