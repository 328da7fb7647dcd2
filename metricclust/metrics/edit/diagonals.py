"""Levenshtein distance between long sequences that are only a few edits apart.

Source: Ukkonen's furthest-reaching diagonals. For d = 0, 1, ... keep how far d edits get along
each diagonal of the table, and slide over matching symbols a word at a time. Cost: about d^2 steps
and one pass over the sequences.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from metricclust._core.jit import helper, intrinsic, kernel

#: Beyond so many edits, rapidfuzz's bit-parallel table is quicker.
MOST_EDITS = 32


@intrinsic
def _per_word(_context: Any, codes: Any) -> Any:
    """The symbols in eight bytes, as a constant: `itemsize` is known only at run time."""
    count = 64 // codes.dtype.bitwidth
    return types.int64(codes), lambda *_: ir.IntType(64)(count)


@intrinsic
def _matching(_context: Any, codes: Any, a: Any, b: Any) -> Any:
    """How many symbols match in the eight bytes from `codes[a]` and from `codes[b]` on."""

    def build(context: Any, ops: Any, signature: Any, args: Any) -> Any:
        data, word = context.make_array(codes)(context, ops, args[0]).data, ir.IntType(64)
        places = (ops.bitcast(ops.gep(data, [at]), word.as_pointer()) for at in args[1:])
        differing = ops.xor(*(ops.load(place, align=1, typ=word) for place in places))
        return ops.udiv(ops.cttz(differing, ir.IntType(1)(0)), word(codes.dtype.bitwidth))

    return types.int64(codes, types.int64, types.int64), build


@helper
def _slide(codes: np.ndarray, a: int, b: int, room: int) -> int:
    """How many symbols match from `a` and `b` on, up to `room`."""
    done, step = 0, _per_word(codes)
    while done + step <= room:
        same = _matching(codes, a + done, b + done)
        if same < step:
            return int(done + same)
        done += step
    while done < room and codes[a + done] == codes[b + done]:
        done += 1
    return done


@kernel
def pairs(
    codes: np.ndarray, offsets: np.ndarray, left: np.ndarray, right: np.ndarray, most: int
) -> np.ndarray:
    """The edits between each pair, or `most` + 1 where they are more."""
    found, front = np.empty(len(left), np.int32), np.empty(2 * most + 3, np.int64)
    middle = most + 1
    for pair in range(len(left)):
        a, b = offsets[left[pair]], offsets[right[pair]]
        n, m = offsets[left[pair] + 1] - a, offsets[right[pair] + 1] - b
        for k in range(len(front)):
            front[k] = -1 if k == middle else -2
        edits = 0 if abs(m - n) <= most else most + 1
        while edits <= most:
            # Only the diagonals from which the last cell can still be reached.
            low = max(-edits, m - n - (most - edits), -n)
            high = min(edits, m - n + (most - edits), m)
            before = front[middle + low - 1]
            for k in range(low, high + 1):
                here, end = front[np.uint64(middle + k)], min(n, m - k)
                at = min(max(here + 1, before, front[np.uint64(middle + k + 1)] + 1), end)
                front[np.uint64(middle + k)] = at + _slide(codes, a + at, b + at + k, end - at)
                before = here
            if front[middle + m - n] == n:
                break
            edits += 1
        found[pair] = edits
    return found
