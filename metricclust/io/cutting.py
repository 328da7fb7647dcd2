"""Cutting a large file into pieces that hold just the rows and the events of the whole.

A line break may lie inside a quoted cell or a stack trace, and only a reader that has come from
the start of the file can be sure. So workers first guess where rows begin, and then each reads
from one guess past the next, and sees whether the next piece would go on as it does.
"""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import accumulate, dropwhile, islice, pairwise
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust.io import archives, readers
from metricclust.io import source as sources
from metricclust.io.chunk import Chunk, line_numbers
from metricclust.io.options import Reading
from metricclust.io.piece import Piece, Place
from metricclust.io.source import Source
from metricclust.io.text import line_blocks, text_blocks

#: The bytes of a piece.
PIECE = 1 << 26
#: So many rows after a cut must be the same either way.
OVERLAP = 3000
#: A guess lies so many rows after the line at which its reading starts, or more.
RUN_UP = 200
# A guess, and the rows after a cut, are looked for within so many bytes.
_REACH = 1 << 25
_STEP = 1 << 20
_TRIES, _ROUNDS = 8, 3

# For each format that can be cut, whether a lone carriage return ends a line.
_TABLES = {"lines": False, "zeek": False, "csv": True, "tsv": True, "jsonl": True}
# In these, what a byte means depends on the lines before it.
_STATEFUL = ("iso2022", "utf-7", "hz")

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def cut(source: Source, reading: Reading, each: Map = map) -> list[Source]:
    """The pieces of the file, or the file itself. `each` shares out the work."""
    if source.size < 2 * PIECE or (cutter := _Cutter.of(source, reading)) is None:
        return [source]
    near = range(PIECE, source.size - PIECE // 2, PIECE)
    guesses = {at for at in each(cutter.guess, near) if at and at > cutter.opening.offset}
    starts, lengths = [0, *sorted(guesses)], dict[tuple[int, int], int | None]()
    for _ in range(_ROUNDS):
        untried = [span for span in pairwise(starts) if span not in lengths]
        lengths |= zip(untried, each(cutter.length, untried), strict=True)
        starts = [0, *(stop for start, stop in pairwise(starts) if lengths[start, stop])]
    # A cut is sure only if all before it are.
    sure = [lengths.get(span) or 0 for span in pairwise(starts)]
    sure = sure[: sure.index(0)] if 0 in sure else sure
    places = list(map(Place, starts, accumulate(sure, initial=0)))
    stops = [*starts[1 : len(places)], source.size]
    pieces = [Piece(source, cutter.opening, *span) for span in zip(places, stops, strict=True)]
    return [*pieces] if sure else [source]


class _Row(NamedTuple):
    line: int
    #: The first and the last line of its event.
    first: int
    last: int
    cells: str


@attrs.frozen
class _Cutter:
    source: Source
    reading: Reading
    table: bool
    #: These two are in the file's encoding and order of bytes.
    newline: bytes
    carriage_return: bytes
    opening: Place = attrs.Factory(Place)

    @classmethod
    def of(cls, source: Source, reading: Reading) -> "_Cutter | None":
        """None if this file cannot be cut."""
        table, encoding = _TABLES.get(readers.format_of(source, reading)), reading.encoding
        with open(source.path, "rb") as file:
            start = file.read(4 * sources.BLOCK + 16)
        stateful = codecs.lookup(encoding).name.startswith(_STATEFUL)
        stateful |= b"#Fields: " in start  # It may name other fields further on.
        if table is None or stateful or archives.is_packed(start):
            return None
        mark = "".encode(encoding)
        order = -1 if mark and start.startswith(mark[::-1]) else 1
        newline, ret = (end.encode(encoding)[len(mark) :][::order] for end in "\n\r")
        # Readers decide by the first block, so the opening holds all of it.
        block = start.decode(encoding, "replace")[: sources.BLOCK + 1]
        cutter = cls(source, reading, table, newline, ret)
        with suppress(InputError):
            if end := cutter._row_after(0, block.count("\n")):
                list(cutter._rows(0, end, 0))  # A part of a JSON array, say, cannot be read.
                return attrs.evolve(cutter, opening=Place(end, cutter._n_lines(0, end)))
        return None

    def guess(self, near: int) -> int | None:
        """Where a row seems to start, soon after this offset."""
        for skipped in range(_TRIES):  # A start inside quotes may be an error.
            with suppress(InputError):
                start = self._line_after(near - near % len(self.newline), 1 + skipped**2)
                return start and self._row_after(start, RUN_UP)
        return None

    def length(self, span: tuple[int, int]) -> int | None:
        """The lines from a row's start to a guess; None if it is wrong to cut there."""
        start, stop = span
        with suppress(InputError):
            n_lines = self._n_lines(start, stop)
            going_on = list(islice(self._rows(start, stop + _REACH, n_lines), OVERLAP))
            afresh = list(islice(self._rows(stop, stop + _REACH, 0), OVERLAP))
            whole = bool(afresh) and afresh[0].line == 1 and min(row.first for row in afresh) == 1
            if whole and going_on == afresh and not self._parts_an_event(span, n_lines):
                return n_lines
        return None

    def _parts_an_event(self, span: tuple[int, int], n_lines: int) -> bool:
        """Among many sources, an event may go on long after the rows that were compared."""
        piece = self._piece(span[0], span[1] + _REACH)
        last = piece.opening.n_lines + n_lines
        for chunk in readers.with_opening(piece, self.reading) if self.reading.events else ():
            if chunk.heads is not None and (lines := line_numbers(chunk.lines))[-1:] > last:
                return bool(((lines > last) & (lines[chunk.heads] <= last)).any())
        return False

    def _piece(self, start: int, stop: int) -> Piece:
        stop = min(stop - stop % len(self.newline), self.source.size)
        return Piece(self.source, self.opening, Place(start), stop)

    def _n_lines(self, start: int, stop: int) -> int:
        piece = self._piece(start, stop)
        blocks = (line_blocks if self.table else text_blocks)(piece, self.reading.encoding)
        return sum(map(len, blocks)) - piece.opening.n_lines

    def _rows(self, start: int, stop: int, skipped: int) -> Iterator[_Row]:
        """The rows after so many lines, numbered from there."""
        piece = self._piece(start, stop)
        skipped += piece.opening.n_lines
        for chunk in readers.with_opening(piece, self.reading):
            if len(chunk.lines) and chunk.lines[-1] > skipped:
                yield from dropwhile(lambda row: row.line < 1, _described(chunk, skipped))

    def _row_after(self, start: int, skipped: int) -> int | None:
        """The offset of a row that comes after so many lines, and into which no event reaches."""
        reached = None
        for row in self._rows(start, start + _REACH, skipped):
            if reached is not None and reached < row.line == row.first:
                return self._line_after(start, skipped + row.line - 1)
            reached = max(reached or 0, row.last)
        return None

    def _line_after(self, start: int, n_breaks: int) -> int | None:
        width = len(self.newline)
        feed, ret = np.frombuffer(self.newline + self.carriage_return, f"u{width}")
        with open(self.source.path, "rb") as file:
            for at in range(start, min(start + _REACH, self.source.size), _STEP):
                file.seek(at)
                data = file.read(min(_STEP + width, self.source.size - at))
                units = np.frombuffer(data, feed.dtype, len(data) // width)
                lone = self.table & (units[:-1] == ret) & (units[1:] != feed)
                (breaks,) = np.nonzero((units[:-1] == feed) | lone)
                if n_breaks <= len(breaks):
                    return at + (int(breaks[n_breaks - 1]) + 1) * width
                n_breaks -= len(breaks)
        return None


def _described(chunk: Chunk, skipped: int) -> Iterator[_Row]:
    lines = line_numbers(chunk.lines) - skipped
    heads = np.arange(len(lines)) if chunk.heads is None else chunk.heads
    lasts = lines.copy()
    lasts[heads] = lines
    ends = zip(lines.tolist(), lines[heads].tolist(), lasts[heads].tolist(), strict=True)
    for (line, first, last), cells in zip(ends, chunk.records(), strict=True):
        yield _Row(line, first, last, repr(cells) if line > 0 else "")
