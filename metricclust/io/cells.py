"""Cells of every format, as text and as JSON."""

import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial
from typing import Any, Self

from metricclust._core.text import safe
from metricclust._core.texts import Texts

SURROGATE = re.compile("[\ud800-\udfff]")
#: In a column of numbers or dates, these stand for none.
MISSING = frozenset(
    {"", "na", "n/a", "nan", "null", "none", "?", "-", "–", "—"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"}
)


class Spelled(Decimal):
    """A number of a JSON file that a float would not write back in the same way, as `1.10`."""

    __slots__ = ("spelling",)
    spelling: str

    def __new__(cls, spelling: str) -> Self:
        try:
            number = super().__new__(cls, spelling)
        except ArithmeticError:  # An exponent that even a decimal cannot hold.
            number = super().__new__(cls, float(spelling))
        number.spelling = spelling
        return number

    def __reduce__(self) -> tuple[Any, ...]:
        return Spelled, (self.spelling,)

    def __str__(self) -> str:
        return self.spelling


class Listed(tuple[str, ...]):
    """A list in a cell of a format that parts its elements by commas."""

    __slots__ = ()


def is_number(cell: Any) -> bool:
    return type(cell) in (int, float, Decimal, Spelled)


def fits_float(cell: int | Decimal) -> bool:
    """Whether the number comes back unchanged from a float."""
    if isinstance(cell, int):
        return abs(cell) <= 2**53
    return not cell.is_finite() or Decimal(repr(float(cell))) == cell


def clean_all(texts: Sequence[str]) -> list[str]:
    return Texts.of(texts).cleaned().tolist()


def text(cell: Any) -> str:
    """A cell of any format as text. Lists, objects and booleans are spelled as in JSON."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Listed):
        return ",".join(cell)
    if isinstance(cell, bool | list | tuple | dict):
        return as_json(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, Decimal):
        return str(cell) if isinstance(cell, Spelled) else f"{cell:f}"
    return "" if cell is None or cell != cell else str(cell)


def texts(cells: Sequence[Any]) -> Sequence[str]:
    kinds = {str} if isinstance(cells, Texts) else set(map(type, cells))
    if kinds == {str}:
        return cells
    if kinds <= {str, int, float, type(None)}:  # The same as `text`, without a call for each.
        return ["" if cell is None or cell != cell else str(cell) for cell in cells]
    return list(map(text, cells))


def _not_plain(value: Any) -> str:
    if isinstance(value, Decimal):
        raise ValueError("the json module cannot write a number as it is spelled")
    return text(value)


_encoder = partial(json.JSONEncoder, allow_nan=False, default=_not_plain)
_ENCODE = {only_ascii: _encoder(ensure_ascii=only_ascii).encode for only_ascii in (False, True)}


def as_json(value: Any, only_ascii: bool = False) -> str:
    """JSON in which every number is written as it was read."""
    try:
        return _ENCODE[only_ascii](value)
    except ValueError:
        inner = partial(as_json, only_ascii=only_ascii)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inner(key)}: {inner(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inner, value)) + "]"
    if isinstance(value, float):  # JSON has no NaN and no infinity.
        return "null" if math.isnan(value) else inner(str(value))
    return text(value)


def visible(cell: str) -> str:
    """Stray bytes as \\xf7, so that every output is valid UTF-8."""
    return cell if cell.isascii() else SURROGATE.sub(lambda found: safe(found[0]), cell)
