"""The views for a terminal. Each returns text that is safe to print."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from metricclust.report import layout, overview
from metricclust.report import rare as rarities
from metricclust.report.activity import stamp
from metricclust.report.layout import Listing, counted, render
from metricclust.report.text import brief, clip, number, plural, safe

if TYPE_CHECKING:
    from metricclust.report.domains import Domains
    from metricclust.report.triage import Cluster, Triage

Parts = Iterator[RenderableType]

_PATTERN_LINES = 3
_VARIANTS_SHOWN = 4
_SEVERITY_STYLES = {"WARN": "yellow", "ERROR": "red", "FATAL": "bold red"}
_ORDERS = {
    "size": "largest",
    "distinct": "most varied",
    "severity": "most severe",
    "first-seen": "earliest",
}


def summary(
    triage: Triage,
    sort: str = "size",
    top: int | None = 15,
    width: int = 100,
    color: bool = False,
    flags: bool = True,
) -> str:
    """The first clusters, and what to try next. `flags` words hints for the command line."""
    ids = triage.ranked(sort)
    clusters = triage.describe(ids[:top], members=8)
    parts = list(_head(triage))
    if clusters:
        parts += ["", _clusters(clusters, triage.is_log, width)]
    if len(ids) > len(clusters):
        rest = triage.sizes[ids[len(clusters) :]]
        rows = plural(int(rest.sum()), overview.unit(triage))
        left = f"Not shown: {plural(len(rest), 'cluster')} with {rows}"
        alone = int((rest == 1).sum())
        ones = f"; {alone:,} of them with just one" if 0 < alone < len(rest) else ""
        parts += ["", f"These are the {len(clusters):,} {_ORDERS[sort]}. {left}{ones}."]
    if len(ids):
        parts += ["", *_nearby(triage)]
    if hints := overview.hints(triage, flags):
        parts += ["", *hints]
    return render(parts, width, color)


def rare(triage: Triage, top: int | None = 15, width: int = 100, color: bool = False) -> str:
    """The rare variants in large clusters, and the smallest clusters."""
    found = rarities.find(triage, top)
    return render([*_head(triage), "", *rare_parts(found, width)], width, color)


def domains(triage: Triage, top: int | None = 15, width: int = 100, color: bool = False) -> str:
    """The largest registered domains, and the clusters that span several."""
    found = triage.domain_index.roll_up(top)
    return render([*_head(triage), "", *domain_parts(found, width)], width, color)


def rare_parts(found: rarities.Rare, width: int = 100) -> Parts:
    if found.odd:
        yield _title("Rare variants", len(found.odd), found.n_odd, "cluster")
        listing = _listing([odd.cluster for odd in found.odd], found.is_log, width)
        yield listing.filled(_odd_lines(odd, found.is_log, listing.room) for odd in found.odd)
    else:
        yield f"No cluster has a variant {rarities.RATIO} times rarer than its commonest."
    if found.smallest:
        yield ""
        at_most = plural(found.smallest[-1].size, "event" if found.is_log else "row")
        title = _title("Smallest clusters", len(found.smallest), found.n_as_small, "cluster")
        yield title.append(f" of at most {at_most}")
        yield _clusters(found.smallest, found.is_log, width)


def domain_parts(found: Domains, width: int = 100) -> Parts:
    yield _title("By registered domain", len(found.domains), found.n_domains, "domain")
    figures = [_figures(each.size, each.distinct, each.n_clusters) for each in found.domains]
    listing = Listing(["rows", "distinct", "clusters", "domain"], figures, width)
    yield listing.filled(
        [
            Text(clip(safe(domain.name), listing.room)),
            _aside(counted("", domain.families, domain.n_families, listing.room - 2)),
        ]
        for domain in found.domains
    )
    yield ""
    if not found.spanning:
        yield "No cluster spans several domains."
        return
    yield _title("Across domains", len(found.spanning), found.n_spanning, "cluster")
    figures = [
        [Text(str(each.cluster.id), "dim"), *_figures(each.cluster.size, each.n_domains)]
        for each in found.spanning
    ]
    listing = Listing(["cluster", "rows", "domains", "pattern"], figures, width)
    yield listing.filled(
        [
            layout.pattern(each.cluster.pattern, listing.room, is_log=False),
            _aside(counted("", each.domains, each.n_domains, listing.room - 2)),
            *_context(each.cluster, listing.room),
        ]
        for each in found.spanning
    )


def _head(triage: Triage) -> Parts:
    yield Text(overview.totals(triage), "bold")
    yield from map(safe, [overview.settings(triage), *overview.notes(triage)])


def _title(name: str, shown: int, total: int, noun: str) -> Text:
    some = f"{shown:,} of " if shown < total else ""
    return Text.assemble((name, "bold"), f": {some}{plural(total, noun)}")


def _nearby(triage: Triage) -> Parts:
    counts, caveats = overview.nearby(triage)
    grid = Table.grid(padding=(0, 0, 0, 3))
    grid.add_column(style="bold")
    for height, _ in counts:
        grid.add_column(justify="right", style="bold cyan" * (height == triage.result.height))
    used = triage.result.height
    grid.add_row("height", *(f"[{number(h)}]" if h == used else number(h) for h, _ in counts))
    grid.add_row("clusters", *(f"{count:,}" for _, count in counts))
    yield grid
    if caveats:
        yield Text(caveats, "dim")


def _figures(*counts: int) -> list[Text]:
    return [Text(f"{count:,}") for count in counts]


def _aside(line: Text) -> Text:
    return Text.assemble("  ", line, style="dim")


def _listing(clusters: Sequence[Cluster], is_log: bool, width: int) -> Listing:
    heads = ["cluster", "events" if is_log else "rows", "distinct"]
    rows = [[Text(str(c.id), "dim"), *_figures(c.size, c.distinct)] for c in clusters]
    if any(cluster.severity for cluster in clusters):
        heads.append("level")
        for row, cluster in zip(rows, clusters, strict=True):
            severity = cluster.severity or ""
            row.append(Text(severity, _SEVERITY_STYLES.get(severity, "")))
    return Listing([*heads, "pattern"], rows, width)


def _clusters(clusters: Sequence[Cluster], is_log: bool, width: int) -> Table:
    listing = _listing(clusters, is_log, width)
    return listing.filled(_cluster_lines(cluster, is_log, listing.room) for cluster in clusters)


def _cluster_lines(cluster: Cluster, is_log: bool, room: int) -> Iterator[Text]:
    yield _pattern(cluster, is_log, room)
    if not is_log and [text for text, _ in cluster.members] != [cluster.pattern]:
        commas = any("," in text for text, _ in cluster.members)
        gap = " | " if commas else ", "
        yield _aside(counted("", cluster.members, cluster.distinct, room - 2, gap))
    yield from _context(cluster, room)


def _pattern(cluster: Cluster, is_log: bool, room: int) -> Text:
    # Wrapping at spaces leaves the ends of lines unused.
    return layout.pattern(cluster.pattern, (_PATTERN_LINES * room * 5) // 6, is_log)


def _context(cluster: Cluster, room: int) -> Iterator[Text]:
    for name, pairs in cluster.context.items():
        label = f"{clip(safe(name), room // 3)}: "
        yield _aside(counted(label, pairs, cluster.n_values[name], room - 2))
    if cluster.first_seen is not None and cluster.last_seen is not None:
        first, last = stamp(cluster.first_seen), stamp(cluster.last_seen)
        until = last.removeprefix(first[: -len("00:00:00")])
        yield _aside(Text(first if first == last else f"{first} to {until}"))


def _odd_lines(odd: rarities.Odd, is_log: bool, room: int) -> Iterator[Text]:
    usual, commonest = odd.usual
    shown = odd.variants[:_VARIANTS_SHOWN]
    wide = len(f"{shown[-1][1] if is_log else commonest:,}")
    wide = max(wide, *(len(f"{count:,}") for _, count in shown))

    def line(text: str, count: int) -> Text:
        stretch = layout.variant(text, usual, room - wide - 4, is_log)
        return Text.assemble(f"  {count:>{wide},}× ", stretch)

    yield _pattern(odd.cluster, is_log, room)
    if not is_log:
        yield Text.assemble(line(usual, commonest), style="dim")
    yield from (line(text, count) for text, count in shown)
    if odd.n_variants > len(shown):
        yield _aside(Text(f"+{odd.n_variants - len(shown):,} more"))
    for slot in odd.cluster.slots:
        values = [(brief(value), count) for value, count in slot.values]
        label = f"<*> {slot.number}: "
        yield _aside(counted(label, values, len(values), 2 * room - 16))
    yield from _context(odd.cluster, room)
