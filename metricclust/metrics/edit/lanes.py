"""Blocks of Levenshtein distances: each row against a strip of columns, one to a vector lane.

Source: Myers' bit-parallel algorithm. A lane holds a *band* of 32 symbols of its column, or of 16
for short columns, of which twice as many then fit in a register. Longer columns take several
bands, each of which hands its last line of the table on to the next.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from metricclust._core.jit import helper, in_place, intrinsic
from metricclust.metrics.edit.levenshtein import emit_step

#: No row or column may be longer, as the work space grows with the length.
LONGEST = 1024
_SHORT, _BAND = 16, 32
#: The bytes of a strip's lanes.
_STRIP = 512
#: Fewer rows, or fewer columns of one kind of length, do not repay strips of their own.
_FEW = 32


def block(
    codes: np.ndarray,
    offsets: np.ndarray,
    alphabet: int,
    rows: np.ndarray,
    cols: np.ndarray,
    dtype: type,
) -> np.ndarray:
    """The edits from every row to every column."""
    edits: np.ndarray = np.empty((len(rows), len(cols)), dtype)

    def fill(chosen: np.ndarray, lane: type, bands: int) -> None:
        slots = np.zeros((bands, alphabet), np.int32)
        masks = bands * min(alphabet, 8 * _STRIP, _BAND * len(chosen)) + 1
        work = _vectors(masks + bands + 1 + (2 * LONGEST if bands > 1 else 0), lane)
        fill_kernel(codes, offsets, rows, cols, chosen, slots, work, masks, edits)

    lengths = offsets[cols + 1] - offsets[cols]
    left = lengths <= _BAND
    (long,) = (~left).nonzero()
    if len(rows) >= _FEW and len(short := (lengths <= _SHORT).nonzero()[0]) >= _FEW:
        fill(short, np.uint16, 1)
        left[short] = False
    if len(middling := left.nonzero()[0]):
        fill(middling, np.uint32, 1)
    if 0 < len(long) < min(len(rows), _FEW):  # They would leave lanes idle, and the rows fill more.
        edits[:, long] = block(codes, offsets, alphabet, cols[long], rows, dtype).T
    elif len(long):
        fill(long[np.argsort(lengths[long])], np.uint32, -(-int(lengths.max()) // _BAND))
    return edits


def _vectors(count: int, lane: type) -> np.ndarray:
    """Room for so many strips. Off a cache line's edge, each load would cost two."""
    room = np.empty((count + 1) * _STRIP, np.uint8)
    return room[-room.ctypes.data % 64 :][: count * _STRIP].view(lane).reshape(count, -1)


def _bytes_at_once(context: Any) -> int:
    """As many registers as hide each other's latency, and as few as leave room for a step."""
    features = context.codegen().magic_tuple()[2].split(",")
    return 8 * 64 if "+avx512bw" in features else 4 * 32 if "+avx2" in features else 4 * 16


