"""The commands. Each turns its options into calls of the library."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import attrs

import metricclust as mc
from metricclust import auto, storage
from metricclust._core.errors import InputError
from metricclust._core.text import plural, safe
from metricclust._core.wording import command_line
from metricclust.cli import console
from metricclust.cli import show as show_command
from metricclust.distributed import connect
from metricclust.io import destinations, writers
from metricclust.io.files import Files
from metricclust.io.options import Options
from metricclust.metrics.capabilities import HostNames, required
from metricclust.metrics.options import BUILT_IN_OPTIONS, configured
from metricclust.report import experiment, matches, terminal
from metricclust.report.terminal import changes
from metricclust.rows.inputs import Input
from metricclust.tasks import publish, watch
from metricclust.tasks.compare import with_truth
from metricclust.tasks.match import match_distinct
from metricclust.tasks.show import texts


def run(args: Namespace) -> int:
    commands = (cluster, predict, update, diff, show, match, hunt, pairs, check, compare, warm)
    with command_line(), console.notes():
        return next(each for each in commands if each.__name__ == args.command)(args)


def cluster(args: Namespace) -> int:
    outputs = _outputs(args, files := _files(args))
    chosen = _metric(args, files)
    if args.domains:
        required(chosen.metric, HostNames, "--domains")
    outputs.check_metric(chosen.metric)
    views = [terminal.rare] * args.rare + [partial(terminal.domains, sort=args.sort)] * args.domains
    files.ranked_by = (args.by,) if args.by else ()
    screen = console.Screen(outputs.paths.values(), asked=bool(views or args.by))
    with _resources(args) as where:
        result = publish.corrected(_clustered(args, files, chosen, where), outputs)
        facts = publish.publish(result, outputs, values=args.rare, client=where.get("client"))
    for remark in () if screen.shown else sorted(result.files.remarks):
        console.tell(remark)
    if not screen.shown and (left_out := result.files.left_out()):
        console.tell(left_out)
    look: dict[str, Any] = {"width": screen.width, "color": screen.color}
    for view in views:
        screen.show(partial(view, facts(), top=args.top, **look))
    if args.by:
        screen.show(
            lambda: "\n" * bool(views) + mc.rank(result, args.by, top=args.top).summary(**look)
        )
    elif screen.shown and not views:
        hint = "".join(
            show_command.hint(args, at, args.save) for at in facts().ranked(args.sort)[:1].tolist()
        )
        screen.show(lambda: terminal.summary(facts(), args.sort, args.top, **look) + hint)
    return 0


def predict(args: Namespace) -> int:
    model = _model(args)
    _outputs(args, files := _files(args), args.model).check_metric(model.metric)
    if args.learn:
        return _learn(args, model, files)
    if args.keep:
        raise InputError("--save needs --learn; to add all the rows to the model, use update")
    with _resources(args) as where:
        watch.label_stream(
            model,
            files,
            args.output,
            args.output_format,
            only_novel=args.novel,
            bursts=args.bursts,
            slots=args.slots,
            **where,
        )
    return 0


def _learn(args: Namespace, model: mc.Clustering, files: Files) -> int:
    if args.scheduler:
        raise InputError("--learn runs in one process; leave --scheduler out")
    path = args.model if args.keep is True else args.keep
    destinations.check({"--output": args.output, "--save": path}, [*args.files, *_sources(args)])
    if path:
        storage.require_replaceable(path)
    learner = mc.Learner(model, workers=args.workers)
    save = partial(learner.save, path, args.model) if path else None
    try:
        learner.watch(
            files,
            args.output,
            args.output_format,
            only_novel=args.novel,
            bursts=args.bursts,
            slots=args.slots,
            finish=save,
        )
    except BrokenPipeError:
        if not (save and files.shareable):
            raise
        destinations.drop_output()
        raise InputError(
            "the output's reader left, so the model has only the kinds up to there"
        ) from None
    return 0


def update(args: Namespace) -> int:
    os.stat(args.model)
    destinations.check({"the model": args.model}, [*args.files, *_sources(args)])
    with storage.locked(args.model):
        old, files = _model(args).redacting(args.redact), _files(args)
        (outputs := _outputs(args, files, args.model)).check_metric(old.metric)
        old = publish.corrected(old, outputs)
        with _resources(args) as where:
            model = old.update(files, max_memory=args.max_memory, **where)
            publish.publish(model, outputs, client=where.get("client"))
        screen, left_out = console.Screen(outputs.paths.values()), _left_out(model.files)
        both = old.clusters, model.clusters
        summary = changes.of_update(*both, model.changes, left_out, args.top, screen.width)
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
    if args.context is not None and not args.lines:
        raise InputError("--context needs --lines")
    if any(map(storage.is_model, others)):
        raise InputError("a model holds no rows, so it can only be BEFORE")
    options, model = _given(args, Options), _own_model(args, first)
    before = model or mc.read(args.files if cut else first, **options)
    after = None if cut else mc.read(others, **options)
    inputs = [each for each in (before, after) if isinstance(each, Files)]
    paths = [path for each in inputs for path in each.paths]
    outputs = _outputs(args, inputs[-1] if inputs else _files(args), *paths, first)
    metric = auto.Chosen(model.metric) if model else _metric(args, *inputs)
    settings = {name: getattr(args, name) for name in ("at", "last", "height", "radius", "redact")}
    settings["mapping"] = args.edits
    with _resources(args) as where:
        found = mc.diff(before, after, metric, max_memory=args.max_memory, **settings, **where)
    screen = console.Screen(outputs.paths.values(), asked=args.lines)
    try:
        if outputs.clusters:
            writers.write_table(outputs.clusters, outputs.output_format, found.table())
        if outputs.output:
            found.write(outputs.output, outputs.output_format)
        if outputs.report:
            found.report(outputs.report)
        if args.lines:
            lines = found.lines() if args.context is None else found.lines(args.context)
            for line in show_command.numbered(lines, len(inputs[-1].paths) > 1):
                print(line, file=screen.stream)
            screen.stream.flush()
            if not found.has("new"):
                console.tell("no line is new")
        elif screen.shown:
            view = found.view(args.top)
            hint = show_command.hint_for_changes(args, view, model)
            screen.show(lambda: changes.of_comparison(view, screen.width, screen.color) + hint)
    except BrokenPipeError:  # The exit status is the answer, whoever reads the rest.
        destinations.drop_output()
    return int(found.has(args.fail_on) if args.fail_on else bool(found))


def show(args: Namespace) -> int:
    if args.slots and args.context:
        raise InputError("give --slots or --context, not both")
    model = _own_model(args, args.files[0])
    if model and (args.height or args.n_clusters):
        raise InputError("the model has its own clusters; leave --height and --n-clusters out")
    if model and len(args.files) == 1 and sys.stdin.isatty():
        raise InputError("a model holds no lines: name a file, or - for standard input")
    files = mc.read((args.files[1:] or "-") if model else args.files, **_given(args, Options))
    with _resources(args) as where:
        result, rows = (
            model or _clustered(args, files, _metric(args, files), where),
            files if model else None,
        )
    result = result.corrected(args.edits) if args.edits else result
    screen = console.Screen([])
    if args.slots:
        found = mc.slots(result, rows, cluster=args.cluster, top=args.top)
        screen.show(partial(found.summary, screen.width, screen.color))
        return 0
    blocks: Iterable[str] = show_command.blocks(texts(result, rows, args.cluster))
    if args.context:
        lines = mc.show(result, rows, cluster=args.cluster, context=args.context)
        blocks = show_command.numbered(lines, len(files.paths) > 1)
    block, is_pipe = None, not files.shareable
    for block in blocks:
        print(block, flush=is_pipe)
    if block is None:
        console.tell(f"no line is in cluster {args.cluster}")
    return 0


def match(args: Namespace) -> int:
    if args.watchlist == "-" and "-" in args.files:
        raise InputError("standard input can be read only once")
    args.output = args.output or ("-" if args.hits else None)
    outputs = _outputs(args, files := _files(args), args.watchlist)
    # The options about the layout of the files do not apply to the watchlist.
    shared = {name: getattr(args, name) for name in ("encoding", "decimal", "date_format")}
    watchlist = mc.read(args.watchlist, columns=args.watch_column, **shared)
    metric, reason = _metric(args, watchlist)
    with _resources(args) as where:
        matched = match_distinct(watchlist, files, metric, args.within, only=args.reasons, **where)
    if args.output:
        publish.write_matches(matched, args.output, args.output_format, only_hits=args.hits)
    found, rows, n_entries, order = matched
    screen = console.Screen(outputs.paths.values())
    facts = (
        found,
        rows.items,
        rows.weights,
        [f"{reason}."] * bool(reason) + _left_out(rows.input),
        n_entries,
    )
    shown = matches.shown_values(rows, found)
    screen.show(partial(matches.summary, *facts, args.top, screen.width, order, shown))
    return 0


def hunt(args: Namespace) -> int:
    if args.watched == "-" and "-" in args.files:
        raise InputError("standard input can be read only once")
    outputs = _outputs(args, files := _files(args), *filter(None, [args.watched]))
    watchlist = args.watched and mc.read(args.watched, columns=args.watch_column)
    columns = {"clients": args.clients, "rcodes": args.rcodes}
    found = mc.hunt(files, watchlist=watchlist, progress=sys.stderr.isatty(), **columns)
    screen = console.Screen(outputs.paths.values())
    try:
        if outputs.report:
            found.report(outputs.report)
        if outputs.output:
            found.write(outputs.output, outputs.output_format)
        screen.show(partial(found.summary, args.top, width=screen.width, color=screen.color))
    except BrokenPipeError:  # The exit status is the answer, whoever reads the rest.
        destinations.drop_output()
    return int(bool(found))


def pairs(args: Namespace) -> int:
    outputs = _outputs(args, files := _files(args))
    metric, reason = _metric(args, files)
    with _resources(args) as where:
        found = mc.pairs(files, metric, args.within, **where)
        count = found.write(args.output, args.output_format)
    screen = console.Screen(outputs.paths.values())
    screen.show(lambda: f"{plural(count, 'pair')} within {found.within:g}\n{reason}".rstrip())
    return 0


def check(args: Namespace) -> int:
    metric, reason = _metric(args, files := _files(args))
    found = mc.check_metric(metric, files, max_distances=args.max_distances)
    print("\n".join(map(safe, f"{found}\n{reason}".rstrip().split("\n"))))
    return 0 if found.ok else 1


def compare(args: Namespace) -> int:
    outputs = _outputs(args, files := with_truth(_files(args), args.truth))
    if args.plot:
        experiment.figure_format(args.plot)
        destinations.check(outputs.paths | {"--plot": args.plot}, [*files.paths, *_sources(args)])
    names = ("height", "n_clusters", "truth", "shuffles", "order", "max_memory")
    settings = {name: getattr(args, name) for name in names}
    with _resources(args) as where:
        found = mc.compare(files, _metric(args, files), radii=args.radius, **settings, **where)
    if args.output:
        writers.write_table(args.output, args.output_format, found.table())
    if args.plot:
        found.plot(args.plot)
    screen = console.Screen(outputs.paths.values())
    screen.show(partial(found.summary, screen.width, screen.color))
    return 0


def warm(args: Namespace) -> int:
    names = mc.warm(args.metric or (), progress=sys.stderr.isatty())
    print(f"Compiled for {', '.join(names)}.")
    return 0


def _clustered(
    args: Namespace, files: Files, metric: auto.Chosen, where: dict[str, Any]
) -> mc.Clustering:
    names = ("height", "n_clusters", "radius", "min_size", "order", "max_leaders", "max_memory")
    settings = {name: getattr(args, name) for name in (*names, "linkage", "refine", "max_calls")}
    return mc.cluster(
        files,
        metric,
        weighted=not args.unweighted,
        redact=getattr(args, "redact", ()),
        **settings,
        **where,
    )


def _left_out(source: Input | None) -> list[str]:
    empty = source and source.n_empty and f"Left out {plural(source.n_empty, 'empty row')}"
    return [f"{sentence}." for sentence in (empty, source and source.left_out()) if sentence]


def _given(args: Namespace, settings: type) -> dict[str, Any]:
    """The options that are fields of this class."""
    return {name: getattr(args, name) for name in attrs.fields_dict(settings) if name in args}


def _files(args: Namespace) -> Files:
    return mc.read(args.files, **_given(args, Options))


def _outputs(args: Namespace, files: Files, *other_inputs: str) -> publish.Outputs:
    outputs = publish.Outputs(**_given(args, publish.Outputs))
    files.spools_cells = bool(
        outputs.output or outputs.mapping or outputs.report or files.options.id
    )
    outputs.check(files, [*other_inputs, *_sources(args)])
    return outputs


def _sources(args: Namespace) -> list[str]:
    """The files that are read in addition to the rows."""
    cache = [args.own.metric.cache_file] if args.own else []
    edits = getattr(args, "edits", None)
    return [*(args.own.sources if args.own else []), *filter(None, [args.allow, edits, *cache])]


def _metric(args: Namespace, *inputs: Files) -> auto.Chosen:
    height = getattr(args, "height", getattr(args, "within", None))
    given = auto.in_units(height, getattr(args, "radius", 0))
    metric, reason = auto.choose(args.own.metric if args.own else args.metric, *inputs, given=given)
    fields = {}
    for option in args.metric_options:
        if (value := getattr(args, option.flag)) is None:
            continue
        if option not in metric.options:
            owners = next(names for names, own in BUILT_IN_OPTIONS.items() if option in own)
            raise InputError(f"{option.flag} needs the metric {owners}, not {metric.name}")
        fields[option.field] = option.collect(value) if option.collect else value
    return auto.Chosen(configured(metric, **fields) if fields else metric, reason)


def _model(args: Namespace) -> mc.Clustering:
    return mc.load(args.model, args.own.metric if args.own else args.metric)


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
