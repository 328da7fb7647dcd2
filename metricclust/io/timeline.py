"""The times of a log, noted while it is counted, so that its summary needs no second pass."""

import numpy as np

from metricclust._core.iso import leading_seconds
from metricclust.io.activity import Activity
from metricclust.io.clock import Clock
from metricclust.io.inputs import Input
from metricclust.io.periods import Ticks
from metricclust.io.selection import Batch
from metricclust.metrics.protocol import Metric

# Nobody may ask for the times, so only so many stamps that must be searched for are read, and
# then one row in ten.
_SEARCHED, _SHARE = 2000, 0.1


class Timeline:
    """The activity of each example. It gives up where stamps are slow to read, or mean nothing
    without the rest of their file."""

    def __init__(self, source: Input, metric: Metric) -> None:
        self._metric, self._formats = metric, source.reading.date_format or source.known.date_format
        timed = "time" in metric.views and not source.reading.time_column
        self._activity = Activity(0) if timed else None
        self._waiting: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._n_waiting, self._allowed = 0, float(_SEARCHED)
        #: Of the batches that were added here, unless it has given up.
        self.ticks = Ticks()

    @property
    def activity(self) -> Activity | None:
        if self._activity and self._waiting:
            self._activity.add(*map(np.concatenate, zip(*self._waiting, strict=True)))
        self._waiting, self._n_waiting = [], 0
        return self._activity

    def add(self, batch: Batch, examples: np.ndarray) -> None:
        if batch.chunk.clock:
            self._give_up()
        if self._activity is None or not len(examples):
            return
        self._activity.grow(int(examples.max()) + 1)
        self.ticks.add(seconds := self._seconds(batch))
        self._waiting.append((seconds, examples, batch.weights))
        self._n_waiting += len(examples)
        # Adding sorts all that is there already, so it waits for as many rows.
        if self._activity and self._n_waiting > self._activity.n_cells:
            self._activity = self.activity

    def absorb(self, other: Activity | None, examples: np.ndarray) -> None:
        """Add a later part, whose examples have these positions here."""
        if other is None:
            self._give_up()
        elif self._activity:
            self._activity.grow(int(examples.max(initial=-1)) + 1)
            self._activity.absorb(other, examples)

    def _seconds(self, batch: Batch) -> np.ndarray:
        seconds = self._metric.leading_times(batch.items)
        (rest,) = np.nonzero(np.isnan(seconds))
        stamps = [self._metric.stamp(batch.items[at]) for at in rest.tolist()]
        if set(map(type, stamps)) - {str}:
            self._give_up()
            return seconds
        seconds[rest] = leading_seconds(stamps)
        (unread,) = np.nonzero(np.isnan(seconds[rest]))
        distinct = list(dict.fromkeys(stamps := [stamps[at] for at in unread.tolist()]))
        self._allowed += _SHARE * len(seconds) - len(distinct)
        if self._allowed < 0:
            self._give_up()
        else:
            clock = Clock(self._formats, self._give_up, self._give_up)
            found = dict(zip(distinct, clock.seconds(distinct).tolist(), strict=True))
            seconds[rest[unread]] = list(map(found.__getitem__, stamps))
        return seconds

    def _give_up(self) -> tuple[()]:
        self._activity = None
        return ()
