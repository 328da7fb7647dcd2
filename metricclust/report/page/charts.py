"""The data of the page's charts."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricclust._core.text import number
from metricclust.report import heights, tree
from metricclust.report.triage import Triage
from metricclust.times.activity import Activity, span
from metricclust.times.clock import LEAP_YEAR, YEARLESS


def summary(triage: Triage, ids: np.ndarray) -> dict[str, Any]:
    drawn = tree.readable(triage)
    return {
        "sizes": _sizes(triage.sizes[ids]),
        "curve": _curve(triage),
        "tree": drawn if drawn["merges"] else None,
    }


def time(activity: Activity, labels: np.ndarray) -> dict[str, Any] | None:
    """The bins of time, and for each cluster its first and last time and its rows in the bins."""
    if not activity.n_bins:
        return None
    first, last = (
        [round(time, 3) if np.isfinite(time) else None for time in times[labels].tolist()]
        for times in (activity.first, activity.last)
    )
    # Most bins of most clusters are empty, so these are flat pairs of a bin and its rows.
    counts = (enumerate(activity.of(label)) for label in labels.tolist())
    return {
        "start": activity.start,
        "step": activity.width,
        "n_bins": activity.n_bins,
        "span": span(activity.width),
        "yearless": YEARLESS,
        "leap_year": LEAP_YEAR,
        "first": first,
        "last": last,
        "bins": [[it for pair in pairs if pair[1] for it in pair] for pairs in counts],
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
