"""A cluster's bound: every cluster of no greater (mean, name) from it has a link to it.

So a cluster's best link is proved to be its nearest neighbour if it lies within the bound.
"""

import numpy as np

from metricclust._core.jit import helper
from metricclust.engine.wide import compare

#: The mean is exactly (high, low) / (a x b) quanta, and about `mean`.
BOUND = np.dtype(
    [(field, np.int64) for field in ("high", "low", "a", "b", "name")] + [("mean", np.float64)]
)
#: The name in a bound that is the height itself. Beyond that, nothing merges.
HEIGHT = 2**62
#: Far more than the relative error of a mean as a float.
ROUNDING = 1e-9


def at_height(limit: tuple[int, int], count: int) -> np.ndarray:
    above, below = limit
    return np.full(count, np.array((0, above, below, 1, HEIGHT, above / below), BOUND))


@helper
def as_float(high: int, low: int) -> float:
    return float(high * 2.0**64 + np.uint64(low))


@helper
def is_beyond(bound: np.void, high: int, low: int, a: int, b: int, name: int) -> bool:
    """For the sum to the cluster `name`, between clusters of the weights `a` and `b`."""
    order = compare(high, low, a, b, bound["high"], bound["low"], bound["a"], bound["b"])
    return bool(order > 0 or (order == 0 and name > bound["name"]))


@helper
def is_less(x: np.void, y: np.void) -> bool:
    return is_beyond(x, y["high"], y["low"], y["a"], y["b"], y["name"])


@helper
def assign(bound: np.void, high: int, low: int, a: int, b: int, name: int) -> None:
    bound["high"], bound["low"], bound["a"], bound["b"], bound["name"] = high, low, a, b, name
    bound["mean"] = as_float(high, low) / a / b


@helper
def unite(x: np.void, y: np.void, x_weight: int, y_weight: int, union: np.void) -> None:
    """A union's bound is the weighted mean of its parts', rounded down, or else the lesser."""
    least = y if is_less(y, x) else x
    mean = (x["mean"] * x_weight + y["mean"] * y_weight) / (x_weight + y_weight)
    _put_below(union, mean)
    if union["mean"] <= least["mean"] * (1 + ROUNDING):
        assign(union, least["high"], least["low"], least["a"], least["b"], least["name"])


@helper
def lower(bound: np.void, mean: float) -> None:
    """So that a cluster at this mean needs no link."""
    if mean <= bound["mean"] * (1 + ROUNDING):
        _put_below(bound, min(mean, bound["mean"]))


@helper
def _put_below(bound: np.void, mean: float) -> None:
    unit = 1 << 20 if mean < 2.0**40 else 1
    assign(bound, 0, int(mean * (1 - ROUNDING) * unit), unit, 1, -1)
