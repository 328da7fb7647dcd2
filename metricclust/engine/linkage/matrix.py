"""Average or complete link on a matrix, by a nearest-neighbour chain.

Source: the chain of Benzecri and Juan. The step takes the least (mean, name), which makes the
result that of the greedy algorithm even with ties. Cost: O(n^2) time.

The matrix is never updated, so it can be as narrow as its distances. A cluster is known by its
*profile*: for every leaf, the weighted sum of distances from the cluster's members. Small clusters
add theirs up from the matrix each time; large ones keep it. A mean over a cluster is at least the
least of its leaves' entries, so only clusters that own a low entry are summed. Under complete link,
the largest distance takes the place of each sum.
"""

from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, in_place, int64, lowest_bit, spared
from metricclust._core.progress import bar
from metricclust.engine.distances import positions
from metricclust.engine.exact.int128 import as_float, compare
from metricclust.engine.exact.merges import MERGE, record
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.linkage import small
from metricclust.engine.linkage.rules import divisor, include

_RUN = 64  # Leaves are padded to whole runs.
_FAR = np.iinfo(np.int64).max
_DEPTH, _MERGES, _START, _FREE, _STAMP, _SETTLED = range(6)


class _MatrixState(NamedTuple):
    complete: bool
    leaf_weight: np.ndarray
    owner: np.ndarray  # Leaf -> its cluster's name, or -1 once that can merge no more.
    following: np.ndarray  # The members of a cluster, as a list from its name.
    last: np.ndarray
    size: np.ndarray
    weight: np.ndarray
    slot: np.ndarray  # Cluster -> its profile, or -1.
    free: np.ndarray
    #: Slot x limb x leaf. Limbs of `bits` bits keep weighted sums within a word; 0 is the top.
    profiles: np.ndarray
    bits: int
    large: int  # Leaves from which a cluster keeps its profile.
    lowest: np.ndarray  # The least entry of other clusters in each run of the profile in hand.
    summed: np.ndarray
    chain: np.ndarray
    merges: np.ndarray
    at: np.ndarray


