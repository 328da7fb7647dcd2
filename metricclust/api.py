"""`cluster`, and its two stages on their own: `leaders` and `average_link`."""

import math
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from typing import Any, Literal

import attrs

from metricclust import auto
from metricclust._core.credentials import Credentials
from metricclust._core.items import iter_items, without_collections
from metricclust.clustering import Clustering
from metricclust.distributed.runtime import Runtime, supplied
from metricclust.engine import settings
from metricclust.engine.distinct import Distinct
from metricclust.engine.leaders import Scan
from metricclust.engine.leaders.stream import CHUNK, FoundLeaders, scan_stream
from metricclust.engine.linkage.rules import Linkage
from metricclust.engine.model import budget, constraints, fit
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.engine.model.linking import link
from metricclust.engine.model.redaction import Redaction
from metricclust.engine.settings import MAX_MEMORY, Cut
from metricclust.io.files import Files
from metricclust.io.schema import Schema
from metricclust.metrics import resolve
from metricclust.metrics.protocol import Metric, is_built_in
from metricclust.rows.given import GivenRows, History
from metricclust.rows.protocol import Rows


def cluster(
    items: Iterable[Any] | Files,
    metric: Any = "auto",
    *,
    height: float | Iterable[float] | None = None,
    n_clusters: int | Literal["auto"] | None = None,
    linkage: Linkage = "average",
    refine: bool = False,
    radius: float | Literal["auto"] = 0,
    weights: Any = None,
    min_size: int = 1,
    weighted: bool = True,
    order: Literal["canonical", "input"] = "canonical",
    max_leaders: int = 20_000,
    max_calls: int | None = None,
    redact: Any = (),
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
    max_memory: float = MAX_MEMORY,
) -> Clustering:
    """Cluster items by average link, or by another linkage.

    Args:
        items: Any collection, a frame, a Dask collection, or files from `read`. Under the metric
            "precomputed", their distances.
        metric: A built-in metric's name, a `Metric`, or any `d(a, b)`. "auto" picks one that suits
            the items; with a height or a radius, that is "normalized-edit" for any text.
        height: Clusters merge while their distance is at most this. Of several heights, the
            greatest makes the clusters, and `labels_by_height` has the labels at each.
        n_clusters: Instead of a height, how many clusters of at least `min_size` to make. "auto"
            chooses by the mean silhouette, and `scores` has that of each number tried.
        linkage: The distance between two clusters is the mean of those between their items
            ("average"), the least ("single") or the greatest ("complete").
        refine: With `n_clusters`, move each item to the group that fits it best. The groups are
            then no longer a cut of the tree.
        radius: An item within this of a leader follows it. 0 is exact, and "auto" takes the least
            radius that leaves at most `max_leaders`.
        weights: How many times each item counts.
        min_size: Lighter clusters are noise, which is labelled -1.
        weighted: Leaders weigh as much as their followers. The paper's method has False.
        order: "canonical" gives the same labels for any input order, and "input" scans as given.
        max_leaders: The most leaders that `radius="auto"` leaves.
        max_calls: Instead of a radius, the most distances to compute. The result is exact if that
            buys all pairs, and otherwise has the `radius` that it reached.
        redact: Regular expressions for more text to keep out of the saved model and the views,
            which never hold the usual credentials.
        workers: Threads for a built-in metric (by default all cores), or processes for a Python
            function (by default none). -1 is all cores, and -2 all but one.
        progress: Draw progress bars on standard error.
        client: A Dask client to run on.
        max_memory: Bytes for links and matrices. With less, a job is slower but gives the same
            result.

    Examples:
        >>> result = mc.cluster(["color", "colour", "flavor", "flavour"], "edit", height=1)
        >>> result.labels.tolist(), result.patterns
        ([0, 0, 1, 1], ['colo<*>r', 'flavo<*>r'])
    """
    heights, redaction = settings.heights_argument(height), Redaction(Credentials(redact))
    runtime = Runtime(workers, progress, client, max_memory)
    method = fit.Method(
        cut=Cut(max(heights, default=None), n_clusters, min_size, refine),
        heights=heights,
        linkage=linkage,
        radius=settings.radius_or_auto(radius),
        max_leaders=settings.count_argument("max_leaders", max_leaders),
        weighted=weighted,
        canonical=settings.is_canonical(order),
        max_calls=None if max_calls is None else settings.calls_argument(max_calls),
    )

    items, metric, method, reason = _choose_metric(items, metric, method, client)
    rows, distinct = _count_distinct(items, weights, metric, method, runtime)
    distances = runtime.distances(distinct.metric.space(distinct.keys))
    distances, default = fit.start(distances, method, max_memory), distinct.metric.default_height
    # A budget cannot spare a sample for the height, which then comes from the leaders.
    method = method if method.draws(distances.size) else fit.with_height(method, distances, default)
    found = fit.find_leaders(distinct, distances, method, runtime.distances, max_memory)
    constraints.require_exact(distinct.metric, found.radius)
    method = fit.with_height(method, found.distances, default)
    tree = fit.link_leaders(found, method, max_memory)
    model = fit.cut_tree(tree, found, distinct, method, redaction, max_memory).checked()

    given = GivenRows(rows, found.followed[distinct.of_row], lower_heights=heights[:-1])
    return Clustering(model, runtime.disconnected(), given, History(rows.schema()), reason=reason)


