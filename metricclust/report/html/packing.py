"""A page's data as JSON in gzip. Threads compress its parts while the next ones are written."""

import gzip
import json
import struct
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

_ITEMS, _BYTES = 1 << 16, 1 << 20
_HEADER, _LAST_BLOCK = gzip.compress(b"", mtime=0)[:10], zlib.compress(b"", wbits=-15)

_dumps = partial(json.dumps, allow_nan=False, separators=(",", ":"))


def gzipped_json(content: dict[str, Any]) -> bytes:
    """One member of gzip, as browsers read no more, whose blocks are made apart, as by pigz."""
    blocks, checksum, size = [], 0, 0
    with ThreadPoolExecutor(2) as pool:
        for part in map(str.encode, _parts(content, 2)):
            checksum, size = zlib.crc32(part, checksum), size + len(part)
            slices = (part[at : at + _BYTES] for at in range(0, len(part), _BYTES))
            blocks += [pool.submit(_deflated, each) for each in slices]
    trailer = struct.pack("<II", checksum, size % 2**32)
    return b"".join([_HEADER, *(block.result() for block in blocks), _LAST_BLOCK, trailer])


def _deflated(data: bytes) -> bytes:
    deflate = zlib.compressobj(3, wbits=-15)
    return deflate.compress(data) + deflate.flush(zlib.Z_SYNC_FLUSH)


def _parts(data: Any, depth: int) -> Iterator[str]:
    if depth and isinstance(data, dict) and set(map(type, data)) == {str}:
        for at, (name, value) in enumerate(data.items()):
            yield f"{',' if at else '{'}{_dumps(name)}:"
            yield from _parts(value, depth - 1)
        yield "}"
    elif isinstance(data, list) and data:
        for at in range(0, len(data), _ITEMS):
            yield ("," if at else "[") + _dumps(data[at : at + _ITEMS])[1:-1]
        yield "]"
    else:
        yield _dumps(data)
