"""Reading records: rows, dicts and arrays become plain cells under one list of columns."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import compress, repeat
from numbers import Integral, Real
from operator import eq
from typing import Any

import numpy as np

from metricclust._core.errors import ItemError, ModelError, show
from metricclust._core.items import Row, is_missing, row_type
from metricclust._core.plain import to_json

#: Larger numbers count as labels, like the infinities. Below it no range can overflow.
LARGEST = 1e150

_PLAIN = frozenset({str, bytes, int, float, bool, type(None)})
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

#: A record's column names (none if it has only positions), and its cells.
Form = tuple[tuple[str, ...], Sequence[Any]]


def fold(items: Sequence[Any], wanted: str) -> list[Form]:
    """The form of each record. A row that is plain already is shared, not copied."""
    forms: list[Form] = []
    known: dict[tuple[Any, ...], tuple[str, ...]] = {}
    for item in items:
        names, values = _split(item, wanted)
        if names not in known:
            known[names] = tuple(map(str, names))
            if len(set(known[names])) < len(names):
                raise ItemError(item, f"has two columns of one name, among {show(known[names])}")
        # Only NaN differs from itself.
        if not (_PLAIN.issuperset(map(type, values)) and all(map(eq, values, values))):
            try:
                values = type(values)(map(cell, values))
            except TypeError as error:
                raise ItemError(item, str(error)) from None
        forms.append((known[names], values))
    return forms


def storable(record: Any) -> Any:
    """A record that a model file cannot hold as it is, it holds as a metric reads it."""
    with suppress(ModelError):
        to_json(record)
        return record
    ((names, values),) = fold([record], "a record")
    if isinstance(record, Mapping):
        return dict(zip(names, values, strict=True))
    return row_type(names)(values) if names else tuple(values)


def _split(item: Any, wanted: str) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    if isinstance(item, Row):
        return item.columns, item
    if isinstance(item, Mapping):
        return tuple(item), tuple(item.values())
    if isinstance(item, np.void) and item.dtype.names:
        return item.dtype.names, tuple(item[name] for name in item.dtype.names)
    if isinstance(item, np.ndarray) and item.ndim == 1:
        # `tolist` is quicker, but would turn times into bare integers.
        return (), tuple(item if item.dtype.kind in "mM" else item.tolist())
    if hasattr(item, "to_dict") and getattr(item, "ndim", 0) == 1:  # A row of a pandas frame.
        return tuple(item.keys()), tuple(item)
    if isinstance(item, Sequence) and not isinstance(item, str | bytes):
        return getattr(item, "_fields", ()), tuple(item)
    raise ItemError(item, f"is not {wanted}")


def cell(value: Any) -> Any:
    """A value as plain data: None if it is missing, and a date as ISO 8601 text."""
    if type(value) in _PLAIN:
        return value if value == value else None
    if is_missing(value):
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return cell(value.astype(f"{value.dtype.kind}8[us]").item())
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return cell(float(value))
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, Set):
        return frozenset(map(cell, value))
    if isinstance(value, Mapping):
        return frozenset(map(cell, value.items()))
    if isinstance(value, tuple | list | np.ndarray):
        return tuple(map(cell, value))
    if type(value).__repr__ is object.__repr__ and type(value).__str__ is object.__str__:
        raise TypeError(f"holds a {type(value).__name__}, which has no value to compare")
    return str(value)


def number(value: Any) -> float | None:
    """Where a cell lies on a line, if it is a number or a date (in seconds; UTC unless it says)."""
    if isinstance(value, int | float):
        return float(value) if abs(value) < LARGEST else None
    if isinstance(value, str) and _ISO_DATE.match(value):
        with suppress(ValueError):
            moment = datetime.fromisoformat(value)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def numbers(values: Collection[Any]) -> np.ndarray:
    """`number` of each, with NaN for None."""
    is_float = np.fromiter(map(isinstance, values, repeat(float)), bool, len(values))
    found = np.empty(len(values))
    found[is_float] = list(compress(values, is_float.tolist()))
    found[~is_float] = list(map(number, compress(values, (~is_float).tolist())))
    return np.where(abs(found) < LARGEST, found, np.nan)


def numbered(width: int) -> tuple[str, ...]:
    """The names of columns that have only positions."""
    return tuple(map(str, range(width)))


def learn_columns(forms: Sequence[Form], counts: np.ndarray) -> tuple[str, ...]:
    """The columns of the commonest layout, then any other names in alphabetical order."""
    layouts: Counter[tuple[tuple[str, ...], int]] = Counter()
    for (names, values), count in zip(forms, counts.tolist(), strict=True):
        layouts[names, len(values)] += count
    names, width = max(layouts, key=lambda it: (bool(it[0]), layouts[it], it), default=((), 0))
    others = {name for layout, _ in layouts for name in layout}.difference(names)
    return (*names, *sorted(others)) if names else numbered(width)


def present(
    form: Form, position: int, places: Mapping[str, int], ignored: Set[str]
) -> tuple[tuple[int, Any], ...]:
    """The cells that are not missing, each with the place of its column, in that order."""
    names, values = form
    if unknown := [name for name in names if name not in places and name not in ignored]:
        reason = f"has the column {min(unknown)!r}, which the fitted data did not"
        raise ItemError(values, reason, position)
    if len(names) != len(values):
        raise ItemError(values, "has no names for its columns, as the fitted data had", position)
    cells = zip(names, values, strict=True)
    return tuple(sorted((places[n], v) for n, v in cells if v is not None and n not in ignored))


def align(
    form: Form, position: int, columns: tuple[str, ...], ignored: Set[str]
) -> tuple[Any, ...]:
    """One cell per column. A dict may leave columns out, and those cells are missing."""
    names, values = form
    if not values:
        return (None,) * len(columns)
    if not names and len(values) != len(columns):
        reason = f"has {len(values)} values, but there are {len(columns)} columns"
        raise ItemError(values, reason, position)
    if (not names or names == columns) and not ignored:
        return tuple(values)
    cells = dict(zip(names or columns, values, strict=True))
    if unknown := cells.keys() - ignored - set(columns):
        reason = f"has the column {min(unknown)!r}, which the fitted data did not"
        raise ItemError(values, reason, position)
    if isinstance(values, Row) and (absent := set(columns) - ignored - cells.keys()):
        reason = f"lacks the column {min(absent)!r}, which the fitted data had"
        raise ItemError(values, reason, position)
    return tuple([None if name in ignored else cells.get(name) for name in columns])
