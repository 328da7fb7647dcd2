"""What every writer is given."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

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
