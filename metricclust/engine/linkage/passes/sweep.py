"""One pass over all pairs of leaves, summed by cluster. No block of distances is kept."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, in_place, int64, kernel, lowest_bit
from metricclust.engine.distances import Distances, measure_block
from metricclust.engine.exact.int128 import as_float
from metricclust.engine.exact.quanta import Scale, to_quanta
from metricclust.engine.linkage.passes.bounds import ROUNDING
from metricclust.engine.linkage.passes.neighbours import Lists, offer
from metricclust.engine.linkage.rules import include, join
from metricclust.metrics.space import Space


class _Side(NamedTuple):
    """Whole clusters, or a piece of a large one."""

    leaves: np.ndarray
    weights: np.ndarray
    #: Where each cluster's leaves start, and where the last one's end.
    starts: np.ndarray
    divisors: np.ndarray
    #: No greater mean, in quanta, is of use to the cluster.
    reach: np.ndarray


def sweep(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    leaves: np.ndarray,
    starts: np.ndarray,
    lists: Lists,
    complete: bool,
    label: str,
) -> None:
    """Offer every pair of clusters. Cluster k has `leaves[starts[k] : starts[k + 1]]`."""
    width = max(math.isqrt(distances.task_size), 1)
    bands = list(pairwise(_cuts(starts, width)))
    pieces = [-(-int(starts[stop] - starts[first]) // width) for first, stop in bands]

    def sides(band: int, other: int, whole: bool) -> Iterator[_Side]:
        first, stop = bands[band]
        reach = (
            _reach(lists, first, stop, *bands[other]) if whole else np.full(stop - first, np.inf)
        )
        for at in range(starts[first], starts[stop], width):
            some = leaves[at : min(at + width, starts[stop])]
            inner = np.clip(starts[first : stop + 1] - at, 0, len(some))
            yield _Side(some, weights[some], inner, lists.divisors[first:stop], reach)

    # In each turn, a band meets those at one gap before and after it. The order of the turns is
    # mixed, and near keys come last, so that the first turns are a fair sample.
    gaps = [*np.random.default_rng(0).permutation(len(bands) // 2) + 1, 0]

    def band_pairs() -> Iterator[tuple[int, int, float]]:
        for turn, gap in enumerate(gaps, 1):
            for down in range(gap if 2 * gap == len(bands) else len(bands)):
                if gap or bands[down][1] - bands[down][0] > 1:
                    yield down, (down + gap) % len(bands), turn / len(gaps)

    def tasks() -> Iterator[tuple[_Side, _Side | None, Scale, bool]]:
        for down, across, _ in band_pairs():
            whole = pieces[down] == pieces[across] == 1
            for rows in sides(down, across, whole):
                for cols in [None] if down == across else sides(across, down, whole):
                    yield rows, cols, scale, complete

    total = (sum(pieces) ** 2 - sum(n * n for n in pieces)) // 2 + len(bands)
    results = distances.track(distances.run(_tile, tasks()), total, label)
    for down, across, done in band_pairs():
        left, right, sums, computed = next(results)
        for _, _, more, count in islice(results, pieces[down] * pieces[across] - 1):
            _accumulate(complete, sums, more)
            computed += count
        distances.count += computed
        offer(lists, left + bands[down][0], right + bands[across][0], sums, done)
    next(results, None)  # Ends the bar.


def _reach(lists: Lists, first: int, stop: int, others: int, end: int) -> np.ndarray:
    """The greatest means that some clusters could list, to those from `others` to `end`."""
    bound = lists.bounds[first:stop]
    # A later name has to beat the bound, and two means that differ do so by at least this.
    gap = 1 / (float(lists.divisors[others:end].max()) * bound["a"] * bound["b"])
    return bound["mean"] * (1 + ROUNDING) - gap * (bound["name"] < others)


def _cuts(starts: np.ndarray, width: int) -> list[int]:
    """Bands of clusters with at most `width` leaves in all. A larger cluster is a band alone."""
    cuts = [0]
    while (first := cuts[-1]) < len(starts) - 1:
        fitting = int(np.searchsorted(starts, starts[first] + width, "right")) - 1
        cuts.append(max(fitting, first + 1))
    return cuts


def _tile(
    space: Space, rows: _Side, cols: _Side | None, scale: Scale, complete: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The pairs of clusters that are within the reach of either, and their sums."""
    block, computed = measure_block(space, rows.leaves, cols and cols.leaves)
    among, cols, unit = cols is None, cols or rows, float(scale.per_unit)
    heaviest = float(rows.divisors.max()) * float(cols.divisors.max())
    if (largest := space.bound) * unit * heaviest >= 2**62 or largest * unit > scale.most:
        scale.require_fit(largest := float(block.max()))
    if largest * unit * heaviest < 2**62:
        return *_narrow_sums(block, rows, cols, among, unit, scale.integer, complete), computed
    return *_wide_sums(block, rows, cols, among, unit, complete), computed


