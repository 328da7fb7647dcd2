"""Rows that stay on the workers: a Dask bag, series or frame.

Workers read, fold and count their partitions, and send one example of each distinct form. A job
on those examples, weighted by the counts, has the labels of a job on all rows.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust._core.items import as_items
from metricclust._core.parallel import bar, in_order
from metricclust.distributed import threads
from metricclust.engine.distinct import apply, dedupe, take, total_by
from metricclust.engine.settings import weights_argument
from metricclust.metrics.protocol import Metric


def is_partitioned(items: Any) -> bool:
    return hasattr(items, "npartitions") and hasattr(items, "map_partitions")


@attrs.frozen(eq=False)
class Partitions:
    """What the client holds of a collection."""

    collection: Any
    metric: Metric
    examples: list[Any]
    counts: np.ndarray
    #: Form -> its example's place. None for objects without keys, which all come to the client.
    places: dict[Any, int] | None
    #: Where each partition's examples start, for such objects.
    starts: list[int]

    @classmethod
    def gather(
        cls, collection: Any, weights: Any, metric: Metric, client: Any, progress: bool
    ) -> "Partitions":
        places: dict[Any, int] | None = {}
        examples: list[Any] = []
        counts: list[int] = []
        starts = []
        with bar("Reading", collection.npartitions, progress) as advance:
            for forms, items, totals in _tallies(collection, weights, metric, client):
                starts.append(len(examples))
                if items and examples and (forms is None) != (places is None):
                    raise InputError("some partitions hold plain values, and some other objects")
                if forms is None or places is None:
                    places = None
                    examples += items
                    counts += totals
                else:
                    for form, item, total in zip(forms, items, totals, strict=True):
                        place = places.setdefault(form, len(examples))
                        if place == len(examples):
                            examples.append(item)
                            counts.append(0)
                        counts[place] += total
                advance(1)
        return cls(
            collection, metric, examples, weights_argument(counts, len(counts)), places, starts
        )

    def spread(self, values: np.ndarray, name: str = "cluster") -> Any:
        """From a value for each example, a lazy collection with a value for each row."""
        import dask
        import dask.bag

        table = dask.delayed(_Lookup(self.metric, self.places, values), traverse=False)
        look_up, parts = dask.delayed(_look_up), self.collection.to_delayed()
        found = [look_up(table, *each, name) for each in zip(parts, self.starts, strict=True)]
        if isinstance(self.collection, dask.bag.Bag):
            return dask.bag.from_delayed(found)
        import dask.dataframe

        empty = _series(values[:0], self.collection._meta.index, name)
        known = self.collection.divisions if self.collection.known_divisions else None
        return dask.dataframe.from_delayed(found, meta=empty, divisions=known)


def _tallies(collection: Any, weights: Any, metric: Metric, client: Any) -> Iterator[Any]:
    import dask

    parts = collection.to_delayed()
    if weights is not None and getattr(weights, "npartitions", None) != len(parts):
        raise InputError("the weights of a Dask collection must be one with the same partitions")
    weighed = [None] * len(parts) if weights is None else weights.to_delayed()
    tally = dask.delayed(partial(_tally, metric))
    tasks = [tally(*each) for each in zip(range(len(parts)), parts, weighed, strict=True)]
    if client is None:
        return (task.compute(scheduler="sync") for task in tasks)
    # In groups, as each submission walks the collection's whole graph.
    size = 4 * sum(threads(client).values())
    futures = (
        f for at in range(0, len(tasks), size) for f in client.compute(tasks[at : at + size])
    )
    return in_order(lambda future: future, futures, size)


def _stays_as_typed(metric: Metric, items: list[Any]) -> bool:
    """Text does where it can, so that the commonest spelling represents its cluster."""
    return not metric.counts_forms and set(map(type, items)) == {str}


def _tally(
    metric: Metric, number: int, partition: Any, weights: Any
) -> tuple[Sequence[Any] | None, list[Any], list[int]]:
    try:
        items = as_items(partition)
        folded = apply(metric.fold, items)  # A bad item shows here, with its place.
        forms, form_of, keyed = dedupe(items if _stays_as_typed(metric, items) else folded)
    except ItemError as error:
        raise ItemError(
            error.item, f"in partition {number}, {error.reason}", error.position
        ) from None
    weights = weights_argument(weights, len(items))
    first = np.unique(form_of, return_index=True)[1]
    return (
        forms if keyed else None,
        take(items, first),
        total_by(form_of, weights, len(forms)).tolist(),
    )


@attrs.frozen(eq=False)
class _Lookup:
    metric: Metric
    places: dict[Any, int] | None
    values: np.ndarray


def _look_up(table: _Lookup, partition: Any, start: int, name: str) -> Any:
    items = as_items(partition)
    if table.places is None:
        values = table.values[start : start + len(items)]
    else:
        forms = items if _stays_as_typed(table.metric, items) else table.metric.fold(items)
        try:
            values = table.values[[table.places[form] for form in forms]]
        except KeyError:
            raise InputError("the rows have changed since they were clustered") from None
    return _series(values, partition.index, name) if hasattr(partition, "iloc") else values.tolist()


def _series(values: np.ndarray, index: Any, name: str) -> Any:
    import pandas

    return pandas.Series(values, index, name=name)
