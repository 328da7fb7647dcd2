"""Rows of every cluster in bounded memory: all while they fit, and then fewer of the largest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

MAX_ROWS = 100_000


class Sample:
    """Each row draws a lot, and a cluster that must give up rows keeps those of the least lots."""

    def __init__(self) -> None:
        self._random = np.random.default_rng(0)
        self._items: list[Any] = []
        self._labels = self._weights = np.empty(0, np.int64)
        self._lots = np.empty(0)

    def add(self, items: Sequence[Any], labels: Any, weights: Any) -> None:
        self._extend(items, labels, weights, self._random.random(len(items)))

    def absorb(self, other: Sample) -> None:
        self._extend(other._items, other._labels, other._weights, other._lots)

    def clusters(self) -> Iterator[tuple[int, list[Any], np.ndarray]]:
        """Each cluster's label, with its rows and their weights."""
        self._thin()
        labels, starts = np.unique(self._labels, return_index=True)
        ends = [*starts[1:].tolist(), len(self._items)]
        for label, start, end in zip(labels.tolist(), starts.tolist(), ends, strict=False):
            yield label, self._items[start:end], self._weights[start:end]

    def _extend(self, items: Sequence[Any], labels: Any, weights: Any, lots: np.ndarray) -> None:
        self._items += items
        self._labels = np.append(self._labels, np.asarray(labels, np.int64))
        self._weights = np.append(self._weights, np.asarray(weights, np.int64))
        self._lots = np.append(self._lots, lots)
        if len(self._items) > 2 * MAX_ROWS:
            self._thin()

    def _thin(self) -> None:
        """Sort by label, and cut the clusters down to the greatest common length that fits."""
        order = np.lexsort((self._lots, self._labels))
        labels = self._labels[order]
        ranks = np.arange(len(order)) - labels.searchsorted(labels)
        longest = int(np.bincount(ranks).cumsum().searchsorted(MAX_ROWS, "right"))
        kept = order[ranks < max(longest, 1)]
        self._items = [self._items[at] for at in kept.tolist()]
        self._labels, self._weights = self._labels[kept], self._weights[kept]
        self._lots = self._lots[kept]
