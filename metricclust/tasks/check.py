"""Searching a sample for proof that a distance is no metric.

Every triple of a group can be tested from the group's pairs, so the calls go to a few groups: a
fair one, the simplest items (where normalised distances tend to break), and neighbourhoods (where
the triangle inequality is tightest). A sample that is small enough is one group.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust import auto
from metricclust._core.errors import InputError, MetricError, show
from metricclust._core.keys import all_keys, as_keys, canonical_order, key_bytes
from metricclust._core.packed import take
from metricclust._core.wording import argument
from metricclust.distributed.runtime import Runtime, supplied
from metricclust.engine.distances import is_distance
from metricclust.engine.distinct import Distinct
from metricclust.io.files import Files
from metricclust.metrics.protocol import Metric

#: Differences below this share of the distances at hand are rounding, even in float32.
ROUNDING = 1e-6
_CALLS, _CHEAP_CALLS = 20_000, 500_000
_LARGEST_GROUP = 1_000  # Testing its triples takes cubic time.
_PIVOTS = 16
_SHOWN = 3

_TITLES = {
    "value": "Not a distance",
    "identity": "An item is not at distance 0 from itself",
    "symmetry": "Not symmetric",
    "triangle": "The triangle inequality is broken",
    "batch": "The batch or cutoff form disagrees with the plain one",
}


@attrs.frozen
class Violation:
    """Items that show a fault. For "triangle" they are (a, b, c): d(a, c) > d(a, b) + d(b, c)."""

    #: "value", "identity", "symmetry", "triangle" or "batch".
    kind: str
    items: tuple[Any, ...]
    #: The distances that show it, with the items called a, b and c.
    detail: str

    def __str__(self) -> str:
        named = [f"    {name} = {show(it)}" for name, it in zip("abc", self.items, strict=False)]
        return "\n".join([f"  {self.detail}", *named])


@attrs.frozen(repr=False)
class MetricCheck:
    """What `check_metric` found. Print it for a report."""

    #: The worst few of each kind.
    violations: list[Violation]
    #: Distinct items in the sample, and how many of them were tested.
    n_items: int
    n_tested: int
    n_distances: int
    #: Every pair and triple of the sample was tested.
    exhaustive: bool
    #: Height -> the share of pairs beyond it that pivots rule out. Empty if it cannot be told.
    pruning: dict[float, float]

    @property
    def ok(self) -> bool:
        return not self.violations

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        count = self.n_items if self.exhaustive else f"{self.n_tested:,} of {self.n_items:,}"
        scope = f"{count} distinct item{'s' * (self.n_items != 1)} ({self.n_distances:,} distances)"
        if not self.ok:
            return "\n".join([f"Not a metric, as tested on {scope}.", *self._faults()])
        verdict = "No violation in any pair or triple of" if self.exhaustive else "No violation in"
        return "\n".join([f"{verdict} {scope}.", *self._outlook()])

    def _faults(self) -> Iterator[str]:
        kinds = {violation.kind for violation in self.violations}
        for kind in filter(kinds.__contains__, _TITLES):
            yield f"\n{_TITLES[kind]}:"
            yield from (str(it) for it in self.violations if it.kind == kind)
        if kinds == {"triangle"}:
            yield "\nIt can still cluster, without pruning: do not declare the triangle inequality."
        else:
            yield "\nMend this before you cluster with it."

    def _outlook(self) -> Iterator[str]:
        if self.n_items < 3:
            yield "That is too few to test the triangle inequality."
            return
        yield "That is evidence, not proof: other items may still break it."
        if self.pruning:
            yield f"\nPruning: of the pairs beyond a height, {_PIVOTS} pivots rule out"
            for height, share in self.pruning.items():
                outlook = "good" if share >= 0.9 else "fair" if share >= 0.5 else "poor"
                yield f"  {math.floor(share * 1000) / 10:5.1f}% at height {height:g} ({outlook})"


def check_metric(
    metric: Any, sample: Iterable[Any] | Files, *, max_distances: int | None = None
) -> MetricCheck:
    """Search a sample for violations of identity, symmetry and the triangle inequality.

    The search ends with the first group of items that shows one. Different items at distance 0
    are no violation.

    Args:
        metric: A name, a `Metric` or a plain `d(a, b)`.
        sample: A collection, or files from `read`.
        max_distances: The most distances to compute: by default 20,000, or 500,000 for a built-in
            metric or one of rapidfuzz.

    Returns:
        A result with `ok`, the worst `violations`, and by height the share of pairs that `pruning`
            would rule out. Print it for a report.

    Examples:
        >>> check = mc.check_metric(lambda a, b: (a - b) ** 2, [0, 1, 2])
        >>> check.ok, check.violations[0].kind
        (False, 'triangle')
    """
    if max_distances is not None and not max_distances >= 100:
        name = argument("max_distances")
        raise InputError(f"{name} must be at least 100, not {show(max_distances)}")
    sample = auto.rereadable(sample)
    sample, metric, _ = supplied(sample, auto.choose(metric, sample).metric, means=True)
    with Runtime(max_memory=math.inf).rows(sample, None, metric) as rows:
        fitted, keys, items = _distinct(metric, rows.items)
    search = _Search(fitted, keys, items, max_distances)
    pruning = search.run()
    return MetricCheck(
        violations=search.violations,
        n_items=len(keys),
        n_tested=len(search.tested),
        n_distances=search.spent,
        exhaustive=search.exhaustive and len(search.tested) == len(keys),
        pruning={} if search.violations else pruning,
    )


def _distinct(metric: Metric, items: list[Any]) -> tuple[Metric, list[Any], list[Any]]:
    """The fitted metric, the distinct keys in a fair and fixed order, and an item for each."""
    if not items:
        raise InputError("the sample is empty")
    distinct = Distinct.of(items, metric, np.ones(len(items), np.int64), fit=True)
    keys = distinct.keys
    if (plain := as_keys(keys)) is not None:
        order = canonical_order(plain, np.ones(len(keys), np.int64))
    else:
        order = np.random.RandomState(0).permutation(len(keys))
    first_rows = np.unique(distinct.of_row, return_index=True)[1]
    return distinct.metric, take(keys, order), take(items, first_rows[order])


class _Fault(Exception):
    """The metric gave no distance, so the search cannot go on."""


class _Search:
    def __init__(
        self, metric: Metric, keys: Sequence[Any], items: Sequence[Any], budget: int | None
    ) -> None:
        self.metric, self.keys, self.items = metric, keys, items
        self.space = metric.space(keys)
        cheap = self.space.batched and not self.space.costly
        self.budget = int(budget or (_CHEAP_CALLS if cheap else _CALLS))
        self.spent = 0
        self.exhaustive = len(keys) ** 2 <= min(
            self.budget - self._spot_checks(), _LARGEST_GROUP**2
        )
        self.tested: set[int] = set()
        self.violations: list[Violation] = []

    def run(self) -> dict[float, float]:
        """Fill in `violations`, and return how well pivots prune."""
        count = len(self.keys)
        fair = np.arange(count if self.exhaustive else min(count, _fits(self.budget * 0.4)))
        try:
            if count > 40 and self.budget >= 5_000 and not self.exhaustive:
                self._test(fair[:12])  # A gross fault should cost few calls.
            if self.violations:
                return {}
            matrix = self._test(fair)
            self._compare_forms(matrix)
            for group in () if self.exhaustive else self._likely_groups():
                if self.violations:
                    break
                self._test(group)
        except _Fault:
            return {}
        return _pruning(matrix, self.metric.integer)

    def _likely_groups(self) -> Iterator[np.ndarray]:
        count = len(self.keys)
        if all_keys(self.keys):
            lengths = [len(key_bytes(key)) for key in self.keys]
            yield np.argsort(lengths, kind="stable")[: _fits(self.budget * 0.15)]
        size, pool = _fits(self.budget * 0.02), np.arange(min(count, self.budget // 20))
        for centre in pool:
            if self.spent + len(pool) + _cost(size) > self.budget:
                return
            around = self._measure(np.full(len(pool), centre), pool)
            yield np.argsort(around, kind="stable")[:size]

    def _test(self, group: np.ndarray) -> np.ndarray:
        """Note the group's violations, and return its matrix."""
        self.tested.update(group.tolist())
        size = len(group)
        own = self._measure(group, group)
        left, right = np.triu_indices(size, 1)
        d = np.zeros((size, size))
        d[left, right] = d[right, left] = self._measure(group[left], group[right])
        floor = ROUNDING * float(np.median(d[left, right])) if size > 1 else ROUNDING
        for at in _worst(own, floor):
            self._note("identity", [group[at]], f"d(a, a) = {own[at]:.7g}")

        if not self.exhaustive:  # Turn round only the pairs that are next to each other.
            left, right = np.arange(size - 1), np.arange(1, size)
        there, back = d[left, right], self._measure(group[right], group[left])
        for at in _worst(abs(there - back), floor + ROUNDING * there):
            detail = f"d(a, b) = {there[at]:.7g}, but d(b, a) = {back[at]:.7g}"
            self._note("symmetry", [group[left[at]], group[right[at]]], detail)

        if not any(violation.kind == "symmetry" for violation in self.violations):
            self._test_triangles(group, d, floor)
        return d

    def _test_triangles(self, group: np.ndarray, d: np.ndarray, floor: float) -> None:
        detour = d.copy()
        for via in d:
            np.minimum(detour, via[:, None] + via, out=detour)
        excess = np.triu(np.where(d - detour > floor + ROUNDING * d, d - detour, 0))
        for _ in range(_SHOWN):
            if not excess.any():
                break
            a, c = divmod(int(excess.argmax()), len(d))
            excess[[a, c]] = excess[:, [a, c]] = 0  # The next example is of other items.
            b = int(np.argmin(d[a] + d[c]))
            detail = (
                f"d(a, c) = {d[a, c]:.7g}, but d(a, b) + d(b, c) = {d[a, b]:.7g} + {d[b, c]:.7g}"
            )
            self._note("triangle", group[[a, b, c]], detail)

    def _spot_checks(self) -> int:
        return 2 * min(50, self.budget // 50) if self.space.batched or self.space.cuts_off else 0

    def _compare_forms(self, d: np.ndarray) -> None:
        """Hold the faster forms to `distance` on a few pairs, with the cutoff at its tightest."""
        for a in range(min(self._spot_checks() // 2, len(d) - 1)):
            pair = np.array([a], np.int32), np.array([a + 1], np.int32)
            plain = self._call(a, a + 1)
            cut = self._fast(*pair, cutoff=float(d[a, a + 1]))[0]
            for fast in (d[a, a + 1], cut):
                if not math.isclose(plain, fast, rel_tol=ROUNDING, abs_tol=ROUNDING * d.max()):
                    detail = f"d(a, b) = {plain:.7g}, but the faster form gives {fast:.7g}"
                    return self._note("batch", [a, a + 1], detail)

    def _measure(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if not self.space.batched:
            return np.array(list(map(self._call, left.tolist(), right.tolist())), np.float64)
        found = self._fast(left.astype(np.int32), right.astype(np.int32))
        for at in np.flatnonzero(~is_distance(self.space, found))[:1]:
            raise self._fault(left[at], right[at], f"d(a, b) = {found[at]}")
        return np.maximum(found, 0)

    def _fast(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        self.spent += len(left)
        try:
            return np.asarray(self.space.pairs(left, right, cutoff), np.float64)
        except MetricError as error:
            self.violations.append(Violation("value", error.items, str(error)))
            raise _Fault from error

    def _call(self, a: int, b: int) -> float:
        self.spent += 1
        try:
            value = float(self.metric.distance(self.keys[a], self.keys[b]))
        except Exception as error:
            raise self._fault(a, b, f"d(a, b) failed with {show(error)}") from error
        if not (0 <= value < math.inf or is_distance(self.space, np.array(value))):
            raise self._fault(a, b, f"d(a, b) = {value}")
        return max(value, 0.0)

    def _fault(self, a: int, b: int, detail: str) -> _Fault:
        self._note("value", [a, b], detail)
        return _Fault()

    def _note(self, kind: str, positions: Iterable[int], detail: str) -> None:
        self.violations.append(Violation(kind, tuple(self.items[at] for at in positions), detail))


def _cost(size: int) -> int:
    """The distances that testing a group takes, when only some pairs are turned round."""
    return size * (size + 3) // 2


def _fits(calls: float) -> int:
    """The largest group that costs no more than `calls`."""
    return min(max(3, int((math.sqrt(9 + 8 * calls) - 3) / 2)), _LARGEST_GROUP)


def _worst(excess: np.ndarray, allowed: float | np.ndarray) -> list[int]:
    over = np.flatnonzero(excess > allowed)
    return over[np.argsort(-excess[over], kind="stable")[:_SHOWN]].tolist()


def _pruning(d: np.ndarray, integer: bool) -> dict[float, float]:
    """Use the first items as pivots for the rest, at a few shares of the median distance."""
    if len(d) < 2 * _PIVOTS:
        return {}
    rest = d[_PIVOTS:, _PIVOTS:]
    lower = np.zeros_like(rest)
    for to_pivot in d[:_PIVOTS, _PIVOTS:]:
        np.maximum(lower, abs(to_pivot[:, None] - to_pivot), out=lower)
    whole = integer or bool((d == np.round(d)).all())
    heights = [float(np.median(rest)) * share for share in (0.1, 0.25, 0.5)]
    heights = [float(max(1, round(it))) if whole else float(f"{it:.2g}") for it in heights]
    return {it: float((lower[rest > it] > it).mean()) for it in heights if (rest > it).any()}
