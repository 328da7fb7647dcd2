"""Exact average link in bounded memory.

Each pass lists every cluster's nearest neighbours, as many as fit, and then makes the merges that
those lists prove. The closest pair of all is always among them. As the clusters get fewer, the
lists get longer. Kin: MC-UPGMA (Loewenstein and others, 2008).
"""

from itertools import count

import numpy as np

from metricclust._core.jit import kernel
from metricclust.engine import bounds, pairs, sparse
from metricclust.engine.distances import Distances, positions
from metricclust.engine.graph import Known
from metricclust.engine.neighbours import Neighbours
from metricclust.engine.scale import Scale
from metricclust.engine.sweep import sweep
from metricclust.engine.wide import add_product
from metricclust.metrics.protocol import Search

#: Peak bytes, while the lists turn into links.
BYTES_PER_ENTRY = 56
BYTES_PER_LEAF = 400


def link(
    distances: Distances,
    scale: Scale,
    weights: np.ndarray,
    height: float,
    entries: int,
    search: Search | None = None,
) -> np.ndarray:
    """The merges within the height, unordered, from lists that hold so many `entries` in all.

    `search` finds the pairs of leaves within the height, which spares the first pass the others.
    """
    limit, owner, merges = scale.limit(height), positions(len(weights)), list[np.ndarray]()
    # The leaves of the clusters that may still merge.
    leaves = owner.copy()
    for number in count(1):
        leaves = leaves[np.argsort(owner[leaves], kind="stable")]
        names, starts = np.unique(owner[leaves], return_index=True)
        if len(names) < 2 and merges:
            break
        totals = np.add.reduceat(weights[leaves], starts)
        neighbours = Neighbours(totals, max(entries // len(names), 1), limit)
        if number == 1 and search is not None:
            radius = scale.search_radius(height)
            for left, right, values, _ in pairs.find(distances, search, radius, leaves, None):
                ends = np.ascontiguousarray(left, np.int32), np.ascontiguousarray(right, np.int32)
                neighbours.offer(*ends, _weighted(scale.quantise(values), weights, *ends))
        else:
            starts = np.append(starts, len(leaves))
            label = f"Pass {number}, {len(names):,} clusters"
            sweep(distances, scale, weights, leaves, starts, neighbours, label)
        limits = bounds.at_height(limit, len(weights))
        limits[names] = _by_name(neighbours.bounds, names)
        known = Known(owner, limits)
        made, unproved = sparse.link(
            distances, scale, weights, limit, neighbours.links(names), known
        )
        merges.append(made)
        owner = _owners(owner, made)
        leaves = leaves[np.isin(owner[leaves], unproved)]
    return np.concatenate(merges)


def _by_name(limits: np.ndarray, names: np.ndarray) -> np.ndarray:
    listed = limits["name"] != bounds.HEIGHT
    limits = limits.copy()
    limits["name"][listed] = names[limits["name"][listed]]
    return limits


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
