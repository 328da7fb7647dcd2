"""The stages from distinct keys to a model, which `cluster` calls in turn."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.packed import take
from metricclust._core.tally import total_by
from metricclust._core.wording import argument
from metricclust.engine.distances import Distances, positions
from metricclust.engine.distinct import Distinct, by_arrival
from metricclust.engine.leaders import Scan
from metricclust.engine.linkage import forecast
from metricclust.engine.linkage.rules import Linkage
from metricclust.engine.model import Leaders, Model, budget, defaults, link_height
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.judging import adapted, judged
from metricclust.engine.model.linking import link
from metricclust.engine.model.redaction import Redaction
from metricclust.engine.model.silhouettes import Sample
from metricclust.engine.settings import Cut, linkage_argument
from metricclust.metrics.space import Space


@attrs.frozen(kw_only=True)
class Method:
    """All the settings on which the labels depend."""

    cut: Cut
    #: The heights that were given, in rising order. The last is the cut's.
    heights: tuple[float, ...]
    linkage: Linkage = attrs.field(converter=linkage_argument)
    radius: float | Literal["auto"]
    max_leaders: int
    weighted: bool
    #: The keys are scanned in an order that the input's does not affect.
    canonical: bool
    #: No cut was given, so the height is the metric's own, or else is from this sample of the keys.
    by_default: bool = False
    sample: Sample | None = None
    max_calls: int | None = None

    def __attrs_post_init__(self) -> None:
        if self.max_calls is not None and self.radius != 0:
            both = f"{argument('radius')} or {argument('max_calls')}"
            raise InputError(f"give {both}, not both: the budget chooses the radius")

    def draws(self, n_keys: int) -> bool:
        """Whether the budget is too small for an exact tree."""
        return self.max_calls is not None and not budget.buys_all_pairs(n_keys, self.max_calls)


class Thinned(NamedTuple):
    """The leaders among the distinct keys."""

    radius: float
    #: Their positions among the keys, and the number of each key's leader.
    positions: np.ndarray
    followed: np.ndarray
    counts: np.ndarray
    #: Between the leaders alone.
    distances: Distances
    matrix: np.ndarray | None


def start(distances: Distances, method: Method, max_memory: float) -> Distances:
    """Check the distance, and say so if the job will be long."""
    if method.max_calls is not None and budget.binds(distances.size, method.max_calls):
        distances = budget.started(distances, method.max_calls, max_memory)
    else:
        distances.checked()
    if method.radius == 0 or method.max_calls is not None:
        forecast.announce_calls(distances, link_height(method.cut), method.max_calls)
    return distances


def with_height(method: Method, distances: Distances, default: float | None) -> Method:
    """With the metric's `default` height, or one from the data, if no cut was given."""
    if method.cut.height is not None or method.cut.n_clusters is not None:
        return method
    height, sample = default, None
    if default is None:
        sample = Sample.first(distances)
        height = defaults.suggest_height(sample, distances.size, method.linkage)
    cut = attrs.evolve(method.cut, height=height)
    return attrs.evolve(method, cut=cut, by_default=True, sample=sample)


def find_leaders(
    distinct: Distinct,
    distances: Distances,
    method: Method,
    adapt: Callable[[Space], Distances],
    max_memory: float,
) -> Thinned:
    if method.max_calls is not None and method.draws(distances.size):
        drawn, distances = budget.draw(distances, distinct.counts, method.max_calls, max_memory)
        found, followed, radius = drawn.positions, drawn.followed, drawn.radius
        matrix: np.ndarray | None = drawn.matrix
        if radius and isinstance(k := method.cut.n_clusters, int) and k > len(found):
            raise InputError(
                f"{argument('max_calls', method.max_calls)} buys too few leaders for {k:,} "
                f"clusters, only {len(found):,}: allow more calls"
            )
    else:
        scan, found, followed = _scan(distances, method, max_memory)
        matrix, radius = scan.matrix(len(found)), scan.radius
        if len(found) < distances.size:
            spent = distances.calls
            distances = adapt(distinct.metric.space(take(distinct.keys, found)))
            distances.direct.count = spent
    counts = total_by(followed, distinct.counts, len(found))
    return Thinned(radius, found, followed, counts, distances, matrix)


def _scan(
    distances: Distances, method: Method, max_memory: float
) -> tuple[Scan, np.ndarray, np.ndarray]:
    radius, most = method.radius, method.max_leaders
    height = min(method.heights, default=link_height(method.cut))
    everyone = positions(distances.size)
    if isinstance(radius, str):
        ladder = defaults.radii(distances, height) if distances.size > most else iter(())
        radius = next(ladder, 0.0)
        for wider in ladder:
            scan = Scan(radius, max_memory)
            found, followed = scan.feed(distances, everyone[:0], everyone, most)
            if len(found) <= most:
                return scan, found, followed
            radius = wider
    scan = Scan(radius, max_memory)
    if radius == 0:
        return scan, everyone, everyone
    return scan, *scan.feed(distances, everyone[:0], everyone)


def link_leaders(leaders: Thinned, method: Method, max_memory: float) -> Dendrogram:
    manner = link_height(method.cut), method.linkage, method.weighted
    tree = link(leaders.distances, leaders.counts, *manner, max_memory, leaders.matrix)
    for height in method.heights:
        tree.scale.check(height)
    return tree


def cut_tree(
    tree: Dendrogram,
    found: Thinned,
    distinct: Distinct,
    method: Method,
    redaction: Redaction,
    max_memory: float,
) -> Model:
    distances, arrival = found.distances, found.followed[distinct.of_row]
    if len(arrival) > len(found.positions):  # Otherwise each row is a leader.
        arrival = by_arrival(arrival, len(found.positions))
    leaders = Leaders(
        distinct.metric,
        distances.space.keys,
        found.counts,
        distinct.examples(found.positions),
        found.radius,
        method.weighted,
        method.canonical,
        arrival=arrival.astype(np.int64),
        hashes=None if distinct.hashes is None else distinct.hashes[found.positions],
        redaction=redaction,
        nearest=method.draws(len(distinct.keys)),
    )
    model = Model.fresh(leaders.linked_by(distances), tree, method.cut, distances.calls)
    if method.sample is not None and method.sample.matrix.max(initial=0) <= distances.space.horizon:
        if leaders.nearest:  # The sample is then one of the leaders.
            return judged(model, method.sample, found.counts, np.arange(len(found.counts)))
        return judged(model, method.sample, distinct.counts, found.followed)
    if method.by_default and distinct.metric.adapts_height:
        return adapted(model, distances, max_memory)
    return model.refined(distances, max_memory)
