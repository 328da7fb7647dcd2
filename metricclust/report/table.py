"""One row for each cluster, or for each item, as columns of plain values."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from metricclust._core.text import as_text
from metricclust.report.activity import stamp

if TYPE_CHECKING:
    from metricclust.clustering import Clustering
    from metricclust.report.triage import Triage

_TOP_VALUES = 5


def clusters(triage: Triage, sort: str = "size") -> dict[str, list[Any]]:
    """Column name -> values. The text is raw: whoever writes it must make it safe."""
    ids = triage.ranked(sort)
    labels = ids.tolist()
    columns = {
        "cluster": labels,
        "size": triage.sizes[ids].tolist(),
        "distinct": triage.distinct[ids].tolist(),
        "representative": list(map(as_text, triage.result.representatives_of(labels))),
        "pattern": list(triage.result.patterns_of(labels)),
    }
    if triage.is_log:
        columns["severity"] = list(map(triage.severity, labels))
    if triage.activity.n_bins:
        columns["first_seen"] = _stamps(triage.activity.first[ids])
        columns["last_seen"] = _stamps(triage.activity.last[ids])
    if triage.is_dns:
        columns["domains"] = triage.domain_index.domains_per_cluster[ids].tolist()
    for name, tally in triage.context.items():
        columns[f"top_{name}"] = [
            "; ".join(f"{value} ({count})" for value, count in tally.commonest(label, _TOP_VALUES))
            for label in labels
        ]
    return columns


def items(result: Clustering) -> dict[str, Any]:
    """The rows of a run, each with the facts of its cluster. Noise has none."""
    labels, ids = result.item_labels.tolist(), list(map(int, result.ids))

    def by_row(values: Any) -> list[Any]:
        return list(map(dict(zip(ids, values, strict=True)).get, labels))

    return {
        "item": result.items,
        "cluster": result.item_labels,
        "size": by_row(map(int, result.sizes)),
        "representative": by_row(result.representatives),
        "distance": result.distances,
        "pattern": by_row(result.patterns),
    }


def _stamps(times: np.ndarray) -> list[str | None]:
    return [stamp(time) if np.isfinite(time) else None for time in times.tolist()]
