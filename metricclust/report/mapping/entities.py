"""A mapping of entities: each row, as one text, maps to the row or the name that stands for it."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from metricclust._core.spellings import Spellings, Suggestion
from metricclust.engine.distances import Distances, positions
from metricclust.engine.search.pairs import close_pairs
from metricclust.metrics.capabilities import Entities, with_defaults
from metricclust.report.facts import Facts

#: Two entities that are this near are suggested as one.
_DOUBTFUL = 0.95


def decide(facts: Facts, earlier: Spellings, accept_all: bool) -> Spellings:
    """The rows of a cluster map to the one most like its best row, unless they were edited."""
    metric, members, edited = facts.metric, facts.members, earlier.edited()
    texts = with_defaults(metric, Entities).row_texts(members.values)
    items = dict(zip(texts, members.values, strict=True))
    counts = dict(zip(texts, members.counts.tolist(), strict=True))
    clusters: dict[int | str, list[str]] = defaultdict(list)
    for text, label in sorted(zip(texts, members.owners.tolist(), strict=True)):
        clusters[label if label >= 0 else text].append(text)
    named = set(edited.values())

    def best(rows: list[str]) -> str:
        if len(rows) == 1:
            return rows[0]
        golden, _ = with_defaults(metric, Entities).golden(
            [items[text] for text in rows], [counts[text] for text in rows]
        )
        return min(
            rows,
            key=partial(Levenshtein.distance, *with_defaults(metric, Entities).row_texts([golden])),
        )

    def canonical(head: str, was: str | None, fixed: list[str]) -> str:
        """For the rows that nobody edited. They go where they went, and new ones to the nearest."""
        if was is not None:
            return edited[was] if was in fixed else was if was in named else head
        guide = min(fixed, key=lambda text: metric(items[head], items[text]), default=None)
        return head if guide is None else edited[guide]

    rows, heads = dict[str, str](), dict[str, list[str]]()
    for cluster in sorted(
        clusters.values(), key=lambda it: (-sum(map(counts.__getitem__, it)), it)
    ):
        free = [text for text in cluster if text not in edited]
        were = Counter(earlier[text] for text in free if text in earlier)
        was = max(were, key=were.__getitem__, default=None)
        head = was if was and was in free else best(free or cluster)
        to = canonical(head, was, [text for text in cluster if edited.get(text)])
        rows |= dict.fromkeys(free, to)
        heads[head] = free

    found = Spellings(earlier | rows)
    found.counts = counts
    found.automatic = {text: to for text, to in found.items() if text not in edited}
    order = list(heads)
    for at, other, distance in _doubts(facts, [items[head] for head in order]):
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
