"""Clusters of host names, rolled up by the domain that someone registered."""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

import attrs
import numpy as np

from metricclust._core.errors import InputError

if TYPE_CHECKING:
    from metricclust.report.triage import Cluster, Triage

_PARTS_SHOWN = 6


@attrs.frozen
class Domain:
    name: str
    size: int
    distinct: int
    n_clusters: int
    #: Its heaviest clusters: what stands for each, and its rows under this domain.
    families: list[tuple[str, int]]
    n_families: int


@attrs.frozen
class Spanning:
    """A cluster with members under several domains: look-alikes, or one owner's many domains."""

    cluster: Cluster
    n_domains: int
    #: The heaviest domains, with their rows in this cluster.
    domains: list[tuple[str, int]]


@attrs.frozen(repr=False)
class Domains:
    """The first of `n_domains` domains and of `n_spanning` clusters."""

    domains: list[Domain]
    spanning: list[Spanning]
    n_domains: int
    n_spanning: int

    def __repr__(self) -> str:
        from metricclust.report import terminal

        return terminal.render(terminal.domain_lines(self))


class DomainIndex:
    """The registered domain of every distinct name in a triage."""

    def __init__(self, triage: Triage) -> None:
        if not triage.is_dns:
            raise InputError("rolling up by domain needs the metric dns or dns-shape")
        self._triage, members = triage, triage.members
        registered = triage.result.metric.registered_domain  # type: ignore[attr-defined]
        numbers: dict[str, int] = {}
        self._domain_of = np.array(
            [numbers.setdefault(registered(name), len(numbers)) for name in members.values], int
        )
        self._names = list(numbers)
        clustered = members.labels >= 0
        base = len(self._names)
        pairs = np.unique(members.labels[clustered] * base + self._domain_of[clustered])
        self._clusters_per_domain = np.bincount(pairs % base, minlength=base)
        self.domains_per_cluster = np.bincount(pairs // base, minlength=len(triage.sizes))

    def of(self, label: int) -> list[tuple[str, int]]:
        """One cluster's domains with their rows, heaviest first."""
        members, rows = self._triage.members, Counter[str]()
        for at in members.positions(label).tolist():
            rows[self._names[self._domain_of[at]]] += int(members.counts[at])
        return _heaviest(rows)

    def roll_up(self, top: int | None) -> Domains:
        triage = self._triage
        sizes = np.bincount(self._domain_of, triage.members.counts).astype(np.int64)
        order = np.argsort(self._domain_of, kind="stable")
        starts = self._domain_of[order].searchsorted(np.arange(len(sizes) + 1))
        ranked = zip((-sizes).tolist(), self._names, range(len(sizes)), strict=True)
        first = heapq.nsmallest(len(sizes) if top is None else top, ranked)
        domains = [self._describe(at, order[starts[at] : starts[at + 1]]) for _, _, at in first]

        ids = triage.ranked("size")
        ids = ids[self.domains_per_cluster[ids] > 1]
        spanning = [
            Spanning(cluster, len(found := self.of(cluster.id)), found[:_PARTS_SHOWN])
            for cluster in triage.describe(ids[:top])
        ]
        return Domains(domains, spanning, len(sizes), len(ids))

    def _describe(self, domain: int, positions: np.ndarray) -> Domain:
        members = self._triage.members
        families = defaultdict(list)
        for at, label in zip(positions.tolist(), members.labels[positions].tolist(), strict=True):
            # Each name that is in no cluster stands alone.
            families[label if label >= 0 else ~at].append(at)
        ranked = heapq.nsmallest(
            _PARTS_SHOWN,
            (
                (-int(members.counts[family].sum()), min(members.values[at] for at in family), key)
                for key, family in families.items()
            ),
        )
        shown = [(self._pattern(families[key]) or first, -rows) for rows, first, key in ranked]
        size, n_clusters = members.counts[positions].sum(), self._clusters_per_domain[domain]
        name = self._names[domain]
        return Domain(name, int(size), len(positions), int(n_clusters), shown, len(families))

    def _pattern(self, family: list[int]) -> str | None:
        """Of these members alone, as their cluster may reach into other domains."""
        if len(family) == 1:
            return None
        members, metric = self._triage.members, self._triage.result.metric
        keys = metric.prepare(metric.fold([members.values[at] for at in family]))
        return metric.pattern(keys, members.counts[family])


def _heaviest(rows: Counter[str]) -> list[tuple[str, int]]:
    return sorted(rows.items(), key=lambda pair: (-pair[1], pair[0]))
