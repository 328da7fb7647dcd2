"""What the HTML report holds: a bounded part of a triage, as plain data with safe text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from metricclust._core.text import clip, number, plural, safe
from metricclust.io.clock import LEAP_YEAR, YEARLESS
from metricclust.report import diff, heights, rare, tree
from metricclust.report.activity import span
from metricclust.report.domains import Domains, roll_up
from metricclust.report.sightings import Seen
from metricclust.report.triage import Cluster, Triage, gist, unit

MAX_CLUSTERS = 2000
#: Domains, and clusters that span several.
MAX_DOMAINS = 1000
#: For each further list: severe, odd and smallest clusters.
MAX_LISTED = 300
MAX_MEMBERS = 200
#: The clusters' members take about this many characters in all.
_MEMBER_BUDGET = 1_200_000
_LONGEST_TEXT, _LONGEST_VALUE, _MOST_LINES = 1000, 120, 12
_SORT_COLUMNS = {"distinct": "Distinct", "severity": "Severity", "first-seen": "First seen"}


def gather(triage: Triage, sort: str) -> dict[str, Any]:
    ranked = triage.ranked(sort)
    found = rare.find(triage, MAX_LISTED)
    domains = roll_up(triage, MAX_DOMAINS, sort) if "domains" in triage.metric.views else None
    others = [each.cluster.id for each in found.odd] + [each.id for each in found.smallest]
    if domains:
        others += [each.cluster.id for each in domains.spanning]
    if triage.has_severity:
        others += triage.ranked("severity")[:MAX_LISTED].tolist()
    ids = list(dict.fromkeys([*ranked[:MAX_CLUSTERS].tolist(), *others]))
    clusters = triage.describe(ids, MAX_MEMBERS)
    allowance = _MEMBER_BUDGET / max(sum(len(cluster.members) for cluster in clusters), 1)
    units = f"{unit(triage.metric).title()}s"
    return {
        "unit": units,
        "of_events": triage.of_events,
        "has_severity": triage.has_severity,
        "sorted_by": _SORT_COLUMNS.get(sort, units),
        "n_clusters": len(ranked),
        "left_out": _left_out(triage, sort, ranked, ids),
        "shown": list(map(_value, triage.context)),
        "clusters": [_cluster(triage, c, int(allowance * len(c.members))) for c in clusters],
        "rare": _rare(triage, found),
        "domains": domains and _domains(domains),
        "time": _time(triage),
        "sizes": _sizes(triage.sizes[ranked]),
        "curve": _curve(triage),
        "tree": tree.readable(triage),
    }


def _text(text: str, of_events: bool = False) -> str:
    """Safe and bounded. Only in an event is a line break not spelled out."""
    lines = text.split("\n") if of_events else [text]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"… {len(lines) - _MOST_LINES + 1:,} more lines"]
    lines = [line.rstrip("\r").expandtabs(4) if of_events else line for line in lines]
    return clip("\n".join(safe(clip(line, _LONGEST_TEXT)) for line in lines), _LONGEST_TEXT)


def _value(text: str) -> str:
    return safe(clip(text, _LONGEST_VALUE))


def _values(pairs: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    return [(_value(value), count) for value, count in pairs]


def _context(facts: Cluster | Seen) -> dict[str, Any]:
    context = list(map(_values, facts.context.values()))
    return {"context": context, "n_values": list(facts.n_values.values())}


def _members(
    triage: Triage,
    pairs: Iterable[tuple[str, int]],
    reference: str,
    allowance: int,
    telling: list[str],
) -> list[tuple[list[str], int]]:
    """As many members as the allowance lets in, with their differences from the reference."""
    by = "event" if triage.of_events else "character" if triage.is_text else "word"
    reference, members = _text(reference, triage.of_events), []
    for text, count in pairs:
        pieces = diff.marked(_text(text, triage.of_events), reference, by, telling)
        members.append((pieces, count))
        allowance -= sum(len(piece) + 3 for piece in pieces) + 6
        if allowance < 0:
            break
    return members


def _cluster(triage: Triage, cluster: Cluster, allowance: int) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "id": cluster.id,
        "size": cluster.size,
        "distinct": cluster.distinct,
        "pattern": _text(cluster.heading),
        "representative": _text(cluster.representative, triage.of_events),
        "members": _members(triage, cluster.members, cluster.representative, allowance, []),
        **_context(cluster),
        "slots": [
            {
                "name": _value(slot.name),
                "values": [
                    (_value(value), count, rare.is_rare(count, slot.values[0][1]))
                    for value, count in slot.values
                ],
            }
            for slot in cluster.slots
        ],
    }
    if triage.has_severity:
        rank = int(triage.gravity[cluster.id])
        shown |= {"severity": cluster.severity, "rank": rank, "failure": cluster.failure}
    if triage.of_events:
        shown["brief"] = _text(triage.metric.brief(cluster.pattern))
    if cluster.first_seen is not None:
        shown |= {"first": cluster.first_seen, "last": cluster.last_seen}
        shown["activity"] = triage.activity.of(cluster.id)
    if "domains" in triage.metric.views and len(domains := triage.domain_index.of(cluster.id)) > 1:
        shown |= {"domains": _values(domains[:8]), "n_domains": len(domains)}
    return shown


def _left_out(triage: Triage, sort: str, ranked: np.ndarray, ids: list[int]) -> str | None:
    if len(ids) == len(ranked):
        return None
    rows = int(triage.sizes[ranked].sum() - triage.sizes[ids].sum())
    severe = ", the most severe" if triage.has_severity else ""
    return (
        f"This report holds the first {MAX_CLUSTERS:,} clusters by {sort}{severe} and those of "
        f"the other tabs. It leaves out {plural(len(ranked) - len(ids), 'cluster')} with "
        f"{plural(rows, unit(triage.metric))}, which the search cannot find. The table of "
        "clusters has them all."
    )


def _rare(triage: Triage, found: rare.Rare) -> dict[str, Any]:
    allowance = _MEMBER_BUDGET // 4 // max(len(found.odd), 1)
    odd = []
    for each in found.odd:
        usual = gist(triage.metric, each.usual[0])
        pairs = [(gist(triage.metric, text), count) for text, count in each.variants]
        variants = _members(triage, pairs, usual, allowance, rare.rare_values(each.cluster))
        odd.append(
            {
                "id": each.cluster.id,
                "usual": ([_text(usual)], each.usual[1]),
                "variants": variants,
                "n_variants": each.n_variants,
                "seen": [
                    {"first": seen.first_seen, "last": seen.last_seen, **_context(seen)}
                    for seen in each.seen[: len(variants)]
                ],
            }
        )
    strays = [
        {
            "name": each.name,
            "members": [([_text(text, triage.of_events)], count) for text, count in each.members],
            "distinct": each.distinct,
        }
        for each in found.strays
    ]
    smallest = [each.id for each in found.smallest]
    return {"odd": odd, "n_odd": found.n_odd, "smallest": smallest, "strays": strays}


def _domains(found: Domains) -> dict[str, Any]:
    return {
        "domains": [
            {
                "name": _value(domain.name),
                "size": domain.size,
                "distinct": domain.distinct,
                "n_clusters": domain.n_clusters,
                "families": _values(domain.families),
                "n_families": domain.n_families,
            }
            for domain in found.domains
        ],
        "n_domains": found.n_domains,
        "spanning": [each.cluster.id for each in found.spanning],
        "n_spanning": found.n_spanning,
    }


def _time(triage: Triage) -> dict[str, Any] | None:
    activity = triage.activity
    if not activity.n_bins:
        return None
    return {
        "start": activity.start,
        "step": activity.width,
        "span": span(activity.width),
        "counts": activity.overall(),
        "yearless": YEARLESS,
        "leap_year": LEAP_YEAR,
    }


def _sizes(sizes: np.ndarray) -> list[dict[str, Any]]:
    """Clusters and rows by size, in bins that start at 1, 2, 3, 10, 30, 100..."""
    starts = [1, 2, *(m * 10**k for k in range(18) for m in (3, 10))]
    bins = np.searchsorted(starts, sizes, "right") - 1
    counts, rows = np.bincount(bins), np.bincount(bins, sizes)
    return [
        {
            "name": f"{starts[at]:,}" + (f"–{starts[at + 1] - 1:,}" if at > 1 else ""),
            "clusters": int(counts[at]),
            "rows": int(rows[at]),
        }
        for at in range(bins.min(initial=len(counts)), len(counts))
    ]


def _curve(triage: Triage) -> dict[str, Any]:
    known, cut = triage.tree, heights.used(triage.result)
    points = heights.curve(known)
    whole = np.isinf(known.height)
    notes = ["The dashed line is the height used."]
    if not whole:
        notes.append(f"The tree was built only up to {number(known.height)}.")
    if triage.result.min_size > 1:
        notes.append("Small clusters are counted too.")
    return {
        "points": points,
        "top": max(points[-1][0] if whole else known.height, cut),
        "cut": (cut, heights.count_at(known, cut)),
        "note": " ".join(notes),
    }
