"""What the strings of a cluster share, as a pattern such as `r<*>.example.com`."""

from collections.abc import Sequence
from string import digits

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from metricclust._core.jit import helper, in_place
from metricclust._core.packed import PackedTexts
from metricclust.metrics.protocol import WILDCARD

SHORTEST_PART = 3  # Between two wildcards, anything shorter is shared by chance.
_MOST_PARTS = 6
_LONGEST_ALIGNED = 1000
LONGEST_COUNTER = 4

# The search for a part in between is quadratic in the length.
_LONGEST = 100
# For fewer clusters, the loop is not worth compiling.
_FEW = 1000


def shared_parts(strings: Sequence[str], counts: np.ndarray | Sequence[int]) -> str:
    """A pattern that matches every string, whatever their order.

    It keeps their common start and end, and the longer runs that all have in between.
    """
    if len(strings) == 1:
        return strings[0]
    ranked = [text for _, text in sorted(zip((-int(n) for n in counts), strings, strict=True))]
    start = _common_start(ranked)
    if len(start) == max(map(len, ranked)):
        return start
    end = _common_start([text[len(start) :][::-1] for text in ranked])[::-1]
    middles = [text[len(start) : len(text) - len(end)][:_LONGEST_ALIGNED] for text in ranked]
    inner = [_whole_numbers(_whole_numbers(part)[::-1])[::-1] for part in _inner_parts(middles)]
    if any(middle[:1].isdigit() for middle in middles):
        start = _whole_numbers(start)
    if any(middle[-1:].isdigit() for middle in middles):
        end = _whole_numbers(end[::-1])[::-1]
    return WILDCARD.join([start, *(part for part in inner if len(part) >= SHORTEST_PART), end])


def _common_start(texts: list[str]) -> str:
    return texts[0][: Prefix.similarity(min(texts), max(texts))]


def _whole_numbers(part: str) -> str:
    """Without the digits at its end: `host<*>` reads better than `host1<*>`."""
    stem = part.rstrip(digits)
    return stem if stem and len(part) - len(stem) <= LONGEST_COUNTER else part


def _inner_parts(texts: list[str]) -> list[str]:
    """Runs that every text has, in this order. Narrowing them keeps the earlier texts matched."""
    parts = texts[:1]
    for text in texts[1:]:
        if not _has_in_order(text, parts):
            parts = _narrowed(parts, text)
    return parts


def _has_in_order(text: str, parts: list[str]) -> bool:
    at = 0
    for part in parts:
        at = text.find(part, at)
        if at < 0:
            return False
        at += len(part)
    return True


def _narrowed(parts: list[str], text: str) -> list[str]:
    joined = "\0".join(parts)
    runs = [
        run
        for block in Levenshtein.editops(joined, text).as_matching_blocks()
        for run in joined[block.a : block.a + block.size].split("\0")
        if len(run) >= SHORTEST_PART
    ]
    longest = sorted(range(len(runs)), key=lambda at: -len(runs[at]))[:_MOST_PARTS]
    return [runs[at] for at in sorted(longest)]


def shared_parts_of_each(
    strings: Sequence[str], counts: np.ndarray, bounds: np.ndarray
) -> list[str]:
    """`shared_parts` for the strings between each two `bounds`."""
    held, sizes = np.fromiter(strings, object, len(strings)), np.diff(bounds)
    patterns, (several,) = held[bounds[:-1]], np.nonzero(sizes > 1)
    kept = np.full((2, len(several)), -1, np.int64)
    if len(several) > _FEW:
        packed = PackedTexts.of(held[np.repeat(sizes > 1, sizes)].tolist())
        _shared_ends(packed.data, packed.starts, np.append(0, np.cumsum(sizes[several])), kept)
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
