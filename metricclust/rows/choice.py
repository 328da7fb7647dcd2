"""Choosing rows by `where`, `since`, `until` and `allow`. Nothing after this sees the others."""

import math
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find, label
from metricclust._core.errors import InputError
from metricclust._core.text import clip
from metricclust._core.texts import Texts
from metricclust.formats.levels import level_of
from metricclust.io.allowed import are_known
from metricclust.io.cells import texts
from metricclust.io.chunk import LINE
from metricclust.io.conditions import Condition
from metricclust.io.options import Reading
from metricclust.io.source import Source
from metricclust.metrics.capabilities import (
    NamedFields,
    Severities,
    display,
    has_view,
    with_defaults,
)
from metricclust.metrics.protocol import Metric
from metricclust.rows import context
from metricclust.rows.batch import Batch
from metricclust.rows.layout import Layout
from metricclust.times.periods import Period, Ticks

_VALUES_SHOWN = 8


@attrs.define
class Choice:
    """Chooses among all the rows of an input. The lines of an event stay together."""

    reading: Reading
    metric: Metric
    _bounds: tuple[float, float] | None = None
    _allowed: frozenset[Any] = attrs.field()

    @_allowed.default
    def _allowed_forms(self) -> frozenset[Any]:
        return self.reading.allow.forms(self.metric) if self.reading.allow else frozenset()

    def chosen(
        self, batch: Batch, seen: "FilterCounts", period: Callable[[], Period | None]
    ) -> Batch:
        """`period` gives that of all the rows, at the cost of a pass."""
        wanted = np.ones(len(batch.rows), bool)
        if (self.reading.since or self.reading.until) and len(wanted):
            seen.ticks.add(seconds := batch.seconds)
            if batch.chunk.heads is not None:
                seen.previous = (seconds := context.filled(seconds, seen.previous))[-1]
            if self._bounds is None and (first := seen.ticks.period()):
                self._bounds = self._settled(first, period)
            since, until = self._bounds or (math.inf, math.inf)
            wanted = (seconds >= since) & (seconds < until)
        for condition in self.reading.where:
            wanted &= self._meets(batch, condition, seen)
        if self._allowed:
            names = Texts.of(batch.items).coded()
            known = are_known(list(names.values), self._allowed, self.metric)
            wanted &= ~np.array(known, np.bool_)[names.codes]
        seen.n_chosen += int(wanted.sum())
        seen.n_left_out += int((~wanted).sum())
        return batch.only(wanted)

    def check(self, seen: "FilterCounts", title: str, source: Source, layout: Layout) -> None:
        """After a pass over all the files: refuse what no row can answer, and explain no rows."""
        reading, period = self.reading, seen.ticks.period()
        if not seen.n_chosen + seen.n_left_out:
            return
        if (bound := reading.since or reading.until) and period is None:
            raise context.no_times(str(bound), title, self.metric)
        for name, values in seen.values.items():
            if name in reading.inside and find(name, layout.names) is None and not any(values):
                raise InputError(f"{title}: no column or field is called {name!r}")
        if not seen.n_chosen:
            facts = [f"the rows are from {period}"] if period else []
            facts += [f"{name} has values such as {_listed(v)}" for name, v in seen.values.items()]
            source.note("; ".join(["no row is chosen", *facts]))

    def _settled(self, period: Period, whole: Callable[[], Period | None]) -> tuple[float, float]:
        """`period` is that of the first rows, which is enough for a time with its date."""
        since, until = self.reading.since, self.reading.until
        for bound in filter(None, (since, until)):
            if not bound.is_plain_next_to(period.first):
                if (found := whole()) is None and bound.counted_from == "end":
                    raise InputError(
                        f"{bound} counts back from the last row, and a pipe that is read "
                        "as it arrives has none; give a time"
                    )
                period = found or period
                break
        start = since.within(period) if since else -math.inf
        end = until.within(period) if until else math.inf
        if start >= end:
            raise InputError(f"{since} is not before {until}; the rows are from {period}")
        return start, end

    def _meets(self, batch: Batch, condition: Condition, seen: "FilterCounts") -> np.ndarray:
        name, metric = condition.name, self.metric
        own = None if batch.chunk.has(name) else label(name)
        if label(name) == LINE and batch.chunk.heads is not None:
            cells = Texts.of(batch.items)
        elif "level" in (own, self.reading.parse and label(name)) and has_view(metric, Severities):
            cells, condition = self._levels(batch), _for_levels(condition)
        else:
            cells = Texts.of(texts(context.cells(batch, name, metric)))
        if own == "message" and metric.takes == "event":
            (rows,) = np.nonzero(cells.lengths() == 0)
            cells = cells.put(rows, display(metric).messages(Texts.of(batch.items).only(rows)))
        values = seen.values.setdefault(name, {})
        if room := _VALUES_SHOWN - len(values):
            filled = cells.only(np.flatnonzero(cells.lengths())[:1000])
            values |= dict.fromkeys(islice(dict.fromkeys(filled), room))
        return condition.holds(cells)

    def _levels(self, batch: Batch) -> Texts:
        """As the summary gives them, however the log spells them."""
        items = Texts.of(batch.items)
        found = batch.fold(self.metric).mapped(
            lambda form: with_defaults(self.metric, Severities).severity(form) or ""
        )
        levels = items.like(found.values).take(found.codes)
        (rows,) = np.nonzero((levels.lengths() == 0) & has_view(self.metric, NamedFields))
        own = Texts.of(
            texts(with_defaults(self.metric, NamedFields).field_column(items.only(rows), "level"))
        ).coded()
        return levels.put(rows, own.mapped(str.upper))


@attrs.define
class FilterCounts:
    """What one pass has met. It counts events, where there are any, and else rows."""

    n_chosen: int = 0
    n_left_out: int = 0
    ticks: Ticks = attrs.Factory(Ticks)
    #: The time of the last event that had one.
    previous: float = math.nan
    #: By name: its first few values.
    values: dict[str, dict[str, None]] = attrs.Factory(dict)

    def absorb(self, other: "FilterCounts") -> None:
        self.n_chosen += other.n_chosen
        self.n_left_out += other.n_left_out


def _for_levels(condition: Condition) -> Condition:
    if isinstance(wanted := condition.wanted, re.Pattern):
        return attrs.evolve(condition, wanted=re.compile(wanted.pattern, wanted.flags | re.I))
    levels = (level_of(value) or value.upper() for value in wanted)
    return attrs.evolve(condition, wanted=frozenset(levels))


def _listed(values: Iterable[str]) -> str:
    return ", ".join(repr(clip(value, 40)) for value in values) or "''"
