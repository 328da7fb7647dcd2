"""The cache of compiled kernels.

numba checks a cached kernel against its own file only, though helpers and constants from other
files are compiled into it. Here a cached kernel is named after all the source that it can reach.

This is the one module that uses private parts of numba. `tests/test_kernel_cache.py` fails if they
change.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from xxhash import xxh3_64

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from metricclust([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


class KernelCache(FunctionCache):
    """A cache that cannot be read or written costs time, and never the job."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        digest = _digest(Path(function.__code__.co_filename))
        # In the name, as numba writes the index first: after a failed write, a fresh index would
        # point at stale code.
        name = f"{self._impl.filename_base}.{digest}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, digest)
        self.index = Path(self.cache_path, f"{name}.nbi")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):  # Unpickling a damaged file can raise anything.
            # numba would first import all that compiling needs, which takes a fifth of a second.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def attach(compiled: Any, function: Callable[..., Any]) -> None:
    with suppress(RuntimeError, OSError):  # With no writable folder, each process compiles anew.
        compiled._cache = KernelCache(function)


def is_attached(compiled: Any) -> bool:
    return isinstance(getattr(compiled, "_cache", None), KernelCache)


def is_cached(compiled: Any) -> bool:
    """For some types of arguments."""
    return is_attached(compiled) and os.path.exists(compiled._cache.index)


@cache
def _digest(file: Path) -> str:
    """A hash of the file and of all that it imports from this package, however indirectly."""
    reached, waiting = set(), [file]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += _read(path)[1]
    return xxh3_64(b"".join(sorted(_read(path)[0] for path in reached))).hexdigest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    source = file.read_bytes()
    return xxh3_64(source).digest(), list(filter(Path.is_file, _imported(source)))


def _imported(source: bytes) -> Iterator[Path]:
    for module, names in _IMPORT.findall(source):
        place = _PACKAGE.joinpath(*module.decode().split("."))
        if place.is_dir():
            yield place / "__init__.py"
            yield from (place / f"{name}.py" for name in re.findall(r"\w+", names.decode()))
        else:
            yield place.with_suffix(".py")
