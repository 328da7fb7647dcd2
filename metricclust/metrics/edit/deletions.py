"""A search for the pairs of short sequences that are at most one edit apart.

Source: the deletion neighbourhoods of Mor and Fraenkel. Two sequences differ by an edit at a place
if they are equal once those of the greater length have lost their symbol there. That is a hash
join for each length and place, whose table is small enough to stay in the cache.
"""

from functools import cached_property
from itertools import pairwise

import attrs
import numpy as np

from metricclust._core.jit import helper, in_place
from metricclust._core.tally import unique
from metricclust.metrics.edit.packing import ByLength
from metricclust.metrics.space import Found

_SYMBOLS_PER_TASK = 1 << 19
# Each task hashes its sequences anew, so one length is not split into more.
_MOST_TASKS = 16
_NONE = 2**32 - 1


@attrs.frozen(eq=False, slots=False)
class OneEdit:
    rows: ByLength
    #: None for the pairs among the rows.
    cols: ByLength | None

    @cached_property
    def tasks(self) -> list[tuple[int, int, int]]:
        """A length, and a range of places."""
        tasks = []
        for length in unique(self.rows.length, self.rows.length + 1).tolist():
            ours, theirs = (_span(side, length) for side in (self.rows, self.cols or self.rows))
            if length:
                count = max(ours[2] - ours[0], theirs[2] - theirs[0])
                parts = min(-(-count * length // _SYMBOLS_PER_TASK), length, _MOST_TASKS)
                cuts = [length * part // parts for part in range(parts + 1)]
                tasks += [(length, *places) for places in pairwise(cuts)]
        return tasks

    def __call__(self, task: tuple[int, int, int]) -> Found:
        rows, cols, length = self.rows, self.cols or self.rows, task[0]
        ours, theirs = _span(rows, length), _span(cols, length)
        n, m = ours[2] - ours[0], theirs[2] - theirs[0]
        factors = np.random.default_rng(0).integers(-(2**63), 2**63, length)
        table = np.empty(1 << max(3 * n, min(m, 32 * n)).bit_length(), np.uint32)
        hashes, chains = np.empty((2, max(n, m)), np.int64), np.empty((3, max(n, m)), np.uint32)
        sides, count = (_groups(rows, ours, length), _groups(cols, theirs, length)), n
        while True:  # Again, if the pairs did not fit.
            out = np.empty((3, count), np.int32)
            work = factors, table, hashes, chains, out
            count = _join(*sides[0], *sides[1], self.cols is None, task[1], task[2], *work)
            if count <= out.shape[1]:
                left, right, edits = out[:, :count]
                ends = rows.positions[ours[0] + left], cols.positions[theirs[0] + right]
                return Found(*ends, edits.copy(), count)


def _span(side: ByLength, length: int) -> list[int]:
    """Where the sequences that are one shorter start, those of the length, and the longer ones."""
    return side.first[np.searchsorted(side.length, [length - 1, length, length + 1])].tolist()


def _groups(side: ByLength, span: list[int], length: int) -> tuple[np.ndarray, np.ndarray]:
    """The shorter sequences of a span and the longer ones, a sequence to a row."""
    short, long = (
        side.codes[side.offsets[start] : side.offsets[stop]].reshape(stop - start, width)
        for (start, stop), width in zip(pairwise(span), (length - 1, length), strict=True)
    )
    return short, long


@in_place
def _join(
    short: np.ndarray,
    long: np.ndarray,
    their_short: np.ndarray,
    their_long: np.ndarray,
    among: bool,
    start: int,
    stop: int,
    factors: np.ndarray,
    table: np.ndarray,
    hashes: np.ndarray,
    chains: np.ndarray,
    out: np.ndarray,
) -> int:
    """The number of pairs. `out` gets (ours, theirs, edits) for those that fit.

    On each side, the long sequences are numbered after the short ones.
    """
    ours, theirs = hashes[0], hashes[0 if among else 1]
    earlier, asking, answering, count = chains[0], chains[1], chains[2], 0
    for place in range(start, stop):
        _hash(short, long, place, place == start, factors, ours)
        for k in range(len(table)):
            table[k] = _NONE
        for i in range(len(short) + len(long)):
            slot = np.uint64((ours[i] >> 32) & (len(table) - 1))
            earlier[i], table[slot] = table[slot], i
        if not among:
            _hash(their_short, their_long, place, place == start, factors, theirs)
        # Without a branch, as nothing foretells which slots are taken.
        waiting = 0
        for j in range(len(their_short) + len(their_long)):
            i = earlier[j] if among else table[np.uint64((theirs[j] >> 32) & (len(table) - 1))]
            asking[np.uint64(waiting)], answering[np.uint64(waiting)] = j, i
            waiting += i != _NONE
        while waiting:
            asked, waiting = waiting, 0
            for k in range(asked):
                i, j = answering[k], asking[k]
                if ours[i] == theirs[j]:
                    a = short[i] if i < len(short) else long[i - len(short)]
                    b = their_short[j] if j < len(their_short) else their_long[j - len(their_short)]
                    if _belongs(a, b, len(factors), place):
                        if count < out.shape[1]:
                            out[0, count], out[1, count] = i, j
                            out[2, count] = max(len(a), len(b)) == len(factors)
                        count += 1
                asking[np.uint64(waiting)], answering[np.uint64(waiting)] = j, earlier[i]
                waiting += earlier[i] != _NONE
    return count


@helper
def _hash(
    short: np.ndarray,
    long: np.ndarray,
    place: int,
    fresh: bool,
    factors: np.ndarray,
    hashes: np.ndarray,
) -> None:
    """Of the short sequences, and of the long ones less a place. Unless `fresh`, `hashes` holds
    those for the place before."""
    if fresh:
        for i in range(len(short) + len(long)):
            hashes[i] = 0
        for at in range(len(factors) - 1):
            factor, kept = factors[at], np.uint64(at + (at >= place))
            for i in range(len(short)):
                hashes[i] += short[i, at] * factor
            for i in range(len(long)):
                hashes[np.uint64(len(short) + i)] += long[i, kept] * factor
    else:
        before, factor = np.uint64(place - 1), factors[place - 1]
        for i in range(len(long)):
            change = np.int64(long[i, before]) - np.int64(long[i, np.uint64(place)])
            hashes[np.uint64(len(short) + i)] += change * factor


@helper
def _belongs(a: np.ndarray, b: np.ndarray, length: int, place: int) -> bool:
    """Whether the two are equal but for this place, and no other place finds them."""
    longer = a if len(a) == length else b
    if len(a) != len(b):  # Any symbol of a run could be the one that is lost.
        own = place == 0 or longer[place] != longer[place - 1]
    else:  # Equal sequences are found as the short ones.
        own = a[place] != b[place] if len(a) == length else place == 0
    at = 0
    while own and at < length - 1:
        skip = at >= place
        own = a[at + (skip & (len(a) == length))] == b[at + (skip & (len(b) == length))]
        at += 1
    return bool(own)
