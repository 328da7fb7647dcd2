"""The tree after an update, by linking again only what the batch can reach.

Clusters with no pair within the height between them cannot affect each other. So the clusters that
the batch touches are linked again together with their neighbours. If that changes a neighbour, its
own neighbours join in, and so on.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust._core.packed import appended, rearranged, take
from metricclust._core.tally import inverse, unique
from metricclust.engine.distances import Distances
from metricclust.engine.exact.quanta import Scale, probes
from metricclust.engine.linkage.rules import leaf_weights
from metricclust.engine.model import Leaders
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.linking import link_at
from metricclust.engine.search import pairs
from metricclust.metrics.space import Renumbered, Search, Space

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
        distances.direct.count += part.calls
        members = growth.order[leaves]
        after, renewed = members[tree.groups(len(tree.merges))], _renamed(tree.merges, leaves)
        changed[members] |= _differs(before[members], after)

    kept = old.merges[:made]
    kept = _renamed(kept.compress(~inside[kept["lower"]]), place)
    return Dendrogram.of(
        np.concatenate([kept, renewed]), leaders.counts, scale, height, old.linkage
    )


def _scale(
    old: Dendrogram, leaders: Leaders, distances: Distances, adapt: Callable[[Space], Distances]
) -> Scale:
    """The scale of one run on all the leaders, which looks at only a few of them."""
    few = unique(probes(len(leaders.keys)))
    sample = adapt(leaders.metric.space(take(leaders.keys, few)))
    weight = int(leaf_weights(leaders.counts, old.linkage, leaders.weighted).sum())
    sample.space.bound = distances.space.bound
    scale = sample.scale(weight)
    distances.direct.count += sample.calls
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
    """The same array, in which each leaf now has its entry of `names`."""
    merges["lower"], merges["upper"] = names[merges["lower"]], names[merges["upper"]]
    return merges


class Reordered(Space):
    """All the keys of a batched space, in another order: key k is its key `at[k]`."""

    def __init__(self, space: Space, keys: Sequence[Any], at: np.ndarray) -> None:
        super().__init__(space.metric, keys)
        self._space: Space = space._space if isinstance(space, Reordered) else space
        self._at: np.ndarray = (
            space._at[at] if isinstance(space, Reordered) else at.astype(np.int32)
        )
        self._copy_traits(space)

    def one(self, i: int, j: int) -> float:
        return self._space.one(int(self._at[i]), int(self._at[j]))

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._space.pairs(self._at[left], self._at[right], cutoff)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._space.block(self._at[rows], self._at[cols], cutoff)

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        ends = np.sort(self._at[rows]), None if cols is None else np.sort(self._at[cols])
        if (search := self._space.search(radius, *ends)) is None:
            return None
        return Renumbered(search, self._places)

    def derived(self) -> Sequence[Sequence[str]]:
        return [rearranged(column, self._at) for column in self._space.derived()]

    def near(self, keys: Sequence[Any], radius: float) -> np.ndarray | None:
        found = self._space.near(keys, radius)
        return None if found is None else np.sort(self._places[found])

    @cached_property
    def _places(self) -> np.ndarray:
        return inverse(self._at)

    def extended(self, keys: Sequence[Any]) -> Space:
        at = np.append(self._at, len(self._at) + np.arange(len(keys)))
        return Reordered(self._space.extended(keys), appended(self.keys, keys), at)
