"""`metricclust cluster`."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import metricclust as mc
from metricclust import storage
from metricclust._core.errors import InputError
from metricclust._core.text import plural
from metricclust.cli import console, results, settings, shards
from metricclust.cli.shards import Shards
from metricclust.io import destinations
from metricclust.io.counting import Counted
from metricclust.io.mapping import MappingFile
from metricclust.report import mapping, terminal
from metricclust.report.triage import Triage


def run(args: Namespace) -> None:
    metric = settings.metric(args)
    _check(args, metric)
    with settings.open_input(args, metric) as source, settings.runtime(args) as runtime:
        counted: Counted | Shards
        if shards.wanted(args):
            counted = Shards(args, source, metric, runtime)
        else:
            counted = Counted(source, metric, args.max_memory)
        results.check_times(args, source)
        result = mc.cluster(
            counted.examples,
            settings.weighted(metric, args, source),
            height=args.height,
            n_clusters=args.n_clusters,
            radius=args.radius,
            weights=counted.counts,
            min_size=args.min_size,
            weighted=not args.unweighted,
            order=args.order,
            max_leaders=args.max_leaders,
            max_memory=args.max_memory,
            **runtime,
        )
        if args.save:
            with storage.locked(args.save):
                result.save(args.save)
        if args.tree:
            destinations.write_text(args.tree, result.dendrogram.to_newick())
        spellings: dict[str, str] = {}
        triage = _second_pass(args, counted, result, spellings)
        results.publish(args, source, triage)
    if args.mapping:
        _extend(args.mapping, triage, spellings)
    _print(args, triage)


def _second_pass(
    args: Namespace, counted: Counted | Shards, result: mc.Clustering, spellings: dict[str, str]
) -> Triage:
    source, selection = counted.input, counted.input.selection
    # Otherwise the counts tell all that the rows would.
    by_row = bool(counted.folded or selection.show or selection.time or source.layout.timed)
    if not (by_row or args.output or args.mapping):
        triage = results.feed(args, source, result, None)
    elif isinstance(counted, Shards) and not shards.joined(args):
        triage = counted.feed(result, by_row)
    else:
        labelled = _labelled(args, counted, result, spellings)
        triage = results.feed(args, source, result, labelled, by_row)
    if not by_row:
        triage.unlabelled = counted.n_empty
        triage.add(counted.examples, result.labels, counted.counts)
    return triage


def _check(args: Namespace, metric: mc.Metric) -> None:
    if args.height is not None and args.n_clusters is not None:
        raise InputError("give --height or --n-clusters, not both: each fixes the other")
    if args.domains:
        settings.require(metric, "--domains", "dns", "dns-shape")
    if args.mapping and metric.name in ("log", "gower", "euclidean", "manhattan"):
        raise InputError(f"--mapping is for the spellings of names, not the metric {metric.name}")
    results.check(args, args.files, metric)
    shards.check(args)
    if args.mapping:
        MappingFile(args.mapping)  # A fault in it shows now, not after the work.


def _labelled(
    args: Namespace, counted: Counted | Shards, result: mc.Clustering, spellings: dict[str, str]
) -> Iterator[results.Labelled]:
    """For a mapping, this also notes the cells that differ from their items, as by a space."""
    for batch, examples in counted.replay("writing" if args.output else "summing up"):
        if args.mapping and len(columns := counted.input.columns) == 1:
            cells = batch.chunk.cells(columns[0]) or ()
            for row, item in zip(batch.rows.tolist(), batch.items, strict=True):
                if isinstance(cells[row], str) and cells[row] != item:
                    spellings[cells[row]] = item
        yield results.fitted(args, result, batch, examples)


def _extend(path: str, triage: Triage, spellings: dict[str, str]) -> None:
    file = MappingFile(path)  # Again, in case it was edited while the job ran.
    rows = mapping.extend(triage, file.settled())
    added = file.extend(rows | {typed: rows[item] for typed, item in spellings.items()})
    if file.rows:
        console.note(
            f"{path}: kept {plural(len(file.rows), 'row')}, and added {added:,} at the end"
        )


def _print(args: Namespace, triage: Triage) -> None:
    views = [terminal.rare] * args.rare + [terminal.domains] * args.domains
    for view in views:
        results.say(args, partial(view, triage, top=args.top), wanted=True)
    if not views:
        results.say(args, partial(terminal.summary, triage, args.sort, args.top))
