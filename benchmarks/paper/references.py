"""The paper's two leader scans (Patra, Hubballi, Biswas and Nandi), as references.

Both take the items in the order given. To be quick, they get each item's distances to all leaders
in one batch, and count only those that the algorithm looks at.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from metricclust import metrics
from metricclust._core.items import as_items
from metricclust._core.jit import kernel
from metricclust.metrics.protocol import Space


class Scan(NamedTuple):
    #: Per item, the position of its leader among the items.
    leader: np.ndarray
    #: Per item, the distances that placing it took.
    placing: np.ndarray
    #: Per item, the further distances that its row of the leader matrix took.
    filling: np.ndarray

    @property
    def n_leaders(self) -> int:
        return len(np.unique(self.leader))

    @property
    def n_distances(self) -> int:
        return int(self.placing.sum() + self.filling.sum())


def space_of(items: Iterable[Any], metric: Any) -> Space:
    """The items in their own order, duplicates included."""
    metric = metrics.resolve(metric)
    forms = metric.fold(as_items(items))
    fitted = metric.fit(forms, np.ones(len(forms), np.int64))
    return fitted.space(fitted.prepare(forms))


def plain_scan(space: Space, radius: float) -> Scan:
    """Section 3.1: try the leaders from the oldest on. A new leader has met all the others."""
    scan, leaders = _empty(space), np.empty(0, np.int32)
    for item in range(len(space.keys)):
        near = np.flatnonzero(_row(space, item, leaders) <= radius)
        if len(near):
            scan.leader[item], scan.placing[item] = leaders[near[0]], near[0] + 1
        else:
            scan.leader[item], scan.placing[item] = item, len(leaders)
            leaders = np.append(leaders, np.int32(item))
    return scan


def algorithm_2(space: Space, radius: float) -> Scan:
    """Section 4.1: skip the leaders that the nearest one so far proves too far."""
    scan, leaders, matrix = _empty(space), np.empty(0, np.int32), np.zeros((64, 64))
    for item in range(len(space.keys)):
        row, count = _row(space, item, leaders), len(leaders)
        found, scan.placing[item] = _place(row, matrix, radius)
        if found >= 0:
            scan.leader[item] = leaders[found]
            continue
        if count == len(matrix):
            matrix = np.pad(matrix, (0, count // 2))
        matrix[count, :count] = matrix[:count, count] = row
        scan.leader[item], scan.filling[item] = item, count - scan.placing[item]
        leaders = np.append(leaders, np.int32(item))
    return scan


@kernel
def _place(row: np.ndarray, matrix: np.ndarray, radius: float) -> tuple[int, int]:
    """Lines 3 to 16: the leader to follow (or -1), and the distances looked at."""
    pruned = np.zeros(len(row), np.bool_)
    least, looked = np.inf, 0
    for i in range(len(row)):
        if pruned[i]:
            continue
        looked += 1
        if row[i] <= radius:
            return i, looked
        if row[i] < least:
            least = row[i]
            for k in range(i + 1, len(row)):
                pruned[k] |= abs(matrix[i, k] - row[i]) > radius
    return -1, looked


def _empty(space: Space) -> Scan:
    return Scan(*np.zeros((3, len(space.keys)), np.int64))


def _row(space: Space, item: int, leaders: np.ndarray) -> np.ndarray:
    if not len(leaders):
        return np.empty(0)
    return np.asarray(space.block(np.array([item], np.int32), leaders)[0], np.float64)
