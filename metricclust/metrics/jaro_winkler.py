"""The Jaro-Winkler distance, as rapidfuzz computes it, and a search for its close pairs.

With m matching symbols, Jaro's similarity is at most (m / |a| + m / |b| + 1) / 3, and a common
start of p symbols, up to 4, takes p tenths off the distance. So a close pair needs a least m, and
signatures show which pairs lack too many symbols for that.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from rapidfuzz import distance as scorers

from metricclust._core.items import lone_cell
from metricclust._core.jit import helper, in_place, lowest_bit, popcount, spared
from metricclust.metrics.custom import ScorerSpace
from metricclust.metrics.edit.packing import by_length, pack
from metricclust.metrics.edit.signatures import LANES, Signed, passing, signed
from metricclust.metrics.protocol import Metric, require_text
from metricclust.metrics.space import Found, Refined, Search, Space

_LONGEST_START, _PER_SYMBOL = 4, 0.1
#: Beyond this radius, the signatures rule out too few pairs.
_WIDEST = 0.15
_PAIRS_PER_TASK = 1 << 22


@attrs.frozen
class JaroWinkler(Metric):
    """1 − the Jaro-Winkler similarity of two strings. It is no true metric.

    Examples:
        >>> round(mc.metrics.JaroWinkler()("martha", "marhta"), 3)
        0.039
    """

    name = "jaro-winkler"
    takes = "text"
    default_height = 0.1

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        require_text(texts := list(map(lone_cell, items)), self.name)
        return texts

    def distance(self, a: str, b: str) -> float:
        return scorers.JaroWinkler.distance(a, b)

    def space(self, keys: Sequence[Any]) -> Space:
        return _JaroWinklerSpace(self, keys, "JaroWinkler", "distance")


class _JaroWinklerSpace(ScorerSpace):
    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        n_pairs = len(rows) * len(rows if cols is None else cols)
        if radius > _WIDEST or not n_pairs or spared(_sift, 2e-8 * n_pairs):
            return None
        codes, offsets = self._packed
        targets = signed(by_length(codes, offsets, rows if cols is None else cols))
        queries = targets if cols is None else signed(by_length(codes, offsets, rows), targets)
        return Refined(_Sieve(queries, targets, cols is None, radius), self, radius)

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray]:
        return (packed := pack(self.keys)).codes, packed.offsets()


@attrs.frozen(eq=False)
class _Sieve:
    queries: Signed
    targets: Signed
    among: bool
    radius: float

    @property
    def tasks(self) -> list[tuple[int, int]]:
        n, step = len(self.queries.positions), _PAIRS_PER_TASK // len(self.targets.positions) + 1
        return [(start, min(start + step, n)) for start in range(0, n, step)]

    def __call__(self, task: tuple[int, int]) -> Found:
        out = np.empty((2, (task[1] - task[0]) * len(self.targets.positions)), np.int32)
        count = _sift(self.queries, self.targets, self.among, self.radius, *task, out)
        return Found(out[0, :count], out[1, :count], np.zeros(count), 0)


@in_place
def _sift(
    queries: Signed,
    targets: Signed,
    among: bool,
    radius: float,
    start: int,
    stop: int,
    out: np.ndarray,
) -> int:
    """Write the pairs that may be within the radius to `out`. Returns their number."""
    count = 0
    for i in range(start, stop):
        begin, mine = queries.offsets[i], queries.signatures[i]
        length = queries.offsets[i + 1] - begin
        for group in range(len(targets.length)):
            other, end = targets.length[group], targets.first[group + 1]
            least = _fewest_matches(length, other, radius, _LONGEST_START)
            first = max(targets.first[group], i + 1 if among else 0)
            for at in range(first, end if least <= min(length, other) else 0, LANES):
                hits = passing(targets.signatures, at, mine, length - least, other - least)
                hits &= (1 << min(end - at, LANES)) - 1
                while hits:
                    j, same = at + lowest_bit(hits), 0
                    hits &= hits - 1
                    while same < min(_LONGEST_START, length, other) and (
                        queries.codes[begin + same] == targets.codes[targets.offsets[j] + same]
                    ):
                        same += 1
                    theirs = targets.signatures[j]
                    most = min(length - popcount(mine & ~theirs), other - popcount(theirs & ~mine))
                    out[0, count], out[1, count] = queries.positions[i], targets.positions[j]
                    count += most >= _fewest_matches(length, other, radius, same)
    return count


@helper
def _fewest_matches(length: int, other: int, radius: float, common_start: int) -> int:
    needed = 2 - 3 * radius / (1 - _PER_SYMBOL * common_start)
    return math.ceil(needed * length * other / max(length + other, 1) - 1e-6)
