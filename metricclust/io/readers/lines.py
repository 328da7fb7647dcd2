"""One item a line, or one for each event of a log. The lines may have fields, which are columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find, label
from metricclust._core.text import plural
from metricclust._core.texts import Texts, expression
from metricclust._core.wording import argument
from metricclust.formats import choosing, table
from metricclust.formats.levels import level_of
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.columns import Lazy, Split
from metricclust.io.options import Reading
from metricclust.io.source import Source
from metricclust.io.text import first_lines, text_blocks

_W3C = re.compile(r"(?:#[\w-]+:.*\r?\n)*?#Fields: |#Software: Microsoft|#Version: 1\.0\b")
_DIRECTIVE = expression(r"^(?:#[\w-]+:|\s*\Z)")
#: Of the groups of `parse`, the first of these is compared.
_COMPARED = (LINE, "query", "name", "host", "message")


@attrs.define
class Lines(Chunk):
    """The column `item` has the lines as they came, whatever is compared in their place."""

    #: Columns that can be named but are not written out. `item` here is what is compared.
    hidden: Lazy = attrs.Factory(lambda: Lazy({}))
    #: What an item is made of, unless the user picks columns.
    compared: Sequence[str] = (LINE,)
    #: An output gets each row's time, in ISO form.
    adds_time: bool = False

    def fields(self) -> list[str]:
        return list(self.compared)

    def has(self, name: str) -> bool:
        return find(name, [*self.columns, *self.hidden.keys() - self.columns.keys()]) is not None

    def cells(self, name: str) -> Sequence[Any] | None:
        found = find(name, self.hidden)
        return super().cells(name) if found is None else self.hidden[found]

    def _parts(self, rows: np.ndarray) -> dict[str, Any]:
        return super()._parts(rows) | {"hidden": self.hidden.only(rows)}


def is_w3c(start: str) -> bool:
    return _W3C.match(start) is not None


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    blocks = text_blocks(source, reading.encoding)
    if reading.parse:
        return _parsed(source, reading, reading.parse, _plain(source, reading, blocks))
    if reading.events and reading.format != "lines":
        start = "\n".join(first_lines(source, reading.encoding, 100))
        if reading.format == "w3c" or is_w3c(start):
            return _w3c(source, blocks)
    if reading.hosts and not reading.format:
        _require_hosts(source, first_lines(source, reading.encoding, choosing.SAMPLE))
    return _plain(source, reading, blocks)


def _plain(source: Source, reading: Reading, blocks: Iterable[Texts]) -> Iterator[Lines]:
    pieces: Iterable[tuple[Texts, np.ndarray | None]] = ((block, None) for block in blocks)
    if reading.events and not (reading.parse and reading.columns):
        pieces = reading.events(blocks, reading.record_start, source.live is not None)
    first = 1
    for lines, heads in pieces:
        if len(lines) or (source.live and first > 1):  # Whoever works ahead must hear of a pause.
            numbers = range(first, first := first + len(lines))
            yield Lines(source.name, numbers, {LINE: lines}, heads=heads, cheap=True)


def _require_hosts(source: Source, lines: Texts) -> None:
    others = ~(choosing.are_hosts(lines) | (comments := choosing.are_comments(lines)))
    if 2 * others.sum() > (~comments).sum():
        example = argument("parse", r"asked (?P<query>\S+)")
        raise source.error(
            f"most lines are not host names, and they are in no known format; say where the name "
            f"is, as in {example}, or take whole lines with {argument('format', 'lines')}",
            int(others.argmax()) + 1,
        )


def _parsed(
    source: Source, reading: Reading, pattern: re.Pattern[str], chunks: Iterator[Lines]
) -> Iterator[Chunk]:
    """A line that the expression does not match has no item, unless it is a log's."""
    n_lines = n_matched = 0
    for chunk in chunks:
        lines = Texts.of(chunk.columns[LINE])
        groups, matched = lines.groups(pattern), lines.matches(pattern)
        n_lines, n_matched = n_lines + len(lines), n_matched + int(matched.sum())
        if chunk.heads is not None:  # Whatever it looks like, a line that matches is an event.
            chunk.heads = _also_starting(chunk.heads, matched)
        by_role = {label(name): cells for name, cells in groups.items()}
        compared = [role for role in _COMPARED[:: -1 if reading.events else 1] if role in by_role]
        if reading.events:
            (rows,) = np.nonzero(matched)
            item = lines.put(rows, _as_event(by_role, lines).only(rows))
        else:
            item = by_role[compared[0]] if compared else next(iter(groups.values()))
        if not (reading.events or (reading.textual and (compared or len(groups) == 1))):
            chunk.compared = list(groups)
        chunk.columns = {LINE: lines} | {name: groups[name] for name in groups if name != LINE}
        chunk.hidden = Lazy({LINE: partial(Texts.of, item)})
        chunk.clock = find("time", groups)
        chunk.adds_time = chunk.clock is not None
        yield chunk
    if n_lines and not n_matched and not source.live:
        raise source.error(f"no line matches {argument('parse')}")
    if n_matched < n_lines and not reading.events:
        source.note(f"{argument('parse')} does not match {plural(n_lines - n_matched, 'line')}")


