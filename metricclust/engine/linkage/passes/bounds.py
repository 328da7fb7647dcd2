"""A cluster's bound: its list has every cluster of no greater (mean, name) from it.

So the best on the list is proved to be its nearest neighbour if that lies within the bound.
"""

import math

import numpy as np

from metricclust._core.jit import helper, int64
from metricclust.engine.exact.int128 import add, add_product, as_float, compare

#: The mean is exactly (high, low) / (a x b) quanta, and about `mean`.
BOUND = np.dtype(
    [(field, np.int64) for field in ("high", "low", "a", "b", "name")] + [("mean", np.float64)]
)
#: The name in a bound that is the height itself. Beyond that, nothing merges.
HEIGHT = 2**62
#: Far more than the relative error of a mean as a float.
ROUNDING = 1e-9
_SHADE = 1 - 1e-14


def at_height(limit: tuple[int, int], count: int) -> np.ndarray:
    above, below = limit
    return np.full(count, np.array((0, above, below, 1, HEIGHT, above / below), BOUND))


@helper
def order(bound: np.void, high: int, low: int, a: int, b: int) -> int:
    """-1, 0 or 1 as the mean between clusters of these divisors is below, at or above the bound."""
    return int64(compare(high, low, a, b, bound["high"], bound["low"], bound["a"], bound["b"]))


@helper
def is_beyond(bound: np.void, high: int, low: int, a: int, b: int, name: int) -> bool:
    """For the sum to the cluster `name`."""
    return bool(2 * order(bound, high, low, a, b) + (name > bound["name"]) > 0)


@helper
def assign(bound: np.void, high: int, low: int, a: int, b: int, name: int) -> None:
    bound["high"], bound["low"], bound["a"], bound["b"], bound["name"] = high, low, a, b, name
    bound["mean"] = as_float(high, low) / a / b


@helper
def split(bound: np.void) -> tuple[int, float]:
    """Whole quanta and the rest, which add up to no more than the bound."""
    whole = int(np.rint(bound["mean"]))
    if order(bound, int64(0), whole, int64(1), int64(1)) > 0:
        whole = max(int(bound["mean"] * _SHADE) - 1, 0)
    high, low = add_product(0, 0, whole, bound["a"], bound["b"])
    high, low = add(bound["high"], bound["low"], ~high, ~low)
    high, low = add(high, low, 0, 1)
    return whole, as_float(high, low) / bound["a"] / bound["b"] * _SHADE


@helper
def least_sum(parts: tuple[int, float], a: int, b: int) -> tuple[int, int]:
    """For clusters of these divisors beyond a bound that was `split`. Rounding up keeps ties."""
    high, low = add_product(0, math.ceil(min(parts[1] * a * b, 2.0**62)), parts[0], a, b)
    return high, low


@helper
def unite(complete: bool, bounds: np.ndarray, a: int, b: int, weights: tuple[int, int]) -> None:
    """Give `a` the bound of its union with `b`: under average link, their mean rounded down."""
    x, y = bounds[a], bounds[b]
    by_mean = order(x, y.high, y.low, y.a, y.b)
    mean = (x.mean * weights[0] + y.mean * weights[1]) / (weights[0] + weights[1]) * (1 - ROUNDING)
    if by_mean == 0:
        x.name = max(x.name, y.name)
    elif not complete and mean > min(x.mean, y.mean) * (1 + ROUNDING):
        unit = 1 << 20 if mean < 2.0**40 else 1
        assign(x, int64(0), int(mean * unit), unit, int64(1), int64(-1))
    elif (by_mean > 0) == complete:
        bounds[a] = y
