"""A user's numba function inside our loops. It gets each item as a number or as an array.

numba compiles a loop once for each function that is passed to it, and links the function in.
One that was written for strings or tuples, and would misread arrays, is called from Python.
"""

import math
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from metricclust._core.errors import ItemError, MetricError, show
from metricclust._core.items import Row, is_missing
from metricclust._core.jit import uncached
from metricclust._core.keys import is_key, key_bytes
from metricclust._core.wording import argument
from metricclust.metrics.custom.inference import judge
from metricclust.metrics.edit.packing import code_points
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space, failure

_TASK_SECONDS = 0.1
_FROM_PYTHON = "To pass the items as they are, call it from Python: lambda a, b: f(a, b)"


def is_compiled(function: Any) -> bool:
    """In object mode, numba's code still works on Python's objects."""
    return is_jitted(function) and not function.targetoptions.get("forceobj")


class CompiledSpace(Space):
    batched = compiled = True

    def __init__(self, metric: Metric, keys: Sequence[Any], function: Any) -> None:
        super().__init__(metric, keys)
        self.function = function

    def one(self, i: int, j: int) -> float:
        return float(self.pairs(np.array([i]), np.array([j]))[0])

    def pairs(self, left: np.ndarray, right: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._run(left, right, False)

    def block(self, rows: np.ndarray, cols: np.ndarray, cutoff: float = math.inf) -> np.ndarray:
        return self._run(rows, cols, True).reshape(len(rows), len(cols))

    def _run(self, left: np.ndarray, right: np.ndarray, crossed: bool) -> np.ndarray:
        out, at = np.empty(len(left) * (len(right) if crossed else 1)), np.zeros(2, np.int64)
        if not len(out):
            return out
        if self._packed is None:
            if crossed:
                left, right = np.repeat(left, len(right)), np.tile(right, len(left))
            return self.call_each(self.function, left, right)
        ends = np.array(left, np.int32), np.array(right, np.int32)
        values, starts = self._packed
        numbers, arrays = (values, None) if starts is None else (None, (values, starts))
        try:
            _measure(self.function, numbers, arrays, *ends, crossed, out, at)
        except Exception as error:
            raise failure(self.keys[at[0]], self.keys[at[1]], error) from error
        return out

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray | None] | None:
        """What `_pack` gives, or None if the function must have the items as they are."""
        function = self.function
        try:
            values, starts = _pack(self.keys)
        except ItemError:
            if self._takes_items():
                return None
            raise
        # A function that changed its arguments would change the items. One with a signature is
        # compiled already, and as a rule for arrays that can be written.
        values = values.copy()
        values.flags.writeable = not function._can_compile
        kind = numba.typeof(values[0] if starts is None else values)
        fault, ambiguous = judge(function, kind)
        if (fault or ambiguous) and self._takes_items():
            return None
        if fault:
            raise MetricError(
                f"numba cannot compile {function.__name__} for items such as {show(self.keys[0])}, "
                f"which it gets as {kind}. {_FROM_PYTHON}. The cause: {fault}"
            )
        return values, starts

    def _takes_items(self) -> bool:
        """Whether the items are strings or sequences, and the function compiles for them."""
        if not all(isinstance(key, str | bytes | tuple | list) for key in self.keys):
            return False
        try:
            kind = numba.typeof(max(self.keys, key=len))
        except (ValueError, numba.NumbaError):
            return False
        return judge(self.function, kind).fault is None

    @cached_property
    def per_task(self) -> float:  # type: ignore[override]
        """From the time of a few distances, as one may take a nanosecond or a second."""
        if len(self.keys) < 2:
            return math.inf
        ends = np.random.default_rng(0).integers(0, len(self.keys), (2, 1024))
        self.one(0, 0)  # It may compile.
        for count in (4, 64, 1024):
            started = time.perf_counter()
            self.pairs(*ends[:, :count])
            if (spent := time.perf_counter() - started) > 1e-3:
                break
        return _TASK_SECONDS * count / max(spent, 1e-6)

    def __getstate__(self) -> dict[str, Any]:
        """Another process compiles the function anew."""
        return {name: value for name, value in vars(self).items() if name != "_packed"}


def _pack(keys: Sequence[Any]) -> tuple[np.ndarray, np.ndarray | None]:
    """The items end to end, and where each starts; None for items that are numbers."""
    kinds = set(map(type, keys))
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        values, starts = _exact(keys, ([key] for key in keys)), None
    else:
        values = _joined(keys, kinds)
        starts = np.cumsum([0, *map(len, keys)])
    if values.dtype == object:  # Decimals and fractions.
        values = values.astype(np.float64)
    return values.astype(np.float32 if values.dtype == np.float16 else values.dtype), starts


