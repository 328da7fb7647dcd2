"""The items of some consecutive rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.keys import hashable
from metricclust._core.tally import repeats, sample_of
from metricclust._core.texts import Coded, Texts, first_rows
from metricclust.io.chunk import Chunk, taken
from metricclust.metrics.capabilities import Bulk, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.times import clock

MANY_ROWS = 2000


class DistinctRows(NamedTuple):
    """The items of a batch in order of arrival, less the repeats that are quick to find."""

    keys: Sequence[Any]
    items: Sequence[Any]
    #: For each item of the batch, its place here.
    places: np.ndarray


@attrs.define(eq=False)
class Batch:
    """A row may have no item, and the rows of an event share one."""

    chunk: Chunk
    #: Or a way to make them, as a later pass may not need them.
    _items: Sequence[Any] | Callable[[], Sequence[Any]]
    weights: np.ndarray
    #: For each item, its first row.
    rows: np.ndarray
    #: For each row, its item, or -1.
    item_of: np.ndarray
    #: For each item, or NaT. None if such rows have no times.
    times: np.ndarray | None = None
    #: By name: the text of another column for each item.
    shown: dict[str, Coded] = attrs.Factory(dict)
    #: The rows that were chosen of the chunk that the file gave, unless all were.
    kept: np.ndarray | None = None
    #: For each item, the position of its example among the job's.
    examples: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))
    _forms: Coded | None = None

    @classmethod
    def of(cls, chunk: Chunk, items: Sequence[Any] = ()) -> "Batch":
        """With an item for each row, though those may not be made yet."""
        rows = np.arange(len(chunk.lines))
        return cls(chunk, items, np.ones(len(rows), np.int64), rows, rows)

    @property
    def items(self) -> Sequence[Any]:
        if callable(self._items):
            self._items = self._items()
        return self._items

    @items.setter
    def items(self, items: Sequence[Any] | Callable[[], Sequence[Any]]) -> None:
        self._items = items

    @property
    def is_large(self) -> bool:
        """Enough to be worth a thread."""
        return len(self.rows) > MANY_ROWS

    @property
    def n_empty(self) -> int:
        return int(np.count_nonzero(self.item_of < 0))

    @property
    def seconds(self) -> np.ndarray:
        """Since 1970; NaN for an item without a time."""
        return np.full(len(self.rows), np.nan) if self.times is None else clock.seconds(self.times)

    def with_items(self, made: "Batch") -> "Batch":
        """For a batch that had none: those that were made of its rows."""
        times = None if self.times is None else self.times[made.rows]
        return attrs.evolve(made, times=times, kept=self.kept)

    def only(self, wanted: np.ndarray) -> "Batch":
        """With just these items, and their rows."""
        (rows,), (items,) = np.nonzero(np.append(wanted, False)[self.item_of]), np.nonzero(wanted)
        return Batch(
            self.chunk.only(rows),
            taken(self.items, items) if len(self.items) else self.items,
            self.weights[items],
            rows.searchsorted(self.rows[items]),
            items.searchsorted(self.item_of[rows]),
            None if self.times is None else self.times[items],
            {name: cells.take(items) for name, cells in self.shown.items()},
            kept=rows,
            forms=None if self._forms is None else self._forms.take(items),
        )

    def fold(self, metric: Metric) -> Coded:
        """Each item's form."""
        if self._forms is None:
            self._forms = with_defaults(metric, Bulk).fold_column(Texts.of(self.items))
        return self._forms

    def distinct(self, metric: Metric) -> DistinctRows:
        """Nearly every line of a log is distinct, so those that fold to one form count as one, and
        the least stands for them. Other items stay as typed."""
        items = self.items
        if metric.counts_forms and len(items) and isinstance(items[0], str):
            forms = self.fold(metric)
            codes = Coded.distinct(forms.values).codes[forms.codes]
            rows, places = first_rows(codes)
            return DistinctRows(list(forms.take(rows)), Texts.of(items).least(places), places)
        if isinstance(items, Texts):
            found = items.coded() if repeats(sample_of(items)) else Coded.of(items)
            return DistinctRows(listed := list(found.values), listed, found.codes)
        keys = metric.fold(items) if metric.counts_forms and len(items) else hashable(items)
        return DistinctRows(keys, items, np.arange(len(items)))