def memory(n: int, scale: Scale, bound: float, weight: int) -> int:
    """The most bytes needed."""
    limbs, _ = _limbs(min(bound * scale.per_unit, scale.most), weight)
    itemsize = np.dtype(scale.narrowest(bound)).itemsize
    return n * (n * itemsize + (n // _large(itemsize) + 2) * limbs * 8)


def _large(itemsize: int) -> int:
    """Wide rows take longer to add up again, and a profile costs less by comparison."""
    return 16 if itemsize < 4 else 6


def _limbs(largest: float, weight: int) -> tuple[int, int]:
    bits = 62 - weight.bit_length()
    return max(-(-int(largest).bit_length() // bits), 1), bits


def link_matrix(
    matrix: np.ndarray, weights: np.ndarray, limit: tuple[int, int], complete: bool, progress: bool
) -> np.ndarray:
    """The merges within `limit`, unordered, from a square matrix of quanta."""
    if spared(_advance, small.seconds(n := len(weights)), 3):
        return small.link_small(matrix, weights, limit, complete)
    state = _start(matrix, weights, complete)
    with bar("Linking", n, progress) as advance:
        while state.at[_SETTLED] < n:
            advance(_advance(matrix, state, *limit))
    return state.merges[: state.at[_MERGES]]


def _start(matrix: np.ndarray, weights: np.ndarray, complete: bool) -> _MatrixState:
    n, largest, large = len(weights), int(matrix.max(initial=0)), _large(matrix.itemsize)
    limbs, bits = (1, 62) if complete else _limbs(largest, int(weights.sum()))
    slots = n // large + 2  # Slot 0 is for the small cluster in hand.
    padded = n + -n % _RUN
    at = np.zeros(6, np.int64)
    at[_FREE] = slots - 1
    return _MatrixState(
        complete=complete,
        leaf_weight=weights,
        owner=np.pad(positions(n), (0, padded - n), constant_values=-1),
        following=np.full(n, -1, np.int32),
        last=positions(n),
        size=np.ones(n, np.int32),
        weight=weights.copy(),
        slot=np.full(n, -1, np.int32),
        free=np.arange(slots - 1, 0, -1),
        profiles=np.empty((slots, limbs, padded), np.int64),
        bits=bits,
        large=large,
        lowest=np.empty(padded // _RUN, np.int64),
        summed=np.zeros(n, np.int32),
        chain=np.empty(n, np.int64),
        merges=np.empty(n, MERGE),
        at=at,
    )


@in_place
def _advance(matrix: np.ndarray, s: _MatrixState, above: int, below: int) -> int:
    """Follow the chain for a moment. Returns the clusters settled."""
    at, n = s.at, len(s.size)
    before = at[_SETTLED]
    for _ in range(1 + 50_000_000 // n):
        if at[_DEPTH] == 0:
            while at[_START] < n and s.owner[at[_START]] != at[_START]:
                at[_START] += 1
            if at[_START] == n:
                break
            s.chain[0], at[_DEPTH] = at[_START], 1
        a = s.chain[at[_DEPTH] - 1]
        b, high, low = _nearest(matrix, s, a)
        if b < 0 or compare(high, low, s.weight[a], s.weight[b], 0, above, below, 1) > 0:
            _hand_over(s, a, -1)
            at[_DEPTH] -= 1
        elif at[_DEPTH] > 1 and b == s.chain[at[_DEPTH] - 2]:
            _merge(matrix, s, min(a, b), max(a, b), high, low)
            at[_DEPTH] -= 2
        else:
            s.chain[at[_DEPTH]] = b
            at[_DEPTH] += 1
    return int(at[_SETTLED] - before)


@helper
def _add_profile(
    matrix: np.ndarray, s: _MatrixState, cluster: int, slot: int, fresh: np.bool_
) -> None:
    limbs, mask = s.profiles.shape[1], (1 << s.bits) - 1
    for limb in range(limbs):
        total, shift = s.profiles[slot, limb], (limbs - 1 - limb) * s.bits
        if s.slot[cluster] >= 0:
            part = s.profiles[s.slot[cluster], limb]
            for j in range(len(total)):
                total[j] = max(total[j], part[j]) if s.complete else total[j] + part[j]
            continue
        leaf = cluster
        while leaf >= 0:
            row, weight = matrix[leaf], s.leaf_weight[leaf]
            keep = 0 if fresh and leaf == cluster else -1
            if s.complete:
                for j in range(len(row)):
                    total[j] = max(total[j] & keep, int64(row[j]))
            elif weight == limbs == 1:
                for j in range(len(row)):
                    total[j] = (total[j] & keep) + row[j]
            else:
                for j in range(len(row)):
                    total[j] = (total[j] & keep) + weight * ((int64(row[j]) >> shift) & mask)
            leaf = s.following[leaf]


@helper
def _sum(s: _MatrixState, slot: int, cluster: int) -> tuple[int, int]:
    """The sum of a profile over a cluster's members."""
    high = low = 0
    limbs = s.profiles.shape[1]
    for limb in range(limbs):
        unit, leaf = 1 << ((limbs - 1 - limb) * s.bits), cluster
        while leaf >= 0:
            entry = s.profiles[slot, limb, leaf]
            high, low = include(s.complete, high, low, entry, s.leaf_weight[leaf], unit)
            leaf = s.following[leaf]
    return high, low


@helper
def _nearest(matrix: np.ndarray, s: _MatrixState, a: int) -> tuple[int, int, int]:
    """The cluster of least (mean, name) from `a`, and their sum; -1 if there is no other."""
    slot = max(s.slot[a], 0)
    if slot == 0:
        _add_profile(matrix, s, a, slot, np.bool_(True))
    top, owner, least = s.profiles[slot, 0], s.owner, _FAR
    for run in range(len(s.lowest)):
        lowest, entries, owners = _FAR, top[run * _RUN :][:_RUN], owner[run * _RUN :]
        for j in range(len(entries)):
            # All ones for a's own leaves and for settled ones. An `if` would not vectorise.
            ignored = (((owners[j] ^ a) - 1) | owners[j]) >> 63
            lowest = min(lowest, (entries[j] | ignored) & _FAR)
        s.lowest[run] = lowest
        least = min(least, lowest)
    best, best_high, best_low = -1, 0, 0
    if least == _FAR:
        return best, best_high, best_low
    s.at[_STAMP] += 1
    ceiling, unit = least, 1 << ((s.profiles.shape[1] - 1) * s.bits)
    for _ in range(2):  # First the lowest entries, which give a ceiling for the rest.
        for run in range(len(s.lowest)):
            hits = 0
            if s.lowest[run] <= ceiling:
                entries, owners = top[run * _RUN :][:_RUN], owner[run * _RUN :]
                for j in range(len(entries)):
                    low_enough = (entries[j] <= ceiling) & (owners[j] != a) & (owners[j] >= 0)
                    hits |= int64(low_enough) << j
            while hits:
                c = int64(owner[run * _RUN + lowest_bit(hits)])
                hits &= hits - 1
                if s.summed[c] == s.at[_STAMP]:
                    continue
                s.summed[c] = s.at[_STAMP]
                turn = s.slot[c] >= 0 and s.size[c] > 8 * s.size[a]
                high, low = _sum(s, s.slot[c] if turn else slot, a if turn else c)
                order = compare(high, low, s.weight[c], 1, best_high, best_low, s.weight[best], 1)
                if best < 0 or order < 0 or (order == 0 and c < best):
                    best, best_high, best_low = c, high, low
        mean = as_float(best_high, best_low) / s.weight[best]
        ceiling = int(mean / unit * (1 + 1e-12))
    return best, best_high, best_low


@helper
def _hand_over(s: _MatrixState, cluster: int, owner: int) -> None:
    """A cluster ends: its leaves go to `owner`, and its slot is free."""
    leaf = cluster
    while leaf >= 0:
        s.owner[leaf] = owner
        leaf = s.following[leaf]
    if s.slot[cluster] >= 0:
        s.free[s.at[_FREE]] = s.slot[cluster]
        s.at[_FREE] += 1
    s.at[_SETTLED] += 1


@helper
def _merge(matrix: np.ndarray, s: _MatrixState, a: int, b: int, high: int, low: int) -> None:
    record(s.merges[s.at[_MERGES]], a, b, (high, low), (s.weight[a], s.weight[b]))
    s.at[_MERGES] += 1
    if s.size[a] + s.size[b] >= s.large:
        keeper, other = (a, b) if s.slot[a] >= 0 else (b, a)
        slot = s.slot[keeper]
        if slot < 0:
            s.at[_FREE] -= 1
            slot = s.free[s.at[_FREE]]
            _add_profile(matrix, s, keeper, slot, np.bool_(True))
        _add_profile(matrix, s, other, slot, np.bool_(False))
        s.slot[keeper] = -1
        s.slot[a] = slot
    _hand_over(s, b, a)
    s.following[s.last[a]], s.last[a] = b, s.last[b]
    s.size[a] += s.size[b]
    s.weight[a] = divisor(s.complete, s.weight[a] + s.weight[b])
