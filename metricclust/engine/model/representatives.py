"""The representative of a cluster, which is its weighted medoid, and the clusters nearest to it."""

import numpy as np

from metricclust._core.tally import unique
from metricclust.engine.distances import Distances, measure_block
from metricclust.engine.exact.quanta import Scale
from metricclust.metrics.space import Space

#: Beyond this many leaders, a cluster's first ones stand for it.
EXACT_UP_TO = 1000

# The work that is allowed, in tasks. Those of a slow distance take a good part of a second each.
_TASKS, _SLOW_TASKS = 200, 5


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
    distances: Distances, rows: np.ndarray, cols: np.ndarray, k: int
) -> list[list[tuple[int, float]]]:
    """For each row, its `k` nearest columns but itself, each as its place and its distance."""
    # Blocks of a few rows would take several times as long for each pair.
    step = max(distances.task_size // max(len(cols), 1), 1 if distances.costly else 16)
    tasks = ((rows[at : at + step], cols, k) for at in range(0, len(rows), step))
    return [found for part in distances.run(_nearest, tasks) for found in part]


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
