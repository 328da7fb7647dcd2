"""The tree after an update, by linking again only what the batch can reach.

Clusters with no pair within the height between them cannot affect each other. So the clusters that
the batch touches are linked again together with their neighbours. If that changes a neighbour, its
own neighbours join in, and so on.
"""

from collections.abc import Callable

import attrs
import numpy as np

from metricclust.engine import pairs
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distances import Distances
from metricclust.engine.distinct import inverse, take
from metricclust.engine.link import leaf_weights, link_at
from metricclust.engine.model import Leaders
from metricclust.engine.scale import Scale, probes
from metricclust.metrics.protocol import Space

#: Past this share of the leaders, linking all of them is as quick.
_MOST = 0.25


@attrs.frozen(eq=False)
class Growth:
    """Leaders are numbered as before the update, with the new ones last."""

    #: A space that holds them all, and their ascending positions in it.
    distances: Distances
    at: np.ndarray
    #: Which are new or have gained weight.
    touched: np.ndarray
    #: The order that they have in the new model.
    order: np.ndarray


def relink(
    old: Dendrogram,
    height: float,
    leaders: Leaders,
    growth: Growth,
    adapt: Callable[[Space], Distances],
    max_memory: float,
) -> Dendrogram | None:
    """The tree of the new `leaders`; None where all of them have to be linked again.

    The distances that it takes are counted in `growth.distances`.
    """
    place, touched, distances = inverse(growth.order), growth.touched, growth.distances
    # Ties go by the order of the leaders and, under single link, of pairs that no tree keeps.
    if old.linkage == "single" or (np.diff(place[~touched]) < 0).any():
        return None
    if height >= distances.space.bound or touched.sum() >= _MOST * len(touched):
        return None
    scale = _scale(old, leaders, distances, adapt)
    if scale.per_unit != old.scale.per_unit:
        return None

    made = old.merges_within(height)
    before = np.concatenate([old.groups(made), np.arange(old.n_leaves, len(place))])
    inside = _whole(before, touched)
    changed, searched = inside.copy(), np.zeros_like(inside)
    renewed = old.merges[:0]
    while (fresh := changed & ~searched).any():
        ends = growth.at[fresh], growth.at[~inside]
        for found in pairs.close_pairs(distances, scale.search_radius(height), *ends):
            inside[np.searchsorted(growth.at, found.right)] = True
        inside, searched = _whole(before, inside), searched | fresh
        if inside.mean() > _MOST:
            return None
        leaves = np.sort(place[inside])
        part = adapt(leaders.metric.space(take(leaders.keys, leaves)))
        part.pace()
        manner = height, old.linkage, leaders.weighted
        tree = link_at(scale, part, leaders.counts[leaves], *manner, max_memory)
        distances.count += part.count
        renewed, members = _renamed(tree.merges, leaves), growth.order[leaves]
        after = members[tree.groups(len(tree.merges))]
        changed[members] |= _differs(before[members], after)

    kept = old.merges[:made]
    kept = _renamed(kept[~inside[kept["lower"]]], place)
    return Dendrogram.of(
        np.concatenate([kept, renewed]), leaders.counts, scale, height, old.linkage
    )


def _scale(
    old: Dendrogram, leaders: Leaders, distances: Distances, adapt: Callable[[Space], Distances]
) -> Scale:
    """The scale of one run on all the leaders, which looks at only a few of them."""
    few = np.unique(probes(len(leaders.keys)))
    sample = adapt(leaders.metric.space(take(leaders.keys, few)))
    weight = int(leaf_weights(leaders.counts, old.linkage, leaders.weighted).sum())
    sample.space.bound = distances.space.bound
    scale = sample.scale(weight)
    distances.count += sample.count
    return scale


def _whole(groups: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The chosen leaders and all others of their groups."""
    marked = np.zeros(len(groups), bool)
    marked[groups[chosen]] = True
    return marked[groups]


def _differs(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each leader, whether its group has other members than it had."""
    sizes = []
    for groups in (before, after, before << 32 | after):
        _, group, counts = np.unique(groups, return_inverse=True, return_counts=True)
        sizes.append(counts[group])
    return (sizes[0] != sizes[2]) | (sizes[1] != sizes[2])


def _renamed(merges: np.ndarray, names: np.ndarray) -> np.ndarray:
    merges = merges.copy()
    merges["lower"], merges["upper"] = names[merges["lower"]], names[merges["upper"]]
    return merges
