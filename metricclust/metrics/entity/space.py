"""Rows packed for the `entity` metric, and the search through their blocks."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust.metrics.entity import blocking, learning, weights
from metricclust.metrics.entity.levels import Table, compare
from metricclust.metrics.protocol import Found, Metric, Search, Space

_ROWS_PER_TASK = 2048


class Rules(NamedTuple):
    """The codes of the cells that are no evidence: those of the rules, then the keys' last."""

    codes: np.ndarray
    n_same: int

    def allow(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        a, b = self.codes[left, :-1], self.codes[right, :-1]
        broken = (a == b) != (np.arange(a.shape[1]) < self.n_same)
        return ~(broken & (a >= 0) & (b >= 0)).any(axis=1)


class EntitySpace(Space):
    batched = True

    def __init__(
        self,
        metric: Metric,
        keys: Sequence[Any],
        table: Table,
        blocks: blocking.Blocks,
        rules: Rules,
        learned: weights.Weights,
    ) -> None:
        super().__init__(metric, keys)
        self.table, self.blocks, self.rules, self.weights = table, blocks, rules, learned
        self.ceilings = learning.ceilings(learned, table)
        self.bound = weights.NEVER if rules.codes.shape[1] > 1 else 1
        self.per_task = 500_000

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        left, right = left.astype(np.int32), right.astype(np.int32)
        found, near = np.ones(len(left)), blocking.shared(self.blocks, left, right)
        found[near] = self._weighed(left[near], right[near])
        found[~self.rules.allow(left, right)] = weights.NEVER
        (equal,) = np.nonzero((self.rules.codes[left] == self.rules.codes[right]).all(axis=1))
        codes = self.table.codes
        found[equal[(codes[left[equal]] == codes[right[equal]]).all(axis=1)]] = 0
        return found

    def _weighed(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        most = learning.lower_ceilings(self.table, self.ceilings, left, right)
        return weights.distances(
            weights.total(self.weights, compare(self.table, left, right), most)
        )

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        if radius >= 1:
            return None
        among, rows = cols is None, rows.astype(np.int32)
        cols = rows if cols is None else cols.astype(np.int32)
        return _BlockSearch(self, radius, rows, cols, among, *blocking.postings(self.blocks, cols))


@attrs.frozen(eq=False)
class _BlockSearch:
    space: EntitySpace
    radius: float
    rows: np.ndarray
    cols: np.ndarray
    among: bool
    starts: np.ndarray
    members: np.ndarray

    @property
    def tasks(self) -> range:
        return range(-(-len(self.rows) // _ROWS_PER_TASK))

    def __call__(self, task: int) -> Found:
        mine = np.arange(task, len(self.rows), len(self.tasks))  # Strided, for even tasks.
        after = mine if self.among else np.full(len(mine), -1)
        index = self.cols, self.starts, self.members
        left, right = blocking.candidates(self.space.blocks, self.rows[mine], after, *index)
        found = self.space.pairs(left, right)
        close = found <= self.radius
        return Found(left[close], right[close], found[close], len(found))
