"""Where bytes come from: a file or a pipe, compressed or not."""

import bz2
import gzip
import io
import lzma
import os
import re
import select
import shutil
import stat
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import IO, Any

from metricclust._core.errors import InputError
from metricclust.cli.console import note

BLOCK = 1 << 21
#: After this many seconds without input, what a pipe has sent is taken to be complete.
PAUSE = 0.2

_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_BZIP2 = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)")
_ZIP = b"PK\x03\x04"


def optional(module: str, purpose: str, extra: str) -> ModuleType:
    """Import a library that comes with an extra."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'{purpose} needs the extra "{extra}": pip install ".[{extra}]"') from None


class Source:
    """One input, which gives the same bytes each time that it is read.

    A pipe is copied to a temporary file, and a file that grows is read to its first size. With
    `follow`, a pipe is `live` instead: it is read once, as its data arrives.
    """

    def __init__(self, path: str, follow: bool = False) -> None:
        self.path = path
        self.name = "standard input" if path == "-" else path
        self.live = False
        #: How much of the file this pass has read, before unpacking.
        self.position = 0
        self._notes: set[str] = set()
        self._held: Any = None
        self._resources = ExitStack()
        if path != "-" and stat.S_ISREG((status := os.stat(path)).st_mode):
            self.size, self._identity = status.st_size, status.st_ino
            return
        if path == "-" and sys.stdin.isatty():
            note("reading standard input; Ctrl-D ends it")
        with ExitStack() as stack:
            pipe: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            self.live = follow and not _is_binary(pipe.peek(16))
            self._held = pipe if self.live else stack.enter_context(tempfile.TemporaryFile())
            if not self.live:
                shutil.copyfileobj(pipe, self._held)
                self._held.flush()
            self.size = 0 if self.live else self._held.tell()
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._resources.close()

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.name}{'' if line is None else f', line {line}'}: {message}")

    def note(self, message: str) -> None:
        """Tell the user of a choice, once, however often the file is read."""
        if message not in self._notes:
            self._notes.add(message)
            note(f"{self.name}: {message}")

    def suffix(self) -> str:
        """The extension of what is inside any compression."""
        name = PurePath(self.path.lower())
        if not self.live:
            with self.raw() as raw:
                if raw.peek(4).startswith(_ZIP):
                    name = PurePath(self._member(self._archive(raw)).lower())
        return (name.with_suffix("") if name.suffix in _PACKED else name).suffix

    def head(self) -> bytes:
        """The first bytes, which are still there to be read."""
        if self.live:
            return bytes(self._held.peek(512))
        with suppress(Damaged), self.open() as file:
            return file.read(512)
        return b""

    def blocks(self) -> Iterator[bytes]:
        """The unpacked bytes. A live pipe gives an empty block each time that it pauses."""
        if self.live:
            while block := self._held.read1(BLOCK):
                yield block
                if _pauses(self._held):
                    yield b""
            return
        held, damage = bytearray(), None
        try:
            with self.open() as file:
                while piece := file.read1(BLOCK - len(held)):
                    held += piece
                    if len(held) == BLOCK:
                        yield bytes(held)
                        held.clear()
        except Damaged as error:
            damage = error  # What came before it tells the line.
        if held:
            yield bytes(held)
        if damage:
            raise damage

    @contextmanager
    def raw(self) -> Iterator[io.BufferedReader]:
        with ExitStack() as stack:
            file = self._held or stack.enter_context(open(self.path, "rb", buffering=0))
            status = os.fstat(file.fileno())
            if not self._held and (status.st_ino != self._identity or status.st_size < self.size):
                raise self.error("the file was replaced or cut while it was being read")
            yield io.BufferedReader(_Window(file, self))

    @contextmanager
    def open(self) -> Iterator[io.BufferedIOBase]:
        """The unpacked file. The first bytes tell the compression, whatever the name says."""
        damage: tuple[type[Exception], ...] = (EOFError, OSError, zlib.error, lzma.LZMAError)
        with self.raw() as raw:
            start = raw.peek(16)
            file: Any = raw
            if start.startswith(b"\x1f\x8b"):
                file = gzip.open(raw)  # noqa: SIM115
            elif _BZIP2.match(start):
                file = bz2.open(raw)  # noqa: SIM115
            elif start.startswith(b"\xfd7zXZ\0"):
                file = lzma.open(raw)  # noqa: SIM115
            elif start.startswith(b"\x28\xb5\x2f\xfd"):
                home = "compression" if sys.version_info >= (3, 14) else "backports"
                zstd = optional(f"{home}.zstd", "reading Zstandard", "zstd")
                file, damage = zstd.open(raw), (*damage, zstd.ZstdError)
            elif start.startswith(_ZIP) and not _is_workbook(archive := self._archive(raw)):
                try:
                    file = archive.open(self._member(archive))
                except (RuntimeError, zipfile.BadZipFile) as error:
                    raise self.error(f"cannot unpack it: {error}") from None
                damage = (*damage, zipfile.BadZipFile)
            else:
                raw.seek(0)
                damage = ()
            try:
                with file:
                    yield file
            except damage as error:
                raise Damaged(self, f"the archive is truncated or damaged ({error})") from None

    def _archive(self, raw: IO[bytes]) -> zipfile.ZipFile:
        try:
            return zipfile.ZipFile(raw)
        except zipfile.BadZipFile:
            raise self.error("the archive is truncated or damaged") from None

    def _member(self, archive: zipfile.ZipFile) -> str:
        if _is_workbook(archive):
            return "workbook.xlsx"
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX/" in n)]
        if len(names) != 1:
            raise self.error(f"the archive holds {len(names)} files: unpack it, and name them")
        return names[0]


class Damaged(InputError):
    """An archive that ends early. The reader that meets it knows how many lines were whole."""

    def __init__(self, source: Source, reason: str) -> None:
        super().__init__(f"{source.name}: {reason}")
        self.reason = reason


def _pauses(pipe: IO[bytes]) -> bool:
    try:
        return not select.select([pipe], [], [], PAUSE)[0]
    except OSError:  # Windows cannot wait on a pipe.
        return True


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    """Excel's or OpenDocument's."""
    return not {"xl/workbook.xml", "META-INF/manifest.xml"}.isdisjoint(archive.namelist())


def _is_binary(start: bytes) -> bool:
    """Archives, workbooks and Parquet files, which cannot be read as they arrive."""
    magic = (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", _ZIP, b"PAR1\x15")
    return start.startswith(magic) or bool(_BZIP2.match(start))


class _Window(io.RawIOBase):
    """The first `source.size` bytes of a file, with a position of its own."""

    def __init__(self, file: IO[bytes], source: Source) -> None:
        self._file, self._source, self._at = file, source, 0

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
        data = self._file.read(max(0, min(len(buffer), self._source.size - self._at)))
        buffer[: len(data)] = data
        self._source.position = self._at = self._at + len(data)
        return len(data)
