"""Arrays, sparse matrices and frames as a `Matrix` or a `PairList`. An array is not copied."""

from collections import Counter
from typing import Any

import numpy as np

from metricclust._core.columns import label
from metricclust._core.errors import InputError, show
from metricclust._core.items import as_items
from metricclust._core.keys import all_keys
from metricclust._core.matrices import DISTANCES, SIMILARITIES, Matrix, PairList
from metricclust._core.text import as_text


def interpret(given: Any, repeats: bool = False) -> Matrix | PairList:
    """With `repeats`, a COO matrix's duplicate entries stay apart; otherwise they add up."""
    if isinstance(given, Matrix | PairList):
        return given
    if hasattr(given, "tocoo"):
        return _of_sparse(given, repeats)
    if hasattr(given, "columns"):
        return _of_frame(given)
    return Matrix(_numbers(given), None, "distances[{}, {}]".format)


def _numbers(given: Any) -> np.ndarray:
    try:
        if np.ma.is_masked(given):
            raise ValueError("some are masked; fill them, or give a sparse matrix")
        array = np.asarray(given)
        return array if array.dtype.kind in "biufc" else np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"distances must be a matrix of numbers: {error}") from None


def _of_sparse(given: Any, repeats: bool) -> PairList:
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise InputError(f"a sparse matrix of distances must be square, not {given.shape}")
    if given.format in ("bsr", "dia"):
        raise InputError(
            f"the format {given.format} cannot tell a distance of 0 from an absent pair; "
            "give a CSR or COO matrix that holds only the known pairs"
        )
    entries = given.tocoo()
    if not (repeats or entries.has_canonical_format):
        (entries := entries.copy()).sum_duplicates()
    left, right = entries.row, entries.col
    ends = left, right, entries.data
    return PairList(given.shape[0], None, *ends, lambda k: f"distances[{left[k]}, {right[k]}]")


def _of_frame(frame: Any) -> Matrix | PairList:
    """Square, with names in its index, its first column or its header; or a, b and distance."""
    if hasattr(frame, "column_names"):  # An Arrow table.
        header, columns = frame.column_names, frame.columns
    else:
        header = list(frame.columns)
        _require_distinct(header)
        columns = [frame[name] for name in header[:3]]
    texts = [len(column) > 0 and isinstance(_first(column), str) for column in columns[:3]]
    named = all(texts[:2]) and (len(header) == 3 or texts == [True, True, False])
    if named or (len(header) == 3 and _are_numbered_pairs(header, columns, len(frame))):
        return _of_pairs(frame, header)
    index = getattr(frame, "index", None)
    down = None if index is None or _are_positions(list(index)) else list(index)
    if len(header) == len(frame) + 1 and down is None:
        down, header = as_items(columns[0]), header[1:]
        frame = frame.select(header) if index is None else frame[header]
    if down is None and index is not None and set(header) == set(index):
        down = None if _are_positions(header) else list(index)  # Only the rows were sorted.
    values = _numbers(frame)
    if values.shape != (len(header), len(header)):
        raise InputError(
            "a frame of distances must be square, or have the three columns a, b and distance; "
            f"this one is {values.shape}"
        )
    unnamed = _are_positions(header) or header == [f"column_{k}" for k in range(len(header))]
    if down is not None and not (unnamed and set(down) != set(header)):
        values = _lined_up(values, down, header)
    names = down if down is not None else None if unnamed else header
    if names is None:
        return interpret(values)
    _require_distinct(names := names if all_keys(names) else list(map(as_text, names)))
    return Matrix(values, names, lambda i, j: f"distances[{show(names[i])}, {show(names[j])}]")


def _first(column: Any) -> Any:
    return np.asarray(column[:1])[0]


def _are_numbered_pairs(header: list[Any], columns: list[Any], n_rows: int) -> bool:
    """Whole numbers next to fractions, or to a column that is called a distance.

    A frame of features would seldom be typed so.
    """
    kinds = [np.asarray(column).dtype.kind for column in columns]
    if kinds[0] not in "iu" or kinds[1] not in "iu":
        return False
    return label(as_text(header[2])) in DISTANCES + SIMILARITIES or (n_rows > 3 and kinds[2] == "f")


def _are_positions(labels: list[Any]) -> bool:
    return labels == list(range(len(labels)))


def _require_distinct(names: list[Any]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"the name {show(name)} stands for {count} items of the distances")


def _lined_up(values: np.ndarray, down: list[Any], across: list[Any]) -> np.ndarray:
    """With its columns in the order of its rows. A header holds 7 as "7"."""
    column_of = {as_text(name): at for at, name in enumerate(across)}
    for name in down:
        if as_text(name) not in column_of:
            raise InputError(f"the distances have a row {show(name)}, but no such column")
    order = [column_of[as_text(name)] for name in down]
    return values if _are_positions(order) else values[:, order]


def _of_pairs(frame: Any, header: list[Any]) -> PairList:
    """The names come first. The distance is the column that is called so, or else the third."""
    value = next((name for name in header[2:] if label(as_text(name)) in DISTANCES), header[2])
    left, right = as_items(frame[header[0]]), as_items(frame[header[1]])
    doubt = f"the column {value!r} seems to hold similarities"
    number: dict[Any, int] = {}
    ends = [
        number.setdefault(n, len(number)) for pair in zip(left, right, strict=True) for n in pair
    ]
    sides = np.array(ends, np.int32).reshape(-1, 2).T

    def place(k: int) -> str:
        return f"the distance of {show(left[k])} and {show(right[k])} in row {k}"

    pairs = PairList(len(number), list(number), sides[0], sides[1], _numbers(frame[value]), place)
    return pairs._replace(doubt=doubt) if label(as_text(value)) in SIMILARITIES else pairs
