"""One best row from the rows of an entity."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from rapidfuzz.distance import Indel

from metricclust.metrics.entity.cells import folded, spelled
from metricclust.times.days import DateStyle

_MOST_COMPARED = 20


def best_value(
    cells: Sequence[Any], counts: Sequence[int], style: DateStyle | None = None
) -> tuple[Any, bool]:
    """The value that most rows have, as most of them spell it, and whether some have another.

    On a tie, it is the value most like the others, and then the longest. None if there is none.
    """
    spellings: dict[str, Counter[Any]] = {}
    for cell, count in zip(cells, counts, strict=True):
        if value := folded(cell, style):
            spellings.setdefault(value, Counter())[cell] += count
    if not spellings:
        return None, False
    rows = {value: tally.total() for value, tally in spellings.items()}
    values = sorted(rows, key=lambda value: (-rows[value], value))[:_MOST_COMPARED]

    def support(value: str) -> tuple[int, int, int]:
        edits = sum(
            rows[other] * Indel.distance(value, other) for other in values if other != value
        )
        return rows[value], -edits, len(value)

    def tidiness(cell: Any) -> tuple[int, bool, str]:
        text = spelled(cell)
        return tally[cell], not (text.isupper() or text.islower()), repr(cell)

    tally = spellings[max(values, key=support)]
    return max(tally, key=tidiness), len(spellings) > 1
