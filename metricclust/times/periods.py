"""The time that rows cover."""

import math

import attrs
import numpy as np

from metricclust._core.tally import numbered, unique
from metricclust.times.clock import stamp

_DAY = 86400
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
        ticks = numbered(np.floor(known).astype(np.int64) // self._step)[0]
        self._ticks = unique(self._ticks, ticks)
        while len(self._ticks) > _MOST_TICKS:
            self._step, self._ticks = 2 * self._step, unique(self._ticks // 2)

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


def in_words(seconds: float) -> str:
    """`45 s`, `19 min`, `2.5 h`, `30 days`."""
    units = {"days": _DAY, "h": 3600, "min": 60}
    name, unit = next((pair for pair in units.items() if seconds >= 2 * pair[1]), ("s", 1))
    return f"{round(seconds / unit, 1 if seconds < 10 * unit else None):,g} {name}"
