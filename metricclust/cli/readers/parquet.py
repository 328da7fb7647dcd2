"""Parquet, a batch of rows at a time. A row's number stands for its line."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from metricclust.cli.readers.chunk import Chunk, Reading
from metricclust.cli.readers.jsonl import Records
from metricclust.cli.readers.source import Source, optional

ROWS = 50_000


@attrs.define
class _Batch(Chunk):
    def cells(self, name: str) -> Sequence[Any] | None:
        """A column, or a field inside one."""
        cells = super().cells(name)
        if cells is None and "." in name:
            return Records(self.file, self.lines, {}, rows=list(self.records())).cells(name)
        return cells


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    arrow = optional("pyarrow", "reading Parquet", "parquet")
    parquet = optional("pyarrow.parquet", "reading Parquet", "parquet")
    first = 1
    with source.open() as file:
        try:
            table = parquet.ParquetFile(file)
            types = {field.name: field.type for field in table.schema_arrow}
            index = [name for name in types if name.startswith("__index_level_")]  # pandas' own
            for batch in table.iter_batches(ROWS, use_threads=False):
                columns = {name: _cells(arrow, batch[name]) for name in types}
                rows = range(first, first + len(batch))
                yield _Batch(source.name, rows, columns, typed=True, unnamed=index, types=types)
                first += len(batch)
        except (arrow.ArrowException, OSError, KeyError) as error:
            raise source.error(f"cannot read it as Parquet: {error}") from None


def _cells(arrow: Any, column: Any) -> Sequence[Any]:
    # As text, because Python's times stop at microseconds.
    timed = arrow.types.is_timestamp(column.type)
    return list((column.cast(arrow.string()) if timed else column).to_pylist())
