"""The metric `precomputed`, and the look-up that it becomes once it has its distances."""

import math
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.matrices import Matrix
from metricclust._core.wording import argument
from metricclust.metrics.capabilities import Supplied
from metricclust.metrics.options import PRECOMPUTED
from metricclust.metrics.precomputed import checks, dense, sparse
from metricclust.metrics.precomputed.given import interpret
from metricclust.metrics.protocol import Metric, require_open
from metricclust.metrics.space import Search, Space

_REPEATED = ("nearest", "farthest", "mean")
#: Past this many items, a matrix is rounded so that its working copy takes four bytes an entry,
_LARGE = 2000
#: if its shortest distance then keeps this many digits.
_FEWEST_DIGITS = 6
#: Below this power of ten, of 1 or of a largest distance under 1, floats hold only noise.
_NOISE = -13


def _number(_metric: Any, field: Any, value: Any) -> None:
    fine = isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf
    if value is not None and not fine:
        raise InputError(f"{argument(field.name)} is a finite number, 0 or more, not {show(value)}")


def _rule(_metric: Any, field: Any, value: Any) -> None:
    if value not in (None, *_REPEATED):
        rules = ", ".join(_REPEATED)
        raise InputError(f"{argument(field.name)} is one of {rules}, not {show(value)}")


@attrs.frozen(slots=False)
class Precomputed(Metric):
    """The input is the distances: a square or condensed matrix, a sparse one, a frame or a file.

    Args:
        absent: The distance of a pair that a sparse matrix or a table of pairs does not hold.
        similarity: The values are similarities, and this is that of equal items, such as 1 or 100.
        repeated: Where a pair's values differ, take the "nearest", the "farthest" or their "mean".

    Examples:
        >>> items = [[100, 98, 60], [98, 100, 61], [60, 61, 100]]
        >>> mc.cluster(items, mc.metrics.Precomputed(similarity=100), height=5).labels.tolist()
        [0, 0, 1]
    """

    absent: float | None = attrs.field(default=None, validator=_number)
    similarity: float | None = attrs.field(default=None, validator=_number, kw_only=True)
    repeated: str | None = attrs.field(default=None, validator=_rule, kw_only=True)

    name = "precomputed"
    takes = "distances"
    options = PRECOMPUTED
    closed = True

    def fold(self, items: Sequence[Any]) -> Sequence[Any]:
        require_open(self, "comparing items")
        return items

    def over(self, distances: Any, means: bool) -> Supplied:
        given = interpret(distances, self.repeated is not None)
        table: dense.Dense | sparse.Sparse
        horizon = math.inf
        if isinstance(given, Matrix):
            table = dense.checked(given, self.similarity, self.repeated)
        else:
            table = sparse.checked(given, self.similarity, self.repeated)
        names = range(table.size) if given.names is None else given.names
        if isinstance(table, sparse.Sparse) and table.n_absent:
            if self.absent is None and means:
                raise _lacking(table, names)
            if (absent := self.absent) is None:  # Any distance past the horizon can stand in.
                horizon, absent = table.largest, 2 * table.largest or 1
            whole = table.whole_numbers and absent % 1 == 0
            table = attrs.evolve(table, absent=float(absent), whole_numbers=whole)
        return Supplied(list(names), Lookup(table, names, horizon), given.names is not None)


def _magnitude(value: float) -> int:
    return math.floor(math.log10(min(value, 1e308)))


def _lacking(table: sparse.Sparse, names: Sequence[Any]) -> InputError:
    a, b = (show(names[at]) for at in table.first_absent())
    share = f"{table.n_absent:,} of the {math.comb(table.size, 2):,} pairs"
    example = checks.option("absent", max(float(f"{2 * table.largest:.1g}"), 1))
    return InputError(
        f"the distance is absent for {share}, first for {a} and {b}, and a mean needs them all. "
        f"Say what an absent pair counts, as in {example}, or use "
        f"{argument('linkage', 'single')} or {argument('linkage', 'complete')}"
    )


@attrs.frozen(eq=False, slots=False, repr=False)
class Lookup(Metric):
    """Its items are the names, or the positions, of the rows of its table."""

    table: dense.Dense | sparse.Sparse
    names: Sequence[Any]
    horizon: float

    name = "precomputed"
    closed = True

    def __repr__(self) -> str:
        return f"<precomputed distances of {len(self.names):,} items>"

    @cached_property
    def _rows(self) -> dict[Any, int]:
        return dict(zip(self.names, range(len(self.names)), strict=True))

    def rows(self, keys: Sequence[Any]) -> np.ndarray:
        try:
            return np.fromiter(map(self._rows.__getitem__, keys), np.int32, len(keys))
        except KeyError as error:
            raise InputError(f"the distances have no item {show(error.args[0])}") from None

    def distance(self, a: Any, b: Any) -> float:
        return float(self.table.pairs(self.rows([a]), self.rows([b]))[0])

    def space(self, keys: Sequence[Any]) -> Space:
        return _LookupSpace(self, keys)

    @property
    def bound(self) -> float:
        return max(self.table.largest, getattr(self.table, "absent", 0.0))

    @property
    def integer(self) -> bool:  # type: ignore[override]
        return self.table.whole_numbers and self.bound < 2**32

    @cached_property
    def resolution(self) -> float | None:  # type: ignore[override]
        """It goes by the shortest distance, since a sample may hold only the far ones."""
        if self.integer or not self.bound:
            return None
        unit = min(_magnitude(self.table.largest or self.bound), 0)
        short = _magnitude(self.table.shortest(10.0 ** (unit + _NOISE)) or self.bound)
        # These count decimal places.
        needed = _FEWEST_DIGITS - 1 - short
        in_4_bytes, in_8_bytes = (_magnitude(most / self.bound) for most in (2**32 - 1, 2**62))
        if (
            isinstance(self.table, dense.Dense)
            and len(self.names) > _LARGE
            and in_4_bytes >= needed
        ):
            places = in_4_bytes
        else:
            wanted = min(max(9, needed + 1), 12 - short, -_NOISE - unit)
            # If the needed places do not fit, the engine refuses the largest distance.
            places = max(min(wanted, in_8_bytes), min(needed, 9 - unit))
        return 10.0 ** (3 - min(places, 320))  # A quantum is a thousandth of the resolution.

    def notes(self) -> list[str]:
        if not (isinstance(self.table, sparse.Sparse) and self.table.n_absent):
            return []
        share = f"{self.table.n_absent:,} of {math.comb(self.table.size, 2):,}"
        counts = f"count {self.table.absent:g}" if self.horizon == math.inf else "are never near"
        return [f"Absent pairs ({share}) {counts}."]


class _LookupSpace(Space):
    batched = True

    def __init__(self, metric: Lookup, keys: Sequence[Any]) -> None:
        super().__init__(metric, keys)
        self._table, self._rows = metric.table, metric.rows(keys)
        self.bound, self.horizon = metric.bound, metric.horizon
        self.per_task = 500**2  # Larger blocks would only take more memory.

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._table.pairs(self._rows[left], self._rows[right])

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._table.block(self._rows[rows], self._rows[cols])

    def search(self, radius: float, rows: np.ndarray, cols: np.ndarray | None) -> Search | None:
        if isinstance(self._table, sparse.Sparse) and radius < self._table.absent:
            return sparse.ListedSearch(self._table, self._rows, radius, rows, cols)
        return None
