"""Bursts in a stream: the row at which a kind comes far more often than a model has it."""

import math

import attrs
import numpy as np

from metricclust._core.text import plural
from metricclust._core.texts import Coded, runs_of
from metricclust.engine.model.clusters import Clusters
from metricclust.report import rates
from metricclust.report.bursts import FACTOR
from metricclust.report.facts import unit
from metricclust.rows.labelled import LabelledBatch
from metricclust.times import periods
from metricclust.times.periods import Period

#: A burst has at least so many rows, and no more than the second number are held of one kind.
LEAST_ROWS, _MOST_ROWS = 50, 100_000
#: Rows come in bunches, so no rate is taken over fewer seconds, or fewer rows of other kinds.
_LEAST_SECONDS, _LEAST_OTHERS = 60, 20
#: A burst is sudden: its rows come within so many times that span.
_MOST_SPANS = 15
#: A stream has no end, so chance is allowed for as in so many tests.
_N_TESTS = 1_000_000


@attrs.define
class _Kind:
    """The latest rows of one cluster, by a clock on which the model has `size` in `length`."""

    size: int
    length: float
    least_span: float
    _latest: np.ndarray = attrs.Factory(lambda: np.empty(0))
    _is_bursting: bool = False

    @property
    def n_rows(self) -> int:
        usual = self.size / self.length * self.least_span
        return min(max(LEAST_ROWS, math.ceil(FACTOR * usual)), _MOST_ROWS)

    def starts(self, clock: np.ndarray) -> dict[int, float]:
        """The rows at which a burst starts, each with the span of its `n_rows`."""
        n, held = self.n_rows, np.append(self._latest, clock)
        self._latest = held[1 - n :]
        if not len(ends := np.arange(n - 1, len(held))):
            return {}
        # Rows may be out of order, so the first and the last need not tell the span.
        spans = np.ptp([held[ends - back] for back in np.linspace(0, n - 1, 8).astype(int)], axis=0)
        counted = spans + 1  # Both clocks may tick in whole steps.
        longest = min(n / FACTOR * self.length / self.size, _MOST_SPANS * self.least_span)
        scores = rates.surprise(n, n + self.size, counted / (counted + self.length))
        high = (counted <= longest) & (scores >= rates.threshold(_N_TESTS))
        # It lasts until the rate has halved, so that a rate near the limit is reported once.
        (decisive,) = np.nonzero(high | (counted > 2 * longest))
        states = np.append(self._is_bursting, high[decisive])
        self._is_bursting = bool(states[-1])
        first = len(clock) - len(ends)
        begun = decisive[states[1:] & ~states[:-1]].tolist()
        return {first + at: spans[at] for at in begun}


class Floods:
    """Gives, for each labelled batch, a sentence at each row where a burst starts.

    Rates are by time where both the model and the row have one. Otherwise a kind is measured
    against the rows of other kinds. A kind that was learned since counts as seen once.
    """

    def __init__(self, model: Clusters, period: Period | None) -> None:
        self._sizes = dict(zip(model.ids.tolist(), model.sizes.tolist(), strict=True))
        self._total, self._seconds = int(model.sizes.sum()), period.seconds if period else 0
        self._unit = f"{unit(model.metric)}s"
        self._kinds: dict[tuple[int, bool], _Kind] = {}
        self._n_rows, self._seen = 0, dict[int, int]()

    def __call__(self, found: LabelledBatch) -> Coded:
        seconds, codes, said = found.batch.seconds, np.full(len(found.labels), -1), list[str]()
        has_time = ~np.isnan(seconds) & bool(self._seconds)
        for label, rows in runs_of(found.labels):
            seen = self._seen.get(label, 0)
            self._seen[label] = seen + len(rows)
            others = self._n_rows + rows - seen - np.arange(len(rows))
            for timed, clock in (True, seconds[rows]), (False, others):
                own = has_time[rows] == timed
                if label >= 0 and own.any() and (kind := self._kind(label, timed)):
                    for at, span in kind.starts(clock[own]).items():
                        codes[rows[own][at]] = len(said)
                        said.append(self._in_words(kind, span, timed))
        self._n_rows += len(codes)
        return Coded(said, codes)

    def _kind(self, label: int, timed: bool) -> _Kind | None:
        size = self._sizes.get(label, 1)
        length = self._seconds if timed else self._total - size
        if length > 0 and (label, timed) not in self._kinds:
            least = _LEAST_SECONDS if timed else _LEAST_OTHERS
            self._kinds[label, timed] = _Kind(size, length, least)
        return self._kinds.get((label, timed))

    def _in_words(self, kind: _Kind, span: float, timed: bool) -> str:
        now, usual = map(_time if timed else _others, (span, kind.length))
        return f"{kind.n_rows:,} {self._unit} {now}; the model has {kind.size:,} {usual}"


def _time(seconds: float) -> str:
    return f"in {periods.in_words(max(seconds, 1))}"


def _others(n: float) -> str:
    return f"among {plural(int(n), 'other')}" if n else "in a row"
