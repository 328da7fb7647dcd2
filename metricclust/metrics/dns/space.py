"""Many `dns` distances at once, from the edit distances of the names' parts."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from operator import add, ne

import numpy as np

from metricclust._core.keys import key_hashes
from metricclust._core.packed import appended, take
from metricclust.metrics.edit.metric import NormalizedEdit
from metricclust.metrics.edit.sequences import SequenceSpace
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Refined, Renumbered, Search, Several, Space

#: The distance between names that differ only in numbers or confusable characters.
NEAREST = 0.02
#: The most that subdomains count, so that hosts of one site are nearer than strangers.
SAME_SITE = 0.3

_ROUNDING = 1e-9
#: A site with more hosts than this is crowded.
_CROWD = 100
#: With so many columns for each row, trying a crowded site's hosts is quicker than joining parts.
_FEW_ROWS = 1000

#: Gives the sites, the tenants and the subdomains of keys.
Split = Callable[[Sequence[str]], Sequence[Sequence[str]]]


class DNSSpace(Space):
    batched = True
    bound = 1.0

    def __init__(
        self, metric: Metric, keys: Sequence[str], split: Split, parts: Sequence[Sequence[str]]
    ) -> None:
        super().__init__(metric, keys)
        self.split = split
        self.sites, self.tenants, self.subdomains = map(_edit_space, parts)

    def derived(self) -> Sequence[Sequence[str]]:
        return self.sites.keys, self.tenants.keys, self.subdomains.keys

    def extended(self, keys: Sequence[str]) -> Space:
        longer, parts = copy.copy(self), self.split(keys)
        vars(longer).pop("_names", None)
        longer.keys = appended(self.keys, keys)
        longer.sites, longer.tenants, longer.subdomains = map(
            SequenceSpace.extended, (self.sites, self.tenants, self.subdomains), parts
        )
        longer._site_bins = np.append(self._site_bins, _bins(parts[0]))
        vars(longer).pop("_crowded", None)
        return longer

    def near(self, keys: Sequence[str], radius: float) -> np.ndarray | None:
        return self.sites.near(self.split(keys)[0], radius + _ROUNDING)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        found = self.sites.pairs(left, right, cutoff)
        for part, most in self._lesser_parts():
            (at,) = np.nonzero((found < most) & (found <= cutoff))
            at = at[part.lengths[left[at]] + part.lengths[right[at]] > 0]
            if len(at):
                found[at] = np.clip(part.pairs(left[at], right[at]), found[at], most)
        (at,) = np.nonzero(found < NEAREST)
        found[at] = self._floor(left[at], right[at])
        return found

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        found = self.sites.block(rows, cols, cutoff)
        least = found.min(axis=1, initial=1)
        for part, most in self._lesser_parts():
            # Where both lack a part, it adds nothing.
            has = part.lengths[rows] > 0
            for down, across in ((has, slice(None)), (~has, part.lengths[cols].nonzero()[0])):
                (down,) = np.nonzero(down & (least < most))
                if len(down) and len(cols[across]):
                    at = down if isinstance(across, slice) else np.ix_(down, across)
                    more = np.minimum(part.block(rows[down], cols[across]), most)
                    found[at] = np.maximum(found[at], more, out=more)
        (down,) = np.nonzero(least < NEAREST)
        i, j = np.nonzero(found[down] < NEAREST)
        found[down[i], j] = self._floor(rows[down[i]], cols[j])
        return found

    def _floor(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if len(left) > len(self.keys) // 8:
            return NEAREST * (self._names[left] != self._names[right])
        names = take(self.keys, left), take(self.keys, right)
        return NEAREST * np.fromiter(map(ne, *names), bool)

    @cached_property
    def _names(self) -> np.ndarray:
        return np.fromiter(self.keys, object, len(self.keys))

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        """Close names are close in every part, so an index on any part misses nothing.

        The site is the informative part, except among the hosts of crowded sites.
        """
        if (wider := radius + _ROUNDING) >= 1:
            return None
        searches: list[Search | None]
        if radius >= SAME_SITE and cols is not None and len(rows) * _FEW_ROWS < len(cols):
            searches = [self.sites.search(wider, rows, cols)]
        elif radius >= SAME_SITE:
            searches = [_joined(self.sites, self.tenants, wider, rows, cols)]
        else:
            crowded = self._crowded
            few, many = rows[~crowded[rows]], rows[crowded[rows]]
            by_site: list[tuple[np.ndarray, np.ndarray | None]]
            if cols is None:
                many_cols, by_site = None, [(few, None), (many, few)]
            else:  # Most columns are of the few, and so are indexed only once.
                many_cols = cols[crowded[cols]]
                by_site = [(rows, cols[~crowded[cols]]), (few, many_cols)]
            searches = [self.sites.search(wider, *sides) for sides in by_site]
            searches.append(_joined(self.tenants, self.subdomains, wider, many, many_cols))
        # These give None only where a side is empty.
        return Refined(Several([search for search in searches if search]), self, radius)

    @cached_property
    def _site_bins(self) -> np.ndarray:
        return _bins(self.sites.keys)

    @cached_property
    def _crowded(self) -> np.ndarray:
        bins = self._site_bins & (1 << len(self.keys).bit_length()) - 1
        return (np.bincount(bins) > _CROWD)[bins]

    def _lesser_parts(self) -> list[tuple[SequenceSpace, float]]:
        """Each with the most that it counts."""
        return [(self.tenants, 1.0), (self.subdomains, SAME_SITE)]


def _edit_space(texts: Sequence[str]) -> SequenceSpace:
    return SequenceSpace(NormalizedEdit(), texts, normalized=True)


def _bins(texts: Sequence[str]) -> np.ndarray:
    """They only choose between two searches, so it is no harm if they collide."""
    return key_hashes(texts).view(np.int64)


def _joined(
    first: Space, second: Space, radius: float, rows: np.ndarray, cols: np.ndarray | None
) -> Search | None:
    """If both parts are within a radius, so are the two joined: the edits add up, and so do the
    lengths that allow them."""
    if not len(rows):
        return None
    positions = rows if cols is None else np.append(rows, cols)
    space = _edit_space(list(map(add, take(first.keys, positions), take(second.keys, positions))))
    ours, theirs = np.split(np.arange(len(positions), dtype=np.int32), [len(rows)])
    search = space.search(radius, ours, None if cols is None else theirs)
    return search and Renumbered(search, positions)
