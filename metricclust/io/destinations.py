"""Where results go: checked before the work starts, and written whole or not at all."""

import bz2
import gzip
import io
import lzma
import os
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from metricclust._core.errors import InputError
from metricclust._core.files import atomic
from metricclust._core.text import safe
from metricclust._core.wording import argument
from metricclust.io.cells import visible

PACKERS: dict[str, Any] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    ".xz": lambda file: lzma.open(file, "wb", preset=1),  # noqa: SIM115
}


def check(outputs: Mapping[str, str | None], inputs: Sequence[str]) -> None:
    """Refuse outputs, given by option, that cannot be written or that would destroy something."""
    read = {_identity(path, sys.stdin) for path in inputs}
    taken = dict.fromkeys(read, "an input")
    for option, path in outputs.items():
        if path is None:
            continue
        if path != "-" and os.path.isdir(path):
            raise InputError(f"{option} {path} is a folder; name a file")
        if is_stream(path) and option in (argument("save"), argument("mapping")):
            raise InputError(f"{option} needs a file, not {path}")
        identity = "stdout" if path == "-" else _identity(path, sys.stdout)
        if path == "-" and _is_file(sys.stdout) and _identity(path, sys.stdout) in read:
            raise InputError("standard output goes to an input; choose another file")
        if path != "-" and _is_device(path):
            continue
        if identity in taken:
            raise InputError(f"{option} {path} is also {taken[identity]}; choose another file")
        taken[identity] = f"the target of {option}"
        if path != "-":
            _require_writable(option, path)


def _identity(path: str, stream: Any) -> object:
    """The same for every name of one file, links included."""
    with suppress(OSError, ValueError):
        status = os.fstat(stream.fileno()) if path == "-" else os.stat(path)
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


def _is_file(stream: Any) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    return False


def is_stream(path: str) -> bool:
    return path == "-" or _is_device(path)


def _is_device(path: str) -> bool:
    """A pipe, /dev/null, /dev/stdout and the like, which must not be replaced by a file."""
    special = os.path.exists(path) and not os.path.isfile(path)
    return special or path.startswith(("/dev/std", "/dev/fd/"))


def _require_writable(option: str, path: str) -> None:
    if not os.path.basename(path):
        raise InputError(f"{option} {path!r} names no file")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {option} {path}: the file is read-only")
    try:
        with suppress(FileNotFoundError):  # Any other fault, such as too long a name, counts.
            os.stat(path)
        tempfile.TemporaryFile(dir=Path(path).resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {option} {path}: {error.strerror}") from None


def drop_output(stream: Any = None) -> None:
    """The reader of a stream, or of standard output, has left. A later flush must not fail."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), (stream or sys.stdout).fileno())


class _Pipe(io.RawIOBase):
    """A stream whose reader may leave. The job then goes on to its other files."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._file.isatty()

    def write(self, data: Any) -> int:
        try:
            self._file.write(data)
            self._file.flush()
        except BrokenPipeError:
            drop_output(self._file)
        return memoryview(data).nbytes


@contextmanager
def opened(path: str, ignore_closed_pipe: bool = True, live: bool = False) -> Iterator[BinaryIO]:
    """A file that takes its place only on success; compressed, if its name says so.

    With `ignore_closed_pipe`, the job goes on to its other files when a pipe is closed.
    A `live` file is written in place, so that it keeps its rows however the job ends.
    """
    if path == "-":
        sys.stdout.flush()
        yield cast(BinaryIO, _Pipe(sys.stdout.buffer)) if ignore_closed_pipe else sys.stdout.buffer
        return
    with ExitStack() as stack:
        if live or _is_device(path):
            file = stack.enter_context(open(path, "ab" if _is_device(path) else "wb"))
            file = cast(Any, _Pipe(file)) if ignore_closed_pipe and _is_device(path) else file
        else:
            file = stack.enter_context(
                open(stack.enter_context(atomic(Path(path).resolve())), "wb")
            )
        packer = PACKERS.get(Path(path).suffix.lower())
        yield stack.enter_context(packer(file)) if packer else file


def write_text(path: str, text: str) -> None:
    with opened(path) as file:
        if file.isatty():
            text = "\n".join(map(safe, text.split("\n")))
        file.write(visible(text).encode())
