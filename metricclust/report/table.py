"""One row for each cluster, or for each item, as columns of plain values."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricclust._core.text import as_text
from metricclust.engine.clusters import Clusters
from metricclust.report import entities
from metricclust.report.triage import Triage
from metricclust.rows.groups import Groups
from metricclust.times.clock import stamp

_TOP_VALUES = 5


def clusters(triage: Triage, sort: str = "size") -> dict[str, list[Any]]:
    """Column name -> values. The text is raw: whoever writes it must make it safe."""
    ids = triage.ranked(sort)
    labels = ids.tolist()
    columns = {
        "cluster": labels,
        "size": triage.sizes[ids].tolist(),
        "distinct": triage.distinct[ids].tolist(),
    }
    if "entities" not in triage.metric.views:  # Those have their best rows instead.
        columns["representative"] = list(map(as_text, triage.result.representatives_of(labels)))
        columns["pattern"] = list(triage.result.patterns_of(labels))
    if triage.has_severity:
        columns["severity"] = list(map(triage.severity, labels))
    if "outcome" in triage.metric.views:
        columns["failure"] = list(map(triage.failure, labels))
    if triage.activity.n_bins:
        columns["first_seen"] = _stamps(triage.activity.first[ids])
        columns["last_seen"] = _stamps(triage.activity.last[ids])
    if "domains" in triage.metric.views:
        columns["domains"] = triage.domain_index.domains_per_cluster[ids].tolist()
    if "traits" in triage.metric.views:
        columns["traits"] = [", ".join(triage.traits(label)) for label in labels]
    for name, tally in triage.context.items():
        columns[f"top_{name}"] = [_top_values(tally, label) for label in labels]
    if "entities" in triage.metric.views:
        columns |= entities.golden(triage, labels, columns)
    return columns


def _top_values(tally: Groups, label: int) -> str:
    listed = [f"{value} ({count})" for value, count in tally.commonest(label, _TOP_VALUES)]
    more = len(tally.held_by(label)) - len(listed)
    return "; ".join(listed + [f"+{more} more"] * bool(more))


def items(result: Clusters, labels: np.ndarray, distances: np.ndarray) -> dict[str, Any]:
    """For each row, the facts of its cluster. Noise has none."""

    def by_row(values: Any) -> list[Any]:
        return list(map(dict(zip(result.ids.tolist(), values, strict=True)).get, labels.tolist()))

    return {
        "cluster": labels,
        "size": by_row(map(int, result.sizes)),
        "representative": by_row(result.representatives),
        "distance": distances,
        "pattern": by_row(result.patterns),
    }


def _stamps(times: np.ndarray) -> list[str | None]:
    return [stamp(time) if np.isfinite(time) else None for time in times.tolist()]
