"""Zeek's tab-separated logs. Joined logs repeat the header, and may change the fields."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import attrs

from metricclust._core.columns import find
from metricclust.io.cells import Listed
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.source import Source
from metricclust.io.text import line_blocks

_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|\\)")
_DIRECTIVE = re.compile(
    r"#(separator|set_separator|empty_field|unset_field|path|open|close|fields|types)\W(.*)"
)


@attrs.define
class _Log(Chunk):
    """Cells are written out as they came, and decoded where they are compared or shown."""

    header: dict[str, str] = attrs.Factory(dict)

    def cells(self, name: str) -> Sequence[Any] | None:
        return self._decoded(name, dict.fromkeys(self._blanks, ""))

    def shown(self, name: str) -> list[Any]:
        return list(self._decoded(name, {blank: blank for blank in self._blanks}) or ())

    @property
    def _blanks(self) -> tuple[str, str]:
        return self.header["unset_field"], self.header["empty_field"]

    def _decoded(self, name: str, blanks: dict[str, str]) -> Sequence[Any] | None:
        if (found := find(name, self.columns)) is None:
            return None
        types = self.header.get("types", "").split(self.header["separator"])
        kind = dict(zip(self.columns, types, strict=False)).get(found, "")
        table: dict[str, Any] = {cell: _unescaped(cell) for cell in set(self.columns[found])}
        for cell in table if kind.startswith(("set[", "table[", "vector[")) else ():
            elements = map(_unescaped, cell.split(self.header["set_separator"]))
            table[cell] = Listed(elements if kind.startswith("vector") else sorted(elements))
        return list(map((table | blanks).__getitem__, self.columns[found]))


def _unescaped(cell: str) -> str:
    """Escapes stand for bytes, which may or may not be UTF-8."""
    if "\\" not in cell:
        return cell
    escaped = cell.encode(errors="surrogateescape")
    plain = _ESCAPE.sub(lambda code: bytes.fromhex((code[1] or b"5c").decode()), escaped)
    return plain.decode(errors="surrogateescape")


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    header = {"separator": "\t", "set_separator": ",", "empty_field": "(empty)", "unset_field": "-"}
    first = 1
    for block in line_blocks(source, reading.encoding):
        for is_data, run in groupby(block, _is_data):
            lines = list(run)
            if is_data:
                yield _chunk(source, header, range(first, first + len(lines)), lines)
            else:
                for match in filter(None, map(_DIRECTIVE.match, lines)):
                    value = _unescaped(match[2].strip(" "))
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
    return _Log(
        source.name,
        numbers,
        {name: flat[at :: len(names)] for at, name in enumerate(names)},
        typed=True,
        header=dict(header),
        clock="ts" if "ts" in names else None,
    )
