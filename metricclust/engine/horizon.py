"""Linking a space in which some distances are not known."""

import math
from typing import Any

import attrs
import numpy as np

from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distances import Distances
from metricclust.engine.link import link


def link_known(distances: Distances, counts: np.ndarray, height: float, *rest: Any) -> Dendrogram:
    """`link`, but never past the space's horizon. A forest that reaches it holds at any height."""
    horizon = distances.space.horizon
    tree = link(distances, counts, min(height, horizon), *rest)
    return attrs.evolve(tree, height=math.inf) if height >= horizon else tree
