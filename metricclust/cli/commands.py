"""The commands. Each turns its options into calls of the library."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import attrs

import metricclust as mc
from metricclust import pipeline, storage
from metricclust._core.errors import InputError
from metricclust._core.text import plural, safe
from metricclust._core.wording import command_line
from metricclust.cli import console
from metricclust.cli.options import DEFAULT_METRIC
from metricclust.distributed import connect
from metricclust.io import destinations, writers
from metricclust.io.files import Files
from metricclust.io.inputs import Input
from metricclust.io.options import Options
from metricclust.metrics.options import BUILT_IN_OPTIONS
from metricclust.metrics.protocol import require_view
from metricclust.report import changes, comparison_text, matches, terminal
from metricclust.watchlist import match_distinct


def run(args: Namespace) -> int:
    commands = {each.__name__: each for each in (cluster, predict, update, diff, match, check)}
    with command_line(), console.notes():
        return commands[args.command](args)


def cluster(args: Namespace) -> int:
    metric = _metric(args)
    if args.domains:
        require_view(metric, "domains", "--domains")
    files, outputs = _files_and_outputs(args, metric)
    views = [terminal.rare] * args.rare + [partial(terminal.domains, sort=args.sort)] * args.domains
    screen = console.Screen(outputs.paths.values(), asked=bool(views))
    names = ("height", "n_clusters", "radius", "min_size", "order", "max_leaders", "max_memory")
    settings = {name: getattr(args, name) for name in (*names, "refine")}
    with _resources(args) as where:
        result = mc.cluster(files, metric, weighted=not args.unweighted, **settings, **where)
        triage = pipeline.publish(
            result, outputs, views=screen.shown, values=bool(views), client=where.get("client")
        )
    for remark in () if screen.shown else sorted(triage.remarks):
        console.tell(remark)
    for view in views or [partial(terminal.summary, sort=args.sort)]:
        screen.show(partial(view, triage, top=args.top, width=screen.width, color=screen.color))
    return 0


def predict(args: Namespace) -> int:
    model = _model(args)
    files, _ = _files_and_outputs(args, model.metric, args.model)
    with _resources(args) as where:
        pipeline.label_stream(
            model, files, args.output, args.output_format, only_novel=args.novel, **where
        )
    return 0


def update(args: Namespace) -> int:
    os.stat(args.model)
    destinations.check({"the model": args.model}, [*args.files, *_sources(args)])
    with storage.locked(args.model):
        old = _model(args)
        files, outputs = _files_and_outputs(args, old.metric, args.model)
        with _resources(args) as where:
            model = old.update(files, max_memory=args.max_memory, **where)
            pipeline.publish(model, outputs, views=False, client=where.get("client"))
        screen, left_out = console.Screen(outputs.paths.values()), _left_out(model.labelled().input)
        summary = changes.summary(old, model, model.changes, left_out, args.top, screen.width)
        # Last, so that a job that failed can be run again without counting its rows twice.
        model.save(args.model)
    try:
        screen.show(lambda: summary)
    except OSError as error:  # The rows are in the model, so this is no failure.
        destinations.drop_output()
        if not isinstance(error, BrokenPipeError):
            with suppress(OSError):
                console.tell(f"the model is saved, but its changes could not be printed: {error}")
    return 0


def diff(args: Namespace) -> int:
    first, *others = args.files
    cut = args.at is not None or args.last is not None
    if not cut and len(args.files) != 2:
        raise InputError("name two files, BEFORE and AFTER, or cut the input with --at or --last")
    if args.files.count("-") > 1:
        raise InputError("standard input can be read only once")
    options, model = _given(args, Options), _own_model(args, first)
    metric = model.metric if model else _metric(args)
    _, outputs = _files_and_outputs(args, metric)
    before = model or mc.read(args.files if cut else first, **options)
    after = None if cut else mc.read(others, **options)
    settings = {name: getattr(args, name) for name in ("at", "last", "height", "radius")}
    with _resources(args) as where:
        found = mc.diff(before, after, metric, max_memory=args.max_memory, **settings, **where)
    screen = console.Screen(outputs.paths.values())
    try:
        if outputs.clusters:
            writers.write_table(outputs.clusters, outputs.output_format, found.table())
        if outputs.output:
            found.write(outputs.output, outputs.output_format)
        if outputs.report:
            found.report(outputs.report)
        screen.show(
            lambda: comparison_text.summary(found.view(args.top), screen.width, screen.color)
        )
    except BrokenPipeError:  # The exit status is the answer, whoever reads the rest.
        destinations.drop_output()
    return int(found.has(args.fail_on) if args.fail_on else bool(found))


def match(args: Namespace) -> int:
    metric = _metric(args)
    if args.watchlist == "-" and "-" in args.files:
        raise InputError("standard input can be read only once")
    args.output = args.output or ("-" if args.hits else None)
    files, outputs = _files_and_outputs(args, metric, args.watchlist)
    # The options about the layout of the files do not apply to the watchlist.
    shared = {name: getattr(args, name) for name in ("encoding", "decimal", "date_format")}
    watchlist = mc.read(args.watchlist, columns=args.watch_column, **shared)
    with _resources(args) as where:
        matched = match_distinct(watchlist, files, metric, args.within, **where)
    if args.output:
        pipeline.write_matches(matched, args.output, args.output_format, only_hits=args.hits)
    found, rows, n_entries = matched
    screen = console.Screen(outputs.paths.values())
    facts = found, rows.items, rows.weights, _left_out(rows.input), n_entries
    screen.show(partial(matches.summary, *facts, args.top, screen.width))
    return 0


def check(args: Namespace) -> int:
    files = mc.read(args.files, **_given(args, Options))
    found = mc.check_metric(_metric(args), files, max_distances=args.max_distances)
    print("\n".join(map(safe, str(found).split("\n"))))
    return 0 if found.ok else 1


def _left_out(source: Input | None) -> list[str]:
    empty = source and source.n_empty and f"Left out {plural(source.n_empty, 'empty row')}"
    return [f"{sentence}." for sentence in (empty, source and source.left_out()) if sentence]


def _given(args: Namespace, settings: type) -> dict[str, Any]:
    """The options that are fields of this class."""
    return {name: getattr(args, name) for name in attrs.fields_dict(settings) if name in args}


def _files_and_outputs(
    args: Namespace, metric: mc.Metric, *other_inputs: str
) -> tuple[Files, pipeline.Outputs]:
    files = mc.read(args.files, **_given(args, Options))
    outputs = pipeline.Outputs(**_given(args, pipeline.Outputs))
    outputs.check(files, [*other_inputs, *_sources(args)], metric)
    return files, outputs


def _sources(args: Namespace) -> list[str]:
    return args.own.sources if args.own else []


def _metric(args: Namespace) -> mc.Metric:
    metric = (
        args.own.metric if args.own else mc.metrics.resolve((args.metric or DEFAULT_METRIC).lower())
    )
    fields = {}
    for option in args.metric_options:
        if (value := getattr(args, option.flag)) is None:
            continue
        if option not in metric.options:
            owners = next(names for names, own in BUILT_IN_OPTIONS.items() if option in own)
            raise InputError(f"{option.flag} needs the metric {owners}, not {metric.name}")
        fields[option.field] = option.collect(value) if option.collect else value
    return metric.configured(**fields) if fields else metric


def _model(args: Namespace) -> mc.Clustering:
    return mc.load(args.model, args.own.metric if args.own else args.metric and args.metric.lower())


def _own_model(args: Namespace, path: str) -> mc.Clustering | None:
    """The model at this path, if it is one, for a command that can also do without."""
    if not storage.is_model(path):
        return None
    for option in args.metric_options:
        if getattr(args, option.flag) is not None:
            raise InputError(f"the model has its own settings; leave {option.flag} out")
    args.model = path
    return _model(args)


@contextmanager
def _resources(args: Namespace) -> Iterator[dict[str, Any]]:
    """The arguments that say where a job runs."""
    local = {"workers": args.workers, "progress": sys.stderr.isatty()}
    if getattr(args, "scheduler", None) is None:
        yield local
        return
    with connect(args.scheduler, None if args.workers == -1 else args.workers) as client:
        yield {**local, "client": client}
