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
    """Base of the errors below."""


class InputError(MetricclustError, ValueError):
    """An argument, an item or a file cannot be used."""


class ItemError(InputError):
    """A metric cannot take this item. The caller fills in where it stood in the input."""

    def __init__(self, item: Any, reason: str, position: int | None = None) -> None:
        super().__init__(item, reason, position)
        self.item, self.reason, self.position = item, reason, position

    def __str__(self) -> str:
        where = "" if self.position is None else f" at position {self.position}"
        return f"the item{where}, {show(self.item)}, {self.reason}"


class MetricError(MetricclustError, ValueError):
    """A distance function raised, or returned something that is no distance."""

    def __init__(self, message: str, items: tuple[Any, ...] = ()) -> None:
        super().__init__(message)
        self.items = items


class TriangleError(MetricError):
    """Three items contradict a declared triangle inequality."""


class MemoryBudgetError(MetricclustError, MemoryError):
    """The job would need more than `max_memory`."""


class ModelError(InputError):
    """A model cannot be saved, or a model file cannot be opened."""


def optional(module: str, purpose: str, extra: str) -> ModuleType:
    """Import a library that comes with an extra."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'{purpose} needs the extra "{extra}": pip install ".[{extra}]"') from None
