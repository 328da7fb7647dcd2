"""The merges that the lists of one pass prove, by a nearest-neighbour chain.

A list is brought up to date only when its cluster is on top of the chain. Entries name *nodes*: a
cluster as it was when the entry was written. Where a list has only some parts of a present cluster,
the others are at least at the bound, so the sum is a lower bound. The true sum is computed only if
that cluster could be the nearest.
"""

from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, in_place, int64, prefetch
from metricclust._core.progress import bar
from metricclust.engine.distances import positions
from metricclust.engine.exact.merges import MERGE, record
from metricclust.engine.linkage.passes import bounds
from metricclust.engine.linkage.passes.cluster_sums import Sums
from metricclust.engine.linkage.passes.neighbours import NEIGHBOUR, Lists, read, select, write
from metricclust.engine.linkage.rules import divisor, join

# A cluster may still merge; has joined another; has no neighbour within the height; or has to wait
# for the next pass.
_OPEN, _JOINED, _DONE, _UNPROVED = range(4)
_NODE = np.dtype([("weight", np.int64), ("up", np.int32), ("name", np.int32), ("place", np.int32)])
# A cluster's *parts* are the clusters that the pass began with. It has their leaves and their room.
# `crowded` counts its last merges that were right at its bound.
_CLUSTER = np.dtype(
    [
        (field, np.int32)
        for field in ("node", "size", "first_part", "next_part", "last_part", "state", "crowded")
    ]
)
_AT = np.dtype(
    [
        (field, np.int64)
        for field in (
            *("start", "depth", "merges", "settled", "work", "apart"),
            *("count", "best", "doubts", "asked", "rows", "cols"),
        )
    ]
)
_FIRST_BATCH, _GROWTH, _CROWD = 4, 4, 256
_DOUBTS_SHARE = 8
_WORK = 20_000_000


class _PassState(NamedTuple):
    complete: bool
    lists: Lists
    nodes: np.ndarray
    clusters: np.ndarray
    leaves: np.ndarray
    starts: np.ndarray
    #: (name, high, low): each cluster, and its sum to the one before.
    chain: np.ndarray
    #: The list of the cluster on top; and the places on it of lower bounds that beat its best.
    near: np.ndarray
    doubts: np.ndarray
    #: What the best has to beat, as one bound.
    ceiling: np.ndarray
    #: The rows and then the columns of the block that is asked for; which doubt each column is
    #: of; and the answers.
    members: np.ndarray
    owners: np.ndarray
    sums: np.ndarray
    merges: np.ndarray
    at: np.ndarray


def link(
    lists: Lists, leaves: np.ndarray, starts: np.ndarray, sums: Sums
) -> tuple[np.ndarray, np.ndarray]:
    """The proved merges, and the clusters that may have more to come, both by number."""
    s = _start(sums.weights, leaves, starts, lists, sums.complete)
    at, count = s.at[0], len(lists.filled)
    with bar("Linking", count, sums.distances.progress) as advance:
        before = sums.distances.count
        while at["start"] < count:
            settled, rows, cols = _advance(s, sums.distances.count - before)
            advance(settled)
            sums.fill(s.sums, s.members[:rows], s.members[rows : rows + cols], s.owners[:cols])
    return s.merges[: at["merges"]], np.flatnonzero(s.clusters["state"] == _UNPROVED)


