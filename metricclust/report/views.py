"""The views of a result, as its methods."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import attrs

from metricclust._core.files import atomic
from metricclust._core.text import Printed
from metricclust.report import TOP, domains, mapping, rare, table
from metricclust.report.triage import Triage

#: Other columns of the same rows: a frame, a named column, or name -> values.
Columns = Any


class Views:
    """Inherited by `Clustering`, which gathers the facts. Renderers are loaded on first use.

    `show` gives other columns of the rows, for each cluster's top values, and `times` the time of
    each row; log lines carry their own. `sort` is size, distinct, severity or first-seen.
    """

    __slots__ = ()

    def _triage(
        self, show: Columns = None, times: Iterable[Any] | None = None, **details: bool
    ) -> Triage:
        raise NotImplementedError

    def _check_target(self, path: str | PathLike[str]) -> None:
        raise NotImplementedError

    def summary(
        self,
        sort: str = "size",
        top: int | None = TOP,
        *,
        show: Columns = None,
        times: Iterable[Any] | None = None,
        width: int = 100,
    ) -> str:
        """The first clusters, as the command line prints them."""
        from metricclust.report import terminal

        return Printed(terminal.summary(self._triage(show, times), sort, top, width))

    def rare(
        self, top: int | None = TOP, *, show: Columns = None, times: Iterable[Any] | None = None
    ) -> rare.Rare:
        """The rare variants in large clusters (`.odd`), and the `.smallest` clusters."""
        from metricclust.report.terminal import PrintedRare

        found = rare.find(self._triage(show, times, values=True), top)
        return PrintedRare(**attrs.asdict(found, recurse=False))

    def domains(self, top: int | None = TOP, *, show: Columns = None) -> domains.Domains:
        """The largest registered `.domains`, and the clusters `.spanning` several."""
        from metricclust.report.terminal import PrintedDomains

        found = domains.roll_up(self._triage(show), top)
        return PrintedDomains(**attrs.asdict(found, recurse=False))

    def table(
        self, sort: str = "size", *, show: Columns = None, times: Iterable[Any] | None = None
    ) -> dict[str, list[Any]]:
        """One row for each cluster, as columns that pandas and Polars take."""
        return table.clusters(self._triage(show, times), sort)

    def mapping(self, previous: Mapping[str, str] | None = None) -> dict[str, str]:
        """Variant -> canonical. The rows of `previous` stay, and new variants follow them."""
        return mapping.extend(self._triage(spellings=True), previous)

    def report(
        self,
        path: str | PathLike[str],
        sort: str = "size",
        *,
        title: str = "Clusters",
        show: Columns = None,
        times: Iterable[Any] | None = None,
    ) -> None:
        """Write the HTML report: one file, which works offline."""
        from metricclust.report import page

        self._check_target(path)
        with atomic(path) as temporary:
            html = page.render(self._triage(show, times, values=True), title, sort)
            temporary.write_bytes(html.encode())

    def _repr_html_(self) -> str:
        from metricclust.report import notebook

        return notebook.render(self._triage())
