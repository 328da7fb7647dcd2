"""The domains that a comparison has not seen before, for a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from metricclust._core.text import plural
from metricclust._core.wording import either
from metricclust.report.new_domains import NewDomain
from metricclust.report.terminal.layout import Line, Listing


def headline(of_clusters: str, changed: bool, total: int) -> str:
    """A comparison's first line, which never says "no change" of a new domain."""
    if not total:
        return of_clusters
    domains = plural(total, "new domain")
    return f"{of_clusters}; {domains}" if changed else f"{domains}, in clusters that are the same"


def lines(shown: Sequence[NewDomain], total: int, width: int) -> Iterator[Line]:
    """A section of a summary, with the first of `total` domains."""
    if not shown:
        return
    listing = Listing(["rows", "domain"], [[Text(f"{each.rows:,}")] for each in shown], width)
    yield ""
    yield Text("Not seen before", "bold").append(f": {plural(total, 'domain')}", "not bold")
    yield from listing.filled(listing.pattern(each.in_words()) for each in shown)
    if more := total - len(shown):
        yield f"and {more:,} more; {either('top=None', '--top all')} lists them"
