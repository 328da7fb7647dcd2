"""Many strings in one buffer, which is ordered, saved and read by kernels without a Python object
for each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np

from metricclust._core.jit import in_place, prefetch
from metricclust._core.texts import Texts

#: Fewer strings are as quick in a list.
MANY = 50_000
LINE_FEED = 10
_SLICE = 1 << 12
#: A run of at most this length is copied with what follows it, which takes no branch.
_SHORT = 32


class PackedTexts(Texts):
    """UTF-8, with a line feed after each text. A text may hold line feeds too."""

    def __init__(self, data: np.ndarray, starts: np.ndarray) -> None:
        self.data = data
        #: Where each text starts, and where one more would.
        self.starts = starts

    @staticmethod
    def of(values: Iterable[str]) -> PackedTexts:
        if isinstance(values, PackedTexts):
            return values
        texts = values if isinstance(values, list) else list(values)
        slices = (texts[at : at + _SLICE] for at in range(0, len(texts), _SLICE))
        packed = PackedTexts.of_bytes(b"".join(_encoded("\n".join([*it, ""])) for it in slices))
        if len(packed) == len(texts):
            return packed
        return PackedTexts(packed.data, np.cumsum([0, *(len(_encoded(it)) + 1 for it in texts)]))

    @staticmethod
    def of_bytes(lines: bytes) -> PackedTexts:
        data = np.frombuffer(lines, np.uint8)
        is_start = np.ones(len(data) + 1, bool)
        np.equal(data, LINE_FEED, out=is_start[1:])
        return PackedTexts(data, np.flatnonzero(is_start))

    def are_lines(self) -> bool:
        """Whether `of_bytes` would give these texts back."""
        return np.count_nonzero(self.data == LINE_FEED) == len(self)

    def _decoded(self, start: int, stop: int) -> str:
        return str(self.data.data[start:stop], "utf-8", "surrogatepass")

    def _between(self, first: int, last: int) -> list[str]:
        starts = self.starts[first : last + 1]
        *texts, _ = self._decoded(starts[0], starts[-1]).split("\n")
        if len(texts) == len(starts) - 1:
            return texts
        return [self._decoded(start, stop - 1) for start, stop in pairwise(starts.tolist())]

    @property
    def _values(self) -> list[str]:  # type: ignore[override]
        return list(self)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[str]:
        firsts = range(0, len(self), _SLICE)
        return chain.from_iterable(self._between(at, at + _SLICE) for at in firsts)

    def __getitem__(self, at: Any) -> Any:
        rows = range(len(self))[at]
        if isinstance(rows, int):
            return self._decoded(self.starts[rows], self.starts[rows + 1] - 1)
        if rows and rows.step == 1:
            return Texts(self._between(rows.start, rows.stop))
        return self.take(np.array(rows, int))

    def take(self, rows: np.ndarray) -> Texts:
        starts = self.starts[:-1].take(rows)
        return PackedTexts(*gathered(self.data, starts, self.starts[1:].take(rows) - starts))

    def extended(self, others: Iterable[Iterable[str]]) -> Texts:
        more = PackedTexts.of(chain.from_iterable(others))
        starts = np.append(self.starts, len(self.data) + more.starts[1:])
        return PackedTexts(np.append(self.data, more.data), starts)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def compacted(values: Sequence[Any]) -> Sequence[Any]:
    """The values as `PackedTexts`, if they are many strings."""
    if len(values) >= MANY:
        with suppress(TypeError):
            return PackedTexts.of(values)
    return values


def take(values: Sequence[Any], at: np.ndarray) -> list[Any]:
    if isinstance(values, PackedTexts):
        return values.take(at).tolist()
    if len(at) > 4096 and 2 * len(at) > len(values):  # NumPy overlaps the cache misses.
        held, taken = np.fromiter(values, object, len(values)), []
        for start in range(0, len(at), 2048):  # Each is listed while it is still in the cache.
            taken += held.take(at[start : start + 2048]).tolist()
        return taken
    return list(map(values.__getitem__, at.tolist()))


def rearranged(values: Sequence[Any], order: np.ndarray) -> Sequence[Any]:
    """Like `take`, but packed texts stay so."""
    return values.take(order) if isinstance(values, PackedTexts) else take(values, order)


def appended(values: Sequence[Any], more: Sequence[Any]) -> Sequence[Any]:
    """Both, held as the first are if that can be."""
    if isinstance(values, PackedTexts):
        with suppress(TypeError):
            return values.extended([more])
    return [*values, *more]


def gathered(
    data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, spare: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """These runs of an array end to end, and then `spare` zeros; and where each run starts."""
    offsets = np.zeros(len(starts) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    out = np.empty(offsets[-1] + spare, data.dtype)
    _gather(read_only(data), starts, offsets, out)
    out[offsets[-1] :] = 0
    return out, offsets


def read_only(data: np.ndarray) -> np.ndarray:
    """So that a kernel is not compiled for both kinds of array."""
    view = data.view()
    view.flags.writeable = False
    return view


@in_place
def _gather(data: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(starts)):
        prefetch(data, starts[min(k + 16, len(starts) - 1)])
        start, to, length = starts[k], offsets[k], offsets[k + 1] - offsets[k]
        if length <= _SHORT and start + _SHORT <= len(data) and to + _SHORT <= len(out):
            for at in range(_SHORT):
                out[np.uint64(to + at)] = data[np.uint64(start + at)]
        else:
            for at in range(length):
                out[np.uint64(to + at)] = data[np.uint64(start + at)]
