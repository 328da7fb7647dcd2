"""As much of the dendrogram as a person can read."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricclust._core.text import as_text, clip, plural, safe
from metricclust.engine.clusters import Clusters
from metricclust.report import heights
from metricclust.report.triage import Triage

MAX_LEAVES = 120
_FEWEST, _MOST = 3, 30
_LONGEST_LEAF = 90


def readable(triage: Triage) -> dict[str, Any]:
    """The whole of a small tree, or else some clusters' branches. Leaves are in drawing order,
    and a merge is two nodes and a height; it becomes the next node after the leaves."""
    result = triage.result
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

    items = (result.leader_items[leaf] for leaf in order)
    texts = (triage.metric.readable(item) or as_text(item) for item in items)
    names = (safe(clip(triage.metric.brief(text), _LONGEST_LEAF)) for text in texts)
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
