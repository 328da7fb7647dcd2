"""The second pass: the rows of an input with their labels, and the columns that say so."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from metricclust._core.text import as_text, clip
from metricclust.engine.assign import NOISE
from metricclust.engine.clusters import Clusters
from metricclust.io.coded import Coded
from metricclust.io.counting import Counted, ItemTally
from metricclust.io.inputs import Input
from metricclust.io.selection import Batch

COLUMNS = {"cluster": int, "size": int, "representative": str, "distance": float, "pattern": str}
#: Of a wide table, every row would repeat two more rows. So many characters of each are written.
_LONGEST = 1000


class LabelledBatch(NamedTuple):
    batch: Batch
    labels: np.ndarray
    #: To the representatives; empty where they were not asked for.
    distances: np.ndarray
    #: The labels at each height, if there are several.
    by_height: Sequence[list[int]] = ()


@attrs.frozen(eq=False)
class Labelled:
    """An input and its clusters. Rows that were counted have the labels of their examples; all
    others are labelled as `predict` does."""

    input: Input
    clusters: Clusters
    counted: Counted | None = None
    #: For each example.
    labels: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))
    distances: np.ndarray | None = None
    #: Column name -> the label of each example at one of several heights.
    by_height: dict[str, np.ndarray] = attrs.Factory(dict)
    #: Label -> the id of its representative, where that says more than its cells do.
    names: dict[int, str] = attrs.Factory(dict)

    @property
    def columns(self) -> dict[str, type]:
        """Those that are added to the rows."""
        return COLUMNS | dict.fromkeys(self.by_height, int)

    def batches(self, doing: str | None, part: Input | None = None) -> Iterator[LabelledBatch]:
        with (part or self.input).locating():
            if self.counted is None:
                yield from map(self._predicted, (part or self.input).batches(doing))
                return
            for batch, at in self.counted.replay(doing, part):
                distances = np.empty(0) if self.distances is None else self.distances[at]
                by_height = [labels[at].tolist() for labels in self.by_height.values()]
                yield LabelledBatch(batch, self.labels[at], distances, by_height)

    def by_row(self) -> tuple[np.ndarray, np.ndarray]:
        """The label and the distance of each row, for an input that was not counted."""
        labels, distances = [np.empty(0, np.int64)], [np.empty(0)]
        for batch, label, distance, _ in self.batches(None):
            labels.append(np.append(label, NOISE)[batch.item_of])
            distances.append(np.append(distance, np.nan)[batch.item_of])
        return np.concatenate(labels), np.concatenate(distances)

    def _predicted(self, batch: Batch) -> LabelledBatch:
        tally = ItemTally(self.clusters.metric)
        at = tally.add(batch.items, batch.weights, batch.chunk.file)
        labels, _ = self.clusters.nearest(tally.values)
        distances = self.clusters.to_representatives(tally.values, labels)
        return LabelledBatch(batch, labels[at], distances[at])


class ClusterColumns:
    """The added columns for labelled items. Each cluster is described once."""

    def __init__(self, result: Clusters, names: dict[int, str] | None = None) -> None:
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


def plain_distances(distances: np.ndarray) -> Coded:
    """Numbers of six significant digits, or whole ones; None where there is no distance."""
    values, places = np.unique(distances, return_inverse=True)
    return Coded(list(map(_short, values.tolist())), places)


def _short(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return int(value) if value.is_integer() and value < 2**53 else float(f"{value:.6g}")
