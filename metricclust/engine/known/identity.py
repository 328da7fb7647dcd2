"""What a user's function is: its code, and the values that the code can see."""

import io
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property, partial
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from xxhash import xxh3_128_hexdigest

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class Identity(NamedTuple):
    #: A digest of its code, and of all the user's code that it names.
    code: str
    #: A digest of each global, attribute, default and bound argument, by the way to it.
    values: dict[str, str]


def identify(function: Any) -> Identity:
    codes, values, seen, pending = list[str](), dict[str, str](), {}, [("", function)]
    while pending:
        path, value = pending.pop()
        if id(value) in seen and callable(value):
            continue
        seen[id(value)] = value
        if isinstance(value, FunctionType) and (_is_own(value) or not path):
            codes += map(_spelled, _codes(value.__code__))
        elif isinstance(value, FunctionType | BuiltinFunctionType | type) and not _is_own(value):
            codes.append(f"{value.__module__}:{value.__qualname__}")
        elif not isinstance(value, ModuleType | type | partial | MethodType):
            codes += [getattr(value, "__qualname__", "")] * callable(value)
            values[path], held = ("", []) if _has_own_methods(value) else _pickled(value)
            pending += [(f"{path}[{at}]", each) for at, each in enumerate(held)]
        pending += [(f"{path}.{name}", part) for name, part in _parts(value)]
    return Identity(xxh3_128_hexdigest(ascii(codes).encode()), values)


def _is_own(value: Any) -> bool:
    """Whether a function, class or module is the user's, and no library's."""
    name = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    if name.partition(".")[0] in (*sys.builtin_module_names, "metricclust"):
        return False
    return not str(getattr(sys.modules.get(name), "__file__", "")).startswith(_LIBRARIES)


def _has_own_methods(value: Any) -> bool:
    return _is_own(type(value)) and hasattr(value, "__dict__")


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, partial):
        yield from {"": value.func, "args": value.args, **value.keywords}.items()
    elif isinstance(value, MethodType):
        yield from (("", value.__func__), ("self", value.__self__))
    elif isinstance(value, FunctionType):
        yield from _seen_by(value) if _is_own(value) or value.__closure__ else ()
    elif isinstance(value, type):
        for kind in filter(_is_own, value.__mro__):
            members = ((name, _unbound(it)) for name, it in vars(kind).items())
            yield from (it for it in members if callable(it[1]) or not it[0].endswith("__"))
    elif hasattr(value, "__wrapped__"):  # As numba and `functools.cache` leave it.
        yield "", value.__wrapped__
    elif _is_own(type(value)):
        yield "class", type(value)
        # Of other objects, such as the nodes of a graph, there may be no end, so each is one value.
        own = getattr(value, "__dict__", {}).items()
        yield from (
            (name, [it] if _has_own_methods(it) and not callable(it) else it) for name, it in own
        )


def _unbound(member: Any) -> Any:
    """The function of a class's property, or of its static or class method."""
    if isinstance(member, property):
        return member.fget
    if isinstance(member, cached_property):
        return member.func
    return getattr(member, "__func__", member)


def _seen_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    names = [name for code in _codes(function.__code__) for name in code.co_names]
    for name in filter(function.__globals__.__contains__, names if _is_own(function) else ()):
        yield name, (value := function.__globals__[name])
        if isinstance(value, ModuleType) and _is_own(value):
            yield from ((f"{name}.{it}", vars(value)[it]) for it in names if it in vars(value))
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        yield name, cell.cell_contents
    yield "defaults", (function.__defaults__, function.__kwdefaults__)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _spelled(code: CodeType) -> str:
    """Without its file and its lines, so that moving or commenting it changes nothing."""
    constants = [
        sorted(map(repr, each)) if isinstance(each, frozenset) else each
        for each in code.co_consts
        if not isinstance(each, CodeType)
    ]
    return repr((code.co_code, code.co_names, constants))


class _Pickler(pickle.Pickler):
    """A pickle has only the names of the user's code. This one sets the functions aside, and
    spells out the classes, whose objects may come and go, as in a memo."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.held: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if not (isinstance(value, FunctionType | type) and _is_own(value)):
            return NotImplemented
        if isinstance(value, FunctionType):
            self.held.append(value)
            return str, (value.__qualname__,)
        methods = (it.__code__ for _, it in _parts(value) if isinstance(it, FunctionType))
        return str, (ascii([_spelled(code) for method in methods for code in _codes(method)]),)


def _pickled(value: Any) -> tuple[str, list[Any]]:
    """A digest of a value, and the user's functions that it holds, at any depth."""
    pickler = _Pickler(file := io.BytesIO())
    try:
        pickler.dump(value)
    except Exception:  # Such as an open file.
        return type(value).__qualname__, pickler.held
    return xxh3_128_hexdigest(file.getvalue()), pickler.held