def _also_starting(heads: np.ndarray, starts: np.ndarray) -> np.ndarray:
    order, rows = np.argsort(heads, kind="stable"), np.arange(len(heads))
    first = np.maximum.accumulate(rows * (starts | (heads == rows))[order])
    found = np.empty_like(heads)
    found[order] = order[first]
    return found


def _as_event(fields: Any, lines: Texts) -> Texts:
    """Fields as a line that says the same to the metric: a request in the common log format, or
    else the level and the message."""
    if all(role in fields for role in ("method", "path", "status")):
        asked = fields["method"], " ", fields["path"], '" ', fields["status"], " -"
        client = fields.get("client", "-")
        return lines.blank().concat(client, ' - - [-] "', *asked)
    message = next((fields[role] for role in ("message", LINE) if role in fields), None)
    if message is None or "level" not in fields:
        return lines if message is None else message
    level = fields["level"].coded().mapped(lambda word: f"{level_of(word) or word} ".lstrip())
    return lines.like(level.values).take(level.codes).concat(message)


def _w3c(source: Source, blocks: Iterable[Texts]) -> Iterator[Chunk]:
    """A directive is a row without an item. `#Fields` may come again, with other names."""
    names, first = list[str](), 1
    for block in filter(len, blocks):
        directives = block.matches(_DIRECTIVE)
        (headers,) = np.nonzero(block.matches(table.named("w3c")[0].compiled))
        stated = ((row, block[row].split()[1:]) for row in headers.tolist())
        changes = dict(next(run) for _, run in groupby(stated, itemgetter(1)))
        for start, stop in pairwise(sorted({0, *changes, len(block)})):
            names = changes.get(start, names)
            numbers = range(first + start, first + stop)
            yield _of_fields(source, numbers, block[start:stop], directives[start:stop], names)
        first += len(block)


def _of_fields(
    source: Source, numbers: range, lines: Texts, directives: np.ndarray, names: list[str]
) -> Chunk:
    """A row with too few or too many cells is read as any other line is."""
    spaced = lines.replace("\t", " ").rstrip(" ")
    (fitting,) = np.nonzero(~directives & (spaced.count_of(" ") + 1 == len(names)))
    split = Split(spaced.only(fitting), " ", names)

    def cells(name: str) -> Texts:
        return lines.blank().put(fitting, split[name])

    makers = {name: partial(cells, name) for name in names}
    for role, spellings in table.named("w3c")[0].columns.items():
        if found := next(filter(None, (find(name, names) for name in spellings)), None):
            makers[role] = makers[found]
    if "date" in names and "time" in names:
        makers["time"] = partial(lambda: cells("date").concat(" ", cells("time")))
    fields = Lazy(makers)

    def items() -> Texts:
        made = lines.put(fitting, _as_event(fields, lines).only(fitting))
        return made.changed(directives, Texts.blank)

    clock = "time" if "date" in names and "time" in names else None
    hidden, heads = Lazy({**makers, LINE: items}), np.arange(len(lines))
    return Lines(
        source.name, numbers, {LINE: lines}, clock=clock, heads=heads, cheap=True, hidden=hidden
    )
