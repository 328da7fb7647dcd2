"""When, and beside which values, each variant within a cluster was seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

import attrs
import numpy as np

from metricclust.report.tally import ClusterTally


@attrs.frozen
class Seen:
    """The facts of some rows, named as those of a `Cluster`."""

    first_seen: float | None
    last_seen: float | None
    context: dict[str, list[tuple[str, int]]]
    n_values: dict[str, int]


class Sightings:
    """A variant is known by any key. Past `limit` of them, new ones are not counted."""

    def __init__(self, show: Iterable[str], limit: int) -> None:
        self._limit = limit
        self._numbers: dict[Hashable, int] = {}
        self._first, self._last = np.empty(0), np.empty(0)
        #: Their labels are the numbers of variants.
        self._context = {name: ClusterTally(limit) for name in show}

    @property
    def complete(self) -> bool:
        tallies = self._context.values()
        return len(self._numbers) < self._limit and all(tally.complete for tally in tallies)

    def add(
        self,
        keys: Sequence[Hashable],
        rows: np.ndarray,
        weights: np.ndarray,
        cells: Mapping[str, Sequence[str]],
        times: np.ndarray | None,
    ) -> None:
        """Count these rows of a chunk, each under its key. A row may come under several."""
        numbers = self._numbered(keys)
        numbers, rows = numbers[numbers >= 0], rows[numbers >= 0]
        if times is not None:
            self._widen(numbers, times[rows], times[rows])
        for name in self._context:
            self._count(name, numbers, [cells[name][at] for at in rows.tolist()], weights[rows])

    def absorb(self, other: Sightings) -> None:
        numbers = self._numbered(list(other._numbers))
        (kept,) = np.nonzero(numbers >= 0)
        self._widen(numbers[kept], other._first[kept], other._last[kept])
        for name, tally in other._context.items():
            self._context[name].complete &= tally.complete
            self._count(name, numbers[tally.labels], tally.values, tally.counts)

    def first_seen(self, keys: Iterable[Hashable]) -> np.ndarray:
        """For each key, in seconds since 1970; infinite where that is not known."""
        return np.append(self._first, np.inf)[[self._numbers.get(key, -1) for key in keys]]

    def of(self, keys: Iterable[Hashable], most: int) -> Seen:
        """The rows of these keys together, with at most so many values of each column."""
        numbers = [self._numbers[key] for key in keys if key in self._numbers]
        first = float(self._first[numbers].min(initial=np.inf))
        last = float(self._last[numbers].max(initial=-np.inf))
        context, n_values = {}, {}
        for name, tally in self._context.items():
            counts = Counter[str]()
            for number in numbers:
                counts.update(dict(tally.of(number)))
            context[name] = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:most]
            n_values[name] = len(counts)
        timed = first <= last
        return Seen(first if timed else None, last if timed else None, context, n_values)

    def _numbered(self, keys: Sequence[Hashable]) -> np.ndarray:
        known = self._numbers
        for key in keys:
            if key not in known and len(known) < self._limit:
                known[key] = len(known)
        never = np.full(len(known) - len(self._first), np.inf)
        self._first, self._last = np.append(self._first, never), np.append(self._last, -never)
        return np.array([known.get(key, -1) for key in keys], np.int64)

    def _widen(self, numbers: np.ndarray, first: np.ndarray, last: np.ndarray) -> None:
        np.fmin.at(self._first, numbers, first)  # A row without a time has NaN, which these skip.
        np.fmax.at(self._last, numbers, last)

    def _count(self, name: str, numbers: np.ndarray, cells: list[str], weights: np.ndarray) -> None:
        self._context[name].add(zip(numbers.tolist(), cells, strict=True), cells, numbers, weights)
