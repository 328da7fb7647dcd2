"""Tables in each format, a batch of columns at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PurePath
from typing import Any, BinaryIO

from metricclust._core.errors import InputError, optional
from metricclust._core.files import uninterrupted
from metricclust.io import destinations
from metricclust.io.readers import EXTENSIONS
from metricclust.io.writers.base import Types, Writer
from metricclust.io.writers.delimited import Delimited
from metricclust.io.writers.jsonl import JSONLines
from metricclust.io.writers.markdown import Markdown
from metricclust.io.writers.parquet import Parquet
from metricclust.io.writers.xlsx import Workbook

WRITERS: dict[str, Callable[[BinaryIO, Types], Writer]] = {
    "csv": partial(Delimited, separator=","),
    "tsv": partial(Delimited, separator="\t"),
    "jsonl": JSONLines,
    "parquet": Parquet,
    "xlsx": Workbook,
    "md": Markdown,
}
# The formats that are not text, and the libraries that write them.
_BINARY = {"parquet": "pyarrow.parquet", "xlsx": "openpyxl"}
_ONLY_READ = (".zip", ".zst", ".xls", ".xlsm", ".ods")


def format_of(path: str, asked: str | None) -> str:
    """The format that was asked for, or that the name tells; else CSV."""
    name = PurePath(path.lower())
    name = name.with_suffix("") if name.suffix in destinations.PACKERS else name
    chosen = asked or {**EXTENSIONS, ".md": "md", ".markdown": "md"}.get(name.suffix, "csv")
    if chosen not in WRITERS or name.suffix in _ONLY_READ:
        raise InputError(f"cannot write {path}: use .csv, .tsv, .jsonl, .parquet or .xlsx")
    if chosen == "xlsx" and name != PurePath(path.lower()):
        raise InputError(f"cannot write {path}: a workbook is compressed already; use .xlsx")
    if chosen in _BINARY:
        optional(_BINARY[chosen], f"writing {chosen}", chosen)
    return chosen


@contextmanager
def table(path: str, asked: str | None, types: Types, **manner: bool) -> Iterator[Writer]:
    """A writer of rows with these columns. `manner` is passed to `destinations.opened`."""
    chosen = format_of(path, asked)
    with destinations.opened(path, **manner) as file:
        if chosen in _BINARY and file.isatty():
            raise InputError(f"{chosen} is not for a terminal: name a file")
        writer = WRITERS[chosen](file, types)
        try:
            yield writer
        finally:
            with uninterrupted(manner.get("live", False)):
                writer.close()


def write_table(path: str, asked: str | None, columns: Mapping[str, Sequence[Any]]) -> None:
    types = {name: set(map(type, cells)) for name, cells in columns.items()}
    with table(path, asked, types) as writer:
        writer.write(list(columns.values()))
