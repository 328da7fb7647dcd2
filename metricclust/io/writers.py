"""Tables as CSV, TSV, JSON Lines or Parquet, a batch of columns at a time."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, BinaryIO

from metricclust._core.errors import InputError
from metricclust._core.text import safe
from metricclust.cli.options import OUTPUT_FORMATS
from metricclust.io import destinations
from metricclust.io.cells import SURROGATE, text, texts, visible
from metricclust.io.readers import EXTENSIONS
from metricclust.io.source import optional

#: Column name -> the classes of its values, or its Arrow type.
Types = Mapping[str, set[Any]]

# A spreadsheet runs a cell that starts so, unless it is a number or a lone sign. Quotes that
# already stand before one count as part of it, so that the guard can be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+]?[\d.,]*(?:(?<=\d)[eE][-+]?\d+)?%?\Z)[-+=@＝＋－＠])")
_SUSPECT = re.compile(r"\0['\s]*[-+=@＝＋－＠\t\r]")
# All the separators, because a spreadsheet splits at the one that its language uses.
_MARKS = '",;\t\r\n'
_SPECIAL = re.compile(f"[{_MARKS}]")
_SPECIAL_IN_TSV = re.compile('^"|[\t\r\n]')


def guard(cell: str) -> str:
    """The cell as text that no spreadsheet runs."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def quote(cell: str, special: re.Pattern[str] = _SPECIAL) -> str:
    # Not by the csv module, which takes several times as long, and leaves a lone \r bare.
    return '"' + cell.replace('"', '""') + '"' if special.search(cell) else cell


def format_of(path: str, asked: str | None) -> str:
    """The format that was asked for, or that the name tells; else CSV."""
    name = PurePath(path.lower())
    name = name.with_suffix("") if name.suffix in destinations.PACKERS else name
    chosen = asked or EXTENSIONS.get(name.suffix, "csv")
    if chosen not in OUTPUT_FORMATS or name.suffix in (".zip", ".zst"):
        raise InputError(f"cannot write {path}: use .csv, .tsv, .jsonl or .parquet")
    if chosen == "parquet":
        optional("pyarrow.parquet", "writing Parquet", "parquet")
    return chosen


class Writer:
    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        """Rows, given as one sequence for each column."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class Delimited(Writer):
    def __init__(self, file: BinaryIO, types: Types, separator: str) -> None:
        self.file, self.separator, self.terminal = file, separator, file.isatty()
        self.special = _SPECIAL_IN_TSV if separator == "\t" else _SPECIAL
        self.write([[name] for name in types])

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        if len(columns[0]):
            rows = map(self.separator.join, zip(*map(self._cells, columns), strict=True))
            self.file.write(visible("\n".join(rows) + "\n").encode())
            self.file.flush()

    def _cells(self, column: Sequence[Any]) -> Sequence[str]:
        cells = texts(column)
        distinct = set(cells)
        # Most columns need nothing, which one search of the whole can tell.
        whole = "\0" + "\0".join(distinct)
        if not (self.terminal or _SUSPECT.search(whole) or any(mark in whole for mark in _MARKS)):
            return cells
        written = {
            cell: quote(guard(safe(cell) if self.terminal else cell), self.special)
            for cell in distinct
        }
        return list(map(written.__getitem__, cells))


class JSONLines(Writer):
    def __init__(self, file: BinaryIO, types: Types) -> None:
        self.file, self.names = file, list(types)
        options: dict[str, Any] = {"ensure_ascii": file.isatty(), "default": text}
        self._encode = json.JSONEncoder(allow_nan=False, **options).encode

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        rows = zip(*columns, strict=True)
        self.write_records(dict(zip(self.names, row, strict=True)) for row in rows)

    def write_records(self, records: Iterable[dict[str, Any]]) -> None:
        lines = "".join(map(self._line, records))
        # The backslash of a visible byte needs JSON's own escape.
        lines = SURROGATE.sub(lambda found: "\\" + safe(found[0]), lines)
        self.file.write(lines.encode())
        self.file.flush()

    def _line(self, record: dict[str, Any]) -> str:
        try:
            return self._encode(record) + "\n"
        except ValueError:
            return self._encode(_finite(record)) + "\n"


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(value, dict):
        return {name: _finite(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


class Parquet(Writer):
    def __init__(self, file: BinaryIO, types: Types) -> None:
        if file.isatty():
            raise InputError("Parquet is not for a terminal: name a file")
        self.arrow = optional("pyarrow", "writing Parquet", "parquet")
        self.schema = self.arrow.schema([(visible(n), self._type(types[n])) for n in types])
        parquet = optional("pyarrow.parquet", "writing Parquet", "parquet")
        self.writer = parquet.ParquetWriter(file, self.schema)

    def _type(self, kinds: set[Any]) -> Any:
        """The type that holds all these kinds of value; text, if no other does."""
        arrow, kinds = self.arrow, kinds - {type(None)}
        if len(kinds) == 1 and isinstance(only := next(iter(kinds)), arrow.DataType):
            return only
        if kinds and kinds <= {int, float}:
            return arrow.float64() if float in kinds else arrow.int64()
        return arrow.bool_() if kinds == {bool} else arrow.string()

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        if len(columns[0]):
            arrays = list(map(self._array, columns, self.schema.types))
            self.writer.write_table(self.arrow.Table.from_arrays(arrays, schema=self.schema))

    def _array(self, cells: Sequence[Any], kind: Any) -> Any:
        arrow = self.arrow
        if kind != arrow.string() and not arrow.types.is_timestamp(kind):
            return arrow.array(list(cells), kind)
        spelled = [None if cell is None else visible(text(cell)) for cell in cells]
        return arrow.array(spelled, arrow.string()).cast(kind)

    def close(self) -> None:
        self.writer.close()


@contextmanager
def table(path: str, asked: str | None, types: Types, outlast: bool = True) -> Iterator[Writer]:
    """A writer of rows with these columns."""
    chosen = format_of(path, asked)
    with destinations.opened(path, outlast) as file:
        writer: Writer
        if chosen in ("csv", "tsv"):
            writer = Delimited(file, types, "\t" if chosen == "tsv" else ",")
        else:
            writer = (JSONLines if chosen == "jsonl" else Parquet)(file, types)
        try:
            yield writer
        finally:
            writer.close()


def write_table(path: str, asked: str | None, columns: Mapping[str, Sequence[Any]]) -> None:
    types = {name: set(map(type, cells)) for name, cells in columns.items()}
    with table(path, asked, types) as writer:
        writer.write(list(columns.values()))
