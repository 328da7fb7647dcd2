"""CSV and TSV, in which no cell is a formula."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from metricclust._core.text import safe
from metricclust.io.cells import text, texts, visible
from metricclust.io.writers.base import Types, Writer

# A spreadsheet runs a cell that starts so, unless it is a number or a lone sign. Quotes that
# already stand before one count as part of it, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+]?[\d.,]*(?:(?<=\d)[eE][-+]?\d+)?%?\Z)[-+=@＝＋－＠])")
_SUSPECT = re.compile(r"\0['\s]*[-+=@＝＋－＠\t\r]")
# All the separators, because a spreadsheet splits at the one that its language uses.
_MARKS = '",;\t\r\n'
_SPECIAL = re.compile(f"[{_MARKS}]")
_SPECIAL_IN_TSV = re.compile('^"|[\t\r\n]')


def guard(cell: str) -> str:
    """The cell as text that no spreadsheet runs."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def quote(cell: str, special: re.Pattern[str] = _SPECIAL) -> str:
    # Not by the csv module, which takes several times as long, and leaves a lone \r bare.
    return '"' + cell.replace('"', '""') + '"' if special.search(cell) else cell


class Delimited(Writer):
    def __init__(self, file: BinaryIO, types: Types, separator: str) -> None:
        super().__init__(file, types)
        self.separator, self.terminal = separator, file.isatty()
        self.special = _SPECIAL_IN_TSV if separator == "\t" else _SPECIAL
        self.write([[name] for name in types])

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        if len(columns[0]):
            rows = map(self.separator.join, zip(*map(self._cells, columns), strict=True))
            self.file.write(visible("\n".join(rows) + "\n").encode())
            self.file.flush()

    def write_records(self, records: Iterable[dict[str, Any]]) -> None:
        places = {name: at for at, name in enumerate(self.names)}
        for record in records:
            row = [""] * len(places)
            for name, cell in record.items():
                row[places[name]] = self._cell(text(cell))
            self.file.write(visible(self.separator.join(row) + "\n").encode())
        self.file.flush()

    def _cell(self, cell: str) -> str:
        return quote(guard(safe(cell) if self.terminal else cell), self.special)

    def _cells(self, column: Sequence[Any]) -> Sequence[str]:
        cells = texts(column)
        distinct = set(cells)
        # Most columns need nothing, which one search of the whole can tell.
        whole = "\0" + "\0".join(distinct)
        if not (self.terminal or _SUSPECT.search(whole) or any(mark in whole for mark in _MARKS)):
            return cells
        written = {cell: self._cell(cell) for cell in distinct}
        return list(map(written.__getitem__, cells))
