"""Learning the weights without labels.

Rows that are much alike as a whole are taken for matches. Each level of each column then weighs
log(its share among the matches / its share among the other pairs). That gives better matches, from
which the weights are learned once more.
"""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from metricclust._core.tally import unique
from metricclust.metrics.entity import blocking
from metricclust.metrics.entity.columns import Naming
from metricclust.metrics.entity.levels import (
    ALIKE,
    CLOSE,
    EQUAL,
    MISSING,
    PARTLY,
    PackedTable,
    compare,
    cosines,
)
from metricclust.metrics.entity.weights import Weights, against_relatives, bits, evidence, total
from metricclust.metrics.entity.weights import ceilings as ceilings_of
from metricclust.metrics.sets import search

_SAMPLED_ROWS, _RANDOM_PAIRS = 10_000, 200_000
#: The first matches have this cosine over the columns that both have, and `_NEAR` over all.
_SEED, _NEAR = 0.75, 0.5
#: The levels of matches where the data has too few to tell, and how many matches that counts for.
_USUAL, _USUAL_WEIGHT = np.array([0.01, 0.01, 0.02, 0.04, 0.07, 0.1, 0.75]), 20
#: A small table is judged as if it also had so many other rows, with a few matches among them.
_UNSEEN_ROWS, _UNSEEN_MATCHES = 100, 10
_LEAST_CHANCE, _LEAST_EQUAL = 0.1, 0.3
_FEWEST_PAIRS = 20


class _Sample(NamedTuple):
    """Some rows, each paired with every row that shares a block with it."""

    left: np.ndarray
    right: np.ndarray
    levels: np.ndarray
    #: The pairs of the whole table that each of these stands for.
    scale: float
    #: By column and level, the pairs of the whole table that share no block.
    distant: np.ndarray


def learn(
    table: PackedTable,
    blocks: search.RankedSets,
    allowed: Callable[[np.ndarray, np.ndarray], np.ndarray],
    names: Naming,
    contained: list[tuple[int, int]],
) -> Weights:
    """`allowed` tells the pairs that no rule keeps apart. `contained` pairs a column with one whose
    words it repeats."""
    sample = _sample(table, blocks)
    relevant = unique(_relevant(table, sample), names.columns)
    whole, where_both = cosines(table, sample.left, sample.right, relevant)
    free = allowed(sample.left, sample.right)
    near = free & (whole >= _NEAR)
    relatives = _relatives(sample.levels[:, near], _shares(sample, near, 1)[near], names)
    matches = near & (where_both >= _SEED)
    weights = _estimate(table, sample, matches)
    if relatives:
        weights["relatives"] = relatives
        weights = _estimate(
            table, sample, matches & (against_relatives(weights, sample.levels) > 0)
        )
    weights["implied"], weights["relatives"] = contained, relatives

    most = lower_ceilings(table, ceilings(weights, table), sample.left, sample.right)
    matches = free & (total(weights, sample.levels, most) > 0)
    weights = _estimate(table, sample, matches)
    # A pair with one name may be a match that was missed, such as someone who has moved.
    others = ~matches & (sample.levels[names.columns[0]] <= ALIKE)
    levels = sample.levels[:, others]
    implied = _implied(table, levels, evidence(weights, levels, most[:, others]))
    weights["implied"] = sorted({*contained, *(p for p in implied if p[::-1] not in contained)})
    weights["relatives"] = relatives
    return weights


def are_related(weights: Weights, levels: np.ndarray) -> np.ndarray:
    """Whether a column that tells relatives apart differs in each pair, and decides so."""
    decisive = list(weights["relatives"][1]) if weights["relatives"] else []
    return (levels[decisive] <= ALIKE).any(axis=0) & (against_relatives(weights, levels) < 0)


def ceilings(weights: Weights, table: PackedTable) -> np.ndarray:
    """By value. The last place, which the code -1 reaches, is for an empty cell."""
    found = np.zeros(len(table.counts) + 1, np.int32)
    for at, column in enumerate(table.codes.T):
        codes = column[column >= 0]
        found[codes] = ceilings_of(weights, at, table.counts[codes])
    return found


