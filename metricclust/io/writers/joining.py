"""The compiled loops that make lines of delimited text."""

import numpy as np

from metricclust._core.jit import helper, in_place
from metricclust._core.packed import Packed

#: Which bytes make a cell need quotes.
ANYWHERE, AT_START = 1, 2
_QUOTE, _MINUS, _ZERO, _NEWLINE = b'"-0\n'


def spelled(numbers: np.ndarray) -> Packed:
    out, starts = np.empty(21 * len(numbers), np.uint8), np.zeros(len(numbers) + 1, np.int64)
    _spell(np.ascontiguousarray(numbers, np.int64), out, starts)
    return Packed(out[: starts[-1]], starts)


def _quoted(cells: Packed, marks: np.ndarray) -> Packed:
    out, starts = np.empty(3 * len(cells.data), np.uint8), np.zeros_like(cells.starts)
    _quote(cells.data, cells.starts, marks, out, starts)
    return Packed(out[: starts[-1]], starts)


def lines(
    columns: list[tuple[Packed, np.ndarray]], marks: np.ndarray, separator: str
) -> np.ndarray:
    """Each column has its cells, and for each row the place of one, or -1 for an empty one.
    `marks` says of each byte where it makes a cell need quotes."""
    columns = [(_quoted(cells, marks), codes) for cells, codes in columns]
    widths = [np.append(np.diff(cells.starts), 1)[codes] for cells, codes in columns]
    totals = sum(widths[1:], widths[0])
    ends = np.cumsum(totals)
    out, places = np.empty(ends[-1], np.uint8), ends - totals
    for cells, codes in columns:
        _place(cells.data, cells.starts, codes.astype(np.int64), ord(separator), out, places)
    out[ends - 1] = _NEWLINE
    return out


@in_place
def _spell(numbers: np.ndarray, out: np.ndarray, starts: np.ndarray) -> None:
    to, ten = 0, np.uint64(10)
    for row in range(len(numbers)):
        out[to] = _MINUS
        to += (numbers[row] < 0) + 1
        rest = np.uint64(abs(numbers[row]))
        higher = rest // ten
        while higher:
            to, higher = to + 1, higher // ten
        out[to - 1], out[to] = _ZERO, 0
        at = to - 1
        while rest:
            out[at] = _ZERO + rest % ten
            at, rest = at - 1, rest // ten
        to += 1
        starts[row + 1] = to


@in_place
def _quote(
    data: np.ndarray, starts: np.ndarray, marks: np.ndarray, out: np.ndarray, placed: np.ndarray
) -> None:
    to = 0
    for row in range(len(starts) - 1):
        start, end = starts[row], starts[row + 1] - 1
        needs, at = marks[data[start]] & AT_START, start
        while not needs and at < end:
            needs, at = marks[data[np.uint64(at)]] & ANYWHERE, at + 1
        inner = 0
        if needs:
            out[to] = _QUOTE
            to += 1
            for at in range(start, end):
                inner += data[np.uint64(at)] == _QUOTE
        if inner:
            for at in range(start, end):
                out[np.uint64(to)] = out[np.uint64(to + 1)] = data[np.uint64(at)]
                to += 1 + (data[np.uint64(at)] == _QUOTE)
        else:
            to = _copy(data, start, end, out, to)
        out[to] = _QUOTE
        to += 2 if needs else 1
        placed[row + 1] = to


@in_place
def _place(
    data: np.ndarray,
    starts: np.ndarray,
    codes: np.ndarray,
    separator: int,
    out: np.ndarray,
    places: np.ndarray,
) -> None:
    """Write each row's cell and a separator at its place, and move that on."""
    for row in range(len(codes)):
        code, to = codes[row], places[row]
        if code >= 0:
            to = _copy(data, starts[code], starts[code + 1] - 1, out, to)
        out[to] = separator
        places[row] = to + 1


@helper
def _copy(data: np.ndarray, start: int, end: int, out: np.ndarray, to: int) -> int:
    for at in range(end - start):
        out[np.uint64(to + at)] = data[np.uint64(start + at)]
    return to + end - start
