"""What the columns of a table are for, as far as their headers and their cells show it."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from metricclust.metrics.entity.cells import spelled
from metricclust.metrics.records.ids import are_serial, has_id_name

_GIVEN_NAME = re.compile(r"first.?n|^first$|given|fore.?name|^f.?name|vorname|pr[eé]nom|voornaam")
_NAME = re.compile(r"name|nom|naam")
_PERSONAL = re.compile(r"birth|born|dob|geb|naiss|mail|ssn|passport")
_SAMPLED_ROWS = 500


def numbers_rows(column: str, cells: Sequence[Any], sources: Sequence[Any]) -> bool:
    """Whether no two rows of one source have the same cell, and the column looks like an id."""
    held = [pair for pair in zip(cells, sources, strict=True) if pair[0] not in (None, "")]
    if len(held) < 2:
        return False
    if len(set(held)) == len(held):
        return has_id_name(column) or are_serial([cell for cell, _ in held])
    return has_id_name(column) and _are_counters([spelled(cell) for cell, _ in held])


def _are_counters(cells: Sequence[str]) -> bool:
    """Several files, each of which counts its rows from the same start."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    numbers, counts = np.unique(list(map(int, cells)), return_counts=True)
    return bool(
        counts[0] <= len(numbers) and (np.diff(numbers) == 1).all() and (np.diff(counts) <= 0).all()
    )


class Naming(NamedTuple):
    #: The columns that name a thing, the most personal first.
    columns: list[int]
    #: The first is a given name, and all other columns could be shared by a household.
    decisive: bool


def naming(columns: Sequence[str], lengths: Sequence[float]) -> Naming:
    """By the headers, or else the first column. A title names a work, unless its mean length
    shows that it is a form of address."""
    headers = [column.lower() for column in columns]
    given = [at for at, header in enumerate(headers) if _GIVEN_NAME.search(header)]
    titles = [at for at, header in enumerate(headers) if "title" in header and lengths[at] > 25]
    names = [at for at, header in enumerate(headers) if _NAME.search(header)]
    personal = any(_PERSONAL.search(column.lower()) or has_id_name(column) for column in columns)
    return Naming([*given, *titles, *names] or [0], bool(given) and not personal)


def are_people(columns: Sequence[str]) -> bool:
    return any(_GIVEN_NAME.search(it) or _PERSONAL.search(it) for it in map(str.lower, columns))


def contained(rows: Sequence[Sequence[str]], width: int) -> list[tuple[int, int]]:
    """Pairs of columns in which the first repeats the second, as a full name does a surname."""
    sample = rows[:: len(rows) // _SAMPLED_ROWS + 1]
    words = [[set(row[at].split()) for row in sample] for at in range(width)]
    found: list[tuple[int, int]] = []
    for first, second in permutations(range(width), 2):
        inside = [b <= a for a, b in zip(words[first], words[second], strict=True) if a and b]
        if inside and sum(inside) >= 0.8 * len(inside) and (second, first) not in found:
            found.append((first, second))
    return found
