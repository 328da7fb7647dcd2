"""The paper's method in plain Python: the leaders scan, its pruning, and average link.

Source: Patra, Hubballi, Biswas and Nandi, "Distance based fast hierarchical clustering method for
large datasets". Nothing here knows more of an item than `d(a, b)`. The rest of the engine gives the
same answers sooner, and the tests hold it to these.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

Distance = Callable[[Any, Any], float]

#: Distances are rounded to this, so that their sums are exact and ties stay ties.
QUANTUM = Fraction(1, 10**9)


class Leaders(NamedTuple):
    #: The positions of the leaders among the items.
    positions: list[int]
    #: For each item, the number of its leader, and the distances that finding it took.
    followed: list[int]
    calls: list[int]


class Merge(NamedTuple):
    """A cluster is named after its first item. Merges are ordered as tuples, which settles ties."""

    distance: Fraction
    lower: int
    upper: int


def exact(distance: float) -> Fraction:
    return round(distance * QUANTUM.denominator) * QUANTUM


def leaders(items: Sequence[Any], d: Distance, radius: float) -> Leaders:
    """Section 3.1: each item follows the earliest leader within the radius, or becomes a leader."""
    found, within = Leaders([], [], []), radius * (1 + 1e-9)
    for position, item in enumerate(items):
        near = (k for k, at in enumerate(found.positions) if d(item, items[at]) <= within)
        leader = next(near, len(found.positions))
        found.followed.append(leader)
        found.calls.append(min(leader + 1, len(found.positions)))
        if leader == len(found.positions):
            found.positions.append(position)
    return found


def pruned_leaders(items: Sequence[Any], d: Distance, radius: float) -> Leaders:
    """Algorithm 2: the same leaders from fewer distances, if `d` obeys the triangle inequality."""
    found, within = Leaders([], [], []), radius * (1 + 1e-9)
    between = np.zeros((1, 1))  # The cached distances between leaders.
    for position, item in enumerate(items):
        count = leader = len(found.positions)
        candidates, known, least = np.arange(count), {}, math.inf
        while len(candidates):
            k, candidates = int(candidates[0]), candidates[1:]
            known[k] = d(item, items[found.positions[k]])
            if known[k] <= within:
                leader = k
                break
            if known[k] < least:
                # The pruning: d(item, other) is at least |d(k, other) - d(item, k)|.
                least = known[k]
                candidates = candidates[abs(between[k, candidates] - least) <= within]
        found.followed.append(leader)
        found.calls.append(len(known))
        if leader == count:
            # A new leader needs its distances to all others, also to those that were pruned.
            between = np.pad(between, (0, count)) if count == len(between) else between
            for k, at in enumerate(found.positions):
                between[k, count] = known[k] if k in known else d(item, items[at])
            found.positions.append(position)
    return found


def average_link(
    items: Sequence[Any], d: Distance, weights: Sequence[int], height: float = math.inf
) -> list[Merge]:
    """Merge the two clusters of least mean distance, for as long as that is within the height."""
    weight = dict(enumerate(map(int, weights)))
    mean = {(a, b): exact(d(items[a], items[b])) for a, b in combinations(weight, 2)}
    merges = []
    while mean:
        nearest = min(Merge(distance, a, b) for (a, b), distance in mean.items())
        if height < math.inf and nearest.distance > exact(height) + QUANTUM:
            break
        merges.append(nearest)
        _, a, b = nearest
        del mean[a, b]
        for other in weight.keys() - {a, b}:
            to_a, to_b = (min(a, other), max(a, other)), (min(b, other), max(b, other))
            total = weight[a] * mean[to_a] + weight[b] * mean.pop(to_b)
            mean[to_a] = total / (weight[a] + weight[b])
        weight[a] += weight.pop(b)
    return merges


def cluster(items: Sequence[Any], d: Distance, height: float, radius: float = 0) -> list[int]:
    """The whole method, with weighted leaders. A label is the number of a first leader."""
    found = leaders(items, d, radius)
    weights = np.bincount(found.followed).tolist()
    label = list(range(len(found.positions)))
    for _, a, b in average_link([items[at] for at in found.positions], d, weights, height):
        label = [a if each == b else each for each in label]
    return [label[leader] for leader in found.followed]
