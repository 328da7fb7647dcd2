"""A first pass that notes each row's example and time, so that `diff` need not read again."""

import math
import sys
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from metricclust._core.parallel import Threads
from metricclust.io import beside
from metricclust.io.counting import Counted, ItemTally
from metricclust.io.first_words import FirstWords
from metricclust.io.inputs import Input
from metricclust.io.periods import Ticks
from metricclust.metrics.protocol import Metric

#: A row: the position of its example, its weight, and its time or NaN. `placed` is the time by
#: which it takes a side: its own, or else that of the row above.
ROW = np.dtype([("example", "i4"), ("weight", "i8"), ("seconds", "f8"), ("placed", "f8")])
#: The sample holds from so many bytes to twice as many.
SAMPLE_SIZE = 1 << 25
_IN_MEMORY, _AT_ONCE = 1 << 24, 1 << 18


class Recording:
    """The rows of an input as numbers, on disk if they are many. Where an example stands for
    other texts, as a log's does, `sample` has some of those."""

    def __init__(self, metric: Metric) -> None:
        self.examples: list[Any] = []
        self.counts = np.empty(0, np.int64)
        self.counted: Counted | None = None
        self.sample = Sample() if metric.counts_forms else None
        self.ticks = Ticks()
        #: What was assumed in reading the times.
        self.remarks: set[str] = set()
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._previous = -math.inf

    @classmethod
    def of_files(cls, source: Input, metric: Metric, max_memory: float) -> "Recording":
        self, tally = cls(metric), ItemTally(metric, max_memory)
        times = beside.Times(source, metric)

        def read() -> Iterator[tuple[Sequence[Any], np.ndarray, np.ndarray, np.ndarray]]:
            for batch in source.batches():
                found = tally.add(batch.items, batch.weights, batch.chunk.file)
                yield batch.items, found, batch.weights, times.seconds(batch)
                self.remarks.update(filter(None, [times.clock(batch).remark]))

        # One thread keeps the batches in order, and samples each while the next is read.
        for _ in Threads(1)(lambda batch: self._add(*batch), read()):
            pass
        self.counted = Counted(source, metric, tally, None)
        self.examples, self.counts = self.counted.examples, self.counted.counts
        return self

    @classmethod
    def of_items(cls, items: list[Any], metric: Metric) -> "Recording":
        """Each item is its own example."""
        self = cls(metric)
        self.examples, self.counts, self.sample = items, np.ones(len(items), np.int64), None
        self._add(items, np.arange(len(items)), self.counts, beside.seconds_of(items, metric))
        return self

    def rows(self) -> Iterator[np.ndarray]:
        self._file.seek(0)
        while data := self._file.read(_AT_ONCE * ROW.itemsize):
            yield np.frombuffer(data, ROW)

    def _add(
        self, items: Sequence[Any], examples: np.ndarray, weights: np.ndarray, seconds: np.ndarray
    ) -> None:
        if not len(items):
            return
        rows = np.empty(len(items), ROW)
        rows["example"], rows["weight"], rows["seconds"] = examples, weights, seconds
        rows["placed"] = beside.filled(seconds, self._previous)
        self._previous = rows["placed"][-1]
        self._file.write(rows.tobytes())
        self.ticks.add(seconds)
        if self.sample:
            self.sample.add(items, rows)


class Sample:
    """Texts with their rows, in order. Each has drawn a number from 0 to 1, and is kept if that is
    below its example's limit. The limits of the commonest examples fall as the room runs out.

    The first texts with each word have drawn -1, so that they are always kept.
    """

    def __init__(self) -> None:
        self.items: list[Any] = []
        self.limits = np.empty(0)
        self._rows, self._draws = [np.empty(0, ROW)], [np.empty(0)]
        self._size, self._room = 0, 2 * SAMPLE_SIZE
        self.words = FirstWords()
        self._random = np.random.default_rng(0)

    @property
    def rows(self) -> np.ndarray:
        return np.concatenate(self._rows)

    @property
    def draws(self) -> np.ndarray:
        return np.concatenate(self._draws)

    def add(self, items: Sequence[Any], rows: np.ndarray) -> None:
        more = max(int(rows["example"].max()) + 1 - len(self.limits), 0)
        self.limits, draws = np.append(self.limits, np.ones(more)), self._random.random(len(rows))
        draws[self.words.mark(items, rows["example"], rows["placed"])] = -1
        self._keep(items, rows, draws)
        if self._size > self._room:
            self._thin()

    def _keep(self, items: Sequence[Any], rows: np.ndarray, draws: np.ndarray) -> None:
        wanted = draws < self.limits[rows["example"]]
        kept = list(compress(items, wanted.tolist()))
        self.items += kept
        self._rows.append(rows[wanted])
        self._draws.append(draws[wanted])
        self._size += sum(map(sys.getsizeof, kept))

    def _thin(self) -> None:
        """Keep about half, and at least one text of each example."""
        items, rows, draws = self.items, self.rows, self.draws
        if len(drawn := np.flatnonzero(draws >= 0)):
            ranks = ranks_within(rows["example"][drawn], draws[drawn])
            first_out = drawn[ranks == max(int(np.median(ranks)), 1)]
            self.limits[rows["example"][first_out]] = draws[first_out]
        self.items, self._rows, self._draws, self._size = [], [], [], 0
        self._keep(items, rows, draws)
        self._room = 2 * max(SAMPLE_SIZE, self._size)


def ranks_within(groups: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """For each draw, how many of its group are lower."""
    order = np.argsort(groups + draws)
    ranks, sorted_groups = np.empty(len(order), np.int64), groups[order]
    ranks[order] = np.arange(len(order)) - sorted_groups.searchsorted(sorted_groups)
    return ranks
