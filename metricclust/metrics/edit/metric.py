"""Edit distances on strings, or on sequences of tokens."""

from collections.abc import Sequence
from operator import countOf
from typing import Any, cast

import attrs
import numpy as np
from rapidfuzz import distance as scorers

from metricclust._core.errors import InputError, ItemError, show
from metricclust._core.items import lone_cell, paced
from metricclust._core.keys import one_nan
from metricclust.metrics.capabilities import Bulk
from metricclust.metrics.edit.sequences import SequenceSpace, VariantSpace, intern, normalize
from metricclust.metrics.patterns import shared_parts, shared_parts_of_each
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

# Two such sequences take over a second, which nothing can interrupt.
_LONGEST_SWAPPED = 20_000


class _OnSequences(Metric):
    takes = "sequence"
    triangle = True
    integer = True
    scorer = "Levenshtein"

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        if countOf(map(type, paced(items)), str) == len(items):
            return items
        return [
            str(item) if isinstance(item, str) else self._tokens(item)
            for item in map(lone_cell, items)
        ]

    def _tokens(self, item: Any) -> tuple[Any, ...]:
        if isinstance(item, Sequence | np.ndarray):
            tokens = tuple(item.tolist() if isinstance(item, np.ndarray) else item)
            try:
                hash(tokens)
            except TypeError:
                pass
            else:
                return one_nan(tokens)
        raise ItemError(item, f"is no string or sequence of tokens, which {self.name!r} needs")

    def distance(self, a: Any, b: Any) -> float:
        if not (isinstance(a, str) and isinstance(b, str)):
            a, b = intern([a, b])
        return getattr(scorers, self.scorer).distance(a, b)

    def pattern(self, keys: Sequence[Any], counts: np.ndarray) -> str | None:
        return shared_parts(keys, counts) if all(isinstance(key, str) for key in keys) else None

    def patterns(
        self, keys: Sequence[Any], counts: np.ndarray, bounds: np.ndarray
    ) -> Sequence[str | None]:
        if type(self).pattern is _OnSequences.pattern and set(map(type, keys)) == {str}:
            return shared_parts_of_each(keys, counts, bounds)
        return Bulk.patterns(cast(Bulk, self), keys, counts, bounds)


@attrs.frozen
class Edit(_OnSequences):
    """Levenshtein distance: the fewest insertions, deletions and substitutions.

    Examples:
        >>> mc.metrics.Edit()("kitten", "sitting")
        3
    """

    name = "edit"

    def space(self, keys: Sequence[Any]) -> Space:
        return SequenceSpace(self, keys)


@attrs.frozen
class NormalizedEdit(_OnSequences):
    """Levenshtein distance d scaled to [0, 1] as 2d / (|a| + |b| + d).

    The default height, 0.2, is one edit in five symbols or two in nine.

    Examples:
        >>> float(mc.metrics.NormalizedEdit()("color", "colour"))
        0.166...
    """

    name = "normalized-edit"
    integer = False
    default_height = 0.2

    def distance(self, a: Any, b: Any) -> float:
        return float(normalize(super().distance(a, b), len(a) + len(b)))

    def space(self, keys: Sequence[Any]) -> Space:
        return SequenceSpace(self, keys, normalized=True)


@attrs.frozen
class Damerau(_OnSequences):
    """Unrestricted Damerau-Levenshtein distance: swapping two neighbours is one edit too.

    Examples:
        >>> mc.metrics.Damerau()("form", "from")
        1
    """

    name = "damerau"
    scorer = "DamerauLevenshtein"

    def space(self, keys: Sequence[Any]) -> Space:
        space = VariantSpace(self, keys, self.scorer, stretch=2)
        if len(long := np.flatnonzero(space.lengths > _LONGEST_SWAPPED)) > 1:
            raise InputError(
                f"{show(keys[long[0]])} and {show(keys[long[1]])} are too long to compare by "
                f"'damerau', whose limit is {_LONGEST_SWAPPED:,} symbols; use 'edit'"
            )
        return space


@attrs.frozen
class Indel(_OnSequences):
    """The fewest insertions and deletions; a substitution is one of each.

    Examples:
        >>> mc.metrics.Indel()("cat", "cut")
        2
    """

    name = "indel"
    scorer = "Indel"

    def space(self, keys: Sequence[Any]) -> Space:
        return VariantSpace(self, keys, self.scorer, stretch=1)
