"""From a column of text to times.

Stamps with one shape, such as `1111-11-11 11:11:11`, have their parts in the same places. So a
layout is matched once for each shape, and the rest is arithmetic on columns of digits.
"""

import re
from functools import cache, lru_cache

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from metricclust._core.texts import Texts, expression, runs_of
from metricclust.times import layouts

#: The year of stamps that have none, such as syslog's. It is a leap year, and no log's own.
NO_YEAR = 1204
#: The ways to read a date of three numbers.
ORDERS = ("dmy", "mdy", "ymd")
NEVER = np.datetime64("NaT", "us")

# How far into a line a header can reach.
_HEAD = 200
_SHAPE = bytes.maketrans(b"0123456789\r" + bytes(range(128, 256)), b"1" * 10 + b" " * 129)
_MINUTE = 60 * 10**6


@attrs.define(eq=False)
class Stamps:
    """The times of some rows, before it is known in which order their dates are written."""

    #: For each of `ORDERS`, each row's time. There is only one column while they all agree.
    times: np.ndarray
    #: Minutes east of Greenwich, or NaN where the stamp does not say.
    offsets: np.ndarray
    #: The first date of three numbers, such as 01/02/2024, if there is any.
    example: str = ""

    @classmethod
    def blank(cls, n: int) -> "Stamps":
        return cls(np.full((1, n), NEVER), np.full(n, np.nan, np.float32))

    @property
    def missing(self) -> np.ndarray:
        return np.isnat(self.times).all(axis=0)

    def under(self, order: str) -> np.ndarray:
        return self.times[ORDERS.index(order) % len(self.times)]

    def read(self, found: Texts, rows: np.ndarray) -> None:
        """Fill in these rows from the text of their stamps."""
        if not len(rows):
            return
        data = found.packed("\n") + b"\n"
        shapes, text = found.of_lines(data.translate(_SHAPE)).coded(), np.frombuffer(data, np.uint8)
        spelled = list(shapes.values)
        widths = np.array(list(map(len, spelled)))[shapes.codes] + 1
        starts = np.cumsum(widths) - widths
        for code, own in runs_of(shapes.codes):
            if parts := parts_of(spelled[code]):
                matrix = sliding_window_view(text, len(spelled[code]))[starts[own]]
                self._read(_Digits(matrix, parts), rows[own])

    def _read(self, digits: "_Digits", rows: np.ndarray) -> None:
        parts = digits.parts
        if "a" in parts and len(self.times) == 1:
            self.times = np.repeat(self.times, len(ORDERS), axis=0)
            self.example = digits.matrix[0, parts.start("a") : parts.end("c")].tobytes().decode()
        if "epoch" in parts or "leading" in parts:
            self.times[:, rows] = _since_1970(digits)
            return
        self.offsets[rows] = offsets = _offsets(digits)
        clock = _time_of_day(digits) - (np.nan_to_num(offsets) * _MINUTE).astype("m8[us]")
        for at, order in enumerate(ORDERS if "a" in parts else ORDERS[:1]):
            self.times[at if "a" in parts else slice(None), rows] = _days(digits, order) + clock


def in_lines(texts: Texts) -> Stamps:
    """The first stamp in each text's first line."""
    heads = texts.cut(0, _HEAD)
    heads = heads.changed(heads.contains("\n"), lambda some: some.partition("\n")[0])
    found = heads.extract(layouts.STAMP)
    (rest,) = np.nonzero(found.lengths() == 0)
    rest = rest[heads.only(rest).matches(layouts.LATE_EPOCH)]
    rest = rest[~heads.only(rest).matches(layouts.PROSE_FIRST)]
    found = found.put(rest, heads.only(rest).extract(layouts.LATE_EPOCH))
    stamps = Stamps.blank(len(texts))
    stamps.read(found, np.arange(len(texts)))
    return stamps


def in_cells(texts: Texts) -> Stamps:
    """Of the texts that are a date and nothing else."""
    stamps, (rows,) = Stamps.blank(len(texts)), np.nonzero(texts.matches(layouts.CELL))
    stamps.read(texts.only(rows), rows)
    return stamps


