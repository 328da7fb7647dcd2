"""What every reader gives back."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find
from metricclust._core.errors import InputError, show
from metricclust._core.text import clean
from metricclust._core.texts import Texts
from metricclust.io.cells import Listed, clean_all, is_number, text

#: The one column of a file of plain lines.
LINE = "item"


@attrs.define
class Chunk:
    """Consecutive rows of one file, column by column, as they came."""

    file: str
    lines: Sequence[int] | np.ndarray
    columns: Mapping[str, Sequence[Any]]
    #: Some cells may be other things than strings.
    typed: bool = False
    #: Columns that the header left without a name.
    unnamed: Collection[str] = ()
    #: The column that this format keeps its times in.
    clock: str | None = None
    #: The column that this format keeps its weights in.
    weights: str | None = attrs.field(default=None, kw_only=True)
    #: The column that this format names its rows in.
    ids: str | None = attrs.field(default=None, kw_only=True)
    #: Where the rows have no columns: the array of each.
    vectors: np.ndarray | None = attrs.field(default=None, kw_only=True)
    #: The columns as Arrow arrays, where the file stores them so.
    stored: dict[str, Any] = attrs.Factory(dict)
    #: What parts the cells, which hints at the decimal mark.
    separator: str | None = None
    #: The sheet, where several are read.
    sheet: str | None = None
    #: In a log: for each row, the first row of its event.
    heads: np.ndarray | None = None
    #: Splitting its part of the file again costs less than a copy of it would.
    cheap: bool = attrs.field(default=False, kw_only=True)

    @property
    def table(self) -> str:
        """The file or the sheet, as a message names it."""
        return self.file if self.sheet is None else f"{self.file}, sheet {self.sheet}"

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.table}, line {self.lines[row]}: {message}")

    def cell_error(self, row: int, column: str, cell: Any, problem: object) -> InputError:
        return self.error(row, f"{show(text(cell))} in the column {column!r} {problem}")

    def only(self, rows: np.ndarray) -> "Chunk":
        """A chunk of just these rows, which are in order and cut no event in two."""
        if len(rows) == len(self.lines):
            return self
        return attrs.evolve(self, lines=line_numbers(self.lines)[rows], **self._parts(rows))

    def _parts(self, rows: np.ndarray) -> dict[str, Any]:
        return {
            "columns": {name: taken(cells, rows) for name, cells in self.columns.items()},
            "heads": None if self.heads is None else rows.searchsorted(self.heads[rows]),
            "vectors": None if self.vectors is None else self.vectors[rows],
        }

    def names(self) -> list[str]:
        """The columns, as they are written out."""
        return list(self.columns)

    def fields(self) -> list[str]:
        """The columns that an item is made of, unless the user picks some."""
        return [name for name in self.columns if name not in self.unnamed]

    def n_cells(self) -> int:
        return len(self.lines) * len(self.columns)

    def has(self, name: str) -> bool:
        return find(name, self.columns) is not None or self.cells(name) is not None

    def cells(self, name: str) -> Sequence[Any] | None:
        """What a column's cells mean, whatever the case of its name; None if there is none."""
        found = find(name, self.columns)
        return None if found is None else self.columns[found]

    def cleaned(self, name: str) -> Sequence[Any]:
        """A column's cells, ready to compare and all hashable: a list becomes a tuple."""
        cells = self.cells(name) or [""] * len(self.lines)
        if isinstance(cells, Texts):
            return cells.cleaned()
        if set(map(type, cells)) != {str}:
            return list(map(_cleaned, cells))
        return clean_all(cells)

    def shown(self, name: str) -> Sequence[Any]:
        """A column's cells for a summary."""
        return self.cleaned(name)

    def records(self) -> Iterator[dict[str, Any]]:
        names = self.names()
        rows = zip(*self.columns.values(), strict=True)
        return (dict(zip(names, row, strict=True)) for row in rows)


def line_numbers(lines: Sequence[int] | np.ndarray) -> np.ndarray:
    return (
        np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.asarray(lines, int)
    )


def taken(cells: Sequence[Any], rows: np.ndarray) -> Sequence[Any]:
    """Some rows of a column, which are in order and do not repeat."""
    if isinstance(cells, Texts):
        return cells.only(rows)
    return cells if len(rows) == len(cells) else list(map(cells.__getitem__, rows.tolist()))


def _cleaned(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return (Listed if type(cell) is Listed else tuple)(map(_cleaned, map(undecimal, cell)))
    if is_number(cell):  # It stays one: as text, 1.250 could be taken for 1250.
        return cell if cell == cell else ""
    return clean(text(cell))


def undecimal(cell: Any) -> Any:
    return float(cell) if isinstance(cell, Decimal) else cell
