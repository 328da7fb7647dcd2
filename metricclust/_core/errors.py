"""Every error that names a user's mistake. The command line prints these without a traceback."""

import reprlib
from importlib import import_module
from types import ModuleType
from typing import Any

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 120
_SHORT.maxtuple = _SHORT.maxlist = _SHORT.maxdict = 12


def show(item: Any) -> str:
    """An item as it appears in a message: quoted, escaped and of bounded length."""
    return _SHORT.repr(item)


class MetricclustError(Exception):
    """The base of all errors that metricclust raises.

    Examples:
        >>> try:
        ...     mc.cluster(["a"], "edit", height=-1)
        ... except mc.MetricclustError as error:
        ...     print(type(error).__name__)
        InputError
    """


class InputError(MetricclustError, ValueError):
    """An argument, an item or a file cannot be used.

    Examples:
        >>> try:
        ...     mc.cluster(["a"], "edit", height=-1)
        ... except mc.InputError as error:
        ...     print(error)
        height must be a number, 0 or more, not -1
    """


class ItemError(InputError):
    """A metric cannot take an item. It has the `item`, the `reason` and the `position`.

    Examples:
        >>> try:
        ...     mc.cluster(["a", 7], "log")
        ... except mc.ItemError as error:
        ...     print(error.item, error.position)
        7 1
    """

    def __init__(self, item: Any, reason: str, position: int | None = None) -> None:
        super().__init__(item, reason, position)
        self.item, self.reason, self.position = item, reason, position

    def __str__(self) -> str:
        where = "" if self.position is None else f" at position {self.position}"
        return f"the item{where}, {show(self.item)}, {self.reason}"


class MetricError(MetricclustError, ValueError):
    """A distance function raised, or returned something that is no distance, for its `items`.

    Examples:
        >>> try:
        ...     mc.cluster([1, 2], lambda a, b: a / (a - b), height=1)
        ... except mc.MetricError as error:
        ...     print(len(error.items))
        2
    """

    def __init__(self, message: str, items: tuple[Any, ...] = ()) -> None:
        super().__init__(message)
        self.items = items


class TriangleError(MetricError):
    """Three `items` contradict a declared triangle inequality.

    Examples:
        >>> try:
        ...     mc.cluster([0, 1, 2], mc.metric(lambda a, b: (a - b) ** 2, triangle=True), height=9)
        ... except mc.TriangleError as error:
        ...     print(sorted(error.items))
        [0, 1, 2]
    """


class MemoryBudgetError(MetricclustError, MemoryError):
    """The job would need more than `max_memory`.

    Examples:
        >>> try:
        ...     mc.leaders(["a", "b", "c"], "edit", max_memory=8).distances
        ... except mc.MemoryBudgetError as error:
        ...     print(type(error).__name__)
        MemoryBudgetError
    """


class ModelError(InputError):
    """A model cannot be saved, or a model file cannot be opened.

    Examples:
        >>> try:
        ...     mc.load(mc.__file__)
        ... except mc.ModelError as error:
        ...     print(type(error).__name__)
        ModelError
    """


def optional(module: str, purpose: str, extra: str) -> ModuleType:
    """Import a library that comes with an extra."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'{purpose} needs the extra "{extra}": pip install ".[{extra}]"') from None
