"""Columns of text, whose labels may come again as numbers or booleans.

A CSV has the labels `True` and `007` where a frame has True and 7, and JSON has `true`.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

_BOOLEANS = ("true", "false")
_NUMBER = re.compile(r"[-+]?\d{1,15}(?:\.\d+)?")


def spellings(values: Collection[Any]) -> dict[str, str] | None:
    """How a column writes its booleans and numbers, where that is in only one way, and for a
    number not the plain one. None unless the column holds text alone."""
    labels = [value for value in values if value is not None]
    if not labels or not all(isinstance(label, str) for label in labels):
        return None
    found = defaultdict(list)
    for label in labels:
        if label.lower() in _BOOLEANS:
            found[label.lower()].append(label)
        elif _NUMBER.fullmatch(label):
            found[_plain(float(label))].append(label)
    return {
        plain: ways[0]
        for plain, ways in sorted(found.items())
        if len(ways) == 1 and (ways[0] != plain or plain in _BOOLEANS)
    }


def as_written(cell: Any, written: dict[str, str]) -> Any:
    """A cell as the column with these spellings would have it."""
    if isinstance(cell, int | float):
        if cell in (0, 1) and (word := _plain(bool(cell))) in written:
            return written[word]  # A frame with gaps may hold booleans as floats.
        return written.get(_plain(cell), _plain(cell))
    if isinstance(cell, str) and cell.lower() in _BOOLEANS:
        return written.get(cell.lower(), cell)
    return cell


def spelling(cell: Any) -> str:
    """One text for a label, whether it comes as a number or as text; empty if it is missing."""
    if isinstance(cell, str) and _NUMBER.fullmatch(cell):
        cell = float(cell)
    return _plain(cell) if isinstance(cell, int | float) else "" if cell is None else str(cell)


def _plain(value: float) -> str:
    # A frame with gaps holds whole numbers as floats.
    return str(value).lower().removesuffix(".0")
