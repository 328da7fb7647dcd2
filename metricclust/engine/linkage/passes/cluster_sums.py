"""The exact sums from one cluster to a few others, on demand."""

import attrs
import numpy as np

from metricclust._core.jit import in_place
from metricclust.engine.distances import Distances, Tiles, measure_block
from metricclust.engine.exact.quanta import Scale, to_quanta
from metricclust.engine.linkage.rules import include

#: The sum between two clusters is remembered if it takes so many distances, and neither is tiny.
_MANY_PAIRS, _TINY = 1 << 15, 8


@attrs.frozen(eq=False)
class Sums:
    """A cluster's leaves must start with those that it had before, for as long as it keeps its
    first leaf. Two large clusters that keep growing then cost only their new pairs."""

    distances: Distances
    scale: Scale
    weights: np.ndarray
    complete: bool
    #: By the first leaves of two clusters: the sizes that they had, and their sum.
    _known: dict[tuple[int, int], tuple[int, int, np.ndarray]] = attrs.Factory(dict)

    def fill(
        self, sums: np.ndarray, rows: np.ndarray, cols: np.ndarray, owners: np.ndarray
    ) -> None:
        """`owners` ascend, and give each column's cluster as a row of `sums`, which are 0."""
        if len(rows) * len(cols) >= _MANY_PAIRS and len(rows) > _TINY:
            sizes = np.bincount(owners)
            large = (sizes > _TINY) & (sizes * len(rows) >= _MANY_PAIRS)
            for k in np.flatnonzero(large).tolist():
                self._resume(sums, rows, cols[owners == k], k)
            cols, owners = cols[~large[owners]], owners[~large[owners]]
        self._add(sums, rows, cols, owners)

    def _resume(self, sums: np.ndarray, rows: np.ndarray, cols: np.ndarray, k: int) -> None:
        firsts, owners = (int(rows[0]), int(cols[0])), np.full(len(cols), k, np.int32)
        down, across, sums[k] = self._known.get(firsts, (0, 0, sums[k]))
        self._add(sums, rows[down:], cols, owners)
        self._add(sums, rows[:down], cols[across:], owners[across:])
        self._known[firsts] = len(rows), len(cols), sums[k].copy()
        self._known[firsts[1], firsts[0]] = len(cols), len(rows), sums[k].copy()

    def _add(
        self, sums: np.ndarray, rows: np.ndarray, cols: np.ndarray, owners: np.ndarray
    ) -> None:
        distances, rule = self.distances, (self.complete, float(self.scale.per_unit), self.weights)
        distances.count += len(rows) * len(cols)
        if len(rows) * len(cols) > distances.task_size:
            tiles = Tiles(rows, cols, distances.task_size)
            results = distances.run(measure_block, map(tiles.ends, tiles))
            for (down, across), (block, _) in zip(tiles, results, strict=True):
                _collect(*rule, block, rows[down], cols[across], owners[across], sums)
        elif len(rows) and len(cols):
            _collect(*rule, measure_block(distances.space, rows, cols)[0], rows, cols, owners, sums)


@in_place
def _collect(
    complete: bool,
    unit: float,
    weights: np.ndarray,
    block: np.ndarray,
    rows: np.ndarray,
    cols: np.ndarray,
    owners: np.ndarray,
    sums: np.ndarray,
) -> None:
    for j in range(len(cols)):
        high, low, weight = sums[owners[j], 0], sums[owners[j], 1], weights[cols[j]]
        for i in range(len(rows)):
            quanta = to_quanta(block[i, j], unit)
            high, low = include(complete, high, low, quanta, weights[np.uint32(rows[i])], weight)
        sums[owners[j], 0], sums[owners[j], 1] = high, low
