"""The one way this package compiles a loop."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, event

from metricclust._core.cache import attach, is_attached, is_cached

F = TypeVar("F", bound=Callable[..., Any])

#: A function that writes LLVM code. Kernels call it without its first argument.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic
#: Widens an integer inside a kernel, so that the function it goes to is compiled only once.
int64: Callable[[Any], int] = cast(Any, np.int64)

_njit: Callable[..., Any] = numba.njit  # Its stubs lack the options used here.

_ALWAYS_COMPILE: list[bool] = []
_spent: dict[Any, float] = defaultdict(float)


def kernel(function: F, **options: Any) -> F:
    """Compile without the GIL, for a thread pool: numba's own threads are not fork-safe."""
    compiled = _njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    attach(compiled, function)
    return cast(F, compiled)


def in_place(function: F) -> F:
    """A kernel that neither makes nor returns an array. It is spared reference counting, which
    would otherwise cost more than the work wherever a tuple of arrays is handed around."""
    return kernel(function, _nrt=False)


def uncached(function: F) -> F:
    """An `in_place` kernel that takes a user's function, and so is compiled in every process."""
    return cast(F, _njit(function, nogil=True, no_cfunc_wrapper=True, _nrt=False))


def helper(function: F) -> F:
    """An `in_place` function that kernels call, and that is cached as a part of them. Unlike a
    kernel, it is not compiled again for each constant that it is given."""
    options = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    return cast(F, extending.register_jitable(**options)(function))


def in_kernels(fast: Any) -> Callable[[F], F]:
    """Kernels call the intrinsic `fast` in place of this function, which interpreted ones call."""

    def register(plain: F) -> F:
        options: Any = {"forceinline": True, "_nrt": False}
        extending.overload(plain, jit_options=options)(lambda *args: lambda *args: fast(*args))
        return plain

    return register


@in_kernels(np.uint64)
def unsigned(index: int) -> int:
    """In a kernel, it spares the test for a negative index."""
    return index


def is_ready(compiled: Any) -> bool:
    """Whether a kernel is to be used for a job of any size."""
    return bool(_ALWAYS_COMPILE or compiled.overloads or is_cached(compiled))


def spared(compiled: Any, seconds: float, to_compile: float = 1) -> bool:
    """Whether to do without a kernel, at a cost of these seconds, so as not to compile it.

    That is so until the process has spent on such work what compiling would take. A kernel that is
    in the cache is always used.
    """
    if is_ready(compiled):
        return False
    _spent[compiled] += seconds
    return _spent[compiled] <= to_compile


def interpreted(compiled: Any) -> Any:
    return compiled.py_func


def or_interpreted(compiled: F, seconds: float, to_compile: float = 1) -> F:
    """The kernel or, if it is `spared`, its Python source."""
    return interpreted(compiled) if spared(compiled, seconds, to_compile) else compiled


@contextmanager
def always_compiling() -> Iterator[None]:
    """No kernel is spared in this block."""
    _ALWAYS_COMPILE.append(True)
    try:
        yield
    finally:
        _ALWAYS_COMPILE.pop()


@intrinsic
def popcount(_context: Any, word: Any) -> Any:
    """The set bits of an integer; LLVM picks the best instruction that this processor has."""
    return word(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_context: Any, word: Any) -> Any:
    """The position of the lowest set bit of an integer that is not 0."""

    def build(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, True))

    return word(word), build


@intrinsic
def _prefetch(_context: Any, array: Any, at: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        held = context.make_array(signature.args[0])(context, builder, args[0])
        stride, flag = builder.extract_value(held.strides, 0), ir.IntType(32)
        start = builder.bitcast(held.data, cgutils.voidptr_t)
        address = builder.gep(start, [builder.mul(args[1], stride)])
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # Read, keep close, data.
        return context.get_dummy_value()

    return numba.void(array, numba.int64), build


@in_kernels(_prefetch)
def prefetch(array: np.ndarray, at: Any) -> None:
    """Start fetching `array[at]` from memory. It is only a hint, so any index is safe."""


class _Announcer(event.Listener):
    """Tells a person at a terminal why the first run is slow."""

    said = False

    def on_start(self, started: event.Event) -> None:
        ours = is_attached(started.data["dispatcher"])
        if ours and not self.said and sys.stderr is not None and sys.stderr.isatty():
            self.said = True
            print("Compiling for this processor; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


_ANNOUNCER = _Announcer()
event.register("numba:compile", _ANNOUNCER)