def _start(
    weights: np.ndarray, leaves: np.ndarray, starts: np.ndarray, lists: Lists, complete: bool
) -> _PassState:
    count = len(lists.filled)
    nodes, clusters, at = np.zeros(2 * count, _NODE), np.zeros(count, _CLUSTER), np.zeros(1, _AT)
    nodes["up"], clusters["next_part"] = positions(2 * count), -1
    nodes["weight"][:count] = np.add.reduceat(weights[leaves], starts[:-1])
    nodes["name"][:count] = clusters["node"] = positions(count)
    clusters["first_part"] = clusters["last_part"] = positions(count)
    clusters["size"] = sizes = np.diff(starts)
    at["apart"] = (len(leaves) ** 2 - sizes @ sizes) // 2  # The pairs of leaves not yet together.
    return _PassState(
        *(complete, lists, nodes, clusters, leaves, starts),
        chain=np.empty((count, 3), np.int64),
        near=np.empty(count, NEIGHBOUR),
        doubts=np.empty(count, np.int32),
        ceiling=np.empty(1, bounds.BOUND),
        members=np.empty(len(leaves), np.int32),
        owners=np.empty(len(leaves), np.int32),
        sums=np.empty((count, 2), np.int64),
        merges=np.empty(count, MERGE),
        at=at,
    )


