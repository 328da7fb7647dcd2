"""`match`: for each item, the nearest entry of a watchlist."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, ItemError
from metricclust._core.items import as_items
from metricclust.engine.distances import positions
from metricclust.engine.distinct import Distinct, apply, dedupe, take
from metricclust.engine.leaders import with_rounding
from metricclust.engine.pairs import close_pairs
from metricclust.engine.settings import distance_argument
from metricclust.metrics import resolve
from metricclust.metrics.dns import DNS
from metricclust.metrics.dns.imitation import Brands
from metricclust.metrics.edit.metric import Edit
from metricclust.metrics.protocol import Metric
from metricclust.runtime import Runtime

#: The reasons under any metric; `dns` has more telling ones.
SAME, SIMILAR = "same", "similar"

#: Positions of items, positions of entries, and their distances.
_Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


@attrs.frozen(eq=False, repr=False)
class Matches:
    """The result of `match`. Each field has one value for each item, in input order."""

    #: The nearest entry as the watchlist has it, or None.
    entries: list[Any]
    #: Its position in the watchlist, or -1.
    indices: np.ndarray
    #: The distance to it, or NaN.
    distances: np.ndarray
    #: Why the item is a hit, or None.
    reasons: list[str | None]

    @property
    def hits(self) -> np.ndarray:
        """The positions of the items that have an entry, nearest first."""
        found = np.flatnonzero(self.indices >= 0)
        return found[np.argsort(self.distances[found], kind="stable")]

    def __repr__(self) -> str:
        return f"<Matches: {len(self.hits):,} of {len(self.indices):,} items hit>"


def match(
    watchlist: Iterable[Any],
    items: Iterable[Any],
    metric: Any = "normalized-edit",
    *,
    within: float | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Matches:
    """For each item, the nearest entry of the watchlist; the earliest one on a tie.

    metric: a built-in metric's name, a `Metric`, or any `d(a, b)`.
    within: the largest distance of a hit; by default, the metric's default height. Under `dns`
        the default is every imitation of an entry, however far: a typo, a confusable character,
        another suffix or the brand contained. There, the entries' own domains are never hits.
    workers, progress: as for `cluster`.
    """
    metric, runtime = resolve(metric), Runtime(workers, progress)
    if within is not None:
        within = distance_argument("within", within)
    try:
        entries = as_items(watchlist)
        apply(metric.fold, entries)
    except ItemError as error:
        raise InputError(f"in the watchlist, {error}") from None
    rows = as_items(items)
    if isinstance(metric, DNS):
        indices, distances, reasons = _match_hosts(entries, rows, metric, within, runtime)
    else:
        indices, distances = _match_any(entries, rows, metric, within, runtime)
        reasons = [SAME if d == 0 else SIMILAR if d > 0 else None for d in distances.tolist()]
    return Matches(take([*entries, None], indices), indices, distances, reasons)


def _match_any(
    entries: list[Any], rows: list[Any], metric: Metric, within: float | None, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray]:
    within = metric.default_height if within is None else within
    if within is None:
        raise InputError(
            f"the metric {metric.name!r} has no default distance: give one with `within`"
        )
    # A metric that learns from its data sees both lists.
    both = Distinct.of([*rows, *entries], metric, np.ones(len(rows) + len(entries)), fit=True)
    key_of_row, key_of_entry = np.split(both.of_row, [len(rows)])
    keys = both.keys[: key_of_row.max(initial=-1) + 1]
    pairs = _close(both.metric, keys, take(both.keys, key_of_entry), within, runtime)
    indices, distances = _nearest(pairs, len(keys))
    return indices[key_of_row], distances[key_of_row]


def _match_hosts(
    entries: list[Any], rows: list[Any], metric: DNS, within: float | None, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray, list[str | None]]:
    watched = metric.fold(entries)
    hosts, host_of_row, _ = dedupe(apply(metric.fold, rows))
    brands = Brands(metric, watched)
    if within is None:
        pairs = _imitations(metric, hosts, watched, brands, runtime)
    else:
        pairs = _close(metric, metric.prepare(hosts), metric.prepare(watched), within, runtime)
    indices, distances = _nearest(pairs, len(hosts))
    reasons: list[str | None] = [None] * len(hosts)
    for at in np.flatnonzero(indices >= 0).tolist():
        if brands.own(hosts[at]):
            indices[at], distances[at] = -1, np.nan
        else:
            reasons[at] = brands.reason(hosts[at], indices[at]) or SIMILAR
    return indices[host_of_row], distances[host_of_row], take(reasons, host_of_row)


def _imitations(
    metric: DNS, hosts: Sequence[str], watched: list[str], brands: Brands, runtime: Runtime
) -> Iterator[_Pairs]:
    def two_edits(words: list[str], looks: list[str]) -> Iterator[tuple[int, int]]:
        for word, look, _ in _close(Edit(), words, looks, 2, runtime):
            yield from zip(word.tolist(), look.tolist(), strict=True)

    if found := list(brands.imitated(hosts, two_edits)):
        distances = [metric(hosts[host], watched[entry]) for host, entry in found]
        left, right = np.array(found).T
        yield left, right, np.array(distances)


def _close(
    metric: Metric, keys: Sequence[Any], watched: Sequence[Any], within: float, runtime: Runtime
) -> Iterator[_Pairs]:
    if len(keys) and len(watched):
        distances = runtime.distances(metric.space([*keys, *watched]))
        sides = positions(len(keys)), positions(len(watched), len(keys))
        for found in close_pairs(distances, with_rounding(within), *sides):
            yield found.left, found.right - len(keys), found.distance


def _nearest(batches: Iterable[_Pairs], count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `count` items, the least (distance, entry) of its pairs; else -1 and NaN."""
    entries, distances = np.full(count, -1), np.full(count, np.inf)
    for item, entry, distance in batches:
        order = np.lexsort((entry, distance, item))
        best = order[np.diff(item[order], prepend=-1) != 0]
        item, entry, distance = item[best], entry[best], distance[best]
        held = distances[item]
        better = (distance < held) | ((distance == held) & (entry < entries[item]))
        entries[item[better]], distances[item[better]] = entry[better], distance[better]
    return entries, np.where(entries < 0, np.nan, distances)
