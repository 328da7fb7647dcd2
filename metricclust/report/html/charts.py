"""The data of the page's charts."""

from __future__ import annotations

from itertools import takewhile
from typing import Any

import numpy as np

from metricclust._core.text import as_text, clip, number, plural, safe
from metricclust.engine.model.clusters import Clusters
from metricclust.metrics.capabilities import display
from metricclust.report import heights
from metricclust.report.facts import Facts
from metricclust.times.activity import Activity, span, widths
from metricclust.times.clock import LEAP_YEAR, YEARLESS

MAX_LEAVES = 120
_FEWEST, _MOST = 3, 30
_LONGEST_LEAF = 90


def summary(facts: Facts, ids: np.ndarray) -> dict[str, Any]:
    drawn = readable(facts)
    return {
        "sizes": _sizes(facts.sizes[ids]),
        "curve": _curve(facts),
        "tree": drawn if drawn["merges"] else None,
    }


def time(activity: Activity, labels: np.ndarray) -> dict[str, Any] | None:
    """The bins of time, and for each cluster its first and last time."""
    if not activity.n_bins:
        return None
    first, last = (
        [round(time, 3) if np.isfinite(time) else None for time in times[labels].tolist()]
        for times in (activity.first, activity.last)
    )
    finer = takewhile(activity.width.__ge__, widths())
    return {
        "start": activity.start,
        "step": activity.width,
        "n_bins": activity.n_bins,
        "steps": [(width, span(width)) for width in finer],
        "yearless": YEARLESS,
        "leap_year": LEAP_YEAR,
        "first": first,
        "last": last,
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


def _curve(facts: Facts) -> dict[str, Any]:
    known, cut = facts.tree, heights.used(facts.result)
    points = heights.curve(known)
    whole = np.isinf(known.height)
    notes = ["The dashed line is the height used."]
    if not whole:
        notes.append(f"The tree was built only up to {number(known.height)}.")
    if facts.result.min_size > 1:
        notes.append("Small clusters are counted too.")
    return {
        "points": points,
        "top": max(points[-1][0] if whole else known.height, cut),
        "cut": (cut, heights.count_at(known, cut)),
        "note": " ".join(notes),
    }


def readable(facts: Facts) -> dict[str, Any]:
    """The whole of a small tree, or else some clusters' branches. Leaves are in drawing order,
    and a merge is two nodes and a height; it becomes the next node after the leaves."""
    result = facts.result
    tree, labels = result.dendrogram, result.leader_labels
    if result.n_leaders <= MAX_LEAVES:
        chosen, n_merges = np.arange(result.n_leaders), len(tree.merges)
        note = "Each leaf is a leader." if result.radius else "Each leaf is a distinct item."
    else:
        ids = _small_branches(result)
        chosen, n_merges = np.flatnonzero(np.isin(labels, ids)), tree.merges_within(result.height)
        note = f"The whole tree, of {result.n_leaders:,} leaves, is too large to read."
        if ids:
            note += (
                f" Here are the branches of {plural(len(ids), 'large cluster')} with "
                f"{_FEWEST} to {_MOST} leaves."
            )
    merged = tree.merges[:n_merges]
    steps = np.flatnonzero(np.isin(merged["lower"], chosen) & np.isin(merged["upper"], chosen))
    pairs = merged[["lower", "upper"]][steps].tolist()

    # A merge names each side by its first leaf, and the joined cluster keeps the first name.
    under = {leaf: [leaf] for leaf in chosen.tolist()}
    for a, b in pairs:
        under[a] += under.pop(b)
    roots = sorted(under, key=lambda leaf: (labels[leaf] < 0, labels[leaf]))
    order = [leaf for root in roots for leaf in under[root]]
    node, merges = {leaf: at for at, leaf in enumerate(order)}, []
    for (a, b), height in zip(pairs, tree.heights[steps].tolist(), strict=True):
        merges.append((node[a], node[b], height))
        node[a] = len(order) + len(merges) - 1

    items = result.model.leaders.examples(np.array(order, int))
    texts = (display(facts.metric).readable(item) or as_text(item) for item in items)
    names = (safe(clip(display(facts.metric).brief(text), _LONGEST_LEAF)) for text in texts)
    return {
        "leaves": list(zip(names, labels[order].tolist(), strict=True)),
        "merges": merges,
        "top": max([heights.used(result), *(height for _, _, height in merges)]),
        "cut": heights.used(result),
        "note": note,
    }


def _small_branches(result: Clusters) -> list[int]:
    """The largest clusters that have a few leaves, as many as fit."""
    labels = result.leader_labels
    leaves = np.bincount(labels[labels >= 0])[result.ids]
    few = (leaves >= _FEWEST) & (leaves <= _MOST)
    return result.ids[few][np.cumsum(leaves[few]) <= MAX_LEAVES].tolist()
