"""Choosing rows by `where`, `since`, `until` and `allow`. Nothing after this sees the others."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find, label
from metricclust._core.errors import InputError
from metricclust._core.text import clip
from metricclust.io import beside, readers
from metricclust.io.allowed import are_known
from metricclust.io.cells import texts
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.conditions import Condition
from metricclust.io.layout import Layout
from metricclust.io.options import Reading
from metricclust.io.periods import Period, Ticks
from metricclust.io.schema import Schema
from metricclust.io.selection import Batch, Selector
from metricclust.io.source import Source
from metricclust.metrics.protocol import Metric

_LEVELS = {
    "WARNING": "WARN",
    "ERR": "ERROR",
    "SEVERE": "ERROR",
    "CRIT": "FATAL",
    "CRITICAL": "FATAL",
}
_VALUES_SHOWN = 8


@attrs.define
class Choice:
    """Chooses among all the rows of an input. The lines of an event stay together."""

    reading: Reading
    known: Schema
    sources: list[Source]
    layout: Layout
    metric: Metric
    selector: Selector | None = None
    _bounds: tuple[float, float] | None = None
    _allowed: frozenset[Any] = attrs.field()

    @_allowed.default
    def _allowed_forms(self) -> frozenset[Any]:
        return self.reading.allow.forms(self.metric) if self.reading.allow else frozenset()

    @property
    def needs_items(self) -> bool:
        """Then a selector must be settled before any row is chosen."""
        return bool(self._allowed) or not {"fields", "time"}.isdisjoint(self.metric.views)

    def part(self, at: int) -> "Choice":
        return attrs.evolve(self, sources=self.sources[at : at + 1])

    def batches(self, doing: str | None) -> Iterator[Batch]:
        """All the rows, for their times."""
        return (self._batch(c) for each in self.sources for c in readers.read(each, self.reading))

    def chosen(self, chunks: Iterable[Chunk], seen: "Seen") -> Iterator[Chunk]:
        times, previous = beside.Times(self, self.metric), math.nan
        for chunk in chunks:
            batch = self._batch(chunk)
            wanted = np.ones(len(batch.rows), bool)
            if (self.reading.since or self.reading.until) and len(wanted):
                seen.ticks.add(seconds := times.seconds(batch))
                if chunk.events is not None:
                    previous = (seconds := beside.filled(seconds, previous))[-1]
                wanted = self._in_time(seconds, times, seen)
            for condition in self.reading.where:
                wanted &= self._meets(batch, condition, seen)
            if self._allowed:
                wanted &= ~np.array(are_known(batch.items, self._allowed, self.metric), bool)
            seen.n_chosen += int(wanted.sum())
            seen.n_left_out += int((~wanted).sum())
            if len(rows := np.flatnonzero(np.append(wanted, False)[batch.item_of])):
                yield chunk if len(rows) == len(chunk.lines) else chunk.only(rows.tolist())

    def check(self, seen: "Seen", title: str) -> None:
        """After a pass over all the files: refuse what no row can answer, and explain no rows."""
        reading, period = self.reading, seen.ticks.period()
        if not seen.n_chosen + seen.n_left_out:
            return
        if (bound := reading.since or reading.until) and period is None:
            raise beside.no_times(str(bound), title, self.metric)
        for name, values in seen.values.items():
            if name in reading.inside and find(name, self.layout.names) is None and not any(values):
                raise InputError(f"{title}: no column or field is called {name!r}")
        if not seen.n_chosen:
            facts = [f"the rows are from {period}"] if period else []
            facts += [f"{name} has values such as {_listed(v)}" for name, v in seen.values.items()]
            self.sources[0].note("; ".join(["no row is chosen", *facts]))

    def _batch(self, chunk: Chunk) -> Batch:
        if self.needs_items:
            assert self.selector is not None
            return self.selector(chunk)
        rows = np.arange(len(chunk.lines))
        return Batch(chunk, [], rows[:0], rows, rows)

    def _in_time(self, seconds: np.ndarray, times: beside.Times, seen: "Seen") -> np.ndarray:
        if self._bounds is None and (period := seen.ticks.period()):
            self._bounds = self._settled(period, times)
        since, until = self._bounds or (math.inf, math.inf)
        return (seconds >= since) & (seconds < until)

    def _settled(self, period: Period, times: beside.Times) -> tuple[float, float]:
        """A time without its date takes a pass of its own. `period` is that of the first rows."""
        since, until = self.reading.since, self.reading.until
        plain = all(bound.is_plain_beside(period.first) for bound in (since, until) if bound)
        if not (plain or self.sources[0].live):
            period = times.period() or period
        start = since.within(period) if since else -math.inf
        end = until.within(period) if until else math.inf
        if start >= end:
            raise InputError(f"{since} is not before {until}; the rows are from {period}")
        return start, end

    def _meets(self, batch: Batch, condition: Condition, seen: "Seen") -> np.ndarray:
        name = condition.name
        cells = texts(beside.cells(batch, name, self.metric))
        if label(name) == LINE and batch.chunk.events is not None:
            cells = batch.items
        elif (
            label(name) == "message" and self.metric.takes == "event" and not batch.chunk.has(name)
        ):
            pairs = zip(cells, batch.items, strict=True)
            cells = [cell or self.metric.message(item) for cell, item in pairs]
        elif (
            label(name) == "level" and "severity" in self.metric.views and not batch.chunk.has(name)
        ):
            cells, condition = self._levels(batch, cells), _for_levels(condition)
        holds = {cell: condition.holds(cell) for cell in dict.fromkeys(cells)}
        values = seen.values.setdefault(name, {})
        values |= dict.fromkeys(islice(filter(None, holds), _VALUES_SHOWN - len(values)))
        return np.fromiter(map(holds.__getitem__, cells), bool, len(cells))

    def _levels(self, batch: Batch, fields: Iterable[str]) -> list[str]:
        """As the summary gives them, however the log spells them."""
        forms = self.metric.fold(batch.items)
        levels = {form: self.metric.severity(form) for form in set(forms)}
        return [levels[form] or own.upper() for form, own in zip(forms, fields, strict=True)]


@attrs.define
class Seen:
    """What one pass has met. It counts events, where there are any, and else rows."""

    n_chosen: int = 0
    n_left_out: int = 0
    ticks: Ticks = attrs.Factory(Ticks)
    #: By name: its first few values.
    values: dict[str, dict[str, None]] = attrs.Factory(dict)

    def absorb(self, other: "Seen") -> None:
        self.n_chosen += other.n_chosen
        self.n_left_out += other.n_left_out


def _for_levels(condition: Condition) -> Condition:
    if isinstance(wanted := condition.wanted, re.Pattern):
        return attrs.evolve(condition, wanted=re.compile(wanted.pattern, wanted.flags | re.I))
    levels = (_LEVELS.get(value.upper(), value.upper()) for value in wanted)
    return attrs.evolve(condition, wanted=frozenset(levels))


def _listed(values: Iterable[str]) -> str:
    return ", ".join(repr(clip(value, 40)) for value in values) or "''"
