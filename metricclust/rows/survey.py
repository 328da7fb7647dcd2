"""A look at all rows before any becomes an item: which columns there are, and what they hold."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs

from metricclust._core.columns import find, is_sparse, label, listed, no_column
from metricclust._core.errors import InputError
from metricclust._core.wording import argument
from metricclust.io import numbers
from metricclust.io.cells import text, texts
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.column_dates import Dates
from metricclust.io.options import Reading
from metricclust.io.readers.grid import watch_column
from metricclust.io.readers.jsonl import JsonChunk
from metricclust.io.schema import Schema, Type
from metricclust.metrics.protocol import Kind
from metricclust.rows.selection import BITS, FILE, JOINED, Selector

#: Starts a pass over the input.
Pass = Callable[[], Iterable[Chunk]]

_COUNT = re.compile(r"\d+(?:[.,]\d+)?")
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


def needs_its_columns(known: Schema, takes: Kind) -> bool:
    """The model's items are rows, for which no other columns can stand in."""
    return takes not in JOINED and len(known.columns) > (takes not in ("record", "row"))


def selector(reading: Reading, takes: Kind, known: Schema, first: Chunk, rows: Pass) -> Selector:
    """`known` is what a model says. Only JSON without named fields, weights, and columns that may
    hold numbers take a pass."""
    weight = reading.weight_column or known.weight_column
    columns, sparse = _models_columns(reading, takes, known, first), known.sparse
    if not columns and first.vectors is None:
        columns, sparse = _picked(attrs.evolve(reading, weight_column=weight), takes, first, rows)
    columns += tuple(name for name in reading.needed if not find(name, columns))
    own_file = tuple(n for n in reading.needed if label(n) == FILE and not first.has(n))
    # A lone column may have another name than the model's had.
    theirs = known.columns or (LINE,)
    names = dict(zip(theirs, columns, strict=True)) if len(theirs) == len(columns) else {}
    types = {names[name]: kind for name, kind in known.types.items() if name in names}
    units = {names[name]: unit for name, unit in known.units.items() if name in names}
    _add_stated_types(types, reading, takes, columns)
    if not (known.columns or sparse) and not reading.as_text and _are_bits(first, columns, takes):
        types |= dict.fromkeys(columns, "boolean")

    reader = numbers.NumberColumn(reading.decimal, known.decimal, units)
    dates = Dates(reading.date_format or known.date_format, known.day_first)
    made = Selector(takes, columns, types, weight, sparse, reader, dates, own_file=own_file)
    made = attrs.evolve(made, needs_weights=reading.weight_column is not None)
    free = {name for name in columns if name not in types and takes == "record"}
    surveyed = free | {name for name, kind in types.items() if kind in ("number", "date")}
    last_chunks = {}
    for chunk in rows() if surveyed or weight else ():
        for name, _, part in made.parts(chunk):
            if name in surveyed:
                cells = list(part.cleaned(name))
                # Only a format that the user gave makes dates of plain numbers.
                if not reader.survey(part, name, cells) or dates.formats:
                    dates.survey(part, name, cells)
        if len(chunk.lines):
            last_chunks[chunk.table] = chunk if _ends_in_total(chunk) else None
    for name in filter(free.__contains__, columns):
        dated = name in dates.columns
        types[name] = "date" if dated else "number" if reader.holds_numbers(name) else "text"
    for last in filter(None, last_chunks.values()):
        _refuse_totals(last, made, rows)
    return made


def _models_columns(reading: Reading, takes: Kind, known: Schema, first: Chunk) -> tuple[str, ...]:
    """The model's columns, unless this file has its items elsewhere."""
    theirs, given = set(map(label, known.columns)), set(map(label, reading.columns))
    if not theirs or first.vectors is not None:
        return ()
    if not (needs_its_columns(known, takes) or all(map(first.has, known.columns))):
        if given and given.isdisjoint(theirs):
            return ()
        unnamed = not given and (reading.ignore or len(first.fields()) == 1)
        if unnamed and not any(map(first.has, known.columns)):
            return ()
    ignored = any(find(name, known.columns) for name in reading.ignore)
    if ignored or (given and given | set(map(label, reading.needed)) != theirs):
        option = argument("ignore" if ignored else "columns")
        compared = listed(known.columns).replace("columns", "columns to compare", 1)
        raise InputError(f"{first.table}: {compared}; leave {option} out")
    return known.columns


