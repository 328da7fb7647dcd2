"""Whether the rules `same` and `distinct` hold."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from metricclust._core.tally import unique
from metricclust.metrics.entity.cells import spelled


def content(row: Mapping[str, Any], ignored: str) -> frozenset[tuple[str, str]]:
    """Equal for rows that would have one key, whatever their types and the order of columns."""
    texts = ((name, spelled(cell)) for name, cell in row.items() if name != ignored)
    return frozenset(pair for pair in texts if pair[1])


def first_broken(codes: np.ndarray, n_same: int, labels: np.ndarray) -> int | None:
    """`codes` has a column for each rule, those of `same` first, and -1 for a blank cell."""
    for at, column in enumerate(codes.T):
        held = (column >= 0) & (labels >= 0)
        n_values = len(unique(labels[held].astype(np.int64) << 32 | column[held]))
        if n_values != (len(unique(labels[held])) if at < n_same else held.sum()):
            return at
    return None
