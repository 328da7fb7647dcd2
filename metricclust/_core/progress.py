"""Progress bars on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

#: Seconds before a bar is drawn, so that quick stages never draw theirs, nor import rich.
_DELAY = 0.3


@contextmanager
def bar(label: str, total: int | None, shown: bool) -> Iterator[Callable[[int], Any]]:
    """A function that advances a progress bar."""
    due, done = time.monotonic() + _DELAY, 0
    draw: Callable[[int], None] | None = None

    def advance(step: int) -> None:
        nonlocal done, draw
        done += step
        if shown and time.monotonic() >= due:
            draw = draw or stack.enter_context(_drawn(label, total))
            draw(done)

    with ExitStack() as stack:
        yield advance


@contextmanager
def _drawn(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich import progress
    from rich.console import Console

    count = progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,}")
    columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn(), count
    with progress.Progress(
        *columns,
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, force_terminal=True),
        transient=True,
        redirect_stdout=False,  # Rows may be on their way there.
    ) as drawn:
        task = drawn.add_task(label, total=total)
        yield lambda done: drawn.update(task, completed=done)
