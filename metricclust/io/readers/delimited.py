"""CSV and TSV, with whichever separator the file has."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from metricclust.io.chunk import Chunk, Reading
from metricclust.io.readers import grid
from metricclust.io.source import Source
from metricclust.io.text import MAX_LINE, line_blocks

# On a tie the earlier wins: commas turn up in every row of other files, as decimal marks.
SEPARATORS = "\t;,|"
#: The separator of a file with one column: a lone surrogate, which no decoded table holds.
NONE = "\ud800"

_SPACED = re.compile(' +"')


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    csv.field_size_limit(MAX_LINE)
    blocks = filter(None, line_blocks(source, reading.encoding, table=True))
    first = next(blocks, [])
    separator = reading.separator or find_separator(first, reading)
    rows = _Splitter(source, chain([first], blocks), separator).blocks()
    return grid.chunks(source, reading, rows, semicolons=separator == ";")


def find_separator(lines: list[str], reading: Reading) -> str:
    """The separator that shows the wanted columns, or else gives the most even rows."""
    skipped = max(0, (reading.header_row or 0) - 1)
    sample = [line for line in lines[skipped : skipped + 10 * grid.SAMPLE] if line.strip()]
    scores = {NONE: (False, 0.0)}
    for separator in SEPARATORS if sample else "":
        rows = list(csv.reader(sample[: grid.SAMPLE], delimiter=separator, skipinitialspace=True))
        at = grid.named_row(rows, reading.wanted)
        widths = Counter(map(len, rows))
        usual = max(widths, key=lambda width: (widths[width], width))
        if len(rows[at]) > 1 if at is not None else usual > 1:
            scores[separator] = (at is not None, widths[usual] / len(rows))
        elif at is not None:
            scores[NONE] = (True, 0.0)
    return max(scores, key=scores.__getitem__)


class _Splitter:
    """Lines to rows. Only a line with a quote in it needs the `csv` module."""

    def __init__(self, source: Source, blocks: Iterator[list[str]], separator: str) -> None:
        self.source, self.coming, self.separator = source, blocks, separator
        self.waiting: deque[str] = deque()
        mark = re.escape(separator)
        self.space_before = re.compile(f'(?:^|{mark}) +"')
        self.space_after = re.compile(f'" +(?={mark}|[\r\n]|$)')

    def blocks(self) -> Iterator[grid.Rows]:
        number, separator = 1, self.separator
        while block := list(self.waiting) or next(self.coming, []):
            self.waiting = deque(block)
            numbers, rows, end = [], [], number + len(block)
            while number < end:
                line = self.waiting.popleft()
                if '"' in line:
                    row, span = self._quoted(line, number)
                else:
                    row, span = line.rstrip("\r\n").split(separator), 1
                numbers.append(number)
                rows.append(row)
                number += span
            yield numbers, rows

    def _quoted(self, line: str, number: int) -> tuple[list[str], int]:
        """The row that starts with this line, and how many lines it takes."""
        taken = [line]
        for lenient in (False, True):
            with suppress(csv.Error):
                row = self._parse(taken, lenient)
                if self._swallows_rows(taken, row):
                    self.source.note("a quote that would join several rows was taken as text")
                elif lenient or not self._spaced(line, row):
                    return row, len(taken)
            span = len(taken)
            self.waiting.extendleft(reversed(taken[1:]))
            del taken[1:]
        # Quotes that enclose no cell are part of the text. Many a TSV has no quoting at all.
        if self.separator == "\t":
            return line.rstrip("\r\n").split("\t"), 1
        if span == 1 and line.count('"') % 2 == 0:
            return line.rstrip("\r\n").split(self.separator), 1
        raise self.source.error("a quote opens a cell here, and is not closed at its end", number)

    def _more(self) -> bool:
        if not self.waiting:
            self.waiting.extend(next(self.coming, []))
        return bool(self.waiting)

    def _swallows_rows(self, taken: list[str], row: list[str]) -> bool:
        """In a TSV, lines that are each a whole row are no cell, whatever quotes they hold."""
        if self.separator != "\t" or len(taken) == 1 or len(row) == 1:
            return False
        indented = any(line.startswith("\t") for line in taken[1:])  # As in a stack trace.
        return not indented and all(line.count("\t") == len(row) - 1 for line in taken)

    def _spaced(self, line: str, row: list[str]) -> bool:
        """A space before a quote has hidden that it opens a cell."""
        return bool(self.space_before.search(line)) and any(map(_SPACED.match, row))

    def _parse(self, taken: list[str], lenient: bool) -> list[str]:
        """`lenient` allows spaces around a quoted cell."""

        def lines() -> Iterator[str]:
            yield taken[0]
            while self._more():
                taken.append(self.waiting.popleft())
                yield taken[-1]

        feed = (self.space_after.sub('"', line) for line in lines()) if lenient else lines()
        skip = lenient and self.separator != " "
        return next(csv.reader(feed, delimiter=self.separator, skipinitialspace=skip, strict=True))
