"""Telling the user that a job of passes will be long."""

import math
import time

import numpy as np

from metricclust._core.wording import argument, note
from metricclust.engine.distances import Distances, measure_block

#: The share of the clusters that a pass leaves, for names; records take fewer passes.
_LEFT_BY_A_PASS = 0.45
#: Seconds for a pair in a sweep beside its distance, and for an entry of a list.
_PER_PAIR, _PER_ENTRY = 0.5e-9, 5e-8


def forecast(
    distances: Distances, leaves: np.ndarray, clusters: int, entries: int, height: float
) -> None:
    """Say how long the passes will take, if that is long, from the time of a few blocks."""
    n, side = len(leaves), min(math.isqrt(distances.task_size), len(leaves) // 2)
    sample = leaves[np.linspace(0, n - 1, 2 * side).astype(np.int32)]
    rows, cols = sample[::2].copy(), sample[1::2].copy()
    measure_block(distances.space, rows[:1] if distances.costly else rows, cols)  # It may compile.
    started = time.perf_counter()
    measure_block(distances.space, rows, cols)
    per_pair = (time.perf_counter() - started) / side**2 + _PER_PAIR
    distances.count += side * (side + (1 if distances.costly else side))
    one_pass = per_pair * n * n / (2 * distances.workers) + _PER_ENTRY * entries
    passes = 1 + math.ceil(max(math.log(math.sqrt(entries) / clusters, _LEFT_BY_A_PASS), 0))
    if (minutes := round(passes * one_pass / 60)) < 1:
        return
    radius = distances.typical / 10 if height == math.inf else height / 4
    radius = (
        max(math.floor(radius), 1) if distances.space.metric.integer else float(f"{radius:.2g}")
    )
    span = f"{minutes:,} min" if minutes < 120 else f"{minutes // 60:,} hours"
    note(
        f"linking {n:,} leaders exactly takes several passes over their pairs, roughly {span}; "
        f"{argument('radius', radius)} or more {argument('max_memory')} would shorten it"
    )
