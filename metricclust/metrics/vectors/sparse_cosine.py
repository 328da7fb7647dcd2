"""Cosine distance between vectors that are mostly zeros, such as those of TF-IDF.

Such a key is `SPARSE`, the vector's length, its places that are not zero, and the numbers there.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.jit import helper, kernel
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

#: No number of a dense key is so low.
SPARSE = np.array([-(2**31)], "<i4").tobytes()


def is_sparse(width: Any, n_filled: Any) -> Any:
    """A vector has one key, however it was given."""
    return (width >= 64) & (8 * n_filled <= width)


def key(width: int, places: np.ndarray, numbers: np.ndarray) -> bytes:
    if is_sparse(width, len(places)):
        return SPARSE + np.concatenate([[width], places, numbers]).astype("<i4").tobytes()
    dense = np.zeros(width, "<i4")
    dense[places] = numbers
    return dense.tobytes()


def parts(key: bytes) -> tuple[int, np.ndarray, np.ndarray]:
    """Of either kind of key: the length, the places and the numbers."""
    cells = np.frombuffer(key, "<i4")
    if key.startswith(SPARSE):
        return int(cells[1]), cells[2 : len(cells) // 2 + 1], cells[len(cells) // 2 + 1 :]
    return len(cells), np.flatnonzero(cells), cells[cells != 0]


class SparseCosineSpace(Space):
    batched = True
    bound = 2

    def __init__(self, metric: Metric, keys: Sequence[Any]) -> None:
        super().__init__(metric, keys)
        widths, places, numbers = zip(*map(parts, keys), strict=True)
        if min(widths) != max(widths):
            raise InputError(f"vectors must be of one length, not {min(widths)} and {max(widths)}")
        starts = np.cumsum([0, *map(len, places)])
        # Hashed features have billions of places, of which few are used.
        used, renumbered = np.unique(np.concatenate(places), return_inverse=True)
        values = np.concatenate(numbers).astype(np.int64)
        squares = np.add.reduceat(values * values, starts[:-1]).astype(float)
        self._rows, self._width = (starts, renumbered, values, squares), len(used)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _pairs(*self._rows, left.astype(np.int32), right.astype(np.int32))

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if len(rows) > len(cols):
            return np.ascontiguousarray(self.block(cols, rows).T)
        return _block(*self._rows, self._width, rows.astype(np.int32), cols.astype(np.int32))


@helper
def angle(dot: float, square: float, other: float) -> float:
    return max(1 - dot / math.sqrt(square * other), 0.0)


@kernel
def _pairs(
    starts: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    squares: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
) -> np.ndarray:
    found = np.empty(len(left))
    for k in range(len(left)):
        i, j = left[k], right[k]
        a, b, dot = starts[i], starts[j], 0
        while a < starts[i + 1] and b < starts[j + 1]:
            here, there = places[a], places[b]
            dot += values[a] * values[b] * (here == there)
            a, b = a + (here <= there), b + (there <= here)
        found[k] = angle(float(dot), squares[i], squares[j])
    return found


@kernel
def _block(
    starts: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    squares: np.ndarray,
    width: int,
    rows: np.ndarray,
    cols: np.ndarray,
) -> np.ndarray:
    """Through an inverted index: for each place, a linked list of the rows that have it."""
    n_entries = 1 + (starts[rows + 1] - starts[rows]).sum()
    heads, links, entry = np.zeros(width, np.int32), np.empty((n_entries, 3), np.int64), 1
    for i in range(len(rows)):
        for at in range(starts[rows[i]], starts[rows[i] + 1]):
            links[entry, 0], links[entry, 1], links[entry, 2] = heads[places[at]], i, values[at]
            heads[places[at]], entry = entry, entry + 1
    block = np.zeros((len(rows), len(cols)))
    for j in range(len(cols)):
        for at in range(starts[cols[j]], starts[cols[j] + 1]):
            entry = heads[places[at]]
            while entry:
                block[links[entry, 1], j] += links[entry, 2] * values[at]
                entry = links[entry, 0]
    for i in range(len(rows)):
        for j in range(len(cols)):
            dot = block[i, j]
            block[i, j] = angle(dot, squares[rows[i]], squares[cols[j]]) if dot else 1.0
    return block
