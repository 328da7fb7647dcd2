"""Every input row as it came, with its place in the input and what was found."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, compress, islice
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import label
from metricclust._core.errors import optional
from metricclust._core.files import uninterrupted
from metricclust._core.parallel import Mapper
from metricclust._core.progress import bar
from metricclust._core.texts import Coded
from metricclust._core.wording import command_line, on_command_line
from metricclust.engine.model.predict import NOVEL
from metricclust.io import destinations, writers
from metricclust.io.chunk import Chunk, line_numbers, taken
from metricclust.io.readers.jsonl import JsonChunk
from metricclust.io.writers.base import Writer
from metricclust.rows.batch import Batch
from metricclust.rows.counted import Counted
from metricclust.rows.inputs import Input
from metricclust.rows.labelled import (
    COLUMNS,
    NAME,
    ClusterColumns,
    Labelled,
    LabelledBatch,
    LogColumns,
    Predicted,
    cluster_names,
)
from metricclust.rows.protocol import Rows

#: In a table, this column holds the fields of JSON records that have no column of their own.
OTHERS = "other_fields"
#: Of very many rare fields, so many get a column in a format that stores every gap.
MOST_SPARSE_COLUMNS = 256


class RowWriter:
    """Writes batches. An input column with the name of an added one gets `input_` before it."""

    def __init__(self, source: Input, added: Mapping[str, type], format: str) -> None:
        self.layout = source.layout
        self.writer: Writer
        self.place: dict[str, type] = {"file": str} if source.several else {}
        self.place |= (
            {"sheet": str, "line": int} if len(source.reading.sheet) > 1 else {"line": int}
        )
        self.columns = list(self.layout.names)
        #: In a live pipe of JSON, a later record may hold any field, and any kind of value.
        self._open_ended = source.live and self.layout.ragged and format != "jsonl"
        by_record = format == "jsonl" and (self.layout.ragged or source.several or source.live)
        self._by_record = by_record or (self.layout.sparse and not source.live)
        if self.layout.sparse and format not in ("csv", "tsv", "jsonl"):
            self.columns, self._by_record = self.columns[:MOST_SPARSE_COLUMNS], False
        self._others = self._open_ended or len(self.columns) < len(self.layout.names)
        self.added = {**({OTHERS: dict} if self._others else {}), **added}
        self._as_they_came = format == "jsonl"
        #: A signal waits until the rows in hand are in the file.
        self.shielded = False

    def types(self) -> dict[str, set[Any]]:
        known = self.layout.types
        own = {self._free(n): {str} if self._open_ended else known[n] for n in self.columns}
        place, added = (
            {n: {kind} for n, kind in part.items()} for part in (self.place, self.added)
        )
        return place | own | added

    def _free(self, name: str) -> str:
        if label(name) not in self.place and label(name) not in self.added:
            return name
        while (name := f"input_{name}") in self.layout.names:
            pass
        return name

    def write(
        self, batch: Batch, found: Sequence[Sequence[Any]], only: np.ndarray | None = None
    ) -> None:
        """`found` has a value for each item in each added column. `only` picks items."""
        chunk, writer, n = batch.chunk, self.writer, len(batch.chunk.lines)
        places: dict[str, Any] = {
            "file": Coded([chunk.file], np.zeros(n, np.int64)),
            "sheet": Coded([chunk.sheet], np.zeros(n, np.int64)),
            "line": line_numbers(chunk.lines),
        }
        place = [places[name] for name in self.place]
        added = list(found)
        if len(batch.rows) < n:  # Some rows have no item, or share one.
            added = [Coded.of(values).take(batch.item_of) for values in found]
        keep = None if only is None else np.append(only, False)[batch.item_of]
        if keep is not None and not keep.any():
            return
        with uninterrupted(self.shielded):
            if self._by_record:
                records = self._records(chunk, place, added)
                writer.write_records(records if keep is None else compress(records, keep))
            else:
                columns = [*place, *self._own(chunk), *added]
                writer.write(columns if keep is None else [_kept(each, keep) for each in columns])

    def _records(
        self, chunk: Chunk, place: Sequence[Sequence[Any]], added: Sequence[Sequence[Any]]
    ) -> Iterator[dict[str, Any]]:
        shared = {} if self._as_they_came else self.layout.renamed(chunk)
        names = {name: self._free(shared.get(name, name)) for name in chunk.names()}
        clash = any(name != free for name, free in names.items())
        for record, *values in zip(chunk.records(), *map(Coded.of, place), *added, strict=True):
            own = {names[name]: cell for name, cell in record.items()} if clash else record
            before = dict(zip(self.place, values, strict=False))
            yield before | own | dict(zip(self.added, values[len(place) :], strict=True))

    def _own(self, chunk: Chunk) -> list[Sequence[Any]]:
        spelled = {name: own for own, name in self.layout.renamed(chunk).items()}
        nothing = [None] * len(chunk.lines)
        columns: list[Sequence[Any]] = []
        for name in self.columns:
            if (own := spelled.get(name)) is None:
                columns.append(nothing)
            elif isinstance(chunk, JsonChunk):
                columns.append([record.get(own) for record in chunk.rows])
            elif self.writer.takes_arrow and own in chunk.stored and self._is_of_one_type(name):
                columns.append(chunk.stored[own])
            else:
                columns.append(chunk.columns[own])
        if self._others:
            others = {spelled[name] for name in spelled.keys() - self.columns}
            rest = ({k: v for k, v in record.items() if k in others} for record in chunk.records())
            columns.append([fields or None for fields in rest])
        return columns

    def _is_of_one_type(self, name: str) -> bool:
        return len(self.layout.types[name] - {type(None)}) == 1


def _kept(column: Any, keep: np.ndarray) -> Sequence[Any]:
    if isinstance(column, Coded | np.ndarray):
        return column.take(np.flatnonzero(keep))  # type: ignore[return-value]
    if not hasattr(column, "slice"):
        return taken(column, np.flatnonzero(keep))
    # Arrow's own `take` lacks some of its types.
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False)).reshape(-1, 2).tolist()
    runs = [column[:0], *(column[start:stop] for start, stop in edges)]
    return optional("pyarrow", "writing Parquet", "parquet").concat_arrays(runs)


@contextmanager
def opened(
    source: Input,
    added: Mapping[str, type],
    path: str,
    format: str | None,
    ignore_closed_pipe: bool = True,
) -> Iterator[RowWriter]:
    """A writer of the input's rows. A live pipe's first batch must have been read."""
    source.lay_out()
    rows = RowWriter(source, added, writers.format_of(path, format))
    rows.shielded = source.live and not destinations.is_stream(path)
    manner = {"ignore_closed_pipe": ignore_closed_pipe, "live": rows.shielded}
    with writers.table(path, format, rows.types(), **manner) as rows.writer:
        rows.writer.may_lag = not source.live
        yield rows


@attrs.define
class Added:
    """The columns that say what was found of each item."""

    #: Label -> the id of its representative, where that says more than its cells do.
    names: Mapping[int, str] = attrs.Factory(dict)
    #: Column name -> the label of each example at one of several heights.
    by_height: Mapping[str, np.ndarray] = attrs.Factory(dict)
    #: Gives the column `canonical`.
    canonical: Callable[[Batch], Sequence[str]] | None = None
    slots: bool = False
    #: Each gives `write_labels` a last column. Only the rows with a cell in one of them are then
    #: written, and the novel ones if those are asked for.
    alerts: Mapping[str, Callable[[LabelledBatch], Coded]] = attrs.Factory(dict)
    #: Some clusters have names.
    named: bool = False

    def columns(
        self, source: Input
    ) -> tuple[dict[str, type], Callable[[LabelledBatch], list[Sequence[Any]]]]:
        """Their types, and their cells for a batch."""
        log, described = LogColumns(source, self.slots), list[ClusterColumns]()

        def cells(found: LabelledBatch) -> list[Sequence[Any]]:
            if not described or described[0].result is not found.clusters:  # A watch learns.
                described[:] = [ClusterColumns(found.clusters, self.names)]
            first = [self.canonical(found.batch)] if self.canonical else []
            heights = (Coded.of(each[found.batch.examples]) for each in self.by_height.values())
            last = [cluster_names(found.clusters, found.labels)] if self.named else []
            own = described[0](found.labels, found.distances)
            return [*first, *own, *heights, *log(found), *last]

        types: dict[str, type] = {"canonical": str} if self.canonical else {}
        types |= COLUMNS | dict.fromkeys(self.by_height, int) | log.types
        return types | ({NAME: str} if self.named else {}), cells


def write_labels(
    source: Input,
    batches: Iterator[LabelledBatch],
    path: str,
    format: str | None,
    added: Added | None = None,
    *,
    only_novel: bool = False,
    ignore_closed_pipe: bool = False,
) -> None:
    """Write rows with their labels, and hold none."""
    source.lay_out()
    first = list(islice(batches, 1))  # A live pipe's columns are known only now.
    added = added or Added()
    types, cells = added.columns(source)
    types |= dict.fromkeys(added.alerts, str)
    with opened(source, types, path, format, ignore_closed_pipe) as writer:
        for found in chain(first, batches):
            only = found.labels == NOVEL if only_novel else None
            alerts = [alert(found) for alert in added.alerts.values()]
            for column in alerts:
                only = (column.codes >= 0) | (False if only is None else only)
            if only is None or only.any():
                writer.write(found.batch, [*cells(found), *alerts], only)


def collect(source: Input, batches: Iterable[LabelledBatch], added: Added) -> dict[str, list[Any]]:
    """The table that would be written, as a list for each column."""
    source.lay_out()
    types, cells = added.columns(source)
    rows = RowWriter(source, types, "memory")
    rows.writer = collected = _Collected(list(rows.types()))
    for found in batches:
        rows.write(found.batch, cells(found))
    return collected.columns


def part_names(path: str | None, n_files: int) -> list[str]:
    """An output with `*` in its name is written in parts, one for each input file."""
    folder, name = os.path.split(os.path.abspath(path or "."))
    numbers = (str(at).zfill(len(str(n_files - 1))) for at in range(n_files))
    return [os.path.join(folder, name.replace("*", at)) for at in numbers if path and "*" in name]


def write(
    labelled: Labelled | Predicted,
    path: str,
    format: str | None,
    added: Added,
    workers: Mapper | None = None,
) -> None:
    """Write the rows of a result, in parts if the name asks for that."""
    source = labelled.input
    assert source is not None
    if not (names := part_names(path, len(source.sources))):
        batches = labelled.batches("labelling")
        write_labels(source, batches, path, format, added, ignore_closed_pipe=True)
        return
    rows = (whole := labelled.whole(distances=True)).rows
    assert isinstance(rows, Counted)
    light = attrs.evolve(whole, rows=Rows(rows.metric, rows.items))
    task = partial(_write_part, light, format, added, on_command_line())
    jobs = ((rows.of_file(each), name) for each, name in zip(source.sources, names, strict=True))
    with bar("Labelling", len(names), source.progress) as advance:
        for _ in (workers or map)(task, jobs):
            advance(1)


def _write_part(
    whole: Labelled, format: str | None, added: Added, as_options: bool, job: tuple[Counted, str]
) -> None:
    rows = attrs.evolve(job[0], items=whole.rows.items)
    with command_line(as_options):
        write_labels(rows.input, attrs.evolve(whole, rows=rows).batches(), job[1], format, added)


class _Collected(Writer):
    def __init__(self, names: Sequence[str]) -> None:
        self.columns: dict[str, list[Any]] = {name: [] for name in names}

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        for kept, cells in zip(self.columns.values(), columns, strict=True):
            kept.extend(Coded.of(cells))
