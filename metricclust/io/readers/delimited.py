"""CSV and TSV, with whichever separator the file has."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from metricclust._core.wording import argument
from metricclust.io.chunk import Chunk
from metricclust.io.options import Reading
from metricclust.io.readers import grid
from metricclust.io.source import Source
from metricclust.io.text import MAX_LINE, line_blocks

# On a tie the earlier wins: commas turn up in every row of other files, as decimal marks.
SEPARATORS = "\t;,|"
#: The separator of a file with one column: a lone surrogate, which no decoded table holds.
NONE = "\ud800"

_MOST_ROWS = 50_000
_MANY = 5
_SPACED = re.compile(' +"')
_DIGIT = re.compile(r"\d")


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    blocks = line_blocks(source, reading.encoding)
    first = next(blocks, [])
    separator = reading.separator or find_separator(first, reading)
    found = split(source, reading, first, blocks, separator)
    return grid.chunks(source, reading, found, separator=separator)


def split(
    source: Source, reading: Reading, first: list[str], rest: Iterator[list[str]], separator: str
) -> Iterator[grid.Block]:
    """Blocks of lines as rows, whichever is the header."""
    csv.field_size_limit(MAX_LINE)
    return _rows(source, chain([first], rest), separator, reading.quotes, "".join(first[:1]))


def find_separator(lines: list[str], reading: Reading) -> str:
    """The separator that shows the wanted columns, or else gives the most even rows."""
    csv.field_size_limit(MAX_LINE)
    lines, scores = lines[max(0, (reading.header_row or 0) - 1) :], {NONE: (False, 0.0)}
    filled = [line for line in lines[: 10 * grid.SAMPLE] if line.strip()][: grid.SAMPLE]
    for separator in SEPARATORS if filled else "":
        rows = list(csv.reader(filled, delimiter=separator, skipinitialspace=True))
        at, widths = grid.named_row(rows, reading), Counter(map(len, rows))
        usual = max(widths, key=lambda width: (widths[width], width))
        if len(rows[at]) > 1 if at is not None else usual > 1:
            scores[separator] = (at is not None, widths[usual] / len(rows))
        elif at is not None:
            scores[NONE] = (True, 0.0)
    return max(scores, key=scores.__getitem__)


def has_header(lines: list[str], reading: Reading) -> bool:
    """Whether these lines open a table with the wanted columns. A lone name may be an item."""
    with suppress(csv.Error):
        separator = find_separator(lines, reading)
        rows = list(csv.reader(lines[: grid.SAMPLE], delimiter=separator, skipinitialspace=True))
        at = grid.named_row(rows, reading)
        if not at or separator == NONE:
            return at == 0
        # Further down, the names may be the words of a line. Only titles stand above a header.
        width, below = len(rows[at]), [len(row) for row in rows[at + 1 : -1] if row]
        return all(len(row) < width for row in rows[:at]) and set(below) <= {width}
    return False


def _rows(
    source: Source, blocks: Iterator[list[str]], separator: str, quotes: str | None, top: str
) -> Iterator[grid.Block]:
    """Lines to rows. A block in which every line is a well-formed row takes one call."""
    quoting = csv.QUOTE_NONE if quotes == "text" else csv.QUOTE_MINIMAL
    dialect: dict[str, Any] = {"delimiter": separator, "quoting": quoting, "strict": True}
    spaced = re.compile(f'(?:^|{re.escape(separator)}) +"', re.MULTILINE)
    number = 1
    for block in blocks:
        rows, whole = [], "".join(block)
        if quotes == "text" or not (' "' in whole and spaced.search(whole)):
            with suppress(csv.Error):
                rows = [row or [""] for row in csv.reader(block, **dialect)]
        if len(rows) == len(block):
            yield range(number, number + len(rows)), rows
            number += len(rows)
            continue
        numbers, rows, waiting, alone = [], [], deque(block), whole.count('"') <= 2
        while waiting:
            row, taken = _next_row(waiting, blocks, dialect, spaced)
            if row is None or (not quotes and _joins_rows(row, taken, separator, top, alone)):
                row = _quotes_as_text(source, taken, number, separator, closed=row is not None)
                waiting.extendleft(reversed(taken[1:]))
                del taken[1:]
            numbers.append(number)
            rows.append(row)
            number += len(taken)
            if len(rows) == _MOST_ROWS or not waiting:
                yield numbers, rows
                numbers, rows = [], []


def _next_row(
    waiting: deque[str],
    blocks: Iterator[list[str]],
    dialect: dict[str, Any],
    spaced: re.Pattern[str],
) -> tuple[list[str] | None, list[str]]:
    """The next row, or None if its quotes are not in order; and the lines that this took."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        while True:
            waiting.extend(() if waiting else next(blocks, ()))
            if not waiting:
                return
            taken.append(waiting.popleft())
            yield taken[-1]

    with suppress(csv.Error):
        row = next(csv.reader(lines(), **dialect))
        if not (spaced.search(taken[0]) and any(map(_SPACED.match, row))):
            return row or [""], taken
    # Again, and this time spaces may stand around a quoted cell.
    waiting.extendleft(reversed(taken))
    taken.clear()
    space_after = re.compile(f'" +(?={re.escape(dialect["delimiter"])}|[\r\n]|$)')
    tight = (space_after.sub('"', line) for line in lines())
    with suppress(csv.Error):
        skip = dialect["delimiter"] != " "
        return next(csv.reader(tight, skipinitialspace=skip, **dialect)), taken
    return None, taken


