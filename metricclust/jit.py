"""The one way this package compiles a loop."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba import extending
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

#: A function that writes LLVM code. Kernels call it without its first argument.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic


def kernel(function: F) -> F:
    """Compile without the GIL, for a thread pool: numba's own threads are not fork-safe."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Where no folder is writable, each process compiles anew.
        compiled.enable_caching()
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compile a function that only kernels call; it is cached as a part of them."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(F, numba.njit(error_model="numpy", **options)(function))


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


class _Announcer(event.Listener):
    """Tells a person at a terminal why the first run is slow."""

    said = False

    def on_start(self, started: event.Event) -> None:
        ours = str(started.data["dispatcher"].py_func.__module__).startswith("metricclust.")
        if ours and not self.said and sys.stderr is not None and sys.stderr.isatty():
            self.said = True
            print("Compiling for this processor; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
