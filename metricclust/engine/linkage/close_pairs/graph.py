"""Clusters and their links, laid out for the kernels that merge them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.jit import in_place, prefetch
from metricclust.engine.distances import positions
from metricclust.engine.exact.int128 import add_product
from metricclust.engine.exact.merges import MERGE
from metricclust.engine.linkage.rules import Links

# A link is (ends, high, low). `ends` is the XOR of its clusters' names, plus WAITING. It is
# DROPPED when the link is gone, and DROPPED - 1 - k when it was added to link k.
WAITING = 1 << 32
NAMES = WAITING - 1
DROPPED = -1
# For a nearest neighbour: not looked for, and none within the height.
UNKNOWN, NOBODY = -1, -2
ROUND, MERGES, REQUESTS, WORK = range(4)
BATCH = 1 << 20


# What a neighbour's merge touches lies together, as the links lead all over memory.
_CLUSTER = np.dtype(
    [
        ("weight", np.int64),
        ("members", np.int32),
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


class Graph(NamedTuple):
    complete: bool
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


def build(
    weights: np.ndarray, batches: list[Links], complete: bool, form: Callable[[Any], Any]
) -> tuple[Graph, np.ndarray]:
    """The state for just the leaves that have links, numbered in order; and their positions.

    `form` gives a kernel as it is to be run.
    """
    degree = np.zeros(len(weights), np.int32)
    for left, right, _ in batches:
        form(_count)(degree, left, right)
    has_links = degree > 0
    (linked,) = np.nonzero(has_links)
    count, widest = int(degree.sum()) // 2, len(linked)
    clusters, leaves = (np.zeros(widest, (np.record, kind)) for kind in (_CLUSTER, _LEAF))
    clusters["weight"], clusters["members"] = weights[linked], 1
    clusters["nearest"], clusters["marked"] = UNKNOWN, -1
    leaves["start"] = np.cumsum(degree[linked]) - degree[linked]
    leaves["next_run"], leaves["last"] = -1, positions(widest)
    state = Graph(
        complete=complete,
        links=np.empty((count, 3), np.int64),
        incident=np.empty(2 * count, np.int32),
        clusters=clusters,
        leaves=leaves,
        following=np.full(widest, -1, np.int32),
        gathered=np.empty((2, widest + 1), np.int32),
        chain=np.empty(widest, np.int32),
        requests=np.empty((min(count, BATCH) + widest, 5), np.int32),
        merges=np.empty(widest, MERGE),
        at=np.zeros(4, np.int64),
    )
    number = np.cumsum(has_links, dtype=np.int32) - 1
    while batches:
        left, right, values = batches.pop()
        count -= len(left)
        ends = number[left], number[right]
        form(_insert)(state, count, *ends, values.astype(np.int64, copy=False))
    return state, linked.astype(np.int32)


@in_place
def _count(degree: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for k in range(len(left)):
        degree[left[k]] += 1
        degree[right[k]] += 1


@in_place
def _insert(s: Graph, first: int, left: np.ndarray, right: np.ndarray, quanta: np.ndarray) -> None:
    for k in range(len(left)):
        a, b, e = left[k], right[k], first + k
        far, near = right[min(k + 24, len(left) - 1)], right[min(k + 8, len(left) - 1)]
        prefetch(s.leaves, far)
        prefetch(s.clusters, far)
        prefetch(s.incident, s.leaves[near].start + s.leaves[near].length)
        s.links[e, 0] = a ^ b
        weights = s.clusters[a].weight, s.clusters[b].weight
        s.links[e, 1], s.links[e, 2] = add_product(0, 0, quanta[k], weights[0], weights[1])
        for end in (a, b):
            s.incident[s.leaves[end].start + s.leaves[end].length] = e
            s.leaves[end].length += 1
