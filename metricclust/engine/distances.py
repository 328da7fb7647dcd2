"""The adapter between a metric and the engines: it checks, counts and spreads out distances."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import MetricError, TriangleError, show
from metricclust._core.parallel import Mapper, Threads
from metricclust._core.progress import bar
from metricclust.engine.exact.quanta import NOISE, Scale, probes, usual
from metricclust.metrics.space import Space

#: Relative room for rounding wherever the triangle inequality is used or checked. It covers
#: distances that were computed in single precision.
SLACK = 1e-6

#: The pivots, the item x pivot table, and the share of pairs that no pivot separates.
Pivots = tuple[np.ndarray, np.ndarray, float]

TASK_SECONDS = 0.1
_ESTIMATE_AFTER = 3
#: The rows of a tile that stay in the cache while they are rounded and transposed.
_STRIP = 200
#: How far from 0 single precision can leave 1 - cosine, for a long vector and itself.
_NEARLY_ZERO = 1e-5
_NEARER_ITSELF = 0.75


def positions(count: int, start: int = 0) -> np.ndarray:
    return np.arange(start, start + count, dtype=np.int32)


def _not_a_distance(space: Space, i: int, j: int, value: float) -> MetricError:
    a, b = space.keys[i], space.keys[j]
    return MetricError(
        f"the metric gave {value} for {show(a)} and {show(b)}; "
        "a distance must be a finite number, 0 or more",
        (a, b),
    )


def _is_rounding(space: Space, errors: np.ndarray) -> np.ndarray:
    """Which errors rounding explains. It grows with the usual distance, which costs a few calls."""
    small = errors <= _NEARLY_ZERO
    if small.all() or not np.isfinite(errors).all():
        return small
    return small | (errors <= _NEARLY_ZERO * usual(space.pairs(*probes(len(space.keys)))))


def is_distance(space: Space, values: np.ndarray) -> np.ndarray:
    """Which values are finite, and not below 0 by more than rounding."""
    return np.isfinite(values) & _is_rounding(space, -values.astype(float))


def _checked(space: Space, left: np.ndarray, right: np.ndarray, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "u" or not values.size or 0 <= values.min() <= values.max() < math.inf:
        return values
    bad = ~is_distance(space, values)
    if bad.any():
        raise _not_a_distance(space, *_first(bad, left, right, values))
    return np.maximum(values, 0)


def _first(where: np.ndarray, *parts: Any) -> list[Any]:
    """Each part's entry at the first place `where` is true. The parts broadcast to its shape."""
    at = np.unravel_index(np.argmax(where), where.shape)
    return [np.broadcast_to(part, where.shape)[at] for part in parts]


def measure_one(space: Space, i: int, j: int) -> float:
    value = space.one(i, j)
    if not (0 <= value < math.inf or is_distance(space, np.array(value))):
        raise _not_a_distance(space, i, j, value)
    return max(value, 0.0)


def measure_pairs(
    space: Space, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf
) -> np.ndarray:
    return _checked(space, left, right, space.pairs(left, right, cutoff))


def measure_block(
    space: Space, rows: np.ndarray, cols: np.ndarray | None, cutoff: float = math.inf
) -> tuple[np.ndarray, int]:
    """A block, and the distances that it took. Without `cols` it is rows x rows."""
    if cols is None and (space.compiled or not space.batched):
        i, j = np.triu_indices(len(rows), 1)
        block = np.zeros((len(rows), len(rows)))
        block[i, j] = block[j, i] = measure_pairs(space, rows[i], rows[j], cutoff)
        return block, len(i)
    cols = rows if cols is None else cols
    block = _checked(space, rows[:, None], cols, space.block(rows, cols, cutoff))
    return block, block.size


def check_triangles(
    space: Space,
    a: Any,
    b: Any,
    c: Any,
    ab: np.ndarray,
    bc: np.ndarray,
    ac: np.ndarray,
    room: float = 0,
) -> None:
    """Stop if these triangles (all six arguments broadcast) contradict the declared inequality."""
    longest = np.maximum(np.maximum(ab, bc), ac)
    broken = 2.0 * longest > (ab.astype(float) + bc + ac) * (1 + SLACK) + room + NOISE
    if not broken.any():
        return
    i, j, k, *sides = _first(broken, a, b, c, ab, bc, ac)
    items = space.keys[i], space.keys[j], space.keys[k]
    raise TriangleError(
        "the metric declares the triangle inequality, but a = {}, b = {} and c = {} break it: "
        "d(a, b) = {:g}, d(b, c) = {:g}, d(a, c) = {:g}. ".format(*map(show, items), *sides)
        + "Drop the declaration to cluster without pruning",
        items,
    )


