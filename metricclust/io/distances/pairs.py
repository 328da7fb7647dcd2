"""Tables with a row for each pair: two names and their distance, among any other columns."""

from bisect import bisect_right
from collections import defaultdict
from itertools import compress, count, islice

import numpy as np

from metricclust._core.columns import find, label, no_column
from metricclust._core.errors import InputError, show
from metricclust._core.matrices import DISTANCES, SIMILARITIES, PairList
from metricclust._core.text import clean
from metricclust._core.wording import argument
from metricclust.io.cells import clean_all
from metricclust.io.distances.table import DistanceTable, is_value

_BLAST_WIDTH, _BLAST_COUNTS = 12, slice(3, 10)


class Reader:
    """Gathers the pairs of one table after another."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._ends, self._values = [np.empty((0, 2), np.int32)], [np.empty(0)]
        self._lines = [np.empty(0, np.int64)]
        #: The files, and how many pairs came before each.
        self._files, self._starts = list[str](), list[int]()
        self._doubt: str | None = None

    def add(self, table: DistanceTable) -> tuple[list[int], list[str]]:
        """Returns the names that are new, after the line on which each first stands."""
        self._files.append(table.source.name)
        self._starts.append(sum(map(len, self._values)))
        if not table.sample:
            return [], []
        header, columns = self._columns(table)
        known, first_lines = len(self._numbers), list[int]()
        for lines, rows in table.blocks(skip=header is not None):
            if header in rows:  # Files that were joined repeat it.
                kept = [row != header for row in rows]
                lines, rows = list(compress(lines, kept)), list(compress(rows, kept))
            if short := [at for at, row in enumerate(rows) if len(row) <= max(columns)]:
                problem = f"a pair needs {max(columns) + 1} cells, and this row has fewer"
                raise table.source.error(problem, lines[short[0]])
            names = clean_all([row[at] for row in rows for at in columns[:2]])
            if "" in names:
                raise table.source.error("a name is missing", lines[names.index("") // 2])
            before = len(self._numbers)
            ends = np.fromiter(map(self._numbers.__getitem__, names), np.int32, len(names))
            firsts = np.searchsorted(np.maximum.accumulate(ends), range(before, len(self._numbers)))
            first_lines += (lines[at // 2] for at in firsts.tolist())
            self._ends.append(ends.reshape(-1, 2))
            self._values.append(table.numbers([row[columns[2]] for row in rows], lines.__getitem__))
            self._lines.append(np.array(lines, np.int64))
        return first_lines, list(islice(self._numbers, known, None))

    def _columns(self, table: DistanceTable) -> tuple[list[str] | None, list[int]]:
        """The header, if there is one, and the places of the two names and the distance."""
        top, reading, source = table.sample[0], table.reading, table.source
        if len(reading.columns) not in (0, 3):
            raise InputError(f"{argument('columns')} must name three: two names, then the distance")
        numbered = [f"column_{at}" for at in range(1, len(top) + 1)]
        headed = (
            _is_header(top, reading.columns, numbered) if table.headed is None else table.headed
        )
        names = list(map(clean, top)) if headed else numbered
        for name in (*reading.columns, *reading.ignore):
            if find(name, names) is None:
                raise no_column(source.name, name, names)
        if reading.columns:
            columns = [names.index(find(name, names) or "") for name in reading.columns]
            return top if headed else None, columns

        dropped = {"", *map(label, reading.ignore)}
        kept = [at for at, name in enumerate(names) if label(name) not in dropped]
        if len(kept) < 3:
            raise source.error("a table of pairs needs three columns: two names and their distance")
        value = next((at for at in kept if label(names[at]) in DISTANCES), kept[2])
        if label(names[value]) in SIMILARITIES:
            self._doubt = f"{source.name}: the column {names[value]!r} seems to hold similarities"
        elif not headed and value == 2 and all(map(_is_from_blast, table.sample)):
            self._doubt = f"{source.name}: this is BLAST's table of identities"
        return top if headed else None, [*[at for at in kept if at != value][:2], value]

    def pairs(self) -> PairList:
        (left, right), names = np.concatenate(self._ends).T, list(self._numbers)
        lines, files, starts = np.concatenate(self._lines), self._files, self._starts

        def place(k: int) -> str:
            where = f"{files[bisect_right(starts, k) - 1]}, line {lines[k]}"
            return f"the value of {show(names[left[k]])} and {show(names[right[k]])} ({where})"

        values = np.concatenate(self._values)
        return PairList(len(names), names, left, right, values, place, self._doubt)


def _is_header(top: list[str], picked: tuple[str, ...], numbered: list[str]) -> bool:
    """It is one if it has names where the distances are."""
    if not all(find(name, numbered) for name in picked):
        return True
    cells = [top[numbered.index(label(picked[2]))]] if picked else list(filter(None, top[2:]))
    return bool(cells) and not any(map(is_value, cells))


def _is_from_blast(row: list[str]) -> bool:
    return len(row) >= _BLAST_WIDTH and all(cell.strip().isdecimal() for cell in row[_BLAST_COUNTS])
