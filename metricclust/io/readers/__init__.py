"""Files to chunks of rows, one module a format."""

from collections.abc import Iterator

from metricclust.io.chunk import Chunk, Reading
from metricclust.io.readers import delimited, jsonl, lines, parquet, xlsx, zeek
from metricclust.io.source import Source

READERS = {
    "lines": lines.read,
    "csv": delimited.read,
    "tsv": delimited.read,
    "jsonl": jsonl.read,
    "parquet": parquet.read,
    "xlsx": xlsx.read,
    "zeek": zeek.read,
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
}


def format_of(source: Source, reading: Reading) -> str:
    """The format that was asked for, or that the name tells, or else the first bytes."""
    if reading.format:
        return reading.format
    named = EXTENSIONS.get(source.suffix())
    if named == "jsonl" and reading.events and not reading.tabular:
        array = _start(source, reading).startswith("[")
        return named if array else "lines"  # The log metric reads JSON lines itself.
    if named:
        return named
    if source.head().startswith(b"PAR1\x15"):
        return "parquet"
    start = _start(source, reading)
    if start.startswith(("#separator ", "#fields\t")):
        return "zeek"
    if reading.separator or reading.header_row:
        return "csv"
    if not reading.tabular:
        return "lines"
    return "jsonl" if start.startswith(("{", "[")) else "csv"


def _start(source: Source, reading: Reading) -> str:
    return source.head().decode(reading.encoding, "ignore").removeprefix("\ufeff").lstrip()


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    return READERS[format_of(source, reading)](source, reading)
