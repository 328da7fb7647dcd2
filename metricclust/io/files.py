"""`read`: files as the input of a job."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from metricclust._core.errors import InputError, show
from metricclust.io import folders, readers
from metricclust.io.chunk import Chunk
from metricclust.io.options import Options, Reading
from metricclust.io.source import Source, is_file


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


def read(*paths: Any, **options: Any) -> Files:
    """Files as the command line reads them, for `cluster`, `predict`, `update` and `match`.

    Each path is a file of lines or a table, compressed or not, or a folder or a tar file of such
    files, or a pattern such as "logs/*.gz"; "-" is standard input. The options are those of the
    command line, and one that may be repeated there takes a name or a list.

    columns, ignore: the columns to compare, or those to leave out.
    weight_column: a column that says how many times each row counts.
    id: a column that names each row, in a tree and in pairs. It is not compared.
    show, time_column: other columns, whose values and times the views give.
    where: choose rows by "status=500", "host!=db1", "path~^/api" or "path!~css", or by a dict.
    since, until: choose the rows from the first time on, and before the second. A duration such
        as "1h" is counted back from the last row.
    allow: a file or a collection of known domains, whose host names are left out.
    format: lines, csv, tsv, jsonl, parquet, xlsx, zeek, fasta, fastq or that of a log, if the file
        does not tell.
    parse: a regular expression for each line, whose named groups become columns.
    encoding: by default UTF-8.
    record_start: a regular expression for the first line of each event of a log.
    separator, quotes, header_row, sheet, decimal, date_format, as_number, as_text: these settle
        what a table leaves open. `header_row=0` says that there is no header.

    For example: mc.cluster(mc.read("firms.xlsx", columns=["name"]), "name")
    """
    if unknown := options.keys() - (known := attrs.fields_dict(Options)):
        raise InputError(f"read has no option {min(unknown)!r}; choose from {', '.join(known)}")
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
