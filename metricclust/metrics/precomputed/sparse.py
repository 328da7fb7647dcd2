"""The distances of some pairs. All other pairs have one and the same."""

from collections.abc import Sequence

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.jit import kernel
from metricclust._core.matrices import PairList
from metricclust.metrics.precomputed import checks
from metricclust.metrics.space import Found

_ENTRIES_PER_TASK = 1 << 20


@attrs.frozen(eq=False)
class Sparse:
    """Item `i` has the ascending `others[starts[i] : starts[i + 1]]`, itself among them."""

    starts: np.ndarray
    others: np.ndarray
    values: np.ndarray
    largest: float
    whole_numbers: bool
    #: The distance of any other pair.
    absent: float = 0.0

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def n_absent(self) -> int:
        return (self.size**2 - len(self.others)) // 2

    def first_absent(self) -> tuple[int, int]:
        i = int(np.argmax(np.diff(self.starts) < self.size))
        known = self.others[self.starts[i] : self.starts[i + 1]]
        return i, int(np.setdiff1d(np.arange(len(known) + 1), known)[0])

    def shortest(self, above: float) -> float:
        return checks.shortest(self.values, above)

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return _pairs(self.starts, self.others, self.values, self.absent, left, right)

    def block(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        across = np.argsort(cols)
        held = self.starts, self.others, self.values, self.absent
        return _block(*held, rows, cols[across], across)


def checked(given: PairList, top: float | None, repeated: str | None) -> Sparse:
    """`top` turns similarities into distances, and `repeated` settles a pair's several values."""
    values = np.asarray(given.values, np.result_type(given.values, np.float64))
    values, n = values if top is None else top - values, given.size
    likely = 1 if given.doubt and np.max(given.values, initial=0) <= 1 else 100
    if given.doubt and (top is None or (top, likely) == (100, 1)):
        advice = f"{checks.option('similarity', likely)} takes each from {likely}"
        raise InputError(f"{given.doubt}, from 0 to {likely}, which are no distances; {advice}")
    apart = given.left != given.right
    room = checks.rounding(values[apart].real)
    checks.require_distances(values, room, given.place, top)
    (own,) = np.nonzero(~apart)
    # A sequence also hits its own repeats, so only an item's best pair with itself must be 0.
    own = own[np.lexsort((values[own], given.left[own]))]
    best = own[np.diff(given.left[own], prepend=-1) != 0]
    checks.require_zeros(values[best], room, lambda k: given.place(best[k]), top)

    (entries,) = np.nonzero(apart)
    left, right = given.left[entries].astype(np.int64), given.right[entries].astype(np.int64)
    codes = np.minimum(left, right) * n + np.maximum(left, right)
    order = np.lexsort((values[entries], codes))
    entries, codes = entries[order], codes[order]
    firsts = np.flatnonzero(np.diff(codes, prepend=-1))
    counts = np.diff(firsts, append=len(codes))
    nearest, farthest = entries[firsts], entries[firsts + counts - 1]
    if repeated is None and (odd := checks.differ(values[nearest], values[farthest], room)).any():
        a, b = sorted((nearest[odd.argmax()], farthest[odd.argmax()]))
        rule = "a pair has one distance"
        rule = rule if given.left[a] == given.left[b] else "distances must be symmetric"
        places = given.place(a), given.place(b)
        raise checks.disagreement(places, (values[a], values[b]), rule, top)
    if repeated == "mean" and len(entries):
        kept = np.add.reduceat(values[entries], firsts) / counts
    else:
        kept = values[farthest if repeated == "farthest" else nearest]
    lower, upper = np.divmod(codes[firsts], max(n, 1))
    return _both_ways(n, lower, upper, np.maximum(kept, 0))


def _both_ways(n: int, lower: np.ndarray, upper: np.ndarray, values: np.ndarray) -> Sparse:
    """The pairs are sorted, so a stable sort by row leaves each row's others ascending."""
    everyone = np.arange(n)
    rows = np.concatenate([upper, everyone, lower], dtype=np.int32)
    order = np.argsort(rows, kind="stable")
    return Sparse(
        np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=n))]),
        np.concatenate([lower, everyone, upper], dtype=np.int32)[order],
        np.concatenate([values, np.zeros(n), values])[order],
        float(values.max(initial=0)),
        np.array_equal(values, np.rint(values)),
    )


class ListedSearch:
    """The listed pairs within a radius that is less than an absent pair's distance.

    `items` has the item of the table at each position of the space.
    """

    def __init__(
        self,
        table: Sparse,
        items: np.ndarray,
        radius: float,
        rows: np.ndarray,
        cols: np.ndarray | None,
    ) -> None:
        self._table, self._items, self._radius, self._rows = table, items, radius, rows
        self._among, wanted = cols is None, rows if cols is None else cols
        self._position = np.full(table.size, -1, np.int32)
        self._position[items[wanted]] = wanted
        self._lengths = table.starts[items[rows] + 1] - table.starts[items[rows]]
        cuts = np.flatnonzero(np.diff(np.cumsum(self._lengths) // _ENTRIES_PER_TASK)) + 1
        self.tasks: Sequence[slice] = list(map(slice, [0, *cuts], [*cuts, len(rows)]))

    def __call__(self, task: slice) -> Found:
        table, rows, lengths = self._table, self._rows[task], self._lengths[task]
        shifts = table.starts[self._items[rows]] - (np.cumsum(lengths) - lengths)
        at = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        left, right = np.repeat(rows, lengths), self._position[table.others[at]]
        close = (table.values[at] <= self._radius) & (right > (left if self._among else -1))
        return Found(left[close], right[close], table.values[at[close]], len(at))


@kernel
def _pairs(
    starts: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
    absent: float,
    left: np.ndarray,
    right: np.ndarray,
) -> np.ndarray:
    found = np.full(len(left), absent)
    for k in range(len(left)):
        start, stop = starts[left[k]], starts[left[k] + 1]
        at = start + np.searchsorted(others[start:stop], right[k])
        if at < stop and others[at] == right[k]:
            found[k] = values[at]
    return found


@kernel
def _block(
    starts: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
    absent: float,
    rows: np.ndarray,
    cols: np.ndarray,
    across: np.ndarray,
) -> np.ndarray:
    """`cols` ascend, and go to the places `across` in the block."""
    block = np.full((len(rows), len(cols)), absent)
    for r in range(len(rows)):
        at, stop, c = starts[rows[r]], starts[rows[r] + 1], 0
        while at < stop and c < len(cols):
            if others[at] < cols[c]:
                at += 1
                continue
            if others[at] == cols[c]:
                block[r, across[c]] = values[at]
            c += 1
    return block
