"""A user's numba function inside our loops. It gets each item as a number or as an array.

numba compiles a loop once for each function that is passed to it, and links the function in.
"""

import math
import time
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted
from xxhash import xxh3_64_intdigest

from metricclust._core.errors import ItemError, MetricError, show
from metricclust._core.items import Row, is_missing
from metricclust._core.jit import uncached
from metricclust._core.keys import is_key, key_bytes
from metricclust._core.wording import argument
from metricclust.metrics.protocol import Metric, Space, failure

_TASK_SECONDS = 0.1
_FROM_PYTHON = "To pass the items as they are, call it from Python: lambda a, b: {}(a, b)"


def is_compiled(function: Any) -> bool:
    """In object mode, numba's code still works on Python's objects."""
    return is_jitted(function) and not function.targetoptions.get("forceobj")


class CompiledSpace(Space):
    batched = compiled = True

    def __init__(self, metric: Metric, keys: Sequence[Any], function: Any) -> None:
        super().__init__(metric, keys)
        self.function = function
        self.values, self.starts = _pack(keys, function.__name__)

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
        ends = np.array(left, np.int32), np.array(right, np.int32)
        values = self._checked_values
        numbers, arrays = (values, None) if self.starts is None else (None, (values, self.starts))
        try:
            _measure(self.function, numbers, arrays, *ends, crossed, out, at)
        except Exception as error:
            raise failure(self.keys[at[0]], self.keys[at[1]], error) from error
        return out

    @cached_property
    def _checked_values(self) -> np.ndarray:
        """The values, once the function has been compiled for them."""
        function, values = self.function, self.values.view()
        # A function that changed its arguments would change the items. One with a signature is
        # compiled already, and as a rule for arrays that can be written.
        values.flags.writeable = not function._can_compile
        kind = numba.typeof(values[0] if self.starts is None else values)
        try:
            found = function.typingctx.resolve_function_type(
                numba.typeof(function), (kind, kind), {}
            )
        except Exception as error:
            raise self._refusal(kind, f"{type(error).__name__}: {error}") from error
        if found is None:
            raise self._refusal(kind, f"its signature is {function.nopython_signatures[0]}")
        result = found.return_type
        result = result.type if isinstance(result, types.Optional) else result
        if not isinstance(result, types.Integer | types.Float | types.Boolean):
            raise self._refusal(kind, f"it returns {result}, which is not a number")
        if _compares_codes_with_text(function.overloads[tuple(found.args)]):
            problem = 'it compares a code with text, and they are never equal; write ord("x")'
            raise self._refusal(kind, problem)
        return values

    def _refusal(self, kind: Any, problem: str) -> MetricError:
        name = self.function.__name__
        return MetricError(
            f"numba cannot compile {name} for items such as {show(self.keys[0])}, which it gets as "
            f"{kind}. {_FROM_PYTHON.format(name)}. The cause: {problem}"
        )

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
        return {name: value for name, value in vars(self).items() if name != "_checked_values"}


def _compares_codes_with_text(compiled: Any) -> bool:
    """numba accepts `a[i] == "N"`. A function from its cache on disk no longer tells."""
    calls = getattr(compiled.type_annotation, "calltypes", {}).values()
    return any(
        isinstance(call.return_type, types.Boolean)
        and any(isinstance(kind, types.Integer) for kind in call.args)
        and any(isinstance(kind, types.UnicodeType | types.StringLiteral) for kind in call.args)
        for call in filter(None, calls)
    )


def _pack(keys: Sequence[Any], name: str) -> tuple[np.ndarray, np.ndarray | None]:
    """The items end to end, and where each starts; None for items that are numbers."""
    kinds = set(map(type, keys))
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        values, starts = np.array(keys), None
    else:
        values = _joined(keys, kinds, name)
        starts = np.cumsum([0, *map(len, keys)])
    if values.dtype == object:  # Decimals, fractions, and integers of over 64 bits.
        values = values.astype(np.float64)
    return values.astype(np.float32 if values.dtype == np.float16 else values.dtype), starts


def _joined(keys: Sequence[Any], kinds: set[type], name: str) -> np.ndarray:
    # Codes are signed, so that a difference does not wrap round.
    if all(issubclass(kind, str) for kind in kinds):
        return np.frombuffer("".join(keys).encode("utf-32-le", "surrogatepass"), "<i4")
    if kinds == {bytes}:
        return np.frombuffer(b"".join(keys), np.uint8).astype(np.int32)
    for key in keys:
        if not isinstance(key, tuple | list | np.ndarray) or getattr(key, "ndim", 1) < 1:
            wanted = "all numbers, all strings, or all sequences"
            raise ItemError(key, f"cannot go to numba: the items must be {wanted}. {_from(name)}")
    if np.ndarray in kinds or isinstance(next(chain.from_iterable(keys), 0), tuple | list):
        arrays = [array for array in map(_array, keys) if len(array)]
        if all(array.dtype.kind in "biufc" for array in arrays):
            for array in arrays:
                if array.shape[1:] != arrays[0].shape[1:]:
                    shapes = f"{array.shape}, and another item {arrays[0].shape}"
                    raise ItemError(array, f"has the shape {shapes}; only their lengths may differ")
            return np.concatenate(arrays) if arrays else np.empty(0)
    elements = list(chain.from_iterable(keys))
    if all(issubclass(kind, Real | np.bool_) for kind in set(map(type, elements))):
        return np.array(elements)
    for key in keys:
        if not all(isinstance(token, str | bytes | tuple) and is_key(token) for token in key):
            wanted = "all numbers or all tokens, such as words"
            raise ItemError(key, f"cannot go to numba: its parts must be {wanted}. {_from(name)}")
    # A hash gives a token the same code in every batch and process.
    codes = {token: xxh3_64_intdigest(key_bytes(token)) >> 1 for token in set(elements)}
    return np.fromiter(map(codes.__getitem__, elements), np.int64, len(elements))


def _from(name: str) -> str:
    return _FROM_PYTHON.format(name)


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
            numbers.append(math.nan if missing else cell if type(cell) is int else float(cell))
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
