"""k groups from a tree: seed them from its cuts, and move each item to the group that fits it best.

An item's cost in a group is its mean distance to the group, less half the group's own mean
distance. For squared Euclidean distances that is the distance to the centre, as in k-means.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from metricclust._core.jit import kernel
from metricclust.engine.distances import Distances, positions
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.model.dendrogram import Dendrogram

#: Each seeding takes the k heaviest clusters of the cut into this many times k.
_CUTS = (1, 2, 4, 8, 16, 32)
_BATCH = 1 << 22


class _Rows:
    """Distances in quanta from some items to all, kept as a matrix if that fits."""

    def __init__(self, distances: Distances, scale: Scale, max_memory: float) -> None:
        self.distances, self.scale, self.everyone = distances, scale, positions(distances.size)
        self.dtype, n = scale.narrowest(distances.space.bound), distances.size
        self.matrix: np.ndarray | None = None
        if n * n * np.dtype(self.dtype).itemsize <= max_memory - distances.reserved:
            self.matrix = np.empty((n, n), self.dtype)
            distances.fill(self.matrix, self.everyone, None, scale)

    def __call__(self, items: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        step = max(_BATCH // len(self.everyone), 1)
        for part in np.split(self.everyone[items], range(step, len(items), step)):
            if self.matrix is None:
                block: np.ndarray = np.empty((len(part), len(self.everyone)), self.dtype)
                self.distances.fill(block, part, self.everyone, self.scale)
            yield part, block if self.matrix is None else self.matrix[part]


def refine(
    distances: Distances,
    tree: Dendrogram,
    weights: np.ndarray,
    ks: Iterable[int],
    max_memory: float,
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each k: each leaf's group, numbered by falling size; and half of each group's own mean
    distance, in quanta."""
    rows = _Rows(distances, tree.scale, max_memory)
    return {k: _groups(rows, tree, weights, k) for k in ks}


def _groups(
    rows: _Rows, tree: Dendrogram, weights: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    n = tree.n_leaves
    seedings = (tree.labels(n - size, 1) for size in sorted({min(k * times, n) for times in _CUTS}))
    runs = (_settle(rows, np.where(cut < k, cut, -1), weights.astype(float), k) for cut in seedings)
    _, groups, spreads = min(runs, key=lambda run: run[0])
    first = np.unique(groups, return_index=True)[1]
    order = np.lexsort((first, -np.bincount(groups, tree.counts)))
    return np.argsort(order)[groups], spreads[order]


def _settle(
    rows: _Rows, seeds: np.ndarray, weights: np.ndarray, k: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """The total cost, the groups and their spreads. An item that is in no seed has -1."""
    everyone = np.arange(len(seeds))
    sums, before, groups = np.zeros((k, len(seeds))), np.full(len(seeds), -1), seeds
    best = np.inf, seeds, np.zeros(k)
    while len(moved := np.flatnonzero(groups != before)):
        for part, block in rows(moved):
            _move(sums, block, weights[part], before[part], groups[part])
        (held,) = np.nonzero(groups >= 0)
        sizes = np.bincount(groups[held], weights[held], k)
        own = np.bincount(groups[held], weights[held] * sums[groups[held], held], k) / sizes / 2
        if len(held) == len(seeds):
            if own.sum() >= best[0]:  # Under some distances, items would go round in circles.
                break
            best = own.sum(), groups, own / sizes
        costs = (sums - own[:, None]) / sizes[:, None]
        nearest = costs.argmin(axis=0)
        stays = (groups >= 0) & (costs[groups, everyone] <= costs[nearest, everyone])
        before, groups = groups, np.where(stays, groups, nearest)
        while len(empty := np.setdiff1d(np.arange(k), groups)):  # Each keeps its best member.
            (members,) = np.nonzero(before == empty[0])
            groups[members[costs[empty[0], members].argmin()]] = empty[0]
    return best


@kernel
def _move(
    sums: np.ndarray, block: np.ndarray, weights: np.ndarray, old: np.ndarray, new: np.ndarray
) -> None:
    """One item after another, so that the sums round alike whatever the batches."""
    for row in range(len(block)):
        for group, weight in ((old[row], -weights[row]), (new[row], weights[row])):
            if group >= 0:
                for col in range(block.shape[1]):
                    sums[group, col] += weight * block[row, col]
