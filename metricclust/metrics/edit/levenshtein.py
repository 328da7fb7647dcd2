"""Levenshtein distance on packed sequences, for use inside kernels.

Source: Myers' bit-parallel algorithm, in Hyyro's form, for one sequence of at most 64 symbols.
Longer ones are left to `diagonals` and to rapidfuzz.
"""

from typing import Any

import numpy as np
from numba import types

from metricclust._core.jit import helper, in_place, intrinsic, kernel, popcount

WORD = 64
HALF_WORD = 32
#: Stands for a distance that has yet to be computed.
TOO_LONG = -1
_STRIP = 256


@helper
def load(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    """For each symbol, set the bits of the places where it stands."""
    for at in range(start, stop):
        masks[codes[at]] |= 1 << (at - start)


@helper
def unload(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    for at in range(start, stop):
        masks[codes[at]] = 0


@intrinsic
def _step(_context: Any, match: Any, up: Any, down: Any) -> Any:
    """One more symbol: the new `up` and `down`, where the table's column rises and falls.

    In LLVM's terms, because numba would widen 32-bit words and so halve the vector lanes.
    """

    def build(context: Any, ops: Any, signature: Any, args: Any) -> Any:
        match, up, down = args
        one = up.type(1)
        same = ops.or_(ops.xor(ops.add(ops.and_(match, up), up), up), ops.or_(match, down))
        plus = ops.or_(ops.shl(ops.or_(down, ops.not_(ops.or_(same, up))), one), one)
        rises = ops.or_(ops.shl(ops.and_(same, up), one), ops.not_(ops.or_(same, plus)))
        return context.make_tuple(ops, signature.return_type, [rises, ops.and_(plus, same)])

    return types.UniTuple(match, 2)(match, match, match), build


@helper
def distance(masks: np.ndarray, length: int, codes: np.ndarray, start: int, stop: int) -> int:
    """From the loaded sequence, of this length, to `codes[start:stop]`."""
    up, down = -1, 0
    for at in range(np.uint64(start), np.uint64(stop)):
        up, down = _step(masks[codes[at]], up, down)
    used = -1 if length == WORD else (1 << length) - 1
    return int(stop - start + popcount(up & used) - popcount(down & used))


@kernel
def pairs(
    codes: np.ndarray, offsets: np.ndarray, alphabet: int, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    found = np.empty(len(left), np.int32)
    masks = np.zeros(alphabet, np.int64)
    for k in range(len(left)):
        a, a_end = offsets[left[k]], offsets[left[k] + 1]
        b, b_end = offsets[right[k]], offsets[right[k] + 1]
        if a_end - a > b_end - b:
            a, a_end, b, b_end = b, b_end, a, a_end
        if a_end - a > WORD:
            found[k] = TOO_LONG
        else:
            load(masks, codes, a, a_end)
            found[k] = distance(masks, a_end - a, codes, b, b_end)
            unload(masks, codes, a, a_end)
    return found


def block(
    codes: np.ndarray, offsets: np.ndarray, rows: np.ndarray, cols: np.ndarray, out: np.ndarray
) -> None:
    """For byte codes. What it writes for a column longer than `HALF_WORD` means nothing."""
    masks, state = np.empty((256, _STRIP), np.uint32), np.empty((3, _STRIP), np.uint32)
    for start in range(0, len(cols), _STRIP):
        _strip(codes, offsets, rows, cols[start : start + _STRIP], masks, state, out, start)


@in_place
def _strip(
    codes: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    masks: np.ndarray,
    state: np.ndarray,
    out: np.ndarray,
    first: int,
) -> None:
    """Each row against a strip of columns at once, a column to a vector lane."""
    up, down, used = state[0], state[1], state[2]
    for symbol in range(len(masks)):
        for j in range(_STRIP):
            masks[symbol, j] = 0
    for j in range(len(cols)):
        start = offsets[cols[j]]
        length = min(offsets[cols[j] + 1] - start, HALF_WORD)
        used[j] = (1 << length) - 1
        for at in range(length):
            masks[codes[start + at], j] |= 1 << at
    for i in range(len(rows)):
        start, stop = offsets[rows[i]], offsets[rows[i] + 1]
        for j in range(_STRIP):
            up[j], down[j] = 0xFFFFFFFF, 0
        for at in range(start, stop):
            matches = masks[codes[at]]
            for j in range(len(up)):
                up[j], down[j] = _step(matches[j], up[j], down[j])
        found = out[i, first:]
        for j in range(len(cols)):
            rises, falls = np.uint32(up[j] & used[j]), np.uint32(down[j] & used[j])
            found[j] = stop - start + popcount(rises) - popcount(falls)
