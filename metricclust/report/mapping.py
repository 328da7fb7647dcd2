"""One canonical spelling for each variant, in a table that a person may edit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from metricclust._core.errors import InputError, ItemError
from metricclust.engine.assign import NOISE, NOVEL
from metricclust.engine.clusters import Clusters
from metricclust.metrics.protocol import Metric
from metricclust.report.triage import Triage


def check(metric: Metric, is_text: bool = True) -> None:
    if metric.takes in ("event", "record", "vector") or not is_text:
        raise InputError(
            f"a mapping needs text, such as names; these items of {metric.name} are no spellings"
        )


def extend(triage: Triage, previous: Mapping[str, str] | None = None) -> dict[str, str]:
    """Variant -> canonical, with the variants of each canonical together.

    Nothing tells an edited row from another, so every row of `previous` stays as it is. A new
    variant follows the nearest earlier one in its cluster, or else the cluster's representative.
    """
    result, members = triage.result, triage.members
    check(result.metric, triage.is_text)
    if not members.complete:
        raise InputError(f"a mapping holds at most {members.limit:,} variants")

    rows = dict(previous or {})
    # A canonical that someone typed stands for itself, should it turn up in the data.
    settled = {canonical: canonical for canonical in rows.values() if canonical.strip()} | rows
    labels = dict(zip(members.values, members.labels.tolist(), strict=True))
    new = [variant for variant in labels if variant not in settled]
    guides = _guides(result, settled, labels) if new else {}
    unguided = sorted({labels[variant] for variant in new} - guides.keys() - {NOISE, NOVEL})
    representatives = dict(zip(unguided, result.representatives_of(unguided), strict=True))

    for variant, label in labels.items():
        if variant in settled:
            rows[variant] = settled[variant]
        elif label in guides:
            rows[variant] = _follow(result, variant, guides[label], settled)
        else:
            canonical = representatives.get(label) or variant
            rows[variant] = settled.get(canonical) or canonical
    rows = dict(sorted(rows.items(), key=lambda row: (row[1].casefold(), row[1], row[0])))
    return rows | {cell: rows[item] for cell, item in triage.spellings.items() if cell not in rows}


def _guides(
    result: Clusters, settled: dict[str, str], labels: dict[str, int]
) -> dict[int, list[str]]:
    """Each cluster's earlier variants. Those absent from today's data go where they would fall."""
    earlier = sorted(variant for variant, canonical in settled.items() if canonical.strip())
    absent = [variant for variant in earlier if variant not in labels]
    predicted = dict(zip(absent, _predict(result, absent), strict=True))
    guides = defaultdict(list)
    for variant in earlier:
        label = labels[variant] if variant in labels else predicted[variant]
        if label >= 0:
            guides[label].append(variant)
    return dict(guides)


def _predict(result: Clusters, variants: list[str]) -> list[int]:
    """Labels, with NOVEL for whatever a person typed that the metric cannot take."""
    try:
        return result.nearest(variants)[0].tolist() if variants else []
    except ItemError:
        if len(variants) == 1:
            return [NOVEL]
        half = len(variants) // 2
        return _predict(result, variants[:half]) + _predict(result, variants[half:])


def _follow(result: Clusters, variant: str, guides: list[str], settled: dict[str, str]) -> str:
    if len({settled[guide] for guide in guides}) == 1:
        return settled[guides[0]]
    return settled[min(guides, key=lambda guide: result.metric(variant, guide))]
