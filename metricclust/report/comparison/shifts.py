"""The numbers within each cluster, and those whose distribution has moved.

Each place keeps a histogram on a logarithmic scale, so its memory does not grow with the rows.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np

from metricclust._core.tally import numbered
from metricclust._core.texts import Coded, Texts, expression
from metricclust.report import rates
from metricclust.report.units import NUMBER, SIZES

#: A number has shifted if it is so many times as large, for so much more of the rows.
_LARGE = ((rates.FACTOR, 0.25), (10, 0.1))
_PER_DOUBLING, _N_BINS = 8, 1024
#: Below so many times its last digit, a number is mostly rounding: 0 ms against 2 ms is no shift.
_ROUNDING = 3
#: A number is counting if it rises, or hardly moves, in this share of the steps from row to row.
_COUNTING = 0.85
_PERCENTILES = (50, 75, 90, 95, 25, 10)
_QUANTITY = expression(rf"^{NUMBER} ?(?P<unit>{'|'.join(SIZES)}|)(?:[ ,;)]|\.?\Z)")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_UNIT_AFTER = re.compile(rf" ?({'|'.join(SIZES)})(?![\w=:])")
_MEASURES = re.compile(
    r"took|latency|duration|elapsed|delay|lag|wait|rtt|size|bytes|length|depth|usage|load|retries"
    r"|ms|millis|secs?|seconds"
)
_LABELS = re.compile(
    r"[a-z]?id|port|seq|sequence|offset|index|line|number|no|version|code|status|level|epoch|ts"
    r"|timestamp|year|uptime|age|thread|process|child|worker"
)


@attrs.frozen
class Shift:
    #: The column or field, or the `<*>` with the word before it.
    name: str
    #: 50 is the median. Another is given where only a part of the rows has moved.
    percentile: int
    #: That percentile on each side, to within a tenth.
    before: float
    after: float
    unit: str
    #: Without a shift, so large a one would come with a probability of about exp(-score).
    score: float


class Histogram(NamedTuple):
    """The numbers of one cluster in one place."""

    #: By bin: the rows, and the sum of their numbers in seconds, in bytes or as written.
    rows: np.ndarray
    sums: np.ndarray
    #: The commonest.
    unit: str
    is_counting: bool

    def percentile(self, percent: float) -> float:
        at = np.cumsum(self.rows).searchsorted(self.rows.sum() * percent / 100)
        return float(self.sums[at] / self.rows[at])


class Numbers:
    """The numbers of one place, for all clusters. Negative ones are left out."""

    def __init__(self, n_labels: int) -> None:
        self._keys = np.empty(0, np.int64)
        self._rows: np.ndarray = np.empty(0)
        self._sums: np.ndarray = np.empty(0)
        self._units: dict[str, np.ndarray] = {}
        #: By label: the steps from one row to the next, and those that a counter would take.
        self._steps, self._counting_steps = np.zeros((2, n_labels))

    def add(self, labels: np.ndarray, cells: Coded, weights: np.ndarray) -> None:
        numbers, floors, units = _parsed(Texts.of(cells.values))
        (own,) = np.nonzero((numbers >= 0)[cells.codes])
        if not len(own):
            return
        labels, weights, codes = labels[own], weights[own], cells.codes[own]
        y = np.log2(np.maximum(numbers, floors)[codes]) * _PER_DOUBLING + _N_BINS // 2
        bins = np.clip(y, 0, _N_BINS - 1).astype(np.int64)
        self._keys, places = numbered(np.append(self._keys, labels.astype(int) * _N_BINS + bins))
        self._rows = np.bincount(places, np.append(self._rows, weights))
        self._sums = np.bincount(places, np.append(self._sums, weights * numbers[codes]))
        n_labels, order = len(self._steps), np.argsort(labels, kind="stable")
        steps = np.diff(labels[order]) == 0
        counting = (np.diff(numbers[codes[order]]) > 0) | (abs(np.diff(y[order])) < 1)
        self._steps += np.bincount(labels[order[1:]], steps, n_labels)
        self._counting_steps += np.bincount(labels[order[1:]], steps & counting, n_labels)
        for code, unit in enumerate(units.values):
            rows = np.bincount(labels, weights * (units.codes[codes] == code), n_labels)
            self._units[unit] = self._units.get(unit, 0) + rows

    def count(self, label: int) -> int:
        return int(sum(rows[label] for rows in self._units.values()))

    @property
    def n_bins(self) -> int:
        """Those that have rows."""
        return len(self._keys)

    def of(self, label: int) -> Histogram:
        own = slice(*self._keys.searchsorted([label * _N_BINS, (label + 1) * _N_BINS]))
        rows, sums = np.zeros((2, _N_BINS))
        bins = self._keys[own] % _N_BINS
        rows[bins], sums[bins] = self._rows[own], self._sums[own]
        counts = self._counting_steps[label] >= _COUNTING * self._steps[label]
        unit = max(sorted(self._units), key=lambda unit: self._units[unit][label])
        return Histogram(rows, sums, unit, bool(counts))


def _parsed(texts: Texts) -> tuple[np.ndarray, np.ndarray, Coded]:
    """Each text's number or NaN, the least that counts of one so written, and its unit."""
    parts = texts.groups(_QUANTITY)
    (found,) = np.nonzero(parts["number"].lengths())
    written, units = parts["number"].only(found).replace(",", ""), parts["unit"].coded()
    numbers, floors = np.full((2, len(texts)), np.nan)
    numbers[found] = np.array(written.tolist(), float)
    decimals = written.partition(".")[2].lengths()
    floors[found] = np.where(written.contains("e"), 1e-18, _ROUNDING * 0.1**decimals)
    sizes = np.array([SIZES.get(unit, 1) for unit in units.values])[units.codes]
    return numbers * sizes, floors * sizes, units


