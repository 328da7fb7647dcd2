"""A look at all rows before any becomes an item: which columns there are, and what they hold."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from metricclust.io import dates, numbers
from metricclust.io.cells import label, text
from metricclust.io.chunk import Chunk
from metricclust.io.readers.jsonl import Records
from metricclust.io.selection import VECTORS, Selection, Selector, column_of

#: Starts a pass over the input.
Rows = Callable[[], Iterable[Chunk]]

_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


def selector(selection: Selection, first: Chunk, rows: Rows) -> Selector:
    """Only JSON without named fields, weights, and columns that may hold numbers take a pass."""
    fields = first.fields()
    if isinstance(first, Records) and not selection.columns:
        fields = sorted({name for chunk in rows() for name in chunk.fields()})
    columns = selection.pick(first.file, fields)

    forced, barred = set(map(label, selection.as_number)), set(map(label, selection.as_text))
    numeric = {name for name in columns if label(name) in forced or selection.metric in VECTORS}
    free = {name for name in columns if label(name) not in barred and selection.metric == "gower"}
    reader, dated, last_chunks = numbers.Numbers(selection.decimal), set(selection.as_date), {}
    for chunk in rows() if numeric or free or selection.weight else ():
        for name in numeric | free:
            cells = column_of(chunk, name)
            reader.survey(chunk, name, cells)
            if dates.mostly_dates(cells):
                dated.add(name)
        if len(chunk.lines):
            last_chunks[chunk.file] = chunk if _ends_in_total(chunk) else None
    numeric.update(filter(reader.holds_numbers, free))
    made = Selector(selection, columns, frozenset(numeric), frozenset(dated), reader)
    for last in filter(None, last_chunks.values()):
        _refuse_totals(last, made, rows)
    return made


def _ends_in_total(chunk: Chunk) -> bool:
    cells = (text(column[-1]).strip() for column in chunk.columns.values())
    return bool(_TOTAL.fullmatch(next(filter(None, cells), "")))


def _refuse_totals(last: Chunk, made: Selector, rows: Rows) -> None:
    """A last row that says "Total" may be data. Not if it is the sum of the others."""

    def values(chunk: Chunk, name: str) -> list[float]:
        if name not in made.numeric:
            return [_weight(cell, made.selection.decimal) for cell in column_of(chunk, name)]
        advice = "delete a row of totals, and --ignore a column of text"
        cells = made.reader.convert(chunk, name, column_of(chunk, name), advice)
        return [cell or 0 for cell in cells]

    sums = dict.fromkeys(filter(None, [*sorted(made.numeric), made.selection.weight]), 0.0)
    for chunk in rows():
        for name in sums if chunk.file == last.file else ():
            sums[name] += sum(values(chunk, name))
    for name, total in sums.items():
        if total and math.isclose(total, 2 * values(last, name)[-1], rel_tol=1e-4):
            raise last.error(
                -1, "this row totals the others; delete it, or move it up if it is data"
            )


def _weight(cell: Any, decimal: str | None) -> int:
    try:
        return numbers.weight(cell, decimal)
    except ValueError:  # Reported later, if the row has an item.
        return 0
