"""One row for each cluster, or for each item, as columns of plain values."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricclust._core.text import as_text
from metricclust.engine.model.clusters import Clusters
from metricclust.metrics.capabilities import (
    Entities,
    HostNames,
    Outcomes,
    Traits,
    display,
    has_view,
)
from metricclust.report import entities
from metricclust.report.facts import Facts
from metricclust.rows.groups import Groups
from metricclust.rows.labelled import NAME
from metricclust.times.clock import stamp

_TOP_VALUES = 5


def clusters(facts: Facts, sort: str = "size") -> dict[str, list[Any]]:
    """Column name -> values. The text is raw: whoever writes it must make it safe."""
    ids = facts.ranked(sort)
    labels = ids.tolist()
    columns = {
        "cluster": labels,
        "size": facts.sizes[ids].tolist(),
        "distinct": facts.distinct[ids].tolist(),
    }
    columns |= names(facts.result, labels)
    if not has_view(facts.metric, Entities):  # Those have their best rows instead.
        columns["representative"] = list(map(as_text, facts.result.representatives_of(labels)))
        columns["pattern"] = list(facts.result.patterns_of(labels))
    if facts.has_severity:
        columns["severity"] = list(map(facts.severity, labels))
    if has_view(facts.metric, Outcomes):
        columns["failure"] = list(map(facts.failure, labels))
    if facts.activity.n_bins:
        columns["first_seen"] = _stamps(facts.activity.first[ids])
        columns["last_seen"] = _stamps(facts.activity.last[ids])
    if has_view(facts.metric, HostNames):
        columns["domains"] = facts.domain_index.domains_per_cluster[ids].tolist()
    if has_view(facts.metric, Traits):
        columns["traits"] = [", ".join(facts.traits(label)) for label in labels]
    for name, tally in facts.context.items():
        columns[f"top_{name}"] = [_top_values(tally, label) for label in labels]
    if has_view(facts.metric, Entities):
        columns |= entities.golden(facts, labels, columns)
    return columns


def readable(facts: Facts, sort: str = "size") -> dict[str, list[Any]]:
    """The table that people pass on: redacted, and without the columns that say nothing."""
    columns = clusters(facts.redacted, sort)
    if facts.of_events:  # A pattern says as much, and an event can fill a page.
        del columns["representative"]
        columns["pattern"] = [display(facts.metric).brief(text) for text in columns.pop("pattern")]
    return {
        name: cells
        for name, cells in columns.items()
        if not cells or any(cell not in (None, "") for cell in cells)
    }


def names(result: Clusters, labels: list[int]) -> dict[str, list[Any]]:
    """The column of names, if a person gave any."""
    return {NAME: list(map(result.names.get, labels))} if result.names else {}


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
    } | names(result, labels.tolist())


def _stamps(times: np.ndarray) -> list[str | None]:
    return [stamp(time) if np.isfinite(time) else None for time in times.tolist()]
