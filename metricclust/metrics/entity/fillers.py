"""The placeholders of one table, such as the shop's own address where a customer gave no email.

They show in a column of emails, phone numbers or dates as a value that is far commoner than the
others, and whose rows have nothing else in common.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from metricclust.metrics.entity.cells import folded, spelled

#: A filler has this many rows, and this many times those of the value after the most fillers.
_FEWEST_ROWS, _GAP, _MOST = 8, 3, 3
#: Rows have a value in common if its share among them is this much above its share of all rows.
_IN_COMMON = 0.4
_CODE = re.compile(r"@|(?:\d\W{0,2}){7}")


def find(
    at: int, rows: Sequence[Sequence[str]], tallies: Sequence[Counter[str]], cells: Sequence[Any]
) -> frozenset[str]:
    """In the column `at` of these folded rows. `cells` has that column as it was written."""
    ranked = tallies[at].most_common(_MOST + 1)
    if len(ranked) <= _MOST or len(tallies) < 2:
        return frozenset()
    common = {value for value, n in ranked if n >= max(_FEWEST_ROWS, _GAP * ranked[-1][1])}
    if not common:
        return frozenset()
    others = [cell for cell in set(cells) if cell is not None]
    if 2 * sum(bool(_CODE.search(spelled(cell))) for cell in others) <= len(others):
        return frozenset()
    return frozenset(value for value in common if _are_strangers(at, value, rows, tallies))


def _are_strangers(
    at: int, value: str, rows: Sequence[Sequence[str]], tallies: Sequence[Counter[str]]
) -> bool:
    own = [row for row in rows if row[at] == value]
    return all(
        n / len(own) - tally[cell] / len(rows) < _IN_COMMON
        for other, tally in enumerate(tallies)
        for cell, n in Counter(row[other] for row in own if row[other]).items()
        if other != at
    )


def without(fillers: frozenset[str], cells: Sequence[Any]) -> Sequence[Any]:
    """The cells with fillers blanked, unless nothing else is left: it may be a switchboard."""
    kept = [None if folded(cell) in fillers else cell for cell in cells]
    return kept if any(map(folded, kept)) else cells
