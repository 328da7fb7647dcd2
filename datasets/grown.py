"""A short log grown to any length: its lines again and again, with other numbers."""

import re
from collections.abc import Iterator

import numpy as np

# Of a clock, the last digit of the minutes and of the seconds varies, and so does the fraction.
# Dates, statuses and other short numbers stay, as they are part of what a line says.
_NUMBERS = re.compile(
    rb"(?P<date>\b(?:19|20)\d\d[-./]?\d\d[-./]?\d\d(?!\d)|\b(?:19|20)\d\d\b|^[IWEF]\d{4})"
    rb"|\d\d?[:.]\d(\d)[:.]\d(\d)(?:[.,:](\d+))?(?![\d.])"
    rb"|\b1\d{5}(\d{4})\b|\b\d+\.\d+\.(?:\d+)\.\d*(\d)\b|(?<![\\#\d])(?<!\\u)\d(\d{3,})",
    re.MULTILINE,
)


def grown(text: bytes, n_lines: int, seed: int = 0) -> Iterator[bytes]:
    """Copies of the text, up to so many lines in all."""
    text = text.rstrip(b"\n") + b"\n"
    spans = (found.span(at) for found in _NUMBERS.finditer(text) for at in range(2, 8))
    places = np.array([at for span in spans for at in range(*span)], np.int64)
    copy, random = np.frombuffer(text, np.uint8).copy(), np.random.default_rng(seed)
    ends = np.flatnonzero(copy == ord("\n")) + 1
    for done in range(0, n_lines, len(ends)):
        copy[places] = random.integers(ord("0"), ord("9") + 1, len(places))
        yield copy[: ends[min(n_lines - done, len(ends)) - 1]].tobytes()
