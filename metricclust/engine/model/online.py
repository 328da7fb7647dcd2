"""Adding clusters to a model one by one, as a stream shows them. No other label changes."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from metricclust._core.packed import appended, take
from metricclust.engine.distances import Distances, positions
from metricclust.engine.distinct import Distinct, Examples
from metricclust.engine.leaders import Scan
from metricclust.engine.model import Model, link_height
from metricclust.engine.model.linking import link
from metricclust.metrics.space import Space


def added(
    model: Model,
    novel: list[Any],
    adapt: Callable[[Space], Distances],
    max_memory: float,
) -> tuple[Model, np.ndarray, np.ndarray]:
    """Each novel item starts a cluster, unless an earlier one within the height has.

    Returns a model whose tree lacks them, each item's label, and the items that started one.
    """
    old, n = model.leaders, len(model.leaders.keys)
    novel = old.as_stored(novel)
    new = Distinct.of(novel, old.metric, np.ones(len(novel), np.int64), fit=False)
    distances = adapt(old.metric.space(new.keys))
    found, followed = Scan(model.height, max_memory).feed(
        distances, positions(0), positions(len(new.keys))
    )
    firsts = np.unique(new.of_row, return_index=True)[1][found]
    leaders = attrs.evolve(
        old,
        keys=appended(old.keys, take(new.keys, found)),
        counts=np.append(old.counts, np.ones(len(found), np.int64)),
        examples=Examples.given(old.examples() + take(novel, firsts)),
        arrival=np.append(old.arrival, n + np.arange(len(found))),
        pivots=None,
        built=None,
    )
    ids = model.next_id + np.arange(len(found))
    labels, next_id = np.append(model.labels, ids), model.next_id + len(found)
    grown = attrs.evolve(model, leaders=leaders, labels=labels, next_id=next_id)
    return grown, ids[followed[new.of_row]], firsts


def without(model: Model, ids: np.ndarray) -> Model:
    """Less these clusters, which `added` made."""
    old, (kept,) = model.leaders, np.nonzero(~np.isin(model.labels, ids))
    leaders = attrs.evolve(
        old,
        keys=take(old.keys, kept),
        counts=old.counts[kept],
        examples=Examples.given(old.examples(kept)),
        arrival=old.arrival[: len(kept)],  # Those that were added are last, and in order.
        built=None,
    )
    return attrs.evolve(model, leaders=leaders, labels=model.labels[kept])


def linked(model: Model, adapt: Callable[[Space], Distances], max_memory: float) -> Model:
    """With a tree over all its leaders."""
    leaders, distances = model.leaders, adapt(model.leaders.space)
    manner = link_height(model.cut), model.dendrogram.linkage, leaders.weighted
    tree = link(distances, leaders.counts, *manner, max_memory)
    tree = attrs.evolve(tree, leaf_names=leaders.examples)
    return attrs.evolve(model, leaders=leaders.linked_by(distances), dendrogram=tree)
