"""A model's tree over its rows, in the form that SciPy and seaborn take."""

import math
from collections.abc import Callable

import numpy as np

from metricclust._core.errors import InputError
from metricclust.engine.distances import Distances
from metricclust.engine.model import Model
from metricclust.engine.model.linking import link
from metricclust.engine.settings import distance_argument
from metricclust.metrics.space import Space


def linkage_matrix(
    model: Model,
    leader_of: np.ndarray,
    join_at: float | None,
    adapt: Callable[[Space], Distances],
    max_memory: float,
) -> np.ndarray:
    """`leader_of` has each row's leader, or -1. Without `join_at`, a forest is completed."""
    tree, leaders = model.dendrogram, model.leaders
    if join_at is None and tree.height < math.inf:
        manner = math.inf, tree.linkage, leaders.weighted
        tree = link(adapt(leaders.space), leaders.counts, *manner, max_memory)
    built = max(float(tree.heights.max(initial=0)), model.height if model.height < math.inf else 0)
    top = (2 * built or 1.0) if join_at is None else distance_argument("join_at", join_at)
    if not built < top < math.inf:
        raise InputError(f"join_at must be finite and above {built:g}, not {top:g}")
    matrix = tree.over(leader_of, top)
    # Rounding to a quantum must not lift a merge over the height at which it was made.
    if made := tree.merges_within(model.height):
        heights = matrix[:, 2]
        heights[(heights > model.height) & (heights <= tree.heights[made - 1])] = model.height
    return matrix
