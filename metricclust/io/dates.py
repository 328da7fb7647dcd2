"""Dates in a table. `gower` measures the gaps between ISO dates, and takes others as labels."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any

from metricclust.io.chunk import Chunk
from metricclust.io.numbers import MISSING, cell_error

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_LOCAL = re.compile(
    rf"(?:\d\d?([-/.])\d\d?\1\d{{4}}|\d\d?/\d\d?/\d\d|\d{{4}}([/.])\d\d?\2\d\d?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[ T,]+\d\d?:\d\d.{{0,16}})?",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.{0,22})?")
# Forms that can be read in only one way.
_CLEAR = [
    day + clock
    for day in (
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d %b %Y",
        "%d %B %Y",
        "%d-%b-%Y",
        "%b %d, %Y",
        "%B %d, %Y",
    )
    for clock in ("", " %H:%M", " %H:%M:%S")
]


def mostly_dates(cells: Sequence[Any]) -> bool:
    return _mostly(cells, _ISO, _LOCAL)


def mostly_iso(cells: Sequence[Any]) -> bool:
    return _mostly(cells, _ISO)


def _mostly(cells: Sequence[Any], *forms: re.Pattern[str]) -> bool:
    counts = Counter(c for c in cells[:1000] if isinstance(c, str) and c.lower() not in MISSING)
    fitting = (n for cell, n in counts.items() if any(form.fullmatch(cell) for form in forms))
    return 2 * sum(fitting) > counts.total()


def as_iso(chunk: Chunk, column: str, cells: Sequence[Any], formats: Sequence[str]) -> list[Any]:
    """The cells as ISO dates, each read with the first of the formats that fits."""
    table: dict[Any, Any] = {}
    for cell in dict.fromkeys(cells):
        if not (isinstance(cell, str) and _LOCAL.fullmatch(cell)):
            table[cell] = "" if str(cell).lower() in MISSING else cell
        elif (moment := _parse(cell, [*formats, *_CLEAR])) is not None:
            table[cell] = (moment.date() if moment.time() == time() else moment).isoformat()
        else:
            advice = f"as in --date-format %d/%m/%Y, or compare labels with --as-text {column!r}"
            problem = f"is a date whose order of day and month must be given, {advice}"
            if formats:
                problem = f"does not fit --date-format {' or '.join(formats)}"
            raise cell_error(chunk, cells.index(cell), column, cell, problem)
    return list(map(table.__getitem__, cells))


def _parse(cell: str, formats: Sequence[str]) -> datetime | None:
    for form in formats:
        try:
            return datetime.strptime(cell, form)
        except (ValueError, re.error):
            continue
    return None
