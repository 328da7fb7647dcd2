"""Dates in a table. They become ISO 8601 text, between which a metric can measure gaps."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, time
from functools import cache
from typing import Any

from metricclust._core.wording import argument
from metricclust.io.cells import MISSING
from metricclust.io.chunk import Chunk

ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.{0,22})?")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"(?:\d{4}|\d\d)"
# dateutil reads a date into nearly anything, so it is given only what has the looks of one.
_LOCAL = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(?:(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?:\d{4}|(?<=/)\d\d)"
    rf"|(?P<year>\d{{4}})(?P<gap>[-/. ])(?:\d\d?|{_MONTH})(?P=gap)\d\d?"
    rf"|{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}|{_MONTH}[-/ ]+{_DAY}(?:, ?|[-/ ]){_YEAR})"
    r"(?:[ T,:]+\d\d?:\d\d.{0,22})?",
    re.IGNORECASE,
)


@cache
def _parser() -> Any:
    from dateutil import parser  # Most jobs have no such dates, and need not wait for it.

    class Calendar(parser.parserinfo):
        def convertyear(self, year: int, century_specified: bool = False) -> int:
            """As `strptime` does. dateutil's own rule changes with today's date."""
            return year if century_specified or year > 99 else year + (1900 if year > 68 else 2000)

    return parser.parser(Calendar())


class Dates:
    """Turns cells into ISO dates. `survey` must have seen the rows first."""

    def __init__(self, formats: Sequence[str], day_first: bool | None = None) -> None:
        self.formats, self._day_first = formats, day_first
        #: The columns that hold mostly dates.
        self.columns: set[str] = set()
        # By table and column: whether the day came first in dates such as 25/12/2024.
        self._orders: dict[tuple[str, str], set[bool]] = defaultdict(set)

    @property
    def day_first(self) -> bool | None:
        """The order that all the dates have shown, if they agree."""
        orders = set().union(*self._orders.values())
        return orders.pop() if len(orders) == 1 else None

    def survey(self, chunk: Chunk, column: str, cells: Sequence[Any]) -> None:
        counts = Counter(c for c in cells[:1000] if isinstance(c, str) and c.lower() not in MISSING)
        if 2 * sum(n for cell, n in counts.items() if self._is_date(cell)) > counts.total():
            self.columns.add(column)
        for cell in set(cells) if column in self.columns else ():
            found = _LOCAL.fullmatch(str(cell))
            if found and found["mark"] in ("-", "/"):
                first, second = int(found["first"]), int(found["second"])
                if min(first, second) <= 12 < max(first, second):
                    self._orders[chunk.table, column].add(first > 12)

    def convert(self, chunk: Chunk, column: str, cells: Sequence[Any]) -> list[Any]:
        orders: set[Any] = self._orders[chunk.table, column] or {self._day_first}
        day_first = next(iter(orders)) if len(orders) == 1 else None
        table = {}
        for cell in dict.fromkeys(cells):
            try:
                table[cell] = self._iso(cell, day_first) if isinstance(cell, str) else cell
            except ValueError as problem:
                advice = f"{problem}; {argument('as_text', column)} compares the column as labels"
                raise chunk.cell_error(cells.index(cell), column, cell, advice) from None
        return list(map(table.__getitem__, cells))

    def _is_date(self, cell: str) -> bool:
        if ISO.fullmatch(cell) or _LOCAL.fullmatch(cell):
            return True
        if (moment := self._by_format(cell)) is None:
            return False
        # `strptime` would read 1234 as a date under "%y%m%d".
        return not cell.isdigit() or cell in map(moment.strftime, self.formats)

    def _by_format(self, cell: str) -> datetime | None:
        for form in self.formats:
            with suppress(ValueError, re.error):
                return datetime.strptime(cell, form)
        return None

    def _iso(self, cell: str, day_first: bool | None) -> str:
        if (moment := self._by_format(cell)) is None:
            if ISO.fullmatch(cell):
                return cell
            if (found := _LOCAL.fullmatch(cell)) is None:
                return "" if cell.lower() in MISSING else cell
            moment = self._parse(found, day_first)
        whole_day = moment.time() == time() and moment.tzinfo is None
        return (moment.date() if whole_day else moment).isoformat()

    def _parse(self, found: re.Match[str], day_first: bool | None) -> datetime:
        if found["mark"] not in ("-", "/"):
            day_first = not found["year"]
        elif self.formats:
            raise ValueError(f"does not fit {argument('date_format', ' or '.join(self.formats))}")
        elif day_first is None:
            example = argument("date_format", "%d/%m/%Y")
            raise ValueError(
                f"is a date whose order of day and month must be given, as in {example}"
            )
        try:
            moment = _parser().parse(found[0], dayfirst=day_first, tzinfos=_offset)
        except (ValueError, OverflowError):
            raise ValueError("is no date that can be read") from None
        # Where the order does not fit, dateutil takes the other one.
        if found["mark"] and moment.day != int(found["first" if day_first else "second"]):
            raise ValueError(f"has day and month in another order: give {argument('date_format')}")
        return moment


def _offset(zone: str | None, seconds: int | None) -> int | None:
    """The name of a zone is ambiguous, and dateutil would take it from this machine's settings."""
    if zone and seconds is None:
        raise ValueError(zone)
    return seconds
