"""What the command line says to a person. Data goes through the library's writers instead."""

import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from metricclust._core.text import safe


def tell(message: str) -> None:
    """One line on standard error, which may hold users' text."""
    try:
        print(f"metricclust: {safe(message)}", file=sys.stderr, flush=True)
    except OSError:
        from metricclust.io.destinations import drop_output

        drop_output(sys.stderr)


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


@contextmanager
def notes() -> Iterator[None]:
    """The library's notes go to standard error."""
    logger, handler = logging.getLogger("metricclust"), _Teller()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class Screen:
    """Where a view is printed. It gives way to data on standard output: it then goes to standard
    error, if a person is there or it was `asked` for."""

    def __init__(self, outputs: Iterable[str], asked: bool = False) -> None:
        piped = not {"-", "/dev/stdout"}.isdisjoint(outputs)
        self.stream = sys.stderr if piped else sys.stdout
        terminal = self.stream.isatty()
        self.shown = asked or terminal or not piped
        self.width = shutil.get_terminal_size().columns if terminal else 100
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self.color = terminal and not plain

    def show(self, view: Callable[[], str]) -> None:
        if self.shown:
            print(view(), file=self.stream, flush=True)
