"""Single link, from a minimum spanning forest that grows as the pairs stream by.

Pairs are ordered by (distance, lower leaf, higher leaf), so there is one such forest, in whatever
order they come. Cost: about log n steps for a pair, and no memory for it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from metricclust._core.jit import helper, in_place, int64, kernel
from metricclust.engine.distances import Distances, Tiles, measure_block, positions
from metricclust.engine.exact.merges import MERGE, record
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.linkage.rules import Links
from metricclust.metrics.space import Space

_NONE = np.iinfo(np.int64).max
#: A leaf's step towards its root, and the pair that joins the two: `ends` is lower << 32 | higher.
_STEP = np.dtype([("up", np.int64), ("quanta", np.int64), ("ends", np.int64)])


def link(n: int, batches: Iterable[Links]) -> np.ndarray:
    """The merges in their order, from batches of (left, right, quanta)."""
    # Each step leads to a lower rank. With ranks in no order, the paths are short.
    rank = np.random.default_rng(0).permutation(n)
    steps = np.full(n, np.array((0, _NONE, _NONE), _STEP))
    for left, right, quanta in batches:
        _insert(steps, rank, *(part.astype(np.int64) for part in (left, right, quanta)))
    steps = steps[steps["quanta"] != _NONE]
    merges = np.empty(len(steps), MERGE)
    _replay(steps[np.lexsort((steps["ends"], steps["quanta"]))], np.arange(n), merges)
    return merges


def spanning_pairs(distances: Distances, scale: Scale, limit: int) -> Iterator[Links]:
    """Of all pairs within `limit` quanta, a few from each tile: the forest needs no others."""
    tiles = Tiles(positions(distances.size), None, distances.task_size)
    results = distances.run(_tile, ((*tiles.ends(tile), scale, limit) for tile in tiles))
    for links, computed in distances.track(results, len(tiles), "Linking"):
        distances.count += computed
        yield links


def _tile(
    space: Space, rows: np.ndarray, cols: np.ndarray | None, scale: Scale, limit: int
) -> tuple[Links, int]:
    cutoff = (limit + 1) / scale.per_unit
    block, computed = measure_block(space, rows, cols, cutoff)
    if cutoff < space.bound and block.max() > cutoff:  # Beyond it, a value may be of any size.
        block = np.minimum(block, np.float64(cutoff))
    i, j, quanta = spanning(scale.quantise(block, scale.narrowest(min(space.bound, cutoff))), limit)
    return (rows[i], (rows if cols is None else cols)[j], quanta), computed


def spanning(quanta: np.ndarray, limit: int) -> Links:
    """The pairs within `limit` of a tree that spans the rows and the columns of a block."""
    close = quanta <= limit
    if np.count_nonzero(close) <= 16 * sum(quanta.shape):
        i, j = np.nonzero(close)
    else:
        i, j = _prim(quanta, np.ascontiguousarray(quanta.T))
    return i[close[i, j]], j[close[i, j]], quanta[i, j][close[i, j]]


@kernel
def _prim(block: np.ndarray, turned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm over the rows and then the columns. Its loops all vectorise."""
    height, total = len(block), len(block) + len(turned)
    # For a vertex in the tree, `least` is -1, which no distance lowers and is last if unsigned.
    least, ends, new = np.full(total, _NONE), np.full(total, _NONE), 0
    unsigned = least.view(np.uint64)
    for _ in range(total - 1):
        least[new] = -1
        if new < height:
            _lower(least[height:], ends[height:], block[new], new << 32, int64(1))
        else:
            _lower(least[:height], ends[:height], turned[new - height], new - height, 1 << 32)
        lowest, first = np.uint64(_NONE), _NONE
        for k in range(total):
            lowest = min(lowest, unsigned[k])
        for k in range(total):
            first = min(first, ends[k] | (_NONE if unsigned[k] != lowest else 0))
        new = first >> 32 if least[first >> 32] >= 0 else height + (first & 0xFFFFFFFF)
    return ends[1:] >> 32, ends[1:] & 0xFFFFFFFF


@helper
def _lower(least: np.ndarray, ends: np.ndarray, row: np.ndarray, first: int, step: int) -> None:
    for k in range(len(row)):
        quanta, pair, was, had = int64(row[k]), first + k * step, least[k], ends[k]
        better = (quanta < was) | ((quanta == was) & (pair < had))
        least[k], ends[k] = min(quanta, was), pair if better else had


@in_place
def _insert(
    steps: np.ndarray, rank: np.ndarray, left: np.ndarray, right: np.ndarray, values: np.ndarray
) -> None:
    """Invariant: two leaves are joined by the greatest pair on the path of steps between them."""
    for k in range(len(left)):
        a, b, quanta = rank[left[k]], rank[right[k]], values[k]
        ends = min(left[k], right[k]) << 32 | max(left[k], right[k])
        while quanta != _NONE:
            a, b = _climb(steps, a, quanta, ends), _climb(steps, b, quanta, ends)
            if a == b:
                break
            # The step that this pair displaces is inserted in its turn.
            step, a = steps[max(a, b)], min(a, b)
            b, step.up = step.up, a
            quanta, ends, step.quanta, step.ends = step.quanta, step.ends, quanta, ends


@helper
def _is_within(step: np.void, quanta: int, ends: int) -> bool:
    return bool(step["quanta"] < quanta or (step["quanta"] == quanta and step["ends"] <= ends))


@helper
def _climb(steps: np.ndarray, leaf: int, quanta: int, ends: int) -> int:
    """The root of the leaf's cluster among the pairs up to this one."""
    while _is_within(steps[leaf], quanta, ends):
        step = steps[leaf]
        while _is_within(steps[step.up], step.quanta, step.ends):
            step.up = steps[step.up].up
        leaf = step.up
    return leaf


@in_place
def _replay(steps: np.ndarray, names: np.ndarray, merges: np.ndarray) -> None:
    for k in range(len(steps)):
        a, b = _name(names, steps[k].ends >> 32), _name(names, steps[k].ends & 0xFFFFFFFF)
        names[max(a, b)] = min(a, b)
        record(merges[k], min(a, b), max(a, b), (int64(0), steps[k].quanta), (int64(1), int64(1)))


@helper
def _name(names: np.ndarray, leaf: int) -> int:
    while names[leaf] != leaf:
        names[leaf] = names[names[leaf]]
        leaf = names[leaf]
    return leaf
