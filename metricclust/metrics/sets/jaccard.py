"""Jaccard distance on sets. A string stands for the set of its padded 3-grams, and a row of bits
for the positions of its ones."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import ItemError
from metricclust._core.items import lone_cell
from metricclust._core.jit import kernel
from metricclust._core.keys import one_nan
from metricclust.metrics.edit.packing import code_points
from metricclust.metrics.patterns import shared_parts
from metricclust.metrics.protocol import Metric
from metricclust.metrics.sets import bits, packed
from metricclust.metrics.sets.search import (
    SIGNATURE_WORDS,
    Bounds,
    IndexedSpace,
    RankedSets,
    postings,
    shares_of,
)
from metricclust.metrics.space import Space

_BEFORE, _AFTER = "\x02\x02", "\x03\x03"
#: With a one in only every so many words, rows of bits are quicker to compare as sets.
_SPARSE = 4
#: Fewer rows do not repay an index of a block's columns.
_FEW_ROWS = 8


def elements(key: Any) -> frozenset[Any]:
    if isinstance(key, bytes):
        return frozenset(np.flatnonzero(packed.unpack(key)).tolist())
    if not isinstance(key, str):
        return frozenset(key)
    padded = _BEFORE + key + _AFTER
    return frozenset(padded[at : at + 3] for at in range(len(padded) - 2))


@attrs.frozen
class Jaccard(Metric):
    """The share of two sets' elements that only one of them has.

    Examples:
        >>> round(mc.metrics.Jaccard()({1, 2, 3}, {2, 3, 4}), 3)
        0.5
    """

    name = "jaccard"
    takes = "set"
    triangle = True
    default_height = 0.5

    #: Learned: the items are rows of so many bits, or 0 if they are not.
    n_bits: int | None = attrs.field(default=None, kw_only=True)

    def __call__(self, a: Any, b: Any) -> float:
        forms = self.fold([a, b])
        return self.distance(*self.fit(forms, np.ones(2, np.int64)).prepare(forms))

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        return [
            str(item) if isinstance(item, str) else _form(item) for item in map(lone_cell, items)
        ]

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> "Jaccard":
        if self.n_bits is not None:
            return self
        if not (n_bits := bits.width(distinct)):
            bits.refuse_counts(distinct)
        return attrs.evolve(self, n_bits=n_bits)

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        if self.n_bits:
            return bits.rows(forms, self.n_bits)
        if {bytes, tuple}.isdisjoint(map(type, forms)):
            return forms
        return [form if isinstance(form, str) else frozenset(bits.values(form)) for form in forms]

    def encode(self, value: Any) -> Any:
        return packed.from_rdkit(value)

    def decode(self, data: Any) -> Any:
        """A model of format 2 holds a row of bits as the positions of its ones."""
        if self.n_bits and isinstance(data, frozenset):
            return packed.pack(np.isin(np.arange(self.n_bits), list(data)))
        return data

    def distance(self, a: Any, b: Any) -> float:
        a, b = elements(a), elements(b)
        return len(a ^ b) / max(len(a | b), 1)

    def space(self, keys: Sequence[Any]) -> Space:
        if self.n_bits and len(keys):
            space = packed.BitSpace(self, keys, packed.words(keys), tanimoto=True)
            if space.ones.sum() * _SPARSE > space.words.size:
                return space
        return SetSpace(self, keys)

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str | None:
        if all(isinstance(key, str) for key in keys):
            return shared_parts(keys, counts)
        sets = [elements(key) for key in keys]
        shared = frozenset.intersection(*sets)
        more = ["<*>"] if any(len(one) > len(shared) for one in sets) else []
        return "{" + ", ".join(sorted(map(str, shared)) + more) + "}"


def _form(item: Any) -> bits.Form:
    try:
        return bits.folded(item) or one_nan(
            frozenset(item.items() if isinstance(item, Mapping) else item)
        )
    except TypeError:
        raise ItemError(item, "is no string or set of values, which 'jaccard' needs") from None


def _ids(keys: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Every element as a number, and the set that it is in. Repeats are still there."""
    if all(isinstance(key, str) for key in keys):
        points = code_points("".join(_BEFORE + key + _AFTER for key in keys)).astype(np.int64)
        sizes = np.fromiter(map(len, keys), np.int64, len(keys)) + 2
        owner = np.repeat(np.arange(len(keys)), sizes)
        grams = (points[:-2] << 42 | points[1:-1] << 21 | points[2:])[
            np.arange(len(owner)) + 2 * owner
        ]
        return np.unique(grams, return_inverse=True)[1], owner
    # The empty set gets an element of its own, which changes no distance.
    sets = [elements(key) or {_ids} for key in keys]
    ids = {value: n for n, value in enumerate(dict.fromkeys(chain.from_iterable(sets)))}
    flat = np.fromiter(map(ids.__getitem__, chain.from_iterable(sets)), np.int64)
    return flat, np.repeat(np.arange(len(sets)), list(map(len, sets)))


