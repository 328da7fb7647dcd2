"""Choosing the route to a tree. All routes give the same merges; they differ only in cost."""

from enum import Enum, auto

import attrs
import numpy as np

from metricclust.engine.distances import Distances, positions
from metricclust.engine.exact.quanta import Scale
from metricclust.engine.linkage import close_pairs, matrix, small
from metricclust.engine.search import pairs
from metricclust.engine.search.pivots import PivotSearch
from metricclust.metrics.space import Search

#: Where more than this share of all pairs are links, a matrix is quicker than a list of them.
#: Distances that stop at a cutoff make listing cheaper, so it then pays for longer.
_CROWDED, _CROWDED_WITH_CUTOFF = 0.03, 0.25
#: Pivots are worth using if they leave less than this share of all pairs to compute.
_PRUNED_ENOUGH = 0.5
#: A sample that holds this many links tells their share well enough.
_ENOUGH_LINKS = 500
#: With fewer items, a sample would add too much to the calls of a costly distance.
_WORTH_A_SAMPLE = 2000
#: A matrix of so many tasks takes less time than compiling the search and the other route.
_FEW_TASKS = 10


class Route(Enum):
    #: From the pairs within the height alone.
    CLOSE_PAIRS = auto()
    #: From the whole matrix.
    MATRIX = auto()
    #: From each cluster's nearest neighbours, which are listed again and again.
    PASSES = auto()


@attrs.frozen
class Plan:
    #: The routes to try, in order. Only CLOSE_PAIRS can give up, past `max_links`.
    routes: list[Route]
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
    matrix_fits = matrix.memory(n, scale, bound, weight) <= max_memory
    plan = Plan([Route.MATRIX if matrix_fits else Route.PASSES])
    if height >= bound or (matrix_fits and has_matrix):
        return plan
    few = matrix_fits and not distances.costly and n * n <= _FEW_TASKS * distances.task_size
    if few and close_pairs.is_spared(small.seconds(n)):
        return plan

    radius, everyone, search = scale.search_radius(height), positions(n), None
    max_links = (max_memory - n * close_pairs.BYTES_PER_LEAF) / close_pairs.BYTES_PER_LINK
    routes, max_links = [Route.CLOSE_PAIRS, *plan.routes], min(max_links, close_pairs.MAX_LINKS)
    if distances.costly:
        search = pairs.indexed(distances, radius, everyone, None)
        if matrix_fits and (_saves_distances(search) or distances.space.cuts_off):
            return Plan(routes, max_links, search)
        if matrix_fits and n < _WORTH_A_SAMPLE:
            return plan
    share = _share_of_links(distances, radius)
    crowded = share > (_CROWDED_WITH_CUTOFF if distances.space.cuts_off else _CROWDED)
    if share * n * (n - 1) / 2 > max_links or (matrix_fits and crowded):
        if matrix_fits or crowded:
            return plan
        routes = plan.routes
    if not distances.costly:  # Its index is built only once it is sure to be used.
        search = pairs.indexed(distances, radius, everyone, None)
    return Plan(routes, max_links, search)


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
        if close >= _ENOUGH_LINKS or size > n // 16:
            distances.count = sampler.count
            return close / (len(sample) * (len(sample) - 1) / 2)
