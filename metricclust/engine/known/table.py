"""A value for each of some pairs of numbered items, within a number of bytes."""

from itertools import repeat

import attrs
import numpy as np

_BYTES_IN_A_DICT = 110


def n_pairs(n: int) -> int:
    return n * (n - 1) // 2


def codes_of(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each pair's place in a lower triangle, which further items only lengthen."""
    higher = np.maximum(left, right)
    return (higher * (higher - 1) >> 1) + np.minimum(left, right)


@attrs.define(eq=False)
class PairTable:
    """The pairs start in a dict, and move to a triangle once that would be the smaller."""

    memory: float
    _triangle: np.ndarray = attrs.Factory(lambda: np.empty(0))
    _others: dict[int, float] = attrs.Factory(dict)

    @property
    def room(self) -> float:
        return self.memory - self._triangle.nbytes - _BYTES_IN_A_DICT * len(self._others)

    def holds(self, n_items: int) -> bool:
        """Whether all pairs of so many items fit."""
        return 8 * n_pairs(n_items) <= self.memory

    def get(self, codes: np.ndarray) -> np.ndarray:
        """NaN where there is no value."""
        if (inside := codes < len(self._triangle)).all():
            return self._triangle[codes]
        found = np.full(len(codes), np.nan)
        found[inside] = self._triangle[codes[inside]]
        if self._others:
            found[~inside] = list(map(self._others.get, codes[~inside].tolist(), repeat(np.nan)))
        return found

    def put(self, codes: np.ndarray, values: np.ndarray, n_items: int) -> None:
        """What does not fit is dropped."""
        wanted, held = 8 * n_pairs(n_items), self._triangle.nbytes
        more = _BYTES_IN_A_DICT * np.count_nonzero(codes >= len(self._triangle))
        listed = _BYTES_IN_A_DICT * len(self._others) + more
        if self.holds(n_items) and (listed > max(wanted - held, wanted / 8) or more > self.room):
            self._widen(n_items)
        inside = codes < len(self._triangle)
        self._triangle[codes[inside]] = values[inside]
        if not inside.all() and more <= self.room:
            self._others.update(zip(codes[~inside].tolist(), values[~inside].tolist(), strict=True))

    def _widen(self, n_items: int) -> None:
        before = len(self._triangle)
        self._triangle = np.require(self._triangle, requirements="O")
        self._triangle.resize(n_pairs(n_items), refcheck=False)
        self._triangle[before:] = np.nan
        self._triangle[list(self._others)] = list(self._others.values())
        self._others = {}
