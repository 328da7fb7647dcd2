"""One side of a comparison: an input, or the rows of one that are before or after a time."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find
from metricclust._core.errors import InputError
from metricclust._core.items import as_items
from metricclust._core.wording import argument
from metricclust.engine.clusters import Clusters
from metricclust.engine.distinct import take
from metricclust.io import beside
from metricclust.io.files import Files
from metricclust.io.inputs import Input
from metricclust.io.periods import Moment, Period
from metricclust.io.recording import Recording, Sample, ranks_within
from metricclust.io.schema import Schema
from metricclust.io.selection import Batch
from metricclust.metrics.protocol import Metric
from metricclust.report.comparison import Gathered
from metricclust.report.values import Values
from metricclust.runtime import Runtime

#: A log's values are looked for in so many of a side's events, or in this part of them if that is
#: more. The largest clusters are thinned for that, but none to fewer than the last number.
_EVENTS, _PART, _LEAST_EVENTS = 10_000, 1 / 20, 200


@attrs.define(eq=False)
class Side:
    recording: Recording
    metric: Metric
    source: Input | None
    #: Its rows are those from `start` on, and before `end`.
    start: float | None = None
    end: float | None = None
    #: For each of `items`, once they are clustered.
    labels: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))

    @classmethod
    def read(cls, rows: Any, metric: Metric, known: Schema | None, runtime: Runtime) -> "Side":
        if not isinstance(rows, Files):
            return cls(Recording.of_items(as_items(rows), metric), metric, None)
        source = runtime.input(rows, None, metric, known)
        with source.locating():
            side = cls(Recording.of_files(source, metric, runtime.max_memory), metric, source)
        timed, made = source.reading.time_column, side.schema()
        if timed and made and not source.reading.columns and find(timed, made.columns):
            raise InputError(
                f"the times in {timed!r} are among the compared columns, so that later rows would "
                f"look new; {argument('ignore', timed)} leaves them out"
            )
        return side

    @property
    def items(self) -> list[Any]:
        """An example of each distinct item of the whole input."""
        return self.recording.examples

    @property
    def name(self) -> str:
        return self.source.title if self.source else ""

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.source.paths) if self.source else ()

    def schema(self) -> Schema | None:
        return self.source.schema(self.items) if self.source else None

    def period(self) -> Period | None:
        """That of the whole input."""
        return self.recording.ticks.period()

    def locating(self) -> AbstractContextManager[None]:
        return self.source.locating() if self.source else nullcontext()

    def notes(self) -> list[str]:
        left_out = self.source and self.source.left_out()
        return sorted(self.recording.remarks) + [f"{self.name}: {left_out}"] * bool(left_out)

    def cut(self, cut: Moment | float) -> list["Side"]:
        """The rows before a time, and the rest. A number is the length of the rest."""
        name, period = self.name or "the input", self.period()
        option = cut if isinstance(cut, Moment) else argument("last")
        if period is None:
            raise beside.no_times(str(option), name, self.metric)
        at = cut.within(period) if isinstance(cut, Moment) else period.last - cut
        if not period.first < at <= period.last:
            side = "before" if at <= period.first else "after"
            raise InputError(f"{option} leaves nothing {side} it: {name} is from {period}")
        return [attrs.evolve(self, end=at), attrs.evolve(self, start=at)]

    def batches(self, doing: str) -> Iterator[tuple[Batch, np.ndarray, np.ndarray | None]]:
        """The files again: the labels of the items, and which are this side's, unless all are."""
        assert self.source is not None and self.recording.counted is not None
        times, previous = beside.Times(self.source, self.metric), -math.inf
        for batch, examples in self.recording.counted.replay(doing):
            own = None
            if (self.start, self.end) != (None, None):
                placed = beside.filled(times.seconds(batch), previous)
                own, previous = self._holds(placed), placed[-1] if len(placed) else previous
            yield batch, self.labels[examples], own

    def gathered(self, result: Clusters) -> Gathered:
        side = Gathered(result, self.name)
        if sample := self.recording.sample:  # An example may be from the other side of a cut.
            (own,) = np.nonzero(self._holds((rows := sample.rows)["placed"]))
            side.note_examples(sample.items, own, self.labels[rows["example"][own]])
        for rows in self._rows():
            labels = self.labels[rows["example"]]
            side.count(labels, rows["weight"], rows["seconds"])
            side.note_examples(self.items, rows["example"], labels)
        side.period = side.ticks.period(self.start, self.end)
        side.paused = side.ticks.paused(self.start, self.end)
        return side

    def values(self, result: Clusters, labels: np.ndarray) -> Values:
        """The values in these clusters. Only shown columns take another pass over the files."""
        values = Values(result, labels)
        if self.source and (shown := self.source.reading.show):
            self._read_values(values, shown)
        elif self.recording.sample:
            self._sample_values(values, self.recording.sample, labels)
        else:
            counts = np.zeros(len(self.items), np.int64)
            for rows in self._rows():
                np.add.at(counts, rows["example"], rows["weight"])
            (own,) = np.nonzero((counts > 0) & np.isin(self.labels, labels))
            values.add(take(self.items, own), self.labels[own], counts[own], {})
        return values

    def _read_values(self, values: Values, shown: tuple[str, ...]) -> None:
        assert self.source is not None
        absent = set(shown) - self.source.layout.names.keys() if self.source.has_fields else set()
        for batch, labels, own in self.batches("comparing"):
            cells = {name: beside.cells(batch, name, self.metric) for name in shown}
            absent = {name for name in absent if not any(cells[name])}
            labels = labels if own is None else np.where(own, labels, -1)
            values.add(batch.items, labels, batch.weights, cells)
        if absent:
            raise InputError(f"{self.name}: no column or field is called {min(absent)!r}")

    def _sample_values(self, values: Values, sample: Sample, wanted: np.ndarray) -> None:
        rows, draws = sample.rows, sample.draws
        labels, limits = self.labels[rows["example"]], np.ones(self.labels.max() + 1)
        # The lowest limit among a cluster's examples gives all its rows the same chance.
        np.minimum.at(limits, self.labels, sample.limits)
        held = self._holds(rows["placed"]) & np.isin(labels, wanted)
        (own,) = np.nonzero(held & (draws >= 0) & (draws < limits[labels]))
        ranks = ranks_within(labels[own], draws[own])
        room = max(_EVENTS, _PART * self.recording.counts.sum())
        few = ranks < max(np.bincount(ranks).cumsum().searchsorted(room, "right"), _LEAST_EVENTS)
        values.sampled = {
            *np.flatnonzero(limits < 1).tolist(),
            *np.unique(labels[own[~few]]).tolist(),
        }
        thinned = np.isin(labels, list(values.sampled))
        own = np.append(own[few], np.flatnonzero(held & (draws < 0) & ~thinned))
        values.add(take(sample.items, own), labels[own], rows["weight"][own], {})
        # Most were marked for an id or a stamp, before their place was known to have many.
        (firsts,) = np.nonzero(held & (draws < 0) & thinned)
        marked = take(sample.items, firsts), rows["example"][firsts], rows["placed"][firsts]
        firsts = firsts[sample.words.restarted().mark(*marked)]
        values.add(take(sample.items, firsts), labels[firsts], rows["weight"][firsts], {}, True)

    def _rows(self) -> Iterator[np.ndarray]:
        return (rows[self._holds(rows["placed"])] for rows in self.recording.rows())

    def _holds(self, placed: np.ndarray) -> np.ndarray:
        start = -math.inf if self.start is None else self.start
        return (placed >= start) & (placed < (math.inf if self.end is None else self.end))
