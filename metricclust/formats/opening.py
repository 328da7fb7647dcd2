"""Taking events out of their envelopes, and finding where their messages start."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import attrs
import numpy as np

from metricclust._core.shapes import by_shape
from metricclust._core.tally import unique
from metricclust._core.texts import Pattern, Texts, any_of, concatenated, expression, runs_of
from metricclust.formats.table import Format, Layer, formats

# Raw, or escaped as JSON, Python, the shell, syslog or `cat -v` write it.
_COLOUR = expression(r"(?:\x1b|\\{1,2}(?:u001[bB]|x1[bB]|033|e)|#033|\^\[)\[[\d;]{0,24}[mK]")
_COLOUR_HINTS = ("\x1b", "\\u001", "\\x1", "\\033", "\\e[", "#033", "^[")
_SYSLOG_START = expression(r"^(?:<\d+>|[A-Z][a-z]{2} [ \d]\d \d|\d{4}-\d\d-\d\dT)")
_ESCAPES = {"#012": "\n", "#011": "\t", "#015": ""}
_BEFORE_STRING = expression(r'^\{(?:[^\n]*?, ?)?"log": ?"')
_LINE_END = expression(r"\n\Z")
_LAYERS: tuple[Layer, ...] = ("prefix", "runtime", "header", "program")
_HEADER, _PROGRAM = 2, 3


class FormatMatch(NamedTuple):
    """Some rows that are in one format."""

    format: Format
    rows: np.ndarray
    #: Their text as this format saw it.
    lines: Texts


@attrs.frozen(eq=False, slots=False)
class Opened:
    #: For each layer and row: the place of its format among those of the layer, or -1.
    entries: np.ndarray
    #: What each layer saw, from the outside in, and then what was left. Most are one object.
    stages: list[Texts]
    #: The next line of the same source goes on where this one stops.
    partial: np.ndarray

    @property
    def text(self) -> Texts:
        """Each event as its program or syslog wrote it, without colours."""
        return self.stages[_HEADER]

    @property
    def inner(self) -> Texts:
        """The end of that, after syslog's header."""
        return self.stages[_PROGRAM]

    @property
    def message(self) -> Texts:
        """The end of that, after the program's own header."""
        return self.stages[-1]

    @cached_property
    def found(self) -> list[FormatMatch]:
        """From the outside in."""
        return [
            FormatMatch(formats(layer)[place], rows, seen.only(rows))
            for layer, places, seen in zip(_LAYERS, self.entries, self.stages, strict=False)
            for place, rows in runs_of(places)
            if place >= 0
        ]

    def within(self, *layers: Layer) -> Iterator[FormatMatch]:
        return (each for each in self.found if each.format.layer in layers)

    def flags(self, chosen: Iterable[FormatMatch]) -> np.ndarray:
        """Whether each row is among these."""
        flags = np.zeros(len(self.partial), bool)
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

    def sources(self) -> Texts:
        """Who wrote each line: all that its envelopes say of that."""
        names, written = self.text.blank(), np.zeros(len(self.partial), bool)
        for entry, rows, lines in (each for each in self.found if each.format.source):
            if entry.layer == "program":  # Its further lines have only the envelope's source.
                rows, lines = rows[(alone := np.flatnonzero(~written[rows]))], lines.only(alone)
            own = lines.extract(expression(entry.source))
            names = names.put(rows, names.only(rows).concat(own) if written[rows].any() else own)
            written[rows] = True
        return names

    def take(self, rows: np.ndarray | slice) -> "Opened":
        stages = _each(lambda s: s[rows] if isinstance(rows, slice) else s.take(rows), self.stages)
        return Opened(self.entries[:, rows], stages, self.partial[rows])

    def put(self, rows: np.ndarray, other: "Opened") -> "Opened":
        entries, partial = self.entries.copy(), self.partial.copy()
        entries[:, rows], partial[rows] = other.entries, other.partial
        return Opened(
            entries, _each(lambda a, b: a.put(rows, b), self.stages, other.stages), partial
        )

    @staticmethod
    def together(parts: Sequence["Opened"]) -> "Opened":
        stages = _each(lambda *some: concatenated(some), *(part.stages for part in parts))
        entries = np.concatenate([part.entries for part in parts], axis=1)
        return Opened(entries, stages, np.concatenate([part.partial for part in parts]))


