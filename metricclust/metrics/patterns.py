"""What the strings of a cluster share, as a pattern such as `r<*>.example.com`."""

from collections.abc import Sequence
from string import digits

import numpy as np
from rapidfuzz.distance import Levenshtein, Prefix

from metricclust.metrics.protocol import WILDCARD

SHORTEST_PART = 3  # Between two wildcards, anything shorter is shared by chance.
_MOST_PARTS = 6
_LONGEST_ALIGNED = 1000
LONGEST_COUNTER = 4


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
