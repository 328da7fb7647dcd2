"""Rows of bits, packed into words and compared by popcount."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricclust._core.jit import helper, int64, kernel, popcount
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Search, Space
from metricclust.metrics.window_search import sweep

_STRIP = 128


def pack(row: np.ndarray) -> bytes:
    """Eight bits to a byte, and then a byte that says how many bits are padding."""
    return np.packbits(row).tobytes() + bytes([-len(row) % 8])


def from_rdkit(item: Any) -> Any:
    """A fingerprint of RDKit as an array; any other item as it is."""
    if not hasattr(item, "ToBitString"):
        return item
    return np.frombuffer(item.ToBitString().encode(), np.uint8) - ord("0")


def length(row: bytes) -> int:
    return 8 * (len(row) - 1) - row[-1]


def unpack(row: bytes) -> np.ndarray:
    return np.unpackbits(np.frombuffer(row, np.uint8), count=length(row))


def words(rows: Sequence[bytes]) -> np.ndarray:
    """A matrix of 64-bit words from packed rows, which are of one length."""
    (size,) = set(map(len, rows))  # Kernels trust it.
    return _as_words(np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), size)[:, :-1])


def words_of_bits(matrix: np.ndarray) -> np.ndarray:
    return _as_words(np.packbits(matrix, axis=1))


def _as_words(octets: np.ndarray) -> np.ndarray:
    """Padded to a multiple of four words."""
    return np.pad(octets, ((0, 0), (0, -octets.shape[1] % 32))).view(np.uint64)


class BitSpace(Space):
    """The bits in which two rows differ: their number, or their share of those that either has."""

    batched = True

    def __init__(
        self, metric: Metric, keys: Sequence[Any], words: np.ndarray, tanimoto: bool
    ) -> None:
        super().__init__(metric, keys)
        self.words, self.tanimoto = words, tanimoto
        self.ones = np.bitwise_count(words).sum(axis=1, dtype=np.int64)
        self.bound = 1 if tanimoto else min(2 * int(self.ones.max()), 64 * words.shape[1])

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        ends = left.astype(np.int32), right.astype(np.int32)
        return _pairs(self.words, self.ones, *ends, self.tanimoto)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if min(len(rows), len(cols)) < 4:  # Too thin to repay turning a strip.
            return super().block(rows, cols)
        block = np.empty((len(rows), len(cols)))
        ends = rows.astype(np.int32), cols.astype(np.int32)
        _block(self.words, self.ones, *ends, self.tanimoto, block)
        return block

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        """Close rows have about as many ones (Swamidass and Baldi)."""
        if not self.tanimoto:
            return sweep(self, radius, rows, cols, self.ones.astype(float), radius)
        if radius >= 1:
            return None
        along = np.log(np.maximum(self.ones, 1))
        return sweep(self, radius, rows, cols, along, 1e-6 - math.log1p(-radius))


@helper
def _distance(shared: int, ones: int, tanimoto: bool) -> float:
    """`ones` are those of both rows together."""
    return (ones - 2 * shared) / (max(ones - shared, 1) if tanimoto else 1)


@kernel
def _pairs(
    words: np.ndarray, ones: np.ndarray, left: np.ndarray, right: np.ndarray, tanimoto: bool
) -> np.ndarray:
    found = np.empty(len(left))
    for k in range(len(left)):
        i, j, shared = left[k], right[k], 0
        for at in range(words.shape[1]):
            shared += int64(popcount(words[i, at] & words[j, at]))
        found[k] = _distance(shared, ones[i] + ones[j], tanimoto)
    return found


@kernel
def _block(
    words: np.ndarray,
    ones: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    tanimoto: bool,
    block: np.ndarray,
) -> None:
    """Vector instructions run across a strip of columns, which is turned to lie along them."""
    strip = np.zeros((words.shape[1], _STRIP), np.uint64)
    shared, theirs = np.empty(_STRIP, np.int64), np.empty(_STRIP, np.int64)
    for start in range(0, len(cols), _STRIP):
        width = min(_STRIP, len(cols) - start)
        for j in range(width):
            theirs[j] = ones[cols[start + j]]
            for at in range(len(strip)):
                strip[at, j] = words[cols[start + j], at]
        for i in range(len(rows)):
            for j in range(_STRIP):
                shared[j] = 0
            for at in range(0, len(strip), 4):  # Four at a time, for fewer writes.
                a, b = words[rows[i], at], words[rows[i], at + 1]
                c, d = words[rows[i], at + 2], words[rows[i], at + 3]
                for j in range(_STRIP):
                    first = popcount(a & strip[at, j]) + popcount(b & strip[at + 1, j])
                    second = popcount(c & strip[at + 2, j]) + popcount(d & strip[at + 3, j])
                    shared[j] += int64(first + second)
            out, own = block[i, start:], ones[rows[i]]
            for j in range(width):
                out[j] = _distance(shared[j], own + theirs[j], tanimoto)
