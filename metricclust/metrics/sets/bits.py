"""Distinguishing rows of bits, such as fingerprints, from lists of members and from rows of counts.

One item cannot tell: `[0, 1]` may as well be a basket with two products. So a form keeps the row,
and all the forms together decide.
"""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from metricclust._core.errors import ItemError
from metricclust._core.items import Row, is_missing
from metricclust._core.keys import one_nan
from metricclust.metrics.sets import packed

#: A packed row of bits, a row of other numbers, a set, or a text.
Form = bytes | tuple[Any, ...] | frozenset[Any] | str

_BITS, _DIGITS = frozenset({0, 1}), frozenset("01")


def folded(item: Any) -> Form | None:
    """The form of an item that may be a row of a matrix."""
    if isinstance(item, list | tuple):
        members = set(item)
        if members and members <= _BITS:
            return packed.pack(np.array(item, bool))
        if len(item) > 2 and members <= _DIGITS:
            return tuple(item)
        if isinstance(item, Row):
            numeric = any(map(_is_number, members))
        else:  # Without a repeat, a list of numbers looks like one of members.
            numeric = len(members) < len(item) and all(map(_is_number, members))
        return one_nan(tuple(item)) if numeric else None
    item = packed.from_rdkit(item)
    if hasattr(item, "toarray"):  # A row of a sparse matrix has the members that it stores.
        item = item.toarray().ravel() != 0
    if not hasattr(item, "__array__"):
        ordered = hasattr(item, "__getitem__") and not isinstance(item, Mapping)
        return folded(list(item)) if ordered else None
    row = np.asarray(item)
    if row.ndim != 1 or row.dtype.kind not in "biuf":
        return folded(row.tolist())
    ones = row == 1
    if row.size and np.count_nonzero(ones) == np.count_nonzero(row):
        return packed.pack(ones)
    return one_nan(tuple(row.tolist()))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and not is_missing(value)


def values(form: Any) -> Any:
    return packed.unpack(form).tolist() if isinstance(form, bytes) else form


def width(forms: Sequence[Form]) -> int:
    """The length of the rows, if the forms are rows of bits; else 0."""
    widths = set()
    for form in forms:
        if (row := _row(form)) is not None:
            widths.add(packed.length(row))
        elif not _has_gaps(form):
            return 0
    # Three bits hold a repeat, which a list of members would not. Ragged text is still text.
    ragged = max(widths, default=0) > 2 and not any(isinstance(form, str) for form in forms)
    return max(widths) if ragged or (len(widths) == 1 and widths != {1}) else 0


def refuse_counts(forms: Sequence[Form]) -> None:
    """A matrix of other numbers may hold counts or the ids of members, and nothing says which."""
    at = next((at for at, form in enumerate(forms) if isinstance(form, tuple)), None)
    if at is None or any(isinstance(form, str) for form in forms):
        return
    lengths = {packed.length(form) if isinstance(form, bytes) else len(form) for form in forms}
    if len(forms) > 1 and len(lengths) == 1 and lengths != {1}:
        raise ItemError(
            forms[at],
            "is a row with values other than 0 and 1, so 'jaccard' cannot tell what it has. For "
            "counts, give `counts > 0` or use 'cosine'; for packed bits, `np.unpackbits(rows, "
            "axis=1)`; for digits as text, `rows.astype(int)`; and for the ids of members, a `set` "
            "of each row",
            at,
        )


def rows(forms: Sequence[Form], width: int) -> list[bytes]:
    """The forms as packed rows of this length."""
    found = []
    for at, form in enumerate(forms):
        row = _row(form)
        if row is None or packed.length(row) != width:
            reason = f"is no row of {width:,} zeros and ones, as the others are"
            raise ItemError(values(form), reason, at)
        found.append(row)
    return found


def _row(form: Form) -> bytes | None:
    if isinstance(form, str) and form and not form.strip("01"):
        return packed.pack(np.frombuffer(form.encode(), np.uint8) == ord("1"))
    return form if isinstance(form, bytes) else None


def _has_gaps(form: Form) -> bool:
    """It was a row of bits, but for missing values."""
    others = set(form) - _BITS if isinstance(form, frozenset | tuple) else ()
    return bool(others) and all(map(is_missing, others))
