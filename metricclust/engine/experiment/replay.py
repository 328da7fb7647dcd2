"""Many runs on the same keys, each charged as if it were the only one.

A costly distance is computed once, and is kept with the time that it took. A later run that asks
for it is charged that time.
"""

import math
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np

from metricclust._core.packed import take
from metricclust.engine.distances import Distances, Tiles, positions
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

_BYTES_PER_PAIR = 12


class Replay(Metric):
    """A fitted metric whose items are positions among its keys."""

    def __init__(self, metric: Metric, keys: Sequence[Any], max_memory: float) -> None:
        self._metric, self._keys, self.default_height = metric, keys, metric.default_height
        self.whole = Distances(metric.space(keys))
        size = len(keys) * (len(keys) + 1) // 2
        fits = size * _BYTES_PER_PAIR <= max_memory / 2
        self.remembers = self.whole.costly and fits and not self.whole.space.has_index
        #: For each pair. One that is not known has taken no time.
        self.values = np.zeros(size * self.remembers)
        self.seconds = np.zeros(size * self.remembers, np.float32)
        self.n_bytes = self.values.nbytes + self.seconds.nbytes
        #: The time that known distances have saved so far.
        self.saved = 0.0

    def distance(self, a: int, b: int) -> float:
        return self.space([a, b]).one(0, 1)

    def space(self, keys: Sequence[int]) -> Space:
        at = np.array(keys, np.int64)
        space = self._metric.space(take(self._keys, at))
        return _Remembered(space, at, self) if self.remembers else space

    def keep(self, slots: Any, values: Any, seconds: float) -> None:
        self.values[slots], self.seconds[slots] = values, max(seconds, 1e-12)

    def fill(self, distances: Distances) -> None:
        """Compute every pair now, as workers could not share what they learn during a run."""
        distances.checked()
        tiles = Tiles(positions(distances.size), None, distances.task_size)
        results = distances.run(_timed_tile, map(tiles.ends, tiles))
        for found in distances.track(results, len(tiles), "Distances"):
            self.keep(*found)


def _slots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    high = np.maximum(a, b).astype(np.int64)
    return high * (high + 1) // 2 + np.minimum(a, b)


def _timed(compute: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The distances, and the seconds for each."""
    started = perf_counter()
    values = compute(*arguments)
    return values, (perf_counter() - started) / max(np.size(values), 1)


def _timed_tile(space: Space, rows: np.ndarray, cols: np.ndarray | None) -> tuple[Any, Any, float]:
    if cols is not None:
        return _slots(rows[:, None], cols), *_timed(space.block, rows, cols)
    left, right = (rows[side] for side in np.triu_indices(len(rows), 1))
    return _slots(left, right), *_timed(space.pairs, left, right)


class _Remembered(Space):
    """A costly space, with all the traits by which the engine chooses its way."""

    def __init__(self, space: Space, at: np.ndarray, replay: Replay) -> None:
        super().__init__(space.metric, space.keys)
        self._copy_traits(space)
        self._space, self._at, self._listed, self._replay = space, at, at.tolist(), replay

    def one(self, i: int, j: int) -> float:
        low, high = sorted((self._listed[i], self._listed[j]))
        replay, slot = self._replay, high * (high + 1) // 2 + low
        if seconds := replay.seconds.item(slot):
            replay.saved += seconds
        else:
            started = perf_counter()
            replay.keep(slot, self._space.one(i, j), perf_counter() - started)
        return replay.values.item(slot)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        replay, slots = self._replay, _slots(self._at[left], self._at[right])
        cutoff = self._cutoff(cutoff)
        values, seconds = replay.values[slots], replay.seconds[slots]
        replay.saved += float(seconds.sum(dtype=float))
        (new,) = np.nonzero(seconds == 0)
        if len(new):
            fresh, first, places = np.unique(slots[new], return_index=True, return_inverse=True)
            found, each = _timed(self._space.pairs, left[new[first]], right[new[first]], cutoff)
            self._keep(fresh, found, each, cutoff)
            replay.saved += each * (len(new) - len(fresh))
            values[new] = found[places]
        return values

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        slots, cutoff = _slots(self._at[rows, None], self._at[cols]), self._cutoff(cutoff)
        if not self.batched or self._replay.seconds[slots].any():
            return super().block(rows, cols, cutoff)
        found, each = _timed(self._space.block, rows, cols, cutoff)
        self._keep(slots, found, each, cutoff)
        return found

    def _keep(self, slots: np.ndarray, found: np.ndarray, seconds: float, cutoff: float) -> None:
        full = found <= cutoff
        self._replay.keep(slots[full], found[full], seconds)

    def _cutoff(self, wanted: float) -> float:
        """Only a full distance can be kept, so it is taken unless a cutoff saves much."""
        return wanted if self.cuts_off else math.inf
