"""Hamming's distance on strings, sequences, records, rows of bits and profiles with gaps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from operator import ne
from typing import Any, cast

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust._core.text import plural
from metricclust.metrics.capabilities import Bulk
from metricclust.metrics.options import HAMMING, RECORDS
from metricclust.metrics.records import cells, labels, pigeonholes
from metricclust.metrics.records.metric import RecordMetric
from metricclust.metrics.records.patterns import consensus
from metricclust.metrics.records.profiles import ProfileSpace
from metricclust.metrics.records.spaces import PaddedSpace
from metricclust.metrics.sets.packed import BitSpace, from_rdkit, words_of_bits
from metricclust.metrics.space import Refined, Search, Space

#: Longer rows of zeros and ones are fingerprints rather than records.
_SHORT = 64
_BITS = frozenset({0, 1})
_DIGITS = {"0": 0, "1": 1, "0.0": 0, "1.0": 1}
#: The summary counts the items that lack more than this share of their values.
_MANY_GAPS = 0.1


def _marks(given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    lone = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    marks = (
        it.decode("latin-1") if isinstance(it, bytes) else it for it in ([given] if lone else given)
    )
    return tuple(sorted({labels.spelling(cells.cell(mark)) for mark in marks}))


@attrs.frozen
class Hamming(RecordMetric):
    """The number of positions at which two strings, sequences or records differ.

    The positions that only the longer of two sequences has all differ.

    Args:
        weights: A column counts that many times: whole numbers, by name or as a list.
        missing: A value that stands for "not known", or a list of them. A position is then skipped
            where either item has such a value, None or NaN, and the triangle inequality no longer
            holds.

    Examples:
        >>> mc.metrics.Hamming()("karolin", "kathrin")
        3
    """

    name = "hamming"
    takes = "labels"
    options = (*RECORDS, *HAMMING)  # type: ignore[assignment]
    integer = True

    missing: tuple[str, ...] | None = attrs.field(default=None, converter=_marks, kw_only=True)
    #: Learned: the items are long rows of zeros and ones, and such a key has a byte for each.
    bits: bool = attrs.field(default=False, kw_only=True)
    #: Learned: the items that lack more than `_MANY_GAPS` of their values.
    n_incomplete: int = attrs.field(default=0, kw_only=True, repr=False)

    def __attrs_post_init__(self) -> None:
        given = self.weights.values() if isinstance(self.weights, dict) else self.weights
        if not all(weight.is_integer() for weight in given or ()):
            raise InputError("hamming is a count, so its weights must be whole numbers; try gower")

    @property
    def triangle(self) -> bool:  # type: ignore[override]
        return self.missing is None

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        if _all_text(items):
            return items
        items = list(map(from_rdkit, items))
        known = [item if isinstance(item, str | bytes) else _array_of_bits(item) for item in items]
        others = [item for item, form in zip(items, known, strict=True) if form is None]
        forms = iter(cells.fold(others, "a string, a sequence or a record, which hamming needs"))
        return [next(forms) if form is None else form for form in known]

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> Hamming:
        if self.columns is not None or not distinct:
            return self
        # Of texts alone, one tells as much as all: they have neither columns nor bits.
        alike = self.weights is None and _all_text(distinct)
        forms = list(map(_as_form, distinct[:1] if alike else distinct))
        if self.weights is None and not any(names for names, _ in forms):
            # Sequences, of any length.
            bits = self.missing is None and all(_as_bits(values) for _, values in forms)
            fitted = attrs.evolve(self, columns=(), bits=bits)
        else:
            fitted = self._with_columns(forms, counts)
        if self.missing is None:
            return fitted
        shares = np.array(list(map(fitted._share_missing, fitted.prepare(distinct))))
        return attrs.evolve(fitted, n_incomplete=int(counts[shares > _MANY_GAPS].sum()))

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        if self.columns is None:
            return super().prepare(forms)
        if self.columns:
            keys = super().prepare(list(map(_as_form, forms)))
        elif self.bits:
            rows = (_digits_as_bits(values) for _, values in map(_as_form, forms))
            keys = [_as_bits(row) or tuple(row) for row in rows]
        elif _all_text(forms):
            keys = forms
        else:
            keys = [tuple(form[1]) if isinstance(form, tuple) else form for form in forms]
        if self.missing is None:
            return keys
        keys = self._with_gaps(keys)
        for at, key in enumerate(keys):
            if self._share_missing(key) == 1:
                reason = "has only missing values, so it would join every other item: drop it"
                raise ItemError(_as_form(forms[at])[1], reason, at)
        return keys

    def _is_gap(self, cell: Any) -> bool:
        spellings = map(labels.spelling, (cell, int(cell)) if isinstance(cell, bool) else (cell,))
        return not {"", *(self.missing or ())}.isdisjoint(spellings)

    def _with_gaps(self, keys: Sequence[Any]) -> list[Any]:
        """None for each missing value. Text keeps its marks."""
        if self.sparse:
            return [tuple(cell for cell in key if not self._is_gap(cell[1])) for key in keys]
        keys = [key.decode("latin-1") if isinstance(key, bytes) else key for key in keys]
        gaps = dict.fromkeys(filter(self._is_gap, set(chain.from_iterable(keys))))
        return [key if isinstance(key, str) else tuple(map(gaps.get, key, key)) for key in keys]

    @cached_property
    def _gaps(self) -> frozenset[Any]:
        """What stands for a missing value in a key."""
        return frozenset() if self.missing is None else frozenset([None, *self.missing])

    def _share_missing(self, key: Any) -> float:
        if self.sparse:
            return 1 - len(key) / len(self.columns or ())
        if self._is_table:
            key = [cell for cell, w in zip(key, self._weight_of.values(), strict=True) if w]
        return sum(map(self._gaps.__contains__, key)) / max(len(key), 1)

    def encode(self, value: Any) -> Any:
        return super().encode(from_rdkit(value))

    def notes(self) -> list[str]:
        if not self.n_incomplete:
            return []
        items = plural(self.n_incomplete, "item")
        return [
            f"Over {_MANY_GAPS:.0%} of the values are missing in {items}. "
            "Such an item seems closer to all others than it is, and may join clusters wrongly."
        ]

    def distance(self, a: Any, b: Any) -> float:
        gaps = self._gaps
        if self._is_table:
            columns = self.columns or ()
            places = (at for at, *both in self._differing(a, b) if gaps.isdisjoint(both))
            return int(sum(self._weight_of[columns[at]] for at in places))
        if not gaps:
            return sum(map(ne, a, b)) + abs(len(a) - len(b))
        shared = sum(x != y and gaps.isdisjoint((x, y)) for x, y in zip(a, b, strict=False))
        return shared + sum(cell not in gaps for cell in chain(a[len(b) :], b[len(a) :]))

    def space(self, keys: Sequence[Any]) -> Space:
        if self._is_table:
            terms = [(weight, 0.0) for weight in self._weight_of.values()]
            return self._table(keys, terms, 1.0, float(self.missing is None))
        if self.missing is not None:
            return ProfileSpace(self, keys, self._gaps)
        if (rows := _two_valued(keys)) is not None:
            return _IndexedBits(self, keys, words_of_bits(rows), tanimoto=False)
        return PaddedSpace(self, keys)

    @property
    def _is_table(self) -> bool:
        """Otherwise the keys are plain sequences, in which every position counts once."""
        return self.sparse or (self.weights is not None and bool(self.columns))

    def tokens(self, text: str) -> list[tuple[str, str]]:
        """A character is the same only in the same position."""
        return [(character, f"{at} {character}") for at, character in enumerate(text)]

    def _patterns(
        self, keys: Sequence[Any], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        kinds = set(map(type, keys))
        if all(issubclass(kind, str) for kind in kinds):
            return consensus(keys, counts, bounds)
        bits = self.bits and kinds == {bytes} and len(set(map(len, keys))) == 1
        if len(bounds) > 2 and (bits or len(kinds) > 1):  # Each cluster goes by its own keys.
            return Bulk.patterns(cast(Bulk, self), keys, counts, bounds)
        if not bits:
            return super()._patterns(keys, counts, bounds)
        (usual,) = np.nonzero(2 * np.einsum("i,ij", counts, _matrix(keys)) > counts.sum())
        return ["ones at " + (", ".join(map(str, usual.tolist())) or "no position")]


class _IndexedBits(BitSpace):
    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        """Rows that differ in k bits differ in at most k bytes."""
        if radius >= self.bound:
            return None
        octets = self.words.view(np.uint8)
        offsets = np.arange(len(octets) + 1) * octets.shape[1]
        found = pigeonholes.candidates(octets.ravel(), offsets, int(radius), rows, cols)
        return Refined(found, self, radius) if found else super().search(radius, rows, cols)


def _all_text(values: Sequence[Any]) -> bool:
    return set(map(type, values)) == {str}


def _as_form(form: Any) -> cells.Form:
    return form if isinstance(form, tuple) else ((), form)


def _array_of_bits(item: Any) -> cells.Form | None:
    """The form of a long array of zeros and ones, without an object for each."""
    if type(item) is not np.ndarray or item.ndim != 1 or len(item) <= _SHORT:
        return None
    if item.dtype.kind in "biuf" and np.count_nonzero(ones := item == 1) == np.count_nonzero(item):
        return (), ones.tobytes()
    return None


def _as_bits(values: Sequence[Any]) -> bytes | None:
    if len(values) <= _SHORT:
        return None
    if isinstance(values, bytes):
        return None if values.translate(None, b"\0\1") else values
    return bytes(map(bool, values)) if _BITS.issuperset(values) else None


def _digits_as_bits(values: Sequence[Any]) -> Sequence[Any]:
    """A string, or a row of a CSV file, has the bits as text."""
    if len(values) and isinstance(values[0], str) and _DIGITS.keys() >= set(values):
        return bytes(map(_DIGITS.__getitem__, values))
    return values


def _matrix(rows: Sequence[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)


def _two_valued(keys: Sequence[Any]) -> np.ndarray | None:
    """The keys as a matrix of bits, if they are long, of one length, and of two symbols."""
    if len(set(map(len, keys))) != 1 or len(keys[0]) <= _SHORT or len(set(keys[0])) > 2:
        return None
    if set(map(type, keys)) == {bytes} and (rows := _matrix(keys)).max() <= 1:
        return rows
    symbols = set(chain.from_iterable(keys))
    if len(symbols) > 2:
        return None
    bit = {symbol: at for at, symbol in enumerate(symbols)}.__getitem__
    return _matrix([bytes(map(bit, key)) for key in keys])
