"""Levenshtein distance between long sequences that are only a few edits apart.

Source: Ukkonen's furthest-reaching diagonals. For d = 0, 1, ... keep how far d edits get along
each diagonal of the table, and slide over matching symbols a vector at a time. Cost: about d^2
steps and one pass over the sequences.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from metricclust._core.jit import helper, in_place, intrinsic
from metricclust.metrics.edit.packing import PADDING


@intrinsic
def _matching(_context: Any, codes: Any, a: Any, b: Any) -> Any:
    """How many of the `PADDING` symbols from `codes[a]` and from `codes[b]` on match."""

    def build(context: Any, ops: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(codes)(context, ops, args[0]).data
        vector = ir.VectorType(ir.IntType(codes.dtype.bitwidth), PADDING)
        places = (ops.bitcast(ops.gep(data, [at]), vector.as_pointer()) for at in args[1:])
        differing = ops.icmp_unsigned("!=", *(ops.load(at, align=1, typ=vector) for at in places))
        first = ops.cttz(ops.bitcast(differing, ir.IntType(PADDING)), ir.IntType(1)(0))
        return ops.zext(first, ir.IntType(64))

    return types.int64(codes, types.int64, types.int64), build


@helper
def _slide(codes: np.ndarray, a: int, b: int, at: int, end: int) -> int:
    """The first place from `at` on where the sequences at `a` and `b` differ, or else `end`."""
    while True:
        same = _matching(codes, a + at, b + at)
        at += same
        if same < PADDING or at >= end:
            return min(at, end)


def pairs(
    codes: np.ndarray, offsets: np.ndarray, left: np.ndarray, right: np.ndarray, most: int
) -> np.ndarray:
    """The edits between each pair, or `most` + 1 where they are more."""
    found = np.empty(len(left), np.int32)
    _pairs(codes, offsets, left, right, most, np.empty(2 * most + 3, np.int64), found)
    return found


@in_place
def _pairs(
    codes: np.ndarray,
    offsets: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    most: int,
    front: np.ndarray,
    found: np.ndarray,
) -> None:
    middle = most + 1
    for pair in range(len(left)):
        a, b = offsets[left[pair]], offsets[right[pair]]
        n, m = offsets[left[pair] + 1] - a, offsets[right[pair] + 1] - b
        for k in range(len(front)):
            front[k] = -2
        front[middle] = -1
        edits = 0 if abs(m - n) <= most else most + 1
        while edits <= most:
            # Only the diagonals from which the last cell can still be reached.
            low = max(-edits, m - n - (most - edits), -n)
            high = min(edits, m - n + (most - edits), m)
            before, here = front[np.uint64(middle + low - 1)], front[np.uint64(middle + low)]
            for k in range(low, high + 1):
                after, end = front[np.uint64(middle + k + 1)], min(n, m - k)
                at = min(max(max(here, after) + 1, before), end)
                front[np.uint64(middle + k)] = _slide(codes, a, b + k, at, end)
                before, here = here, after
            if front[middle + m - n] == n:
                break
            edits += 1
        found[pair] = edits
