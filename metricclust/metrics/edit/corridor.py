"""Levenshtein distances between close sequences over few symbols, such as reads of DNA.

Source: Hyyro's bit-parallel algorithm for a band of diagonals. Here each vector lane follows the
32 diagonals of its own pair, and finds its matches in *planes*: each holds one bit of every code.
Unlike `diagonals`, it never branches on the data, but its cost grows with the length.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from metricclust._core.jit import helper, in_place, intrinsic

#: No path of so many edits leaves the corridor.
MOST_EDITS = 30
_FEWEST_EDITS, _FEWEST_PAIRS, _LONGEST = 6, 16, 1024
_MOST_PLANES = 4
_LANES = 32
_VECTOR = ir.VectorType(ir.IntType(32), _LANES)
# The rows of the work space. Then each plane has a word of the right sequence and two of the left.
_UP, _DOWN, _EDITS, _DIAGONAL, _REMAINING, _PLANES = range(6)


def suits(lengths: np.ndarray, most: int) -> bool:
    """Whether this is quicker than `diagonals` for pairs of these lengths."""
    return most >= _FEWEST_EDITS and len(lengths) >= _FEWEST_PAIRS and lengths.max() <= _LONGEST


def planes_of(codes: np.ndarray) -> np.ndarray | None:
    """Word w of a plane has the bits of 64 codes from 32 (w - 1) on. None for too many symbols."""
    used = np.zeros(int(codes.max(initial=0)) + 1, bool)
    used[codes] = True
    if (count := int(used.sum() - 1).bit_length()) > _MOST_PLANES:
        return None
    ranks = np.pad((np.cumsum(used) - 1).astype(np.uint8)[codes], (32, 64 + -len(codes) % 32))
    bits = [np.packbits(ranks & 1 << plane, bitorder="little") for plane in range(max(count, 1))]
    words = np.stack(bits).view("<u4").astype(np.uint64)
    return words[:, :-1] | words[:, 1:] << 32


def pairs(
    planes: np.ndarray, offsets: np.ndarray, left: np.ndarray, right: np.ndarray, most: int
) -> np.ndarray:
    """The edits between each pair, or `most` + 1 where they are more."""
    found, starts = np.empty(len(left), np.int32), np.empty((2, _LANES), np.int64)
    work = np.zeros((_PLANES + 3 * len(planes), _LANES), np.uint32)
    _pairs(planes, offsets, left, right, most, starts, work, found)
    return found


@intrinsic
def _advance(_context: Any, work: Any) -> Any:
    """Go on for 32 symbols, and count the edits on the diagonal that ends in the last cell."""

    def build(context: Any, ops: Any, _signature: Any, args: Any) -> Any:
        held, index = context.make_array(work)(context, ops, args[0]), ir.IntType(64)
        rows, kind = ops.bitcast(held.data, _VECTOR.as_pointer()), [_VECTOR] * 3
        funnel = cgutils.get_or_insert_function(
            ops.module, ir.FunctionType(_VECTOR, kind), f"llvm.fshr.v{_LANES}i32"
        )
        zero, one, top = (_VECTOR([value] * _LANES) for value in (0, 1, 31))

        def load(row: int, first: Any = None) -> Any:
            return ops.load(ops.gep(rows, [ops.add(first or index(0), index(row))]), align=4)

        state = [cgutils.alloca_once_value(ops, load(row)) for row in (_UP, _DOWN, _EDITS)]
        turn, unlike = (cgutils.alloca_once_value(ops, zero) for _ in range(2))
        diagonal, remaining = load(_DIAGONAL), load(_REMAINING)
        planes = index(_PLANES), ops.extract_value(held.shape, 0), index(3)
        with cgutils.for_range(ops, index(32)):
            up, down, edits, at = map(ops.load, [*state, turn])
            ops.store(zero, unlike)
            with cgutils.for_range_slice(ops, *planes) as (plane, _):
                window = ops.call(funnel, [load(2, plane), load(1, plane), at])
                bit = ops.ashr(ops.shl(load(0, plane), ops.sub(top, at)), top)
                ops.store(ops.or_(ops.load(unlike), ops.xor(window, bit)), unlike)
            match = ops.not_(ops.load(unlike))
            same = ops.or_(ops.xor(ops.add(ops.and_(match, up), up), up), ops.or_(match, down))
            rises, below = ops.or_(down, ops.not_(ops.or_(same, up))), ops.lshr(same, one)
            edited = ops.icmp_signed("==", ops.and_(same, diagonal), zero)
            counts = ops.and_(edited, ops.icmp_signed("<", at, remaining))
            up = ops.or_(ops.and_(same, up), ops.not_(ops.or_(below, rises)))
            values = up, ops.and_(below, rises), ops.add(edits, ops.zext(counts, _VECTOR))
            for value, variable in zip([*values, ops.add(at, one)], [*state, turn], strict=True):
                ops.store(value, variable)
        for row, variable in zip((_UP, _DOWN, _EDITS), state, strict=True):
            ops.store(ops.load(variable), ops.gep(rows, [index(row)]), align=4)
        return context.get_dummy_value()

    return types.void(work), build


@helper
def _read(plane: np.ndarray, starts: np.ndarray, done: int, words: np.ndarray) -> None:
    for lane in range(_LANES):
        at = starts[lane] + done + 32
        words[lane] = plane[np.uint64(min(at >> 5, len(plane) - 1))] >> np.uint64(at & 31)


@in_place
def _pairs(
    planes: np.ndarray,
    offsets: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    most: int,
    starts: np.ndarray,
    work: np.ndarray,
    found: np.ndarray,
) -> None:
    for first in range(0, len(left), _LANES):
        longest = 0
        for lane in range(_LANES):
            pair = min(first + lane, len(left) - 1)
            a, b = offsets[left[pair]], offsets[right[pair]]
            n, m = offsets[left[pair] + 1] - a, offsets[right[pair] + 1] - b
            # A gap that is too wide counts as too many edits from the start.
            gap = max(min(n - m, MOST_EDITS + 1), -MOST_EDITS - 1)
            above = (MOST_EDITS + 1 - gap) // 2
            starts[0, lane], starts[1, lane], longest = a - above, b, max(longest, m)
            work[_UP, lane], work[_DOWN, lane] = -1 << above, (1 << above) - 1
            work[_EDITS, lane], work[_DIAGONAL, lane] = abs(gap), 1 << above + gap
            work[_REMAINING, lane] = m
        for done in range(0, longest, 32):
            for plane in range(len(planes)):
                row = _PLANES + 3 * plane
                _read(planes[plane], starts[1], done, work[row])
                _read(planes[plane], starts[0], done, work[row + 1])
                _read(planes[plane], starts[0], done + 32, work[row + 2])
            _advance(work)
            for lane in range(_LANES):
                work[_REMAINING, lane] -= 32
        for lane in range(min(_LANES, len(left) - first)):
            found[first + lane] = min(work[_EDITS, lane], most + 1)
