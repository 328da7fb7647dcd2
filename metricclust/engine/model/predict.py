"""Labels for new items, through the same searches that fitting uses."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

from metricclust._core.keys import is_key
from metricclust._core.packed import take
from metricclust._core.tally import unique
from metricclust.engine.distances import Distances, positions
from metricclust.engine.distinct import Distinct, apply
from metricclust.engine.leaders.blocks import earliest, nearest
from metricclust.engine.linkage.rules import to_clusters
from metricclust.engine.model import Leaders, Model, deciding
from metricclust.engine.search import pairs
from metricclust.metrics.space import Space

NOISE, NOVEL = -1, -2

_BATCH = 1 << 21
_REMEMBERED = 20_000
#: So few keys are compared only with the clusters near them, if those are a small share of many.
_FEW_KEYS, _MANY_LEADERS, _FEW_NEAR = 1000, 5000, 8


def predict(
    model: Model, items: list[Any], adapt: Callable[[Space], Distances]
) -> tuple[np.ndarray, np.ndarray]:
    """Each item's label, and the distance that decided it."""
    leaders, given, items = model.leaders, items, model.leaders.as_stored(items)
    if model.decisions:
        labels, least = _of_items(model, items, adapt)
        groups = model.decisions.groups_of(leaders.metric, leaders.redaction, given)
        for at in np.flatnonzero(np.isin(groups, list(model.label_of_group))).tolist():
            labels[at], least[at] = model.label_of_group[groups[at]], 0
        return labels, least
    if len(items) != 1 or not is_key(form := apply(model.leaders.metric.fold, items)[0]):
        return _of_items(model, items, adapt)
    # A program that asks line by line meets the same few forms again and again.
    if (answer := model.answers.get(form)) is None:
        if len(model.answers) >= _REMEMBERED:
            model.answers.clear()
        labels, least = _of_items(model, items, adapt)
        answer = model.answers[form] = labels[0], least[0]
    return np.array(answer[:1]), np.array(answer[1:])


def _of_items(
    model: Model, items: list[Any], adapt: Callable[[Space], Distances]
) -> tuple[np.ndarray, np.ndarray]:
    new = Distinct.of(items, model.leaders.metric, np.ones(len(items), np.int64), fit=False)
    if (near := _within_reach(model, new)) is None:
        return _of_keys(model, new, adapt)
    # Noise comes first, and the other ids keep their order, which settles ties.
    ids, numbers = np.unique(np.append(NOISE, model.labels[near]), return_inverse=True)
    leaders = model.leaders.only(near)
    part = attrs.evolve(model, leaders=leaders, labels=numbers[1:] - 1, next_id=len(ids) - 1)
    labels, least = _of_keys(part, new, adapt)
    return np.append(NOVEL, ids)[labels - NOVEL], least


def _within_reach(model: Model, new: Distinct) -> np.ndarray | None:
    """For a few keys and many leaders: those of all clusters that could take one of the keys."""
    n = len(model.labels)
    if (
        model.decisions
        or model.cut.refine
        or n < _MANY_LEADERS
        or not 0 < len(new.keys) <= _FEW_KEYS
    ):
        return None
    radius = max(model.dendrogram.scale.search_radius(model.height), model.leaders.radius)
    if (near := model.leaders.space.near(new.keys, pairs.with_rounding(radius))) is None:
        return None
    ids = unique(model.labels[near])
    near = unique(near, model.members_of(ids[ids >= 0])[0])
    return near if _FEW_NEAR * len(near) < n else None


def _of_keys(
    model: Model, new: Distinct, adapt: Callable[[Space], Distances]
) -> tuple[np.ndarray, np.ndarray]:
    leaders = model.leaders
    if not len(leaders.keys):
        return np.full(len(new.items), NOVEL), np.full(len(new.items), np.inf)
    new = new.canonical()  # With their hashes, the keys are found without a table of all leaders.
    followed, unseen, distances = follow(leaders, new, adapt)
    labels, least = np.where(followed < 0, NOVEL, model.labels[followed]), np.zeros(len(followed))
    if len(unseen):
        at, near = positions(len(unseen), len(leaders.keys)), followed[unseen] >= 0
        least[unseen[near]] = distances.pairs(at[near], followed[unseen[near]].astype(np.int32))
        far = unseen[~near]
        labels[far], least[far] = _nearest_clusters(distances, model.undecided, at[~near])
        if model.decisions:
            guides = deciding.guides(model, distances, at[~near], labels[far])
            labels[far] = np.where(guides < 0, NOVEL, model.labels[guides])
    own = leaders.own(new.items)
    if model.decisions:  # A leader that was split off has only the rows that are pinned to it.
        own[np.isin(own, np.flatnonzero(model.decisions.origins >= 0))] = -1
    return np.where(own < 0, labels[new.of_row], model.labels[own]), least[new.of_row]


