"""`compare`: the paper's experiment, on any items and metric."""

from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any, Literal, NamedTuple

import attrs
import numpy as np

from metricclust import auto
from metricclust._core.errors import InputError, show
from metricclust._core.items import is_missing, iter_items
from metricclust._core.tally import inverse
from metricclust._core.text import as_text, plural
from metricclust._core.wording import argument
from metricclust.api import cluster
from metricclust.clustering import Clustering
from metricclust.distributed.partitions import is_partitioned
from metricclust.distributed.runtime import Runtime, supplied
from metricclust.engine import settings
from metricclust.engine.distances import Distances
from metricclust.engine.distinct import Distinct
from metricclust.engine.experiment.agreement import agreement
from metricclust.engine.experiment.replay import Replay
from metricclust.engine.experiment.scan_calls import ScanCalls, scan_calls
from metricclust.engine.settings import MAX_MEMORY, Cut
from metricclust.io.files import Files
from metricclust.metrics.protocol import with_cache
from metricclust.report.experiment import Experiment, Run
from metricclust.rows.protocol import Rows

#: A run of a cheap metric is timed up to three times, while that takes less than this.
_TIMING_SECONDS = 0.5


def compare(
    items: Iterable[Any] | Files,
    metric: Any = "auto",
    *,
    height: float | Iterable[float] | None = None,
    n_clusters: int | None = None,
    radii: float | Iterable[float] | None = None,
    truth: Any = None,
    shuffles: int = 3,
    weights: Any = None,
    order: Literal["canonical", "input"] = "canonical",
    workers: int | None = None,
    progress: bool = False,
    max_memory: float = MAX_MEMORY,
) -> Experiment:
    """Measure what each radius saves, and how far it moves the clusters of exact average link.

    Each radius is run as published and with weighted leaders. A Python distance is computed only
    once for each pair, and each run reports the calls and the time that it would take alone.

    Args:
        items: As for `cluster`, and so are `metric`, `weights`, `progress` and `max_memory`.
        height: Where to cut the trees, or several such heights; by default as `cluster` does.
        n_clusters: Instead of a height, how many clusters to make.
        radii: The radii to try; by default an eighth, a quarter and a half of the height.
        truth: A known label for each item or, for files, the name of their column. Items whose
            label is missing are not scored against it.
        shuffles: In how many other orders to repeat the exact run, which breaks ties otherwise.
        order: The order of the scan, as for `cluster`. The paper's is "input".
        workers: As for `cluster`. With several, a Python distance is first computed for all pairs.

    Returns:
        A result with `table()` and `plot()`. Print it for a summary.

    Examples:
        >>> found = mc.compare([0, 1, 2, 10, 11, 30], "euclidean", height=5, radii=[2, 12])
        >>> found.table()["leaders"], [round(it, 2) for it in found.table()["rand"]]
        ([3, 3, 2, 2], [1.0, 1.0, 0.6, 0.6])
    """
    heights, canonical = settings.heights_argument(height), settings.is_canonical(order)
    cut = Cut(max(heights, default=None), n_clusters, 1)
    radii = [settings.radius_argument(it) for it in _listed(radii)]
    shuffles = 0 if shuffles == 0 else settings.count_argument("shuffles", shuffles)
    runtime, items = Runtime(workers, progress, max_memory=max_memory), auto.rereadable(items)
    if is_partitioned(items):
        raise InputError("compare runs on one machine; compute the Dask collection first")
    items = with_truth(items, truth) if isinstance(items, Files) else items

    metric, reason = auto.choose(metric, items, given=bool(heights or radii))
    if metric.cache_file:  # A distance from there would tell nothing of its time.
        metric = with_cache(metric, None)
    items, metric, named = supplied(items, metric, means=True)
    with runtime.rows(items, weights, metric) as rows:
        threads = runtime.folding(metric)
        arrived = Distinct.of(rows.items, metric, rows.weights, fit=True, threads=threads)
    if not len(arrived.keys):
        raise InputError("there are no items to compare")
    distinct = arrived.canonical() if named else arrived
    known = None if truth is None else _known(rows, truth, distinct)
    jobs = _Jobs.of(distinct, runtime)

    everyone = np.arange(len(distinct.keys))
    if cut.height is None and cut.n_clusters is None:
        heights = (jobs.cluster(everyone).height,)
        cut = Cut(heights[0], None, 1)
    # These come first, so that the exact run's time holds no compiling.
    orders = [np.random.RandomState(seed).permutation(everyone) for seed in range(shuffles)]
    shuffled = [jobs.timed(each, cut, most=1) for each in orders]
    exact = jobs.timed(everyone, cut)
    scoring = _Scoring(exact, heights or (exact.result.height,), cut, distinct.counts, known)

    radii = sorted(set(radii or (scoring.heights[0] / share for share in (8, 4, 2))))
    scanned = everyone.copy()
    if not canonical:
        scanned[arrived.of_row] = distinct.of_row
    runs = [run for each in jobs.with_leaders(scanned, cut, radii) for run in scoring.runs(*each)]
    size = f"{plural(int(distinct.counts.sum()), 'item')}, {len(everyone):,} distinct"
    return Experiment(
        runs=sorted(runs, key=lambda run: (run.height, run.radius, run.weighted)),
        exact=scoring.runs(exact),
        shuffled=[
            [run for job in shuffled for run in scoring.runs(job) if run.height == each]
            for each in scoring.heights
        ],
        title=f"Leaders against exact average link: {size}, metric {distinct.metric.name}",
        notes=[f"{reason}."] * bool(reason) + rows.notes(),
    )


