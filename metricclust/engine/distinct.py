"""From rows to distinct keys with counts, in the order that the engines will use."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain, count
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust._core.items import paced
from metricclust._core.keys import (
    all_keys,
    as_keys,
    canonical_order,
    key_bytes,
    key_hashes,
    roughly_sorted,
)
from metricclust._core.packed import appended, compacted, rearranged, take
from metricclust._core.parallel import Mapper
from metricclust._core.tally import inverse, repeats, sample_of, total_by
from metricclust.metrics.protocol import Metric, is_built_in

_CHUNK = 20_000
# Small numbers are their own hashes. An odd factor carries them into the leading bits.
_SPREAD = 0x9E3779B97F4A7C15


class Deduped(NamedTuple):
    #: The distinct values by first arrival, and each value's place among them.
    values: Sequence[Any]
    places: np.ndarray
    #: Other objects are never hashed or compared, so they all count as distinct.
    keyed: bool
    #: Their `key_hashes`, if those were computed on the way.
    hashes: np.ndarray | None = None


def dedupe(values: Sequence[Any], compact: bool = False) -> Deduped:
    """With `compact`, many distinct texts come back as `PackedTexts`."""
    everyone, sample = np.arange(len(values)), sample_of(values)
    are_texts = set(map(type, sample)) == {str}
    if (compact := compact and are_texts) and not repeats(sample):
        values = compacted(values)
    if (keys := as_keys(values)) is None:
        return Deduped(values, everyone, False)
    if keys is not values:
        places = dedupe(keys).places
        return Deduped(take(values, np.unique(places, return_index=True)[1]), places, True)
    if len(values) < 64 or repeats(sample):
        place: dict[Any, int] = defaultdict(count().__next__)
        places = np.fromiter(map(place.__getitem__, paced(values)), np.int64, len(values))
        return Deduped(compacted(list(place)) if compact else list(place), places, True)
    # Few repeat, and sorting the hashes finds those at a fraction of the cost of a large dict.
    fixed = key_hashes(values) if are_texts else None
    order, tied = roughly_sorted(_own_hashes(values) if fixed is None else fixed)
    suspects, first, seen = np.sort(order[tied]), everyone.copy(), dict[Any, int]()
    first[suspects] = list(map(seen.setdefault, take(values, suspects), suspects.tolist()))
    if (new := first == everyone).all():
        return Deduped(values, everyone, True, fixed)
    distinct, places = rearranged(values, np.flatnonzero(new)), (np.cumsum(new) - 1)[first]
    return Deduped(distinct, places, True, None if fixed is None else fixed[new])


def _own_hashes(values: Sequence[Any]) -> np.ndarray:
    """Python's, which for anything but text are much quicker than the fixed ones."""
    return np.fromiter(map(hash, paced(values)), np.int64, len(values)).view(np.uint64) * _SPREAD


def apply(
    step: Callable[[Sequence[Any]], Sequence[Any]],
    values: Sequence[Any],
    position: Callable[[int], int] = int,
) -> Sequence[Any]:
    """Run a metric's step, and tell where in the input an item that it refuses stands."""
    try:
        return step(values)
    except ItemError as error:
        at = next((k for k, value in enumerate(values) if value is error.item), error.position)
        raise ItemError(error.item, error.reason, None if at is None else position(at)) from None


@attrs.frozen(eq=False)
class Distinct:
    #: The fitted metric.
    metric: Metric
    #: The rows.
    items: Sequence[Any]
    weights: np.ndarray
    keys: Sequence[Any]
    counts: np.ndarray
    #: For each row, the place of its key.
    of_row: np.ndarray
    keyed: bool
    #: Of the keys. They are always known in canonical order.
    hashes: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        items: list[Any],
        metric: Metric,
        weights: np.ndarray,
        fit: bool,
        remote: Mapper | None = None,
        threads: Mapper | None = None,
    ) -> "Distinct":
        """In order of first arrival. `threads` fold the items, and `remote` prepares the forms."""
        forms, form_of, keyed, hashes = _folded(items, metric, threads)
        counts = total_by(form_of, weights, len(forms))

        def first_row(form: int) -> int:
            return int(np.argmax(form_of == form))

        def learn(forms: Sequence[Any]) -> Sequence[Any]:
            nonlocal metric
            metric = metric.fit(forms, counts) if fit and len(forms) else metric
            if not len(forms) or type(metric).prepare is Metric.prepare:
                return forms
            if remote is None:
                return metric.prepare(forms)
            chunks = ((at, forms[at : at + _CHUNK]) for at in range(0, len(forms), _CHUNK))
            return list(chain.from_iterable(remote(partial(_prepare, metric), chunks)))

        try:
            keys = apply(learn, forms, first_row)
        except ItemError as error:  # The user knows the item, not its form.
            item = error.item if error.position is None else items[error.position]
            raise ItemError(item, error.reason, error.position) from None
        if len(form_of) != len(items) or len(keys) != len(forms):
            raise InputError("a metric's fold and prepare must give one value for each item")
        if keys is not forms:
            keys, key_of, keyed, hashes = dedupe(keys, is_built_in(metric))
            counts, form_of = total_by(key_of, counts, len(keys)), key_of[form_of]
        return cls(metric, items, weights, keys, counts, form_of, keyed, hashes)

    def examples(self, keys: np.ndarray) -> "Examples":
        """Those of the keys at these places."""
        return Examples(self.items, self.weights, self.of_row, keys, self.metric.counts_forms)

    def canonical(self) -> "Distinct":
        """In an order that the input's does not affect. Objects without keys keep theirs."""
        if not self.keyed:
            return self
        hashes = key_hashes(self.keys) if self.hashes is None else self.hashes
        order = canonical_order(self.keys, self.counts, hashes)
        return attrs.evolve(self, hashes=hashes).reordered(order)

    def reordered(self, order: np.ndarray) -> "Distinct":
        keys, of_row = rearranged(self.keys, order), inverse(order)[self.of_row]
        counts, hashes = self.counts[order], None if self.hashes is None else self.hashes[order]
        return attrs.evolve(self, keys=keys, counts=counts, of_row=of_row, hashes=hashes)


