"""Gower's distance, for records of labels, numbers and dates, as a true metric."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import resolve
from metricclust._core.spellings import commonest_first
from metricclust.metrics.options import names
from metricclust.metrics.protocol import TEXT
from metricclust.metrics.records import cells, ids
from metricclust.metrics.records.metric import RecordMetric
from metricclust.metrics.records.tallies import ColumnValues
from metricclust.metrics.space import Space

#: The share of the rows at each end that may be extreme.
_TAIL = 0.02


def _scales(given: Mapping[str, Sequence[Any]]) -> dict[str, tuple[Any, ...]]:
    return {str(name): tuple(map(cells.cell, scale)) for name, scale in given.items()}


@attrs.frozen
class Gower(RecordMetric):
    """The weighted mean, over the columns, of how much two records differ: from 0 to 1.

    Two numbers or dates differ by their gap over the column's range in the fitted data, extreme
    values aside, and by at most 1. Other values differ by 0 or 1, whatever their case and outer
    spaces. A missing value is 1/2 from every value: the least that keeps the triangle inequality.
    Before it is fitted, it takes the ranges from the two records at hand.

    Args:
        weights: By name (1 where not given, but 0 for a column of ids), or a list.
        categorical: Columns whose numbers are only codes.
        ordered: By column, the values of a scale in order, which then count by their ranks.

    Examples:
        >>> round(mc.metrics.Gower()(("red", "S"), ("red", "L")), 3)
        0.5
    """

    name = "gower"
    takes = "record"
    triangle = True
    default_height = 0.15
    adapts_height = True

    categorical: tuple[str, ...] = attrs.field(default=(), converter=names)
    ordered: dict[str, tuple[Any, ...]] = attrs.field(
        factory=dict, converter=_scales, kw_only=True, repr=False, hash=False
    )
    #: Learned: each column's range, or 0 where values are only equal or not.
    spans: tuple[float, ...] = attrs.field(default=(), kw_only=True)
    #: Learned: the columns of ids, to which it gave the weight 0.
    row_ids: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    #: Learned: by column, the commonest spelling of each label that is not in lower case.
    spellings: dict[int, dict[str, str]] = attrs.field(
        factory=dict, kw_only=True, repr=False, hash=False, metadata=TEXT
    )

    def with_categories(self, columns: Mapping[str, Sequence[Any] | None]) -> Gower:
        """With what a frame says of its columns: labels, or the values of a scale in order."""
        if self.columns is not None or not columns:
            return self
        labels = [name for name, scale in columns.items() if scale is None]
        scales = {n: s for n, s in columns.items() if s is not None and n not in self.categorical}
        return attrs.evolve(
            self, categorical=(*self.categorical, *labels), ordered=scales | self.ordered
        )

    def notes(self) -> list[str]:
        return [f"Left out as a row id: {', '.join(self.row_ids)}"] if self.row_ids else []

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        return cells.fold(items, "a record (a row, a dict or an array), which gower needs")

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> Gower:
        if self.columns is not None or not distinct:
            return self
        return self._with_columns(distinct, counts).with_values(distinct, counts)

    def with_values(self, forms: Sequence[cells.Form], counts: np.ndarray) -> Gower:
        columns, weights = self.columns or (), self.weights
        values = ColumnValues(RecordMetric.prepare(self, forms), self.sparse, range(len(columns)))
        found = list(values.by_column(counts, len(columns)))
        tallies, lines = (
            dict(zip(columns, each, strict=True)) for each in zip(*found, strict=True)
        )
        row_ids: list[str] = []
        if not isinstance(weights, tuple):  # A column that was given a weight keeps it.
            free = [name for name in columns if name not in (*(weights or {}), *self.ordered)]
            row_ids = [name for name in free if ids.holds_ids(name, tallies[name], len(forms))]
            if len(row_ids) == sum(map(bool, self._weight_of.values())):
                row_ids = []
            if row_ids:
                weights = (weights or {}) | dict.fromkeys(row_ids, 0.0)
        tallies |= {name: Counter() for name in row_ids}
        coded = {*row_ids, *(resolve(name, columns, "categorical") for name in self.categorical)}
        spans = {name: 0.0 if name in coded else span(lines[name]) for name in columns}
        spans |= {columns[at]: len(ranks) - 1.0 for at, ranks in self._ranks.items()}
        return attrs.evolve(
            self,
            weights=weights,
            row_ids=tuple(row_ids),
            spans=tuple(spans.values()),
            spellings=dict(enumerate(map(_spellings, tallies.values()))),
        )

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        keys = super().prepare(forms)
        if self.columns is None:
            return keys
        if self.sparse:
            return [tuple((at, self._label(at, cell)) for at, cell in key) for key in keys]
        changes = {}
        for at in range(len(self.columns)):
            labels = set(map(itemgetter(at), keys))
            labels = labels if at in self._ranks else {c for c in labels if isinstance(c, str)}
            if found := {c: label for c in labels if (label := self._label(at, c)) != c}:
                changes[at] = found
        if not changes:
            return keys
        return [
            tuple(changes[at].get(c, c) if at in changes else c for at, c in enumerate(key))
            for key in keys
        ]

    def compared_cell(self, column: str, cell: Any) -> Any:
        return _folded(super().compared_cell(column, cell))

    def _label(self, at: int, cell: Any) -> Any:
        """One spelling for all that differ only in case and outer spaces, or else a rank."""
        folded = _folded(cell)
        if at in self._ranks and cell is not None:
            return self._ranks[at].get(folded, str(folded))
        return self.spellings.get(at, {}).get(folded, folded)

    @cached_property
    def _ranks(self) -> dict[int, dict[Any, int]]:
        columns = self.columns or ()
        return {
            columns.index(resolve(name, columns, "ordered")): {
                _folded(c): n for n, c in enumerate(scale)
            }
            for name, scale in self.ordered.items()
        }

    def _named(self, keys: Sequence[Any]) -> Sequence[Any]:
        """With the values of the scales in place of their ranks."""
        if not self.ordered:
            return keys
        scales = dict(zip(self._ranks, self.ordered.values(), strict=True))

        def named(at: int, cell: Any) -> Any:
            return scales[at][cell] if at in scales and type(cell) is int else cell

        if self.sparse:
            return [tuple((at, named(at, cell)) for at, cell in key) for key in keys]
        return [tuple(map(named, range(len(key)), key)) for key in keys]

    def traits(self, keys: Sequence[Any], counts: np.ndarray) -> Callable[[np.ndarray], list[str]]:
        return super().traits(self._named(keys), counts)

    def label_columns(self) -> Sequence[str]:
        return [name for name, it in zip(self.columns or (), self.spans, strict=False) if not it]

    @property
    def _numeric(self) -> list[int]:
        return [at for at, span in enumerate(self.spans) if span and at not in self._ranks]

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

    def _patterns(
        self, keys: Sequence[Any], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        return super()._patterns(self._named(keys), counts, bounds)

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


def _folded(cell: Any) -> Any:
    return cell.strip().casefold() if isinstance(cell, str) and cells.number(cell) is None else cell


def _spellings(tally: Counter[Any]) -> dict[str, str]:
    labels = {cell: n for cell, n in tally.items() if isinstance(cell, str)}
    best = {_folded(label): label.strip() for label in reversed(commonest_first(labels))}
    return {folded: label for folded, label in best.items() if folded != label}


def span(line: np.ndarray) -> float:
    """The range of the values that lie within one range of the bulk from it; 0 without numbers.
    They come in order, each with its weight."""
    if not len(line):
        return 0.0
    values, rows = line.T
    # Where nearly all rows have one value, the other values show what is usual.
    for weights in (rows, np.ones(len(rows))):
        ends = np.cumsum(weights)
        tail = max(int(_TAIL * ends[-1]), 1) if ends[-1] > 2 else 0
        low, high = values[ends.searchsorted([tail, ends[-1] - tail - 1], "right")]
        if low < high:
            reach = (high - low) * (1 + 2000 / ends[-1] ** 2)  # Few rows show less of the bulk.
            values = values[(values >= low - reach) & (values <= high + reach)]
            break
    found = float(values[-1] - values[0])
    return found if found > 1 / cells.LARGEST else 0.0
