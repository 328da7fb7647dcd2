"""Fields by role: which field of a record is its message, its level, its time and its error."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from metricclust.formats.levels import level_of
from metricclust.formats.table import Format, formats
from metricclust.metrics.log import levels, outcomes
from metricclust.metrics.log.records import Field

ROLES = ("message", "level", "time", "outcome")

# Each list has the names, as `plain` spells them, that Google Cloud, OpenTelemetry, ECS, journald,
# GELF, Serilog, zap, pino, bunyan, MongoDB and Python use. The best come first.
_SURE = (
    *("@mt", "messagetemplate", "msg", "message", "shortmessage", "textpayload", "@m"),
    "renderedmessage",
)
MESSAGES = (*_SURE, "body", "log", "event", "text")
#: These say what a record is about where it has no message.
_ACTIONS = ("action", "operation", "methodname", "eventname", "eventtype")
SUBJECTS = (*_ACTIONS, "op", "type")
LEVELS = (
    *("level", "levelname", "loglevel", "lvl", "severity", "severitytext", "errorseverity", "@l"),
    *("levelno", "severitynumber", "priority", "s"),
)
METHODS = ("method", "requestmethod", "httpmethod", "verb")
PATHS = ("path", "uri", "url", "requesturi", "requesturl", "requestpath")
# These describe the client, whatever words they hold.
_FOREIGN = re.compile(r"agent|referr?er|url|uri|path|query|caller|logger|func(?:tion)?")

_WORDS = re.compile(r"(?<![^\s\"'(])[^\W\dA-Z_]{2,}(?![^\s,.:;!)])|[\u3040-\u9fff]{2}")
# A field whose text seldom comes twice is what users typed, and not what a program says.
_FREE_TEXT = 50


def named(fields: Sequence[Field], name: str) -> Field | None:
    """The field with this path, or else the outermost whose path ends so. Case does not matter."""
    wanted = name.lower()
    found = (f for f in fields if (path := f.path.lower()) == wanted or path.endswith(f".{wanted}"))
    return min(found, key=lambda field: len(field.path), default=None)


def format_of(fields: Sequence[Field]) -> Format | None:
    """The logger that wrote this record, if it is a known one."""
    paths = {field.path for field in fields}
    paths |= {path.partition(".")[0] for path in paths}
    return next((entry for entry in formats("record") if paths.issuperset(entry.needs)), None)


def stated(fields: Sequence[Field], entry: Format | None, role: str) -> Field | None:
    """The field that has this role in the record's format."""
    for path in entry.roles.get(role, ()) if entry else ():
        for field in fields:
            inside = "." in path and field.path.endswith(f".{path}")
            if field.value and (field.path == path or inside):
                return field
    return None


def message(
    fields: Sequence[Field], given: str | None, learned: Sequence[str] = ()
) -> Field | None:
    """`learned` are the fields whose words vary, for records in which no name is known."""
    if given and (field := named(fields, given)):
        return field
    if field := stated(fields, format_of(fields), "message"):
        return field
    known = [f for f in fields if f.name in MESSAGES and f.value and not outcomes.is_error(f)]
    known.sort(
        key=lambda field: (
            field.name not in _SURE,
            field.path.count("."),
            MESSAGES.index(field.name),
        )
    )
    # One word, such as "record", may only announce the real message further in.
    if best := next((field for field in known if " " in field.value.strip()), None):
        further_in = best.name in _SURE and best.path.count(".") > known[0].path.count(".")
        return best if further_in else known[0]
    by_path = {field.path: field for field in fields if field.value}
    subjects = sorted(
        (field for field in by_path.values() if field.name in SUBJECTS),
        key=lambda field: SUBJECTS.index(field.name),
    )
    found = known + [field for field in subjects if field.name in _ACTIONS]
    return next(
        iter(found + [by_path[path] for path in learned if path in by_path] + subjects), None
    )


def is_foreign(field: Field) -> bool:
    return _FOREIGN.fullmatch(field.name.removeprefix("http").removeprefix("user")) is not None


def learn_messages(records: Iterable[tuple[Sequence[Field], int]]) -> tuple[str, ...]:
    """The fields that hold sentences, the one with the most different sentences first."""
    sentences: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for fields, count in records:
        for field in fields:
            words = tuple(_WORDS.findall(field.value)) if len(field.value) > 4 else ()
            said = words and (" " in field.value or len(words) > 1)
            if said and not (outcomes.is_error(field) or is_foreign(field)):
                sentences[field.path][words] += count
    kept = {
        path: seen
        for path, seen in sentences.items()
        if len(seen) < max(_FREE_TEXT, seen.total() / 2)
    }
    return tuple(sorted(kept, key=lambda path: (-len(kept[path]), -kept[path].total(), path)))


def levels_of(fields: Sequence[Field], given: str | None) -> list[tuple[Field, str]]:
    """Each field that states a level, with that level."""
    if given and (field := named(fields, given)):
        name = _level(field, fields, given=True)
        return [(field, name)] if name else []
    if (entry := format_of(fields)) and (field := stated(fields, entry, "level")):
        name = entry.levels.get(field.value) or _level(field, fields)
        return [(field, name)] if name else []
    found = [(f, name) for f in fields if f.name in LEVELS and (name := _level(f, fields))]
    # Beside a level, a priority is that of something else. So is a level further in.
    if found := [pair for pair in found if pair[0].name != "priority"] or found:
        depth = min(field.path.count(".") for field, _ in found)
        return [pair for pair in found if pair[0].path.count(".") == depth]
    # No name is known, so the value must tell.
    likely = (f for f in fields if f.value.lower() in levels.USUAL and not outcomes.is_outcome(f))
    return [(f, level_of(f.value)) for f in likely if f.name not in MESSAGES][:1]


def _level(field: Field, fields: Sequence[Field], given: bool = False) -> str | None:
    name, value = field.name, field.value.strip()
    if not (value.isascii() and value.isdigit()):
        word = value.removeprefix("SEVERITY_NUMBER_")
        return level_of(word) or None
    scale = {"levelno": levels.PYTHON, "severitynumber": levels.OPENTELEMETRY}.get(name)
    if scale is None and (number := int(value[:9])) >= 10:
        hundreds = levels.GOOGLE if name == "severity" else levels.MONOLOG
        scale = levels.PINO if number < 100 else hundreds
        scale = scale if given or (name not in ("priority", "s") and number % 10 == 0) else None
    elif scale is None:
        # Elsewhere, a level or a priority of 1 may mean anything.
        gelf = any(other.name in ("shortmessage", "facility") for other in fields)
        scale = levels.SYSLOG if given or gelf or field.path.endswith("PRIORITY") else None
    return None if scale is None else levels.on_scale(int(value[:9]), scale)


def first_of(fields: Sequence[Field], names: Sequence[str]) -> Field | None:
    return next((field for field in fields if field.name in names), None)
