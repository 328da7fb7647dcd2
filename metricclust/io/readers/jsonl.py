"""JSON Lines, or one JSON array. Records need not have the same fields."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import attrs

from metricclust.io.chunk import Chunk, Reading, find
from metricclust.io.readers.lines import COLUMN
from metricclust.io.source import Source
from metricclust.io.text import line_blocks

#: Records in a chunk of an array.
ROWS = 20_000
#: The most levels of lists and objects in a record. All that handles one recurses.
MAX_DEPTH = 100

_SPACE = re.compile(r"\s*")
_ABSENT = object()


@attrs.define
class Records(Chunk):
    """A chunk that is kept record by record. `a.b` names the field `b` inside `a`."""

    rows: list[dict[str, Any]] = attrs.Factory(list)

    def names(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.rows)))

    def fields(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(map(_paths, self.rows))))

    def cells(self, name: str) -> Sequence[Any] | None:
        cells = [_look_up(row, name) for row in self.rows]
        if all(cell is _ABSENT for cell in cells):
            return None
        return [None if cell is _ABSENT else cell for cell in cells]

    def records(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)


def _paths(record: dict[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from (f"{key}.{path}" for path in _paths(value))
        else:
            yield key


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
    blocks = filter(None, line_blocks(source, reading.encoding, table=True, array=True))
    first = next(blocks, [])
    if _is_document(first, source.live):
        yield from _document(source, "".join(chain(first, *blocks)))
        return
    number = 0
    for block in chain([first], blocks):
        numbers, values = [], []
        for line in block:
            number += 1
            if line := line.strip().lstrip("\ufeff"):
                numbers.append(number)
                try:
                    values.append(json.loads(line))
                    _check_depth(values[-1], line)
                except (ValueError, RecursionError) as error:
                    raise source.error(_fault(error), number) from None
        if values:
            yield _records(source, numbers, values)


def _is_document(lines: list[str], live: bool) -> bool:
    """An array of records, or records printed over several lines each, as jq does."""
    filled = [line.strip() for line in lines[:100] if line.strip()]
    if not filled:
        return False
    if filled[0].startswith("["):
        whole = len(filled) == 1 and (not live or filled[0].startswith("[{"))
        return whole or not filled[0].endswith("]")
    return filled[0] == "{"


def _document(source: Source, text: str) -> Iterator[Chunk]:
    """Value by value, so that each is known by the line that it starts on."""
    decode = json.JSONDecoder().raw_decode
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
    return f"this is not JSON ({reason}); --format lines takes each line as it is"


def _records(source: Source, numbers: Sequence[int], values: list[Any]) -> Records:
    rows = [value if isinstance(value, dict) else {COLUMN: value} for value in values]
    return Records(source.name, numbers, {}, typed=True, rows=rows)
