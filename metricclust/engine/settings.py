"""The arguments of a job, checked before any work starts."""

import math
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any, Literal, cast, get_args

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.wording import argument
from metricclust.engine.exact.quanta import MAX_WEIGHT
from metricclust.engine.linkage.rules import Linkage

MAX_MEMORY = 4 * 1024**3


def distance_argument(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value) >= 0:
        raise InputError(f"{name} must be a number, 0 or more, not {show(value)}")
    return float(value)


def heights_argument(value: Any) -> tuple[float, ...]:
    """None, one height or several, in rising order."""
    if value is None:
        return ()
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(sorted({distance_argument("height", h) for h in (value if several else [value])}))


def count_argument(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {show(value)}")
    return int(value)


def calls_argument(value: Any) -> int:
    """A budget is often written as 1e6, or computed as a share of all pairs."""
    is_float = isinstance(value, float) and 1 <= value < math.inf
    return count_argument("max_calls", int(value) if is_float else value)


def linkage_argument(value: Any) -> Linkage:
    if not isinstance(value, str) or value not in get_args(Linkage):
        raise InputError(f'linkage must be "average", "single" or "complete", not {show(value)}')
    return cast(Linkage, value)


def radius_argument(value: Any) -> float:
    radius = distance_argument("radius", value)
    if radius == math.inf:
        raise InputError("radius must be finite")
    return radius


def radius_or_auto(value: Any) -> float | Literal["auto"]:
    return "auto" if isinstance(value, str) and value == "auto" else radius_argument(value)


def is_canonical(order: Any) -> bool:
    if order not in ("canonical", "input"):
        raise InputError(f'order must be "canonical" or "input", not {show(order)}')
    return bool(order == "canonical")


def weights_argument(weights: Any, n: int) -> np.ndarray:
    """One positive integer for each of `n` items."""
    if weights is None:
        return np.ones(n, np.int64)
    array = np.asarray(list(weights) if isinstance(weights, Iterator) else weights)
    if array.shape != (n,):
        raise InputError(f"there are {n} items but {array.size} weights; give one for each item")
    if n and array.dtype.kind not in "iuf":
        raise InputError(f"weights must be whole numbers, 1 or more, not {array.dtype} values")
    (bad,) = np.nonzero(~(array >= 1) | (array != np.floor(array)))
    if len(bad):
        raise InputError(
            f"weights must be whole numbers, 1 or more; position {bad[0]} has {array[bad[0]]}"
        )
    if array.sum(dtype=float) > MAX_WEIGHT:
        raise InputError(f"the weights add up to more than {MAX_WEIGHT:,}; scale them down")
    return array.astype(np.int64)


def _height(value: Any) -> float | None:
    return None if value is None else distance_argument("height", value)


def _n_clusters(value: Any) -> int | Literal["auto"] | None:
    if isinstance(value, str):
        if value != "auto":
            raise InputError(f"n_clusters must be a whole number or 'auto', not {show(value)}")
        return "auto"
    return None if value is None else count_argument("n_clusters", value)


def _min_size(value: Any) -> int:
    return count_argument("min_size", value)


@attrs.frozen
class Cut:
    """Where to cut a tree."""

    height: float | None = attrs.field(converter=_height)
    n_clusters: int | Literal["auto"] | None = attrs.field(converter=_n_clusters)
    min_size: int = attrs.field(converter=_min_size)
    #: Go on from the tree to `n_clusters` groups that are no cut of it.
    refine: bool = attrs.field(default=False, converter=bool)

    def __attrs_post_init__(self) -> None:
        if self.height is not None and self.n_clusters is not None:
            both = f"{argument('height')} or {argument('n_clusters')}"
            raise InputError(f"give {both}, not both: each fixes the other")
        if self.refine and self.n_clusters is None:
            raise InputError(f"{argument('refine')} needs {argument('n_clusters')}")
        if self.refine and self.min_size > 1:
            leave_out = f"leave {argument('min_size')} out"
            raise InputError(f"{argument('refine')} puts every item in a group; {leave_out}")
