"""`diff`: which clusters are new, gone, up or down."""

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust._core.errors import InputError, show
from metricclust._core.items import aligned, as_items
from metricclust._core.text import Printed
from metricclust._core.wording import argument
from metricclust.api import cluster
from metricclust.clustering import Clustering
from metricclust.engine.settings import MAX_MEMORY
from metricclust.io import beside, destinations, output
from metricclust.io.files import Files
from metricclust.io.labelled import COLUMNS, ClusterColumns, Labelled
from metricclust.io.periods import Moment, Period, duration
from metricclust.metrics import resolve
from metricclust.report import TOP, comparison
from metricclust.report.comparison import Change, Compared, Comparison, Gathered
from metricclust.report.rates import CHANGES
from metricclust.report.triage import Triage, unit
from metricclust.runtime import Rows, Runtime

_CHUNK = 100_000


@attrs.frozen(eq=False, slots=False, repr=False)
class Diff:
    """The result of `diff`. It is true if a cluster has changed."""

    #: The clusters of both sides together.
    clustering: Clustering
    _compared: Compared
    _after: "_Input"
    #: Where one input was cut in two.
    _at: float | None = None
    _paths: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return self.summary()

    def __bool__(self) -> bool:
        return self.has(CHANGES[:-1])

    def has(self, changes: Iterable[str] | str) -> bool:
        """Whether any cluster has one of these changes."""
        wanted = {changes} if isinstance(changes, str) else set(changes)
        if unknown := wanted.difference(CHANGES):
            raise InputError(f"a change is one of {', '.join(CHANGES)}, not {show(min(unknown))}")
        return any(map(self.counts.get, wanted))

    @property
    def counts(self) -> dict[str, int]:
        """How many clusters are new, gone, up, down and the same."""
        return self._compared.counts

    @cached_property
    def clusters(self) -> list[Change]:
        """Every cluster, the worst change first."""
        return self._compared.describe(self._compared.ranked.tolist())

    def view(self, top: int | None = TOP) -> Comparison:
        """What the summary says, as plain data."""
        return self._compared.view(top)

    def summary(self, top: int | None = TOP, *, width: int = 100) -> str:
        """The worst changes, as the command line prints them."""
        from metricclust.report import comparison_text

        return Printed(comparison_text.summary(self.view(top), width))

    def table(self) -> dict[str, list[Any]]:
        """One row for each cluster, as columns that pandas and Polars take."""
        return self._compared.table()

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the HTML report: one file, which works offline."""
        from metricclust.report import page

        destinations.check({argument("report"): os.fspath(path)}, self._paths)
        names = dict.fromkeys((self._compared.after.name, self._compared.before.name))
        title = title or (" against ".join(names) if all(names) else "Changes")
        html = page.render_changes(self._compared, title, self.clustering.changes is not None)
        destinations.write_text(os.fspath(path), html)

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write AFTER's rows, each with its cluster and that cluster's change."""
        if (rows := self._after.labelled) is None:
            raise InputError("this needs the rows of files, from mc.read; try table()")
        destinations.check({argument("output"): os.fspath(path)}, self._paths)
        added = {"change": str} | {name: COLUMNS[name] for name in ("cluster", "pattern")}
        changes, columns = np.array(CHANGES)[self._compared.kinds], ClusterColumns(rows.clusters)
        times, later = beside.Times(rows.input, rows.clusters.metric), _Later(self._at)
        with output.opened(rows.input, added, os.fspath(path), format) as writer:
            for batch, labels, *_ in rows.batches("writing"):
                found = dict(zip(COLUMNS, columns(labels, np.empty(0)), strict=True))
                only = None if self._at is None else later(times.seconds(batch))
                values = [changes[labels].tolist(), found["cluster"], found["pattern"]]
                writer.write(batch, values, only)


