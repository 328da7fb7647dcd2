"""Which columns of different tables hold the same thing (schema matching)."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from metricclust._core.columns import resolve
from metricclust._core.errors import InputError, show
from metricclust._core.wording import argument
from metricclust.metrics.entity.cells import spelled
from metricclust.metrics.sets import grams

#: From a column to the one under whose name it is compared.
Matches = dict[str, str]
#: By column, the tables that have a value in it.
Holders = Mapping[str, frozenset[Any]]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
_SAMPLED_PAIRS, _FEWEST_PAIRS = 300, 3
#: How much more alike two columns are in linked rows than in others, and what a word adds that
#: their headers share.
_LEAST_AGREEMENT, _SHARED_WORD = 0.35, 0.15


def as_pairs(given: Any) -> tuple[tuple[str, str], ...]:
    """For the option, which takes a dict or pairs of names."""
    pairs = list(given.items() if isinstance(given, Mapping) else given or ())
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        problem = f"takes a dict or pairs of names, not {show(given)}"
        raise InputError(f"{argument('same_column')} {problem}")
    return tuple((str(a), str(b)) for a, b in pairs)


def stated(
    pairs: Iterable[tuple[str, str]], columns: Sequence[str], kept: Sequence[str]
) -> Matches:
    """The user's pairs, which may chain. A column that is `kept` gives the others its name."""
    found: Matches = {}
    for pair in pairs:
        a, b = (resolve(name, columns, argument("same_column")) for name in pair)
        a, b = found.get(a, a), found.get(b, b)
        if a != b and not (a in kept and b in kept):
            found = _joined(found, *((a, b) if a in kept else (b, a)))
    return found


def _joined(matches: Matches, name: str, other: str) -> Matches:
    return {own: name if to == other else to for own, to in matches.items()} | {other: name}


def merged(by_name: dict[str, list[Any]], matches: Matches) -> dict[str, list[Any]]:
    """Matched columns as one. The cells of a row that has several are joined by spaces."""
    found = {name: cells for name, cells in by_name.items() if name not in matches}
    for name in set(matches.values()):
        parts = (cells for own, cells in by_name.items() if matches.get(own, own) == name)
        found[name] = list(map(_one_cell, zip(*parts, strict=True)))
    return found


def _one_cell(cells: Sequence[Any]) -> Any:
    filled = [cell for cell in cells if cell not in (None, "")]
    return " ".join(map(spelled, filled)) if len(filled) > 1 else next(iter(filled), None)


def holders(by_name: Mapping[str, Sequence[Any]], tables: np.ndarray) -> Holders:
    numbers = tables.tolist()
    return {
        name: frozenset(
            at for at, cell in zip(numbers, cells, strict=True) if cell not in (None, "")
        )
        for name, cells in by_name.items()
    }


def open_pairs(held: Holders) -> list[tuple[str, str]]:
    """The pairs of columns of which no table has both."""
    return [
        (a, b) for a, b in combinations(held, 2) if held[a] and held[b] and not held[a] & held[b]
    ]


def by_header(matches: Matches, held: Holders) -> Matches:
    """Adds the columns whose headers have the same words, as `birthDate` and `date_birth` do."""
    alike = [(a, b) for a, b in open_pairs(held) if _spellings(a) & _spellings(b)]
    return _extended(matches, alike, held)


def _words(header: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(header) if word.casefold() != "of"]


def _spellings(header: str) -> set[str]:
    return {"".join(_words(header)), " ".join(sorted(_words(header)))} - {""}


def by_content(
    matches: Matches, held: Holders, links: Sequence[tuple[Sequence[str], Sequence[str]]]
) -> Matches:
    """Adds the columns that agree in these likely links, whose cells are in the order of `held`."""
    links, places = links[:: len(links) // _SAMPLED_PAIRS + 1], list(held)
    both_ways, ranked = [*links, *(link[::-1] for link in links)], []
    for a, b in open_pairs(held):
        i, j = places.index(a), places.index(b)
        cells = [(one[i], other[j]) for one, other in both_ways if one[i] and other[j]]
        if len(cells) >= _FEWEST_PAIRS:
            bonus = _SHARED_WORD * bool(set(_words(a)) & set(_words(b)))
            ranked.append((-_agreement(cells) - bonus, a, b))
    agreeing = [(a, b) for negated, a, b in sorted(ranked) if -negated >= _LEAST_AGREEMENT]
    return _extended(matches, agreeing, held)


def _agreement(cells: Sequence[tuple[str, str]]) -> float:
    """The mean cosine of these pairs of cells, less that of the same cells paired otherwise."""
    frequencies = grams.count(Counter(cell for pair in cells for cell in pair))
    shifted = cells[len(cells) // 2 :], cells[: len(cells) // 2]
    others = [b for part in shifted for _, b in part]
    return sum(
        grams.cosine(a, b, frequencies) - grams.cosine(a, other, frequencies)
        for (a, b), other in zip(cells, others, strict=True)
    ) / len(cells)


def _extended(matches: Matches, pairs: Iterable[tuple[str, str]], held: Holders) -> Matches:
    """Takes each pair in turn, unless that would match two columns of one table."""
    tables = dict(held)
    for a, b in pairs:
        a, b = matches.get(a, a), matches.get(b, b)
        if not tables[a] & tables[b]:
            matches, tables[a] = _joined(matches, a, b), tables[a] | tables[b]
    return matches


def notes(matches: Matches, unshared: Sequence[str]) -> list[str]:
    groups = [
        " = ".join([name, *sorted(own for own in matches if matches[own] == name)])
        for name in sorted(set(matches.values()))
    ]
    found = [f"Matched columns: {', '.join(groups)}"] if groups else []
    if unshared:
        advice = f"{argument('same_column')} matches two columns"
        found.append(f"In one table only: {', '.join(unshared)}; {advice}")
    return found
