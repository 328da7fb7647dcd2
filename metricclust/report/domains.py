"""Clusters of host names, rolled up by the domain that someone registered."""

from __future__ import annotations

import heapq
from collections import defaultdict

import attrs
import numpy as np

from metricclust.report.facts import Cluster, Facts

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


@attrs.frozen
class Domains:
    """The first of `n_domains` domains and of `n_spanning` clusters."""

    domains: list[Domain]
    spanning: list[Spanning]
    n_domains: int
    n_spanning: int


def roll_up(facts: Facts, top: int | None, sort: str = "size") -> Domains:
    index, ids = facts.domain_index, facts.ranked(sort)
    sizes = np.bincount(index.domain_of, facts.members.counts).astype(np.int64)
    order = np.argsort(index.domain_of, kind="stable")
    starts = index.domain_of[order].searchsorted(np.arange(len(sizes) + 1))
    keys = _sort_keys(facts, sort).tolist()
    ranked = zip(keys, (-sizes).tolist(), index.names, range(len(sizes)), strict=True)
    first = heapq.nsmallest(len(sizes) if top is None else top, ranked)
    domains = [_describe(facts, at, order[starts[at] : starts[at + 1]]) for *_, at in first]

    ids = ids[index.domains_per_cluster[ids] > 1]
    spanning = [
        Spanning(cluster, len(found := index.of(cluster.id)), found[:_PARTS_SHOWN])
        for cluster in facts.describe(ids[:top])
    ]
    return Domains(domains, spanning, len(sizes), len(ids))


def _sort_keys(facts: Facts, sort: str) -> np.ndarray:
    """For each domain, what orders it before its size does."""
    domain_of = facts.domain_index.domain_of
    if sort == "distinct":
        return -np.bincount(domain_of)
    keys = np.full(len(facts.domain_index.names), np.inf)
    if sort == "first-seen":
        np.fmin.at(keys, domain_of, facts.members_first_seen)
    return keys


def _describe(facts: Facts, domain: int, positions: np.ndarray) -> Domain:
    members, index = facts.members, facts.domain_index
    families = defaultdict(list)
    for at, label in zip(positions.tolist(), members.owners[positions].tolist(), strict=True):
        # Each name that is in no cluster stands alone.
        families[label if label >= 0 else ~at].append(at)
    ranked = heapq.nsmallest(
        _PARTS_SHOWN,
        (
            (-int(members.counts[family].sum()), min(members.values[at] for at in family), key)
            for key, family in families.items()
        ),
    )
    shown = [(_pattern(facts, families[key]) or first, -rows) for rows, first, key in ranked]
    size, n_clusters = members.counts[positions].sum(), index.clusters_per_domain[domain]
    name = index.names[domain]
    return Domain(name, int(size), len(positions), int(n_clusters), shown, len(families))


def _pattern(facts: Facts, family: list[int]) -> str | None:
    """Of these members alone, as their cluster may reach into other domains."""
    if len(family) == 1:
        return None
    members, metric = facts.members, facts.metric
    keys = metric.prepare(metric.fold([members.values[at] for at in family]))
    return metric.pattern(keys, members.counts[family])