def lower_ceilings(
    table: PackedTable, by_value: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    if len(left) < len(table.codes):
        return np.minimum(by_value[table.codes[left]], by_value[table.codes[right]]).T
    by_column = by_value[table.codes.T]
    return np.minimum(by_column.take(left, axis=1), by_column.take(right, axis=1))


def _sample(table: PackedTable, blocks: search.RankedSets) -> _Sample:
    n, random = len(table.codes), np.random.RandomState(0)  # Its stream never changes.
    everyone = np.arange(n, dtype=np.int32)
    rows = random.permutation(everyone)[:_SAMPLED_ROWS]
    after = np.full(len(rows), -1)
    index = search.postings(blocks, everyone)
    left, right = search.candidates(blocks, rows, after, everyone, index, search.Bounds())
    left, right = left[left != right], right[left != right]
    levels = compare(table, left, right)

    few = n * n <= _RANDOM_PAIRS
    drawn = np.arange(n * n) if few else random.randint(n * n, size=_RANDOM_PAIRS, dtype=np.int64)
    a, b = (ends.astype(np.int32) for ends in np.divmod(drawn, n))
    apart = (a != b) & ~blocking.shared(blocks, a, b)
    each = n * n / 2 / len(drawn)
    # A level that the sample never showed may still be there.
    distant = _histograms(compare(table, a[apart], b[apart])) * each + max(each / 2, 1)
    distant[:, 0] += _UNSEEN_ROWS * (n + _UNSEEN_ROWS / 2)
    return _Sample(left, right, levels, n / len(rows) / 2, distant)


def _relevant(table: PackedTable, sample: _Sample) -> np.ndarray:
    """The columns, without any that hardly ever agrees where the others agree beyond chance.

    A long column of remarks would otherwise hide the first matches.
    """
    blank = _estimate(table, sample, np.zeros(len(sample.left), bool))
    most = lower_ceilings(table, ceilings(blank, table), sample.left, sample.right)
    found = np.maximum(evidence(blank, sample.levels, most), 0)
    totals, kept = blank["prior"] + found.sum(axis=0), []
    for at, levels in enumerate(sample.levels):
        shares = _shares(sample, (totals > found[at]) & (levels < MISSING), 2)
        if shares[levels >= PARTLY].sum() + 1 >= 0.2 * shares.sum():
            kept.append(at)
    return np.array(kept, np.int64)


def _histograms(levels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.array([np.bincount(row, weights, MISSING + 1)[:MISSING] for row in levels], float)


def _normal(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=1, keepdims=True)


def _shares(sample: _Sample, chosen: np.ndarray, power: int) -> np.ndarray:
    """Weights under which a crowd of look-alikes, with its many pairs, outvotes nobody."""
    partners = np.bincount(sample.left, chosen)[sample.left]
    return chosen / np.maximum(partners, 1) ** power / 2


def _estimate(table: PackedTable, sample: _Sample, matches: np.ndarray) -> Weights:
    n, levels = len(table.codes), sample.levels[:, matches]
    shares = _shares(sample, matches, 2)[matches]
    among_matches = _normal(_histograms(levels, shares) + _USUAL_WEIGHT * _USUAL)
    others = _histograms(sample.levels[:, ~matches]) * sample.scale + sample.distant
    among_matches[:, 0] = np.maximum(among_matches[:, 0], _USUAL[0])  # Any cell may be wrong.
    by_level = bits(among_matches / _normal(others))[:, :EQUAL]
    by_level[:, 0] = np.minimum(by_level[:, 0], 0)
    by_level[:, : CLOSE + 1] = np.maximum.accumulate(by_level[:, : CLOSE + 1], axis=1)

    filled = (table.codes >= 0).sum(axis=0) + _UNSEEN_ROWS
    equal = _equal_pairs(table)
    chance = 1 - (levels == EQUAL).sum(axis=1) * sample.scale / (equal + 1)
    partners = np.unique(sample.left[matches], return_counts=True)[1]
    return Weights(
        prior=int(
            bits((len(shares) * sample.scale + _UNSEEN_MATCHES) / ((n + _UNSEEN_ROWS) ** 2 / 2))
        ),
        levels=by_level.tolist(),
        equal=bits(np.maximum(among_matches[:, EQUAL], _LEAST_EQUAL) * filled).tolist(),
        chance=np.maximum(chance, _LEAST_CHANCE).round(3).tolist(),
        size=1 + float(np.median(partners)) if len(partners) else 1.0,
        common=max(n // 2, 4),
        implied=[],
        relatives=None,
    )


def _equal_pairs(table: PackedTable) -> np.ndarray:
    return np.array([(table.counts[codes[codes >= 0]] - 1).sum() / 2 for codes in table.codes.T])


def _implied(table: PackedTable, levels: np.ndarray, found: np.ndarray) -> list[tuple[int, int]]:
    """From pairs of different things: where one column agrees, a coarser one mostly does too."""
    by_chance = _equal_pairs(table) / np.maximum((table.codes >= 0).sum(axis=0) ** 2 / 2, 1)
    agreeing = [np.flatnonzero((row >= CLOSE) & (row < MISSING)) for row in levels]
    totals, implied = found.sum(axis=0), []
    for first, second in permutations(range(len(levels)), 2):
        pairs = agreeing[first]
        rest = totals[pairs] - found[first, pairs] - found[second, pairs]  # It must speak against.
        seen = levels[second, pairs[rest < 0]]
        seen = seen[seen < MISSING]
        coarser = by_chance[first] < by_chance[second]
        if coarser and len(seen) >= _FEWEST_PAIRS and (seen == EQUAL).mean() > 0.5:
            implied.append((first, second))
    return implied


def _relatives(
    levels: np.ndarray, shares: np.ndarray, names: Naming
) -> tuple[int, dict[int, list[int]]] | None:
    """Part the near pairs into matches and pairs with another name, by expectation-maximisation.

    Errors strike one column or another. If a second column differs whenever the name does, as the
    date of birth in a household, then those pairs are no errors but different things.
    """
    related = (levels[names.columns[0]] <= ALIKE) * 0.9
    for _ in range(12):
        same = _normal(_histograms(levels, shares * (1 - related)) + _USUAL_WEIGHT * _USUAL)
        other = _normal(_histograms(levels, shares * related) + 0.02)
        prior = ((shares * (1 - related)).sum() + 1) / ((shares * related).sum() + 1)
        ratios = np.pad(np.log(same / other), [(0, 0), (0, 1)])
        odds = np.log(prior) + np.take_along_axis(ratios, levels, axis=1).sum(axis=0)
        related = 1 / (1 + np.exp(np.minimum(odds, 50)))
    agree, agree_too = same[:, CLOSE:].sum(axis=1), other[:, CLOSE:].sum(axis=1)
    decisive = np.flatnonzero((agree > 0.6) & (agree_too < 0.2)).tolist()
    shown = names.decisive or not set(decisive) <= set(names.columns)
    if names.columns[0] not in decisive or not shown or np.count_nonzero(agree_too > 0.6) < 2:
        return None
    return int(bits(prior)), {at: bits(same[at] / other[at]).tolist() for at in decisive}
