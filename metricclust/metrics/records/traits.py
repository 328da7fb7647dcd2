"""What sets a cluster of records apart from all other rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from metricclust._core.text import clip
from metricclust.metrics.records.cells import number
from metricclust.metrics.records.patterns import spell

#: A column is telling from this difference in shares on.
_LEAST = 0.2
_MOST_TRAITS, _LONGEST = 4, 60

Tallies = Mapping[int, Counter[Any]]


class Traits:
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
        self.places, self.values = np.array([it[0] for it in ranked]), [it[2] for it in ranked]
        self.rows = np.cumsum([0, *map(tally.__getitem__, self.values)])

    def sides(self, tally: Counter[Any], size: int, rest: int) -> list[tuple[str, int, int]]:
        """The best upper and lower bound, each with its rows in the cluster and in all."""
        own, found = _Line(tally), []
        below = own.rows[1:], self.rows[self.places.searchsorted(own.places, "right")]
        above = (
            own.rows[-1] - own.rows[:-1],
            self.rows[-1] - self.rows[self.places.searchsorted(own.places)],
        )
        for sign, (inside, in_all) in {"≤": below, "≥": above}.items() if own.values else ():
            best = int(np.argmax(inside / size - (in_all - inside) / rest))
            found.append((sign + spell(own.values[best]), int(inside[best]), int(in_all[best])))
        return found
