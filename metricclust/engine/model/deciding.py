"""From a person's decisions to labels. The tree stays as it was computed.

A leader whose rows are pinned to several groups is split, so a label is still a leader's. The
leaders of one group are one cluster. A leader without a group goes with the nearest one in its
computed cluster that has one, and so does a new item.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.tally import total_by
from metricclust.engine.distances import Distances
from metricclust.engine.distinct import Examples
from metricclust.engine.exact.merges import MERGE
from metricclust.engine.model import Model
from metricclust.engine.model.decisions import FREE, STAYS, Decisions
from metricclust.engine.model.ids import carry_over
from metricclust.engine.model.redaction import keys_of
from metricclust.engine.model.variants import variants
from metricclust.metrics.space import Space

_BLOCK = 1 << 21


def pinned(
    model: Model,
    decisions: Decisions,
    items: Sequence[Any],
    weights: np.ndarray,
    leader_of: np.ndarray,
) -> tuple[Model, Decisions, np.ndarray]:
    """Give each of these rows, which the model has counted, a leader of its own group."""
    old, n = model.leaders, len(model.labels)
    wanted = decisions.groups_of(old.metric, old.redaction, items)
    groups, origins = decisions.groups.tolist(), decisions.origins.tolist()
    twins = {(origin, groups[at]): at for at, origin in enumerate(origins) if origin >= 0}
    is_whole = total_by(leader_of, weights, n) == old.counts
    rows_of: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    (rows,) = np.nonzero(np.isin(leader_of, leader_of[wanted != FREE]))
    for row in rows.tolist():
        rows_of[int(leader_of[row])][int(wanted[row])].append(row)

    def commonest(rows: list[int]) -> Any:
        texts = variants(old.metric, [items[row] for row in rows])
        return items[min(zip(-weights[rows], texts, rows, strict=True))[2]]

    moved, examples = leader_of.copy(), dict[int, Any]()
    for leader, parts in sorted(rows_of.items()):
        if is_whole[leader] and groups[leader] == FREE:
            groups[leader] = min(parts, key=lambda it: (it >= 0, -weights[parts[it]].sum(), it))
            if len(parts) > 1:
                examples[leader] = commonest(parts[groups[leader]])
        for group in sorted(parts.keys() - {FREE, groups[leader]}):
            if (twin := twins.setdefault((leader, group), len(groups))) == len(groups):
                groups.append(group)
                origins.append(leader)
                examples[twin] = commonest(parts[group])
            moved[parts[group]] = twin
    decisions = attrs.evolve(
        decisions, groups=np.array(groups, int), origins=np.array(origins, int)
    )
    if (moved == leader_of).all():
        return model, decisions, moved
    counts = total_by(moved, weights, len(groups))
    counts[:n] += old.counts - total_by(leader_of, weights, n)
    return _split(model, counts, decisions.origins[n:], examples), decisions, moved


def _split(model: Model, counts: np.ndarray, origins: np.ndarray, own: dict[int, Any]) -> Model:
    """With a leader for each of `origins`, which merges with it at height 0."""
    old, n = model.leaders, len(model.labels)
    added = np.arange(n, len(counts))
    examples = [own.get(at, it) for at, it in enumerate([*old.examples(), *[None] * len(added)])]
    leaders = attrs.evolve(
        old,
        keys=[*old.keys, *keys_of(old.metric, examples[n:])],
        counts=counts,
        examples=Examples.given(examples),
        arrival=np.append(old.arrival, added),
        hashes=None,
        pivots=None,
        built=None,
    )
    first = np.zeros(len(added), MERGE)
    first["lower"], first["upper"] = origins, added
    first["lower_weight"] = first["upper_weight"] = 1
    merges = np.concatenate([first, model.dendrogram.merges])
    tree = attrs.evolve(model.dendrogram, merges=merges, counts=counts, leaf_names=leaders.examples)
    labels = np.append(model.labels, model.labels[origins])
    return attrs.evolve(model, leaders=leaders, dendrogram=tree, labels=labels)


def labelled(model: Model, decisions: Decisions, adapt: Callable[[Space], Distances]) -> Model:
    """A model whose labels are all computed, with the decisions in force, numbered by size."""
    computed, n_groups = model.labels, len(decisions.names)
    decisions = attrs.evolve(decisions, computed=computed)
    decided, groups = attrs.evolve(model, decisions=decisions), decisions.groups.copy()
    (free,) = np.nonzero((groups == FREE) & np.isin(computed, computed[groups >= 0]))
    if len(free):
        found = guides(decided, adapt(model.leaders.space), free.astype(np.int32), computed[free])
        groups[free] = np.where(found < 0, STAYS, groups[found])
    parts = np.where(groups >= 0, groups, np.where(computed < 0, -1, n_groups + computed))
    kinds, firsts, part_of = np.unique(parts, return_index=True, return_inverse=True)
    sizes = total_by(part_of, model.leaders.counts, len(kinds))
    is_named = np.isin(kinds, [group for group, name in enumerate(decisions.names) if name])
    (kept,) = np.nonzero(((kinds >= 0) & (sizes >= model.cut.min_size)) | is_named)
    ids = np.full(len(kinds), -1)
    ids[kept[np.lexsort((firsts[kept], -sizes[kept]))]] = np.arange(len(kept))
    return attrs.evolve(decided, labels=ids[part_of], next_id=len(kept), judgement=None)


def with_ids_of(old: Model, new: Model) -> Model:
    """`new` has the same leaders, and any that were split from them."""
    before = old.labels
    if new.decisions:
        before = np.append(before, before[new.decisions.origins[len(before) :]])
    elif new.spreads is not None:  # These are by computed label.
        return new
    labels, next_id, _ = carry_over(before, new.labels, new.leaders.counts, old.next_id)
    return attrs.evolve(new, labels=labels, next_id=next_id)


def guides(model: Model, distances: Distances, items: np.ndarray, within: np.ndarray) -> np.ndarray:
    """For items of the computed clusters `within`, the leader that each goes with; -1 for noise."""
    assert model.decisions is not None
    decisions, computed = model.decisions.over(model.labels), model.undecided
    order, starts = computed.members
    found = np.where(within < 0, -1, order[starts[within.clip(0)].clip(max=len(order) - 1)])
    touched = np.intersect1d(within[within >= 0], computed.labels[decisions.groups >= 0])
    for label in touched.tolist():
        own = order[starts[label] : starts[label + 1]]
        own = own[decisions.groups[own] != FREE]
        # On a tie the group with most leaders wins, and not a row that was taken out of it.
        _, group_of, sizes = np.unique(
            decisions.groups[own], return_inverse=True, return_counts=True
        )
        own = own[np.argsort(-sizes[group_of], kind="stable")]
        (rows,) = np.nonzero(within == label)
        found[rows] = own[0]
        if len(sizes) > 1:
            for some in np.array_split(rows, min(1 + len(rows) * len(own) // _BLOCK, len(rows))):
                found[some] = own[distances.block(items[some], own).argmin(axis=1)]
    return found