def _band(carried: bool) -> Any:
    """Compiles `(text, start, stop, slots, work, width, used, total, carries)`, which adds to the
    vector `total` how far the table's last column rises in one band, in `width` lanes or more.
    The last three are rows of `work`. It is in LLVM's terms to keep the state in registers.
    """

    def build(context: Any, ops: Any, signature: Any, args: Any) -> Any:
        text, slots, work = (
            context.make_array(signature.args[at])(context, ops, args[at]).data for at in (0, 3, 4)
        )
        _, start, stop, _, _, width, used, total, carries = args
        index, bits, size = start.type, signature.args[4].dtype.bitwidth, _bytes_at_once(context)
        lanes = 8 * size // bits
        vector = ir.VectorType(ir.IntType(bits), lanes)
        vectors, kind = ops.bitcast(work, vector.as_pointer()), ir.FunctionType(vector, [vector])
        count = cgutils.get_or_insert_function(ops.module, kind, f"llvm.ctpop.v{lanes}i{bits}")
        state = [cgutils.alloca_once(ops, vector) for _ in range(2)]

        def look_up(array: Any, at: Any) -> Any:
            return ops.zext(ops.load(ops.gep(array, [at])), index)

        def address(row: Any) -> Any:
            return ops.gep(vectors, [ops.add(ops.mul(row, index(_STRIP // size)), part.index)])

        def load(row: Any) -> Any:
            return ops.load(address(row), align=2)

        def store(value: Any, row: Any) -> None:
            ops.store(value, address(row), align=2)

        parts = ops.udiv(ops.add(width, index(lanes - 1)), index(lanes))
        with cgutils.for_range(ops, parts) as part:
            for value, variable in zip((-1, 0), state, strict=True):
                ops.store(vector([value] * lanes), variable)
            with cgutils.for_range(ops, ops.sub(stop, start)) as loop:
                match = load(look_up(slots, look_up(text, ops.add(start, loop.index))))
                first = ops.add(carries, ops.shl(loop.index, index(1)))
                places = [first, ops.add(first, index(1))] if carried else []
                steps = emit_step(ops, match, *map(ops.load, state), *map(load, places))
                for value, variable in zip(steps, state, strict=False):
                    ops.store(value, variable)
                for value, place in zip(steps[2:], places, strict=False):
                    store(ops.lshr(value, vector([bits - 1] * lanes)), place)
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
        w: Any,
        u: Any,
        t: Any,
        c: Any,
    ) -> Any:
        return types.void(text, types.int64, types.int64, slots, work, *[types.int64] * 4), build

    return band


_only_band, _next_band = _band(carried=False), _band(carried=True)


@in_place
def fill_kernel(
    codes: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    chosen: np.ndarray,
    slots: np.ndarray,
    work: np.ndarray,
    used: int,
    out: np.ndarray,
) -> None:
    """The chosen columns of `out`. Their symbols must fit in the bands of `slots`.

    `slots[band, symbol]` is the row of `work` that has a bit for each place of the symbol; row 0
    is empty. From row `used` on come the bits in use in each band, the totals and the carries.
    """
    total, lanes = used + len(slots), _STRIP // work.itemsize
    for first in range(0, len(chosen), lanes):
        strip, filled, bands = chosen[first : first + lanes], 0, 1
        width = len(strip)
        _set(work, 0, 0)
        for band in range(len(slots)):
            _set(work, used + band, 0)
        for j in range(width):
            start, stop = offsets[cols[strip[j]]], offsets[cols[strip[j]] + 1]
            for band in range((stop - start + _BAND - 1) // _BAND):
                own, symbols = slots[band], codes[start + _BAND * band : stop][:_BAND]
                for at in range(len(symbols)):
                    if own[symbols[at]] == 0:
                        own[symbols[at]] = filled = filled + 1
                        _set(work, filled, 0)
                    work[np.uint32(own[symbols[at]]), j] |= 1 << at
                work[used + band, j], bands = (1 << len(symbols)) - 1, max(bands, band + 1)
        for i in range(len(rows)):
            start, stop = offsets[rows[i]], offsets[rows[i] + 1]
            _set(work, total, stop - start)
            if bands == 1:
                _only_band(codes, start, stop, slots, work, width, used, total, 0)
            else:
                for carry in range(2 * (stop - start)):  # The table's first line only rises.
                    _set(work, total + 1 + carry, 0)
                for band in range(bands):
                    own = slots[band]
                    _next_band(codes, start, stop, own, work, width, used + band, total, total + 1)
            line, totals = out[i], work[total]
            for j in range(width):
                line[np.uint64(strip[j])] = totals[j]
        if first + lanes >= len(chosen):  # Only a further strip needs the slots empty.
            break
        for j in range(width):
            symbols = codes[offsets[cols[strip[j]]] : offsets[cols[strip[j]] + 1]]
            for at in range(len(symbols)):
                slots[at >> 5, symbols[at]] = 0


@helper
def _set(work: np.ndarray, row: int, value: int) -> None:
    for lane in range(_STRIP // work.itemsize):
        work[row, lane] = value
