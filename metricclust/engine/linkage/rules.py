"""The linkages: how far apart two clusters are, given the distances between their leaves.

The routes keep a *sum* for a pair of clusters, and compare it over the product of the clusters'
*divisors*. Under complete link, that sum is the largest distance and every divisor is 1.
Single link needs no sums: see `single`.
"""

from typing import Literal

import numpy as np

from metricclust._core.jit import helper
from metricclust.engine.exact.int128 import add, add_product

Linkage = Literal["average", "single", "complete"]
#: Two arrays of leaves, and the quanta between them.
Links = tuple[np.ndarray, np.ndarray, np.ndarray]


def leaf_weights(counts: np.ndarray, linkage: Linkage, weighted: bool) -> np.ndarray:
    return counts if weighted and linkage == "average" else np.ones(len(counts), np.int64)


@helper
def join(complete: bool, high: int, low: int, other_high: int, other_low: int) -> tuple[int, int]:
    """The sum for a union, from those for its parts."""
    return (0, max(low, other_low)) if complete else add(high, low, other_high, other_low)


@helper
def include(complete: bool, high: int, low: int, quanta: int, a: int, b: int) -> tuple[int, int]:
    """A sum with one more distance, between leaves of the weights `a` and `b`."""
    return (0, max(low, quanta)) if complete else add_product(high, low, quanta, a, b)


@helper
def divisor(complete: bool, weight: int) -> int:
    return 1 if complete else weight


def to_clusters(
    linkage: Linkage, distances: np.ndarray, weights: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """From the distances to leaves, along the last axis, those to each run of leaves."""
    if linkage == "average":
        sums = np.add.reduceat(distances * weights.astype(float), starts, axis=-1)
        return sums / np.add.reduceat(weights, starts)
    return (np.minimum if linkage == "single" else np.maximum).reduceat(distances, starts, axis=-1)
