"""The times of one file's rows, with what single stamps leave open: the order and the year."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import attrs
import numpy as np

from metricclust._core.items import is_missing
from metricclust._core.texts import Texts
from metricclust._core.wording import argument
from metricclust.times import layouts, orders, stamps
from metricclust.times.stamps import NEVER, NO_YEAR, Stamps

_EPOCH = datetime(1970, 1, 1)
_LATEST = 1e11  # In seconds, the year 5138: a larger number counts smaller units.
#: Times without a year lie in years of this length around `YEARLESS`, which are all alike.
LEAP_YEAR = 366 * 86400
YEARLESS = (datetime(NO_YEAR, 1, 1) - _EPOCH).total_seconds()
_YEAR, _START = np.timedelta64(LEAP_YEAR, "s"), np.datetime64(f"{NO_YEAR}-01-01", "us")
# A stamp that is further from the one before it has crossed New Year. Lines may be out of order.
_LONGEST_STEP = np.timedelta64(275, "D")
_OPENING, _LONGEST_CELL = 1000, 40


def parse(values: Sequence[Any], formats: Sequence[str] = ()) -> Stamps:
    """Of text with a stamp or a date, of dates, and of numbers since 1970."""
    others = {}
    if not isinstance(values, Texts):
        others = {at: value for at, value in enumerate(values) if not isinstance(value, str)}
        values = Texts(["" if at in others else value for at, value in enumerate(values)])
    found = stamps.in_lines(values)
    (rest,) = np.nonzero(found.missing)
    rest = rest[values.only(rest).lengths() < _LONGEST_CELL]
    rest = rest[values.only(rest).matches(layouts.CELL)]
    found.read(values.only(rest), rest)
    if formats and len(rest := np.flatnonzero(found.missing)):
        distinct = values.only(rest).coded()
        times = [_time(by_format(text, formats, leading=True)) for text in distinct.values]
        found.times[:, rest] = np.array(times, "M8[us]")[distinct.codes]
    found.times[:, list(others)] = np.array(list(map(_time, others.values())), "M8[us]")
    return found


def by_format(text: str, formats: Sequence[str], leading: bool = False) -> datetime | None:
    """By the first of these `strptime` formats that fits the text, or only its `leading` words."""
    for form in formats:
        with suppress(ValueError, re.error):
            start = " ".join(text.split()[: len(form.split())]) if leading else text
            return datetime.strptime(start, form)
    return None


def _time(value: Any) -> np.datetime64:
    if is_missing(value):
        return NEVER
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, date | np.datetime64):
        return np.datetime64(value).astype("M8[us]")
    units = (float(value) / 1000**k for k in range(4)) if isinstance(value, Real | Decimal) else ()
    return next((np.datetime64(round(t * 1e6), "us") for t in units if 0 <= t < _LATEST), NEVER)


def seconds(times: np.ndarray) -> np.ndarray:
    """Since 1970; NaN where there is no time."""
    return (times - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def is_yearless(seconds: Any) -> Any:
    return abs(seconds - YEARLESS) < 100 * LEAP_YEAR


@attrs.define
class Clock:
    """`ahead` gives all the file's stamps again. It is called only if an order is in doubt."""

    order: str | None = None
    ahead: Callable[[], Iterable[Stamps]] = tuple
    #: The time near which a file's first stamp without a year lies. Files of one input share it.
    anchor: np.datetime64 = NEVER
    #: Says what was assumed, if anything was.
    remark: str | None = None
    _last: np.datetime64 = NEVER

    def times(self, found: Stamps) -> np.ndarray:
        """For the next rows of the file; NaT where there is no time."""
        if found.example and self.order is None:
            self.order = self._voted(found)
        return self.in_years(found.under(self.order or "dmy"))

    def _voted(self, found: Stamps) -> str:
        votes = orders.Votes()
        votes.add(found)
        for more in self.ahead() if len(votes.fitting) > 1 else ():
            votes.add(more)
            if len(votes.fitting) == 1:
                break
        self.remark = votes.remark(argument("date_format"))
        return votes.likely[0]

    def in_years(self, times: np.ndarray) -> np.ndarray:
        """A time without a year is near the one before it, and the first is near the anchor."""
        yearless = is_yearless(seconds(times))
        if np.isnat(self.anchor) and len(known := np.flatnonzero(~np.isnat(times))[:_OPENING]):
            self.anchor = times[known[np.argmin(yearless[known])]]
        if not yearless.any():
            return times
        own = (times[yearless] - _START) % _YEAR
        year, last = _in_year(self.anchor if np.isnat(self._last) else self._last)
        steps = np.diff(own, prepend=last)
        years = year + np.cumsum((steps < -_LONGEST_STEP).astype(int) - (steps > _LONGEST_STEP))
        times = times.copy()
        if abs(year - NO_YEAR) < 100:
            times[yearless] = _START + own + np.clip(years - NO_YEAR, -90, 90) * _YEAR
        else:
            months = (_START + own).astype("M8[M]")
            times[yearless] = months + 12 * (years - NO_YEAR) + (_START + own - months)
        self._last = times[yearless][-1]
        return times


def _in_year(time: np.datetime64) -> tuple[int, np.timedelta64]:
    """Its year, and how far into that it lies."""
    if is_yearless(seconds(np.array(time))):
        years, rest = divmod(time - _START, _YEAR)
        return NO_YEAR + int(years), rest
    year = time.astype("M8[Y]")
    return 1970 + int(year.astype(int)), time - year


def in_common_year(times: np.ndarray) -> np.ndarray:
    """With all times that have no year of their own in `NO_YEAR`."""
    yearless = is_yearless(seconds(times))
    return np.where(yearless, _START + (np.where(yearless, times, _START) - _START) % _YEAR, times)


def stamp(seconds: float) -> str:
    """A time in UTC, without a year if the log gave none."""
    if is_yearless(seconds):
        seconds = YEARLESS + (seconds - YEARLESS) % LEAP_YEAR
    time = _EPOCH + timedelta(seconds=math.floor(seconds))
    return time.isoformat(" ").removeprefix(f"{NO_YEAR}-")
