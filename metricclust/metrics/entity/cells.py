"""A cell as evidence: its words, or nothing if it only says that there is no value."""

import re
from typing import Any

from metricclust._core.text import as_text
from metricclust.metrics.name.folding import plain, words

_NOTHING = (
    r"n ?a|nan|none|null|nil|unk|unknown|missing|undefined|empty|blank|tbd|tba|x{3,}"
    r"|not (?:available|applicable|known|given|provided|specified|stated)"
    r"|no (?:name|address|phone|e ?mail|data)"
)
_PLACEHOLDER = re.compile(
    rf"{_NOTHING}|1?0(?: ?0){{2,}}|1?9{{5,}}|1?(\d)\1{{6,}}|0?123456789?0?"
    r"|(?:19000101|01011900|18991230|19700101|01011970|00010101|99991231)(?:000000)?"
)
_NO_MAILBOX = re.compile(
    rf"(?!(?:nan|blank)$)(?:{_NOTHING}|no|no ?e?mail|no ?reply|do ?not ?reply|nobody|test|dummy)"
)
_NUMBER = re.compile(r"-?\d+\.\d+|-\d+|[1-9]0{3,}")
# Written in this way, these are names of people.
_NAMES = frozenset({"Na", "Nan", "Blank"})
# `A+`, `A-`, `C#` and `C++` are four things. The plus of a phone number is no such sign.
_SIGNED = re.compile(r"(?<![^\s(])([a-z]{1,2})(\+\+?|[-#])(?![^\s,)])")
_SIGNS = str.maketrans({"+": " plus", "-": " minus", "#": " sharp"})
_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d{2}(?:\d\d)?|\d{4}([-/.])\d\d?\2\d\d?")
#: Fewer digits are a size or a number in a street, in which `1/2` is not `12`.
_CODE = 5


def spelled(cell: Any) -> str:
    """A frame with gaps holds whole numbers as floats, and writes them to files as such."""
    text = as_text(cell).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def folded(cell: Any) -> str:
    text = plain(written := spelled(cell))
    if written in _NAMES or _NUMBER.fullmatch(text):
        return text
    parts = words(_SIGNED.sub(lambda found: found[1] + found[2].translate(_SIGNS), text))
    if len(parts) == 3 and _DATE.fullmatch(text):  # 1/11/2020 is not 11/1/2020.
        parts = [part.zfill(2) for part in parts]
    # A phone number or a date is one code, however it is punctuated.
    digits = "".join(parts)
    joined = digits if digits.isdigit() and len(digits) >= _CODE else " ".join(parts)
    mailbox, at, _ = text.partition("@")
    if _PLACEHOLDER.fullmatch(joined) or (at and _NO_MAILBOX.fullmatch(" ".join(words(mailbox)))):
        return ""
    return joined


def for_rule(cell: Any) -> str:
    """A rule tells all values apart that differ by more than case."""
    text = spelled(cell).casefold()
    return "" if text in ("", "-", "?", "n/a", "null", "unknown") else text
