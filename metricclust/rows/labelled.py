"""Rows with their labels, and the columns that an output adds to them."""

import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.columns import find, label
from metricclust._core.text import as_text, clip
from metricclust._core.texts import Coded, Texts
from metricclust.engine.model.clusters import Clusters
from metricclust.io import columns as held
from metricclust.metrics.capabilities import (
    Severities,
    SlotCaptures,
    Times,
    has_view,
    with_defaults,
)
from metricclust.rows.batch import Batch
from metricclust.rows.counted import ItemTally, count
from metricclust.rows.inputs import Input
from metricclust.rows.protocol import Rows
from metricclust.rows.selection import FILE
from metricclust.times.clock import in_common_year
from metricclust.times.stamps import NO_YEAR

COLUMNS = {"cluster": int, "size": int, "representative": str, "distance": float, "pattern": str}
#: The column of the names that a person gave, which only a result with names has.
NAME = "cluster_name"
#: Of a wide table, every row would repeat two more rows. So many characters of each are written.
_LONGEST = 1000
#: A stream remembers the labels of about so many bytes of distinct items.
_REMEMBERED = 1 << 25


class LabelledBatch(NamedTuple):
    batch: Batch
    clusters: Clusters
    labels: np.ndarray
    #: To the representatives; empty where they were not asked for.
    distances: np.ndarray
    #: What `batch.examples` are the positions of.
    examples: Sequence[Any]


@attrs.frozen(eq=False)
class Labelled:
    """Rows that have the labels of their examples."""

    rows: Rows
    clusters: Clusters
    #: For each of the rows' `items`.
    labels: np.ndarray
    distances: np.ndarray | None = None

    @property
    def input(self) -> Input | None:
        return self.rows.input

    def batches(self, doing: str | None = None, cells: bool = True) -> Iterator[LabelledBatch]:
        for batch in self.rows.batches(doing, cells):
            distances = np.empty(0) if self.distances is None else self.distances[batch.examples]
            yield LabelledBatch(
                batch, self.clusters, self.labels[batch.examples], distances, self.rows.items
            )

    def whole(self, distances: bool = False) -> "Labelled":
        return self


#: Labels a batch. Its block ends once the batch has been passed on.
Labeller = Callable[[Batch], AbstractContextManager[LabelledBatch]]


def label_batches(source: Input, label: Labeller, doing: str | None) -> Generator[LabelledBatch]:
    """The rows of files or of a live pipe, labelled as they arrive."""
    with source.locating():
        for batch in source.batches(doing):
            with label(batch) as labelled:
                yield labelled


class Predictor:
    """A `Labeller` for fixed clusters, which remembers the labels of recent items."""

    def __init__(self, clusters: Clusters, with_distances: bool) -> None:
        self._clusters, self._with_distances = clusters, with_distances
        self._tally = ItemTally(clusters.metric)
        self._labels, self._distances = np.empty(0, int), np.empty(0)

    @contextmanager
    def __call__(self, batch: Batch) -> Iterator[LabelledBatch]:
        clusters = self._clusters
        if self._tally.n_bytes > _REMEMBERED:
            self._tally = ItemTally(clusters.metric)
            self._labels, self._distances = self._labels[:0], self._distances[:0]
        at = self._tally.add(batch.distinct(clusters.metric), batch.weights, batch.chunk.file)
        batch.examples, known = at, self._tally.values
        if fresh := known[len(self._labels) :]:
            labels, distances = _predict(clusters, fresh, self._with_distances)
            self._labels = np.append(self._labels, labels)
            self._distances = np.append(self._distances, distances)
        yield LabelledBatch(batch, clusters, self._labels[at], self._distances[at], known)


@attrs.frozen(eq=False)
class Predicted:
    """Files that are labelled as they are read, and are never held."""

    input: Input
    clusters: Clusters
    with_distances: bool = False

    def batches(self, doing: str | None = None, cells: bool = True) -> Iterator[LabelledBatch]:
        return label_batches(self.input, Predictor(self.clusters, self.with_distances), doing)

    def whole(self, distances: bool = False) -> Labelled:
        """For a view, which holds every distinct item."""
        with self.input.locating():
            rows = count(self.input)
            return Labelled(rows, self.clusters, *_predict(self.clusters, rows.items, distances))


def _predict(
    clusters: Clusters, items: list[Any], distances: bool
) -> tuple[np.ndarray, np.ndarray]:
    labels, _ = clusters.nearest(items)
    wanted = labels if distances else np.full(len(items), -1)
    return labels, clusters.to_representatives(items, wanted)


