"""Small parts of a row that make it another thing: Jr. or Sr., and a house's or flat's number.

Rows that differ in one are nearly equal as text, so no learned weight could keep them apart. But
people move. So where a table has more than addresses, another number only means that the address
is no evidence.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from operator import itemgetter
from typing import NamedTuple, TypedDict

import numpy as np

from metricclust.metrics.name.folding import GENERATIONS

_NAMES = re.compile(r"name|nom|naam|suffix|generation|person|customer|patient")
_STREETS = re.compile(r"^(?!.*(?:mail(?!ing)|\bip|mac|web)).*(?:addr|adres|street|stra(?:ss|ß)e)")
_PLACES = re.compile(
    r"post.?code|postal|zip|(?<![a-z])(?:road|house|building|town|city|suburb|locality|plz|state"
    r"|province|county|country|region|district|lat|latitude|lon|lng|longitude)(?![a-z])"
)
_FLATS = re.compile(r"(?:unit|apt|apartment|flat|suite)(?:[\W_]*(?:no|nr|num|number))?\W*")
_OTHERS = re.compile(rf"{_NAMES.pattern}|company|firm|business|title|mail|phone|birth|born|dob")

_SUFFIXES = GENERATIONS | {"ii": "jr", "iii": "iii", "iv": "iv"}
_WAY = (
    r"(?:street|st|road|rd|lane|ln|avenue|ave?|drive|dr|boulevard|blvd|way|court|ct|place|pl"
    r"|terrace|close|crescent|square)"
)
_STREET = re.compile(rf"\d\w* (?:\w+ )+{_WAY}\b")
_NUMBER = r"(\d{1,4}(?: ?[a-z])?|[a-z](?: ?\d{1,4})?)"
_FLAT = re.compile(
    rf"\b(?:apt|apartment|flat|unit|suite|ste|wohnung|whg|appartement|apto) ?(?:no )?"
    rf"(?:(?<= )|(?=\d)){_NUMBER}\b"
    # 12 Mill Lane #4, 12A Mill Lane, and 4/12 Mill Lane
    rf"|^\d.* {_WAY} (\d{{1,4}}[a-z]?)$|^\d+([a-h]) [a-z]|^(\d\d?) \d+ [a-z]"
)
_HOUSE = re.compile(rf"\b(\d+)[a-z]? (?:[a-z]+ |\d+(?:st|nd|rd|th) )+{_WAY}\b")
#: The two ends of the only pair among two rows.
PAIR = np.array([0]), np.array([1])


class Roles(TypedDict):
    """The places of the columns in which marks are looked for."""

    names: list[int]
    #: Those of an address, and those of them whose whole cell is a flat.
    address: list[int]
    flats: list[int]
    #: The things of the table are the addresses themselves.
    of_addresses: bool


def roles(columns: Sequence[str], values: Sequence[Sequence[str]]) -> Roles:
    """By the headers, and by each column's distinct values."""
    headers = [column.lower() for column in columns]
    streets = [
        at for at, it in enumerate(headers) if _STREETS.search(it) or _are_addresses(values[at])
    ]
    flats = [at for at, header in enumerate(headers) if streets and _FLATS.fullmatch(header)]
    places = [at for at, header in enumerate(headers) if streets and _PLACES.search(header)]
    address = sorted({*streets, *flats, *places})
    rest = [at for at in range(len(headers)) if at not in address]
    if 0 in address and not any(_OTHERS.search(headers[at]) for at in rest):
        return Roles(names=[], address=sorted(address + rest), flats=flats, of_addresses=True)
    names = [at for at in rest if _NAMES.search(headers[at])] or rest[:1]
    return Roles(names=names, address=address, flats=flats, of_addresses=False)


def _are_addresses(values: Sequence[str]) -> bool:
    sample = values[:: len(values) // 200 + 1]
    return 2 * sum(bool(_STREET.search(it) or _FLAT.match(it)) for it in sample) > len(sample)


def _generation(name: str) -> str:
    """At the end, as in `Ben Oke Jr`, or after the surname, as in `Oke Jr Ben`."""
    if " " not in name:
        return _SUFFIXES.get(name, "")
    words = name.split()
    return _SUFFIXES.get(words[-1]) or GENERATIONS.get(words[1], "")


def _flat(cell: str) -> str:
    found = _FLAT.search(cell)
    return found[found.lastindex or 0].replace(" ", "").lstrip("0") if found else ""


def _whole_flat(cell: str) -> str:
    return _flat(cell if _FLAT.search(cell) else f"flat {cell}")


def _house(cell: str) -> str:
    return found[1] if (found := _HOUSE.search(cell)) else ""


class Marks(NamedTuple):
    """By row, a code for each mark, or -1 where it has none."""

    #: Rows that differ in one of these are different things.
    decisive: np.ndarray
    #: Rows that differ in one of these have different addresses.
    doors: np.ndarray
    address: list[int]

    def allow(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return ~_differ(self.decisive, left, right)

    def lowered(self, most: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The ceilings of each column and pair, with 0 for those of different addresses."""
        most[np.ix_(np.array(self.address, int), _differ(self.doors, left, right))] = 0
        return most


def _differ(codes: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    found = np.zeros(len(left), bool)
    for column in codes:
        a, b = column[left], column[right]
        found |= (a != b) & (a >= 0) & (b >= 0)
    return found


def of(rows: Sequence[Sequence[str]], found: Roles) -> Marks:
    """The marks of folded rows."""
    readers = dict.fromkeys(found["address"], _flat) | dict.fromkeys(found["flats"], _whole_flat)
    houses = _coded(rows, dict.fromkeys(found["address"], _house))
    doors = np.concatenate([houses, _coded(rows, readers)])
    if found["of_addresses"]:
        return Marks(doors, doors[:0], [])
    # Each column on its own, as one may name the father.
    generations = [_coded(rows, {at: _generation}) for at in found["names"]]
    return Marks(np.concatenate([doors[:0], *generations]), doors, found["address"])


def _coded(
    rows: Sequence[Sequence[str]], readers: Mapping[int, Callable[[str], str]]
) -> np.ndarray:
    """One row of codes, from the first column with a mark; or none, if no two marks differ."""
    codes, numbers = np.full(len(rows), -1, np.int32), dict[str, int]()
    for at, read in readers.items():
        cells = set(column := list(map(itemgetter(at), rows))) - {""}
        code_of = {
            cell: numbers.setdefault(mark, len(numbers)) for cell in cells if (mark := read(cell))
        }
        if code_of:
            own = np.fromiter(map(code_of.get, column, repeat(-1)), np.int32, len(rows))
            codes = np.where(codes < 0, own, codes)
    return codes[None][: int(len(numbers) > 1)]
