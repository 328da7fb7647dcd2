"""For each cluster, a list of its nearest ones with exact sums, filled as the pairs stream by."""

import math

import numpy as np

from metricclust._core.jit import helper, in_place
from metricclust.engine import bounds
from metricclust.engine.graph import Links
from metricclust.engine.wide import compare

_ENTRY = np.dtype([("high", np.int64), ("low", np.int64), ("other", np.int32)])
_BATCH = 1 << 20


class Neighbours:
    """Clusters are numbered in the order of their names."""

    def __init__(self, weights: np.ndarray, length: int, limit: tuple[int, int]) -> None:
        self._weights, count = weights, len(weights)
        # A list with room for everyone is never full, and so keeps the height as its bound.
        self._lists = np.empty((count, max(length, 2) if length < count - 1 else count), _ENTRY)
        self._filled = np.zeros(count, np.int32)
        self.bounds = bounds.at_height(limit, count)

    def offer(self, left: np.ndarray, right: np.ndarray, sums: np.ndarray, done: float = 1) -> None:
        """Each pair must come once. `done` is the share of all pairs that has come so far.

        A list grows in step with it, which spares it most entries that it would only lose again.
        """
        count, room = self._lists.shape
        due = room * done
        kept = min(int(due + 3 * math.sqrt(due)) + 4, room * 4 // 5)
        lengths = kept, room if room == count else min(2 * kept, room)
        for ends in ((left, right), (right, left)):
            _offer(self._lists, self._filled, self.bounds, self._weights, *lengths, *ends, sums)

    def links(self, names: np.ndarray) -> list[Links]:
        """Each listed pair once, by name. The lists are given up."""
        batches, step = [], max(_BATCH // self._lists.shape[1], 1)
        for start in range(0, len(names), step):
            room = int(self._filled[start : start + step].sum())
            ends, sums = np.empty((2, room), np.int32), np.empty((room, 2), np.int64)
            state = self._lists, self._filled, self.bounds, self._weights
            count = _pairs(*state, start, min(start + step, len(names)), ends, sums)
            batches.append((names[ends[0, :count]], names[ends[1, :count]], sums[:count].copy()))
        del self._lists
        return batches


@helper
def _order(entry: np.void, high: int, low: int, other: int, weights: np.ndarray) -> int:
    """Below, at or above 0 as the entry comes before, is or comes after this one."""
    own = entry["other"]
    order = compare(entry["high"], entry["low"], weights[own], 1, high, low, weights[other], 1)
    return int(order if order else own - other)


@helper
def _select(entries: np.ndarray, last: int, weights: np.ndarray) -> None:
    """Hoare's selection: the entry of this rank goes to its place, the better ones before it."""
    start, stop = 0, len(entries) - 1
    while start < stop:
        pivot = entries[(start + stop) // 2]
        high, low, other, i, j = pivot.high, pivot.low, pivot.other, start, stop
        while i <= j:
            while _order(entries[i], high, low, other, weights) < 0:
                i += 1
            while _order(entries[j], high, low, other, weights) > 0:
                j -= 1
            if i <= j:
                x, y = entries[i], entries[j]
                x.high, x.low, x.other, y.high, y.low, y.other = (
                    y.high, y.low, y.other, x.high, x.low, x.other,
                )  # fmt: skip
                i, j = i + 1, j - 1
        start, stop = i if j < last else start, j if last < i else stop


@in_place
def _offer(
    lists: np.ndarray,
    filled: np.ndarray,
    limits: np.ndarray,
    weights: np.ndarray,
    kept: int,
    full: int,
    owners: np.ndarray,
    others: np.ndarray,
    sums: np.ndarray,
) -> None:
    for k in range(len(owners)):
        a, c, high, low = owners[k], others[k], sums[k, 0], sums[k, 1]
        if bounds.is_beyond(limits[a], high, low, weights[a], weights[c], c):
            continue
        entry = lists[a, filled[a]]
        entry.high, entry.low, entry.other = high, low, c
        filled[a] += 1
        if filled[a] >= full:
            _select(lists[a, : filled[a]], kept - 1, weights)
            filled[a], last = kept, lists[a, kept - 1]
            bounds.assign(
                limits[a], last.high, last.low, weights[a], weights[last.other], last.other
            )


@in_place
def _pairs(
    lists: np.ndarray,
    filled: np.ndarray,
    limits: np.ndarray,
    weights: np.ndarray,
    start: int,
    stop: int,
    ends: np.ndarray,
    sums: np.ndarray,
) -> int:
    count = 0
    for a in range(start, stop):
        for k in range(filled[a]):
            c, high, low = lists[a, k].other, lists[a, k].high, lists[a, k].low
            if a < c or bounds.is_beyond(limits[c], high, low, weights[a], weights[c], a):
                ends[0, count], ends[1, count], sums[count, 0], sums[count, 1] = a, c, high, low
                count += 1
    return count
