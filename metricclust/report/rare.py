"""The odd ones: the smallest clusters, and the rare variants that large clusters hide."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import attrs
import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from metricclust._core.text import as_text
from metricclust.engine.model import judging
from metricclust.engine.model.predict import NOISE, NOVEL
from metricclust.metrics.capabilities import SEVERITIES, display
from metricclust.metrics.protocol import Metric
from metricclust.report.bursts import Burst
from metricclust.report.facts import Cluster, Facts, RowFacts
from metricclust.report.slots import Value

#: A variant is rare if its cluster's commonest has at least this many times its rows.
RATIO = 10
_VARIANTS_SHOWN, _VARIANTS_RANKED = 20, 4
_ALARM = re.compile(r"error|fatal|fail|critical|panic|exception|denied|refused", re.IGNORECASE)
# Two messages are one statement if their words differ by at most this share.
_SAME_STATEMENT = 0.34
_VALUE = re.compile(r"[^\s=:,;()\[\]{}<>\"']+")
_PLAIN_WORD, _PLAIN_NUMBER = re.compile(r"[^\W\d]{2,}[.!]?"), re.compile(r"-?\d{1,4}\.?")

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
class Failure:
    """A small cluster of errors or failures."""

    cluster: Cluster
    #: A far larger one, in which nearly the same message tells of no trouble.
    usual: Cluster | None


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
    #: In a log: the first of `n_failures` small clusters of trouble.
    failures: list[Failure]
    n_failures: int
    #: The first of `n_misfits` items with a low silhouette, the lowest first.
    misfits: list[Misfit] = attrs.Factory(list)
    n_misfits: int = 0
    #: How many distinct items were looked at for that, if not all.
    sampled: int | None = None


def find(facts: Facts, top: int | None, misfits: bool = False) -> Rare:
    """The sharpest contrasts with the usual member come first; in logs, the alarming ones do, and
    those that differ only in an id or a host come last."""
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
    rare = _failures(facts) if facts.of_events else []
    failures = [
        Failure(facts.describe([own])[0], None if usual is None else facts.describe([usual])[0])
        for own, usual in rare[:top]
    ]
    listed = odd, smallest, strays
    found = Rare(*listed, *counts, facts.metric, bursting, len(facts.bursts), failures, len(rare))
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


def _failures(facts: Facts) -> list[tuple[int, int | None]]:
    """The rare clusters of trouble, each with its usual counterpart. Of the smallest, those that
    have one come first, as no level need give them away; then the gravest."""
    ids, sizes, trouble = facts.ranked("size").tolist(), facts.sizes, facts.trouble
    seldom = [at for at in ids if trouble[at] and is_rare(sizes[at], sizes[ids[0]])]
    routine = [at for at in ids if not trouble[at] and sizes[at] >= RATIO] if seldom else []
    words = dict(zip(routine + seldom, _messages(facts, routine + seldom), strict=True))
    found = []
    for at in seldom:
        larger = {other: words[other] for other in routine if is_rare(sizes[at], sizes[other])}
        near = extractOne(
            words[at], larger, scorer=Levenshtein.normalized_distance, score_cutoff=_SAME_STATEMENT
        )
        if near or (sizes[at] <= RATIO and trouble[at] >= 2 * SEVERITIES.index("ERROR")):
            found.append((at, near[2] if near else None))
    order = {at: (sizes[at] > RATIO, usual is None, -trouble[at], sizes[at]) for at, usual in found}
    return sorted(found, key=lambda pair: order[pair[0]])


def _messages(facts: Facts, ids: list[int]) -> list[list[int]]:
    """The words of each cluster's message, as numbers."""
    numbers, shown, found = dict[str, int](), display(facts.metric), []
    for line in map(as_text, facts.result.representatives_of(ids)):
        text = shown.brief(shown.split_header(line.partition("\n")[0], line)[1])
        words = (word if _PLAIN_WORD.fullmatch(word) else "" for word in _VALUE.findall(text))
        found.append([numbers.setdefault(word, len(numbers)) for word in words])
    return found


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
            dullness = min(_dullness(facts, each, usual) for each in variants[:_VARIANTS_RANKED])
            ranks[label] = (dullness, alike, strays / commonest)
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


def _dullness(facts: Facts, variant: _Variant, usual: str) -> int:
    """0 for new trouble, 1 for another word, 2 for another small number, 3 for an id or a host."""
    if _alarms(variant.example, usual):
        return 0
    if variant.value:
        new = set(_VALUE.findall(variant.value.text))
    else:
        split = display(facts.metric).split_header
        ours, theirs = (split(it.partition("\n")[0], it)[1] for it in (variant.example, usual))
        new = set(_VALUE.findall(ours)) - set(_VALUE.findall(theirs))
    if any(map(_PLAIN_WORD.fullmatch, new)):
        return 1
    return 2 if variant.value and new and all(map(_PLAIN_NUMBER.fullmatch, new)) else 3


def _alarms(line: str, usual: str) -> bool:
    """The line speaks of trouble that the usual one does not."""
    said, known = (
        set(map(str.lower, _ALARM.findall(text.partition("\n")[0]))) for text in (line, usual)
    )
    return bool(said - known)
