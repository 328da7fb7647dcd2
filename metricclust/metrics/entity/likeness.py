"""How alike two rows are as wholes, whichever columns hold their words.

The likeness is the mean of two cosines over weighted 3-grams: that of the whole rows, and that of
their titles. Spaces inside a cell are dropped, so that `KX-500`, `KX 500` and `KX500` agree.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import kernel
from metricclust.metrics.sets import grams

#: A likeness of 1. Likenesses are whole numbers, so that ties stay ties.
UNIT = 10_000
_TITLE = re.compile(r"tit(?:le|el|re|ulo|olo)|name|nom|naam|product|item|label")
_DIGIT, _LETTER = re.compile(r"\d"), re.compile(r"[^\W\d]")
#: Cells that are longer on average are descriptions.
_LONGEST_TITLE = 150


def title_columns(
    names: Sequence[str], tallies: Sequence[Counter[str]], unshared: Collection[str]
) -> list[int]:
    """The columns of varied words, in the order in which they may give a row its title."""
    ranked = []
    for at, (name, tally) in enumerate(zip(names, tallies, strict=True)):
        worded = sum(bool(_LETTER.search(value)) for value in tally)
        if 2 * worded > len(tally) and 4 * len(tally) > tally.total():
            long = sum(map(len, tally)) > _LONGEST_TITLE * len(tally)
            repeats = 2 * len(tally) < tally.total()
            ranked.append((long, repeats, not _TITLE.search(name.lower()), name in unshared, at))
    return [rank[-1] for rank in sorted(ranked)]


def texts(row: Sequence[str], titles: Sequence[int]) -> tuple[str, str]:
    """The whole row and its title. A row without a title stands for one itself."""
    cells = [cell.replace(" ", "") for cell in row]
    whole = " ".join(filter(None, cells))
    return whole, next((cells[at] for at in titles if cells[at]), whole)


def with_codes(cell: str) -> str:
    """The words of a cell, and those that its model codes would be without punctuation."""
    if not _DIGIT.search(cell):
        return cell
    words = cell.split()
    runs = ("".join(words[at : at + n]) for n in (2, 3) for at in range(len(words) - n + 1))
    return " ".join([cell, *filter(_DIGIT.search, runs)])


def between(a: Sequence[str], b: Sequence[str], frequencies: Sequence[grams.Frequencies]) -> int:
    """For the `texts` of two rows."""
    whole, title = map(grams.cosine, a, b, frequencies)
    return int((whole + title) * UNIT / 2)


class RowGrams(NamedTuple):
    wholes: grams.GramSets
    titles: grams.GramSets


def pack(rows: Sequence[Sequence[str]], frequencies: Sequence[grams.Frequencies]) -> RowGrams:
    """From the `texts` of each row."""
    return RowGrams(*(grams.pack([row[at] for row in rows], frequencies[at]) for at in (0, 1)))


@kernel
def compare(packed: RowGrams, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The likeness of each pair of rows."""
    found = np.empty(len(left), np.int64)
    for k in range(len(left)):
        a, b = left[k], right[k]
        whole = grams.packed_cosine(packed.wholes, a, b, grams.shared_weight(packed.wholes, a, b))
        title = grams.packed_cosine(packed.titles, a, b, grams.shared_weight(packed.titles, a, b))
        found[k] = int((whole + title) * UNIT / 2)
    return found
