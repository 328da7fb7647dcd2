"""Counting distinct values as they stream by."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np


class Tally:
    """The first value that came with each key, and the weight of all that did."""

    def __init__(self) -> None:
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
        self._counts.frombytes(bytes(8 * len(fresh)))
        np.add.at(self.counts, found, weights)
        return found, fresh

    def keep(self, kept: np.ndarray) -> None:
        """Forget all values but those at these positions."""
        keys = list(self.positions)
        self.positions = {keys[old]: new for new, old in enumerate(kept.tolist())}
        self.values = [self.values[old] for old in kept.tolist()]
        self._counts = array("q", self.counts[kept].tobytes())
