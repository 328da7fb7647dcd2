"""`read`: files as the input of a job."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from metricclust._core.errors import InputError, show
from metricclust.io import readers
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
        kinds = list(map(is_file, names))  # A file that is not there shows now.
        #: No pipe is among them, so that other processes can read them too.
        self.shareable = all(kinds)
        self.paths = [os.path.abspath(name) if name != "-" else name for name in names]
        self._pipes: dict[str, Source] = {}

    def __repr__(self) -> str:
        return f"<Files {show(self.names)}>"

    @staticmethod
    def read(source: Source, reading: Reading) -> Iterator[Chunk]:
        return readers.read(source, reading)

    def sources(self, follow: bool = False) -> list[Source]:
        """The files as they are now. With `follow`, a lone pipe is read as it arrives."""
        sources = []
        for path, name in zip(self.paths, self.names, strict=True):
            source = self._pipes.get(path) or Source(path, name, follow and len(self.paths) == 1)
            if not is_file(path):
                self._pipes[path] = source
            sources.append(source)
        return sources


def read(*paths: Any, **options: Any) -> Files:
    """Files as the command line reads them, for `cluster`, `predict`, `update` and `match`.

    Each path is a file of lines or a table, compressed or not; "-" is standard input. The options
    are those of the command line, and one that may be repeated there takes a name or a list.

    columns, ignore: the columns to compare, or those to leave out.
    weight_column: a column that says how many times each row counts.
    id: a column that names each row, in a tree and in pairs. It is not compared.
    show, time_column: other columns, whose values and times the views give.
    where: choose rows by "status=500", "host!=db1", "path~^/api" or "path!~css", or by a dict.
    since, until: choose the rows from the first time on, and before the second.
    allow: a file or a collection of known domains, whose host names are left out.
    format: lines, csv, tsv, jsonl, parquet, xlsx, zeek, fasta or fastq, if the name does not tell.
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
