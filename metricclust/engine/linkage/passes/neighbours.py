"""For each cluster, a list of its nearest ones with exact sums, filled as the pairs stream by."""

import math
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, in_place, int64, prefetch
from metricclust.engine.exact.int128 import compare
from metricclust.engine.linkage.passes import bounds

_ENTRY = np.dtype([("low", np.int64), ("other", np.int32)])
#: An entry with all that ranks it, and what `chain` adds to that.
NEIGHBOUR = np.dtype(
    [(field, np.int64) for field in ("high", "low", "divisor", "listed")]
    + [("name", np.int32), ("node", np.int32), ("exact", np.bool_)],
    align=True,
)
_SAMPLE = 128


def reserve(memory: float, least: int, most: int, wide: bool) -> tuple[np.ndarray, np.ndarray]:
    """Room for the entries of all lists, and for the high words of their sums if those are wide."""
    count = int(min(max(memory / (_ENTRY.itemsize + 8 * wide), least), most))
    return np.empty(count, _ENTRY), np.empty(count * wide, np.int64)


class Lists(NamedTuple):
    """Clusters are numbered in the order of their names. Each owns `room` entries."""

    room: int
    entries: np.ndarray
    #: The high words of the sums; empty unless a sum can be so wide.
    highs: np.ndarray
    filled: np.ndarray
    bounds: np.ndarray
    divisors: np.ndarray


def empty(
    reserved: tuple[np.ndarray, np.ndarray],
    divisors: np.ndarray,
    limit: tuple[int, int],
    wanted: int,
) -> Lists:
    """Lists of everyone if those fit, and else of no more than the `wanted` entries in all."""
    # A list with room for everyone is never full, and so keeps the height as its bound.
    count, capacity = len(divisors), len(reserved[0])
    room = count if count * count <= capacity else min(capacity, wanted) // count
    filled = np.zeros(count, np.int32)
    return Lists(room, *reserved, filled, bounds.at_height(limit, count), divisors)


def offer(
    lists: Lists, left: np.ndarray, right: np.ndarray, sums: np.ndarray, done: float = 1
) -> None:
    """Each pair must come once. `done` is the share of all pairs that has come so far.

    A list grows in step with it, which spares it most entries that it would only lose again.
    """
    room, due = lists.room, lists.room * done
    kept = min(int(due + 3 * math.sqrt(due)) + 4, room * 4 // 5)
    full = room if room == len(lists.filled) else min(kept * 3 // 2 + 1, room)
    sample = np.empty(_SAMPLE, NEIGHBOUR), np.empty(_SAMPLE, np.int32)
    for ends in ((left, right), (right, left)):
        _offer(lists, kept, full, *ends, sums, *sample)


@helper
def read(lists: Lists, at: int) -> tuple[int, int, int]:
    entry = lists.entries[np.uint64(at)]
    high = lists.highs[np.uint64(at)] if len(lists.highs) else 0
    return int64(entry.other), high, entry.low


@helper
def write(lists: Lists, at: int, other: int, high: int, low: int) -> None:
    entry = lists.entries[np.uint64(at)]
    entry.other, entry.low = other, low
    if len(lists.highs):
        lists.highs[np.uint64(at)] = high


@helper
def _precedes(x: np.void, y: np.void) -> bool:
    order = compare(x["high"], x["low"], x["divisor"], 1, y["high"], y["low"], y["divisor"], 1)
    return bool(2 * order - (x["name"] < y["name"]) < 0)


@helper
def select(neighbours: np.ndarray, picks: np.ndarray, rank: int) -> None:
    """Hoare's selection: the pick of this rank goes to its place, the nearer ones before it."""
    start, stop = 0, len(picks) - 1
    while start < stop:
        pivot, i, j = neighbours[picks[(start + stop) // 2]], start, stop
        while i <= j:
            while _precedes(neighbours[picks[i]], pivot):
                i += 1
            while _precedes(pivot, neighbours[picks[j]]):
                j -= 1
            if i <= j:
                picks[i], picks[j] = picks[j], picks[i]
                i, j = i + 1, j - 1
        start, stop = i if j < rank else start, j if rank < i else stop


@in_place
def _offer(
    lists: Lists,
    kept: int,
    full: int,
    owners: np.ndarray,
    others: np.ndarray,
    sums: np.ndarray,
    sample: np.ndarray,
    picks: np.ndarray,
) -> None:
    for k in range(len(owners)):
        a, c = np.uint32(owners[k]), int64(np.uint32(others[k]))
        later = int64(owners[min(k + 12, len(owners) - 1)])
        prefetch(lists.entries, later * lists.room + lists.filled[later])
        _append(lists, int64(a), c, sums[k, 0], sums[k, 1])
        if lists.filled[a] >= full:
            _shorten(lists, int64(a), kept, sample, picks)


@helper
def _append(lists: Lists, a: int, c: int, high: int, low: int) -> None:
    """Unless it is beyond the bound. That is too hard to foresee for a branch."""
    write(lists, a * lists.room + lists.filled[a], c, high, low)
    divisors = lists.divisors[a], lists.divisors[c]
    lists.filled[a] += not bounds.is_beyond(lists.bounds[a], high, low, divisors[0], divisors[1], c)


@helper
def _shorten(lists: Lists, a: int, kept: int, sample: np.ndarray, picks: np.ndarray) -> None:
    """Lower the bound so that about `kept` entries stay. A sample tells where that is."""
    start, length = a * lists.room, int64(lists.filled[a])
    size = min(length, len(sample))
    for k in range(size):
        each, picks[k] = sample[k], k
        each.name, each.high, each.low = read(lists, start + k * length // size)
        each.divisor = lists.divisors[each.name]
    rank = max(kept * size // length - 1, 0)
    select(sample, picks[:size], rank)
    last = sample[picks[rank]]
    divisors = lists.divisors[a], last.divisor
    bounds.assign(lists.bounds[a], last.high, last.low, divisors[0], divisors[1], int64(last.name))
    lists.filled[a] = 0
    for at in range(start, start + length):
        other, high, low = read(lists, at)
        _append(lists, a, other, high, low)
