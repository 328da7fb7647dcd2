"""Keeping cluster ids across an update."""

from collections import defaultdict

import attrs
import numpy as np

from metricclust._core.tally import unique


@attrs.frozen
class Changes:
    """What an update did to the clusters."""

    #: Clusters that hold nothing of any old cluster.
    new: tuple[int, ...]
    #: Cluster -> the old clusters that it holds parts of, where those are several.
    merged: dict[int, tuple[int, ...]]
    #: Old cluster -> the clusters that hold its parts, where those are several.
    split: dict[int, tuple[int, ...]]


def carry_over(
    old: np.ndarray, fresh: np.ndarray, weights: np.ndarray, next_id: int
) -> tuple[np.ndarray, int, Changes]:
    """Rename fresh labels so that an old id goes to the cluster that shares most weight with it.

    All three arrays are by leader; `old` is -1 for noise and for new leaders.
    Returns the labels, the next unused id and the changes.
    """
    n_fresh = int(fresh.max(initial=-1)) + 1
    both = (old >= 0) & (fresh >= 0)
    weights, pairs = weights[both], old[both] << 32 | fresh[both]
    codes = unique(pairs)
    was, now = codes >> 32, codes & 0xFFFFFFFF
    splits, merges = np.bincount(was)[was] > 1, np.bincount(now)[now] > 1

    ids = np.full(n_fresh + 1, -1)  # The last entry keeps noise as it is.
    ids[now] = was
    (contested,) = np.nonzero(splits | merges)
    ids[now[contested]] = -1
    (at,) = np.nonzero(ids[pairs & 0xFFFFFFFF] < 0)
    shared = np.bincount(codes[contested].searchsorted(pairs[at]), weights[at], len(contested))
    taken = set()
    for k in contested[np.argsort(-shared, kind="stable")]:
        if ids[now[k]] < 0 and was[k] not in taken:
            ids[now[k]] = was[k]
            taken.add(was[k])
    (unnamed,) = np.nonzero(ids[:-1] < 0)
    ids[unnamed] = next_id + np.arange(len(unnamed))
    changes = Changes(
        new=tuple(ids[unnamed[np.bincount(now, minlength=n_fresh)[unnamed] == 0]].tolist()),
        merged=_grouped(ids[now[merges]], was[merges]),
        split=_grouped(was[splits], ids[now[splits]]),
    )
    return ids[fresh], next_id + len(unnamed), changes


def net_changes(before: np.ndarray, after: np.ndarray, ids: np.ndarray) -> Changes:
    """The changes of several updates, from the old leaders' labels then and now, and the ids."""
    both = (before >= 0) & (after >= 0)
    was, now = np.unique(np.stack([before[both], after[both]]), axis=1)
    splits, merges = np.bincount(was)[was] > 1, np.bincount(now)[now] > 1
    new = tuple(ids[~np.isin(ids, now)].tolist())
    return Changes(new, _grouped(now[merges], was[merges]), _grouped(was[splits], now[splits]))


def _grouped(keys: np.ndarray, values: np.ndarray) -> dict[int, tuple[int, ...]]:
    groups = defaultdict(list)
    for key, value in sorted(zip(keys.tolist(), values.tolist(), strict=True)):
        groups[key].append(value)
    return {key: tuple(group) for key, group in groups.items()}
