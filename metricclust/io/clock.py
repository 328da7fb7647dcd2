"""The times of one file's rows, as seconds since 1970."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from metricclust._core.iso import leading_seconds
from metricclust._core.items import is_missing
from metricclust._core.stamps import NO_YEAR, Parts, fitting_orders, orders_of, timestamp
from metricclust._core.wording import argument

_EPOCH = datetime(1970, 1, 1)
_LATEST = 1e11  # In seconds, the year 5138: a larger number counts smaller units.
#: Times without a year lie in years of this length around `YEARLESS`, which are all alike.
LEAP_YEAR = 366 * 86400
YEARLESS = (datetime(NO_YEAR, 1, 1) - _EPOCH).total_seconds()
# A stamp that is further from the one before it has crossed New Year. Lines may be out of order.
_LONGEST_STEP = timedelta(275)
_OPENING = 1000
# For fewer stamps, a loop is not worth compiling.
_MANY = 5000
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

Values = Callable[[], Iterable[Any]]


class Clock:
    """Settles once what single stamps leave open: the order of day and month, and the year.

    `own` gives all the file's values again, and `opening` those with which the whole input starts.
    They are called only if a stamp leaves something open.
    """

    def __init__(
        self, formats: Sequence[str] = (), own: Values | None = None, opening: Values | None = None
    ) -> None:
        self._formats, self._own, self._opening = formats, own, opening
        self._orders: dict[tuple[str, int], str] = {}
        self._values: Sequence[Any] = ()
        self._last: datetime | None = None
        #: Says what was assumed, if anything was.
        self.remark: str | None = None

    def seconds(self, values: Sequence[Any]) -> np.ndarray:
        """For text with a stamp, dates or numbers; NaN where there is no time."""
        self._values = values
        if len(values) < _MANY or set(map(type, values)) != {str}:
            return np.fromiter(map(self._seconds, values), float, len(values))
        seconds = leading_seconds(values)
        (rest,) = np.nonzero(np.isnan(seconds))
        seconds[rest] = [self._seconds(values[at]) for at in rest.tolist()]
        return seconds

    def _seconds(self, value: Any) -> float:
        if isinstance(value, str):
            value = self._parsed(value)
            if value is not None and value.year == NO_YEAR:
                return self._in_its_year(value)
        elif isinstance(value, np.datetime64):
            value = value.astype("datetime64[us]").item()
        elif is_missing(value):
            return math.nan
        if isinstance(value, datetime):
            naive = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return (naive - _EPOCH).total_seconds()
        if isinstance(value, date):
            return (value - _EPOCH.date()).total_seconds()
        if isinstance(value, Real | Decimal):
            units = (float(value) / 1000**k for k in range(4))
            return next((time for time in units if 0 <= time < _LATEST), math.nan)
        return math.nan

    def _parsed(self, text: str) -> datetime | None:
        if (time := timestamp(_with_clock(text), self._order)) is not None:
            return time
        for form in self._formats:
            with suppress(ValueError, re.error):
                return datetime.strptime(" ".join(text.split()[: len(form.split())]), form)
        return None

    def _order(self, parts: Parts) -> str | None:
        layout = parts["mark"], len(parts["c"])
        if layout not in self._orders:
            letters = ("".join(re.findall("%-?([dmyY])", form)).lower() for form in self._formats)
            fitting = [
                order
                for order in letters
                if order in _ORDERS and layout[1] in (2, 4 * (order[2] == "y"))
            ][:1]
            if not fitting:
                values = self._own() if self._own else self._values
                texts = (_with_clock(value) for value in values if isinstance(value, str))
                fitting = fitting_orders(parts, texts)
            if len(fitting) > 1 and layout[0] != ".":
                example = layout[0].join(parts[at] for at in "abc")
                self.remark = (
                    f"Dates such as {example} were read {_ORDERS[fitting[0]]}, as no stamp "
                    f"settles it; {argument('date_format')} gives another order"
                )
            self._orders[layout] = fitting[0]
        return self._orders[layout] if self._orders[layout] in orders_of(parts) else None

    def _in_its_year(self, time: datetime) -> float:
        """Near the stamp before it. The first is near a stamp that has a year, if there is one."""
        if self._last is None:
            values = islice(self._opening() if self._opening else self._values, _OPENING)
            found = [t for value in values if isinstance(value, str) and (t := timestamp(value))]
            self._last = next((t for t in found if t.year != NO_YEAR), found[0] if found else time)
        last = self._last
        step = time - last.replace(year=NO_YEAR)
        year = last.year + (step < -_LONGEST_STEP) - (step > _LONGEST_STEP)
        self._last = datetime(year, time.month, min(time.day, 28))
        if abs(year - NO_YEAR) < 100:
            return (time - _EPOCH).total_seconds() + (year - NO_YEAR) * LEAP_YEAR
        return (self._last + (time - self._last.replace(year=NO_YEAR)) - _EPOCH).total_seconds()


def _with_clock(text: str) -> str:
    """A bare date is its midnight."""
    return text if len(text) > 10 else f"{text} 00:00:00"


def stamp(seconds: float) -> str:
    """A time in UTC, without a year if the log gave none."""
    if abs(seconds - YEARLESS) < 100 * LEAP_YEAR:
        seconds = YEARLESS + (seconds - YEARLESS) % LEAP_YEAR
    time = _EPOCH + timedelta(seconds=math.floor(seconds))
    return time.isoformat(" ").removeprefix(f"{NO_YEAR}-")
