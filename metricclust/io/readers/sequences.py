"""FASTA and FASTQ: a row for each sequence, at the line of its header."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from metricclust._core.columns import label
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.source import Source
from metricclust.io.text import text_blocks

_RESIDUES = r"[A-Za-z*.-]+[ \t]*"
_FASTA = re.compile(rf"(?:;.*\n+)*(?:>\S.*\n+)++{_RESIDUES}\n(?:(?:[>;].*|{_RESIDUES})?\n)*+")
_FASTQ = re.compile(rf"@.*\n(?:{_RESIDUES}\n)++\+.*\n[!-~]+\s")
_FOREIGN = re.compile(r"[^A-Za-z0-9*.?~=_-]")
#: How USEARCH and VSEARCH note the number of reads that a sequence stands for.
_SIZE = re.compile(r";\s*size=([^;\s]*)")


@attrs.define
class _Record:
    line: int
    header: str
    residues: list[str] = attrs.Factory(list)
    quality: str | None = None


class _Sequences(Chunk):
    """Only the sequence is compared, in capitals: lower case marks repeats, not other residues."""

    def fields(self) -> list[str]:
        return ["sequence"]

    def cells(self, name: str) -> Sequence[Any] | None:
        cells = super().cells(name)
        return list(map(str.upper, cells)) if cells and label(name) == "sequence" else cells


def format_of(start: str) -> str | None:
    """The format that the start of a file is plainly in."""
    if not start.startswith((">", ";", "@")):
        return None
    lines = "\n".join([*start.splitlines(), ""])
    return "fasta" if _FASTA.fullmatch(lines) else "fastq" if _FASTQ.match(lines) else None


def read_fasta(source: Source, reading: Reading) -> Iterator[Chunk]:
    record = None
    for lines in _numbered(source, reading):
        done: list[_Record] = []
        for number, line in lines:
            if line.startswith(">"):
                done += [record] if record else []
                record = _Record(number, line[1:])
            elif line.startswith(";"):
                continue
            elif record is None:
                raise source.error("a record of FASTA starts with >, and this does not", number)
            else:
                record.residues.append(_residues(source, number, line))
        yield from _chunk(source, done)
    yield from _chunk(source, [record] if record else [])


def read_fastq(source: Source, reading: Reading) -> Iterator[Chunk]:
    """A line of qualities may start with @ too, so only their number tells where a record ends."""
    record = None
    for lines in _numbered(source, reading):
        done = []
        for number, line in lines:
            if record is None:
                if not line.startswith("@"):
                    raise source.error("a record of FASTQ starts with @, and this does not", number)
                record = _Record(number, line[1:])
            elif record.quality is None and not line.startswith("+"):
                record.residues.append(_residues(source, number, line))
            else:
                record.quality = "" if record.quality is None else record.quality + line
                lacking = sum(map(len, record.residues)) - len(record.quality)
                if lacking < 0:
                    raise source.error("this record has not one quality a residue", record.line)
                if not lacking:
                    done.append(record)
                    record = None
        yield from _chunk(source, done)
    if record:
        raise source.error("the file ends in the middle of this record", record.line)


def _numbered(source: Source, reading: Reading) -> Iterator[list[tuple[int, str]]]:
    """Blocks of the lines that are not blank, with their numbers."""
    first = 1
    for block in text_blocks(source, reading.encoding):
        # Files that were joined may each bring a byte-order mark.
        lines = (line.strip().lstrip("\ufeff") for line in block)
        yield [(number, line) for number, line in enumerate(lines, first) if line]
        first += len(block)


def _residues(source: Source, number: int, line: str) -> str:
    residues = "".join(line.split())
    if foreign := _FOREIGN.search(residues):
        raise source.error(f"{foreign[0]!r} cannot be part of a sequence", number)
    return residues


def _chunk(source: Source, records: list[_Record]) -> Iterator[Chunk]:
    if not records:
        return
    headers = [[*record.header.split(maxsplit=1), "", ""] for record in records]
    sizes = (_SIZE.search(record.header) for record in records)
    columns: dict[str, list[Any]] = {
        "id": [words[0] for words in headers],
        "description": [words[1] for words in headers],
        "sequence": ["".join(record.residues) for record in records],
        "abundance": [size[1] if size else "1" for size in sizes],
    }
    if records[0].quality is not None:
        columns["quality"] = [record.quality for record in records]
    lines = [record.line for record in records]
    yield _Sequences(source.name, lines, columns, weights="abundance", ids="id")
