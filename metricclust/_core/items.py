"""Turning what users hand over (lists, generators, arrays, columns, frames) into a list."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, ClassVar

import numpy as np

from metricclust._core.errors import InputError, ItemError

_SLICE = 1 << 12


class Row(tuple[Any, ...]):
    """A row of a table: a tuple that also answers to its column names."""

    __slots__ = ()
    columns: ClassVar[tuple[str, ...]] = ()

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, str):
            if at not in self.columns:
                raise KeyError(at)
            at = self.columns.index(at)
        return super().__getitem__(at)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_row, (self.columns, tuple(self))


class Fields(dict[str, Any]):
    """A record that holds only the fields that it has. It is never changed, so it has a hash."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __missing__(self, name: str) -> None:
        return None


@cache
def row_type(columns: tuple[str, ...]) -> type[Row]:
    """The class of rows with these columns; the names are stored once, not in every row."""
    return type("Row", (Row,), {"__slots__": (), "columns": columns})


def _rebuild_row(columns: tuple[str, ...], values: tuple[Any, ...]) -> Row:
    return row_type(columns)(values)


def iter_items(items: Iterable[Any]) -> Iterator[Any]:
    """The items one by one: a frame gives `Row`s, a string array gives `str`s."""
    frame: Any = items
    if hasattr(frame, "column_names") and hasattr(frame, "to_pylist"):  # An Arrow table.
        columns = (column.to_pylist() for column in frame.columns)
        return map(row_type(tuple(frame.column_names)), zip(*columns, strict=True))
    if hasattr(frame, "to_pylist"):
        return iter(frame.to_pylist())
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"items must be a collection of items, not a {type(items).__name__}")
    if hasattr(frame, "tocsr"):  # Not every sparse format gives its rows.
        return iter(frame.tocsr())
    if hasattr(frame, "columns"):
        row = row_type(tuple(map(str, frame.columns)))
        if hasattr(frame, "iter_rows"):
            return map(row, frame.iter_rows())
        if hasattr(frame, "itertuples"):
            return map(row, frame.itertuples(index=False, name=None))
    if isinstance(items, np.ndarray):
        if items.ndim > 1 and np.any(getattr(items, "mask", False)):
            return iter(items.tolist())  # A masked value becomes None.
        if items.ndim > 1:  # A view would change with the array, and keep all of it alive.
            return map(np.array, np.asarray(items))
        if items.dtype.names:
            columns = (iter_items(items[name]) for name in items.dtype.names)
            return map(row_type(items.dtype.names), zip(*columns, strict=True))
        return iter(items if items.dtype.kind in "mM" else items.tolist())
    return iter(frame.to_list() if hasattr(frame, "to_list") else items)


def categories(frame: Any) -> dict[str, tuple[Any, ...] | None]:
    """A frame's categorical columns, each with its values in order if it is ordered."""
    found: dict[str, tuple[Any, ...] | None] = {}
    if hasattr(frame, "column_names") and hasattr(frame, "to_pylist"):
        for name, column in zip(frame.column_names, frame.columns, strict=True):
            if hasattr(column.type, "ordered"):
                values = column.combine_chunks().dictionary.to_pylist()
                found[name] = tuple(values) if column.type.ordered else None
    elif hasattr(frame, "columns") and hasattr(frame, "dtypes"):
        for name, kind in zip(frame.columns, frame.dtypes, strict=True):
            # Polars' Enum is always in order.
            if getattr(kind, "ordered", False) or type(kind).__name__ == "Enum":
                found[str(name)] = tuple(kind.categories)
            elif hasattr(kind, "ordered"):
                found[str(name)] = None
    return found


def paced(values: Sequence[Any]) -> Iterator[Any]:
    """For a loop in C over millions of values: between slices, Python can hear Ctrl-C."""
    if len(values) <= _SLICE:
        return iter(values)
    return chain.from_iterable(values[at : at + _SLICE] for at in range(0, len(values), _SLICE))


@contextmanager
def without_collections() -> Iterator[None]:
    """For a block that makes many objects and no cycles. Looking for those would take a fifth of
    its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def is_missing(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def aligned(items: list[Any], columns: tuple[str, ...]) -> list[Any]:
    """Rows that have just these columns, in this order."""
    own = items[0].columns if items and isinstance(items[0], Row) else ()
    if own == columns or sorted(own) != sorted(columns):
        return items
    row = row_type(columns)
    return [row(map(it.__getitem__, columns)) if len(it) == len(own) else it for it in items]


def lone_cell(item: Any) -> Any:
    """A frame of one column of text is a list of strings."""
    return (
        item[0] if isinstance(item, Row) and len(item) == 1 and isinstance(item[0], str) else item
    )


def as_items(items: Iterable[Any], start: int = 0) -> list[Any]:
    """The items as a new list, none of them missing. `start` is the first one's position."""
    listed: list[Any] = []
    kinds, coming = set[type](), iter_items(items)
    while some := list(islice(coming, _SLICE)):  # Each is looked at while it is in the cache.
        kinds.update(map(type, some))
        listed += some
    if not all(issubclass(kind, str | bytes | tuple | np.ndarray) for kind in kinds):
        for position, item in enumerate(listed, start):
            if is_missing(item):
                raise ItemError(item, "is missing: drop it or fill it in", position)
    return listed
