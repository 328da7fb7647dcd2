"""The distances that the paper's two scans take, from leaders that were found in any way.

`reference.leaders` and `reference.pruned_leaders` define the counts.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from metricclust.engine import reference
from metricclust.engine.distances import Distances, measure_one
from metricclust.engine.search.pairs import with_rounding

#: Followers are traced until they number this many, or have taken this many distances.
_MOST_TRACED, _BUDGET, _BUDGET_WITH_CUTOFF = 3000, 5_000_000, 250_000
_FEWEST_TRACED = 50


class ScanCalls(NamedTuple):
    plain: int
    #: Algorithm 2, with the matrix of the leaders. None unless the metric may be pruned.
    pruned: int | None
    #: The followers' part of `pruned` was scaled up from a sample.
    estimated: bool = False


def scan_calls(distances: Distances, radius: float, followed: np.ndarray) -> ScanCalls:
    """`followed` has the number of each position's leader."""
    leaders = np.unique(followed, return_index=True)[1].astype(np.int32)
    followers = np.delete(np.arange(len(followed), dtype=np.int32), leaders)
    matrix = math.comb(len(leaders), 2)  # In either scan, a leader meets all the earlier ones.
    plain = matrix + int((followed[followers] + 1).sum())
    if not distances.space.metric.triangle:
        return ScanCalls(plain, None)
    if not len(followers):
        return ScanCalls(plain, matrix)
    if distances.costly:  # The reference asks for no distance that the scan would not.
        space, everyone = distances.space, range(distances.size)
        found = reference.pruned_leaders(everyone, lambda i, j: measure_one(space, i, j), radius)
        return ScanCalls(plain, matrix + int(np.take(found.calls, followers).sum()))
    tries = _traced(distances, radius, leaders, followers, followed)
    scaled = round(sum(tries) * len(followers) / len(tries))
    return ScanCalls(plain, min(matrix + scaled, plain), len(tries) < len(followers))


def _traced(
    distances: Distances,
    radius: float,
    leaders: np.ndarray,
    followers: np.ndarray,
    followed: np.ndarray,
) -> list[int]:
    """The leaders that each of a sample of followers tries, with the distances taken in bulk."""
    space, within, tries = distances.space, with_rounding(radius), list[int]()
    left = _BUDGET_WITH_CUTOFF if space.cuts_off else _BUDGET

    def row(item: int, others: np.ndarray) -> np.ndarray:
        nonlocal left
        left -= len(others)
        return space.block(np.array([item], np.int32), others)[0].astype(float)

    from_first = cache(lambda: row(leaders[0], leaders))  # Every follower tries that one.
    for item in np.random.RandomState(0).permutation(followers)[:_MOST_TRACED].tolist():
        if left <= 0 and len(tries) >= _FEWEST_TRACED:
            break
        # Its own leader is never pruned, and it never reaches a later one.
        count, candidates = 1, leaders[: followed[item]]
        if len(candidates):
            least = row(item, leaders[:1])[0]
            kept = abs(from_first()[1 : len(candidates)] - least) <= within
            count, candidates = 2, candidates[1:][kept]
        away = row(item, candidates) if len(candidates) else np.empty(0)
        while len(away) and (nearer := away < least).any():
            at = int(nearer.argmax())
            count, least, pivot = count + at + 1, away[at], candidates[at]
            candidates, away = candidates[at + 1 :], away[at + 1 :]
            if len(away):
                kept = abs(row(pivot, candidates) - least) <= within
                candidates, away = candidates[kept], away[kept]
        tries.append(count + len(away))
    return tries
