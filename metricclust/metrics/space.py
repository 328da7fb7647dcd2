"""`Space`: keys addressed by position, which is all that the engines see of the items."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import attrs
import numpy as np

from metricclust._core.errors import MetricError, show

_STRIP = 1 << 20


class SpaceMetric(Protocol):
    """The part of a `Metric` that a space and the engines use."""

    @property
    def triangle(self) -> bool: ...

    @property
    def integer(self) -> bool: ...

    @property
    def default_height(self) -> float | None: ...

    @property
    def resolution(self) -> float | None: ...

    def distance(self, a: Any, b: Any) -> float: ...

    def space(self, keys: Sequence[Any]) -> Space: ...


class Found(NamedTuple):
    """Close pairs, and the number of distances that finding them took."""

    left: np.ndarray
    right: np.ndarray
    distance: np.ndarray
    computed: int


class Search(Protocol):
    """A search for close pairs, in tasks that may run in any thread or process.

    Each pair is found once. A task takes well under a second and finds at most a few million.
    """

    @property
    def tasks(self) -> Sequence[Any]: ...

    def __call__(self, task: Any) -> Found: ...


class Space:
    """Keys addressed by position. This plain form calls `distance` once for each pair.

    Positions are int32 arrays. Where a `cutoff` is given, a distance above it may come back as
    any value above it. Methods may run in several threads at once, and a space can be pickled.

    Args:
        metric: The fitted metric.
        keys: Its keys. A subclass packs them, and computes `pairs` and `block` in bulk.

    Examples:
        >>> class Line(mc.Space):
        ...     batched = True
        ...     def pairs(self, left, right, cutoff=float("inf")):
        ...         return abs(np.take(self.keys, left) - np.take(self.keys, right))
        >>> class Gap(mc.Metric):
        ...     def distance(self, a, b):
        ...         return abs(a - b)
        ...     def space(self, keys):
        ...         return Line(self, keys)
        >>> mc.cluster([1, 2, 10], Gap(), height=3).labels.tolist()
        [0, 0, 1]
    """

    #: Distances are cheap in bulk, so computing whole blocks beats pruning one by one.
    batched: bool = False
    #: The batch form is a user's code: it stays off threads, and each distance is worth saving.
    costly: bool = False
    #: It runs a user's compiled code: on threads, yet checked and pruned as a user's code is.
    compiled: bool = False
    #: Distances with a cutoff cost much less than full ones.
    cuts_off: bool = False
    #: No distance is larger. A low bound lets a matrix of whole numbers use fewer bytes.
    bound: float = math.inf
    #: A larger distance is not known, and only stands for "apart". Nothing merges past this.
    horizon: float = math.inf
    #: The most full distances that take well under a second, where that is few.
    per_task: float = math.inf

    def __init__(self, metric: SpaceMetric, keys: Sequence[Any]) -> None:
        self.metric, self.keys = metric, keys

    def one(self, i: int, j: int) -> float:
        """The distance between two positions."""
        return call(self.metric.distance, self.keys[i], self.keys[j])

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        """The distance from each `left[k]` to `right[k]`."""
        return self.call_each(self.metric.distance, left, right)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        """The distances from every row to every column."""
        flat = self.pairs(np.repeat(rows, len(cols)), np.tile(cols, len(rows)), cutoff)
        return flat.reshape(len(rows), len(cols))

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        """The pairs within `radius`: among `rows`, or from `rows` (left) to `cols` (right).

        None means that this space has no better way than trying every pair.
        """
        return None

    @property
    def has_index(self) -> bool:
        """Whether it defines `search`."""
        return type(self).search is not Space.search

    def near(self, keys: Sequence[Any], radius: float) -> np.ndarray | None:
        """Positions among which are all that are within `radius` of any of a few other keys.

        None means that this space cannot tell them in less time than `extended` takes.
        """
        return None

    def extended(self, keys: Sequence[Any]) -> Space:
        """A space with more keys after the present ones."""
        return self.metric.space([*self.keys, *keys])

    def derived(self) -> Sequence[Sequence[str]]:
        """Columns of text that take long to derive from the keys; see `SavedColumns`."""
        return ()

    def _copy_traits(self, wrapped: Space) -> None:
        """For a space around another: those by which the engine chooses its way."""
        self.batched, self.costly, self.compiled = wrapped.batched, wrapped.costly, wrapped.compiled
        self.cuts_off, self.per_task = wrapped.cuts_off, wrapped.per_task
        self.bound, self.horizon = wrapped.bound, wrapped.horizon

    def call_each(self, distance: Any, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        keys, pairs = self.keys, zip(left.tolist(), right.tolist(), strict=True)
        return np.array([call(distance, keys[i], keys[j]) for i, j in pairs], np.float64)


def call(distance: Any, a: Any, b: Any) -> float:
    """`distance(a, b)`; an exception in it arrives with the two items."""
    try:
        return float(distance(a, b))
    except Exception as error:
        raise failure(a, b, error) from error


def failure(a: Any, b: Any, error: Exception) -> MetricError:
    message = f"the metric failed on {show(a)} and {show(b)}: {type(error).__name__}: {error}"
    return MetricError(message, (a, b))


@attrs.frozen(eq=False)
class Exhaustive:
    """A search that tries every pair, a strip of rows at a time."""

    space: Space
    radius: float
    rows: np.ndarray
    cols: np.ndarray | None

    @property
    def tasks(self) -> Sequence[slice]:
        step = max(_STRIP // len(self.rows if self.cols is None else self.cols), 1)
        return [slice(start, start + step) for start in range(0, len(self.rows), step)]

    def __call__(self, task: slice) -> Found:
        rows, cols = self.rows[task], self.rows[task.start :] if self.cols is None else self.cols
        block = self.space.block(rows, cols, self.radius)
        close = block <= self.radius
        i, j = np.nonzero(np.triu(close, 1) if self.cols is None else close)
        return Found(rows[i], cols[j], block[i, j], block.size)


@attrs.frozen(eq=False)
class Refined:
    """A search that checks, in `space`, the pairs of a search that finds too many."""

    candidates: Search
    space: Space
    radius: float

    @property
    def tasks(self) -> Sequence[Any]:
        return self.candidates.tasks

    def __call__(self, task: Any) -> Found:
        left, right, _, computed = self.candidates(task)
        distance = self.space.pairs(left, right, self.radius)
        close = distance <= self.radius
        return Found(left[close], right[close], distance[close], computed + len(left))


@attrs.frozen(eq=False)
class Renumbered:
    """A search in a space whose keys are at these positions here."""

    search: Search
    positions: np.ndarray

    @property
    def tasks(self) -> Sequence[Any]:
        return self.search.tasks

    def __call__(self, task: Any) -> Found:
        found = self.search(task)
        return found._replace(left=self.positions[found.left], right=self.positions[found.right])


@attrs.frozen(eq=False, slots=False)
class Several:
    """Searches over separate sets of pairs, as one."""

    searches: list[Search]

    @cached_property
    def tasks(self) -> list[tuple[int, Any]]:
        return [(at, task) for at, search in enumerate(self.searches) for task in search.tasks]

    def __call__(self, task: tuple[int, Any]) -> Found:
        return self.searches[task[0]](task[1])
