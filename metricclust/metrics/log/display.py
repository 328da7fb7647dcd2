"""Log lines and patterns, shortened for reading."""

import re

from metricclust._core.texts import Texts, expression
from metricclust.formats.levels import NAMES
from metricclust.formats.opening import open_events
from metricclust.metrics.log import fields, outcomes, records, traces
from metricclust.metrics.log.patterns import MASK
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
_HEADER_END = re.compile(r"(?:[^\w\s\x01][^\w\x01]*|[A-Za-z]+ *|\t)\Z")
_STAMP = re.compile(
    rf"\[?(?:(?:<\*>|{'|'.join(MONTHS + WEEKDAYS)}|[\d:,./+TZ-])++\]?[ |]++)+|[ |]*+"
)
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


def split_header(text: str, header: str) -> tuple[list[str], str]:
    """The named fields of the header and the message, of a line or a pattern with this masked
    header. Values make their lengths differ, so the marks that end the header are counted."""
    if not header:
        return [], text
    text, end = open_events(Texts([text])).text[0], 0
    mark = _HEADER_END.search(header[-40:])
    last = mark or re.search(r"[^\w\s\x01]|[A-Za-z]+", header[::-1])
    if last:
        closing = (last[0] if mark else last[0][::-1]).rstrip(" ")
        closing += " " * header.endswith(f"{closing} ")
        *before, _ = text.partition("\n")[0].split(closing, n := header.count(closing))
        end = len(closing.join(before)) + len(closing) if len(before) == n else 0
    if not mark and header.rstrip(" ").endswith(MASK):
        end = _STAMP.match(text, end + text.startswith(" ", end)).end()  # type: ignore[union-attr]
    if not re.search(r"[^\W\d]", text[end:]):
        return [], text
    found = _HEADER_FIELD.findall(_PACKAGE.sub("…", _PROCESS_ID.sub("", text[:end])))
    return list(filter(_is_name, found)), text[end:].lstrip(" ]|")


def _is_name(field: str) -> bool:
    """It is no stamp, id or level."""
    words = re.findall(r"[^\W\d_]{2,}", field)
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
