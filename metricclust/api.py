"""`cluster`, and its two stages on their own: `leaders` and `average_link`."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal

import attrs
import numpy as np

from metricclust import auto
from metricclust._core.credentials import Credentials
from metricclust._core.errors import InputError, MemoryBudgetError, show
from metricclust._core.items import as_items, iter_items
from metricclust.clustering import Clustering
from metricclust.engine import defaults, settings
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distances import Distances, positions
from metricclust.engine.distinct import Distinct, Examples, apply, by_arrival, take, total_by
from metricclust.engine.leaders import Scan
from metricclust.engine.link import link
from metricclust.engine.linkage import Linkage
from metricclust.engine.model import Leaders, Model, link_height
from metricclust.engine.redaction import Redaction
from metricclust.engine.settings import MAX_MEMORY, Cut
from metricclust.io.files import Files
from metricclust.metrics import resolve
from metricclust.metrics.protocol import Metric
from metricclust.runtime import Runtime, supplied

_CHUNK = 1 << 14


def cluster(
    items: Iterable[Any] | Files,
    metric: Any = "auto",
    *,
    height: float | Iterable[float] | None = None,
    n_clusters: int | None = None,
    linkage: Linkage = "average",
    refine: bool = False,
    radius: float | Literal["auto"] = 0,
    weights: Any = None,
    min_size: int = 1,
    weighted: bool = True,
    order: Literal["canonical", "input"] = "canonical",
    max_leaders: int = 20_000,
    redact: Any = (),
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
    max_memory: float = MAX_MEMORY,
) -> Clustering:
    """Cluster items by average link, or by another linkage.

    items: any collection, a frame, a Dask collection, or files from `read`. Under the metric
        "precomputed", their distances.
    metric: a built-in metric's name, a `Metric`, or any `d(a, b)`. "auto" picks one that suits the
        items; with a height or a radius, that is "normalized-edit" for any text.
    height: clusters merge while their distance is at most this. Of several heights, the
        greatest makes the clusters, and `labels_by_height` has the labels at each.
    n_clusters: instead of a height, how many clusters of at least `min_size` to make.
    linkage: the distance between two clusters is the mean of those between their items
        ("average"), the least ("single") or the greatest ("complete").
    refine: with `n_clusters`, move each item to the group that fits it best. The groups are then
        no longer a cut of the tree.
    radius: an item within this of a leader follows it. 0 is exact; "auto" takes the least radius
        that leaves at most `max_leaders`.
    weights: how many times each item counts.
    min_size: lighter clusters are noise, labelled -1.
    weighted: leaders weigh as much as their followers. The paper's method has False.
    order: "canonical" gives the same labels for any input order; "input" scans as given.
    redact: regular expressions for more text to keep out of the saved model and the views, which
        never hold the usual credentials.
    workers: threads for a built-in metric (default: all cores), or processes for a Python
        function (default: none). -1 is all cores, and -2 all but one.
    progress: draw progress bars on standard error.
    client: a Dask client to run on.
    max_memory: bytes for links and matrices. With less, a job is slower, and gives the same result.
    """
    heights, redaction = settings.heights_argument(height), Redaction(Credentials(redact))
    cut = Cut(max(heights, default=None), n_clusters, min_size, refine)
    linkage = settings.linkage_argument(linkage)
    runtime = Runtime(workers, progress, client, max_memory)
    max_leaders = settings.count_argument("max_leaders", max_leaders)
    if not (isinstance(radius, str) and radius == "auto"):
        radius = settings.radius_argument(radius)
    if order not in ("canonical", "input"):
        raise InputError(f'order must be "canonical" or "input", not {show(order)}')

    items, in_units = auto.rereadable(items), auto.in_units(height, radius)
    metric, reason = auto.choose(metric, items, given=in_units, client=client)
    items, metric, named = supplied(items, metric, means=linkage == "average" or cut.refine)
    order = order if named else "input"
    with runtime.rows(items, weights, metric) as rows:
        where = {"remote": runtime.remote, "threads": runtime.folding(metric)}
        distinct = Distinct.of(rows.items, metric, rows.weights, fit=True, **where)
    distinct = distinct.canonical() if order == "canonical" else distinct
    metric = distinct.metric
    distances = runtime.distances(metric.space(distinct.keys))
    distances.check_identity()
    if distances.mapper is not None:  # Workers need tasks of the right size from the start.
        distances.pace()
    if cut.height is None and cut.n_clusters is None:
        default = metric.default_height
        default = defaults.suggest_height(distances, linkage) if default is None else default
        cut = attrs.evolve(cut, height=default)

    lowest = min(heights, default=link_height(cut))
    scan, found, followed = _thin(distances, radius, lowest, max_leaders, max_memory)
    if len(found) < distances.size:
        spent = distances.count
        distances = runtime.distances(metric.space(take(distinct.keys, found)))
        distances.count = spent
    counts = total_by(followed, distinct.counts, len(found))
    matrix = scan.matrix(len(found))
    tree = link(distances, counts, link_height(cut), linkage, weighted, max_memory, matrix)

    examples = Examples(rows.items, rows.weights, distinct.of_row, found, metric.counts_forms)
    leader_of, manner = followed[distinct.of_row], (scan.radius, weighted, order == "canonical")
    arrival = by_arrival(leader_of, len(found))
    hashes = None if distinct.hashes is None else distinct.hashes[found]
    keys = distances.space.keys
    kept = Leaders(
        metric, keys, counts, examples, *manner, arrival=arrival, hashes=hashes, redaction=redaction
    )
    model = Model.fresh(kept.linked_by(distances), tree, cut, distances.count)
    model = model.refined(distances, max_memory)
    runtime = attrs.evolve(runtime, client=None)  # The result outlives the connection.
    for each in heights:
        tree.scale.check(each)
    return Clustering(
        model, runtime, rows, leader_of, None, rows.schema(), heights[:-1], reason=reason
    )


def _thin(
    distances: Distances, radius: float | str, height: float, most: int, max_memory: float
) -> tuple[Scan, np.ndarray, np.ndarray]:
    """The scan, the leaders' positions, and each key's leader."""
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


@attrs.frozen(eq=False, slots=False, repr=False)
class FoundLeaders:
    """The result of `leaders`."""

    #: The leaders' positions in the input, and the leaders themselves.
    indices: np.ndarray
    items: list[Any]
    #: For each item, the number of its leader: `indices[assignment]` is its position.
    assignment: np.ndarray
    #: The items that each leader stands for, itself included.
    counts: np.ndarray
    n_distances: int
    _scan: Scan
    _among: Distances

    @cached_property
    def distances(self) -> np.ndarray:
        """The square matrix of distances between the leaders.

        A scan in blocks does not keep it, so it is then computed now, outside `n_distances`.
        """
        n, matrix = len(self.indices), self._scan.matrix(len(self.indices))
        if matrix is None and 8 * n * n > self._scan.max_memory:
            raise MemoryBudgetError(
                f"the matrix of {n:,} leaders is past max_memory; raise that or the radius, or use "
                "mc.cluster, which needs no matrix"
            )
        return self._among.block(positions(n)) if matrix is None else matrix

    def __repr__(self) -> str:
        return f"<{len(self.indices):,} leaders of {len(self.assignment):,} items>"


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
    """One scan in arrival order: each item follows the earliest leader within the radius, or
    becomes a leader. Only the leaders are held, unless the metric must learn from all items."""
    runtime, sample = Runtime(workers, progress, client, max_memory), items
    if isinstance(items, Iterator) and auto.is_auto(metric):  # A stream is judged by its start.
        items = chain(sample := list(islice(items, _CHUNK)), items)
    metric = auto.choose(metric, sample, given=bool(radius)).metric
    scan = Scan(settings.radius_argument(radius), runtime.max_memory)
    items, metric, _ = supplied(items, metric, means=False)
    stream = iter_items(items)
    if type(metric).fit is not Metric.fit:
        rows = as_items(stream)
        metric = Distinct.of(rows, metric, np.ones(len(rows), np.int64), fit=True).metric
        stream = iter(rows)

    keys: list[Any] = []
    chosen: list[Any] = []
    indices, assignment = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    seen = spent = 0
    while chunk := as_items(islice(stream, max(_CHUNK, len(keys))), seen):
        ready = apply(metric.prepare, apply(metric.fold, chunk, seen.__add__), seen.__add__)
        distances, old = runtime.distances(metric.space([*keys, *ready])), len(keys)
        if not seen:
            distances.check_identity()
        if distances.mapper is not None:
            distances.pace()
        found, followed = scan.feed(distances, positions(old), positions(len(chunk), old))
        new = found[old:].astype(np.int64) - old
        keys += take(ready, new)
        chosen += take(chunk, new)
        indices.append(seen + new)
        assignment.append(followed)
        seen, spent = seen + len(chunk), spent + distances.count
    followed = np.concatenate(assignment)
    among = attrs.evolve(runtime, client=None).distances(metric.space(keys))
    counts = np.bincount(followed, minlength=len(keys))
    return FoundLeaders(np.concatenate(indices), chosen, followed, counts, spent, scan, among)


def average_link(distances: Any, counts: Any = None, *, height: float = math.inf) -> Dendrogram:
    """The average-link tree of a square or condensed matrix, with a weight for each leaf."""
    rows, metric, _ = resolve("precomputed").over(distances, means=True)
    weights = settings.weights_argument(counts, len(rows))
    height = settings.distance_argument("height", height)
    among = Runtime().distances(metric.space(rows))
    return link(among, weights, height, "average", True, MAX_MEMORY)
