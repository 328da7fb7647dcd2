"""Numbers as people type them: which columns hold them, and with which decimal mark."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import attrs

from metricclust._core.wording import argument
from metricclust.io.cells import MISSING, is_number, text
from metricclust.io.chunk import Chunk

Number = int | float

_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_DIGITS = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
_UNIT = re.compile(r"([-+]?)([$€£¥]?) ?([-+\d.,'’ eE]*[\d.])( ?[%$€£¥]| [^\d\s]{1,5}|)")
# Accountants' negatives: (7.25) and 7.25-. Without decimals, "2-" may be a grade.
_NEGATIVE = re.compile(r"\(([^-+()]+)\)|([^-+()]*\d[.,]\d+)-")
_LONGEST = 64
_CODE = re.compile(r"0\d+")
_PLAIN = b"-+.0123456789eE\n"
# One value of each of these kinds tells all that a column of plain numbers can.
_DECISIVE = [
    re.compile(rf"\n({kind})\n")
    for kind in (r"(?![-+]?[1-9]\d{0,2}\.\d{3}\n)[^.\n]*+\..*", r"[^.\n]*+\..*", r"0\d+")
]


def readings(cell: str) -> tuple[dict[str, Number], str]:
    """The cell's value for each decimal mark that makes it a number, and its unit."""
    typed = unicodedata.normalize("NFKC", cell[: _LONGEST + 1]).replace("−", "-")
    if negative := _NEGATIVE.fullmatch(typed):
        typed = f"-{negative[1] or negative[2]}"
    parts = _UNIT.fullmatch(typed) if len(cell) <= _LONGEST else None
    if parts is None:
        return {}, ""
    figures = parts[1] + parts[3]
    values = {
        mark: float(figures.translate(_DIGITS[mark]))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(figures)
    }
    finite = {mark: _whole(value) for mark, value in values.items() if math.isfinite(value)}
    return finite, parts[2] + parts[4].strip()


def _whole(value: float) -> Number:
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _floats(cells: Collection[str]) -> list[float] | None:
    """The values, if all are written as a program would. Most columns are, and this is quick."""
    if "".join(cells).encode(errors="replace").translate(None, _PLAIN):
        return None
    try:
        values = list(map(float, cells))
    except ValueError:
        return None
    return values if math.isfinite(sum(values)) else None


@attrs.define
class _Evidence:
    """What one column has held so far."""

    numbers: int = 0
    words: int = 0
    units: set[str] = attrs.Factory(set)
    #: A number with a leading zero, such as a postcode.
    coded: bool = False


