"""The one way this package compiles a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile without the GIL, for a thread pool: numba's own threads are not fork-safe."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled.enable_caching()
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        pass
    return cast(F, compiled)


def helper(function: F) -> F:
    """Compile a function that only kernels call; it is cached as a part of them."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(F, numba.njit(error_model="numpy", **options)(function))


@intrinsic
def popcount(_context: Any, word: Any) -> Any:
    """The set bits of an integer; LLVM picks the best instruction that this processor has."""
    return word(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])
