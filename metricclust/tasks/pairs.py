"""`pairs`: every pair of items within a distance."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from metricclust import auto
from metricclust._core.errors import InputError, MemoryBudgetError
from metricclust._core.packed import take
from metricclust._core.text import as_text
from metricclust._core.wording import argument
from metricclust.distributed.partitions import is_partitioned
from metricclust.distributed.runtime import Runtime, supplied
from metricclust.engine.distinct import Distinct
from metricclust.engine.search.pairs import Batch, row_pairs
from metricclust.engine.settings import MAX_MEMORY, distance_argument
from metricclust.io import destinations, writers
from metricclust.io.chunk import line_numbers
from metricclust.io.files import Files
from metricclust.rows.labelled import plain_distances
from metricclust.rows.protocol import Rows

#: What holding and sorting all pairs takes for each.
_BYTES_PER_PAIR = 56


def pairs(
    items: Iterable[Any] | Files,
    metric: Any = "auto",
    within: float | None = None,
    *,
    workers: int | None = None,
    progress: bool = False,
    max_memory: float = MAX_MEMORY,
) -> "Pairs":
    """Every pair of items within a distance, each once. Equal items are a pair at distance 0.

    Args:
        items: As for `cluster`, and so are `metric`, `workers` and `progress`.
        within: The largest distance of a pair; by default, the metric's default height.
        max_memory: Bytes for the pairs if they are held, which `write` and `batches` never do.

    Returns:
        The positions `left` and `right`, with `left < right`, and each pair's `distance`.

    Examples:
        >>> found = mc.pairs(["kiln", "ox", "kilt"], "edit", within=1)
        >>> found.left.tolist(), found.right.tolist()
        ([0], [2])
    """
    runtime, items = Runtime(workers, progress, max_memory=max_memory), auto.rereadable(items)
    metric = auto.choose(metric, items, given=within is not None).metric
    if (within := metric.default_height if within is None else within) is None:
        advice = f"give one with {argument('within')}"
        raise InputError(f"the metric {metric.name!r} has no default distance: {advice}")
    within = distance_argument("within", within)
    if is_partitioned(items):
        raise InputError("pairs are positions in the input; compute the Dask collection first")
    items, metric, _ = supplied(items, metric, means=False)
    with runtime.replace(max_memory=math.inf).rows(items, None, metric) as rows:
        threads = runtime.folding(metric)
        distinct = Distinct.of(rows.items, metric, rows.weights, fit=True, threads=threads)
    return Pairs(within, distinct, rows, runtime)


@attrs.frozen(eq=False, slots=False, repr=False)
class Pairs:
    """The result of `pairs`. The search runs when they are first asked for.

    `left`, `right` and `distance` are aligned, and sorted by position, with `left < right`.
    """

    within: float
    _distinct: Distinct
    _rows: Rows
    _runtime: Runtime

    def __repr__(self) -> str:
        return f"<Pairs within {self.within:g}: {self._distinct.metric.name}>"

    def __len__(self) -> int:
        return len(self.left)

    @property
    def left(self) -> np.ndarray:
        """Positions in the input. Those of files count rows, as a clustering's labels do."""
        return self._held[0]

    @property
    def right(self) -> np.ndarray:
        return self._held[1]

    @property
    def distance(self) -> np.ndarray:
        return self._held[2]

    def batches(self) -> Iterator[Batch]:
        """(left, right, distance), some at a time and in no fixed order. None are kept."""
        distinct, runtime = self._distinct, self._runtime
        distances = runtime.distances(distinct.metric.space(distinct.keys))
        return row_pairs(distances, self.within, self._key_of_row())

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> int:
        """Write the pairs as they are found, in a format of `--output`. Returns their number.

        `left` and `right` are the rows' ids, or else the items. Where each stands comes last.
        """
        path, source = os.fspath(path), self._rows.input
        destinations.check({argument("output"): path}, source.paths if source else [])
        names, places = self._described()
        types: dict[str, set[Any]] = {"left": {str}, "right": {str}, "distance": {float}}
        for place in places:
            kind = str if place in ("file", "sheet") else int
            types |= {f"left_{place}": {kind}, f"right_{place}": {kind}}
        count = 0
        with writers.table(path, format, types, ignore_closed_pipe=False) as writer:
            for *ends, distance in self.batches():
                named, *placed = (
                    [c[end].tolist() for end in ends] for c in (names, *places.values())
                )
                writer.write(
                    [*named, plain_distances(distance), *(c for both in placed for c in both)]
                )
                count += len(distance)
        return count

    @cached_property
    def _held(self) -> Batch:
        parts, count = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))], 0
        for part in self.batches():
            parts.append(part)
            if (count := count + len(part[0])) * _BYTES_PER_PAIR > self._runtime.max_memory:
                raise MemoryBudgetError(
                    f"the first {count:,} pairs need more than max_memory; raise that, or take "
                    "them from batches() or write(path), which hold none"
                )
        left, right, distance = map(np.concatenate, zip(*parts, strict=True))
        del parts
        order = np.argsort(left * (right.max(initial=0) + 1) + right)
        return left[order], right[order], distance[order]

    def _key_of_row(self) -> np.ndarray:
        """-1 for a row without an item, and for the further lines of an event."""
        if self._rows.input is None:
            return self._rows.spread(self._distinct.of_row, "key", -1)
        found = [np.empty(0, np.int64)]
        for batch in self._rows.batches():
            found.append(np.full(len(batch.item_of), -1))
            found[-1][batch.rows] = self._distinct.of_row[batch.examples]
        return np.concatenate(found)

    def _described(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """For each row, its name and the columns that say where it stands."""
        if (source := self._rows.input) is None:
            at = self._rows.spread(np.arange(len(self._rows.items)), "item", -1)
            names = take([*map(as_text, self._rows.items), ""], at)
            return np.array(names, object), {"position": np.arange(len(names))}
        names = []
        places: dict[str, list[Any]] = {"file": [], "sheet": [], "line": []}
        ids = self._rows.ids()
        for batch in self._rows.batches("naming", cells=True):
            chunk = batch.chunk
            if ids is None:
                names += map([*map(as_text, batch.items), ""].__getitem__, batch.item_of.tolist())
            places["file"] += [chunk.file] * len(chunk.lines) * source.several
            places["sheet"] += [chunk.sheet] * len(chunk.lines) * (chunk.sheet is not None)
            places["line"].append(line_numbers(chunk.lines))
        lines = np.concatenate([np.empty(0, np.int64), *places.pop("line")])
        known = {name: np.array(cells, object) for name, cells in places.items() if cells}
        return np.array(ids or names, object), known | {"line": lines}