def _choose_metric(
    items: Any, metric: Any, method: fit.Method, client: Any
) -> tuple[Any, Metric, fit.Method, str]:
    """Also why it was chosen. An input of distances gives both the items and their metric."""
    items, in_units = (
        auto.rereadable(items),
        bool(method.heights) or auto.in_units(None, method.radius),
    )
    metric, reason = auto.choose(metric, items, given=in_units, client=client)
    items, metric, named = supplied(items, metric, method.linkage == "average" or method.cut.refine)
    return items, metric, attrs.evolve(method, canonical=method.canonical and named), reason


def _count_distinct(
    items: Any, weights: Any, metric: Metric, method: fit.Method, runtime: Runtime
) -> tuple[Rows, Distinct]:
    """The rows, and their distinct keys in the order of the scan. This fits the metric."""
    with runtime.rows(items, weights, metric) as rows:
        where = {"remote": runtime.remote, "threads": runtime.folding(metric)}
        with without_collections() if is_built_in(metric) else nullcontext():
            distinct = Distinct.of(rows.items, metric, rows.weights, fit=True, **where)
    constraints.require_copies_apart(
        distinct, lambda: weights is not None or bool((rows.schema() or Schema()).weight_column)
    )
    if method.canonical and method.draws(len(distinct.keys)):
        distinct = budget.in_own_order(distinct)
    return rows, distinct.canonical() if method.canonical else distinct


def leaders(
    items: Iterable[Any],
    metric: Any = "auto",
    radius: float = 0,
    *,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
    max_memory: float = MAX_MEMORY,
) -> FoundLeaders:
    """The first stage alone: one scan in arrival order.

    Each item follows the earliest leader within the radius, or becomes a leader. Only the leaders
    are held, unless the metric must learn from all items.

    Args:
        items: Any collection or iterator.
        metric: As for `cluster`.
        radius: The greatest distance from an item to its leader.
        workers: As for `cluster`, and so are `progress`, `client` and `max_memory`.

    Returns:
        The leaders' `indices`, `items`, `counts` and `distances`, and each item's `assignment`.

    Examples:
        >>> found = mc.leaders(["cold", "cord", "card", "warm"], "edit", radius=1)
        >>> found.items, found.assignment.tolist()
        (['cold', 'card', 'warm'], [0, 0, 1, 2])
    """
    runtime, sample = Runtime(workers, progress, client, max_memory), items
    if isinstance(items, Iterator) and auto.is_auto(metric):  # A stream is judged by its start.
        items = chain(sample := list(islice(items, CHUNK)), items)
    metric = auto.choose(metric, sample, given=bool(radius)).metric
    scan = Scan(settings.radius_argument(radius), runtime.max_memory)
    items, metric, _ = supplied(items, metric, means=False)
    later = runtime.disconnected().distances
    return scan_stream(iter_items(items), metric, scan, runtime.distances, later)


def average_link(distances: Any, counts: Any = None, *, height: float = math.inf) -> Dendrogram:
    """The second stage alone: the average-link tree of a matrix.

    Args:
        distances: A square or condensed matrix.
        counts: The weight of each leaf.
        height: The tree is built up to this.

    Examples:
        >>> mc.average_link([[0, 1, 4], [1, 0, 6], [4, 6, 0]]).heights.tolist()
        [1.0, 5.0]
    """
    rows, metric, _ = supplied(distances, resolve("precomputed"), means=True)
    weights = settings.weights_argument(counts, len(rows))
    height = settings.distance_argument("height", height)
    among = Runtime().distances(metric.space(rows))
    return link(among, weights, height, "average", True, MAX_MEMORY)
