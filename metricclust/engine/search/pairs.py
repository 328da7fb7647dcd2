"""All pairs within a radius: by the metric's own index, by pivots, or by trying every pair."""

from collections.abc import Iterator

import numpy as np

from metricclust.engine.distances import Distances, Tiles, measure_block, positions
from metricclust.engine.search import pivots
from metricclust.metrics.space import Found, Search, Space

#: The lower rows, the higher rows, and their distances.
Batch = tuple[np.ndarray, np.ndarray, np.ndarray]

_BATCH = 1 << 16


def with_rounding(radius: float) -> float:
    """A distance equal to the radius is within it, whatever the rounding."""
    return radius * (1 + 1e-9)


def indexed(
    distances: Distances, radius: float, rows: np.ndarray, cols: np.ndarray | None
) -> Search | None:
    """A search that need not try every pair, if there is one."""
    search = distances.space.search(radius, rows, cols)
    if search is None and distances.prunes:
        return pivots.search(distances, radius, rows, cols)
    return search


def close_pairs(
    distances: Distances, radius: float, rows: np.ndarray, cols: np.ndarray | None = None
) -> Iterator[Found]:
    """The pairs among `rows`, or from `rows` (left) to `cols` (right), in batches."""
    if not len(rows) or (cols is not None and not len(cols)):
        return iter(())
    return find(distances, indexed(distances, radius, rows, cols), radius, rows, cols)


def find(
    distances: Distances,
    search: Search | None,
    radius: float,
    rows: np.ndarray,
    cols: np.ndarray | None,
) -> Iterator[Found]:
    """Run a search; None tries every pair."""
    if search is None:
        tiles = Tiles(rows, cols, distances.task_size)
        total, results = len(tiles), distances.run(_scan, ((*tiles.ends(t), radius) for t in tiles))
    else:
        total, results = len(search.tasks), distances.map(search, search.tasks)
    for found in distances.track(results, total, "Close pairs"):
        distances.count += found.computed
        yield found


def _scan(space: Space, rows: np.ndarray, cols: np.ndarray | None, radius: float) -> Found:
    block, computed = measure_block(space, rows, cols, radius)
    i, j = np.divmod(np.flatnonzero(block <= radius), block.shape[1])
    if cols is None:
        i, j, cols = i[i < j], j[i < j], rows
    return Found(rows[i], cols[j], block[i, j], computed)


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
