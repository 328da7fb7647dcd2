"""The odd ones: the smallest clusters, and the rare variants that large clusters hide."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import attrs
import numpy as np

from metricclust.report.text import as_text
from metricclust.report.triage import NOISE, NOVEL

if TYPE_CHECKING:
    from metricclust.report.triage import Cluster, Triage

#: A variant is rare if its cluster's commonest has at least this many times its rows.
RATIO = 10
_VARIANTS_SHOWN = 20
_ALARM = re.compile(r"error|fatal|fail|critical|panic|exception|denied|refused", re.IGNORECASE)


@attrs.frozen
class Odd:
    """A cluster, its usual member, and the first of its `n_variants` rare ones, with rows."""

    cluster: Cluster
    usual: tuple[str, int]
    variants: list[tuple[str, int]]
    n_variants: int


@attrs.frozen
class Strays:
    """The commonest of the `distinct` items that are novel, or of those that are noise."""

    name: str
    members: list[tuple[str, int]]
    distinct: int


@attrs.frozen(repr=False)
class Rare:
    """The first of `n_odd` clusters with rare variants, and the smallest of `n_clusters`."""

    odd: list[Odd]
    smallest: list[Cluster]
    strays: list[Strays]
    n_odd: int
    n_clusters: int
    #: How many clusters are no larger than the last of `smallest`.
    n_as_small: int
    is_log: bool

    def __repr__(self) -> str:
        from metricclust.report import terminal

        return terminal.render(terminal.rare_lines(self))


def find(triage: Triage, top: int | None) -> Rare:
    """The clusters where fewest rows stray from the most come first; in logs, alarming ones do."""
    ranked = _log_ranking(triage) if triage.is_log else _ranking(triage)
    odd = []
    for cluster in triage.describe(ranked[:top]):
        variants = _variants(triage, cluster.id)
        odd.append(Odd(cluster, cluster.members[0], variants[:_VARIANTS_SHOWN], len(variants)))

    ids = triage.ranked("severity" if triage.is_log else "size")
    ids = ids[np.argsort(triage.sizes[ids], kind="stable")]
    smallest = triage.describe(ids[:top])
    n_as_small = int((triage.sizes[ids] <= smallest[-1].size).sum()) if smallest else 0

    strays = []
    for label, name in ((NOVEL, "Novel"), (NOISE, "Noise")):
        if distinct := len(triage.members.positions(label)):
            pairs = triage.members.commonest(label, distinct if top is None else top)
            strays.append(Strays(name, [(as_text(item), n) for item, n in pairs], distinct))
    return Rare(odd, smallest, strays, len(ranked), len(ids), n_as_small, triage.is_log)


def is_rare(count: int, commonest: int) -> bool:
    return count * RATIO <= commonest


def _ranking(triage: Triage) -> list[int]:
    clustered = triage.members.labels >= 0
    labels, counts = triage.members.labels[clustered], triage.members.counts[clustered]
    commonest = np.zeros_like(triage.sizes)
    np.maximum.at(commonest, labels, counts)
    strays = np.bincount(labels, counts * (counts * RATIO <= commonest[labels]))
    ids = np.flatnonzero(strays)
    return ids[np.argsort(strays[ids] / commonest[ids], kind="stable")].tolist()


def _log_ranking(triage: Triage) -> list[int]:
    ranks = {}
    for label in np.flatnonzero(triage.sizes[:NOVEL] > RATIO).tolist():
        if variants := _variants(triage, label):
            usual, commonest = triage.members.commonest(label, 1)[0]
            strays = sum(count for _, count in variants)
            line = variants[0][0]
            # At distance 0, two lines differ only in their headers or in what often varies.
            alike = triage.result.metric(line, usual) == 0
            ranks[label] = (not _alarms(line, usual), alike, strays / commonest)
    return sorted(ranks, key=ranks.__getitem__)


def _variants(triage: Triage, label: int) -> list[tuple[str, int]]:
    """A cluster's rare members, rarest first; in logs, also a line for each rare value."""
    members = triage.members.of(label)
    if not members:
        return []
    usual, commonest = triage.members.commonest(label, 1)[0]
    found = [(as_text(item), count) for item, count in members if is_rare(count, commonest)]
    if not triage.is_log:
        return sorted(found, key=lambda pair: (pair[1], pair[0]))
    lines = dict(found)
    for slot in triage.slots.of(label) if triage.slots else []:
        for value, count in slot.values:
            if is_rare(count, slot.values[0][1]):
                lines.setdefault(slot.examples[value], count)
    return sorted(lines.items(), key=lambda pair: (not _alarms(pair[0], usual), pair[1], pair[0]))


def _alarms(line: str, usual: str) -> bool:
    """The line speaks of trouble that the usual one does not."""
    said, known = (
        set(map(str.lower, _ALARM.findall(text.partition("\n")[0]))) for text in (line, usual)
    )
    return bool(said - known)
