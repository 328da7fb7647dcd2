"""Users' items as text that can be shown: nothing hidden, nothing executed, nothing too long."""

import re
import unicodedata
from typing import Any

import numpy as np

from metricclust._core.items import is_missing

# Python calls these printable, but they draw nothing: fillers and the like.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0]")
# No-break spaces become spaces. A byte-order mark in mid-file comes from joining files, and NULs
# from padding.
_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ", "\ufeff\0")
_LINE_END = re.compile("\r\n?")
_WORD_START = re.compile(r"(?<= )(?!by: )\S|(?<=<\*>)(?:…|Caused)")
_WORD_END = re.compile(r" |(?<=[,;])|(?=<\*>)")
_CUT, _LONG_WORD = " […] ", 20
_LONG_VECTOR = 32


class Printed(str):
    """Text that a prompt or a notebook shows as it is, without quotes."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def clean(text: str) -> str:
    """The text in NFC, with plain spaces and line breaks, and none around it."""
    if not text.isprintable():
        text = _LINE_END.sub("\n", text).translate(_SPACES)
    return unicodedata.normalize("NFC", text).strip()


def safe(text: str) -> str:
    """The text on one line, with control codes, invisible characters and stray bytes in escapes."""
    if text.isprintable() and (text.isascii() or not _BLANK.search(text)):
        return text
    return "".join(map(_visible, text))


def _visible(character: str) -> str:
    if character.isprintable() and not _BLANK.match(character):
        return character
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()


def as_text(item: Any) -> str:
    """Any item or cell as a person would write it. The result is not yet `safe`."""
    if isinstance(item, str):
        return item
    if type(item) in (int, float):
        return str(item) if item == item else ""
    if isinstance(item, np.ndarray):
        if item.size > _LONG_VECTOR and item.dtype.kind in "biuf":
            first = ", ".join(f"{value:.3g}" for value in item.ravel()[:4].tolist())
            return f"({first}, … {item.size:,} numbers)"
        item = list(item.ravel()) if item.dtype.kind == "f" else item.ravel().tolist()
    if hasattr(item, "nnz"):
        return f"({item.shape[-1]:,} numbers, {item.nnz:,} of them not zero)"
    if isinstance(item, dict):
        return ", ".join(f"{name}={as_text(value)}" for name, value in item.items())
    if isinstance(item, set | frozenset):
        return "{" + ", ".join(sorted(map(as_text, item))) + "}"
    if isinstance(item, tuple | list):
        return ", ".join(map(as_text, item))
    return "" if is_missing(item) else str(item)


def clip(text: str, limit: int) -> str:
    """At most `limit` characters. The middle goes, as both ends tell items apart."""
    if len(text) <= limit:
        return text
    tail = (limit - 1) // 2
    return f"{text[: limit - 1 - tail]}…{text[len(text) - tail :]}"


def clip_words(text: str, limit: int) -> str:
    """Like `clip`, but between words where there are any near the cut."""
    if len(text) <= limit or limit < 4 * _LONG_WORD:
        return clip(text, limit)
    room = limit - len(_CUT)
    # The tail gets more, as it names the cause of a failure.
    starts = [word.start() for word in _WORD_START.finditer(text, len(text) - 2 * room // 3)]
    start = min(starts, key=lambda at: abs(len(text) - at - 3 * room // 5), default=0)
    if not start or len(text) - start < room // 4:
        return clip(text, limit)
    head = text[: room - (len(text) - start) + 1]
    ends = [word.start() for word in _WORD_END.finditer(head, len(head) // 2)]
    return head[: ends[-1] if ends else -1] + _CUT + text[start:]


def plural(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def share(part: int, whole: int) -> str:
    """A percentage that rounds to neither 0% nor 100% unless it is."""
    percent = 100 * part / whole if whole else 0
    if 0 < percent < 0.1:
        return "<0.1%"
    return ">99.9%" if 99.9 < percent < 100 else f"{percent:.1f}%"


def number(value: float) -> str:
    """A height or a radius, short enough to read and to type again."""
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
