"""Plain data to JSON and back, with the types that JSON lacks written as {"$type": content}."""

import base64
import datetime
import decimal
import math
from typing import Any

import numpy as np

from metricclust.errors import ModelError, show
from metricclust.items import Row, is_missing, row_type

_AS_TEXT: dict[str, tuple[type, Any]] = {
    "$datetime": (datetime.datetime, datetime.datetime.fromisoformat),
    "$date": (datetime.date, datetime.date.fromisoformat),
    "$time": (datetime.time, datetime.time.fromisoformat),
    "$decimal": (decimal.Decimal, decimal.Decimal),
}


def to_json(value: Any) -> Any:
    kind = type(value)
    if kind in (str, int, bool) or value is None:
        return value
    if kind is float:
        return value if math.isfinite(value) else {"$float": repr(value)}
    if kind is list:
        return [to_json(each) for each in value]
    if kind is tuple:
        return {"$tuple": to_json(list(value))}
    if kind in (set, frozenset):
        return {f"${kind.__name__}": sorted(map(to_json, value), key=repr)}
    if kind is bytes:
        return {"$bytes": base64.b64encode(value).decode()}
    if kind is dict:
        if all(type(key) is str and not key.startswith("$") for key in value):
            return {key: to_json(each) for key, each in value.items()}
        return {"$dict": [to_json(list(pair)) for pair in value.items()]}
    if isinstance(value, Row):
        return {"$row": [list(value.columns), to_json(list(value))]}
    if kind is np.ndarray and value.dtype.kind in "biufUO":
        return {"$array": [value.dtype.str, to_json(value.tolist())]}
    if isinstance(value, np.generic):
        return to_json(value.item())
    if is_missing(value):
        return None
    for tag, (textual, _) in _AS_TEXT.items():
        if isinstance(value, textual):
            return {tag: str(value)}
    raise ModelError(
        f"cannot save {show(value)}: a {kind.__name__} is not plain data. Give the metric "
        "`encode` and `decode`, which turn one into strings, numbers, lists and dicts, and back"
    )


_READERS: dict[str, Any] = {
    "$float": float,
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
