"""The file of a mapping. A person may have edited it, and a rerun keeps what they did."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from metricclust._core.columns import find, label, no_column
from metricclust._core.errors import InputError, show
from metricclust._core.spellings import Spellings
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
#: `automatic` repeats the canonical that a run chose, so that an edit shows as a difference.
_ADDED = ("suggestion", "count", "distance", "reason", "automatic")

_MARK = "\ufeff"


class MappingTable(NamedTuple):
    """A mapping as the cells of its file, for whatever else writes that file."""

    name: str
    #: What each column is, whatever the header calls it.
    columns: list[str]
    #: The header and the rows, with formulas guarded but nothing quoted.
    lines: list[list[str]]
    separator: str
    #: What the file opens with, and what ends a line.
    start: str
    end: str


class MappingFile:
    """What the file holds now. Its separator, line ends and other columns are kept."""

    def __init__(self, path: str = "") -> None:
        """Without a path, it is a new file that has no place yet."""
        if Path(path).suffix.lower() not in (".csv", ".tsv", ".txt", ""):
            raise InputError(f"{path}: a mapping is a .csv or .tsv file")
        self.path = path
        #: The cells of each variant's row, by column.
        self._rows: dict[str, dict[str, str]] = {}
        self._lines: dict[str, int] = {}
        self._columns = list(COLUMNS)
        self._separator = "\t" if path.lower().endswith(".tsv") else ","
        self._start, self._end = "", "\n"
        if os.path.exists(path):
            self._read()

    def _read(self) -> None:
        try:
            text = Path(self.path).read_bytes().decode()
        except UnicodeDecodeError:
            raise InputError(f'{self.path} is not UTF-8: save it as "CSV UTF-8"') from None
        if not clean(text):
            return
        self._start = _MARK if text.startswith(_MARK) else ""
        self._end = found[0] if (found := re.search("\r\n|\n|\r", text)) else "\n"
        reading = Reading(columns=COLUMNS, quotes="cells")
        self._separator = delimited.find_separator(text.splitlines()[:1000], reading)
        for chunk in delimited.read(Source(self.path), reading):
            self._columns = chunk.names()
            self._add(chunk)

    def _add(self, chunk: Chunk) -> None:
        if absent := [name for name in COLUMNS if not chunk.has(name)]:
            raise no_column(self.path, absent[0], self._columns)
        ours = self._ours()
        for at, record in enumerate(chunk.records()):
            row = {ours.get(name, name): cell for name, cell in record.items()}
            variant, canonical = unguard(row["variant"]), _name(row["canonical"])
            line = self._lines.setdefault(variant, int(chunk.lines[at]))
            if (above := _name(self._rows.setdefault(variant, row)["canonical"])) != canonical:
                both = f"{show(canonical)} here, and to {show(above)} above, on line {line}"
                raise chunk.error(at, f"{show(variant)} maps to {both}")

    def _ours(self) -> dict[str, str]:
        """The columns that a run writes, by their names in the file.

        Without `automatic`, a column such as `reason` is the person's own.
        """
        known = COLUMNS + _ADDED if find("automatic", self._columns) else COLUMNS
        found = {find(name, self._columns): name for name in known}
        own = {name: f"my_{name}" for name in self._columns if label(name) in _ADDED}
        return own | {name: ours for name, ours in found.items() if name}

    def earlier(self, items: Iterable[str]) -> Spellings:
        """Its rows, with their edits. Deleting a suggestion is an edit too.

        `items` are today's, in which a stray byte is itself and not its escape.
        """
        found, shown = Spellings(), {visible(item): item for item in items}
        for variant, row in self._rows.items():
            bare, canonical = variant.strip(), _name(row["canonical"])
            name = shown.get(variant) or variant.replace(bare, shown.get(bare, bare))
            found[name] = shown.get(canonical, canonical)
            found.lines[name] = self._lines[variant]
            doubted = clean(row.get("reason", "") + row.get("distance", ""))
            declined = doubted and not clean(row.get("suggestion", "?"))
            if found[name] and _name(row.get("automatic", "")) == canonical:
                found.automatic |= {} if declined else {name: found[name]}
        found.source = self.path
        # Items are known by their cleaned spelling.
        for variant, canonical in found.edited().items():
            found.setdefault(clean(variant) or variant, canonical)
        return found

    def table(self, mapping: Spellings) -> MappingTable:
        """The suggestions come first, and then the other rows by their canonical."""
        ours = self._ours()
        names = [ours.get(name, name) for name in self._columns]
        added = [name for name in _ADDED if name not in names]
        header = [
            new if new.startswith("my_") else old
            for old, new in zip(self._columns, names, strict=True)
        ]
        lines = [[*header, *added]]
        for variant in dict.fromkeys([*mapping.suggestions, *mapping]):
            cells = dict.fromkeys(_ADDED, "") | {
                "variant": variant,
                "canonical": mapping[variant],
                "count": str(mapping.counts.get(variant, "")),
                "automatic": mapping.automatic.get(variant, ""),
            }
            if found := mapping.suggestions.get(variant):
                cells |= {"suggestion": found.canonical, "reason": found.reason}
                cells["distance"] = f"{found.distance:.3g}"
            own = self._rows.get(variant) or self._rows.get(visible(variant), {})
            row = own | {name: guard(visible(cell)) for name, cell in cells.items()}
            lines.append([row.get(name, "") for name in (*names, *added)])
        name = Path(self.path).name or "mapping.csv"
        return MappingTable(name, [*names, *added], lines, self._separator, self._start, self._end)

    def write(self, mapping: Spellings) -> None:
        lines = self.table(mapping).lines
        text = "".join(self._separator.join(map(self._quoted, line)) + self._end for line in lines)
        destinations.write_text(self.path, self._start + text)

        kept = len(mapping) - len(mapping.automatic)
        rewritten = sum(mapping.automatic.get(name, name) != name for name in mapping.counts)
        note(
            f"{self.path}: {plural(rewritten, 'sure rewrite')}, "
            f"{plural(len(mapping.suggestions), 'suggestion')} to review, "
            f"{plural(kept, 'row')} edited or accepted"
        )

    def _quoted(self, cell: str) -> str:
        quoted = quote(cell)
        return f'"{quoted}"' if self._separator in quoted and quoted[0] != '"' else quoted


def _name(cell: str) -> str:
    return unguard(clean(cell))
