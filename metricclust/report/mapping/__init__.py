"""One canonical spelling for each variant: rewritten where that is sure, and else suggested."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from metricclust._core.errors import ItemError
from metricclust._core.spellings import Spellings, Suggestion
from metricclust._core.texts import Coded
from metricclust.engine.model.clusters import Clusters
from metricclust.engine.model.decisions import Pin
from metricclust.engine.model.predict import NOVEL
from metricclust.engine.model.variants import identities, variants
from metricclust.io.chunk import taken
from metricclust.io.mapping import MappingFile
from metricclust.metrics.capabilities import Rewriting, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.report.facts import Facts
from metricclust.report.mapping import edits
from metricclust.report.mapping import rows as of_rows
from metricclust.rows.batch import Batch
from metricclust.rows.inputs import Input

#: The pins, the names of their groups, and the pins' items.
Pins = tuple[tuple[Pin, ...], tuple[str, ...], dict[str, Any]]


def of_spellings(facts: Facts) -> bool:
    """Whether the items are texts that may be rewritten, and not rows or lines of a log."""
    return facts.is_text and facts.metric.takes not in ("event", "record", "row", "vector")


def read(file: MappingFile, facts: Facts) -> Spellings:
    return file.earlier(variants(facts.metric, facts.members.values))


def texts(facts: Facts, earlier: Spellings) -> list[str]:
    """The variant of each member. A form of a log keeps the line that stood for it earlier."""
    metric = facts.metric
    own, known = variants(metric, facts.members.values), [*earlier, *earlier.edited()]
    if metric.takes != "event":
        return own
    lines = dict(zip(identities(metric, known), known, strict=True))
    return list(map(lines.get, identities(metric, own), own))


def pins(facts: Facts, previous: Mapping[str, str], accept_all: bool) -> Pins:
    """What the edits decide."""
    earlier = previous if isinstance(previous, Spellings) else Spellings(previous)
    if not (accept_all or earlier.edited()):
        return (), (), {}
    found, own = decide(facts, earlier, accept_all), texts(facts, earlier)
    edits.report_unused(earlier, found)
    labels = dict(zip(own, facts.members.owners.tolist(), strict=True))
    made, names = edits.pins(found, labels, of_spellings(facts))
    items = dict(zip(own, facts.members.values, strict=True))
    return made, names, {pin.variant: items.get(pin.variant) for pin in made}


def spellings(facts: Facts) -> dict[str, str]:
    """Cell -> item, where the two differ, as by a space."""
    found: dict[str, str] = {}
    wanted = facts.rows.input and of_spellings(facts)
    for batch in facts.rows.batches("reading", cells=True) if wanted else ():
        pairs = zip(_typed(batch, facts.rows.input), batch.items, strict=True)
        found |= {cell: item for cell, item in pairs if cell != item and isinstance(item, str)}
    return found


def canonical(
    metric: Metric, source: Input, mapping: Mapping[str, str]
) -> Callable[[Batch], Sequence[str]]:
    """For each item. An edit of a cell as it was typed comes before that of its item."""

    def of_items(batch: Batch) -> list[str]:
        pairs = zip(_typed(batch, source), variants(metric, list(batch.items)), strict=True)
        found = ((cell if isinstance(cell, str) else item, item) for cell, item in pairs)
        return [mapping.get(cell, mapping.get(item, item)) for cell, item in found]

    def of_events(batch: Batch) -> Coded:
        _, firsts, places = np.unique(batch.examples, return_index=True, return_inverse=True)
        own = variants(metric, list(taken(batch.items, firsts)))
        found = map(by_form.get, identities(metric, own), own)
        return Coded([text.partition("\n")[0] for text in found], places)

    if metric.takes != "event":
        return of_items
    by_form = dict(zip(identities(metric, list(mapping)), mapping.values(), strict=True))
    return of_events


def _typed(batch: Batch, source: Input | None) -> list[Any]:
    """Each item as its one cell spells it, with its spaces."""
    columns = source.selector.columns if source and source.selector else ()
    cells = batch.chunk.cells(columns[0]) if len(columns) == 1 else None
    typed = taken(cells, batch.rows) if cells else batch.items
    return [c if isinstance(c, str) else item for c, item in zip(typed, batch.items, strict=True)]


def decide(
    facts: Facts,
    previous: Mapping[str, str] | None = None,
    accept_all: bool = False,
    spelled: Mapping[str, str] | None = None,
) -> Spellings:
    """What was edited in `previous` stays, and the rest is decided again. `spelled` has the
    cells that differ from their items."""
    result, members = facts.result, facts.members
    earlier = previous if isinstance(previous, Spellings) else Spellings(previous or {})
    earlier = edits.consistent(result.metric, earlier)
    if not of_spellings(facts):
        return of_rows.decide(facts, texts(facts, earlier), earlier, accept_all)
    edited = earlier.edited()
    # A canonical that someone typed stands for itself, should it turn up in the data.
    settled = {name: name for name in edited.values() if name.strip()} | edited
    counts = dict(zip(members.values, members.counts.tolist(), strict=True))
    labels = dict(zip(members.values, members.owners.tolist(), strict=True))
    # An edit of a variant that today's data lacks still guides the cluster where it would fall.
    absent = sorted(name for name, to in settled.items() if to.strip() and name not in labels)
    labels |= zip(absent, _predict(result, absent), strict=True)
    clusters: dict[int | str, dict[str, int]] = defaultdict(dict)
    for variant, label in labels.items():
        clusters[label if label >= 0 else variant][variant] = counts.get(variant, 0)
    groups = defaultdict(list)
    for group in with_defaults(result.metric, Rewriting).same_spellings(list(clusters.values())):
        groups[labels[group[0]] if labels[group[0]] >= 0 else group[0]].append(group)

    job = _Job(result.metric, counts, settled, earlier, accept_all)
    for of_cluster in groups.values():
        job.decide(of_cluster)
    rows = {variant: job.rows[variant] for variant in counts}
    # Cells that differ from their items, as by a space, can be looked up too.
    rows |= {cell: rows[item] for cell, item in (spelled or {}).items()}
    rows = {name: settled.get(to) or to for name, to in earlier.items()} | rows | edited
    found = Spellings(sorted(rows.items(), key=lambda row: (row[1].casefold(), row[1], row[0])))
    kept = edited.keys() | (job.doubted.keys() if accept_all else ())
    found.automatic = {name: to for name, to in found.items() if name not in kept}
    found.counts = counts
    found.suggestions = {} if accept_all else _suggestions(result.metric, job.doubted, counts)
    return found


class _Job:
    """Decides one cluster at a time, from its groups of spellings that are surely one."""

    def __init__(
        self,
        metric: Metric,
        counts: dict[str, int],
        settled: dict[str, str],
        earlier: Spellings,
        accept_all: bool,
    ) -> None:
        self.metric, self.counts, self.settled = metric, counts, settled
        self.earlier, self.accept_all = earlier, accept_all
        self.rows: dict[str, str] = {}
        #: For the head of each group in doubt: its suggestion, and the spelling that led to that.
        self.doubted: dict[str, tuple[str, str]] = {}

    def decide(self, groups: list[list[str]]) -> None:
        groups.sort(key=lambda group: (-sum(self.counts.get(name, 0) for name in group), group[0]))
        guides = {name: to for group in groups for name in group if (to := self._edit(name))}
        for group in groups:
            head = group[0]
            canonical = self._followed(group) or head
            # The largest group is in doubt only while it is new and others were edited.
            open_to_doubt = group is not groups[0] or head not in self.earlier
            others = {name: to for name, to in guides.items() if name not in group}
            if open_to_doubt and others and canonical == head and head not in self.settled:
                guide = self._nearest(head, others)
                if others[guide] != head:
                    self.doubted[head] = others[guide], guide
                    canonical = others[guide] if self.accept_all else head
            self.rows |= {name: self.settled.get(name, canonical) for name in group}
            if group is groups[0] and canonical.strip():
                guides.setdefault(head, canonical)

    def _edit(self, name: str) -> str:
        return self.settled.get(name, "").strip()

    def _followed(self, group: list[str]) -> str | None:
        """An edit holds for a group if it is of its head, now or in the last run. A new head
        follows the edit of any member, unless those disagree."""
        head = group[0]
        if head in self.settled:
            return self._edit(head)
        was = self.earlier.get(head)
        edits = {to for name in group if (to := self._edit(name)) and was in (None, name, to)}
        return edits.pop() if len(edits) == 1 else None

    def _nearest(self, variant: str, guides: dict[str, str]) -> str:
        if len(guides) == 1:
            return next(iter(guides))
        # On a tie the commonest: a rare spelling may have been edited away from its group.
        return min(guides, key=lambda it: (self.metric(variant, it), -self.counts.get(it, 0), it))


def _suggestions(
    metric: Metric, doubted: dict[str, tuple[str, str]], counts: dict[str, int]
) -> dict[str, Suggestion]:
    names = sorted(doubted, key=lambda name: (-counts[name], name))
    if not names:
        return {}
    guides = [doubted[name][1] for name in names]
    space = metric.space(metric.prepare(metric.fold(names + guides)))
    ends = np.arange(2 * len(names), dtype=np.int32).reshape(2, -1)
    return {
        name: Suggestion(
            doubted[name][0],
            counts[name],
            distance,
            with_defaults(metric, Rewriting).doubt(name, guide),
        )
        for name, guide, distance in zip(names, guides, space.pairs(*ends).tolist(), strict=True)
    }


def _predict(result: Clusters, variants: list[str]) -> list[int]:
    """Labels, with NOVEL for whatever a person typed that the metric cannot take."""
    try:
        return result.nearest(variants)[0].tolist() if variants else []
    except ItemError:
        if len(variants) == 1:
            return [NOVEL]
        half = len(variants) // 2
        return _predict(result, variants[:half]) + _predict(result, variants[half:])
