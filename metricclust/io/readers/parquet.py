"""Parquet, a batch of rows at a time. A row's number stands for its line."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find, label
from metricclust._core.errors import optional
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.readers.grid import distinct_names
from metricclust.io.readers.jsonl import JsonChunk
from metricclust.io.source import Source

ROWS = 50_000


@attrs.define
class _Batch(Chunk):
    def _parts(self, rows: np.ndarray) -> dict[str, Any]:
        assert isinstance(self.columns, _Columns)
        columns = self.columns.only(rows)
        return {"columns": columns, "stored": columns.arrays}

    def fields(self) -> list[str]:
        return [path for name in super().fields() for path in _paths(name, self.stored[name].type)]

    def cells(self, name: str) -> Sequence[Any] | None:
        """A column, or a field inside one."""
        cells = super().cells(name)
        if cells is not None:
            return cells
        for outer in self.columns:
            if label(name).startswith(f"{label(outer)}."):
                rows = [{outer: value} for value in self.columns[outer]]
                if cells := JsonChunk(self.file, self.lines, {}, rows=rows).cells(name):
                    return cells
                if find(name, list(_paths(outer, self.stored[outer].type))):  # All are null.
                    return [None] * len(rows)
        return None


def _paths(name: str, kind: Any) -> Iterator[str]:
    if not str(kind).startswith("struct<"):
        yield name
        return
    for field in kind:
        yield from _paths(f"{name}.{field.name}", field.type)


class _Columns(Mapping[str, Sequence[Any]]):
    """Arrow's arrays as Python's values. Only a column that is asked for is converted."""

    def __init__(self, arrow: Any, source: Source, arrays: dict[str, Any]) -> None:
        self._arrow, self._source, self.arrays = arrow, source, arrays
        self._converted: dict[str, list[Any]] = {}

    def only(self, rows: np.ndarray) -> "_Columns":
        # Arrow's own `take` lacks some of its types.
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
        slices = [slice(run[0], run[-1] + 1) for run in runs if len(run)] or [slice(0)]
        join = self._arrow.concat_arrays
        arrays = {name: join([array[at] for at in slices]) for name, array in self.arrays.items()}
        return _Columns(self._arrow, self._source, arrays)

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def __contains__(self, name: object) -> bool:
        return name in self.arrays

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._converted:
            arrow, array = self._arrow, self.arrays[name]
            try:
                if array.type == arrow.float32():  # Else 0.1 would become 0.10000000149011612.
                    array = array.cast(arrow.string()).cast(arrow.float64())
                elif (kind := _convertible(arrow, array.type)) != array.type:
                    array = array.cast(kind)
                self._converted[name] = array.to_pylist()
            except (arrow.ArrowException, OverflowError, ValueError) as error:
                raise self._source.error(f"cannot read the column {name!r}: {error}") from None
        return self._converted[name]


def _convertible(arrow: Any, kind: Any) -> Any:
    """The type with text for times, since Python's stop at microseconds and at the year 9999."""
    types = arrow.types
    if types.is_timestamp(kind) or types.is_date(kind) or getattr(kind, "unit", "") == "ns":
        return arrow.string()
    if types.is_dictionary(kind):
        return _convertible(arrow, kind.value_type)
    if types.is_struct(kind):
        return arrow.struct([f.with_type(_convertible(arrow, f.type)) for f in kind])
    if types.is_map(kind):
        inner = [_convertible(arrow, each) for each in (kind.key_type, kind.item_type)]
        return kind if inner == [kind.key_type, kind.item_type] else arrow.map_(*inner)
    if hasattr(kind, "value_field"):
        inner = _convertible(arrow, kind.value_type)
        return kind if inner == kind.value_type else arrow.large_list(inner)
    return kind


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    arrow = optional("pyarrow", "reading Parquet", "parquet")
    first = 1
    with source.open_seekable() as file:
        try:
            for batch in _batches(arrow, file):
                stored = dict(zip(distinct_names(batch.schema.names), batch.columns, strict=True))
                index = [name for name in stored if name.startswith("__index_level_")]  # pandas'
                rows, columns = range(first, first + len(batch)), _Columns(arrow, source, stored)
                yield _Batch(
                    source.name, rows, columns, typed=True, unnamed=index, stored=stored, cheap=True
                )
                first += len(batch)
        except (arrow.ArrowException, OSError, KeyError, ValueError) as error:
            line = first if first > 1 else None
            raise source.error(f"cannot read it as Parquet: {error}", line) from None


def _batches(arrow: Any, file: Any) -> Iterator[Any]:
    parquet = optional("pyarrow.parquet", "reading Parquet", "parquet")
    unit = _legacy_unit(parquet, file)
    table = parquet.ParquetFile(
        file, coerce_int96_timestamp_unit=unit, page_checksum_verification=True
    )
    # The row groups tell, as some writers leave the footer's count of rows at 0.
    groups = [at for at in range(table.num_row_groups) if table.metadata.row_group(at).num_rows]
    if groups:
        yield from table.iter_batches(ROWS, groups, use_threads=False)
    else:  # It still has columns.
        yield arrow.RecordBatch.from_pylist([], schema=table.schema_arrow)


def _legacy_unit(parquet: Any, file: Any) -> str:
    """The unit for Spark's old times. In nanoseconds, a year past 2262 would wrap round."""
    table = parquet.ParquetFile(file, coerce_int96_timestamp_unit="ms")
    legacy = [column.path for column in table.schema if column.physical_type == "INT96"]
    for batch in table.iter_batches(columns=legacy, use_threads=False) if legacy else ():
        for column in (each for each in batch.columns if hasattr(each.type, "unit")):
            if abs(column.drop_null().view("int64").to_numpy()).max(initial=0) >= 2**63 // 10**6:
                return "us"
    return "ns"
