"""Exact average link from the close pairs alone.

Invariant: a cluster has a link to every cluster within its bound. It holds because the union of
two clusters that are both beyond a bound from a third is beyond it too. Where all pairs within the
height are listed, the height is every cluster's bound, and all merges are proved.
Cost: memory and, for the most part, time in proportion to the links.

Merges follow nearest-neighbour chains, by least (mean, name). Where only one part of a merged
cluster had a link, the other part's distances are missing. The link then waits, and the round goes
on with the chains that it does not touch. Missing distances are thus computed in large batches,
and merges that miss none take no extra round.
"""

from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper, in_place, int64, prefetch
from metricclust._core.parallel import bar
from metricclust.engine import bounds
from metricclust.engine.distances import Distances, positions
from metricclust.engine.merges import MERGE, record
from metricclust.engine.scale import Scale
from metricclust.engine.wide import add, add_product, compare

#: Peak bytes, listing included.
BYTES_PER_LINK = 48
BYTES_PER_LEAF = 180
MAX_LINKS = 2**30 - 1

# A link is (ends, high, low). `ends` is the XOR of its clusters' names, plus _WAITING. It is
# _DROPPED when the link is gone, and _DROPPED - 1 - k when it was added to link k.
_WAITING = 1 << 32
_NAMES = _WAITING - 1
_DROPPED = -1
# For a nearest neighbour: not looked for; none within the height; none that these links prove.
_UNKNOWN, _NOBODY, _UNPROVED = -1, -2, -3
_ROUND, _MERGES, _REQUESTS, _WORK = range(4)
_BATCH = 1 << 20
# With bounds, a missing block is computed only if it is so small, or so small a part of its link.
_FEW_PAIRS, _SMALL_PART = 1024, 4
# After the clusters' bounds come the least of them all, and that of the union in hand.
_LEAST, _UNION = -2, -1


# What a neighbour's merge touches lies together, as the links lead all over memory.
_CLUSTER = np.dtype(
    [
        ("weight", np.int64),
        ("size", np.int32),
        ("nearest", np.int32),
        ("nearest_link", np.int32),
        ("blocked", np.int32),  # The last round in which it had to wait.
        ("stuck", np.int32),  # The last round in which its chain led to such a cluster.
        ("marked", np.int32),
    ]
)
# Each leaf owns a run of `incident`. A cluster's links are in the list of runs from its name, and
# its members in the list of leaves from there.
_LEAF = np.dtype(
    [("start", np.int32), ("length", np.int32), ("next_run", np.int32), ("last", np.int32)]
)


#: Two arrays of names, and between them either quanta or sums of two words.
Links = tuple[np.ndarray, np.ndarray, np.ndarray]


class Known(NamedTuple):
    """The clusters to start from."""

    #: For each leaf, the name of its cluster.
    owner: np.ndarray
    #: By name.
    bounds: np.ndarray


class _State(NamedTuple):
    #: By name, and two more; empty if the height is the bound of all.
    bounds: np.ndarray
    links: np.ndarray
    incident: np.ndarray
    clusters: np.ndarray
    leaves: np.ndarray
    following: np.ndarray
    gathered: np.ndarray
    chain: np.ndarray
    #: (link, name, size, name, size): the block of distances between two lists of members.
    requests: np.ndarray
    merges: np.ndarray
    at: np.ndarray


