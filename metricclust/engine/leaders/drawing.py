"""Leaders within a budget of distances.

Source: the seeding of k-means++ (Arthur and Vassilvitskii), in rounds. A leader is drawn with a
chance in proportion to its weight times its squared distance to the nearest leader so far. After
each round, every item tries a few more leaders: those whose distances best fit the ones that it
knows, as in AESA. It follows the nearest that it has met, so the radius is a measured one.
"""

import math
from typing import NamedTuple

import numpy as np

from metricclust._core.progress import bar
from metricclust._core.tally import unique
from metricclust.engine.distances import SLACK, Distances, check_triangles, positions

#: The share of the budget for the matrix of the leaders. The rest puts the items with them.
_FOR_THE_MATRIX = 0.6
#: Each round has this many times the leaders of the one before.
_GROWTH = 1.4
#: The share of an item's calls that it has once the last leaders are drawn.
_AT_THE_END = 0.4
#: An item needs no more calls than these to find a leader that is about the nearest.
_MOST_TRIES = 60
_CELLS = 1 << 18


class Drawn(NamedTuple):
    #: The leaders, ascending, and the distances between them.
    positions: np.ndarray
    matrix: np.ndarray
    #: For each item, the number of its leader.
    followed: np.ndarray
    radius: float


def plan(n: int, budget: int) -> tuple[int, int]:
    """The number of leaders, and the calls for each other item. It needs a budget of `n - 1`."""
    usual = int(np.clip((1 - _FOR_THE_MATRIX) * budget / n, 1, _MOST_TRIES))

    def n_leaders(tries: int) -> int:
        left = budget - tries * (n - 1)
        # An item can tell no more leaders apart than a binary search would.
        return 0 if left < 0 else min((1 + math.isqrt(1 + 8 * left)) // 2, 2 ** (tries - 1), n)

    tries = max(range(usual, _MOST_TRIES + 1), key=n_leaders)
    return n_leaders(tries), tries


def draw(distances: Distances, weights: np.ndarray, budget: int) -> Drawn:
    n_leaders, tries = plan(distances.size, budget)
    n_rounds = math.ceil(math.log(n_leaders, _GROWTH))
    sizes = unique(np.geomspace(1, n_leaders, n_rounds + 1).round().astype(int))
    # The early tries go to the later rounds if there are too few for all.
    early = int((1 - _AT_THE_END) * tries)
    totals = np.append(np.linspace(0, early, len(sizes))[1:].round().astype(int), tries)
    drawing, random = _Drawing(distances, n_leaders, tries), np.random.RandomState(0)
    with bar("Leaders", budget, distances.progress) as advance:
        for size, total in zip(sizes.tolist(), totals.tolist(), strict=True):
            before = distances.count
            drawing.add(_sample(weights * drawing.chances(), size - drawing.size, random))
            drawing.follow(total)
            advance(distances.count - before)
    return drawing.result()


def _sample(chances: np.ndarray, size: int, random: np.random.RandomState) -> np.ndarray:
    """Without replacement, as Efraimidis and Spirakis do it."""
    (able,) = np.nonzero(chances)
    times = random.exponential(size=len(chances))[able] / chances[able]
    return able[np.argsort(times, kind="stable")[:size]].astype(np.int32)


class _Drawing:
    def __init__(self, distances: Distances, n_leaders: int, tries: int) -> None:
        self.distances, n = distances, distances.size
        self.leaders, self.matrix = positions(0), np.zeros((n_leaders, n_leaders))
        #: By item: the leaders that it has met, the distances to those, and how many they are.
        self.met, self.apart = np.zeros((n, tries), np.int32), np.full((n, tries), np.inf)
        self.n_met, self.leads = np.zeros(n, np.int64), np.zeros(n, bool)

    @property
    def size(self) -> int:
        return len(self.leaders)

    def chances(self) -> np.ndarray:
        least = self.apart.min(axis=1)
        if np.isinf(least[~self.leads]).any():
            return ~self.leads * 1.0
        least[self.leads] = 0
        return (least / (least.max() or 1)) ** 2

    def add(self, new: np.ndarray) -> None:
        """With their distances to all leaders."""
        old, self.leaders = self.size, np.append(self.leaders, new)
        self.leads[new], rows = True, np.full((len(new), self.size), np.nan)
        item, turn = np.nonzero(np.isfinite(self.apart[new]))
        rows[item, self.met[new[item], turn]] = self.apart[new[item], turn]
        item, other = np.nonzero(np.tril(np.isnan(rows), old - 1))
        rows[item, other] = self.distances.pairs(new[item], self.leaders[other])
        self.matrix[old : self.size, : self.size] = rows = np.tril(rows, old - 1)
        self.matrix[: self.size, old : self.size] += rows.T

    def follow(self, total: int) -> None:
        """Let each item meet leaders until it has met so many, or knows which is the nearest."""
        (items,) = np.nonzero(~self.leads & (self.n_met < total))
        table = np.ascontiguousarray(self.matrix[: self.size, : self.size])
        step = max(_CELLS * self.distances.workers // self.size, 1)
        for start in range(0, len(items), step):
            self._meet(items[start : start + step].astype(np.int32), table, total)

    def _meet(self, items: np.ndarray, table: np.ndarray, total: int) -> None:
        misfits, bounds = np.zeros((2, len(items), len(table)))

        def learn(rows: np.ndarray, turn: np.ndarray | int) -> None:
            leader, apart = self.met[items[rows], turn], self.apart[items[rows], turn]
            gaps = np.abs(table[leader] - apart[:, None])
            misfits[rows] += gaps * gaps
            misfits[rows, leader] = np.inf
            if self.distances.space.metric.triangle:
                bounds[rows] = np.maximum(bounds[rows], gaps)

        for turn in range(self.n_met[items].max()):
            learn(np.flatnonzero(self.n_met[items] > turn), turn)
        while True:
            misfits[bounds > self.apart[items].min(axis=1)[:, None] * (1 + SLACK)] = np.inf
            best, turns = misfits.argmin(axis=1), self.n_met[items]
            is_open = np.isfinite(misfits[np.arange(len(items)), best])
            if not len(rows := np.flatnonzero(is_open & (turns < total))):
                return
            own, turns, best = items[rows], turns[rows], best[rows]
            self.apart[own, turns] = self.distances.pairs(own, self.leaders[best])
            self.met[own, turns], self.n_met[own] = best, turns + 1
            learn(rows, turns)
            if self.distances.space.metric.triangle:
                first = self.met[own, 0]
                sides = self.apart[own, 0], table[first, best], self.apart[own, turns]
                ends = own, self.leaders[first], self.leaders[best]
                check_triangles(self.distances.space, *ends, *sides)

    def result(self) -> Drawn:
        order, least = np.argsort(self.leaders), self.apart.min(axis=1)
        place = np.argsort(order)
        followed = np.where(self.apart == least[:, None], place[self.met], self.size).min(axis=1)
        followed[self.leaders], least[self.leaders] = place, 0
        matrix = self.matrix[np.ix_(order, order)]
        return Drawn(self.leaders[order], matrix, followed, float(least.max()))
