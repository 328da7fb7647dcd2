"""From the reading of a form to the statement that wrote it: its message, and the words of that."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from metricclust.formats.table import named
from metricclust.metrics.log import fields, forms, headers, records
from metricclust.metrics.log.patterns import MASK
from metricclust.metrics.log.records import Field
from metricclust.metrics.log.templates import messages
from metricclust.metrics.log.templates.parsing import ParsedEvent
from metricclust.metrics.log.templates.variables import Words

#: Requests are told apart by the commonest starts of their paths. All others are one.
MAX_PATH_STARTS = 24
# The layouts of messages inside records are learned apart from those of lines.
_INSIDE = "in "

_VALUE = re.compile(r'": ?"((?:[^"\\\x01]|\\.)*)"')
_REQUEST_LINE = re.compile(r"[A-Z]{3,7} /")


class Statement(NamedTuple):
    #: The level and the classes of exceptions.
    bare_kind: str
    outcome: frozenset[str]
    message: str
    words: Words
    #: The form or, of JSON, just the fields that count.
    template: str


@attrs.frozen
class Style:
    """How a log is written: what the user said of it, and what `learned` found."""

    roles: Mapping[str, str]
    delimiters: str
    with_outcomes: bool
    layouts: dict[str, tuple[str, ...]]
    #: For records in which no name is known.
    message_fields: tuple[str, ...]
    path_starts: tuple[str, ...] | None

    def learned(self, readings: Sequence[ParsedEvent], counts: Sequence[int]) -> "Style":
        """The layouts that it has are kept."""
        lines = [each.header for each in readings if not each.access]
        style = attrs.evolve(self, layouts=headers.learn(lines) | self.layouts)
        both = [
            (each, n) for each, n in zip(readings, counts, strict=True) if style._is_record(each)
        ]
        unnamed = [
            (each.record.fields, n) for each, n in both if each.record.json_start is not None
        ]
        style = attrs.evolve(style, message_fields=fields.learn_messages(unnamed))
        found = filter(None, (style.message_field(each.record.fields) for each, _ in both))
        inner = headers.learn(_inside(field.value) for field in found)
        starts = Counter[str]()
        for each, count in zip(readings, counts, strict=True):
            if request := style._request(each):
                starts[request[1]] += count
        commonest = sorted(starts, key=lambda start: (-starts[start], start))[:MAX_PATH_STARTS]
        return attrs.evolve(style, layouts=inner | style.layouts, path_starts=tuple(commonest))

    def statement(self, form: str, reading: ParsedEvent) -> Statement:
        _, _, header, form = forms.parts(form)
        message, template = self._after_header(reading.header), form
        if reading.format and reading.format.kind:
            message, template = " ".join(_VALUE.findall(form)), f"{MASK}{form}{MASK}"
            # One word, so that no part of it is learned to be a value.
            words: Words = (message.replace(" ", "_"),)
        elif reading.format and reading.format.block:  # Its line breaks are masks, but no values.
            words = messages.words(form.replace(MASK, " "), self.delimiters)
        elif request := self._request(reading):
            method, start = request
            common = self.path_starts is None or start in self.path_starts
            words = (f"{method}:{start if common else 'other'}",)
            if reading.access:
                template = _of_request(reading, start if common else "*")
        else:
            if self._is_record(reading):
                message, template = self._of_record(form, reading, message)
            words = messages.words(messages.sentence(message), self.delimiters)
        if reading.said and (self.with_outcomes or reading.thrown):
            said = messages.words(messages.remasked(reading.said), self.delimiters)
            words += said[: messages.MAX_EXCEPTION_WORDS]
        kind = " ".join([reading.level or "", *reading.thrown])
        outcome = reading.outcome if self.with_outcomes else frozenset()
        template = template if template.startswith(MASK) and template != form else header + template
        return Statement(kind, outcome, message, words, template)

    def split(self, form: str, reading: ParsedEvent) -> tuple[str, str]:
        """The header and the message of the first line, masked. A request is all message."""
        line, outer = reading.header, forms.parts(form).header
        if reading.access or (reading.format and (reading.format.kind or reading.format.block)):
            return "", line.text
        start = headers.message_start(line, self.layouts)
        if outer and MASK not in line.text[:start]:  # As in `sshd[7]: error: ...`.
            start = 0
        return outer + line.text[:start], line.text[start:]

    def message_field(self, found: Sequence[Field]) -> Field | None:
        return fields.message(found, self.roles.get("message"), self.message_fields)

    def _after_header(self, line: headers.HeaderLine) -> str:
        return line.text[headers.message_start(line, self.layouts) :]

    def _is_record(self, reading: ParsedEvent) -> bool:
        if not reading.record.fields:
            return False
        given = self.roles.get("message")
        if given and fields.named(reading.record.fields, given):
            return True
        return records.is_record(self._after_header(reading.header))

    def _request(self, reading: ParsedEvent) -> tuple[str, str] | None:
        """The method and the start of the path, of an access line or of a record like one."""
        if (request := reading.access) is not None:
            return request.get("method", "-"), messages.path_start(request.get("path", ""))
        if not (found := reading.record.fields):
            return None
        entry = fields.format_of(found)
        method, path = (fields.stated(found, entry, role) for role in ("method", "path"))
        if method and path and "message" not in self.roles:
            return method.value, messages.path_start(path.value)
        method, path = fields.first_of(found, fields.METHODS), fields.first_of(found, fields.PATHS)
        if method and path:
            asked = [method.value, path.value]
        else:
            line = fields.first_of(found, ("request",))
            asked = line.value.split(" ") if line and _REQUEST_LINE.match(line.value) else []
        if not (asked and self._is_record(reading)):
            return None
        said = fields.message(found, self.roles.get("message"))
        if said and said.name not in fields.SUBJECTS:
            return None
        return asked[0], messages.path_start(asked[1])

    def _of_record(self, form: str, reading: ParsedEvent, text: str) -> tuple[str, str]:
        """The message and the template. A record without a message is known by its keys."""
        found, is_json = reading.record.fields, reading.record.json_start is not None
        if (field := self.message_field(found)) is None:
            keys = sorted({key for each in found for key in each.path.split(".")})
            return messages.without_terms(" ".join(keys)) if is_json else text, form
        message = self._after_header(_inside(field.value))
        if records.is_record(message) and (
            inner := self.message_field(records.read(message).fields)
        ):
            message = inner.value.partition("\n")[0]
        if not is_json:
            return message, form
        spans = sorted({(each.start, each.end) for each in (field, *reading.informative)})
        shown = (form[start:end].partition("\\n")[0] for start, end in spans)
        return message, MASK.join(["", *shown, ""])


def _inside(message: str) -> headers.HeaderLine:
    """The message of a record may be a line with a header of its own."""
    line = headers.read(messages.remasked(message.strip("\n")))
    return line._replace(layout=line.layout and _INSIDE + line.layout)


def _of_request(reading: ParsedEvent, start: str) -> str:
    """The template of an access line has the method, the path's start and the status's class."""
    request, pattern = reading.access or {}, (reading.format or named("access")[0]).pattern
    if "method" not in request:
        pattern = pattern.replace("{method} ", "")
    status = request["status"][:1].strip(MASK)
    text = pattern.format(method=request.get("method"), path=start, status=status)
    return re.sub(r"[*\x01]+", MASK, text)
