"""Cells that are dates, as digits: `17 June 1995` and `17/06/1995` are both `19950617`.

A typo may have made a day that no calendar has. It keeps its digits, to stay near the true one.
"""

import re
from collections.abc import Collection
from typing import TypedDict

from metricclust.times import layouts, stamps

_NUMBERS = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\d./-])", re.ASCII)
_ISO = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", re.ASCII)
#: A quick test that every date passes, and that most other cells fail at once.
_START = re.compile(r"(?:[A-Za-z]{3,9}[-/., ]+){0,2}(?:\d\d?|\d{4})\D")
_FULL_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_ONES = str.maketrans("0123456789", "1" * 10)
#: The hundred years that two digits stand for end between these.
_EARLIEST_END, _LAST_SHORT_YEAR = 2025, 2068


class DateStyle(TypedDict):
    """What a column shows about those of its dates that could be read in two ways."""

    #: The marks, of `-/.`, between which the month comes first.
    month_first: str
    #: No year of two digits is later.
    last_year: int


def digits(text: str, style: DateStyle | None = None) -> str | None:
    """Year, month and day, and then the time unless it is midnight. None for other text."""
    if not _START.match(text):
        return None
    if iso := _ISO.fullmatch(text):
        return f"{iso[1]}{iso[2]:0>2}{iso[3]:0>2}"
    if not (layouts.CELL.match(text) and text.isascii()):
        return None
    if (parts := stamps.parts_of(text.translate(_ONES))) is None:
        return None
    part = {name: text[start:end] for name, (start, end) in parts.items()}
    if "name" in part and not _is_month(part["name"].lower()):  # As in `5 Market 12`.
        return None
    month_first, last_year = (style["month_first"], style["last_year"]) if style else ("", 0)
    if "a" in part:
        day, month, year = int(part["a"]), int(part["b"]), part["c"]
        if len(year) == 2 and not last_year:  # It may be a version or a code.
            return None
        settled = (day > 12) != (month > 12)
        if month > 12 if settled else part["mark"] in month_first:
            day, month = month, day
    else:
        name, day, year = part.get("name"), int(part["day"]), part["year"]
        month = layouts.MONTHS.index(name[:3].title()) + 1 if name else int(part["month"])
    if len(year) == 2:
        last = last_year or _LAST_SHORT_YEAR
        year = str(last - (last - int(year)) % 100)
    return f"{year}{month:02}{day:02}{_clock(part)}"


def _is_month(word: str) -> bool:
    return any(month.startswith(word) for month in _MONTHS)


def _clock(part: dict[str, str]) -> str:
    """As it is written: the day of a birth does not move with a time zone."""
    hour, minute, second = (int(part.get(name, 0)) for name in ("hour", "minute", "second"))
    if half := part.get("half"):
        hour = hour % 12 + 12 * (half in "Pp")
    time = f"{hour:02}{minute:02}{second:02}{part.get('fraction', '').rstrip('0')}"
    return time if int(time) else ""


def style_of(texts: Collection[str]) -> DateStyle | None:
    """From the distinct cells of a column; None unless most are dates."""
    candidates = list(filter(_START.match, texts))
    if 2 * len(candidates) <= len(texts):
        return None
    numbers = [found for found in map(_NUMBERS.match, candidates) if found]
    plain = [day for text in candidates if not _NUMBERS.match(text) and (day := digits(text))]
    possible = [found for found in numbers if _could_be_a_day(int(found[1]), int(found[3]))]
    if 2 * (len(plain) + len(possible)) <= len(candidates):
        return None
    years = set(map(int, _FULL_YEAR.findall("\n".join(candidates))))
    # A year of two digits is in the same hundred years as the others, a few later ones allowed.
    last = max((year + 5 for year in years if year < _LAST_SHORT_YEAR - 5), default=0)
    days = {day[2:8] for day in plain}
    marks = (m for m in "-/." if _month_first([f for f in possible if f[2] == m], days))
    return DateStyle(
        month_first="".join(marks), last_year=max(last or _LAST_SHORT_YEAR, _EARLIEST_END)
    )


def _could_be_a_day(a: int, b: int) -> bool:
    return 0 < min(a, b) <= 12 and max(a, b) <= 31


def _month_first(dates: list[re.Match[str]], known: Collection[str]) -> bool:
    """By the dates that fit one order only, or else by those that the column also has in a plain
    spelling. The rest is in doubt, and goes as in `orders`."""
    fits = sum((int(found[3]) > 12) - (int(found[1]) > 12) for found in dates)
    met = sum(
        (f"{year[-2:]}{a:0>2}{b:0>2}" in known) - (f"{year[-2:]}{b:0>2}{a:0>2}" in known)
        for a, _, b, year in (found.groups() for found in dates)
    )
    return bool(dates) and (fits or met or dates[0][2] == "/") > 0
