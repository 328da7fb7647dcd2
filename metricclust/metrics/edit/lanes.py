"""Blocks of Levenshtein distances: each row against a strip of columns, one to a vector lane.

Source: Myers' bit-parallel algorithm. A lane holds a *band* of 32 symbols of its column. Longer
columns take several bands, each of which hands its last line of the table on to the next.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from metricclust._core.jit import in_place, intrinsic
from metricclust.metrics.edit.levenshtein import emit_step

#: No row or column may be longer, as the work space grows with the length.
LONGEST = 1024
_BAND = 32
_LANES = 128  # Several registers' worth, so that the steps of one hide the latency of another.
_VECTOR = ir.VectorType(ir.IntType(_BAND), _LANES)


def block(
    codes: np.ndarray,
    offsets: np.ndarray,
    alphabet: int,
    rows: np.ndarray,
    cols: np.ndarray,
    dtype: type,
) -> np.ndarray:
    """The edits from every row to every column."""

    def within(cols: np.ndarray, bands: int) -> np.ndarray:
        out: np.ndarray = np.empty((len(rows), len(cols)), dtype)
        slots = np.zeros((bands, alphabet), np.int32)
        masks = bands * min(alphabet, _BAND * min(len(cols), _LANES)) + 1
        work = _vectors(masks + bands + 1 + (2 * LONGEST if bands > 1 else 0))
        _fill(codes, offsets, rows, cols, slots, work, masks, out)
        return out

    lengths = offsets[cols + 1] - offsets[cols]
    (long,) = (lengths > _BAND).nonzero()
    if not len(long):
        return within(cols, 1)
    long, bands = long[np.argsort(lengths[long])], -(-int(lengths.max()) // _BAND)
    edits = within(cols, 1) if len(long) < len(cols) else np.empty((len(rows), len(cols)), dtype)
    if len(long) < min(len(rows), _LANES):  # They would leave lanes idle, and the rows fill more.
        edits[:, long] = block(codes, offsets, alphabet, cols[long], rows, dtype).T
    else:
        edits[:, long] = within(cols[long], bands)
    return edits


def _vectors(count: int) -> np.ndarray:
    """Room for so many vectors. Off a cache line's edge, each load would cost two."""
    words = np.empty((count + 1) * _LANES, np.uint32)
    return words[-words.ctypes.data % 64 // 4 :][: count * _LANES].reshape(count, _LANES)


def _band(carried: bool) -> Any:
    """Compiles `(text, start, stop, slots, work, used, total, carries)`, which adds to the vector
    `total` how far the table's last column rises in one band. The last three are rows of `work`.

    It is in LLVM's terms to keep the state in registers, whatever the width of this processor's.
    """

    def build(context: Any, ops: Any, signature: Any, args: Any) -> Any:
        text, slots, work = (
            context.make_array(signature.args[at])(context, ops, args[at]).data for at in (0, 3, 4)
        )
        _, start, stop, _, _, used, total, carries = args
        index, vectors = start.type, ops.bitcast(work, _VECTOR.as_pointer())
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        count = cgutils.get_or_insert_function(ops.module, kind, f"llvm.ctpop.v{_LANES}i{_BAND}")

        def look_up(array: Any, at: Any) -> Any:
            return ops.zext(ops.load(ops.gep(array, [at])), index)

        def load(row: Any) -> Any:
            return ops.load(ops.gep(vectors, [row]), align=4)

        def store(value: Any, row: Any) -> None:
            ops.store(value, ops.gep(vectors, [row]), align=4)

        state = [cgutils.alloca_once_value(ops, _VECTOR([bits] * _LANES)) for bits in (-1, 0)]
        with cgutils.for_range(ops, ops.sub(stop, start)) as loop:
            match = load(look_up(slots, look_up(text, ops.add(start, loop.index))))
            first = ops.add(carries, ops.shl(loop.index, index(1)))
            places = [first, ops.add(first, index(1))] if carried else []
            steps = emit_step(ops, match, *map(ops.load, state), *map(load, places))
            for value, variable in zip(steps, state, strict=False):
                ops.store(value, variable)
            for value, place in zip(steps[2:], places, strict=False):
                store(ops.lshr(value, _VECTOR([_BAND - 1] * _LANES)), place)
        rises, falls = (ops.call(count, [ops.and_(ops.load(v), load(used))]) for v in state)
        store(ops.add(load(total), ops.sub(rises, falls)), total)
        return context.get_dummy_value()

    @intrinsic
    def band(
        _context: Any,
        text: Any,
        start: Any,
        stop: Any,
        slots: Any,
        work: Any,
        u: Any,
        t: Any,
        c: Any,
    ) -> Any:
        return types.void(text, types.int64, types.int64, slots, work, *[types.int64] * 3), build

    return band


_only_band, _next_band = _band(carried=False), _band(carried=True)


@in_place
def _fill(
    codes: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    slots: np.ndarray,
    work: np.ndarray,
    used: int,
    out: np.ndarray,
) -> None:
    """Symbols beyond the bands of `slots` are ignored.

    `slots[band, symbol]` is the row of `work` that has a bit for each place of the symbol; row 0
    is empty. From row `used` on come the bits in use in each band, the totals and the carries.
    """
    total = used + len(slots)
    for first in range(0, len(cols), _LANES):
        width, filled, bands = min(len(cols) - first, _LANES), 0, 1
        for j in range(_LANES):
            work[0, j] = 0
            for band in range(len(slots)):
                work[used + band, j] = 0
        for j in range(width):
            start = offsets[cols[first + j]]
            for at in range(min(offsets[cols[first + j] + 1] - start, _BAND * len(slots))):
                band, symbol = at >> 5, codes[start + at]
                if slots[band, symbol] == 0:
                    filled, bands = filled + 1, max(bands, band + 1)
                    slots[band, symbol] = filled
                    for lane in range(_LANES):
                        work[filled, lane] = 0
                work[slots[band, symbol], j] |= 1 << (at & 31)
                work[used + band, j] |= 1 << (at & 31)
        for i in range(len(rows)):
            start, stop = offsets[rows[i]], offsets[rows[i] + 1]
            for j in range(_LANES):
                work[total, j] = stop - start
            if bands == 1:
                _only_band(codes, start, stop, slots, work, used, total, 0)
            else:
                for carry in range(2 * (stop - start)):  # The table's first line only rises.
                    for j in range(_LANES):
                        work[total + 1 + carry, j] = 0
                for band in range(bands):
                    _next_band(codes, start, stop, slots[band], work, used + band, total, total + 1)
            for j in range(width):
                out[i, np.uint64(first + j)] = work[total, j]
        for j in range(width):
            start = offsets[cols[first + j]]
            for at in range(min(offsets[cols[first + j] + 1] - start, _BAND * len(slots))):
                slots[at >> 5, codes[start + at]] = 0
