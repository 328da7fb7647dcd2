"""The typical values of clusters of records, and those that set one apart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.text import clip
from metricclust.metrics.records.tallies import ColumnValues, Tallies

#: A column is informative from this difference in shares on.
_LEAST = 0.2
_MOST_TRAITS, _LONGEST = 4, 60


class Typical(NamedTuple):
    """For each column in which a cluster has a cell, cluster by cluster."""

    clusters: np.ndarray
    columns: np.ndarray
    #: The majority's value, or else the median of the numbers if half are, or else -1.
    values: np.ndarray
    #: The shares of the cluster's weight that have that value, and that have a cell.
    shares: np.ndarray
    present: np.ndarray


def typical(values: ColumnValues, counts: np.ndarray, bounds: np.ndarray) -> Typical:
    """Of the keys between each two `bounds`."""
    groups = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    own = values.tallies(counts, groups=groups)
    sizes = np.bincount(groups, counts)[own.groups]
    placed = own.weights * ~np.isnan(values.places[own.values])
    up_to, of_numbers = own.running(placed), own.totals(placed)[own.runs]
    medians = (2 * of_numbers >= sizes) & (2 * up_to >= of_numbers)
    medians &= 2 * (up_to - placed) < of_numbers
    chosen = np.full(len(own.starts), -1)
    for (at,) in (np.nonzero(medians), np.nonzero(2 * own.weights > sizes)):
        chosen[own.runs[at]] = at
    sizes, firsts = sizes[own.starts], own.values[own.starts]
    return Typical(
        own.groups[own.starts],
        values.columns[firsts],
        np.append(own.values, -1)[chosen],
        np.append(own.weights, 0)[chosen] / sizes,
        own.totals(own.weights) / sizes,
    )


def consensus(keys: Sequence[str], counts: np.ndarray, bounds: np.ndarray) -> list[str]:
    """For each cluster, the majority's character at each position that half have, or `*`."""
    found = typical(values := ColumnValues(keys, sparse=False), counts, bounds)
    letters = np.append(values.cells, "*")[found.values[found.present >= 0.5]].tolist()
    ends = found.clusters[found.present >= 0.5].searchsorted(np.arange(len(bounds)))
    return ["".join(letters[start:stop]) for start, stop in pairwise(ends.tolist())]


def spell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value + 0.0:.12g}"  # -0.0 is 0.
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(spell, value)))}}}"
    return "?" if value is None else str(value)


class ColumnTraits:
    """Holds each column's values in all rows, against which one cluster's are set.

    A column's score is the largest gap between the share of the cluster and the share of the rest
    that have some label, or that lie on one side of some number (the Kolmogorov-Smirnov distance).
    """

    def __init__(self, values: ColumnValues, counts: np.ndarray, names: Mapping[int, str]) -> None:
        self.values, self.counts, self.names = values, counts, names
        self._counted = np.isin(values.columns, list(names))
        everyone = values.tallies(counts)
        self._in_all = self._selected(everyone)
        # A bound takes in all the values that share its place.
        places, columns = values.places, values.columns
        opens = (np.diff(places, prepend=np.nan) != 0) | (np.diff(columns, prepend=-1) != 0)
        starts, tie = np.flatnonzero(opens), np.cumsum(opens) - 1
        self._in_all[0] = self._in_all[0, np.append(starts[1:], len(opens))[tie] - 1]
        self._in_all[1] = self._in_all[1, starts[tie]]

    def _selected(self, own: Tallies) -> np.ndarray:
        """The weight up to each number and from it on, in two rows. A label has its own in both."""
        placed = own.weights * ~np.isnan(self.values.places[own.values])
        up_to = own.running(placed)
        sides = np.stack([up_to, own.totals(placed)[own.runs] - up_to + placed])
        return np.where(placed, sides, own.weights)

    def __call__(self, members: np.ndarray) -> list[str]:
        """The traits of the keys at these positions, the most significant first."""
        size, own = self.counts[members].sum(), self.values.tallies(self.counts, members)
        if not (rest := self.counts.sum() - size) or not len(own.values):
            return []
        selected = self._selected(own)
        inside, outside = selected / size, (self._in_all[:, own.values] - selected) / rest
        gaps = (inside - outside) * self._counted[own.values]
        best, traits = np.maximum.reduceat(gaps.max(axis=0), own.starts), []
        (informative,) = np.nonzero(best >= _LEAST)
        for run in informative[np.argsort(-best[informative], kind="stable")[:_MOST_TRAITS]]:
            start, stop = own.starts[run], own.runs.searchsorted(run, "right")
            options: dict[Any, tuple[str, float, float]] = {}
            for side, at in np.argwhere(gaps[:, start:stop] == best[run]) + np.array([0, start]):
                value = own.values[at]
                sign = "=" if np.isnan(self.values.places[value]) else "≤≥"[side]
                found = sign + spell(self.values.cells[value]), inside[side, at], outside[side, at]
                options.setdefault(value if sign == "=" else sign, found)
            text, ours, theirs = min(options.values())
            name = self.names[self.values.columns[own.values[start]]]
            traits.append(f"{clip(name + text, _LONGEST)} ({ours:.0%} vs {theirs:.0%})")
        return traits
