"""A whole matrix, which is checked and read where it lies."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.jit import kernel
from metricclust._core.matrices import Matrix
from metricclust.metrics.precomputed import checks

#: A square of this side stays in the cache while it is compared with its mirror image.
_SIDE = 250
_COMBINE: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "nearest": np.minimum,
    "farthest": np.maximum,
    "mean": lambda a, b: a / 2 + b / 2,
}


@attrs.frozen(eq=False)
class Dense:
    """The distance of `i < j` is `flat[starts[i] + j]`, in a square or a condensed matrix."""

    flat: np.ndarray
    starts: np.ndarray
    largest: float
    whole_numbers: bool
    #: The most that rounding has left on the diagonal.
    noise: float

    @property
    def size(self) -> int:
        return len(self.starts)

    def shortest(self, above: float) -> float:
        return checks.shortest(self.flat, max(above, self.noise))

    def pairs(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return _pairs(self.flat, self.starts, left, right)

    def block(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        down, across = np.argsort(rows), np.argsort(cols)
        return _block(self.flat, self.starts, rows[down], cols[across], down, across)


def checked(matrix: Matrix, top: float | None, repeated: str | None) -> Dense:
    """`top` turns similarities into distances, and `repeated` mends a lack of symmetry."""
    values, place = matrix.values, matrix.place
    n = len(values) if values.ndim == 2 else (1 + math.isqrt(1 + 8 * values.size)) // 2
    if values.shape not in ((n, n), (n * (n - 1) // 2,)):
        raise InputError(f"distances must be a square or condensed matrix, not {values.shape}")
    if top is not None:
        values = np.subtract(top, values, dtype=np.result_type(values, np.float64))
    if not values.dtype.isnative or values.dtype.char in "?eg":  # Kernels cannot read these.
        values = values.astype(np.float64)
    by_column = values.ndim == 2 and values.flags.f_contiguous  # As frames are.
    flat, rows = values.ravel("F" if by_column else "C"), np.arange(n)
    starts = rows * n if values.ndim == 2 else rows * (2 * n - rows - 3) // 2 - 1

    def at(k: int) -> str:
        if values.ndim == 2:
            return place(*divmod(k, n)[:: -1 if by_column else 1])
        i = int(np.searchsorted(starts + rows + 1, k, "right")) - 1
        where = place(i, k - int(starts[i]))
        return where if matrix.names else f"{where}, entry {k} of the condensed matrix,"

    room, largest, whole = checks.rounding(flat.real), 0.0, True
    for start in range(0, len(flat), _SIDE**2):
        part = flat[start : start + _SIDE**2]
        found = checks.require_distances(part, room, lambda k, s=start: at(s + k), top)  # type: ignore[misc]
        largest = max(largest, found)
        whole = whole and (part.dtype.kind != "f" or np.array_equal(part, np.rint(part)))
    if values.ndim == 2:
        checks.require_zeros(values.diagonal(), room, lambda k: place(k, k), top)
        for i, j in _asymmetries(values, room):
            if repeated is None:
                both = (place(i, j), place(j, i)), (values[i, j], values[j, i])
                raise checks.disagreement(*both, "the matrix must be symmetric", top)
            return checked(matrix._replace(values=_COMBINE[repeated](values, values.T)), None, None)
    flat = flat.view()
    flat.flags.writeable = False  # One compiled form then serves mapped files too.
    noise = float(values.diagonal().max(initial=0)) if values.ndim == 2 else 0.0
    return Dense(flat, starts, largest, whole, noise)


def _asymmetries(square: np.ndarray, room: float) -> Iterator[tuple[int, int]]:
    for top, left in combinations_with_replacement(range(0, len(square), _SIDE), 2):
        rows, cols = slice(top, top + _SIDE), slice(left, left + _SIDE)
        upper, lower = square[rows, cols], square[cols, rows].T
        if not np.array_equal(upper, lower):
            for i, j in np.argwhere(checks.differ(upper, lower, room)).tolist():
                yield top + i, left + j


@kernel
def _pairs(flat: np.ndarray, starts: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    found = np.zeros(len(left))
    for k in range(len(left)):
        i, j = min(left[k], right[k]), max(left[k], right[k])
        if i < j:
            found[k] = max(np.float64(flat[starts[i] + j]), 0.0)
    return found


@kernel
def _block(
    flat: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    down: np.ndarray,
    across: np.ndarray,
) -> np.ndarray:
    """`rows` and `cols` ascend, and go to the places `down` and `across` in the block.

    Each half is read along the rows of the matrix, which may be on a disk.
    """
    block = np.zeros((len(rows), len(cols)))
    for r in range(len(rows)):
        out, start = block[down[r]], starts[rows[r]]
        for c in range(np.searchsorted(cols, rows[r], "right"), len(cols)):
            out[np.uint64(across[c])] = max(np.float64(flat[np.uint64(start + cols[c])]), 0.0)
    for c in range(len(cols)):
        out, start = block[:, across[c]], starts[cols[c]]
        for r in range(np.searchsorted(rows, cols[c], "right"), len(rows)):
            out[np.uint64(down[r])] = max(np.float64(flat[np.uint64(start + rows[r])]), 0.0)
    return block