def link(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    limit: tuple[int, int],
    batches: list[Links],
    known: Known | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The proved merges within `limit`, unordered, and the clusters that may have more to come.

    It uses up the `batches`.
    """
    state, linked = _start(weights, batches, known)
    active, weights = positions(len(linked)), weights[linked]
    with bar("Linking", len(active), distances.progress) as advance:
        while len(active):
            left = _round(state, active, *limit)
            advance(len(active) - left)
            active = active[:left]
            requests = state.requests[: state.at[_REQUESTS]]
            ends = np.cumsum(requests[:, 2].astype(np.int64) * requests[:, 4])
            for start in range(0, ends[-1] if len(ends) else 0, _BATCH):
                first = int(np.searchsorted(ends, start, "right"))
                skip = start - (ends[first - 1] if first else 0)
                pairs = np.empty((3, min(_BATCH, ends[-1] - start)), np.int32)
                _expand(state, first, int(skip), pairs)
                quanta = scale.quantise(distances.pairs(linked[pairs[0]], linked[pairs[1]]))
                _collect(state.links, weights, pairs, quanta)
            _settle(state, *limit)
    merges = state.merges[: state.at[_MERGES]]
    merges["lower"], merges["upper"] = linked[merges["lower"]], linked[merges["upper"]]
    return merges, linked[state.clusters["nearest"] == _UNPROVED]


def _start(
    weights: np.ndarray, batches: list[Links], known: Known | None
) -> tuple[_State, np.ndarray]:
    """The state for just the leaves that have links, numbered in order; and their positions."""
    degree = np.zeros(len(weights), np.int32)
    for left, right, _ in batches:
        _count(degree, left, right)
    has_links = (degree if known is None else degree[known.owner]) > 0
    (linked,) = np.nonzero(has_links)
    count, widest = int(degree.sum()) // 2, len(linked)
    clusters, leaves = np.zeros(widest, _CLUSTER), np.zeros(widest, _LEAF)
    clusters["weight"], clusters["size"] = weights[linked], 1
    clusters["nearest"], clusters["marked"] = _UNKNOWN, -1
    leaves["start"] = np.cumsum(degree[linked]) - degree[linked]
    leaves["next_run"], leaves["last"] = -1, positions(widest)
    state = _State(
        bounds=np.zeros(0 if known is None else widest + 2, bounds.BOUND),
        links=np.empty((count, 3), np.int64),
        incident=np.empty(2 * count, np.int32),
        clusters=clusters,
        leaves=leaves,
        following=np.full(widest, -1, np.int32),
        gathered=np.empty((2, widest + 1), np.int32),
        chain=np.empty(widest, np.int32),
        requests=np.empty((min(count, _BATCH) + widest, 5), np.int32),
        merges=np.empty(widest, MERGE),
        at=np.zeros(4, np.int64),
    )
    number = np.cumsum(has_links, dtype=np.int32) - 1
    if known is not None and widest:
        state.bounds[:_LEAST] = known.bounds[linked]
        names = state.bounds["name"][:_LEAST]
        names[names != bounds.HEIGHT] = number[names[names != bounds.HEIGHT]]
        _resume(state, number[known.owner[linked]])
    while batches:
        left, right, values = batches.pop()
        count -= len(left)
        words = values.astype(np.int64, copy=False).reshape(len(left), values.ndim)
        _insert(state, count, number[left], number[right], words)
    return state, linked.astype(np.int32)


@in_place
def _resume(s: _State, owner: np.ndarray) -> None:
    s.bounds[_LEAST] = s.bounds[0]
    for leaf in range(len(owner)):
        if owner[leaf] != leaf:
            _absorb(s, int64(owner[leaf]), leaf)
        elif bounds.is_less(s.bounds[leaf], s.bounds[_LEAST]):
            s.bounds[_LEAST] = s.bounds[leaf]


@helper
def _absorb(s: _State, a: int, b: int) -> None:
    s.following[s.leaves[a].last], s.leaves[a].last = b, s.leaves[b].last
    s.clusters[a].weight += s.clusters[b].weight
    s.clusters[a].size, s.clusters[b].size = s.clusters[a].size + s.clusters[b].size, 0


@in_place
def _count(degree: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for k in range(len(left)):
        degree[left[k]] += 1
        degree[right[k]] += 1


@in_place
def _insert(s: _State, first: int, left: np.ndarray, right: np.ndarray, words: np.ndarray) -> None:
    for k in range(len(left)):
        a, b, e = left[k], right[k], first + k
        far, near = right[min(k + 24, len(left) - 1)], right[min(k + 8, len(left) - 1)]
        prefetch(s.leaves, far)
        prefetch(s.clusters, far)
        prefetch(s.incident, s.leaves[near].start + s.leaves[near].length)
        s.links[e, 0] = a ^ b
        if words.shape[1] == 2:
            s.links[e, 1], s.links[e, 2] = words[k, 0], words[k, 1]
        else:
            weights = s.clusters[a].weight, s.clusters[b].weight
            s.links[e, 1], s.links[e, 2] = add_product(0, 0, words[k, 0], weights[0], weights[1])
        for end in (a, b):
            s.incident[s.leaves[end].start + s.leaves[end].length] = e
            s.leaves[end].length += 1


@in_place
def _round(s: _State, active: np.ndarray, above: int, below: int) -> int:
    """Make the merges that need not wait. Moves the clusters left to the front of `active`."""
    at = s.at
    at[_ROUND] += 1
    at[_REQUESTS] = at[_WORK] = 0
    now, room = at[_ROUND], len(s.requests) - len(s.chain)
    for turn, start in enumerate(active):
        prefetch(s.clusters, active[min(turn + 16, len(active) - 1)])
        s.chain[0], depth = start, int(s.clusters[start].size > 0)
        while depth and at[_REQUESTS] <= room and at[_WORK] < 20 * _BATCH + len(active):
            a = int64(s.chain[depth - 1])
            if s.clusters[a].stuck == now or (
                s.clusters[a].nearest == _UNKNOWN and s.clusters[a].blocked == now
            ):
                for k in range(depth):
                    s.clusters[s.chain[k]].stuck = now
                break
            if s.clusters[a].nearest == _UNKNOWN:
                _find_nearest(s, a)
            b = int64(s.clusters[a].nearest)
            if b == _NOBODY:
                depth -= 1
            elif b == _UNPROVED:  # Its chain cannot go on, and has nowhere else to go.
                for k in range(depth):
                    s.clusters[s.chain[k]].nearest = _UNPROVED
                break
            elif depth > 1 and b == s.chain[depth - 2]:
                _merge(s, min(a, b), max(a, b), above, below)
                s.chain[depth - 2] = min(a, b)
                depth = max(depth - 2, 1)
            else:
                s.chain[depth] = b
                depth += 1
    left = 0
    for a in active:
        if s.clusters[a].size and s.clusters[a].nearest >= _UNKNOWN:
            active[left] = a
            left += 1
    return left


@helper
def _gather(s: _State, cluster: int, side: int) -> tuple[int, int]:
    """Copy a cluster's live links to `gathered[side]`, and forget its dead ones.

    Returns their number, and the cluster's last run.
    """
    count, run, previous = 0, cluster, cluster
    while run >= 0:
        start = kept = s.leaves[run].start
        for k in range(start, start + s.leaves[run].length):
            e = s.incident[k]
            s.incident[kept] = s.gathered[side, count] = e
            live = s.links[e, 0] >= 0  # No branch on it, so that the cache misses overlap.
            kept += live
            count += live
        s.leaves[run].length = kept - start
        if kept > start or run == cluster:
            previous = run
        else:
            s.leaves[previous].next_run = s.leaves[run].next_run
        run = s.leaves[run].next_run
    for k in range(count):
        prefetch(s.clusters, (s.links[s.gathered[side, k], 0] & _NAMES) ^ cluster)
    s.at[_WORK] += count
    return count, previous


@helper
def _find_nearest(s: _State, a: int) -> None:
    best, best_link, best_high, best_low, best_weight = _NOBODY, 0, 0, 0, 1
    for k in range(_gather(s, a, int64(0))[0]):
        e = s.gathered[0, k]
        c, high, low = s.links[e, 0] ^ a, s.links[e, 1], s.links[e, 2]
        order = compare(high, low, s.clusters[c].weight, 1, best_high, best_low, best_weight, 1)
        if best < 0 or order < 0 or (order == 0 and c < best):
            best, best_link, best_high, best_low, best_weight = (
                c,
                e,
                high,
                low,
                s.clusters[c].weight,
            )
    listed_all = not len(s.bounds) or s.bounds[a].name == bounds.HEIGHT
    if not listed_all and (best < 0 or not _is_proved(s, a, best, best_link)):
        best = _UNPROVED
    s.clusters[a].nearest, s.clusters[a].nearest_link = best, best_link


@helper
def _is_beyond(s: _State, a: int, c: int, e: int) -> bool:
    """Whether link `e`, to `c`, is beyond the bound of `a`."""
    weights = s.clusters[a].weight, s.clusters[c].weight
    return bounds.is_beyond(s.bounds[a], s.links[e, 1], s.links[e, 2], weights[0], weights[1], c)


@helper
def _is_proved(s: _State, a: int, c: int, e: int) -> bool:
    """By the bound of `a` or, as in a crowd of ties, because all others that near would list it."""
    high, low, weights = s.links[e, 1], s.links[e, 2], (s.clusters[a].weight, s.clusters[c].weight)
    listed = not bounds.is_beyond(s.bounds[_LEAST], high, low, weights[0], weights[1], a)
    return listed or not _is_beyond(s, a, c, e)


@helper
def _is_hopeless(s: _State, e: int, c: int, has: int, lacks: int, above: int, below: int) -> bool:
    """Whether the union will be beyond both bounds, even if the missing part is at its least."""
    missing, far = s.clusters[lacks].weight, s.clusters[c].weight
    united, high, low = s.clusters[has].weight + missing, s.links[e, 1], s.links[e, 2]
    if len(s.bounds):
        own, other = s.bounds[lacks], s.bounds[c]
        least = (bounds.as_float(high, low) / far + max(own.mean, other.mean) * missing) / united
        if least > max(s.bounds[_UNION].mean, other.mean) * (1 + bounds.ROUNDING):
            return True
        lacking = int64(s.clusters[lacks].size)
        costly = lacking * s.clusters[c].size > _FEW_PAIRS
        tied = abs(least - s.bounds[_LEAST].mean) <= least * bounds.ROUNDING
        if costly and lacking * _SMALL_PART > s.clusters[has].size and not tied:
            # The next pass gets those distances at a fraction of the cost.
            bounds.lower(s.bounds[_UNION], least)
            bounds.lower(other, least)
            bounds.lower(s.bounds[_LEAST], least)
            return True
        if own.name != bounds.HEIGHT and other.name != bounds.HEIGHT:
            return False
    # The missing part is beyond the height, if only by one quantum.
    high, low = add(high, low, 0, 1)
    high, low = add_product(high, low, above // below, missing, far)
    return bool(compare(high, low, united, far, 0, above, below, 1) > 0)


@helper
def _complete(s: _State, e: int, c: int, has: int, lacks: int, above: int, below: int) -> None:
    """Link `e` joins `c` to `has` but not to `lacks`: ask for the rest, unless it is hopeless."""
    if not s.links[e, 0] & _WAITING and _is_hopeless(s, e, c, has, lacks, above, below):
        s.links[e, 0] = _DROPPED
        return
    k = s.at[_REQUESTS]
    s.requests[k, 0], s.requests[k, 1], s.requests[k, 2] = e, lacks, s.clusters[lacks].size
    s.requests[k, 3], s.requests[k, 4] = c, s.clusters[c].size
    s.at[_REQUESTS] += 1
    s.links[e, 0] = (min(has, lacks) ^ c) | _WAITING


@helper
def _merge(s: _State, a: int, b: int, above: int, below: int) -> None:
    links, k, e = s.links, s.at[_MERGES], s.clusters[a].nearest_link
    weights = s.clusters[a].weight, s.clusters[b].weight
    record(s.merges[k], a, b, (links[e, 1], links[e, 2]), weights)
    s.at[_MERGES] += 1
    links[e, 0] = _DROPPED
    (in_a, last_run), (in_b, _) = _gather(s, a, int64(0)), _gather(s, b, int64(1))
    requested = s.at[_REQUESTS]
    if len(s.bounds):
        bounds.unite(s.bounds[a], s.bounds[b], weights[0], weights[1], s.bounds[_UNION])
    for k in range(in_a):
        e = s.gathered[0, k]
        s.gathered[0, k] = c = (links[e, 0] & _NAMES) ^ a
        s.clusters[c].marked = e
    for k in range(in_b):
        e = s.gathered[1, k]
        s.gathered[1, k] = c = (links[e, 0] & _NAMES) ^ b
        twin, s.clusters[c].marked = s.clusters[c].marked, -1
        if twin < 0:
            _complete(s, e, c, b, a, above, below)
        else:
            total = add(links[twin, 1], links[twin, 2], links[e, 1], links[e, 2])
            links[twin, 1], links[twin, 2] = total
            links[twin, 0] |= links[e, 0] & _WAITING
            links[e, 0] = _DROPPED - 1 - twin
    for k in range(in_a):
        c = int64(s.gathered[0, k])
        e, s.clusters[c].marked = s.clusters[c].marked, -1
        if e >= 0:
            _complete(s, e, c, a, b, above, below)

    # All neighbours wait, not just those with a waiting link. Otherwise a crowd that points at
    # this cluster would look for it again in every round.
    waits = s.at[_ROUND] if s.at[_REQUESTS] > requested else 0
    for side in range(2):
        for k in range(in_b if side else in_a):
            c = s.gathered[side, k]
            s.clusters[c].blocked = max(s.clusters[c].blocked, waits)
            if s.clusters[c].nearest == a or s.clusters[c].nearest == b:
                s.clusters[c].nearest = _UNKNOWN
    s.clusters[a].blocked = max(s.clusters[a].blocked, s.clusters[b].blocked, waits)
    s.clusters[a].nearest = _UNKNOWN
    s.leaves[last_run].next_run = b
    if len(s.bounds):
        s.bounds[a] = s.bounds[_UNION]
    _absorb(s, a, b)


@helper
def _survivor(links: np.ndarray, e: int) -> int:
    while links[e, 0] < _DROPPED:
        e = _DROPPED - 1 - links[e, 0]
    return e


@in_place
def _expand(s: _State, request: int, skip: int, pairs: np.ndarray) -> None:
    """Fill `pairs` with (leaf, leaf, link), from the `skip`th pair of a request on."""
    k = -skip
    while k < pairs.shape[1]:
        e, i = _survivor(s.links, int64(s.requests[request, 0])), s.requests[request, 1]
        width = s.requests[request, 4]
        for _ in range(s.requests[request, 2]):
            if -width < k < pairs.shape[1]:
                j = s.requests[request, 3]
                for at in range(k, min(k + width, pairs.shape[1])):
                    if at >= 0:
                        pairs[0, at], pairs[1, at], pairs[2, at] = i, j, e
                    j = s.following[j]
            k += width
            i = s.following[i]
        request += 1


@in_place
def _collect(links: np.ndarray, weights: np.ndarray, pairs: np.ndarray, quanta: np.ndarray) -> None:
    for k in range(len(quanta)):
        a, b, e = weights[pairs[0, k]], weights[pairs[1, k]], pairs[2, k]
        links[e, 1], links[e, 2] = add_product(links[e, 1], links[e, 2], quanta[k], a, b)


@in_place
def _settle(s: _State, above: int, below: int) -> None:
    """The waiting links are complete: drop those beyond the bounds of both ends."""
    for k in range(s.at[_REQUESTS]):
        e = _survivor(s.links, int64(s.requests[k, 0]))
        if s.links[e, 0] >= _WAITING:
            a = s.requests[k, 3]
            while not s.clusters[a].size:
                # A cluster that has ended still points at the one it joined.
                a = s.clusters[a].nearest
            s.links[e, 0] &= _NAMES
            c, high, low = s.links[e, 0] ^ a, s.links[e, 1], s.links[e, 2]
            weights = s.clusters[a].weight, s.clusters[c].weight
            if compare(high, low, weights[0], weights[1], 0, above, below, 1) > 0 or (
                len(s.bounds) and _is_beyond(s, int64(a), c, e) and _is_beyond(s, c, int64(a), e)
            ):
                s.links[e, 0] = _DROPPED
