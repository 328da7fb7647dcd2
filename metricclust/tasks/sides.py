"""One side of a comparison: an input, or the rows of one that are before or after a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find
from metricclust._core.credentials import Redactor
from metricclust._core.errors import InputError
from metricclust._core.items import aligned, as_items
from metricclust._core.wording import argument
from metricclust.distributed.partitions import is_partitioned
from metricclust.distributed.runtime import Runtime
from metricclust.engine.model.clusters import Clusters
from metricclust.io.schema import Schema
from metricclust.metrics.protocol import Metric
from metricclust.report.comparison import Gathered
from metricclust.report.comparison.values import Values
from metricclust.rows import context
from metricclust.rows.batch import Batch
from metricclust.rows.protocol import Rows
from metricclust.rows.redacted import Redacted
from metricclust.times.moments import Moment


@attrs.define(eq=False)
class Side:
    rows: Rows
    #: Its rows are those from `start` on, and before `end`.
    start: float | None = None
    end: float | None = None
    #: For each of the rows' `items`, once they are clustered.
    labels: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))

    @classmethod
    def read(cls, given: Any, metric: Metric, known: Schema | None, runtime: Runtime) -> "Side":
        given = as_items(given) if is_partitioned(given) else given
        with runtime.rows(given, None, metric, known) as rows:
            source, made = rows.input, rows.schema()
        timed = source and not source.reading.columns and source.reading.time_column
        if timed and made and find(timed, made.columns):
            raise InputError(
                f"the times in {timed!r} are among the compared columns, so that later rows would "
                f"look new; {argument('ignore', timed)} leaves them out"
            )
        return cls(rows)

    @property
    def name(self) -> str:
        return self.rows.input.title if self.rows.input else ""

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.rows.input.paths) if self.rows.input else ()

    def locating(self) -> AbstractContextManager[None]:
        return self.rows.input.locating() if self.rows.input else nullcontext()

    def notes(self) -> list[str]:
        source = self.rows.input
        left_out = source and source.left_out()
        remarks = sorted(source.remarks) if source else self.rows.notes()
        return remarks + [f"{self.name}: {left_out}"] * bool(left_out)

    def cut(self, cut: Moment | float) -> list["Side"]:
        """The rows before a time, and the rest. A number is the length of the rest."""
        name, period = self.name or "the input", self.rows.period()
        option = cut if isinstance(cut, Moment) else argument("last")
        if period is None:
            raise context.no_times(str(option), name, self.rows.metric)
        at = cut.within(period) if isinstance(cut, Moment) else period.last - cut
        if not period.first < at <= period.last:
            side = "before" if at <= period.first else "after"
            raise InputError(f"{option} leaves nothing {side} it: {name} is from {period}")
        return [attrs.evolve(self, end=at), attrs.evolve(self, start=at)]

    def batches(
        self, doing: str | None = None, cells: bool = False
    ) -> Iterator[tuple[Batch, np.ndarray, np.ndarray]]:
        """With the labels of the items, and which of those are this side's. A row without a time
        goes with the row above it."""
        previous, start = -math.inf, -math.inf if self.start is None else self.start
        for batch in self.rows.batches(doing, cells):
            placed = context.filled(batch.seconds, previous)
            previous = placed[-1] if len(placed) else previous
            own = (placed >= start) & (placed < (math.inf if self.end is None else self.end))
            yield batch, self.labels[batch.examples], own

    def redacted(self, redactor: Redactor) -> "Side":
        return attrs.evolve(self, rows=Redacted.of(self.rows, redactor))

    def gathered(self, result: Clusters) -> Gathered:
        side = Gathered(result, self.name)
        for batch, labels, own in self.batches():
            side.count(labels[own], batch.weights[own], batch.seconds[own])
        side.period = side.ticks.period(self.start, self.end)
        side.is_part = self.start is not None or self.end is not None
        side.paused = side.ticks.paused(self.start, self.end)
        return side

    def values(self, result: Clusters, wanted: np.ndarray, side: Gathered) -> Values:
        """The values in the wanted clusters. On the way, `side` gets an example of each cluster.

        Only a log needs its lines for that, as its examples stand for other lines.
        """
        values, rows = Values(result, wanted), self.rows
        by_line, counts = rows.metric.counts_forms, np.zeros(len(rows.items), np.int64)
        source, empty = rows.input, set(rows.shown)
        for batch, labels, own in self.batches("comparing", by_line):
            side.note_examples(batch.items, np.flatnonzero(own), labels[own])
            labels = np.where(own, labels, -1)
            np.add.at(counts, batch.examples, batch.weights * own)
            if by_line:
                values.add_items(batch.items, labels, batch.weights)
            for name, cells in batch.shown.items():
                values.add_column(name, cells, labels, batch.weights)
                empty -= {name} if any(cells.values) else set()
        if not by_line:
            values.add_items(rows.items, self.labels, counts)
        if source and source.has_fields and (absent := empty - source.layout.names.keys()):
            raise InputError(f"{self.name}: no column or field is called {min(absent)!r}")
        return values


@attrs.define(eq=False, kw_only=True)
class BothSides(Rows):
    """The rows of a comparison as one input. AFTER's `items` come last. A model has items, but no
    rows to go through."""

    before: Side | None
    after: Side

    @classmethod
    def of(cls, earlier: Rows, before: Side | None, after: Side) -> "BothSides":
        """`earlier` has the items of `before`, or of the model."""
        columns = getattr(earlier.items[0], "columns", ())
        items = [*earlier.items, *aligned(after.rows.items, columns)]
        # The two parts of one input have the same items, which must count once.
        weights = np.append(earlier.weights, after.rows.weights * (earlier is not after.rows))
        return cls(earlier.metric, items, weights, before=before, after=after)

    @property
    def first_after(self) -> int:
        return len(self.items) - len(self.after.rows.items)

    @property
    def shown(self) -> Sequence[str]:
        earlier = (self.before or self.after).rows.shown
        return [name for name in self.after.rows.shown if name in earlier]

    def batches(self, doing: str | None = None, cells: bool = False) -> Iterator[Batch]:
        if self.before and self.before.rows is not self.after.rows:
            yield from self.before.rows.batches(doing, cells)
        for batch, _, own in self.after.batches(doing, cells):
            yield attrs.evolve(batch, examples=batch.examples + self.first_after * own)
