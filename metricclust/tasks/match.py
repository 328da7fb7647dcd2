"""`match`: for each item, the nearest entry of a watchlist."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust import auto
from metricclust._core.errors import InputError, ItemError, show
from metricclust._core.items import as_items
from metricclust._core.keys import as_keys
from metricclust._core.packed import take
from metricclust._core.tally import repeats, sample_of
from metricclust._core.wording import argument
from metricclust.distributed.partitions import is_partitioned
from metricclust.distributed.runtime import Runtime
from metricclust.engine.distances import positions
from metricclust.engine.distinct import Distinct, apply, dedupe
from metricclust.engine.search.pairs import close_pairs, with_rounding
from metricclust.engine.settings import distance_argument
from metricclust.io.files import Files
from metricclust.io.schema import Schema
from metricclust.metrics.capabilities import Matching, Pairs, Watchlist, display, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.report.matches import Matches
from metricclust.rows.counted import count
from metricclust.rows.inputs import Input
from metricclust.rows.protocol import Rows
from metricclust.rows.selection import JOINED

#: The reasons under any metric; one with its own watchlist has more informative ones.
SAME, SIMILAR = "same", "similar"

#: For each item: its entry or -1, the distance to that, and the reason.
_Hits = tuple[np.ndarray, np.ndarray, list[str | None]]


def match(
    watchlist: Iterable[Any] | Files,
    items: Iterable[Any] | Files,
    metric: Any = "auto",
    *,
    within: float | None = None,
    reasons: Iterable[str] | str = (),
    workers: int | None = None,
    progress: bool = False,
) -> Matches:
    """For each item, the nearest entry of a watchlist; the earliest one on a tie.

    Args:
        watchlist: A collection, or files from `read`, whose entries are their distinct items.
        items: A collection, or files.
        metric: As for `cluster`; "auto" goes by the watchlist.
        within: The largest distance of a hit; by default, the metric's default height. Under `dns`
            the default is every imitation of an entry, however far: a typo, a confusable character,
            another suffix or the brand contained. There, the entries' own domains are never hits.
        reasons: Keep only the hits with these reasons. One word of each is enough, as in "typo".
        workers: As for `cluster`, and so is `progress`.

    Returns:
        For each item: the `entries` that are nearest or None, their `indices`, the `distances`, the
            `reasons`, and what a name in punycode reads as (`decoded`).

    Examples:
        >>> mc.match(["paypal.com"], ["paypa1.com", "example.org"], "dns").entries
        ['paypal.com', None]
    """
    watchlist, items = map(auto.rereadable, (watchlist, items))
    metric = auto.choose(metric, watchlist, given=within is not None).metric
    found, rows, *_ = match_distinct(watchlist, items, metric, within, workers, progress, reasons)
    if rows.input is None and not rows.n_empty:
        return found
    at = rows.spread(np.arange(len(rows.items)), "item", -1)
    indices, distances = np.append(found.indices, -1)[at], np.append(found.distances, np.nan)[at]
    entries, why, decoded = (
        take([*column, None], at) for column in (found.entries, found.reasons, found.decoded)
    )
    return Matches(entries, indices, distances, why, decoded)


class Matched(NamedTuple):
    #: For each of the items that `rows` holds.
    found: Matches
    rows: Rows
    n_entries: int
    #: The metric's own reasons, the gravest first.
    order: Sequence[str] = ()


def match_distinct(
    watchlist: Any,
    items: Any,
    metric: Metric,
    within: float | None,
    workers: int | None,
    progress: bool,
    only: Iterable[str] | str = (),
) -> Matched:
    """Like `match`, but the rows of files stay in them."""
    runtime = Runtime(workers, progress, max_memory=math.inf)
    if within is not None:
        within = distance_argument("within", within)
    # A fault in a list of texts shows before the long read. Records wait for the items' columns.
    early = metric.takes in JOINED or not isinstance(watchlist, Files)
    entries = entries_of(watchlist, metric, None) if early else []
    known = Schema.of_items(entries, metric.takes) if isinstance(items, Files) else None
    with runtime.rows(
        as_items(items) if is_partitioned(items) else items, None, metric, known
    ) as rows:
        if not early:
            schema = rows.schema() or Schema.of_items(rows.items, metric.takes)
            entries = entries_of(
                watchlist, metric, schema and attrs.evolve(schema.unweighted(), headless=False)
            )
        rules = with_defaults(metric, Matching).watchlist(metric.fold(entries))
        order = getattr(rules, "reasons", ())
        wanted = _named_reasons(only, [*order, SIMILAR] if rules else [SAME, SIMILAR])
        if rules is None:
            indices, distances, reasons = _by_distance(entries, rows.items, metric, within, runtime)
        else:
            indices, distances, reasons = by_rules(
                rules, entries, rows.items, metric, within, runtime
            )
    for at in np.flatnonzero(indices >= 0).tolist() if wanted else ():
        if reasons[at] not in wanted:
            indices[at], distances[at], reasons[at] = -1, np.nan, None
    hits = zip(rows.items, reasons, strict=True)
    decoded = [reason and display(metric).readable(item) for item, reason in hits]
    found = Matches(take([*entries, None], indices), indices, distances, reasons, decoded)
    return Matched(found, rows, len(entries), order)


def _named_reasons(given: Iterable[str] | str, known: list[str]) -> set[str]:
    """The reasons that are meant by their whole names, or by a word of each."""
    wanted = set[str]()
    for name in (given if isinstance(given, str) else ",".join(given)).split(","):
        found = [reason for reason in known if f" {name.strip().lower()} " in f" {reason} "]
        if name and not found:
            raise InputError(f"a reason is one of {', '.join(map(repr, known))}, not {show(name)}")
        wanted.update(found)
    return wanted


def entries_of(watchlist: Any, metric: Metric, known: Schema | None) -> list[Any]:
    if isinstance(watchlist, Files):
        source = Input(watchlist, metric, known, watchlist=True)
        with source.locating():
            apply(metric.fold, entries := count(source).items)
        if not entries:
            raise InputError(f"{source.sources[0].name}: the watchlist is empty")
        return entries
    try:
        apply(metric.fold, entries := as_items(watchlist))
    except ItemError as error:
        raise InputError(f"in the watchlist, {error}") from None
    return entries


def _by_distance(
    entries: list[Any], rows: list[Any], metric: Metric, within: float | None, runtime: Runtime
) -> _Hits:
    within = metric.default_height if within is None else within
    if within is None:
        advice = f"give one with {argument('within')}"
        raise InputError(f"the metric {metric.name!r} has no default distance: {advice}")
    # A metric that learns from its data sees both lists.
    both = Distinct.of([*rows, *entries], metric, np.ones(len(rows) + len(entries)), fit=True)
    key_of_row, key_of_entry = np.split(both.of_row, [len(rows)])
    keys = both.keys[: key_of_row.max(initial=-1) + 1]
    pairs = _close(runtime, both.metric, keys, take(both.keys, key_of_entry), within)
    indices, distances = _nearest(pairs, len(keys))
    reasons = [SAME if d == 0 else SIMILAR if d > 0 else None for d in distances.tolist()]
    return indices[key_of_row], distances[key_of_row], take(reasons, key_of_row)


def by_rules(
    rules: Watchlist,
    entries: list[Any],
    rows: list[Any],
    metric: Metric,
    within: float | None,
    runtime: Runtime,
) -> _Hits:
    forms, form_of_row = apply(metric.fold, rows), np.arange(len(rows))
    if (sample := as_keys(sample_of(forms))) and repeats(sample):  # Else it would save too little.
        forms, form_of_row, *_ = dedupe(forms)
    if within is None:
        pairs = rules.hits(forms, partial(_close, runtime))
    else:
        watched = metric.prepare(metric.fold(entries))
        pairs = _close(runtime, metric, metric.prepare(forms), watched, within)
    indices, distances = _nearest(pairs, len(forms))
    reasons: list[str | None] = [None] * len(forms)
    for at in np.flatnonzero(indices >= 0).tolist():
        if rules.own(forms[at]):
            indices[at], distances[at] = -1, np.nan
        else:
            reasons[at] = rules.reason(forms[at], indices[at]) or SIMILAR
    by_row = reasons if len(forms) == len(rows) else take(reasons, form_of_row)
    return indices[form_of_row], distances[form_of_row], by_row


def _close(
    runtime: Runtime, metric: Metric, keys: Sequence[Any], watched: Sequence[Any], within: float
) -> Iterator[Pairs]:
    if len(keys) and len(watched):
        distances = runtime.distances(metric.space([*keys, *watched]))
        sides = positions(len(keys)), positions(len(watched), len(keys))
        for found in close_pairs(distances, with_rounding(within), *sides):
            yield found.left, found.right - len(keys), found.distance


def _nearest(batches: Iterable[Pairs], n: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `n` items, the least (distance, entry) of its pairs; else -1 and NaN."""
    entries, distances = np.full(n, -1), np.full(n, np.inf)
    for item, entry, distance in batches:
        order = np.lexsort((entry, distance, item))
        best = order[np.diff(item[order], prepend=-1) != 0]
        item, entry, distance = item[best], entry[best], distance[best]
        held = distances[item]
        better = (distance < held) | ((distance == held) & (entry < entries[item]))
        entries[item[better]], distances[item[better]] = entry[better], distance[better]
    return entries, np.where(entries < 0, np.nan, distances)