class NumberColumn:
    """Turns cells into numbers. `survey` must have seen the rows first."""

    def __init__(self, decimal: str | None, known_mark: str | None, units: dict[str, str]) -> None:
        """`known_mark` and `units` are a model's."""
        self.decimal, self._known_mark, self._known_units = decimal, known_mark, units
        self._columns: dict[str, _Evidence] = defaultdict(_Evidence)
        # By table and column: the marks of the values that only one mark can explain.
        self._marks: dict[str, dict[str, set[str]]] = defaultdict(dict)

    def survey(self, chunk: Chunk, column: str, cells: Sequence[Any]) -> bool:
        """Returns whether all their text is plain numbers."""
        evidence, counts = self._columns[column], Counter[Any]()
        spelled = list(filter(None, cells))
        if set(map(type, cells)) != {str}:
            spelled = [cell for cell in spelled if isinstance(cell, str)]
            others = [c for c in cells if not isinstance(c, str) and c is not None and c == c]
            evidence.numbers += (n_numbers := sum(map(_is_number, others)))
            evidence.words += len(others) - n_numbers
        if plain := _floats(distinct := set(spelled)) is not None:
            evidence.numbers += len(spelled)
            whole = "\n".join(["", *distinct, ""])
            distinct = {found[1] for kind in _DECISIVE if (found := kind.search(whole))}
        else:
            counts.update(spelled)
        for cell in distinct:
            values, unit = readings(cell)
            if values:
                evidence.numbers += counts[cell]
                evidence.coded |= bool(_CODE.fullmatch(cell))
                if unit and len(evidence.units) < 2:
                    evidence.units.add(unit)
                if len(values) == 1:
                    self._marks[chunk.table].setdefault(column, set()).update(values)
            elif cell.lower() not in MISSING:
                evidence.words += counts[cell]
        return plain

    def holds_numbers(self, column: str) -> bool:
        """Mostly numbers, in one unit, and not codes."""
        seen = self._columns[column]
        return seen.numbers >= max(1, seen.words) and len(seen.units) < 2 and not seen.coded

    def unit(self, column: str) -> str:
        return min(self._columns[column].units, default="")

    @property
    def mark(self) -> str | None:
        """The decimal mark that was given, or that all the numbers have shown."""
        marks = {mark for table in self._marks.values() for own in table.values() for mark in own}
        return self.decimal or (marks.pop() if len(marks) == 1 else None)

    def convert(
        self, chunk: Chunk, column: str, cells: Sequence[Any], advice: str
    ) -> list[Number | None]:
        """The cells as numbers, and None where they are empty. `advice` is for other cells."""
        mark = self.usual_mark(chunk, column)
        # With no evidence, 1.234 is read as programs write it. But 1,234 could be either.
        known = self.decimal or self._known_mark or self._marks[chunk.table]
        usual = not (known or chunk.separator == ";")
        distinct = dict.fromkeys(cells)
        table: dict[Any, Any] = {}
        if (mark == "." or usual) and set(map(type, distinct)) == {str}:
            spelled = list(filter(None, distinct))
            if values := _floats(spelled):
                short = max(map(len, spelled)) < 16 and "".join(spelled).isdigit()
                table = dict(zip(spelled, map(int if short else _whole, values), strict=True))
        for cell in distinct:
            if cell not in table:
                try:
                    pointed = usual and "," not in text(cell)
                    table[cell] = self._value(cell, "." if pointed else mark, column, advice)
                except ValueError as problem:
                    raise chunk.cell_error(cells.index(cell), column, cell, problem) from None
        return list(map(table.__getitem__, cells))

    def usual_mark(self, chunk: Chunk, column: str) -> str | None:
        """The column's own evidence counts first, then that of its table, then the model's."""
        if self.decimal:
            return self.decimal
        in_table = self._marks[chunk.table]
        marks = in_table.get(column) or set().union(*in_table.values())
        if not marks and not (self._known_mark == "," == chunk.separator):
            return self._known_mark
        return next(iter(marks)) if len(marks) == 1 else None

    def _value(self, cell: Any, mark: str | None, column: str, advice: str) -> Number | None:
        if _is_number(cell):
            return cell if type(cell) is int else _whole(float(cell))
        if text(cell).lower() in MISSING:
            return None
        values, unit = readings(text(cell))
        if not values:
            raise ValueError(f"is not a number: {advice}")
        if unit and (known := self._known_units.get(column, unit)) != unit:
            had = f"are in {known}" if known else "have no unit"
            raise ValueError(f"is in {unit}, but the numbers that it is compared with {had}")
        if unit and len(units := self._columns[column].units) > 1:
            raise ValueError(f"is one of several units ({', '.join(sorted(units))}): {advice}")
        if self.decimal and self.decimal not in values:
            raise ValueError(f"is not a number with {argument('decimal', self.decimal)}")
        if len(set(values.values())) == 1:
            return next(iter(values.values()))
        if mark is None:
            raise _ambiguous(values)
        return values[mark]


def _ambiguous(values: dict[str, Number]) -> ValueError:
    both = (f"{values[mark]} ({argument('decimal', mark)})" for mark in ".,")
    return ValueError(f"could be {' or '.join(both)}")


def _is_number(cell: Any) -> bool:
    return is_number(cell) and -1e308 < cell < 1e308


def weight(cell: Any, decimal: str | None, usual: str | None = None) -> int:
    """A count, or a ValueError with the reason. The `usual` mark settles only a doubt."""
    spelled = text(cell)
    if spelled.isascii() and spelled.isdigit() and len(spelled) < 16 and int(spelled):
        return int(spelled)
    values, unit = readings(spelled)
    if decimal or _is_number(cell) or (usual and len(values) > 1):
        mark = "." if _is_number(cell) else decimal or usual
        values = {each: value for each, value in values.items() if each == mark}
    counts = {value for value in values.values() if isinstance(value, int) and value > 0}
    if len(set(values.values())) > 1 and (len(counts) > 1 or "." in spelled):
        raise _ambiguous(values)
    if unit or not counts:
        raise ValueError("is not a whole number above 0, as a weight must be")
    return counts.pop()
