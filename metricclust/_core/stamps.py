"""Time stamps, as logs and columns of times write them."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

#: The year of stamps that have none, such as syslog's. It is a leap year, and no log's own.
NO_YEAR = 1204
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

#: The named groups of a stamp. `a`, `b` and `c` are numbers whose order the stamp does not tell.
Parts = dict[str, str]

# How far into a line a header can reach.
_HEAD = 200
_PROSE = re.compile(r"(?:^| )(?:[A-Za-z]+ [a-z]+ [A-Za-z]+|[A-Z][a-z]+ [a-z]+) ")
_MONTH_NUMBERS = {name: number for number, name in enumerate(MONTHS, 1)}
_MONTH = f"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_ZONE = r"[+-](?:0\d|1[0-4])(?::?[0-5]\d(?!\d)|(?![^\s\]]))"
_HALF_AND_ZONE = rf"(?: ?(?P<half>[AP])M)?(?: ?(?P<zone>{_ZONE}))?"
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.](?=\d\d?[:.]\d)|:(?=\d\d(?!\d)))(?P<minute>\d\d?)"
    rf"(?:[:.](?P<second>\d\d?)(?:[.,:](?P<fraction>\d{{1,9}}))?)?{_HALF_AND_ZONE}"
)
_LAYOUTS = [
    re.compile(r"(?<![\w.])" + layout, re.ASCII)
    for layout in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:[T_\t-]| - |,? +){_CLOCK}",
        rf"{_MONTH} +(?P<day>\d\d?),?(?: (?P<year>\d{{4}}),?)? {_CLOCK}"
        r"(?:(?: [A-Z]{3,4})? (?P<late_year>(?:19|20)\d\d)\b)?",
        rf"(?P<day>\d\d?)[-/ ]{_MONTH}[-/ ](?P<year>\d{{4}})[: ]{_CLOCK}",
        rf"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<c>\d{{4}}|\d\d),?[ :-]{_CLOCK}",
        r"(?<![-/])[IWEF]?(?P<year>\d{4})?(?P<month>\d\d)[-./]?(?P<day>\d\d)[ T-]"
        rf"(?=\d\d?[:.]\d\d?[:.]\d){_CLOCK}",
        r"(?P<year>(?:19|20)?\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)[ T-]"
        r"(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)(?!\d)",
    )
]
_ISO = re.compile(r"\[?(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?)(?:[Z\]\"]| (?![-+AP]))")
# Seconds since 1970, or thousandths, millionths or billionths of them: the years 2001 to 2039.
_EPOCH = re.compile(r"(?<![\w.=-])(1\d{9}|2[01]\d{8})(?:\.(\d+)|((?:\d{3}){0,3}))(?![\w.])")
_EXPONENT = re.compile(r"([12])(?<![\w.].)\.(\d+)[eE]\+?(0?9|12|15|18)(?![\w.])")


def timestamp(text: str, order: Callable[[Parts], str | None] = lambda _: None) -> datetime | None:
    """The time of the first stamp in the text's first line, or None.

    It has no zone: one with an offset becomes UTC. A stamp without a year gets `NO_YEAR`. `order`
    says how to read a date such as 01/02/2024, as in "dmy"; by default in the first way that fits.
    """
    if iso := _ISO.match(text):
        try:
            return datetime.fromisoformat(iso[1])
        except ValueError:
            return None
    line = text[:_HEAD].partition("\n")[0]
    line = _EXPONENT.sub(_written_out, line)
    if not (epoch := _EPOCH.match(line)):
        if parts := _earliest(line):
            chosen = order(parts) if "a" in parts else None
            return _read(parts, chosen or next(iter(orders_of(parts)), ""))
        epoch = _EPOCH.search(line)
    # A bare number is a time only in a header, ahead of the words of the message.
    if epoch and not _PROSE.search(line, 0, epoch.start()):
        fraction = _microseconds(epoch[2] or epoch[3])
        return datetime(1970, 1, 1) + timedelta(0, int(epoch[1]), fraction)
    return None


def _written_out(number: re.Match[str]) -> str:
    """1.7005e+09 as 1700500000.0, in seconds whatever its unit."""
    digits = number[1] + number[2].ljust(10, "0")
    return f"{digits[:10]}.{digits[10:]}"


def orders_of(parts: Parts) -> list[str]:
    """The orders in which a date of three numbers is a real one, the most usual first."""
    if "a" not in parts:
        return []
    usual = ["mdy", "dmy"] if parts["mark"] == "/" else ["dmy", "mdy"]
    if len(parts["c"]) == 2:
        usual = [*usual, "ymd"] if parts["mark"] == "." else ["ymd", *usual]
    return [order for order in usual if _read(parts, order)]


def fitting_orders(first: Parts, texts: Iterable[str]) -> list[str]:
    """The orders that fit this date and all like it in the texts. It reads no further than that
    takes to settle."""
    fitting, seen = orders_of(first), set()
    for text in texts if len(fitting) > 1 else ():
        parts = _earliest(text[:_HEAD].partition("\n")[0]) or {}
        date = tuple(map(parts.get, ("a", "b", "c", "mark")))
        if date not in seen and parts.get("mark") == first["mark"]:
            seen.add(date)
            fitting = [order for order in fitting if order in orders_of(parts)] or fitting
            if len(fitting) == 1:
                break
    return fitting


def _earliest(line: str) -> Parts | None:
    parts, start = None, len(line)
    for layout in _LAYOUTS:
        found = layout.search(line, 0, start + 50)
        if found and found.start() < start:
            own = found.groupdict()
            if orders_of(own) if "a" in own else _read(own, ""):
                parts, start = own, found.start()
                if start <= 1:
                    break
    return parts


def _read(parts: Parts, order: str) -> datetime | None:
    if "a" in parts:
        names = {"d": "day", "m": "month", "y": "year"}
        parts = parts | {names[letter]: parts[at] for letter, at in zip(order, "abc", strict=False)}
    try:
        year = int(parts.get("year") or parts.get("late_year") or NO_YEAR)
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        month, day = _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
        if month > 12 and year == NO_YEAR:
            month, day = day, month
        hour, minute, second = int(parts["hour"]), int(parts["minute"]), int(parts["second"] or 0)
        if half := parts.get("half"):
            hour = hour % 12 + 12 * (half == "P")
        fraction = _microseconds(parts.get("fraction"))
        time = datetime(year, month, day, hour, minute, second, fraction)
        if zone := parts.get("zone"):
            time -= timedelta(hours=int(zone[:3]), minutes=int(zone[0] + (zone[3:][-2:] or "0")))
    except (ValueError, OverflowError, KeyError):
        return None
    return time


def _microseconds(fraction: str | None) -> int:
    return int(fraction[:6].ljust(6, "0")) if fraction else 0
