"""An index for the sequences that differ in at most k positions.

Source: the pigeonhole principle. Deal the positions into k + 1 parts, and two such sequences agree
in all of one part. They are dealt in turn, so that a common beginning fills no part of its own.
Those that agree are sifted by a signature, of whose 16 nibbles each position can change only one.
"""

from itertools import pairwise
from typing import NamedTuple

import attrs
import numpy as np

from metricclust._core.jit import in_place, popcount
from metricclust._core.tally import unique
from metricclust.metrics.space import Found

_CANDIDATES_PER_TASK = 1 << 19
# Sorting a hash, and listing a candidate, cost about as much as so many distances in a block.
_SORTING, _LISTING = 32, 4
_LOW_BITS = 0x1111111111111111


class _Part(NamedTuple):
    """Row `rows[k]` has the hash of `cols[starts[k] : stops[k]]`."""

    rows: np.ndarray
    cols: np.ndarray
    starts: np.ndarray
    stops: np.ndarray


@attrs.frozen(eq=False)
class Candidates:
    """A search for the pairs that may be close. It gives them no distances."""

    most: int
    #: By position in the space; the hashes also by part.
    signatures: np.ndarray
    hashes: np.ndarray
    parts: list[_Part]
    #: A part, and a range of its rows.
    tasks: list[tuple[int, int, int]]

    def __call__(self, task: tuple[int, int, int]) -> Found:
        part, some = self.parts[task[0]], slice(*task[1:])
        starts, stops = part.starts[some], part.stops[some]
        out = np.empty((2, (stops - starts).sum()), np.int32)
        runs = part.rows[some], part.cols, starts, stops
        count = _expand(self.most, self.signatures, self.hashes, task[0], *runs, out)
        return Found(out[0, :count], out[1, :count], np.empty(0), 0)


def candidates(
    symbols: np.ndarray, offsets: np.ndarray, most: int, rows: np.ndarray, cols: np.ndarray | None
) -> Candidates | None:
    """None if trying every pair is quicker. A symbol 0 stands for no symbol."""
    targets = rows if cols is None else cols
    spare = len(rows) * len(targets) // (2 if cols is None else 1)
    spare -= _SORTING * (most + 1) * (len(rows) + len(targets))
    if spare <= 0 or (most + 1) * (len(offsets) - 1) > len(symbols):
        return None
    hashes = np.zeros((len(offsets) - 1, most + 1), np.int64)
    factors = np.random.default_rng(0).integers(-(2**63), 2**63, np.diff(offsets).max())
    signatures, both = (
        np.zeros(len(hashes), np.int64),
        rows if cols is None else np.append(rows, cols),
    )
    _hash(symbols, offsets, both, factors, signatures, hashes)
    parts, tasks = [], []
    for part, of_part in enumerate(hashes.T):
        ours = rows[np.argsort(of_part[rows])]
        theirs = ours if cols is None else cols[np.argsort(of_part[cols])]
        wanted, held = of_part[ours], of_part[theirs]
        starts = np.arange(1, len(ours) + 1) if cols is None else np.searchsorted(held, wanted)
        parts.append(_Part(ours, theirs, starts, np.searchsorted(held, wanted, "right")))
        listed = np.cumsum(parts[-1].stops - starts)
        if (spare := spare - _LISTING * listed[-1]) <= 0:
            return None
        cuts = np.searchsorted(listed, np.arange(0, listed[-1] + 1, _CANDIDATES_PER_TASK))
        tasks += [(part, *some) for some in pairwise(unique(cuts, len(ours)).tolist())]
    return Candidates(most, signatures, hashes, parts, tasks)


@in_place
def _hash(
    symbols: np.ndarray,
    offsets: np.ndarray,
    positions: np.ndarray,
    factors: np.ndarray,
    signatures: np.ndarray,
    hashes: np.ndarray,
) -> None:
    for i in positions:
        signature = 0
        for part in range(hashes.shape[1]):
            hashed = 0
            for at in range(part, offsets[i + 1] - offsets[i], hashes.shape[1]):
                term = symbols[offsets[i] + at] * factors[at]
                hashed += term
                signature ^= (term >> 60 & 15) << 4 * (at & 15)
            hashes[i, part] = hashed
        signatures[i] = signature


@in_place
def _expand(
    most: int,
    signatures: np.ndarray,
    hashes: np.ndarray,
    part: int,
    rows: np.ndarray,
    cols: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    out: np.ndarray,
) -> int:
    """List the pairs that pass and that no earlier part has, and count them."""
    count = 0
    for k in range(len(rows)):
        for at in range(starts[k], stops[k]):
            i, j, new = rows[k], cols[at], True
            unlike = signatures[np.uint32(i)] ^ signatures[np.uint32(j)]
            unlike |= unlike >> 2
            if popcount((unlike | unlike >> 1) & _LOW_BITS) > most:
                continue
            for earlier in range(part):
                new &= hashes[i, earlier] != hashes[j, earlier]
            out[0, count], out[1, count] = i, j
            count += new
    return count
