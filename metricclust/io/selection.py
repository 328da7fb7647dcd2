"""From the rows of a file to the items that a metric takes."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from difflib import get_close_matches
from itertools import accumulate, compress
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.items import Row, row_type
from metricclust.io import dates, numbers
from metricclust.io.cells import clean, clean_all, label, text, texts
from metricclust.io.chunk import Chunk
from metricclust.metrics import BUILT_IN

#: The most characters in an item.
MAX_ITEM = 1_000_000

VECTORS = ("euclidean", "manhattan")
NUMERIC = ("gower", *VECTORS)
RECORDS = ("hamming", *NUMERIC)
_BOOLEANS = {"true": True, "false": False}
_WORDS = ("name", "dns", "dns-shape", "log")


@attrs.frozen
class Selection:
    """Which columns make an item, and for which metric."""

    metric: str
    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    weight: str | None = None
    as_number: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
    as_boolean: tuple[str, ...] = ()
    as_date: tuple[str, ...] = ()
    decimal: str | None = None
    date_formats: tuple[str, ...] = ()
    #: Columns that are read for the summary only.
    show: tuple[str, ...] = ()
    time: str | None = None
    #: The option that picks `columns`, for messages.
    flag: str = "--column"

    @property
    def named(self) -> tuple[str, ...]:
        """Every column that the user named."""
        single = filter(None, (self.weight, self.time))
        named = (*self.columns, *self.ignore, *self.as_number, *self.as_text, *self.show, *single)
        return tuple(dict.fromkeys(named))

    @property
    def joins(self) -> bool:
        """The metric takes text, so several columns are joined."""
        return self.metric in BUILT_IN and self.metric not in RECORDS

    def dated_like(self, examples: Sequence[Any]) -> "Selection":
        """Where these records, such as a model's, hold dates, new rows are read as dates too."""
        rows = [row for row in examples[:1000] if isinstance(row, Row | Mapping)]
        if self.metric != "gower" or not rows:
            return self
        named = [dict(zip(r.columns, r, strict=True)) if isinstance(r, Row) else r for r in rows]
        dated = (n for n in self.as_text if dates.mostly_iso([row.get(n) for row in named]))
        return attrs.evolve(self, as_date=tuple(dated))

    def pick(self, file: str, fields: list[str]) -> tuple[str, ...]:
        """The columns of an item, out of those that a file has."""
        dropped = {label(name) for name in (*self.ignore, self.weight) if name}
        # Dropping an object drops the fields inside it.
        inside = tuple(f"{name}." for name in dropped - set(map(label, fields)))
        kept = [
            name
            for name in dict.fromkeys(self.columns or fields)
            if label(name) not in dropped and not label(name).startswith(inside)
        ]
        if not kept:
            raise InputError(f"{file}: no column is left to compare")
        if self.joins and len(kept) > 1 and not (self.columns or self.ignore):
            advice = f"pick the ones to compare with {self.flag}"
            raise InputError(f"{file} has several columns: {advice}; {listed(fields)}")
        return tuple(kept)


def listed(columns: Sequence[str]) -> str:
    shown = ", ".join(name if len(name) <= 40 else f"{name[:39]}…" for name in columns[:60])
    more = f" and {len(columns) - 60:,} more" if len(columns) > 60 else ""
    return f"the columns are {shown}{more}"


def no_column(file: str, name: str, columns: list[str]) -> InputError:
    near = get_close_matches(name, columns, 1, 0.75)
    hint = f" (did you mean {near[0]!r}?)" if near else ""
    if "," in name and not near:
        hint = " (to name several, repeat the option)"
    return InputError(f"{file} has no column {name!r}{hint}; {listed(columns)}")


@attrs.frozen(eq=False)
class Batch:
    """The items of a chunk. A row may have none, and the rows of an event share one."""

    chunk: Chunk
    items: list[Any]
    weights: np.ndarray
    #: For each item, its first row.
    rows: np.ndarray
    #: For each row, its item, or -1.
    item_of: np.ndarray

    @property
    def n_empty(self) -> int:
        return int(np.count_nonzero(self.item_of < 0))

    def beside(self, column: str) -> list[Any]:
        """Another column's cell for each item."""
        cells = column_of(self.chunk, column, blank=False)
        return list(map(cells.__getitem__, self.rows.tolist()))


def column_of(chunk: Chunk, name: str, blank: bool = True) -> list[Any]:
    """Cleaned cells, all hashable: a list becomes a tuple. With `blank`, placeholders are empty."""
    cells = chunk.cells(name) or [""] * len(chunk.lines)
    if chunk.typed and set(map(type, cells)) != {str}:
        return list(map(_cleaned, cells))
    if blank and chunk.blanks:
        cells = ["" if cell in chunk.blanks else cell for cell in cells]
    return clean_all(cells)


