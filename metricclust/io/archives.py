"""Compressed files. The first bytes tell the compression, whatever the name says."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from metricclust._core.errors import optional

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip")
ZIP = b"PK\x03\x04"

_GZIP, _XZ = b"\x1f\x8b", b"\xfd7zXZ\0"
_BZIP2 = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)")
# A frame of data, or one to skip, with which pzstd begins.
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_PIECE = 1 << 16


def is_packed(start: bytes) -> bool:
    return start.startswith((_GZIP, _XZ, ZIP)) or bool(_BZIP2.match(start) or _ZSTD.match(start))


def is_tar(start: bytes) -> bool:
    return start[257:262] == b"ustar" and b"\0" in start


class Unpacked(io.RawIOBase):
    """What an archive holds. It ends where the archive is damaged, and `damage` then says how, so
    that the reader can tell how far it came."""

    def __init__(self, read: Callable[[int], bytes], *errors: type[Exception]) -> None:
        self._read = read
        self._errors: tuple[type[Exception], ...] = (*_DAMAGE, *errors)
        self.damage: str | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = b"" if self.damage else self._read(len(buffer))
        except self._errors as error:
            data, self.damage = b"", f"the archive is truncated or damaged ({error})"
        buffer[: len(data)] = data
        return len(data)


def unpack(file: IO[bytes], start: bytes) -> Unpacked:
    """For a file that `is_packed`, but is no zip archive."""
    if start.startswith(_GZIP):
        return Unpacked(gzip.GzipFile(fileobj=file).read1)
    if not _ZSTD.match(start):
        begin = lzma.LZMADecompressor if start.startswith(_XZ) else bz2.BZ2Decompressor
        return Unpacked(_Streams(file, begin).read)
    home = "compression" if sys.version_info >= (3, 14) else "backports"
    zstd = optional(f"{home}.zstd", "reading Zstandard", "zstd")
    window = zstd.DecompressionParameter.window_log_max
    options = {window: window.bounds()[1]}  # As `zstd --long` needs.
    streams = _Streams(file, lambda: zstd.ZstdDecompressor(options=options))
    return Unpacked(streams.read, zstd.ZstdError)


class _Streams:
    """Streams one after another, perhaps with zeros between them.

    `lzma.open` and `bz2.open` would take padding or a damaged stream for the end of the file.
    """

    def __init__(self, file: IO[bytes], begin: Callable[[], Any]) -> None:
        self._file, self._begin, self._stream = file, begin, begin()

    def read(self, size: int) -> bytes:
        while True:
            if self._stream.eof:
                packed = self._stream.unused_data
                while not (packed := packed.lstrip(b"\0")):
                    if not (packed := self._file.read(_PIECE)):
                        return b""
                self._stream = self._begin()
            elif not self._stream.needs_input:
                packed = b""
            elif not (packed := self._file.read(_PIECE)):
                raise EOFError("it ends in the middle of a stream")
            if data := self._stream.decompress(packed, size):
                return bytes(data)
