"""The search for close pairs under `jaccard`, `name` and `entity`, through an inverted index.

It is the prefix filter (Chaudhuri, Ganti and Kaushik), with positions as in PPJoin. The elements of
a set are ordered rarest first, and an element's *share* is the part of the set's weight that lies
from it on. All that two sets have in common lies at or after their first common element, so its two
shares bound how alike they can be.
"""

from typing import NamedTuple

import attrs
import numpy as np

from metricclust._core.jit import helper, kernel, or_interpreted, popcount
from metricclust.metrics.space import Found, Search, Space

#: A share of 1. Shares are rounded up to a byte.
WHOLE = 255
SIGNATURE_WORDS = 4


class RankedSets(NamedTuple):
    """Each set as the ascending ranks of its elements."""

    ranks: np.ndarray
    offsets: np.ndarray
    n_ranks: int
    shares: np.ndarray
    #: For each set, a bit for each element by its hash; or no rows, to do without.
    signatures: np.ndarray = np.empty((0, SIGNATURE_WORDS), np.int64)


class Bounds(NamedTuple):
    """What holds of every close pair. The defaults only ask for a common element."""

    #: At their first common element: the least of each share, and of the product of the two.
    share: float = 0.0
    product: float = 0.0
    #: The most elements that only one of them has, over the sum of their sizes.
    unshared: float = 1.0


class Postings(NamedTuple):
    """For each element, the places in the columns of the sets that have it, by falling share."""

    starts: np.ndarray
    places: np.ndarray
    shares: np.ndarray


def shares_of(weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """From the weight of each element of each set."""
    before, sizes = np.append(0, np.cumsum(weights, dtype=np.int64)), np.diff(offsets)
    ends, totals = np.repeat(before[offsets[1:]], sizes), np.repeat(np.diff(before[offsets]), sizes)
    return (-((before[:-1] - ends) * WHOLE // np.maximum(totals, 1))).astype(np.uint8)


def postings(sets: RankedSets, cols: np.ndarray, least_share: float = 0) -> Postings:
    sizes = sets.offsets[cols + 1] - sets.offsets[cols]
    places = np.repeat(np.arange(len(cols), dtype=np.int32), sizes)
    at = np.arange(len(places)) + (sets.offsets[cols + 1] - np.cumsum(sizes))[places]
    if least_share:
        shares = sets.shares[at]
        kept = np.argsort(WHOLE - shares, kind="stable")[: np.sum(shares >= least_share * WHOLE)]
        at, places = at[kept], places[kept]
    return Postings(
        *or_interpreted(_by_rank, 1e-6 * (len(at) + sets.n_ranks), 0.4)(sets, at, places)
    )


class IndexedSpace(Space):
    """A space with distances up to 1, in which a closer pair always has a common element."""

    batched = True
    bound: float = 1
    rows_per_task = 512
    sets: RankedSets

    def bounds(self, radius: float) -> Bounds:
        return Bounds()

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        if radius >= 1:
            return None
        among, rows = cols is None, rows.astype(np.int32)
        cols, bounds = rows if cols is None else cols.astype(np.int32), self.bounds(radius + 1e-6)
        index = postings(self.sets, cols, bounds.share)
        return _IndexSearch(self, radius, bounds, rows, cols, among, index)


@attrs.frozen(eq=False)
class _IndexSearch:
    space: IndexedSpace
    radius: float
    bounds: Bounds
    rows: np.ndarray
    cols: np.ndarray
    among: bool
    index: Postings

    @property
    def tasks(self) -> range:
        return range(-(-len(self.rows) // self.space.rows_per_task))

    def __call__(self, task: int) -> Found:
        mine = np.arange(task, len(self.rows), len(self.tasks))  # Strided, for even tasks.
        after = mine if self.among else np.full(len(mine), -1)
        ends = self.rows[mine], after, self.cols
        pairs = candidates(self.space.sets, *ends, self.index, self.bounds)
        found = self.space.pairs(*pairs)
        close = found <= self.radius
        return Found(pairs[0][close], pairs[1][close], found[close], len(found))


@kernel
def _by_rank(
    sets: RankedSets, at: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A counting sort of these elements, which keeps their order within a rank."""
    starts = np.zeros(sets.n_ranks + 1, np.int64)
    for element in at:
        starts[sets.ranks[element]] += 1
    for rank in range(sets.n_ranks):
        starts[rank + 1] += starts[rank]
    ordered, shares = np.empty(len(at), np.int32), np.empty(len(at), np.uint8)
    for k in range(len(at) - 1, -1, -1):
        rank = sets.ranks[at[k]]
        starts[rank] -= 1
        ordered[starts[rank]], shares[starts[rank]] = places[k], sets.shares[at[k]]
    return starts, ordered, shares


@kernel
def candidates(
    sets: RankedSets,
    rows: np.ndarray,
    after: np.ndarray,
    cols: np.ndarray,
    index: Postings,
    bounds: Bounds,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row with those of `cols`, past its place in `after`, that may be close to it."""
    left, right = [rows[0]][:0], [rows[0]][:0]
    seen, met = np.zeros(len(cols), np.bool_), np.empty(len(cols) + 1, np.int32)
    for k, row in enumerate(rows):
        for place in met[: _meet(sets, row, after[k], index, bounds, seen, met)]:
            seen[place] = False
            if not len(sets.signatures) or _may_be_close(sets, row, cols[place], bounds.unshared):
                left.append(row)
                right.append(cols[place])
    return np.array(left), np.array(right)


@helper
def _meet(
    sets: RankedSets,
    row: int,
    after: int,
    index: Postings,
    bounds: Bounds,
    seen: np.ndarray,
    met: np.ndarray,
) -> int:
    """List in `met` the places that the row's elements lead to, each once. Returns their number."""
    count = 0
    for at in range(sets.offsets[row], sets.offsets[row + 1]):
        if sets.shares[at] < bounds.share * WHOLE:
            break
        rank, needed = sets.ranks[at], int(bounds.product * WHOLE**2 / max(sets.shares[at], 1))
        for entry in range(np.uint64(index.starts[rank]), np.uint64(index.starts[rank + 1])):
            if index.shares[entry] < needed:
                break
            place = np.uint32(index.places[entry])
            met[np.uint64(count)], later = place, place > after
            count += later & ~seen[place]  # A branch here could not be predicted.
            seen[place] |= later
    return count


@helper
def _may_be_close(sets: RankedSets, a: int, b: int, unshared: float) -> bool:
    size, other, differing = (
        sets.offsets[a + 1] - sets.offsets[a],
        sets.offsets[b + 1] - sets.offsets[b],
        0,
    )
    for word in range(SIGNATURE_WORDS):
        differing += popcount(sets.signatures[a, word] ^ sets.signatures[b, word])
    return bool(max(abs(size - other), differing) <= unshared * (size + other))