@in_place
def _advance(s: _PassState, spent: int) -> tuple[int, int, int]:
    """Follow the chain for a moment, or until it needs a block.

    `spent` is the distances that blocks have taken. Returns the number of clusters settled,
    and the rows and columns of that block.
    """
    at = s.at[0]
    at.work = at.settled = 0
    while at.work < _WORK:
        while not at.depth and at.start < len(s.clusters):
            s.chain[0, 0] = at.start
            at.depth = s.clusters[at.start].state == _OPEN
            at.start += not at.depth
        if not at.depth:
            break
        a = s.chain[at.depth - 1, 0]
        if not at.asked:
            at.count = 0
            _gather(s, a)
            _recall(s, a)
        for k in range(at.asked):
            entry = s.near[s.doubts[k]]
            entry.high, entry.low, entry.exact = s.sums[k, 0], s.sums[k, 1], True
        _sift(s, a)
        # Past a share of what the next pass will cost, the doubts are left to that.
        if at.doubts and (spent < at.apart // _DOUBTS_SHARE or s.clusters[a].crowded):
            _ask(s, a)
            return at.settled, at.rows, at.cols
        at.asked = 0
        _step(s, a)
    return at.settled, 0, 0


@helper
def _weight(s: _PassState, cluster: int) -> int:
    return int64(s.nodes[s.clusters[cluster].node].weight)


@helper
def _root(nodes: np.ndarray, node: int) -> int:
    while nodes[np.uint32(node)].up != node:
        step = nodes[np.uint32(node)]
        step.up = nodes[np.uint32(step.up)].up
        node = int64(step.up)
    return node


@helper
def _gather(s: _PassState, a: int) -> None:
    """Add the list of `a` to `near`, by present clusters."""
    lists, nodes, near, at = s.lists, s.nodes, s.near, s.at[0]
    before, count, part = at.count, at.count, s.clusters[a].first_part
    while part >= 0 and lists.filled[part]:
        stop = part * lists.room + lists.filled[part]
        for k in range(part * lists.room, stop):
            prefetch(nodes, abs(read(lists, min(k + 16, stop - 1))[0]))
            other, high, low = read(lists, k)
            node = other ^ other >> 63  # A lower bound has its node's complement.
            weight, root = nodes[np.uint32(node)].weight, np.uint32(_root(nodes, node))
            place = np.uint32(nodes[root].place)
            if place < count and near[place].node == root:
                entry = near[place]
                entry.high, entry.low = join(s.complete, entry.high, entry.low, high, low)
                entry.listed, entry.exact = entry.listed + weight, entry.exact & (other >= 0)
            else:
                entry, nodes[root].place, count = near[np.uint32(count)], count, count + 1
                entry.high, entry.low, entry.listed, entry.exact = high, low, weight, other >= 0
                entry.node, entry.name, entry.divisor = root, nodes[root].name, nodes[root].weight
        at.work += lists.filled[part]
        part = s.clusters[part].next_part
    at.count = count
    _fill_in(s, a, int64(0), count)
    if before:  # The second list of a union: the first lacks what only this one has.
        _fill_in(s, s.chain[at.depth - 1, 0], before, count)


@helper
def _fill_in(s: _PassState, a: int, start: int, stop: int) -> None:
    """Count what the list of `a` lacks of these clusters at its bound."""
    bound, weight = bounds.split(s.lists.bounds[a]), divisor(s.complete, _weight(s, a))
    for k in range(start, stop):
        entry = s.near[np.uint64(k)]
        whole = s.nodes[np.uint32(entry.node)].weight
        missing = whole - entry.listed
        high, low = bounds.least_sum(bound, weight, min(missing, divisor(s.complete, missing)))
        entry.high, entry.low = join(s.complete, entry.high, entry.low, high, low)
        entry.exact &= missing == 0
        entry.listed, entry.divisor = 0, divisor(s.complete, whole)


@helper
def _recall(s: _PassState, a: int) -> None:
    """Begin the search for the nearest. The sum to the cluster before it in the chain is known."""
    at = s.at[0]
    at.best, at.doubts, s.ceiling[0] = -1, at.count, s.lists.bounds[a]
    for k in range(at.count):
        s.doubts[k] = k
    if at.depth > 1:
        node = s.clusters[s.chain[at.depth - 2, 0]].node
        place = s.nodes[node].place
        if place < at.count and s.near[place].node == node:
            entry = s.near[place]
            entry.high, entry.low, entry.exact = (
                s.chain[at.depth - 1, 1],
                s.chain[at.depth - 1, 2],
                1,
            )
            s.doubts[0], s.doubts[place] = place, 0


@helper
def _sift(s: _PassState, a: int) -> None:
    """Find the best exact entry, and keep the lower bounds that would beat it."""
    at, ceiling, weight = s.at[0], s.ceiling[0], divisor(s.complete, _weight(s, a))
    for _ in range(2):  # The first turn does not know the best until its end.
        kept = 0
        for k in range(at.doubts):
            entry = s.near[np.uint32(s.doubts[k])]
            high, low, name = entry.high, entry.low, int64(entry.name)
            if bounds.is_beyond(ceiling, high, low, weight, entry.divisor, name):
                continue
            if entry.exact:
                at.best = s.doubts[k]
                bounds.assign(ceiling, high, low, weight, entry.divisor, name)
            else:
                s.doubts[kept], kept = s.doubts[k], kept + 1
        at.doubts = kept


@helper
def _ask(s: _PassState, a: int) -> None:
    """Lay out the block to the lowest of the doubts. Each turn takes more of them."""
    at = s.at[0]
    first = 1 if s.clusters[a].crowded else _FIRST_BATCH
    at.asked = min(at.asked * _GROWTH if at.asked else first, at.doubts)
    select(s.near, s.doubts[: at.doubts], at.asked - 1)
    end = at.rows = _put_members(s, a, int64(0))
    for k in range(at.asked):
        start, end = end, _put_members(s, int64(s.near[s.doubts[k]].name), end)
        s.owners[start - at.rows : end - at.rows] = k
        s.sums[k, 0] = s.sums[k, 1] = 0
    at.cols = end - at.rows


@helper
def _put_members(s: _PassState, cluster: int, end: int) -> int:
    part = s.clusters[cluster].first_part
    while part >= 0:
        for k in range(s.starts[part], s.starts[part + 1]):
            s.members[end], end = s.leaves[k], end + 1
        part = s.clusters[part].next_part
    return end


@helper
def _step(s: _PassState, a: int) -> None:
    """Go on from the cluster on top, whose search has ended."""
    at = s.at[0]
    b = int64(s.near[at.best].name) if at.best >= 0 and not at.doubts else -1
    if b >= 0 and at.depth > 1 and b == s.chain[at.depth - 2, 0]:
        _merge(s, a, b)
    elif b >= 0 and s.clusters[b].state == _OPEN:
        link = s.chain[at.depth]
        link[0], link[1], link[2] = b, s.near[at.best].high, s.near[at.best].low
        at.depth += 1
        _store(s, a)
    elif b < 0 and not at.doubts and s.lists.bounds[a].name == bounds.HEIGHT:
        s.clusters[a].state = _DONE
        at.depth, at.settled = at.depth - 1, at.settled + 1
    elif b < 0 and not at.doubts and s.clusters[a].crowded > 1:
        _list_next_ties(s, a)
    else:  # Each cluster of the chain waits for the next, and this one cannot merge.
        for k in range(at.depth):
            s.clusters[s.chain[k, 0]].state = _UNPROVED
        at.depth, at.settled = 0, at.settled + at.depth


@helper
def _merge(s: _PassState, top: int, below: int) -> None:
    at, a, b = s.at[0], min(top, below), max(top, below)
    weights, total = (_weight(s, a), _weight(s, b)), (s.near[at.best].high, s.near[at.best].low)
    divisors = divisor(s.complete, weights[0]), divisor(s.complete, weights[1])
    record(s.merges[at.merges], a, b, total, divisors)
    _gather(s, below)
    first, second, node = s.clusters[a], s.clusters[b], len(s.clusters) + at.merges
    s.nodes[first.node].up = s.nodes[second.node].up = first.node = node
    s.nodes[node].weight, s.nodes[node].name = weights[0] + weights[1], a
    large, small = (first, second) if first.size >= second.size else (second, first)
    s.clusters[large.last_part].next_part = small.first_part  # In this order for `Sums`.
    first.first_part, first.last_part = large.first_part, small.last_part
    at.apart -= int64(first.size) * second.size
    first.size += second.size
    bounds.unite(s.complete, s.lists.bounds, a, b, weights)
    tied = not bounds.order(s.lists.bounds[a], total[0], total[1], divisors[0], divisors[1])
    first.crowded = first.crowded + second.crowded + 1 if tied else 0
    second.state = _JOINED
    at.depth, at.merges, at.settled = at.depth - 2, at.merges + 1, at.settled + 1
    _store(s, a)


@helper
def _store(s: _PassState, a: int) -> None:
    """Write `near` to the room of the cluster's parts, less the nodes that have just merged."""
    lists, part, filled = s.lists, s.clusters[a].first_part, 0
    for k in range(s.at[0].count):
        entry = s.near[k]
        if entry.name == a or s.clusters[np.uint32(entry.name)].state == _JOINED:
            continue
        if filled == lists.room:
            lists.filled[part], part, filled = filled, s.clusters[part].next_part, 0
        other = entry.node if entry.exact else ~entry.node
        write(lists, part * lists.room + filled, int64(other), entry.high, entry.low)
        filled += 1
    lists.filled[part] = filled
    if s.clusters[part].next_part >= 0:
        lists.filled[s.clusters[part].next_part] = 0


@helper
def _list_next_ties(s: _PassState, a: int) -> None:
    """The cluster last merged right at its bound, so more may be tied there than a list holds.
    Ties go by name: list the next names, as lower bounds, in place of those beyond the bound.
    Each such merge pays for one such list, so a search in vain ends soon."""
    at, bound = s.at[0], s.lists.bounds[a]
    parts, weight = bounds.split(bound), divisor(s.complete, _weight(s, a))
    at.count, name = 0, bound.name + 1
    while name < len(s.clusters) and at.count < min(s.lists.room, _CROWD):
        if name != a and s.clusters[name].state != _JOINED:
            entry, at.count = s.near[at.count], at.count + 1
            entry.name, entry.node, entry.exact = name, s.clusters[name].node, False
            other = divisor(s.complete, _weight(s, name))
            entry.high, entry.low = bounds.least_sum(parts, weight, other)
        name += 1
    s.clusters[a].crowded = s.clusters[a].crowded - 1 if at.count else 0
    bound.name = name - 1
    _store(s, a)
