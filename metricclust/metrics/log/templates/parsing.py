"""All that a form says by itself, before anything is learned: its level, outcome and record."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from metricclust.formats.table import Format, named
from metricclust.metrics.capabilities import SEVERITIES
from metricclust.metrics.log import fields, forms, headers, outcomes, records, traces
from metricclust.metrics.log.levels import find_priority, find_severity
from metricclust.metrics.log.patterns import MASK
from metricclust.metrics.log.records import Field, Record
from metricclust.metrics.log.templates import messages

_MAX_NESTING = 2
# A pattern shows these even where they tell of success.
_RESULTS = ("status", "statuscode", "result", "outcome")
_HEADER = re.compile(r".{0,80}?(?:\]:?|kernel:) (?:\[ *\x01\] )?")
_REQUEST = re.compile(r'\] "(?P<method>\S*) (?P<path>\S*)" (?P<status>\S*)')
_UNSTAMPED = re.compile(r"(?:\x01 )?(.*)")


class ParsedEvent(NamedTuple):
    #: The first line, and its fields.
    line: str
    #: That line as its header and words are read, with no value left.
    header: headers.HeaderLine
    record: Record
    access: dict[str, str] | None
    #: The level that it states.
    level: str | None
    outcome: frozenset[str]
    #: The classes of its exceptions, and what the last of them or its error says.
    thrown: tuple[str, ...]
    said: str
    #: The fields that gave the level or the outcome.
    informative: list[Field]
    #: The format that made this line, if it is not as its program wrote it.
    format: Format | None = None

    def has(self, name: str) -> bool:
        return name.lower() in (self.access or ()) or bool(fields.named(self.record.fields, name))

    def severity(self, with_outcome: bool) -> str | None:
        """The level or, for a failure that states none, the one that it deserves."""
        if self.level:
            return self.level
        text = _UNSTAMPED.match(self.line)[1]  # type: ignore[index]
        if _is_crash(self.line):
            return "FATAL"
        failures = outcomes.failures(self.outcome) if with_outcome else []
        if self.thrown or text.startswith(traces.TRACEBACK) or traces.EXCEPTION.match(text):
            return "ERROR"
        return None if not failures else "WARN" if outcomes.MILD.issuperset(failures) else "ERROR"


def read(form: str, roles: Mapping[str, str]) -> ParsedEvent:
    """`roles` has the fields that the user named."""
    name, level, header, message = forms.parts(form)
    entry = named(name, "program")[0] if name else None
    if entry and entry.kind:
        nothing, outcome = Record([], None), outcomes.of_text(message + MASK)
        found = ParsedEvent(message, headers.read(""), nothing, None, None, outcome, (), "", [])
    else:
        asked = _REQUEST.match(message) if entry and entry.pattern else None
        found = _read(message, roles, request=asked and asked.groupdict())
    # Syslog's priority may be that of a whole stream, so a level in the message says more.
    return found._replace(level=level or found.level or find_priority(header), format=entry)


def _read(
    form: str, roles: Mapping[str, str], depth: int = 0, request: dict[str, str] | None = None
) -> ParsedEvent:
    line, *rest = form.split("\n")
    header = headers.read(messages.remasked(line))
    level, level_end = header.severity, 0
    if level:  # Where it ends in this line, which may hold values that the header's text does not.
        same = line.startswith(header.text[: header.level_end])
        level_end = header.level_end if same else find_severity(line.replace(MASK, "0"))[1]
    thrown, said = traces.exceptions(rest)
    if request := request or records.access(line):
        status = frozenset().union(*map(outcomes.of_text, (f"status={request['status']}", *rest)))
        status |= set() if request["status"][:1] in tuple("12345") else {"no answer"}
        if value := request.get(roles.get("outcome", "").lower()):
            status |= {f"={value}"}
        nothing = Record([], None)
        return ParsedEvent(line, header, nothing, request, level, status, tuple(thrown), said, [])

    record = records.read(line)
    whole = record.json_start is not None or records.is_record(line[level_end:])
    stated = fields.levels_of(record.fields, roles.get("level")) if record.fields else []
    stated = [(f, name) for f, name in stated if whole or (f.name == "level" and f.value.isalpha())]
    levels, informative = [level, *(name for _, name in stated)], [field for field, _ in stated]
    message = fields.message(record.fields, roles.get("message")) if whole else None
    outcome = fields.named(record.fields, roles["outcome"]) if "outcome" in roles else None

    # Of a record, each field is read by its name. What stands before or between them is text.
    tags, text = set[str](), line[level_end : record.json_start]
    for field in record.fields:
        if whole and record.json_start is None:
            text = text.replace(line[field.start : field.end], " ", 1)
        if field is message and depth < _MAX_NESTING and field is not outcome:
            inner = _read(traces.gist(field.value, outcomes.says_failure), roles, depth + 1)
            # A message may be a line of its own, with a stamp. Otherwise its level is a word.
            if not any(levels) or MASK in inner.header.text[: inner.header.start]:
                levels.append(inner.level or ("FATAL" if _is_crash(inner.line) else None))
            elif inner.level in ("ERROR", "FATAL"):
                tags.add("error")
            tags, thrown, said = tags | inner.outcome, [*thrown, *inner.thrown], inner.said or said
        elif field is outcome or (
            whole and field not in informative and not fields.is_foreign(field)
        ):
            if field is not outcome and outcomes.is_returned(field, record.fields):
                continue
            own = outcomes.of_field(field, stated=field is outcome)
            tags |= own
            informative += [field] if own or field.name in _RESULTS else []
    for each in (text, *rest):
        tags |= outcomes.of_text(each)
    if not tags and _is_crash(line):
        tags.add("crashed")
    errors = [
        field
        for field in record.fields
        if outcomes.is_error(field) and "error" in outcomes.of_field(field)
    ]
    if errors and not thrown:
        thrown, said = _of_errors(errors)
    if "level" in roles and stated:
        levels = [stated[0][1]]
    worst = max(filter(None, levels), key=SEVERITIES.index, default=None)
    return ParsedEvent(
        line, header, record, None, worst, frozenset(tags), tuple(thrown), said, informative
    )


def _is_crash(line: str) -> bool:
    """Also behind the header that syslog or the kernel gave it."""
    header = _HEADER.match(line)
    starts = 0, 2 * line.startswith(f"{MASK} "), header.end() if header else 0
    return any(traces.CRASH.match(line, at) for at in set(starts))


def _of_errors(errors: list[Field]) -> tuple[list[str], str]:
    """The class of a record's exception, if it names one, and what its error says."""
    texts = [field.value.strip() for field in errors]
    if traced := [text for text in texts if text.startswith(traces.TRACEBACK)]:
        return traces.exceptions(traces.gist(traced[0], bool).split("\n")[1:])
    firsts = [text.partition("\n")[0] for text in texts]
    named = [line for line in firsts if traces.EXCEPTION.match(line.replace(MASK, "0"))]
    thrown, said = traces.exceptions(named[:1])
    return thrown, said or next((line for line in firsts if " " in line), firsts[0] * (not named))
