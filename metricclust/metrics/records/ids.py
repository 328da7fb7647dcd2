"""Finding the columns that only number the rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from metricclust.metrics.records.cells import number

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ID_NAME = re.compile(
    r"(?:.*[\W_])?(?:id|uuid|guid|pk)|id[\W_].*|(?:row|rec|record)[\W_]?(?:id|no|num|number)?"
    r"|index|idx|key|line|no\.?|nr\.?|#|unnamed: 0"
)
_NUMBERED = re.compile(r"(\D*)(\d{1,18})(?:\.0)?")
_UUID = re.compile(r"\{?[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\}?", re.IGNORECASE)
#: Fewer values may all differ, or follow each other, by chance.
_ENOUGH = 8
#: A counter spans fewer numbers than this for each that it has.
_GAPS = 1.25
_YEARS = range(1800, 2100)


def has_id_name(column: str) -> bool:
    return bool(_ID_NAME.fullmatch(_WORD_START.sub(" ", column).lower().strip()))


def are_serial(values: Sequence[Any]) -> bool:
    """Whether these are UUIDs, or a counter with few gaps, which may have a prefix."""
    if len(values) < _ENOUGH:
        return False
    if all(_UUID.fullmatch(str(value)) for value in values):
        return True
    prefixes, numbers, first = set(), set(), None
    for value in values:
        if not (found := _NUMBERED.fullmatch(str(value))):
            return False
        prefixes.add(found[1])
        numbers.add(last := int(found[2]))
        first = last if first is None else first
        if abs(last - first) >= _GAPS * len(values):  # Most columns fail at once.
            return False
    low, high = min(numbers), max(numbers)
    years = prefixes == {""} and low in _YEARS and high in _YEARS
    return (
        len(prefixes) <= len(values) / _ENOUGH and high - low < _GAPS * len(numbers) and not years
    )


def holds_ids(name: str, tally: Counter[Any], n_records: int) -> bool:
    """Nearly every record has its own value, and the name or the values say that it is an id."""
    values = [value for value in tally if value is not None]
    if len(values) < max(0.95 * n_records, 2):
        return False
    if has_id_name(name):  # Rows may be weighted, but a few values that repeat are labels.
        return len(values) >= min(tally.total() / 2, 50)
    if len(values) < max(0.95 * tally.total(), _ENOUGH):
        return False
    # Labels that never repeat would only add the same to every distance.
    return are_serial(values) or all(number(value) is None for value in values)