def _picked(
    reading: Reading, takes: Kind, first: Chunk, rows: Pass
) -> tuple[tuple[str, ...], bool]:
    """The columns of an item, out of those that the files have, and whether they are sparse."""
    fields, sparse = first.fields(), False
    if (
        isinstance(first, JsonChunk)
        and takes == "event"
        and not (reading.columns or reading.ignore)
    ):
        return (), False  # Each record is an event.
    if reading.uneven:
        fields = _fields_of_all(rows)
        for name in (*reading.columns, *reading.ignore):
            if not any(f"{label(it)}.".startswith(f"{label(name)}.") for it in fields):
                raise no_column("the input", name, fields)
    elif isinstance(first, JsonChunk) and not reading.columns:
        seen, n_rows, n_cells = set(), 0, 0
        for chunk in rows():
            seen.update(chunk.fields())
            n_rows, n_cells = n_rows + len(chunk.lines), n_cells + chunk.n_cells()
        fields, sparse = sorted(seen), takes != "vector" and is_sparse(len(seen), n_rows, n_cells)
    aside = *reading.ignore, reading.weight_column, None if reading.columns else reading.id
    dropped = {label(name) for name in aside if name}
    # Dropping an object drops the fields inside it.
    inside = tuple(f"{name}." for name in dropped - set(map(label, fields)))
    kept = [
        name
        for name in reading.columns or fields
        if label(name) not in dropped and not label(name).startswith(inside)
    ]
    if not kept:
        raise InputError(f"{first.table}: no column is left to compare")
    joined = takes in JOINED and len(kept) > 1 and (sparse or not _are_bits(first, kept, takes))
    if joined and not (reading.columns or reading.ignore):
        option = watch_column() if reading.watchlist else argument("columns")
        advice = f"pick the ones to compare with {option}"
        raise InputError(f"{first.table} has several columns: {advice}; {listed(fields)}")
    return tuple(kept), sparse


def _fields_of_all(rows: Pass) -> list[str]:
    """Each once, as early as any file has it, so that the order of the files changes nothing."""
    headers = {
        tuple(sorted(chunk.fields()) if isinstance(chunk, JsonChunk) else chunk.fields())
        for chunk in rows()
    }
    found: dict[str, str] = {}
    for _, name in sorted(pair for header in headers for pair in enumerate(header)):
        found.setdefault(label(name), name)
    return list(found.values())


def _add_stated_types(
    types: dict[str, Type], reading: Reading, takes: Kind, columns: tuple[str, ...]
) -> None:
    if takes == "vector":
        types |= dict.fromkeys(columns, "number")
    if takes == "vector" or takes in JOINED:
        return
    stated: dict[Type, tuple[str, ...]] = {"number": reading.as_number, "text": reading.as_text}
    for kind, names in stated.items():
        for name in filter(None, (find(name, columns) for name in names)):
            if (types.setdefault(name, kind) == "number") != (kind == "number"):
                problem = f"the column {name!r} is read as {types[name]}"
                raise InputError(f"{problem}; leave {argument(f'as_{kind}', name)} out")


def _are_bits(first: Chunk, columns: Sequence[str], takes: Kind) -> bool:
    """Several columns of zeros and ones say which members each set has. Other numbers are
    taken so too, and then refused: as text, counts would be clustered by their spelling."""
    if takes != "set" or len(columns) < 2 or not first.lines:
        return False
    cells = (cell for name in columns for cell in set(texts(first.cleaned(name))))
    return all(not cell or cell.lower() in BITS or _COUNT.fullmatch(cell) for cell in cells)


def _ends_in_total(chunk: Chunk) -> bool:
    cells = (text(chunk.columns[name][-1]).strip() for name in chunk.columns)
    return bool(_TOTAL.fullmatch(next(filter(None, cells), "")))


def _refuse_totals(last: Chunk, made: Selector, rows: Pass) -> None:
    """A last row that says "Total" may be data. Not if it is the sum of the others."""
    numeric = sorted(name for name, kind in made.types.items() if kind == "number")

    def values(chunk: Chunk, name: str) -> list[float]:
        if name not in numeric:
            return [_weight(cell, made.numbers.decimal) for cell in chunk.cleaned(name)]
        advice = f"delete a row of totals, and leave a column of text out with {argument('ignore')}"
        return [
            n or 0 for n in made.numbers.convert(chunk, name, list(chunk.cleaned(name)), advice)
        ]

    sums = dict.fromkeys(filter(None, [*numeric, made.weight_column]), 0.0)
    for chunk in rows():
        for name in sums if chunk.table == last.table else ():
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
