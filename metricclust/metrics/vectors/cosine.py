"""Cosine distance, by BLAS, with the same bits on any machine.

A key is the vector, scaled by a power of two to a length just below 2^26 and rounded to whole
numbers. Every partial sum of a product of two keys is then a whole number below 2^53, which double
precision holds exactly, in whatever order BLAS adds. The rounding moves a distance by about 1e-8.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust._core.jit import helper, kernel
from metricclust._core.parallel import products
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Found, Search, Space
from metricclust.metrics.vectors import sparse_cosine as sparse
from metricclust.metrics.vectors.minkowski import as_matrix, unpack
from metricclust.metrics.vectors.sparse_cosine import angle

_BITS = 26
_FOLDED_AT_ONCE = 4096
_TILE = 1536
_NO_ANGLE = "is all zeros, so it has no angle to any other: drop it"


@attrs.frozen
class Cosine(Metric):
    """1 − the cosine similarity of two vectors, dense or SciPy's sparse rows: from 0 to 2.

    Examples:
        >>> round(mc.metrics.Cosine()([1, 0], [0, 2]), 3)
        1.0
    """

    name = "cosine"
    takes = "vector"

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        forms: list[bytes] = []
        for start in range(0, len(items), _FOLDED_AT_ONCE):
            some = items[start : start + _FOLDED_AT_ONCE]
            if any(hasattr(item, "tocsr") for item in some):
                forms += (
                    self._of_sparse(i) if hasattr(i, "tocsr") else self._of_dense([i])[0]
                    for i in some
                )
            else:
                forms += self._of_dense(some)
        return forms

    def _of_dense(self, items: Sequence[Any]) -> list[bytes]:
        matrix = as_matrix(items, self.name)
        if not (directed := matrix.any(axis=1)).all():
            raise ItemError(items[int(directed.argmin())], _NO_ANGLE)
        whole = _whole_numbers(matrix).astype("<i4", copy=False)
        forms = whole.view(f"V{4 * whole.shape[1]}").ravel().tolist()
        for row in np.flatnonzero(
            sparse.is_sparse(whole.shape[1], np.count_nonzero(whole, axis=1))
        ):
            forms[row] = sparse.key(*sparse.parts(forms[row]))
        return forms

    def _of_sparse(self, item: Any) -> bytes:
        row = item if item.format == "csr" else item.reshape(1, -1).tocsr()
        if not row.has_canonical_format:
            (row := row.copy()).sum_duplicates()
        if not row.data.any():
            raise ItemError(item, _NO_ANGLE)
        (numbers,) = _whole_numbers(as_matrix([row.data], self.name))
        return sparse.key(row.shape[-1], row.indices[numbers != 0], numbers[numbers != 0])

    def distance(self, a: bytes, b: bytes) -> float:
        (width, here, x), (other, there, y) = sparse.parts(a), sparse.parts(b)
        if width != other:
            raise InputError(f"vectors must be of one length, not {width} and {other}")
        x, y = x.astype(np.int64), y.astype(np.int64)
        _, ours, theirs = np.intersect1d(here, there, True, True)
        return max(1 - int(x[ours] @ y[theirs]) / math.sqrt(float(x @ x) * float(y @ y)), 0.0)

    def space(self, keys: Sequence[Any]) -> Space:
        n_sparse = sum(key.startswith(sparse.SPARSE) for key in keys)
        return (
            sparse.SparseCosineSpace(self, keys)
            if 2 * n_sparse > len(keys)
            else _CosineSpace(self, keys)
        )

    def encode(self, value: Any) -> Any:
        """An array is saved as its bytes: in JSON, its numbers would take five times the room."""
        if hasattr(value, "tocsr"):
            row = value.reshape(1, -1).tocsr()
            return {"width": row.shape[1], "places": row.indices, "numbers": self.encode(row.data)}
        if isinstance(value, np.ndarray) and value.ndim == 1 and value.dtype.kind == "f":
            return {"dtype": value.dtype.str, "bytes": value.tobytes()}
        return value

    def decode(self, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if "places" not in data:
            return np.frombuffer(data["bytes"], data["dtype"])
        from scipy.sparse import csr_matrix

        parts = self.decode(data["numbers"]), data["places"], [0, len(data["places"])]
        return csr_matrix(parts, (1, data["width"]))


def _dense(key: bytes) -> bytes:
    if not key.startswith(sparse.SPARSE):
        return key
    width, places, numbers = sparse.parts(key)
    (vector := np.zeros(width, "<i4"))[places] = numbers
    return vector.tobytes()


class _CosineSpace(Space):
    batched = True
    bound = 2

    def __init__(self, metric: Metric, keys: Sequence[Any]) -> None:
        super().__init__(metric, keys)
        self.points = unpack(list(map(_dense, keys)), "<i4")
        self.squares = _squares(self.points)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _pairs(self.points, self.squares, left.astype(np.int32), right.astype(np.int32))

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        block = products(self.points[rows].astype(float), self.points[cols].astype(float))
        _to_distances(block, self.squares[rows], self.squares[cols])
        return block

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        down = _units(self.points, self.squares, rows.astype(np.int32))
        across = down if cols is None else _units(self.points, self.squares, cols.astype(np.int32))
        starts = product(range(0, len(down), _TILE), range(0, len(across), _TILE))
        tasks = [(row, col) for row, col in starts if cols is not None or row <= col]
        return _Products(self, radius, rows, cols, down, across, tasks or [(0, 0)])


@attrs.frozen(eq=False)
class _Products:
    """Single precision, which is twice as fast, proposes the pairs; exact products decide."""

    space: _CosineSpace
    radius: float
    rows: np.ndarray
    cols: np.ndarray | None
    #: The unit vectors of the rows and of the columns.
    down: np.ndarray
    across: np.ndarray
    tasks: list[tuple[int, int]]

    def __call__(self, task: tuple[int, int]) -> Found:
        row, col = task
        cosines = products(self.down[row : row + _TILE], self.across[col : col + _TILE])
        # Twice the most that rounding can take from a product of unit vectors, in any order.
        margin = (self.down.shape[1] + 4) * 2.0**-23
        near = np.flatnonzero(cosines >= np.float32(max(1 - self.radius - margin, -2)))
        i, j = np.divmod(near, max(cosines.shape[1], 1))
        if self.cols is None and row == col:
            i, j = i[i < j], j[i < j]
        left, right = self.rows[row + i], (self.rows if self.cols is None else self.cols)[col + j]
        found = self.space.pairs(left, right)
        close = found <= self.radius
        return Found(left[close], right[close], found[close], cosines.size)


@kernel
def _whole_numbers(matrix: np.ndarray) -> np.ndarray:
    whole = np.empty(matrix.shape, np.int32)
    for i in range(len(matrix)):
        row, largest, total = matrix[i], 0.0, 0.0
        for value in row:
            largest = max(largest, abs(value))
        for value in row:  # Relative to the largest, no square overflows or vanishes.
            total += (value / largest) * (value / largest)
        fraction, exponent = math.frexp(largest)
        shift = _BITS - exponent - math.frexp(fraction * math.sqrt(total))[1]
        # In two steps, as the whole power may be too large for a float.
        first, second = math.ldexp(1.0, shift // 2), math.ldexp(1.0, shift - shift // 2)
        for k in range(len(row)):
            whole[i, k] = np.rint(row[k] * first * second)
    return whole


@helper
def _product(points: np.ndarray, i: int, j: int) -> float:
    total = 0
    for k in range(points.shape[1]):
        total += points[i, k] * points[j, k]  # numba multiplies in 64 bits.
    return float(total)


@kernel
def _squares(points: np.ndarray) -> np.ndarray:
    squares = np.empty(len(points))
    for i in range(len(points)):
        squares[i] = _product(points, i, i)
    return squares


@kernel
def _units(points: np.ndarray, squares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    units = np.empty((len(rows), points.shape[1]), np.float32)
    for i in range(len(rows)):
        scale = 1 / math.sqrt(squares[rows[i]])
        for k in range(points.shape[1]):
            units[i, k] = points[rows[i], k] * scale
    return units


@kernel
def _pairs(
    points: np.ndarray, squares: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    found = np.empty(len(left))
    for k in range(len(left)):
        i, j = left[k], right[k]
        found[k] = angle(_product(points, i, j), squares[i], squares[j])
    return found


@kernel
def _to_distances(block: np.ndarray, down: np.ndarray, across: np.ndarray) -> None:
    for i in range(len(down)):
        for j in range(len(across)):
            block[i, j] = angle(block[i, j], down[i], across[j])
