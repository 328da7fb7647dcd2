"""The matrix route in NumPy, for a job that would be over before its kernel was compiled."""

from fractions import Fraction

import numpy as np

from metricclust.engine.exact.int128 import words
from metricclust.engine.exact.merges import MERGE


def seconds(n: int) -> float:
    """About how long a job of so many leaves takes, its distances included."""
    return n * (1e-4 + n * 1e-7)


def link_small(
    matrix: np.ndarray, weights: np.ndarray, limit: tuple[int, int], complete: bool
) -> np.ndarray:
    """As `link_matrix`: a nearest-neighbour chain, whose step takes the least (mean, name)."""
    (names,) = np.nonzero((matrix <= limit[0] // limit[1]).sum(axis=1) > 1)
    fits = int(matrix.max(initial=0)) * int(weights.sum()) ** 2 < 2**63
    weights = weights[names].astype(np.int64 if fits else object)
    sums = matrix[np.ix_(names, names)].astype(weights.dtype) * weights * weights[:, None]
    is_open, chain, merges = np.ones(len(names), bool), list[int](), []
    while chain or is_open.any():
        chain = chain or [int(is_open.argmax())]
        is_open[a := chain[-1]] = False
        b = _nearest(sums[a], weights, np.flatnonzero(is_open))
        if b < 0 or int(sums[a, b]) * limit[1] > limit[0] * int(weights[a]) * int(weights[b]):
            chain.pop()
            continue
        is_open[a] = True
        if chain[-2:-1] != [b]:
            chain.append(b)
            continue
        del chain[-2:]
        a, b = sorted((a, b))
        high, low = words(int(sums[a, b]))
        merges.append((names[a], names[b], high, low, weights[a], weights[b]))
        sums[a] = sums[:, a] = np.maximum(sums[a], sums[b]) if complete else sums[a] + sums[b]
        weights[a], is_open[b] = 1 if complete else weights[a] + weights[b], False
    return np.array(merges, MERGE)


def _nearest(sums: np.ndarray, weights: np.ndarray, others: np.ndarray) -> int:
    """Floats rule out most clusters, and fractions settle the rest."""
    if not len(others):
        return -1
    means = (sums[others] / weights[others]).astype(float)
    near = others[means <= means.min() * (1 + 1e-12)]
    if (sums[near] == sums[near[0]]).all() and (weights[near] == weights[near[0]]).all():
        return int(near[0])
    return min(near.tolist(), key=lambda other: Fraction(int(sums[other]), int(weights[other])))
