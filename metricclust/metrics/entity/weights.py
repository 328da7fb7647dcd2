"""From the levels of two rows' cells to the odds that they are one thing (Fellegi and Sunter).

Evidence is the logarithm of a ratio of odds, in whole hundredths of a bit, so its sums are exact.
"""

from typing import Any, TypedDict

import numpy as np

from metricclust.metrics.entity.levels import MISSING, ONE_EDIT

BIT = 100
#: The distance between rows that a rule keeps apart. It outweighs all else in any mean.
NEVER = 1e9
_SURE = 10 * BIT
#: A pair is sparse if both rows have fewer columns than this, and the table has more than they do.
_FULL = 4
#: The most that a sparse pair gains if all its cells agree, and the least doubt that is left.
_ALLOWANCE, _DOUBT = 250, -5
#: The allowance makes no match surer than this, so a strict height still asks for real evidence.
_LIKELY = 3 * BIT


class Weights(TypedDict):
    """Plain data, as a model saves it."""

    #: The evidence before any cell is seen.
    prior: int
    #: For each column, the evidence of each level below `EQUAL`.
    levels: list[list[int]]
    #: For each column, the evidence of an equal value that one row of another thing has too.
    equal: list[int]
    #: For each column, the share of its equal pairs that are different things.
    chance: list[float]
    #: How many rows a thing usually has, if it has several.
    size: float
    #: The number of rows, above which a value is no evidence.
    common: int
    #: Pairs of columns in which the first all but settles the second, as a postcode its town.
    implied: list[tuple[int, int]]
    #: Against relatives, such as the people of one household: the prior, and the evidence of each
    #: level in the columns that tell them apart. None if the data showed no relatives.
    relatives: tuple[int, dict[int, list[int]]] | None


def bits(ratio: Any) -> np.ndarray:
    return np.rint(BIT * np.log2(ratio)).astype(np.int64)


def ceilings(weights: Weights, column: int, counts: np.ndarray) -> np.ndarray:
    """The most that a value with each of these counts can say: less, the more things have it."""
    others = np.maximum(counts * weights["chance"][column], counts - weights["size"])
    return np.maximum(weights["equal"][column] - bits(others), 0) * (counts <= weights["common"])


def evidence(weights: Weights, levels: np.ndarray, most: np.ndarray) -> np.ndarray:
    """By column and pair, from its level and the lower ceiling of its two values."""
    found = np.empty(levels.shape, np.int32)
    for at, by_level in enumerate(weights["levels"]):
        table = np.array([*by_level, np.iinfo(np.int32).max, 0], np.int32)
        found[at] = np.minimum(table[levels[at]], most[at])
    alone = found.copy()
    for first, second in weights["implied"]:
        # Where both point the same way, the second adds only what it says beyond the first.
        repeated = np.clip(alone[first], np.minimum(alone[second], 0), np.maximum(alone[second], 0))
        rest = alone[second] - repeated
        found[second] = np.where(abs(rest) < abs(found[second]), rest, found[second])
    return found


def against_relatives(weights: Weights, levels: np.ndarray) -> np.ndarray:
    """The evidence that each pair is one thing, and not two related ones."""
    if weights["relatives"] is None:
        return np.full(levels.shape[1], np.iinfo(np.int32).max)
    prior, by_column = weights["relatives"]
    parts = [np.array([*table, 0])[levels[at]] for at, table in by_column.items()]
    return prior + np.sum(parts, axis=0)


def is_sparse(levels: np.ndarray) -> np.ndarray:
    """Whether blanks leave each pair few columns, in one of which it agrees."""
    known = levels < MISSING
    few = known.sum(axis=0, dtype=np.int8) < min(len(levels), _FULL)
    return few & (known & (levels >= ONE_EDIT)).any(axis=0)


def _allowing_for_blanks(totals: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The prior counts only the matches that were found, which sparse ones seldom are. And a pair
    that blanks leave in doubt stays just short of a match, or in a cluster's mean it would outvote
    a sure one."""
    (at,) = np.nonzero(is_sparse(levels))
    own, full = levels[:, at], min(len(levels), _FULL)
    known = (own < MISSING).sum(axis=0)
    gain = _ALLOWANCE * (full - known) // full * (own >= ONE_EDIT).all(axis=0)
    found = totals[at] + np.clip(_LIKELY - totals[at], 0, gain)
    totals[at] = np.where(found < 0, np.minimum(found * known**2 // full**2, _DOUBT), found)
    return totals


def total(weights: Weights, levels: np.ndarray, most: np.ndarray) -> np.ndarray:
    """Two rows must be likelier one thing than two strangers, and likelier than two relatives."""
    strangers = weights["prior"] + evidence(weights, levels, most).sum(axis=0)
    return np.minimum(_allowing_for_blanks(strangers, levels), against_relatives(weights, levels))


def distances(totals: np.ndarray) -> np.ndarray:
    """The chance that the rows are different things. Near 0 it falls more slowly than that chance
    does, so that the better of two sure matches stays the nearer one after rounding."""
    steps = np.clip(totals, -6 * _SURE, _SURE) / BIT
    return np.round(_SURE / np.maximum(totals, _SURE) / (1 + np.exp2(steps)), 9)
