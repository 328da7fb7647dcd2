"""The severity and the time of a log event, read from its first line."""

import re
from datetime import datetime, timedelta

#: From the mildest to the worst.
SEVERITIES = ("TRACE", "DEBUG", "INFO", "NOTICE", "WARN", "ERROR", "FATAL")
#: The year given to stamps that have none, such as syslog's. It is a leap year.
NO_YEAR = 1904

_SPELLINGS = {
    "TRACE": "trace trc trce verbose vrb finest finer",
    "DEBUG": "debug dbg dbug debu fine",
    "INFO": "info inf information informational",
    "NOTICE": "notice",
    "WARN": "warn warning wrn",
    "ERROR": "error err erro eror severe fail",
    "FATAL": "fatal ftl fata critical crit alert emerg emergency panic",
}
_NAMES = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_LETTERS = {"V": "TRACE", "D": "DEBUG", "I": "INFO", "W": "WARN", "E": "ERROR", "F": "FATAL"}
_SYSLOG = ("FATAL", "FATAL", "FATAL", "ERROR", "WARN", "NOTICE", "INFO", "DEBUG")
_TENS = ("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL")  # Bunyan's and Pino's 10 to 60.

# How far into a line a header can reach.
_HEAD = 200
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_RECORD = re.compile(r'\s*\{|[\w.@]+=|.{0,100}?\{"')
_LEVEL_FIELD = re.compile(
    r"""(?<![\w-])(?:(?:log_?)?level(?:_?name)?|lvl|severity(?:_?text)?|@l|(?<=")s)"""
    r"""(?:["']\s*:\s*|=)["']?(\w+)""",
    re.IGNORECASE,
)
_PRIORITY = re.compile(r"<(\d{1,3})>")
# The one-letter levels of glog, logcat (two layouts) and Ruby's Logger.
_LETTER = re.compile(
    r"([IWEF])(?:\d+ \d|, \[\d)|(?:\d[\d:.-]* +){3,5}([VDIWEF]) |(?:\d[\d:.-]* +){0,2}([VDIWEF])/\w"
)
_LEVEL_WORD = re.compile(
    r"(?<![A-Za-z_/=$-])(?:{})(?![A-Za-z_/=$]|[.-][A-Za-z])".format(
        "|".join(form for word in _NAMES for form in (word.upper(), word.title(), word))
    )
)
_FACILITY = re.compile(r"\b(?:kern|user|mail|daemon|auth|authpriv|syslog|cron|local\d)\.$")
_PROSE = re.compile(r"(?:^| )(?:[A-Za-z]+ [a-z]+ [A-Za-z]+|[A-Z][a-z]+ [a-z]+) ")


def severity(text: str) -> str | None:
    """The event's level as one of `SEVERITIES`, or None. A word in the message is no level."""
    line = _first_line(text)
    return find_severity(_COLOUR.sub("", line) if "\x1b" in line else line)[0]


def find_severity(line: str) -> tuple[str | None, int]:
    """The level of one line, and where it ends if it is a part of a header (otherwise 0)."""
    record = _RECORD.match(line)
    if record and record.end() < 30 and (name := _level_field(line)):
        return name, 0
    if letter := _LETTER.match(line):
        group = letter.lastindex or 0
        return _LETTERS[letter[group]], letter.end(group)
    for word in _LEVEL_WORD.finditer(line, 0, _HEAD):
        if _PROSE.search(line, 0, word.start()):
            break
        if _stands_as_level(line, word):
            return _NAMES[word[0].lower()], word.end()
    if priority := _PRIORITY.match(line):
        return _SYSLOG[int(priority[1]) % 8], 0
    return (_level_field(line) if record or "level=" in line else None), 0


def _stands_as_level(line: str, word: re.Match[str]) -> bool:
    before, after = line[: word.start()], line[word.end() : word.end() + 2]
    if word[0].isupper():
        return not before.endswith(('"', "'"))
    if before.endswith("."):  # "daemon.warn", but not "example.info".
        return _FACILITY.search(before) is not None
    if "=" in before:
        return False
    if after.lstrip(" ").startswith(("]", ">", "|", "\t")) or after == "  ":
        return True
    if after.startswith(":"):  # "sshd[7]: error: ...", but not "read error: ...".
        return not before.rstrip(" ")[-1:].isalpha() or before.endswith("Z ")
    # Straight after the stamp, where a capital would rather start a sentence.
    follows_stamp = before[:1].isdigit() and not any(map(str.islower, before))
    return follows_stamp and (word[0].islower() or not after[1:].islower())


def _level_field(line: str) -> str | None:
    for field in _LEVEL_FIELD.finditer(line):
        value = field[1]
        if name := _NAMES.get(value.lower()) or _LETTERS.get(value):
            return name
        if value in ("10", "20", "30", "40", "50", "60") and '"level":' + value in line:
            return _TENS[int(value[0]) - 1]
    return None


def _first_line(text: str) -> str:
    end = text.find("\n")
    return text if end < 0 else text[:end]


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
    line = _first_line(text)
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    record = _RECORD.match(line)
    if record and record.end() < 30:
        for field in _TIME_FIELD.finditer(line):
            if time := _earliest(line[field.end() : field.end() + 50], 12):
                return time
    return _earliest(line[:_HEAD], _HEAD)


def _earliest(line: str, reach: int) -> datetime | None:
    """The first stamp that starts within `reach` characters."""
    time = None
    for layout in _LAYOUTS:
        found = layout.search(line, 0, reach + 50)
        if found and found.start() < reach and (read := _read(found.groupdict())):
            time, reach = read, found.start()
            if reach <= 1:
                return time
    # A bare number is a time only in a header, ahead of the words of the message.
    epoch = None if time else _EPOCH.search(line)
    if epoch and epoch.start() < reach and not _PROSE.search(line, 0, epoch.start()):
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