def _folded(items: list[Any], metric: Metric, threads: Mapper | None) -> Deduped:
    if threads is None or len(items) < _CHUNK:
        # A user's metric gets lists.
        return dedupe(apply(metric.fold, items), is_built_in(metric))
    step = min(-(-len(items) // threads.workers), 10 * _CHUNK)

    def fold(start: int) -> Deduped:
        return dedupe(apply(metric.fold, items[start : start + step], start.__add__))

    parts = list(threads(fold, range(0, len(items), step)))
    whole = dedupe([form for part in parts for form in part.values])
    of_parts = np.split(whole.places, np.cumsum([len(part.values) for part in parts]))
    places = [of_parts[k][part.places] for k, part in enumerate(parts)]
    return whole._replace(places=np.concatenate(places))


def _prepare(metric: Metric, chunk: tuple[int, Sequence[Any]]) -> Sequence[Any]:
    start, forms = chunk
    return apply(metric.prepare, forms, start.__add__)


def by_arrival(places: np.ndarray, n: int) -> np.ndarray:
    """The numbers below `n`, in the order in which they first appear."""
    first = np.full(n, len(places))
    np.minimum.at(first, places, np.arange(len(places)))
    is_first = np.zeros(len(places) + 1, bool)
    is_first[first] = True
    return np.concatenate([places[is_first[:-1]], np.flatnonzero(first == len(places))])


@attrs.frozen(eq=False, slots=False)
class Examples:
    """For each leader, an item as the user gave it: the commonest one with the leader's key."""

    items: Sequence[Any]
    weights: np.ndarray
    key_of_row: np.ndarray
    key_of_leader: np.ndarray
    #: The least item instead. Where only forms are counted, no item is known to be commonest.
    least: bool = False

    @classmethod
    def given(cls, items: Sequence[Any]) -> "Examples":
        each = np.arange(len(items))
        return cls(items, np.ones(len(items), np.int64), each, each)

    def only(self, leaders: np.ndarray) -> "Examples":
        some = attrs.evolve(self, key_of_leader=self.key_of_leader[leaders])
        vars(some)["_by_key"] = self._by_key  # It does not depend on the leaders.
        return some

    def grown(self, more: list[Any], order: np.ndarray) -> "Examples":
        """With those of more leaders, and then all in this order."""
        n = len(self.key_of_leader)
        old = Examples.given(self()) if len(self.items) > 1.1 * n else self  # Let go of the rows.
        keys = old.key_of_row.max(initial=-1) + 1 + np.arange(len(more))
        weights, of_row = (
            np.append(old.weights, np.ones_like(keys)),
            np.append(old.key_of_row, keys),
        )
        of_leader = np.append(old.key_of_leader, keys)[order]
        return Examples(appended(old.items, more), weights, of_row, of_leader, old.least)

    @cached_property
    def _by_key(self) -> tuple[np.ndarray, np.ndarray]:
        """Its first row, and whether it has more."""
        n_rows = np.bincount(self.key_of_row)
        first = np.full(len(n_rows), len(self.key_of_row))
        np.minimum.at(first, self.key_of_row, np.arange(len(self.key_of_row)))
        return first, n_rows > 1

    def __call__(self, leaders: Any = slice(None)) -> list[Any]:
        keys = self.key_of_leader[leaders]
        first, several = self._by_key
        examples, (shared,) = take(self.items, first[keys]), np.nonzero(several[keys])
        if not len(shared):
            return examples
        (rows,) = np.nonzero(np.isin(self.key_of_row, keys[shared], kind="table"))
        rows = rows[np.argsort(self.key_of_row[rows], kind="stable")]
        ends = (np.searchsorted(self.key_of_row[rows], keys[shared], s) for s in ("left", "right"))
        for k, start, stop in zip(shared.tolist(), *ends, strict=True):
            mine = rows[start:stop]
            spellings = take(self.items, mine)
            if self.least and set(map(type, spellings)) == {str}:
                examples[k] = min(spellings)
            elif all_keys(spellings):
                tally: Counter[Any] = Counter()
                for spelling, weight in zip(spellings, self.weights[mine].tolist(), strict=True):
                    tally[spelling] += weight
                most = max(tally.values())
                examples[k] = min((s for s in tally if tally[s] == most), key=key_bytes)
        return examples
