"""A search for close pairs where each item has a coordinate in which close items are close."""

import attrs
import numpy as np

from metricclust.metrics.space import Found, Search, Space

_ROWS, _COLUMNS = 128, 4096


def sweep(
    space: Space,
    radius: float,
    rows: np.ndarray,
    cols: np.ndarray | None,
    along: np.ndarray,
    margin: float,
) -> Search | None:
    """Pairs within the radius differ by at most `margin` in `along`. None if it spares little."""
    if not len(rows) or (cols is not None and not len(cols)):
        return None
    down = rows[np.argsort(along[rows])]
    across = down if cols is None else cols[np.argsort(along[cols])]
    starts = np.arange(0, len(down), _ROWS)
    lowest, highest = along[down[starts]], np.maximum.reduceat(along[down], starts)
    firsts = np.searchsorted(along[across], np.nextafter(lowest - margin, -np.inf))
    firsts = starts if cols is None else firsts
    stops = np.searchsorted(along[across], np.nextafter(highest + margin, np.inf), "right")
    if len(starts) > 8 and (stops - firsts).mean() > len(across) / 3:
        return None
    tasks = [
        (start, at, min(at + _COLUMNS, stop))
        for start, first, stop in zip(starts.tolist(), firsts.tolist(), stops.tolist(), strict=True)
        for at in range(first, max(stop, first + 1), _COLUMNS)
    ]
    return _Sweep(space, radius, down, across, cols is None, tasks)


@attrs.frozen(eq=False)
class _Sweep:
    space: Space
    radius: float
    rows: np.ndarray
    cols: np.ndarray
    among: bool
    #: The first of some rows, and the run of columns that may be close to them.
    tasks: list[tuple[int, int, int]]

    def __call__(self, task: tuple[int, int, int]) -> Found:
        start, first, stop = task
        rows, cols = self.rows[start : start + _ROWS], self.cols[first:stop]
        block = self.space.block(rows, cols)
        i, j = np.divmod(np.flatnonzero(block <= self.radius), max(len(cols), 1))
        if self.among:
            once = start + i < first + j
            i, j = i[once], j[once]
        return Found(rows[i], cols[j], block[i, j], block.size)
