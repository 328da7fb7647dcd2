"""The values that each `<*>` of a log pattern takes, where it takes only a few."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from metricclust.clustering import Clustering

MAX_VALUES = 16
_LEAST_REPEATS = 3  # Values that hardly repeat are few only because the lines are.


@attrs.frozen
class Slot:
    #: Which `<*>` of the pattern, from 1.
    number: int
    #: Each value with its rows, commonest first.
    values: list[tuple[str, int]]
    #: A line that has each value.
    examples: dict[str, str] = attrs.field(repr=False)


@attrs.define
class _Seen:
    counts: Counter[str] = attrs.Factory(Counter)
    examples: dict[str, str] = attrs.Factory(dict)


class Slots:
    """Forgets a `<*>` once it has too many values, and a cluster once it has no `<*>` left."""

    def __init__(self, result: Clustering) -> None:
        self._captures = result.metric.captures  # type: ignore[attr-defined]
        self._patterns = dict(zip(map(int, result.ids), result.patterns, strict=True))
        self._open = {
            label: {at: _Seen() for at in range(pattern.count("<*>"))}
            for label, pattern in self._patterns.items()
        }

    def add(self, lines: Sequence[str], labels: list[int], weights: list[int]) -> None:
        for line, label, weight in zip(lines, labels, weights, strict=True):
            slots = self._open.get(label)
            values = self._captures(self._patterns[label], line) if slots else None
            if not (slots and values):
                continue
            for at, seen in list(slots.items()):
                seen.counts[values[at]] += weight
                seen.examples.setdefault(values[at], line)
                if len(seen.counts) > MAX_VALUES:
                    del slots[at]

    def of(self, label: int) -> list[Slot]:
        return [
            Slot(at + 1, sorted(seen.counts.items(), key=lambda p: (-p[1], p[0])), seen.examples)
            for at, seen in self._open[label].items()
            if 1 < len(seen.counts) <= seen.counts.total() / _LEAST_REPEATS
        ]
