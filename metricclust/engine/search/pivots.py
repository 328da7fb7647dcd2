"""Close pairs for a black-box metric, by the triangle inequality.

Source: the pivot table of LAESA. If d(a, p) and d(b, p) differ by more than the radius for some
pivot p, then a and b are not close. The pivots are leaders, each the farthest item from the
earlier ones. Cost: pivots x items distances, then only the pairs that no pivot separates.
"""

import attrs
import numpy as np

from metricclust._core.jit import kernel, or_interpreted
from metricclust._core.progress import bar
from metricclust.engine.distances import SLACK, Distances, check_triangles, measure_pairs
from metricclust.metrics.space import Found, Space

_MAX_TABLE = 1 << 25  # Entries: 256 MB.
_SAMPLE = 1 << 20  # Pairs that stand for all pairs when a pivot's worth is judged.
_PATIENCE = 8  # Pivots vary in worth, so the last few are judged together.
_SIEVE = 24  # Pivots that are tried on whole runs of items at once.
_CHECKED = 8
#: If pivots leave more than this share of the pairs, whole blocks of compiled code are quicker.
_MOST_FOR_COMPILED = 0.5


@attrs.frozen(eq=False)
class PivotSearch:
    space: Space
    radius: float
    #: The radius, with room for the rounding of a difference.
    gap: float
    pivots: np.ndarray
    #: Rows and columns ascend by their distance to the first pivot. Tables are item x pivot.
    rows: np.ndarray
    row_table: np.ndarray
    cols: np.ndarray
    col_table: np.ndarray
    sieve: np.ndarray
    among: bool
    #: The close pairs that the table itself holds.
    known: Found
    #: The estimated share of all pairs that is left to compute.
    share: float
    tasks: list[tuple[int, int] | None]

    def __call__(self, task: tuple[int, int] | None) -> Found:
        if task is None:
            return self.known
        tried = (task[1] - task[0]) * self.sieve.size
        candidates = or_interpreted(_candidates, 3e-7 * tried, 0.7)
        i, j = candidates(self.row_table, self.col_table, self.sieve, *task, self.gap, self.among)
        left, right = self.rows[i], self.cols[j]
        values = measure_pairs(self.space, left, right, self.radius)
        close = values <= self.radius
        exact = self.radius if self.space.cuts_off else np.inf
        suspects = or_interpreted(_suspects, 5e-6 * len(values), 0.2)
        at = suspects(self.row_table, self.col_table, i, j, np.asarray(values, float), exact)
        check_triangles(
            self.space,
            left[at, None],
            right[at, None],
            self.pivots[:_CHECKED],
            values[at, None],
            self.col_table[j[at], :_CHECKED],
            self.row_table[i[at], :_CHECKED],
        )
        return Found(left[close], right[close], values[close], len(values))


def search(
    distances: Distances, radius: float, rows: np.ndarray, cols: np.ndarray | None
) -> PivotSearch | None:
    """None where there are too few pairs for a pivot to pay, or where trying all is quicker."""
    among = cols is None
    items = rows if cols is None else np.concatenate([cols, rows])
    n_cols = len(rows if cols is None else cols)
    if cols is not None and distances.pivots is not None:
        pivots, old_table, share = distances.pivots
        table = np.concatenate([old_table[cols], distances.block(rows, pivots)])
    elif cols is not None and min(len(rows), len(cols)) < 2 * _PATIENCE:
        return None
    else:
        pivots, table, share = _choose(distances, radius, items, n_cols)
        if among and n_cols == distances.size:
            distances.pivots = pivots, table, share
    if share > _MOST_FOR_COMPILED and not distances.costly:
        return None
    # A row is searched like any other, even if an earlier search made it a pivot.
    is_pivot = np.isin(items, pivots) & (np.arange(len(items)) < n_cols)

    item, pivot = np.nonzero(table <= radius)
    new = ~is_pivot[item] if among else (item >= n_cols) & np.isin(pivots, items[:n_cols])[pivot]
    item, pivot = item[new], pivot[new]
    known = Found(items[item], pivots[pivot], table[item, pivot], 0)

    rest = np.flatnonzero(~is_pivot)
    rest = rest[np.argsort(table[rest, 0], kind="stable")]
    across = rest[rest < n_cols]
    down = across if among else rest[rest >= n_cols]
    col_table = table[across]
    step = int(np.clip(distances.task_size / (share * len(across) + 1), 1, 1024))
    tasks = [(at, min(at + step, len(down))) for at in range(0, len(down), step)]
    return PivotSearch(
        space=distances.space,
        radius=radius,
        gap=radius + SLACK * float(table.max()),
        pivots=pivots,
        rows=items[down],
        row_table=col_table if among else table[down],
        cols=items[across],
        col_table=col_table,
        sieve=np.ascontiguousarray(col_table[:, :_SIEVE].T, np.float32),
        among=among,
        known=known,
        share=share,
        tasks=[None, *tasks],
    )


