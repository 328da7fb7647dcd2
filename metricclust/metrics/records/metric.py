"""Hamming and Gower: distances that compare records column by column.

A missing value is a value of its own, equal only to another missing one. Skipping such columns, as
Gower's own coefficient does, would break the triangle inequality.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from numbers import Real
from operator import itemgetter, ne
from typing import Any, Self

import attrs
import numpy as np

from metricclust._core.columns import is_sparse, resolve
from metricclust._core.errors import InputError, ModelError, show
from metricclust._core.items import row_type
from metricclust._core.plain import to_json
from metricclust.metrics.options import RECORDS
from metricclust.metrics.protocol import Metric, Space
from metricclust.metrics.records import cells, patterns
from metricclust.metrics.records.spaces import PaddedSpace, SparseSpace, TableSpace

Weights = dict[str, float] | tuple[float, ...] | None


def _weights(given: Any) -> Weights:
    if given is None:
        return None
    named = isinstance(given, Mapping)
    values = given.values() if named else given
    values = list(values) if isinstance(values, Iterable) else [None]
    if not all(isinstance(value, Real) and 0 <= float(value) < math.inf for value in values):
        raise InputError(
            f"column weights must be a dict or a list of numbers from 0 up, not {show(given)}"
        )
    weights = tuple(map(float, values))
    return dict(zip(map(str, given), weights, strict=True)) if named else weights


def _names(given: Any) -> tuple[str, ...]:
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


@attrs.frozen
class _Records(Metric):
    """What both metrics know about columns."""

    options = RECORDS

    weights: Weights = attrs.field(default=None, converter=_weights, hash=False)
    #: Learned. Columns without names are called "0", "1" and so on.
    columns: tuple[str, ...] | None = attrs.field(
        default=None, converter=attrs.converters.optional(_names), kw_only=True
    )
    #: Learned: the records have so many rare fields that a key holds only those that it has.
    sparse: bool = attrs.field(default=False, kw_only=True)

    def __call__(self, a: Any, b: Any) -> float:
        forms = self.fold([a, b])
        fitted = self.fit(forms, np.ones(2, np.int64))
        return fitted.distance(*fitted.prepare(forms))

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        if self.columns is None:
            return self.fit(forms, np.ones(len(forms), np.int64)).prepare(forms) if forms else []
        named = self.weights if isinstance(self.weights, dict) else self._weight_of
        ignored = {name for name, weight in named.items() if not weight}
        if self.sparse:
            places = {name: at for at, name in enumerate(self.columns)}
            return [cells.present(form, at, places, ignored) for at, form in enumerate(forms)]
        return [cells.align(form, at, self.columns, ignored) for at, form in enumerate(forms)]

    def encode(self, value: Any) -> Any:
        """A record that a model file cannot hold as it is, it holds as the metric reads it."""
        with suppress(ModelError):
            to_json(value)
            return value
        ((names, values),) = cells.fold([value], "a record")
        if isinstance(value, Mapping):
            return dict(zip(names, values, strict=True))
        return row_type(names)(values) if names else tuple(values)

    @cached_property
    def _weight_of(self) -> dict[str, float]:
        columns = self.columns or ()
        if isinstance(self.weights, tuple):
            return dict(zip(columns, self.weights, strict=False))
        return {name: (self.weights or {}).get(name, 1.0) for name in columns}

    def _with_columns(self, forms: Sequence[cells.Form], counts: np.ndarray) -> Self:
        columns = cells.learn_columns(forms, counts)
        weights = self.weights
        if isinstance(weights, dict):
            weights = {resolve(name, columns, "weights"): w for name, w in weights.items()}
        elif weights is not None and len(weights) != len(columns):
            raise InputError(f"there are {len(weights)} weights for {len(columns)} columns")
        n_cells = sum(len(values) for _, values in forms)
        sparse = is_sparse(len(columns), len(forms), n_cells) and all(names for names, _ in forms)
        fitted = attrs.evolve(self, weights=weights, columns=columns, sparse=sparse)
        if not any(fitted._weight_of.values()):
            raise InputError("the records have no column with a weight above 0")
        return fitted

    def _differing(self, a: Any, b: Any) -> list[tuple[int, Any, Any]]:
        """The place and the two cells of each column in which two keys differ."""
        if not self.sparse:
            return [(at, x, y) for at, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
        a, b = dict(a), dict(b)
        return [(at, a.get(at), b.get(at)) for at in sorted(a | b) if a.get(at) != b.get(at)]

    def _tallies(self, keys: Sequence[Any], counts: np.ndarray) -> dict[int, Counter[Any]]:
        return patterns.tallies(keys if self.sparse else map(enumerate, keys), counts)

    def _values(self, keys: Sequence[Any]) -> Callable[[int], Iterable[Any]]:
        """Gives the distinct values of a column."""
        if not self.sparse:
            return lambda at: set(map(itemgetter(at), keys))
        tallies = self._tallies(keys, np.ones(len(keys), np.int64))
        return lambda at: tallies.get(at, ())

    def _table(self, keys: Sequence[Any], *rules: Any) -> Space:
        return (SparseSpace if self.sparse else TableSpace)(self, keys, *rules)

    def _describe(self, keys: Sequence[Any], counts: np.ndarray, spans: Sequence[float]) -> str:
        total, parts = int(counts.sum()), []
        bare = not self.columns or (
            not self.sparse and self.columns == cells.numbered(len(keys[0]))
        )
        for at, tally in self._tallies(keys, counts).items():
            name = self.columns[at] if self.columns else ""
            if self.sparse:
                tally[None] = total - tally.total()
            if self._weight_of.get(name, 1):
                value = patterns.typical(tally, total, numeric=bool(spans and spans[at]))
                parts.append(value.removeprefix("=") if bare else name + value)
        return ", ".join(parts)


@attrs.frozen
class Hamming(_Records):
    """The number of positions at which two strings, sequences or records differ.

    The positions that only the longer of two sequences has all differ. `weights` makes a column
    count that many times: whole numbers, by name (1 where not given) or as a list.
    """

    name = "hamming"
    takes = "labels"
    triangle = True
    integer = True

    def __attrs_post_init__(self) -> None:
        given = self.weights.values() if isinstance(self.weights, dict) else self.weights
        if not all(weight.is_integer() for weight in given or ()):
            raise InputError("hamming is a count, so its weights must be whole numbers; try gower")

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        others = [item for item in items if not isinstance(item, str | bytes)]
        forms = iter(cells.fold(others, "a string, a sequence or a record, which hamming needs"))
        return [item if isinstance(item, str | bytes) else next(forms) for item in items]

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> Hamming:
        if self.columns is not None or not distinct:
            return self
        if self.weights is None and not any(_as_form(form)[0] for form in distinct):
            return attrs.evolve(self, columns=())  # Sequences, of any length.
        return self._with_columns(list(map(_as_form, distinct)), counts)

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        if self.columns == ():
            return [tuple(form[1]) if isinstance(form, tuple) else form for form in forms]
        return super().prepare(list(map(_as_form, forms)) if self.columns else forms)

    def distance(self, a: Any, b: Any) -> float:
        if not self._is_table:
            return sum(map(ne, a, b)) + abs(len(a) - len(b))
        columns = self.columns or ()
        return int(sum(self._weight_of[columns[at]] for at, _, _ in self._differing(a, b)))

    def space(self, keys: Sequence[Any]) -> Space:
        if not self._is_table:
            return PaddedSpace(self, keys)
        return self._table(keys, [(weight, 0.0) for weight in self._weight_of.values()], 1.0, 1.0)

    @property
    def _is_table(self) -> bool:
        """Otherwise the keys are plain sequences, in which every position counts once."""
        return self.sparse or (self.weights is not None and bool(self.columns))

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str:
        if all(isinstance(key, str) for key in keys):
            return patterns.consensus(keys, counts)
        return self._describe(keys, counts, ())


def _as_form(form: Any) -> cells.Form:
    return form if isinstance(form, tuple) else ((), form)


@attrs.frozen
class Gower(_Records):
    """The weighted mean, over the columns, of how much two records differ: from 0 to 1.

    Two numbers or dates differ by their gap over the column's range in the fitted data, and by at
    most 1. Other values differ by 0 or 1. A missing value is 1/2 from every value: the least that
    keeps the triangle inequality.

    `weights` are by name (1 where not given; 0 ignores a column) or a list. `categorical` names
    columns whose numbers are only codes. Before it is fitted, it takes the ranges from the two
    records at hand.
    """

    name = "gower"
    takes = "record"
    triangle = True
    default_height = 0.15

    categorical: tuple[str, ...] = attrs.field(default=(), converter=_names)
    #: Learned: each column's range, or 0 where values are only equal or not.
    spans: tuple[float, ...] = attrs.field(default=(), kw_only=True)

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        return cells.fold(items, "a record (a row, a dict or an array), which gower needs")

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> Gower:
        if self.columns is not None or not distinct:
            return self
        fitted = self._with_columns(distinct, counts)
        columns, keys = fitted.columns or (), fitted.prepare(distinct)
        coded = {resolve(name, columns, "categorical") for name in self.categorical}
        values = fitted._values(keys)
        spans = [0.0 if name in coded else _span(values(at)) for at, name in enumerate(columns)]
        return attrs.evolve(fitted, spans=tuple(spans))

    def distance(self, a: Any, b: Any) -> float:
        if self.columns is None:
            return self(a, b)
        total = 0.0
        for at, x, y in self._differing(a, b):
            weight, slope = self._terms[at]
            p, q = (cells.number(x), cells.number(y)) if slope else (None, None)
            if x is None or y is None:
                total += weight / 2
            elif p is not None and q is not None:
                total += min(abs(p - q) * slope, weight)
            else:
                total += weight
        return total / self._total

    def space(self, keys: Sequence[Any]) -> Space:
        if self.columns is None:
            return super().space(keys)
        return self._table(keys, self._terms, self._total, 0.5)

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str:
        return self._describe(keys, counts, self.spans)

    @cached_property
    def _terms(self) -> list[tuple[float, float]]:
        """Each column's weight, and the cost of a gap of 1 (0 for a column of labels)."""
        heaviest = max(self._weight_of.values())
        weights = [weight / heaviest for weight in self._weight_of.values()]
        return [(w, w / span if span else 0.0) for w, span in zip(weights, self.spans, strict=True)]

    @cached_property
    def _total(self) -> float:
        # Added in the order of a distance, which therefore never rounds to more than 1.
        return float(np.cumsum([weight for weight, _ in self._terms])[-1])


def _span(values: Iterable[Any]) -> float:
    numbers = [at for at in map(cells.number, values) if at is not None]
    span = max(numbers) - min(numbers) if numbers else 0.0
    return span if span > 1 / cells.LARGEST else 0.0
