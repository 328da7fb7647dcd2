"""Levenshtein distance on packed sequences, for use inside kernels.

Source: Myers' bit-parallel algorithm, in Hyyro's form, for one sequence of at most 64 symbols.
Longer ones are left to rapidfuzz.
"""

import numpy as np

from metricclust.jit import helper, kernel, popcount

WORD = 64
#: Stands for a distance that rapidfuzz has yet to compute.
TOO_LONG = -1


@helper
def load(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    """For each symbol, set the bits of the places where it stands."""
    for at in range(start, stop):
        masks[codes[at]] |= 1 << (at - start)


@helper
def unload(masks: np.ndarray, codes: np.ndarray, start: int, stop: int) -> None:
    for at in range(start, stop):
        masks[codes[at]] = 0


@helper
def distance(masks: np.ndarray, length: int, codes: np.ndarray, start: int, stop: int) -> int:
    """From the loaded sequence, of this length, to `codes[start:stop]`."""
    up, down = -1, 0
    for at in range(np.uint64(start), np.uint64(stop)):
        match = masks[codes[at]] | down
        same = (((match & up) + up) ^ up) | match
        plus = ((down | ~(same | up)) << 1) | 1
        up = ((same & up) << 1) | ~(same | plus)
        down = plus & same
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
        if a_end - a > WORD:  # A shared start and end cost nothing.
            while a < a_end and codes[a] == codes[b]:
                a, b = a + 1, b + 1
            while a < a_end and codes[a_end - 1] == codes[b_end - 1]:
                a_end, b_end = a_end - 1, b_end - 1
        if a_end - a > WORD:
            found[k] = TOO_LONG
        else:
            load(masks, codes, a, a_end)
            found[k] = distance(masks, a_end - a, codes, b, b_end)
            unload(masks, codes, a, a_end)
    return found
