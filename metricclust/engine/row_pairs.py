"""From the close pairs of distinct keys to those of rows, in batches of a bounded size."""

from collections.abc import Iterator

import numpy as np

from metricclust.engine.distances import Distances, positions
from metricclust.engine.leaders import with_rounding
from metricclust.engine.pairs import close_pairs

#: The lower rows, the higher rows, and their distances.
Batch = tuple[np.ndarray, np.ndarray, np.ndarray]

_BATCH = 1 << 16


def row_pairs(distances: Distances, within: float, key_of_row: np.ndarray) -> Iterator[Batch]:
    """Each pair of rows within the distance, once. A row whose key is -1 is in none."""
    rows = np.argsort(key_of_row, kind="stable")[np.count_nonzero(key_of_row < 0) :]
    counts = np.bincount(key_of_row[rows], minlength=distances.size)
    starts = np.cumsum(counts) - counts
    distances.check_identity()
    distances.pace()

    later_equals = np.repeat(starts + counts, counts) - np.arange(len(rows)) - 1
    for at, step in _runs(later_equals):
        yield rows[at], rows[at + 1 + step], np.zeros(len(at))

    radius = min(with_rounding(within), distances.space.horizon)
    for left, right, values, _ in close_pairs(distances, radius, positions(distances.size)):
        for pair, step in _runs(counts[left] * counts[right]):
            down, across = np.divmod(step, counts[right[pair]])
            a, b = rows[starts[left[pair]] + down], rows[starts[right[pair]] + across]
            yield np.minimum(a, b), np.maximum(a, b), values[pair].astype(float)


def _runs(lengths: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Every (k, step) with `step < lengths[k]`, in batches. One run may fill many."""
    ends = np.cumsum(lengths)
    for start in range(0, total := int(lengths.sum()), _BATCH):
        flat = np.arange(start, min(start + _BATCH, total))
        run = np.searchsorted(ends, flat, "right")
        yield run, flat - (ends[run] - lengths[run])
