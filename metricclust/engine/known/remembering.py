"""`Distances` that look in the store first.

The engines run in the calling process on a space that remembers. Only the pairs that it lacks go to
the workers, so the store needs no sharing between processes.
"""

import math
import time
from collections.abc import Iterator
from typing import Any, cast

import attrs
import numpy as np

from metricclust._core.packed import take
from metricclust._core.tally import unique
from metricclust._core.wording import note
from metricclust.engine.distances import (
    TASK_SECONDS,
    Distances,
    measure_pairs,
    positions,
)
from metricclust.engine.known.store import KnownDistances
from metricclust.engine.known.table import codes_of
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

_UNSEEN = -2
#: The calls in a task: before any has been timed, and at most. A job that stops loses one task.
_FIRST_TASK, _LARGEST_TASK, _LARGEST_WITH_A_CACHE = 16, 1 << 16, 256
_TASKS_PER_WORKER = 8
#: So few quick calls are not worth sending to a worker.
_HANDFUL = 100
#: A large job does not remember a batch form that takes less time for a pair than the store does.
_MANY_KEYS, _A_LOOK_UP = 2000, 1e-7
_SPOT_CHECKS, _SPOT_ITEMS = 32, 500


def remembering(
    direct: Distances, known: KnownDistances, passing: bool = False, saves: bool = True
) -> Distances:
    """`passing` is for a space with items that will not become leaders. With `saves`, the store
    uses the metric's cache, if it has one."""
    metric: Any = direct.space.metric
    space = _RememberingSpace(direct, known, passing)
    if saves and metric.cache_file and not known.cache:
        cache = known.open(metric.cache_file, getattr(metric, "function", metric))
        if cache.changed and known.resumed:
            change = f"{cache.changed[0].lstrip('.')} has changed"
            if not space.agrees():
                known.forget()
                raise cache.refusal(change)
            note(
                f"{change}, but the distances that were checked have not, so the cache "
                f"{cache.path} is used; delete it if any others have"
            )
    return _Remembering(space, progress=direct.progress)


