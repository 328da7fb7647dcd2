"""Counting values cluster by cluster, in bounded memory."""

import heapq
from array import array
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np


class Tally:
    """Rows per value, where each value belongs to one cluster.

    One flat table serves all clusters, as there may be a million of them. Past `limit` values
    the lighter half is dropped: `complete` turns false, and counts become lower bounds.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.complete = True
        self.values: list[Any] = []
        self._labels, self._counts = array("q"), array("q")
        self._positions: dict[Hashable, int] = {}

    @property
    def labels(self) -> np.ndarray:
        return np.frombuffer(self._labels, np.int64)

    @property
    def counts(self) -> np.ndarray:
        return np.frombuffer(self._counts, np.int64)

    def add(
        self,
        keys: Iterable[Hashable],
        values: Sequence[Any],
        labels: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """Count rows. Those with equal keys are one value, spelled as the first of them."""
        self.__dict__.pop("_by_label", None)
        known, positions = len(self.values), self._positions
        found = np.array([positions.setdefault(key, len(positions)) for key in keys], np.int64)
        rows = np.flatnonzero(found >= known)
        fresh = rows[np.unique(found[rows], return_index=True)[1]]
        self.values.extend(map(values.__getitem__, fresh.tolist()))
        self._labels.frombytes(labels[fresh].tobytes())
        self._counts.frombytes(bytes(8 * len(fresh)))
        np.add.at(self.counts, found, weights)
        if len(self.values) > self.limit:
            self._keep(np.argsort(-self.counts, kind="stable")[: self.limit // 2])

    def absorb(self, other: "Tally") -> None:
        self.complete &= other.complete
        self.add(other._positions, other.values, other.labels, other.counts)

    def positions(self, label: int) -> np.ndarray:
        """Where this cluster's values stand in `values` and `counts`."""
        order, labels = self._by_label
        return order[labels.searchsorted(label) : labels.searchsorted(label + 1)]

    def commonest(self, label: int, n: int) -> list[tuple[Any, int]]:
        """A cluster's `n` commonest values, with their counts."""
        return heapq.nsmallest(n, self.of(label), key=lambda pair: (-pair[1], _spelling(pair[0])))

    def of(self, label: int) -> list[tuple[Any, int]]:
        return [(self.values[at], self._counts[at]) for at in self.positions(label).tolist()]

    @cached_property
    def _by_label(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.labels, kind="stable")
        return order, self.labels[order]

    def _keep(self, kept: np.ndarray) -> None:
        keys = list(self._positions)
        self._positions = {keys[old]: new for new, old in enumerate(kept.tolist())}
        self.values = [self.values[old] for old in kept.tolist()]
        self._labels = array("q", self.labels[kept].tobytes())
        self._counts = array("q", self.counts[kept].tobytes())
        self.complete = False


def _spelling(value: Any) -> str:
    """Breaks ties between strings; other values stay in order of arrival."""
    return value if isinstance(value, str) else ""
