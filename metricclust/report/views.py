"""The views of a result, as its methods."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import attrs

from metricclust._core.files import atomic
from metricclust._core.spellings import Spellings
from metricclust._core.text import Printed
from metricclust.io.mapping import MappingFile
from metricclust.metrics.protocol import Metric, require_view
from metricclust.report import TOP, domains, entities, mapping, rare, table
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
        self, show: Columns = None, times: Iterable[Any] | None = None, values: bool = False
    ) -> Triage:
        raise NotImplementedError

    @property
    def metric(self) -> Metric:
        raise NotImplementedError

    def _item(self, row: int) -> Any:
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

    def domains(
        self,
        top: int | None = TOP,
        *,
        sort: str = "size",
        show: Columns = None,
        times: Iterable[Any] | None = None,
    ) -> domains.Domains:
        """The first registered `.domains`, and the clusters `.spanning` several."""
        from metricclust.report.terminal import PrintedDomains

        found = domains.roll_up(self._triage(show, times), top, sort)
        return PrintedDomains(**attrs.asdict(found, recurse=False))

    def table(
        self, sort: str = "size", *, show: Columns = None, times: Iterable[Any] | None = None
    ) -> dict[str, list[Any]]:
        """One row for each cluster, as columns that pandas and Polars take."""
        return table.clusters(self._triage(show, times), sort)

    def golden(self) -> dict[str, list[Any]]:
        """One best row for each entity, as columns, with the columns in which its rows differ."""
        require_view(self.metric, "entities", "golden()")
        triage = self._triage()
        ids = triage.ranked("size")
        columns = {"cluster": ids.tolist(), "size": triage.sizes[ids].tolist()}
        return columns | entities.golden(triage, ids.tolist(), columns)

    def explain(self, i: int, j: int) -> entities.Explanation:
        """Each column's evidence that the rows at these positions are one entity."""
        require_view(self.metric, "entities", "explain()")
        return entities.Explanation(self.metric.evidence(self._item(i), self._item(j)))

    def mapping(
        self, previous: Mapping[str, str] | None = None, *, accept_all: bool = False
    ) -> Spellings:
        """Variant -> canonical, where that is sure. The rest is in its `.suggestions`, which
        `accept_all` takes. Edits of a `previous` mapping stay; in a plain dict, all rows do."""
        triage = self._triage()
        return mapping.decide(triage, previous, accept_all, mapping.spellings(triage))

    def report(
        self,
        path: str | PathLike[str],
        sort: str = "size",
        *,
        title: str = "Clusters",
        mapping: Mapping[str, str] | None = None,
        show: Columns = None,
        times: Iterable[Any] | None = None,
    ) -> None:
        """Write the HTML report: one file, which works offline. It offers the `mapping` for
        review, with the edits that it has."""
        from metricclust.report import page

        self._check_target(path)
        review = None if mapping is None else MappingFile().table(self.mapping(mapping))
        with atomic(path) as temporary:
            html = page.render(self._triage(show, times, values=True), title, sort, review)
            temporary.write_bytes(html.encode())

    def _repr_html_(self) -> str:
        from metricclust.report import notebook

        return notebook.render(self._triage())
