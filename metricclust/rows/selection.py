"""From the rows of a file to the items that a metric takes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.items import Fields, row_type
from metricclust._core.texts import Texts, expression
from metricclust._core.wording import argument
from metricclust.formats import opening
from metricclust.io import numbers
from metricclust.io.cells import is_number, text, texts
from metricclust.io.chunk import LINE, Chunk, taken, undecimal
from metricclust.io.column_dates import Dates
from metricclust.io.readers.jsonl import JsonChunk
from metricclust.io.schema import Type
from metricclust.metrics.protocol import Kind
from metricclust.rows.batch import Batch

#: The most characters in an item.
MAX_ITEM = 1_000_000

#: For these kinds of item, several columns are joined into one text.
JOINED = ("text", "sequence", "set", "event")
#: What `show` and a metric's rules call the file of a row, unless a column has that name.
FILE = "file"
_BLANK = expression(r"^\s*\Z")
_BOOLEANS = {"true": True, "false": False}
#: How a table spells a bit, in lower case.
BITS = {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "false": 0, "true": 1}


@attrs.frozen
class Selector:
    """Makes batches, once a survey has found the columns of an item and what they hold."""

    takes: Kind
    columns: tuple[str, ...]
    types: dict[str, Type]
    weight_column: str | None
    #: Otherwise it is a model's column, and the rows of a file that lacks it count once.
    needs_weights: bool = attrs.field(default=True, kw_only=True)
    sparse: bool
    numbers: numbers.NumberColumn
    dates: Dates
    #: Those of `columns` that the name of the file fills.
    own_file: tuple[str, ...] = ()

    def __call__(self, chunk: Chunk) -> Batch:
        if chunk.heads is None:
            items = self._items(chunk)
            rows = item_of = np.arange(len(items))
        else:
            items, rows, item_of = _events(chunk, chunk.heads)
        if chunk.vectors is None and not (filled := _are_filled(items)).all():
            item_of = np.append(np.where(filled, np.cumsum(filled) - 1, -1), -1)[item_of]
            items, rows = taken(items, np.flatnonzero(filled)), rows[filled]
        return Batch(chunk, items, self._weights(chunk, rows), rows, item_of)

    def parts(self, chunk: Chunk) -> Iterator[tuple[str, Sequence[int], Chunk]]:
        """Each column, the rows that may have a cell in it, and a chunk of those rows."""
        if self.sparse and isinstance(chunk, JsonChunk):
            wanted = set(self.columns)
            return (part for part in chunk.by_field() if part[0] in wanted)
        return ((name, range(len(chunk.lines)), chunk) for name in self.columns)

    def _items(self, chunk: Chunk) -> Sequence[Any]:
        """One item a row; None or "" for a row with nothing to compare."""
        if chunk.vectors is not None:
            return _vectors(chunk.file, chunk.vectors, self.takes)
        if not self.columns:
            return list(map(text, chunk.records()))
        if self.sparse:
            return self._sparse_items(chunk)
        columns = [
            [chunk.table] * len(chunk.lines) if name in self.own_file else chunk.cleaned(name)
            for name in self.columns
        ]
        lone, kinds = len(columns) == 1, set(map(self.types.get, self.columns))
        of_texts = isinstance(columns[0], Texts)
        listing = lone and not of_texts and any(isinstance(cell, tuple) for cell in columns[0])
        if listing and self.takes not in ("text", "event"):
            _refuse_long(chunk, [cell if isinstance(cell, tuple) else "" for cell in columns[0]])
            return [_sequence(cell, self.takes) for cell in columns[0]]
        if self.takes == "set" and not lone and {"boolean", "number"} >= kinds:
            return _rows_of_bits(chunk, self.columns, columns)
        if self.takes in JOINED or (self.takes == "labels" and lone):
            parts = list(map(texts, columns))
            items = parts[0] if lone else list(map(_join, zip(*parts, strict=True)))
            _refuse_long(chunk, items)
            return items
        columns = [self._typed(chunk, *each) for each in zip(self.columns, columns, strict=True)]
        if lone and self.takes == "any":
            return columns[0]
        row, empty = row_type(self.columns), {None, ""}
        return [
            None if empty.issuperset(cells) else row(cells) for cells in zip(*columns, strict=True)
        ]

    def _sparse_items(self, chunk: Chunk) -> list[Any]:
        records = [Fields() for _ in chunk.lines]
        for name, rows, part in sorted(self.parts(chunk), key=lambda part: part[0]):
            for row, cell in zip(rows, self._typed(part, name, part.cleaned(name)), strict=True):
                if cell not in (None, ""):
                    records[row][name] = cell
        if self.takes in JOINED:
            return [_join(map(text, record.values())) for record in records]
        return [record or None for record in records]

    def _typed(self, chunk: Chunk, name: str, cells: Sequence[Any]) -> list[Any]:
        cells = cells if isinstance(cells, list) else list(cells)
        kind = self.types.get(name)
        if kind == "number":
            advice = f"mend it, or compare the column as labels with {argument('as_text', name)}"
            if self.takes == "vector":
                advice = f"a vector holds only numbers; {argument('ignore', name)} leaves it out"
            return self.numbers.convert(chunk, name, cells, advice)
        if kind == "date":
            cells = self.dates.convert(chunk, name, cells)
        spelled = texts(cells)
        _refuse_long(chunk, spelled, what="cell")
        if self.takes == "any":
            return list(map(undecimal, cells)) if chunk.typed else cells
        # One string for each value, not for each row.
        shared: dict[str, Any] = {cell: cell or None for cell in set(spelled)}
        if kind == "boolean":
            shared = {cell: _BOOLEANS.get(cell.lower(), cell or None) for cell in shared}
        return list(map(shared.__getitem__, spelled))

    def _weights(self, chunk: Chunk, rows: np.ndarray) -> np.ndarray:
        name = self.weight_column
        if name is None or not (self.needs_weights or chunk.has(name)):
            name = chunk.weights
        if name is None:
            return np.ones(len(rows), np.int64)
        cells, counts, usual = list(chunk.cleaned(name)), [], self.numbers.usual_mark(chunk, name)
        for row in rows.tolist():
            try:
                counts.append(numbers.weight(cells[row], self.numbers.decimal, usual))
            except ValueError as problem:
                raise chunk.cell_error(row, name, cells[row], problem) from None
        return np.array(counts, np.int64)


def _are_filled(items: Sequence[Any]) -> np.ndarray:
    if isinstance(items, Texts):
        return items.lengths() > 0
    if all(items):  # A quick test, which 0 fails too.
        return np.ones(len(items), bool)
    return np.array([item is not None and item != "" for item in items], bool)


def _events(chunk: Chunk, heads: np.ndarray) -> tuple[Texts, np.ndarray, np.ndarray]:
    """The text and the first line of each event, and the event of each line.

    Blank lines inside an event belong to it, but not those after it.
    """
    lines, opens = Texts.of(chunk.cells(LINE) or ()), heads == np.arange(len(heads))
    (starts,) = np.nonzero(opens)
    items, event_of = lines.only(starts), (np.cumsum(opens) - 1)[heads]
    if len(starts) < len(heads):
        is_long = np.bincount(event_of) > 1
        (rows,) = np.nonzero(is_long[event_of])
        rows = rows[np.argsort(event_of[rows], kind="stable")]
        own = lines.take(rows)
        items = items.put(np.flatnonzero(is_long), own.joined(np.flatnonzero(opens[rows]), "\n"))
        blank, lasts = own.matches(_BLANK), np.zeros(len(starts), np.int64)
        lasts[event_of[rows[~blank]]] = rows[~blank]
        event_of[rows[blank & (rows > lasts[event_of[rows]])]] = -1
    items = items.cleaned()
    opening.carry(lines, starts, items)
    advice = f"; {argument('record_start')} says where events start"
    _refuse_long(chunk, items, starts, "event", advice)
    return items, starts, event_of


def _join(cells: Iterable[str]) -> str:
    return " ".join(filter(None, cells))


def _vectors(file: str, rows: np.ndarray, takes: Kind) -> list[Any]:
    if takes in ("text", "event") or (takes == "sequence" and rows.dtype.kind == "f"):
        advice = f"{argument('metric', 'cosine')} or {argument('metric', 'euclidean')}"
        raise InputError(f"{file} holds vectors, and this metric takes text; try {advice}")
    return list(rows)


def _rows_of_bits(
    chunk: Chunk, names: tuple[str, ...], columns: Sequence[Sequence[Any]]
) -> list[Any]:
    bits = [[BITS.get(cell.lower()) for cell in texts(column)] for column in columns]
    for name, cells, found in zip(names, columns, bits, strict=True):
        if None in found:
            row = found.index(None)
            advice = f"turn counts into bits, or join the cells with {argument('as_text', name)}"
            problem = f"is not 0 or 1, as a column of a set must be; {advice}"
            raise chunk.cell_error(row, name, cells[row], problem)
    return list(map(row_type(names), zip(*bits, strict=True)))


def _sequence(cell: Any, takes: Kind) -> Any:
    """A list in a cell is a vector, a set or a sequence of tokens."""
    if cell in ("", ()):
        return None
    elements = cell if isinstance(cell, tuple) else (undecimal(cell),)
    if takes != "set":
        return tuple(elements)
    # Numbers may be a row of bits or of counts, which the metric can tell only from the row.
    members = frozenset(elements)
    repeats = len(members) < len(elements) and all(map(is_number, members))
    return tuple(elements) if repeats or members <= {0, 1} else members


def _refuse_long(
    chunk: Chunk, items: Sequence[Any], rows: Any = None, what: str = "item", advice: str = ""
) -> None:
    lengths = items.lengths() if isinstance(items, Texts) else list(map(len, items))
    if np.max(lengths, initial=0) > MAX_ITEM:
        at = next(at for at, item in enumerate(items) if len(item) > MAX_ITEM)
        message = f"the {what} is {len(items[at]):,} characters long; the limit is {MAX_ITEM:,}"
        raise chunk.error(at if rows is None else rows[at], message + advice)
