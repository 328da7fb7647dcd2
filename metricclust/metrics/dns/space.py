"""Many `dns` distances at once, from the edit distances of the names' parts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust.metrics.edit.metric import NormalizedEdit
from metricclust.metrics.edit.sequences import SequenceSpace
from metricclust.metrics.protocol import Found, Metric, Refined, Search, Space

#: The distance between names that differ only in numbers or confusable characters.
NEAREST = 0.02
#: The most that subdomains count, so that hosts of one site are nearer than strangers.
SAME_SITE = 0.3

_ROUNDING = 1e-9
#: A site with more hosts than this is crowded.
_CROWD = 100


class DNSSpace(Space):
    batched = True
    bound = 1.0

    def __init__(self, metric: Metric, keys: Sequence[str], parts: Sequence[list[str]]) -> None:
        super().__init__(metric, keys)
        self.sites, self.tenants, self.subdomains = map(_edit_space, parts)
        self.hosted = np.fromiter(map(bool, self.tenants.keys), bool, len(keys))
        self.nested = np.fromiter(map(bool, self.subdomains.keys), bool, len(keys))
        self.same = _first_positions(keys)  # A space may hold a key twice.

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        found = np.maximum(
            self.sites.pairs(left, right, cutoff), NEAREST * (self.same[left] != self.same[right])
        )
        for part, has, most in self._lesser_parts():
            at = np.flatnonzero((has[left] | has[right]) & (found < most) & (found <= cutoff))
            if len(at):
                found[at] = np.clip(part.pairs(left[at], right[at]), found[at], most)
        return found

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        differ = self.same[rows, None] != self.same[cols]
        found = np.maximum(self.sites.block(rows, cols, cutoff), NEAREST * differ)
        for part, has, most in self._lesser_parts():
            if (has[rows].any() or has[cols].any()) and (found < most).any():
                np.maximum(found, np.minimum(part.block(rows, cols), most), out=found)
        return found

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        """Close names are close in every part, so an index on any part misses nothing.

        The site is the telling part, except among the hosts of crowded sites.
        """
        if radius + _ROUNDING >= 1:
            return None
        if radius >= SAME_SITE:
            plan = [(_joined(self.sites, self.tenants), rows, cols)]
        else:
            few, many = self._by_crowding(rows)
            few_cols, many_cols = (None, None) if cols is None else self._by_crowding(cols)
            plan = [(self.sites, few, cols), (self.sites, many, few if cols is None else few_cols)]
            if len(many):
                plan.append((_joined(self.tenants, self.subdomains), many, many_cols))
        # These give None only where a side is empty.
        searches = [part.search(radius + _ROUNDING, left, right) for part, left, right in plan]
        return Refined(_Several([search for search in searches if search]), self, radius)

    def _by_crowding(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return at[~self._crowded[at]], at[self._crowded[at]]

    @cached_property
    def _crowded(self) -> np.ndarray:
        site = _first_positions(self.sites.keys)
        return np.bincount(site)[site] > _CROWD

    def _lesser_parts(self) -> list[tuple[Space, np.ndarray, float]]:
        """Each with the keys that have it, and the most that it counts."""
        return [(self.tenants, self.hosted, 1.0), (self.subdomains, self.nested, SAME_SITE)]


def _edit_space(texts: list[str]) -> Space:
    return SequenceSpace(NormalizedEdit(), texts, normalized=True)


def _joined(first: Space, second: Space) -> Space:
    """If both parts are within a radius, so are the two joined: the edits add up, and so do the
    lengths that allow them."""
    return _edit_space(list(map(str.__add__, first.keys, second.keys)))


def _first_positions(texts: Sequence[str]) -> np.ndarray:
    first: dict[str, int] = {}
    return np.fromiter(map(first.setdefault, texts, range(len(texts))), np.int32, len(texts))


@attrs.frozen(eq=False, slots=False)
class _Several:
    """Searches over separate sets of pairs, as one."""

    searches: list[Search]

    @cached_property
    def tasks(self) -> list[tuple[int, Any]]:
        return [(at, task) for at, search in enumerate(self.searches) for task in search.tasks]

    def __call__(self, task: tuple[int, Any]) -> Found:
        return self.searches[task[0]](task[1])
