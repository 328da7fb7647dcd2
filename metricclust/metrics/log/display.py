"""Log lines and patterns, shortened for reading."""

import re

from metricclust._core.texts import Texts, expression
from metricclust.formats.levels import NAMES
from metricclust.formats.opening import open_events
from metricclust.metrics.log import fields, outcomes, records, traces
from metricclust.metrics.log.patterns import MASK, gaps
from metricclust.metrics.log.templates.statements import Style
from metricclust.metrics.protocol import WILDCARD
from metricclust.times.layouts import MONTHS, WEEKDAYS

_LINE_BREAK = re.compile(r"\r?\n[ \t]*")
_STAMP_AND_LEVEL = expression(
    r"^(?:<\*>|[\d\s:,./+|\[\]Z-]|T\d)+"
    r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)\]?:?[ |]+"
    r"|^[IWEF](?:<\*>|[\d :.])+[A-Za-z_<][\w<*>-]*\.\w+:(?:<\*>|\d+)\] "  # glog's.
)
_BETWEEN_FIELDS = re.compile(r'<\*>(?="[^"]{1,80}"\s?:)|(?<=["\w])<\*>$')
_THREAD = expression(r"^\[[^\[\]\n]*\] +")
_PACKAGE = re.compile(r"(?<![\w./-])[a-z]\w*+\.(?:(?:[a-z]\w*+|<\*>)\.){1,12}+(?=[A-Z]+[a-z])")
# So much of a message shows where a header ends.
_OPENING = 40
_AFTER_HEADER = re.compile(r"^[ :|\]]*(?:-+ +)?")
_HEADER_FIELD = re.compile(r"(?:[^\s|\[]|\[[^\]]*+\]?)++")
_PROCESS_ID = re.compile(r"(?<=\S)\[(?:<\*>|\d+)\]")


def brief(line: str, style: Style) -> str:
    """A log line or pattern on one line, without its envelope, its stamp and level, or the packages
    of its class names. Of a record, the message comes first, and then the fields that tell most."""
    line = _of_record(open_events(Texts([line])).text[0], style)
    return _PACKAGE.sub("…", _STAMP_AND_LEVEL.sub("", _LINE_BREAK.sub(" ⏎ ", line.rstrip())))


def _of_record(text: str, style: Style) -> str:
    if request := records.access(text):
        return " ".join(request.get(name, "-") for name in ("method", "path", "status"))
    line = text
    if text.startswith(f'{WILDCARD}"'):  # The pattern of JSON has only some of its fields.
        line = "{" + _BETWEEN_FIELDS.sub(" ", text.removeprefix(WILDCARD))
    if "\n" in text or not records.is_record(line):
        return text
    found = (record := records.read(line)).fields
    if (said := style.message_field(found)) is None:
        return text
    levels = [field for field, _ in fields.levels_of(found, style.roles.get("level"))]
    levels += [field for field in found if field.name in fields.LEVELS and line is not text]
    # In a pattern of JSON, every field counts. In logfmt, those after the message say most.
    after = said.end if record.json_start is None else len(line)
    others = [f for f in found if f is not said and f not in levels]
    shown = [f for f in others if f.start >= after or line is not text or outcomes.of_field(f)]
    return " ".join([said.value, *(f"{f.path.rpartition('.')[2]}={f.value}" for f in shown)])


def split_header(text: str, example: str, header: str, message: str) -> tuple[list[str], str]:
    """The named fields of the header, and the message, of an event or its pattern. The `example`
    is the event, whose form has this `header` and `message`."""
    if not header:
        return [], text
    event = open_events(Texts([example])).text[0]
    line, text = event.partition("\n")[0], open_events(Texts([text])).text[0]
    literals = (header + message[:_OPENING] + MASK).split(MASK)
    if (values := gaps(literals, line)) is None:
        return [], text
    in_line = len(header) + sum(len(value) - 1 for value in values[: header.count(MASK)])
    end = _place_in(text, event, in_line) or _place_in(text, line, in_line)
    if not re.search(r"[^\W\d]|<\*>", text[end:]):
        return [], text
    found = _HEADER_FIELD.findall(_PACKAGE.sub("…", _PROCESS_ID.sub("", text[:end])))
    return list(filter(_is_name, found)), _AFTER_HEADER.sub("", text[end:])


def _place_in(pattern: str, event: str, place: int) -> int:
    """Where a place in an event is in its pattern; 0 if that does not match."""
    if pattern.startswith(event[:place]):
        return place
    literals, at = pattern.split(WILDCARD), 0
    values = gaps(literals, event)
    for literal, value in zip(literals, [] if values is None else [*values, ""], strict=False):
        if place < len(literal) + len(value) or place == len(literal):
            return at + min(place, len(literal))
        at, place = at + len(literal) + len(WILDCARD), place - len(literal) - len(value)
    return 0


def _is_name(field: str) -> bool:
    """It is no stamp, id or level."""
    words = re.findall(r"[^\W\d_]{2,}", re.sub(r"\w*\d\w*", "", field))
    return any(word.lower() not in NAMES and word not in MONTHS + WEEKDAYS for word in words)


def exception(event: str) -> str:
    """The last exception of a stack trace, with what it says."""
    if "\n" not in event:
        return ""
    lines = traces.gist(open_events(Texts([event])).text[0], bool).split("\n")[1:]
    thrown = [line for line in lines if line and not line.startswith(MASK)]
    return _PACKAGE.sub("…", thrown[-1].removeprefix("Caused by: ").strip()) if thrown else ""


def message(line: str) -> str:
    """A log line or pattern without the stamp, level and [thread] that it opens with."""
    return _THREAD.sub("", _STAMP_AND_LEVEL.sub("", line)) or line


def messages(lines: Texts) -> Texts:
    return lines.without(_STAMP_AND_LEVEL).without(_THREAD)
