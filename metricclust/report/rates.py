"""Whether counts differ by more than chance would make them.

If nothing has changed, each of a cluster's rows falls on the later side with the same probability,
which is that side's part of the time or of the rows. So the later count is binomial.
"""

import math
from typing import Any

import numpy as np

#: The kinds of change. A table of clusters holds their positions.
CHANGES = ("new", "gone", "up", "down", "shifted", "same")
NEW, GONE, UP, DOWN, SHIFTED, SAME = range(6)
#: A change is large if the rate is multiplied or divided by at least this.
FACTOR = 2
#: How often chance alone may give an `up` or a `down` among all the clusters.
CHANCE = 0.01
_LEAST_TYPICAL = 10
#: So many clusters with equal counts are the steps of a job.
_MANY_STEPS = 10


def surprise(count: Any, total: Any, probability: Any) -> np.ndarray:
    """A binomial count is this far out on its side with a probability of at most exp(-surprise).
    This is Chernoff's bound."""
    count, total = np.asarray(count, float), np.asarray(total, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = (count, total * probability), (total - count, total * (1 - probability))
        ours, theirs = (np.where(n > 0, n * np.log(n / expected), 0) for n, expected in parts)
    return ours + theirs


def threshold(n_tests: int) -> float:
    """The surprise that is unlikely even once in so many tests, each of both sides."""
    return math.log(2 * max(n_tests, 1) / CHANCE)


def changes(before: np.ndarray, after: np.ndarray, scale: float) -> np.ndarray:
    """Each cluster's change, where an unchanged one has `scale` times as many rows after."""
    total, expected = before + after, before * scale
    unlikely = surprise(after, total, scale / (1 + scale)) >= threshold(int((total > 0).sum()))
    rules = {
        NEW: (before == 0) & (after > 0),
        GONE: (after == 0) & (expected >= 0.5),  # Else no row was to be expected.
        UP: unlikely & (after >= FACTOR * expected),
        DOWN: unlikely & (FACTOR * after <= expected),
    }
    return np.select(list(rules.values()), list(rules), SAME)


def scale_by_share(before: np.ndarray, after: np.ndarray) -> float:
    """The ratio of the totals. But one flood lowers the share of all other clusters, so the
    median cluster's ratio is taken where that explains the counts with fewer changes."""
    plain = float(after.sum() / before.sum())
    weights = np.minimum(before, after)
    (common,) = np.nonzero(weights >= _LEAST_TYPICAL)
    if not len(common):
        return plain
    ratios = after[common] / before[common]
    median = float(np.quantile(ratios, 0.5, weights=weights[common], method="inverted_cdf"))
    return median if n_moved(before, after, median) + 2 <= n_moved(before, after, plain) else plain


def repeats(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether most clusters that both sides have, or many and a quarter of them, are of exactly
    one size, as a job's steps are."""
    shared = (before > 0) & (after > 0)
    n_equal = (shared & (before == after)).sum()
    return bool(n_equal * (4 if n_equal >= 2 * _MANY_STEPS else 2) > shared.sum())


def are_runs(before: np.ndarray, after: np.ndarray, scale: float, timed: bool) -> bool:
    """Whether plain counts explain two sides that `repeats` holds for better than rates do. A
    service repeats the lines of its start too, but its other lines follow the scale."""
    equal = (before == after) & (before > 0)
    steps, others = (before[equal], after[equal]), (before[~equal], after[~equal])
    gain = n_moved(*others, scale) - n_moved(*others, 1)
    if equal.sum() < _MANY_STEPS:
        return gain > 0 or (gain == 0 and n_moved(*steps, scale) > 0)
    # The largest clusters make the total, so they fit the shares even if the job stopped early.
    return bool(gain >= (0 if timed else -equal.sum() / 10))


def n_moved(before: np.ndarray, after: np.ndarray, scale: float) -> int:
    """How many clusters are up or down."""
    return int(np.isin(changes(before, after, scale), (UP, DOWN)).sum())


def longest_gap(counts: np.ndarray) -> int:
    """The most bins in a row that are empty."""
    return int(np.diff(np.flatnonzero(counts), prepend=-1, append=len(counts)).max()) - 1


def onset(counts: np.ndarray, usual: float, rising: bool) -> int:
    """The bin from which on these counts are most surely above, or below, the `usual` count."""
    rows = np.cumsum(counts[::-1])[::-1]
    expected = usual * np.arange(len(counts), 0, -1)
    evidence = rows * np.log(np.maximum(rows, 1) / expected) - rows + expected
    return int(np.argmax(np.where((rows > expected) == rising, evidence, 0)))
