"""What a hunt found, as plain data, as a table and for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
from rich.text import Text

from metricclust._core.text import clip, plural, safe
from metricclust._core.wording import either
from metricclust.report.terminal.layout import Line, Listing, render
from metricclust.times.clock import stamp

_EXAMPLES, _LONGEST_EXAMPLE = 3, 80
_MOST_CLIENTS = 20


@attrs.frozen
class Finding:
    """One generator, tunnel, look-alike or family. Its text is raw, but has no credentials."""

    kind: str
    #: Who asked for its names, the busiest first.
    clients: list[str]
    #: A domain, a pattern with `<*>`, or a regular expression.
    pattern: str
    #: All its hosts, the commonest first, and the rows that have them.
    names: list[str] = attrs.field(repr=False)
    queries: int
    #: Seconds since 1970; None without times.
    first_seen: float | None
    last_seen: float | None
    reason: str
    #: Points, which compare only within one hunt.
    score: float

    def examples(self, n: int = _EXAMPLES) -> list[str]:
        """Spread over the names, as neighbours in their order are alike. A lone name that is the
        pattern needs none."""
        return [] if self.names == [self.pattern] else self.names[:: -(-len(self.names) // n)]

    @property
    def period(self) -> str:
        """In words; empty without times."""
        if self.first_seen is None or self.last_seen is None:
            return ""
        first, last = stamp(self.first_seen), stamp(self.last_seen)
        day = first.rpartition(" ")[0]
        return first if first == last else f"{first} to {last.removeprefix(f'{day} ')}"


def headline(findings: Sequence[Finding]) -> str:
    kinds = Counter(each.kind for each in findings)
    listed = (plural(n, kind).replace("familys", "families") for kind, n in kinds.items())
    return f"{plural(len(findings), 'finding')}: {', '.join(listed)}" if kinds else "No findings"


def table(findings: Sequence[Finding]) -> dict[str, list[Any]]:
    """The reason ends with examples."""
    examples = ([clip(name, _LONGEST_EXAMPLE) for name in each.examples()] for each in findings)
    return {
        "kind": [each.kind for each in findings],
        "client": [", ".join(each.clients) or None for each in findings],
        "pattern": [each.pattern for each in findings],
        "names": [len(each.names) for each in findings],
        "first_seen": [None if e.first_seen is None else stamp(e.first_seen) for e in findings],
        "reason": [
            each.reason + f" (such as {', '.join(names)})" * bool(names)
            for each, names in zip(findings, examples, strict=True)
        ],
    }


def summary(
    findings: Sequence[Finding], notes: Sequence[str], top: int | None, width: int, color: bool
) -> str:
    return render(_lines(findings, notes, top, width), width, color)


def _lines(
    findings: Sequence[Finding], notes: Sequence[str], top: int | None, width: int
) -> Iterator[Line]:
    yield Text(headline(findings), "bold")
    yield from map(safe, notes)
    if shown := findings[:top]:
        figures = [
            [Text(each.kind, "bold"), Text(f"{len(each.names):,}"), Text(f"{each.queries:,}")]
            for each in shown
        ]
        listing = Listing(["kind", "names", "rows", "pattern"], figures, width)
        yield ""
        yield from listing.filled(_details(listing, each) for each in shown)
    if more := len(findings) - len(shown):
        yield f"and {more:,} more; {either('top=None', '--top all')} lists them"


def _details(listing: Listing, found: Finding) -> list[Text]:
    lines = listing.pattern(found.pattern) + listing.aside(Text(safe(found.reason)))
    if clients := [(client, 1) for client in found.clients[:_MOST_CLIENTS]]:
        lines += listing.counted("asked by ", clients, len(found.clients), n_lines=2)
    if found.period:
        lines += listing.aside(Text(f"seen {found.period}"))
    if examples := [(name, 1) for name in found.examples()]:
        lines += listing.counted("", examples, len(found.names))
    return lines
