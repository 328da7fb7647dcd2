"""The scan by blocks, for a space whose distances are cheap in bulk, as the built-in ones are.

A block of items meets all earlier leaders at once, through the space's search for close pairs.
"""

from collections.abc import Iterator

import numpy as np

from metricclust._core.jit import kernel, or_interpreted
from metricclust.engine.distances import Distances
from metricclust.engine.search import pairs
from metricclust.engine.search.pairs import with_rounding

_NONE = np.iinfo(np.int32).max
_LINKS_PER_BLOCK = 1 << 22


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


def nearest(
    distances: Distances, radius: float, items: np.ndarray, leaders: np.ndarray
) -> np.ndarray:
    """As `earliest`, but the nearest of those. Ties go to the earliest."""
    least, best = np.full(len(items), np.inf), np.full(len(items), _NONE, np.int32)
    for found in pairs.close_pairs(distances, with_rounding(radius), items, leaders):
        rows, before = np.searchsorted(items, found.left), least.copy()
        np.minimum.at(least, rows, found.distance)
        best[least < before] = _NONE
        tied = found.distance == least[rows]
        np.minimum.at(best, rows[tied], found.right[tied])
    return np.where(best == _NONE, -1, np.searchsorted(leaders, best))


def scan_by_blocks(
    radius: float, distances: Distances, leaders: np.ndarray, count: int, items: np.ndarray
) -> Iterator[tuple[np.ndarray, int]]:
    """A block meets the old leaders at once; what is left of it is settled in order."""
    done, size = 0, 256
    while done < len(items):
        block = items[done : done + size]
        followed = earliest(distances, radius, block, leaders[:count])
        (rest,) = np.nonzero(followed < 0)
        links = _links(distances, radius, block[rest])
        if links is None:
            size //= 4
            continue
        first = or_interpreted(_settle, 1e-6 * len(links[0]), 0.2)(len(rest), *links)
        new = first == np.arange(len(rest))
        followed[rest] = count + np.cumsum(new)[first] - 1
        leaders[count : count + new.sum()] = block[rest[new]]
        count += int(new.sum())
        done += len(block)
        # The rest of a block is compared all with all, so it should not outgrow the leaders.
        size = min(2 * size, 1 << 17) if len(rest) < 128 + count // 4 else size
        yield followed, count


def _links(distances: Distances, radius: float, block: np.ndarray) -> tuple[np.ndarray, ...] | None:
    """(later, earlier) close pairs of a block, by the later one; None if they are too many."""
    ends, total = [np.empty((2, 0), np.int32)], 0
    for found in pairs.close_pairs(distances, with_rounding(radius), block):
        ends.append(np.stack([found.left, found.right]))
        total += len(found.left)
        if total > _LINKS_PER_BLOCK:
            return None
    earlier, later = np.searchsorted(block, np.sort(np.concatenate(ends, axis=1), axis=0))
    order = np.argsort(later)
    return later[order], earlier[order]


@kernel
def _settle(n: int, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Each item's leader, given all close pairs in order of their later item."""
    first = np.arange(n)
    for k in range(len(later)):
        if first[earlier[k]] == earlier[k]:
            first[later[k]] = min(first[later[k]], earlier[k])
    return first
