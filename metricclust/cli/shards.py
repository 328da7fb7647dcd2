"""Both passes, a file at a time, on the workers of a cluster. Only counts reach this process."""

import copy
import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.parallel import bar
from metricclust.cli import results
from metricclust.clustering import Clustering
from metricclust.distributed import OnCluster
from metricclust.io import destinations
from metricclust.io.chunk import Reading
from metricclust.io.counting import Census
from metricclust.io.inputs import Input
from metricclust.io.layout import Layout
from metricclust.io.selection import Batch, Selection, Selector
from metricclust.metrics.protocol import Metric
from metricclust.report.triage import Triage


def _in_parts(args: Namespace) -> bool:
    return "*" in os.path.basename(args.output or "")


def wanted(args: Namespace) -> bool:
    """Workers can read files, but not this process's pipes."""
    files = all(os.path.isfile(path) and not path.startswith("/dev/") for path in args.files)
    return files and "-" not in args.files and bool(args.scheduler or _in_parts(args))


def joined(args: Namespace) -> bool:
    """One file is to hold something of every row, so one process must read them all."""
    return bool(args.mapping or (args.output and not _in_parts(args)))


def check(args: Namespace) -> None:
    if not _in_parts(args):
        return
    for path in set(args.files) - {"-"}:
        os.stat(path)
    if args.mapping or not wanted(args):
        raise InputError("an --output with * goes with neither a pipe nor --mapping")
    others = {f"--{name}": getattr(args, name) for name in ("clusters", "tree", "report", "save")}
    parts = {f"--output, part {at},": _part(args, at) for at in range(len(args.files))}
    destinations.check(others | parts, args.files)


def _part(args: Namespace, number: int) -> str:
    folder, name = os.path.split(os.path.abspath(args.output))
    return os.path.join(folder, name.replace("*", f"{number:0{len(str(len(args.files) - 1))}}"))


class _Shard(NamedTuple):
    """One file, and all that its reading depends on."""

    path: str
    name: str
    size: int
    reading: Reading
    selection: Selection
    selector: Selector | None
    several: bool
    #: For the second pass: the columns of all files, and where the rows go.
    layout: Layout | None = None
    output: str | None = None

    @contextmanager
    def opened(self) -> Iterator[Input]:
        try:
            with Input([self.path], self.reading, self.selection) as source:
                source.sources[0].name, source.sources[0].size = self.name, self.size
                source.selector, source.several = self.selector, self.several
                if self.layout:
                    source.layout, source.surveyed = self.layout, True
                yield source
        except InputError as error:  # Its subclasses need not survive the way back.
            raise InputError(str(error)) from None


class Shards:
    """An input that has been counted, as by `Counted`."""

    def __init__(
        self, args: Namespace, source: Input, metric: Metric, runtime: dict[str, Any]
    ) -> None:
        self.args, self.input, self._runtime = args, source, runtime
        next(source.batches(None), None)  # All files must agree on what makes an item.
        shared = source.reading, source.selection, source.selector, source.several
        self._shards = [
            _Shard(os.path.abspath(each.path), each.name, each.size, *shared)
            for each in source.sources
        ]
        self._census, self.n_empty = Census(metric, args.max_memory), 0
        counted = self._map("Reading", partial(_count, metric, args.max_memory), self._shards)
        for name, examples, counts, n_empty, layout in counted:
            self._census.count(examples, counts, name)
            self.n_empty += n_empty
            source.layout.absorb(layout)
        source.surveyed = True
        self.folded = self._census.fold is not None
        self.examples, self.counts = self._census.examples, self._census.counts

    def replay(self, doing: str) -> Iterator[tuple[Batch, np.ndarray]]:
        """The batches, read here, each with the positions of its items' examples."""
        return ((batch, self._census.find(batch)) for batch in self.input.batches(doing))

    def feed(self, result: Clustering, by_row: bool) -> Triage:
        """The second pass on the workers. Each writes its file's part of `--output`."""
        args, layout = self.args, self.input.layout
        triage = results.feed(args, self.input, result, None)
        if args.output:
            _ = result.distances  # Once here, and not on each worker.
        shards = [
            shard._replace(layout=layout, output=args.output and _part(args, at))
            for at, shard in enumerate(self._shards)
        ]
        label = partial(_label, args, result, self._census, by_row)
        for part in self._map("Labelling", label, shards):
            triage.absorb(part)
        return triage

    def _map(self, doing: str, task: Callable[[Any], Any], shards: list[_Shard]) -> Iterator[Any]:
        client = self._runtime.get("client")
        with bar(doing, len(shards), self._runtime["progress"]) as advance:
            for result in map(task, shards) if client is None else OnCluster(client)(task, shards):
                yield result
                advance(1)


def _count(metric: Metric, max_memory: float, shard: _Shard) -> tuple[Any, ...]:
    census, n_empty = Census(metric, max_memory), 0
    with shard.opened() as source:
        for batch in source.batches(None):
            census.add(batch)
            n_empty += batch.n_empty
    return shard.name, census.examples, census.counts, n_empty, source.layout


def _label(
    args: Namespace, result: Clustering, census: Census, by_row: bool, shard: _Shard
) -> Triage:
    args = copy.copy(args)
    args.output = shard.output
    with shard.opened() as source:
        batches = source.batches(None)
        labelled = (results.fitted(args, result, batch, census.find(batch)) for batch in batches)
        triage = results.feed(args, source, result, labelled, by_row)
    del triage.result  # It need not travel back.
    return triage
