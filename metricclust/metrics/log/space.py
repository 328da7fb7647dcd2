"""Many distances between log events at once."""

import math
from collections.abc import Sequence

import numpy as np

from metricclust.metrics.edit.metric import NormalizedEdit
from metricclust.metrics.edit.sequences import SequenceSpace
from metricclust.metrics.protocol import Metric, Refined, Search, Space


class LogSpace(Space):
    """The space of the keys' words, with 1 between events of different kinds."""

    batched = True
    bound = 1.0

    def __init__(self, metric: Metric, keys: Sequence[tuple[str, str, str]]) -> None:
        super().__init__(metric, keys)
        ids: dict[str, int] = {}
        self.kinds = np.array([ids.setdefault(key[0], len(ids)) for key in keys], np.int32)
        words = [tuple(key[1].split(" ")) for key in keys]
        self.words = SequenceSpace(NormalizedEdit(), words, normalized=True)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        alike = self.kinds[left] == self.kinds[right]
        return np.where(alike, self.words.pairs(left, right, cutoff), 1.0)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        alike = self.kinds[rows, None] == self.kinds[cols]
        return np.where(alike, self.words.block(rows, cols, cutoff), 1.0)

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        by_words = self.words.search(radius, rows, cols)
        return None if by_words is None else Refined(by_words, self, radius)
