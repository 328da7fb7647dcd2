"""Numbering and counting distinct items, in arrays or as they stream by."""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np


def unique(*parts: Any) -> np.ndarray:
    """The distinct numbers of all the parts, in order. From version 2.3, `np.unique` hashes them
    first, which takes up to eighty times as long."""
    values = np.concatenate(parts, axis=None)
    values.sort()
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable `argsort` of whole numbers. Where there is room, the positions ride in their low
    bits, as `sort` is several times quicker."""
    bits, least = len(keys).bit_length(), int(keys.min(initial=0))
    if (int(keys.max(initial=0)) - least).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = keys.astype(np.int64)
    packed -= least
    packed <<= bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed


def numbered(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct whole numbers in order, and each one's place among them."""
    least = keys.min() if len(keys) else 0
    if keys.max(initial=least) - least > 4 * len(keys) + 1000:
        order = stable_order(keys)
        opens, places = np.append(True, np.diff(ranked := keys[order]) != 0), np.empty_like(order)
        places[order] = np.cumsum(opens) - 1
        return ranked[opens], places
    present = np.bincount(keys - least) > 0  # Several times as quick as sorting.
    return np.flatnonzero(present) + least, (np.cumsum(present) - 1)[keys - least]


def inverse(order: np.ndarray) -> np.ndarray:
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return place


def total_by(groups: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
    """Weights summed by group. Floats hold every total that is allowed."""
    return np.bincount(groups, weights, n).astype(np.int64)


def sample_of(values: Sequence[Any]) -> list[Any]:
    return list(values[:: len(values) // 4096 + 1])


def repeats(sample: Sequence[Hashable]) -> bool:
    """Whether it shows that many of the values repeat."""
    return len(set(sample)) + 4 < len(sample)


def entered(positions: dict[Any, int], keys: Iterable[Hashable]) -> np.ndarray:
    """Each key's position. A new key is given the next one."""
    return np.fromiter(map(positions.setdefault, keys, iter(positions.__len__, None)), np.int64)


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
        found = entered(positions, keys)
        fresh = np.flatnonzero(np.diff(np.maximum.accumulate(np.append(known - 1, found))))
        is_all = len(fresh) == len(values)
        self.values.extend(values if is_all else map(values.__getitem__, fresh.tolist()))
        for at, value in zip(found.tolist(), values, strict=True) if self._least else ():
            if type(value) is str is type(self.values[at]) and value < self.values[at]:
                self.values[at] = value
        self._counts.frombytes(bytes(8 * len(fresh)))
        np.add.at(self.counts, found, weights)
        return found, fresh
