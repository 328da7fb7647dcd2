"""What every reader is given, and what it gives back."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import attrs

from metricclust._core.errors import InputError
from metricclust.io.cells import label


@attrs.frozen
class Reading:
    """How to read files. None leaves a choice to the reader."""

    format: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    #: The line that names the columns; 0 if none does.
    header_row: int | None = None
    sheet: str | None = None
    #: Columns that the user named. They show which row is the header.
    wanted: tuple[str, ...] = ()
    #: A file whose name tells nothing is a table, not one item a line.
    tabular: bool = False
    #: The file is a watchlist, whose layout no option settles.
    watchlist: bool = False
    #: Lines form the events of a log.
    events: bool = False
    record_start: re.Pattern[str] | None = None


@attrs.define
class Chunk:
    """Consecutive rows of one file, column by column, as they came."""

    file: str
    lines: Sequence[int]
    columns: dict[str, Sequence[Any]]
    #: Some cells may be other things than strings.
    typed: bool = False
    #: Columns that the header left without a name.
    unnamed: Collection[str] = ()
    #: What this format writes in an empty cell.
    blanks: Collection[str] = ()
    #: The column that this format keeps its times in.
    clock: str | None = None
    #: Arrow's types of the columns, where the file states them.
    types: dict[str, Any] = attrs.Factory(dict)
    #: The file is of a kind that often has decimal commas.
    semicolons: bool = False
    #: The rows of a log, event by event.
    events: list[list[str]] | None = None

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.file}, line {self.lines[row]}: {message}")

    def names(self) -> list[str]:
        """The columns, as they are written out."""
        return list(self.columns)

    def fields(self) -> list[str]:
        """The columns that an item is made of, unless the user picks some."""
        return [name for name in self.columns if name not in self.unnamed]

    def cells(self, name: str) -> Sequence[Any] | None:
        """A column, whatever the case of its name. None if there is no such column."""
        found = find(name, self.columns)
        return None if found is None else self.columns[found]

    def records(self) -> Iterator[dict[str, Any]]:
        names = self.names()
        rows = zip(*self.columns.values(), strict=True)
        return (dict(zip(names, row, strict=True)) for row in rows)


def find(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant by `name`."""
    if name in names:
        return name
    wanted = label(name)
    alike = [other for other in names if label(other) == wanted]
    return alike[0] if len(alike) == 1 else None
