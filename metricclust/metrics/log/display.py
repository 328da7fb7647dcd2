"""Log lines and patterns, shortened for reading."""

import re

from metricclust._core.texts import Texts, expression
from metricclust.formats.opening import open_events
from metricclust.metrics.log import fields, outcomes, records
from metricclust.metrics.log.templates.statements import Style
from metricclust.metrics.protocol import WILDCARD

_LINE_BREAK = re.compile(r"\r?\n[ \t]*")
_STAMP_AND_LEVEL = expression(
    r"^(?:<\*>|[\d\s:,./+|\[\]Z-]|T\d)+"
    r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL)\]?:?[ |]+"
    r"|^[IWEF](?:<\*>|[\d :.])+[A-Za-z_<][\w<*>-]*\.\w+:(?:<\*>|\d+)\] "  # glog's.
)
_BETWEEN_FIELDS = re.compile(r'<\*>(?="[^"]{1,80}"\s?:)|(?<=["\w])<\*>$')
_THREAD = expression(r"^\[[^\[\]\n]*\] +")
_PACKAGE = re.compile(r"(?<![\w./-])[a-z]\w*+\.(?:(?:[a-z]\w*+|<\*>)\.){1,12}+(?=[A-Z]+[a-z])")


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


def message(line: str) -> str:
    """A log line or pattern without the stamp, level and [thread] that it opens with."""
    return _THREAD.sub("", _STAMP_AND_LEVEL.sub("", line)) or line


def messages(lines: Texts) -> Texts:
    return lines.without(_STAMP_AND_LEVEL).without(_THREAD)
