"""The typical values of a cluster of records."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from metricclust.metrics.records.cells import number

_NO_MAJORITY = object()


def tallies(
    keys: Iterable[Iterable[tuple[int, Any]]], counts: np.ndarray
) -> dict[int, Counter[Any]]:
    """For each position in order, the weight of each value there. A cell is (position, value)."""
    columns: dict[int, Counter[Any]] = defaultdict(Counter)
    for key, count in zip(keys, counts.tolist(), strict=True):
        for at, value in key:
            columns[at][value] += count
    return {at: columns[at] for at in sorted(columns)}


def typical(tally: Counter[Any], total: int, numeric: bool = False) -> str:
    """`=v` if every member has v; `~v` for a median or a majority; otherwise `=*`."""
    value = _majority(tally, total)
    if value is _NO_MAJORITY and numeric:
        value = _median(tally, total)
    if value is _NO_MAJORITY:
        return "=*"
    return ("=" if tally[value] == total else "~") + spell(value)


def consensus(keys: Sequence[str], counts: np.ndarray) -> str:
    """The majority's character at each position that the majority has, or `*`."""
    total = int(counts.sum())
    columns = tallies(map(enumerate, keys), counts).values()
    found = [_majority(it, total) for it in columns if 2 * it.total() >= total]
    return "".join("*" if letter is _NO_MAJORITY else letter for letter in found)


def _majority(tally: Counter[Any], total: int) -> Any:
    value, weight = tally.most_common(1)[0]
    return value if 2 * weight > total else _NO_MAJORITY


def _median(tally: Counter[Any], total: int) -> Any:
    ranked = sorted((at, str(it), it) for it in tally if (at := number(it)) is not None)
    running = np.cumsum([0, *(tally[value] for _, _, value in ranked)])
    if 2 * running[-1] < total:
        return _NO_MAJORITY
    return ranked[np.searchsorted(running, running[-1] / 2) - 1][2]


def spell(value: Any) -> str:
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(spell, value)))}}}"
    if isinstance(value, float):
        return f"{value:.12g}"
    return "?" if value is None else str(value)
