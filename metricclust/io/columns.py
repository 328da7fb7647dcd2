"""Columns for the rows of files: on Polars if there are many, and else in a list.

Importing Polars takes longer than reading a small file does, and each of its calls longer than a
few lines of a live pipe.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from metricclust._core.texts import Texts, expression

#: Polars is imported for an input of so many bytes, and is then used for blocks of so many.
WORTH_IMPORTING, WORTH_USING = 1 << 20, 1 << 15
_ROW_BYTES = 32
_MOST_SINGLY = 4


def _series(n_bytes: int) -> Any:
    """The class that holds texts on Polars, if it is worth using for so many bytes."""
    if n_bytes >= (WORTH_USING if "polars" in sys.modules else WORTH_IMPORTING):
        return import_module("metricclust.io.series").SeriesTexts
    return None


def expect(n_bytes: int) -> None:
    """Many small files are worth it too."""
    _series(n_bytes)


def of_lines(*parts: bytes | memoryview) -> Texts:
    """From UTF-8, in which each line has its end."""
    if series := _series(sum(map(len, parts))):
        return series.of_bytes(*parts)
    text = b"".join(parts).decode(errors="surrogateescape")
    return Texts(text.replace("\r\n", "\n").split("\n")[:-1])


def of_texts(texts: Iterable[str], n_rows: int) -> Texts:
    """For a table of so many rows."""
    series = _series(_ROW_BYTES * n_rows) if "polars" in sys.modules else None
    return series.of(texts) if series else Texts.of(texts)


class Lazy(Mapping[str, Sequence[Any]]):
    """Columns that are made of some lines when they are first asked for."""

    def __init__(self, makers: Mapping[str, Callable[[], Texts]]) -> None:
        self._makers, self._made = makers, dict[str, Texts]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __getitem__(self, name: str) -> Texts:
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def only(self, rows: np.ndarray) -> "Lazy":
        return Lazy({name: partial(self._some, name, rows) for name in self})

    def _some(self, name: str, rows: np.ndarray) -> Texts:
        return self[name].only(rows)


class Split(Lazy):
    """The cells of lines that all have as many as there are names."""

    def __init__(self, lines: Texts, separator: str, names: Sequence[str]) -> None:
        self._lines, self._separator, self._names = lines, separator, names
        super().__init__({name: partial(self._cells, at) for at, name in enumerate(names)})

    def _cells(self, at: int) -> Texts:
        if len(self._made) < _MOST_SINGLY and len(mark := self._separator) == 1:
            mark = f"\\x{ord(mark):02x}" if mark.isascii() else re.escape(mark)
            return self._lines.extract(expression(f"^(?:[^{mark}]*{mark}){{{at}}}([^{mark}]*)"), 1)
        columns = self._lines.split(self._separator, len(self._names))
        self._made |= zip(self._names, columns, strict=True)
        return columns[at]
