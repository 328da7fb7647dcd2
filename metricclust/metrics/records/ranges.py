"""The range of a column of numbers, which a few extreme values do not stretch."""

from collections import Counter
from typing import Any

import numpy as np

from metricclust.metrics.records import cells

#: The share of the rows at each end that may be extreme.
_TAIL = 0.02


def span(tally: Counter[Any]) -> float:
    """The range of the values that lie within one range of the bulk from it; 0 without numbers."""
    placed = sorted((at, n) for v, n in tally.items() if (at := cells.number(v)) is not None)
    if not placed:
        return 0.0
    values, rows = np.array(placed).T
    # Where nearly all rows have one value, the other values show what is usual.
    for weights in (rows, np.ones(len(rows))):
        ends = np.cumsum(weights)
        tail = max(int(_TAIL * ends[-1]), 1) if ends[-1] > 2 else 0
        low, high = values[ends.searchsorted([tail, ends[-1] - tail - 1], "right")]
        if low < high:
            reach = (high - low) * (1 + 2000 / ends[-1] ** 2)  # Few rows show less of the bulk.
            values = values[(values >= low - reach) & (values <= high + reach)]
            break
    found = float(values[-1] - values[0])
    return found if found > 1 / cells.LARGEST else 0.0
