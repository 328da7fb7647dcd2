"""NumPy's `.npy`. A row's number, from 1, stands for its line.

The rows of a matrix are items as they are. They have no columns, so an output does not repeat them.
"""

import io
from collections.abc import Iterator
from tokenize import TokenError
from typing import Any

import attrs
import numpy as np

from metricclust.io.chunk import LINE, Chunk
from metricclust.io.options import Reading
from metricclust.io.source import BLOCK, NPY, Source


@attrs.define
class _Matrix(Chunk):
    def records(self) -> Iterator[dict[str, Any]]:
        return ({} for _ in self.lines)


def load(source: Source) -> np.ndarray:
    """The whole array, read-only. It is mapped from a file, so it need not fit in memory."""
    with source.open_seekable() as file:
        try:
            if file.read(len(NPY)) != NPY:
                raise ValueError("it was not written by numpy.save")
            file.seek(0)
            return _mapped(file, source)
        except (ValueError, EOFError, SyntaxError, TokenError) as error:
            raise source.error(f"cannot read it as a NumPy array: {error}") from None


def _mapped(file: Any, source: Source) -> np.ndarray:
    version = np.lib.format.read_magic(file)
    if version == (1, 0):
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    elif version == (2, 0):
        shape, by_column, dtype = np.lib.format.read_array_header_2_0(file)
    else:  # Version 3 is version 2 in UTF-8, and NumPy has no public reader of its header.
        header = file.read(int.from_bytes(file.read(4), "little")).decode()
        escaped = header.encode("ascii", "backslashreplace")
        again = io.BytesIO(len(escaped).to_bytes(4, "little") + escaped)
        shape, by_column, dtype = np.lib.format.read_array_header_2_0(again)
    if dtype.hasobject:
        raise ValueError("it holds Python objects, which could run code; save numbers or strings")
    start, size = file.tell(), dtype.itemsize * int(np.prod(shape, dtype=object))
    if (held := file.seek(0, 2) - start) != size:
        cause = "it is cut short" if held < size else "more follows it; save one array to a file"
        raise ValueError(f"its shape is {shape}, but {cause}")
    if not size:
        return np.empty(shape, dtype)
    return np.asarray(np.memmap(file, dtype, "r", start, shape, "F" if by_column else "C"))


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    array = load(source)
    if not array.ndim or (array.ndim > 1 and array.dtype.kind not in "biuf"):
        found = f"{array.dtype} of shape {array.shape}"
        raise source.error(f"it must hold a list of values or a matrix of numbers, not {found}")
    step = max(BLOCK // max(array[:1].nbytes, 32), 1)
    for at in range(0, len(array), step):
        part = array[at : at + step]
        rows = range(at + 1, at + 1 + len(part))
        source.position = source.size * rows[-1] // len(array)
        if array.ndim > 1:
            vectors = np.array(part, part.dtype.newbyteorder("="), order="C")
            yield _Matrix(source.name, rows, {}, vectors=vectors, cheap=True)
        else:
            columns = {name: part[name] for name in part.dtype.names or ()} or {LINE: part}
            yield Chunk(
                source.name,
                rows,
                {n: _cells(c) for n, c in columns.items()},
                typed=True,
                cheap=True,
            )


def _cells(column: np.ndarray) -> list[Any]:
    if column.dtype.kind == "f":  # Else 0.1 in single precision would become 0.10000000149011612.
        return column.astype(str).astype(float).tolist()
    return (column.astype(str) if column.dtype.kind in "mM" else column).tolist()
