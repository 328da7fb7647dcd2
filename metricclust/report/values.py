"""The values within each cluster, and those that are new or have taken over."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.items import Row
from metricclust._core.stamps import MONTHS
from metricclust._core.text import as_text
from metricclust.engine.clusters import Clusters
from metricclust.io.first_words import MOST_WORDS
from metricclust.metrics.protocol import WILDCARD
from metricclust.report import rates
from metricclust.report.slots import in_message, slot_name

#: A cluster needs so many rows on each side for its values to be compared.
LEAST_ROWS = 10
_MOST_HELD, _KEPT = 256, 64
#: A new value has at least so many rows, and there are at most so many in one place.
_LEAST_NEW = _MOST_NEW = 3
_CALENDAR = re.compile(rf"(?:{'|'.join(MONTHS)}|Mon|Tue|Wed|Thu|Fri|Sat|Sun),?")
_TIME = re.compile(r"\d:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d|\d\d[-/]\w+[-/]\d{4}|^[AP]M$")
_LAST_DIGITS = re.compile(r"\d*$")

#: A shown column or a record's column by its name; or a `<*>`, and which end of its text.
Place = str | tuple[int, int]


@attrs.frozen
class ChangedValue:
    #: The column, or the `<*>` with the word before it. It is empty for a cluster's own members.
    name: str
    value: str
    #: "new" or "taken over".
    change: str
    #: The rows that have it, and all the rows of its cluster that have any value there.
    before: int
    after: int
    of_before: int
    of_after: int
    #: The counts are those of a sample: random rows, and the first with each value.
    sampled: bool = False


@attrs.define
class _Counts:
    """The commonest values of one place. A count may be too low by at most `error`."""

    counts: Counter[str] = attrs.Factory(Counter)
    total: int = 0
    error: int = 0
    #: Beside a random sample, the first rows with each value.
    firsts: Counter[str] = attrs.Factory(Counter)

    def add(self, values: Sequence[str], weights: list[int] | None) -> None:
        self.total += len(values) if weights is None else sum(weights)
        if weights is None:
            self.counts.update(values)
        else:
            for value, weight in zip(values, weights, strict=True):
                self.counts[value] += weight
        if len(self.counts) > _MOST_HELD:
            *kept, (_, dropped) = self.counts.most_common(_KEPT + 1)
            self.counts, self.error = Counter(dict(kept)), self.error + dropped


class Values:
    """Counts the values in these clusters: of shown columns, and of each `<*>` of a log's pattern,
    each column of a record, or else the members themselves."""

    def __init__(self, result: Clusters, labels: np.ndarray) -> None:
        self._metric, self._labels = result.metric, labels
        #: The clusters of which only a sample is added. The caller notes them.
        self.sampled: set[int] = set()
        self._patterns: dict[int, str] = {}
        if "slots" in self._metric.views:
            self._patterns = dict(zip(labels.tolist(), result.patterns_of(labels), strict=True))
        self._places: dict[int, dict[Place, _Counts]] = defaultdict(lambda: defaultdict(_Counts))

    def add(
        self,
        items: Sequence[Any],
        labels: np.ndarray,
        weights: np.ndarray,
        cells: Mapping[str, Sequence[Any]],
        firsts: bool = False,
    ) -> None:
        """`firsts` are no part of a sample, but were chosen as the first with their values."""
        (rows,) = np.nonzero(np.isin(labels, self._labels))
        rows = rows[np.argsort(labels[rows], kind="stable")]
        weighted = bool((weights != 1).any())
        for run in np.split(rows, np.flatnonzero(np.diff(labels[rows])) + 1) if len(rows) else ():
            label, at = int(labels[run[0]]), run.tolist()
            shown = ((name, [as_text(column[row]) for row in at]) for name, column in cells.items())
            for place, values in (*self._inside(label, [items[row] for row in at]), *shown):
                counts = self._places[label][place]
                if firsts:
                    counts.firsts.update(values)
                else:
                    counts.add(values, weights[run].tolist() if weighted else None)

    def _inside(self, label: int, items: list[Any]) -> Iterator[tuple[Place, Sequence[str]]]:
        if (pattern := self._patterns.get(label)) is not None:
            blank, captures = [""] * pattern.count(WILDCARD), self._metric.captures
            found = (captures(pattern, item) or blank for item in items)
            for at, texts in enumerate(zip(*found, strict=True)):
                # One `<*>` may hold a stamp and a host, or a status and all that follows it.
                if " " in "".join(texts):
                    yield (at, 1), [text.partition(" ")[2].rpartition(" ")[2] for text in texts]
                    texts = tuple([text.partition(" ")[0] for text in texts])
                yield (at, 0), texts
        elif all(isinstance(item, Row) for item in items):
            columns = zip(items[0].columns, zip(*items, strict=False), strict=False)
            yield from ((name, list(map(as_text, column))) for name, column in columns)
        else:
            yield "", list(map(as_text, items))

    def changed(self, before: Values, labels: Iterable[int]) -> dict[int, list[ChangedValue]]:
        """For those of the clusters that have any, the values that changed, the commonest first."""
        n_tests = sum(len(p.counts) for places in self._places.values() for p in places.values())
        least, found = rates.threshold(n_tests), {}
        for label in labels:
            was, values = before._places.get(label, {}), {}
            sampled = label in self.sampled or label in before.sampled
            for place, now in self._places.get(label, {}).items():
                if place in was and not self._is_time(label, place):
                    name, start = self._named(label, place)
                    for each in _changed(name, was[place], now, least, sampled):
                        values[name, each.value] = attrs.evolve(each, value=start + each.value)
            if values:
                found[label] = sorted(values.values(), key=lambda each: (-each.after, each.value))
        return found

    def _named(self, label: int, place: Place) -> tuple[str, str]:
        """A place's name, and the digits with which the pattern starts each of its values."""
        if isinstance(place, str):
            return place, ""
        if place[1]:
            return WILDCARD, ""
        literal = self._patterns[label].split(WILDCARD)[place[0]]
        return slot_name(literal), _LAST_DIGITS.findall(literal[-32:])[0]

    def _is_time(self, label: int, place: Place) -> bool:
        """Times always move on. So do the numbers of a header, and those after a month."""
        places = self._places[label]
        values = [value for value in places[place].counts if value]
        if any(_TIME.search(value) or _CALENDAR.fullmatch(value) for value in values):
            return True
        if isinstance(place, str) or all(value[0].isalpha() for value in values):
            return False
        at, pattern = place[0], self._patterns[label]
        earlier = [places[near].counts for near in [(at - 1, 0)] if near in places]
        return at not in in_message(self._metric, pattern) or any(
            _CALENDAR.fullmatch(value) for counts in earlier for value in counts
        )


