"""The second pass: labelled batches go to `--output` and to the views."""

import math
import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.text import as_text
from metricclust.cli import console, settings
from metricclust.clustering import Clustering
from metricclust.io import destinations, rows, writers
from metricclust.io.counting import Census
from metricclust.io.inputs import Input
from metricclust.io.selection import Batch, Selection
from metricclust.report import page, table
from metricclust.report.triage import Triage

COLUMNS = {"cluster": int, "size": int, "representative": str, "distance": float, "pattern": str}
_FILES = ("output", "clusters", "tree", "report", "mapping", "save")


class Labelled(NamedTuple):
    batch: Batch
    labels: np.ndarray
    distances: np.ndarray


def fitted(args: Namespace, result: Clustering, batch: Batch, examples: np.ndarray) -> Labelled:
    """Labels for a batch whose items are these of the result's own."""
    distances = result.distances[examples] if args.output else np.empty(0)
    return Labelled(batch, result.labels[examples], distances)


def predicted(model: Clustering, batch: Batch, runtime: dict[str, Any]) -> Labelled:
    """Labels from a model, with the distances to the representatives as `cluster` gives them."""
    metric, census = model.metric, Census(model.metric)
    positions, items = census.add(batch), census.examples
    labels = model.predict(items, **runtime | {"progress": False})  # A bar would only flicker.
    distances = np.full(len(items), np.nan)
    if len(known := np.flatnonzero(labels >= 0)):
        ids, ends = np.unique(labels[known], return_inverse=True)
        both = model.representatives_of(ids) + [items[at] for at in known.tolist()]
        space = metric.space(metric.prepare(metric.fold(both)))
        starts = np.arange(len(ids), len(both), dtype=np.int32)
        distances[known] = space.pairs(starts, ends.astype(np.int32))
    return Labelled(batch, labels[positions], distances[positions])


def check(args: Namespace, inputs: Sequence[str], metric: Any = None) -> None:
    """Refuse, before any work, results that could not be given."""
    files = {f"--{name}": getattr(args, name, None) for name in _FILES}
    destinations.check(files, inputs)
    for path in filter(None, (files["--output"], files["--clusters"])):
        writers.format_of(path, args.output_format)
    if getattr(args, "sort", None) == "severity":
        settings.require(metric, "--sort severity", "log")


def check_times(args: Namespace, source: Input) -> None:
    timed = args.time_column or source.layout.timed or source.selection.metric == "log"
    if args.sort == "first-seen" and not timed:
        raise InputError("--sort first-seen needs times: name their column with --time-column")


def say(args: Namespace, view: Any, wanted: bool = False) -> None:
    """Print `view(width=, color=)`. It gives way to data on standard output: it then goes to
    standard error, if a person is there or `wanted` it."""
    piped = any(getattr(args, name, None) in ("-", "/dev/stdout") for name in _FILES)
    stream = sys.stderr if piped else sys.stdout
    if not piped or wanted or stream.isatty():
        print(view(**console.style(stream)), file=stream)


class Columns:
    """The added columns for labelled items. Each cluster is described once."""

    def __init__(self, result: Clustering) -> None:
        self.result = result
        # Indexed by label, so that noise and novel are the last two places.
        n_labels = int(result.ids.max(initial=-1)) + 3
        self._sizes, self._representatives, self._patterns = np.full((3, n_labels), None, object)
        self._sizes[result.ids] = result.sizes
        self._described = np.arange(n_labels) >= n_labels - 2

    def __call__(self, labels: np.ndarray, distances: np.ndarray) -> list[Sequence[Any]]:
        if len(ids := np.unique(labels[~self._described[labels]])):
            self._describe(ids)
        return [
            labels.tolist(),
            self._sizes[labels].tolist(),
            self._representatives[labels].tolist(),
            plain_distances(distances),
            self._patterns[labels].tolist(),
        ]

    def _describe(self, ids: np.ndarray) -> None:
        names = list(map(as_text, self.result.representatives_of(ids)))
        if self.result.metric.name == "log":  # A stack trace would be repeated on all its lines.
            names = [name.partition("\n")[0] for name in names]
        self._representatives[ids] = np.array(names, object)
        self._patterns[ids] = np.array(self.result.patterns_of(ids), object)
        self._described[ids] = True


def plain_distances(distances: np.ndarray) -> list[Any]:
    """Numbers of six significant digits, or whole ones; None where there is no distance."""
    values, places = np.unique(distances, return_inverse=True)
    spelled = list(map(_short, values.tolist()))
    return list(map(spelled.__getitem__, places.tolist()))


def _short(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and value < 2**53 else float(f"{value:.6g}")


def gather(
    args: Namespace, source: Input, result: Clustering, labelled: Iterable[Labelled]
) -> None:
    """Write `--output`, `--clusters` and `--report`."""
    publish(args, source, feed(args, source, result, labelled))


def feed(
    args: Namespace,
    source: Input,
    result: Clustering,
    labelled: Iterable[Labelled] | None,
    by_row: bool = True,
) -> Triage:
    """Write the rows to `--output` and, with `by_row`, count them for the views."""
    selection = source.selection
    values = bool(args.report or getattr(args, "rare", False))
    triage, columns = Triage(result, selection.show, values), Columns(result)
    with ExitStack() as stack:
        writes = args.output and labelled is not None
        output = stack.enter_context(rows.opened(args, source, COLUMNS)) if writes else None
        for batch, labels, distances in labelled or ():
            if output:
                output.write(batch, columns(labels, distances))
            if by_row:
                _add_rows(triage, selection, batch, labels)
    return triage


def publish(args: Namespace, source: Input, triage: Triage) -> None:
    if args.clusters:
        writers.write_table(args.clusters, args.output_format, table.clusters(triage, args.sort))
    if args.report:
        destinations.write_text(args.report, page.render(triage, source.title, args.sort))


def _add_rows(triage: Triage, selection: Selection, batch: Batch, labels: np.ndarray) -> None:
    triage.unlabelled += batch.n_empty
    if batch.items:
        shown = {name: batch.beside(name) for name in selection.show}
        clock = selection.time or batch.chunk.clock
        times = batch.beside(clock) if clock else None
        triage.add(batch.items, labels, batch.weights, shown, times)
