"""Zeek's tab-separated logs. Joined logs repeat the header, and may change the fields."""

import re
from collections.abc import Iterator
from itertools import chain, groupby

from metricclust.io.chunk import Chunk, Reading
from metricclust.io.source import Source
from metricclust.io.text import line_blocks

_ESCAPE = re.compile(r"\\x([0-9a-fA-F]{2})")
_DIRECTIVE = re.compile(
    r"#(separator|set_separator|empty_field|unset_field|path|open|close|fields|types)\W(.*)"
)


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    header = {"separator": "\t", "empty_field": "(empty)", "unset_field": "-"}
    first = 1
    for block in line_blocks(source, reading.encoding):
        for is_data, run in groupby(block, _is_data):
            lines = list(run)
            if is_data:
                yield _chunk(source, header, range(first, first + len(lines)), lines)
            else:
                for match in filter(None, map(_DIRECTIVE.match, lines)):
                    value = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), match[2].strip(" "))
                    header[match[1]] = value or header.get(match[1], "")
            first += len(lines)


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not _DIRECTIVE.match(line)


def _chunk(source: Source, header: dict[str, str], numbers: range, lines: list[str]) -> Chunk:
    if "fields" not in header:
        raise source.error("no #fields line comes before this row of a Zeek log", numbers[0])
    names = header["fields"].split(header["separator"])
    rows = [line.split(header["separator"]) for line in lines]
    for number, row in zip(numbers, rows, strict=True):
        if len(row) != len(names):
            raise source.error(f"{len(row)} fields, but #fields names {len(names)}", number)
    flat = list(chain.from_iterable(rows))
    return Chunk(
        source.name,
        numbers,
        {name: flat[at :: len(names)] for at, name in enumerate(names)},
        blanks=(header["unset_field"], header["empty_field"]),
        clock="ts" if "ts" in names else None,
    )
