"""Bursts: short stretches of time in which a cluster has far more rows than in the rest."""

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


@attrs.frozen
class Burst:
    cluster: int
    #: Seconds since 1970: its bounds, and the start of its fullest bin.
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


def find(activity: Activity) -> list[Burst]:
    """The strongest burst of each cluster that has one, the highest score first.

    Only the time in which there are any rows counts, so a pause of the whole input makes none.
    """
    bins = np.flatnonzero(np.array(activity.overall()))
    (labels,) = np.nonzero(activity.totals()[:NOVEL] >= LEAST_ROWS)
    least = rates.threshold(len(labels) * len(bins) * len(_WIDTHS))
    found = []
    for at in range(0, len(labels), _AT_ONCE):
        some = labels[at : at + _AT_ONCE]
        counts = np.array([activity.of(label) for label in some.tolist()])[:, bins]
        scores, starts, widths = _strongest(counts)
        for row in np.flatnonzero(scores >= least).tolist():
            label, window = int(some[row]), slice(starts[row], starts[row] + widths[row])
            own, times = counts[row, window], activity.start + bins[window] * activity.width
            rows, others = int(own.sum()), int(counts[row].sum() - own.sum())
            found.append(
                Burst(
                    cluster=label,
                    start=float(max(times[0], activity.first[label])),
                    end=float(min(times[-1] + activity.width, activity.last[label])),
                    peak=float(max(times[own.argmax()], activity.first[label])),
                    rows=rows,
                    other_rows=others,
                    factor=rows / len(own) * (len(bins) - len(own)) / others if others else None,
                    score=float(scores[row]),
                )
            )
    return sorted(found, key=lambda burst: -burst.score)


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
