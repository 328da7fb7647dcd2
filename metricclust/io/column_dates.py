"""Dates in a table. They become ISO 8601 text, between which a metric can measure gaps."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, time, timedelta, timezone
from typing import Any

from metricclust._core.texts import Texts
from metricclust._core.wording import argument
from metricclust.io.cells import MISSING
from metricclust.io.chunk import Chunk
from metricclust.times import stamps
from metricclust.times.clock import by_format
from metricclust.times.layouts import DATE_LIKE, ISO, OPEN_ORDER
from metricclust.times.orders import Votes


class Dates:
    """Turns cells into ISO dates. `survey` must have seen the rows first."""

    def __init__(self, formats: Sequence[str], day_first: bool | None = None) -> None:
        self.formats, self._day_first = formats, day_first
        #: The columns that hold mostly dates.
        self.columns: set[str] = set()
        # By table and column.
        self._votes: dict[tuple[str, str], Votes] = defaultdict(Votes)

    @property
    def day_first(self) -> bool | None:
        """The order that all the dates have shown, if they agree."""
        shown = (votes for votes in self._votes.values() if "." not in votes.example)
        orders = {votes.likely[0] == "dmy" for votes in shown if len(votes.likely) == 1}
        return orders.pop() if len(orders) == 1 else None

    def survey(self, chunk: Chunk, column: str, cells: Sequence[Any]) -> None:
        counts = Counter(c for c in cells[:1000] if isinstance(c, str) and c.lower() not in MISSING)
        if 2 * sum(n for cell, n in counts.items() if self._is_date(cell)) > counts.total():
            self.columns.add(column)
        if column in self.columns:
            self._votes[chunk.table, column].add(stamps.in_cells(Texts(_local(cells))))

    def convert(self, chunk: Chunk, column: str, cells: Sequence[Any]) -> list[Any]:
        table: dict[Any, Any] = {}
        for cell in dict.fromkeys(cells):
            if isinstance(cell, str) and (moment := by_format(cell, self.formats)):
                table[cell] = _iso(moment)
            else:
                table[cell] = "" if isinstance(cell, str) and cell.lower() in MISSING else cell
        local = _local([cell for cell, value in table.items() if value is cell])
        found, votes = stamps.in_cells(Texts(local)), self._votes[chunk.table, column]
        orders = votes.likely
        if len(orders) > 1 and self._day_first is not None:
            orders = ["dmy" if self._day_first else "mdy"]
        orders = ["dmy"] if "." in votes.example else orders
        times = zip(found.under(orders[0]).tolist(), found.offsets.tolist(), strict=True)
        for cell, missing, (moment, offset) in zip(local, found.missing, times, strict=True):
            if problem := self._problem(cell, missing, moment, len(orders) > 1):
                advice = f"{problem}; {argument('as_text', column)} compares the column as labels"
                raise chunk.cell_error(cells.index(cell), column, cell, advice)
            if not math.isnan(offset):
                east = timedelta(minutes=offset)
                moment = (moment + east).replace(tzinfo=timezone(east))
            table[cell] = _iso(moment)
        return list(map(table.__getitem__, cells))

    def _is_date(self, cell: str) -> bool:
        if ISO.search(cell) or DATE_LIKE.search(cell):
            return True
        if (moment := by_format(cell, self.formats)) is None:
            return False
        # `strptime` would read 1234 as a date under "%y%m%d".
        return not cell.isdigit() or cell in map(moment.strftime, self.formats)

    def _problem(self, cell: str, missing: bool, moment: Any, in_doubt: bool) -> str | None:
        if missing:
            return "is no date that can be read"
        if OPEN_ORDER.search(cell) and self.formats:
            return f"does not fit {argument('date_format', ' or '.join(self.formats))}"
        if OPEN_ORDER.search(cell) and in_doubt:
            example = argument("date_format", "%d/%m/%Y")
            return f"is a date whose order of day and month must be given, as in {example}"
        if moment is None:
            return f"has day and month in another order: give {argument('date_format')}"
        return None


def _local(cells: Sequence[Any]) -> list[str]:
    """The distinct dates that are not in ISO form."""
    texts = (cell for cell in dict.fromkeys(cells) if isinstance(cell, str))
    return [cell for cell in texts if not ISO.search(cell) and DATE_LIKE.search(cell)]


def _iso(moment: datetime) -> str:
    whole_day = moment.time() == time() and moment.tzinfo is None
    return (moment.date() if whole_day else moment).isoformat()
