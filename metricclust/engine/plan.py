"""Choosing the route to a tree. All routes give the same merges; they differ only in cost."""

import math
from enum import Enum, auto

import attrs
import numpy as np

from metricclust.engine import dense, pairs, sparse
from metricclust.engine.distances import Distances, positions
from metricclust.engine.pivots import PivotSearch
from metricclust.engine.scale import Scale
from metricclust.metrics.protocol import Search

#: Where more than this share of all pairs are links, a matrix is quicker than a list of them.
#: Distances that stop at a cutoff make listing cheaper, so it then pays for longer.
_CROWDED, _CROWDED_WITH_CUTOFF = 0.03, 0.25
#: Pivots are worth using if they leave less than this share of all pairs to compute.
_PRUNED_ENOUGH = 0.5
#: A sample that holds this many links tells their share well enough.
_TELLING_LINKS = 500


class Route(Enum):
    #: From the pairs within the height alone.
    LINKS = auto()
    #: From the whole matrix.
    MATRIX = auto()
    #: From rows of the matrix, which are computed again whenever they are needed.
    ROWS = auto()


@attrs.frozen
class Plan:
    #: The routes to try, in order. Only LINKS can give up, when it finds more than `max_links`.
    routes: list[Route]
    #: The bytes that the most frugal of the routes that were ruled out would need.
    least_bytes: float
    max_links: float = 0
    #: How to find the links; None tries every pair.
    search: Search | None = None


def choose(
    distances: Distances,
    scale: Scale,
    weight: int,
    height: float,
    max_memory: float,
    has_matrix: bool,
) -> Plan:
    """The plan for items of this total weight. With `has_matrix`, all distances are known."""
    n, bound = distances.size, distances.space.bound
    bytes_for = {Route.MATRIX: dense.memory(n, scale, bound, weight, whole=True)}
    if not distances.costly:
        bytes_for[Route.ROWS] = dense.memory(n, scale, bound, weight, whole=False)
    fitting = [route for route, size in bytes_for.items() if size <= max_memory]
    plan, matrix_fits = Plan(fitting[:1], min(bytes_for.values())), Route.MATRIX in fitting
    if height >= bound or (matrix_fits and has_matrix):
        return plan

    radius, everyone, search = scale.search_radius(height), positions(n), None
    max_links = (max_memory - links_bytes(n, 0)) / sparse.BYTES_PER_LINK
    max_links = min(max_links, sparse.MAX_LINKS)
    if distances.costly:
        search = pairs.indexed(distances, radius, everyone, None)
        if matrix_fits and not (_saves_distances(search) or distances.space.cuts_off):
            return plan
    if not (distances.costly and matrix_fits):
        share = _share_of_links(distances, radius)
        expected_links = share * n * (n - 1) / 2
        crowded = share > (_CROWDED_WITH_CUTOFF if distances.space.cuts_off else _CROWDED)
        if expected_links > max_links or (matrix_fits and crowded):
            return Plan(plan.routes, min(plan.least_bytes, links_bytes(n, expected_links)))
    if not distances.costly:  # Its index is built only once it is sure to be used.
        search = pairs.indexed(distances, radius, everyone, None)
    least_bytes = min(plan.least_bytes, links_bytes(n, max(math.floor(max_links) + 1, 0)))
    return Plan([Route.LINKS, *plan.routes], least_bytes, max_links, search)


def links_bytes(n_leaves: int, n_links: float) -> float:
    return n_leaves * sparse.BYTES_PER_LEAF + n_links * sparse.BYTES_PER_LINK


def _saves_distances(search: Search | None) -> bool:
    return search.share < _PRUNED_ENOUGH if isinstance(search, PivotSearch) else search is not None


def _share_of_links(distances: Distances, radius: float) -> float:
    """The share of all pairs that are close, from samples that grow until they show enough."""
    n, size = distances.size, 64 if distances.costly else 256
    # A sample of cheap distances is not worth sending to workers.
    sampler = attrs.evolve(distances, mapper=distances.mapper if distances.costly else None)
    while True:
        sample = np.random.default_rng(0).choice(n, min(size, n), replace=False).astype(np.int32)
        search = distances.space.search(radius, sample, None)
        close = sum(len(found.left) for found in pairs.find(sampler, search, radius, sample, None))
        size *= 4
        if close >= _TELLING_LINKS or size > n // 16:
            distances.count = sampler.count
            return close / (len(sample) * (len(sample) - 1) / 2)
