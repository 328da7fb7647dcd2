"""How alike two cells are, as one of a few levels: for two texts, and for a packed table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from metricclust._core.jit import helper, kernel
from metricclust.metrics.edit.packing import code_points
from metricclust.metrics.sets import grams

#: The first five are fifths of the cosine between the cells' 3-grams.
NAMES = (
    "different",
    "hardly alike",
    "partly alike",
    "alike",
    "much alike",
    "one edit apart",
    "equal",
    "missing",
)
PARTLY, ALIKE, CLOSE, ONE_EDIT, EQUAL, MISSING = range(2, 8)
#: In a shorter value, one edit leaves too little.
_SHORTEST = 4
#: The digits of a date. To swap its day and month is one edit.
_DATE, _NINE = 8, ord("9")


def level(a: str, b: str, frequencies: grams.Frequencies) -> int:
    if not (a and b):
        return MISSING
    if a == b:
        return EQUAL
    if max(len(a), len(b)) >= _SHORTEST and OSA.distance(a, b, score_cutoff=1) == 1:
        return ONE_EDIT
    if len(a) == _DATE and ord(a[0]) <= _NINE and b == a[:4] + a[6:] + a[4:6]:
        return ONE_EDIT
    return min(int(5 * grams.cosine(a, b, frequencies)), CLOSE)


class PackedTable(NamedTuple):
    """Rows as the numbers of their values. Each column has its own; an empty cell is -1."""

    codes: np.ndarray
    #: The rest is by value: its 3-grams, its characters, and how many fitted rows had it.
    sets: grams.GramSets
    points: np.ndarray
    offsets: np.ndarray
    counts: np.ndarray


def encode(rows: Sequence[Sequence[str]], places: range) -> tuple[np.ndarray, list[list[str]]]:
    """The codes of these columns, and each column's values in the order of their codes."""
    codes, values, first = np.empty((len(rows), len(places)), np.int32), [], 0
    for at, place in enumerate(places):
        column = list(map(itemgetter(place), rows))
        code_of = defaultdict(count(first).__next__, {"": -1})
        codes[:, at] = np.fromiter(map(code_of.__getitem__, column), np.int32, len(rows))
        values.append(list(code_of)[1:])
        first += len(values[-1])
    return codes, values


def pack(
    codes: np.ndarray,
    values: Sequence[Sequence[str]],
    frequencies: Sequence[grams.Frequencies],
    counts: Sequence[Mapping[str, int]],
) -> PackedTable:
    texts = [text for column in values for text in column]
    held = [of.get(text, 1) for column, of in zip(values, counts, strict=True) for text in column]
    return PackedTable(
        codes,
        grams.joined(list(map(grams.pack, values, frequencies))),
        code_points("".join(texts)).astype(np.int32),
        np.cumsum([0, *map(len, texts)]),
        np.array(held, np.int64),
    )


@helper
def _one_edit(table: PackedTable, a: int, b: int) -> bool:
    """For two values that differ."""
    i, i_end, j, j_end = (
        table.offsets[a],
        table.offsets[a + 1],
        table.offsets[b],
        table.offsets[b + 1],
    )
    if max(i_end - i, j_end - j) < _SHORTEST or abs((i_end - i) - (j_end - j)) > 1:
        return False
    points = table.points
    while i < i_end and j < j_end and points[i] == points[j]:
        i, j = i + 1, j + 1
    while i < i_end and j < j_end and points[i_end - 1] == points[j_end - 1]:
        i_end, j_end = i_end - 1, j_end - 1
    if i_end - i == 2 and j_end - j == 2:
        return bool(points[i] == points[j + 1] and points[i + 1] == points[j])
    return bool(i_end - i <= 1 and j_end - j <= 1)


@helper
def _day_for_month(table: PackedTable, a: int, b: int) -> bool:
    i, j, points = table.offsets[a], table.offsets[b], table.points
    if table.offsets[a + 1] - i != _DATE or table.offsets[b + 1] - j != _DATE or points[i] > _NINE:
        return False
    k = 0
    while k < _DATE and points[i + k] == points[j + (k if k < 4 else k ^ 2)]:
        k += 1
    return k == _DATE


@helper
def _level(table: PackedTable, a: int, b: int) -> int:
    if a < 0 or b < 0:
        return MISSING
    if a == b:
        return EQUAL
    if _one_edit(table, a, b) or _day_for_month(table, a, b):
        return ONE_EDIT
    shared = grams.shared_weight(table.sets, a, b)
    return min(int(5 * grams.packed_cosine(table.sets, a, b, shared)), CLOSE)


@kernel
def compare(table: PackedTable, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each column, the level of each pair of rows."""
    levels = np.empty((table.codes.shape[1], len(left)), np.int8)
    for at in range(len(levels)):
        for k in range(len(left)):
            levels[at, k] = _level(table, table.codes[left[k], at], table.codes[right[k], at])
    return levels


@kernel
def cosines(
    table: PackedTable, left: np.ndarray, right: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Two for each pair of rows: over all these columns, and over those of them that both have."""
    totals, found = table.sets.totals, np.zeros((2, len(left)))
    for k in range(len(left)):
        shared = all_a = all_b = both_a = both_b = 0.0
        for at in columns:
            a, b = table.codes[left[k], at], table.codes[right[k], at]
            all_a += totals[a] if a >= 0 else 0
            all_b += totals[b] if b >= 0 else 0
            if a >= 0 and b >= 0:
                shared += grams.shared_weight(table.sets, a, b)
                both_a, both_b = both_a + totals[a], both_b + totals[b]
        if shared:
            found[0, k] = shared / np.sqrt(all_a * all_b)
            found[1, k] = shared / np.sqrt(both_a * both_b)
    return found
