"""Names packed as weighted 3-grams, and the search for close ones.

Grams are ordered rarest first. What two names share lies at or after their first shared gram, so
their cosine is at most the root of the product of the shares of weight that each has from there.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.jit import helper, kernel
from metricclust.metrics.name.folding import Folded
from metricclust.metrics.protocol import Metric
from metricclust.metrics.sets import grams
from metricclust.metrics.sets.search import IndexedSpace

#: Names that are not equal once folded have at most this likeness.
NEARLY = 0.99


class _Names(NamedTuple):
    sets: grams.GramSets
    #: Equal for names that are equal once folded.
    identities: np.ndarray
    #: Equal for names with the same numbers and signs; 0 for none.
    figures: np.ndarray


class _Index(NamedTuple):
    """For each gram, the places of the names that have it, by falling share of weight."""

    starts: np.ndarray
    places: np.ndarray
    shares: np.ndarray


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {(): 0}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int32)


class NameSpace(IndexedSpace):
    def __init__(
        self, metric: Metric, keys: Sequence[str], names: list[Folded], learned: grams.Frequencies
    ) -> None:
        super().__init__(metric, keys)
        sets = grams.pack([name.words for name in names], learned)
        self.names = _Names(sets, _numbered(names), _numbered(name.figures for name in names))

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _pairs(self.names, left.astype(np.int32), right.astype(np.int32))

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        cols = cols.astype(np.int32)
        return _block(self.names, rows.astype(np.int32), cols, self.index(cols, 1.0))

    def index(self, cols: np.ndarray, radius: float) -> _Index:
        ranks, places, shares = _entries(self.names.sets, cols, _least(radius))
        order = np.lexsort((-shares, ranks)) if radius < 1 else np.argsort(ranks)
        starts = np.searchsorted(ranks[order], np.arange(len(self.names.sets.weights) + 1))
        return _Index(starts, places[order], shares[order])

    def candidates(
        self, rows: np.ndarray, after: np.ndarray, cols: np.ndarray, index: Any, radius: float
    ) -> tuple[np.ndarray, np.ndarray]:
        return _candidates(self.names.sets, rows, after, cols, index, _least(radius))


def _least(radius: float) -> float:
    """The least product of the shares of a close pair, with room for single precision."""
    return (1.0 - radius) ** 2 * (1 - 1e-5)


@kernel
def _entries(
    sets: grams.GramSets, cols: np.ndarray, least: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each gram of `cols` from which on at least this share of the weight is left."""
    size = 0
    for col in cols:
        size += sets.offsets[col + 1] - sets.offsets[col]
    ranks, places = np.empty(size, np.int32), np.empty(size, np.int32)
    shares, k = np.empty(size, np.float32), 0
    for place, col in enumerate(cols):
        left = sets.totals[col]
        for at in range(sets.offsets[col], sets.offsets[col + 1]):
            ranks[k], places[k], shares[k] = sets.ranks[at], place, left / sets.totals[col]
            k += shares[k] >= least
            left -= sets.weights[sets.ranks[at]]
    return ranks[:k], places[:k], shares[:k]


@kernel
def _candidates(
    sets: grams.GramSets,
    rows: np.ndarray,
    after: np.ndarray,
    cols: np.ndarray,
    index: _Index,
    least: float,
) -> tuple[np.ndarray, np.ndarray]:
    left, right = [rows[0]][:0], [rows[0]][:0]
    seen = np.zeros(len(cols), np.int16)
    for k, row in enumerate(rows):
        remaining = sets.totals[row]
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            rank, needed = sets.ranks[at], least * sets.totals[row] / remaining
            for entry in range(index.starts[rank], index.starts[rank + 1]):
                if index.shares[entry] < needed:
                    break
                place = index.places[entry]
                if place > after[k] and seen[place] != k + 1:
                    seen[place] = k + 1
                    left.append(row)
                    right.append(cols[place])
            remaining -= sets.weights[rank]
    return np.array(left), np.array(right)


@helper
def _distance(names: _Names, a: int, b: int, shared: int) -> float:
    if names.identities[a] == names.identities[b]:
        return 0.0
    if names.figures[a] and names.figures[b] and names.figures[a] != names.figures[b]:
        return 1.0
    return 1 - min(grams.packed_cosine(names.sets, a, b, shared), NEARLY)


@kernel
def _pairs(names: _Names, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    sets, found = names.sets, np.empty(len(left))
    held = np.zeros(len(sets.weights), np.int32)  # The weights of the left name's grams.
    for k in range(len(left)):
        a, b, shared = left[k], right[k], 0
        if k == 0 or a != left[k - 1]:
            for at in range(sets.offsets[a], sets.offsets[a + 1]):
                held[sets.ranks[at]] = sets.weights[sets.ranks[at]]
        for at in range(sets.offsets[b], sets.offsets[b + 1]):
            shared += held[sets.ranks[at]]
        found[k] = _distance(names, a, b, shared)
        if k + 1 < len(left) and a != left[k + 1]:
            for at in range(sets.offsets[a], sets.offsets[a + 1]):
                held[sets.ranks[at]] = 0
    return found


@kernel
def _block(names: _Names, rows: np.ndarray, cols: np.ndarray, index: _Index) -> np.ndarray:
    sets, block = names.sets, np.zeros((len(rows), len(cols)))
    for k, row in enumerate(rows):
        shared = block[k]
        for at in range(sets.offsets[row], sets.offsets[row + 1]):
            rank = sets.ranks[at]
            for entry in range(index.starts[rank], index.starts[rank + 1]):
                shared[index.places[entry]] += sets.weights[rank]
        for place, col in enumerate(cols):
            shared[place] = _distance(names, row, col, int(shared[place]))
    return block
