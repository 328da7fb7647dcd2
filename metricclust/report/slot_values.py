"""The values of each `<*>` of one cluster, with a summary of those that are numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from rich.text import Text

from metricclust._core.text import plural, safe
from metricclust.metrics.protocol import WILDCARD, Metric
from metricclust.report.layout import Line, Listing, render
from metricclust.report.slots import slot_name
from metricclust.report.tally import ClusterTally
from metricclust.report.triage import SPARE, unit

_NUMBER = re.compile(r"([-+]?(?:\d{1,15}|\d{1,3}(?:,\d{3}){1,4})(?:\.\d+)?(?:e[-+]?\d\d?)?) ?(\D*)")
_SECONDS = {
    "ns": 1e-9,
    "us": 1e-6,
    "µs": 1e-6,
    "μs": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "min": 60,
    "h": 3600,
}
_BYTES = {
    "B": 1,
    "kB": 1e3,
    "KB": 1e3,
    "MB": 1e6,
    "GB": 1e9,
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
}
#: Units that convert into each other, with their sizes.
_SCALES: list[dict[str, float]] = [{"": 1}, {"%": 1}, _SECONDS, _BYTES]


@attrs.frozen
class Numbers:
    """Over so many `rows`, in the commonest of their units."""

    least: float
    median: float
    greatest: float
    unit: str
    rows: int


@attrs.frozen
class SlotValues:
    #: The `<*>` with the word before it, such as `status=<*>`.
    name: str
    #: The commonest of its `distinct` values, with their rows.
    values: list[tuple[str, int]]
    distinct: int
    #: None unless most of its values are numbers.
    numbers: Numbers | None


@attrs.frozen(repr=False)
class ClusterSlots:
    """The result of `slots`. Its text is raw."""

    cluster: int
    pattern: str
    #: The cluster's rows, and those of them that the pattern does not match.
    rows: int
    unmatched: int
    slots: list[SlotValues]
    #: Otherwise there were too many values to hold, and their counts are lower bounds.
    complete: bool
    metric: Metric

    def __repr__(self) -> str:
        return self.summary()

    def summary(self, width: int = 100, color: bool = False) -> str:
        """As the command line prints it."""
        return render(_lines(self, width), width, color)


class SlotCounter:
    def __init__(self, metric: Metric, cluster: int, pattern: str) -> None:
        self._metric, self._cluster, self._pattern = metric, cluster, pattern
        self._tally = ClusterTally(SPARE)
        self._rows = self._unmatched = 0
        #: By slot and unit: distinct numbers, and their rows.
        self._numbers: dict[int, dict[str, tuple[np.ndarray, np.ndarray]]] = defaultdict(dict)

    def add(self, items: Sequence[Any], weights: np.ndarray) -> None:
        found = [self._metric.captures(self._pattern, item) for item in items]
        matched = np.array([values is not None for values in found], bool)
        self._rows += int(weights.sum())
        self._unmatched += int(weights[~matched].sum())
        weights = weights[matched]
        for at, values in enumerate(zip(*filter(None, found), strict=True)):
            places = np.full(len(values), at, np.int64)
            self._tally.add(((at, value) for value in values), values, places, weights)
            self._add_numbers(at, values, weights)

    def _add_numbers(self, at: int, values: Sequence[str], weights: np.ndarray) -> None:
        by_unit = defaultdict[str, Counter[float]](Counter)
        for value, weight in zip(values, weights.tolist(), strict=True):
            if (number := _NUMBER.fullmatch(value)) and any(number[2] in s for s in _SCALES):
                by_unit[number[2]][float(number[1].replace(",", ""))] += weight
        for name, counts in by_unit.items():
            numbers, rows = self._numbers[at].get(name, ((), ()))
            distinct, places = np.unique([*counts, *numbers], return_inverse=True)
            self._numbers[at][name] = distinct, np.bincount(places, [*counts.values(), *rows])

    def result(self, top: int | None) -> ClusterSlots:
        slots = []
        for at, literal in enumerate(self._pattern.split(WILDCARD)[:-1]):
            distinct = len(self._tally.held_by(at))
            values = self._tally.commonest(at, distinct if top is None else top)
            slots.append(SlotValues(slot_name(literal), values, distinct, self._summed_up(at)))
        counts = self._rows, self._unmatched
        return ClusterSlots(
            self._cluster, self._pattern, *counts, slots, self._tally.complete, self._metric
        )

    def _summed_up(self, at: int) -> Numbers | None:
        if not (held := self._numbers[at]):
            return None
        usual = max(sorted(held), key=lambda name: held[name][1].sum())
        scale = next(scale for scale in _SCALES if usual in scale)
        names = [name for name in held if name in scale]
        numbers = np.concatenate([held[name][0] * (scale[name] / scale[usual]) for name in names])
        order = np.argsort(numbers)
        ranks = np.concatenate([held[name][1] for name in names])[order].cumsum()
        if 2 * (total := int(ranks[-1])) <= self._rows - self._unmatched:
            return None
        middle = numbers[order][ranks.searchsorted([(total + 1) // 2, total // 2 + 1])]
        return Numbers(
            float(numbers.min()), float(middle.mean()), float(numbers.max()), usual, total
        )


def _lines(found: ClusterSlots, width: int) -> Iterator[Line]:
    rows = unit(found.metric)
    yield Text(f"Cluster {found.cluster}: {plural(found.rows, rows)}", "bold")
    yield safe(found.pattern)
    if found.unmatched:
        yield f"Not counted: {plural(found.unmatched, rows)} that the pattern does not match"
    if not found.complete:
        yield "Too many distinct values to hold: the rarest are not listed"
    if not found.slots:
        yield f"The pattern has no {WILDCARD}."
    elif found.rows > found.unmatched:
        figures = [
            [Text(str(at), "dim"), Text(f"{s.distinct:,}")] for at, s in enumerate(found.slots, 1)
        ]
        listing = Listing(["slot", "distinct", "values"], figures, width)
        yield ""
        yield from listing.filled(_slot(listing, slot, found) for slot in found.slots)


def _slot(listing: Listing, slot: SlotValues, found: ClusterSlots) -> list[Text]:
    lines = listing.pattern(slot.name)
    if (numbers := slot.numbers) and slot.distinct > 1:
        figures = {"least": numbers.least, "median": numbers.median, "greatest": numbers.greatest}
        text = ", ".join(f"{name} {value:.15g}{numbers.unit}" for name, value in figures.items())
        some = numbers.rows < found.rows - found.unmatched
        lines += listing.aside(Text(text + f" (of {plural(numbers.rows, 'number')})" * some))
    return lines + listing.counted("", slot.values, slot.distinct, len(slot.values))
