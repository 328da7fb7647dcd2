"""What is known of an item apart from itself: its other cells, its fields and its time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from metricclust._core.columns import label
from metricclust._core.errors import InputError
from metricclust._core.wording import argument
from metricclust.io.clock import Clock
from metricclust.io.layout import Layout
from metricclust.io.options import Reading
from metricclust.io.periods import Period, Ticks
from metricclust.io.schema import Schema
from metricclust.io.selection import FILE, Batch
from metricclust.io.source import Source
from metricclust.metrics.protocol import Metric


def cells(batch: Batch, name: str, metric: Metric) -> list[Any]:
    """For each item: its cell in a column, or else its file, or else a field of its own."""
    if batch.chunk.has(name):
        return batch.beside(name)
    if label(name) == FILE:
        return [batch.chunk.file] * len(batch.rows)
    if "fields" not in metric.views:  # These records lack it, but others have it.
        return [None] * len(batch.rows)
    return [metric.field(item, name) for item in batch.items]


class _Input(Protocol):
    reading: Reading
    known: Schema
    sources: list[Source]
    layout: Layout

    def part(self, at: int) -> "_Input": ...

    def batches(self, doing: str | None) -> Iterator[Batch]: ...


class Times:
    """The times of the items in one pass over an input."""

    def __init__(self, source: _Input, metric: Metric) -> None:
        self._source, self._metric = source, metric
        self._file: str | None = None
        self._clock = Clock()

    @property
    def expected(self) -> bool:
        """Whether rows like those that were read may have times."""
        named = self._source.reading.time_column or self._source.layout.timed
        return bool(named) or "time" in self._metric.views

    def stamps(self, batch: Batch) -> list[Any] | None:
        """The times as they are written; None if such rows have none."""
        if name := self._source.reading.time_column or batch.chunk.clock:
            return cells(batch, name, self._metric)
        return list(map(self._metric.stamp, batch.items)) if "time" in self._metric.views else None

    def clock(self, batch: Batch) -> Clock:
        """Each file has a clock of its own. That of a live pipe cannot look ahead."""
        if batch.chunk.file != self._file:
            source, self._file = self._source, batch.chunk.file
            at = [each.name for each in source.sources].index(self._file)
            again = () if source.sources[at].live else (partial(self._all, n) for n in (at, 0))
            self._clock = Clock(source.reading.date_format or source.known.date_format, *again)
        return self._clock

    def seconds(self, batch: Batch) -> np.ndarray:
        """Seconds since 1970; NaN for an item without a time."""
        if name := self._source.reading.time_column or batch.chunk.clock:
            return self.clock(batch).seconds(cells(batch, name, self._metric))
        if "time" not in self._metric.views:
            return np.full(len(batch.rows), np.nan)
        return seconds_of(batch.items, self._metric, self.clock(batch))

    def period(self) -> Period | None:
        """The time that all the rows cover, in a pass of its own."""
        times, ticks = Times(self._source, self._metric), Ticks()
        for batch in self._source.batches("timing") if self.expected else ():
            ticks.add(times.seconds(batch))
        return ticks.period()

    def _all(self, at: int) -> Iterator[Any]:
        for batch in self._source.part(at).batches(None):
            yield from self.stamps(batch) or ()


def seconds_of(items: Sequence[Any], metric: Metric, clock: Clock | None = None) -> np.ndarray:
    """The times that the items carry."""
    if "time" not in metric.views:
        return np.full(len(items), np.nan)
    seconds = metric.leading_times(items)
    (rest,) = np.nonzero(np.isnan(seconds))
    seconds[rest] = (clock or Clock()).seconds([metric.stamp(items[at]) for at in rest.tolist()])
    return seconds


def period_of(rows: _Input | Sequence[Any], metric: Metric) -> Period | None:
    if not isinstance(rows, Sequence):
        return Times(rows, metric).period()
    ticks = Ticks()
    ticks.add(seconds_of(rows, metric))
    return ticks.period()


def filled(seconds: np.ndarray, previous: float) -> np.ndarray:
    """A row without a time has that of the row above; above the first is `previous`."""
    times = np.append(previous, seconds)
    known = np.where(np.isnan(times), 0, np.arange(len(times)))
    return times[np.maximum.accumulate(known)][1:]


def no_times(purpose: str, title: str, metric: Metric) -> InputError:
    advice = f"; name their column with {argument('time_column')}" * ("time" not in metric.views)
    return InputError(f"{purpose} needs times, and {title} has none{advice}")
