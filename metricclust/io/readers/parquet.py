"""Parquet, a batch of rows at a time. A row's number stands for its line."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from metricclust.io.cells import label
from metricclust.io.chunk import Chunk, Reading, find
from metricclust.io.readers.jsonl import Records
from metricclust.io.source import Source, optional

ROWS = 50_000


@attrs.define
class _Batch(Chunk):
    def fields(self) -> list[str]:
        return [path for name in super().fields() for path in _paths(name, self.types[name])]

    def cells(self, name: str) -> Sequence[Any] | None:
        """A column, or a field inside one."""
        cells = super().cells(name)
        if cells is not None:
            return cells
        for outer, values in self.columns.items():
            if label(name).startswith(f"{label(outer)}."):
                rows = [{outer: value} for value in values]
                if cells := Records(self.file, self.lines, {}, rows=rows).cells(name):
                    return cells
                if find(name, list(_paths(outer, self.types[outer]))):  # Null in all these rows.
                    return [None] * len(values)
        return None


def _paths(name: str, kind: Any) -> Iterator[str]:
    if not str(kind).startswith("struct<"):
        yield name
        return
    for field in kind:
        yield from _paths(f"{name}.{field.name}", field.type)


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    arrow = optional("pyarrow", "reading Parquet", "parquet")
    parquet = optional("pyarrow.parquet", "reading Parquet", "parquet")
    first = 1
    with source.open() as file:
        try:
            table = parquet.ParquetFile(file)
            types = {field.name: field.type for field in table.schema_arrow}
            index = [name for name in types if name.startswith("__index_level_")]  # pandas' own
            batches = table.iter_batches(ROWS, use_threads=False)
            if not table.metadata.num_rows:  # It still has columns.
                batches = [arrow.RecordBatch.from_pylist([], schema=table.schema_arrow)]
            for batch in batches:
                columns = {name: _cells(arrow, batch[name]) for name in types}
                rows = range(first, first + len(batch))
                yield _Batch(source.name, rows, columns, typed=True, unnamed=index, types=types)
                first += len(batch)
        except (arrow.ArrowException, OSError, KeyError, OverflowError, ValueError) as error:
            raise source.error(f"cannot read it as Parquet: {error}") from None


def _cells(arrow: Any, column: Any) -> Sequence[Any]:
    if arrow.types.is_timestamp(column.type):  # Python's times stop at microseconds.
        column = column.cast(arrow.string())
    elif arrow.types.is_float32(column.type):  # Else 0.1 would become 0.10000000149011612.
        column = column.cast(arrow.string()).cast(arrow.float64())
    return list(column.to_pylist())
