"""Running on Dask. The engines stay as they are: Dask provides their `map`."""

import logging
import secrets
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import cycle, islice
from typing import Any

import attrs

from metricclust._core.errors import InputError, MetricError
from metricclust._core.parallel import dumps, in_order

_CONNECT_SECONDS = 4
_TASK_SECONDS = 0.2
_PATIENCE_SECONDS = 30


@contextmanager
def connect(address: str, workers: int | None = None) -> Iterator[Any]:
    """A context with a Dask client.

    Args:
        address: That of a scheduler; "local" starts a cluster on loopback.
        workers: The processes of a local cluster; by default one for each core.

    Examples:
        >>> from metricclust.distributed import connect
        >>> with connect("local", 1) as client:
        ...     mc.cluster(["color", "colour"], "edit", height=1, client=client).n_clusters
        1
    """
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError:
        raise InputError('a scheduler needs the extra "dask": pip install ".[dask]"') from None
    with ExitStack() as stack:
        target: Any = address
        if address == "local":
            target = stack.enter_context(
                LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    host="127.0.0.1",
                    silence_logs=logging.CRITICAL,  # A task's error reaches the user anyway.
                    dashboard_address=None,
                    # Without this the scheduler's status pages listen on every interface.
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
                )
            )
        try:
            client = Client(target, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            yield stack.enter_context(client)
        except KilledWorker:
            raise InputError(
                "one task ended every worker that ran it; the workers may need more memory"
            ) from None


def threads(client: Any) -> dict[str, int]:
    """How many tasks each worker runs at once. With no worker, a job would wait for ever."""
    while not (found := client.nthreads()):
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError("the Dask scheduler has had no worker for a minute") from None
    return dict(found)


@attrs.define(slots=False)
class OnCluster:
    """An ordered `map` on a cluster. A function, with all that it holds, is sent once."""

    client: Any
    _sent: dict[int, tuple[Any, Any]] = attrs.Factory(dict)

    @cached_property
    def _threads(self) -> dict[str, int]:
        return threads(self.client)

    @property
    def workers(self) -> int:
        return sum(self._threads.values())

    @cached_property
    def _turns(self) -> Iterator[list[str]]:
        """Left to itself, Dask keeps tasks on the worker that unpacked their function."""
        return cycle([[address] for address, n in self._threads.items() for _ in range(n)])

    def __call__(self, function: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator[Any]:
        if id(function) not in self._sent:
            # As a task, not scattered data: the scheduler can then replace a lost worker's copy.
            # Tied to a worker, it would wait for ever once all of them had been restarted.
            sent = self._submit(_unpack, dumps(function))
            self._sent = dict(list(self._sent.items())[-1:]) | {id(function): (function, sent)}
        sent, blocks, size = self._sent[id(function)][1], iter(blocks), 1
        groups = iter(lambda: list(islice(blocks, size)), [])
        # Pickled here, or Dask would search each block for futures and tasks to run.
        tasks = in_order(
            lambda group: _Watched(self._submit(_call, sent, dumps(group), on=next(self._turns))),
            groups,
            4 * self.workers,
        )
        for results, seconds in tasks:
            # A task costs Dask some milliseconds, so quick blocks travel together.
            size = max(1, min(size + 1, int(_TASK_SECONDS * len(results) / max(seconds, 1e-6))))
            yield from results

    def _submit(
        self, task: Callable[..., Any], *arguments: Any, on: list[str] | None = None
    ) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            place = {"workers": on, "allow_other_workers": on is not None}
            key = f"metricclust-{secrets.token_hex()}"
            return self.client.submit(task, *arguments, key=key, **place)


@attrs.frozen
class _Watched:
    """A future that gives up once the cluster has lost all its workers for good."""

    future: Any

    def result(self) -> Any:
        while True:
            try:
                return self.future.result(timeout=_PATIENCE_SECONDS)
            except TimeoutError:
                if self.future.status == "error":  # It is the task's own.
                    raise
                threads(self.future.client)

    def cancel(self) -> None:
        self.future.cancel()


def _unpack(pickled: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(pickled)


def _call(function: Callable[[Any], Any], blocks: bytes) -> tuple[list[Any], float]:
    start = time.perf_counter()
    try:
        return list(map(function, _unpack(blocks))), time.perf_counter() - start
    except MetricError as error:
        try:
            _unpack(dumps(error.__cause__))
        except Exception:  # Dask would lose the whole error. Its message still names the cause.
            error.__cause__ = error.__context__ = None
        raise
