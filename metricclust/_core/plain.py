"""Plain data to JSON and back, with the types that JSON lacks written as {"$type": content}."""

import base64
import datetime
import decimal
import math
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from metricclust._core.errors import ModelError, show
from metricclust._core.items import Fields, Row, is_missing, row_type
from metricclust._core.keys import NAN, one_nan

_AS_TEXT: dict[str, tuple[type, Any]] = {
    "$datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "$date": (datetime.date, datetime.date.fromisoformat),
    "$time": (datetime.time, datetime.time.fromisoformat),
    "$decimal": (decimal.Decimal, decimal.Decimal),
}


def to_json(value: Any, exact: bool = True) -> Any:
    """Without `exact`, a value may come back as a plainer one that reads the same."""
    kind = type(value)
    if kind in (str, int, bool) or value is None:
        return value
    inner = partial(to_json, exact=exact)
    if kind is float or value is NAN:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if kind is list:
        return list(map(inner, value))
    if kind is tuple:
        return {"$tuple": inner(list(value))}
    if kind in (set, frozenset):
        return {f"${kind.__name__}": sorted(map(inner, value), key=repr)}
    if kind is bytes:
        return {"$bytes": base64.b64encode(value).decode()}
    if kind in (dict, Fields):
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: inner(each) for key, each in value.items()}
        return {"$dict": [inner(list(pair)) for pair in value.items()]}
    if isinstance(value, Row):
        return {"$row": [list(value.columns), inner(list(value))]}
    if kind is np.ndarray and value.dtype.kind in "biufUO":
        return {"$array": [value.dtype.str, inner(value.tolist())]}
    if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
        return inner(value.item())
    if not exact and is_missing(value):
        return None
    # Text holds an offset, but not a zone's rules for summer time.
    fixed = isinstance(getattr(value, "tzinfo", None), datetime.timezone | None)
    for tag, (textual, _) in _AS_TEXT.items():
        if (kind is textual and fixed) or (not exact and isinstance(value, textual)):
            return {tag: str(value)}
    if exact:
        raise ModelError(
            f"cannot save {show(value)}: it is not plain data. Give your metric `encode` and "
            "`decode`, which turn an item into strings, numbers, lists and dicts, and back"
        )
    if isinstance(value, str) or not isinstance(value, Collection):
        return str(value)
    return inner(dict(value) if isinstance(value, Mapping) else tuple(value))


_READERS: dict[str, Any] = {
    "$float": lambda text: one_nan(float(text)),
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$bytes": base64.b64decode,
    "$dict": dict,
    "$row": lambda row: row_type(tuple(row[0]))(row[1]),
    "$array": lambda array: np.array(array[1], array[0]),
    **{tag: read for tag, (_, read) in _AS_TEXT.items()},
}


def from_json(data: Any) -> Any:
    if isinstance(data, list):
        return [from_json(each) for each in data]
    if not isinstance(data, dict):
        return data
    if len(data) == 1 and (tag := next(iter(data))).startswith("$"):
        return _READERS[tag](from_json(data[tag]))
    return {key: from_json(each) for key, each in data.items()}
