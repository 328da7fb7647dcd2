"""Ordered `map(function, blocks)` on threads and processes, and its progress bar."""

import secrets
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from itertools import chain, islice
from typing import Any, Protocol

import attrs
import numpy as np

_OVERLAP = 2


class Mapper(Protocol):
    """Like `map`, but on so many workers. The results come in order."""

    @property
    def workers(self) -> int: ...

    def __call__(self, function: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator[Any]: ...


def in_order(submit: Callable[[Any], Any], blocks: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Results of futures in order. Few are in flight, so memory and Ctrl-C stay prompt."""
    waiting: deque[Future[Any]] = deque()
    try:
        for block in blocks:
            waiting.append(submit(block))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


@attrs.frozen
class Threads:
    """For work that releases the GIL."""

    workers: int

    def __call__(self, function: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator[Any]:
        blocks = iter(blocks)
        first = list(islice(blocks, 2))
        if len(first) < 2:
            yield from map(function, first)
            return
        with ThreadPoolExecutor(self.workers) as pool:
            yield from in_order(
                lambda block: pool.submit(function, block), chain(first, blocks), 4 * self.workers
            )


def overlapped(
    function: Callable[[Any], Any], blocks: Iterable[Any], is_large: Callable[[Any], bool]
) -> Iterator[Any]:
    """`map`, with large blocks on threads while the next are made. A small block is done at once,
    after all before it, so that a stream which has slowed down is not kept waiting."""
    waiting: deque[Future[Any]] = deque()
    pool = ThreadPoolExecutor(_OVERLAP)
    try:
        for block in blocks:
            if large := is_large(block):
                waiting.append(pool.submit(copy_context().run, function, block))
            while waiting and (not large or len(waiting) > _OVERLAP or waiting[0].done()):
                yield waiting.popleft().result()
            if not large:
                yield function(block)
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@attrs.define
class Processes:
    """For Python code, lambdas included. A function is pickled once, not once a block."""

    workers: int
    _function: Any = None
    _parcel: tuple[str, np.ndarray] | None = None

    def __call__(self, function: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator[Any]:
        import joblib

        if function is not self._function or self._parcel is None:
            # As an array, joblib hands a large function over through shared memory.
            self._parcel = secrets.token_hex(), np.frombuffer(dumps(function), np.uint8)
            self._function = function
        call = joblib.delayed(_call)
        run = joblib.Parallel(self.workers, return_as="generator", batch_size=1)
        return run(call(*self._parcel, block) for block in blocks)


_unpacked: dict[str, Callable[[Any], Any]] = {}


def _call(token: str, pickled: np.ndarray, block: Any) -> Any:
    import cloudpickle

    if token not in _unpacked:
        _unpacked.clear()
        _unpacked[token] = cloudpickle.loads(pickled.tobytes())
    return _unpacked[token](block)


def dumps(function: Any) -> bytes:
    """A function, with the metric and the items that it holds, ready for another process."""
    import cloudpickle

    from metricclust._core.errors import InputError

    try:
        return bytes(cloudpickle.dumps(function))
    except Exception as error:
        raise InputError(
            f"the metric and the items must be picklable to reach other processes ({error}); "
            "run without workers or a client"
        ) from error


@contextmanager
def bar(label: str, total: int | None, shown: bool) -> Iterator[Callable[[int], Any]]:
    """A function that advances a progress bar. Quick stages never draw theirs."""
    if not shown:
        yield lambda _: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left" if total else None
    with tqdm(
        desc=label,
        total=total,
        bar_format=layout,
        unit="",
        unit_scale=True,
        leave=False,
        delay=0.3,
        smoothing=0.05,
        file=sys.stderr,
    ) as drawn:
        yield drawn.update