def _joins_rows(row: list[str], taken: list[str], separator: str, top: str, alone: bool) -> bool:
    """Whether a cell of several lines seems to be rows between two stray quotes.

    `top` is the file's first line. With `alone`, there are no other quotes nearby.
    """
    later = [line.rstrip("\r\n") for line in taken[1:] if line.strip()]
    if not later:
        return False
    if separator == NONE:
        indented = any(line[0] in " \t" for line in later)  # As in a stack trace.
        return not indented and (alone or bool(re.search(r'\d"$', later[-1])))
    own, *others = (line.rstrip("\r\n").split(separator) for line in [taken[0], *later])
    if '"' in own and "".join(taken).count('"') == 2:
        at = own.index('"')
        if len(others[-1]) == len(own) >= len(row) and others[-1][at] == '"':
            return True  # Two ditto marks.
    numbered = [cells for cells in (own, *others) if cells[1:] and cells[0].strip().isdigit()]
    if own in numbered[:1] and len(numbered) > max(2, 0.9 * len(later)):
        return True  # Each opens with an id, whatever cells it lacks.
    width = max(len(row), 2)
    # Under a line that has a first cell, one that opens with a tab is a frame of a stack trace.
    filled = [cells for cells in others if cells[0] or separator != "\t" or not own[0]]
    whole = [cells for cells in filled if len(cells) == len(own) >= width]
    if len(fitting := [cells for cells in filled if len(cells) == width]) >= _MANY:
        whole = max(whole, fitting, key=len)
    if 2 * len(whole) <= len(others):
        return False
    if f"{separator} " not in top and all(f"{separator} " in line for line in later):
        return False  # The commas of prose, as in an address.
    if (len(whole[0]) - 1) * len(whole) >= _MANY:
        return True
    # There is little to go by, so the unquoted cells must be of a kind too.
    unquoted = [at for at, cell in enumerate(own) if not cell.startswith('"')]
    digits = [[bool(_DIGIT.search(cells[at])) for at in unquoted] for cells in (own, *whole)]
    return digits[0] in digits[1:]


def _quotes_as_text(
    source: Source, taken: list[str], number: int, separator: str, closed: bool
) -> list[str]:
    """The first line as a row, where its quotes are surely text. Many a TSV has no quoting."""
    if separator == "\t":
        if closed:
            source.note("a quote that would join several rows was taken as text")
    elif closed:
        advice = f"{argument('quotes', 'cells')} if so, or {argument('quotes', 'text')} if not"
        problem = f"a quote here makes one cell of the {len(taken):,} lines from it"
        raise source.error(
            f"{problem}, but they look like rows; are they a cell? Say {advice}", number
        )
    elif len(taken) > 1 or taken[0].count('"') % 2:
        advice = f"{argument('quotes', 'text')} takes all quotes as text"
        raise source.error(
            f"a quote opens a cell here, and is not closed at its end; {advice}", number
        )
    return taken[0].rstrip("\r\n").split(separator)
