"""Evidence from items in memory and on Dask."""

from collections.abc import Mapping, Sequence, Set
from datetime import date
from functools import partial
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np

from metricclust._core.items import Row, categories, is_missing, iter_items
from metricclust.auto.evidence import Observed


def examine(given: Any, seen: Observed, in_units: bool) -> None:
    if hasattr(given, "tocsr"):
        seen.kinds.add("sparse")
    elif (
        isinstance(given, np.ndarray) and given.dtype.kind in "biufc" and not np.ma.is_masked(given)
    ):
        seen.kinds.add("numbers")
    elif len(found := categories(given)) and len(getattr(given, "columns", ())) > 1:
        seen.kinds.add("table")
    else:
        items = list(iter_items(given))
        if items and isinstance(items[0], Row | np.ndarray) and np.shape(items[0]) == (1,):
            items = (
                items if found and not isinstance(items[0][0], str) else [row[0] for row in items]
            )
        of_items(items, seen, in_units, labels=bool(found))


def of_items(items: Sequence[Any], seen: Observed, in_units: bool, labels: bool = False) -> None:
    kinds = set(map(type, items))
    if any(issubclass(kind, str) for kind in kinds):
        seen.add(items if kinds == {str} else [item for item in items if isinstance(item, str)])
    elif any(issubclass(kind, Set) for kind in kinds):
        seen.kinds.add("sets")
    elif labels or any(issubclass(kind, Mapping) for kind in kinds):
        seen.kinds.add("table")
    elif any(hasattr(kind, "tocsr") for kind in kinds):
        seen.kinds.add("sparse")
    elif rows := [item for item in items if isinstance(item, tuple | list | np.ndarray)]:
        seen.kinds.add(_of_rows(rows, in_units))
    elif any(issubclass(kind, Number) for kind in kinds):
        seen.kinds.add("numbers")


def _of_rows(rows: list[Any], in_units: bool) -> str:
    named = isinstance(rows[0], Row) or hasattr(rows[0], "_fields")
    if len(set(map(len, rows))) > 1:
        return "sequences"
    if all(isinstance(row, np.ndarray) and row.dtype.kind in "biufc" for row in rows):
        return "numbers"
    kinds = set(map(type, chain.from_iterable(rows)))
    labels = str, bytes, date, type(None)
    if not any(issubclass(kind, labels) or (named and kind is bool) for kind in kinds):
        complete = not any(map(is_missing, chain.from_iterable(rows)))
        return "numbers" if complete or not named else "table"
    tokens = all(issubclass(kind, str) for kind in kinds)
    return "sequences" if tokens and in_units and not named else "table"


def examine_partitions(collection: Any, seen: Observed, in_units: bool, client: Any) -> None:
    import dask

    parts = map(dask.delayed(partial(_of_partition, in_units)), collection.to_delayed())
    for part in dask.compute(*parts, scheduler=client or "sync"):
        seen.absorb(part)


def _of_partition(in_units: bool, rows: Any) -> Observed:
    examine(rows, seen := Observed(), in_units)
    return seen
