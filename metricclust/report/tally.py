"""Counting values cluster by cluster, in bounded memory."""

import heapq
from array import array
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from metricclust._core.tally import Tally


class ClusterTally(Tally):
    """Rows per value, where each value belongs to one cluster.

    One flat table serves all clusters, as there may be a million of them. Past `limit` values
    the lighter half is dropped: `complete` turns false, and counts become lower bounds.
    """

    def __init__(self, limit: int, least: bool = False) -> None:
        super().__init__(least)
        self.limit = limit
        self.complete = True
        self._labels = array("q")

    @property
    def labels(self) -> np.ndarray:
        return np.frombuffer(self._labels, np.int64)

    def add(
        self,
        keys: Iterable[Hashable],
        values: Sequence[Any],
        labels: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """Count rows. Those with equal keys are one value, spelled as the first of them."""
        self.__dict__.pop("_by_label", None)
        _, fresh = self.count(keys, values, weights)
        self._labels.frombytes(labels[fresh].tobytes())
        if len(self.values) > self.limit:
            kept = np.argsort(-self.counts, kind="stable")[: self.limit // 2]
            self.keep(kept)
            self._labels, self.complete = array("q", self.labels[kept].tobytes()), False

    def absorb(self, other: "ClusterTally") -> None:
        self.complete &= other.complete
        self.add(other.positions, other.values, other.labels, other.counts)

    def held_by(self, label: int) -> np.ndarray:
        """Where this cluster's values stand in `values` and `counts`."""
        order, labels = self._by_label
        return order[labels.searchsorted(label) : labels.searchsorted(label + 1)]

    def commonest(self, label: int, n: int) -> list[tuple[Any, int]]:
        """A cluster's `n` commonest values, with their counts."""
        return heapq.nsmallest(n, self.of(label), key=lambda pair: (-pair[1], _spelling(pair[0])))

    def of(self, label: int) -> list[tuple[Any, int]]:
        return [(self.values[at], self._counts[at]) for at in self.held_by(label).tolist()]

    @cached_property
    def _by_label(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.labels, kind="stable")
        return order, self.labels[order]


def _spelling(value: Any) -> str:
    """Breaks ties between strings; other values stay in order of arrival."""
    return value if isinstance(value, str) else ""
