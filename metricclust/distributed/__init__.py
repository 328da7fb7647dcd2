"""Running on Dask. The engines stay as they are: Dask provides their `map`."""

import logging
import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import attrs

from metricclust.errors import InputError
from metricclust.parallel import dumps, in_order

_CONNECT_SECONDS = 4


@contextmanager
def connect(address: str, workers: int | None = None) -> Iterator[Any]:
    """A client of the scheduler at `address`; "local" starts a cluster on loopback."""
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


def threads(client: Any) -> int:
    """How many tasks the cluster runs at once. With no worker, a job would wait for ever."""
    if not client.nthreads():
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise InputError("the Dask scheduler has had no worker for a minute") from None
    return max(sum(client.nthreads().values()), 1)


@attrs.define
class OnCluster:
    """An ordered `map` on a cluster. A function, with all that it holds, is sent once."""

    client: Any
    _sent: dict[int, tuple[Any, Any]] = attrs.Factory(dict)
    _ahead: int = 0

    def __call__(self, function: Callable[[Any], Any], blocks: Iterable[Any]) -> Iterator[Any]:
        self._ahead = self._ahead or 4 * threads(self.client)
        if id(function) not in self._sent:
            # As a task, not scattered data: the scheduler can then replace a lost worker's copy.
            sent = self._submit(_unpack, dumps(function))
            self._sent = dict(list(self._sent.items())[-1:]) | {id(function): (function, sent)}
        sent = self._sent[id(function)][1]
        # Pickled here, or Dask would search each block for futures and tasks to run.
        return in_order(lambda block: self._submit(_call, sent, dumps(block)), blocks, self._ahead)

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(task, *arguments, key=f"metricclust-{secrets.token_hex()}")


def _unpack(pickled: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(pickled)


def _call(function: Callable[[Any], Any], block: bytes) -> Any:
    return function(_unpack(block))
