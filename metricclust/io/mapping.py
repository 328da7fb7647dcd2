"""The file of a mapping. A person may have edited it, so a rerun only adds rows at its end."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from metricclust._core.columns import find, no_column
from metricclust._core.errors import InputError, show
from metricclust._core.text import clean, plural
from metricclust._core.wording import note
from metricclust.io import destinations
from metricclust.io.cells import visible
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.readers import delimited
from metricclust.io.source import Source
from metricclust.io.writers.delimited import guard, quote, unguard

COLUMNS = ("variant", "canonical")

_SHOWN_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


def _stray_byte(shown: re.Match[str]) -> str:
    return bytes.fromhex(shown[1]).decode(errors="surrogateescape")


class MappingFile:
    """What the file holds now. Its separator, line ends and other columns are kept."""

    def __init__(self, path: str) -> None:
        if Path(path).suffix.lower() not in (".csv", ".tsv", ".txt", ""):
            raise InputError(f"{path}: a mapping is a .csv or .tsv file")
        self.path = path
        #: Variant -> canonical, as written.
        self.rows: dict[str, str] = {}
        self._columns = list(COLUMNS)
        self._separator = "\t" if path.lower().endswith(".tsv") else ","
        self._text = ""
        if os.path.exists(path):
            self._read()

    def _read(self) -> None:
        try:
            self._text = Path(self.path).read_bytes().decode()
        except UnicodeDecodeError:
            raise InputError(f'{self.path} is not UTF-8: save it as "CSV UTF-8"') from None
        if not clean(self._text):
            self._text = ""
            return
        reading = Reading(columns=COLUMNS, quotes="cells")
        self._separator = delimited.find_separator(self._text.splitlines()[:1000], reading)
        for chunk in delimited.read(Source(self.path), reading):
            self._columns = chunk.names()
            self._add(chunk)

    def _add(self, chunk: Chunk) -> None:
        variants, canonicals = map(chunk.cells, COLUMNS)
        if variants is None or canonicals is None:
            raise no_column(self.path, COLUMNS[variants is not None], self._columns)
        for row, cells in enumerate(zip(variants, canonicals, strict=True)):
            variant, canonical = unguard(cells[0]), unguard(clean(cells[1]))
            if self.rows.setdefault(variant, canonical) != canonical:
                both = f"{show(canonical)} here, and to {show(self.rows[variant])} above"
                raise chunk.error(row, f"{show(variant)} maps to {both}")

    def settled(self) -> dict[str, str]:
        """The rows by cleaned variant, which is how items are known."""
        cleaned = {clean(variant): canonical for variant, canonical in self.rows.items()}
        exact = {variant: self.rows[variant] for variant in cleaned if variant in self.rows}
        known = cleaned | exact
        stray = {_SHOWN_BYTE.sub(_stray_byte, variant): to for variant, to in known.items()}
        return {variant: to for variant, to in (stray | known).items() if variant}

    def extend(self, rows: Mapping[str, str]) -> None:
        """Add the variants that the file lacks."""
        end = next((end for end in ("\r\n", "\n", "\r") if end in self._text), "\n")
        places = [find(name, self._columns) for name in COLUMNS]
        lines = [] if self._text else [self._separator.join(COLUMNS)]
        new = [row for row in rows.items() if visible(row[0]) not in self.rows]
        for row in new:
            cells = dict(zip(places, row, strict=True))
            quoted = (self._cell(cells.get(name, "")) for name in self._columns)
            lines.append(self._separator.join(quoted))
        if lines:
            ended = not self._text or self._text.endswith(("\n", "\r"))
            added = end.join(lines) + end
            destinations.write_text(self.path, self._text + ("" if ended else end) + added)
        if self.rows:
            kept = plural(len(self.rows), "row")
            note(f"{self.path}: kept {kept}, and added {len(new):,} at the end")

    def _cell(self, cell: str) -> str:
        quoted = quote(guard(visible(cell)))
        return f'"{quoted}"' if self._separator in quoted and quoted[0] != '"' else quoted
