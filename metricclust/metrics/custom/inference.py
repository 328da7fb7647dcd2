"""What the types that numba infers say about a user's function.

Much code for strings and tuples also compiles for arrays, and then means something else: `a + b`
adds instead of joining, and `"N" in a` is never true.
"""

import operator
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from inspect import isfunction
from typing import Any, NamedTuple

import numba
from numba import types
from numba.core import ir

_TEXT = types.UnicodeType | types.StringLiteral


class Verdict(NamedTuple):
    #: Why the function cannot take such items.
    fault: str | None
    #: Given strings or tuples in place of these arrays, it might answer otherwise.
    ambiguous: bool = False


@lru_cache(64)
def judge(function: Any, kind: Any) -> Verdict:
    """Compile the function for two items of a numba type."""
    try:
        found = function.typingctx.resolve_function_type(numba.typeof(function), (kind, kind), {})
    except Exception as error:
        return Verdict(f"{type(error).__name__}: {error}")
    if found is None:
        return Verdict(f"its signature is {function.nopython_signatures[0]}")
    result = found.return_type
    result = result.type if isinstance(result, types.Optional) else result
    if not isinstance(result, types.Integer | types.Float | types.Boolean):
        return Verdict(f"it returns {result}, which is not a number")
    calls = list(_calls(function, tuple(found.args), set()))
    if any(_compares_codes_with_text(*call) for call in calls):
        return Verdict('it compares a code with text, and they are never equal; write ord("x")')
    return Verdict(None, any(_is_ambiguous(*call) for call in calls))


def _calls(function: Any, args: tuple[Any, ...], seen: set[Any]) -> Iterator[tuple[Any, Any]]:
    """Each operation with its signature, in the function and in the numba functions it calls."""
    if (function, args) in seen or args not in function.overloads:
        return
    seen.add((function, args))
    typed = function.overloads[args].type_annotation
    if not hasattr(typed, "calltypes"):  # numba's cache on disk does not keep them.
        fresh = numba.jit(locals=function.locals, **function.targetoptions)(function.py_func)
        fresh.compile(args)
        typed = fresh.overloads[args].type_annotation
    for step, signature in typed.calltypes.items():
        if signature is None or isinstance(step, ir.Print):
            continue
        op = getattr(step, "op", None)  # A statement has none.
        if op in ("binop", "unary", "inplace_binop"):
            yield step.fn, signature
        elif op != "call":
            yield None, signature
        elif isinstance(callee := typed.typemap[step.func.name], types.Dispatcher):
            yield from _calls(callee.dispatcher, tuple(signature.args), seen)
        elif _is_own(plain := getattr(callee, "typing_key", None)):  # By `register_jitable`.
            with suppress(numba.NumbaError, TypeError):
                (helper := _jitted(plain)).compile(tuple(signature.args))
                yield from _calls(helper, tuple(signature.args), seen)
        else:
            yield plain, signature


_jitted: Any = lru_cache(64)(numba.njit)


def _is_own(function: Any) -> bool:
    libraries = {"numpy", "numba", *sys.stdlib_module_names}
    return isfunction(function) and str(function.__module__).partition(".")[0] not in libraries


def _element(kind: Any) -> Any:
    """Of a container, the type of what it holds."""
    return getattr(kind, "dtype", kind)


def _compares_codes_with_text(operation: Any, signature: Any) -> bool:
    kinds = list(map(_element, signature.args))
    return (
        operation in (operator.eq, operator.ne, operator.contains)
        and any(isinstance(kind, types.Integer) for kind in kinds)
        and any(isinstance(kind, _TEXT) for kind in kinds)
    )


def _is_ambiguous(operation: Any, signature: Any) -> bool:
    if operation in (bool, operator.not_, operator.contains, operator.add, operator.iadd):
        return all(isinstance(kind, types.Array) for kind in signature.args)
    if operation is ord or isinstance(signature.return_type, types.ExceptionInstance):
        return False
    return any(
        isinstance(_element(kind), _TEXT) for kind in (*signature.args, signature.return_type)
    )
