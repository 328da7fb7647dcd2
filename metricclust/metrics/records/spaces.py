"""Records packed into arrays. The kernels give the bits that the plain distances give."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from metricclust._core.jit import helper, kernel, popcount
from metricclust._core.tally import numbered
from metricclust._core.texts import Coded
from metricclust.metrics.edit.packing import pack
from metricclust.metrics.protocol import Metric
from metricclust.metrics.records import pigeonholes
from metricclust.metrics.records.cells import numbers
from metricclust.metrics.records.tallies import in_slices
from metricclust.metrics.space import Refined, Search, Space

# Labels lie this far apart, and this far from every number, so any gap to one costs the most.
_APART = 1e200
# A missing value lies beyond them all, so a gap to it is known by its size.
_MISSING = 1e300
_TILE = 128


class TableSpace(Space):
    """The sum over columns of min(gap x slope, weight), over `total`.

    `terms` has each column's weight and slope, which is 0 for labels. A missing value against any
    other costs the share `missing` of the weight.
    """

    batched = True

    def __init__(
        self,
        metric: Metric,
        keys: Sequence[Any],
        terms: list[tuple[float, float]],
        total: float,
        missing: float,
    ) -> None:
        super().__init__(metric, keys)
        self.numeric = np.array([slope > 0 for _, slope in terms])
        weights = np.array([weight for weight, _ in terms])
        slopes = np.array([slope or 1.0 for _, slope in terms])
        self.rules = (slopes, weights, weights * missing, total)
        self.bound = float(np.cumsum(weights)[-1] / total)
        self.labels: dict[Any, float] = {None: _MISSING}
        self.table = self._pack(keys)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _table_pairs(self.table, self.rules, left, right)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if min(len(rows), len(cols)) < 4:  # Too thin to repay turning a tile.
            return super().block(rows, cols)
        return _table_block(self.table, self.rules, rows, cols)

    def extended(self, keys: Sequence[Any]) -> TableSpace:
        longer = copy(self)
        longer.keys, longer.labels = [*self.keys, *keys], dict(self.labels)
        longer.table = np.concatenate([self.table, longer._pack(keys)])
        return longer

    def _pack(self, keys: Sequence[Any]) -> Any:
        table = np.empty((len(keys), width := len(self.numeric)))
        for some in in_slices(np.full(len(keys), width)):
            columns = np.tile(np.arange(width), len(table[some]))
            table[some] = self._places(chain.from_iterable(keys[some]), columns).reshape(-1, width)
        return table

    def _places(self, cells: Iterable[Any], columns: np.ndarray) -> np.ndarray:
        """Where each cell lies on its column's line. A label lies far from all else."""
        coded = Coded.distinct(cells)
        places = numbers(coded.values)[coded.codes]
        (labels,) = np.nonzero(np.isnan(places) | ~self.numeric[columns])
        used, which = numbered(coded.codes[labels])
        known, values = self.labels, map(coded.values.__getitem__, used.tolist())
        places[labels] = np.array([known.setdefault(it, _APART * len(known)) for it in values])[
            which
        ]
        return places


class SparseRecordSpace(TableSpace):
    """The same for keys that hold only the cells that are not missing, as (column, value)."""

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _sparse_pairs(self.table, self.rules, left, right)

    block = Space.block
    extended = Space.extended  # type: ignore[assignment]

    def _pack(self, keys: Sequence[Any]) -> Any:
        cells = list(chain.from_iterable(keys))
        columns = np.array([at for at, _ in cells], np.int64)
        return (
            np.cumsum([0, *map(len, keys)]),
            columns,
            self._places(map(itemgetter(1), cells), columns),
        )


@helper
def _cost(gap: float, slope: float, weight: float, if_missing: float) -> float:
    cost = gap * slope
    cost = cost if cost < weight else weight
    return if_missing if gap > _MISSING / 2 else cost


