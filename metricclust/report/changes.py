"""What an update did, for a terminal."""

from collections.abc import Iterator

from metricclust._core.text import as_text, clip, plural, safe
from metricclust.engine.clusters import Clusters
from metricclust.engine.ids import Changes
from metricclust.report.triage import unit


def summary(
    old: Clusters,
    model: Clusters,
    changes: Changes | None,
    left_out: list[str],
    top: int | None,
    width: int,
) -> str:
    changes = changes or Changes((), {}, {})
    row, seen = unit(model.metric), int(model.leader_counts.sum())
    empty = "".join(f" {sentence}" for sentence in left_out)
    lines = [
        f"Added {plural(seen - int(old.leader_counts.sum()), row)}.{empty} The model has "
        f"{plural(seen, row)} in {plural(model.n_clusters, 'cluster')} "
        f"(before: {old.n_clusters:,}).",
        f"{len(changes.new):,} new, {len(changes.merged):,} merged, {len(changes.split):,} split.",
    ]
    sections = {
        "New": (model, dict.fromkeys(changes.new, "")),
        "Merged": (model, {at: f"from {_ids(ids)}: " for at, ids in changes.merged.items()}),
        "Split": (old, {at: f"into {_ids(ids)}: " for at, ids in changes.split.items()}),
    }
    for title, (result, remarks) in sections.items():
        if remarks:
            lines += ["", title, *_listing(result, remarks, top, f"{row}s", width)]
    return "\n".join(lines)


def _ids(ids: tuple[int, ...]) -> str:
    return ", ".join(map(str, ids[:6])) + (f" and {len(ids) - 6:,} more" if len(ids) > 6 else "")


def _listing(
    result: Clusters, remarks: dict[int, str], top: int | None, rows: str, width: int
) -> Iterator[str]:
    sizes = zip(result.ids.tolist(), result.sizes.tolist(), strict=True)
    shown = [(label, size) for label, size in sizes if label in remarks][:top]
    yield f"{'cluster':>7}  {rows:>11}  pattern"
    patterns = result.patterns_of([label for label, _ in shown])
    for (label, size), pattern in zip(shown, patterns, strict=True):
        start = f"{label:>7}  {size:>11,}  {remarks[label]}"
        yield start + clip(safe(as_text(pattern)), max(20, width - len(start)))
    if len(remarks) > len(shown):
        yield f"and {len(remarks) - len(shown):,} more; --top all lists them"
