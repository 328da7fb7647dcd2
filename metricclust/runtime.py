"""Where and within what limits a job runs. None of this changes its labels."""

import os
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.items import as_items
from metricclust._core.parallel import Mapper, Processes, Threads
from metricclust.distributed import OnCluster
from metricclust.distributed.partitions import Partitions, is_partitioned
from metricclust.engine.distances import Distances
from metricclust.engine.settings import (
    MAX_MEMORY,
    count_argument,
    distance_argument,
    weights_argument,
)
from metricclust.metrics.protocol import Metric, Space


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _workers(value: Any) -> int | None:
    return None if value is None else _cores() if value == -1 else count_argument("workers", value)


def _client(value: Any) -> Any:
    if value is not None and not hasattr(value, "nthreads"):
        raise InputError(f"client must be a dask.distributed.Client, not {show(value)}")
    return value


def _bytes(value: Any) -> float:
    return distance_argument("max_memory (in bytes)", value)


@attrs.frozen
class Runtime:
    workers: int | None = attrs.field(default=None, converter=_workers)
    progress: bool = False
    client: Any = attrs.field(default=None, converter=_client)
    max_memory: float = attrs.field(default=MAX_MEMORY, converter=_bytes)

    def rows(
        self, items: Any, weights: Any, metric: Metric
    ) -> tuple[list[Any], np.ndarray, Partitions | None]:
        """Items and weights. Of a Dask collection, an example and the count of each form."""
        if is_partitioned(items):
            held = Partitions.gather(items, weights, metric, self.client, self.progress)
            return held.examples, held.counts, held
        rows = as_items(items)
        return rows, weights_argument(weights, len(rows)), None

    @property
    def remote(self) -> Mapper | None:
        return None if self.client is None else OnCluster(self.client)

    def distances(self, space: Space) -> Distances:
        return Distances(space, self._mapper(space), self.progress)

    def _mapper(self, space: Space) -> Mapper | None:
        if (remote := self.remote) is not None:
            return remote
        if space.batched and not space.costly:
            workers = self.workers or _cores()
            return Threads(workers) if workers > 1 else None
        # A user's code runs where the user called it, unless they ask for workers.
        return Processes(self.workers) if self.workers and self.workers > 1 else None

    def replace(self, **given: Any) -> "Runtime":
        """With those settings replaced that are not None."""
        return attrs.evolve(self, **{k: value for k, value in given.items() if value is not None})
