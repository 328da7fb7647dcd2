"""The columns of several files, as one header."""

from collections import defaultdict
from decimal import Decimal
from typing import Any

from metricclust._core.columns import is_sparse, label
from metricclust.io.cells import fits_float
from metricclust.io.chunk import Chunk
from metricclust.io.readers.jsonl import JsonChunk
from metricclust.io.readers.lines import Lines


class Layout:
    """The columns of all the files, which an output's header must know from the start."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        #: By column: Arrow's types, where a file states them, and else the classes of the values.
        self.types: dict[str, set[Any]] = defaultdict(set)
        #: Records may have fields that others lack.
        self.ragged = False
        self._n_rows = self._n_cells = 0
        #: The format has a column of times.
        self.timed = False
        #: An output gets each row's time.
        self.adds_time = False
        self._spellings: dict[str, str] = {}

    @property
    def sparse(self) -> bool:
        return self.ragged and is_sparse(len(self.names), self._n_rows, self._n_cells)

    def add(self, chunk: Chunk) -> None:
        self.timed |= chunk.clock is not None
        self.adds_time |= isinstance(chunk, Lines) and chunk.adds_time
        self._n_rows += len(chunk.lines)
        self._n_cells += (
            sum(map(len, chunk.rows)) if isinstance(chunk, JsonChunk) else chunk.n_cells()
        )
        for own, name in self.renamed(chunk).items():
            self.names[name] = None
            self._spellings.setdefault(label(name), name)
            if own in chunk.stored:
                self.types[name].add(chunk.stored[own].type)
            elif not isinstance(chunk, JsonChunk):
                self.types[name].update(map(type, chunk.columns[own]) if chunk.typed else [str])
        if isinstance(chunk, JsonChunk):
            self.ragged = True
            kinds = {(own, _kind(cell)) for row in chunk.rows for own, cell in row.items()}
            for own, kind in kinds:
                self.types[own if own in self.names else self._spellings[label(own)]].add(kind)

    def absorb(self, other: "Layout") -> None:
        """Add the columns of a later file."""
        header = Chunk("", [], dict.fromkeys(other.names, ()), typed=True)
        self.add(header)
        for own, name in self.renamed(header).items():
            self.types[name] |= other.types[own]
        self._n_rows, self._n_cells = self._n_rows + other._n_rows, self._n_cells + other._n_cells
        self.ragged |= other.ragged
        self.timed |= other.timed
        self.adds_time |= other.adds_time

    def renamed(self, chunk: Chunk) -> dict[str, str]:
        """A chunk's columns under the spellings of earlier files, where those differ by case."""
        names = chunk.names()
        labels = list(map(label, names))
        if len(set(labels)) < len(labels):
            return {name: name for name in names}
        return {
            name: name if name in self.names else self._spellings.get(key, name)
            for name, key in zip(names, labels, strict=True)
        }


def _kind(cell: Any) -> type:
    """The class of a value; a number that a float cannot hold counts as text."""
    if isinstance(cell, Decimal):
        return float if fits_float(cell) else str
    return str if type(cell) is int and not fits_float(cell) else type(cell)
