"""The time that rows cover, and the times and durations that a user types."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from numbers import Real
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.wording import argument
from metricclust.io.clock import LEAP_YEAR, YEARLESS, Clock, stamp

_DAY = 86400
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY}
_AMOUNT = re.compile(
    r"\s*(\d+(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?"
    r"|w(?:eeks?)?)\s*",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?")
_LACKS_SECONDS = re.compile(r"(?<![:\d+-])\d\d?:\d\d$")
_MOST_TICKS = 1 << 16
#: A rate needs so many different times.
_LEAST_TICKS = 3
#: Among fewer times than this, none is a stray.
_MANY_TICKS = 20
#: A pause is at least so many seconds without a row, and so many times the mean of the other gaps.
_PAUSE, _PAUSE_GAPS = 4 * 3600, 100


@attrs.frozen
class Period:
    """Rows from `first` to `last`, in seconds since 1970."""

    first: float = attrs.field(converter=float)
    last: float = attrs.field(converter=float)
    #: The time over which a rate is taken; 0 if there are too few times for one.
    seconds: float = attrs.field(converter=float)

    def __str__(self) -> str:
        first, last = stamp(self.first), stamp(self.last)
        return first if first == last else f"{first} to {last.removeprefix(first[:-8])}"

    def __add__(self, other: "Period") -> "Period":
        """The time between the two does not count, and what they share counts once."""
        shared = max(min(self.last, other.last) - max(self.first, other.first), 0)
        seconds = max(self.seconds + other.seconds - shared, self.seconds, other.seconds)
        return Period(min(self.first, other.first), max(self.last, other.last), seconds)


class Ticks:
    """The seconds in which there are rows. Of very many, only every second or fourth is kept."""

    def __init__(self) -> None:
        self._first, self._last = math.inf, -math.inf
        self._step, self._ticks = 1, np.empty(0)
        self._n_rows = self._n_timed = 0

    def add(self, seconds: np.ndarray) -> None:
        known = seconds[~np.isnan(seconds)]
        self._n_rows, self._n_timed = self._n_rows + len(seconds), self._n_timed + len(known)
        self._first = known.min(initial=self._first)
        self._last = known.max(initial=self._last)
        self._ticks = np.union1d(self._ticks, known // self._step)
        while len(self._ticks) > _MOST_TICKS:
            self._step, self._ticks = 2 * self._step, np.unique(self._ticks // 2)

    def period(self, start: float | None = None, end: float | None = None) -> Period | None:
        """None if no row has a time. `start` and `end` are bounds that are known otherwise."""
        if not self._n_timed:
            return None
        ticks = _without_strays(self._ticks)
        first, last = ticks[[0, -1]] * self._step
        n, grain = len(ticks), self._step
        if n == len(self._ticks) and (self._first % 1 or self._last % 1):  # Finer than the ticks.
            first, last, n, grain = self._first, self._last, self._n_timed, 0
        if 10 * self._n_timed < self._n_rows:  # A few lines that quote a date give a log no times.
            seconds = 0.0
        elif start is not None or end is not None:
            seconds = (last + grain if end is None else end) - (first if start is None else start)
        else:  # Each row stands for the mean gap between two.
            seconds = (last - first) * n / (n - 1) if len(ticks) >= _LEAST_TICKS else 0
        return Period(self._first, self._last, seconds)

    def paused(self, start: float | None = None, end: float | None = None) -> float:
        """The seconds of `period` that are long silences, such as nights."""
        if len(self._ticks) < _MANY_TICKS:
            return 0.0
        times = _without_strays(self._ticks) * self._step
        bounds = times[0] if start is None else start, times[-1] if end is None else end
        gaps = np.diff(times, prepend=bounds[0], append=bounds[1])
        short = gaps[gaps < _PAUSE]
        usual = short.mean() if 2 * len(short) > len(gaps) else math.inf
        return float(gaps[gaps >= max(_PAUSE, _PAUSE_GAPS * usual)].sum())


def _without_strays(ticks: np.ndarray) -> np.ndarray:
    """Less the outermost few, where a long gap parts them from the rest. One line from 1970 would
    otherwise make every rate nearly 0."""
    if len(ticks) < _MANY_TICKS:
        return ticks
    few = -(-len(ticks) // 50)
    (gaps,) = np.nonzero(np.diff(ticks) > (ticks[-few - 1] - ticks[few]) / 4)
    start = gaps[gaps < few].max(initial=-1) + 1
    stop = gaps[gaps >= len(ticks) - few - 1].min(initial=len(ticks) - 1) + 1
    return ticks[start:stop]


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


def in_words(seconds: float) -> str:
    """`45 s`, `19 min`, `2.5 h`, `30 days`."""
    units = {"days": _DAY, "h": 3600, "min": 60}
    name, unit = next((pair for pair in units.items() if seconds >= 2 * pair[1]), ("s", 1))
    return f"{round(seconds / unit, 1 if seconds < 10 * unit else None):,g} {name}"


@attrs.frozen
class Moment:
    """A time as it was typed. The rows supply a day or a year that it lacks."""

    name: str
    typed: str
    #: Since 1970, or since midnight.
    seconds: float
    dated: bool = True

    @classmethod
    def of(cls, given: Any, name: str) -> "Moment":
        """From text, a date, a time or seconds since 1970. `name` is the argument's."""
        if isinstance(given, Moment):
            return given
        typed, value = str(given).strip(), given
        if isinstance(given, time) or _TIME_OF_DAY.fullmatch(typed):
            with suppress(ValueError):
                clock = time.fromisoformat("0" * (typed[1] == ":") + typed)
                since = datetime.combine(date.min, clock, None) - datetime.min
                return cls(name, typed, since.total_seconds(), dated=False)
        if isinstance(given, str):
            value = typed + ":00" * bool(_LACKS_SECONDS.search(typed))
            with suppress(ValueError):
                value = datetime.fromisoformat(typed)
        reader = Clock()
        known = isinstance(value, str | date | Real | np.datetime64)
        seconds = float(reader.seconds([value])[0]) if known else math.nan
        if math.isnan(seconds) or reader.remark:
            examples = "'2024-03-01 14:30', '03-01 14:30' or 14:30"
            raise InputError(f"{argument(name)} is a time, such as {examples}, not {show(given)}")
        return cls(name, typed, seconds)

    def __str__(self) -> str:
        return argument(self.name, self.typed)

    def is_plain_beside(self, seconds: float) -> bool:
        """Whether it means the same whatever the period of rows with a time like this one."""
        return self.dated and not _is_yearless(self.seconds) and not _is_yearless(seconds)

    def within(self, period: Period) -> float:
        """Seconds since 1970: on the day, or in the year, that is nearest to the period."""
        if self.is_plain_beside(period.first):
            return self.seconds
        if self.dated:
            found = [t for end in (period.first, period.last) for t in self._in_years_around(end)]
        else:
            days = [
                end // _DAY + step for end in (period.first, period.last) for step in (-1, 0, 1)
            ]
            found = [day * _DAY + self.seconds for day in days]
        if len({at for at in found if period.first <= at <= period.last}) > 1:
            lacking = "year" if self.dated else "date"
            raise InputError(f"{self} needs its {lacking}: the rows are from {period}")
        return min(found, key=lambda at: max(period.first - at, at - period.last))

    def _in_years_around(self, seconds: float) -> list[float]:
        in_year = stamp(self.seconds)[-len("12-31 23:59:59") :]
        if _is_yearless(seconds):
            start = seconds - (seconds - YEARLESS) % LEAP_YEAR
            offset = Clock().seconds([in_year])[0] - YEARLESS
            return [start + offset + step * LEAP_YEAR for step in (-1, 0, 1)]
        year = int(stamp(seconds)[:4])
        found = Clock().seconds([f"{year + step}-{in_year}" for step in range(-4, 5)])
        return found[~np.isnan(found)].tolist()


def _is_yearless(seconds: float) -> bool:
    return abs(seconds - YEARLESS) < 100 * LEAP_YEAR
