"""`group_by`: the one query by which views count the values of a column."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust._core.tally import numbered, stable_order
from metricclust._core.texts import Coded, Texts, concatenated

# Parts are joined when they hold at least so many groups.
_LEAST_JOINED = 1 << 17


@attrs.frozen(eq=False, slots=False)
class Groups:
    """Rows by owner and value, such as by cluster and client. One flat table serves all owners, as
    there may be a million of them."""

    owners: np.ndarray
    values: Sequence[Any]
    counts: np.ndarray
    #: Seconds since 1970, or NaN.
    first: np.ndarray
    last: np.ndarray
    #: Otherwise the rarest were dropped, and counts are lower bounds.
    complete: bool = True

    @classmethod
    def of(
        cls,
        owners: np.ndarray,
        cells: Coded,
        weights: np.ndarray,
        seconds: np.ndarray | None = None,
    ) -> "Groups":
        """From rows. The values of `cells` are distinct texts."""
        return _grouped(owners, cells, weights, seconds, seconds)

    def __len__(self) -> int:
        return len(self.owners)

    def only(self, kept: np.ndarray) -> "Groups":
        columns = self.counts[kept], self.first[kept], self.last[kept]
        return Groups(self.owners[kept], Texts.of(self.values).take(kept), *columns, False)

    def heaviest(self, limit: int) -> "Groups":
        """Past the limit, the lighter half is dropped."""
        if len(self) <= limit:
            return self
        return self.only(np.sort(np.argsort(-self.counts, kind="stable")[: limit // 2]))

    def held_by(self, owner: int) -> np.ndarray:
        """Where this owner's groups stand."""
        order, owners = self._by_owner
        return order[owners.searchsorted(owner) : owners.searchsorted(owner + 1)]

    def ranked(self, owner: int, n: int | None = None) -> list[int]:
        """Where an owner's `n` commonest values stand. Ties are in alphabetical order."""
        own = self.held_by(owner)
        if n is not None and 0 < n < len(own):
            own = own[self.counts[own] >= np.partition(self.counts[own], -n)[-n]]
        spellings = (value if isinstance(value, str) else "" for value in self._at(own))
        keys = zip((-self.counts[own]).tolist(), spellings, own.tolist(), strict=True)
        return [at for *_, at in heapq.nsmallest(len(own) if n is None else n, keys)]

    def commonest(self, owner: int, n: int | None = None) -> list[tuple[Any, int]]:
        return self._pairs(np.array(self.ranked(owner, n), np.int64))

    def pairs_of(self, owner: int) -> list[tuple[Any, int]]:
        """An owner's values, with their counts."""
        return self._pairs(self.held_by(owner))

    def _pairs(self, places: np.ndarray) -> list[tuple[Any, int]]:
        return list(zip(self._at(places), self.counts[places].tolist(), strict=True))

    def _at(self, places: np.ndarray) -> Iterable[Any]:
        return map(self._listed.__getitem__, places.tolist())

    @cached_property
    def _listed(self) -> Sequence[Any]:
        return self.values.tolist() if isinstance(self.values, Texts) else self.values

    @cached_property
    def _by_owner(self) -> tuple[np.ndarray, np.ndarray]:
        order = stable_order(self.owners)
        return order, self.owners[order]


@attrs.define
class GroupBy:
    """Adds up the groups of many batches. `bound` keeps their memory within a limit."""

    bound: Callable[[Groups], Groups] = lambda groups: groups
    _parts: list[Groups] = attrs.Factory(list)

    def add(self, part: Groups) -> None:
        self._parts.append(part)
        # Joining goes through all that is there already, so it waits for as many more.
        if sum(map(len, self._parts[1:])) > max(len(self._parts[0]), _LEAST_JOINED):
            self.result()

    def result(self) -> Groups:
        parts = self._parts
        owners, counts, first, last = (
            np.concatenate([np.empty(0, kind), *(getattr(part, name) for part in parts)])
            for name, kind in [("owners", int), ("counts", int), ("first", float), ("last", float)]
        )
        cells = concatenated([Texts.of(part.values) for part in parts]).coded()
        joined = _grouped(owners, cells, counts, first, last)
        self._parts = [self.bound(attrs.evolve(joined, complete=all(p.complete for p in parts)))]
        return self._parts[0]


def extremes(
    places: np.ndarray, n: int, firsts: np.ndarray | None, lasts: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest time in each of `n` places; NaN where there is none."""
    first, last = np.full((2, n), np.nan)
    if firsts is not None and lasts is not None:
        np.fmin.at(first, places, firsts)
        np.fmax.at(last, places, lasts)
    return first, last


def _grouped(
    owners: np.ndarray,
    cells: Coded,
    weights: np.ndarray,
    firsts: np.ndarray | None,
    lasts: np.ndarray | None,
) -> Groups:
    base = max(len(cells.values), 1)
    keys, places = numbered(owners.astype(np.int64) * base + cells.codes)
    counts = np.bincount(places, weights, len(keys)).astype(np.int64)
    values = Texts.of(cells.values).take(keys % base)
    return Groups(keys // base, values, counts, *extremes(places, len(keys), firsts, lasts))
