"""The odd ones: the smallest clusters, and the rare variants that large clusters hide."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.text import as_text
from metricclust.engine.model import judging
from metricclust.engine.model.predict import NOISE, NOVEL
from metricclust.metrics.capabilities import display
from metricclust.metrics.protocol import Metric
from metricclust.report.bursts import Burst
from metricclust.report.facts import Cluster, Facts, RowFacts
from metricclust.report.slots import Value

#: A variant is rare if its cluster's commonest has at least this many times its rows.
RATIO = 10
_VARIANTS_SHOWN = 20
_ALARM = re.compile(r"error|fatal|fail|critical|panic|exception|denied|refused", re.IGNORECASE)

#: A text and its rows.
Counted = tuple[str, int]


class _Variant(NamedTuple):
    example: Any
    size: int
    #: Its rows are those of the members at these places, or else those with this value.
    members: list[int]
    value: Value | None = None


@attrs.frozen
class Odd:
    """A cluster, its usual member, and the first of its `n_variants` rare ones, with rows."""

    cluster: Cluster
    usual: Counted
    variants: list[Counted]
    n_variants: int
    #: For each of `variants`, the times and the shown values of its own rows.
    seen: list[RowFacts]


@attrs.frozen
class Strays:
    """The commonest of the `distinct` items that are novel, or of those that are noise."""

    name: str
    members: list[Counted]
    distinct: int


class Misfit(NamedTuple):
    """An item that is hardly nearer to its own cluster than to another."""

    item: str
    cluster: int
    silhouette: float


@attrs.frozen
class Rare:
    """The first of `n_odd` clusters with rare variants, and the smallest of `n_clusters`."""

    odd: list[Odd]
    smallest: list[Cluster]
    strays: list[Strays]
    n_odd: int
    n_clusters: int
    #: How many clusters are no larger than the last of `smallest`.
    n_as_small: int
    metric: Metric
    #: The first of `n_bursts` bursts, each with its cluster.
    bursts: list[tuple[Cluster, Burst]]
    n_bursts: int
    #: The first of `n_misfits` items with a low silhouette, the lowest first.
    misfits: list[Misfit] = attrs.Factory(list)
    n_misfits: int = 0
    #: How many distinct items were looked at for that, if not all.
    sampled: int | None = None


def find(facts: Facts, top: int | None, misfits: bool = False) -> Rare:
    """The sharpest contrasts with the usual member come first; in logs, alarming ones do."""
    ranked = _event_ranking(facts) if facts.of_events else _ranking(facts)
    odd = []
    for cluster in facts.describe(ranked[:top]):
        (usual, commonest), variants = _variants(facts, cluster.id)
        first = variants[:_VARIANTS_SHOWN]
        shown = [(as_text(each.example), each.size) for each in first]
        seen = [facts.seen(each.members, each.value) for each in first]
        odd.append(Odd(cluster, (as_text(usual), commonest), shown, len(variants), seen))

    ids = facts.ranked("severity" if facts.has_severity else "size")
    ids = ids[np.argsort(facts.sizes[ids], kind="stable")]
    smallest = facts.describe(ids[:top])
    n_as_small = int((facts.sizes[ids] <= smallest[-1].size).sum()) if smallest else 0

    strays = []
    for label, name in ((NOVEL, "Novel"), (NOISE, "Noise")):
        if distinct := len(facts.members.held_by(label)):
            pairs = facts.members.commonest(label, distinct if top is None else top)
            strays.append(Strays(name, [(as_text(item), n) for item, n in pairs], distinct))
    counts, bursts = (len(ranked), len(ids), n_as_small), facts.bursts[:top]
    bursting = list(zip(facts.describe(each.cluster for each in bursts), bursts, strict=True))
    found = Rare(odd, smallest, strays, *counts, facts.metric, bursting, len(facts.bursts))
    return _with_misfits(found, facts, top) if misfits and not facts.of_events else found


def _with_misfits(found: Rare, facts: Facts, top: int | None) -> Rare:
    model = facts.result.model
    if facts.sizes.sum() != model.leaders.counts.sum():  # The leaders are not of these rows alone.
        return found
    at, scores, n = judging.misfits(model, facts.result.runtime.distances(model.leaders.space))
    items, labels = map(as_text, model.leaders.examples(at[:top])), model.labels[at].tolist()
    worst = list(map(Misfit, items, labels, scores.tolist()))
    sampled = n if 0 < n < len(model.labels) else None
    return attrs.evolve(found, misfits=worst, n_misfits=len(at), sampled=sampled)


def is_rare(count: int, commonest: int) -> bool:
    return count * RATIO <= commonest


def rare_values(cluster: Cluster) -> list[str]:
    """The values that a `<*>` of the cluster's pattern seldom takes."""
    return [value for slot in cluster.slots for value, _ in _rare_among(slot.values)]


