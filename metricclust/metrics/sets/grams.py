"""Texts as sets of 3-grams in which the rare ones weigh more, and the cosine between two of them.

Weights are whole numbers, so their sums do not depend on the order of adding.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from metricclust._core.jit import helper
from metricclust._core.tally import unique
from metricclust.metrics.edit.packing import code_points

#: From here on lie the scripts of China, Japan and Korea.
WIDE = "\u2e80"
_MASK = (1 << 21) - 1

#: How many texts there were, and how many had each gram that more than one had.
Frequencies = tuple[int, dict[str, int]]


def grams(text: str) -> set[str]:
    """Those of each word, with a space at both ends. A wide character is written as a word, so
    there a gram also joins two words."""
    padded = f" {text} "
    every = (padded[at : at + 3] for at in range(len(text)))
    return {gram for gram in every if gram[1] != " " or min(gram[0], gram[2]) >= WIDE}


def weight(gram: str, frequencies: Frequencies) -> int:
    """The square of its smoothed inverse document frequency, in sixteenths."""
    total, counts = frequencies
    # In a handful of texts, it means little that only one has a gram.
    doubt = 4 / max(total, 4)
    return round(16 * math.log1p((total + doubt) / (counts.get(gram, 1) + doubt)) ** 2)


def cosine(a: str, b: str, frequencies: Frequencies) -> float:
    first, second = grams(a), grams(b)
    shared, left, right = (
        sum(weight(gram, frequencies) for gram in each) for each in (first & second, first, second)
    )
    return shared / math.sqrt(float(left) * right) if shared else 0.0


class GramSets(NamedTuple):
    """Each text as ascending ranks, the heaviest gram first."""

    ranks: np.ndarray
    offsets: np.ndarray
    #: By rank.
    weights: np.ndarray
    #: By text, the sum of its weights.
    totals: np.ndarray


def count(times: Mapping[str, int]) -> Frequencies:
    """For texts that occur so many times each."""
    spelled, ids, owners = _occurrences(list(times))
    both, repeats = _distinct(owners, ids), np.fromiter(times.values(), np.int64, len(times))
    holders = np.bincount(both.astype(np.int32), repeats[both >> 32], len(spelled)).tolist()
    return int(repeats.sum()), {g: int(n) for g, n in zip(spelled, holders, strict=True) if n > 1}


def pack(texts: Sequence[str], frequencies: Frequencies) -> GramSets:
    spelled, ids, owners = _occurrences(texts)
    weights = np.array([weight(gram, frequencies) for gram in spelled], np.int64)
    order = np.argsort(-weights, kind="stable")
    both = _distinct(owners, np.argsort(order)[ids])
    ranks, weights = both.astype(np.int32), weights[order]
    offsets = np.searchsorted(both, np.arange(len(texts) + 1) << 32)
    totals = np.diff(np.concatenate([[0], np.cumsum(weights[ranks])])[offsets])
    return GramSets(ranks, offsets, weights, totals)


def joined(parts: Sequence[GramSets]) -> GramSets:
    """The texts of several packs, end to end. Each pack keeps its own grams."""
    first_rank = np.cumsum([0, *(len(part.weights) for part in parts)]).tolist()
    return GramSets(
        np.concatenate([part.ranks + at for part, at in zip(parts, first_rank, strict=False)]),
        np.cumsum(np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])),
        np.concatenate([part.weights for part in parts]),
        np.concatenate([part.totals for part in parts]),
    )


def _occurrences(texts: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct grams; and for each occurrence, its gram and its text."""
    points = code_points(f" {' '.join(texts)}  ").astype(np.int64)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)
    before, middle, after = (points[at : at + len(owners)] for at in range(3))
    kept = (middle != ord(" ")) | (np.minimum(before, after) >= ord(WIDE))
    kept[np.cumsum(lengths) - 1] = False  # These lie between two texts.
    codes = (before << 42 | middle << 21 | after)[kept]
    known = unique(codes)
    spelled = [chr(c >> 42) + chr(c >> 21 & _MASK) + chr(c & _MASK) for c in known.tolist()]
    return spelled, np.searchsorted(known, codes), owners[kept]


def _distinct(owners: np.ndarray, ids: np.ndarray) -> np.ndarray:
    both = np.sort(owners.astype(np.int64) << 32 | ids)
    return both[np.diff(both, prepend=-1) > 0]


@helper
def shared_weight(sets: GramSets, a: int, b: int) -> int:
    i, j, total = sets.offsets[a], sets.offsets[b], 0
    i_end, j_end = sets.offsets[a + 1], sets.offsets[b + 1]
    while i < i_end and j < j_end:
        x, y = sets.ranks[i], sets.ranks[j]
        if x == y:
            total += sets.weights[x]
        i += x <= y
        j += y <= x
    return total


@helper
def packed_cosine(sets: GramSets, a: int, b: int, shared: int) -> float:
    return shared / math.sqrt(float(sets.totals[a]) * sets.totals[b]) if shared else 0.0
