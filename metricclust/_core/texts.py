"""Columns of text. Whatever is done to every row is written once, in these operations.

`Texts` holds a list and uses `re`. Its subclass in `io.columns` holds a Polars series and gives the
same answers, so a job on a list need not import Polars.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice, repeat
from typing import Any, cast

import attrs
import numpy as np

from metricclust._core.tally import entered, numbered
from metricclust._core.text import clean

Pattern = re.Pattern[str]

#: No literal that is looked for has this.
_BETWEEN = "\x1e"
_GROUP_NAME = re.compile(r"\(\?P<\w+>")


class _Uncompiled:
    """Compiled when Python first needs it. Polars takes only the text, and many are never used."""

    flags = re.ASCII

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __reduce__(self) -> tuple[Any, ...]:
        return expression, (self.pattern,)

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = found = getattr(re.compile(self.pattern, self.flags), name)
        return found


@lru_cache(512)
def expression(source: str) -> Pattern:
    """One of our own. Its classes are ASCII, and so mean the same to both engines."""
    return cast(Pattern, _Uncompiled(source))


def any_of(sources: Iterable[str]) -> str:
    """One expression for all of these. It has no groups, which lets Polars use a faster engine."""
    return "|".join(f"(?:{_GROUP_NAME.sub('(?:', source)})" for source in sources)


@attrs.frozen(eq=False, slots=False)
class Coded(Sequence[Any]):
    """A column that names each value once. A row's code is a place in `values`, or -1 for None."""

    values: Sequence[Any] | np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[Any] | np.ndarray) -> Coded:
        return cells if isinstance(cells, Coded) else cls(cells, np.arange(len(cells)))

    @classmethod
    def distinct(cls, cells: Iterable[Any]) -> Coded:
        """The values are in order of first appearance."""
        places: dict[Any, int] = {}
        codes = entered(places, cells)
        return cls(list(places), codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return Coded(self.values, self.codes[at])
        return self._cells[self.codes[at]]

    def __iter__(self) -> Iterator[Any]:
        return map(self._cells.__getitem__, self.codes.tolist())

    @cached_property
    def _cells(self) -> list[Any]:
        values = self.values
        return [*(values.tolist() if isinstance(values, np.ndarray) else values), None]

    def take(self, rows: np.ndarray) -> Coded:
        """These rows, where -1 gives None."""
        return Coded(self.values, np.append(self.codes, -1)[rows])

    def put(self, rows: np.ndarray, other: Coded) -> Coded:
        codes = self.codes.copy()
        codes[rows] = other.codes + len(self.values)
        return Coded([*self.values, *other.values], codes)

    def mapped(self, function: Callable[[Any], Any]) -> Coded:
        """The function is called once for each value."""
        return Coded(list(map(function, self.values)), self.codes)


def combined(function: Callable[..., Any], *columns: Coded) -> Coded:
    """A function of the columns' cells, which is called once for each combination of them."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in (each for each in columns if len(each.values) > 1):
        codes = numbered(codes * len(column.values) + column.codes)[1]
    rows = np.empty(codes.max(initial=-1) + 1, np.int64)
    rows[codes] = np.arange(len(codes))
    return Coded(list(map(function, *(column.take(rows) for column in columns))), codes)


class Texts(Sequence[str]):
    """A column of strings, which is never changed. Where nothing is found, a row gets ""."""

    def __init__(self, values: list[str]) -> None:
        self._values = values

    @staticmethod
    def of(values: Iterable[str]) -> Texts:
        if isinstance(values, Texts):
            return values
        return Texts(values if isinstance(values, list) else list(values))

    def like(self, values: Iterable[str]) -> Texts:
        """Other strings, held as these are."""
        return Texts(values.tolist() if isinstance(values, Texts) else list(values))

    def tolist(self) -> list[str]:
        return self._values

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[str]:
        return iter(self.tolist())

    def __getitem__(self, at: Any) -> Any:
        return Texts(self._values[at]) if isinstance(at, slice) else self._values[at]

    # Choosing and arranging rows.

    def take(self, rows: np.ndarray) -> Texts:
        return Texts(list(map(self._values.__getitem__, rows.tolist())))

    def only(self, rows: np.ndarray) -> Texts:
        """Like `take`, for rows that are in order and do not repeat."""
        return self if len(rows) == len(self) else self.take(rows)

    def put(self, rows: np.ndarray, values: Iterable[str]) -> Texts:
        """A copy with new values in these rows, which are in order and do not repeat."""
        if len(rows) in (0, len(self)):
            return self.like(values) if len(rows) else self
        changed = self._values.copy()
        for row, value in zip(rows.tolist(), values, strict=True):
            changed[row] = value
        return Texts(changed)

    def changed(self, wanted: np.ndarray, change: Callable[[Texts], Iterable[str]]) -> Texts:
        """A copy in which the rows that are wanted have gone through a function of columns."""
        (rows,) = np.nonzero(wanted)
        return self.put(rows, change(self.only(rows))) if len(rows) else self

    def extended(self, others: Iterable[Iterable[str]]) -> Texts:
        return Texts(list(chain(self, *others)))

    def blank(self) -> Texts:
        return Texts([""] * len(self))

    # Facts of each row.

    def lengths(self) -> np.ndarray:
        return np.fromiter(map(len, self._values), np.int64, len(self))

    def is_ascii(self) -> np.ndarray:
        return self._flags(map(str.isascii, self._values))

    def has_strays(self) -> np.ndarray:
        """Whether each row may hold a surrogate, which stands for a byte that did not decode."""
        return ~self.is_ascii()

    def starts_with(self, literal: str) -> np.ndarray:
        return self._flags(map(str.startswith, self._values, repeat(literal)))

    def is_in(self, values: Iterable[str]) -> np.ndarray:
        return self._flags(map(set(values).__contains__, self._values))

    def contains(self, *literals: str) -> np.ndarray:
        if len(self._values) == 1:  # A single line does not repay the search below.
            return np.array([any(map(self._values[0].__contains__, literals))])
        found = np.zeros(len(self), bool)
        for literal in literals:
            if not all(map(self._whole.__contains__, literal)):  # A character is found quickest.
                continue
            places = list(islice(_places(literal, self._whole), few := len(self) // 32 + 1))
            if len(places) == few:
                found |= self._flags([literal in text for text in self._values])
            elif places:
                found[self._ends.searchsorted(places, "right")] = True
        return found

    def contains_any_case(self, *literals: str) -> np.ndarray:
        """For literals in lower case."""
        return Texts(list(map(str.lower, self._values))).contains(*literals)

    def matches(self, pattern: Pattern) -> np.ndarray:
        """Whether the expression is found in each row."""
        return self._flags(map(bool, map(pattern.search, self._values)))

    @cached_property
    def _whole(self) -> str:
        return _BETWEEN.join(self._values)

    @cached_property
    def _ends(self) -> np.ndarray:
        """Of the rows in `_whole`."""
        return np.cumsum(self.lengths() + 1)

    def _flags(self, flags: Iterable[bool]) -> np.ndarray:
        return np.fromiter(flags, bool, len(self))

    # New text from each row.

    def extract(self, pattern: Pattern, group: int | str = 0) -> Texts:
        return Texts(
            [(found and found[group]) or "" for found in map(pattern.search, self._values)]
        )

    def groups(self, pattern: Pattern) -> dict[str, Texts]:
        """A column for each named group."""
        matches = list(map(pattern.search, self._values))
        return {
            name: Texts([(found and found[name]) or "" for found in matches])
            for name in pattern.groupindex
        }

    def extract_all(self, pattern: Pattern, separator: str) -> Texts:
        """All matches of an expression without groups, joined."""
        return Texts(list(map(separator.join, map(pattern.findall, self._values))))

    def without(self, pattern: Pattern, count: int = 1, mask: str = "") -> Texts:
        """Less the first match or, with a count of 0, all matches. A `mask`, which has no backslash
        and no dollar sign, takes the place of each."""
        return Texts(list(map(pattern.sub, repeat(mask), self._values, repeat(count))))

    def escaped(self) -> Texts:
        """Each row as a JSON string."""
        return Texts(list(map(json.encoder.encode_basestring, self._values)))

    def replace(self, old: str, new: str) -> Texts:
        return Texts([text.replace(old, new) for text in self._values])

    def cut(self, starts: np.ndarray | int, stops: np.ndarray | int | None = None) -> Texts:
        """A slice of each row. Neither end is negative."""
        ends = (e.tolist() if isinstance(e, np.ndarray) else repeat(e) for e in (starts, stops))
        return Texts([text[a:b] for text, a, b in zip(self._values, *ends, strict=False)])

    def partition(self, separators: Texts | str) -> tuple[Texts, np.ndarray, Texts]:
        """What is before each row's separator, whether it has that, and what is after it."""
        each = repeat(separators) if isinstance(separators, str) else separators
        parts = list(map(str.partition, self._values, each))
        before, found, after = ([part[at] for part in parts] for at in range(3))
        return Texts(before), self._flags(map(bool, found)), Texts(after)

    def without_prefix(self, prefixes: Texts) -> Texts:
        return Texts(list(map(str.removeprefix, self._values, prefixes)))

    def without_suffix(self, suffixes: Texts) -> Texts:
        return Texts(list(map(str.removesuffix, self._values, suffixes)))

    def split(self, separator: str, n: int) -> list[Texts]:
        """The columns of rows that all have `n` cells."""
        cells = separator.join(self._values).split(separator) if self._values else []
        return [Texts(cells[at::n]) for at in range(n)]

    def count_of(self, literal: str) -> np.ndarray:
        return np.fromiter(map(str.count, self._values, repeat(literal)), np.int64, len(self))

    def concat(self, *parts: Texts | str) -> Texts:
        """Each row, followed by the same row of other columns, or by literals."""
        columns = (repeat(part) if isinstance(part, str) else part for part in parts)
        return Texts(list(map("".join, zip(self._values, *columns, strict=False))))

    def rstrip(self, characters: str) -> Texts:
        return Texts(list(map(str.rstrip, self._values, repeat(characters))))

    def cleaned(self) -> Texts:
        """`clean` of each row."""
        plain = self._whole.isascii() and "\r" not in self._whole and "\0" not in self._whole
        return Texts(list(map(str.strip if plain else clean, self._values)))

    def unescaped(self) -> Texts:
        """The text of JSON strings, which are well formed and come without their quotes."""
        quoted = '["' + '","'.join(self._values) + '"]'
        return Texts(json.loads(quoted, strict=False) if self._values else [])

    # Between rows.

    def coded(self) -> Coded:
        """Its values are `Texts`, in order of first appearance."""
        found = Coded.distinct(self._values)
        return Coded(Texts.of(found.values), found.codes)

    def least(self, codes: np.ndarray) -> list[str]:
        """For each code that occurs, from the lowest up, the text that sorts first."""
        least: dict[int, str] = {}
        for code, text in zip(codes.tolist(), self._values, strict=True):
            if text < least.setdefault(code, text):
                least[code] = text
        return [least[code] for code in sorted(least)]

    def joined(self, starts: np.ndarray, separator: str) -> Texts:
        """One text for each run of rows. The runs start at these rows, the first of which is 0."""
        runs = map(slice, starts.tolist(), [*starts[1:].tolist(), None])
        return Texts(list(map(separator.join, map(self._values.__getitem__, runs))))

    def lines(self) -> tuple[Texts, np.ndarray]:
        """All lines of all rows, and how many each row has."""
        return Texts("\n".join(self._values).split("\n")), self.count_of("\n") + 1

    def packed(self, separator: str) -> bytes:
        """All rows as UTF-8, with a separator between two."""
        return separator.join(self._values).encode("utf-8", "surrogatepass")

    def table(self, columns: Sequence[Texts], separator: str) -> bytes | memoryview:
        """The rows of columns as lines of UTF-8, with their cells just as they are."""
        return "\n".join([*map(separator.join, zip(*columns, strict=True)), ""]).encode()

    def of_numbers(self, numbers: np.ndarray) -> Texts:
        """Whole numbers, or times in ISO form, held as these are."""
        return Texts(numbers.astype(str).tolist())

    def of_lines(self, data: bytes) -> Texts:
        """The lines of some ASCII, held as these are. Each ends in a line feed."""
        return Texts(data.decode().split("\n")[:-1])


def _places(literal: str, text: str) -> Iterator[int]:
    at = -1
    while (at := text.find(literal, at + 1)) >= 0:
        yield at


def concatenated(columns: Sequence[Texts]) -> Texts:
    """The rows of all, held as those of the longest are."""
    if len(columns) < 2:
        return columns[0] if columns else Texts([])
    return max(columns, key=len)[:0].extended(columns)


def first_rows(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each code, in order, and each row's place among those."""
    first = np.full(int(codes.max(initial=0)) + 1, len(codes))
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    rows = np.sort(first[first < len(codes)])
    first[codes[rows]] = np.arange(len(rows))
    return rows, first[codes]


def runs_of(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each code that occurs, from the lowest up, with its rows in order."""
    if len(codes) == 1 or (len(codes) and (codes == codes[0]).all()):
        yield int(codes[0]), np.arange(len(codes))
    elif len(codes):
        order = np.argsort(
            codes.astype(np.int16) if codes.max() < 1 << 15 else codes, kind="stable"
        )
        for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            yield int(codes[rows[0]]), rows
