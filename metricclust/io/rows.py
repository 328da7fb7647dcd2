"""`--output`: every input row as it came, with its place in the input and what was found."""

from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import compress
from typing import Any

import numpy as np

from metricclust.io import writers
from metricclust.io.cells import label
from metricclust.io.chunk import Chunk
from metricclust.io.inputs import Input
from metricclust.io.readers.jsonl import Records
from metricclust.io.selection import Batch

#: In a table, this column holds the fields that a live pipe of JSON brings only later.
LATE = "other_fields"


class Rows:
    """Writes batches. An input column with the name of an added one gets `input_` before it."""

    def __init__(self, source: Input, added: Mapping[str, type], late: bool) -> None:
        self.input, self.late = source, late
        self.place = {"file": str, "line": int} if source.several else {"line": int}
        self.added = {**({LATE: dict} if late else {}), **added}
        self.columns = list(source.layout.names)
        self.writer: writers.Writer

    def types(self) -> dict[str, set[Any]]:
        known = self.input.layout.types
        # In a live pipe of JSON, a later record may hold any kind of value.
        own = {self._free(name): {str} if self.late else known[name] for name in self.columns}
        place, added = (
            {n: {kind} for n, kind in part.items()} for part in (self.place, self.added)
        )
        return place | own | added

    def _free(self, name: str) -> str:
        if label(name) not in self.place and label(name) not in self.added:
            return name
        while (name := f"input_{name}") in self.input.layout.names:
            pass
        return name

    def write(
        self, batch: Batch, found: Sequence[Sequence[Any]], only: np.ndarray | None = None
    ) -> None:
        """`found` has a value for each item in each added column. `only` picks items."""
        chunk = batch.chunk
        place = [[chunk.file] * len(chunk.lines), chunk.lines][-len(self.place) :]
        added = [_spread(values, batch) for values in found]
        keep = None if only is None else np.append(only, False)[batch.item_of].tolist()
        if isinstance(self.writer, writers.JSONLines):
            records = self._records(chunk, place, added)
            self.writer.write_records(records if keep is None else compress(records, keep))
        else:
            columns = [*place, *self._own(chunk), *added]
            self.writer.write(columns if keep is None else [[*compress(c, keep)] for c in columns])

    def _records(
        self, chunk: Chunk, place: Sequence[Sequence[Any]], added: Sequence[Sequence[Any]]
    ) -> Iterator[dict[str, Any]]:
        names = {name: self._free(name) for name in chunk.names()}
        clash = any(name != free for name, free in names.items())
        for record, *values in zip(chunk.records(), *place, *added, strict=True):
            own = {names[name]: cell for name, cell in record.items()} if clash else record
            before = dict(zip(self.place, values, strict=False))
            yield before | own | dict(zip(self.added, values[len(place) :], strict=True))

    def _own(self, chunk: Chunk) -> list[Sequence[Any]]:
        spelled = {name: own for own, name in self.input.layout.renamed(chunk).items()}
        nothing = [None] * len(chunk.lines)
        columns: list[Sequence[Any]] = []
        for own in map(spelled.get, self.columns):
            if own is None:
                columns.append(nothing)
            elif isinstance(chunk, Records):
                columns.append([record.get(own) for record in chunk.rows])
            else:
                columns.append(chunk.columns[own])
        if self.late:
            late = {spelled[name] for name in spelled.keys() - self.columns}
            rest = ({k: v for k, v in record.items() if k in late} for record in chunk.records())
            columns.append([fields or None for fields in rest])
        return columns


def _spread(values: Sequence[Any], batch: Batch) -> Sequence[Any]:
    """From a value for each item to one for each row."""
    if len(values) == len(batch.item_of):
        return values
    return list(map([*values, None].__getitem__, batch.item_of.tolist()))


@contextmanager
def opened(
    args: Namespace, source: Input, added: Mapping[str, type], outlast: bool = True
) -> Iterator[Rows]:
    """The writer for `--output`. A live pipe's first batch must have been read."""
    source.complete_layout()
    path, asked = args.output, args.output_format
    sparse = source.live and source.layout.sparse
    rows = Rows(source, added, late=sparse and writers.format_of(path, asked) != "jsonl")
    with writers.table(path, asked, rows.types(), outlast) as rows.writer:
        yield rows
