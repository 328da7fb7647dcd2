"""One pass over labelled rows, chunk by chunk, that gathers what the views show."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.keys import all_keys
from metricclust._core.text import as_text
from metricclust.engine.assign import NOVEL
from metricclust.metrics.log import fields
from metricclust.report import SORTS, heights
from metricclust.report.activity import Activity, seconds
from metricclust.report.domains import DomainIndex
from metricclust.report.slots import Slot, Slots
from metricclust.report.tally import Tally

if TYPE_CHECKING:
    from metricclust.clustering import Clustering
    from metricclust.engine.dendrogram import Dendrogram

NOISE = -1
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
    #: The commonest members, with their rows.
    members: list[tuple[str, int]]
    severity: str | None
    #: Seconds since 1970.
    first_seen: float | None
    last_seen: float | None
    #: For each shown column, its commonest values with their rows.
    context: dict[str, list[tuple[str, int]]]
    #: For each shown column, how many values it takes.
    n_values: dict[str, int]
    #: The pattern's `<*>`s that take few values.
    slots: list[Slot]

    def heading(self, is_log: bool) -> str:
        """The pattern, unless there is only one member to describe."""
        alone = self.distinct == len(self.members) == 1 and not is_log
        return self.members[0][0] if alone else self.pattern


class Triage:
    """Facts about the rows that were added, by cluster.

    `show` names the other columns to count. `values` asks for what each `<*>` of a log pattern
    takes, at the cost of a match for every line.
    """

    def __init__(self, result: Clustering, show: Iterable[str] = (), values: bool = False) -> None:
        self.result = result
        self.is_log = result.metric.name == "log"
        self.is_dns = result.metric.name in ("dns", "dns-shape")
        self.is_text = True
        # Arrays are indexed by label, so that NOISE and NOVEL are their last two places.
        n_labels = int(np.max(result.ids, initial=-1)) + 3
        self.sizes = np.zeros(n_labels, np.int64)
        #: Rows that had no item to cluster; the caller counts them.
        self.unlabelled = 0
        #: The rows added are a model's leaders, each standing for the rows that followed it.
        self.stand_ins = False
        self.members = Tally(result.n_leaders + SPARE)
        self.context = {name: Tally(result.n_leaders + SPARE) for name in show}
        self.activity = Activity(n_labels)
        self.slots = Slots(result) if values and self.is_log else None
        self._worst = np.full(n_labels, -1)

    def add(
        self,
        items: Sequence[Any],
        labels: Any,
        weights: Any = None,
        columns: Mapping[str, Sequence[Any]] | None = None,
        times: Sequence[Any] | None = None,
    ) -> None:
        """Count a chunk of rows. A log's lines carry their own times, unless `times` is given."""
        labels = np.asarray(labels, np.int64)
        weights = np.ones_like(labels) if weights is None else np.asarray(weights, np.int64)
        for derived in ("distinct", "domain_index"):
            self.__dict__.pop(derived, None)
        np.add.at(self.sizes, labels, weights)
        identities = self._identities(items, labels)
        self.members.add(identities, items, labels, weights)
        for name, tally in self.context.items():
            cells = list(map(as_text, (columns or {})[name]))
            tally.add(zip(labels.tolist(), cells, strict=True), cells, labels, weights)
        if times is not None or (self.is_log and not self.stand_ins):
            self.activity.add(seconds(items if times is None else times), labels, weights)
        if self.is_log:
            np.maximum.at(self._worst, labels, self._severity_ranks(items, identities))
        if self.slots and not self.stand_ins:
            self.slots.add(items, labels.tolist(), weights.tolist())

    def absorb(self, other: Triage) -> None:
        """Count the rows that another process has added, before any view is taken."""
        self.is_text &= other.is_text
        self.sizes += other.sizes
        self.unlabelled += other.unlabelled
        self.members.absorb(other.members)
        for name, tally in self.context.items():
            tally.absorb(other.context[name])
        self.activity.absorb(other.activity)
        np.maximum(self._worst, other._worst, out=self._worst)
        if self.slots and other.slots:
            self.slots.absorb(other.slots)

    def _identities(self, items: Sequence[Any], labels: np.ndarray) -> Sequence[Hashable]:
        """What makes members distinct: text as typed, but log lines less their numbers and ids."""
        self.is_text &= all(issubclass(kind, str) for kind in set(map(type, items)))
        if self.is_text and not self.is_log:
            return items
        forms = self.result.metric.fold(items)
        return (
            forms
            if all_keys(forms)
            else list(zip(labels.tolist(), map(as_text, items), strict=True))
        )

    def _severity_ranks(self, lines: Sequence[str], forms: Sequence[Hashable]) -> np.ndarray:
        """One line of a form tells, unless the level is a number (`<3>`) or may be masked."""
        ranks = {None: -1} | {name: rank for rank, name in enumerate(fields.SEVERITIES)}
        masked = self.result.metric.masks  # type: ignore[attr-defined]
        keys = lines if masked else list(zip(forms, (line[:5] for line in lines), strict=True))
        examples = dict(zip(keys, lines, strict=True))
        rank_of = {key: ranks[fields.severity(line)] for key, line in examples.items()}
        return np.array([rank_of[key] for key in keys], int)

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
        return DomainIndex(self)

    def severity(self, label: int) -> str | None:
        """The worst severity among a cluster's lines."""
        return fields.SEVERITIES[self._worst[label]] if self._worst[label] >= 0 else None

    def ranked(self, sort: str) -> np.ndarray:
        """The clusters that have rows, in this order; ties go to the larger."""
        if sort not in SORTS:
            raise InputError(f"cannot sort by {sort!r}; choose from {', '.join(SORTS)}")
        if sort == "severity" and not self.is_log:
            raise InputError("sorting by severity needs the metric log")
        if sort == "first-seen" and not self.activity.n_bins:
            raise InputError("sorting by first-seen needs times, and no row has a time stamp")
        ids = np.flatnonzero(self.sizes[:NOVEL])
        ids = ids[np.argsort(-self.sizes[ids], kind="stable")]
        if sort == "size":
            return ids
        keys = {
            "distinct": -self.distinct,
            "severity": -self._worst,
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
        return Cluster(
            id=label,
            size=int(self.sizes[label]),
            distinct=int(self.distinct[label]),
            representative=as_text(representative),
            pattern=as_text(representative) if pattern == str(representative) else pattern,
            members=[(as_text(item), n) for item, n in self.members.commonest(label, members)],
            severity=self.severity(label),
            first_seen=float(self.activity.first[label]) if timed else None,
            last_seen=float(self.activity.last[label]) if timed else None,
            context={name: of.commonest(label, _TOP_VALUES) for name, of in self.context.items()},
            n_values={name: len(of.positions(label)) for name, of in self.context.items()},
            slots=self.slots.of(label) if self.slots else [],
        )
