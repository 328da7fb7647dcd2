"""The views for a terminal. Each returns text that is safe to print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

import attrs
from rich.text import Text

from metricclust._core.text import number, plural, safe
from metricclust._core.wording import either
from metricclust.metrics.capabilities import HostNames, has_view
from metricclust.metrics.protocol import Metric
from metricclust.report import TOP, heights, overview
from metricclust.report import rare as rarities
from metricclust.report.bursts import Burst
from metricclust.report.domains import Domain, Domains, roll_up
from metricclust.report.facts import Cluster, Facts, RowFacts, gist, unit
from metricclust.report.terminal.headings import Headings
from metricclust.report.terminal.layout import Line, Listing, excerpt, render
from metricclust.times.clock import stamp
from metricclust.times.periods import in_words

_VARIANTS_SHOWN = 4
_BURSTS_SHOWN = 3
_TOO_MANY_TO_READ = 100
LEVEL_STYLES = {"FATAL": "bold red", "ERROR": "red", "WARN": "yellow"}
_WITHIN_YEAR = len("12-31 23:59:59")
_ORDERS = {
    "size": "largest",
    "distinct": "most varied",
    "severity": "most severe",
    "first-seen": "earliest",
}


def summary(
    facts: Facts,
    sort: str = "size",
    top: int | None = TOP,
    width: int = 100,
    color: bool = False,
) -> str:
    """The first clusters, and what to try next."""
    facts = facts.redacted
    ids = facts.ranked(sort)
    clusters = facts.describe(ids[:top], members=8)
    lines = list(_head(facts))
    if clusters:
        strongest = {each.cluster: each for each in facts.bursts}
        lines += ["", *_clusters(clusters, facts.metric, width, strongest)]
    if len(ids) > len(clusters):
        these = "This is the" if len(clusters) == 1 else f"These are the {len(clusters):,}"
        shown = f"{these} {_ORDERS[sort]}."
        lines += ["", f"{shown} {_not_shown(facts, ids[len(clusters) :].tolist())}"]
    if bursts := facts.bursts[: min(top or _BURSTS_SHOWN, _BURSTS_SHOWN)]:
        bursting = zip(facts.describe(each.cluster for each in bursts), bursts, strict=True)
        listed = {cluster.id for cluster in clusters}
        lines += _bursts(list(bursting), len(facts.bursts), facts.metric, width, listed)
    if len(ids):
        lines += ["", *_nearby(facts)]
    hints = overview.hints(facts)
    if has_view(facts.metric, HostNames) and len(ids) - len(clusters) > _TOO_MANY_TO_READ:
        hints.append(f"{either('domains()', '--domains')} rolls clusters up by registered domain.")
    if hints:
        lines += ["", *hints]
    return render(lines, width, color)


def rare(facts: Facts, top: int | None = TOP, width: int = 100, color: bool = False) -> str:
    """The rare variants in large clusters, and the smallest clusters."""
    found = rarities.find(facts := facts.redacted, top, misfits=True)
    return render([*_head(facts), "", *rare_lines(found, width)], width, color)


def domains(
    facts: Facts,
    top: int | None = TOP,
    width: int = 100,
    color: bool = False,
    sort: str = "size",
) -> str:
    """The first registered domains, and the clusters that span several."""
    found = roll_up(facts := facts.redacted, top, sort)
    return render([*_head(facts), "", *domain_lines(found, width)], width, color)


class PrintedRare(rarities.Rare):
    """Data that a prompt or a notebook shows as the terminal would."""

    def __repr__(self) -> str:
        return render(rare_lines(self))


class PrintedDomains(Domains):
    def __repr__(self) -> str:
        return render(domain_lines(self))


def rare_lines(found: rarities.Rare, width: int = 100) -> Iterator[Line]:
    for strays in found.strays:
        yield _title(strays.name, len(strays.members), strays.distinct, "distinct item")
        figures = [_figures(count) for _, count in strays.members]
        listing = Listing([f"{unit(found.metric)}s", "item"], figures, width)
        yield from listing.filled(listing.pattern(text, found.metric) for text, _ in strays.members)
        yield ""
    bursts = {burst.cluster: burst for _, burst in found.bursts}
    if found.failures:
        yield from _failures(found, width, bursts)
        yield ""
    listed = {each.cluster.id for each in found.failures}
    if odds := [odd for odd in found.odd if odd.cluster.id not in listed]:
        yield _title("Rare variants", len(odds), found.n_odd, "cluster")
        varied = [odd.cluster for odd in odds]
        listing, headings = _listing(varied, found.metric, width), Headings(varied, found.metric)
        yield from listing.filled(
            _odd_lines(listing, odd, headings)
            + _times(listing, "", bursts.get(odd.cluster.id), found.metric)
            for odd in odds
        )
    else:
        other = "other " * bool(found.odd)
        yield f"No {other}cluster has a variant {rarities.RATIO} times rarer than its commonest."
    if found.misfits:
        yield ""
        title = _title("Worst fits", len(found.misfits), found.n_misfits, "distinct item")
        yield title.append(f", in a sample of {found.sampled:,}" if found.sampled else "")
        figures = [
            [Text(str(m.cluster), "dim"), Text(f"{m.silhouette:.2f}")] for m in found.misfits
        ]
        listing = Listing(["cluster", "silhouette", "item"], figures, width)
        yield from listing.filled(listing.pattern(m.item, found.metric) for m in found.misfits)
    listed |= {odd.cluster.id for odd in odds}
    if smallest := [cluster for cluster in found.smallest if cluster.id not in listed]:
        yield ""
        at_most = plural(found.smallest[-1].size, unit(found.metric))
        title = _title("Smallest clusters", len(smallest), found.n_as_small, "cluster")
        yield title.append(f" of at most {at_most}")
        yield from _clusters(smallest, found.metric, width, bursts)
    listed |= {cluster.id for cluster in smallest}
    yield from _bursts(found.bursts, found.n_bursts, found.metric, width, listed)


def domain_lines(found: Domains, width: int = 100) -> Iterator[Line]:
    yield _title("By registered domain", len(found.domains), found.n_domains, "domain")
    figures = [_figures(each.size, each.distinct, each.n_clusters) for each in found.domains]
    listing = Listing(["rows", "distinct", "clusters", "domain"], figures, width)
    yield from listing.filled(
        listing.pattern(each.name) + _subdomains(listing, each) for each in found.domains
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
    yield from listing.filled(
        listing.pattern(each.cluster.pattern)
        + listing.counted("", each.domains, each.n_domains)
        + _context(listing, each.cluster)
        for each in found.spanning
    )


def _bursts(
    found: Sequence[tuple[Cluster, Burst]],
    total: int,
    metric: Metric,
    width: int,
    listed: Collection[int],
) -> Iterator[Line]:
    """Those of the clusters that are `listed` already stand beside them."""
    others = [(cluster, burst) for cluster, burst in found if cluster.id not in listed]
    if not found:
        return
    title, above = _title("Bursts", len(found), total, "cluster"), len(found) - len(others)
    yield ""
    yield title.append(f", {f'{above:,} ' * bool(others)}listed above" * bool(above))
    if not others:
        return
    clusters = [cluster for cluster, _ in others]
    listing, headings = _listing(clusters, metric, width), Headings(clusters, metric)
    yield from listing.filled(
        headings.lines(listing, cluster) + _times(listing, "", burst, metric)
        for cluster, burst in others
    )


def _times(listing: Listing, period: str, burst: Burst | None, metric: Metric) -> list[Text]:
    """When a cluster was seen, and its burst."""
    lines = [f"seen {period}"] if period else []
    if burst:
        start = _periods([RowFacts(burst.start, burst.start, {}, {})])[0]
        length = in_words(max(burst.end - burst.start, 1))
        rows = f"{plural(burst.rows, unit(metric))} within {length}"
        rate = burst.factor and f"{rows}, {burst.factor:,.0f} times its rate at other times"
        lines = ["; ".join([*lines, f"burst at {start}:"]), rate or f"all {rows}"]
    return [wrapped for line in lines for wrapped in listing.aside(Text(line))]


def _subdomains(listing: Listing, domain: Domain) -> list[Text]:
    if domain.families == [(domain.name, domain.size)]:
        return []
    pairs = [(name.removesuffix(f".{domain.name}"), rows) for name, rows in domain.families]
    return listing.counted("", pairs, domain.n_families)


def _head(facts: Facts) -> Iterator[Line]:
    yield Text(overview.totals(facts), "bold")
    yield from map(safe, [overview.settings(facts), *overview.notes(facts)])


def _title(name: str, shown: int, total: int, noun: str) -> Text:
    some = f"{shown:,} of " if shown < total else ""
    return Text.assemble((name, "bold"), f": {some}{plural(total, noun)}")


def _not_shown(facts: Facts, ids: list[int]) -> str:
    sizes = facts.sizes[ids]
    rows = plural(int(sizes.sum()), unit(facts.metric))
    alone = int((sizes == 1).sum())
    text = f"Not shown: {plural(len(ids), 'cluster')} with {rows}"
    if facts.has_severity:
        levels = Counter(map(facts.severity, ids))
        quiet = sum(fails_quietly(facts.severity(at), facts.failure(at)) for at in ids)
        counts = [f"{levels[name]:,} {name}" for name in LEVEL_STYLES if levels[name]]
        severe = ", ".join(counts + [f"{plural(quiet, 'failure')} at a lower level"] * bool(quiet))
        return f"{text} ({severe})." if severe else f"{text}."
    return f"{text} ({plural(alone, 'singleton')})." if 0 < alone < len(ids) else f"{text}."


def fails_quietly(severity: str | None, failure: str | None) -> bool:
    return failure is not None and severity not in LEVEL_STYLES


def _nearby(facts: Facts) -> Iterator[Line]:
    counts, caveats = overview.nearby(facts)
    upper, lower = Text.assemble(("height  ", "bold")), Text.assemble(("clusters", "bold"))
    for height, count in counts:
        used = height == heights.used(facts.result)
        above, below = f"[{number(height)}]" if used else number(height), f"{count:,}"
        wide = max(len(above), len(below)) + 2
        upper.append(above.rjust(wide), "bold cyan" * used)
        lower.append(below.rjust(wide), "bold cyan" * used)
    yield from (upper, lower)
    if caveats:
        yield Text(caveats, "dim")


def _figures(*counts: int) -> list[Text]:
    return [Text(f"{count:,}") for count in counts]


def _listing(clusters: Sequence[Cluster], metric: Metric, width: int) -> Listing:
    heads = ["cluster", f"{unit(metric)}s", "distinct"]
    rows = [[Text(str(c.id), "dim"), *_figures(c.size, c.distinct)] for c in clusters]
    if any(cluster.severity for cluster in clusters):
        heads.append("level")
        for row, cluster in zip(rows, clusters, strict=True):
            row.append(Text(cluster.severity or "", LEVEL_STYLES.get(cluster.severity or "", "")))
    return Listing([*heads, "pattern"], rows, width)


def _periods(clusters: Sequence[Cluster | RowFacts]) -> list[str]:
    """When each was seen: to the second within one year, and to the day across years."""
    ends = [[stamp(t) for t in (c.first_seen, c.last_seen) if t is not None] for c in clusters]
    one_year = len({end[:-_WITHIN_YEAR] for pair in ends for end in pair}) == 1
    periods = []
    for pair in ends:
        first, last = (end[-_WITHIN_YEAR:] if one_year else end[:-9] for end in pair or ["", ""])
        until = last.removeprefix(first[:6]) if one_year else last
        periods.append(first if first == last else f"{first} to {until}")
    return periods


def _clusters(
    clusters: Sequence[Cluster], metric: Metric, width: int, bursts: Mapping[int, Burst]
) -> Iterator[Line]:
    listing, headings = _listing(clusters, metric, width), Headings(clusters, metric)
    return listing.filled(
        _cluster_lines(listing, cluster, headings, period, bursts.get(cluster.id))
        for cluster, period in zip(clusters, _periods(clusters), strict=True)
    )


def _failures(found: rarities.Rare, width: int, bursts: Mapping[int, Burst]) -> Iterator[Line]:
    clusters = [each.cluster for each in found.failures]
    usual = [each.usual for each in found.failures if each.usual]
    listing = _listing(clusters, found.metric, width)
    headings = Headings(clusters + usual, found.metric)

    def lines(failure: rarities.Failure, period: str) -> list[Text]:
        burst = bursts.get(failure.cluster.id)
        own = _cluster_lines(listing, failure.cluster, headings, period, burst)
        if failure.usual:
            lead = f"usually ({failure.usual.size:,}×): "
            ours, theirs = (headings.example(each) for each in (failure.cluster, failure.usual))
            stretch = excerpt(theirs, ours, listing.room - 2 - len(lead), "event")
            own += listing.aside(Text(lead + stretch.plain))
        return own

    yield _title("Rare failures", len(clusters), found.n_failures, "cluster")
    yield from listing.filled(map(lines, found.failures, _periods(clusters)))


def _cluster_lines(
    listing: Listing, cluster: Cluster, headings: Headings, period: str, burst: Burst | None
) -> list[Text]:
    of_events = headings.metric.takes == "event"
    lines = headings.lines(listing, cluster)
    if cluster.name and cluster.name != cluster.heading:
        lines = listing.pattern(cluster.name) + lines
    if cluster.traits:
        lines += listing.aside(Text(safe("set apart by " + ", ".join(cluster.traits))))
    if not of_events and cluster.distinct > 1:
        # Where there are plenty, an example that repeats the pattern is a waste of room.
        others = [pair for pair in cluster.members if pair[0] != cluster.pattern]
        examples = others if cluster.distinct > 3 else cluster.members
        lines += listing.counted(
            "", examples, cluster.distinct - len(cluster.members) + len(examples)
        )
    # An event's example is worth a line only where the pattern leaves one free and hides something.
    if of_events and len(lines) == 1 and "<*>" in lines[0].plain:
        example = headings.example(cluster)
        lines += listing.aside(Text(excerpt(example, example, listing.room - 2, "event").plain))
    if fails_quietly(cluster.severity, cluster.failure):
        lines += listing.aside(Text(f"failure: {safe(cluster.failure or '')}"))
    lines += _times(listing, period, burst, headings.metric)
    return lines + _context(listing, cluster)


def _context(listing: Listing, cluster: Cluster | RowFacts) -> list[Text]:
    return [
        line
        for name, pairs in cluster.context.items()
        for line in listing.counted(f"{name}: ", pairs, cluster.n_values[name])
    ]


def _odd_lines(listing: Listing, odd: rarities.Odd, headings: Headings) -> list[Text]:
    metric = headings.metric
    of_events = metric.takes == "event"
    shown = odd.variants[:_VARIANTS_SHOWN]
    wide = len(f"{max(count for _, count in shown) if of_events else odd.usual[1]:,}")

    def line(text: str, count: int) -> Text:
        ours, usual = (gist(metric, t) for t in (text, odd.usual[0]))
        by, informative = "event" if of_events else "character", rarities.rare_values(odd.cluster)
        stretch = excerpt(ours, usual, listing.room - wide - 4, by, informative)
        return Text.assemble(f"  {count:>{wide},}× ", stretch)

    lines = headings.lines(listing, attrs.evolve(odd.cluster, heading=odd.cluster.pattern))
    if not of_events:
        lines.append(Text.assemble(line(*odd.usual), style="dim"))
    under = listing.indented(wide + 2)
    for variant, seen, period in zip(shown, odd.seen, _periods(odd.seen), strict=False):
        lines.append(line(*variant))
        lines += under.aside(Text(f"seen {period}")) if period else []
        lines += _context(under, seen)
    if odd.n_variants > len(shown):
        lines += listing.aside(Text(f"+{odd.n_variants - len(shown):,} more"))
    for slot in odd.cluster.slots:
        lines += listing.counted(f"{slot.name}: ", slot.values, len(slot.values), n_lines=3)
    return lines