class ClusterColumns:
    """The columns of `COLUMNS` for labelled items. Each cluster is described once."""

    def __init__(self, result: Clusters, names: Mapping[int, str] | None = None) -> None:
        """`names` has the id of a representative, where that says more than its cells do."""
        self.result, self._names = result, names or {}
        # Indexed by label, so that noise and novel are the last two places.
        n_labels = int(result.ids.max(initial=-1)) + 3
        self._representatives, self._patterns = np.full((2, n_labels), "", object)
        self._sizes, self._places = np.zeros((2, n_labels), np.int64)
        self._sizes[result.ids] = result.sizes
        self._described = np.arange(n_labels) >= n_labels - 2

    def __call__(self, labels: np.ndarray, distances: np.ndarray) -> list[Sequence[Any]]:
        # The distinct labels, unsorted: in the order of the rows, their items lie close in memory.
        self._places[labels] = rows = np.arange(len(labels))
        found = labels[self._places[labels] == rows]
        self._places[found] = np.arange(len(found))
        if len(fresh := found[~self._described[found]]):
            self._describe(fresh)
        places = self._places[labels]
        codes = np.where(labels < 0, -1, places)
        return [
            Coded(found, places),
            Coded(self._sizes[found], codes),
            Coded(self._representatives[found].tolist(), codes),
            plain_distances(distances),
            Coded(self._patterns[found].tolist(), codes),
        ]

    def _describe(self, ids: np.ndarray) -> None:
        names, patterns = self.result.representatives_of(ids), self.result.patterns_of(ids)
        if set(map(type, names)) != {str}:
            texts = (clip(as_text(name), _LONGEST) for name in names)
            names = list(map(self._names.get, ids.tolist(), texts))
            patterns = [clip(pattern, _LONGEST) for pattern in patterns]
        if self.result.metric.takes == "event":  # A stack trace would be repeated on all its lines.
            names = [name.partition("\n")[0] for name in names]
        self._representatives[ids] = np.fromiter(names, object, len(ids))
        self._patterns[ids] = np.fromiter(patterns, object, len(ids))
        self._described[ids] = True


@attrs.define(slots=False)
class LogColumns:
    """What an output adds for a log: `time`, `level`, the shown fields, and `slots`.

    A table's own column of such a name is left as it is. The input must be laid out.
    """

    source: Input
    with_slots: bool = False
    _examples: Sequence[Any] = ()
    _levels: list[str | None] = attrs.Factory(list)
    _unit: str = ""

    @cached_property
    def types(self) -> dict[str, type]:
        source, is_log = self.source, self.source.takes == "event"
        metric, reading = source.metric, source.reading
        wanted = {"time": source.layout.adds_time or (is_log and has_view(metric, Times))}
        wanted["level"] = is_log and has_view(metric, Severities)
        own = () if reading.parse else source.layout.names
        names = [name for name, is_wanted in wanted.items() if is_wanted and not find(name, own)]
        for name in reading.show if is_log else ():
            if not find(name, [*names, *source.layout.names]) and label(name) != FILE:
                names.append(f"field_{name}" if label(name) in (*COLUMNS, "line") else name)
        return dict.fromkeys(names, str) | ({"slots": str} if self.with_slots else {})

    def __call__(self, found: LabelledBatch) -> list[Sequence[Any]]:
        made = {"time": self._times, "level": self._severities}
        columns: list[Sequence[Any]] = []
        for name in list(self.types)[: len(self.types) - self.with_slots]:
            shown = found.batch.shown
            columns.append(
                made[name](found)
                if name in made
                else shown.get(name) or shown[name.removeprefix("field_")]
            )
        return [*columns, _slots(found)] if self.with_slots else columns

    def _times(self, found: LabelledBatch) -> Coded:
        """With microseconds from the first batch on that has any. A year is never made up."""
        times = found.batch.times
        known = np.empty(0, int) if times is None else np.flatnonzero(~np.isnat(times))
        codes = np.full(len(found.labels), -1)
        codes[known] = np.arange(len(known))
        times = in_common_year(np.empty(0, "M8[us]") if times is None else times[known])
        self._unit = self._unit or "us" * bool((times.view(np.int64) % 10**6).any())
        texts = held.of_texts([], len(codes)).of_numbers(times.astype(f"M8[{self._unit or 's'}]"))
        yearless = times < np.datetime64(f"{NO_YEAR + 1}")
        return Coded(texts.changed(yearless, lambda some: some.cut(len("1204-"))), codes)

    def _severities(self, found: LabelledBatch) -> Coded:
        metric = self.source.metric
        if found.examples is not self._examples:
            self._examples, self._levels = found.examples, []
        if fresh := found.examples[len(self._levels) :]:
            self._levels += map(with_defaults(metric, Severities).severity, metric.fold(fresh))
        levels = Coded.distinct(self._levels)
        return Coded(levels.values, levels.codes[found.batch.examples])


def _slots(found: LabelledBatch) -> Coded:
    """As a JSON list; None where the item is in no cluster, or its pattern does not match."""
    (rows,) = np.nonzero(found.labels >= 0)
    ids, places = np.unique(found.labels[rows], return_inverse=True)
    items, clusters = Texts.of(found.batch.items).only(rows), found.clusters
    captured = with_defaults(clusters.metric, SlotCaptures).capture_columns(
        Coded(clusters.patterns_of(ids), places), items
    )
    lists = items.blank().concat("[")
    for place, (own, values) in enumerate(captured.places):
        lists = lists.put(own, lists.only(own).concat(", " * bool(place), values.escaped()))
    codes = np.full(len(found.labels), -1)
    codes[rows[captured.matched]] = np.flatnonzero(captured.matched)
    return Coded(lists.concat("]"), codes)


def cluster_names(clusters: Clusters, labels: np.ndarray) -> Coded:
    ids, places = np.unique(labels, return_inverse=True)
    return Coded(list(map(clusters.names.get, ids.tolist())), places)


def plain_distances(distances: np.ndarray) -> Coded:
    """Numbers of six significant digits, or whole ones; None where there is no distance."""
    values, places = np.unique(distances, return_inverse=True)
    return Coded(list(map(_short, values.tolist())), places)


def _short(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and value < 2**53 else float(f"{value:.6g}")