@attrs.frozen(eq=False)
class _Worker:
    """Runs `operation(space, *arguments)`. Being one object, it travels to a worker once."""

    space: Space

    def __call__(self, task: tuple[Any, ...]) -> Any:
        return task[0](self.space, *task[1:])


@attrs.define(eq=False, slots=False)
class Distances:
    """A space, the way to run work on it, and the count of distances asked for so far."""

    space: Space
    #: None runs all work where it is called.
    mapper: Mapper | None = None
    progress: bool = False
    count: int = 0
    #: The pivots of a search over the whole space, kept for later searches against it.
    pivots: Pivots | None = None
    #: Is told the seconds that a stage will take, as soon as its first tasks show that.
    on_estimate: Callable[[float], None] | None = attrs.field(default=None, kw_only=True)
    #: Distances in one task: few enough for Ctrl-C, enough to outweigh the hand-over.
    task_size: int = attrs.field()

    @task_size.default
    def _task_size(self) -> int:
        if not self.space.batched:
            return 1 << 12
        # Tiles whose side is a power of two would be slow to transpose.
        usual = 128**2 if self.space.costly or self.space.cuts_off else 1000**2
        return int(np.clip(self.space.per_task, 1, usual))

    @property
    def size(self) -> int:
        return len(self.space.keys)

    @property
    def costly(self) -> bool:
        return self.space.costly or not self.space.batched

    @property
    def prunes(self) -> bool:
        """Only a declared metric is pruned, and only where that costs less than a distance."""
        return self.space.metric.triangle and (self.costly or self.space.compiled)

    @property
    def workers(self) -> int:
        return 1 if self.direct.mapper is None else self.direct.mapper.workers

    @property
    def direct(self) -> "Distances":
        """The same without the store of known distances, if there is one; see `engine.known`."""
        return self

    @property
    def calls(self) -> int:
        """The distances that were computed."""
        return self.direct.count

    @property
    def reserved(self) -> float:
        """The bytes that the store may take of the job's."""
        return 0

    def remember_all(self) -> bool:
        """From now on, compute no pair twice. False if that cannot be promised."""
        return False

    @property
    def seconds_per_call(self) -> float:
        """Of a distance in Python, once it has been paced."""
        return self._probe[1]

    def recall(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The distances that cost nothing, and NaN for the others."""
        return np.full(len(left), np.nan)

    def keep(self, left: np.ndarray, right: np.ndarray, values: np.ndarray) -> None:
        """Count and remember distances that were `recall`ed or computed on the `direct` space."""
        self.count += len(left)

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        return map(function, tasks) if self.mapper is None else self.mapper(function, tasks)

    @cached_property
    def _worker(self) -> _Worker:
        return _Worker(self.space)

    def run(self, operation: Callable[..., Any], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """`operation(space, *task)` for each task, in order."""
        return self.map(self._worker, ((operation, *task) for task in tasks))

    def track(self, results: Iterable[Any], total: int, label: str) -> Iterator[Any]:
        started = time.perf_counter()
        with bar(label, total, self.progress) as advance:
            for done, result in enumerate(results):
                yield result
                advance(1)
                if not done:  # The first task may compile.
                    started = time.perf_counter()
                elif (
                    self.on_estimate and (spent := time.perf_counter() - started) > _ESTIMATE_AFTER
                ):
                    self.on_estimate(spent * total / done)

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        self.count += len(left)
        step = min(self.task_size, 1 << 15)
        if self.costly:  # An equal share for each worker, unless that is too little to hand over.
            shares = self.workers * -(-len(left) // (self.workers * step))
            step = max(-(-len(left) // max(shares, 1)), step // 8, 1)
        if len(left) <= step:
            return measure_pairs(self.space, left, right, cutoff)
        starts = range(0, len(left), step)
        tasks = ((left[at : at + step], right[at : at + step], cutoff) for at in starts)
        return np.concatenate(list(self.run(measure_pairs, tasks)))

    def block(self, rows: np.ndarray, cols: np.ndarray | None = None) -> np.ndarray:
        """All distances from `rows` to `cols`, or among `rows`."""
        block = np.empty((len(rows), len(rows if cols is None else cols)))
        self.fill(block, rows, cols, None)
        return block

    def fill(
        self, out: np.ndarray, rows: np.ndarray, cols: np.ndarray | None, scale: Scale | None
    ) -> None:
        """Write a block into `out`, in quanta if there is a scale. No pair is computed twice."""
        tiles = Tiles(rows, cols, self.task_size)
        dtype = out.dtype.type

        def store(tile: tuple[slice, slice], block: np.ndarray, scale: Scale | None) -> None:
            for at in range(0, len(block), _STRIP):
                some = slice(at, at + _STRIP)
                strip = block[some] if scale is None else scale.quantise(block[some], dtype)
                out[tile][some] = strip
                if cols is None and tile[0] != tile[1]:
                    out[tile[::-1]][:, some] = strip.T

        def in_thread(tile: tuple[slice, slice]) -> int:
            block, computed = measure_block(self.space, *tiles.ends(tile))
            store(tile, block, scale)
            return computed

        if isinstance(self.mapper, Threads):  # They share `out`, and storing is half of the work.
            self.count += sum(self.track(self.map(in_thread, tiles), len(tiles), "Distances"))
            return
        results = self.run(_tile, ((*tiles.ends(t), scale, dtype) for t in tiles))
        for tile, (block, computed) in zip(
            tiles, self.track(results, len(tiles), "Distances"), strict=True
        ):
            self.count += computed
            store(tile, block, None)

    def checked(self) -> "Distances":
        """Ready for a new job. Workers need tasks of the right size from the start."""
        self.check_identity()
        if self.direct.mapper is not None:
            self.pace()
        return self

    def check_identity(self) -> None:
        """A similarity passed for a distance would cluster everything inside out."""
        if not (self.costly or self.space.compiled) or not self.size:
            return
        self.direct.count += 1
        if (value := measure_one(self.direct.space, 0, 0)) <= _NEARLY_ZERO:
            return
        # A compression distance is a little above 0 there, but well below the others.
        left, right = probes(self.size)
        others = self.pairs(left[left == 0], right[left == 0])
        if value >= _NEARER_ITSELF * others.max(initial=0):
            item = self.space.keys[0]
            raise MetricError(
                f"the metric gave {value:g} for {show(item)} and itself; a distance must be "
                "0 there, or nearly. If it is a similarity, subtract it from its maximum",
                (item, item),
            )

    def pace(self) -> None:
        """Size the tasks of a distance in Python by the time that a few calls take."""
        if not self.space.batched and self.space.metric.default_height is None and self.size > 1:
            self.task_size = int(np.clip(TASK_SECONDS / max(self._probe[1], 1e-9), 1, 1 << 16))

    @property
    def typical(self) -> float:
        """The size of a usual distance."""
        return 0.5 if self.space.metric.default_height is not None else self._probe[0]

    @cached_property
    def _probe(self) -> tuple[float, float]:
        """The usual distance between a few items, and the seconds that one took."""
        left, right = probes(self.size)
        started = time.perf_counter()
        found = self.pairs(left, right)
        return usual(found), (time.perf_counter() - started) / max(len(left), 1)

    def scale(self, weight: int) -> Scale:
        """The quantum for a job of this total weight. It never depends on height or route."""
        metric = self.space.metric
        typical = 0.0 if metric.integer and self.space.batched else self.typical
        return Scale.choose(typical, self.space.bound, weight, metric.integer, metric.resolution)


def _tile(
    space: Space, rows: np.ndarray, cols: np.ndarray | None, scale: Scale | None, dtype: type
) -> tuple[np.ndarray, int]:
    block, computed = measure_block(space, rows, cols)
    return block if scale is None else scale.quantise(block, dtype), computed


class Tiles(Sequence[tuple[slice, slice]]):
    """rows x cols in pieces of about `task_size` pairs; without `cols`, the upper triangle."""

    def __init__(self, rows: np.ndarray, cols: np.ndarray | None, task_size: int) -> None:
        self.rows, self.cols = rows, cols
        self.tall = self.wide = max(math.isqrt(task_size), 1)
        if cols is not None:
            self.tall = max(self.tall, task_size // max(len(cols), 1))
            self.wide = max(task_size // max(min(self.tall, len(rows)), 1), 1)
        self.down = -(-len(rows) // self.tall)
        self.across = self.down if cols is None else -(-len(cols) // self.wide)

    def __len__(self) -> int:
        if self.cols is None:
            return self.down * (self.down + 1) // 2
        return self.down * self.across

    def __getitem__(self, at: Any) -> Any:
        if not 0 <= at < len(self):
            raise IndexError(at)
        if self.cols is None:
            col = (math.isqrt(8 * at + 1) - 1) // 2
            row = at - col * (col + 1) // 2
        else:
            row, col = divmod(at, self.across)
        tall, wide = self.tall, self.wide
        return slice(row * tall, (row + 1) * tall), slice(col * wide, (col + 1) * wide)

    def ends(self, tile: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray | None]:
        """A tile's rows and columns; no columns on the diagonal."""
        down, across = tile
        if self.cols is None:
            return self.rows[down], None if down == across else self.rows[across]
        return self.rows[down], self.cols[across]
