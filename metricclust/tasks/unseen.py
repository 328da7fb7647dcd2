"""Registered domains that earlier rows did not have. A look-alike joins the cluster of the domain
that it imitates, so the clusters alone would hide it."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from metricclust._core.packed import take
from metricclust._core.tally import numbered
from metricclust._core.texts import Coded
from metricclust.distributed.runtime import Runtime
from metricclust.engine.model.clusters import Clusters
from metricclust.metrics.capabilities import HostNames, Matching, has_view, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.report.new_domains import NewDomain
from metricclust.rows.labelled import LabelledBatch
from metricclust.tasks.match import SIMILAR, by_rules
from metricclust.tasks.sides import Side

#: Imitations are looked for of so many known domains, the most used first.
_MOST_IMITATED = 2000


class KnownDomains:
    """The registered domains of some items, which come with their counts and their labels."""

    def __init__(
        self, metric: Metric, items: Sequence[Any], counts: np.ndarray, labels: np.ndarray
    ) -> None:
        self._metric, self._rows = metric, Counter[str]()
        pairs = Counter[tuple[int, str]]()
        each = zip(_domains(metric, items), counts.tolist(), labels.tolist(), strict=True)
        for domain, count, label in each:
            if domain and count:
                self._rows[domain] += count
                pairs[label, domain] += count
        #: Each cluster's commonest domain.
        self._of_cluster = dict(sorted(pairs, key=lambda pair: (pairs[pair], pair[1])))
        self._imitated = sorted(self._rows, key=lambda d: (-self._rows[d], d))[:_MOST_IMITATED]
        self._rules = with_defaults(metric, Matching).watchlist(self._imitated)

    @staticmethod
    def apply_to(metric: Metric) -> bool:
        """Whether the metric has domains, and rules by which one imitates another."""
        return has_view(metric, HostNames) and hasattr(metric, "watchlist")

    @classmethod
    def of_model(cls, clusters: Clusters) -> "KnownDomains | None":
        """None also with a radius, as the model has then kept only some of its domains."""
        if not cls.apply_to(clusters.metric) or clusters.model.leaders.radius:
            return None
        known = clusters.leader_items, clusters.leader_counts, clusters.leader_labels
        return cls(clusters.metric, *known)

    def new(self, items: Sequence[Any], counts: np.ndarray, labels: np.ndarray) -> list[NewDomain]:
        """The domains of these items that are not known, the likeliest imitations first."""
        rows, fits = Counter[str](), dict[str, str]()
        each = zip(_domains(self._metric, items), counts.tolist(), labels.tolist(), strict=True)
        for domain, count, label in each:
            if domain and count and domain not in self._rows:
                rows[domain] += count
                if label >= 0 and (near := self._of_cluster.get(label)):
                    fits[domain] = min(near, fits.get(domain, near))
        if not (rows and self._rules):
            return []
        hits = by_rules(self._rules, self._imitated, list(rows), self._metric, None, Runtime())
        found = [
            NewDomain(domain, rows[domain], self._imitated[at], reason)
            if reason
            else NewDomain(
                domain, rows[domain], fits.get(domain), SIMILAR if domain in fits else None
            )
            for domain, at, reason in zip(rows, hits[0].tolist(), hits[2], strict=True)
        ]
        order = [*getattr(self._rules, "reasons", ()), SIMILAR, None]
        return sorted(found, key=lambda each: (order.index(each.reason), -each.rows, each.domain))

    def column(self, found: LabelledBatch, learn: bool) -> Coded:
        """For each item whose domain is new, a sentence that says so. With `learn`, only the first
        item of each domain gets one, and the domain is then known."""
        used, places = numbered(found.batch.examples)
        items, labels = take(found.examples, used), np.empty(len(used), np.int64)
        labels[places] = found.labels
        new = self.new(items, np.ones(len(used), np.int64), labels)
        codes = places_among(new, self._metric, items)[places]
        if learn:
            firsts = np.unique(codes, return_index=True)[1]
            codes[np.setdiff1d(np.arange(len(codes)), firsts)] = -1
            self._rows.update(each.domain for each in new)
        return Coded([each.in_words() for each in new], codes)


def _domains(metric: Metric, items: Sequence[Any]) -> list[str | None]:
    """None for an address, or a name of one label."""
    found = with_defaults(metric, HostNames).registered_domains(items)
    return [domain if "." in domain and "/" not in domain else None for domain in found]


def places_among(new: Sequence[NewDomain], metric: Metric, items: Sequence[Any]) -> np.ndarray:
    """The place of each item's domain among the new ones, or -1."""
    position: dict[str | None, int] = {each.domain: at for at, each in enumerate(new)}
    return np.array([position.get(each, -1) for each in _domains(metric, items)], np.int64)


def column(clusters: Clusters, learn: bool = False) -> Callable[[LabelledBatch], Coded] | None:
    """What a watch writes of new domains, if this model knows its own."""
    known = KnownDomains.of_model(clusters)
    return partial(known.column, learn=learn) if known else None


def between(before: Side | Clusters, after: Side) -> list[NewDomain]:
    """The new domains of a comparison whose sides have their labels."""
    if not KnownDomains.apply_to(metric := after.rows.metric):
        return []
    if isinstance(before, Side):
        known: KnownDomains | None = KnownDomains(metric, *_counted(before))
    else:
        known = KnownDomains.of_model(before)
    return known.new(*_counted(after)) if known else []


def _counted(side: Side) -> tuple[list[Any], np.ndarray, np.ndarray]:
    counts = np.zeros(len(side.rows.items), np.int64)
    for batch, _, own in side.batches():
        np.add.at(counts, batch.examples, batch.weights * own)
    return side.rows.items, counts, side.labels
