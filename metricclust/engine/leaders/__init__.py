"""The leaders scan: each item follows the earliest leader within the radius, or becomes one.

Both forms give the answer of `reference.leaders`. The space decides which one runs.
"""

import math

import numpy as np

from metricclust._core.progress import bar
from metricclust.engine.distances import Distances
from metricclust.engine.leaders.blocks import scan_by_blocks
from metricclust.engine.leaders.pruned import PrunedScan


class Scan:
    """A scan that can be fed in pieces."""

    def __init__(self, radius: float, max_memory: float) -> None:
        self.radius, self.max_memory = radius, max_memory
        self._pruned = PrunedScan(max_memory)

    def matrix(self, n_leaders: int) -> np.ndarray | None:
        """The distances between all leaders, if the scan has them."""
        return self._pruned.matrix(n_leaders)

    def feed(
        self, distances: Distances, leaders: np.ndarray, items: np.ndarray, most: float = math.inf
    ) -> tuple[np.ndarray, np.ndarray]:
        """The leaders so far, and the number of each item's leader.

        Positions ascend, leaders before items. It stops early once there are more than `most`.
        """
        self.radius = min(self.radius, distances.space.horizon)  # No pair past it is near.
        found = np.concatenate([leaders, items])
        count, done = len(leaders), 0
        assignment = np.empty(len(items), np.int64)
        scan = scan_by_blocks if distances.space.batched else self._pruned
        with bar("Leaders", len(items), distances.progress) as advance:
            for followed, count in scan(self.radius, distances, found, len(leaders), items):
                assignment[done : done + len(followed)] = followed
                done += len(followed)
                advance(len(followed))
                if count > most:
                    break
        return found[:count], assignment
