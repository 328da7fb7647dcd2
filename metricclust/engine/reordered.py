"""A space under other numbers, with nothing packed again."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricclust.engine.distinct import inverse
from metricclust.metrics.protocol import Renumbered, Search, Space


class Reordered(Space):
    """All the keys of a batched space, in another order: key k is its key `at[k]`."""

    batched = True

    def __init__(self, space: Space, keys: Sequence[Any], at: np.ndarray) -> None:
        super().__init__(space.metric, keys)
        self._space: Space = space._space if isinstance(space, Reordered) else space
        self._at: np.ndarray = (
            space._at[at] if isinstance(space, Reordered) else at.astype(np.int32)
        )
        self.costly, self.compiled, self.cuts_off = space.costly, space.compiled, space.cuts_off
        self.bound, self.horizon, self.per_task = space.bound, space.horizon, space.per_task

    def one(self, i: int, j: int) -> float:
        return self._space.one(int(self._at[i]), int(self._at[j]))

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._space.pairs(self._at[left], self._at[right], cutoff)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._space.block(self._at[rows], self._at[cols], cutoff)

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        ends = np.sort(self._at[rows]), None if cols is None else np.sort(self._at[cols])
        if (search := self._space.search(radius, *ends)) is None:
            return None
        return Renumbered(search, inverse(self._at))

    def extended(self, keys: Sequence[Any]) -> Space:
        at = np.append(self._at, len(self._at) + np.arange(len(keys)))
        return Reordered(self._space.extended(keys), [*self.keys, *keys], at)
