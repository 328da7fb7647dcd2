"""Rows packed for the `entity` metric, and the search through their blocks."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from metricclust.metrics.entity import blocking, learning, linking, weights
from metricclust.metrics.entity.levels import PackedTable, compare
from metricclust.metrics.entity.marks import Marks
from metricclust.metrics.protocol import Metric
from metricclust.metrics.sets.search import IndexedSpace, RankedSets


class Vetoes(NamedTuple):
    """The codes of the cells that are no evidence: those of the rules, then the keys' last."""

    codes: np.ndarray
    n_same: int
    marks: Marks

    def allow(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        a, b = self.codes[left, :-1], self.codes[right, :-1]
        broken = (a == b) != (np.arange(a.shape[1]) < self.n_same)
        return ~(broken & (a >= 0) & (b >= 0)).any(axis=1) & self.marks.allow(left, right)


class EntitySpace(IndexedSpace):
    rows_per_task = 2048
    per_task = 500_000

    def __init__(
        self,
        metric: Metric,
        keys: Sequence[Any],
        table: PackedTable,
        blocks: RankedSets,
        rules: Vetoes,
        learned: weights.Weights,
        scorer: linking.RowScorer | None = None,
    ) -> None:
        super().__init__(metric, keys)
        self.table, self.sets, self.rules, self.weights = table, blocks, rules, learned
        self.ceilings, self.scorer = learning.ceilings(learned, table), scorer
        self.bound = weights.NEVER if rules.codes.shape[1] > 1 or len(rules.marks.decisive) else 1

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        left, right = left.astype(np.int32), right.astype(np.int32)
        found, near = np.ones(len(left)), blocking.shared(self.sets, left, right)
        found[near] = self._weighed(left[near], right[near])
        found[~self.rules.allow(left, right)] = weights.NEVER
        (equal,) = np.nonzero((self.rules.codes[left] == self.rules.codes[right]).all(axis=1))
        codes = self.table.codes
        found[equal[(codes[left[equal]] == codes[right[equal]]).all(axis=1)]] = 0
        return found

    def totals(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The evidence of the columns, and whether the rows differ as relatives do."""
        most = learning.lower_ceilings(self.table, self.ceilings, left, right)
        most = self.rules.marks.lowered(most, left, right)
        levels = compare(self.table, left, right)
        return weights.total(self.weights, levels, most), learning.are_related(self.weights, levels)

    def _weighed(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        total, related = self.totals(left, right)
        if self.scorer:
            total = linking.total(self.scorer.links, self.scorer(left, right), total, related)
        return weights.distances(total)
