"""From options to the things that commands work with: a metric, an input, a place to run."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from numbers import Real
from pathlib import Path
from typing import Any

import attrs
import cloudpickle

import metricclust as mc
from metricclust import metrics
from metricclust._core.errors import InputError
from metricclust._core.items import Row, is_missing
from metricclust.io.cells import label
from metricclust.io.chunk import Reading, find
from metricclust.io.inputs import Input
from metricclust.io.selection import Selection, no_column


def metric(args: Namespace) -> Any:
    """The metric with its options, but for column weights: those wait for the columns."""
    chosen: Any = own_metric(args) or metrics.built_in(args.metric.lower())()
    options = {"masks": args.mask, "delimiters": args.delimiters}
    if any(options.values()):
        require(chosen, "--mask" if args.mask else "--delimiters", "log")
        chosen = attrs.evolve(chosen, **{name: value for name, value in options.items() if value})
    if args.column_weight:
        require(chosen, "--column-weight", "gower", "hamming")
    return chosen


def weighted(chosen: Any, args: Namespace, source: Input) -> Any:
    """The metric with the column weights, once the input has been read."""
    if not (args.column_weight and source.columns):
        return chosen
    weights = {}
    for name, weight in args.column_weight:
        column = find(name, source.columns)
        if column is None:
            raise no_column("--column-weight: what is compared", name, list(source.columns))
        weights[column] = weight
    return attrs.evolve(chosen, weights=weights)


def require(chosen: Any, option: str, *names: str) -> None:
    if chosen.name not in names:
        raise InputError(f"{option} needs the metric {' or '.join(names)}, not {chosen.name}")


def own_metric(args: Namespace) -> Any:
    """What `--metric module:function` names; None for a built-in metric's name."""
    declared = getattr(args, "triangle", False)
    if ":" not in (args.metric or ""):
        if declared:
            raise InputError("--triangle is for your own function: give --metric module:function")
        return None
    found = _load(args.metric)
    if isinstance(found, type) and issubclass(found, mc.Metric):
        found = found()
    if not callable(found):
        raise InputError(f"--metric {args.metric} is not a function, but a {type(found).__name__}")
    if not isinstance(found, mc.Metric):
        return mc.metric(found, triangle=True) if declared else metrics.resolve(found)
    if declared and not found.triangle:
        raise InputError(f"{args.metric} is a Metric: declare the triangle inequality in its code")
    return found


def _load(spec: str) -> Any:
    where, _, name = spec.rpartition(":")
    path = Path(where)
    folder, module = (path.parent, path.stem) if path.suffix == ".py" else (Path(), where)
    home = os.path.abspath(folder)
    sys.path.insert(0, home)
    try:
        loaded = import_module(module)
        if Path(loaded.__file__ or "").parent == Path(home):
            cloudpickle.register_pickle_by_value(loaded)  # Other machines have no such file.
        return reduce(getattr, name.split("."), loaded)
    except Exception as error:
        raise InputError(f"cannot load --metric {spec}: {type(error).__name__}: {error}") from error
    finally:
        # Worker processes import it again. At the end of the path, the folder hides no library.
        sys.path.remove(home)
        sys.path.append(home)


def load_model(args: Namespace) -> Any:
    model = mc.load(args.model, own_metric(args))
    if args.metric and ":" not in args.metric and args.metric.lower() != model.metric.name:
        raise InputError(f"{args.model} has the metric {model.metric.name}; leave --metric out")
    return model


def reading(args: Namespace, chosen: Any) -> Reading:
    if args.record_start:
        require(chosen, "--record-start", "log")
    names = ("format", "encoding", "separator", "header_row", "sheet", "record_start")
    return Reading(**{name: getattr(args, name) for name in names})


def selection(args: Namespace, chosen: Any, examples: Sequence[Any] = ()) -> Selection:
    """With `examples` of records, such as a model's, new rows get the same columns and types."""
    picked = Selection(
        metric=chosen.name,
        columns=tuple(args.column),
        ignore=tuple(args.ignore),
        weight=getattr(args, "weight_column", None),
        as_number=tuple(args.as_number),
        as_text=tuple(args.as_text),
        decimal=args.decimal,
        date_formats=tuple(args.date_format),
        show=tuple(dict.fromkeys(getattr(args, "show", ()))),
        time=getattr(args, "time_column", None),
    )
    return like(picked, examples)


def like(picked: Selection, examples: Sequence[Any]) -> Selection:
    if not examples or not isinstance(first := examples[0], Row | Mapping):
        return picked
    columns = first.columns if isinstance(first, Row) else tuple(first)
    if picked.columns and set(map(label, picked.columns)) != set(map(label, columns)):
        raise InputError(f"the columns to compare are {', '.join(columns)}; leave --column out")
    kinds: dict[str, list[str]] = {"as_number": [], "as_boolean": [], "as_text": []}
    for name in columns:
        cells = (row[name] if isinstance(row, Row) else row.get(name) for row in examples)
        known = (cell for cell in cells if not is_missing(cell) and not isinstance(cell, str))
        cell = next(known, "")
        kind = "as_boolean" if isinstance(cell, bool) else "as_number"
        kinds[kind if isinstance(cell, Real) else "as_text"].append(name)
    typed = {kind: tuple(names) for kind, names in kinds.items()}
    picked = attrs.evolve(picked, columns=columns, ignore=(), **typed)  # type: ignore[arg-type]
    return picked.dated_like(examples)


def open_input(
    args: Namespace, chosen: Any, examples: Sequence[Any] = (), follow: bool = False
) -> Input:
    return Input(args.files, reading(args, chosen), selection(args, chosen, examples), follow)


@contextmanager
def runtime(args: Namespace) -> Iterator[dict[str, Any]]:
    """The arguments that say where a job runs."""
    local = {"workers": args.workers, "progress": sys.stderr.isatty()}
    if getattr(args, "scheduler", None) is None:
        yield local
        return
    from metricclust.distributed import connect

    with connect(args.scheduler, None if args.workers == -1 else args.workers) as client:
        yield {**local, "client": client}
