"""What differs between two sets of rows that share their clusters, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from metricclust._core.text import as_text
from metricclust._core.texts import first_rows
from metricclust.engine.model.clusters import Clusters
from metricclust.metrics.capabilities import Outcomes, has_view
from metricclust.metrics.protocol import Metric
from metricclust.report import rates, table
from metricclust.report.comparison import causes, shifts
from metricclust.report.comparison.shifts import Shift
from metricclust.report.comparison.values import LEAST_ROWS, ChangedValue
from metricclust.report.facts import Facts
from metricclust.report.new_domains import NewDomain
from metricclust.report.rates import CHANGES, DOWN, GONE, NEW, SAME, SHIFTED, UP
from metricclust.times import periods
from metricclust.times.activity import Activity
from metricclust.times.clock import stamp
from metricclust.times.periods import Period, Ticks

_MOST_VALUES = 5
#: Two sides that share so much of their time are taken to cover the same.
_SAME_PERIOD = 0.9
#: A cluster has stopped after so many silent bins, which last so many times its longest gap.
_STOP_BINS, _STOP_GAPS = 3, 2


@attrs.frozen
class SideTotals:
    """BEFORE or AFTER."""

    name: str
    rows: int
    #: None without times.
    period: Period | None
    #: When the first bin of its clusters' `activity` begins, and the seconds in a bin.
    start: int
    width: int


@attrs.frozen
class Change:
    """One cluster on both sides. Its text is raw."""

    id: int
    #: One of `CHANGES`.
    change: str
    before: int
    after: int
    #: The later rate over the earlier; None for a cluster that had no rows before.
    factor: float | None
    #: Without a change, such counts would come with a probability of at most exp(-score).
    score: float
    #: Seconds since 1970: the first row of a new cluster, the last of one that is gone, and
    #: otherwise about when the rate moved. None without times, or without a change.
    began: float | None
    pattern: str
    #: A real row, of AFTER if it has any.
    example: str
    severity: str | None
    failure: str | None
    #: In a cluster that is the same, the commonest values that are new or have taken over.
    values: list[ChangedValue]
    #: Its numbers whose distribution has moved, the most significant first.
    shifts: list[Shift]
    #: Its rows in each bin of BEFORE, and in each of AFTER; empty without times.
    activity: tuple[list[int], list[int]] = attrs.field(repr=False)
    #: The name that a person gave it.
    name: str | None = None

    @property
    def remarks(self) -> list[str]:
        """Its shifts and its values, in words."""
        return _remarks(self.shifts, self.values)


@attrs.frozen
class Comparison:
    """The view: the worst of the clusters that changed, and the first of those that did not."""

    before: SideTotals
    after: SideTotals
    #: How rates are compared: "time", "share" or "count".
    by: str
    #: How many clusters have each of `CHANGES`.
    counts: dict[str, int]
    changed: list[Change]
    #: The first of `n_with_values` clusters that are the same, but whose values are not.
    with_values: list[Change]
    n_with_values: int
    #: The largest of the other clusters.
    same: list[Change]
    notes: list[str]
    metric: Metric
    #: The first of `n_new_domains` registered domains that only AFTER has.
    new_domains: list[NewDomain]
    n_new_domains: int


class Gathered:
    """The facts of one side, chunk by chunk."""

    def __init__(self, result: Clusters, name: str) -> None:
        self.name = name
        n_labels = int(result.ids.max(initial=-1)) + 1
        self.sizes = np.zeros(n_labels, np.int64)
        #: By label, the positions of its first and its last item among the side's `n_items`.
        self.first, self.last = np.full(n_labels, np.iinfo(np.int64).max), np.full(n_labels, -1)
        self.n_items = 0
        #: It is a part of an input that was cut at a time.
        self.is_part = False
        self.activity, self.ticks = Activity(n_labels), Ticks()
        #: The caller settles it, once all rows are added.
        self.period: Period | None = None
        #: The seconds of `period` that are long silences.
        self.paused = 0.0
        self.examples: dict[int, Any] = {}

    def count(self, labels: np.ndarray, weights: np.ndarray, seconds: np.ndarray) -> None:
        """`seconds` is NaN where there is no time."""
        np.add.at(self.sizes, labels, weights)
        positions = self.n_items + np.arange(len(labels))
        np.minimum.at(self.first, labels, positions)
        np.maximum.at(self.last, labels, positions)
        self.n_items += len(labels)
        self.activity.add(seconds, labels, weights)
        self.ticks.add(seconds)

    def note_examples(self, items: Sequence[Any], places: np.ndarray, labels: np.ndarray) -> None:
        """Each cluster keeps the first. `places` are those of the labelled rows among `items`."""
        firsts = first_rows(labels)[0]
        for label, at in zip(labels[firsts].tolist(), places[firsts].tolist(), strict=True):
            if label not in self.examples:
                self.examples[label] = items[at]

    def side(self) -> SideTotals:
        rows = int(self.sizes.sum())
        return SideTotals(self.name, rows, self.period, self.activity.start, self.activity.width)


class Compared:
    """Two sides and each cluster's change. `facts` has an example of each kind of row."""

    def __init__(self, facts: Facts, before: Gathered, after: Gathered, notes: list[str]) -> None:
        #: By label. The caller looks for them among `unchanged`.
        self.values: dict[int, list[ChangedValue]] = {}
        self.new_domains: list[NewDomain] = []
        self.shifts: dict[int, list[Shift]] = {}
        self.facts, self.before, self.after, self.notes = facts, before, after, list(notes)
        was, now = before.sizes, after.sizes
        timed = self._scale_by_time()
        self.by = "time" if timed else "share"
        #: An unchanged cluster has so many times its earlier rows.
        self.scale = timed or rates.scale_by_share(was, now)
        # Equal counts around a long silence are an outage, and no second run.
        repeats = rates.repeats(was, now) and not (after.is_part or after.paused)
        if repeats and rates.are_runs(was, now, self.scale, bool(timed)):
            self.by, self.scale = "count", 1.0
        if self.by == "share" and self.scale != now.sum() / was.sum():
            self.notes.append("Shares are measured against the median cluster, not the total")
        #: By label: the position of its change in `CHANGES`, and its score.
        self.kinds = rates.changes(was, now, self.scale)
        self.scores = rates.surprise(now, was + now, self.scale / (1 + self.scale))
        if self.by == "time" and before.activity.n_bins:
            self._note_stops()
        if repeats:
            self.kinds[was == now] = SAME

    def note_shifts(self, found: dict[int, list[Shift]]) -> None:
        """A cluster that is up or down stays so."""
        self.shifts = found
        for label, (strongest, *_) in found.items():
            if self.kinds[label] == SAME:
                self.kinds[label], self.scores[label] = SHIFTED, strongest.score

    def _scale_by_time(self) -> float | None:
        """Long silences are left out if BEFORE has one too, and fewer clusters move without them.
        One that only AFTER has is an outage."""
        before, after = self.before, self.after
        scale = _ratio_of_times(before.period, after.period)
        if not (scale and before.period and after.period and before.paused):
            return scale
        was, now = before.period.seconds - before.paused, after.period.seconds - after.paused
        n_moved = partial(rates.n_moved, before.sizes, after.sizes)
        if min(was, now) <= 0 or n_moved(now / was) >= n_moved(scale):
            return scale
        before.period = attrs.evolve(before.period, seconds=was)
        after.period = attrs.evolve(after.period, seconds=now)
        silent = periods.in_words(before.paused + after.paused)
        self.notes.append(f"Left out of the time: {silent} in which there are no rows")
        return now / was

    def _note_stops(self) -> None:
        """A steady cluster that has fallen silent is down, however late that was. Only the bins
        count in which the input has rows."""
        before, after = self.before.activity, self.after.activity
        was_on, is_on = (np.flatnonzero(side.overall()) for side in (before, after))
        silent = len(is_on) - (after.start + is_on * after.width).searchsorted(after.last, "right")
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = after.totals() * -np.log1p(-silent / len(is_on))
        fewer = self.after.sizes < self.before.sizes * self.scale
        unlikely = (silent >= _STOP_BINS) & (scores >= rates.threshold(len(scores)))
        for label in np.flatnonzero((self.kinds == SAME) & fewer & unlikely).tolist():
            gaps = (
                (rates.longest_gap(np.array(side.of(label))[bins]) + 2) * side.width
                for side, bins in [(before, was_on), (after, is_on[: -silent[label]])]
            )
            if silent[label] * after.width >= _STOP_GAPS * max(gaps):
                self.kinds[label], self.scores[label] = DOWN, scores[label]

    @cached_property
    def ranked(self) -> np.ndarray:
        """The clusters, the worst first: trouble that is new or up, the likeliest cause first;
        what else has come, and then what has gone, each by significance; the rest by size."""
        sizes = self.before.sizes + self.after.sizes
        same = self.kinds == SAME
        keys = -np.where(same, sizes, self.scores), np.isin(self.kinds, (GONE, DOWN))
        order = np.lexsort((self.after.first, *keys, -self._suspicion(), same))
        return order[sizes[order] > 0]

    def _suspicion(self) -> np.ndarray:
        """By label; minus infinity for all but trouble that is new or up."""
        facts, after, found = self.facts, self.after, np.full(len(self.kinds), -np.inf)
        trouble = facts.trouble[: len(found)]
        risen = np.isin(self.kinds, (NEW, UP)) & (trouble > 0)
        if not facts.of_events:
            return np.where(risen, trouble, found)
        labels = np.flatnonzero(risen | (self.kinds == NEW))
        times = after.activity.first[labels]
        labels = labels[np.lexsort((after.first[labels], times)[: 1 + np.isfinite(times).all()])]
        suspects = [
            causes.Suspect(self._example(at), facts.severity(at), facts.failure(at), first, last)
            for at, first, last in np.c_[labels, after.first[labels], after.last[labels]].tolist()
        ]
        usual = map(self._example, np.flatnonzero(self.before.sizes).tolist() if suspects else ())
        scores = causes.scores(suspects, after.n_items, usual, of_job=self.by == "count")
        found[labels] = [-np.inf if score is None else score for score in scores]
        return found

    @cached_property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.kinds[self.ranked], minlength=len(CHANGES))
        return dict(zip(CHANGES, counts.tolist(), strict=True))

    @property
    def comparable(self) -> np.ndarray:
        """The clusters that are large enough for their values to be compared."""
        return np.flatnonzero(np.minimum(self.before.sizes, self.after.sizes) >= LEAST_ROWS)

    @property
    def unchanged(self) -> np.ndarray:
        """Those of them that are the same."""
        return self.comparable[self.kinds[self.comparable] == SAME]

    def view(self, top: int | None) -> Comparison:
        """With at most `top` clusters in each list."""
        same = self.kinds[self.ranked] == SAME
        values = sorted(self.values, key=lambda label: -self.values[label][0].after)
        others = self.ranked[same & ~np.isin(self.ranked, values)]
        return Comparison(
            before=self.before.side(),
            after=self.after.side(),
            by=self.by,
            counts=self.counts,
            changed=self.describe(self.ranked[~same][:top].tolist()),
            with_values=self.describe(values[:top]),
            n_with_values=len(values),
            same=self.describe(others[:top].tolist()),
            notes=self.notes,
            metric=self.facts.metric,
            new_domains=self.new_domains[:top],
            n_new_domains=len(self.new_domains),
        )

    def describe(self, labels: list[int]) -> list[Change]:
        return list(map(self._describe, labels, self.facts.result.patterns_of(labels)))

    def _describe(self, label: int, pattern: str) -> Change:
        before, after = int(self.before.sizes[label]), int(self.after.sizes[label])
        return Change(
            id=label,
            change=CHANGES[self.kinds[label]],
            before=before,
            after=after,
            factor=after / (before * self.scale) if before else None,
            score=float(self.scores[label]),
            began=self._began(label),
            pattern=pattern,
            example=self._example(label),
            severity=self.facts.severity(label),
            failure=self.facts.failure(label),
            values=self.values.get(label, [])[:_MOST_VALUES],
            shifts=self.shifts.get(label, [])[:_MOST_VALUES],
            activity=(self.before.activity.of(label), self.after.activity.of(label)),
            name=self.facts.result.names.get(label),
        )

    def _example(self, label: int) -> str:
        return as_text((self.after if self.after.sizes[label] else self.before).examples[label])

    def _began(self, label: int) -> float | None:
        kind, activity, period = self.kinds[label], self.after.activity, self.after.period
        time = self.before.activity.last[label] if kind == GONE else activity.first[label]
        if kind in (SAME, SHIFTED) or not np.isfinite(time):
            return None
        if kind in (UP, DOWN) and period:
            usual = self.before.sizes[label] * self.scale / activity.n_bins
            onset = rates.onset(np.array(activity.of(label)), usual, rising=kind == UP)
            time = max(
                activity.start + onset * activity.width, time if kind == UP else period.first
            )
        return float(time)

    def table(self) -> dict[str, list[Any]]:
        """One row for each cluster, the worst first, as columns."""
        ids, facts = self.ranked, self.facts
        labels = ids.tolist()
        columns: dict[str, list[Any]] = {
            "cluster": labels,
            "change": [CHANGES[kind] for kind in self.kinds[ids].tolist()],
            "before": self.before.sizes[ids].tolist(),
            "after": self.after.sizes[ids].tolist(),
        }
        if self.after.period:
            columns["began"] = [t if t is None else stamp(t) for t in map(self._began, labels)]
        if facts.has_severity:
            columns["severity"] = list(map(facts.severity, labels))
        if has_view(facts.metric, Outcomes):
            columns["failure"] = list(map(facts.failure, labels))
        columns["pattern"] = facts.result.patterns_of(labels)
        columns |= table.names(facts.result, labels)
        columns["example"] = list(map(self._example, labels))
        found = (_remarks(self.shifts.get(at, []), self.values.get(at, [])) for at in labels)
        columns["values"] = ["; ".join(own[:_MOST_VALUES]) or None for own in found]
        return columns


def _remarks(moved: list[Shift], values: list[ChangedValue]) -> list[str]:
    return [*map(shifts.in_words, moved), *map(in_words, values)]


def in_words(value: ChangedValue) -> str:
    """`status=<*>: 503 is new (40 of 600)`."""
    name, now = f"{value.name}: " * bool(value.name), f"{value.after:,} of {value.of_after:,}"
    if value.change == "new":
        return f"{name}{value.value} is new ({now})"
    was = f"{value.before:,} of {value.of_before:,}"
    return f"{name}{value.value} has taken over ({now}; before, {was})"


def _ratio_of_times(before: Period | None, after: Period | None) -> float | None:
    if not (before and after and before.seconds and after.seconds):
        return None
    shared = min(before.last, after.last) - max(before.first, after.first)
    whole = max(before.last, after.last) - min(before.first, after.first)
    return 1.0 if shared > _SAME_PERIOD * whole else after.seconds / before.seconds
