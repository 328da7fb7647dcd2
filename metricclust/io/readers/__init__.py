"""Files to chunks of rows, one module a format."""

import re
from collections.abc import Iterator

from metricclust._core.columns import label
from metricclust._core.wording import argument
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.piece import Piece
from metricclust.io.readers import delimited, jsonl, lines, npy, parquet, sequences, xlsx, zeek
from metricclust.io.source import NPY, PARQUET, Source

READERS = {
    "lines": lines.read,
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
    if reading.format:
        return reading.format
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