class _Parts(dict[str, tuple[int, int]]):
    """Where each part stands in the stamps of one shape."""

    def __init__(self, found: re.Match[str]) -> None:
        groups = {name.rstrip("_"): name for name, text in found.groupdict().items() if text}
        super().__init__({part: found.span(name) for part, name in groups.items()})
        self.text = {part: found[name] for part, name in groups.items()}

    def start(self, name: str) -> int:
        return self[name][0]

    def end(self, name: str) -> int:
        return self[name][1]


@cache
def _compiled() -> list[re.Pattern[str]]:
    return [expression(rf"(?<![\w.]){layout}") for layout in layouts.LAYOUTS]


@lru_cache(1 << 12)
def parts_of(shape: str) -> _Parts | None:
    """By the layout that starts first and, of those, reaches furthest."""
    matches = filter(None, (layout.search(shape) for layout in _compiled()))
    best = min(matches, key=lambda found: (found.start(), -found.end()), default=None)
    return best and _Parts(best)


@attrs.frozen(eq=False)
class _Digits:
    """Stamps of one shape, a row of bytes each."""

    matrix: np.ndarray
    parts: _Parts

    def width(self, name: str) -> int:
        start, end = self.parts.get(name, (0, 0))
        return end - start

    def number(self, name: str, most: int = 18) -> np.ndarray:
        """The value of a part's first digits; 0 if there is no such part."""
        start, value = self.parts.get(name, (0, 0))[0], np.zeros(len(self.matrix), np.int64)
        for at in range(start, start + min(self.width(name), most)):
            value *= 10
            value += self.matrix[:, at] & 15
        return value

    def scaled(self, name: str, places: int) -> np.ndarray:
        """The digits after a point, as a number of so many places."""
        return self.number(name, places) * 10 ** max(places - self.width(name), 0)


def _since_1970(digits: _Digits) -> np.ndarray:
    """Whatever the unit, the first ten digits are the seconds."""
    if "leading" in digits.parts:
        return (digits.number("leading") * 10**15 + digits.scaled("digits", 15)).view("M8[us]")
    fraction = digits.scaled("fraction" if "fraction" in digits.parts else "units", 6)
    return (digits.number("epoch") * 10**6 + fraction).view("M8[us]")


def _offsets(digits: _Digits) -> np.ndarray | float:
    if sign := digits.parts.text.get("sign"):
        return int(f"{sign}1") * (60.0 * digits.number("hours") + digits.number("minutes"))
    return 0.0 if "utc" in digits.parts else np.nan


def _time_of_day(digits: _Digits) -> np.ndarray:
    hour, second = digits.number("hour"), digits.number("second")
    wrong = (hour > 23) | (second > 60)
    if half := digits.parts.text.get("half"):
        hour = hour % 12 + 12 * (half in "Pp")
    minutes = 60 * hour + digits.number("minute")
    micros = (minutes * _MINUTE + second * 10**6 + digits.scaled("fraction", 6)).view("m8[us]")
    micros[wrong] = np.timedelta64("NaT")
    return micros


def _days(digits: _Digits, order: str) -> np.ndarray:
    names = {"d": "day", "m": "month", "y": "year"}
    if "a" in digits.parts:
        names = dict(zip(order, "abc", strict=True))
    year, month, day = (digits.number(names[letter]) for letter in "ymd")
    if name := digits.parts.text.get("name"):
        month += layouts.MONTHS.index(name[:3].title()) + 1
    if not (width := digits.width(names["y"])):
        year += NO_YEAR
        month, day = np.where(month > 12, day, month), np.where(month > 12, month, day)
    elif width == 2:
        year += np.where(year > 68, 1900, 2000)
    return dates(year, month * (width != 1), day)


def dates(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Midnight of each; NaT where there is no such day."""
    months = (year - 1970) * 12 + np.clip(month, 1, 12) - 1
    least = months.min()
    starts = np.arange(least, months.max() + 2).astype("M8[M]").astype("M8[us]")
    found = starts[months - least] + (day - 1).astype("m8[D]")
    found[(month < 1) | (month > 12) | (day < 1) | (found >= starts[months - least + 1])] = NEVER
    return found
