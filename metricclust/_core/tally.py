"""Counting distinct values as they stream by."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np


def keep_least(kept: list[Any], places: Iterable[int], values: Iterable[Any]) -> None:
    """Put each value in its place, if both are text and it sorts before what is there."""
    for at, value in zip(places, values, strict=True):
        if type(value) is str is type(kept[at]) and value < kept[at]:
            kept[at] = value


class Tally:
    """The first value that came with each key, and the weight of all that did.

    With `least`, the least text stands for its key instead, so that their order does not matter.
    """

    def __init__(self, least: bool = False) -> None:
        self._least = least
        #: In order of arrival.
        self.values: list[Any] = []
        #: Key -> the position of its value.
        self.positions: dict[Hashable, int] = {}
        self._counts = array("q")

    @property
    def counts(self) -> np.ndarray:
        return np.frombuffer(self._counts, np.int64)

    def count(
        self, keys: Iterable[Hashable], values: Sequence[Any], weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Count rows. Returns the position of each, and the rows whose keys are new."""
        known, positions = len(self.values), self.positions
        found = np.array([positions.setdefault(key, len(positions)) for key in keys], np.int64)
        rows = np.flatnonzero(found >= known)
        fresh = rows[np.unique(found[rows], return_index=True)[1]]
        self.values.extend(map(values.__getitem__, fresh.tolist()))
        if self._least:
            keep_least(self.values, found.tolist(), values)
        self._counts.frombytes(bytes(8 * len(fresh)))
        np.add.at(self.counts, found, weights)
        return found, fresh

    def keep(self, kept: np.ndarray) -> None:
        """Forget all values but those at these positions."""
        keys = list(self.positions)
        self.positions = {keys[old]: new for new, old in enumerate(kept.tolist())}
        self.values = [self.values[old] for old in kept.tolist()]
        self._counts = array("q", self.counts[kept].tobytes())
