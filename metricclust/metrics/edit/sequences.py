"""The space of strings or token sequences under an edit distance."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import attrs
import numpy as np
from rapidfuzz import distance as scorers
from rapidfuzz import process

from metricclust._core.jit import in_place, is_ready, spared
from metricclust._core.packed import appended, take
from metricclust._core.tally import unique
from metricclust.metrics.edit import corridor, diagonals, lanes, levenshtein, segments
from metricclust.metrics.edit.deletions import OneEdit
from metricclust.metrics.edit.packing import PackedSequences, by_length, pack
from metricclust.metrics.edit.signatures import Signed, signed
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import (
    Exhaustive,
    Found,
    Refined,
    Search,
    Several,
    Space,
    SpaceMetric,
)

_SYMBOLS_PER_TASK = 1 << 14
_TASKS_PER_RUN = 32
#: Fewer columns leave most vector lanes idle.
_FEW_COLUMNS = 16
_NEARLY_ALL = 0.9


def intern(sequences: Sequence[Any]) -> list[list[int]]:
    """Tokens as small numbers: rapidfuzz would compare them by hash, and take "a" for 97."""
    ids: dict[Any, int] = {}
    return [[ids.setdefault(token, len(ids)) for token in tokens] for tokens in sequences]


def normalize(edits: Any, lengths: Any) -> Any:
    """2d / (|a| + |b| + d), which unlike d / max(|a|, |b|) is a metric (Li and Liu)."""
    return 2.0 * edits / np.maximum(lengths + edits, 1)


@in_place
def _normalize_block(
    edits: np.ndarray, rows: np.ndarray, cols: np.ndarray, block: np.ndarray
) -> None:
    """The same for a block, given the lengths, without the arrays in between."""
    for i in range(len(rows)):
        length = float(rows[i])
        for j in range(len(cols)):
            block[i, j] = 2.0 * edits[i, j] / max(length + cols[j] + edits[i, j], 1.0)


class SequenceSpace(Space):
    """Levenshtein distance, plain or normalized."""

    batched = True
    #: The rapidfuzz module that defines the distance.
    scorer = "Levenshtein"

    def __init__(self, metric: SpaceMetric, keys: Sequence[Any], normalized: bool = False) -> None:
        super().__init__(metric, keys)
        self.normalized = normalized
        #: The targets of the last search of most of the keys.
        self._kept: Signed | None = None
        self._hold(pack(keys))

    def _hold(self, packed: PackedSequences) -> None:
        self._packed, lengths = packed, packed.lengths
        self.codes, self.lengths, self.alphabet = packed.codes, lengths, len(packed.symbols)
        self.offsets = packed.offsets()
        self.longest = int(lengths.max(initial=0))
        self._dtype: type = np.uint8 if self.longest < 127 else np.int32
        self.bound = 1 if self.normalized else self.longest
        symbols = int(self.offsets[-1])
        self.cuts_off = symbols > levenshtein.WORD * len(lengths)
        cells = 1e8 if self.scorer == "DamerauLevenshtein" else 1e10  # It is not bit-parallel.
        self.per_task = cells * (max(len(lengths), 1) / max(symbols, 1)) ** 2

    def extended(self, keys: Sequence[Any]) -> Self:
        longer = copy.copy(self)
        for cached in ("texts", "_planes", "_signed"):
            vars(longer).pop(cached, None)
        longer.keys = appended(self.keys, keys)
        longer._hold(pack(keys, self._packed))
        if longer.codes.dtype != self.codes.dtype:
            longer._kept = None
        return longer

    @cached_property
    def texts(self) -> np.ndarray:
        """The keys as rapidfuzz takes them."""
        texts = self.keys
        if not self._packed.is_text:
            flat: Any = self.codes.tolist()
            flat = "".join(map(chr, flat)) if self.alphabet <= 0x110000 else flat
            texts = [flat[a:b] for a, b in pairwise(self.offsets.tolist())]
        return np.fromiter(texts, object, len(texts))

    def _most_edits(self, cutoff: float) -> int:
        """The most edits that a pair within the cutoff can have."""
        if self.normalized:
            cutoff = 2 * self.longest * cutoff / (2 - cutoff) + 1e-9 if cutoff < 1 else math.inf
        return int(min(cutoff, 2 * self.longest))

    def _options(self, cutoff: float) -> dict[str, Any]:
        most = self._most_edits(cutoff)
        return {
            "scorer": getattr(scorers, self.scorer).distance,
            "dtype": self._dtype,
            "score_cutoff": most if most < 2 * self.longest else None,
            # Close long sequences are aligned in a narrow band, which widens as needed.
            "score_hint": 31 if self.cuts_off else None,
        }

    def align(self, left: np.ndarray, right: np.ndarray, cutoff: float) -> np.ndarray:
        """Edits by rapidfuzz, pair by pair."""
        return process.cpdist(self.texts[left], self.texts[right], **self._options(cutoff))

    def finish(
        self, left: np.ndarray, right: np.ndarray, edits: np.ndarray, cutoff: float
    ) -> np.ndarray:
        """Distances from a kernel's edits, with those of the long pairs that it left out."""
        (long,) = np.nonzero(edits == levenshtein.TOO_LONG)
        if len(long):
            ends = left[long].astype(np.int32), right[long].astype(np.int32)
            most = self._most_edits(cutoff)
            tried = min(most, corridor.MOST_EDITS)
            edits[long] = self._few_edits(*ends, tried)
            if most > tried and len(far := long[edits[long] > tried]):
                edits[far] = self.align(left[far], right[far], cutoff)
        if self.normalized:
            return normalize(edits, self.lengths[left] + self.lengths[right])
        return edits

    def _few_edits(self, left: np.ndarray, right: np.ndarray, most: int) -> np.ndarray:
        """Of long sequences: their edits, or `most` + 1 where those are more."""
        if self.cuts_off and corridor.suits(self.lengths[right], most) and self._planes is not None:
            return corridor.pairs(self._planes, self.offsets, left, right, most)
        return diagonals.pairs(self.codes, self.offsets, left, right, most)

    @cached_property
    def _planes(self) -> np.ndarray | None:
        return corridor.planes_of(self.codes[: self.offsets[-1]])

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if spared(levenshtein.pairs_kernel, len(left) * (3e-7 + 0.1 / self.per_task), 0.3):
            return self.finish(left, right, self.align(left, right, cutoff), cutoff)
        ends = np.ascontiguousarray(left, np.int32), np.ascontiguousarray(right, np.int32)
        edits = levenshtein.pairs(self.codes, self.offsets, self.alphabet, *ends)
        return self.finish(left, right, edits, cutoff)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        edits = self._edits(rows, cols, cutoff)
        if not self.normalized:
            return edits
        block = np.empty(edits.shape)
        if spared(_normalize_block, 1e-8 * edits.size, 0.2):
            return normalize(edits, self.lengths[rows, None] + self.lengths[cols].astype(float))
        _normalize_block(edits, self.lengths[rows], self.lengths[cols].astype(float), block)
        return block

    def _edits(self, rows: np.ndarray, cols: np.ndarray, cutoff: float) -> np.ndarray:
        if len(cols) < _FEW_COLUMNS < len(rows):
            return np.ascontiguousarray(self._edits(cols, rows, cutoff).T)
        if self.scorer != "Levenshtein" or (self.cuts_off and len(cols) < _FEW_COLUMNS):
            return self._align_all(rows, cols, cutoff)
        if spared(lanes.fill_kernel, self._seconds(len(rows) * len(cols))):
            return self._align_all(rows, cols, cutoff)
        if self.longest <= lanes.LONGEST:
            return self._in_lanes(rows, cols)
        down, across = (self.lengths[side] <= lanes.LONGEST for side in (rows, cols))
        if down.all() and across.all():
            return self._in_lanes(rows, cols)
        edits: np.ndarray = np.empty((len(rows), len(cols)), self._dtype)
        edits[np.ix_(down, across)] = self._in_lanes(rows[down], cols[across])
        edits[np.ix_(down, ~across)] = self._align_all(rows[down], cols[~across], cutoff)
        edits[~down] = self._align_all(rows[~down], cols, cutoff)
        return edits

    def _seconds(self, n_pairs: int) -> float:
        """About how long rapidfuzz takes for a block, if the keys are in its form already."""
        return n_pairs * (2e-8 + 1 / self.per_task) + 1e-7 * len(self.keys)

    def _in_lanes(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        ends = np.ascontiguousarray(rows, np.int32), np.ascontiguousarray(cols, np.int32)
        return lanes.block(self.codes, self.offsets, self.alphabet, *ends, self._dtype)

    def _align_all(self, rows: np.ndarray, cols: np.ndarray, cutoff: float) -> np.ndarray:
        return process.cdist(self.texts[rows], self.texts[cols], **self._options(cutoff))

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        if radius >= self.bound or not len(rows) or (cols is not None and not len(cols)):
            return None
        if self._spares_search(len(rows) * len(rows if cols is None else cols)):
            return Exhaustive(self, radius, rows, cols)
        allowed = self._allowed(radius)
        ours = by_length(self.codes, self.offsets, rows)
        many = cols is None or len(rows) * segments.FEW_QUERIES > len(cols)
        if allowed == (1, 0) and many and all(map(self._suits_deletions, (rows, cols))):
            return OneEdit(
                ours, None if cols is None else by_length(self.codes, self.offsets, cols)
            )

        def among(targets: Signed, wanted: np.ndarray | None) -> Search:
            queries = targets if cols is None else signed(ours, like=targets)
            index = segments.build(queries, targets, self.alphabet, *allowed)
            return _SegmentSearch(self, radius, queries, targets, index, cols is None, wanted)

        if cols is None:
            return among(self._keep(signed(ours)), None)
        return Several([among(*each) for each in self._targets(cols)])

    def near(self, keys: Sequence[Any], radius: float) -> np.ndarray | None:
        packed = pack(keys, self._packed.emptied())
        if radius >= self.bound or packed.codes.dtype != self.codes.dtype:
            return None
        if not is_ready(segments.query_kernel):
            return None
        ours = by_length(packed.codes, packed.offsets(), np.arange(len(keys)))
        sides = signed(ours, like=self._signed), self._signed
        index = segments.build(*sides, len(packed.symbols), *self._allowed(radius))
        batches = segments.query(*sides, index, False, 0, len(keys))
        return unique(*(right.copy() for (_, right, _), _ in batches))

    @cached_property
    def _signed(self) -> Signed:
        return signed(by_length(self.codes, self.offsets, np.arange(len(self.keys))))

    def _spares_search(self, n_pairs: int) -> bool:
        return spared(segments.query_kernel, self._seconds(n_pairs), 2)

    def _allowed(self, radius: float) -> tuple[float, float]:
        """The edits within a radius: a fixed number, and a share of the two lengths."""
        return (0, radius / (2 - radius)) if self.normalized else (math.floor(radius), 0)

    def _targets(self, cols: np.ndarray) -> list[tuple[Signed, np.ndarray | None]]:
        """These sequences in parts. One that has others too comes with the wanted positions.

        An update searches nearly the whole space again and again, so such targets are kept.
        """
        if (kept := self._kept) and len(cols) > _NEARLY_ALL * len(kept.positions):
            wanted = np.zeros(len(self.keys), bool)
            wanted[cols] = True
            lacking = wanted.copy()
            lacking[kept.positions] = False
            (rest,) = np.nonzero(lacking)
            if len(cols) - len(rest) > _NEARLY_ALL * max(len(cols), len(kept.positions)):
                more = (
                    [signed(by_length(self.codes, self.offsets, rest), kept)] if len(rest) else []
                )
                return [(kept, wanted), *((targets, None) for targets in more)]
        return [(self._keep(signed(by_length(self.codes, self.offsets, cols))), None)]

    def _keep(self, targets: Signed) -> Signed:
        if 2 * len(targets.positions) > len(self.keys):
            self._kept = targets
        return targets

    def _suits_deletions(self, at: np.ndarray | None) -> bool:
        """A task of that search cannot stop early. Its pairs are few only if the symbols are, and
        if no key has many copies, which a sample would show."""
        if at is None:
            return True
        sample = np.random.default_rng(0).choice(at, len(at) // 128, replace=False)
        distinct = len(set(take(self.keys, sample))) == len(sample)
        return distinct and self.alphabet <= 256 and not self.cuts_off


class VariantSpace(SequenceSpace):
    """Another of rapidfuzz's edit distances. One of its edits is at most `stretch` of
    Levenshtein's, so a Levenshtein search finds its candidates."""

    def __init__(self, metric: Metric, keys: Sequence[Any], scorer: str, stretch: int) -> None:
        self.scorer, self.stretch = scorer, stretch
        super().__init__(metric, keys)

    def _hold(self, packed: PackedSequences) -> None:
        super()._hold(packed)
        self.bound = 2 * self.longest

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self.align(left, right, cutoff)

    @cached_property
    def _plain(self) -> SequenceSpace:
        return SequenceSpace(self.metric, self.keys)

    extended = Space.extended  # type: ignore[assignment]

    def near(self, keys: Sequence[Any], radius: float) -> np.ndarray | None:
        return self._plain.near(keys, np.floor(radius) * self.stretch)

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        candidates = self._plain.search(np.floor(radius) * self.stretch, rows, cols)
        return None if candidates is None else Refined(candidates, self, radius)


@attrs.frozen(eq=False, slots=False)
class _SegmentSearch:
    space: SequenceSpace
    radius: float
    queries: Signed
    targets: Signed
    index: segments.Index
    among: bool
    #: By position; None for all the targets.
    wanted: np.ndarray | None

    @cached_property
    def tasks(self) -> list[tuple[int, int]]:
        work = self.queries.offsets + np.arange(0, 4 * len(self.queries.offsets), 4)
        starts = np.searchsorted(work, np.arange(0, work[-1], _SYMBOLS_PER_TASK))
        tasks = list(pairwise(unique(starts, len(work) - 1).tolist()))
        # Short sequences have the most neighbours: mixing keeps the progress estimate honest.
        # Tasks of one run read the same tables, which so stay in the cache.
        runs = np.random.default_rng(0).permutation(range(0, len(tasks), _TASKS_PER_RUN))
        return [task for first in runs for task in tasks[first : first + _TASKS_PER_RUN]]

    def __call__(self, task: tuple[int, int]) -> Found:
        parts, computed = [], 0
        batches = segments.query(self.queries, self.targets, self.index, self.among, *task)
        for (left, right, edits), aligned in batches:
            values = self.space.finish(left, right, edits, self.radius)
            close = values <= self.radius
            if self.wanted is not None:
                close &= self.wanted[right]
            parts.append((left[close], right[close], values[close]))
            computed += aligned
        left, right, values = map(np.concatenate, zip(*parts, strict=True))
        return Found(left, right, values, computed)
