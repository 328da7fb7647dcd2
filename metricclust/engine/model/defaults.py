"""Choosing a height or a radius for a user who gave none."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from metricclust._core.tally import unique
from metricclust.engine.distances import Distances
from metricclust.engine.linkage.rules import Linkage
from metricclust.engine.model.choice import candidates, least_group
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.linking import link_given
from metricclust.engine.model.silhouettes import Sample

_AFFORDABLE_LINKS = 10_000_000
_FEWEST, _MOST = 30, 20_000


def suggest_height(sample: Sample, n: int, linkage: Linkage) -> float:
    """The cut of a sample's tree with the best silhouette, among those that the whole job can
    afford and that are below the mean distance."""
    if (size := len(sample.at)) < 3:
        return 0.0
    matrix, ones = sample.matrix, np.ones(size, np.int64)
    tree = link_given(matrix, ones, math.inf, linkage)
    apart = matrix[np.triu_indices(size, 1)]
    share = min(_AFFORDABLE_LINKS / (n * (n - 1) / 2), 1)
    ceiling = min(apart.mean(), np.quantile(apart, share, method="lower"))
    levels = unique(tree.heights)
    gaps = np.diff(levels) / np.maximum(levels[1:], 1e-300)
    widest = np.argsort(-gaps * (levels[:-1] < ceiling), kind="stable")[:16]
    spread = np.arange(0, len(gaps), max(len(gaps) // 16, 1))
    heights = [_round_up(*levels[k : k + 2]) for k in unique(widest, spread)]
    heights = [
        height for height in heights if height < ceiling and not tree.scale.is_too_fine(height)
    ]
    means = {height: sample.mean(ones, tree.cut(height)) for height in heights}
    scores = {height: -1.0 if mean is None else mean for height, mean in means.items()}
    return max(scores, key=scores.__getitem__, default=0.0)


def _round_up(low: float, high: float) -> float:
    """A short number from `low` up to, but not including, `high`."""
    for digits in range(-math.floor(math.log10(high)), 320):
        for value in (round((low + high) / 2, digits), round(low, digits)):
            if low <= value < high:
                return float(value)
    return float(low)


def is_scattered(tree: Dendrogram, height: float) -> bool:
    """Whether this height leaves most rows alone or nearly so, in a job that is neither too small
    to tell nor too large for a whole tree."""
    if not _FEWEST <= tree.n_leaves <= _MOST:
        return False
    sizes = np.bincount(tree.cut(height), tree.counts)
    return bool(2 * sizes[sizes < least_group(tree)].sum() > sizes.sum())


def raised_height(tree: Dendrogram, sample: Sample, height: float) -> float:
    """The height above this one at which a whole tree has the best silhouette."""
    levels = unique(tree.heights)
    places = {int(levels.searchsorted(tree.heights[n - 1])) for n in candidates(tree) if n}
    found = [_round_up(*levels[at : at + 2]) for at in sorted(places) if at + 1 < len(levels)]
    scores = {each: sample.mean(tree.counts, tree.cut(each)) for each in found if each > height}
    return max(scores, key=lambda each: scores[each] or 0, default=height)


def radii(distances: Distances, height: float) -> Iterator[float]:
    """The ladder 1, 2, 3, 5, 10, 20, ... up to half the height. For whole numbers it starts at 1,
    else two powers of ten below a usual distance."""
    integer = distances.space.metric.integer
    lowest = 0 if integer else math.floor(math.log10(distances.typical or 1)) - 2
    for power in count(lowest):
        for digit in (1, 2, 3, 5):
            if (radius := float(f"{digit}e{power}")) > height / 2:
                return
            yield radius