def _joined(keys: Sequence[Any], kinds: set[type]) -> np.ndarray:
    # Codes are signed, so that a difference does not wrap round.
    if all(issubclass(kind, str) for kind in kinds):
        return code_points("".join(keys)).view("<i4")
    if kinds == {bytes}:
        return np.frombuffer(b"".join(keys), np.uint8).astype(np.int32)
    for key in keys:
        if not isinstance(key, tuple | list | np.ndarray) or getattr(key, "ndim", 1) < 1:
            wanted = "all numbers, all strings, or all sequences"
            raise ItemError(key, f"cannot go to numba: the items must be {wanted}. {_FROM_PYTHON}")
    if np.ndarray in kinds or isinstance(next(chain.from_iterable(keys), 0), tuple | list):
        arrays = [array for array in map(_array, keys) if len(array)]
        if all(array.dtype.kind in "biufc" for array in arrays):
            for array in arrays:
                if array.shape[1:] != arrays[0].shape[1:]:
                    shapes = f"{array.shape}, and another item {arrays[0].shape}"
                    raise ItemError(array, f"has the shape {shapes}; only their lengths may differ")
            joined = np.concatenate(arrays) if arrays else np.empty(0)
            if joined.dtype.kind != "f" or not (np.abs(joined) >= 2**53).any():
                return joined
            cells = [np.array(key, object).ravel().tolist() for key in keys]
            return _exact(list(chain.from_iterable(cells)), cells).reshape(joined.shape)
    elements = list(chain.from_iterable(keys))
    if all(issubclass(kind, Real | np.bool_) for kind in set(map(type, elements))):
        return _exact(elements, keys)
    for key in keys:
        if not all(isinstance(token, str | bytes | tuple) and is_key(token) for token in key):
            wanted = "all numbers or all tokens, such as words"
            raise ItemError(key, f"cannot go to numba: its parts must be {wanted}. {_FROM_PYTHON}")
    try:  # Codes keep the order of the tokens, on which a walk along two sorted sets relies.
        tokens = sorted(set(elements))
    except TypeError:
        tokens = sorted(set(elements), key=key_bytes)
    codes = {token: code for code, token in enumerate(tokens)}
    return np.fromiter(map(codes.__getitem__, elements), np.int64, len(elements))


def _exact(numbers: Sequence[Any], items: Iterable[Sequence[Any]]) -> np.ndarray:
    """The numbers of these items. NumPy would make floats of some sets of large integers."""
    values = np.array(numbers)
    if values.dtype.kind not in "fO" or not (np.abs(values) >= 2**53).any():
        return values
    if all(isinstance(each, Integral) for each in numbers):
        whole = list(map(int, numbers))
        ends = min(whole), max(whole)
        for kind in (np.int64, np.uint64):
            if all(end in range(np.iinfo(kind).min, np.iinfo(kind).max + 1) for end in ends):
                return np.array(whole, kind)
    for item in items:
        if any(
            isinstance(n, Integral) and (int(n).bit_length() > 1000 or float(n) != int(n))
            for n in item
        ):
            problem = "an array of floats would round its whole numbers"
            raise ItemError(item, f"cannot go to numba: {problem}. {_FROM_PYTHON}")
    return values


def _array(key: Any) -> np.ndarray:
    try:
        return np.asarray(key)
    except ValueError:  # Its parts differ in length.
        return np.array([None])


def as_numbers(row: Row) -> Row:
    """A table's row, whose cells a file of text gives as they were typed."""
    numbers = []
    for column, cell in zip(row.columns, row, strict=True):
        try:
            missing = is_missing(cell) or cell == ""
            number: Any = (
                math.nan if missing else cell if isinstance(cell, Integral) else float(cell)
            )
            is_long = (
                isinstance(cell, str) and abs(number) >= 2**53 and cell.strip("+- ").isdecimal()
            )
            numbers.append(int(cell) if is_long else number)
        except (TypeError, ValueError):
            advice = f"leave it out, or have it read with {argument('as_number', column)}"
            problem = f"has {show(cell)} in the column {column!r}, and numba needs a number"
            raise ItemError(row, f"{problem}; {advice}") from None
    return type(row)(numbers)


@uncached
def _measure(
    function: Any,
    numbers: np.ndarray | None,
    arrays: tuple[np.ndarray, np.ndarray] | None,
    left: np.ndarray,
    right: np.ndarray,
    crossed: bool,
    out: np.ndarray,
    at: np.ndarray,
) -> None:
    """Each of `left` with its partner in `right`, or with all. `at` has the pair in hand."""
    done = 0
    for k in range(len(left)):
        for other in range(0 if crossed else k, len(right) if crossed else k + 1):
            i, j = left[k], right[other]
            at[0], at[1] = i, j
            if numbers is not None:  # numba drops the branch of an argument that is None.
                out[done] = function(numbers[i], numbers[j])
            if arrays is not None:
                values, starts = arrays
                a, b = values[starts[i] : starts[i + 1]], values[starts[j] : starts[j + 1]]
                out[done] = function(a, b)
            done += 1
