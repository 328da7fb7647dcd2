"""Levenshtein distance on packed sequences, for use inside kernels.

Source: Myers' bit-parallel algorithm for one sequence of at most 64 symbols.
Longer ones are left to `diagonals` and to rapidfuzz.
"""

from typing import Any

import numpy as np
from numba import types

from metricclust._core.jit import helper, in_place, intrinsic, popcount, prefetch

WORD = 64
#: Stands for a distance that has yet to be computed.
TOO_LONG = -1
_AHEAD = 4


@helper
def load(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    """For each symbol, set the bits of the places where it stands."""
    for at in range(stop - start):
        masks[codes[np.uint64(start + at)]] |= 1 << at


@helper
def unload(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    for at in range(np.uint64(start), np.uint64(stop)):
        masks[codes[at]] = 0


def emit_step(ops: Any, match: Any, up: Any, down: Any, *carried: Any) -> list[Any]:
    """LLVM code for one more symbol, on words or on vectors of them.

    It gives the new `up` and `down`, where the table's column rises and falls, and then where its
    lines do not rise, and where they fall. `carried` says the same of the line above the word,
    which by default rises. In this form, a step is nine AVX-512 instructions.
    """
    level_above, falls_above = carried or [match.type(None)] * 2
    summed = ops.add(ops.add(ops.and_(match, up), up), falls_above)
    fell = ops.xor(summed, ops.and_(up, ops.not_(match)))  # The carries of that sum.
    level = ops.and_(ops.or_(ops.or_(summed, up), match), ops.not_(down))
    shifted, same = ops.or_(ops.add(level, level), level_above), ops.or_(match, down)
    rises = ops.or_(fell, ops.and_(shifted, ops.not_(same)))
    return [rises, ops.and_(same, ops.not_(shifted)), level, ops.and_(up, ops.or_(match, fell))]


@intrinsic
def _step(_context: Any, match: Any, up: Any, down: Any) -> Any:
    def build(context: Any, ops: Any, signature: Any, args: Any) -> Any:
        return context.make_tuple(ops, signature.return_type, emit_step(ops, *args)[:2])

    return types.UniTuple(match, 2)(match, match, match), build


@helper
def distance(masks: np.ndarray, length: int, codes: np.ndarray, start: int, stop: int) -> int:
    """From the loaded sequence, of this length, to `codes[start:stop]`."""
    up, down = -1, 0
    for at in range(np.uint64(start), np.uint64(stop)):
        up, down = _step(masks[codes[at]], up, down)
    used = -1 if length == WORD else (1 << length) - 1
    return int(stop - start + popcount(up & used) - popcount(down & used))


def pairs(
    codes: np.ndarray, offsets: np.ndarray, alphabet: int, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """The edits between each pair. Runs of one `left` are quickest."""
    found = np.empty(len(left), np.int32)
    pairs_kernel(codes, offsets, left, right, np.zeros(alphabet, np.int64), found)
    return found


@in_place
def pairs_kernel(
    codes: np.ndarray,
    offsets: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    masks: np.ndarray,
    found: np.ndarray,
) -> None:
    loaded = loaded_end = offsets[0]
    for k in range(len(left)):
        if k + 2 * _AHEAD < len(left):
            prefetch(offsets, left[k + 2 * _AHEAD])
            prefetch(offsets, right[k + 2 * _AHEAD])
            prefetch(codes, offsets[left[k + _AHEAD]])
            prefetch(codes, offsets[right[k + _AHEAD]])
        a, a_end = offsets[left[k]], offsets[left[k] + 1]
        b, b_end = offsets[right[k]], offsets[right[k] + 1]
        if a_end - a > WORD:
            a, a_end, b, b_end = b, b_end, a, a_end
        if a_end - a > WORD:
            found[k] = TOO_LONG
            continue
        if a != loaded or a_end != loaded_end:
            unload(masks, codes, loaded, loaded_end)
            load(masks, codes, a, a_end)
            loaded, loaded_end = a, a_end
        found[k] = distance(masks, a_end - a, codes, b, b_end)
