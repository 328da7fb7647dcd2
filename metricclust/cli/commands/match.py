"""`metricclust match`."""

from argparse import Namespace
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

import metricclust as mc
from metricclust._core.errors import InputError
from metricclust._core.text import as_text, clip, number, plural, safe
from metricclust.cli import results, settings
from metricclust.io import rows
from metricclust.io.chunk import Reading
from metricclust.io.counting import Counted
from metricclust.io.inputs import Input
from metricclust.io.selection import Selection
from metricclust.report import TOP
from metricclust.watchlist import Matches

COLUMNS = {"match": str, "distance": float, "reason": str}


def run(args: Namespace) -> None:
    metric = settings.metric(args)
    if args.watchlist == "-" and "-" in args.files:
        raise InputError("standard input can be read only once")
    args.output = args.output or ("-" if args.hits else None)
    results.check(args, [args.watchlist, *args.files])
    with (
        _watchlist(args, metric) as watchlist,
        settings.open_input(args, metric) as source,
        settings.runtime(args) as runtime,
    ):
        # A fault in a list of texts shows before the long read.
        entries = _entries(watchlist, metric) if source.selection.joins else []
        counted = Counted(source, metric)
        if not entries:  # Records are compared by the same columns, read in the same way.
            watchlist.select(settings.like(watchlist.selection, counted.examples))
            entries = _entries(watchlist, metric)
        metric = settings.weighted(metric, args, source)
        found = mc.match(entries, counted.examples, metric, within=args.within, **runtime)
        if args.output:
            _write(args, counted, found)
    results.say(args, partial(_summary, counted, found, len(entries), args.top))


def _watchlist(args: Namespace, metric: mc.Metric) -> Input:
    """Options about the files' layout do not apply to it."""
    selection = Selection(
        metric.name,
        tuple(args.watch_column),
        decimal=args.decimal,
        date_formats=tuple(args.date_format),
        flag="--watch-column",
    )
    reading = Reading(encoding=args.encoding, watchlist=True)
    return Input([args.watchlist], reading, selection)


def _entries(watchlist: Input, metric: mc.Metric) -> list[Any]:
    entries = Counted(watchlist, metric).examples
    if not entries:
        raise InputError(f"{watchlist.sources[0].name}: the watchlist is empty")
    return entries


def _write(args: Namespace, counted: Counted, found: Matches) -> None:
    entries = [None if entry is None else as_text(entry) for entry in found.entries]
    columns: list[list[Any]] = [entries, results.plain_distances(found.distances), found.reasons]
    with rows.opened(args, counted.input, COLUMNS, outlast=False) as output:
        for batch, examples in counted.replay("writing"):
            values = [list(map(column.__getitem__, examples.tolist())) for column in columns]
            output.write(batch, values, found.indices[examples] >= 0 if args.hits else None)


def _summary(
    counted: Counted, found: Matches, n_entries: int, top: int | None, width: int, color: bool
) -> str:
    hits, counts = found.hits, counted.counts
    hits = hits[np.lexsort((-counts[hits], found.distances[hits]))]
    lines = [
        f"{len(hits):,} of {plural(len(counts), 'distinct item')} "
        f"({counts[hits].sum():,} of {plural(int(counts.sum()), 'row')}) "
        f"match the watchlist's {n_entries:,} {'entry' if n_entries == 1 else 'entries'}."
    ]
    if counted.n_empty:
        lines.append(f"Left out {plural(counted.n_empty, 'empty row')}.")
    if len(hits) > TOP:
        for title, column in {"By reason": found.reasons, "By entry": found.entries}.items():
            tally = Counter(as_text(column[at]) for at in hits.tolist()).most_common()
            listed = ", ".join(f"{safe(name)} {count:,}" for name, count in tally[:TOP])
            lines.append(clip(f"{title}: {listed}", width))
    table = [["rows", "distance", "item", "match", "reason"]]
    for at in hits[:top].tolist():
        words = (counted.examples[at], found.entries[at], found.reasons[at])
        figures = f"{counts[at]:,}", number(found.distances[at])
        table.append([*figures, *(clip(safe(as_text(each)), width * 3 // 5) for each in words)])
    if len(hits):
        lines += ["", *_aligned(table)]
    if len(hits) >= len(table):
        lines.append(f"and {len(hits) + 1 - len(table):,} more; --top all lists them")
    return "\n".join(lines)


def _aligned(table: list[list[str]]) -> list[str]:
    """Two columns of figures, then words. One long item does not widen all the rows."""
    widths = [min(40, max(map(len, column))) for column in zip(*table, strict=True)]
    pads = [str.rjust] * 2 + [str.ljust] * 3
    cells = (zip(pads, row, widths, strict=True) for row in table)
    return ["  ".join(pad(cell, wide) for pad, cell, wide in row).rstrip() for row in cells]