def diff(
    before: Iterable[Any] | Files | Clustering,
    after: Iterable[Any] | Files | None = None,
    metric: Any = None,
    *,
    at: Any = None,
    last: Any = None,
    height: float | None = None,
    radius: Any = 0,
    workers: int | None = None,
    progress: bool = False,
    max_memory: float = MAX_MEMORY,
) -> Diff:
    """Cluster two inputs together, and say of each cluster how its rate has changed.

    before: a collection, files from `read`, or a model from `cluster` or `load`.
    after: a collection, or files.
    metric: as for `cluster`; a model has its own.
    at: instead of `after`, the time at which `before` is cut in two, such as "2024-03-01 14:30".
    last: instead of `after`, how much of the end of `before` is compared with the rest, as "1h".
    height, radius, workers, progress, max_memory: as for `cluster`.

    For example: mc.diff(mc.read("monday.log"), mc.read("tuesday.log"), "log").table()
    """
    if sum(given is not None for given in (after, at, last)) != 1:
        ways = f"a second input, {argument('at')} or {argument('last')}"
        raise InputError(f"say what is compared with one of these: {ways}")
    runtime = Runtime(workers, progress, None, max_memory)
    if isinstance(before, Clustering):
        if after is None:
            raise InputError("a model holds no rows to cut at a time; give a second input")
        if height is not None or radius or (metric and resolve(metric).name != before.metric.name):
            raise InputError("a model has its own metric, height and radius; leave those out")
        return _against_model(before, after, runtime)

    metric = resolve("normalized-edit" if metric is None else metric)
    cut = (
        duration(last, "last") if last is not None else None if at is None else Moment.of(at, "at")
    )
    with ExitStack() as stack:
        sides = [stack.enter_context(runtime.rows(_held(before), None, metric))]
        if after is not None:
            known = sides[0].schema() if isinstance(after, Files) else None
            sides.append(stack.enter_context(runtime.rows(_held(after), None, metric, known)))
        for rows, name in zip(sides, ["the input"] if cut else ["BEFORE", "AFTER"], strict=True):
            if not rows.items:
                others = [_Input(other, metric) for other in sides if other.items]
                raise _empty(_Input(rows, metric).name or name, metric, *others)
        columns = getattr(sides[0].items[0], "columns", ())
        result = cluster(
            [item for rows in sides for item in aligned(rows.items, columns)],
            metric,
            weights=np.concatenate([rows.weights for rows in sides]),
            height=height,
            radius=radius,
            workers=workers,
            progress=progress,
            max_memory=max_memory,
        )
    labels = np.split(result.item_labels, [len(sides[0].items)])
    inputs = [_Input.of(rows, result, own) for rows, own in zip(sides, labels, strict=False)]
    if cut:
        time, (was, now) = _cut(result, inputs[0], cut)
    else:
        time, (was, now) = None, (each.gathered(result) for each in inputs)
    triage = Triage(result.clusters)
    triage.stand_ins = True
    triage.add(result.items, result.item_labels, result.weights)
    notes = [*result.metric.notes(), *(note for each in inputs for note in each.notes())]
    compared = Compared(triage, was, now, list(dict.fromkeys(notes)))
    return Diff(result, compared, inputs[-1], time, sum((each.paths for each in inputs), ()))


def _held(items: Any) -> Any:
    return items if isinstance(items, Files) else as_items(items)


def _against_model(model: Clustering, after: Any, runtime: Runtime) -> Diff:
    if not model.n_leaders:
        raise InputError("the model has no rows to compare")
    where: dict[str, Any] = {"workers": runtime.workers, "progress": runtime.progress}
    result = model.open_ended().update(_held(after), max_memory=runtime.max_memory, **where)
    labelled = result.labelled() if isinstance(after, Files) else None
    rows = Rows(result.items, result.weights, input=labelled.input if labelled else None)
    later = _Input(rows, result.metric, result.item_labels, labelled)
    was, now = Gathered(result.clusters, "the model"), later.gathered(result)
    if not now.sizes.any():
        covered = f"; the model's are from {model.period}" if model.period else ""
        raise InputError(f"{_empty(later.name or 'AFTER', model.metric)}{covered}")
    was.sizes[result.ids] = result.sizes
    was.sizes -= now.sizes
    was.period = model.period
    gone = np.flatnonzero((was.sizes > 0) & (now.sizes == 0)).tolist()
    was.examples = dict(zip(gone, result.representatives_of(gone), strict=True))
    triage = Triage(result.clusters)
    triage.stand_ins = True
    triage.add(result.leader_items, result.leader_labels, result.leader_counts)
    notes = [*later.notes(), "A model keeps no values, so only the rates are compared"]
    if now.period and not was.period:
        notes.append("The model has no times")
    return Diff(result, Compared(triage, was, now, notes), later, None, later.paths)