def with_truth(files: Files, truth: Any) -> Files:
    """The same files, in which the column of known labels is read but not compared."""
    if truth is not None and not isinstance(truth, str):
        raise InputError(
            f"the known labels of files are in a column: name it as {argument('truth')}"
        )
    options = files.options
    if truth is None or (truth in options.show and (options.columns or truth in options.ignore)):
        return files
    ignore = options.ignore if options.columns else (*options.ignore, truth)
    return Files(files.names, attrs.evolve(options, show=(*options.show, truth), ignore=ignore))


def _listed(given: Any) -> Iterable[Any]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return given if several else [] if given is None else [given]


class _Known(NamedTuple):
    """For each row that has a known label: its key's position, that label, and its weight."""

    keys: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def _known(rows: Rows, truth: Any, distinct: Distinct) -> _Known:
    name = truth if rows.input else "truth"
    if rows.input is None:
        if isinstance(truth, str) or not isinstance(truth, Iterable):
            raise InputError(f"truth must have a label for each item, not {show(truth)}")
        texts = ["" if is_missing(label) else as_text(label) for label in iter_items(truth)]
        rows = rows.with_context({name: texts}, None)
    numbers, parts = {"": -1}, []
    for batch in rows.batches():
        cells = batch.shown[name]
        labels = np.array([numbers.setdefault(text, len(numbers)) for text in cells.values], int)
        parts.append((distinct.of_row[batch.examples], labels[cells.codes], batch.weights))
    keys, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    if not (given := labels >= 0).any():
        raise InputError(f"{argument('truth')} has no labels")
    return _Known(keys[given], labels[given], weights[given])


class _Job(NamedTuple):
    result: Clustering
    seconds: float
    #: The positions of the keys, in the order in which it had them.
    order: np.ndarray
    radius: float
    weighted: bool


@attrs.frozen
class _Jobs:
    """Runs `cluster` on the distinct keys, in any order."""

    replay: Replay
    counts: np.ndarray
    runtime: Runtime

    @classmethod
    def of(cls, distinct: Distinct, runtime: Runtime) -> "_Jobs":
        replay = Replay(distinct.metric, distinct.keys, runtime.max_memory)
        if replay.remembers:
            if (distances := runtime.distances(replay.whole.space)).workers > 1:
                replay.fill(distances)
            runtime = runtime.replace(workers=1, max_memory=runtime.max_memory - replay.n_bytes)
        return cls(replay, distinct.counts, runtime)

    def cluster(self, order: np.ndarray, **method: Any) -> Clustering:
        where = {it: getattr(self.runtime, it) for it in ("workers", "progress", "max_memory")}
        weights = self.counts[order]
        return cluster(
            order.tolist(), self.replay, weights=weights, order="input", **method, **where
        )

    def timed(
        self, order: np.ndarray, cut: Cut, radius: float = 0, weighted: bool = True, most: int = 3
    ) -> _Job:
        # A wide radius may leave fewer leaders than clusters, so its whole tree is cut later.
        n_clusters = cut.n_clusters and (1 if radius else cut.n_clusters)
        method = {"height": cut.height, "n_clusters": n_clusters, "radius": radius}
        times, most = list[float](), 1 if self.replay.whole.costly else most
        while len(times) < most and sum(times) < _TIMING_SECONDS:
            saved, started = self.replay.saved, perf_counter()
            result = self.cluster(order, weighted=weighted, **method)
            times.append(perf_counter() - started + self.replay.saved - saved)
        return _Job(result, min(times), order, radius, weighted)

    def with_leaders(
        self, order: np.ndarray, cut: Cut, radii: list[float]
    ) -> Iterator[tuple[_Job, ScanCalls]]:
        """Each radius as published, and with weights."""
        if self.replay.remembers or not self.replay.whole.costly:
            self.timed(order, cut, radii[-1], most=1)  # It compiles the scan.
        distances = Distances(self.replay.space(order.tolist()))
        for radius in radii:
            both = [self.timed(order, cut, radius, weighted) for weighted in (False, True)]
            calls = scan_calls(distances, both[0].result.radius, both[0].result.leader_of)
            yield from ((job, calls) for job in both)


@attrs.frozen
class _Scoring:
    exact: _Job
    heights: tuple[float, ...]
    cut: Cut
    counts: np.ndarray
    known: _Known | None

    def labels(self, job: _Job, height: float) -> np.ndarray:
        """A label for each key."""
        if self.cut.n_clusters is None:
            result = job.result.cut(height=height)
        else:
            result = job.result.cut(n_clusters=min(self.cut.n_clusters, job.result.n_leaders))
        return result.labels[inverse(job.order)]

    def runs(self, job: _Job, scans: ScanCalls | None = None) -> list[Run]:
        """One for each height."""
        runs, known = [], self.known
        for height in self.heights:
            labels = self.labels(job, height)
            sizes = np.bincount(labels, self.counts)
            runs.append(
                Run(
                    job.radius,
                    job.weighted,
                    job.result.n_leaders,
                    job.result.n_distances,
                    job.seconds,
                    *agreement(labels, self.labels(self.exact, height), self.counts),
                    height,
                    len(sizes),
                    float(sizes.max() / sizes.sum()),
                    *(scans or (None, None, False)),
                    *(agreement(labels[known.keys], *known[1:]) if known else (None, None)),
                )
            )
        return runs