def shifted(name: str, following: str, was: Histogram, now: Histogram) -> Shift | None:
    """A large shift, however likely by chance. `following` is the text after the number."""
    after = _UNIT_AFTER.match(following)
    unit = was.unit or now.unit or (after[1] if after else "")
    score = max((*_rises(was.rows, now.rows), *_rises(now.rows, was.rows)), default=0)
    if not (score and _is_measure(name, unit, was, now)):
        return None
    pairs = {at: (was.percentile(at), now.percentile(at)) for at in _PERCENTILES}
    at = max(pairs, key=lambda at: min(max(pairs[at]) / (min(pairs[at]) or 1e-18), rates.FACTOR))
    size = SIZES.get(was.unit or now.unit, 1)
    return Shift(name, at, pairs[at][0] / size, pairs[at][1] / size, unit, score)


def _rises(low: np.ndarray, high: np.ndarray) -> Iterator[float]:
    """The surprise of each large rise: more rows of `high` are above a multiple of some number
    than rows of `low` are above that number."""
    n_low, n_high = low.sum(), high.sum()
    odds = n_high / (n_low + n_high)
    for factor, least in _LARGE:
        # The two numbers may lie at the near ends of their bins.
        step = round(np.log2(factor) * _PER_DOUBLING) - 1
        lows, highs = (n_low - low.cumsum())[:-step], (n_high - high.cumsum())[step:]
        if len(far := np.flatnonzero(highs / n_high - lows / n_low >= least)):
            above, highs = lows[far] + highs[far], highs[far]
            rest = rates.surprise(n_high - highs, n_low + n_high - above, odds)
            yield float((rates.surprise(highs, above, odds) + rest).max())


def _is_measure(name: str, unit: str, was: Histogram, now: Histogram) -> bool:
    """Ids and counters move on by themselves."""
    words = [word.lower() for word in _NAME_PART.findall(name)]
    if words and _LABELS.fullmatch(words[-1]):
        return False
    if unit or any(map(_MEASURES.fullmatch, words)):
        goes_on = 0.5 < now.percentile(1) / (was.percentile(99) or 1) < 2
        return not (was.is_counting and now.is_counting and goes_on)
    # Of a bare number, only that it scatters says that it measures something.
    return not was.is_counting and all(
        side.percentile(75) > 1.1 * side.percentile(25) and np.count_nonzero(side.rows) > 3
        for side in (was, now)
    )


def in_words(shift: Shift) -> str:
    """`took <*>: the median went from about 20 ms to 9,000 ms`."""
    before, after = (
        f"{float(f'{number:.2g}'):,.15g} {shift.unit}".rstrip()
        for number in (shift.before, shift.after)
    )
    which = "median" if shift.percentile == 50 else f"{shift.percentile}th percentile"
    return f"{shift.name}: the {which} went from about {before} to {after}"
