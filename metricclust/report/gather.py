"""Gathering a triage: from rows in memory, or in the pass over files that also writes them out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.items import iter_items
from metricclust._core.parallel import Mapper, bar
from metricclust._core.wording import command_line, on_command_line
from metricclust.engine.clusters import Clusters
from metricclust.io import beside, output
from metricclust.io.clock import Clock
from metricclust.io.inputs import Input
from metricclust.io.labelled import ClusterColumns, Labelled
from metricclust.io.selection import Batch
from metricclust.io.source import Source
from metricclust.metrics.protocol import Metric
from metricclust.report.mapping import variants
from metricclust.report.triage import Triage

_CHUNK = 100_000


def from_memory(
    clusters: Clusters,
    rows: tuple[Sequence[Any], np.ndarray, np.ndarray],
    show: Any,
    times: Iterable[Any] | None,
    values: bool,
) -> Triage:
    """`rows` are items, labels and weights. A loaded model has none, so its leaders stand in."""
    columns = _columns(show, clusters.metric, rows[0])
    stamps = None if times is None else list(iter_items(times))
    for name, column in [*columns.items(), ("times", stamps)]:
        if column is not None and len(column) != len(rows[0]):
            raise InputError(f"{name} has {len(column):,} values for {len(rows[0]):,} items")

    triage = Triage(clusters, list(columns), values)
    timed = rows[0] if "time" in clusters.metric.views else ()
    triage.clock = Clock((), *[lambda: stamps or map(clusters.metric.stamp, timed)] * 2)
    if not len(rows[0]) and clusters.n_leaders and not columns and stamps is None:
        rows = clusters.leader_items, clusters.leader_labels, clusters.leader_counts
        triage.stand_ins = True
    for start in range(0, len(rows[0]), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        cells = {name: column[chunk] for name, column in columns.items()}
        triage.add(rows[0][chunk], rows[1][chunk], rows[2][chunk], cells, stamps and stamps[chunk])
    return triage


def _columns(show: Any, metric: Metric, items: Sequence[Any]) -> dict[str, list[Any]]:
    if show is None:
        return {}
    names = [show] if isinstance(show, str) else show
    if isinstance(names, list | tuple) and "fields" in metric.views:
        found = {str(name): [metric.field(item, str(name)) for item in items] for name in names}
        for name in (name for name, cells in found.items() if items and not any(cells)):
            raise InputError(f"no item has the field {name!r}")
        return found
    if isinstance(show, Mapping) or hasattr(show, "columns"):
        names = show if isinstance(show, Mapping) else show.columns
        return {str(name): list(iter_items(show[name])) for name in names}
    if isinstance(getattr(show, "name", None), str):
        return {show.name: list(iter_items(show))}
    raise InputError('show takes columns with their names, such as {"client": clients} or a frame')


def part_names(path: str | None, n_files: int) -> list[str]:
    """An output with `*` in its name is written in parts, one for each input file."""
    folder, name = os.path.split(os.path.abspath(path or "."))
    numbers = (str(at).zfill(len(str(n_files - 1))) for at in range(n_files))
    return [os.path.join(folder, name.replace("*", at)) for at in numbers if path and "*" in name]


@attrs.frozen(eq=False)
class SecondPass:
    """Reads labelled files again, if the output or the triage needs that."""

    rows: Labelled
    #: Where the rows are written, and in which format.
    path: str | None = None
    format: str | None = None
    #: Whether anyone will look at the triage, and if so, at the values of each `<*>`.
    wanted: bool = True
    values: bool = False
    #: Note the cells that differ from their items, for a mapping.
    spellings: bool = False
    #: Gives the output its column `canonical`.
    mapping: Mapping[str, str] | None = None
    _as_options: bool = attrs.Factory(on_command_line)

    def run(self, workers: Mapper | None = None) -> Triage:
        source, counted = self.rows.input, self.rows.counted
        parts = part_names(self.path, len(source.sources))
        if not (self.path or self.spellings or self._by_row):
            triage = self._triage()
        elif parts:
            triage = self._by_part(list(zip(source.sources, parts, strict=True)), workers)
        elif workers and source.shareable and not self.path:
            triage = self._by_part([(piece, None) for piece in self._pieces], workers)
        else:
            triage = self._feed(None, self.path)
        triage.unlabelled = source.n_empty
        triage.remarks.update(filter(None, [source.left_out()]))
        for name, tally in triage.context.items() if source.has_fields else ():
            if tally.values and not any(tally.values) and name not in source.layout.names:
                raise InputError(f"{source.title}: no column or field is called {name!r}")
        if self.wanted and counted and not self._by_row:
            untimed = [None] * len(counted.examples) if counted.activity else None
            triage.add(counted.examples, self.rows.labels, counted.counts, times=untimed)
            if counted.activity:
                triage.activity.absorb(counted.activity, self.rows.labels)
        return triage

    @property
    def _by_row(self) -> bool:
        """Otherwise the counts tell all that the rows would."""
        source, metric = self.rows.input, self.rows.clusters.metric
        if (counted := self.rows.counted) is None or source.reading.show:
            return self.wanted
        inside = metric.counts_forms or beside.Times(source, metric).expected
        return self.wanted and inside and (self.values or counted.activity is None)

    def _triage(self) -> Triage:
        return Triage(self.rows.clusters, self.rows.input.reading.show, self.values)

    @property
    def _pieces(self) -> Sequence[Source]:
        """Whole files where a stamp may need those before it, as for its year."""
        source, counted = self.rows.input, self.rows.counted
        timed = beside.Times(source, self.rows.clusters.metric).expected
        return counted.pieces if counted and (counted.activity or not timed) else source.sources

    def _by_part(self, jobs: Sequence[tuple[Source, str | None]], workers: Mapper | None) -> Triage:
        source, counted, triage = self.rows.input, self.rows.counted, self._triage()
        light = attrs.evolve(self.rows, counted=counted and counted.without_rows())
        task = attrs.evolve(self, rows=light)._feed_part
        with bar("Labelling", len(jobs), source.progress) as advance:
            for part in (workers or map)(task, jobs):
                triage.absorb(part)
                advance(1)
        return triage

    def _feed_part(self, job: tuple[Source, str | None]) -> Triage:
        with command_line(self._as_options):
            triage = self._feed(self.rows.input.only(job[0]), job[1])
        del triage.result  # It need not travel back.
        return triage

    def _feed(self, part: Input | None, path: str | None) -> Triage:
        source, triage = part or self.rows.input, self._triage()
        metric = self.rows.clusters.metric
        columns = ClusterColumns(self.rows.clusters, self.rows.names)
        times = beside.Times(self.rows.input, metric)
        with ExitStack() as stack:
            added = ({} if self.mapping is None else {"canonical": str}) | self.rows.columns
            writer = path and stack.enter_context(output.opened(source, added, path, self.format))
            for batch, labels, distances, by_height in self.rows.batches("labelling", part):
                if writer:
                    found = *columns(labels, distances), *by_height
                    writer.write(batch, [*self._canonical(batch), *found])
                if self._by_row and batch.items:
                    triage.clock = times.clock(batch)
                    shown = {
                        name: beside.cells(batch, name, metric) for name in source.reading.show
                    }
                    triage.add(batch.items, labels, batch.weights, shown, times.stamps(batch))
                if self.spellings and source.selector:
                    triage.spellings |= _spellings(batch, source.selector.columns)
        triage.clock = Clock()  # It need not travel back either.
        return triage

    def _canonical(self, batch: Batch) -> list[list[str]]:
        """No column, or one. An edit of a cell as it was typed comes before that of its item."""
        mapping, selector = self.mapping, self.rows.input.selector
        if mapping is None or selector is None:
            return []
        items = variants(self.rows.clusters.metric, batch.items)
        pairs = zip(_typed(batch, selector.columns), items, strict=True)
        return [[mapping.get(cell, mapping.get(item, item)) for cell, item in pairs]]


def _typed(batch: Batch, columns: tuple[str, ...]) -> list[Any]:
    """Each item as its one cell spells it, with its spaces."""
    cells = batch.chunk.cells(columns[0]) if len(columns) == 1 else None
    typed = map(cells.__getitem__, batch.rows.tolist()) if cells else batch.items
    return [c if isinstance(c, str) else item for c, item in zip(typed, batch.items, strict=True)]


def _spellings(batch: Batch, columns: tuple[str, ...]) -> dict[str, str]:
    pairs = zip(_typed(batch, columns), batch.items, strict=True)
    return {cell: item for cell, item in pairs if cell != item and isinstance(item, str)}
