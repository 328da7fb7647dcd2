"""Several tables in one list of rows: which table a row is from, and how their columns line up."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from metricclust.metrics.entity import linking, matching
from metricclust.metrics.entity.cells import date_style, folded, for_rule


def numbered(rules: Iterable[Sequence[str]]) -> np.ndarray | None:
    """Each row's table, by the first of these columns of the rule `distinct` with few values."""
    for cells in rules:
        if 2 <= len(values := set(cells)) <= linking.MOST_TABLES:
            number = {value: at for at, value in enumerate(sorted(values))}
            return np.fromiter(map(number.__getitem__, cells), np.int64, len(cells))
    return None


class Alignment(NamedTuple):
    matches: matching.Matches
    #: The columns that some table lacks, and the compared ones that only one has once matched.
    partial: tuple[str, ...] = ()
    unshared: tuple[str, ...] = ()


def align(
    by_name: dict[str, list[Any]],
    compared: Sequence[str],
    distinct: Sequence[str],
    matches: matching.Matches,
) -> Alignment:
    """Adds to the user's `matches` by the headers of the columns, and then by their cells."""
    stated = matching.merged(by_name, matches)
    if (tables := numbered(_each(for_rule, stated[name]) for name in distinct)) is None:
        return Alignment(matches)

    def columns(found: matching.Matches) -> dict[str, list[Any]]:
        merged = matching.merged(by_name, found)
        return {name: merged[name] for name in compared if name not in found}

    matches = matching.by_header(matches, matching.holders(columns(matches), tables))
    if matching.open_pairs(held := matching.holders(columns(matches), tables)):
        links = _likely_links(columns(matches), _unshared(held), tables)
        matches = matching.by_content(matches, held, links)
        held = matching.holders(columns(matches), tables)
    own = matching.holders(by_name, tables)
    partial = tuple(name for name in by_name if len(own[name]) <= tables.max())
    return Alignment(matches, partial, _unshared(held))


def _unshared(held: matching.Holders) -> tuple[str, ...]:
    return tuple(name for name in held if len(held[name]) == 1)


def _each(fold: Any, cells: Sequence[Any]) -> list[str]:
    style = date_style(cells)
    known = {cell: fold(cell, style) for cell in set(cells)}
    return list(map(known.__getitem__, cells))


def _likely_links(
    by_name: dict[str, list[Any]], unshared: Sequence[str], tables: np.ndarray
) -> list[tuple[Sequence[str], Sequence[str]]]:
    cells = zip(*(_each(folded, column) for column in by_name.values()), strict=True)
    rows, numbers = zip(*sorted(set(zip(cells, tables.tolist(), strict=True))), strict=True)
    return linking.likely_links(rows, list(by_name), unshared, np.array(numbers))
