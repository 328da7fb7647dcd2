"""Block of cells, as from a spreadsheet: finding the header, and lining the rest up under it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count
from operator import eq
from statistics import median_high
from typing import Any

from metricclust._core.columns import label
from metricclust._core.text import clean
from metricclust._core.wording import argument, either
from metricclust.io.cells import text, texts
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.source import Source

#: The header is looked for in this many rows.
SAMPLE = 100

#: Rows, with the number of the line on which each starts.
Block = tuple[Sequence[int], list[list[Any]]]

# The second ends a table that was copied with its Markdown fence.
_NOTHING = ("", "```")
_ADDRESS = re.compile(r"\w[.@/]\w")
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?")


def chunks(
    source: Source, reading: Reading, blocks: Iterator[Block], **facts: Any
) -> Iterator[Chunk]:
    """Chunks from blocks of line numbers and rows. Rows without any value are no rows."""
    lines: list[int] = []
    rows: list[list[Any]] = []
    for numbers, block in blocks:
        lines += numbers
        rows += block
        if any(map(_filled, block)) and lines[-1] >= (reading.header_row or 0):
            break
    if not any(map(_filled, rows)):
        return
    at = _header(source, reading, lines, rows)
    header = [clean(text(cell)) for cell in rows[at]] if at >= 0 else []
    width = max(map(_width, rows[max(at, 0) :]))
    if at >= 0:  # Values past the header's last cell are a fault, not a column.
        width = min(width, len(header))
    header = (header + [""] * width)[:width]
    names = distinct_names(header)
    unnamed = [name for name, given in zip(names, header, strict=True) if header and not given]
    rest: Iterable[Block] = chain([(lines[at + 1 :], rows[at + 1 :])], blocks)
    for numbers, block in rest:
        if at >= 0 and width > 1:
            numbers, block = _without_header(source, numbers, block, rows[at])
        numbers, columns = _columns(source, numbers, block, width)
        cells = dict(zip(names, columns, strict=True))
        blank = unnamed if at >= 0 else ()
        yield Chunk(source.name, numbers, cells, unnamed=blank, sheet=source.sheet, **facts)


def named_row(rows: Sequence[Sequence[Any]], reading: Reading) -> int | None:
    """The position of the row with the columns that a model and the user name, or just the user."""
    at = _row_with(rows, (*reading.expected, *reading.named)) if reading.expected else None
    return _row_with(rows, reading.named) if at is None else at


def _row_with(rows: Sequence[Sequence[Any]], wanted: Sequence[str]) -> int | None:
    """The position of the first row that holds these names, unless it is a title that does."""
    if not (names := set(map(label, wanted))):
        return None
    found = [at for at, row in enumerate(rows) if names <= {label(text(cell)) for cell in row}]
    if not found:
        return None
    best = found[0]
    for at in found[1:]:
        # Below a row that is as wide, the names are values.
        if _width(rows[at]) > max(map(_width, rows[best:at])):
            best = at
    return best


def _header(source: Source, reading: Reading, lines: list[int], rows: list[list[Any]]) -> int:
    if reading.header_row == 0:
        return -1
    if reading.header_row is not None:
        if reading.header_row not in lines or not _filled(rows[lines.index(reading.header_row)]):
            problem = f"no row starts here, as {argument('header_row')} says"
            raise source.error(problem, reading.header_row)
        return lines.index(reading.header_row)
    at = named_row(rows[:SAMPLE], reading)
    if at is not None:
        if max(map(_filled, rows[:at]), default=0) >= _filled(rows[at]):  # More than a title.
            source.note(f"took line {lines[at]} as the header, and left out the rows above it")
        return at
    at = _below_titles(rows)
    if reading.named:  # They are not there, and the caller will list the columns that are.
        return at
    data, none = _looks_like_data(rows[at], rows[at + 1 :]), either("header_row=0", "--no-header")
    if reading.watchlist and max(map(_width, rows)) == 1:  # Better one entry more than one less.
        if not data:
            first = text(rows[at][0])
            source.note(f"took {first!r} as an entry; if it is a header, give {watch_column()}")
        return -1
    if data:
        advice = (
            f"say {none} if it is, or {argument('header_row', lines[at])} if it names the columns"
        )
        if reading.watchlist:
            advice = f"put a header above it, and name a column with {watch_column()}"
        raise source.error(f"the first row looks like data: {advice}", lines[at])
    if any(map(_filled, rows[:at])):
        source.note(f"took line {lines[at]} as the header; {argument('header_row')} names another")
    elif len(rows[at]) == 1:
        source.note(f"took {text(rows[at][0])!r} as the header; {none} makes it an item")
    return at


def watch_column() -> str:
    return either("columns", "--watch-column")


def _without_header(
    source: Source, lines: Sequence[int], rows: list[list[Any]], header: list[Any]
) -> Block:
    """Files that were joined repeat their header, perhaps behind a byte-order mark."""
    first, rest = clean(text(header[0])), header[1:]
    kept = [
        row[-1] != header[-1] or row[1:] != rest or clean(text(row[0])) != first for row in rows
    ]
    if all(kept):
        return lines, rows
    source.note("left out the rows that repeat the header")
    return list(compress(lines, kept)), list(compress(rows, kept))


def _looks_like_data(row: list[Any], below: list[list[Any]]) -> bool:
    """It holds a number, or a lone address, or mostly values that come again below it."""
    cells = {at: text(cell).strip() for at, cell in enumerate(row) if text(cell).strip()}
    if any(map(_NUMBER.fullmatch, cells.values())):
        return True
    if len(cells) == 1 and any(map(_ADDRESS.search, cells.values())):
        return True
    again = {at for other in below[:1000] for at in compress(count(), map(eq, row, other))}
    return 2 * len(again.intersection(cells)) > len(cells)


def _below_titles(rows: list[list[Any]]) -> int:
    """The first row that is no title: those are much emptier than the table, or set apart."""
    start = next(at for at, row in enumerate(rows) if _filled(row))
    filled = [_filled(row) for row in rows[start : start + SAMPLE]]
    usual = median_high(filter(None, filled))
    full = next(at for at, n in enumerate(filled) if n >= usual)
    # Words that stand above numbers are a header, whatever is above them.
    numeric = [
        any(_NUMBER.fullmatch(text(cell).strip()) for cell in row)
        for row in rows[start + full :][:3]
    ]
    if len(numeric) > 1 and not numeric[0] and all(numeric[1:]):
        return start + full
    for at, n in enumerate(filled[:full]):
        comment = n and text(rows[start + at][0]).startswith("#")
        if n > usual / 2 and not comment and 0 not in filled[at:full]:
            return start + at
    return start + full


def distinct_names(header: list[str]) -> list[str]:
    """A name for each column. A repeated name is numbered, so that none is picked by chance."""
    uses, names = Counter(header), dict[str, None]()
    for place, given in enumerate(header, 1):
        name = given if given and uses[given] == 1 else f"{given or 'column'}_{place}"
        while name in names or (name != given and name in uses):
            name += "_"
        names[name] = None
    return list(names)


def _columns(
    source: Source, lines: Sequence[int], rows: list[list[Any]], width: int
) -> tuple[Sequence[int], list[Sequence[Any]]]:
    if set(map(len, rows)) != {width}:
        for line, row in zip(lines, rows, strict=True):
            if len(row) > width and _filled(row[width:]):
                counts = f"{_width(row)} cells, but the header has {width}"
                options = f"{argument('separator')} or {argument('header_row')}"
                advice = f"quote cells that hold the separator, or give {options}"
                raise source.error(f"{counts}: {advice}", line)
            row[width:] = []
            row += [""] * (width - len(row))
    # In a table of one column, a blank line is an empty cell.
    if width > 1:
        kept = [text(row[0]).strip() not in _NOTHING or _filled(row[1:]) for row in rows]
        if not all(kept):
            lines, rows = list(compress(lines, kept)), list(compress(rows, kept))
    if width > len(rows) > 0:
        return lines, list(map(list, zip(*rows, strict=True)))
    flat = list(chain.from_iterable(rows))
    return lines, [flat[at::width] for at in range(width)]


def _filled(row: Sequence[Any]) -> int:
    return sum(map(bool, map(str.strip, texts(row))))


def _width(row: Sequence[Any]) -> int:
    """The number of cells up to the last value."""
    return next((at for at in range(len(row), 0, -1) if text(row[at - 1]).strip()), 0)
