"""Adding a batch to a model: more weight for old leaders, some new ones, and a new tree."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.keys import as_keys, canonical_order, key_hashes
from metricclust._core.packed import appended, rearranged, take
from metricclust._core.tally import inverse, total_by
from metricclust.engine.distances import Distances, Pivots, positions
from metricclust.engine.distinct import Distinct, by_arrival
from metricclust.engine.exact.quanta import MAX_WEIGHT
from metricclust.engine.leaders import Scan
from metricclust.engine.model import Leaders, Model, deciding, link_height
from metricclust.engine.model.ids import Changes, carry_over
from metricclust.engine.model.linking import link
from metricclust.engine.model.predict import follow
from metricclust.engine.model.relink import Growth, Reordered, relink
from metricclust.metrics.space import Space


def add_batch(
    model: Model,
    items: list[Any],
    weights: np.ndarray,
    adapt: Callable[[Space], Distances],
    max_memory: float,
) -> tuple[Model, np.ndarray, Changes]:
    """The new model, each item's leader in it, and what changed."""
    old, n = model.leaders, len(model.leaders.keys)
    if old.counts.sum() + weights.sum() > MAX_WEIGHT:
        raise InputError(f"the model would weigh more than {MAX_WEIGHT:,}")
    given, items = items, old.as_stored(items)
    decisions = model.decisions and model.decisions.over(model.labels)
    # A model of no items has had nothing to learn from yet.
    new = Distinct.of(items, old.metric, weights, fit=not n)
    new = new.canonical() if old.canonical else new
    old = old if n else attrs.evolve(old, metric=new.metric, built=None)
    # Only under a true metric are two objects at distance 0 alike to all others.
    followed, unseen, distances = follow(old, new, adapt, copies=old.metric.triangle)

    # No old leader is within the radius of the rest, so they can be scanned on their own.
    (rest,) = np.nonzero(followed[unseen] < 0)
    found, assignment = (n + rest).astype(np.int32), np.arange(len(rest))
    if old.radius > 0:
        found, assignment = Scan(old.radius, max_memory).feed(distances, positions(0), found)
    followed[unseen[rest]] = n + assignment
    added = unseen[found - n]
    keys = appended(old.keys, take(new.keys, added))
    examples = new.examples(added)()
    counts = total_by(followed, new.counts, len(keys))
    counts[:n] += old.counts

    # With a radius, the order decides whom an item follows, so it has to stay.
    order, hashes = np.arange(len(keys)), None
    reordered = old.canonical and old.radius == 0
    if reordered and new.hashes is not None and (known := _hashes(old)) is not None:
        hashes = np.concatenate([known, new.hashes[added]])
        order = canonical_order(keys, counts, hashes)
        if decisions:  # Of leaders that share a key, new rows must find the original first.
            is_split_off = np.isin(order, np.flatnonzero(decisions.origins >= 0))
            order = order[np.argsort(is_split_off, kind="stable")]
    place = inverse(order)
    leader_of = place[leading := followed[new.of_row]]
    newcomers = n + by_arrival(leading[leading >= n] - n, len(added))
    leaders = attrs.evolve(
        old,
        keys=rearranged(keys, order),
        counts=counts[order],
        examples=old.examples.grown(examples, order),
        hashes=None if hashes is None else hashes[order],
        arrival=place[np.append(old.arrival, newcomers)],
        built=None,
    )
    touched = np.concatenate([counts[:n] != old.counts, np.ones(len(added), bool)])
    growth = Growth(distances, np.concatenate([positions(n), found]), touched, order)
    fresh = _linked(model, leaders, growth, adapt, max_memory).checked()

    before = np.concatenate([model.labels, np.full(len(added), -1)])[order]
    weighed = np.concatenate([old.counts, np.zeros(len(added), np.int64)])[order]
    if decisions:
        rows = given, weights, leader_of
        fresh, decisions, leader_of = deciding.pinned(
            fresh, decisions.reordered(order, place), *rows
        )
        fresh, more = deciding.labelled(fresh, decisions, adapt), (0, len(fresh.labels) - len(keys))
        before, weighed = np.pad(before, more, constant_values=-1), np.pad(weighed, more)
    labels, next_id, changes = carry_over(before, fresh.labels, weighed, model.next_id)
    spreads = fresh.spreads
    if fresh.spreads is not None and not decisions:
        spreads = np.zeros(next_id)
        spreads[labels] = fresh.spreads[fresh.labels]
    grown = attrs.evolve(fresh, labels=labels, next_id=next_id, spreads=spreads)
    return grown, leader_of, changes


def _hashes(leaders: Leaders) -> np.ndarray | None:
    """None for objects that have no keys."""
    if leaders.hashes is None and as_keys(leaders.keys) is not None:
        return key_hashes(leaders.keys)
    return leaders.hashes


def _linked(
    model: Model,
    leaders: Leaders,
    growth: Growth,
    adapt: Callable[[Space], Distances],
    max_memory: float,
) -> Model:
    """A fresh model of the grown leaders, cut as this one is."""
    height, distances = link_height(model.cut), growth.distances
    tree = relink(model.dendrogram, height, leaders, growth, adapt, max_memory)
    if tree is not None:
        built, pivots = None, _more_pivot_rows(model.leaders, growth)
        if distances.space.batched and distances.size == len(leaders.keys):
            built = Reordered(distances.direct.space, leaders.keys, growth.order)
        leaders = attrs.evolve(leaders, pivots=pivots, built=built)
        return Model.fresh(leaders, tree, model.cut, distances.calls)
    linking, manner = adapt(leaders.space), (height, model.dendrogram.linkage, leaders.weighted)
    tree = link(linking, leaders.counts, *manner, max_memory)
    fresh = Model.fresh(
        leaders.linked_by(linking), tree, model.cut, distances.calls + linking.calls
    )
    return fresh.refined(linking, max_memory)


def _more_pivot_rows(old: Leaders, growth: Growth) -> Pivots | None:
    if old.pivots is None:
        return None
    pivots, table, share = old.pivots
    table = np.concatenate([table, growth.distances.block(growth.at[len(table) :], pivots)])
    return inverse(growth.order)[pivots].astype(np.int32), table[growth.order], share
