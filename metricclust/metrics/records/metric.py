"""What Hamming's and Gower's distances share: records are compared column by column.

A missing value is a value of its own, equal only to another missing one. Skipping such columns, as
Gower's own coefficient does, would break the triangle inequality.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, pairwise
from numbers import Real
from operator import itemgetter
from typing import Any, Self, cast

import attrs
import numpy as np

from metricclust._core.columns import is_sparse, resolve
from metricclust._core.errors import InputError, show
from metricclust._core.tally import numbered
from metricclust.metrics.capabilities import Bulk, Traits
from metricclust.metrics.options import RECORDS, names
from metricclust.metrics.protocol import TEXT, Metric
from metricclust.metrics.records import cells, labels
from metricclust.metrics.records.patterns import ColumnTraits, spell, typical
from metricclust.metrics.records.spaces import SparseRecordSpace, TableSpace
from metricclust.metrics.records.tallies import ColumnValues, in_slices
from metricclust.metrics.space import Space

Weights = dict[str, float] | tuple[float, ...] | None

#: A pattern names the columns that most members lack only if they are this few.
_MOST_GAPS = 3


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


@attrs.frozen
class RecordMetric(Metric, Traits):
    """What both metrics know about columns."""

    options = RECORDS
    views = ("traits",)

    weights: Weights = attrs.field(default=None, converter=_weights, hash=False)
    #: Learned. Columns without names are called "0", "1" and so on.
    columns: tuple[str, ...] | None = attrs.field(
        default=None, converter=attrs.converters.optional(names), kw_only=True
    )
    #: Learned: the records have so many rare fields that a key holds only those that it has.
    sparse: bool = attrs.field(default=False, kw_only=True)
    #: Learned: for each column of text, how it writes its booleans and numbers.
    written: dict[int, dict[str, str]] = attrs.field(
        factory=dict, kw_only=True, repr=False, hash=False, metadata=TEXT
    )

    @property
    def left_out(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(name for name, weight in self._weight_of.items() if not weight)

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
            keys = [cells.present(form, at, places, ignored) for at, form in enumerate(forms)]
            return [tuple((at, self._as_written(at, cell)) for at, cell in key) for key in keys]
        keys = [cells.align(form, at, self.columns, ignored) for at, form in enumerate(forms)]
        seen = ((at, cell) for at in self.written for cell in set(map(itemgetter(at), keys)))
        if all(self._as_written(at, cell) == cell for at, cell in seen):
            return keys
        return [tuple(map(self._as_written, range(len(key)), key)) for key in keys]

    def _as_written(self, at: int, cell: Any) -> Any:
        return labels.as_written(cell, self.written[at]) if at in self.written else cell

    def compared_cell(self, column: str, cell: Any) -> Any:
        if not self._weight_of.get(column, 1):
            return None
        return "" if (value := cells.cell(cell)) is None else value

    def encode(self, value: Any) -> Any:
        return cells.storable(value)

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
        return fitted.with_labels(forms)

    def with_labels(self, forms: Sequence[cells.Form]) -> Self:
        keys = RecordMetric.prepare(self, forms)
        values: dict[int, set[Any]] = defaultdict(set)
        if self.sparse:
            for at, cell in chain.from_iterable(keys):
                values[at].add(cell)
        else:
            values = {at: set(map(itemgetter(at), keys)) for at in range(len(self.columns or ()))}
        found = {at: labels.spellings(values[at]) for at in sorted(values)}
        return attrs.evolve(self, written={at: it for at, it in found.items() if it is not None})

    def _differing(self, a: Any, b: Any) -> list[tuple[int, Any, Any]]:
        """The place and the two cells of each column in which two keys differ."""
        if not self.sparse:
            return [(at, x, y) for at, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
        a, b = dict(a), dict(b)
        return [(at, a.get(at), b.get(at)) for at in sorted(a | b) if a.get(at) != b.get(at)]

    def _table(self, keys: Sequence[Any], *rules: Any) -> Space:
        return (SparseRecordSpace if self.sparse else TableSpace)(self, keys, *rules)

    def traits(self, keys: Sequence[Any], counts: np.ndarray) -> Callable[[np.ndarray], list[str]]:
        if not self.columns:
            width = len(keys[0])
            if any(isinstance(key, str | bytes) or len(key) != width for key in keys):
                return lambda members: []  # Sequences have no columns.
        names = self.columns or cells.numbered(width)
        counted = {at: name for at, name in enumerate(names) if self._weight_of.get(name, 1)}
        return ColumnTraits(ColumnValues(keys, self.sparse, self._numeric), counts, counted)

    @property
    def _numeric(self) -> list[int]:
        return []

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str | None:
        return self._patterns(keys, counts, np.array([0, len(keys)]))[0]

    def patterns(
        self, keys: Sequence[Any], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        if type(self).pattern is not RecordMetric.pattern or not len(keys):
            return Bulk.patterns(cast(Bulk, self), keys, counts, bounds)
        found: list[str | None] = []
        for some in in_slices(np.add.reduceat(list(map(len, keys)), bounds[:-1])):
            own = bounds[some.start : some.stop + 1]
            found += self._patterns(keys[own[0] : own[-1]], counts[own[0] : own[-1]], own - own[0])
        return found

    def _patterns(
        self, keys: Sequence[Any], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        """By column: `=v` if every member has v; `~v` for a median or a majority; else `=*`."""
        found = typical(values := ColumnValues(keys, self.sparse, self._numeric), counts, bounds)
        names = np.array(self.columns or [""] * (found.columns.max(initial=0) + 1), object)
        bare = not self.columns or (not self.sparse and self.columns == cells.numbered(len(names)))
        kept = np.array([self._weight_of.get(name, 1) > 0 for name in names])[found.columns]
        used, places = numbered(found.values)
        chosen = np.append(values.cells, "*")[used]
        if self.sparse:
            kept &= found.present >= 0.5
        elif not bare:
            gaps = kept & np.array([cell is None for cell in chosen], bool)[places]
            kept &= ~gaps | (np.bincount(found.clusters, gaps)[found.clusters] <= _MOST_GAPS)
        signs = np.array(["" if bare else "=", "~"], object)[(found.shares % 1 > 0).astype(int)]
        parts = signs + np.array(list(map(spell, chosen)), object)[places]
        listed = (parts if bare else names[found.columns] + parts)[kept].tolist()
        ends = found.clusters[kept].searchsorted(np.arange(len(bounds))).tolist()
        return [", ".join(listed[start:stop]) or "*" * (not bare) for start, stop in pairwise(ends)]
