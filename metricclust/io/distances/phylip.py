"""PHYLIP's matrices: the number of items, and then each item's name and its distances.

A strict name takes ten characters and may hold spaces; a relaxed one ends at the first space. A
long row goes on in further lines.
"""

import re
from collections.abc import Callable, Iterable, Iterator

_WIDTH = 10
_DELIMITED = re.compile(r'[\t"]|[,;]\s*\d+\.|\d[,;]\d+[,;]|^\S+[,;][\d,;]*$')


def opens(lines: list[str]) -> bool:
    """With tabs or commas between its cells, the file is read as any other table."""
    count, *rest = [line for line in lines if line.strip()] or [""]
    return count.strip().isdecimal() and not any(map(_DELIMITED.search, rest))


def rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The count, and then each item's cells; each with the number of its first line."""
    (first, count), *records = [(n, line) for n, line in enumerate(lines, 1) if line.strip()]
    yield first, [count.strip()]
    if len(records) > int(count):
        records = list(_unwrapped(records))
    split = next((each for each in (_relaxed, _strict) if _fits(each, records)), _relaxed)
    yield from ((number, split(text)) for number, text in records)


def _unwrapped(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    (start, first), *rest = lines
    parts = [first]
    for number, line in rest:
        word = line.split(None, 1)[0]
        if not (_is_number(word) and (line[0].isspace() or "." in word)):
            yield start, " ".join(parts)
            start, parts = number, []
        parts.append(line)
    yield start, " ".join(parts)


def _relaxed(text: str) -> list[str]:
    return text.split()


def _strict(text: str) -> list[str]:
    return [text[:_WIDTH].strip(), *text[_WIDTH:].split()]


def _fits(split: Callable[[str], list[str]], records: list[tuple[int, str]]) -> bool:
    """Whether the names differ, and the numbers make a square or a triangle."""
    names, lengths = set[str](), []
    for _, text in records:
        name, *cells = split(text)
        if name in names or not all(map(_is_number, cells[:_WIDTH])):
            return False
        names.add(name)
        lengths.append(len(cells))
    rising = [list(range(start, start + len(lengths))) for start in (0, 1)]
    return set(lengths) == {len(lengths)} or lengths in rising or lengths[::-1] in rising


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
