"""What a metric is: one required method, and optional faster ways to the same answers.

    item --fold--> form --prepare--> key          distance(key, key)

`fold` needs no state, so a stream or a remote worker can count duplicates before `fit` has seen
anything. The engines use only the `Space` that a metric builds over its keys.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust.metrics.options import Option
from metricclust.metrics.space import Space

#: The kind of item that a metric takes, and so what the rows of a file become.
Kind = Literal[
    "any",  # The cell of a lone column, or else a row of cells, as they came.
    "text",  # The cells, joined by spaces.
    "sequence",  # The same, but a list in a cell is a tuple of tokens.
    "set",  # The same, but a list in a cell is a frozen set.
    "event",  # Text of one or more lines, as `EventGrouping` groups them.
    "labels",  # A row of labels; of a lone column, a sequence.
    "record",  # A row in which numbers and dates have been recognised.
    "row",  # A row of texts, as they were typed.
    "vector",  # A row of numbers.
    "distances",  # No items: the input is their distances, which go to `GivenDistances`.
]

#: The metadata of a metric's field that holds parts of the items.
TEXT = {"holds": "text"}
#: In a pattern, it stands for any run of characters, which may be empty.
WILDCARD = "<*>"


class Metric:
    """A distance between items. A subclass defines `distance`; all else is optional.

    What only some metrics do, such as giving the severity of a log line, is described by the
    protocols in `metricclust.metrics.capabilities`.

    Examples:
        >>> class Length(mc.Metric):
        ...     triangle = True
        ...     def prepare(self, forms):
        ...         return [len(form) for form in forms]
        ...     def distance(self, a, b):
        ...         return abs(a - b)
        >>> mc.cluster(["a", "to", "clustering"], Length(), height=2).labels.tolist()
        [0, 0, 1]
    """

    name: str = "custom"
    takes: Kind = "any"
    #: The fields that the command line may set.
    options: tuple[Option, ...] = ()
    #: The views of `metrics.capabilities` whose methods it defines.
    views: tuple[str, ...] = ()
    #: Columns that its rows must have, whichever others are picked from a file.
    needs: tuple[str, ...] = ()
    #: Columns that it has learned to leave out, so that new rows may lack them.
    left_out: tuple[str, ...] = ()
    #: Its files may have different columns. A row is then blank in those that its file lacks.
    joins_tables: bool = False
    #: The triangle inequality holds, so distances may be pruned by it.
    triangle: bool = False
    #: Every distance is a whole number.
    integer: bool = False
    #: Set only by metrics that are scaled to [0, 1].
    default_height: float | None = None
    #: Where `default_height` leaves most rows alone, a greater height is chosen from the data.
    adapts_height: bool = False
    #: The least difference between distances that counts; None picks it from the data.
    resolution: float | None = None
    #: Nearly all texts differ until they are folded, so a stream counts their forms instead.
    counts_forms: bool = False
    #: It knows only the distances that it was given, so it can take no new items.
    closed: bool = False
    #: A file in which its distances are kept.
    cache_file: str | None = None

    def __call__(self, a: Any, b: Any) -> float:
        """The distance between two items as the user has them."""
        return self.distance(*self.prepare(self.fold([a, b])))

    def distance(self, a: Any, b: Any) -> float:
        """The distance between two keys."""
        raise NotImplementedError(f"{type(self).__name__} must define distance(a, b)")

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        """One form per item, without any learned state. Equal forms are the same item.

        This runs on every row, so it should be cheap. Raise `ItemError` for a bad item.
        """
        return items

    def fit(self, distinct: Sequence[Any], counts: np.ndarray) -> Metric:
        """A frozen metric that has learned from these forms, whatever their order.

        A metric that is already fitted returns itself.
        """
        return self

    def prepare(self, forms: Sequence[Any]) -> Sequence[Any]:
        """One key per form. Strings, bytes, numbers, and tuples or frozen sets of them let
        duplicates be found and make the labels independent of the input order."""
        return forms

    def space(self, keys: Sequence[Any]) -> Space:
        """The keys, packed for computing many distances."""
        return Space(self, keys)

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str | None:
        """What the keys of one cluster share. None lets its representative stand for it."""
        return None

    def notes(self) -> list[str]:
        """What a reader of the summary should know about what it learned."""
        return []

    def state(self) -> Any:
        """What `fit` learned, as plain data, for `save`. Built-in metrics save their fields."""
        return None

    def restore(self, state: Any) -> Metric:
        """The fitted metric that had this state."""
        return self

    def encode(self, value: Any) -> Any:
        """Plain data for a key or an item, for `save`."""
        return value

    def decode(self, data: Any) -> Any:
        """The inverse of `encode`."""
        return data


def with_cache(metric: Metric, path: str | None) -> Metric:
    """A copy that keeps its distances in this file, or in none."""
    changed = copy.copy(metric)
    object.__setattr__(changed, "cache_file", path)  # It may be frozen.
    return changed


def is_built_in(metric: Metric) -> bool:
    """A user's subclass of a built-in metric is not."""
    return type(metric).__module__.startswith("metricclust.") and metric.name != Metric.name


def require_open(metric: Metric, purpose: str) -> None:
    if metric.closed:
        raise InputError(
            f"{purpose} needs a metric that can measure new items, and {metric.name} distances "
            "hold only the given ones; cluster a matrix that has them all"
        )


def require_text(items: Sequence[Any], metric: str) -> None:
    """Raise `ItemError` for the first item that is no string."""
    if not all(issubclass(kind, str) for kind in set(map(type, items))):
        item = next(item for item in items if not isinstance(item, str))
        raise ItemError(item, f"is not text, which the metric {metric!r} needs")