def _each(function: Callable[..., Texts], *stages: list[Texts]) -> list[Texts]:
    """A function of each stage. It is not called again for one that equals the stage before."""
    results: list[Texts] = []
    for at, columns in enumerate(zip(*stages, strict=True)):
        same = at and all(some[at] is some[at - 1] for some in stages)
        results.append(results[-1] if same else function(*columns))
    return results


def uncoloured(texts: Texts) -> Texts:
    return texts.changed(texts.contains(*_COLOUR_HINTS), lambda some: some.without(_COLOUR, 0))


def open_lines(lines: Texts, layers: int = len(_LAYERS)) -> Opened:
    """Through so many layers."""
    text = uncoloured(by_shape(lines))
    opened = Opened(
        np.full((len(_LAYERS), len(lines)), -1, np.int8), [text], np.zeros(len(lines), bool)
    )
    likely = _may_fit(text, _LAYERS)
    for _ in range(layers):
        _go_on(opened, likely)
    return opened


def open_events(events: Texts) -> Opened:
    """Like `open_lines`, but an event may have several lines. The column remembers the result."""
    if (opened := vars(events).get("_opened")) is None:
        opened = _unescaped(_unwrapped(events))
        _go_on(opened, None)
        remember(events, opened)
    return opened


def remember(texts: Texts, opened: Opened) -> Texts:
    vars(texts)["_opened"] = opened
    return texts


def carry(lines: Texts, rows: np.ndarray, events: Texts) -> None:
    """Spare opening again the events that are just these lines."""
    if (opened := vars(lines).get("_opened")) is not None:
        opened = opened if len(rows) == len(lines) else opened.take(rows)
        lines = lines.only(rows)
        (others,) = np.nonzero(events.lengths() != lines.lengths())
        # Space at the end of a line changes no format, unless a runtime's envelope comes after it.
        padded = events.only(others).lengths() == lines.only(others).rstrip(" ").lengths()
        padded &= ~events.only(others).contains("\n") & (opened.entries[1, others] < 0)
        if padded.any():
            wanted = np.isin(np.arange(len(rows)), others[padded])
            stages = _each(lambda s: s.changed(wanted, lambda t: t.rstrip(" ")), opened.stages)
            opened = attrs.evolve(opened, stages=stages)
        odd = np.flatnonzero(~events.is_ascii() | events.contains("#01", "\n"))
        others = unique(others[~padded], odd)
        fresh = open_events(events.only(others)[:]) if len(others) else None
        remember(events, opened.put(others, fresh) if fresh else opened)


def recognised(
    lines: Texts, layer: Layer, likely: np.ndarray | None = None
) -> Iterator[FormatMatch]:
    """Each line goes to the first entry of the layer that fits it. Only `likely` ones may."""
    rows = np.arange(len(lines)) if likely is None else likely.nonzero()[0]
    rows = rows[_may_fit(lines.only(rows), (layer,))] if len(rows) else rows
    for entry in formats(layer):
        if not len(rows):
            return
        some = lines.only(rows)
        own = np.flatnonzero(some.contains(*entry.hints)) if entry.hints else np.arange(len(rows))
        if len(own := own[entry.fits(some.only(own))]):
            yield FormatMatch(entry, rows[own], some.only(own))
            rows = np.delete(rows, own)


def _may_fit(lines: Texts, layers: tuple[Layer, ...]) -> np.ndarray:
    """Quick tests, one of which every line of these layers passes."""
    starts, hints = _gates(layers)
    passed, is_json = np.zeros(len(lines), bool), lines.starts_with("{")
    if starts and not is_json.all():  # All entries for JSON have hints.
        passed = lines.matches(starts)
    for wanted, literals in hints.items():
        if literals and len(rows := (~passed & (is_json == wanted)).nonzero()[0]):
            passed[rows] = lines.only(rows).contains(*literals)
    return passed


