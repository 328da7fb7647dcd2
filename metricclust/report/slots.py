"""The values that each `<*>` of a pattern takes, where it takes only a few."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from metricclust._core.parallel import overlapped
from metricclust._core.tally import numbered
from metricclust._core.texts import Coded, Texts, first_rows
from metricclust.engine.model.clusters import Clusters
from metricclust.metrics.capabilities import SlotCaptures, display, with_defaults
from metricclust.metrics.protocol import WILDCARD, Metric
from metricclust.rows.groups import GroupBy, Groups, extremes
from metricclust.rows.labelled import LabelledBatch

MAX_VALUES = 16
#: Ids and counters are few by chance in a short log, so values with digits must be fewer.
MAX_NUMBERS = 5
#: The sample has all rows while they fit, and then fewer of the largest clusters.
MAX_SAMPLE = 100_000
_LONGEST_VALUE = 80
_LEAST_REPEATS = 3  # Values that hardly repeat are few only because the lines are.
_LEAD_IN = re.compile(r"\w*\W{0,3}$")


@attrs.frozen
class Slot:
    #: The `<*>` with the word before it, such as `status=<*>`.
    name: str
    #: Each value with its rows, commonest first.
    values: list[tuple[str, int]]
    #: A line that has each value.
    examples: dict[str, str] = attrs.field(repr=False)
    #: Which of the pattern's `<*>`s it is.
    place: int = attrs.field(repr=False)


class Value(NamedTuple):
    """One value of one cluster's `<*>`."""

    label: int
    place: int
    text: str


class Patterns:
    """The patterns of some clusters. A slot is known by one number, for its cluster and place."""

    def __init__(self, result: Clusters, ids: Iterable[int]) -> None:
        self.metric, labels = result.metric, list(map(int, ids))
        self.of = dict(zip(labels, result.patterns_of(labels), strict=True))
        self.width = max((pattern.count(WILDCARD) for pattern in self.of.values()), default=0) or 1

    def slot(self, label: int, place: int) -> int:
        return label * self.width + place

    def values(
        self, items: Sequence[str], labels: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, Iterator[tuple[np.ndarray, np.ndarray, Texts]]]:
        """The rows that match; and for each place, rows with their slots and values."""
        firsts, places = first_rows(labels[rows])
        patterns = Coded([self.of[label] for label in labels[rows[firsts]].tolist()], places)
        found = with_defaults(self.metric, SlotCaptures).capture_columns(
            patterns, Texts.of(items).only(rows)
        )
        by_place = (
            (rows[own], labels[rows[own]] * self.width + place, values)
            for place, (own, values) in enumerate(found.places)
        )
        return rows[found.matched], by_place


#: Rows, their slots, and their values.
_Found = tuple[np.ndarray, np.ndarray, Coded]


@attrs.define
class _Counted:
    number: int
    example: str
    rows: int = 0
    first: float = np.nan
    last: float = np.nan


