"""The record of a merge, which every route writes and the dendrogram reads."""

from fractions import Fraction

import numpy as np

from metricclust._core.jit import helper, kernel, spared
from metricclust.engine.exact.int128 import compare, whole

#: A cluster's name is its first leaf, and a union keeps the lower name. The sum of the distances
#: between the two clusters, in quanta, takes two words.
MERGE = np.dtype(
    [
        ("lower", np.int64),
        ("upper", np.int64),
        ("sum_high", np.int64),
        ("sum_low", np.int64),
        ("lower_weight", np.int64),
        ("upper_weight", np.int64),
    ]
)


@helper
def record(
    merge: np.void, lower: int, upper: int, total: tuple[int, int], weights: tuple[int, int]
) -> None:
    merge["lower"], merge["upper"] = lower, upper
    merge["sum_high"], merge["sum_low"] = total
    merge["lower_weight"], merge["upper_weight"] = weights


def means(merges: np.ndarray) -> np.ndarray:
    """The mean distance of each merge in quanta, as nearly as a float can give it."""
    sums = merges["sum_high"] * 2.0**64 + merges["sum_low"].astype(np.uint64)
    return sums / (merges["lower_weight"].astype(float) * merges["upper_weight"])


def exceeds(merge: np.void, above: int, below: int) -> bool:
    """Whether the merge's exact mean is more than the fraction `above / below`."""
    return _rank(tuple(merge.item()))[0] > Fraction(above, below)


def _rank(merge: tuple[int, ...]) -> tuple[Fraction, int, int]:
    lower, upper, high, low, lower_weight, upper_weight = merge
    return Fraction(whole(high, low), lower_weight * upper_weight), lower, upper


def in_order(merges: np.ndarray) -> np.ndarray:
    """Sorted by (mean, name, name). Floats do most of it, and exact comparisons the rest."""
    order = np.argsort(merges["lower"] << 32 | merges["upper"])
    order = order[np.argsort(means(merges)[order], kind="stable")]
    if spared(_insertion_sort, 1e-5 * len(order), 0.05):
        return np.array(sorted(merges[order].tolist(), key=_rank), MERGE)
    _insertion_sort(merges, order)
    return merges.take(order)


@kernel
def _insertion_sort(merges: np.ndarray, order: np.ndarray) -> None:
    for k in range(1, len(order)):
        while k:
            x, y = merges[order[k - 1]], merges[order[k]]
            first = x.sum_high, x.sum_low, x.lower_weight, x.upper_weight
            by_mean = compare(*first, y.sum_high, y.sum_low, y.lower_weight, y.upper_weight)
            if by_mean < 0 or (by_mean == 0 and x.lower << 32 | x.upper < y.lower << 32 | y.upper):
                break
            order[k - 1], order[k] = order[k], order[k - 1]
            k -= 1
