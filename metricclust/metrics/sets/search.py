"""A search for close pairs among those that an inverted index proposes."""

from typing import Any

import attrs
import numpy as np

from metricclust._core.jit import helper, kernel
from metricclust.metrics.protocol import Found, Search, Space


class IndexedSpace(Space):
    """A space with distances up to 1, in which a closer pair always shares an entry of an index."""

    batched = True
    bound: float = 1
    rows_per_task = 512

    def index(self, cols: np.ndarray, radius: float) -> Any:
        raise NotImplementedError

    def candidates(
        self, rows: np.ndarray, after: np.ndarray, cols: np.ndarray, index: Any, radius: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row with those of `cols`, past its place in `after`, that may be close to it."""
        raise NotImplementedError

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        if radius >= 1:
            return None
        among, rows = cols is None, rows.astype(np.int32)
        cols = rows if cols is None else cols.astype(np.int32)
        return _IndexSearch(self, radius, rows, cols, among, self.index(cols, radius))


@attrs.frozen(eq=False)
class _IndexSearch:
    space: IndexedSpace
    radius: float
    rows: np.ndarray
    cols: np.ndarray
    among: bool
    index: Any

    @property
    def tasks(self) -> range:
        return range(-(-len(self.rows) // self.space.rows_per_task))

    def __call__(self, task: int) -> Found:
        mine = np.arange(task, len(self.rows), len(self.tasks))  # Strided, for even tasks.
        after = mine if self.among else np.full(len(mine), -1)
        pairs = self.space.candidates(self.rows[mine], after, self.cols, self.index, self.radius)
        found = self.space.pairs(*pairs)
        close = found <= self.radius
        return Found(pairs[0][close], pairs[1][close], found[close], len(found))


@helper
def prefix_end(offsets: np.ndarray, position: int, share: float) -> int:
    """Where the first entries of a row end: more than this share of them, or all."""
    start, stop = offsets[position], offsets[position + 1]
    return int(min(stop, start + int(share * (stop - start) + 1e-6) + 1))


@kernel
def inverted(
    entries: np.ndarray, offsets: np.ndarray, n_entries: int, cols: np.ndarray, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each entry, the places in `cols` of the rows that have it in their prefix, ascending."""
    starts = np.zeros(n_entries + 1, np.int64)
    for col in cols:
        for at in range(offsets[col], prefix_end(offsets, col, share)):
            starts[entries[at]] += 1
    for entry in range(n_entries):
        starts[entry + 1] += starts[entry]
    places = np.empty(starts[-1], np.int32)
    for j in range(len(cols) - 1, -1, -1):
        for at in range(offsets[cols[j]], prefix_end(offsets, cols[j], share)):
            starts[entries[at]] -= 1
            places[starts[entries[at]]] = j
    return starts, places
