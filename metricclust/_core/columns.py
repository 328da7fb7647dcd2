"""The names of columns. Case and spacing do not tell two of them apart."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from functools import lru_cache

from metricclust._core.errors import InputError
from metricclust._core.text import clean, clip

_MOST_LISTED = 60


@lru_cache(1 << 16)
def label(name: str) -> str:
    """What is left of a column's name when case and spacing are set aside."""
    return " ".join(clean(name).casefold().split())


def find(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant by `name`."""
    if name in names:
        return name
    wanted = label(name)
    alike = [other for other in names if label(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def resolve(name: str, columns: Sequence[str], what: str) -> str:
    """Like `find`, for a column that must be there. `what` is the argument that names it."""
    if (found := find(name, columns)) is None:
        raise InputError(f"{what} names {name!r}, but {listed(columns)}")
    return found


def is_sparse(n_columns: int, n_rows: int, n_cells: int) -> bool:
    """Whether records have so many rare fields that a table of them would be nearly all gaps."""
    return n_columns > 256 and n_cells < n_columns * n_rows / 10


def listed(columns: Sequence[str]) -> str:
    if not columns:
        return "it has no columns"
    shown = ", ".join(clip(name, 40) for name in columns[:_MOST_LISTED])
    more = len(columns) - _MOST_LISTED
    return f"the columns are {shown}" + (f" and {more:,} more" if more > 0 else "")


def no_column(file: str, name: str, columns: Sequence[str]) -> InputError:
    near = get_close_matches(name, columns, 1, 0.75)
    hint = f" (did you mean {near[0]!r}?)" if near else ""
    if "," in name and not near:
        hint = " (name each column on its own)"
    return InputError(f"{file} has no column {name!r}{hint}; {listed(columns)}")
