"""Taking events out of their envelopes, and finding where their messages start."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import attrs
import numpy as np

from metricclust._core.texts import Pattern, Texts, any_of, expression
from metricclust.formats.table import Format, Layer, formats

# Raw, or escaped as JSON, Python, the shell, syslog or `cat -v` write it.
_COLOUR = expression(r"(?:\x1b|\\{1,2}(?:u001[bB]|x1[bB]|033|e)|#033|\^\[)\[[\d;]{0,24}[mK]")
_COLOUR_HINTS = ("\x1b", "\\u001", "\\x1", "\\033", "\\e[", "#033", "^[")
_SYSLOG_START = expression(r"^(?:<\d+>|[A-Z][a-z]{2} [ \d]\d \d|\d{4}-\d\d-\d\dT)")
_ESCAPES = {"#012": "\n", "#011": "\t", "#015": ""}
_BEFORE_STRING = expression(r'^\{(?:[^\n]*?, ?)?"log": ?"')
_LINE_END = expression(r"\n\Z")


class Found(NamedTuple):
    """Some rows that are in one format."""

    format: Format
    rows: np.ndarray
    #: Their text as this format saw it.
    lines: Texts


@attrs.frozen(eq=False, slots=False)
class Opened:
    #: Each event as its program or syslog wrote it, without colours.
    text: Texts
    #: The end of that, after the headers that formats have told.
    message: Texts
    #: From the outside in.
    found: list[Found]
    #: The next line of the same source goes on where this one stops.
    partial: np.ndarray

    def within(self, *layers: Layer) -> Iterator[Found]:
        return (each for each in self.found if each.format.layer in layers)

    def flags(self, chosen: Iterator[Found]) -> np.ndarray:
        """Whether each row is among these."""
        flags = np.zeros(len(self.text), bool)
        for each in chosen:
            flags[each.rows] = True
        return flags

    def field(self, name: str) -> Texts:
        """The innermost format that has the field gives it."""
        values = self.text.blank()
        for entry, rows, lines in self.found:
            if entry.has(name):
                (own,) = np.nonzero((cells := entry.field(lines, name)).lengths())
                values = values.put(rows[own], cells.only(own))
        return values

    @cached_property
    def has_source(self) -> np.ndarray:
        return self.flags(each for each in self.found if each.format.has("source"))

    def sources(self) -> Texts:
        """Who wrote each line: all that its envelopes say of that."""
        names = self.text.blank()
        for entry, rows, lines in self.found:
            if entry.has("source"):
                names = names.put(rows, names.only(rows).beside(entry.field(lines, "source"), " "))
        return names


def uncoloured(texts: Texts) -> Texts:
    return texts.changed(texts.contains(*_COLOUR_HINTS), lambda some: some.without(_COLOUR, 0))


def open_lines(lines: Texts) -> Opened:
    return _to_message(_unwrapped(lines))


def open_events(events: Texts) -> Opened:
    """Like `open_lines`, but an event may have several lines. The result is remembered."""
    if (opened := vars(events).get("_opened")) is None:
        opened = vars(events)["_opened"] = _to_message(_unescaped(_unwrapped_events(events)))
    return opened


def recognised(lines: Texts, layer: Layer) -> Iterator[Found]:
    """Each line goes to the first entry of the layer that fits it."""
    anchored, hints = _gates(layer)
    likely = lines.contains(*hints) if hints else np.zeros(len(lines), bool)
    hinted, plain = np.flatnonzero(likely), np.flatnonzero(lines.matches(anchored))
    free = np.ones(len(lines), bool)
    for entry in formats(layer):
        rows = hinted if entry.hints else plain
        if len(rows := rows[free[rows]]) and entry.hints:
            rows = rows[lines.only(rows).contains(*entry.hints)]
        if len(rows) and len(rows := rows[entry.fits(lines.only(rows))]):
            free[rows] = False
            yield Found(entry, rows, lines.only(rows))


@cache
def _gates(layer: Layer) -> tuple[Pattern, Sequence[str]]:
    """Two quick tests, one of which every line of the layer passes."""
    entries = formats(layer)
    starts = any_of(entry.expression.removeprefix("^") for entry in entries if not entry.hints)
    hints = dict.fromkeys(hint for entry in entries for hint in entry.hints)
    return expression(f"^(?:{starts})" if starts else r"\Ax\A"), list(hints)


def _unwrapped(lines: Texts) -> Opened:
    text, partial, found = uncoloured(lines), np.zeros(len(lines), bool), []
    layer: Layer
    for layer in ("prefix", "runtime"):
        for each in list(recognised(text, layer)):
            inside, partial[each.rows] = _inside(each)
            text = text.put(each.rows, inside)
            found.append(each)
    return _past(Opened(text, text, found, partial), "header")


def _inside(found: Found) -> tuple[Texts, np.ndarray | bool]:
    """The lines out of an envelope, and whether each is partial."""
    entry, _, lines = found
    if entry.has("bytes"):
        return lines.like(entry.compiled.sub(_spelled_out, line) for line in lines), False
    if not entry.has("escaped"):
        return lines.without(entry.bare), bool(entry.partial) and lines.matches(
            expression(entry.partial)
        )
    text = lines.extract(entry.bare).without(_BEFORE_STRING)
    text = text.cut(0, text.lengths() - 1).unescaped()
    return uncoloured(text.rstrip("\r\n")), ~text.matches(_LINE_END)


def _spelled_out(found: re.Match[str]) -> str:
    numbers = [int(number[:4]) & 255 for number in re.findall(r"\d+", found["bytes"])]
    text = _COLOUR.sub("", bytes(numbers).decode(errors="backslashreplace"))
    return found[0].replace(found["bytes"], json.dumps(text, ensure_ascii=False))


def _past(opened: Opened, layer: Layer) -> Opened:
    """With the message past the headers of this layer."""
    message, found = opened.message, list(recognised(opened.message, layer))
    for entry, rows, lines in found:
        if not (entry.pattern or entry.kind):
            message = message.put(rows, lines.without(entry.bare))
    return attrs.evolve(opened, message=message, found=opened.found + found)


def _to_message(opened: Opened) -> Opened:
    return _past(opened, "program")


def _unwrapped_events(events: Texts) -> Opened:
    """The further lines of an event lose their envelopes if its first line has one."""
    (long,) = np.nonzero(events.contains("\n"))
    if not len(long):
        return _unwrapped(events)
    firsts, _, rests = events.only(long).partition("\n")
    opened = _unwrapped(events.put(long, firsts))
    rests, joins = uncoloured(rests), opened.partial[long]
    if len(wrapped := np.flatnonzero(opened.flags(iter(opened.found))[long])):
        lines, counts = rests.only(wrapped).lines()
        rest, starts = _unwrapped(lines), np.cumsum(counts) - counts
        # Where no line is whole, the program's line ends were never in the file.
        some_whole = ~(np.logical_and.reduceat(rest.partial, starts) & joins[wrapped])
        joins[wrapped] &= some_whole
        ends = _line_ends(rest.message, rest.partial & np.repeat(some_whole, counts))
        rests = rests.put(wrapped, rest.message.beside(ends).joined(starts, "").rstrip("\n"))
    rests = _line_ends(rests, joins).beside(rests)
    text, message = (
        column.put(long, column.only(long).beside(rests))
        for column in (opened.text, opened.message)
    )
    return attrs.evolve(opened, text=text, message=message)


def _line_ends(like: Texts, partial: np.ndarray) -> Texts:
    return like.like(["\n", ""]).take(partial.astype(np.int64))


def _unescaped(opened: Opened) -> Opened:
    """Syslog writes a line break as #012."""
    escaped = opened.text.contains("#01")
    if not escaped.any():
        return opened
    escaped &= opened.text.matches(_SYSLOG_START)

    def plain(texts: Texts) -> Texts:
        for escape, character in _ESCAPES.items():
            texts = texts.replace(escape, character)
        return texts

    text, message = (column.changed(escaped, plain) for column in (opened.text, opened.message))
    return attrs.evolve(opened, text=text, message=message)
