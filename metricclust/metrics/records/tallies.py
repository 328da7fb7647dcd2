"""Counting the values of records' columns, for all columns and clusters at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, pairwise, starmap
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.tally import entered, inverse, numbered, total_by, unique
from metricclust.metrics.records.cells import numbers

#: Cells are worked through so many at a time, as each takes up to 150 bytes on the way.
_SLICE = 1 << 19


class Tallies(NamedTuple):
    """The weight of each value in some groups of keys, by group and then by value. A *run* is the
    values of one column in one group."""

    groups: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    #: Each one's run, and where each run starts.
    runs: np.ndarray
    starts: np.ndarray

    def totals(self, weights: np.ndarray) -> np.ndarray:
        """For each run."""
        return total_by(self.runs, weights, len(self.starts))

    def running(self, weights: np.ndarray) -> np.ndarray:
        """For each value, the sum up to it within its run."""
        sums = np.cumsum(weights)
        return sums - (sums - weights)[self.starts][self.runs]


class ColumnValues:
    """The distinct values in the columns of some keys. They are numbered by column, and within one
    of the `numeric` columns, its numbers and dates come first and in order."""

    def __init__(self, keys: Sequence[Any], sparse: bool, numeric: Collection[int] = ()) -> None:
        self._widths = np.fromiter(map(len, keys), np.int64, len(keys))
        self._starts, codes = np.cumsum(self._widths) - self._widths, dict[Any, int]()
        parts = [_distinct(keys[some], sparse, codes) for some in in_slices(self._widths)]
        columns, coded, cells = (np.concatenate([part[at] for part in parts]) for at in range(3))
        places = numbers(distinct := list(codes))
        order = np.argsort(places, kind="stable")
        # Only dates that are spelled differently share a place.
        (same,) = np.nonzero(np.diff(places[order]) == 0)
        tied = unique(same, same + 1)
        order[tied] = sorted(order[tied], key=lambda at: (places[at], str(distinct[at])))
        pairs, value_of = numbered(columns * len(order) + inverse(order)[coded])
        #: For each value: its column, its cell, and where it lies on a line, or NaN.
        self.columns, ranks = np.divmod(pairs, max(len(order), 1))
        self.cells = np.empty(len(pairs), object)
        self.cells[value_of[::-1]] = cells[::-1]
        self.places = np.where(np.isin(self.columns, list(numeric)), places[order][ranks], np.nan)
        of_parts = np.split(value_of.astype(np.int32), np.cumsum([len(it[0]) for it in parts[:-1]]))
        self._of_cell = np.concatenate([of[it[3]] for of, it in zip(of_parts, parts, strict=True)])

    def tallies(
        self, counts: np.ndarray, keys: np.ndarray | None = None, groups: np.ndarray | None = None
    ) -> Tallies:
        """Of the keys at these positions, or of all. `counts` and `groups` are for all of them."""
        keys = np.arange(len(counts)) if keys is None else keys
        parts, n = [], max(len(self.cells), 1)
        for some in map(keys.__getitem__, in_slices(self._widths[keys])):
            widths = self._widths[some]
            pairs = self._of_cell[np.repeat(self._starts[some], widths) + _steps(widths)]
            if groups is not None:
                pairs = pairs + np.repeat(groups[some], widths) * n
            parts.append(_summed(pairs, np.repeat(counts[some], widths)))
        pairs, weights = parts[0] if len(parts) == 1 else _summed(*np.concatenate(parts, axis=1))
        owners, values = np.divmod(pairs, n)
        opens = np.diff(self.columns[values], prepend=-1) | np.diff(owners, prepend=-1) != 0
        return Tallies(owners, values, weights, np.cumsum(opens) - 1, np.flatnonzero(opens))

    def by_column(self, counts: np.ndarray, n: int) -> Iterator[tuple[Counter[Any], np.ndarray]]:
        """For each of `n` columns: the weight of each cell; and the rows (place, weight)."""
        weights = self.tallies(counts).weights
        line = np.column_stack([self.places, weights])
        bounds = self.columns.searchsorted(np.arange(n + 1)).tolist()
        n_placed = np.bincount(self.columns[~np.isnan(self.places)], minlength=n).tolist()
        cells, listed = self.cells.tolist(), weights.tolist()
        for (start, stop), placed in zip(pairwise(bounds), n_placed, strict=True):
            tally = Counter(dict(zip(cells[start:stop], listed[start:stop], strict=True)))
            yield tally, line[start : start + placed]


def in_slices(widths: np.ndarray) -> Iterator[slice]:
    """Slices of about `_SLICE` cells, of things that have so many each. There is at least one."""
    cuts = np.flatnonzero(np.diff(np.cumsum(widths) // _SLICE)) + 1
    return starmap(slice, pairwise([0, *cuts.tolist(), len(widths)]))


def _distinct(keys: Sequence[Any], sparse: bool, codes: dict[Any, int]) -> tuple[np.ndarray, ...]:
    """The column, the code and a cell of each value in these keys; and the value of each cell."""
    cells = list(chain.from_iterable(keys))
    if sparse:
        columns = np.fromiter(map(itemgetter(0), cells), np.int64, len(cells))
        cells = list(map(itemgetter(1), cells))
    else:
        columns = _steps(np.fromiter(map(len, keys), np.int64, len(keys)))
    width = columns.max(initial=0) + 1
    pairs, of_cell = numbered(entered(codes, cells) * width + columns)
    own = np.empty(len(pairs), object)  # True equals 1, so each column shows a cell of its own.
    own[of_cell[::-1]] = np.fromiter(reversed(cells), object, len(cells))
    return pairs % width, pairs // width, own, of_cell.astype(np.int32)


def _steps(widths: np.ndarray) -> np.ndarray:
    """From 0 up to each width in turn."""
    return np.arange(widths.sum()) - np.repeat(np.cumsum(widths) - widths, widths)


def _summed(keys: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, places = numbered(keys)
    return distinct, total_by(places, weights, len(distinct))
