"""The values of each `<*>` of one cluster, with a summary of those that are numbers."""

from collections.abc import Iterable, Iterator, Sequence

import attrs
import numpy as np
from rich.text import Text

from metricclust._core.text import plural, safe
from metricclust._core.texts import Texts, expression, runs_of
from metricclust.metrics.protocol import WILDCARD, Metric
from metricclust.report.facts import SPARE, unit
from metricclust.report.slots import Patterns, slot_name
from metricclust.report.terminal.layout import Line, Listing, render
from metricclust.report.units import NUMBER, SCALES
from metricclust.rows.groups import GroupBy, Groups

_NUMBER = expression(rf"^{NUMBER} ?(?P<unit>\D*)\Z")


@attrs.frozen
class NumberSummary:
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
    numbers: NumberSummary | None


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
    """Counts the values of some clusters' `<*>`, in batches of items, labels and weights."""

    def __init__(
        self, patterns: Patterns, batches: Iterable[tuple[Sequence[str], np.ndarray, np.ndarray]]
    ) -> None:
        self._patterns, found = patterns, GroupBy(lambda groups: groups.heaviest(SPARE))
        ids = np.array(list(patterns.of), np.int64)
        self._rows, self._matched = np.zeros((2, ids.max(initial=-1) + 1), np.int64)
        for items, labels, weights in batches:
            (rows,) = np.nonzero(np.isin(labels, ids))
            matched, by_place = patterns.values(items, labels, rows)
            np.add.at(self._rows, labels[rows], weights[rows])
            np.add.at(self._matched, labels[matched], weights[matched])
            for own, slots, values in by_place:
                found.add(Groups.of(slots, values.coded(), weights[own]))
        self._values = found.result()
        parts = Texts.of(self._values.values).groups(_NUMBER)
        self._units = parts["unit"].coded()
        numbers = parts["number"].replace(",", "")
        self._numbers = np.array([text or "nan" for text in numbers], float)

    def result(self, label: int, top: int | None) -> ClusterSlots:
        slots, pattern = [], self._patterns.of[label]
        for place, literal in enumerate(pattern.split(WILDCARD)[:-1]):
            own = self._values.held_by(slot := self._patterns.slot(label, place))
            values, numbers = self._values.commonest(slot, top), self._summed_up(own, label)
            slots.append(SlotValues(slot_name(literal), values, len(own), numbers))
        counts = int(self._rows[label]), int(self._rows[label] - self._matched[label])
        complete, metric = self._values.complete, self._patterns.metric
        return ClusterSlots(label, pattern, *counts, slots, complete, metric)

    def _summed_up(self, own: np.ndarray, label: int) -> NumberSummary | None:
        own = own[~np.isnan(self._numbers[own])]
        rows = self._values.counts
        units = {self._units.values[code]: own[at] for code, at in runs_of(self._units.codes[own])}
        known = sorted(name for name in units if any(name in scale for scale in SCALES))
        if not known:
            return None
        usual = max(known, key=lambda name: rows[units[name]].sum())
        scale = next(scale for scale in SCALES if usual in scale)
        names = [name for name in known if name in scale]
        numbers = np.concatenate(
            [self._numbers[units[n]] * (scale[n] / scale[usual]) for n in names]
        )
        order = np.argsort(numbers)
        ranks = np.concatenate([rows[units[name]] for name in names])[order].cumsum()
        if 2 * (total := int(ranks[-1])) <= self._matched[label]:
            return None
        middle = numbers[order][ranks.searchsorted([(total + 1) // 2, total // 2 + 1])]
        return NumberSummary(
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
