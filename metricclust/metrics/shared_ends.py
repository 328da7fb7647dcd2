"""The patterns of many clusters at once. Most share only their ends, which is quick to find."""

from collections.abc import Sequence

import numpy as np

from metricclust._core.jit import helper, in_place
from metricclust._core.packed import pack
from metricclust.metrics.patterns import LONGEST_COUNTER, SHORTEST_PART, shared_parts
from metricclust.metrics.protocol import WILDCARD

# The search for a part in between is quadratic in the length.
_LONGEST = 100
# For fewer clusters, the loop is not worth compiling.
_FEW = 1000


def shared_parts_of_each(
    strings: Sequence[str], counts: np.ndarray, bounds: np.ndarray
) -> list[str]:
    """`shared_parts` for the strings between each two `bounds`."""
    held, sizes = np.fromiter(strings, object, len(strings)), np.diff(bounds)
    patterns, (several,) = held[bounds[:-1]], np.nonzero(sizes > 1)
    kept = np.full((2, len(several)), -1, np.int64)
    if len(several) > _FEW:
        packed = pack(held[np.repeat(sizes > 1, sizes)].tolist())
        _shared_ends(*packed, np.append(0, np.cumsum(sizes[several])), kept)
    patterns[several] = [
        first[:start] + WILDCARD + first[end:]
        for first, start, end in zip(patterns[several].tolist(), *kept.tolist(), strict=True)
    ]
    for at in several[kept[0] < 0].tolist():
        own = slice(bounds[at], bounds[at + 1])
        patterns[at] = shared_parts(strings[own], counts[own].tolist())
    return list(patterns.tolist())


@in_place
def _shared_ends(data: np.ndarray, starts: np.ndarray, runs: np.ndarray, kept: np.ndarray) -> None:
    """For each run of texts, where the wildcard starts and ends in its first text. A run is
    skipped if its texts are long, not ASCII, all equal, or may share something in between."""
    for run in range(len(runs) - 1):
        low, high = runs[run], runs[run + 1]
        first, last = starts[low], starts[low + 1] - 1
        shortest, longest, bits = last - first, 0, 0
        for text in range(low, high):
            length = starts[text + 1] - 1 - starts[text]
            shortest, longest = min(shortest, length), max(longest, length)
        for at in range(first, starts[high]):
            bits |= data[at]
        head = _agreeing(data, starts, low, high, 1, shortest)
        tail = _agreeing(data, starts, low, high, -1, shortest - head)
        if bits > 127 or longest > _LONGEST or head == longest:
            continue
        if _share_a_part(data, starts, low, high, head, tail):
            continue
        opens = closes = False  # Whether what lies between does so with a digit.
        for text in range(low, high):
            start, end = starts[text] + head, starts[text + 1] - 1 - tail
            if start < end:
                opens, closes = opens or 47 < data[start] < 58, closes or 47 < data[end - 1] < 58
        kept[0, run] = head - opens * _counter(data, first + head - 1, -1, head)
        kept[1, run] = last - first - tail + closes * _counter(data, last - tail, 1, tail)


@helper
def _agreeing(
    data: np.ndarray, starts: np.ndarray, low: int, high: int, step: int, most: int
) -> int:
    """The length of the texts' common start or, with a step of -1, of their common end."""
    first = starts[low] if step > 0 else starts[low + 1] - 2
    for text in range(low + 1, high):
        other, same = starts[text] if step > 0 else starts[text + 1] - 2, 0
        while same < most and data[first + step * same] == data[other + step * same]:
            same += 1
        most = same
    return most


@helper
def _share_a_part(
    data: np.ndarray, starts: np.ndarray, low: int, high: int, head: int, tail: int
) -> bool:
    for part in range(starts[low] + head, starts[low + 1] - tail - SHORTEST_PART):
        text, found = low + 1, True
        while found and text < high:
            found = False
            for at in range(starts[text] + head, starts[text + 1] - tail - SHORTEST_PART):
                same = 0
                while same < SHORTEST_PART and data[at + same] == data[part + same]:
                    same += 1
                found |= same == SHORTEST_PART
            text += 1
        if found:
            return True
    return False


@helper
def _counter(data: np.ndarray, at: int, step: int, length: int) -> int:
    """How many digits a part of this length gives up to the wildcard, from `at` on."""
    n = 0
    while n < length and 47 < data[at + step * n] < 58:
        n += 1
    return n if n < length and n <= LONGEST_COUNTER else 0
