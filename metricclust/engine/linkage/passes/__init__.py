"""Exact linking in bounded memory.

Each pass lists every cluster's nearest neighbours, as many as fit, and then makes the merges that
those lists prove. The closest pair of all is always among them. As the clusters get fewer, the
lists get longer. Kin: MC-UPGMA (Loewenstein and others, 2008).
"""

from itertools import count

import numpy as np

from metricclust._core.jit import kernel
from metricclust.engine.distances import Distances, positions
from metricclust.engine.exact.int128 import add_product
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.linkage import forecast
from metricclust.engine.linkage.passes import chain, neighbours
from metricclust.engine.linkage.passes.cluster_sums import Sums
from metricclust.engine.linkage.passes.sweep import sweep
from metricclust.engine.search import pairs
from metricclust.metrics.space import Search

BYTES_PER_LEAF = 400
#: Whatever the budget, a cluster may list this many neighbours. Fewer would take too many passes.
SHORTEST_LIST = 64


def link(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    height: float,
    complete: bool,
    max_memory: float,
    search: Search | None = None,
) -> np.ndarray:
    """The merges within the height, unordered.

    `search` finds the pairs of leaves within the height, which spares the first pass the others.
    """
    limit, owner, merges = scale.limit(height), positions(len(weights)), list[np.ndarray]()
    largest = min(distances.space.bound * scale.per_unit + 1, scale.most)
    wide = not complete and largest * (float(weights.sum()) / 2) ** 2 > 0.99 * 2**64
    n = len(weights)
    reserved = neighbours.reserve(max_memory - BYTES_PER_LEAF * n, SHORTEST_LIST * n, n * n, wide)
    # The leaves of the clusters that may still merge.
    leaves, capacity, per_pair = owner.copy(), len(reserved[0]), 0.0
    for number in count(1):
        leaves = leaves[np.argsort(owner[leaves], kind="stable")]
        names, starts = np.unique(owner[leaves], return_index=True)
        if len(names) < 2 and merges:
            break
        divisors = weights[names] if complete else np.add.reduceat(weights[leaves], starts)
        starts = np.append(starts, len(leaves))
        if number == 1 and search is not None:
            lists = neighbours.empty(reserved, divisors, limit, capacity)
            radius = scale.search_radius(height)
            for left, right, values, _ in pairs.find(distances, search, radius, leaves, None):
                ends = np.ascontiguousarray(left, np.int32), np.ascontiguousarray(right, np.int32)
                neighbours.offer(lists, *ends, _weighted(scale.quantise(values), weights, *ends))
        else:
            if not per_pair:
                seconds = forecast.sweep_seconds(distances, leaves)
                total = forecast.passes_seconds(seconds, len(names), capacity)
                forecast.announce(distances, height, total, in_passes=True)
                distances.on_estimate = None  # A sweep's first tasks, on empty lists, mislead.
                per_pair = seconds / len(leaves) ** 2
            wanted = forecast.worthwhile_entries(per_pair * len(leaves) ** 2)
            lists = neighbours.empty(reserved, divisors, limit, max(wanted, SHORTEST_LIST * n))
            label = f"Pass {number}, {len(names):,} clusters"
            sweep(distances, scale, weights, leaves, starts, lists, complete, label)
        made, unproved = chain.link(
            lists, leaves, starts, Sums(distances, scale, weights, complete)
        )
        made["lower"], made["upper"] = names[made["lower"]], names[made["upper"]]
        merges.append(made)
        owner = _owners(owner, made)
        leaves = leaves[np.isin(owner[leaves], names[unproved])]
    return np.concatenate(merges)


def _owners(owner: np.ndarray, merges: np.ndarray) -> np.ndarray:
    owner = owner.copy()
    owner[merges["upper"]] = merges["lower"]
    while not np.array_equal(above := owner[owner], owner):
        owner = above
    return owner


@kernel
def _weighted(
    quanta: np.ndarray, weights: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    sums = np.empty((len(quanta), 2), np.int64)
    for k in range(len(quanta)):
        sums[k, 0], sums[k, 1] = add_product(0, 0, quanta[k], weights[left[k]], weights[right[k]])
    return sums
