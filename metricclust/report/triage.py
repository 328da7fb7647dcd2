"""One pass over labelled rows, chunk by chunk, that gathers what the views show."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.keys import as_keys
from metricclust._core.text import as_text
from metricclust.engine.assign import NOVEL
from metricclust.engine.clusters import Clusters
from metricclust.engine.dendrogram import Dendrogram
from metricclust.io.activity import Activity
from metricclust.io.clock import Clock
from metricclust.metrics.protocol import SEVERITIES, Metric, require_view
from metricclust.report import SORTS, bursts, heights
from metricclust.report.domain_index import DomainIndex
from metricclust.report.sightings import Seen, Sightings
from metricclust.report.slots import Slot, Slots, Value
from metricclust.report.tally import ClusterTally

#: How many distinct items, and values of a shown column, are held beyond one for each leader.
SPARE = 2_000_000
_TOP_VALUES = 5


@attrs.frozen
class Cluster:
    """What is known of one cluster. Its text is raw."""

    id: int
    size: int
    distinct: int
    representative: str
    pattern: str
    #: The pattern, unless there is only one member to describe.
    heading: str
    #: The commonest members, with their rows.
    members: list[tuple[str, int]]
    severity: str | None
    #: What went wrong, in a word or two.
    failure: str | None
    #: Seconds since 1970.
    first_seen: float | None
    last_seen: float | None
    #: For each shown column, its commonest values with their rows.
    context: dict[str, list[tuple[str, int]]]
    #: For each shown column, how many values it takes.
    n_values: dict[str, int]
    #: The pattern's `<*>`s that take few values.
    slots: list[Slot]
    #: What sets it apart from the other rows, the most telling first.
    traits: list[str]


def unit(metric: Metric) -> str:
    """What is counted. An event can be several rows."""
    return "event" if metric.takes == "event" else "row"


def gist(metric: Metric, text: str) -> str:
    """The part of an item in which its variants are shown to differ."""
    return metric.brief(metric.message(text))


class Triage:
    """Facts about the rows that were added, by cluster.

    `show` names the other columns to count. `values` looks inside the clusters: at what each `<*>`
    of a pattern takes, which costs a match for every line, and at each variant's own rows.
    """

    def __init__(self, result: Clusters, show: Iterable[str] = (), values: bool = False) -> None:
        self.result, self.metric = result, result.metric
        self.of_events = self.metric.takes == "event"
        self.has_severity = "severity" in self.metric.views
        self.is_text = True
        # Arrays are indexed by label, so that NOISE and NOVEL are their last two places.
        n_labels = int(np.max(result.ids, initial=-1)) + 3
        self.sizes = np.zeros(n_labels, np.int64)
        #: Rows that had no item to cluster; the caller counts them.
        self.unlabelled = 0
        #: The rows added are a model's leaders, each standing for the rows that followed it.
        self.stand_ins = False
        self.members = ClusterTally(result.n_leaders + SPARE, least=self.metric.counts_forms)
        self.context = {name: ClusterTally(result.n_leaders + SPARE) for name in show}
        self.activity = Activity(n_labels)
        #: The caller gives each file its own.
        self.clock = Clock()
        #: What was assumed in reading the times.
        self.remarks: set[str] = set()
        self.slots = Slots(result) if values and "slots" in self.metric.views else None
        self.sightings = Sightings(self.context, result.n_leaders + SPARE) if values else None
        #: Cells that differ from their items, as by a space. The caller notes them.
        self.spellings: dict[str, str] = {}
        self._worst, self._failures = np.full(n_labels, -1), dict[int, str]()

    def add(
        self,
        items: Sequence[Any],
        labels: Any,
        weights: Any = None,
        columns: Mapping[str, Sequence[Any]] | None = None,
        times: Sequence[Any] | None = None,
    ) -> None:
        """Count a chunk of rows. Items may carry their own times, unless `times` is given."""
        labels = np.asarray(labels, np.int64)
        weights = np.ones_like(labels) if weights is None else np.asarray(weights, np.int64)
        for derived in ("distinct", "domain_index", "gravity", "trouble", "bursts"):
            self.__dict__.pop(derived, None)
        np.add.at(self.sizes, labels, weights)
        identities = self._identities(items, labels)
        self.members.add(identities, items, labels, weights)
        cells = {name: list(map(as_text, (columns or {})[name])) for name in self.context}
        for name, tally in self.context.items():
            tally.add(zip(labels.tolist(), cells[name], strict=True), cells[name], labels, weights)
        if times is None and "time" in self.metric.views and not self.stand_ins:
            times = list(map(self.metric.stamp, items))
        seconds = None if times is None else self.clock.seconds(times)
        if seconds is not None:
            self.activity.add(seconds, labels, weights)
            self.remarks.update(filter(None, [self.clock.remark]))
        if self.has_severity or "outcome" in self.metric.views:
            self._judge(items, identities, labels)
        if self.sightings and (cells or seconds is not None):
            self.sightings.add(identities, np.arange(len(items)), weights, cells, seconds)
        if self.slots and self.sightings and not self.stand_ins:
            values, rows = self.slots.add(items, labels.tolist(), weights.tolist())
            self.sightings.add(values, np.array(rows, np.int64), weights, cells, seconds)

    def absorb(self, other: Triage) -> None:
        """Count the rows that another process has added, before any view is taken."""
        self.is_text &= other.is_text
        self.sizes += other.sizes
        self.spellings |= other.spellings
        self.members.absorb(other.members)
        for name, tally in self.context.items():
            tally.absorb(other.context[name])
        self.activity.absorb(other.activity)
        self.remarks |= other.remarks
        np.maximum(self._worst, other._worst, out=self._worst)
        self._failures |= {
            label: min(said, self._failures.get(label, said))
            for label, said in other._failures.items()
        }
        if self.slots and other.slots:
            self.slots.absorb(other.slots)
        if self.sightings and other.sightings:
            self.sightings.absorb(other.sightings)

    def _identities(self, items: Sequence[Any], labels: np.ndarray) -> Sequence[Hashable]:
        """What makes members distinct: text as typed, unless the metric counts forms."""
        self.is_text &= all(issubclass(kind, str) for kind in set(map(type, items)))
        if self.is_text and not self.metric.counts_forms:
            return items
        keys = as_keys(self.metric.fold(items))
        return keys or list(zip(labels.tolist(), map(as_text, items), strict=True))

    def _judge(
        self, items: Sequence[Any], identities: Sequence[Hashable], labels: np.ndarray
    ) -> None:
        """Note the worst severity and a failure of each cluster. One item of a kind tells."""
        metric, rows = (
            self.metric,
            list(dict(zip(identities, range(len(items)), strict=True)).values()),
        )
        for form, label in zip(
            metric.fold([items[at] for at in rows]), labels[rows].tolist(), strict=True
        ):
            if self.has_severity and (severity := metric.severity(form)):
                self._worst[label] = max(self._worst[label], SEVERITIES.index(severity))
            if "outcome" in metric.views and (failure := metric.failure(form)):
                self._failures[label] = min(failure, self._failures.get(label, failure))

    @cached_property
    def gravity(self) -> np.ndarray:
        """By label, a rank by severity, in which a failure is above the routine of any level."""
        ranks, failed = 2 * self._worst, list(self._failures)
        ranks[failed] = np.maximum(ranks[failed], 2 * SEVERITIES.index("NOTICE")) + 1
        return ranks

    @cached_property
    def trouble(self) -> np.ndarray:
        """Like `gravity`, but 0 for all that is routine."""
        return self.gravity * (self.gravity > 2 * SEVERITIES.index("NOTICE"))

    @cached_property
    def bursts(self) -> list[bursts.Burst]:
        """Those of trouble come first, and then the strongest."""
        return sorted(bursts.find(self.activity), key=lambda burst: -self.trouble[burst.cluster])

    @cached_property
    def distinct(self) -> np.ndarray:
        """Distinct members, by label; a lower bound if `members` is not complete."""
        n_labels = len(self.sizes)
        counted = np.bincount(self.members.labels % n_labels, minlength=n_labels)
        return np.maximum(counted, self.sizes > 0)

    @cached_property
    def tree(self) -> Dendrogram:
        return heights.taller(self.result)

    @cached_property
    def domain_index(self) -> DomainIndex:
        return DomainIndex(self.metric, self.members, len(self.sizes))

    def traits(self, label: int) -> list[str]:
        return self.result.traits_of(label) if "traits" in self.metric.views else []

    def severity(self, label: int) -> str | None:
        """The worst severity among a cluster's lines."""
        return SEVERITIES[self._worst[label]] if self._worst[label] >= 0 else None

    def failure(self, label: int) -> str | None:
        return self._failures.get(label)

    def seen(
        self,
        label: int,
        members: Sequence[Any],
        value: Value | None = None,
        most: int = _TOP_VALUES,
    ) -> Seen:
        """The facts of the rows of just these members, or of those with this value in a slot."""
        keys = [value] if value else self._identities(members, np.full(len(members), label))
        return self.sightings.of(keys, most) if self.sightings else Seen(None, None, {}, {})

    def ranked(self, sort: str) -> np.ndarray:
        """The clusters that have rows, in this order; ties go to the larger."""
        if sort not in SORTS:
            raise InputError(f"cannot sort by {sort!r}; choose from {', '.join(SORTS)}")
        if sort == "severity":
            require_view(self.metric, "severity", "sorting by severity")
        if sort == "first-seen" and not self.activity.n_bins:
            raise InputError("sorting by first-seen needs times, and no row has a time stamp")
        ids = np.flatnonzero(self.sizes[:NOVEL])
        ids = ids[np.argsort(-self.sizes[ids], kind="stable")]
        if sort == "size":
            return ids
        keys = {
            "distinct": -self.distinct,
            "severity": -self.gravity,
            "first-seen": self.activity.first,
        }
        return ids[np.argsort(keys[sort][ids], kind="stable")]

    def describe(self, ids: Iterable[int], members: int = 5) -> list[Cluster]:
        """These clusters, each with at most this many members."""
        labels = list(map(int, ids))
        names = self.result.representatives_of(labels), self.result.patterns_of(labels)
        return [self._describe(*each, members) for each in zip(labels, *names, strict=True)]

    def _describe(self, label: int, representative: Any, pattern: str, members: int) -> Cluster:
        timed = np.isfinite(self.activity.first[label])
        pattern = as_text(representative) if pattern == str(representative) else pattern
        commonest = [(as_text(item), n) for item, n in self.members.commonest(label, members)]
        alone = self.distinct[label] == len(commonest) == 1 and not self.metric.counts_forms
        return Cluster(
            id=label,
            size=int(self.sizes[label]),
            distinct=int(self.distinct[label]),
            representative=as_text(representative),
            pattern=pattern,
            heading=commonest[0][0] if alone else pattern,
            members=commonest,
            severity=self.severity(label),
            failure=self.failure(label),
            first_seen=float(self.activity.first[label]) if timed else None,
            last_seen=float(self.activity.last[label]) if timed else None,
            context={name: of.commonest(label, _TOP_VALUES) for name, of in self.context.items()},
            n_values={name: len(of.held_by(label)) for name, of in self.context.items()},
            slots=self.slots.of(label) if self.slots else [],
            traits=self.traits(label),
        )