def _cleaned(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return tuple(map(_cleaned, map(_undecimal, cell)))
    # A stored number stays one: as text, 1.250 could be taken for 1250.
    return cell if type(cell) in (int, float, Decimal) and cell == cell else clean(text(cell))


def _undecimal(cell: Any) -> Any:
    return float(cell) if type(cell) is Decimal else cell


@attrs.frozen
class Selector:
    """Makes batches, given the columns of an item, and those that hold numbers and dates."""

    selection: Selection
    columns: tuple[str, ...]
    numeric: frozenset[str]
    dated: frozenset[str]
    reader: numbers.Numbers

    def __call__(self, chunk: Chunk, known: list[Any] | None = None) -> Batch:
        """`known` has the item of each row, if an earlier pass has made them."""
        if chunk.events is None:
            items = self._items(chunk) if known is None else known
            spans, starts = [], np.arange(len(items))
        else:
            items = clean_all(list(map("\n".join, chunk.events)))
            spans = list(map(len, chunk.events))
            starts = np.fromiter(accumulate(spans[:-1], initial=0), np.int64)
            _refuse_long(chunk, items, starts, "event", "; --record-start says where events start")
        filled = np.array([item is not None and item != "" for item in items], bool)
        item_of = np.where(filled, np.cumsum(filled) - 1, -1)
        rows = starts[filled]
        items = items if filled.all() else list(compress(items, filled))
        if chunk.events is not None:
            item_of = np.repeat(item_of, spans)
            item_of[_gaps(chunk.events, starts.tolist())] = -1
        return Batch(chunk, items, self._weights(chunk, rows), rows, item_of)

    def _items(self, chunk: Chunk) -> list[Any]:
        """One item a row; None or "" for a row with nothing to compare."""
        metric = self.selection.metric
        columns = [column_of(chunk, name) for name in self.columns]
        listing = chunk.typed and len(columns) == 1 and tuple in set(map(type, columns[0]))
        if listing and metric not in _WORDS:
            _refuse_long(chunk, [cell if isinstance(cell, tuple) else "" for cell in columns[0]])
            return [_sequence(cell, metric) for cell in columns[0]]
        if self.selection.joins or (metric == "hamming" and len(columns) == 1):
            return self._joined(chunk, columns)
        for at, name in enumerate(self.columns):
            columns[at] = self._typed(chunk, name, columns[at])
        if len(columns) == 1 and metric not in RECORDS:
            return columns[0]
        row, empty = row_type(self.columns), {None, ""}
        return [
            None if empty.issuperset(cells) else row(cells) for cells in zip(*columns, strict=True)
        ]

    def _joined(self, chunk: Chunk, columns: list[list[Any]]) -> list[str]:
        parts = [texts(cells) for cells in columns]
        joined = parts[0] if len(parts) == 1 else map(_join, zip(*parts, strict=True))
        items = list(joined)
        _refuse_long(chunk, items)
        return items

    def _typed(self, chunk: Chunk, name: str, cells: list[Any]) -> list[Any]:
        metric = self.selection.metric
        if name in self.numeric:
            leave = f"--ignore {name!r} leaves the column out"
            advice = f"{metric} takes only numbers; {leave}" if metric in VECTORS else (
                f"mend it, or compare the column as labels with --as-text {name!r}"
            )  # fmt: skip
            return self.reader.convert(chunk, name, cells, advice)
        if name in self.dated:
            cells = dates.as_iso(chunk, name, cells, self.selection.date_formats)
        spelled = texts(cells)
        _refuse_long(chunk, spelled, what="cell")
        if metric not in RECORDS:
            return list(map(_undecimal, cells)) if chunk.typed else cells
        # One string for each value, not for each row.
        shared: dict[str, Any] = {cell: cell or None for cell in set(spelled)}
        if name in self.selection.as_boolean:
            shared |= {
                cell: _BOOLEANS[cell.lower()] for cell in shared if cell.lower() in _BOOLEANS
            }
        return list(map(shared.__getitem__, spelled))

    def _weights(self, chunk: Chunk, rows: np.ndarray) -> np.ndarray:
        name = self.selection.weight
        if name is None:
            return np.ones(len(rows), np.int64)
        cells, counts = column_of(chunk, name), []
        for row in rows.tolist():
            try:
                counts.append(numbers.weight(cells[row], self.selection.decimal))
            except ValueError as problem:
                raise numbers.cell_error(chunk, row, name, cells[row], problem) from None
        return np.array(counts, np.int64)


def _gaps(events: list[list[str]], starts: list[int]) -> list[int]:
    """The blank lines between events. Those inside one belong to it."""
    gaps = []
    for event, start in zip(events, starts, strict=True):
        end = len(event)
        while end and not event[end - 1].strip():
            end -= 1
            gaps.append(start + end)
    return gaps


def _join(cells: Iterable[str]) -> str:
    return " ".join(filter(None, cells))


def _sequence(cell: Any, metric: str) -> Any:
    """A list in a cell is a vector, a set or a sequence of tokens."""
    if cell in ("", ()):
        return None
    elements = cell if isinstance(cell, tuple) else (cell,)
    return frozenset(elements) if metric == "jaccard" else elements


def _refuse_long(
    chunk: Chunk, items: Sequence[Any], rows: Any = None, what: str = "item", advice: str = ""
) -> None:
    if max(map(len, items), default=0) > MAX_ITEM:
        at = next(at for at, item in enumerate(items) if len(item) > MAX_ITEM)
        message = f"the {what} is {len(items[at]):,} characters long; the limit is {MAX_ITEM:,}"
        raise chunk.error(at if rows is None else rows[at], message + advice)
