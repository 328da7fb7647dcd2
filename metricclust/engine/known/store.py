"""Distances by the content of their two items, in memory and, if the metric says so, on disk."""

import json
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from xxhash import xxh3_128_digest

from metricclust._core.errors import InputError, ModelError, show
from metricclust._core.keys import as_keys, key_bytes
from metricclust._core.plain import to_json
from metricclust.engine.known.cache import Cache, CachedPairs
from metricclust.engine.known.table import PairTable, codes_of

_BYTES_PER_ITEM = 200


def digest(key: Any) -> bytes | None:
    """Of plain data, the same in every process; None for any other object."""
    try:
        if type(key) is not np.ndarray:  # JSON tells 1 from 1.0, as a function may.
            return xxh3_128_digest(json.dumps(to_json(key)).encode())
    except (ModelError, RecursionError, ValueError):
        pass
    return None if as_keys([key]) is None else xxh3_128_digest(key_bytes(key))


class KnownDistances:
    """It serves one metric. A value with a minus sign says only that the distance is greater."""

    def __init__(self, memory: float) -> None:
        self._memory, self.lock = memory, threading.Lock()
        self.forget()

    def forget(self) -> None:
        self.table = PairTable(self._memory)
        self.cache: Cache | None = None
        #: Whether the cache had any distances.
        self.resumed = False
        #: The time that the last few calls took, each.
        self.seconds_per_call: float | None = None
        #: By its digest or, for an object that has none, by its `id`.
        self._numbers: dict[bytes | int, int] = {}
        #: By number, the digest or else the object, which so keeps its `id`.
        self._items: list[Any] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return KnownDistances, (self._memory,)

    def open(self, path: str, function: Any) -> Cache:
        self.cache = cache = Cache(path, function)
        for items, left, right, values in cache.batches():
            numbers = np.array([self._number(each, each) for each in items], np.int64)
            self._hold(numbers[left], numbers[right], values)
            self.resumed = True
        return cache

    def numbers(self, keys: Sequence[Any], encode: Any, passing: bool) -> list[int]:
        """-1 for a key whose distances are not kept. A `passing` object is one such, unless it is
        plain data, as its owner may change it and bring it again."""
        found = []
        for key in keys:
            own = digest(encode(key) if self.cache else key)
            if own is None and self.cache:
                raise InputError(
                    f"a cache knows items by their content, and {show(key)} is not plain data. "
                    "Give your metric `encode`, which turns an item into strings, numbers, lists "
                    "and dicts"
                )
            if own is None and passing:
                found.append(self._numbers.get(id(key), -1))
            else:
                found.append(self._number(own or id(key), own or key))
        return found

    def _number(self, name: bytes | int, held: Any) -> int:
        with self.lock:
            if name not in self._numbers:
                if self.table.room < _BYTES_PER_ITEM and not self.cache:
                    return -1
                self.table.memory -= _BYTES_PER_ITEM
                self._numbers[name] = len(self._items)
                self._items.append(held)
            return self._numbers[name]

    def get(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """By the items' numbers; NaN where nothing is known."""
        kept = (left != right) & (left >= 0) & (right >= 0)
        with self.lock:
            if kept.all():
                return self.table.get(codes_of(left, right))
            found = np.where((left == right) & (left >= 0), 0.0, np.nan)
            found[kept] = self.table.get(codes_of(left[kept], right[kept]))
            return found

    def put(self, left: np.ndarray, right: np.ndarray, values: np.ndarray) -> None:
        self._hold(left, right, values)
        if self.cache and len(left):
            numbers, (down, across) = _renumbered(left, right)
            items = [self._items[at] for at in numbers]
            with self.lock:
                self.cache.add(CachedPairs(items, down, across, values))

    def _hold(self, left: np.ndarray, right: np.ndarray, values: np.ndarray) -> None:
        if not (kept := (left != right) & (left >= 0) & (right >= 0)).all():
            left, right, values = left[kept], right[kept], values[kept]
        with self.lock:
            self.table.put(codes_of(left, right), values, len(self._items))


def _renumbered(left: np.ndarray, right: np.ndarray) -> tuple[list[int], np.ndarray]:
    numbers, places = np.unique(np.append(left, right), return_inverse=True)
    return numbers.tolist(), places.reshape(2, -1)
