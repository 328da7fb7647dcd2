"""Names packed as weighted 3-grams."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, kernel
from metricclust.metrics.name.folding import Folded
from metricclust.metrics.protocol import Metric
from metricclust.metrics.sets import grams
from metricclust.metrics.sets.search import (
    Bounds,
    IndexedSpace,
    Postings,
    RankedSets,
    postings,
    shares_of,
)

#: Names that are not equal once folded have at most this likeness.
NEARLY = 0.99


class _Names(NamedTuple):
    sets: grams.GramSets
    #: Equal for names that are equal once folded.
    identities: np.ndarray
    #: Equal for names with the same numbers and signs; 0 for none.
    figures: np.ndarray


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
        shares = shares_of(sets.weights[sets.ranks], sets.offsets)
        self.sets = RankedSets(sets.ranks, sets.offsets, len(sets.weights), shares)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _pairs(self.names, left.astype(np.int32), right.astype(np.int32))

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        cols = cols.astype(np.int32)
        return _block(self.names, rows.astype(np.int32), cols, postings(self.sets, cols))

    def bounds(self, radius: float) -> Bounds:
        """A cosine is at most the root of the product of the two shares."""
        return Bounds((1 - radius) ** 2, (1 - radius) ** 2)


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
def _block(names: _Names, rows: np.ndarray, cols: np.ndarray, index: Postings) -> np.ndarray:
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
