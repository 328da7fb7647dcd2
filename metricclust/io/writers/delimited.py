"""CSV and TSV, in which no cell is a formula."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO

import numpy as np

from metricclust._core.packed import Packed, pack
from metricclust._core.text import safe
from metricclust.io.cells import text, texts, visible
from metricclust.io.coded import Coded
from metricclust.io.writers import joining
from metricclust.io.writers.base import Types, Writer

# A spreadsheet runs a cell that starts so, unless it is a number or a lone sign. Quotes that
# already stand before one count as part of it, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+]?[\d.,]*(?:(?<=\d)[eE][-+]?\d+)?%?\Z)[-+=@＝＋－＠])")
# By its first byte, whether a cell may be a formula. The last five open wide signs and spaces.
_SUSPECT = np.isin(np.arange(256), [*range(1, 33), *b"'-+=@\xc2\xe1\xe2\xe3\xef"])
# All the separators, because a spreadsheet splits at the one that its language uses.
_SPECIAL = re.compile('[",;\t\r\n]')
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
        self._marks = np.zeros(256, np.uint8)
        for byte in range(128):
            self._marks[byte] |= joining.AT_START * bool(self.special.search(chr(byte)))
            self._marks[byte] |= joining.ANYWHERE * bool(self.special.search(f" {byte:c}"))
        self._joiner = ThreadPoolExecutor(1)
        self._due: Future[np.ndarray] | None = None
        self.write([[name] for name in types])

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        if len(columns[0]):
            cells = [(self._cells(each.values), each.codes) for each in map(Coded.of, columns)]
            self._put(self._joiner.submit(joining.lines, cells, self._marks, self.separator))
            if not self.may_lag:
                self._put(None)

    def close(self) -> None:
        with self._joiner:
            self._put(None)

    def _put(self, following: Future[np.ndarray] | None) -> None:
        """Write the lines that are due, while the following ones are joined."""
        due, self._due = self._due, following
        if due is not None:
            self.file.write(due.result().data)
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

    def _cells(self, values: Sequence[Any] | np.ndarray) -> Packed:
        """The same as `_cell` for each, but for the quotes."""
        if isinstance(values, range):
            values = np.arange(values.start, values.stop, values.step)
        if isinstance(values, np.ndarray):
            return joining.spelled(values)
        cells = list(map(safe, texts(values)) if self.terminal else values)
        try:
            packed = pack(cells, "strict")
        except (TypeError, UnicodeError):  # Not all are text, or one holds a stray byte.
            packed = pack(cells := list(map(visible, texts(cells))))
        suspects = np.flatnonzero(_SUSPECT[packed.data[packed.starts[:-1]]]).tolist()
        if formulas := [at for at in suspects if _FORMULA.match(cells[at])]:
            for at in formulas:
                cells[at] = guard(cells[at])
            packed = pack(cells)
        return packed