def _rare_among(pairs: list[Counted]) -> list[Counted]:
    commonest = max(count for _, count in pairs)
    return [pair for pair in pairs if is_rare(pair[1], commonest)]


def _ranking(facts: Facts) -> list[int]:
    clustered = facts.members.owners >= 0
    labels, counts = facts.members.owners[clustered], facts.members.counts[clustered]
    commonest = np.zeros_like(facts.sizes)
    np.maximum.at(commonest, labels, counts)
    seldom = counts * RATIO <= commonest[labels]
    n_rare, rows = np.bincount(labels[seldom]), np.bincount(labels[seldom], counts[seldom])
    ids = np.flatnonzero(n_rare)
    return ids[np.argsort(rows[ids] / n_rare[ids] / commonest[ids], kind="stable")].tolist()


def _event_ranking(facts: Facts) -> list[int]:
    ranks = {}
    for label in np.flatnonzero(facts.sizes[:NOVEL] > RATIO).tolist():
        if not len(facts.members.held_by(label)):
            continue
        (usual, commonest), variants = _variants(facts, label)
        if variants:
            line, strays = variants[0].example, sum(each.size for each in variants)
            # At distance 0, two lines differ only in their headers or in what often varies.
            alike = facts.metric(line, usual) == 0
            ranks[label] = (not _alarms(line, usual), alike, strays / commonest)
    return sorted(ranks, key=ranks.__getitem__)


def _variants(facts: Facts, label: int) -> tuple[Counted, list[_Variant]]:
    """A cluster's usual member, and its rare ones; in logs, also a line for each rare value."""
    places = facts.members.ranked(label)
    members = [(facts.members.values[at], int(facts.members.counts[at])) for at in places]
    if not facts.of_events:
        found = [_Variant(*pair, [at]) for pair, at in zip(members, places, strict=True)]
        seldom = (each for each in found if is_rare(each.size, members[0][1]))
        return members[0], sorted(seldom, key=lambda each: each.size)

    # Which thread wrote a line makes no variant of it.
    forms = facts.metric.fold([display(facts.metric).message(line) for line, _ in members])
    examples: dict[str, str] = {}
    counts, worded = Counter[str](), defaultdict[str, list[int]](list)
    for form, (line, count), at in zip(forms, members, places, strict=True):
        counts[examples.setdefault(form, line)] += count
        worded[examples[form]].append(at)
    usual = counts.most_common(1)[0]
    wordings = dict(_rare_among(list(counts.items())))
    lines = {line: _Variant(line, count, worded[line]) for line, count in wordings.items()}
    for slot in facts.slots.of(label) if facts.slots else []:
        for value, count in _rare_among(slot.values):
            line = slot.examples[value]
            if (
                examples.get(facts.metric.fold([display(facts.metric).message(line)])[0])
                not in wordings
            ):
                lines[line] = _Variant(line, count, [], Value(label, slot.place, value))
    order = sorted(lines, key=lambda line: (not _alarms(line, usual[0]), lines[line].size, line))
    return usual, [lines[line] for line in order]


def _alarms(line: str, usual: str) -> bool:
    """The line speaks of trouble that the usual one does not."""
    said, known = (
        set(map(str.lower, _ALARM.findall(text.partition("\n")[0]))) for text in (line, usual)
    )
    return bool(said - known)
