"""Which rows are compared at all: those that share a block.

A block is a word, a cell or a pair of cells that is not too common. What is too common is learned
once, so that the pairs grow in proportion to the rows. Rows that share no block are 1 apart by
definition, and so the index misses no pair.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, combinations_with_replacement, count, repeat

import numpy as np

from metricclust._core.jit import helper, kernel
from metricclust.metrics.entity.levels import PackedTable
from metricclust.metrics.sets.search import WHOLE, RankedSets

#: About so many pairs are compared: a number for any table, and more for each row.
_PAIRS, _PAIRS_PER_ROW = 500_000, 20
#: Only the most varied columns make blocks of cells.
_MOST_COLUMNS = 10
_ANY = 2**62

#: Two columns, which may be the same, and the largest product of their values' counts.
Limit = tuple[int, int, int]


def learn(
    table: PackedTable, values: Sequence[Sequence[str]]
) -> tuple[tuple[Limit, ...], frozenset[str]]:
    """The limits for cells, and the words that are too common."""
    budget = _PAIRS + _PAIRS_PER_ROW * len(table.codes)
    varied = sorted(range(len(values)), key=lambda at: -len(values[at]))[:_MOST_COLUMNS]
    kinds = list(combinations_with_replacement(sorted(varied), 2))
    costs = []
    for i, j in kinds:
        _, blocks, products = _cells(table, i, j)
        _, first, sizes = np.unique(blocks, return_index=True, return_counts=True)
        costs.append(_costs(products[first], sizes))
    # Kinds of block that need less than an equal share leave the rest to the others.
    limits, left = [], budget * 2 / 3
    for done, at in enumerate(sorted(range(len(kinds)), key=lambda at: costs[at][1][-1])):
        limit, spent = _limit(*costs[at], left / (len(kinds) - done))
        limits.append((*kinds[at], limit))
        left -= spent

    vocabulary, _, words = _words(table, values)
    sizes = np.bincount(words, minlength=len(vocabulary))
    most, _ = _limit(*_costs(sizes, sizes), budget / 3 + left)
    return tuple(sorted(limits)), frozenset(vocabulary[at] for at in np.flatnonzero(sizes > most))


def _costs(commonness: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each degree of commonness, and the pairs in all blocks up to it."""
    degrees, places = np.unique(np.append(commonness[sizes > 1], 1), return_inverse=True)
    pairs = np.append((sizes * (sizes - 1) / 2)[sizes > 1], 0)
    return degrees, np.cumsum(np.bincount(places, pairs))


def _limit(degrees: np.ndarray, pairs: np.ndarray, budget: float) -> tuple[int, float]:
    n = int(np.searchsorted(pairs, budget, "right"))
    return _ANY if n == len(pairs) else int(degrees[n]) - 1, pairs[n - 1] if n else 0


def _cells(table: PackedTable, i: int, j: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that have both cells, the block of each, and the product of the counts."""
    (rows,) = np.nonzero((table.codes[:, i] >= 0) & (table.codes[:, j] >= 0))
    a, b = table.codes[rows, i].astype(np.int64), table.codes[rows, j]
    return rows, a << 32 | b, table.counts[a] * table.counts[b]


def _words(
    table: PackedTable, values: Sequence[Sequence[str]]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """All words; and for each word of each row, in whichever column, the row and the word."""
    texts = list(chain.from_iterable(values))
    spoken = " ".join(texts).split(" ")
    number = defaultdict[str, int](count().__next__)
    words = np.fromiter(map(number.__getitem__, spoken), np.int64, len(spoken))
    spaces = np.fromiter(map(str.count, texts, repeat(" ")), np.int64, len(texts))
    starts = np.append(0, np.cumsum(spaces + 1))
    rows, places = np.nonzero(table.codes >= 0)
    codes = table.codes[rows, places]
    sizes = starts[codes + 1] - starts[codes]
    at = np.repeat(starts[codes] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    both = np.sort(np.repeat(rows, sizes) << 32 | words[at])
    both = both[np.diff(both, prepend=-1) > 0]
    return list(number), both >> 32, both & 0xFFFFFFFF


def share_a_block(
    a: Sequence[str],
    b: Sequence[str],
    counts: Sequence[int],
    limits: Sequence[Limit],
    common: Collection[str],
) -> bool:
    """For two rows of cells. `counts` are those of the first one's values."""
    equal = [bool(x) and x == y for x, y in zip(a, b, strict=True)]
    words = set(" ".join(a).split()).intersection(" ".join(b).split())
    return any(word not in common for word in words) or any(
        equal[i] and equal[j] and counts[i] * counts[j] <= limit for i, j, limit in limits
    )


def pack(
    table: PackedTable,
    values: Sequence[Sequence[str]],
    limits: Sequence[Limit],
    common: Collection[str],
) -> RankedSets:
    def kinds() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        vocabulary, rows, words = _words(table, values)
        rare = ~np.fromiter(map(common.__contains__, vocabulary), bool, len(vocabulary))[words]
        yield rows[rare], words[rare]
        for i, j, limit in limits:
            rows, blocks, products = _cells(table, i, j)
            yield rows[products <= limit], blocks[products <= limit]

    parts, n_blocks = [], 0
    for rows, blocks in kinds():
        _, places, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
        ids = n_blocks + np.cumsum(sizes > 1) - 1
        parts.append((rows << 32 | ids[places])[sizes[places] > 1])
        n_blocks += int(np.count_nonzero(sizes > 1))
    both = np.concatenate(parts)
    both.sort()
    offsets = np.searchsorted(both, np.arange(len(table.codes) + 1) << 32)
    return RankedSets(both.astype(np.int32), offsets, n_blocks, np.full(len(both), WHOLE, np.uint8))


@kernel
def shared(blocks: RankedSets, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Whether each pair of rows shares a block."""
    found = np.empty(len(left), np.bool_)
    for k in range(len(left)):
        found[k] = _meet(blocks, left[k], right[k])
    return found


@helper
def _meet(blocks: RankedSets, a: int, b: int) -> bool:
    i, j = blocks.offsets[a], blocks.offsets[b]
    while i < blocks.offsets[a + 1] and j < blocks.offsets[b + 1]:
        x, y = blocks.ranks[i], blocks.ranks[j]
        if x == y:
            return True
        i += x < y
        j += y < x
    return False
