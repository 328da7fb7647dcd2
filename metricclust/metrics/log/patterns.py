"""Templates: text in which a mask stands for any run of characters."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
from rapidfuzz.distance import LCSseq

from metricclust._core.credentials import MARKER
from metricclust._core.texts import Coded, Texts
from metricclust.metrics.capabilities import Captured
from metricclust.metrics.protocol import WILDCARD

#: What stands for `WILDCARD` inside the package.
MASK = "\x01"

UNIT = re.compile(r"[KMGTP]i?B|kB|B|bytes?|[mnµu]?s|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?")
_PIECE = re.compile(r"\w+|.", re.DOTALL)
_MASKS = re.compile(r"\x01(?:[-._/@$\\]*\x01)+")
# What is left of records whose fields come in different orders.
_DEBRIS = re.compile(r"\x01(?:[\"':,]+\x01){2,}")
_STAMP = re.compile(r"^(\[?)\x01(?:[ ,:+]+\x01)+")
_LONGEST_WRITTEN = 2000
# Credentials and stray bytes are no text to look for.
_UNSPELLED = re.compile(rf"(?:{MARKER}(?:_[g-v]+)?|[\x00\x01\n\ud800-\udfff])+")


def gaps(literals: list[str], text: str) -> list[str] | None:
    """What lies between the literals in `text`, or None if it is not made of them in this order.

    Taking the first place for each literal never loses a match, so there is no backtracking.
    """
    if len(literals) == 1:
        return [] if text == literals[0] else None
    at, end = len(literals[0]), len(text) - len(literals[-1])
    if at > end or not text.startswith(literals[0]) or not text.endswith(literals[-1]):
        return None
    between = []
    for literal in literals[1:-1]:
        found = text.find(literal, at, end)
        if found < 0:
            return None
        between.append(text[at:found])
        at = found + len(literal)
    return [*between, text[at:end]]


def captured(patterns: Coded, texts: Texts) -> Captured:
    """`gaps` for a column, with each row's own pattern. A value ends at its first line break."""
    split = [pattern.split(WILDCARD) for pattern in patterns.values]
    n_slots = np.array([len(literals) - 1 for literals in split], np.int64)[patterns.codes]

    def literals(place: int, rows: np.ndarray) -> Texts:
        own = (each[place] if place < len(each) else "" for each in split)
        return texts.like(own).take(patterns.codes[rows])

    rows = np.arange(len(texts))
    first, last = literals(0, rows), literals(-1, rows)
    rest = texts.without_prefix(first)
    matched = rest.lengths() == texts.lengths() - first.lengths()
    matched &= (n_slots > 0) | (rest.lengths() == 0)
    inner = rest.without_suffix(last)
    matched &= (n_slots == 0) | (inner.lengths() == rest.lengths() - last.lengths())
    (rows,) = np.nonzero(matched & (n_slots > 0))
    rest, places = inner.only(rows), list[tuple[np.ndarray, Texts]]()
    while len(rows):
        (more,) = np.nonzero(n_slots[rows] > len(places) + 1)
        value, found, after = rest.only(more).partition(literals(len(places) + 1, rows[more]))
        places.append((rows, rest.put(more, value)))
        matched[rows[more[~found]]] = False
        rows, rest = rows[more[found]], after.only(np.flatnonzero(found))
    is_long = texts.contains("\n")
    for at, (rows, values) in enumerate(places):
        (own,) = np.nonzero(matched[rows])
        values = values.only(own)
        broken = values.contains("\n") if is_long.any() else is_long[:0]
        cut = values.changed(broken, lambda v: v.partition("\n")[0].rstrip("\r").concat("…"))
        places[at] = rows[own], cut
    return Captured(matched, places)


def widened(template: str, other: str) -> str:
    """A template that matches all that either one does."""
    if template == other or gaps(template.split(MASK), other) is not None:
        return template
    ids: dict[str, int] = {}
    pieces = _PIECE.findall(template)
    a, b = ([ids.setdefault(p, len(ids)) for p in side] for side in (pieces, _PIECE.findall(other)))
    found = ""
    for step in LCSseq.opcodes(a, b):
        text = "".join(pieces[step.src_start : step.src_end])
        if step.tag == "equal":
            found += text
        elif UNIT.fullmatch(text) and found.rstrip(MASK).endswith(f"{MASK} "):
            found = found.rstrip(MASK)[:-1]  # A unit that varies is a part of its value.
        else:
            found += MASK
    return _MASKS.sub(MASK, found)


def shared(templates: Iterable[str]) -> str:
    """A template that matches all that any of these does."""
    return reduce(widened, templates)


def as_written(pattern: str, lines: Sequence[str]) -> tuple[list[str], list[set[str]]]:
    """The literals of a template that matches these lines, and the values of its slots. Unlike
    their pattern, the lines may have an envelope, colours or escapes."""
    template = pattern.replace(WILDCARD, MASK).rstrip()
    if len(template) > _LONGEST_WRITTEN:
        template = template[:_LONGEST_WRITTEN] + MASK
    for line in lines:
        if gaps(template.split(MASK), line) is None:
            enveloped = gaps((MASK + template).split(MASK), line) is not None
            template = MASK + template if enveloped else widened(template, line)
    literals = _UNSPELLED.split(template)
    found = [values for line in lines if (values := gaps(literals, line))]
    return literals, [{row[at] for row in found} for at in range(len(literals) - 1)]


def readable(template: str) -> str:
    """The template on one line, with one wildcard for the whole stamp."""
    line = _MASKS.sub(MASK, template.replace("\n", MASK).replace(WILDCARD, MASK))
    line = _DEBRIS.sub(MASK, line)
    return _STAMP.sub(rf"\1{MASK}", line).replace(MASK, WILDCARD)
