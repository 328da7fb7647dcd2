"""Messages to the user. They name an argument as Python does, or as the command line does."""

import logging
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from metricclust._core.text import safe

_as_options = ContextVar("as_options", default=False)


@contextmanager
def command_line(wanted: bool = True) -> Iterator[None]:
    """Messages that are made inside this block name the options of the command line."""
    token = _as_options.set(wanted)
    try:
        yield
    finally:
        _as_options.reset(token)


def note(message: str) -> None:
    """Tell of a choice that was made for the user, through the logger "metricclust"."""
    logging.getLogger("metricclust").warning("%s", safe(message))


def on_command_line() -> bool:
    return _as_options.get()


def either(python: str, command: str) -> str:
    """The wording that suits whoever called."""
    return command if on_command_line() else python


def argument(name: str, value: Any = None) -> str:
    """`max_memory` or `--max-memory`; with a value, `min_size=20` or `--min-size 20`."""
    option = "--column" if name == "columns" else f"--{name.replace('_', '-')}"
    if value is None:
        return either(name, option)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    typed = shlex.quote(str(value)) if re.search(r"[ \\]", str(value)) else value
    return either(f"{name}={value!r}", f"{option} {typed}")
