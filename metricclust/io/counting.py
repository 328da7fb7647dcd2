"""The first pass: the distinct items of an input, with their counts."""

import copy
import math
import sys
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, cast

import numpy as np

from metricclust._core.errors import InputError, MemoryBudgetError
from metricclust._core.keys import hashable
from metricclust._core.parallel import Mapper, bar
from metricclust._core.tally import Tally
from metricclust._core.wording import argument, command_line, on_command_line
from metricclust.engine.scale import MAX_WEIGHT
from metricclust.io.activity import Activity
from metricclust.io.chunk import Chunk
from metricclust.io.inputs import Input
from metricclust.io.selection import Batch
from metricclust.io.source import Source
from metricclust.io.timeline import Timeline
from metricclust.metrics.protocol import Metric

# What the table, the lists and the counts take for each entry.
_ENTRY_BYTES = 120
_SPOOL_IN_MEMORY = 1 << 22


class _Spool:
    """For each row, the position of its example or -1. A long list is kept on disk."""

    def __init__(self, held: bytes = b"") -> None:
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.n_rows = self._file.write(held) // 4

    def __reduce__(self) -> tuple[Any, ...]:
        return _Spool, (self.read(0, self.n_rows).tobytes(),)

    def add(self, positions: np.ndarray) -> None:
        self.n_rows += self._file.write(positions.astype(np.int32).tobytes()) // 4

    def read(self, start: int, count: int) -> np.ndarray:
        self._file.seek(4 * start)
        return np.frombuffer(self._file.read(4 * count), np.int32)


class Counted:
    """One example of each distinct item of an input, in order of arrival, and its weight.

    Nearly every line of a log is distinct, so those that fold to one form count as one. Other
    items stay as typed, so that the commonest spelling can represent its cluster.
    """

    def __init__(
        self,
        source: Input,
        metric: Metric,
        tally: Tally,
        spool: _Spool | None,
        activity: Activity | None = None,
        pieces: Sequence[Source] = (),
    ) -> None:
        self.input, self.metric, self._spool = source, metric, spool
        self.examples, self.counts = tally.values, tally.counts.copy()
        #: When the rows of each example happened, if that was noted.
        self.activity = activity
        #: What each worker read.
        self.pieces = pieces or source.sources

    def by_row(self) -> np.ndarray:
        """The position of each row's example; -1 for a row without an item."""
        if self._spool is not None:
            return self._spool.read(0, self._spool.n_rows)
        rows = [np.append(at, -1)[batch.item_of] for batch, at in self.replay("labelling")]
        return np.concatenate([np.empty(0, np.int64), *rows])

    def without_rows(self) -> "Counted":
        """A copy that is small enough to send to a worker."""
        light = copy.copy(self)
        light._spool = None
        return light

    def replay(
        self, doing: str | None, part: Input | None = None
    ) -> Iterator[tuple[Batch, np.ndarray]]:
        """The batches again, of the input or of a part, with the positions of their examples."""
        if self._spool is not None and part is None:
            yield from self._recalled(self._spool, doing)
            return
        for batch in (part or self.input).batches(doing):
            found = [self._positions.get(key, -1) for key in _keys(self.metric, batch.items)]
            if -1 in found:
                raise InputError(f"{batch.chunk.file} changed after it was first read")
            yield batch, np.array(found, np.int64)

    def _recalled(self, spool: _Spool, doing: str | None) -> Iterator[tuple[Batch, np.ndarray]]:
        done, by_row = 0, np.empty(0, np.int32)
        examples = np.fromiter(chain(self.examples, [None]), object, len(self.examples) + 1)

        def recall(chunk: Chunk) -> list[Any] | None:
            nonlocal done, by_row
            by_row = spool.read(done, len(chunk.lines))
            done += len(chunk.lines)
            if done > spool.n_rows:
                raise InputError(f"{chunk.file} changed after it was first read")
            if self.metric.counts_forms:
                return None
            return cast(list[Any], examples[by_row].tolist())

        for batch in self.input.batches(doing, recall):
            yield batch, by_row[batch.rows]
        if done < spool.n_rows:
            raise InputError("the input changed after it was first read")

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {key: at for at, key in enumerate(_keys(self.metric, self.examples))}


