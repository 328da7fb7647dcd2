"""Rows of bits, such as fingerprints. Each stands for the set of the positions of its ones.

One item cannot tell: `[0, 1]` may as well be a basket with two products. So a form keeps the row,
and all the forms together decide.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metricclust._core.errors import ItemError
from metricclust._core.items import is_missing

_BITS = frozenset({0, 1})
_DIGITS = bytes.maketrans(b"01", b"\0\1")


def folded(item: Any) -> bytes | None:
    """A byte for each bit, if the item is a row of nothing else."""
    if isinstance(item, list | tuple):
        return bytes(map(bool, item)) if item and _BITS.issuperset(item) else None
    if hasattr(item, "toarray"):  # A row of a sparse matrix has the members that it stores.
        item = item.toarray().ravel() != 0
    if not hasattr(item, "__array__"):
        return None
    row = np.asarray(item)
    if row.ndim != 1 or row.dtype.kind not in "biuf":
        return folded(row.tolist())
    ones = row == 1
    return ones.tobytes() if row.size and (ones | (row == 0)).all() else None


def width(forms: Sequence[Any]) -> int:
    """The length of the rows, if the forms are rows of bits; else 0."""
    widths = set()
    for form in forms:
        if (row := _row(form)) is not None:
            widths.add(len(row))
        elif not _has_gaps(form):
            return 0
    # Three bits hold a repeat, which a list of members would not. Ragged text is still text.
    ragged = max(widths, default=0) > 2 and not any(isinstance(form, str) for form in forms)
    return max(widths) if ragged or (len(widths) == 1 and widths != {1}) else 0


def ones(forms: Sequence[Any], width: int) -> list[frozenset[int]]:
    """The positions of each row's ones."""
    shared = np.arange(width).astype(object)  # One object for each position, not for each one.
    sets = []
    for at, form in enumerate(forms):
        row = _row(form)
        if row is None or len(row) != width:
            shown = list(form) if isinstance(form, bytes) else form
            raise ItemError(shown, f"is no row of {width:,} zeros and ones, as the others are", at)
        sets.append(frozenset(shared[np.frombuffer(row, bool)]))
    return sets


def _row(form: Any) -> bytes | None:
    if isinstance(form, str) and form and not form.strip("01"):
        return form.encode().translate(_DIGITS)
    return form if isinstance(form, bytes) else None


def _has_gaps(form: Any) -> bool:
    """It was a row of bits, but for missing values."""
    others = form - _BITS if isinstance(form, frozenset) else ()
    return bool(others) and all(map(is_missing, others))
