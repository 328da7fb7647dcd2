"""A list of texts in which rows that differ only in their digits are searched as one."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from metricclust._core.tally import entered, repeats
from metricclust._core.texts import Pattern, Texts, first_rows

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_REPEATS = re.compile(r"(?<!\\)\{[\d,]+\}")
_FEW, _SAMPLE = 64, 256


def by_shape(texts: Texts) -> Texts:
    """The same column as a new object. Polars is quick enough without shapes."""
    if type(texts) is not Texts or len(texts) < _FEW:
        return texts[:]
    if not repeats(_shapes(texts[:: len(texts) // _SAMPLE + 1])):  # As where ids are hexadecimal.
        return texts[:]
    shapes = _shapes(texts)
    if len(shapes) != len(texts):  # Some row holds the separator.
        return texts[:]
    first: dict[bytes, int] = {}
    codes = entered(first, shapes)
    distinct = b"\0".join(first).decode("utf-8", "surrogatepass").split("\0")
    return Shaped(texts.tolist(), Texts(distinct), codes)


def _shapes(texts: Texts) -> list[bytes]:
    return texts.packed("\0").translate(_ZEROS).split(b"\0")


class Shaped(Texts):
    """A row's shape is its text with a zero for each digit."""

    def __init__(self, values: list[str], shapes: Texts, codes: np.ndarray) -> None:
        super().__init__(values)
        self._shapes, self._codes = shapes, codes

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return Shaped(self._values[at], self._shapes, self._codes[at])
        return self._values[at]

    def like(self, values: Iterable[str]) -> Texts:
        return values if isinstance(values, Shaped) else super().like(values)

    def take(self, rows: np.ndarray) -> Texts:
        if len(rows) < _FEW:
            return super().take(rows)
        if 2 * len(rows) > len(self):  # Few shapes are then searched in vain.
            return Shaped(super().take(rows).tolist(), self._shapes, self._codes[rows])
        firsts, codes = first_rows(self._codes[rows])
        shapes = self._shapes.take(self._codes[rows[firsts]])
        return Shaped(super().take(rows).tolist(), shapes, codes)

    def lengths(self) -> np.ndarray:
        return self._shapes.lengths()[self._codes]

    def starts_with(self, literal: str) -> np.ndarray:
        if "0" in _shape(literal):
            return super().starts_with(literal)
        return self._shapes.starts_with(literal)[self._codes]

    def contains(self, *literals: str) -> np.ndarray:
        shapes = list(map(_shape, literals))
        found = self._shapes.contains(*shapes)[self._codes]
        if any("0" in shape for shape in shapes):
            found[found] = Texts.take(self, np.flatnonzero(found)).contains(*literals)
        return found

    def matches(self, pattern: Pattern) -> np.ndarray:
        if not _is_blind(pattern):
            return super().matches(pattern)
        return self._shapes.matches(pattern)[self._codes]

    def without(self, pattern: Pattern, count: int = 1, mask: str = "") -> Texts:
        if count == 1 and not mask and _is_blind(pattern):
            found = list(map(pattern.search, self._shapes))
            if not any(each and each.start() for each in found):
                ends = np.array([each.end() if each else 0 for each in found], np.int64)
                rests = self.cut(ends[self._codes]).tolist()
                return Shaped(rests, self._shapes.cut(ends), self._codes)
        return super().without(pattern, count, mask)


def _shape(literal: str) -> str:
    return literal.encode().translate(_ZEROS).decode()


@lru_cache(512)
def _is_blind(pattern: Pattern) -> bool:
    """Whether it is one of our own expressions, and names no particular digit."""
    own = not isinstance(pattern, re.Pattern)
    return own and not re.search(r"\d", _REPEATS.sub("", pattern.pattern))
