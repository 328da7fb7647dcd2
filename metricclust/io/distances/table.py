"""The rows of a table of distances, before it is known whether it has a header."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import show
from metricclust._core.wording import argument
from metricclust.io import numbers, readers
from metricclust.io.cells import MISSING, text, texts
from metricclust.io.distances import phylip
from metricclust.io.options import Reading
from metricclust.io.readers import delimited
from metricclust.io.source import Source
from metricclust.io.text import line_blocks

#: Rows of text, and the line of each.
Block = tuple[Sequence[int], list[list[str]]]

_SAMPLE = 20
_LIKE_A_NUMBER = re.compile(r"\s*(?:[-+−]?[.,]?\d|[-+]?inf(?:inity)?\s*$)", re.IGNORECASE)


def is_value(cell: str) -> bool:
    """As against a column's name. It may still be no good number."""
    return bool(_LIKE_A_NUMBER.match(cell)) or cell.strip().lower() in MISSING


class DistanceTable:
    """Comments, blank rows and the titles above the table are left out."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source, self.reading, self._separator = source, reading, ""
        #: Whether the first row is a header, if the user or the format says so.
        self.headed = None if reading.header_row is None else reading.header_row > 0
        self._rest = map(self._kept, self._blocks())
        lines, rows = list[int](), list[list[str]]()
        for more_lines, more_rows in self._rest:
            lines += more_lines
            rows += more_rows
            if len(rows) > _SAMPLE:
                break
        start = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))
        #: The number of items, where the file starts with it as PHYLIP's matrices do.
        self.count = None
        count = "".join(rows[0]).strip() if start else ""
        if count.isdecimal() and int(count) and not self.headed:
            self.count, start = int(count), 1
        elif start == len(rows) > 0:
            advice = f"if it has more, give {argument('separator')}"
            raise source.error(f"one column cannot hold pairs and their distances; {advice}")
        elif start and (self.headed is False or (rows[start][0] and is_value(rows[start][-1]))):
            start = 0  # There is no header for a title to stand above, so these are rows.
        self._first: Block = lines[start:], rows[start:]
        #: The first rows.
        self.sample = rows[start : start + _SAMPLE]

    def blocks(self, skip: int) -> Iterator[Block]:
        """All rows but the first `skip`. They can be read once."""
        return chain([(self._first[0][skip:], self._first[1][skip:])], self._rest)

    def _blocks(self) -> Iterator[Block]:
        source, reading = self.source, attrs.evolve(self.reading, columns=(), ignore=(), id=None)
        kind = readers.format_of(source, reading)
        if kind in ("csv", "tsv", "lines"):
            yield from self._delimited(reading)
            return
        has_names = kind != "xlsx"
        self.headed, names = has_names or self.headed, None
        for chunk in readers.read(source, attrs.evolve(reading, header_row=0)):
            if names is None:
                names = chunk.names()
                yield ([0], [names]) if has_names else ([], [])
            columns = (texts(chunk.cells(name) or [None] * len(chunk.lines)) for name in names)
            yield list(chunk.lines), list(map(list, zip(*columns, strict=True)))

    def _delimited(self, reading: Reading) -> Iterator[Block]:
        blocks = line_blocks(self.source, reading.encoding)
        first = next(blocks, [])
        if phylip.opens(first) and not reading.separator:
            rows = phylip.rows(chain(first, chain.from_iterable(blocks)))
            yield from (([number], [row]) for number, row in rows)
            return
        plain = [line for line in first if not line.startswith("#")]
        found = delimited.find_separator(plain, attrs.evolve(reading, header_row=None))
        if found == delimited.NONE and any("\t" in line for line in plain):
            found = "\t"  # The first rows of a triangle have one cell.
        self._separator = reading.separator or found
        if self._separator not in (delimited.NONE, " "):
            yield from delimited.split(self.source, reading, first, blocks, self._separator)
            return
        number = 1
        for block in chain([first], blocks):
            cells: Any = map(str.split, block)
            if any('"' in line for line in block):  # As R's write.table quotes names.
                cells = (
                    [a or b for a, b in re.findall(r'"([^"]*)"|(\S+)', line)] for line in block
                )
            yield range(number, number + len(block)), list(cells)
            number += len(block)

    def _kept(self, block: Block) -> Block:
        lines, rows = block
        above = self.reading.header_row or 0
        kept = [
            line >= above and bool(row) and (row[0][:1].isalnum() or _is_data(row))
            for line, row in zip(lines, rows, strict=True)
        ]
        return list(compress(lines, kept)), list(compress(rows, kept))

    def number(self, cell: str) -> float | None:
        """None if the cell is no number, or could be either of two."""
        mark = self.reading.decimal
        if mark != ",":
            with suppress(ValueError):
                return float(cell)
        values, unit = numbers.readings(cell.strip())
        mark = mark or ("," if self._separator == ";" or "." not in values else None)
        found = {values[mark]} if mark in values else set() if mark else set(values.values())
        return float(found.pop()) if len(found) == 1 and unit in ("", "%") else None

    def numbers(self, cells: Sequence[str], line_of: Callable[[int], int]) -> np.ndarray:
        if self.reading.decimal != ",":
            with suppress(ValueError):
                return np.fromiter(map(float, cells), float, len(cells))
        known = {cell: self.number(cell) for cell in set(cells)}
        values = list(map(known.__getitem__, cells))
        if None in known.values():
            cell = cells[at := values.index(None)]
            problem = "is no distance"
            if len(numbers.readings(cell.strip())[0]) > 1:
                problem = (
                    f"can be read in two ways; give the decimal mark with {argument('decimal')}"
                )
            raise self.source.error(f"{show(text(cell))} {problem}", line_of(at))
        return np.array(values, float)


def _is_data(row: list[str]) -> bool:
    """A name may start with # like a comment, and so does the header of Mash's square table."""
    comment = row[0].startswith("#") and (len(row) == 1 or row[0].split(" ")[0] == "#")
    return not comment and "".join(row).strip() not in ("", "```")
