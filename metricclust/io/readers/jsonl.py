"""JSON Lines, or one JSON array. Records need not have the same fields."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import attrs
import numpy as np

from metricclust._core.columns import find
from metricclust._core.wording import argument
from metricclust.io import text as texts
from metricclust.io.cells import Spelled
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.options import Reading
from metricclust.io.readers import wrappers
from metricclust.io.source import Source
from metricclust.io.text import line_blocks

#: Records in a chunk of an array.
ROWS = 20_000
#: The most levels of lists and objects in a record. All that handles one recurses.
MAX_DEPTH = 100

_SPACE = re.compile(r"\s*")
_ABSENT = object()
_MINUS_ZERO = re.compile(r"[:,\[\s]-0(?![\d.eE])")
# Together with `ts`, any of these shows that a record is Zeek's.
_ZEEK = frozenset({"uid", "fuid", "id.orig_h", "_path", "_write_ts", "fingerprint", "peer"})


@attrs.define
class JsonChunk(Chunk):
    """A chunk that is kept record by record. `a.b` names the field `b` inside `a`."""

    rows: list[dict[str, Any]] = attrs.Factory(list)

    def _parts(self, rows: np.ndarray) -> dict[str, Any]:
        return {"rows": [self.rows[at] for at in rows.tolist()]}

    def names(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.rows)))

    def fields(self) -> list[str]:
        return list(dict.fromkeys(path for row in self.rows for path, _ in _leaves(row)))

    def n_cells(self) -> int:
        return sum(1 for row in self.rows for _ in _leaves(row))

    def has(self, name: str) -> bool:
        return any(_look_up(row, name) is not _ABSENT for row in self.rows)

    def by_field(self) -> Iterator[tuple[str, list[int], Chunk]]:
        """Each field, the rows that have it, and those rows as a chunk of that one column."""
        found: dict[str, dict[int, Any]] = defaultdict(dict)
        for at, row in enumerate(self.rows):
            for path, cell in _leaves(row):
                found[path][at] = cell
        for path, cells in found.items():
            lines = [self.lines[at] for at in cells]
            yield path, list(cells), Chunk(self.file, lines, {path: [*cells.values()]}, typed=True)

    def cells(self, name: str) -> Sequence[Any] | None:
        cells = [_look_up(row, name) for row in self.rows]
        if all(cell is _ABSENT for cell in cells):
            return None
        return [None if cell is _ABSENT else cell for cell in cells]

    def records(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)


def _leaves(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{path}", cell) for path, cell in _leaves(value))
        else:
            yield key, value


def _look_up(value: Any, path: str) -> Any:
    """The value at a path. Keys may hold dots themselves, and a number picks from a list."""
    if isinstance(value, list):
        value = {str(at): element for at, element in enumerate(value)}
    if not isinstance(value, dict):
        return _ABSENT
    if path in value:
        return value[path]
    splits = [(path[:at], path[at + 1 :]) for at, mark in enumerate(path) if mark == "."]
    for head, tail in splits:
        key = find(head, value)
        if key is not None and (found := _look_up(value[key], tail)) is not _ABSENT:
            return found
    key = find(path, value)
    return _ABSENT if key is None else value[key]


def read(source: Source, reading: Reading) -> Iterator[Chunk]:
    chunks = _read(source, reading)
    return map(_unwrapped, chunks) if reading.events else chunks


def _unwrapped(chunk: JsonChunk) -> JsonChunk:
    """Each record of a batch is a row, at the line of its batch."""
    batches = list(map(wrappers.records_in, chunk.rows))
    lines = [line for line, rows in zip(chunk.lines, batches, strict=True) for _ in rows]
    return attrs.evolve(chunk, lines=lines, rows=list(chain.from_iterable(batches)))


def _read(source: Source, reading: Reading) -> Iterator[JsonChunk]:
    blocks = line_blocks(
        source, reading.encoding, array=bool(reading.events) or _is_array(source, reading)
    )
    first = next(blocks, [])
    if _is_document(first, source.live is not None) or len("".join(first[:1])) > texts.MAX_LINE:
        yield from _document(source, "".join(chain(first, *blocks)))
        return
    number, compared = 0, reading.columns or reading.expected or [LINE]
    for block in chain([first], blocks):
        numbers, values, decode = [], [], _decoder("".join(block)).decode
        for line in block:
            number += 1
            if line := line.strip().lstrip("\ufeff"):
                numbers.append(number)
                try:
                    values.append(decode(line))
                    _check_depth(values[-1], line)
                except (ValueError, RecursionError) as error:
                    if not reading.events:
                        raise source.error(_fault(error), number) from None
                    # In a log, a broken line is an event like any other.
                    values[len(numbers) - 1 :] = [{compared[0]: line}]
        if values:
            yield _records(source, numbers, values)


def _is_array(source: Source, reading: Reading) -> bool:
    return source.head().decode(reading.encoding, "ignore").lstrip("\ufeff \t").startswith("[")


def _decoder(text: str) -> json.JSONDecoder:
    """It keeps the spelling of each number in this text that Python would write in another way."""
    whole = _whole if "-0" in text and _MINUS_ZERO.search(text) else None
    return json.JSONDecoder(parse_float=_fraction, parse_int=whole, parse_constant=Spelled)


def _fraction(spelling: str) -> float | Spelled:
    return value if repr(value := float(spelling)) == spelling else Spelled(spelling)


def _whole(spelling: str) -> int | Spelled:
    return Spelled(spelling) if spelling == "-0" else int(spelling)


def _is_document(lines: list[str], live: bool) -> bool:
    """An array of records, or records printed over several lines each, as jq does."""
    filled = [line.strip() for line in lines[:100] if line.strip()]
    if not filled:
        return False
    if filled[0].startswith("["):
        whole = len(filled) == 1 and (not live or filled[0].startswith("[{"))
        return whole or not filled[0].endswith("]")
    return filled[0] == "{" or (filled[0].startswith("{") and filled[0].endswith(("[", "[{")))


def _document(source: Source, text: str) -> Iterator[JsonChunk]:
    """Value by value, so that each is known by the line that it starts on."""
    decode = _decoder(text).raw_decode
    at = _skip(text, 0)
    array = text.startswith("[", at)
    at = _skip(text, at + array)
    numbers, values, line, counted = [], [], 1, 0
    while not (text.startswith("]", at) if array else at == len(text)):
        line, counted = line + text.count("\n", counted, at), at
        try:
            value, at = decode(text, at)
            _check_depth(value, text[counted:at])
        except (ValueError, RecursionError) as error:
            raise source.error(_fault(error), getattr(error, "lineno", line)) from None
        at = _skip(text, at)
        at = _skip(text, at + text.startswith(",", at))
        numbers.append(line)
        values.append(value)
        if len(values) == ROWS:
            yield _records(source, numbers, values)
            numbers, values = [], []
    if array and text[at + 1 :].strip():
        raise source.error("more follows the end of the JSON array", text.count("\n", 0, at) + 1)
    if values:
        yield _records(source, numbers, values)


def _skip(text: str, at: int) -> int:
    return match.end() if (match := _SPACE.match(text, at)) else at


def _check_depth(value: Any, spelled: str) -> None:
    if spelled.count("{") + spelled.count("[") <= MAX_DEPTH:
        return
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        inner = (v.values() if type(v) is dict else v for v in level if type(v) in (dict, list))
        level = list(chain.from_iterable(inner))
    if level:
        raise RecursionError


def _fault(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"the record is nested more than {MAX_DEPTH} levels deep"
    reason = getattr(error, "msg", error)
    return f"this is not JSON ({reason}); {argument('format', 'lines')} takes each line as it is"


def _records(source: Source, numbers: Sequence[int], values: list[Any]) -> JsonChunk:
    rows = [value if isinstance(value, dict) else {LINE: value} for value in values]
    clock = "ts" if "ts" in rows[0] and not _ZEEK.isdisjoint(rows[0]) else None
    return JsonChunk(source.name, numbers, {}, typed=True, clock=clock, rows=rows)