def _changed(
    name: str, was: _Counts, now: _Counts, least: float, sampled: bool
) -> Iterator[ChangedValue]:
    if min(was.total, now.total) < LEAST_ROWS:
        return
    # Where values often come only once, or many are unseen, another is to be expected.
    known, found = was.counts + was.firsts, now.counts + now.firsts
    settled = not (was.error or now.error) and len(found.keys() - known.keys()) <= _MOST_NEW
    closed = LEAST_ROWS * len(known) <= was.total and 1 not in known.values()
    closed &= not sampled or len(known) <= MOST_WORDS
    for value, rows in found.items():
        before, after, is_new = was.counts[value], now.counts[value], settled and not known[value]
        most, odds = before + was.error, now.total / (was.total + now.total)
        leads = 2 * after > now.total and after / now.total >= rates.FACTOR * most / was.total
        if not value or rows < _LEAST_NEW or not (leads or is_new):
            continue
        # A sample of BEFORE may lack a value unless the first lines with it were kept.
        sure = closed and is_new and (not now.firsts or now.firsts[value] >= _LEAST_NEW)
        if sure or rates.surprise(after, after + most, odds) >= least:
            change = "taken over" if most or known[value] else "new"
            totals = was.total + was.firsts.total(), now.total + now.firsts.total()
            yield ChangedValue(name, value, change, known[value], rows, *totals, sampled)
