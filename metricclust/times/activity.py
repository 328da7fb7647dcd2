"""When each cluster's rows happened: the first, the last, and counts in equal spans of time."""

from collections.abc import Iterator

import numpy as np

from metricclust._core.tally import numbered

MAX_BINS = 96
MINUTE, HOUR, DAY = 60, 3600, 86400


def span(seconds: int) -> str:
    """A bin's width in words: `second`, `15 minutes`."""
    units = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": 1}
    name, unit = next(pair for pair in units.items() if seconds >= pair[1])
    return name if seconds == unit else f"{seconds // unit:,} {name}s"


def widths() -> Iterator[int]:
    """Round spans in seconds. Each divides the next, so widening never splits a bin."""
    yield from (1, 5, 15, 30, MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE)
    yield from (HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR)
    yield from (DAY << doubling for doubling in range(40))


class Activity:
    """Times are seconds since 1970 and come in any order; the bins widen to hold them all."""

    def __init__(self, n_labels: int) -> None:
        self.first = np.full(n_labels, np.inf)
        self.last = np.full(n_labels, -np.inf)
        self.width = 1
        self._origin = self.n_bins = 0
        # Only the occupied cells, each as label * MAX_BINS + bin, in order.
        self._cells = self._counts = np.zeros(0, np.int64)

    @property
    def start(self) -> int:
        """When the first bin begins."""
        return self._origin * self.width

    def add(self, times: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        """Count rows; those whose time is NaN are skipped."""
        known = ~np.isnan(times)
        if not known.any():
            return
        times, labels, weights = times[known], labels[known], weights[known]
        np.minimum.at(self.first, labels, times)
        np.maximum.at(self.last, labels, times)
        self._bin(times, labels, weights)

    def absorb(self, other: "Activity") -> None:
        """Add the other's rows."""
        if other.n_bins:
            np.minimum(self.first, other.first, out=self.first)
            np.maximum(self.last, other.last, out=self.last)
            self._bin(*other._binned())

    def _binned(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        labels, bins = np.divmod(self._cells, MAX_BINS)
        return self.start + bins * self.width, labels, self._counts

    def _bin(self, *rows: np.ndarray) -> None:
        times, labels, weights = map(np.concatenate, zip(self._binned(), rows, strict=True))
        low, high = self.first.min(), self.last.max()
        self.width = next(width for width in widths() if high // width - low // width < MAX_BINS)
        self._origin = int(low // self.width)
        self.n_bins = int(high // self.width) - self._origin + 1
        bins = np.floor(times).astype(np.int64) // self.width - self._origin
        self._cells, cell_of = numbered(labels * MAX_BINS + bins)
        self._counts = np.bincount(cell_of, weights).astype(np.int64)

    def of(self, label: int) -> list[int]:
        """This cluster's rows in each bin."""
        low, high = self._cells.searchsorted([label * MAX_BINS, (label + 1) * MAX_BINS])
        counts = np.zeros(self.n_bins, np.int64)
        counts[self._cells[low:high] % MAX_BINS] = self._counts[low:high]
        return counts.tolist()

    def totals(self) -> np.ndarray:
        """By label, the rows that have a time."""
        n_labels = len(self.first)
        return np.bincount(self._cells // MAX_BINS % n_labels, self._counts, n_labels)

    def overall(self) -> list[int]:
        """All rows in each bin."""
        return np.bincount(self._cells % MAX_BINS, self._counts).astype(np.int64).tolist()
