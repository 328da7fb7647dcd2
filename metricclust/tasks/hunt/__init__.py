"""`hunt`: from a resolver's log, or a list of domains, to a short list of findings."""

import os
from collections.abc import Iterable
from typing import Any

import attrs

from metricclust import auto
from metricclust._core.errors import InputError
from metricclust._core.items import without_collections
from metricclust._core.text import Printed, plural
from metricclust._core.wording import argument
from metricclust.distributed.runtime import Runtime
from metricclust.io import destinations, writers
from metricclust.io.allowed import allowed
from metricclust.io.files import Files, read
from metricclust.metrics.dns import DNS
from metricclust.report import TOP, findings
from metricclust.report.findings import Finding
from metricclust.tasks.hunt import log
from metricclust.tasks.hunt.search import Hunter
from metricclust.tasks.match import entries_of


@attrs.frozen(eq=False, repr=False)
class Hunt:
    """The result of `hunt`. It is true if something was found.

    Examples:
        >>> found = mc.hunt(["example.com", "paypa1.com"], watchlist=["paypal.com"])
        >>> bool(found), found.findings[0].names
        (True, ['paypa1.com'])
    """

    #: The gravest first.
    findings: list[Finding]
    _title: str
    _notes: list[str]
    _paths: tuple[str, ...]

    def __repr__(self) -> str:
        return self.summary()

    def __len__(self) -> int:
        return len(self.findings)

    def summary(self, top: int | None = TOP, *, width: int = 100, color: bool = False) -> str:
        """The gravest findings, as the command line prints them."""
        return Printed(findings.summary(self.findings, self._notes, top, width, color))

    def table(self) -> dict[str, list[Any]]:
        """One row for each finding, as columns that pandas and Polars take."""
        return findings.table(self.findings)

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write `table` to a file."""
        destinations.check({argument("output"): os.fspath(path)}, self._paths)
        writers.write_table(os.fspath(path), format, self.table())

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the HTML report: one file, which works offline."""
        from metricclust.report.html.findings import render

        destinations.check({argument("report"): os.fspath(path)}, self._paths)
        page = render(self.findings, title or self._title, self._notes)
        destinations.write_text(os.fspath(path), page)


@without_collections()
def hunt(
    queries: Iterable[Any] | Files,
    *,
    watchlist: Iterable[str] | Files | str | os.PathLike[str] | None = None,
    allow: Any = None,
    clients: Iterable[Any] | str | None = None,
    rcodes: Iterable[Any] | str | None = None,
    times: Iterable[Any] | str | None = None,
    progress: bool = False,
) -> Hunt:
    """Find domain generators, tunnels and look-alikes in DNS queries. No name is ever resolved.

    Without clients, the names are one list, in which it finds families instead of generators.

    Args:
        queries: Files from `read`, a frame, or host names.
        watchlist: The domains whose imitations are wanted, or a file of them. Misspellings of the
            log's own popular domains are always found.
        allow: A file or a collection of known domains, whose hosts are never suspects.
        clients: Who sent each query. For files and frames, the name of a column, which is needed
            only if it is an unusual one.
        rcodes: Likewise, each query's response code, such as "NXDOMAIN" or 3.
        times: Likewise, each query's time.
        progress: As for `cluster`.

    Examples:
        >>> names = ["www.example.com"] * 30 + ["www.examp1e.com"]
        >>> found = mc.hunt(names, clients=["desk"] * 30 + ["till"]).table()
        >>> found["kind"], found["client"], found["pattern"]
        (['look-alike'], ['till'], ['examp1e.com'])
    """
    dns, queries = DNS(), auto.rereadable(queries)
    if isinstance(watchlist, str | os.PathLike):
        watchlist = read(watchlist)
    entries = [] if watchlist is None else entries_of(watchlist, dns, None)
    lists = allowed(allow), queries.options.allow if isinstance(queries, Files) else None
    known = frozenset[str]().union(*(each.forms(dns) for each in lists if each))
    found = log.read(queries, clients, rcodes, times, dns, Runtime(progress=progress))
    name = found.rows.input.title if found.rows.input else ""
    if not found.asked:
        raise InputError(f"{name or 'the input'} has no names to search")
    search = Hunter(found.asked, known, dns)
    every = [
        *search.generators_and_tunnels(generators=found.has_clients),
        *search.look_alikes(entries),
        *(() if found.has_clients else search.families()),
    ]
    every.sort(key=lambda each: (-each.score, each.kind, each.pattern, each.clients))
    paths = (
        path for each in (queries, watchlist) if isinstance(each, Files) for path in each.paths
    )
    return Hunt(every, name or "Findings", _notes(found, len(search.by_host)), tuple(paths))


def _notes(found: log.QueryLog, n_searched: int) -> list[str]:
    n_names = len({each.query.host for each in found.asked})
    totals = [plural(sum(each.rows for each in found.asked), "row"), plural(n_names, "name")]
    totals += [plural(len({each.client for each in found.asked}), "client")] * found.has_clients
    notes = [f"Searched {', '.join(totals)}", *found.rows.notes()]
    if n_searched < n_names:
        notes.append(f"Left out by {argument('allow')}: {plural(n_names - n_searched, 'name')}")
    if not found.has_clients:
        advice = f"if a column has them, name it with {argument('clients')}"
        notes.append(f"No clients, so the names are searched as one list; {advice}")
    elif not found.has_codes:
        notes.append("No response codes, so generators are known by their names alone")
    return notes
