"""Distances as whole numbers of quanta, so that sums are exact and ties stay ties."""

import math

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.jit import helper

#: The total weight of a job. With it, and `Scale.most`, a sum fits in 128 bits.
MAX_WEIGHT = 10**12

_FINE = 10**9
_LARGEST = 2**62
#: Below this, a float cannot hold the number of quanta in a distance of 1.
_SMALLEST = 1e-290
_RESOLUTION = "give mc.metric(..., resolution=) the least difference that matters"
#: Rounding can leave this much where the true distance is 0, as in the arc cosine of 1.
NOISE = 1e-7


def probes(n: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that tell how large distances are: those of five items, spread evenly."""
    items = np.linspace(0, n - 1, min(n, 5)).round().astype(np.int32)
    left, right = np.triu_indices(len(items), 1)
    return items[left], items[right]


def usual(values: np.ndarray) -> float:
    """The lower quartile, which an outlier does not move, of the distances that are not noise."""
    values = np.sort(values[values > NOISE * min(values.max(initial=0), 1)])
    return float(values[(len(values) - 1) // 4]) if len(values) else 0.0


@helper
def to_quanta(distance: float, per_unit: float) -> int:
    """`Scale.quantise`, for kernels."""
    return int(np.rint(np.float64(distance) * per_unit))


@attrs.frozen
class Scale:
    """`per_unit` quanta make a distance of 1. A metric of whole numbers needs no finer ones."""

    per_unit: float
    integer: bool = False
    most: int = _LARGEST

    @classmethod
    def choose(
        cls, typical: float, bound: float, weight: int, integer: bool, resolution: float | None
    ) -> "Scale":
        """A quantum of 1e-9, moved by powers of ten only for very small or large distances."""
        most = min(_LARGEST, 2**127 // max(weight, 1) ** 2)
        if 0 < (typical if resolution is None else resolution) < _SMALLEST:
            raise InputError(
                f"distances under {_SMALLEST:g} are too small to tell apart: multiply them all "
                "by one large number"
            )
        if integer or resolution is not None:
            # A power of ten must stay one, whatever the division rounds.
            return cls(1 if integer else float(f"{1000 / (resolution or 1):.15g}"), integer, most)
        magnitude = math.floor(math.log10(typical)) if typical > 0 else 0
        digits = min(max(9, 8 - magnitude), 12 - magnitude)
        if 0 < bound < math.inf:
            # An outlier may cost usual distances a few digits. Past that it is refused.
            fitting = math.floor(math.log10(most) - math.log10(bound))
            digits = min(digits, max(fitting, 6 - magnitude))
        return cls(10.0**digits, False, most)

    def require_fit(self, largest: float) -> None:
        if largest * self.per_unit > self.most:
            raise InputError(
                f"a distance of {largest:g} is too large beside the others: the most that sums "
                f"exactly is {self.most / self.per_unit:.3g}. Look for an extreme value among "
                f"the items. For your own distance, cap it or {_RESOLUTION}"
            )

    def quantise(self, distances: np.ndarray, dtype: type = np.int64) -> np.ndarray:
        self.require_fit(float(distances.max(initial=0)))
        if not self.integer:
            distances = distances * np.float64(self.per_unit)
            np.rint(distances, out=distances)
        return distances.astype(dtype, copy=False)

    def is_too_fine(self, height: float) -> bool:
        """At this height, rounding would decide the clusters."""
        return not self.integer and 0 < height * self.per_unit < 100

    def check(self, height: float) -> None:
        if self.is_too_fine(height):
            raise InputError(
                f"a height of {height:g} is too fine beside these distances, which are rounded to "
                f"{1 / self.per_unit:g}; use 0 or a greater one. "
                f"For your own distance, {_RESOLUTION}"
            )

    def limit(self, height: float) -> tuple[int, int]:
        """The largest mean that is within the height, in quanta, as a fraction.

        This is the one test of "within the height". It allows a quantum for rounding.
        """
        quanta = height * self.per_unit * (1 + 1e-15)
        if quanta >= _LARGEST:
            return _LARGEST, 1
        finer = _FINE if self.integer and quanta * _FINE < _LARGEST else 1
        return round(quanta * finer) + 1, finer

    def search_radius(self, height: float) -> float:
        """A search radius that covers every distance within the height."""
        above, below = self.limit(height)
        return above // below if self.integer else (above + 1) / self.per_unit

    def narrowest(self, bound: float) -> type:
        """The smallest type that holds every distance up to `bound`."""
        for dtype in (np.uint8, np.uint16, np.uint32):
            if bound * self.per_unit <= np.iinfo(dtype).max:
                return dtype
        return np.int64
