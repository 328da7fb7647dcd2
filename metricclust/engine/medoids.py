"""The representative of a cluster: the leader with the least weighted distance to the others."""

import numpy as np

from metricclust.engine.distances import Distances
from metricclust.engine.scale import Scale

#: Beyond this many leaders, a cluster's first ones stand for it.
EXACT_UP_TO = 1000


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
    for size in np.unique(sizes[sizes > 1]).tolist():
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
