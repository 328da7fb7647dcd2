"""The members of a model's zip file: JSON documents, NumPy arrays and columns of text."""

import codecs
import io
import json
import zipfile
from collections.abc import Sequence
from concurrent.futures import Executor
from operator import countOf
from typing import Any, BinaryIO

import numpy as np

from metricclust._core import plain
from metricclust._core.errors import ModelError, show
from metricclust._core.packed import PackedTexts, compacted
from metricclust.metrics.protocol import Metric, is_built_in

# Honest files unpack to far less; the bound keeps a crafted one from filling memory.
_MAX_BYTES, _MAX_MEMBERS = 16 * 1024**3, 100
_SLICE = 1 << 16


def document(data: Any) -> bytes:
    return json.dumps(data, allow_nan=False, separators=(",", ":")).encode()


def array(values: np.ndarray) -> bytes:
    """Whole numbers take 32 bits where they fit."""
    narrow = values.dtype.kind == "i" and (values == values.astype(np.int32)).all()
    kind = "<i4" if narrow else f"<{values.dtype.kind}8"
    np.save(file := io.BytesIO(), values.astype(kind), allow_pickle=False)
    return file.getvalue()


def column(
    name: str, metric: Metric, values: Sequence[Any], exact: bool = True
) -> dict[str, bytes]:
    """Packed texts are written as lines, which are read without a string for each."""
    if isinstance(values, PackedTexts) and values.are_lines():
        return {f"{name}.txt": values.data.tobytes()}
    if not (type(metric).encode is Metric.encode and are_texts(values)):
        values = [plain.to_json(metric.encode(value), exact) for value in values]
    return {f"{name}.json": document(list(values))}


def are_texts(values: Sequence[Any]) -> bool:
    return isinstance(values, PackedTexts) or countOf(map(type, values), str) == len(values)


class Members:
    """Reads each member of an open file once. Threads unpack them while others are parsed."""

    def __init__(self, file: BinaryIO, unpacking: Executor) -> None:
        members = zipfile.ZipFile(file).infolist()
        if sum(member.file_size for member in members) > _MAX_BYTES:
            raise ValueError("it unpacks to more than 16 GB")
        if len(members) > _MAX_MEMBERS:
            raise ValueError(f"it has more than {_MAX_MEMBERS} members")
        file.seek(0)
        whole, names = file.read(), [member.filename for member in members]
        self._unpacked = {name: unpacking.submit(_unpacked, whole, name) for name in names}

    def document(self, name: str) -> Any:
        return json.loads(self._unpacked.pop(name).result())

    def array(self, name: str, kind: type = np.int64) -> np.ndarray:
        held = np.load(io.BytesIO(self._unpacked.pop(name).result()), allow_pickle=False)
        return held.astype(kind, casting="safe", copy=False)

    def column(self, name: str, metric: Metric) -> Sequence[Any]:
        if lines := self._unpacked.get(f"{name}.txt"):
            return lines.result() if is_built_in(metric) else list(lines.result())
        data = self.document(f"{name}.json") or []
        if type(metric).decode is Metric.decode and are_texts(data):
            return compacted(data) if is_built_in(metric) else data
        return [_decode(metric, plain.from_json(each)) for each in data]


def _unpacked(archive: bytes, name: str) -> Any:
    # Under Python 3.12, threads that share a `ZipFile` can move each other's position.
    data = zipfile.ZipFile(io.BytesIO(archive)).read(name)
    if not name.endswith(".txt"):
        return data
    slices = (data[at : at + _SLICE] for at in range(0, len(data), _SLICE))
    for _ in codecs.iterdecode(slices, "utf-8", "surrogatepass"):  # Kernels trust it to be valid.
        pass
    if data[-1:] not in (b"", b"\n"):
        raise ValueError(f"the last line of {name} has no end")
    return PackedTexts.of_bytes(data)


def _decode(metric: Metric, data: Any) -> Any:
    try:
        return metric.decode(data)
    except Exception as error:
        raise ModelError(f"the metric's decode failed on {show(data)}: {error!r}") from error
