"""The typical values of a cluster of records."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from metricclust._core.text import clip
from metricclust.metrics.records.cells import number

_NO_MAJORITY = object()

#: A column is informative from this difference in shares on.
_LEAST = 0.2
_MOST_TRAITS, _LONGEST = 4, 60

Tallies = Mapping[int, Counter[Any]]


def tallies(
    keys: Iterable[Iterable[tuple[int, Any]]], counts: np.ndarray
) -> dict[int, Counter[Any]]:
    """For each position in order, the weight of each value there. A cell is (position, value)."""
    columns: dict[int, Counter[Any]] = defaultdict(Counter)
    for key, count in zip(keys, counts.tolist(), strict=True):
        for at, value in key:
            columns[at][value] += count
    return {at: columns[at] for at in sorted(columns)}


def typical(tally: Counter[Any], total: int, numeric: bool = False) -> str:
    """`=v` if every member has v; `~v` for a median or a majority; otherwise `=*`."""
    value = _majority(tally, total)
    if value is _NO_MAJORITY and numeric:
        value = _median(tally, total)
    if value is _NO_MAJORITY:
        return "=*"
    return ("=" if tally[value] == total else "~") + spell(value)


def consensus(keys: Sequence[str], counts: np.ndarray) -> str:
    """The majority's character at each position that the majority has, or `*`."""
    total = int(counts.sum())
    columns = tallies(map(enumerate, keys), counts).values()
    found = [_majority(it, total) for it in columns if 2 * it.total() >= total]
    return "".join("*" if letter is _NO_MAJORITY else letter for letter in found)


def _majority(tally: Counter[Any], total: int) -> Any:
    value, weight = tally.most_common(1)[0]
    return value if 2 * weight > total else _NO_MAJORITY


def _median(tally: Counter[Any], total: int) -> Any:
    line = _Line(tally)
    if 2 * line.rows[-1] < total:
        return _NO_MAJORITY
    return line.values[bisect_left(line.rows, line.rows[-1] / 2) - 1]


def spell(value: Any) -> str:
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(spell, value)))}}}"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "?" if value is None else str(value)


class ColumnTraits:
    """Holds each column's values in all rows, against which one cluster's are set.

    A column's score is the largest gap between the share of the cluster and the share of the rest
    that have some label, or that lie on one side of some number (the Kolmogorov-Smirnov distance).
    """

    def __init__(
        self, tallies: Tallies, total: int, names: Mapping[int, str], numeric: Sequence[int]
    ):
        self.tallies, self.total, self.names = tallies, total, names
        self.lines = {at: _Line(tallies[at]) for at in numeric if at in tallies}

    def of(self, tallies: Tallies, size: int) -> list[str]:
        rest, found = self.total - size, []
        for at, own in tallies.items() if rest else ():
            if at not in self.names:
                continue
            line, everyone = self.lines.get(at), self.tallies[at]
            labels = [value for value in own if line is None or number(value) is None]
            options = [(f"={spell(value)}", own[value], everyone[value]) for value in labels]
            options += line.sides(own, size, rest) if line else []
            shares = [(n / size, (in_all - n) / rest, text) for text, n, in_all in options]
            inside, outside, text = min(shares, key=lambda it: (it[1] - it[0], it[2]))
            if inside - outside >= _LEAST:
                trait = f"{clip(self.names[at] + text, _LONGEST)} ({inside:.0%} vs {outside:.0%})"
                found.append((outside - inside, at, trait))
        return [trait for _, _, trait in sorted(found)[:_MOST_TRAITS]]


class _Line:
    """The numbers or dates of a column in order, with the rows up to each."""

    def __init__(self, tally: Counter[Any]) -> None:
        ranked = sorted((at, str(v), v) for v in tally if (at := number(v)) is not None)
        self.places, self.values = [it[0] for it in ranked], [it[2] for it in ranked]
        self.rows = [0, *accumulate(map(tally.__getitem__, self.values))]

    def sides(self, tally: Counter[Any], size: int, rest: int) -> list[tuple[str, int, int]]:
        """The best upper and lower bound, each with its rows in the cluster and in all."""
        own, rows = _Line(tally), self.rows
        below, above = [], []
        for at, place in enumerate(own.places):
            below.append((own.rows[at + 1], rows[bisect_right(self.places, place)]))
            above.append(
                (own.rows[-1] - own.rows[at], rows[-1] - rows[bisect_left(self.places, place)])
            )
        found = []
        for sign, counts in (("≤", below), ("≥", above)) if own.values else ():
            gaps = [inside / size - (in_all - inside) / rest for inside, in_all in counts]
            best = gaps.index(max(gaps))
            found.append((sign + spell(own.values[best]), *counts[best]))
        return found
