"""`metricclust update`."""

import os
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import attrs

from metricclust import storage
from metricclust._core.text import as_text, clip, plural, safe
from metricclust.cli import results, settings
from metricclust.clustering import Clustering
from metricclust.engine.ids import Changes
from metricclust.io import destinations
from metricclust.io.counting import Census
from metricclust.io.inputs import Input

#: Distinct items join the model in parts of this many bytes, so that memory does not grow with
#: the input. Each part links the leaders anew, so a large model takes larger ones.
PART = 64 << 20
_PART_PER_LEADER = 200


@attrs.define
class _Tally:
    rows: int = 0
    empty: int = 0
    parts: int = 0


def run(args: Namespace) -> None:
    os.stat(args.model)
    destinations.check({"the model": args.model}, args.files)
    with storage.locked(args.model):
        old = settings.load_model(args)
        results.check(args, [args.model, *args.files], old.metric)
        with (
            settings.open_input(args, old.metric, old.leader_items) as source,
            settings.runtime(args) as runtime,
        ):
            model, tally = old, _Tally()
            for part in _parts(source, old, tally):
                limit = args.max_memory
                model = model.update(part.examples, part.counts, max_memory=limit, **runtime)
            changes = model.changes if tally.parts < 2 else _compare(old, model, runtime)
            if args.output or args.clusters or args.report:
                results.check_times(args, source)
                batches = source.batches("labelling")
                labelled = (results.predicted(model, batch, runtime) for batch in batches)
                results.gather(args, source, model, labelled)
        # Last, so that a job that failed can be run again without counting its rows twice.
        if tally.parts:
            model.save(args.model)
    results.say(
        args, partial(_summary, old, model, changes or Changes((), {}, {}), tally, args.top)
    )


def _parts(source: Input, model: Clustering, tally: _Tally) -> Iterator[Census]:
    limit = max(PART, _PART_PER_LEADER * model.n_leaders)
    census = Census(model.metric)
    for batch in source.batches():
        census.add(batch)
        tally.rows += int(batch.weights.sum())
        tally.empty += batch.n_empty
        if census.n_bytes > limit:
            tally.parts += 1
            yield census
            census = Census(model.metric)
    if census.examples:
        tally.parts += 1
        yield census


def _compare(old: Clustering, new: Clustering, runtime: dict[str, Any]) -> Changes:
    """The net changes of several updates: where the old leaders are now."""
    now = new.predict(old.leader_items, **runtime)
    sources, targets = defaultdict(list), defaultdict(list)
    for before, after in sorted(set(zip(old.leader_labels.tolist(), now.tolist(), strict=True))):
        if before >= 0 and after >= 0:
            sources[after].append(before)
            targets[before].append(after)
    return Changes(
        new=tuple(label for label in new.ids.tolist() if label not in sources),
        merged={label: tuple(parts) for label, parts in sources.items() if len(parts) > 1},
        split={label: tuple(parts) for label, parts in targets.items() if len(parts) > 1},
    )


def _summary(
    old: Clustering,
    model: Clustering,
    changes: Changes,
    tally: _Tally,
    top: int | None,
    width: int,
    color: bool,
) -> str:
    unit = "event" if model.metric.name == "log" else "row"
    empty = f" Left out {plural(tally.empty, 'empty row')}." if tally.empty else ""
    lines = [
        f"Added {plural(tally.rows, unit)}.{empty} The model has "
        f"{plural(int(model.leader_counts.sum()), unit)} in {plural(model.n_clusters, 'cluster')} "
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
            lines += ["", title, *_listing(result, remarks, top, f"{unit}s", width)]
    return "\n".join(lines)


def _ids(ids: tuple[int, ...]) -> str:
    return ", ".join(map(str, ids[:6])) + (f" and {len(ids) - 6:,} more" if len(ids) > 6 else "")


def _listing(
    result: Clustering, remarks: dict[int, str], top: int | None, unit: str, width: int
) -> Iterator[str]:
    sizes = zip(result.ids.tolist(), result.sizes.tolist(), strict=True)
    shown = [(label, size) for label, size in sizes if label in remarks][:top]
    yield f"{'cluster':>7}  {unit:>11}  pattern"
    patterns = result.patterns_of([label for label, _ in shown])
    for (label, size), pattern in zip(shown, patterns, strict=True):
        start = f"{label:>7}  {size:>11,}  {remarks[label]}"
        yield start + clip(safe(as_text(pattern)), max(20, width - len(start)))
    if len(remarks) > len(shown):
        yield f"and {len(remarks) - len(shown):,} more; --top all lists them"