@kernel
def _narrow_sums(
    block: np.ndarray,
    rows: _Side,
    cols: _Side,
    among: bool,
    unit: float,
    integer: bool,
    complete: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`_wide_sums` for sums that fit in a word, in loops that vectorise."""
    height, width = len(rows.reach), len(cols.reach)
    ends, lows = np.empty((2, height * width), np.int32), np.empty(height * width, np.int64)
    profile = np.empty(len(cols.leaves), np.int64)
    singles, count = width == len(profile), 0
    sums = profile if singles else np.empty(width, np.int64)
    divisors, near = cols.divisors.astype(np.float64), np.zeros(width + -width % 8, np.bool_)
    eights, weighted = near.view(np.uint64), cols.weights.max() > 1
    direct = singles and height == len(block)  # A mean is then the distance itself.
    for r in range(height):
        reach, own, row = rows.reach[r], np.float64(rows.divisors[r]), block[r]
        if direct:
            for c in range(width):
                mean = np.rint(np.float64(row[c]) * unit)
                near[c] = (mean <= reach) | (mean <= cols.reach[c])
        else:
            _profile(block, rows, r, unit, integer, complete, profile)
            for j in range(len(profile) if weighted else 0):
                profile[j] *= cols.weights[j]
            if not singles:
                _by_cluster(profile, cols.starts, complete, sums)
            for c in range(width):
                total, both = np.float64(sums[c]), own * divisors[c]
                near[c] = (total <= reach * both) | (total <= cols.reach[c] * both)
        near[: r + 1 if among else 0] = False
        for word in range(0, len(eights), 8):
            hits = np.uint64(0)
            for k in range(word, min(word + 8, len(eights))):  # Eight flags become eight bits.
                flags = eights[k] * np.uint64(0x0102040810204080) >> np.uint64(56)
                hits |= flags << np.uint64(8 * (k - word))
            while hits:
                c = 8 * word + int64(lowest_bit(hits))
                if direct:
                    sums[c] = to_quanta(row[c], unit) * rows.weights[r] * cols.weights[c]
                ends[0, count], ends[1, count], lows[count] = r, c, sums[c]
                hits, count = hits & (hits - np.uint64(1)), count + 1
    found = np.zeros((count, 2), np.int64)
    found[:, 1] = lows[:count]
    return ends[0, :count].copy(), ends[1, :count].copy(), found


@helper
def _profile(
    block: np.ndarray,
    rows: _Side,
    r: int,
    unit: float,
    integer: bool,
    complete: bool,
    profile: np.ndarray,
) -> None:
    """The sums from one cluster of the rows to each column."""
    for j in range(len(profile)):
        profile[j] = 0
    for i in range(rows.starts[r], rows.starts[r + 1]):
        row, weight = block[i], rows.weights[i]
        if complete:
            for j in range(len(profile)):
                profile[j] = max(profile[j], to_quanta(row[j], unit))
        elif integer and weight == 1:  # Only AVX-512 converts and multiplies vectors of 64 bits.
            for j in range(len(profile)):
                profile[j] += int64(row[j])
        else:
            for j in range(len(profile)):
                profile[j] += weight * to_quanta(row[j], unit)


@helper
def _by_cluster(profile: np.ndarray, starts: np.ndarray, complete: bool, sums: np.ndarray) -> None:
    if complete:
        for c in range(len(sums)):
            sums[c] = 0
            for j in range(starts[c], starts[c + 1]):
                sums[c] = max(sums[c], profile[j])
        return
    # Differences of a running sum need no branches. It may wrap around.
    total = before = np.uint64(0)
    for j in range(len(profile)):
        total += np.uint64(profile[j])
        profile[j] = total
    for c in range(len(sums)):
        total = np.uint64(profile[np.uint64(starts[c + 1] - 1)])
        sums[c], before = total - before, total


@kernel
def _wide_sums(
    block: np.ndarray, rows: _Side, cols: _Side, among: bool, unit: float, complete: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Floats judge the reach. They may let too many through, but never too few."""
    height, width, count = len(rows.reach), len(cols.reach), 0
    ends, sums = np.empty((2, height * width), np.int32), np.empty((height * width, 2), np.int64)
    for r in range(height):
        for c in range(r + 1 if among else 0, width):
            high = low = 0
            for i in range(rows.starts[r], rows.starts[r + 1]):
                for j in range(cols.starts[c], cols.starts[c + 1]):
                    quanta = to_quanta(block[i, j], unit)
                    high, low = include(
                        complete, high, low, quanta, rows.weights[i], cols.weights[j]
                    )
            reach = max(rows.reach[r], cols.reach[c]) * rows.divisors[r] * cols.divisors[c]
            if as_float(high, low) <= reach:
                ends[0, count], ends[1, count], sums[count, 0], sums[count, 1] = r, c, high, low
                count += 1
    return ends[0, :count].copy(), ends[1, :count].copy(), sums[:count].copy()


@in_place
def _accumulate(complete: bool, sums: np.ndarray, more: np.ndarray) -> None:
    for k in range(len(sums)):
        sums[k, 0], sums[k, 1] = join(complete, sums[k, 0], sums[k, 1], more[k, 0], more[k, 1])
