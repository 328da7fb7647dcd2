"""Excel workbooks. Text is typed as text, so that no spreadsheet runs it or reads a number."""

import math
import re
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

from metricclust._core.errors import InputError, optional
from metricclust._core.texts import Coded
from metricclust.io.cells import is_number, text, visible
from metricclust.io.writers.base import Types, Writer

#: Excel's limits. Further rows go to further sheets.
MAX_ROWS, MAX_COLUMNS, MAX_TEXT = 1_048_576, 16_384, 32_767
_DIGITS = 15

# What XML cannot hold is written as _x001B_, and so is the start of any text that looks like that.
_ESCAPED = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Workbook(Writer):
    def __init__(self, file: BinaryIO, types: Types) -> None:
        super().__init__(file, types)
        if len(types) > MAX_COLUMNS:
            raise InputError(f"a workbook holds {MAX_COLUMNS:,} columns, not {len(types):,}")
        self._openpyxl = optional("openpyxl", "writing Excel workbooks", "xlsx")
        self._book = self._openpyxl.Workbook(write_only=True)
        self._add_sheet()

    def _add_sheet(self) -> None:
        self._sheet = self._book.create_sheet(f"Sheet{len(self._book.sheetnames) + 1}")
        self._sheet.freeze_panes = "A2"
        self._sheet.append(list(map(self._cell, self.names, self.names)))
        self._n_rows = 1

    def write(self, columns: Sequence[Sequence[Any]]) -> None:
        for row in zip(*map(Coded.of, columns), strict=True):
            if self._n_rows == MAX_ROWS:
                self._add_sheet()
            self._sheet.append(list(map(self._cell, row, self.names)))
            self._n_rows += 1

    def _cell(self, value: Any, column: str) -> Any:
        if isinstance(value, bool | date | time | timedelta) and _is_in_range(value):
            return value
        if not (spelled := visible(text(value))):
            return None
        # Excel counts UTF-16 units, of which an emoji is two.
        if len(spelled) > MAX_TEXT // 2 and (n := len(spelled.encode("utf-16-le")) // 2) > MAX_TEXT:
            raise InputError(
                f"a cell in the column {column!r} has {n:,} characters, and a workbook "
                f"holds {MAX_TEXT:,}; write .csv, .jsonl or .parquet"
            )
        cell = self._openpyxl.cell.WriteOnlyCell(self._sheet)
        # Set directly: openpyxl would take text for a formula, cut it, and round a float.
        cell.data_type = "n" if _is_exact(value) else "s"
        cell._value = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", spelled)
        return cell

    def close(self) -> None:
        self._book.save(self.file)


def _is_in_range(value: Any) -> bool:
    return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900


def _is_exact(value: Any) -> bool:
    """Whether it is a number that a spreadsheet keeps unchanged."""
    if not is_number(value) or isinstance(value, float):
        return isinstance(value, float) and math.isfinite(value)
    number = Decimal(value)
    return number.is_finite() and len(number.as_tuple().digits) <= _DIGITS > abs(number.adjusted())
