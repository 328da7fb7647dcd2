"""The Jaro-Winkler distance, as rapidfuzz computes it."""

from collections.abc import Sequence
from typing import Any

import attrs
from rapidfuzz import distance as scorers

from metricclust._core.items import lone_cell
from metricclust.metrics.custom import ScorerSpace
from metricclust.metrics.protocol import Metric, require_text
from metricclust.metrics.space import Space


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
        return ScorerSpace(self, keys, "JaroWinkler", "distance")
