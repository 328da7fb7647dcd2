"""Zeek's tab-separated logs. Joined logs repeat the header, and may change the fields."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find, label
from metricclust._core.texts import Texts, expression
from metricclust.io.cells import Listed
from metricclust.io.chunk import Chunk
from metricclust.io.columns import Split
from metricclust.io.options import Reading
from metricclust.io.source import Source
from metricclust.io.text import text_blocks

_ESCAPE = re.compile(rb"\\(?:x([0-9a-fA-F]{2})|\\)")
_NAMES = "separator|set_separator|empty_field|unset_field|path|open|close|fields|types"
_DIRECTIVE = re.compile(rf"#({_NAMES})\W(.*)")
_NO_ROW = expression(rf"^(?:\s*\Z|#(?:{_NAMES})\W)")
#: What any log of queries calls the columns of dns.log.
_USUAL = {"time": "ts", "client": "id.orig_h", "type": "qtype_name"}


@attrs.define
class _Log(Chunk):
    """Cells are written out as they came, and decoded where they are compared or shown."""

    header: dict[str, str] = attrs.Factory(dict)
    #: Its items are the names that were asked for.
    of_queries: bool = False

    def fields(self) -> list[str]:
        return ["query"] if self.of_queries else super().fields()

    def _parts(self, rows: np.ndarray) -> dict[str, Any]:
        assert isinstance(self.columns, Split)
        return {"columns": self.columns.only(rows)}

    def cells(self, name: str) -> Sequence[Any] | None:
        return self._decoded(name, dict.fromkeys(self._blanks, ""))

    def shown(self, name: str) -> Sequence[Any]:
        return self._decoded(name, {blank: blank for blank in self._blanks}) or ()

    @property
    def _blanks(self) -> tuple[str, str]:
        return self.header["unset_field"], self.header["empty_field"]

    def _decoded(self, name: str, blanks: dict[str, str]) -> Sequence[Any] | None:
        usual = _USUAL.get(label(name), "") if self.of_queries else ""
        if (found := find(name, self.columns) or find(usual, self.columns)) is None:
            return None
        types = self.header.get("types", "").split(self.header["separator"])
        kind = dict(zip(self.columns, types, strict=False)).get(found, "")
        cells = Texts.of(self.columns[found])
        if kind.startswith(("set[", "table[", "vector[")):
            return list(cells.coded().mapped(lambda c: blanks.get(c, self._listed(c, kind))))
        special = expression(rf"\\|^(?:{'|'.join(map(re.escape, blanks))})\Z")
        return cells.changed(
            cells.matches(special),
            lambda some: some.coded().mapped(lambda cell: blanks.get(cell, _unescaped(cell))),
        )

    def _listed(self, cell: str, kind: str) -> Listed:
        elements = map(_unescaped, cell.split(self.header["set_separator"]))
        return Listed(elements if kind.startswith("vector") else sorted(elements))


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
    for block in text_blocks(source, reading.encoding):
        others = np.flatnonzero(block.matches(_NO_ROW)).tolist()
        for start, stop in zip([0, *(at + 1 for at in others)], [*others, len(block)], strict=True):
            if start < stop:
                numbers = range(first + start, first + stop)
                yield _chunk(source, header, numbers, block[start:stop], reading)
            if stop < len(block) and (directive := _DIRECTIVE.match(block[stop])):
                value = _unescaped(directive[2].strip(" "))
                header[directive[1]] = value or header.get(directive[1], "")
        first += len(block)


def _chunk(
    source: Source, header: dict[str, str], numbers: range, lines: Texts, reading: Reading
) -> Chunk:
    if "fields" not in header:
        raise source.error("no #fields line comes before this row of a Zeek log", numbers[0])
    names = header["fields"].split(header["separator"])
    widths = lines.count_of(header["separator"]) + 1
    for row in np.flatnonzero(widths != len(names))[:1].tolist():
        raise source.error(f"{widths[row]} fields, but #fields names {len(names)}", numbers[row])
    return _Log(
        source.name,
        numbers,
        Split(lines, header["separator"], names),
        header=dict(header),
        clock="ts" if "ts" in names else None,
        cheap=True,
        of_queries=reading.hosts and "query" in names and not reading.ignore,
    )
