"""A user's metric from its name, `module:function` or `path/file.py:function`."""

import os
import sys
from contextlib import suppress
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from metricclust._core.errors import InputError
from metricclust.metrics import custom, resolve
from metricclust.metrics.protocol import Metric, with_cache


class Loaded(NamedTuple):
    metric: Metric
    #: The files of its code, which no output may replace.
    sources: list[str]


def load(spec: str, triangle: bool = False, cache: str | None = None) -> Loaded:
    """`triangle` declares the inequality for a plain function."""
    found, sources = _import(spec)
    if not callable(found):
        raise InputError(f"the metric {spec} is not a function, but a {type(found).__name__}")
    function = getattr(found, "function", found)
    if not isinstance(function, Metric) and getattr(function, "__name__", "<lambda>") == "<lambda>":
        with suppress(AttributeError):  # A saved model knows it by this name.
            function.__name__ = spec.rpartition(":")[2]
    if not isinstance(found, Metric) and not (
        isinstance(found, type) and issubclass(found, Metric)
    ):
        return Loaded(custom.metric(found, triangle=triangle, cache=cache), sources)
    if triangle and not found.triangle:
        raise InputError(f"{spec} is a Metric: declare the triangle inequality in its code")
    metric = resolve(found)
    return Loaded(with_cache(metric, os.path.abspath(cache)) if cache else metric, sources)


def _import(spec: str) -> tuple[Any, list[str]]:
    where, _, name = spec.rpartition(":")
    path = Path(where)
    folder, module = (path.parent, path.stem) if path.suffix == ".py" else (Path(), where)
    home, before = os.path.abspath(folder), set(sys.modules) - {module}
    sys.path.insert(0, home)
    try:
        loaded = import_module(module)
        if Path(loaded.__file__ or "").parent == Path(home):
            cloudpickle.register_pickle_by_value(loaded)  # Other machines have no such file.
        files = (getattr(sys.modules[new], "__file__", None) for new in set(sys.modules) - before)
        return reduce(getattr, name.split("."), loaded), list(filter(None, files))
    except Exception as error:
        raise InputError(
            f"cannot load the metric {spec}: {type(error).__name__}: {error}"
        ) from error
    finally:
        # Worker processes import it again. At the end of the path, the folder hides no library.
        sys.path.remove(home)
        sys.path.append(home)
