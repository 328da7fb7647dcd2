"""The first pass: the distinct items of an input, with their counts."""

import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from metricclust._core.errors import InputError, MemoryBudgetError
from metricclust.io.chunk import Chunk
from metricclust.io.inputs import Input
from metricclust.io.selection import Batch
from metricclust.metrics.protocol import Metric

# What the table, the lists and the counts take for each entry.
_ENTRY_BYTES = 120
_MOST_WEIGHT = 2**53


class Census:
    """One example of each item and its weight, in order of arrival.

    Nearly every line of a log is distinct, so those that fold to one form count as one. Other
    items stay as typed, so that the commonest spelling can represent its cluster.
    """

    def __init__(self, metric: Metric, max_memory: float = math.inf) -> None:
        self.examples: list[Any] = []
        self.max_memory = max_memory
        #: Roughly what the census holds.
        self.n_bytes = 0
        self.fold = metric.fold if metric.counts_forms else None
        self._positions: dict[Any, int] = {}
        self._counts = np.zeros(0, np.int64)
        self._total = 0.0

    @property
    def counts(self) -> np.ndarray:
        return self._counts[: len(self.examples)]

    def add(self, batch: Batch) -> np.ndarray:
        """Count a batch. Returns the position of each item's example."""
        return self.count(batch.items, batch.weights, batch.chunk.file)

    def count(self, items: list[Any], weights: np.ndarray, file: str) -> np.ndarray:
        keys, positions, known = self._keys(items), self._positions, len(self.examples)
        found = np.array([positions.setdefault(key, len(positions)) for key in keys], np.int64)
        fresh = np.flatnonzero(found >= known)
        firsts = fresh[np.unique(found[fresh], return_index=True)[1]].tolist()
        self.examples += map(items.__getitem__, firsts)
        for held in (items, keys) if keys is not items else (items,):
            self.n_bytes += sum(map(sys.getsizeof, map(held.__getitem__, firsts)))
        self.n_bytes += _ENTRY_BYTES * len(firsts)
        if len(self.examples) > len(self._counts):
            self._counts = np.pad(self._counts, (0, len(self.examples)))
        self._total += weights.sum(dtype=float)
        if self._total > _MOST_WEIGHT:
            raise InputError(f"the weights add up to more than {_MOST_WEIGHT:,}")
        if self.n_bytes > self.max_memory:
            raise MemoryBudgetError(
                f"{file}: the first {len(self.examples):,} distinct items need more than "
                "--max-memory: raise it, or cluster a part with --radius and --save, and add the "
                "rest with `update`"
            )
        np.add.at(self._counts, found, weights)
        return found

    def find(self, batch: Batch) -> np.ndarray:
        """The position of each item's example, for a batch that has been counted."""
        try:
            return np.fromiter(map(self._positions.__getitem__, self._keys(batch.items)), np.int64)
        except KeyError:
            raise InputError(f"{batch.chunk.file} changed while it was being read") from None

    def _keys(self, items: list[Any]) -> Sequence[Any]:
        return items if self.fold is None or not items else self.fold(items)


class Counted:
    """An input that has been counted. Which example stands for each row is kept on disk."""

    def __init__(self, source: Input, metric: Metric, max_memory: float = math.inf) -> None:
        census = Census(metric, max_memory)
        #: An example stands for items that differ from it.
        self.folded = census.fold is not None
        self.n_empty = 0
        self.input = source
        self._positions = source.keep(tempfile.TemporaryFile())  # noqa: SIM115
        self._sizes: list[int] = []
        for batch in source.batches():
            by_row = np.append(census.add(batch), -1)[batch.item_of]
            self._positions.write(by_row.astype(np.int32).tobytes())
            self._sizes.append(len(by_row))
            self.n_empty += batch.n_empty
        self.examples, self.counts = census.examples, census.counts

    def replay(self, doing: str) -> Iterator[tuple[Batch, np.ndarray]]:
        """The batches again, each with the positions of its items' examples."""
        self._positions.seek(0)
        sizes, by_row = iter(self._sizes), np.empty(0, np.int32)
        examples = [*self.examples, None]

        def recall(chunk: Chunk) -> list[Any] | None:
            nonlocal by_row
            if len(chunk.lines) != next(sizes, None):
                raise InputError(f"{chunk.file} changed while it was being read")
            by_row = np.frombuffer(self._positions.read(4 * len(chunk.lines)), np.int32)
            return None if self.folded else list(map(examples.__getitem__, by_row.tolist()))

        for batch in self.input.batches(doing, recall):
            yield batch, by_row[batch.rows]
        if next(sizes, None) is not None:
            raise InputError("the input changed while it was being read")