class Slots:
    """One pass over the lines. It forgets a `<*>` once it has too many values, and a cluster
    once it has no `<*>` left."""

    def __init__(
        self,
        result: Clusters,
        batches: Iterable[LabelledBatch],
        sizes: np.ndarray,
        show: Iterable[str],
    ) -> None:
        self.patterns = patterns = Patterns(result, result.ids)
        self._open: dict[int, dict[str, _Counted]] = {
            patterns.slot(label, place): {}
            for label, pattern in patterns.of.items()
            for place in in_message(result.metric, pattern)
        }
        self._n_values, context = 0, {name: GroupBy() for name in show}
        sample, random = GroupBy(), np.random.default_rng(0)
        shares = sample_shares(sizes, MAX_SAMPLE)
        unseen = np.ones(len(sizes), bool)
        for (batch, _, labels, *_), found in overlapped(
            self._found, batches, lambda each: each.batch.is_large
        ):
            items = Texts.of(batch.items)
            drawn = random.random(len(labels)) < shares[labels]
            firsts = first_rows(labels % len(sizes))[0]
            drawn[firsts] |= unseen[labels[firsts]]
            unseen[labels[firsts]] = False
            (rows,) = np.nonzero(drawn)
            sample.add(Groups.of(labels[rows], items.only(rows).coded(), batch.weights[rows]))
            self._add(items, found, batch.weights, batch.seconds, batch.shown, context)
        #: Lines as they were written, by cluster, in which to look at the other `<*>`s.
        self.sample = sample.result()
        #: For each shown column: its values, by the number of a slot's value.
        self.context = {name: found.result() for name, found in context.items()}

    def _found(self, labelled: LabelledBatch) -> tuple[LabelledBatch, list[_Found]]:
        """The values of the slots that are still open."""
        wanted, labels, found = np.array(list(self._open), np.int64), labelled.labels, []
        (rows,) = np.nonzero(np.isin(labels, wanted // self.patterns.width))
        for own, slots, values in self.patterns.values(labelled.batch.items, labels, rows)[1]:
            (kept,) = np.nonzero(np.isin(slots, wanted))
            found.append((own[kept], slots[kept], values.only(kept).coded()))
        return labelled, found

    def _add(
        self,
        items: Texts,
        found: list[_Found],
        weights: np.ndarray,
        seconds: np.ndarray,
        shown: Mapping[str, Coded],
        context: dict[str, GroupBy],
    ) -> None:
        for own, slots, cells in found:
            firsts, places = first_rows(numbered(slots * len(cells.values) + cells.codes)[1])
            for slot, n in zip(*np.unique(slots[firsts], return_counts=True), strict=True):
                if n > MAX_VALUES:
                    self._open.pop(slot, None)
            (few,) = np.nonzero(np.isin(slots[firsts], list(self._open)))
            counts = np.bincount(places, weights[own], len(firsts))
            first, last = extremes(places, len(firsts), seconds[own], seconds[own])
            texts = Texts.of(cells.values).take(cells.codes[firsts[few]])
            numbers = np.full(len(firsts), -1)
            for at, text in zip(few.tolist(), texts, strict=True):
                if (seen := self._open.get(slot := int(slots[firsts[at]]))) is None:
                    continue
                if text not in seen:
                    seen[text] = _Counted(self._n_values, items[own[firsts[at]]])
                    self._n_values += 1
                    if not _are_few(seen):
                        del self._open[slot]
                value = seen[text]
                value.rows, numbers[at] = value.rows + int(counts[at]), value.number
                value.first, value.last = (
                    np.fmin(value.first, first[at]),
                    np.fmax(value.last, last[at]),
                )
            (counted,) = np.nonzero(numbers[places] >= 0)
            for name, values in context.items():
                cells = shown[name].take(own[counted])
                values.add(Groups.of(numbers[places[counted]], cells, weights[own[counted]]))

    def of(self, label: int) -> list[Slot]:
        literals, found = self.patterns.of[label].split(WILDCARD), []
        for place, literal in enumerate(literals[:-1]):
            seen = self._open.get(self.patterns.slot(label, place), {})
            counts = sorted(((t, it.rows) for t, it in seen.items()), key=lambda p: (-p[1], p[0]))
            if 1 < len(counts) <= sum(n for _, n in counts) / _LEAST_REPEATS:
                examples = {text: value.example for text, value in seen.items()}
                found.append(Slot(slot_name(literal), counts, examples, place))
        return found

    def seen(self, value: Value) -> tuple[int, float, float]:
        """Its number in `context`, and the first and the last time."""
        found = self._open[self.patterns.slot(value.label, value.place)][value.text]
        return found.number, found.first, found.last


def sample_shares(sizes: np.ndarray, limit: int) -> np.ndarray:
    """By label, the chance of a row to be in the sample. Those cut down get equally many."""
    rising = np.sort(sizes)
    needed = np.cumsum(rising) + rising * np.arange(len(sizes))[::-1]
    whole = int(needed.searchsorted(limit, "right"))
    most = (limit - rising[:whole].sum()) / max(len(sizes) - whole, 1)
    return np.ones(len(sizes)) if whole == len(sizes) else most / np.maximum(sizes, 1)


def slot_name(literal: str) -> str:
    """The `<*>` that follows this text of a pattern, with the word before it."""
    return f"{_LEAD_IN.findall(literal[-32:])[0].lstrip()}{WILDCARD}"


def in_message(metric: Metric, pattern: str) -> range:
    """Which `<*>`s of the pattern come after its header."""
    total = pattern.count(WILDCARD)
    return range(total - display(metric).message(pattern).count(WILDCARD), total)


def first_line(metric: Metric, pattern: str, event: str) -> str:
    """The pattern up to the `<*>` in which this event's first line ends."""
    values = with_defaults(metric, SlotCaptures).captures(pattern, event) if "\n" in event else None
    for place, value in enumerate(values or ()):
        if value.endswith("…"):
            return WILDCARD.join(pattern.split(WILDCARD)[: place + 1]) + WILDCARD * (value != "…")
    return pattern


def _are_few(values: Collection[str]) -> bool:
    return (
        len(values) <= MAX_VALUES
        and sum(any(map(str.isdigit, value)) for value in values) <= MAX_NUMBERS
        and all(len(value) <= _LONGEST_VALUE and "\n" not in value for value in values)
    )
