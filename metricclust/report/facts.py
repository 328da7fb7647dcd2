"""What the views show of each cluster: queries on the labelled rows, each run when first needed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import product
from operator import eq
from typing import Any

import attrs
import numpy as np

from metricclust._core.credentials import Redactor
from metricclust._core.errors import InputError
from metricclust._core.keys import as_keys
from metricclust._core.packed import take
from metricclust._core.tally import Tally, stable_order, unique
from metricclust._core.text import as_text
from metricclust._core.texts import Texts
from metricclust.engine.distinct import dedupe
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.predict import NOVEL
from metricclust.metrics.capabilities import (
    SEVERITIES,
    HostNames,
    Outcomes,
    Severities,
    SlotCaptures,
    Traits,
    display,
    has_view,
    offered,
    required,
)
from metricclust.metrics.protocol import Metric
from metricclust.report import SORTS, bursts, heights
from metricclust.report.slots import Slot, Slots, Value
from metricclust.rows.groups import GroupBy, Groups, extremes
from metricclust.rows.labelled import Labelled
from metricclust.rows.redacted import Redacted
from metricclust.times.activity import Activity

#: How many values of a shown column are held beyond one for each distinct item.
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
    #: What sets it apart from the other rows, the most informative first.
    traits: list[str]
    #: The name that a person gave it.
    name: str | None = None


@attrs.frozen
class RowFacts:
    """The facts of some rows, named as those of a `Cluster`."""

    first_seen: float | None
    last_seen: float | None
    context: dict[str, list[tuple[str, int]]]
    n_values: dict[str, int]


def unit(metric: Metric) -> str:
    """What is counted. An event can be several rows."""
    return "event" if metric.takes == "event" else "row"


def gist(metric: Metric, text: str) -> str:
    """The part of an item in which its variants are shown to differ."""
    shown = display(metric)
    return shown.brief(shown.message(shown.split_header(text, text)[1]))


class Facts:
    """Facts about some rows, by cluster.

    `values` looks at what each `<*>` of a pattern takes, which costs a pass over the lines. With
    `stand_ins`, the rows are a model's leaders, each standing for the rows that followed it.
    """

    def __init__(
        self, labelled: Labelled, values: bool = False, stand_ins: bool = False, reason: str = ""
    ) -> None:
        #: Why the metric was chosen, if the user named none.
        self.reason = reason
        self.labelled, self.rows, self.stand_ins = labelled, labelled.rows, stand_ins
        self.result, self.metric = labelled.clusters, labelled.clusters.metric
        self.of_events = self.metric.takes == "event"
        self.has_severity = has_view(self.metric, Severities)
        self.is_text = all(issubclass(kind, str) for kind in set(map(type, self.rows.items)))
        self._with_slots = bool(values and has_view(self.metric, SlotCaptures) and not stand_ins)
        # Arrays are indexed by label, so that NOISE and NOVEL are their last two places.
        self.sizes = np.zeros(int(np.max(self.result.ids, initial=-1)) + 3, np.int64)
        np.add.at(self.sizes, labelled.labels, self.rows.weights)
        #: Rows that had no item to cluster.
        self.unlabelled = self.rows.n_empty

    @cached_property
    def redacted(self) -> Facts:
        """For the views that people pass on. Rows that differed before still count apart."""
        rows = Redacted.of(self.rows, Redactor(self.result.credentials))
        # The model's examples are often these very items, and then need no second look.
        clean = rows.items is self.result.model.leaders.examples.items
        clusters = (
            self.result if clean and not self.result.model.decisions else self.result.redacted()
        )
        labelled = attrs.evolve(self.labelled, rows=rows, clusters=clusters)
        return Facts(labelled, self._with_slots, self.stand_ins, self.reason)

    @property
    def _plain_items(self) -> list[Any]:
        return self.rows.plain.items if isinstance(self.rows, Redacted) else self.rows.items

    @property
    def n_redacted(self) -> int:
        """The different credentials in all that has been looked at."""
        return len(self.rows.redactor.found) if isinstance(self.rows, Redacted) else 0

    @cached_property
    def _tally(self) -> tuple[list[Any], np.ndarray, np.ndarray, np.ndarray]:
        """The distinct members with their rows, the member of each of the rows' items, and each
        member's label. The texts of files are distinct already."""
        items, weights, labels = self.rows.items, self.rows.weights, self.labelled.labels
        if self.rows.input and self.is_text and not self.metric.counts_forms:
            return items, weights, np.arange(len(items)), labels.astype(np.int64)
        tally = Tally(self.metric.counts_forms)
        member_of, firsts = tally.count(self._identities(), items, weights)
        return tally.values, tally.counts, member_of, labels[firsts].astype(np.int64)

    def _identities(self) -> Sequence[Hashable]:
        """What makes members distinct: text as typed, unless the metric counts forms."""
        items = self._plain_items
        if self.is_text and not (self.metric.counts_forms and items):
            return items
        keys = as_keys(self.metric.fold(items))
        return keys or list(zip(self.labelled.labels.tolist(), map(as_text, items), strict=True))

    @cached_property
    def members(self) -> Groups:
        """The distinct items, by label."""
        values, counts, _, labels = self._tally
        return Groups(labels, values, counts, *extremes(labels, len(labels), None, None))

    @property
    def member_of(self) -> np.ndarray:
        """For each of the rows' items, its place among `members`."""
        return self._tally[2]

    @cached_property
    def _by_row(self) -> tuple[Activity, np.ndarray, np.ndarray, dict[str, Groups]]:
        """In one pass: the activity of clusters, and by member the first time, the last, and the
        values of each shown column."""
        activity, labels = Activity(len(self.sizes)), self.labelled.labels
        source, member_of = self.rows.input, self.member_of
        first, last = np.full((2, len(self.members)), np.nan)
        limit = len(self.members) + SPARE
        shown = {name: GroupBy(lambda found: found.heaviest(limit)) for name in self.rows.shown}
        for batch in () if self.stand_ins else self.rows.batches():
            members = member_of[batch.examples]
            if batch.times is not None:
                activity.add(seconds := batch.seconds, labels[batch.examples], batch.weights)
                np.fmin.at(first, members, seconds)
                np.fmax.at(last, members, seconds)
            for name, found in shown.items():
                found.add(Groups.of(members, batch.shown[name], batch.weights))
        context = {name: found.result() for name, found in shown.items()}
        for name, cells in context.items():
            unknown = source and source.has_fields and name not in source.layout.names
            if source and unknown and len(cells) and not Texts.of(cells.values).lengths().any():
                raise InputError(f"{source.title}: no column or field is called {name!r}")
        return activity, first, last, context

    @property
    def activity(self) -> Activity:
        return self._by_row[0]

    @property
    def members_first_seen(self) -> np.ndarray:
        """NaN where that is not known."""
        return self._by_row[1]

    @cached_property
    def context(self) -> dict[str, Groups]:
        """The values of each shown column, by label."""
        return {
            name: attrs.evolve(
                Groups.of(self.members.owners[of.owners], Texts.of(of.values).coded(), of.counts),
                complete=of.complete,
            )
            for name, of in self._by_row[3].items()
        }

    @property
    def remarks(self) -> list[str]:
        """What was assumed in reading the rows, and what was left out."""
        return self.rows.notes() if self.activity else []

    @cached_property
    def slots(self) -> Slots | None:
        if not self._with_slots:
            return None
        return Slots(self.result, self.labelled.batches("reading"), self.sizes, self.rows.shown)

    @cached_property
    def _verdicts(self) -> tuple[np.ndarray, dict[int, str]]:
        """By label: the worst severity, and a failure."""
        metric, worst, failures = self.metric, np.full(len(self.sizes), -1), dict[int, str]()
        levels, outcomes = offered(metric, Severities), offered(metric, Outcomes)
        forms = metric.fold(self.members.values) if (levels or outcomes) and self.members else []
        for form, label in zip(forms, self.members.owners.tolist(), strict=False):
            if levels and (severity := levels.severity(form)):
                worst[label] = max(worst[label], SEVERITIES.index(severity))
            if outcomes and (failure := outcomes.failure(form)):
                failures[label] = min(failure, failures.get(label, failure))
        return worst, failures

    @cached_property
    def gravity(self) -> np.ndarray:
        """By label, a rank by severity, in which a failure is above the routine of any level."""
        ranks, failed = 2 * self._verdicts[0], list(self._verdicts[1])
        ranks[failed] = np.maximum(ranks[failed], 2 * SEVERITIES.index("NOTICE")) + 1
        return ranks

    @cached_property
    def trouble(self) -> np.ndarray:
        """Like `gravity`, but 0 for all that is routine."""
        return self.gravity * (self.gravity > 2 * SEVERITIES.index("NOTICE"))

    @cached_property
    def bursts(self) -> list[bursts.Burst]:
        """Those of trouble come first, and then the strongest."""
        labels, batches = self.labelled.labels, self.rows.batches
        found = bursts.find(
            self.activity, lambda: ((b.seconds, labels[b.examples], b.weights) for b in batches())
        )
        return sorted(found, key=lambda burst: -self.trouble[burst.cluster])

    @cached_property
    def distinct(self) -> np.ndarray:
        """Distinct members, by label."""
        return np.bincount(self.members.owners % len(self.sizes), minlength=len(self.sizes))

    @cached_property
    def tree(self) -> Dendrogram:
        return heights.taller(self.result)

    @cached_property
    def domain_index(self) -> DomainIndex:
        return DomainIndex(self.metric, self.members, len(self.sizes))

    def distances_of(self, members: np.ndarray) -> np.ndarray:
        """From the members at these places to their representatives."""
        found = np.full(len(self.members), np.nan)
        if self.labelled.distances is not None:
            found[self.member_of] = self.labelled.distances
        if len(rest := members[np.isnan(found[members])]):
            items, labels = take(self.members.values, rest), self.members.owners[rest]
            found[rest] = self.result.to_representatives(items, labels)
        return found[members]

    def traits(self, label: int) -> list[str]:
        return self.result.traits_of(label) if has_view(self.metric, Traits) else []

    def severity(self, label: int) -> str | None:
        """The worst severity among a cluster's lines."""
        return SEVERITIES[worst] if (worst := self._verdicts[0][label]) >= 0 else None

    def failure(self, label: int) -> str | None:
        return self._verdicts[1].get(label)

    def seen(self, members: list[int], value: Value | None = None) -> RowFacts:
        """The facts of the rows of the members at these places, or of those with a slot's value."""
        _, firsts, lasts, context = self._by_row
        if value and self.slots:
            number, first, last = self.slots.seen(value)
            members, context = [number], self.slots.context
        else:
            first, last = np.fmin.reduce(firsts[members]), np.fmax.reduce(lasts[members])
        counts = {name: Counter[str]() for name in context}
        for name, member in product(context, members):
            counts[name].update(dict(context[name].pairs_of(member)))
        ranked = {
            n: sorted(c.items(), key=lambda p: (-p[1], p[0]))[:_TOP_VALUES]
            for n, c in counts.items()
        }
        n_values = {name: len(values) for name, values in counts.items()}
        if np.isnan(first):
            return RowFacts(None, None, ranked, n_values)
        return RowFacts(float(first), float(last), ranked, n_values)

    def ranked(self, sort: str) -> np.ndarray:
        """The clusters that have rows, in this order; ties go to the larger."""
        if sort not in SORTS:
            raise InputError(f"cannot sort by {sort!r}; choose from {', '.join(SORTS)}")
        if sort == "severity":
            required(self.metric, Severities, "sorting by severity")
        if sort == "first-seen" and not self.activity.n_bins:
            raise InputError("sorting by first-seen needs times, and no row has a time stamp")
        ids = np.flatnonzero(self.sizes[:NOVEL])
        ids = ids[stable_order(-self.sizes[ids])]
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
            name=self.result.names.get(label),
        )


class DomainIndex:
    def __init__(self, metric: Metric, members: Groups, n_labels: int) -> None:
        hosts = required(metric, HostNames, "rolling up by domain")
        self._members = members
        domains = hosts.registered_domains(members.values)
        #: The domains, and for each member the position of its own among them.
        self.names, self.domain_of, *_ = dedupe(domains, compact=True)
        #: Whether each member is its domain.
        self.is_bare = np.fromiter(map(eq, domains, members.values), bool, len(domains))
        clustered, base = members.owners >= 0, len(self.names)
        pairs = unique(members.owners[clustered] * base + self.domain_of[clustered])
        self.clusters_per_domain = np.bincount(pairs % base, minlength=base)
        self.domains_per_cluster = np.bincount(pairs // base, minlength=n_labels)

    def of(self, label: int) -> list[tuple[str, int]]:
        """One cluster's domains with their rows, heaviest first."""
        rows = Counter[str]()
        for at in self._members.held_by(label).tolist():
            rows[self.names[self.domain_of[at]]] += int(self._members.counts[at])
        return sorted(rows.items(), key=lambda pair: (-pair[1], pair[0]))