def _choose(
    distances: Distances, radius: float, items: np.ndarray, n_cols: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """Add pivots from the first `n_cols` items while they save more distances than they cost.

    Returns the pivots, the item x pivot table, and the share of pairs that none separates.
    """
    n = len(items)
    pairs = n * (n - 1) / 2 if n == n_cols else n_cols * (n - n_cols)
    rng = np.random.default_rng(0)
    drawn = int(min(4 * pairs, _SAMPLE)) + 1
    a, b = rng.integers(n_cols % n, n, drawn), rng.integers(0, n_cols, drawn)
    a, b = a[a != b], b[a != b]
    unseparated = [len(a)]
    chosen: list[int] = []
    columns: list[np.ndarray] = []
    nearest = np.full(n_cols, np.inf)
    with bar("Pivots", None, distances.progress) as advance:
        while nearest.max() > radius:
            pivot = int(nearest.argmax())
            column = np.zeros(n)
            column[chosen] = [earlier[pivot] for earlier in columns]
            others = np.delete(np.arange(n), [*chosen, pivot])
            column[others] = distances.pairs(np.full(len(others), items[pivot]), items[others])
            for other, earlier in zip(chosen[:_CHECKED], columns, strict=False):
                ends = items[other], items[pivot], items
                check_triangles(distances.space, *ends, earlier[pivot], column, earlier)
            chosen.append(pivot)
            columns.append(column)
            np.minimum(nearest, column[:n_cols], out=nearest)
            alike = np.abs(column[a] - column[b]) <= radius
            a, b = a[alike], b[alike]
            unseparated.append(len(a))
            advance(1)
            if len(chosen) >= _PATIENCE:
                saved = (unseparated[-1 - _PATIENCE] - len(a)) / max(unseparated[0], 1) * pairs
                if saved < _PATIENCE * n or len(chosen) * n > _MAX_TABLE:
                    break
    return items[chosen], np.column_stack(columns), len(a) / max(unseparated[0], 1)


@kernel
def _suspects(
    rows: np.ndarray,
    cols: np.ndarray,
    i: np.ndarray,
    j: np.ndarray,
    values: np.ndarray,
    exact: float,
) -> np.ndarray:
    """Which pairs seem to break the inequality with one of the first pivots. Only the values up to
    `exact` are distances."""
    suspect = np.zeros(len(values), np.bool_)
    for k in range(len(values)):
        for p in range(min(_CHECKED, rows.shape[1]) if values[k] <= exact else 0):
            a, b = rows[i[k], p], cols[j[k], p]
            suspect[k] |= (values[k] > a + b) | (values[k] < abs(a - b))
    return suspect


@kernel
def _candidates(
    rows: np.ndarray,
    cols: np.ndarray,
    sieve: np.ndarray,
    start: int,
    stop: int,
    gap: float,
    among: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that no pivot separates, for the rows from `start` to `stop`."""
    left, right = [0][:0], [0][:0]
    widest = np.empty(1024, np.float32)
    first = 0
    for i in range(start, stop):
        # The sieve is in single precision, so it must let more through.
        loose = gap
        for p in range(len(sieve)):
            loose = max(loose, gap + 1e-6 * (rows[i, p] + gap) + 1e-37)
        while first < len(cols) and cols[first, 0] < rows[i, 0] - gap:
            first += 1
        at = i + 1 if among else first
        while at < len(cols) and cols[at, 0] <= rows[i, 0] + gap:
            width = min(len(widest), len(cols) - at)
            widest[:] = 0
            for p in range(len(sieve)):
                mine, theirs = np.float32(rows[i, p]), sieve[p, at : at + width]
                for k in range(width):
                    apart = abs(theirs[k] - mine)
                    widest[k] = apart if apart > widest[k] else widest[k]
            for k in range(width):
                if widest[k] <= loose or widest[k] == np.inf:
                    separating = 0
                    for p in range(rows.shape[1]):
                        separating += abs(rows[i, p] - cols[at + k, p]) > gap
                    if not separating:
                        left.append(i)
                        right.append(at + k)
            at += width
    return np.array(left, np.int64), np.array(right, np.int64)
