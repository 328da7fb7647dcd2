"""Sequences with gaps, such as allele profiles: a position counts only where both have a value."""

import math
from collections.abc import Sequence, Set
from itertools import chain
from typing import Any

import numpy as np

from metricclust._core.jit import helper, in_place
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

#: Positions between two looks at the cutoff. Their count fits 16 bits.
_RUN = 256


class ProfileSpace(Space):
    """Each value has a code, and a gap has 0."""

    batched = True

    def __init__(self, metric: Metric, keys: Sequence[Any], gaps: Set[Any]) -> None:
        super().__init__(metric, keys)
        values = set(chain.from_iterable(keys)) - gaps
        code = {value: at for at, value in enumerate(values, 1)} | dict.fromkeys(gaps, 0)
        coded = map(code.__getitem__, chain.from_iterable(keys))
        self.codes = np.fromiter(coded, np.min_scalar_type(max(len(values), 256)))
        self.starts = np.cumsum([0, *map(len, keys)])
        self.bound = float(max(map(len, keys), default=0))
        self.per_task = 2e9 / max(self.bound, 1)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        ends = left.astype(np.int32), right.astype(np.int32)
        _pairs(self.codes, self.starts, *ends, float(cutoff), found := np.empty(len(left)))
        return found


@helper
def _differing(a: np.ndarray, b: np.ndarray, cutoff: float) -> int:
    """`a` is not the longer."""
    count = 0
    for start in range(0, len(a), _RUN):
        x, y, run = a[start : start + _RUN], b[start : start + _RUN], np.uint16(0)
        for k in range(len(x)):
            run = np.uint16(run + ((x[k] != y[k]) & (x[k] != 0) & (y[k] != 0)))
        count += int(run)
        if count > cutoff:
            return count
    for k in range(len(a), len(b)):
        count += b[k] != 0
    return count


@in_place
def _pairs(
    codes: np.ndarray,
    starts: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    cutoff: float,
    found: np.ndarray,
) -> None:
    for k in range(len(left)):
        i, j = left[k], right[k]
        if starts[i + 1] - starts[i] > starts[j + 1] - starts[j]:
            i, j = j, i
        a, b = codes[starts[i] : starts[i + 1]], codes[starts[j] : starts[j + 1]]
        found[k] = _differing(a, b, cutoff)
