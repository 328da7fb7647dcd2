"""Ordered `map(function, blocks)` on threads and processes."""

import io
import pkgutil
import secrets
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from functools import cache
from itertools import chain, islice
from typing import Any, Protocol

import attrs
import numpy as np
from threadpoolctl import ThreadpoolController

_OVERLAP = 2

_lock, _limit, _running = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)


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

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            name = _scorer_name(value) if type(value).__name__.startswith("cython_func") else None
            return (pkgutil.resolve_name, (name,)) if name else super().reducer_override(value)

    try:
        Pickler(pickled := io.BytesIO()).dump(function)
        return pickled.getvalue()
    except Exception as error:
        raise InputError(
            f"the metric and the items must be picklable to reach other processes ({error}); "
            "run without workers or a client"
        ) from error


def _scorer_name(function: Any) -> str | None:
    """Where a function of rapidfuzz is. Before version 4, pickle cannot find that out."""
    for module in [name for name in sys.modules if name.startswith("rapidfuzz.distance.")]:
        for name, value in vars(sys.modules[module]).items():
            if value is function:
                return f"{module}:{name}"
    return None


def products(rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
    """`rows @ cols.T` on the calling thread alone.

    BLAS has one setting for the process, so the first product limits it and the last restores it.
    """
    global _running
    with _lock:
        if not _running:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _running += 1
    try:
        return rows @ cols.T
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _limit.close()
