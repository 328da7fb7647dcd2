"""A mapping of records or of a log: each maps to the row or the name of its cluster."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from metricclust._core.spellings import Spellings, Suggestion
from metricclust.engine.distances import Distances, positions
from metricclust.engine.search.pairs import close_pairs
from metricclust.metrics.capabilities import Entities, has_view, with_defaults
from metricclust.report.facts import Facts

#: Two entities that are this near are suggested as one.
_DOUBTFUL = 0.95


def decide(facts: Facts, texts: list[str], earlier: Spellings, accept_all: bool) -> Spellings:
    """The rows of a cluster map to the one most like its best row, unless they were edited."""
    metric, members, edited = facts.metric, facts.members, earlier.edited()
    of_entities, of_events = has_view(metric, Entities), metric.takes == "event"
    items, counts = dict(zip(texts, members.values, strict=True)), Counter[str]()
    for text, count in zip(texts, members.counts.tolist(), strict=True):
        counts[text] += count
    clusters: dict[int | str, list[str]] = defaultdict(list)
    for text, label in sorted(dict(zip(texts, members.owners.tolist(), strict=True)).items()):
        clusters[label if label >= 0 else text].append(text)
    named, nearby = set(edited.values()), defaultdict[int | str, list[str]](list)
    # A log's line stands for its kind, also when today's lines differ from it in a word.
    if of_events and (absent := sorted(it for it, to in edited.items() if to and it not in items)):
        items |= {text: text for text in absent}
        for text, label in zip(absent, facts.result.nearest(absent)[0].tolist(), strict=True):
            nearby[label].append(text)

    def best(rows: list[str]) -> str:
        if len(rows) == 1 or not of_entities:
            return max(rows, key=counts.__getitem__)
        golden, _ = with_defaults(metric, Entities).golden(
            [items[text] for text in rows], [counts[text] for text in rows]
        )
        return min(
            rows,
            key=partial(Levenshtein.distance, *with_defaults(metric, Entities).row_texts([golden])),
        )

    def canonical(head: str, was: str | None, guides: list[str]) -> str:
        """For the rows that nobody edited. They go where they went, and new ones to the nearest."""
        if was is not None:
            return edited.get(was) or (was if was in named else head)
        guide = min(guides, key=lambda text: metric(items[head], items[text]), default=None)
        return head if guide is None else edited[guide]

    rows, heads = dict[str, str](), dict[str, list[str]]()
    for key, cluster in sorted(
        clusters.items(), key=lambda it: (-sum(map(counts.__getitem__, it[1])), it[1])
    ):
        free = [text for text in cluster if text not in edited]
        were = Counter(earlier[text] for text in free if text in earlier)
        was = max(were, key=were.__getitem__, default=None)
        head = was if was and was in free else best(free or cluster)
        guides = [text for text in cluster if edited.get(text)]
        # In a mapping of edits alone, an unlisted row need not be new: a few rows left it behind.
        if 0 < len(guides) <= len(free) and not earlier.automatic and best(cluster) not in guides:
            guides = [text for text in guides if of_events and edited[text] != text]
        to = canonical(head, was, guides or nearby[key])
        rows |= dict.fromkeys(free, to)
        heads[head] = free

    found = Spellings(earlier | rows)
    found.counts = dict(counts)
    found.automatic = {text: to for text, to in found.items() if text not in edited}
    order = list(heads)
    for at, other, distance in _doubts(facts, [items[it] for it in order]) if of_entities else ():
        head, to = order[at], found[order[other]]
        if found.automatic.get(head) != head or head in named or to in ("", head):
            continue
        if accept_all:
            for text in heads[head]:
                found[text] = to
                del found.automatic[text]
        else:
            differing = ", ".join(
                with_defaults(metric, Entities).golden([items[head], items[order[other]]], [1, 1])[
                    1
                ]
            )
            reason = f"differs in {differing}" if differing else "too little evidence"
            found.suggestions[head] = Suggestion(to, counts[head], distance, reason)
    by_canonical = sorted(found.items(), key=lambda row: (row[1].casefold(), row[1], row[0]))
    found.clear()
    found.update(by_canonical)
    return found


def _doubts(facts: Facts, items: list[object]) -> list[tuple[int, int, float]]:
    """In order, each item that is near an earlier one, with the nearest of those and how near."""
    metric, nearest = facts.metric, dict[int, tuple[float, int]]()
    distances = Distances(metric.space(metric.prepare(metric.fold(items))))
    for found in close_pairs(distances, _DOUBTFUL, positions(len(items))):
        ends = np.maximum(found.left, found.right), np.minimum(found.left, found.right)
        for at, other, distance in zip(
            *(it.tolist() for it in (*ends, found.distance)), strict=True
        ):
            nearest[at] = min(nearest.get(at, (distance, other)), (distance, other))
    return [(at, other, distance) for at, (distance, other) in sorted(nearest.items())]
