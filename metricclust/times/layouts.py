"""How times are written. A layout is a regular expression whose named groups are the parts.

Where a part may stand in two places, the second group has an underscore after its name.
"""

from metricclust._core.texts import any_of, expression

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def _names(names: tuple[str, ...]) -> str:
    spellings = (form for name in names for form in (name, name.upper(), name.lower()))
    return f"(?:{'|'.join(spellings)})[A-Za-z]{{0,6}}"


_NAME, _DAY = rf"(?P<name>{_names(MONTHS)})\.?", r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR, _ANY_YEAR = r"(?P<year>[12]\d{3})", r"(?P<year>[12]\d{3}|\d\d)"
_NUMBERS = r"(?P<a>\d\d?)(?P<mark>[-/.])(?P<b>\d\d?)[-/.](?P<c>\d{4}|\d\d)"
_YEAR_FIRST = rf"(?P<year>\d{{4}})[-/. ](?:(?P<month>[01]?\d)|{_NAME})[-/. ]{_DAY}"
_DAY_FIRST = rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_ANY_YEAR}"
_MONTH_FIRST = rf"{_NAME}[-/ ]+{_DAY}(?:, ?|[-/ ]){_ANY_YEAR}"

_MINUTES = r"(?P<hour>[0-2]?\d):(?P<minute>[0-5]\d)"
_SECONDS = (
    r"(?P<hour>[0-2]?\d)[:.](?P<minute>[0-5]?\d)[:.](?P<second>[0-6]?\d)"
    r"(?:[.,:](?P<fraction>\d{1,9}))?"
)
_CLOCKS = (_SECONDS, _MINUTES)
_HALF = r"(?: ?(?P<half>[APap])\.?[Mm]\b\.?)?"
_OFFSET = (
    r"(?: ?(?:GMT|UTC)| )?(?P<sign>[+-])(?P<hours>0\d|1[0-4])"
    r"(?::?(?P<minutes>[0-5]\d)\b|[\s\]\"]|\Z)"
)
_SHORT_OFFSET = r" ?(?:GMT|UTC)(?P<sign_>[+-])(?P<hours_>\d)(?::(?P<minutes_>[0-5]\d))?\b"
_ZONE = rf"{_HALF}(?:{_OFFSET}|{_SHORT_OFFSET}| ?(?P<utc>Z|GMT|UTC)\b)?"
_COMPACT = r"(?P<hour>[0-2]\d)(?P<minute>[0-5]\d)(?P<second>[0-5]\d)(?:\.(?P<fraction>\d{1,9}))?"

_DATES = (_YEAR_FIRST, _NUMBERS, _DAY_FIRST, _MONTH_FIRST)
_SPACE = r"(?: - |,? +(?:at )?)"
# After a named month, two digits and a colon are an hour and no year.
_BEFORE_CLOCK = (
    *(rf"{date}(?:[T_\t:-]|{_SPACE})" for date in (_YEAR_FIRST, _NUMBERS)),
    rf"{_DAY_FIRST}{_SPACE}",
    rf"{_MONTH_FIRST}{_SPACE}",
    rf"{_DAY}[-/ ]?{_NAME}[-/ ]?{_YEAR}[T:]",
)
# Syslog's host may be 2001:db8::1.
_NO_HOST = r"(?:[^\w:]|:[^\w:]|:?\Z)"
_WITH_YEAR = (
    *(rf"{_NAME} +{_DAY} +{clock}{_HALF}(?: [A-Z]{{3,4}})? {_YEAR}{_NO_HOST}" for clock in _CLOCKS),
    *(rf"{date}{clock}{_ZONE}" for date in _BEFORE_CLOCK for clock in _CLOCKS),
)
#: Those with a time of day. Of two that start at one place, the earlier counts.
STAMPS = (
    *_WITH_YEAR,
    *(rf"{_NAME} +{_DAY},? +{clock}{_ZONE}" for clock in _CLOCKS),
    rf"[IWEF]?{_YEAR}?(?P<month>[0-3]\d)[-./]?(?P<day>[0-3]\d)[ T-]{_SECONDS}{_ZONE}",
    rf"{_ANY_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)[ T-]{_COMPACT}(?:Z|\b)",
)
# Seconds since 1970, or thousandths, millionths or billionths of them: the years 2001 to 2039.
_WHOLE = r"(?P<epoch>1\d{9}|2[01]\d{8})(?:\.(?P<fraction>\d+)|(?P<units>(?:\d{3}){0,3}))"
_MANTISSA = r"(?P<leading>[12])\.(?P<digits>\d+)[eE]\+?"
LAYOUTS = (*STAMPS, *_DATES, _WHOLE, rf"{_MANTISSA}\d+")

_EPOCH = rf"(?:{any_of([_WHOLE, f'{_MANTISSA}(?:0?9|1[258])'])})(?:[^\w.]|\Z)"
#: These find the stamp of a line, with the character before it. The second is a last resort.
STAMP = expression(rf"^{_EPOCH}|(?:^|[^\w.])(?:{any_of(STAMPS)})")
LATE_EPOCH = expression(rf"[^\w.=-]{_EPOCH}")
#: A bare number is a time only in a header, ahead of the words of the message.
PROSE_FIRST = expression(
    rf"^(?:\D|\d{{1,9}}\D)*?\b(?:[A-Za-z]+ [a-z]+ [A-Za-z]+|[A-Z][a-z]+ [a-z]+) "
    rf"(?:.*[^\w.=-])?{_EPOCH}"
)
#: A cell that is a date, with or without a time of day and the name that JavaScript gives a zone.
CELL = expression(
    rf"^(?:{_names(WEEKDAYS)},? )?(?:{any_of((*_WITH_YEAR, *_DATES))}) ?(?:\([A-Za-z ]+\))?\Z"
)
#: A cell that has the looks of a date, whether or not it can be read.
DATE_LIKE = expression(
    rf"^(?:{_names(WEEKDAYS)},? )?(?:{any_of((_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST))}"
    r"|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)(?:[ T,:]+\d\d?:\d\d.{0,64})?\Z"
)
ISO = expression(r"^\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.{0,22})?\Z")
#: A cell whose marks do not tell whether the day comes first.
OPEN_ORDER = expression(r"^(?:[A-Za-z]+,? )?\d\d?[-/]\d\d?[-/]")
