"""`read`: files as the input of a job."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from metricclust._core.errors import InputError, show
from metricclust.io import folders, readers
from metricclust.io.chunk import Chunk
from metricclust.io.options import Options, Reading
from metricclust.io.source import Source, is_file

Names = str | Iterable[str]
Regex = str | re.Pattern[str]


class Files:
    """Files and the options to read them by. Each job reads them anew, and none holds them."""

    def __init__(self, names: list[str], options: Options) -> None:
        if not names:
            raise InputError("name at least one file to read")
        if names.count("-") > 1:
            raise InputError("standard input can be read only once")
        self.names, self.options = names, options
        #: A job may come back for the cells, so those that were costly to split are spooled.
        self.spools_cells = True
        #: They were found to hold one item a line, and nothing else.
        self.is_plain = False
        #: Columns that `rank` will ask for, and that the first pass may as well keep.
        self.ranked_by: tuple[str, ...] = ()
        self._listed = [each for name in names for each in folders.listed(name, options.encoding)]
        self.paths = [os.path.abspath(name) if name != "-" else name for name in self._listed]
        self._copies: dict[str, list[Source]] = {}
        self._told: set[str] = set()

    @property
    def shareable(self) -> bool:
        """No pipe and no tar file is among them, so that other processes can read them too."""
        return all(is_file(path) and not folders.is_tar(path) for path in self.paths)

    def __repr__(self) -> str:
        return f"<Files {show(self.names)}>"

    @staticmethod
    def read(source: Source, reading: Reading) -> Iterator[Chunk]:
        return readers.read(source, reading)

    def sources(self, follow: bool = False) -> list[Source]:
        """The files as they are now. With `follow`, a lone pipe is read as it arrives."""
        sources = []
        for path, name in zip(self.paths, self._listed, strict=True):
            if (found := self._copies.get(path)) is None:
                source = Source(path, name, follow and len(self.paths) == 1, told=self._told)
                found = folders.members(source, self.options.encoding)
                if not is_file(path) or found != [source]:
                    self._copies[path] = found
            sources += found
        return sources


def read(
    *paths: Any,
    columns: Names = (),
    ignore: Names = (),
    weight_column: str | None = None,
    id: str | None = None,
    show: Names = (),
    time_column: str | None = None,
    where: Any = (),
    since: Any = None,
    until: Any = None,
    allow: Any = None,
    format: str | None = None,
    parse: Regex | None = None,
    encoding: str = "utf-8",
    record_start: Regex | None = None,
    separator: str | None = None,
    quotes: str | None = None,
    header_row: int | None = None,
    sheet: Names = (),
    decimal: str | None = None,
    date_format: Names = (),
    as_number: Names = (),
    as_text: Names = (),
) -> Files:
    r"""Files as the command line reads them, for `cluster` and the other functions.

    An option that may be repeated on the command line takes one name or a list.

    Args:
        *paths: Each is a file of lines or a table, compressed or not, a folder or a tar file of
            such files, or a pattern such as "logs/*.gz". "-" is standard input.
        columns: The columns to compare.
        ignore: The columns to leave out.
        weight_column: A column that says how many times each row counts.
        id: A column that names each row, in a tree and in pairs. It is not compared.
        show: Other columns, whose commonest values the views give.
        time_column: The column with each row's time.
        where: Choose rows by "status=500", "host!=db1", "path~^/api" or "path!~css", or by a dict.
        since: Choose the rows from this time on. A duration such as "1h" is counted back from the
            last row.
        until: Choose the rows before this time.
        allow: A file or a collection of known domains, whose host names are left out.
        format: lines, csv, tsv, jsonl, parquet, xlsx, zeek, fasta, fastq or that of a log, if the
            file does not tell.
        parse: A regular expression for each line, whose named groups become columns.
        encoding: The text encoding.
        record_start: A regular expression for the first line of each event of a log.
        separator: The column separator.
        quotes: Whether quotation marks enclose "cells" or are "text".
        header_row: The number of the header's line; 0 says that there is no header.
        sheet: The sheets of a workbook to read.
        decimal: The decimal mark, "." or ",".
        date_format: Formats of dates, as for `strptime`.
        as_number: Columns to read as numbers.
        as_text: Columns to read as text.

    Examples:
        >>> _ = Path("firms.csv").write_text("name,town\nAcme Ltd,Leeds\nACME Limited,York\n")
        >>> mc.cluster(mc.read("firms.csv", columns="name"), "name").labels.tolist()
        [0, 0]
    """
    options = {name: value for name, value in locals().items() if name != "paths"}
    each = (one for path in paths for one in (path if _is_list(path) else [path]))
    try:
        names = list(map(os.fsdecode, each))
    except TypeError as error:
        raise InputError(f"read takes the paths of files: {error}") from None
    return Files(names, Options(**options))


def _is_list(path: Any) -> bool:
    return isinstance(path, Iterable) and not (
        isinstance(path, str | bytes) or hasattr(path, "read")
    )