@kernel
def _table_pairs(table: np.ndarray, rules: Any, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    slopes, weights, if_missing, total = rules
    out = np.empty(len(left))
    for k in range(len(left)):
        i, j, found = left[k], right[k], 0.0
        for at in range(len(slopes)):
            found += _cost(
                abs(table[i, at] - table[j, at]), slopes[at], weights[at], if_missing[at]
            )
        out[k] = found / total
    return out


@kernel
def _sparse_pairs(table: Any, rules: Any, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    (starts, columns, places), (slopes, weights, if_missing, total) = table, rules
    out = np.empty(len(left))
    for k in range(len(left)):
        i, j, found = starts[left[k]], starts[right[k]], 0.0
        i_end, j_end = starts[left[k] + 1], starts[right[k] + 1]
        while i < i_end or j < j_end:
            a = columns[i] if i < i_end else len(slopes)
            b = columns[j] if j < j_end else len(slopes)
            at, gap = min(a, b), abs(places[i] - places[j]) if a == b else _MISSING
            found += _cost(gap, slopes[at], weights[at], if_missing[at])
            i, j = i + (a == at), j + (b == at)
        out[k] = found / total
    return out


@kernel
def _table_block(table: np.ndarray, rules: Any, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """Vectorised across a tile of records, so that each sum keeps the order of the columns."""
    slopes, weights, if_missing, total = rules
    out = np.empty((len(rows), len(cols)))
    tile = np.empty((len(slopes), _TILE))
    sums = np.empty(_TILE)
    for start in range(0, len(cols), _TILE):
        width = min(_TILE, len(cols) - start)
        for k in range(width):
            for at in range(len(slopes)):
                tile[at, k] = table[cols[start + k], at]
        for r in range(len(rows)):
            for k in range(width):
                sums[k] = 0.0
            for at in range(len(slopes)):
                value, slope, weight, part = (
                    table[rows[r], at],
                    slopes[at],
                    weights[at],
                    if_missing[at],
                )
                for k in range(width):
                    sums[k] += _cost(abs(value - tile[at, k]), slope, weight, part)
            for k in range(width):
                out[r, start + k] = sums[k] / total
    return out


class PaddedSpace(Space):
    """Hamming distances of sequences, a 64-bit word of symbols at a time.

    Each sequence is padded with zeros to a whole word only, so one long item costs no more than
    its own length.
    """

    batched = True

    def __init__(self, metric: Metric, keys: Sequence[Any]) -> None:
        super().__init__(metric, keys)
        codes, lengths, alphabet, _ = pack(keys)
        lane = np.min_scalar_type(len(alphabet))
        lanes = 8 // lane.itemsize
        starts = np.concatenate([[0], np.cumsum(-(-lengths // lanes))])
        symbols = codes[: lengths.sum()].astype(lane) + 1
        padding = np.repeat(np.cumsum(lengths), -lengths % lanes)
        words = np.insert(symbols, padding, 0).view(np.uint64)
        low_bits = np.full(lanes, np.iinfo(lane).max >> 1, lane).view(np.uint64)[0]
        self.packed = (words, starts, lengths, lanes, low_bits)
        self.symbols, self.offsets = words.view(lane), starts * lanes
        self.bound = float(lengths.max(initial=0))

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _padded_pairs(self.packed, left, right)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return _padded_block(self.packed, rows, cols)

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        if radius >= self.bound:
            return None
        found = pigeonholes.candidates(self.symbols, self.offsets, int(radius), rows, cols)
        return found and Refined(found, self, radius)


@helper
def _differing(packed: Any, i: int, j: int) -> int:
    words, starts, lengths, lanes, low_bits = packed
    shared = min(starts[i + 1] - starts[i], starts[j + 1] - starts[j])
    count = max(0, max(lengths[i], lengths[j]) - shared * lanes)
    a, b = np.uint64(starts[i]), np.uint64(starts[j])
    for k in range(np.uint64(shared)):
        x = words[a + k] ^ words[b + k]
        # The sum carries into the top bit of each lane that has any lower bit set.
        count += np.int64(popcount((((x & low_bits) + low_bits) | x) & ~low_bits))
    return count


@kernel
def _padded_pairs(packed: Any, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    out = np.empty(len(left))
    for k in range(len(left)):
        out[k] = _differing(packed, left[k], right[k])
    return out


@kernel
def _padded_block(packed: Any, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), len(cols)))
    for r in range(len(rows)):
        for c in range(len(cols)):
            out[r, c] = _differing(packed, rows[r], cols[c])
    return out
