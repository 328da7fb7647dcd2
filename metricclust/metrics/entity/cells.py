"""A cell as evidence: its words, or nothing if it only says that there is no value."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from metricclust._core.text import as_text
from metricclust.metrics.name.folding import plain, whole_numbers, words
from metricclust.times import days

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
_WORDS = re.compile(r"(?:[1-9][0-9]* )?[A-Za-z]+(?: [A-Za-z]+)*")
_EMAIL = re.compile(r"(?a)[^\W\d_][^\W_]*(?:[.@][^\W\d_][^\W_]*)+")
_DIGITS = re.compile(r"[0-9]{3,}(?:[- ][0-9]{3,})+|(?![1-9]0+$)[0-9]+")
_NUMBER = re.compile(r"-?\d+\.\d+|-\d+|[1-9]0{3,}")
# Written in this way, these are names of people.
_NAMES = frozenset({"Na", "Nan", "Blank"})
# `A+`, `A-`, `C#` and `C++` are four things. The plus of a phone number is no such sign.
_SIGNED = re.compile(r"(?<![^\s(])([a-z]{1,2})(\+\+?|[-#])(?![^\s,)])")
_SIGNS = str.maketrans({"+": " plus", "-": " minus", "#": " sharp"})
_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d{2}(?:\d\d)?|\d{4}([-/.])\d\d?\2\d\d?")
#: Fewer digits are a size or a number in a street, in which `1/2` is not `12`.
_CODE = 5


#: A filler has this many rows, and this many times those of the value after the most fillers.
_FEWEST_ROWS, _GAP, _MOST = 8, 3, 3
#: Rows have a value in common if its share among them is this much above its share of all rows.
_IN_COMMON = 0.4
_CONTACT = re.compile(r"@|(?:\d\W{0,2}){7}")


def spelled(cell: Any) -> str:
    """A frame with gaps holds whole numbers as floats, and writes them to files as such."""
    text = (cell if type(cell) is str else as_text(cell)).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def date_style(cells: Iterable[Any]) -> days.DateStyle | None:
    """How a column writes its dates, if it holds dates."""
    distinct = set(cells)
    return days.style_of(
        [cell if type(cell) is str else spelled(cell) for cell in distinct if cell]
    )


def folded(cell: Any, style: days.DateStyle | None = None) -> str:
    if type(cell) is str and _WORDS.fullmatch(cell) and cell not in _NAMES:  # As most cells are.
        return "" if _PLACEHOLDER.fullmatch(text := cell.lower()) else text
    # Phone numbers and plain emails come next, and need none of the general steps either.
    if _DIGITS.fullmatch(written := spelled(cell)):
        digits: str | None = written.replace("-", "").replace(" ", "")
    elif "@" in written and _EMAIL.fullmatch(written):
        mailbox, _, host = written.lower().replace(".", " ").partition("@")
        text = f"{mailbox} {host.replace('@', ' ')}"
        return "" if _NO_MAILBOX.fullmatch(mailbox) or _PLACEHOLDER.fullmatch(text) else text
    else:
        digits = days.digits(written, style)
    if digits:
        return "" if _PLACEHOLDER.fullmatch(digits) else digits
    return _folded(written)


def _folded(written: str) -> str:
    text = whole_numbers(plain(written))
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


def for_rule(cell: Any, style: days.DateStyle | None = None) -> str:
    """A rule tells all values apart that differ by more than case, or the spelling of a date."""
    text = days.digits(written := spelled(cell), style) or written.casefold()
    return "" if text in ("", "-", "?", "n/a", "null", "unknown") else text


def placeholders(
    at: int, rows: Sequence[Sequence[str]], tallies: Sequence[Counter[str]], cells: Sequence[Any]
) -> frozenset[str]:
    """In the column `at` of these folded rows. `cells` has that column as it was written."""
    ranked = tallies[at].most_common(_MOST + 1)
    if len(ranked) <= _MOST or len(tallies) < 2:
        return frozenset()
    common = {value for value, n in ranked if n >= max(_FEWEST_ROWS, _GAP * ranked[-1][1])}
    if not common:
        return frozenset()
    # By rows, as a few stray codes would outnumber the two values `male` and `female`.
    written = Counter(cells)
    contacts = sum(n for cell, n in written.items() if _CONTACT.search(spelled(cell)))
    if 2 * contacts <= sum(n for cell, n in written.items() if spelled(cell)):
        return frozenset()
    return frozenset(value for value in common if _are_strangers(at, value, rows, tallies))


def _are_strangers(
    at: int, value: str, rows: Sequence[Sequence[str]], tallies: Sequence[Counter[str]]
) -> bool:
    own = [row for row in rows if row[at] == value]
    return all(
        n / len(own) - tally[cell] / len(rows) < _IN_COMMON
        for other, tally in enumerate(tallies)
        for cell, n in Counter(row[other] for row in own if row[other]).items()
        if other != at
    )


def without_placeholders(
    fillers: frozenset[str], cells: Sequence[Any], style: days.DateStyle | None
) -> Sequence[Any]:
    """The cells with fillers blanked, unless nothing else is left: it may be a switchboard."""
    kept = [None if folded(cell, style) in fillers else cell for cell in cells]
    return kept if any(map(folded, kept)) else cells
