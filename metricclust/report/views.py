"""The views of a `Clustering`, as its methods."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, cast

from metricclust._core.errors import InputError
from metricclust._core.items import iter_items
from metricclust._core.text import Printed
from metricclust.report import TOP

if TYPE_CHECKING:
    from metricclust.clustering import Clustering
    from metricclust.report.domains import Domains
    from metricclust.report.rare import Rare
    from metricclust.report.triage import Triage

#: Other columns of the same rows: a frame, a named column, or name -> values.
Columns = Any
_CHUNK = 100_000


class Views:
    """Inherited by `Clustering`. It holds no state, and imports a view when it is asked for.

    `show` gives other columns of the rows, for each cluster's top values, and `times` the time of
    each row; log lines carry their own. `sort` is size, distinct, severity or first-seen.
    """

    __slots__ = ()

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

        triage = self._triage(show, times)
        return Printed(terminal.summary(triage, sort, top, width, flags=False))

    def rare(
        self, top: int | None = TOP, *, show: Columns = None, times: Iterable[Any] | None = None
    ) -> Rare:
        """The rare variants in large clusters (`.odd`), and the `.smallest` clusters."""
        from metricclust.report import rare

        return rare.find(self._triage(show, times, values=True), top)

    def domains(self, top: int | None = TOP, *, show: Columns = None) -> Domains:
        """The largest registered `.domains`, and the clusters `.spanning` several."""
        return self._triage(show).domain_index.roll_up(top)

    def table(
        self, sort: str = "size", *, show: Columns = None, times: Iterable[Any] | None = None
    ) -> dict[str, list[Any]]:
        """One row for each cluster, as columns that pandas and Polars take."""
        from metricclust.report import table

        return table.clusters(self._triage(show, times), sort)

    def to_frame(self) -> Any:
        """One row for each item, as a pandas frame."""
        from metricclust.report import table

        try:
            import pandas
        except ImportError:
            raise InputError("to_frame needs pandas: pip install pandas") from None
        return pandas.DataFrame(table.items(cast("Clustering", self)))

    def mapping(self, previous: Mapping[str, str] | None = None) -> dict[str, str]:
        """Variant -> canonical. The rows of `previous` stay, and new variants follow them."""
        from metricclust.report import mapping

        return mapping.extend(self._triage(), previous)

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
        from metricclust._core.files import atomic
        from metricclust.report import page

        with atomic(path) as temporary:
            html = page.render(self._triage(show, times, values=True), title, sort, flags=False)
            temporary.write_bytes(html.encode())

    def _repr_html_(self) -> str:
        from metricclust.report import notebook

        return notebook.render(self._triage())

    def _triage(
        self, show: Columns = None, times: Iterable[Any] | None = None, values: bool = False
    ) -> Triage:
        """The rows of this run or batch. A loaded model has none, so its leaders stand in."""
        from metricclust.report.triage import Triage

        result = cast("Clustering", self)
        rows: tuple[Any, ...] = result.items, result.item_labels, result.weights
        columns = _columns(show)
        stamps = None if times is None else list(iter_items(times))
        for name, column in [*columns.items(), ("times", stamps)]:
            if column is not None and len(column) != len(result.items):
                raise InputError(f"{name} has {len(column):,} values for {len(rows[0]):,} items")

        triage = Triage(result, list(columns), values)
        if not len(result.items) and result.n_leaders and not columns and stamps is None:
            rows = result.leader_items, result.leader_labels, result.leader_counts
            triage.stand_ins = True
        for start in range(0, len(rows[0]), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            items, labels, weights = (each[chunk] for each in rows)
            cells = {name: column[chunk] for name, column in columns.items()}
            triage.add(items, labels, weights, cells, stamps and stamps[chunk])
        return triage


def _columns(show: Columns) -> dict[str, list[Any]]:
    if show is None:
        return {}
    if isinstance(show, Mapping) or hasattr(show, "columns"):
        names = show if isinstance(show, Mapping) else show.columns
        return {str(name): list(iter_items(show[name])) for name in names}
    if isinstance(getattr(show, "name", None), str):
        return {show.name: list(iter_items(show))}
    raise InputError('show takes columns with their names, such as {"client": clients} or a frame')
