"""Cells as text, and the differences between texts that nobody means."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from metricclust._core.text import safe

SURROGATE = re.compile("[\ud800-\udfff]")
# No-break spaces become spaces. A byte-order mark in mid-file comes from joining files, and NULs
# from padding.
_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ", "\ufeff\0")
_LINE_END = re.compile("\r\n?")


def clean(text: str) -> str:
    """The text in NFC, with plain spaces and line breaks, and none around it."""
    if not text.isprintable():
        text = _LINE_END.sub("\n", text).translate(_SPACES)
    return unicodedata.normalize("NFC", text).strip()


def clean_all(texts: Sequence[str]) -> list[str]:
    whole = "".join(texts)
    plain = whole.isascii() and "\r" not in whole and "\0" not in whole
    return list(map(str.strip if plain else clean, texts))


@lru_cache(1 << 12)  # Each JSON record that lacks a field asks for all its keys.
def label(name: str) -> str:
    """What is left of a column's name when case and spacing are set aside."""
    return " ".join(clean(name).casefold().split())


def text(cell: Any) -> str:
    """A cell of any format as text. Lists, objects and booleans are spelled as in JSON."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=text)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None or cell != cell else str(cell)


def texts(cells: Sequence[Any]) -> Sequence[str]:
    kinds = set(map(type, cells))
    if kinds == {str}:
        return cells
    if kinds <= {str, int, float, type(None)}:  # The same as `text`, without a call for each.
        return ["" if cell is None or cell != cell else str(cell) for cell in cells]
    return list(map(text, cells))


def visible(cell: str) -> str:
    """Stray bytes as \\xf7, so that every output is valid UTF-8."""
    return cell if cell.isascii() else SURROGATE.sub(lambda found: safe(found[0]), cell)
