"""Euclidean and Manhattan distance on vectors of numbers.

Every form adds the coordinates up in the same order, so all give the same bits on any machine.
"""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust._core.jit import kernel
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Search, Space
from metricclust.metrics.window_search import sweep

#: The coordinates that a pattern shows.
_SHOWN = 32


def unpack(keys: Sequence[bytes], dtype: str = "<f8") -> np.ndarray:
    widths = sorted(size // np.dtype(dtype).itemsize for size in set(map(len, keys))) or [1]
    if len(widths) > 1:
        raise InputError(f"vectors must be of one length, not {widths[0]} and {widths[-1]}")
    return np.frombuffer(bytearray().join(keys), dtype).reshape(-1, widths[0])


def _numbers(items: Sequence[Any]) -> np.ndarray | None:
    try:
        matrix = np.array(items).reshape(len(items), -1)
        if matrix.dtype.kind == "c":
            return None
        matrix = matrix.astype("<f8", copy=False)
    except (TypeError, ValueError, OverflowError):
        return None
    # The square of a larger number would overflow.
    return matrix if matrix.size and (np.abs(matrix) < 1e150).all() else None


def as_matrix(items: Sequence[Any], metric: str) -> np.ndarray:
    """A new matrix with a row for each item. Raises `ItemError` for the first that is no vector."""
    if (matrix := _numbers(items)) is not None:
        return matrix
    width, rows = None, []
    for item in items:
        if hasattr(item, "toarray"):
            advice = "take `cosine`, or give `X.toarray()`"
            raise InputError(f"{metric!r} needs dense vectors, not a sparse matrix: {advice}")
        if (row := _numbers([item])) is None:
            wanted = "real numbers below 1e150, none of them NaN or missing"
            raise ItemError(item, f"is no vector of {wanted}, as {metric!r} needs")
        if row.size != (width := width or row.size):
            raise ItemError(item, f"has {row.size} numbers, and the first item {width}")
        rows.append(row)
    return np.concatenate(rows)


class _OnVectors(Metric):
    takes = "vector"
    triangle = True
    squared: bool

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        if not len(items):
            return []
        matrix = as_matrix(items, self.name)
        matrix += 0.0  # -0.0 is 0.0.
        return matrix.view(f"V{8 * matrix.shape[1]}").ravel().tolist()

    def distance(self, a: bytes, b: bytes) -> float:
        total = 0.0
        for x, y in unpack([a, b]).T.tolist():
            total += (x - y) * (x - y) if self.squared else abs(x - y)
        return math.sqrt(total) if self.squared else total

    def space(self, keys: Sequence[Any]) -> Space:
        return _VectorSpace(self, keys, self.squared)

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str | None:
        centre = np.average(unpack(keys), axis=0, weights=counts)
        shown = [f"{value:.4g}" for value in centre[:_SHOWN]]
        return "(" + ", ".join(shown + ["…"] * (len(centre) > _SHOWN)) + ")"


@attrs.frozen
class Euclidean(_OnVectors):
    """The straight-line distance.

    Examples:
        >>> round(mc.metrics.Euclidean()([0, 0], [3, 4]), 3)
        5.0
    """

    name = "euclidean"
    squared = True


@attrs.frozen
class Manhattan(_OnVectors):
    """The sum of the coordinates' differences.

    Examples:
        >>> round(mc.metrics.Manhattan()([0, 0], [3, 4]), 3)
        7.0
    """

    name = "manhattan"
    squared = False


class _VectorSpace(Space):
    batched = True

    def __init__(self, metric: Metric, keys: Sequence[Any], squared: bool) -> None:
        super().__init__(metric, keys)
        self.points, self.squared = unpack(keys), squared
        if len(keys):
            corners = self.points.min(axis=0).tobytes(), self.points.max(axis=0).tobytes()
            self.bound = metric.distance(*corners)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _pairs(self.points, left.astype(np.int32), right.astype(np.int32), self.squared)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        block = np.empty((len(rows), len(cols)))
        _block(self.points, rows.astype(np.int32), cols.astype(np.int32), self.squared, block)
        return block

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        """Close points are close along every axis, so sweep along the one that spreads most."""
        if not len(rows):
            return None
        sample = self.points[rows[:: len(rows) // 256 + 1]]
        along = self.points[:, np.ptp(np.quantile(sample, [0.25, 0.75], axis=0), axis=0).argmax()]
        margin = radius * (1 + 1e-9) + 1e-150  # Below that, a square underflows.
        return sweep(self, radius, rows, cols, along, margin)


@kernel
def _pairs(points: np.ndarray, left: np.ndarray, right: np.ndarray, squared: bool) -> np.ndarray:
    found = np.empty(len(left))
    for k in range(len(left)):
        total = 0.0
        for axis in range(points.shape[1]):
            gap = points[left[k], axis] - points[right[k], axis]
            total += gap * gap if squared else abs(gap)
        found[k] = math.sqrt(total) if squared else total
    return found


@kernel
def _block(
    points: np.ndarray, rows: np.ndarray, cols: np.ndarray, squared: bool, block: np.ndarray
) -> None:
    """Vector instructions run across a strip of columns, which is turned to lie along them."""
    strip, total = np.zeros((points.shape[1], 256)), np.empty(256)
    for start in range(0, len(cols), 256):
        width = min(256, len(cols) - start)
        for j in range(width):
            for axis in range(len(strip)):
                strip[axis, j] = points[cols[start + j], axis]
        for i in range(len(rows)):
            for j in range(256):
                total[j] = 0
            for axis in range(len(strip)):
                mine = points[rows[i], axis]
                for j in range(256):
                    gap = mine - strip[axis, j]
                    total[j] += gap * gap if squared else abs(gap)
            out = block[i, start:]
            for j in range(width):
                out[j] = math.sqrt(total[j]) if squared else total[j]
