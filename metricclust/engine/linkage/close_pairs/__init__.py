"""Exact linking from the close pairs alone.

Invariant: a cluster has a link to every cluster within the height. It holds because the union of
two clusters that are both beyond the height from a third is beyond it too.
Cost: memory and, for the most part, time in proportion to the links.

Merges follow nearest-neighbour chains, by least (mean, name). Where only one part of a merged
cluster had a link, the other part's distances are missing. The link then waits, and the round goes
on with the chains that it does not touch. Missing distances are thus computed in large batches,
and merges that miss none take no extra round.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from metricclust._core.jit import helper, in_place, int64, interpreted, prefetch, spared
from metricclust._core.progress import bar
from metricclust.engine.distances import Distances, positions
from metricclust.engine.exact.int128 import add, add_product, compare
from metricclust.engine.exact.merges import record
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.linkage.close_pairs.graph import (
    BATCH,
    DROPPED,
    MERGES,
    NAMES,
    NOBODY,
    REQUESTS,
    ROUND,
    UNKNOWN,
    WAITING,
    WORK,
    Graph,
    build,
)
from metricclust.engine.linkage.rules import Links, divisor, join

#: Peak bytes, listing included.
BYTES_PER_LINK = 48
BYTES_PER_LEAF = 180
MAX_LINKS = 2**30 - 1
#: If the kernels are interpreted.
_SECONDS_PER_LINK = 3e-4


def is_spared(seconds: float) -> bool:
    """Whether a way that takes this long is better than compiling this route."""
    return spared(_round, seconds, 3)


def link(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    limit: tuple[int, int],
    batches: list[Links],
    complete: bool,
) -> np.ndarray:
    """The merges within `limit`, unordered. It uses up the `batches`."""
    few = is_spared(_SECONDS_PER_LINK * sum(len(left) for left, _, _ in batches))
    form: Callable[[Any], Any] = interpreted if few else lambda compiled: compiled
    state, linked = build(weights, batches, complete, form)
    active, weights = positions(len(linked)), weights[linked]
    with bar("Linking", len(active), distances.progress) as advance:
        while len(active):
            left = form(_round)(state, active, *limit)
            advance(len(active) - left)
            active = active[:left]
            requests = state.requests[: state.at[REQUESTS]]
            ends = np.cumsum(requests[:, 2].astype(np.int64) * requests[:, 4])
            for start in range(0, ends[-1] if len(ends) else 0, BATCH):
                first = int(np.searchsorted(ends, start, "right"))
                skip = start - (ends[first - 1] if first else 0)
                pairs = np.empty((3, min(BATCH, ends[-1] - start)), np.int32)
                form(_expand)(state, first, int(skip), pairs)
                quanta = scale.quantise(distances.pairs(linked[pairs[0]], linked[pairs[1]]))
                form(_collect)(state.links, weights, pairs, quanta)
            form(_settle)(state, *limit)
    merges = state.merges[: state.at[MERGES]]
    merges["lower"], merges["upper"] = linked[merges["lower"]], linked[merges["upper"]]
    return merges


@in_place
def _round(s: Graph, active: np.ndarray, above: int, below: int) -> int:
    """Make the merges that need not wait. Moves the clusters left to the front of `active`."""
    at = s.at
    at[ROUND] += 1
    at[REQUESTS] = at[WORK] = 0
    now, room = at[ROUND], len(s.requests) - len(s.chain)
    for turn, start in enumerate(active):
        prefetch(s.clusters, active[min(turn + 16, len(active) - 1)])
        s.chain[0], depth = start, int(s.clusters[start].members > 0)
        while depth and at[REQUESTS] <= room and at[WORK] < 20 * BATCH + len(active):
            a = int64(s.chain[depth - 1])
            if s.clusters[a].stuck == now or (
                s.clusters[a].nearest == UNKNOWN and s.clusters[a].blocked == now
            ):
                for k in range(depth):
                    s.clusters[s.chain[k]].stuck = now
                break
            if s.clusters[a].nearest == UNKNOWN:
                _find_nearest(s, a)
            b = int64(s.clusters[a].nearest)
            if b == NOBODY:
                depth -= 1
            elif depth > 1 and b == s.chain[depth - 2]:
                _merge(s, min(a, b), max(a, b), above, below)
                s.chain[depth - 2] = min(a, b)
                depth = max(depth - 2, 1)
            else:
                s.chain[depth] = b
                depth += 1
    left = 0
    for a in active:
        if s.clusters[a].members and s.clusters[a].nearest != NOBODY:
            active[left] = a
            left += 1
    return left


@helper
def _gather(s: Graph, cluster: int, side: int) -> tuple[int, int]:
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
        prefetch(s.clusters, (s.links[s.gathered[side, k], 0] & NAMES) ^ cluster)
    s.at[WORK] += count
    return count, previous


@helper
def _find_nearest(s: Graph, a: int) -> None:
    best, best_link, best_high, best_low, best_weight = NOBODY, 0, 0, 0, 1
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
    s.clusters[a].nearest, s.clusters[a].nearest_link = best, best_link


@helper
def _is_hopeless(s: Graph, e: int, c: int, has: int, lacks: int, above: int, below: int) -> bool:
    """Whether the union will be beyond the height, even if the missing part is at its least."""
    if s.complete:
        return True
    missing, far = s.clusters[lacks].weight, s.clusters[c].weight
    united, high, low = s.clusters[has].weight + missing, s.links[e, 1], s.links[e, 2]
    # The missing part is beyond the height, if only by one quantum.
    high, low = add(high, low, 0, 1)
    high, low = add_product(high, low, above // below, missing, far)
    return bool(compare(high, low, united, far, 0, above, below, 1) > 0)


@helper
def _request(s: Graph, e: int, c: int, has: int, lacks: int, above: int, below: int) -> None:
    """Link `e` joins `c` to `has` but not to `lacks`: ask for the rest, unless it is hopeless."""
    if not s.links[e, 0] & WAITING and _is_hopeless(s, e, c, has, lacks, above, below):
        s.links[e, 0] = DROPPED
        return
    k = s.at[REQUESTS]
    s.requests[k, 0], s.requests[k, 1], s.requests[k, 2] = e, lacks, s.clusters[lacks].members
    s.requests[k, 3], s.requests[k, 4] = c, s.clusters[c].members
    s.at[REQUESTS] += 1
    s.links[e, 0] = int64(min(has, lacks) ^ c) | WAITING


@helper
def _merge(s: Graph, a: int, b: int, above: int, below: int) -> None:
    links, k, e = s.links, s.at[MERGES], s.clusters[a].nearest_link
    weights = s.clusters[a].weight, s.clusters[b].weight
    record(s.merges[k], a, b, (links[e, 1], links[e, 2]), weights)
    s.at[MERGES] += 1
    links[e, 0] = DROPPED
    (in_a, last_run), (in_b, _) = _gather(s, a, int64(0)), _gather(s, b, int64(1))
    requested = s.at[REQUESTS]
    for k in range(in_a):
        e = s.gathered[0, k]
        s.gathered[0, k] = c = (links[e, 0] & NAMES) ^ a
        s.clusters[c].marked = e
    for k in range(in_b):
        e = s.gathered[1, k]
        s.gathered[1, k] = c = (links[e, 0] & NAMES) ^ b
        twin, s.clusters[c].marked = s.clusters[c].marked, -1
        if twin < 0:
            _request(s, e, c, b, a, above, below)
        else:
            total = join(s.complete, links[twin, 1], links[twin, 2], links[e, 1], links[e, 2])
            links[twin, 1], links[twin, 2] = total
            links[twin, 0] |= links[e, 0] & WAITING
            links[e, 0] = DROPPED - 1 - twin
    for k in range(in_a):
        c = int64(s.gathered[0, k])
        e, s.clusters[c].marked = s.clusters[c].marked, -1
        if e >= 0:
            _request(s, e, c, a, b, above, below)

    # All neighbours wait, not just those with a waiting link. Otherwise a crowd that points at
    # this cluster would look for it again in every round.
    waits = s.at[ROUND] if s.at[REQUESTS] > requested else 0
    for side in range(2):
        for k in range(in_b if side else in_a):
            c = s.gathered[side, k]
            s.clusters[c].blocked = max(s.clusters[c].blocked, waits)
            if s.clusters[c].nearest == a or s.clusters[c].nearest == b:
                s.clusters[c].nearest = UNKNOWN
    s.clusters[a].blocked = max(s.clusters[a].blocked, s.clusters[b].blocked, waits)
    s.clusters[a].nearest = UNKNOWN
    s.leaves[last_run].next_run = b
    s.following[s.leaves[a].last], s.leaves[a].last = b, s.leaves[b].last
    s.clusters[a].weight = divisor(s.complete, weights[0] + weights[1])
    s.clusters[a].members, s.clusters[b].members = s.clusters[a].members + s.clusters[b].members, 0


@helper
def _survivor(links: np.ndarray, e: int) -> int:
    while links[e, 0] < DROPPED:
        e = DROPPED - 1 - links[e, 0]
    return e


@in_place
def _expand(s: Graph, request: int, skip: int, pairs: np.ndarray) -> None:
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
def _settle(s: Graph, above: int, below: int) -> None:
    """The waiting links are complete: drop those beyond the height."""
    for k in range(s.at[REQUESTS]):
        e = _survivor(s.links, int64(s.requests[k, 0]))
        if s.links[e, 0] >= WAITING:
            a = s.requests[k, 3]
            while not s.clusters[a].members:
                # A cluster that has ended still points at the one it joined.
                a = s.clusters[a].nearest
            s.links[e, 0] &= NAMES
            c, high, low = s.links[e, 0] ^ a, s.links[e, 1], s.links[e, 2]
            weights = s.clusters[a].weight, s.clusters[c].weight
            if compare(high, low, weights[0], weights[1], 0, above, below, 1) > 0:
                s.links[e, 0] = DROPPED
