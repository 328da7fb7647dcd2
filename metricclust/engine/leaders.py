"""The leaders scan: each item follows the earliest leader within the radius, or becomes one.

Source: Hartigan's leader algorithm; pruning by the triangle inequality after Patra et al., with
the best-first order of AESA. Invariant: every form of the scan gives the plain scan's answer.
"""

import math
from collections.abc import Iterator
from itertools import chain

import attrs
import numpy as np

from metricclust._core.jit import kernel
from metricclust._core.parallel import bar
from metricclust.engine import pairs
from metricclust.engine.distances import SLACK, Distances, check_triangles, measure_one
from metricclust.metrics.protocol import Space

_NONE = np.iinfo(np.int32).max
_LINKS_PER_BLOCK = 1 << 22


def with_rounding(radius: float) -> float:
    """A distance equal to the radius is within it, whatever the rounding."""
    return radius * (1 + 1e-9)


def earliest(
    distances: Distances, radius: float, items: np.ndarray, leaders: np.ndarray
) -> np.ndarray:
    """For each item, the first of `leaders` within the radius, or -1. Both ascend."""
    first = np.full(len(items), _NONE, np.int32)
    if not len(items) or not len(leaders):
        return np.full(len(items), -1)
    search = pairs.indexed(distances, with_rounding(radius), items, leaders)
    # Without an index, an item that has found its leader need not meet the later ones.
    step = len(leaders) if search is not None else 16 if distances.costly else 1024
    for start in range(0, len(leaders), step):
        rows, cols = items[first == _NONE], leaders[start : start + step]
        for found in pairs.find(distances, search, with_rounding(radius), rows, cols):
            np.minimum.at(first, np.searchsorted(items, found.left), found.right)
    return np.where(first == _NONE, -1, np.searchsorted(leaders, first))


@attrs.define(eq=False)
class Scan:
    """A scan that can be fed in pieces. It keeps the distances between its leaders."""

    radius: float
    max_memory: float
    #: Pivot x leader. All leaders are pivots until that passes the budget; then the first are.
    table: np.ndarray = attrs.Factory(lambda: np.zeros((0, 0)))

    def matrix(self, n_leaders: int) -> np.ndarray | None:
        """The distances between all leaders, if the scan has them."""
        return self.table[:n_leaders, :n_leaders] if n_leaders <= len(self.table) else None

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
        scan = self._by_blocks if distances.space.batched else self._one_by_one
        with bar("Leaders", len(items), distances.progress) as advance:
            for followed, count in scan(distances, found, len(leaders), items):
                assignment[done : done + len(followed)] = followed
                done += len(followed)
                advance(len(followed))
                if count > most:
                    break
        return found[:count], assignment

    def _by_blocks(
        self, distances: Distances, leaders: np.ndarray, count: int, items: np.ndarray
    ) -> Iterator[tuple[np.ndarray, int]]:
        """A block meets the old leaders at once; what is left of it is settled in order."""
        done, size = 0, 256
        while done < len(items):
            block = items[done : done + size]
            followed = earliest(distances, self.radius, block, leaders[:count])
            (rest,) = np.nonzero(followed < 0)
            links = self._links(distances, block[rest])
            if links is None:
                size //= 4
                continue
            first = _settle(len(rest), *links)
            new = first == np.arange(len(rest))
            followed[rest] = count + np.cumsum(new)[first] - 1
            leaders[count : count + new.sum()] = block[rest[new]]
            count += int(new.sum())
            done += len(block)
            # The rest of a block is compared all with all, so it should not outgrow the leaders.
            size = min(2 * size, 1 << 17) if len(rest) < 128 + count // 4 else size
            yield followed, count

    def _links(self, distances: Distances, block: np.ndarray) -> tuple[np.ndarray, ...] | None:
        """(later, earlier) close pairs of a block, by the later one; None if they are too many."""
        ends, total = [np.empty((2, 0), np.int32)], 0
        for found in pairs.close_pairs(distances, with_rounding(self.radius), block):
            ends.append(np.stack([found.left, found.right]))
            total += len(found.left)
            if total > _LINKS_PER_BLOCK:
                return None
        earlier, later = np.searchsorted(block, np.sort(np.concatenate(ends, axis=1), axis=0))
        order = np.argsort(later)
        return later[order], earlier[order]

    def _one_by_one(
        self, distances: Distances, leaders: np.ndarray, count: int, items: np.ndarray
    ) -> Iterator[tuple[np.ndarray, int]]:
        done = 0
        while done < len(items):
            # With workers, a block meets the old leaders in parallel. That is safe, because an
            # old leader within the radius comes before any that the block adds.
            alone = distances.mapper is None
            block = items[done : done + (1 if alone else min(32 + done // 8, 4096))].tolist()
            step, old = -(-len(block) // (4 * distances.workers)), count
            table = self.table if alone else self.table[: min(old, 256), :old].copy()
            tasks = (
                (block[at : at + step], leaders[:old], table, self.radius)
                for at in range(0, len(block), step)
            )
            results = list(chain.from_iterable(distances.run(_locate_all, tasks)))
            followed, added = [], {}
            for item, (leader, known) in zip(block, results, strict=True):
                if leader < 0 and count > old:
                    state = leaders[:count], self.table, self.radius
                    leader, more = _locate(distances.space, item, old, *state)
                    known |= more
                distances.count += len(known)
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
            _check(distances.space, leaders[new], leaders, table, added[new], others, found)


def _locate_all(
    space: Space, items: list[int], leaders: np.ndarray, table: np.ndarray, radius: float
) -> list[tuple[int, dict[int, float]]]:
    return [_locate(space, item, 0, leaders, table, radius) for item in items]


def _locate(
    space: Space, item: int, start: int, leaders: np.ndarray, table: np.ndarray, radius: float
) -> tuple[int, dict[int, float]]:
    """The earliest leader from `start` on within the radius or -1, and the distances computed."""
    known: dict[int, float] = {}
    within = with_rounding(radius)
    if not space.metric.triangle:
        for leader in range(start, len(leaders)):
            known[leader] = measure_one(space, item, leaders[leader])
            if known[leader] <= within:
                return leader, known
        return -1, known
    candidates = np.arange(start, len(leaders))
    squared_gaps = np.zeros(len(candidates))
    found, leader, left = -1, start, len(candidates)
    while left:
        distance = known[leader] = measure_one(space, item, leaders[leader])
        found = leader if distance <= within else found
        left, leader = _narrow(table, candidates, squared_gaps, left, leader, distance, within)
    _check(
        space, item, leaders, table, known, np.array(list(known)), np.array(list(known.values()))
    )
    return found, known


def _check(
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
def _narrow(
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


@kernel
def _settle(n: int, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Each item's leader, given all close pairs in order of their later item."""
    first = np.arange(n)
    for k in range(len(later)):
        if first[earlier[k]] == earlier[k]:
            first[later[k]] = min(first[later[k]], earlier[k])
    return first
