"""What linking costs: how long a job will take, and how long the lists of a pass should be."""

import math
import time

import numpy as np

from metricclust._core.wording import argument, note
from metricclust.engine.distances import Distances, measure_block
from metricclust.engine.known.table import n_pairs

#: The share of the clusters that a pass leaves, for names; records take fewer passes.
_LEFT_BY_A_PASS = 0.4
#: Seconds for a pair in a sweep, less its distance, and for all the work on an entry of a list.
_PER_PAIR, _PER_ENTRY = 0.5e-9, 1e-7
_FEW_ENTRIES = 20_000_000
_LONG = 60


def sweep_seconds(distances: Distances, leaves: np.ndarray) -> float:
    """The time for all pairs of these leaves, from that of one block."""
    n, side = len(leaves), min(math.isqrt(distances.task_size), len(leaves) // 2)
    sample = leaves[np.linspace(0, n - 1, 2 * side).astype(np.int32)]
    rows, cols, times = sample[::2].copy(), sample[1::2].copy(), []
    for _ in range(3):  # The first call may compile.
        started = time.perf_counter()
        distances.count += measure_block(distances.space, rows, cols)[1]
        times.append(time.perf_counter() - started)
    return (min(times) / side**2 + _PER_PAIR) * n * n / (2 * distances.workers)


def worthwhile_entries(sweep: float) -> int:
    """Longer lists than these would cost more than the sweeps that they save."""
    return max(int(sweep / _PER_ENTRY), _FEW_ENTRIES)


def passes_seconds(sweep: float, clusters: int, entries: int) -> float:
    passes = 1 + math.ceil(max(math.log(math.sqrt(entries) / clusters, _LEFT_BY_A_PASS), 0))
    return passes * (sweep + _PER_ENTRY * min(entries, worthwhile_entries(sweep)))


def announce_calls(distances: Distances, height: float, max_calls: int | None) -> None:
    """For a distance in Python, before its work starts."""
    n = distances.size
    if distances.space.batched or n < 2:
        return
    distances.pace()
    calls = min(n_pairs(n), max_calls or math.inf)
    if (seconds := calls * distances.seconds_per_call / distances.workers) < _LONG:
        return
    at_most = "up to " * bool(distances.prunes and height < math.inf)
    cost = f"{at_most}{calls:,} calls of the distance, roughly {_span(seconds)}"
    if max_calls is None:
        fewer = argument("max_calls", int(float(f"{max(calls / 25, min(10 * n, calls / 2)):.2g}")))
        note(f"{n:,} items take {cost}; {fewer} would give an approximate tree sooner")
    else:
        note(f"{n:,} items take {cost}")


def _span(seconds: float) -> str:
    minutes = round(seconds / 60)
    return f"{minutes:,} min" if minutes < 120 else f"{minutes // 60:,} hours"


def announce(distances: Distances, height: float, seconds: float, in_passes: bool = False) -> None:
    """Say how long linking will take, if that is long. Later stages then keep quiet."""
    if seconds < _LONG:
        return
    distances.on_estimate, span = None, _span(seconds)
    radius = distances.typical / 10 if height == math.inf else height / 4
    radius = (
        max(math.floor(radius), 1) if distances.space.metric.integer else float(f"{radius:.2g}")
    )
    job = f"linking {distances.size:,} leaders exactly"
    if in_passes:
        remedy = f"{argument('radius', radius)} or more {argument('max_memory')}"
        note(
            f"{job} takes several passes over their pairs, roughly {span}; "
            f"{remedy} would shorten it"
        )
    else:
        remedy = argument("radius", radius) + f" or {argument('max_calls')}" * distances.costly
        note(f"{job} takes roughly {span}; {remedy} would shorten it")
