"""Where a member differs from the item that it is compared with."""

import re
from collections.abc import Collection

from rapidfuzz.distance import Levenshtein

_WORDS = re.compile(r"\w+|\W")
_DIGIT = re.compile(r"\d")
_CHANCE_RUN = 1  # A shared run this short between two changes only makes them harder to read.


def marked(
    text: str, reference: str, by: str = "character", informative: Collection[str] = ()
) -> list[str]:
    """`text` in pieces that are by turns the same as in `reference` and different.

    `by` is "character", "word", or "event": by word, with all words that have a digit alike,
    unless they are part of a `informative` value. An empty piece at an odd position shows where the
    text lacks something.
    """
    ours, theirs = (list(t) if by == "character" else _WORDS.findall(t) for t in (text, reference))
    numbers: dict[str, int] = {}

    def numbered(tokens: list[str], kept: Collection[str]) -> list[int]:
        if by == "event":
            ends = tuple(f"_{word}" for word in kept)  # A value may be the last part of an id.
            tokens = [
                each if not _DIGIT.search(each) or each in kept or each.endswith(ends) else ""
                for each in tokens
            ]
        return [numbers.setdefault(token, len(numbers)) for token in tokens]

    kept = {word for value in informative for word in _WORDS.findall(value)}
    pieces = [""]
    for step in Levenshtein.opcodes(numbered(theirs, ()), numbered(ours, kept)):
        piece = "".join(ours[step.dest_start : step.dest_end])
        if step.tag == "equal":
            pieces[-1] += piece
        elif len(pieces) > 1 and len(pieces[-1]) <= _CHANCE_RUN:
            pieces[-2:] = [pieces[-2] + pieces[-1] + piece, ""]
        else:
            pieces += [piece, ""]
    return pieces