class SetSpace(IndexedSpace):
    def __init__(self, metric: Metric, keys: Sequence[Any]) -> None:
        super().__init__(metric, keys)
        ids, owner = _ids(keys)
        rank = np.argsort(np.argsort(np.bincount(ids), kind="stable"))
        both = np.sort(owner << 32 | rank[ids])
        both = both[np.diff(both, prepend=-1) > 0]
        ranks = both.astype(np.int32)
        offsets = np.searchsorted(both, np.arange(len(keys) + 1) << 32)
        signatures = np.zeros((len(keys), SIGNATURE_WORDS), np.int64)
        np.bitwise_or.at(signatures, (both >> 32, (ranks >> 6) % SIGNATURE_WORDS), 1 << (both & 63))
        shares = shares_of(np.ones(len(ranks), np.int8), offsets)
        self.sets = RankedSets(ranks, offsets, len(rank), shares, signatures)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _pairs(self.sets, left.astype(np.int32), right.astype(np.int32))

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if len(rows) < _FEW_ROWS:
            return super().block(rows, cols)
        cols = cols.astype(np.int32)
        return _block(self.sets, rows.astype(np.int32), cols, *postings(self.sets, cols)[:2])

    def bounds(self, radius: float) -> Bounds:
        unshared = radius / (2 - radius)  # The rest is at most the cosine of the two sets.
        return Bounds(1 - radius, (1 - unshared) ** 2, unshared)


@kernel
def _pairs(sets: RankedSets, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    found = np.empty(len(left))
    ranks, offsets = sets.ranks, sets.offsets
    holder = np.zeros(sets.n_ranks, np.int32)  # The last left set that had each element, + 1.
    for k in range(len(left)):
        a, b = left[k], right[k]
        if k == 0 or a != left[k - 1]:
            for at in range(offsets[a], offsets[a + 1]):
                holder[ranks[at]] = a + 1
        shared = 0
        for at in range(offsets[b], offsets[b + 1]):
            shared += holder[ranks[at]] == a + 1
        union = offsets[a + 1] - offsets[a] + offsets[b + 1] - offsets[b] - shared
        found[k] = (union - shared) / union
    return found


@kernel
def _block(
    sets: RankedSets, rows: np.ndarray, cols: np.ndarray, starts: np.ndarray, places: np.ndarray
) -> np.ndarray:
    block, sizes = np.zeros((len(rows), len(cols))), np.empty(len(cols))
    for j in range(len(cols)):
        sizes[j] = sets.offsets[cols[j] + 1] - sets.offsets[cols[j]]
    for i in range(len(rows)):
        shared, start, stop = block[i], sets.offsets[rows[i]], sets.offsets[rows[i] + 1]
        for at in range(start, stop):
            for posting in range(starts[sets.ranks[at]], starts[sets.ranks[at] + 1]):
                shared[places[posting]] += 1
        for j in range(len(cols)):
            union = stop - start + sizes[j] - shared[j]
            shared[j] = (union - shared[j]) / union
    return block
