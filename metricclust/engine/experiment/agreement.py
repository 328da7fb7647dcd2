"""The Rand indices of two labellings of weighted items."""

from typing import NamedTuple

import numpy as np


class Agreement(NamedTuple):
    #: The share of all pairs that both put together, or both keep apart.
    rand: float
    #: Corrected for chance (Hubert and Arabie): 0 for random labels, and 1 for the same clusters.
    adjusted_rand: float


def agreement(ours: np.ndarray, theirs: np.ndarray, weights: np.ndarray) -> Agreement:
    """Labels are from 0 up. An item of weight w counts as w items."""
    cells = ours.astype(np.int64) * (int(theirs.max(initial=0)) + 1) + theirs
    both, a, b, total = (_pairs(it, weights) for it in (cells, ours, theirs, np.zeros_like(ours)))
    if a == b == both:
        return Agreement(1.0, 1.0)
    adjusted = 2 * (both * total - a * b) / ((a + b) * total - 2 * a * b)
    return Agreement(1 - (a + b - 2 * both) / total, adjusted)


def _pairs(labels: np.ndarray, weights: np.ndarray) -> int:
    """How many pairs share a label. Python's integers hold the products of such counts."""
    sizes = np.bincount(np.unique(labels, return_inverse=True)[1], weights).astype(np.int64)
    return sum(size * (size - 1) for size in sizes[sizes > 1].tolist()) // 2
