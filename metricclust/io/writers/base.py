"""What every writer is given."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, BinaryIO

import numpy as np

from metricclust._core.texts import Coded, Texts
from metricclust.io import columns as held

_AHEAD = 2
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

    separator = ","

    def __init__(self, file: BinaryIO, types: Types) -> None:
        super().__init__(file, types)
        self._pool, self._due = ThreadPoolExecutor(_AHEAD), deque[Future[Any]]()

    def around(self, place: int) -> tuple[str, str]:
        """What stands before and after the cells of a column."""
        return "", ""

    def spelled(self, values: Sequence[Any], like: Texts) -> Texts:
        raise NotImplementedError

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        if len(columns[0]):
            self._due.append(self._pool.submit(self._lines, columns))
            self._put(_AHEAD * self.may_lag)

    def close(self) -> None:
        with self._pool:
            self._put(0)

    def _put(self, ahead: int) -> None:
        """Write the lines that are due, while so many further batches are joined."""
        while len(self._due) > ahead:
            self.file.write(self._due.popleft().result())
            self.file.flush()

    def _lines(self, columns: Sequence[Sequence[Any]]) -> bytes | memoryview:
        like = held.of_texts([], len(columns[0]))
        cells = [self._column(each, like, *self.around(at)) for at, each in enumerate(columns)]
        return like.table(cells, self.separator)

    def _column(self, column: Any, like: Texts, before: str, after: str) -> Texts:
        if isinstance(column, Coded):
            parts = (self._column(each, like, before, after) for each in (column.values, [None]))
            values = like.extended(parts)
            return values.take(np.where(column.codes < 0, len(column.values), column.codes))
        is_numbers = isinstance(column, np.ndarray)
        cells = like.of_numbers(column) if is_numbers else self.spelled(column, like)
        return cells.blank().concat(before, cells, after) if before or after else cells
