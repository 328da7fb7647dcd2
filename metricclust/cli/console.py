"""What the command line says to a person. Data goes through `writers` instead."""

import os
import shutil
import sys
from typing import Any, TextIO

from metricclust._core.text import safe


def note(message: str) -> None:
    """One line on standard error, which may hold users' text."""
    print(f"metricclust: {safe(message)}", file=sys.stderr)


def style(stream: TextIO) -> dict[str, Any]:
    """The width and colour for a view that is printed to this stream."""
    if not stream.isatty():
        return {"width": 100, "color": False}
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return {"width": shutil.get_terminal_size().columns, "color": not plain}