@cache
def _gates(layers: tuple[Layer, ...]) -> tuple[Pattern | None, dict[bool, list[str]]]:
    """An expression for the entries without hints; and the hints for JSON, and for other lines."""
    entries, hints = formats(*layers), {True: list[str](), False: list[str]()}
    for entry in entries:
        known = hints[entry.expression.startswith(r"^\{")]
        known += (hint for hint in entry.hints if hint not in known)
    starts = any_of(entry.expression.removeprefix("^") for entry in entries if not entry.hints)
    return expression(f"^(?:{starts})") if starts else None, hints


def _go_on(opened: Opened, likely: np.ndarray | None) -> None:
    """Open the next layer."""
    text, depth = opened.stages[-1], len(opened.stages) - 1
    for found in list(recognised(text, _LAYERS[depth], likely)):
        entry, rows, lines = found
        opened.entries[depth, rows] = formats(entry.layer).index(entry)
        if entry.layer == "runtime":
            inside, opened.partial[rows] = _inside(entry, lines)
            text = text.put(rows, inside)
        elif not (entry.pattern or entry.kind):
            text = text.put(rows, lines.without(entry.bare))
    opened.stages.append(text)


def _inside(entry: Format, lines: Texts) -> tuple[Texts, np.ndarray | bool]:
    """The lines that a runtime has stored, and whether each is partial."""
    if entry.has("bytes"):
        return lines.like(entry.compiled.sub(_spelled_out, line) for line in lines), False
    if not entry.has("escaped"):
        return lines.without(entry.bare), lines.matches(expression(entry.partial))
    text = lines.extract(entry.bare).without(_BEFORE_STRING)
    text = text.cut(0, text.lengths() - 1).unescaped()
    return uncoloured(text.rstrip("\r\n")), ~text.matches(_LINE_END)


def _spelled_out(found: re.Match[str]) -> str:
    numbers = [int(number[:4]) & 255 for number in re.findall(r"\d+", found["bytes"])]
    text = _COLOUR.sub("", bytes(numbers).decode(errors="backslashreplace"))
    return found[0].replace(found["bytes"], json.dumps(text, ensure_ascii=False))


def _unwrapped(events: Texts) -> Opened:
    """Up to the program's own layer. The further lines of an event lose their envelopes if its
    first line has one."""
    (long,) = np.nonzero(events.contains("\n"))
    if not len(long):
        return open_lines(events, _PROGRAM)
    firsts, _, rests = events.only(long).partition("\n")
    opened = open_lines(events.put(long, firsts), _PROGRAM)
    rests, joins = uncoloured(rests), opened.partial[long]
    if len(wrapped := np.flatnonzero((opened.entries[:, long] >= 0).any(axis=0))):
        lines, counts = rests.only(wrapped).lines()
        rest, starts = open_lines(lines, _PROGRAM), np.cumsum(counts) - counts
        # Where no line is whole, the program's line ends were never in the file.
        some_whole = ~(np.logical_and.reduceat(rest.partial, starts) & joins[wrapped])
        joins[wrapped] &= some_whole
        ends = _line_ends(rest.inner, rest.partial & np.repeat(some_whole, counts))
        rests = rests.put(wrapped, rest.inner.concat(ends).joined(starts, "").rstrip("\n"))
    rests = _line_ends(rests, joins).concat(rests)
    whole = _each(lambda s: s.put(long, s.only(long).concat(rests)), opened.stages[_HEADER:])
    return attrs.evolve(opened, stages=[*opened.stages[:_HEADER], *whole])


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

    whole = _each(lambda stage: stage.changed(escaped, plain), opened.stages[_HEADER:])
    return attrs.evolve(opened, stages=[*opened.stages[:_HEADER], *whole])