@attrs.frozen(eq=False)
class _Input:
    """Rows in memory or in files, and once they are clustered, the label of each of their items."""

    rows: Rows
    metric: Any
    labels: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))
    labelled: Labelled | None = None
    _remarks: set[str] = attrs.Factory(set)

    @classmethod
    def of(cls, rows: Rows, result: Clustering, labels: np.ndarray) -> "_Input":
        source = rows.input
        labelled = Labelled(source, result.clusters, rows.counted, labels) if source else None
        return cls(rows, result.metric, labels, labelled)

    @property
    def name(self) -> str:
        return self.rows.input.title if self.rows.input else ""

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(self.rows.input.paths) if self.rows.input else ()

    def notes(self) -> list[str]:
        left_out = self.rows.input and self.rows.input.left_out()
        return sorted(self._remarks) + [f"{self.name}: {left_out}"] * bool(left_out)

    def chunks(self) -> Iterator[comparison.Rows]:
        rows, metric = self.rows, self.metric
        if self.labelled:
            times, shown = (
                beside.Times(self.labelled.input, metric),
                self.labelled.input.reading.show,
            )
            if times.expected or shown or not rows.items:  # Else the counts tell all.
                for batch, labels, *_ in self.labelled.batches("comparing"):
                    cells = {name: beside.cells(batch, name, metric) for name in shown}
                    seconds = times.seconds(batch)
                    self._remarks.update(filter(None, [times.clock(batch).remark]))
                    yield comparison.Rows(batch.items, labels, batch.weights, seconds, cells)
                return
        seconds = beside.seconds_of(rows.items, metric)
        for start in range(0, len(rows.items), _CHUNK):
            at = slice(start, start + _CHUNK)
            yield comparison.Rows(
                rows.items[at], self.labels[at], rows.weights[at], seconds[at], {}
            )

    def period(self) -> Period | None:
        return beside.period_of(self.rows.input or self.rows.items, self.metric)

    def gathered(self, result: Clustering) -> Gathered:
        side = Gathered(result.clusters, self.name)
        for rows in self.chunks():
            side.add(rows)
        side.period = side.ticks.period()
        return side


class _Later:
    """Which rows are at a time or after it. One without a time goes with the row above."""

    def __init__(self, at: float | None) -> None:
        self._at, self._previous = at, -math.inf

    def __call__(self, seconds: np.ndarray) -> np.ndarray:
        seconds = beside.filled(seconds, self._previous)
        self._previous = seconds[-1] if len(seconds) else self._previous
        return seconds >= self._at


def _cut(
    result: Clustering, rows: _Input, cut: Moment | float
) -> tuple[float, tuple[Gathered, Gathered]]:
    """The time of the cut, and the rows on both sides of it. A number is the length of the last."""
    name, period = rows.name or "the input", rows.period()
    option = cut if isinstance(cut, Moment) else argument("last")
    if period is None:
        raise beside.no_times(str(option), name, rows.metric)
    at = cut.within(period) if isinstance(cut, Moment) else period.last - cut
    if not period.first < at <= period.last:
        side = "before" if at <= period.first else "after"
        raise InputError(f"{option} leaves nothing {side} it: {name} is from {period}")
    was, now = Gathered(result.clusters, rows.name), Gathered(result.clusters, rows.name)
    later = _Later(at)
    for chunk in rows.chunks():
        is_later = later(chunk.seconds)
        was.add(chunk.only(~is_later))
        now.add(chunk.only(is_later))
    was.period, now.period = was.ticks.period(end=at), now.ticks.period(start=at)
    return at, (was, now)


def _empty(name: str, metric: Any, other: _Input | None = None) -> InputError:
    period = other and other.period()
    covered = f"; {other.name or 'the other side'} is from {period}" if other and period else ""
    return InputError(f"{name} has no {unit(metric)}s to compare{covered}")
