"""A user's own distance as a `Metric`."""

import math
import os
import sys
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import attrs
import numpy as np
from rapidfuzz import distance as scorers
from rapidfuzz import process

from metricclust._core.errors import InputError, MetricError, show
from metricclust._core.items import Row, lone_cell
from metricclust._core.keys import is_key, one_nan
from metricclust.metrics.custom.compiled import CompiledSpace, as_numbers, is_compiled
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

_FAMILIES = (
    "Levenshtein DamerauLevenshtein Indel Hamming OSA LCSseq Jaro JaroWinkler Prefix Postfix"
)
# The python-Levenshtein functions that wrap one of rapidfuzz's.
_WRAPPERS = {"distance": "Levenshtein", "hamming": "Hamming"}


def metric(
    distance: Callable[[Any, Any], float],
    *,
    triangle: bool = False,
    batch: Callable[[list[Any], list[Any]], Any] | None = None,
    cutoff: Callable[[Any, Any, float], float] | None = None,
    resolution: float | None = None,
    encode: Callable[[Any], Any] | None = None,
    decode: Callable[[Any], Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> Metric:
    """Describe a distance function, so that it can be called less.

    A function of `numba.njit` runs inside compiled loops, and gets each item as a number or an
    array, unless it needs strings or tuples, or comes with `batch` or `cutoff`.

    Args:
        distance: Any `d(a, b)`.
        triangle: It obeys the triangle inequality, so distances may be pruned.
        batch: `batch(rows, cols)` gives the matrix of distances between two lists of items.
        cutoff: `cutoff(a, b, limit)` gives the distance if it is at most `limit`, and else more.
        resolution: The least difference between distances that counts; by default from the data.
        encode: Turns an item into plain data, so that a model can be saved or a cache used.
        decode: Its inverse, which only a saved model needs.
        cache: A file in which to keep the distances. A later job computes only those that it lacks.

    Examples:
        >>> gap = mc.metric(lambda a, b: abs(a - b), triangle=True)
        >>> mc.cluster([1, 2, 10], gap, height=3).labels.tolist()
        [0, 0, 1]
    """
    forms = {"batch": batch, "cutoff": cutoff, "encode": encode, "decode": decode}
    for name, function in {"metric": distance, **forms}.items():
        if not callable(function) and (function is not None or name == "metric"):
            raise InputError(f"{name} must be a function, not {show(function)}")
    if resolution is not None and not 0 < resolution < math.inf:
        raise InputError(f"resolution must be a number above 0, not {show(resolution)}")
    if (encode is None) != (decode is None) and (cache is None or encode is None):
        raise InputError("give both encode and decode, or a saved model could not be opened")
    path = None if cache is None else os.path.abspath(cache)
    scorer = None if resolution or path or any(forms.values()) else _find_scorer(distance)
    if scorer is not None:
        return Scorer(*scorer, triangle)
    kind = Compiled if is_compiled(distance) and batch is None and cutoff is None else Custom
    return kind(distance, triangle, batch, cutoff, resolution, encode, decode, path)


class _OwnKeys(Metric):
    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        if not any(issubclass(kind, set | frozenset | tuple) for kind in set(map(type, items))):
            return items
        frozen = (frozenset(item) if type(item) is set else item for item in items)
        return [one_nan(item) if is_key(item) else item for item in frozen]


@attrs.frozen(slots=False)
class Custom(_OwnKeys):
    function: Callable[[Any, Any], float]
    triangle: bool = False
    batch: Callable[[list[Any], list[Any]], Any] | None = None
    cutoff: Callable[[Any, Any, float], float] | None = None
    resolution: float | None = None
    encoder: Callable[[Any], Any] | None = None
    decoder: Callable[[Any], Any] | None = None
    cache_file: str | None = None

    def distance(self, a: Any, b: Any) -> float:
        return self.function(a, b)

    @property
    def origin(self) -> str | None:
        name = getattr(self.function, "__name__", "<lambda>")
        return None if name == "<lambda>" else f"{getattr(self.function, '__module__', '')}:{name}"

    def space(self, keys: Sequence[Any]) -> Space:
        return _CustomSpace(self, keys)

    def encode(self, value: Any) -> Any:
        return value if self.encoder is None else self.encoder(value)

    def decode(self, data: Any) -> Any:
        return data if self.decoder is None else self.decoder(data)


@attrs.frozen(slots=False)
class Compiled(Custom):
    """A function of `numba.njit`."""

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        items = list(map(lone_cell, items))
        return super().fold([as_numbers(it) if isinstance(it, Row) else it for it in items])

    def distance(self, a: Any, b: Any) -> float:
        return self.space([a, b]).one(0, 1)

    def space(self, keys: Sequence[Any]) -> Space:
        return CompiledSpace(self, keys, self.function)


class _CustomSpace(Space):
    metric: Custom
    costly = True

    def __init__(self, metric: Custom, keys: Sequence[Any]) -> None:
        super().__init__(metric, keys)
        self.batched = metric.batch is not None
        self.cuts_off = metric.cutoff is not None and metric.batch is None

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if self.batched and len(left):
            found, order = np.empty(len(left)), np.argsort(left, kind="stable")
            for run in np.split(order, np.flatnonzero(np.diff(left[order])) + 1):
                found[run] = self.block(left[run[:1]], right[run])[0]
            return found
        bounded = self.metric.cutoff
        if bounded is None or cutoff == math.inf:
            return self.call_each(self.metric.function, left, right)
        # "Anything above" may be infinite, which no distance is.
        found = self.call_each(lambda a, b: bounded(a, b, cutoff), left, right)
        return np.minimum(found, 2 * cutoff + 1)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if self.metric.batch is None:
            return super().block(rows, cols, cutoff)
        down, across = ([self.keys[at] for at in side.tolist()] for side in (rows, cols))
        try:
            block = np.asarray(self.metric.batch(down, across), np.float64)
        except Exception as error:
            every_pair = np.repeat(rows, len(cols)), np.tile(cols, len(rows))
            self.call_each(self.metric.function, *every_pair)  # It names the items, if it can.
            raise MetricError(
                f"the batch form failed on {show(down)} and {show(across)}: "
                f"{type(error).__name__}: {error}"
            ) from error
        if block.shape != (len(rows), len(cols)):
            raise MetricError(
                f"the batch form must give a {len(rows)} x {len(cols)} matrix for {len(rows)} "
                f"rows and {len(cols)} columns, not one of shape {block.shape}"
            )
        return block


def _find_scorer(function: Any) -> tuple[str, str] | None:
    for family in _FAMILIES.split():
        for kind in ("distance", "normalized_distance"):
            if function is getattr(getattr(scorers, family), kind):
                return family, kind
    for name, family in _WRAPPERS.items():
        if function is getattr(sys.modules.get("Levenshtein"), name, None):
            return family, "distance"
    return None


@attrs.frozen(slots=False)
class Scorer(_OwnKeys):
    """One of rapidfuzz's distances, held by name so that it can be pickled."""

    family: str
    kind: str
    triangle: bool = False

    @property
    def function(self) -> Any:
        return getattr(getattr(scorers, self.family), self.kind)

    @property
    def origin(self) -> str:
        return f"rapidfuzz.distance:{self.family}.{self.kind}"

    @property
    def integer(self) -> bool:  # type: ignore[override]
        return self.kind == "distance" and not self.family.startswith("Jaro")

    def distance(self, a: Any, b: Any) -> float:
        return self.function(a, b)

    def space(self, keys: Sequence[Any]) -> Space:
        from metricclust.metrics.edit.sequences import SequenceSpace

        if not all(isinstance(key, str) for key in keys):
            return Space(self, keys)
        if (self.family, self.kind) == ("Levenshtein", "distance"):
            return SequenceSpace(self, keys)
        return ScorerSpace(self, keys, self.family, self.kind)


class ScorerSpace(Space):
    """Strings under one of rapidfuzz's distances, held by name so that it can be pickled."""

    batched = True

    def __init__(self, metric: Metric, keys: Sequence[Any], family: str, kind: str) -> None:
        super().__init__(metric, keys)
        self.texts, self._scorer = (
            np.fromiter(keys, object, len(keys)),
            attrgetter(f"{family}.{kind}"),
        )
        self.bound = 2 * max(map(len, keys), default=0) if metric.integer else 1

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        ends = self.texts[left], self.texts[right]
        return process.cpdist(*ends, scorer=self._scorer(scorers), dtype=np.float64)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        ends = self.texts[rows], self.texts[cols]
        return process.cdist(*ends, scorer=self._scorer(scorers), dtype=np.float64)
