"""Parquet. A column that came from Parquet keeps its type and its values."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, BinaryIO

from metricclust._core.errors import optional
from metricclust._core.texts import Coded
from metricclust.io.cells import text, visible
from metricclust.io.writers.base import Types, Writer


class Parquet(Writer):
    takes_arrow = True

    def __init__(self, file: BinaryIO, types: Types) -> None:
        self.arrow = optional("pyarrow", "writing Parquet", "parquet")
        self.schema = self.arrow.schema([(visible(n), self._type(types[n])) for n in types])
        parquet = optional("pyarrow.parquet", "writing Parquet", "parquet")
        self.writer = parquet.ParquetWriter(file, self.schema)

    def _type(self, kinds: set[Any]) -> Any:
        """The type that holds all these kinds of value; text, if no other does."""
        arrow, kinds = self.arrow, kinds - {type(None)}
        if len(kinds) == 1 and isinstance(only := next(iter(kinds)), arrow.DataType):
            return only
        unsigned = {arrow.uint8(), arrow.uint16(), arrow.uint32()}
        exact = {int, arrow.int8(), arrow.int16(), arrow.int32(), *unsigned}  # Even as floats.
        holders = {
            arrow.int64(): {*exact, arrow.int64()},
            arrow.uint64(): {*unsigned, arrow.uint64()},
            arrow.float64(): {*exact, float, arrow.float32(), arrow.float64()},
        }
        for holder, held in holders.items():
            if kinds and kinds <= held:
                return holder
        return arrow.bool_() if kinds == {bool} else arrow.string()

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        if len(columns[0]):
            arrays = list(map(self._array, columns, self.schema.types))
            self.writer.write_table(self.arrow.Table.from_arrays(arrays, schema=self.schema))

    def _array(self, cells: Sequence[Any], kind: Any) -> Any:
        arrow = self.arrow
        if isinstance(cells, arrow.Array):
            return cells
        cells = list(Coded.of(cells))
        if all(cell is None for cell in cells):
            return arrow.nulls(len(cells), kind)
        if kind == arrow.string():
            return arrow.array([None if c is None else visible(text(c)) for c in cells], kind)
        return arrow.array([float(c) if isinstance(c, Decimal) else c for c in cells], kind)

    def close(self) -> None:
        self.writer.close()
