"""What a pass over files leaves for the later ones, on disk if it is much."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Generic, TypeVar

import attrs
import numpy as np

from metricclust._core.texts import Texts, concatenated
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.source import Source
from metricclust.metrics.capabilities import Events

T = TypeVar("T")

_IN_MEMORY = 1 << 16
#: A larger table is split again, so that a job never fills the disk with a copy of its input.
_LARGEST_COPIED = 1 << 30


class _File:
    """It has no name, so nothing else can write what is then unpickled."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, record: Any) -> int:
        start = self._file.seek(0, os.SEEK_END)
        pickle.dump(record, self._file, pickle.HIGHEST_PROTOCOL)
        return start

    def read(self, start: int) -> Any:
        self._file.seek(start)
        return pickle.load(self._file)


class Spool(Generic[T]):
    """A list that is only added to, and read in order."""

    def __init__(self, records: Iterable[T] = (), sharing: "Spool[Any] | None" = None) -> None:
        """It uses the file of the spool `sharing`, as a process can open only so many."""
        self._file: _File = sharing._file if sharing else _File()
        self._starts = list(map(self._file.append, records))

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (list(self),)

    def add(self, record: T) -> None:
        self._starts.append(self._file.append(record))

    def __iter__(self) -> Iterator[T]:
        return map(self._file.read, self._starts)


@attrs.define
class Parsed:
    """Gives the chunks of each file again and again, but parses it once.

    Of a table, it keeps the cells. Lines are as quickly split again as copied, so of a log it keeps
    only which lines make each event.
    """

    _read: Callable[[Source, Reading], Iterator[Chunk]]
    spools_cells: bool
    _cells: dict[Source, Spool[Chunk]] = attrs.Factory(dict)
    _all: Spool[Any] = attrs.Factory(Spool)
    _heads: dict[Source, Spool[np.ndarray | int]] = attrs.Factory(dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Parsed, (self._read, False)

    def afresh(self) -> "Parsed":
        return attrs.evolve(self, spools_cells=False)

    def read(self, source: Source, reading: Reading) -> Iterator[Chunk]:
        if source in self._cells:
            yield from self._cells[source]
            return
        if reading.events and not source.live:
            reading = attrs.evolve(reading, events=partial(self._events, source, reading.events))
        cells, wanted = (
            Spool[Chunk](sharing=self._all),
            not source.live and source.size <= _LARGEST_COPIED,
        )
        for chunk in self._read(source, reading):
            if wanted := wanted and self.spools_cells and not chunk.cheap:
                cells.add(chunk)
            yield chunk
        if wanted:
            self._cells[source] = cells

    def _events(
        self,
        source: Source,
        join: Callable[..., Iterator[Events]],
        blocks: Iterable[Texts],
        *how: Any,
    ) -> Iterator[Events]:
        if source in self._heads:
            yield from _regrouped(iter(blocks), self._heads[source])
            return
        heads = Spool[np.ndarray | int](sharing=self._all)
        for events in join(blocks, *how):
            alone = np.array_equal(events.heads, np.arange(len(events.heads)))
            heads.add(len(events.heads) if alone else events.heads.astype(np.int32))
            yield events
        self._heads[source] = heads


def _regrouped(blocks: Iterator[Texts], known: Iterable[np.ndarray | int]) -> Iterator[Events]:
    held = Texts([])
    for record in known:
        heads = np.arange(record) if isinstance(record, int) else record.astype(np.int64)
        while len(held) < len(heads) and (block := next(blocks, None)) is not None:
            held = concatenated([held, block])
        yield Events(held[: len(heads)], heads[: len(held)])
        held = held[len(heads) :]
