"""Distances as a user brought them, before any is checked."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

#: What the column of values is called in a table of pairs.
DISTANCES = ("distance", "dist")
SIMILARITIES = ("pident", "fident", "identity", "% identity", "similarity", "ani")


class Matrix(NamedTuple):
    """A distance for every pair, square or condensed."""

    values: np.ndarray
    #: None where the items have only their positions.
    names: Sequence[Any] | None
    #: How a message points at the entry in this row and column.
    place: Callable[[int, int], str]


class PairList(NamedTuple):
    """Distances of some pairs, in any order and direction. A pair may come several times."""

    size: int
    names: Sequence[Any] | None
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray
    #: How a message points at an entry of `values`.
    place: Callable[[int], str]
    #: Why the values seem to be similarities, if they do.
    doubt: str | None = None
