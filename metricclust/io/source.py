"""Where bytes come from: a file or a pipe, compressed or not."""

import copy
import io
import os
import select
import shutil
import stat
import sys
import tempfile
import time
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import IO, Any

from metricclust._core.errors import InputError
from metricclust._core.wording import note
from metricclust.io import archives

BLOCK = 1 << 21
#: Plain lines are read so many blocks at a time, as they never become Python's objects.
LINES = 4
#: After this many seconds without input, what a pipe has sent is taken to be complete.
PAUSE = 0.2
PARQUET = b"PAR1\x15"
NPY = b"\x93NUMPY"

HEAD = 1 << 16
# A busy pipe is read for so many seconds at a time, as long as no gap in it is longer than this.
_GATHER, _GAP = 0.1, 0.005


def is_file(path: str) -> bool:
    """As against a pipe, which can be read only once, and only by this process."""
    return path != "-" and stat.S_ISREG(os.stat(path).st_mode) and not path.startswith("/dev/")


class Source:
    """One input, which gives the same bytes each time that it is read.

    A pipe is copied to a temporary file, and a file that grows is read to its first size. With
    `follow`, a pipe is `live` instead: it is read once, as its data arrives.
    """

    def __init__(
        self,
        path: str,
        name: str | None = None,
        follow: bool = False,
        owner: object = None,
        told: set[str] | None = None,
    ) -> None:
        """A temporary file lasts as long as its `owner` is held. `told` has the notes so far."""
        self.path, self._owner = path, owner
        self.name = "standard input" if path == "-" else name or path
        self.sheet: str | None = None
        self.live: LivePipe | None = None
        #: How much of the file this pass has read, before unpacking.
        self.position = self.size = 0
        #: What stopped this pass before the end of an archive.
        self.damage: str | None = None
        #: The bytes read at a time. Every process must cut the file into the same chunks.
        self.block = BLOCK
        self._notes = set[str]() if told is None else told
        self._copy: IO[bytes] | None = None
        if not is_file(path):
            self._take_pipe(follow)
        if not self.live:
            with self._file() as file:
                self.size = file.seek(0, os.SEEK_END)
                self._fingerprint = _fingerprint(file, self.size)

    def _take_pipe(self, follow: bool) -> None:
        if self.path == "-" and sys.stdin.isatty():
            note("reading standard input; Ctrl-D ends it")
        pipe: Any = sys.stdin.buffer if self.path == "-" else self._own(open(self.path, "rb"))  # noqa: SIM115
        start = pipe.peek(16)
        stored = archives.is_packed(start) or archives.is_tar(start)
        if follow and not (stored or start.startswith((PARQUET, NPY))):
            self.live = LivePipe(pipe)
        else:
            self._copy = self._own(tempfile.TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(pipe, self._copy)

    def _own(self, file: IO[bytes]) -> IO[bytes]:
        weakref.finalize(self, file.close)
        return file

    def of_sheet(self, sheet: str | None) -> "Source":
        """The same source, whose messages name this sheet."""
        named = copy.copy(self)
        named.sheet = sheet
        return named

    def _place(self, line: int | None) -> str:
        sheet = "" if self.sheet is None else f", sheet {self.sheet}"
        return self.name + sheet + ("" if line is None else f", line {line}")

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self._place(line)}: {message}")

    def note(self, message: str) -> None:
        """Tell the user of a choice, once, however often the file is read."""
        if (message := f"{self._place(None)}: {message}") not in self._notes:
            self._notes.add(message)
            note(message)

    def suffix(self) -> str:
        """The extension of what is inside any compression."""
        name = PurePath(self.name.lower())
        if not self.live:
            with self._raw() as raw:
                if raw.peek(4).startswith(archives.ZIP):
                    name = PurePath((self._member(self._zip(raw)) or "workbook.xlsx").lower())
        return (name.with_suffix("") if name.suffix in archives.SUFFIXES else name).suffix

    def head(self) -> bytes:
        """The first bytes, which are still there to be read."""
        if self.live:
            return self.live.head()
        with self.open() as file:
            return file.read(HEAD)

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The unpacked bytes. They end early if there is `damage`."""
        with self._raw() as raw:
            start, unpacked = raw.peek(16), None
            if start.startswith(archives.ZIP):
                if member := self._member(archive := self._zip(raw)):
                    try:
                        unpacked = archives.Unpacked(archive.open(member).read1)  # type: ignore[attr-defined]
                    except (RuntimeError, zipfile.BadZipFile) as error:
                        raise self.error(f"cannot unpack it: {error}") from None
                raw.seek(0)
            elif archives.is_packed(start):
                unpacked = archives.unpack(raw, start)
            yield raw if unpacked is None else io.BufferedReader(unpacked)
            self.damage = None if unpacked is None else unpacked.damage

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """For formats that are not read from start to end."""
        with ExitStack() as stack:
            with self.open() as file:
                if file.seekable():
                    yield file
                    return
                shutil.copyfileobj(file, spare := stack.enter_context(tempfile.TemporaryFile()))
            if self.damage:
                raise self.error(self.damage)
            spare.seek(0)
            yield spare

    @contextmanager
    def _file(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            yield self._copy or stack.enter_context(open(self.path, "rb", buffering=0))

    @contextmanager
    def _raw(self) -> Iterator[io.BufferedReader]:
        with self._file() as file:
            if _fingerprint(file, self.size) != self._fingerprint:
                raise self.error("the file was replaced or cut after it was first read")
            yield io.BufferedReader(_Window(file, self))

    def _zip(self, raw: IO[bytes]) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(raw)
        except zipfile.BadZipFile:
            raise self.error("the archive is truncated or damaged at its end") from None

    def _member(self, archive: zipfile.ZipFile) -> str | None:
        """The one file in the archive; None if the archive is a workbook."""
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX/" in n)]
        if not {"xl/workbook.xml", "META-INF/manifest.xml"}.isdisjoint(names):
            return None
        if len(names) != 1:
            raise self.error(f"the archive holds {len(names)} files: unpack it, and name them")
        return names[0]


def _fingerprint(file: IO[bytes], size: int) -> int:
    """A checksum of both ends of the first `size` bytes."""
    checksum, length = 0, min(size, HEAD)
    for start in (0, size - length):
        file.seek(start)
        checksum = zlib.crc32(file.read(length), checksum)
    return checksum


class LivePipe:
    """A pipe that is read once, as its data arrives."""

    def __init__(self, pipe: Any) -> None:
        self._pipe, self._ahead, self._head = pipe, b"", b""

    def head(self) -> bytes:
        """What has arrived by the time that a line is whole."""
        while not self._head:
            self._ahead += (more := self._arrived())
            if not more or b"\n" in self._ahead or len(self._ahead) >= HEAD:
                self._head = self._ahead[:HEAD]
                break
        return self._head

    def blocks(self) -> Iterator[bytes]:
        """An empty one means a pause."""
        while block := self._ahead or self._arrived():
            self._ahead = b""
            yield block
            if not self._is_ready(PAUSE):
                yield b""

    def _arrived(self) -> bytes:
        data, due = bytearray(self._pipe.read1(BLOCK)), time.monotonic() + _GATHER
        while 0 < len(data) < LINES * BLOCK and time.monotonic() < due and self._is_ready(_GAP):
            if not (more := self._pipe.read1(BLOCK)):
                break
            data += more
        return bytes(data)

    def _is_ready(self, seconds: float) -> bool:
        try:
            return bool(select.select([self._pipe], [], [], seconds)[0])
        except OSError:  # Windows cannot wait on a pipe.
            return False


class _Window(io.RawIOBase):
    """The first `source.size` bytes of a file, with a position of its own."""

    def __init__(self, file: Any, source: Source) -> None:
        self._file, self._source, self._at = file, source, 0

    def fileno(self) -> int:
        return self._file.fileno()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        target = offset + (0, self._at, self._source.size)[whence]
        if target < 0:
            raise OSError("seek before the start of the file")
        self._at = target
        return target

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._at)
        size: int = self._file.readinto(memoryview(buffer)[: max(self._source.size - self._at, 0)])
        self._source.position = self._at = self._at + size
        return size
