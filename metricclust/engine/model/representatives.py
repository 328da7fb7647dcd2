"""The representative of a cluster, which is its weighted medoid, and the clusters nearest to it."""

from itertools import chain

import numpy as np

from metricclust._core.tally import unique
from metricclust.engine.distances import Distances, measure_block
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.search import pairs
from metricclust.metrics.space import Space

#: Beyond this many leaders, a cluster's first ones stand for it.
EXACT_UP_TO = 1000

# The work that is allowed, in tasks. Those of a slow distance take a good part of a second each.
_TASKS, _SLOW_TASKS = 200, 5
#: Among so many clusters, most have their nearest not far beyond the height.
_MANY = 50_000


def medoids(
    distances: Distances,
    scale: Scale,
    counts: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """For each run of `members`, its weighted medoid; the earliest on a tie."""
    sizes = np.minimum(sizes, EXACT_UP_TO)
    best = members[starts]
    # Clusters of one size are done together, as most are small and there may be a million.
    for size in unique(sizes[sizes > 1]).tolist():
        (alike,) = np.nonzero(sizes == size)
        i, j = np.triu_indices(size, 1)
        for chunk in np.array_split(alike, min(len(alike), 1 + len(alike) * size**2 // 2**21)):
            leaders = members[starts[chunk, None] + np.arange(size)]
            quanta = np.zeros((len(chunk), size, size))
            found = scale.quantise(distances.pairs(leaders[:, i].ravel(), leaders[:, j].ravel()))
            quanta[:, i, j] = quanta[:, j, i] = found.reshape(len(chunk), -1)
            totals = (quanta * counts[leaders][:, None]).sum(axis=2)
            best[chunk] = leaders[np.arange(len(chunk)), totals.argmin(axis=1)]
    return best


def affordable(distances: Distances, n_others: int) -> int:
    """How many clusters can be measured against so many others in a few seconds."""
    slow = distances.costly or distances.task_size >= distances.space.per_task - 1
    tasks = _SLOW_TASKS if slow else _TASKS
    return tasks * distances.task_size // max(n_others, 1)


def nearest_representatives(
    distances: Distances, rows: np.ndarray, cols: np.ndarray, k: int, height: float
) -> list[list[tuple[int, float]]]:
    """For each row, its `k` nearest columns but itself, each as its place and its distance."""
    radius = height + 1 if distances.space.metric.integer else 2 * height
    found = _nearest_within(distances, rows, cols, k, radius)
    (far,) = np.nonzero([len(near) < k for near in found])
    # Blocks of a few rows would take several times as long for each pair.
    step = max(distances.task_size // max(len(cols), 1), 1 if distances.costly else 16)
    tasks = ((rows[far[at : at + step]], cols, k) for at in range(0, len(far), step))
    for at, near in zip(far, chain.from_iterable(distances.run(_nearest, tasks)), strict=True):
        found[at] = near
    return found


def _nearest_within(
    distances: Distances, rows: np.ndarray, cols: np.ndarray, k: int, radius: float
) -> list[list[tuple[int, float]]]:
    """Only the neighbours within the radius. The lists are empty unless an index pays."""
    found: list[list[tuple[int, float]]] = [[] for _ in rows]
    if len(cols) < _MANY or not len(rows) or radius >= distances.space.bound:
        return found
    sides = np.sort(rows), np.sort(cols)
    if (search := distances.space.search(radius, *sides)) is None:
        return found
    row_of, place_of = np.empty((2, distances.size), np.int64)
    row_of[rows], place_of[cols] = np.arange(len(rows)), np.arange(len(cols))
    for left, right, values, _ in pairs.find(distances, search, radius, *sides):
        order = np.lexsort((place_of[right], values, left))
        order = order[(left != right)[order]]
        best = order[np.arange(len(order)) - left[order].searchsorted(left[order]) < k]
        for row, place, value in zip(
            row_of[left[best]], place_of[right[best]], values[best], strict=True
        ):
            found[row].append((int(place), value.item()))
    return [sorted(near, key=lambda pair: pair[::-1])[:k] for near in found]


def _nearest(
    space: Space, rows: np.ndarray, cols: np.ndarray, k: int
) -> list[list[tuple[int, float]]]:
    # On a scale from 0 to 1, items at 1 have nothing in common.
    unrelated = np.inf if space.metric.default_height is None else 1
    found = []
    for row, values in zip(rows, measure_block(space, rows, cols)[0], strict=True):
        # Every hundredth column gives a bound, which spares ranking most of the others.
        few = np.sort(values[::100])
        bound = few[k + 1] if len(few) > k + 1 else np.inf
        (places,) = np.nonzero(values <= bound if bound < unrelated else values < unrelated)
        places = places[cols[places] != row]
        if len(places) > k:
            places = places[values[places] <= np.partition(values[places], k)[k]]
        places = places[np.argsort(values[places], kind="stable")[:k]]
        found.append(list(zip(places.tolist(), values[places].tolist(), strict=True)))
    return found
