"""CSV and TSV, in which no cell is a formula."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from metricclust._core.text import safe
from metricclust._core.texts import Texts, expression
from metricclust.io.cells import text, texts, visible
from metricclust.io.writers.base import TextWriter, Types

# A spreadsheet runs a cell that starts so, unless it is a number or a lone sign. Quotes that
# already stand before one count as part of it, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+]?[\d.,]*(?:(?<=\d)[eE][-+]?\d+)?%?\Z)[-+=@＝＋－＠])")
# Of the cells that may be one, those that surely are. The others go through `guard`.
_SUSPECT, _SURE = expression(r"^(?:[^!-~]|['=@+-])"), expression(r"^(?:[=@]|[+-][ A-DF-Za-df-z])")
# All the separators, because a spreadsheet splits at the one that its language uses.
_SPECIAL = expression('[",;\t\r\n]')
_SPECIAL_IN_TSV = expression('^"|[\t\r\n]')


def guard(cell: str) -> str:
    """The cell as text that no spreadsheet runs."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def quote(cell: str, special: re.Pattern[str] = _SPECIAL) -> str:
    # Not by the csv module, which takes several times as long, and leaves a lone \r bare.
    return '"' + cell.replace('"', '""') + '"' if special.search(cell) else cell


class Delimited(TextWriter):
    def __init__(self, file: BinaryIO, types: Types, separator: str) -> None:
        super().__init__(file, types)
        self.separator, self.terminal = separator, file.isatty()
        self.special = _SPECIAL_IN_TSV if separator == "\t" else _SPECIAL
        self.write([[name] for name in types])

    def spelled(self, values: Sequence[Any], like: Texts) -> Texts:
        """The same as `_cell` for each."""
        cells = like.like(texts(values))
        if self.terminal:
            return like.like(map(self._cell, cells))
        cells = cells.changed(cells.has_strays(), lambda some: map(visible, some))
        cells = cells.changed(cells.matches(_SUSPECT), _guarded)
        return cells.changed(cells.matches(self.special), _quoted)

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


def _guarded(cells: Texts) -> Texts:
    sure = cells.matches(_SURE)
    cells = cells.changed(~sure, lambda some: map(guard, some))
    return cells.changed(sure, lambda some: some.blank().concat("'", some))


def _quoted(cells: Texts) -> Texts:
    return cells.blank().concat(
        '"', cells.changed(cells.contains('"'), lambda some: some.replace('"', '""')), '"'
    )
