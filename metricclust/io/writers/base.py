"""What every writer is given."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO

import numpy as np

from metricclust._core.texts import Coded, Texts
from metricclust.io import columns as held

#: Column name -> the classes of its values, or its Arrow type.
Types = Mapping[str, set[Any]]


class Writer:
    """A subclass defines `write`, and whatever else it does better."""

    #: A column may be given as an Arrow array of its stated type.
    takes_arrow = False
    #: Rows need not be in the file before the next ones are given.
    may_lag = False

    def __init__(self, file: BinaryIO, types: Types) -> None:
        self.file, self.names = file, list(types)

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        """Rows, given as one sequence for each column."""
        raise NotImplementedError

    def write_records(self, records: Iterable[dict[str, Any]]) -> None:
        """Rows, each given by the cells that it has. Only formats of text take them so."""
        raise NotImplementedError

    def close(self) -> None:
        pass


class TextWriter(Writer):
    """Writes a line for each row. A value that many rows share is spelled once."""

    def __init__(self, file: BinaryIO, types: Types) -> None:
        super().__init__(file, types)
        self._joiner = ThreadPoolExecutor(1)
        self._due: Future[bytes] | None = None

    def around(self) -> list[str]:
        """What stands before each cell, and after the last."""
        raise NotImplementedError

    def spelled(self, values: Sequence[Any], like: Texts) -> Texts:
        raise NotImplementedError

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        if len(columns[0]):
            self._put(self._joiner.submit(self._lines, columns))
            if not self.may_lag:
                self._put(None)

    def close(self) -> None:
        with self._joiner:
            self._put(None)

    def _put(self, following: Future[bytes] | None) -> None:
        """Write the lines that are due, while the following ones are joined."""
        due, self._due = self._due, following
        if due is not None:
            self.file.write(due.result())
            self.file.write(b"\n")
            self.file.flush()

    def _lines(self, columns: Sequence[Sequence[Any]]) -> bytes:
        like, (first, *after) = held.of_texts([], len(columns[0])), self.around()
        cells = [self._column(column, like) for column in columns]
        parts = (part for pair in zip(cells, after, strict=True) for part in pair)
        return cells[0].blank().beside(first, *parts).packed("\n")

    def _column(self, column: Any, like: Texts) -> Texts:
        if isinstance(column, np.ndarray):
            return like.of_numbers(column)
        if not isinstance(column, Coded):
            return self.spelled(column, like)
        values = self._column(column.values, like).extended([self.spelled([None], like)])
        return values.take(np.where(column.codes < 0, len(column.values), column.codes))