def _keys(metric: Metric, items: list[Any]) -> Sequence[Any]:
    return metric.fold(items) if metric.counts_forms and items else hashable(items)


class ItemTally(Tally):
    """A tally of items, which knows roughly how many bytes it holds."""

    def __init__(self, metric: Metric, max_memory: float = math.inf) -> None:
        super().__init__(least=metric.counts_forms)
        self.metric, self.max_memory = metric, max_memory
        self.n_bytes, self._weight = 0, 0.0

    def add(self, items: list[Any], weights: np.ndarray, file: str) -> np.ndarray:
        """Count items. Returns the position of each one's example."""
        self._weight += weights.sum(dtype=float)
        if self._weight > MAX_WEIGHT:
            raise InputError(f"{file}: the weights add up to more than {MAX_WEIGHT:,}")
        keys = _keys(self.metric, items)
        found, fresh = self.count(keys, items, weights)
        for held in (items, keys) if keys is not items else (items,):
            self.n_bytes += sum(map(sys.getsizeof, map(held.__getitem__, fresh.tolist())))
        self.n_bytes += _ENTRY_BYTES * len(fresh)
        if self.n_bytes > self.max_memory:
            raise MemoryBudgetError(
                f"{file}: the first {len(self.values):,} distinct items need more than "
                f"{argument('max_memory')}: raise it, or cluster a part with a radius, and add the "
                "rest with `update`"
            )
        return found


def count(
    source: Input, metric: Metric, max_memory: float = math.inf, workers: Mapper | None = None
) -> Counted:
    """With `workers`, each counts a file or a piece of one, and only the counts come here."""
    if workers is None or not source.shareable:
        return next(count_in_parts(source, metric, math.inf, max_memory))
    source.settle()
    parts, tally = source.pieces(workers), ItemTally(metric, max_memory)
    timeline = Timeline(source, metric)
    task = partial(_count_part, metric, max_memory, on_command_line())
    with bar("Reading", len(parts), source.progress) as advance:
        for counted in workers(task, parts):
            found = tally.add(counted.examples, counted.counts, counted.input.sources[0].name)
            timeline.absorb(counted.activity, found)
            source.n_empty += counted.input.n_empty
            source.seen.absorb(counted.input.seen)
            if not source.laid_out:
                source.layout.absorb(counted.input.layout)
            advance(1)
    source.laid_out = True
    pieces = [part.sources[0] for part in parts]
    return Counted(source, metric, tally, None, timeline.activity, pieces)


def _count_part(metric: Metric, max_memory: float, as_options: bool, part: Input) -> Counted:
    with command_line(as_options), part.locating():
        return count(part, metric, max_memory).without_rows()


def count_in_parts(
    source: Input, metric: Metric, part_bytes: float, max_memory: float = math.inf
) -> Iterator[Counted]:
    """The input in parts that hold about so many bytes. Only a lone part can be replayed."""
    tally, spool = ItemTally(metric, max_memory), cast(_Spool | None, _Spool())
    timeline, whole = Timeline(source, metric), math.isinf(part_bytes)
    for batch in source.batches():
        if tally.n_bytes > part_bytes:
            yield Counted(source, metric, tally, None)
            tally, spool = ItemTally(metric, max_memory), None
        found = tally.add(batch.items, batch.weights, batch.chunk.file)
        if spool is not None:
            spool.add(np.append(found, -1)[batch.item_of])
        timeline.add(batch, found if whole else np.zeros_like(found))
    source.ticks = timeline.ticks if timeline.activity else None
    last = Counted(source, metric, tally, spool, timeline.activity if whole else None)
    del tally  # Its table of keys is not needed while the items are linked.
    yield last
