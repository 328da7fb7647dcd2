"""Times, peaks of memory, and agreement with the truth."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import IO, Any

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def timed(run: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def listening(run: Callable[[], Any]) -> tuple[Any, float, float]:
    """`timed`, and the longest that a signal had to wait."""
    # Python handles a timer's signal when it would handle Ctrl-C.
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    result = run()
    signal.setitimer(signal.ITIMER_REAL, 0)
    heard.append(time.perf_counter())
    return result, heard[-1] - heard[0], max(map(float.__sub__, heard[1:], heard))


def best_of_three(run: Callable[[], Any]) -> float:
    """Seconds. A run of over ten is not repeated."""
    times = [timed(run)[1]]
    while len(times) < 3 and times[0] < 10:
        times.append(timed(run)[1])
    return min(times)


def in_turns(turns: int, *runs: Callable[[], float]) -> list[float]:
    """The least seconds that each run reports. They take turns, as the machine's speed drifts."""
    return list(map(min, zip(*([run() for run in runs] for _ in range(turns)), strict=True)))


def peak_gigabytes() -> float:
    """The largest resident set of this process so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT / 2**30


def isolated(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Call in a new process; also its peak in GB. That starts at the caller's, so keep it small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result(), process.submit(
            peak_gigabytes
        ).result()


def command_line(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "metricclust", *map(str, arguments)]


def command(
    *arguments: object, statuses: Sequence[int] = (0,), stdin: IO[bytes] | None = None
) -> tuple[float, float]:
    """Run the command line. Seconds, and its peak in GB."""
    start = time.perf_counter()
    process = subprocess.Popen(command_line(*arguments), stdin=stdin, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise SystemExit(f"{process.args} failed")
    return time.perf_counter() - start, usage.ru_maxrss * _RSS_UNIT / 2**30


def first_run(*words: object) -> float:
    """The seconds of a program that finds no compiled loop in the cache."""
    with tempfile.TemporaryDirectory() as empty:
        run = partial(subprocess.run, env=os.environ | {"NUMBA_CACHE_DIR": empty})
        done, spent = timed(partial(run, list(map(str, words)), stdout=subprocess.DEVNULL))
    if done.returncode > 1:
        raise SystemExit(f"{words} failed")
    return spent


def importing_numba() -> float:
    return min(first_run(sys.executable, "-c", "import numba") for _ in range(3))


def pairwise(truth: Sequence[Any], labels: Sequence[Any]) -> tuple[float, float, float]:
    """Precision, recall and F1 over the pairs of rows that share a cluster."""
    true, found, both = (
        sum(n * (n - 1) for n in Counter(groups).values())
        for groups in (truth, labels, zip(truth, labels, strict=True))
    )
    return both / max(found, 1), both / true, 2 * both / (true + found)


def seconds(value: float) -> str:
    return f"{value:.2f}" if value < 10 else f"{value:,.1f}"
