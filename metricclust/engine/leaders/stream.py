"""The leaders of a stream, of which only they are held."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import MemoryBudgetError
from metricclust._core.items import as_items
from metricclust._core.packed import take
from metricclust.engine.distances import Distances, positions
from metricclust.engine.distinct import Distinct, apply
from metricclust.engine.leaders import Scan
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

CHUNK = 1 << 14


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


def scan_stream(
    stream: Iterator[Any],
    metric: Metric,
    scan: Scan,
    adapt: Callable[[Space], Distances],
    adapt_later: Callable[[Space], Distances],
) -> FoundLeaders:
    """`adapt_later` is for the distances that the result computes when it is asked."""
    if type(metric).fit is not Metric.fit:
        rows = as_items(stream)
        metric = Distinct.of(rows, metric, np.ones(len(rows), np.int64), fit=True).metric
        stream = iter(rows)

    keys: list[Any] = []
    chosen: list[Any] = []
    indices, assignment = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    seen = spent = 0
    while chunk := as_items(islice(stream, max(CHUNK, len(keys))), seen):
        ready = apply(metric.prepare, apply(metric.fold, chunk, seen.__add__), seen.__add__)
        distances, old = adapt(metric.space([*keys, *ready])), len(keys)
        if not seen:
            distances.check_identity()
        if distances.direct.mapper is not None:
            distances.pace()
        found, followed = scan.feed(distances, positions(old), positions(len(chunk), old))
        new = found[old:].astype(np.int64) - old
        keys += take(ready, new)
        chosen += take(chunk, new)
        indices.append(seen + new)
        assignment.append(followed)
        seen, spent = seen + len(chunk), spent + distances.calls
    followed = np.concatenate(assignment)
    among = adapt_later(metric.space(keys))
    counts = np.bincount(followed, minlength=len(keys))
    return FoundLeaders(np.concatenate(indices), chosen, followed, counts, spent, scan, among)
