"""Where a member differs from its representative, in what the metric sees of the two.

Marks are a flat list. For a record it has the places of the cells that differ. For a text it has
the start and the end of each span, in code points; an empty span shows where the text lacks a part.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from rapidfuzz.distance import Levenshtein

from metricclust.metrics.capabilities import display
from metricclust.metrics.protocol import Metric
from metricclust.report import alignment
from metricclust.report.html.members import Speller

_CHANCE_RUN = 1  # A shared run this short between two changes only makes them harder to read.


class Marker:
    def __init__(self, metric: Metric, spell: Speller) -> None:
        self._display, self._spell = display(metric), spell
        self._split, self._readable = self._display.tokens, self._display.readable
        self._of_reference = lru_cache(1)(self._tokens)  # It comes again and again.

    def __call__(self, item: Any, reference: Any) -> list[int]:
        if self._spell.columns:
            return self._cells(item, reference)
        if isinstance(item, str) and isinstance(reference, str):
            return self._spans(item, reference)
        return of_words(self._spell(item), self._spell(reference), "word")

    def _cells(self, item: Any, reference: Any) -> list[int]:
        seen, cells = self._display.compared_cell, self._spell.cells
        triples = enumerate(zip(self._spell.columns, cells(item), cells(reference), strict=False))
        both = (
            (at, seen(name, a), seen(name, b)) for at, (name, a, b) in triples if str(a) != str(b)
        )
        return [at for at, a, b in both if a is not None and b is not None and str(a) != str(b)]

    def _tokens(self, text: str) -> tuple[Sequence[str], Sequence[int], Sequence[int]]:
        """Those that count, and where each starts and ends."""
        if (tokens := self._split(text)) is None:
            text = self._readable(text) or text
            return text, range(len(text)), range(1, len(text) + 1)
        ends = [0, *accumulate(len(piece) for piece, _ in tokens)]
        kept = [at for at, (_, seen) in enumerate(tokens) if seen]
        return (
            [tokens[at][1] for at in kept],
            [ends[at] for at in kept],
            [ends[at + 1] for at in kept],
        )

    def _spans(self, text: str, reference: str) -> list[int]:
        (theirs, _, _), (ours, starts, ends) = self._of_reference(reference), self._tokens(text)
        spans: list[int] = []
        for tag, _, _, first, stop in Levenshtein.opcodes(theirs, ours).as_list():
            if tag == "equal":
                continue
            end = ends[stop - 1] if stop else 0
            start = starts[first] if first < stop else end
            if spans and start - spans[-1] <= _CHANCE_RUN:
                spans[-1] = end
            else:
                spans += [start, end]
        return spans


def of_words(text: str, reference: str, by: str, informative: Collection[str] = ()) -> list[int]:
    """The spans of `diff.marked`, which does not ask the metric."""
    return list(accumulate(map(len, alignment.marked(text, reference, by, informative))))[:-1]
