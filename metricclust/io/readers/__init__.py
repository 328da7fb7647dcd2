"""Files to chunks of rows, one module a format."""

import re
from collections.abc import Iterator
from itertools import islice

from metricclust._core.columns import label
from metricclust._core.errors import InputError
from metricclust._core.texts import Texts
from metricclust._core.wording import argument
from metricclust.formats import choosing, table
from metricclust.io import INPUT_FORMATS
from metricclust.io.cells import text
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.piece import Piece
from metricclust.io.readers import (
    delimited,
    jsonl,
    lines,
    names,
    npy,
    parquet,
    sequences,
    wrappers,
    xlsx,
    zeek,
)
from metricclust.io.source import NPY, PARQUET, Source
from metricclust.io.text import first_lines

READERS = {
    "lines": lines.read,
    "names": names.read,
    "csv": delimited.read,
    "tsv": delimited.read,
    "jsonl": jsonl.read,
    "parquet": parquet.read,
    "xlsx": xlsx.read,
    "zeek": zeek.read,
    "fasta": sequences.read_fasta,
    "fastq": sequences.read_fastq,
    "npy": npy.read,
}

EXTENSIONS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",
    ".ods": "xlsx",
    ".npy": "npy",
    **dict.fromkeys((".fasta", ".fa", ".fas", ".fna", ".faa", ".ffn", ".frn", ".fsa"), "fasta"),
    **dict.fromkeys((".fastq", ".fq"), "fastq"),
}

_ARRAY = re.compile(r"\[\s*\{")
_PRINTED_ARRAY = re.compile(r'\[\r?\n\s*\{\s*"')
_RECORDS = re.compile(r"(?:\[\s*)?\{")


def format_of(source: Source, reading: Reading) -> str:
    """The format that was asked for, or that the first bytes or the name tell."""
    if reading.parse:
        return "lines"
    if reading.format in INPUT_FORMATS:
        return str(reading.format)
    named, head = EXTENSIONS.get(source.suffix()), source.head()
    start = head.decode(reading.encoding, "ignore").removeprefix("\ufeff").lstrip()
    if start.startswith(("#separator ", "#set_separator\t", "#fields\t")):
        return "zeek"
    if head.startswith(PARQUET):
        return "parquet"
    if head.startswith(NPY):
        return "npy"
    is_json = start.startswith(("{", "["))
    tabular = reading.tabular or _has_expected(start, reading)
    batched = reading.events and named in (None, "jsonl") and wrappers.opens(start)
    if reading.format:
        return _asked_for(source, reading, "jsonl" if batched or _ARRAY.match(start) else "lines")
    if reading.hosts and named in (None, "jsonl") and names.format_of(source, reading):
        return "names"
    if batched or (reading.events and lines.is_w3c(start)):
        return "jsonl" if batched else "lines"
    if named == "jsonl" and reading.events and not tabular and not _ARRAY.match(start):
        return "lines"  # A metric that takes events reads JSON lines itself.
    open_to_sequences = named in ("fasta", "fastq") or not (named or reading.events)
    if open_to_sequences and (found := sequences.format_of(start)):
        if not named:
            source.note(f"read as {found.upper()}; {argument('format', 'lines')} reads its lines")
        return found
    if named:
        return named
    if reading.events and _PRINTED_ARRAY.match(start):
        return "jsonl"
    if reading.separator or reading.header_row:
        return "csv"
    return "lines" if not tabular else "jsonl" if is_json else "csv"


def told(source: Source, reading: Reading) -> str:
    """What the summary calls the format of a log or of a list of names; else nothing."""
    reader = format_of(source, reading)
    if reading.parse:
        return f"as {argument('parse')} says"
    if reader == "names" or (reader == "zeek" and reading.hosts):
        return ((entry := names.format_of(source, reading)) and entry.name) or reader
    if not reading.events or reading.columns or reader not in ("lines", "jsonl"):
        return ""
    if reading.format and reading.format not in INPUT_FORMATS:
        return reading.format
    return ", ".join(_of_log(source, reading, reader, choosing.COMMON)) or "plain lines"


def _of_log(source: Source, reading: Reading, reader: str, least: int) -> list[str]:
    """The formats that at least so many percent of the first lines are in."""
    sample = first_lines(source, reading.encoding, choosing.SAMPLE)
    if reading.format != "lines" and lines.is_w3c("\n".join(sample)):
        return ["w3c"]
    if reader == "jsonl" and not source.live:
        chunk = next(jsonl.read(source, reading), None)
        sample = Texts(list(map(text, islice(chunk.records() if chunk else (), choosing.SAMPLE))))
    return [name for name, share in choosing.of_log(sample).items() if share >= least]


def _asked_for(source: Source, reading: Reading, reader: str) -> str:
    """The reader for the format of a log that the user has named."""
    option = argument("format", reading.format)
    if reading.hosts and table.named(str(reading.format), "queries", "names"):
        return "names"
    if not reading.events:
        raise InputError(f"{option} is not for this metric; {argument('parse')} reads any layout")
    if reading.format not in _of_log(source, reading, reader, 0):
        raise source.error(f"none of the first lines fits {option}")
    return reader


def _has_expected(start: str, reading: Reading) -> bool:
    """Whether a file that might be plain lines holds a model's columns."""
    if not reading.expected:
        return False
    if _RECORDS.match(start):
        keys = (label(name).rpartition(".")[2] for name in reading.expected)
        return all(re.search(rf'[".]{re.escape(key)}"\s*:', start.casefold()) for key in keys)
    return delimited.has_header(start.splitlines(), reading)


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    chunks = with_opening(source, reading)
    return source.own(chunks) if isinstance(source, Piece) else chunks


def with_opening(source: Source, reading: Reading) -> Iterator[Chunk]:
    """Of a piece, this gives the rows of the file's opening too."""
    return READERS[format_of(source, reading)](source, reading)
