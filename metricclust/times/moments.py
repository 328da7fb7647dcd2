"""The times and durations that a user types."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from numbers import Real
from typing import Any, Literal

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.wording import argument
from metricclust.times import clock
from metricclust.times.clock import LEAP_YEAR, YEARLESS, Clock, is_yearless, stamp
from metricclust.times.periods import Period

_DAY = 86400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY}
_AMOUNT = re.compile(
    r"\s*(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?"
    r"|w(?:eeks?)?)\s*",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")
_LACKS_SECONDS = re.compile(r"(?<![:\d+-])\d\d?:\d\d$")


def duration(given: Any, name: str) -> float:
    """Seconds, from `90s`, `1h30m`, `2 days` or a `timedelta`. `name` is the argument's."""
    seconds = 0.0
    if isinstance(given, timedelta):
        seconds = given.total_seconds()
    elif isinstance(given, str) and not _AMOUNT.sub("", given):
        seconds = sum(float(n) * _UNITS[unit[0].lower()] for n, unit in _AMOUNT.findall(given))
    if not seconds > 0:
        raise InputError(f"{argument(name)} is a duration, such as 90s or 1h, not {show(given)}")
    return seconds


@attrs.frozen
class Moment:
    """A time as it was typed. The rows supply a day or a year that it lacks."""

    name: str
    typed: str
    #: Since 1970, since midnight, or before the last row.
    seconds: float
    counted_from: Literal["1970", "midnight", "end"] = "1970"

    @classmethod
    def of(cls, given: Any, name: str) -> "Moment":
        """From text, a date, a time, seconds since 1970 or a duration. `name` is the argument's."""
        if isinstance(given, Moment):
            return given
        typed, value = str(given).strip(), given
        ago = typed.removeprefix("-").removesuffix(" ago")
        if isinstance(given, timedelta) or (ago and not _AMOUNT.sub("", ago)):
            return cls(name, typed, duration(ago if isinstance(given, str) else given, name), "end")
        if isinstance(given, time) or _TIME_OF_DAY.fullmatch(typed):
            with suppress(ValueError):
                of_day = time.fromisoformat("0" * (typed[1] == ":") + typed)
                since = datetime.combine(date.min, of_day, None) - datetime.min
                return cls(name, typed, since.total_seconds(), "midnight")
        if isinstance(given, str):
            value = typed + ":00" * bool(_LACKS_SECONDS.search(typed))
            with suppress(ValueError):
                value = datetime.fromisoformat(typed)
        reader = Clock()
        known = isinstance(value, str | date | Real | np.datetime64)
        seconds = float(_seconds([value], reader)[0]) if known else math.nan
        if math.isnan(seconds) or reader.remark:
            examples = "'2024-03-01 14:30', '03-01 14:30', 14:30 or 1h"
            raise InputError(f"{argument(name)} is a time, such as {examples}, not {show(given)}")
        return cls(name, typed, seconds)

    def __str__(self) -> str:
        return argument(self.name, self.typed)

    def is_plain_next_to(self, seconds: float) -> bool:
        """Whether it means the same whatever the period of rows with a time like this one."""
        return self._dated and not is_yearless(self.seconds) and not is_yearless(seconds)

    @property
    def _dated(self) -> bool:
        return self.counted_from == "1970"

    def within(self, period: Period) -> float:
        """Seconds since 1970: on the day, or in the year, that is nearest to the period."""
        if self.is_plain_next_to(period.first):
            return self.seconds
        if self.counted_from == "end":
            return period.last - self.seconds
        if self._dated:
            found = [t for end in (period.first, period.last) for t in self._in_years_around(end)]
        else:
            days = [
                end // _DAY + step for end in (period.first, period.last) for step in (-1, 0, 1)
            ]
            found = [day * _DAY + self.seconds for day in days]
        if len({at for at in found if period.first <= at <= period.last}) > 1:
            lacking = "year" if self._dated else "date"
            raise InputError(f"{self} needs its {lacking}: the rows are from {period}")
        return min(found, key=lambda at: max(period.first - at, at - period.last))

    def _in_years_around(self, seconds: float) -> list[float]:
        in_year = stamp(self.seconds)[-len("12-31 23:59:59") :]
        if is_yearless(seconds):
            start = seconds - (seconds - YEARLESS) % LEAP_YEAR
            offset = _seconds([in_year])[0] - YEARLESS
            return [start + offset + step * LEAP_YEAR for step in (-1, 0, 1)]
        year = int(stamp(seconds)[:4])
        found = _seconds([f"{year + step}-{in_year}" for step in range(-4, 5)])
        return found[~np.isnan(found)].tolist()


def _seconds(values: list[Any], reader: Clock | None = None) -> np.ndarray:
    return clock.seconds((reader or Clock()).times(clock.parse(values)))
