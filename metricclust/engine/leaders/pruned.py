"""The pruned scan, for a user's function: one distance at a time, and as few as can be.

It is `reference.pruned_leaders`, with two changes. Every distance prunes, not only the least so
far, and the leader that is tried next is the one whose distances best fit the item's, as in AESA.
A distance that does not declare the triangle inequality meets every leader in turn.
"""

import math
from collections.abc import Iterator
from itertools import chain

import attrs
import numpy as np

from metricclust._core.jit import kernel, or_interpreted
from metricclust.engine.distances import SLACK, Distances, check_triangles, measure_one
from metricclust.engine.search.pairs import with_rounding
from metricclust.metrics.space import Space


@attrs.define(eq=False)
class PrunedScan:
    """It keeps the distances between its leaders from one piece of the input to the next."""

    max_memory: float
    #: Pivot x leader. All leaders are pivots until that passes the budget; then the first are.
    table: np.ndarray = attrs.Factory(lambda: np.zeros((0, 0)))

    def matrix(self, n_leaders: int) -> np.ndarray | None:
        """The distances between all leaders, if the scan has them."""
        return self.table[:n_leaders, :n_leaders] if n_leaders <= len(self.table) else None

    def __call__(
        self,
        radius: float,
        distances: Distances,
        leaders: np.ndarray,
        count: int,
        items: np.ndarray,
    ) -> Iterator[tuple[np.ndarray, int]]:
        done = 0
        while done < len(items):
            # With workers, a block meets the old leaders in parallel. That is safe, because an
            # old leader within the radius comes before any that the block adds.
            direct = distances.direct
            alone = direct.mapper is None
            block = items[done : done + (1 if alone else min(32 + done // 8, 4096))].tolist()
            step, old = -(-len(block) // (4 * distances.workers)), count
            table = self.table if alone else self.table[: min(old, 256), :old].copy()
            tasks = (
                (some, _recalled(distances, some, leaders[:old]), leaders[:old], table, radius)
                for some in (block[at : at + step] for at in range(0, len(block), step))
            )
            results = list(chain.from_iterable(direct.run(_locate_all, tasks)))
            followed, added = [], {}
            for item, (leader, known) in zip(block, results, strict=True):
                if leader < 0 and count > old:
                    (recalled,) = _recalled(distances, [item], leaders[:count])
                    state = leaders[:count], self.table, radius
                    leader, more = _locate(direct.space, item, recalled, old, *state)
                    known |= more
                ends = np.full(len(known), item, np.int32), leaders[list(known)]
                distances.keep(*ends, np.array(list(known.values())))
                if leader < 0:
                    leader, leaders[count], added[count] = count, item, known
                    count += 1
                    self._add_leader(leader, known)
                    self._complete(distances, leaders, {leader: known}, old)
                followed.append(leader)
            # The block needed only the distances among its own leaders. The rest go out together.
            self._complete(distances, leaders, added, 0)
            done += len(block)
            yield np.array(followed), count

    def _add_leader(self, new: int, known: dict[int, float]) -> None:
        """Enter the distances that are known, and NaN for the others."""
        if new == self.table.shape[1]:
            width = max(16, new + new // 2)
            height = int(np.clip(self.max_memory / 16 // width, 1, width))
            height = height if len(self.table) == new else min(height, len(self.table))
            grown = np.zeros((height, width))
            grown[: len(self.table), :new] = self.table[:height]
            self.table = grown
        row = np.full(new, np.nan)
        row[list(known)] = list(known.values())
        self.table[:new, new] = row[: len(self.table)]
        if new < len(self.table):
            self.table[new, :new] = row

    def _complete(
        self,
        distances: Distances,
        leaders: np.ndarray,
        added: dict[int, dict[int, float]],
        start: int,
    ) -> None:
        """Compute what the table lacks between these leaders and the pivots from `start` on."""
        table = self.table
        missing = {new: start + np.flatnonzero(np.isnan(table[start:new, new])) for new in added}
        if not any(map(len, missing.values())):
            return
        left = np.repeat(list(missing), list(map(len, missing.values())))
        right = np.concatenate(list(missing.values()))
        table[right, left] = values = distances.pairs(leaders[left], leaders[right])
        pivot = left < len(table)
        table[left[pivot], right[pivot]] = values[pivot]
        for new, others in missing.items() if distances.prunes else ():
            found = table[others, new]
            _check_triangles(
                distances.space, leaders[new], leaders, table, added[new], others, found
            )


def _recalled(distances: Distances, items: list[int], leaders: np.ndarray) -> np.ndarray:
    ends = np.repeat(items, len(leaders)), np.tile(leaders, len(items))
    return distances.recall(*ends).reshape(len(items), len(leaders))


def _locate_all(
    space: Space,
    items: list[int],
    recalled: np.ndarray,
    leaders: np.ndarray,
    table: np.ndarray,
    radius: float,
) -> list[tuple[int, dict[int, float]]]:
    each = zip(items, recalled, strict=True)
    return [_locate(space, item, row, 0, leaders, table, radius) for item, row in each]


def _locate(
    space: Space,
    item: int,
    recalled: np.ndarray,
    start: int,
    leaders: np.ndarray,
    table: np.ndarray,
    radius: float,
) -> tuple[int, dict[int, float]]:
    """The earliest leader from `start` on within the radius or -1, and the distances that it took.
    `recalled` has those to the leaders that need no call, and NaN for the others."""

    def measure(leader: int) -> float:
        held = recalled.item(leader)
        return measure_one(space, item, leaders[leader]) if math.isnan(held) else held

    known: dict[int, float] = {}
    within = with_rounding(radius)
    if not space.metric.triangle:
        for leader in range(start, len(leaders)):
            known[leader] = measure(leader)
            if known[leader] <= within:
                return leader, known
        return -1, known
    candidates = np.arange(start, len(leaders))
    squared_gaps = np.zeros(len(candidates))
    found, leader, left = -1, start, len(candidates)
    while left:
        distance = known[leader] = measure(leader)
        found = leader if distance <= within else found
        prune = or_interpreted(_prune, 3e-6 * left, 0.3)
        left, leader = prune(table, candidates, squared_gaps, left, leader, distance, within)
    _check_triangles(
        space, item, leaders, table, known, np.array(list(known)), np.array(list(known.values()))
    )
    return found, known


def _check_triangles(
    space: Space,
    item: int,
    leaders: np.ndarray,
    table: np.ndarray,
    known: dict[int, float],
    others: np.ndarray,
    to_others: np.ndarray,
) -> None:
    """Check the triangles of the item, the first pivots that it met, and other leaders."""
    pivots = [leader for leader in known if leader < len(table)][:16]
    if pivots and len(others):
        to_pivots = np.array([known[pivot] for pivot in pivots])[:, None]
        sides = to_pivots, table[np.array(pivots)[:, None], others], to_others
        check_triangles(space, item, leaders[pivots, None], leaders[others], *sides)


@kernel
def _prune(
    table: np.ndarray,
    candidates: np.ndarray,
    squared_gaps: np.ndarray,
    count: int,
    tried: int,
    distance: float,
    within: float,
) -> tuple[int, int]:
    """Drop the leaders that one more distance rules out. Returns how many are left, and the one
    whose own distances best fit the item's (least sum of squared gaps)."""
    kept, best = 0, 0
    for k in range(count):
        leader = candidates[k]
        if leader == tried or (distance <= within and leader > tried):
            continue
        between = distance
        if tried < len(table):
            between = table[tried, leader]
        elif leader < len(table):
            between = table[leader, tried]
        if abs(between - distance) <= within + SLACK * (between + distance):
            candidates[kept], squared_gaps[kept] = (
                leader,
                squared_gaps[k] + (between - distance) ** 2,
            )
            best = kept if squared_gaps[kept] < squared_gaps[best] else best
            kept += 1
    return kept, candidates[best]
