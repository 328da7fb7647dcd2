"""Time stamps, as logs and columns of times write them."""

import re
from datetime import datetime, timedelta

#: The year given to stamps that have none, such as syslog's. It is a leap year.
NO_YEAR = 1904
_HEAD = 200
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_RECORD = re.compile(r'\s*\{|[\w.@]+=|.{0,100}?\{"')
_PROSE = re.compile(r"(?:^| )(?:[A-Za-z]+ [a-z]+ [A-Za-z]+|[A-Z][a-z]+ [a-z]+) ")

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH_NUMBERS = {name: number for number, name in enumerate(MONTHS, 1)}
_MONTH = f"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_CLOCK = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d?)[:.](?P<second>\d\d?)(?:[.,:](?P<fraction>\d{1,9}))?"
    r"(?: ?(?P<half>[AP])M)?(?: ?(?P<zone>[+-](?:0\d|1[0-4]):?[0-5]\d)(?!\d))?"
)
_LAYOUTS = [
    re.compile(r"(?<![\w.])" + layout, re.ASCII)
    for layout in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?:[T_-]|,? +){_CLOCK}",
        rf"{_MONTH} +(?P<day>\d\d?),?(?: (?P<year>\d{{4}}))? {_CLOCK}"
        r"(?:(?: [A-Z]{3,4})? (?P<late_year>(?:19|20)\d\d)\b)?",
        rf"(?P<day>\d\d?)[-/ ]{_MONTH}[-/ ](?P<year>\d{{4}})[: ]{_CLOCK}",
        rf"(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{{4}}),?[ :-]{_CLOCK}",
        rf"(?P<day>\d\d?)[.-](?P<month>\d\d?)[.-](?P<year>\d{{4}}),? {_CLOCK}",
        rf"(?P<year>\d\d)[-/](?P<month>\d\d)[-/](?P<day>\d\d) {_CLOCK}",
        rf"[IWEF]?(?P<year>\d{{4}})?(?P<month>\d\d)[-./]?(?P<day>\d\d)[ T-]{_CLOCK}",
        r"(?P<year>(?:19|20)?\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)[ T-]"
        r"(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)(?!\d)",
    )
]
_ISO = re.compile(r"\[?(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?)(?:Z|\]| (?![-+AP]))")
_TIME_FIELD = re.compile(
    r"""(?<![\w-])(?:@?timestamp|_?time|ts|@?t|date(?:time)?|asctime)(?:["']\s*:\s*|=)["']?""",
    re.IGNORECASE,
)
# Seconds since 1970, or thousandths, millionths or billionths of them: the years 2001 to 2039.
_EPOCH = re.compile(r"(?<![\w.=-])(1\d{9}|2[01]\d{8})(?:\.(\d+)|((?:\d{3}){0,3}))(?![\w.])")


def timestamp(text: str) -> datetime | None:
    """The time in the event's stamp, or None. It has no zone: one with an offset becomes UTC.

    A stamp without a year gets `NO_YEAR`. 01/02/2024 is read month first, if that is a date.
    """
    if iso := _ISO.match(text):
        try:
            return datetime.fromisoformat(iso[1])
        except ValueError:
            return None
    line = text.partition("\n")[0]
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    record = _RECORD.match(line)
    if record and record.end() < 30:
        for field in _TIME_FIELD.finditer(line):
            if time := _earliest(line[field.end() : field.end() + 50], 12):
                return time
    return _earliest(line[:_HEAD], _HEAD)


def _earliest(line: str, within: int) -> datetime | None:
    """The first stamp that starts within `within` characters."""
    time = None
    for layout in _LAYOUTS:
        found = layout.search(line, 0, within + 50)
        if found and found.start() < within and (read := _read(found.groupdict())):
            time, within = read, found.start()
            if within <= 1:
                return time
    # A bare number is a time only in a header, ahead of the words of the message.
    epoch = None if time else _EPOCH.search(line)
    if epoch and epoch.start() < within and not _PROSE.search(line, 0, epoch.start()):
        fraction = _microseconds(epoch[2] or epoch[3])
        return datetime(1970, 1, 1) + timedelta(0, int(epoch[1]), fraction)
    return time


def _read(parts: dict[str, str]) -> datetime | None:
    year = int(parts.get("year") or parts.get("late_year") or NO_YEAR)
    if year < 100:
        year += 2000 if year < 70 else 1900
    month, day = _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    if month > 12:
        month, day = day, month
    hour, minute, second = int(parts["hour"]), int(parts["minute"]), int(parts["second"])
    if half := parts.get("half"):
        hour = hour % 12 + 12 * (half == "P")
    try:
        time = datetime(
            year, month, day, hour, minute, second, _microseconds(parts.get("fraction"))
        )
        if zone := parts.get("zone"):
            time -= timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[-2:]))
    except (ValueError, OverflowError):
        return None
    return time


def _microseconds(fraction: str | None) -> int:
    return int(fraction[:6].ljust(6, "0")) if fraction else 0
