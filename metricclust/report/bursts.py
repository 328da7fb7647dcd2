"""Bursts: short stretches of time in which a cluster has far more rows than in the rest."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import attrs
import numpy as np

from metricclust.engine.model.predict import NOVEL
from metricclust.report import rates
from metricclust.times.activity import Activity

#: A burst has at least this many rows, and this many times the rate of the remaining time.
LEAST_ROWS, FACTOR = 20, 10
#: In bins. A burst takes at most a quarter of the time.
_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16)
_AT_ONCE = 4096
#: The bins of a burst, and one on each side, are cut into so many cells to find its ends.
_CELLS = 240

#: A pass over the rows: batches of their seconds, labels and weights.
Pass = Callable[[], Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]]]


@attrs.frozen
class Burst:
    cluster: int
    #: Seconds since 1970: its first row, its last, and its first in the fullest bin.
    start: float
    end: float
    peak: float
    #: The cluster's rows within it, and at all other times.
    rows: int
    other_rows: int
    #: How many times the rate of the remaining time it has; None if that has no rows.
    factor: float | None
    #: At an even rate, so many rows would come with a probability of at most exp(-score).
    score: float


class _Window(NamedTuple):
    """The bins from `low` to before `high`, in which a cluster has a burst."""

    label: int
    low: int
    high: int
    score: float


def find(activity: Activity, rows: Pass) -> list[Burst]:
    """The strongest burst of each cluster that has one, the highest score first.

    Only the time in which there are any rows counts, so a pause of the whole input makes none.
    """
    is_on = np.array(activity.overall()) > 0
    windows = sorted(_windows(activity, np.flatnonzero(is_on)), key=lambda it: -it.score)
    cells = zip(windows, *_cells(activity, windows, rows), strict=True) if windows else ()
    return [_burst(activity, is_on, *each) for each in cells]


def _windows(activity: Activity, bins: np.ndarray) -> Iterable[_Window]:
    (labels,) = np.nonzero(activity.totals()[:NOVEL] >= LEAST_ROWS)
    least = rates.threshold(len(labels) * len(bins) * len(_WIDTHS))
    for at in range(0, len(labels), _AT_ONCE):
        some = labels[at : at + _AT_ONCE]
        counts = np.array([activity.of(label) for label in some.tolist()])[:, bins]
        scores, starts, widths = _strongest(counts)
        for row in np.flatnonzero(scores >= least).tolist():
            low, high = bins[starts[row]], bins[starts[row] + widths[row] - 1] + 1
            yield _Window(int(some[row]), int(low), int(high), float(scores[row]))


def _cells(activity: Activity, windows: list[_Window], rows: Pass) -> np.ndarray:
    """For each window and each of its cells: the rows, the first time and the last."""
    labels, lows, highs, _ = np.array(windows).T
    window_of = np.full(len(activity.first), -1)
    window_of[labels.astype(np.int64)] = np.arange(len(windows))
    n_bins = highs - lows + 2
    per_bin = _CELLS // n_bins
    found = np.full((3, len(windows) * _CELLS), np.nan)
    found[0] = 0
    for seconds, of_rows, weights in rows():
        (own,) = np.nonzero(window_of[of_rows] >= 0)
        at = window_of[of_rows[own]]
        place = (seconds[own] - activity.start) / activity.width - (lows[at] - 1)
        inside = (place >= 0) & (place < n_bins[at])
        own, cells = own[inside], (at * _CELLS + place * per_bin[at] // 1)[inside].astype(np.int64)
        np.add.at(found[0], cells, weights[own].astype(float))
        np.fmin.at(found[1], cells, seconds[own])
        np.fmax.at(found[2], cells, seconds[own])
    return found.reshape(3, len(windows), _CELLS)


def _burst(
    activity: Activity,
    is_on: np.ndarray,
    window: _Window,
    counts: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
) -> Burst:
    """The run of cells that is likeliest to have the window's rate rather than the usual one."""
    label, low, high, score = window
    per_bin, by_bin = _CELLS // (high - low + 2), np.array(activity.of(label))
    # The time of each cell, in bins.
    lengths = np.repeat(np.pad(is_on, 1)[low : high + 2], per_bin) / per_bin
    counts, total, within = counts[: len(lengths)], int(by_bin.sum()), by_bin[low:high].sum()
    start, stop = per_bin, len(lengths) - per_bin
    if total > within:
        rate = within / is_on[low:high].sum()
        usual = (total - within) / (is_on.sum() - is_on[low:high].sum())
        gains = np.append(0, np.cumsum(counts * np.log(rate / usual) - lengths * (rate - usual)))
        best = int((gains - np.minimum.accumulate(gains)).argmax())
        if counts[(first := int(gains[: best + 1].argmin())) : best].sum() >= LEAST_ROWS:
            start, stop = first, best
    own = start + np.flatnonzero(counts[start:stop])
    fullest = own[own // per_bin == np.bincount(own // per_bin, counts[own]).argmax()]
    rows, length = int(counts[own].sum()), lengths[own[0] : own[-1] + 1].sum()
    length = max(length, 1 / activity.width)
    others = total - rows
    return Burst(
        cluster=label,
        start=float(firsts[own[0]]),
        end=float(lasts[own[-1]]),
        peak=float(firsts[fullest[0]]),
        rows=rows,
        other_rows=others,
        factor=float(rows / length * (is_on.sum() - length) / others) if others else None,
        score=score,
    )


def _strongest(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of counts: the score, the start and the width of its best window."""
    n_rows, n_bins = counts.shape
    sums = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))
    best, (starts, widths) = np.zeros(n_rows), np.zeros((2, n_rows), np.int64)
    for width in (width for width in _WIDTHS if 4 * width <= n_bins):
        windows = sums[:, width:] - sums[:, :-width]
        rows, total = windows.max(axis=1), sums[:, -1]
        large = (rows >= LEAST_ROWS) & (rows / width >= FACTOR * (total - rows) / (n_bins - width))
        scores = np.where(large, rates.surprise(rows, total, width / n_bins), 0)
        better = scores > best
        best[better], starts[better] = scores[better], windows.argmax(axis=1)[better]
        widths[better] = width
    return best, starts, widths
