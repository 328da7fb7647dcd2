"""Writing a file whole or not at all."""

import os
import secrets
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

#: The signals that ask a job to stop.
STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def uninterrupted(wanted: bool = True) -> Iterator[None]:
    """A signal to stop takes effect only after this block."""
    arrived: list[int] = []
    held = STOPS if wanted and threading.current_thread() is threading.main_thread() else []
    handlers = {
        stop: signal.signal(stop, lambda number, _: arrived.append(number)) for stop in held
    }
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        if arrived:
            signal.raise_signal(arrived[0])


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """An empty temporary file that takes the place of `path` if the block succeeds."""
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.{target.name[-100:]}")
    try:
        try:
            draft.touch(exist_ok=False)
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        if target.exists():
            shutil.copymode(target, draft)  # A private file stays private.
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()
