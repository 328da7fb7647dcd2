"""Many `dns` distances at once, from the edit distances of the names' parts."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from metricclust.metrics.dns.spelling import DNS, NEAREST, SAME_SITE
from metricclust.metrics.edit import NormalizedEdit
from metricclust.metrics.protocol import Refined, Search, Space
from metricclust.metrics.sequences import SequenceSpace

_ROUNDING = 1e-9


class DNSSpace(Space):
    batched = True
    bound = 1.0

    def __init__(self, metric: DNS, keys: Sequence[str]) -> None:
        super().__init__(metric, keys)
        self.sites, self.tenants, self.subdomains = map(_edit_space, metric.compared(keys))
        self.hosted = np.fromiter(map(bool, self.tenants.keys), bool, len(keys))
        self.nested = np.fromiter(map(bool, self.subdomains.keys), bool, len(keys))
        # The first position of each key, as a space may hold a key twice.
        first: dict[str, int] = {}
        self.same = np.fromiter(map(first.setdefault, keys, range(len(keys))), np.int32, len(keys))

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
        # If each part is within the radius, so are the parts joined: the edits add up, and so
        # do the lengths that allow them. One index over the joined parts misses nothing.
        parts = [self.sites, self.tenants, *([self.subdomains] if radius < SAME_SITE else [])]
        joined = list(map("".join, zip(*(part.keys for part in parts), strict=True)))
        candidates = _edit_space(joined).search(radius + _ROUNDING, rows, cols)
        return None if candidates is None else Refined(candidates, self, radius)

    def _lesser_parts(self) -> list[tuple[Space, np.ndarray, float]]:
        """Each with the keys that have it, and the most that it counts."""
        return [(self.tenants, self.hosted, 1.0), (self.subdomains, self.nested, SAME_SITE)]


def _edit_space(texts: list[str]) -> Space:
    return SequenceSpace(NormalizedEdit(), texts, normalized=True)