def follow(
    leaders: Leaders, new: Distinct, adapt: Callable[[Space], Distances], copies: bool = True
) -> tuple[np.ndarray, np.ndarray, Distances]:
    """Each new key's leader within the radius, or -1.

    Also the keys that are no leader's own, and a space in which those come after the leaders.
    With `copies`, an object without a key is taken for a leader that is at distance 0.
    """
    followed = leaders.find(new)
    (unseen,) = np.nonzero(followed < 0)
    space = leaders.space.extended(take(new.keys, unseen)) if len(unseen) else leaders.space
    distances, n = adapt(space), len(leaders.keys)
    distances.pivots = leaders.pivots
    if leaders.radius > 0 or (copies and not new.keyed):
        at = positions(len(unseen), n)
        choose = nearest if leaders.nearest else earliest
        followed[unseen] = choose(distances, leaders.radius, at, positions(n))
    return followed, unseen, distances


def _nearest_clusters(
    distances: Distances, model: Model, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the ascending `items`, the cluster of least (distance, id) and that distance;
    NOVEL and infinity where none is within the height.

    Among refined groups, a mean counts less its group's spread, and no item is novel.
    """
    labels, least = np.full(len(items), NOVEL), np.full(len(items), np.inf)
    scale = model.dendrogram.scale
    above, below = scale.limit(math.inf if model.cut.refine else model.height)
    lowest = np.full(len(items), np.inf)
    for rows, ids, means in _means(distances, model, items):
        costs = means if model.spreads is None else means - model.spreads[ids]
        (close,) = np.nonzero(means <= above / below)
        close = close[np.lexsort((ids[close], costs[close], rows[close]))]
        close = close[np.diff(rows[close], prepend=-1) > 0]
        cost, best = costs[close], lowest[rows[close]]
        better = close[(cost < best) | ((cost == best) & (ids[close] < labels[rows[close]]))]
        labels[rows[better]], least[rows[better]] = ids[better], means[better]
        lowest[rows[better]] = costs[better]
    return labels, least / scale.per_unit


def _means(
    distances: Distances, model: Model, items: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """(row, id, distance in quanta) for each cluster that could be within the height of an item."""
    order, starts = model.members
    members, scale = order[starts[0] :], model.dendrogram.scale
    if not len(members) or not len(items):
        return
    weights = model.leaders.counts if model.leaders.weighted else np.ones(len(order), np.int64)

    # Refined groups are made by their means, whichever tree they were seeded from.
    linkage = "average" if model.cut.refine else model.dendrogram.linkage

    def quanta(values: np.ndarray) -> np.ndarray:
        return values if scale.integer else np.rint(values * scale.per_unit)

    def mean(values: np.ndarray, leaders: np.ndarray, cuts: np.ndarray) -> np.ndarray:
        return to_clusters(linkage, quanta(values), weights[leaders], cuts)

    radius = scale.search_radius(model.height)
    search = None if model.cut.refine else pairs.indexed(distances, radius, items, members)
    if search is None:
        (ids,) = np.nonzero(np.diff(starts))
        step = max(_BATCH // len(members), 1)
        for at in distances.track(range(0, len(items), step), -(-len(items) // step), "Labels"):
            block = distances.block(items[at : at + step], members)
            rows = np.repeat(np.arange(at, at + len(block)), len(ids))
            yield (
                rows,
                np.tile(ids, len(block)),
                mean(block, members, starts[ids] - starts[0]).ravel(),
            )
        return

    if linkage == "single":
        for left, right, values, _ in pairs.find(distances, search, radius, items, members):
            yield np.searchsorted(items, left), model.labels[right], quanta(values)
        return

    # A cluster within the height needs a member within it.
    codes = [
        unique(np.searchsorted(items, found.left) * model.next_id + model.labels[found.right])
        for found in pairs.find(distances, search, radius, items, members)
    ]
    rows, ids = np.divmod(unique(*codes), model.next_id)
    sizes = starts[ids + 1] - starts[ids]
    breaks = np.flatnonzero(np.diff(np.cumsum(sizes) // _BATCH)) + 1
    for batch in np.split(np.arange(len(rows)), breaks) if len(rows) else []:
        leaders, bounds = model.members_of(ids[batch])
        values = distances.pairs(np.repeat(items[rows[batch]], sizes[batch]), leaders)
        yield rows[batch], ids[batch], mean(values, leaders, bounds[:-1])
