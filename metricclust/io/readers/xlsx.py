"""Excel workbooks. A row's number stands for its line."""

import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO, Any
from xml.etree import ElementTree

from metricclust._core.columns import find
from metricclust._core.errors import optional
from metricclust._core.wording import argument
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.readers import grid
from metricclust.io.source import Source

ROWS = 20_000

#: A merged cell: its first and last row, and its first column.
_Run = tuple[int, int, int]
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    calamine = optional("python_calamine", "reading Excel workbooks", "xlsx")
    with source.open_seekable() as file:
        try:
            load = partial(_load, calamine, book := calamine.CalamineWorkbook.from_filelike(file))
            sheets = _sheets(source, reading, book.sheet_names, load)
            merged = [list(_merged(calamine, sheet, file)) for sheet in sheets]
        except (calamine.CalamineError, ElementTree.ParseError) as error:
            raise source.error(f"cannot read it as a workbook: {error}") from None
    for sheet, runs in zip(sheets, merged, strict=True):
        name = sheet.name if len(reading.sheet) > 1 else None
        blocks = _blocks(sheet, runs, calamine.CellError)
        yield from grid.chunks(source.of_sheet(name), reading, blocks, typed=True)


def _load(calamine: Any, book: Any, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheets(source: Source, reading: Reading, present: list[str], load: Any) -> list[Any]:
    """The sheets that were asked for, or the first with the wanted columns, or the largest."""
    names = [find(name, present) for name in reading.sheet]
    if None in names:
        absent, known = reading.sheet[names.index(None)], ", ".join(present)
        raise source.error(f"there is no sheet {absent!r}; the sheets are {known}")
    sheets = map(load, dict.fromkeys(names or present))
    filled = [sheet for sheet in sheets if sheet.start]
    if names or len(filled) < 2:
        return filled
    fitting = (
        sheet
        for sheet in filled
        if grid.named_row(sheet.to_python(nrows=grid.SAMPLE), reading) is not None
    )
    chosen = next(fitting, None) or max(filled, key=lambda sheet: sheet.height * sheet.width)
    others = ", ".join(repr(sheet.name) for sheet in filled if sheet is not chosen)
    advice = f"{argument('sheet')} picks others"
    source.note(f"read the sheet {chosen.name!r} and not {others}; {advice}")
    return [chosen]


def _merged(calamine: Any, sheet: Any, file: IO[bytes]) -> Iterator[_Run]:
    try:
        ranges = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        yield from _merged_in_opendocument(sheet.name, file)
    else:
        yield from ((first, last, column) for (first, column), (last, _) in ranges)


def _merged_in_opendocument(sheet: str, file: IO[bytes]) -> Iterator[_Run]:
    with zipfile.ZipFile(file) as book:
        content = book.read("content.xml") if "content.xml" in book.namelist() else b""
    tables = (
        ElementTree.fromstring(content).iter(f"{_TABLE}table") if b"-spanned" in content else ()
    )
    for table in (each for each in tables if each.get(f"{_TABLE}name") == sheet):
        first = 0
        for row in table.iter(f"{_TABLE}table-row"):
            column = 0
            for cell in row:
                if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    yield first, first + rows - 1, column
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            first += int(row.get(f"{_TABLE}number-rows-repeated", 1))


def _blocks(sheet: Any, merged: list[_Run], error: Any) -> Iterator[grid.Block]:
    rows, (top, left) = sheet.to_python(preserve_errors=True), sheet.start
    # A merged cell holds for all its rows. Not for all its columns, or a title would be a header.
    for first, last, column in merged:
        if 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    for start in range(0, len(rows), ROWS):
        block = [[_as_shown(cell, error) for cell in row] for row in rows[start : start + ROWS]]
        yield range(top + 1 + start, top + 1 + start + len(block)), block


def _as_shown(cell: Any, error: Any) -> Any:
    """A workbook stores 7 as 7.0, and `#N/A` as a code."""
    if type(cell) is float and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return cell.value if type(cell) is error else cell
