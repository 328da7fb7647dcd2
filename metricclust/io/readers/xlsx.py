"""Excel workbooks. A row's number stands for its line."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from metricclust.io.chunk import Chunk, Reading, find
from metricclust.io.readers import grid
from metricclust.io.source import Source, optional

ROWS = 20_000


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    calamine = optional("python_calamine", "reading Excel workbooks", "xlsx")
    with source.open() as file:
        try:
            book = calamine.CalamineWorkbook.from_filelike(file)
            sheet = _sheet(source, reading, book)
        except calamine.CalamineError as error:
            raise source.error(f"cannot read it as a workbook: {error}") from None
    if sheet is None or sheet.start is None:
        return iter(())
    return grid.chunks(source, reading, _blocks(sheet.to_python(), sheet.start[0] + 1), typed=True)


def _sheet(source: Source, reading: Reading, book: Any) -> Any:
    """The sheet that was asked for, or the first with the wanted columns, or the largest."""
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if reading.sheet is not None:
        name = find(reading.sheet, book.sheet_names)
        if name is None:
            sheets = ", ".join(book.sheet_names)
            raise source.error(f"there is no sheet {reading.sheet!r}; the sheets are {sheets}")
        return load(name)
    filled = [sheet for sheet in map(load, book.sheet_names) if sheet.start]
    if len(filled) < 2:
        return filled[0] if filled else None
    fitting = (
        sheet
        for sheet in filled
        if grid.named_row(sheet.to_python(nrows=grid.SAMPLE), reading.wanted) is not None
    )
    chosen = next(fitting, None) or max(filled, key=lambda sheet: sheet.height * sheet.width)
    others = ", ".join(repr(sheet.name) for sheet in filled if sheet is not chosen)
    source.note(f"read the sheet {chosen.name!r} and not {others}; --sheet picks another")
    return chosen


def _blocks(rows: list[list[Any]], first: int) -> Iterator[grid.Rows]:
    for start in range(0, len(rows), ROWS):
        block = [list(map(_as_shown, row)) for row in rows[start : start + ROWS]]
        yield range(first + start, first + start + len(block)), block


def _as_shown(cell: Any) -> Any:
    """A workbook stores 7 as 7.0."""
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell
