"""Whether 01/02/03 has the day, the month or the year first. All dates of a column vote.

1. The order that fits most dates wins.
2. The year comes last, unless that puts times of day years apart which would otherwise be days.
3. Dots have the day first.
4. The rest is in doubt: slashes are read month first, and hyphens day first.
"""

import re
from collections.abc import Sequence

import attrs
import numpy as np

from metricclust.times.stamps import ORDERS, Stamps

_IN_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SHORTER = 20


def stated(formats: Sequence[str]) -> str | None:
    """The order in the first of these `strptime` formats that has one."""
    letters = ("".join(re.findall("%-?([dmyY])", form)).lower() for form in formats)
    return next((order for order in letters if order in ORDERS), None)


@attrs.define
class Votes:
    example: str = ""
    _fits: np.ndarray = attrs.Factory(lambda: np.zeros(len(ORDERS), np.int64))
    _first: np.ndarray = attrs.Factory(lambda: np.full(len(ORDERS), "NaT", "M8[us]"))
    _last: np.ndarray = attrs.Factory(lambda: np.full(len(ORDERS), "NaT", "M8[us]"))
    _has_clock: bool = False

    def add(self, stamps: Stamps) -> None:
        if not stamps.example:
            return
        self.example = self.example or stamps.example
        times = stamps.times[:, ~(stamps.times == stamps.times[0]).all(axis=0)]
        self._fits += (~np.isnat(times)).sum(axis=1)
        self._first = np.fmin.reduce(np.column_stack([self._first, times]), axis=1)
        self._last = np.fmax.reduce(np.column_stack([self._last, times]), axis=1)
        self._has_clock |= bool((times > times.astype("M8[D]")).any())

    @property
    def fitting(self) -> list[str]:
        """The orders that fit most dates."""
        return [order for order, n in zip(ORDERS, self._fits, strict=True) if n == self._fits.max()]

    @property
    def likely(self) -> list[str]:
        """One order or, in doubt, two with the more usual first."""
        fitting = self.fitting
        spans = dict(zip(ORDERS, self._last - self._first, strict=True))
        if "ymd" in fitting and all(
            self._has_clock and _SHORTER * spans["ymd"] < spans[other] for other in fitting[:-1]
        ):
            return ["ymd"]
        fitting = [order for order in fitting if order != "ymd"]
        return fitting[:1] if "." in self.example else fitting[:: -1 if "/" in self.example else 1]

    def remark(self, option: str) -> str | None:
        """Says what was assumed, if anything was."""
        if len(self.fitting) == 1 or not self._fits.any() or "." in self.example:
            return None
        return (
            f"Dates such as {self.example} were read {_IN_WORDS[self.likely[0]]}, as no stamp "
            f"settles it; {option} gives another order"
        )