class _RememberingSpace(Space):
    def __init__(self, direct: Distances, known: KnownDistances, passing: bool) -> None:
        super().__init__((plain := direct.space).metric, plain.keys)
        self.direct, self.known, self._passing = direct, known, passing
        self._copy_traits(plain)
        self.costly, self.compiled = True, False
        self._numbers = np.full(len(self.keys), _UNSEEN)
        self.may_forget = self.batched and len(self.keys) > _MANY_KEYS
        self._quickest = math.inf

    def numbers(self, at: np.ndarray) -> np.ndarray:
        """The store's, for these positions."""
        found = self._numbers[at]
        if found.min(initial=0) == _UNSEEN:
            new = unique(at[found == _UNSEEN])
            encode = cast(Metric, self.metric).encode
            self._numbers[new] = self.known.numbers(take(self.keys, new), encode, self._passing)
            return self._numbers[at]
        return found

    def recall(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        found = self.known.get(self.numbers(left), self.numbers(right))
        if len(bounds := np.signbit(found).nonzero()[0]):
            found[bounds] = np.where(-found[bounds] >= cutoff, 2 * cutoff + 1, np.nan)
        found[left == right] = 0
        return found

    def keep(
        self, left: np.ndarray, right: np.ndarray, values: np.ndarray, cutoff: float = math.inf
    ) -> None:
        values = np.abs(values, dtype=float)
        if self.cuts_off:
            values[values > cutoff] = -float(cutoff)
        self.known.put(self.numbers(left), self.numbers(right), values)

    def one(self, i: int, j: int) -> float:
        return float(self.pairs(positions(1, i), positions(1, j))[0])

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        cutoff = cutoff if self.cuts_off else math.inf
        found = self.recall(left, right, cutoff)
        if len(missing := np.flatnonzero(np.isnan(found))):
            lower, higher = np.sort([left[missing], right[missing]], axis=0)
            first, places = self._distinct(lower, higher)
            # A batch form is called for each left end, so the ends stay as they came.
            ends = (left[missing], right[missing]) if self.batched else (lower, higher)
            computed = self._computed(ends[0][first], ends[1][first], cutoff)
            found[missing] = np.concatenate(list(computed))[places]
        return found

    def _distinct(self, left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each pair of items first comes, and each one's place among those."""
        ends = self.numbers(left), self.numbers(right)
        if min(map(np.min, ends)) < 0:
            ends = left.astype(np.int64), right.astype(np.int64)
        return np.unique(codes_of(*ends), return_index=True, return_inverse=True)[1:]

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        if not (self.batched and len(rows) and len(cols)):
            return super().block(rows, cols, cutoff)
        if self.may_forget and self._quickest < _A_LOOK_UP and not self.known.cache:
            return self._batch(rows, cols)
        block = self.recall(*_every_pair(rows, cols)).reshape(len(rows), len(cols))
        if (whole := np.isnan(block).all(axis=1)).any():
            block[whole] = self._batch(rows[whole], cols)
            self.keep(*_every_pair(rows[whole], cols), block[whole].ravel())
        i, j = np.nonzero(np.isnan(block))
        block[i, j] = self.pairs(rows[i], cols[j])
        return block

    def _batch(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        started = time.perf_counter()
        block = self.direct.block(rows, cols)
        seconds = (time.perf_counter() - started) * self.direct.workers / block.size
        self.known.seconds_per_call, self._quickest = seconds, min(self._quickest, seconds)
        return block

    @property
    def task_size(self) -> int:
        if (seconds := self.known.seconds_per_call) is None:
            return _FIRST_TASK
        alone = self.known.cache and self.direct.mapper is None and not self.batched
        most = _LARGEST_WITH_A_CACHE if alone else _LARGEST_TASK
        return int(np.clip(TASK_SECONDS / max(seconds, 1e-9), 1, most))

    def _computed(self, left: np.ndarray, right: np.ndarray, cutoff: float) -> Iterator[np.ndarray]:
        """A task at a time, each kept as soon as it is done."""
        direct, done = self.direct, 0
        while done < len(left):
            size, rest = self.task_size, len(left) - done
            is_brief = self.known.seconds_per_call is None or rest <= min(size // 4, _HANDFUL)
            here = is_brief or direct.mapper is None
            step = size if here else min(size, -(-rest // direct.workers))
            starts = range(done, done + 1 if here else len(left), step)
            tasks = [(left[at : at + step], right[at : at + step], cutoff) for at in starts]
            results = [_timed(direct.space, *tasks[0])] if here else direct.run(_timed, tasks)
            for (down, across, _), (values, seconds) in zip(tasks, results, strict=True):
                self.known.seconds_per_call = seconds / len(values)
                direct.count, done = direct.count + len(values), done + len(values)
                self.keep(down, across, values, cutoff)
                yield values

    def agrees(self) -> bool:
        """Whether the function still gives some known distances, from the least to the greatest."""
        everyone = positions(len(self.keys))
        # The cache's items have the lowest numbers.
        some = everyone[np.argsort(self.numbers(everyone))[:_SPOT_ITEMS]]
        left, right = (some[ends] for ends in np.triu_indices(len(some), 1))
        known = self.recall(left, right)
        if not (count := np.count_nonzero(~np.isnan(known))):
            return False
        at = np.argsort(known)[unique(np.linspace(0, count - 1, _SPOT_CHECKS).astype(int))]
        ends = np.sort([left[at], right[at]], axis=0)
        return bool(np.allclose(self.direct.pairs(*ends), known[at], rtol=1e-12, atol=0))


def _every_pair(rows: np.ndarray, cols: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.repeat(rows, len(cols)), np.tile(cols, len(rows))


def _timed(
    space: Space, left: np.ndarray, right: np.ndarray, cutoff: float
) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    return measure_pairs(space, left, right, cutoff), time.perf_counter() - started


@attrs.define(eq=False, slots=False)
class _Remembering(Distances):
    @property
    def _own(self) -> _RememberingSpace:
        assert isinstance(self.space, _RememberingSpace)
        return self.space

    @property
    def direct(self) -> Distances:
        return self._own.direct

    @property
    def reserved(self) -> float:
        return min(self._own.known.table.memory, 4 * self.size**2)

    def remember_all(self) -> bool:
        # A pair that was cut off would be computed again for a greater cutoff.
        self._own.may_forget = self._own.cuts_off = False
        return self._own.known.table.holds(self.size + 64)

    @property
    def seconds_per_call(self) -> float:
        return self._own.known.seconds_per_call or 0.0

    def recall(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self._own.recall(left, right)

    def keep(self, left: np.ndarray, right: np.ndarray, values: np.ndarray) -> None:
        new = np.isnan(self.recall(left, right))
        self._own.keep(left[new], right[new], values[new])
        self.direct.count += int(new.sum())

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        self.count += len(left)
        return self.space.pairs(left, right, cutoff)

    def check_identity(self) -> None:
        if not self._own.known.resumed:
            super().check_identity()

    def pace(self) -> None:
        super().pace()
        each = self.direct.task_size if self.space.batched else self._own.task_size
        shares = 1 if self.direct.mapper is None else _TASKS_PER_WORKER * self.direct.workers
        timed = self._own.known.seconds_per_call is not None or self.space.batched
        self.task_size = min(each * shares, 1 << 20) if timed else 1 << 12
