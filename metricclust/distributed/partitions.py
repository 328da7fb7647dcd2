"""Rows that stay on the workers: a Dask bag, series or frame.

Workers read, fold and count their partitions, and send one example of each distinct form. A job
on those examples, weighted by the counts, has the labels of a job on all rows.

Dask may fuse or reorder a frame's partitions, and differently in each query. So a row is known by
what it holds, never by its place, and whatever must line up is part of one query.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust._core.items import as_items
from metricclust._core.keys import as_keys, is_key
from metricclust._core.parallel import in_order
from metricclust._core.progress import bar
from metricclust._core.tally import Tally
from metricclust.distributed import threads
from metricclust.engine.distinct import apply
from metricclust.engine.settings import weights_argument
from metricclust.metrics.protocol import Metric
from metricclust.rows.protocol import Rows


def is_partitioned(items: Any) -> bool:
    return hasattr(items, "npartitions") and hasattr(items, "map_partitions")


def _is_frame(collection: Any) -> bool:
    """Or a series; otherwise it is a bag, whose partitions stay as they are."""
    return hasattr(collection, "divisions")


@attrs.define(eq=False, kw_only=True)
class Partitions(Rows):
    """The client holds an example of each distinct row of a collection, and its views see those."""

    is_lazy = True

    collection: Any
    #: What a row is known by -> the position of its example.
    positions: dict[Hashable, int]

    @classmethod
    def gather(
        cls, collection: Any, weights: Any, metric: Metric, client: Any, progress: bool
    ) -> "Partitions":
        tally, tasks = Tally(metric.counts_forms), _counting(collection, weights, metric)
        with bar("Reading", len(tasks), progress) as advance:
            for part in _computed(tasks, client):
                tally.count(part.positions, part.values, part.counts)
                advance(1)
        counts = weights_argument(tally.counts, len(tally.values))
        return cls(metric, tally.values, counts, collection=collection, positions=tally.positions)

    def period(self) -> None:
        return None

    def spread(self, values: np.ndarray, name: str, blank: float) -> Any:
        """From a value for each example, a lazy collection with a value for each row."""
        import dask
        import dask.bag

        table = dask.delayed(_Lookup(self.metric, self.positions, values, name), traverse=False)
        if _is_frame(self.collection):
            return self.collection.map_partitions(_look_up, table, meta=(name, values.dtype))
        parts = enumerate(self.collection.to_delayed())
        return dask.bag.from_delayed(
            [dask.delayed(_look_up)(part, table, at) for at, part in parts]
        )


def _counting(collection: Any, weights: Any, metric: Metric) -> list[Any]:
    """A task for each partition, which gives its tally."""
    import dask

    if weights is not None and (
        getattr(weights, "npartitions", None) != collection.npartitions
        or _is_frame(weights) != _is_frame(collection)
    ):
        raise InputError("the weights of a Dask collection must be one with the same partitions")
    if _is_frame(collection) and weights is not None:
        both = collection.map_partitions(
            _paired, weights, meta=(None, object), align_dataframes=False
        )
        parts = [dask.delayed(_unpaired)(part) for part in both.to_delayed()]
    else:
        rows = collection.to_delayed()
        parts = [
            *zip(rows, [None] * len(rows) if weights is None else weights.to_delayed(), strict=True)
        ]
    count = dask.delayed(partial(_count, metric))
    return [count(at, part) for at, part in enumerate(parts)]


def _paired(rows: Any, weights: Any) -> Any:
    import pandas

    return pandas.Series([(rows, weights)], dtype=object)


def _unpaired(pairs: Any) -> tuple[Any, Any]:
    import pandas

    rows, weights = zip(*pairs, strict=True)
    return pandas.concat(rows), pandas.concat(weights)


def _computed(tasks: list[Any], client: Any) -> Iterator[Tally]:
    if client is None:
        return (task.compute(scheduler="sync") for task in tasks)
    # In groups, as each submission walks the collection's whole graph.
    size = 4 * sum(threads(client).values())
    futures = (
        f for at in range(0, len(tasks), size) for f in client.compute(tasks[at : at + size])
    )
    return in_order(lambda future: future, futures, size)


def _count(metric: Metric, number: int, part: tuple[Any, Any]) -> Tally:
    rows, weights = part
    try:
        items = as_items(rows)
        identities = _identities(metric, items, None if hasattr(rows, "iloc") else number)
    except ItemError as error:
        reason = f"in partition {number}, {error.reason}"
        raise ItemError(error.item, reason, error.position) from None
    tally = Tally(metric.counts_forms)
    tally.count(identities, items, weights_argument(weights, len(items)))
    return tally


def _identities(metric: Metric, items: list[Any], partition: int | None) -> Sequence[Hashable]:
    """Text stays as typed where it can, so that the commonest spelling represents its cluster.

    An object that is no key is known by its place in a bag, and by its contents in a frame.
    """
    from dask.base import tokenize

    forms = apply(metric.fold, items)  # A bad item shows here, with its place.
    if not metric.counts_forms:
        forms = [
            item if type(item) is str else form for item, form in zip(items, forms, strict=True)
        ]
    if (keys := as_keys(forms)) is not None:
        return keys
    return [
        form if is_key(form) else (..., tokenize(form) if partition is None else (partition, at))
        for at, form in enumerate(forms)
    ]


@attrs.frozen(eq=False)
class _Lookup:
    metric: Metric
    positions: dict[Hashable, int]
    values: np.ndarray
    name: str


def _look_up(rows: Any, table: _Lookup, partition: int | None = None) -> Any:
    identities = _identities(table.metric, as_items(rows), partition)
    try:
        values = table.values[[table.positions[identity] for identity in identities]]
    except KeyError:
        raise InputError("the rows have changed since they were clustered") from None
    if partition is not None:
        return values.tolist()
    import pandas

    return pandas.Series(values, rows.index, name=table.name)
