"""The values within each cluster, and those that are new, have taken over or have shifted."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any

import attrs
import numpy as np

from metricclust._core.items import Row
from metricclust._core.text import as_text
from metricclust._core.texts import Coded, Texts, expression
from metricclust.engine.model.clusters import Clusters
from metricclust.io.chunk import taken
from metricclust.metrics.capabilities import SlotCaptures, has_view
from metricclust.metrics.protocol import WILDCARD
from metricclust.report import rates
from metricclust.report.comparison.shifts import Numbers, Shift, shifted
from metricclust.report.slots import Patterns, in_message, slot_name
from metricclust.rows.groups import GroupBy, Groups
from metricclust.times.layouts import MONTHS

#: A cluster needs so many rows on each side for its values to be compared.
LEAST_ROWS = 10
_MOST_HELD, _KEPT = 256, 64
#: A new value has at least so many rows, and there are at most so many in one place.
_LEAST_NEW = _MOST_NEW = 3
_CALENDAR = re.compile(rf"(?:{'|'.join(MONTHS)}|Mon|Tue|Wed|Thu|Fri|Sat|Sun),?")
_TIME = re.compile(r"\d:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d|\d\d[-/]\w+[-/]\d{4}|^[AP]M$")
_FIRST_WORD, _LAST_WORD = expression(r"^[^ ]*"), expression(r" [^ ]*\Z")
_LAST_DIGITS = re.compile(r"\d*$")
_NUMBER_FIELD = re.compile(
    r""""([A-Za-z][\w.-]{0,60})\\?": ?\\?"?\d[\d.]*[ a-zµA-Z%]{0,6}\\?[",}]"""
)
_MOST_FIELDS = 16
_IN_WORD = re.compile(r"[\w#./-]$")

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


@attrs.frozen
class _Counts:
    """The commonest values of one place. A count may be too low by at most `error`."""

    counts: Counter[str]
    total: int
    error: int


class Values:
    """Counts the values in these clusters: of shown columns, and of each `<*>` of a log's pattern,
    each column of a record, or else the members themselves."""

    def __init__(self, result: Clusters, labels: np.ndarray) -> None:
        self._metric, self._labels = result.metric, labels
        self._patterns = Patterns(result, labels) if has_view(self._metric, SlotCaptures) else None
        self._n_labels = int(labels.max(initial=-1)) + 1
        self._found: dict[Place, GroupBy] = {}
        self._totals, self._errors = (defaultdict[Place, np.ndarray](self._zeros) for _ in range(2))
        self._numbers = defaultdict[Place, Numbers](partial(Numbers, self._n_labels))
        # The pattern of a JSON record leaves out most of its fields.
        examples = result.representatives_of(labels.tolist()) if self._patterns else []
        names = Counter(name for each in examples for name in _NUMBER_FIELD.findall(as_text(each)))
        self._fields = {
            name: expression(rf'''"{name.replace(".", "[.]")}\\?": ?\\?"?([^"\\,}}]*)''')
            for name, _ in names.most_common(_MOST_FIELDS)
        }

    def _zeros(self) -> np.ndarray:
        return np.zeros(self._n_labels, np.int64)

    def add_items(self, items: Sequence[Any], labels: np.ndarray, weights: np.ndarray) -> None:
        (rows,) = np.nonzero(np.isin(labels, self._labels) & (weights > 0))
        for place, own, cells in self._inside(items, labels, rows) if len(rows) else ():
            coded = cells.coded()
            self._numbers[place].add(labels[own], coded, weights[own])
            if isinstance(place, tuple) and not place[1] and cells.contains(" ").any():
                coded = cells.extract(_FIRST_WORD).coded()
            self._add(place, labels[own], coded, weights[own])
        lines = Texts.of(items).only(rows) if self._fields else Texts([])
        for name, field in self._fields.items():
            coded = lines.extract(field, 1).coded()
            self._numbers[name].add(labels[rows], coded, weights[rows])

    def add_column(self, name: str, cells: Coded, labels: np.ndarray, weights: np.ndarray) -> None:
        (rows,) = np.nonzero(np.isin(labels, self._labels))
        self._add(name, labels[rows], cells.take(rows), weights[rows])
        if name not in self._fields:
            self._numbers[name].add(labels[rows], cells.take(rows), weights[rows])

    def _add(self, place: Place, labels: np.ndarray, cells: Coded, weights: np.ndarray) -> None:
        np.add.at(self._totals[place], labels, weights)
        found = self._found.setdefault(place, GroupBy(partial(self._commonest, place)))
        found.add(self._commonest(place, Groups.of(labels, cells, weights)))

    def _commonest(self, place: Place, groups: Groups) -> Groups:
        """A cluster with very many values keeps its commonest."""
        sizes = np.bincount(groups.owners)
        if sizes.max(initial=0) <= _MOST_HELD:
            return groups
        order = np.lexsort((-groups.counts, groups.owners))
        owners = groups.owners[order]
        ranks = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[owners]
        ranks[sizes[owners] <= _MOST_HELD] = 0
        self._errors[place][owners[ranks == _KEPT]] += groups.counts[order[ranks == _KEPT]]
        return groups.only(order[ranks < _KEPT])

    def _inside(
        self, items: Sequence[Any], labels: np.ndarray, rows: np.ndarray
    ) -> Iterator[tuple[Place, np.ndarray, Texts]]:
        if self._patterns:
            for at, (own, _, texts) in enumerate(self._patterns.values(items, labels, rows)[1]):
                # One `<*>` may hold a stamp and a host, or a status and all that follows it.
                if len(spaced := np.flatnonzero(texts.contains(" "))):
                    yield (at, 1), own[spaced], texts.only(spaced).extract(_LAST_WORD).cut(1)
                yield (at, 0), own, texts
            return
        items = taken(items, rows)
        if all(isinstance(item, Row) for item in items):
            columns = zip(items[0].columns, zip(*items, strict=False), strict=False)
            yield from ((name, rows, Texts(list(map(as_text, cells)))) for name, cells in columns)
        else:
            yield "", rows, Texts(list(map(as_text, items)))

    @cached_property
    def _places(self) -> dict[int, dict[Place, _Counts]]:
        places: dict[int, dict[Place, _Counts]] = defaultdict(dict)
        for place, parts in self._found.items():
            found, totals, errors = parts.result(), self._totals[place], self._errors[place]
            for label in np.flatnonzero(totals).tolist():
                counts = Counter(dict(found.pairs_of(label)))
                places[label][place] = _Counts(counts, int(totals[label]), int(errors[label]))
        return places

    def changed(self, before: Values, labels: Iterable[int]) -> dict[int, list[ChangedValue]]:
        """For those of the clusters that have any, the values that changed, the commonest first."""
        n_tests = sum(len(p.counts) for places in self._places.values() for p in places.values())
        least, found = rates.threshold(n_tests), {}
        for label in labels:
            was, values = before._places.get(label, {}), {}
            for place, now in self._places.get(label, {}).items():
                if place in was and not self._is_time(label, place):
                    name, start = self._named(label, place)
                    for each in _changed(name, was[place], now, least):
                        values[name, each.value] = attrs.evolve(each, value=start + each.value)
            if values:
                found[label] = sorted(values.values(), key=lambda each: (-each.after, each.value))
        return found

    def shifts(self, before: Values) -> dict[int, list[Shift]]:
        """For those of the clusters that have any, the numbers that shifted."""
        sides = (*before._numbers.values(), *self._numbers.values())
        least, found = rates.threshold(sum(each.n_bins for each in sides)), defaultdict(list)
        for place, label in product(self._numbers, self._labels.tolist()):
            if not (self._has_numbers(label, place) and before._has_numbers(label, place)):
                continue
            name, following = self._around(label, place)
            was, now = before._numbers[place].of(label), self._numbers[place].of(label)
            shift = shifted(name, following, was, now) if name else None
            if shift and shift.score >= least:
                found[label].append(shift)
        return {label: _distinct(own) for label, own in found.items()}

    def _has_numbers(self, label: int, place: Place) -> bool:
        n = self._numbers[place].count(label) if place in self._numbers else 0
        if n < LEAST_ROWS or place in self._fields:
            return n >= LEAST_ROWS
        return 2 * n > self._totals[place][label] and not self._is_time(label, place)

    def _around(self, label: int, place: Place) -> tuple[str, str]:
        """A number's name and the text after it. One that is a part of a word has no name."""
        if isinstance(place, str):
            return place, ""
        literal, following = self._pattern(label).split(WILDCARD)[place[0] : place[0] + 2]
        if not place[1] and _IN_WORD.search(literal):
            return "", ""
        return self._named(label, place)[0], following

    def _named(self, label: int, place: Place) -> tuple[str, str]:
        """A place's name, and the digits with which the pattern starts each of its values."""
        if isinstance(place, str):
            return place, ""
        if place[1]:
            return WILDCARD, ""
        literal = self._pattern(label).split(WILDCARD)[place[0]]
        return slot_name(literal), _LAST_DIGITS.findall(literal[-32:])[0]

    def _pattern(self, label: int) -> str:
        return self._patterns.of[label] if self._patterns else ""

    def _is_time(self, label: int, place: Place) -> bool:
        """Times always move on. So do the numbers of a header, and those after a month."""
        places = self._places[label]
        values = [value for value in places[place].counts if value]
        if any(_TIME.search(value) or _CALENDAR.fullmatch(value) for value in values):
            return True
        if isinstance(place, str) or all(value[0].isalpha() for value in values):
            return False
        at, pattern = place[0], self._pattern(label)
        earlier = [places[near].counts for near in [(at - 1, 0)] if near in places]
        return at not in in_message(self._metric, pattern) or any(
            _CALENDAR.fullmatch(value) for counts in earlier for value in counts
        )


def _distinct(shifts: list[Shift]) -> list[Shift]:
    """The most significant first. A field may also be a `<*>`."""
    found = {(each.before, each.after): each for each in shifts}
    return sorted(found.values(), key=lambda each: -each.score)


def _changed(name: str, was: _Counts, now: _Counts, least: float) -> Iterator[ChangedValue]:
    if min(was.total, now.total) < LEAST_ROWS:
        return
    # Where values often come only once, or many are unseen, another is to be expected.
    known, odds = was.counts, now.total / (was.total + now.total)
    settled = not (was.error or now.error) and len(now.counts.keys() - known.keys()) <= _MOST_NEW
    closed = LEAST_ROWS * len(known) <= was.total and 1 not in known.values()
    for value, after in now.counts.items():
        most, is_new = known[value] + was.error, settled and not known[value]
        leads = 2 * after > now.total and after / now.total >= rates.FACTOR * most / was.total
        if not value or after < _LEAST_NEW or not (leads or is_new):
            continue
        if (closed and is_new) or rates.surprise(after, after + most, odds) >= least:
            change = "taken over" if most else "new"
            yield ChangedValue(name, value, change, known[value], after, was.total, now.total)
