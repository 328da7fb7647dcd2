"""Square tables of distances, whole or as one triangle, with or without names."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from metricclust._core.errors import show
from metricclust._core.matrices import Matrix, PairList
from metricclust._core.wording import argument
from metricclust.io.cells import clean_all
from metricclust.io.distances.table import DistanceTable, is_value


class SquareLayout(NamedTuple):
    #: The names above the columns of distances.
    header: list[str] | None
    #: Each row starts with its name.
    named: bool


def shape_of(table: DistanceTable) -> SquareLayout | None:
    """None for a table of pairs."""
    if table.count is not None:
        return SquareLayout(None, named=True)
    if not table.sample:
        return None
    top, *body = (clean_all(_trimmed(row)) for row in table.sample)
    cornered = max(map(len, table.sample)) <= len(table.sample[0]) or not top[0]
    header = top[1:] if cornered else top  # R leaves out the cell in the corner.
    cells = [cell for row in body for cell in row[1:]]
    if table.headed is not False and 2 * sum(map(is_value, cells)) > len(cells):
        down = {row[0] for row in body}
        again = len(down.intersection(header))
        if not top[0] or not any(map(is_value, header)):
            square = 2 * again > len(body)
        else:  # Names that are numbers are weaker evidence.
            square = again == len(body) > 1 and not (cornered and is_value(top[0]))
        if square:
            return SquareLayout(header, named=True)
    layouts = [(None, False), (None, True), (top, False), (header, True)]
    for names, named in layouts:
        rows = [row[named:] for row in (body if names else [top, *body])]
        if table.headed in (None, bool(names)) and _is_matrix(table, rows, names, named):
            return SquareLayout(names, named)
    return None


def _trimmed(row: list[str]) -> list[str]:
    end = len(row)
    while end > 1 and not row[end - 1].strip():
        end -= 1
    return row[:end]


def _is_matrix(
    table: DistanceTable, rows: list[list[str]], header: list[str] | None, named: bool
) -> bool:
    """Whether these cells are the top of a matrix, and not pairs whose names are numbers."""
    width = len(header or rows[0]) if rows else 0
    corner = [[table.number(cell) for cell in row[: len(rows)]] for row in rows[:width]]
    side = min(width, len(rows))
    if side < 2 or any(len(row) < side or None in row for row in corner):
        return False
    values = np.array([row[:side] for row in corner], float)
    if not named and (values[:, :2] % 1 > 0).any():
        return True  # Fractions are no names.
    mirrored = np.array_equal(values, values.T) and len(rows) <= width
    return mirrored or (side > 3 and len(rows) <= width and not values.diagonal().any())


def read(table: DistanceTable, shape: SquareLayout) -> tuple[Matrix | PairList, Sequence[int]]:
    """The distances, and the line of each item."""
    source, header = table.source, shape.header
    if table.reading.ignore:
        raise source.error(f"this is a square table; leave {argument('ignore')} out")
    n = table.count or len(header or _trimmed(table.sample[0])[shape.named :])
    lines, names, cells, gaps = list[int](), list[str](), bytearray(), False
    first, *second = (len(_trimmed(row)) for row in table.sample[:2] or [[]])
    is_upper = bool(table.count and second and second[0] < first)
    for numbers, rows in table.blocks(skip=header is not None):
        for line, row in zip(numbers, rows, strict=True):
            own = list(map(str.strip, _trimmed(row)[shape.named :]))
            own = [""] * (n - len(own)) * is_upper + own
            if len(own) > n or len(lines) == n:
                excess = "distances in a row" if len(own) > n else "rows"
                raise source.error(f"a square table of {n:,} items has only {n:,} {excess}", line)
            values = _row(table, own, n, line)
            cells += values.tobytes()
            gaps |= len(own) < n or "" in own
            lines.append(line)
            names += clean_all(row[: shape.named])
    if len(lines) < n:
        raise source.error(f"this square table has {n:,} columns, but only {len(lines):,} rows")
    matrix, names = np.frombuffer(cells).reshape(n, n), names or header or []
    _check_names(table, names, header, lines)
    if header and header != names:
        column_of = dict(zip(header, range(n), strict=True))
        matrix = matrix[:, [column_of[name] for name in names]]

    empty = np.isnan(matrix)

    def place(i: int, j: int) -> str:
        i, j = (j, i) if empty[i, j] else (i, j)
        pair = f"of {show(names[i])} and {show(names[j])}" if names else f"in column {j + 1}"
        return f"the value {pair} ({source.name}, line {lines[i]})"

    absent = empty & empty.T
    if not absent.any():
        return Matrix(
            np.where(empty, matrix.T, matrix) if gaps else matrix, names or None, place
        ), lines
    if absent.sum() == absent.trace() == n and not (~empty & ~empty.T).any():  # One triangle.
        upper = np.triu(~absent)
        return Matrix(np.fmax(matrix, matrix.T)[upper], names or None, place), lines
    left, right = (side.astype(np.int32) for side in np.nonzero(~empty))
    ends = left, right, matrix[left, right]
    return PairList(n, names or None, *ends, lambda k: place(left[k], right[k])), lines


def _row(table: DistanceTable, cells: list[str], n: int, line: int) -> np.ndarray:
    """`n` values, with NaN for each empty cell."""
    given = np.flatnonzero(list(map(bool, cells))) if "" in cells else np.arange(len(cells))
    found = table.numbers(list(filter(None, cells)), lambda _: line)
    if np.isnan(found).any():
        at = given[np.isnan(found).argmax()]
        raise table.source.error(f"distance {at + 1} of this row is NaN", line)
    values = np.full(n, np.nan)
    values[given] = found
    return values


def _check_names(
    table: DistanceTable, names: list[str], header: list[str] | None, lines: list[int]
) -> None:
    uses, across = Counter(names), set(header or names)
    for name, line in zip(names, lines, strict=False):
        if not name:
            raise table.source.error("a name is missing", line)
        if uses[name] > 1:
            raise table.source.error(f"the name {show(name)} stands for {uses[name]} items", line)
        if name not in across:
            raise table.source.error(f"there is a row {show(name)}, but no such column", line)
