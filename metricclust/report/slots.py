"""The values that each `<*>` of a pattern takes, where it takes only a few."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import attrs

from metricclust.engine.clusters import Clusters
from metricclust.metrics.protocol import WILDCARD, Metric
from metricclust.report.sample import Sample

MAX_VALUES = 16
#: Ids and counters are few by chance in a short log, so values with digits must be fewer.
MAX_NUMBERS = 5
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


@attrs.define
class _Seen:
    counts: Counter[str] = attrs.Factory(Counter)
    examples: dict[str, str] = attrs.Factory(dict)


class Slots:
    """Forgets a `<*>` once it has too many values, and a cluster once it has no `<*>` left."""

    def __init__(self, result: Clusters) -> None:
        #: Lines in which to look at the other `<*>`s.
        self.sample = Sample()
        self._captures = result.metric.captures
        self._patterns = dict(zip(map(int, result.ids), result.patterns, strict=True))
        self._open = {
            label: {at: _Seen() for at in in_message(result.metric, pattern)}
            for label, pattern in self._patterns.items()
        }

    def add(
        self, lines: Sequence[str], labels: list[int], weights: list[int]
    ) -> tuple[list[Value], list[int]]:
        """Count lines. Returns the values that it counted, and the position of each one's line."""
        self.sample.add(lines, labels, weights)
        counted, rows = [], []
        for row, (line, label, weight) in enumerate(zip(lines, labels, weights, strict=True)):
            slots = self._open.get(label)
            values = self._captures(self._patterns[label], line) if slots else None
            if not (slots and values):
                continue
            for at, seen in list(slots.items()):
                value = values[at]
                seen.counts[value] += weight
                counted.append(Value(label, at, value))
                rows.append(row)
                if value not in seen.examples:
                    seen.examples[value] = line
                    if not _are_few(seen.counts):
                        del slots[at]
        return counted, rows

    def absorb(self, other: Slots) -> None:
        self.sample.absorb(other.sample)
        for label, slots in self._open.items():
            for at, seen in list(slots.items()):
                if theirs := other._open[label].get(at):
                    seen.counts.update(theirs.counts)
                    seen.examples = theirs.examples | seen.examples
                if theirs is None or not _are_few(seen.counts):
                    del slots[at]

    def of(self, label: int) -> list[Slot]:
        literals = self._patterns[label].split(WILDCARD)
        return [
            Slot(
                slot_name(literals[at]),
                sorted(seen.counts.items(), key=lambda pair: (-pair[1], pair[0])),
                seen.examples,
                at,
            )
            for at, seen in self._open[label].items()
            if 1 < len(seen.counts) <= seen.counts.total() / _LEAST_REPEATS
        ]


def slot_name(literal: str) -> str:
    """The `<*>` that follows this text of a pattern, with the word before it."""
    return f"{_LEAD_IN.findall(literal[-32:])[0].lstrip()}{WILDCARD}"


def in_message(metric: Metric, pattern: str) -> range:
    """Which `<*>`s of the pattern come after its header."""
    total = pattern.count(WILDCARD)
    return range(total - metric.message(pattern).count(WILDCARD), total)


def _are_few(values: Collection[str]) -> bool:
    return (
        len(values) <= MAX_VALUES
        and sum(any(map(str.isdigit, value)) for value in values) <= MAX_NUMBERS
        and all(len(value) <= _LONGEST_VALUE and "\n" not in value for value in values)
    )
