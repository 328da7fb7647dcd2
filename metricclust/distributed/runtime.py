"""Where and within what limits a job runs. None of this changes its labels."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, cast

import attrs

from metricclust._core.errors import InputError, show
from metricclust._core.parallel import Mapper, Processes, Threads
from metricclust.distributed import OnCluster
from metricclust.distributed.partitions import Partitions, is_partitioned
from metricclust.engine.distances import Distances
from metricclust.engine.known import KnownDistances, remembering
from metricclust.engine.settings import (
    MAX_MEMORY,
    count_argument,
    distance_argument,
)
from metricclust.io import distances as distance_files
from metricclust.io.files import Files
from metricclust.io.schema import Schema
from metricclust.metrics.capabilities import GivenDistances, Supplied, with_defaults
from metricclust.metrics.protocol import Metric, is_built_in
from metricclust.metrics.space import Space
from metricclust.rows.counted import count
from metricclust.rows.framed import in_memory
from metricclust.rows.inputs import Input
from metricclust.rows.protocol import Rows


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _workers(value: Any) -> int | None:
    if isinstance(value, Integral) and int(value) < 0:  # As in joblib, -2 is all cores but one.
        return max(_cores() + 1 + int(value), 1)
    return None if value is None else count_argument("workers", value)


def _client(value: Any) -> Any:
    if value is not None and not hasattr(value, "nthreads"):
        raise InputError(f"client must be a dask.distributed.Client, not {show(value)}")
    return value


def _bytes(value: Any) -> float:
    return distance_argument("max_memory (in bytes)", value)


def supplied(items: Any, metric: Metric, means: bool) -> Supplied:
    """The items of a job, and their metric. An input of distances gives both."""
    if metric.takes != "distances":
        return Supplied(items, metric)
    if not isinstance(items, Files):
        return with_defaults(metric, GivenDistances).over(items, means)
    given, names = distance_files.read(items)
    return with_defaults(metric, GivenDistances).over(given, means)._replace(items=names)


@attrs.frozen
class Runtime:
    workers: int | None = attrs.field(default=None, converter=_workers)
    progress: bool = False
    client: Any = attrs.field(default=None, converter=_client)
    max_memory: float = attrs.field(default=MAX_MEMORY, converter=_bytes)
    #: Of the one metric that it serves.
    known: KnownDistances = attrs.field(eq=False, repr=False)

    @known.default
    def _known(self) -> KnownDistances:
        return KnownDistances((self.max_memory if self.max_memory < math.inf else MAX_MEMORY) / 3)

    @contextmanager
    def rows(
        self, items: Any, weights: Any, metric: Metric, known: Schema | None = None
    ) -> Iterator[Rows]:
        """The rows of a job. Inside the block, a bad item of a file is known by its line."""
        if isinstance(items, Files):
            source = self.input(items, weights, metric, known)
            with source.locating():
                yield count(source, self.max_memory, self.remote)
        elif is_partitioned(items):
            yield Partitions.gather(items, weights, metric, self.client, self.progress)
        else:
            yield in_memory(items, weights, metric)

    def input(self, files: Files, weights: Any, metric: Metric, known: Schema | None) -> Input:
        if weights is not None:
            raise InputError("the weights of files are in a column: give mc.read a weight_column")
        return Input(files, metric, known, progress=self.progress)

    @property
    def remote(self) -> Mapper | None:
        return None if self.client is None else OnCluster(self.client)

    def folding(self, metric: Metric) -> Mapper | None:
        """Threads, where folding is most of the work and is no user's code."""
        return self._threads if metric.counts_forms and is_built_in(metric) else None

    @property
    def _threads(self) -> Mapper | None:
        workers = self.workers or _cores()
        return Threads(workers) if workers > 1 else None

    def distances(self, space: Space, passing: bool = False) -> Distances:
        direct = Distances(space, self._mapper(space), self.progress)
        return remembering(direct, self.known, passing) if self._remembers(direct) else direct

    def for_queries(self, space: Space) -> Distances:
        return self.distances(space, passing=True)

    def _remembers(self, direct: Distances) -> bool:
        space, metric = direct.space, cast(Metric, direct.space.metric)
        if metric.cache_file or not direct.costly:
            return bool(metric.cache_file)
        # A batch form is quicker than a look in a dict, and an index of the user's bypasses it.
        fits = not space.batched or self.known.table.holds(direct.size)
        return fits and not space.has_index

    def _mapper(self, space: Space) -> Mapper | None:
        if (remote := self.remote) is not None:
            return remote
        if space.batched and not space.costly:
            return self._threads
        # A user's code runs where the user called it, unless they ask for workers.
        return Processes(self.workers) if self.workers and self.workers > 1 else None

    def disconnected(self) -> "Runtime":
        """For a result, which outlives the connection."""
        return attrs.evolve(self, client=None)

    def replace(self, **given: Any) -> "Runtime":
        """With those settings replaced that are not None."""
        given = {name: value for name, value in given.items() if value is not None}
        return attrs.evolve(self, **given) if given else self
