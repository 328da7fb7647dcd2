"""All pairs within a radius: by the metric's own index, by pivots, or by trying every pair."""

from collections.abc import Iterator

import numpy as np

from metricclust.engine import pivots
from metricclust.engine.distances import Distances, Tiles, measure_block
from metricclust.metrics.protocol import Found, Search, Space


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
