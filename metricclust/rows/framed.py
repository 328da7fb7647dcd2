"""The rows of a series or a frame. A missing text is a row without an item, as in a file."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from metricclust._core.items import Row, as_items, is_missing, iter_items, lone_cell
from metricclust._core.packed import take
from metricclust.engine.settings import weights_argument
from metricclust.metrics.capabilities import Copies, HostNames, has_view, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.rows.protocol import Rows


class Column(list[Any]):
    """A list that counts as a series."""

    def to_list(self) -> list[Any]:
        return self


def in_memory(given: Any, weights: Any, metric: Metric) -> Rows:
    """The rows of any collection."""
    if not any(hasattr(given, name) for name in ("to_list", "to_pylist", "columns")):
        items = with_defaults(metric, Copies).told_apart(as_items(given), {})
        return Rows(metric, items, weights_argument(weights, len(items)))
    cells = list(iter_items(given))
    present = _present(cells, metric)
    items = as_items(cells) if present is None else take(cells, present)
    if metric.takes == "event" or has_view(metric, HostNames):
        items = list(map(lone_cell, items))
    counts = weights_argument(weights, len(cells))
    return Framed(
        metric,
        with_defaults(metric, Copies).told_apart(items, {}),
        counts if present is None else counts[present],
        cells=cells,
        present=np.arange(len(cells)) if present is None else present,
        # The user may go on to add columns to theirs.
        pandas=given.copy(deep=False) if hasattr(given, "iloc") else None,
    )


def _present(cells: list[Any], metric: Metric) -> np.ndarray | None:
    """The rows that have a text, if all others are missing."""
    if cells and isinstance(cells[0], Row):
        if len(cells[0]) > 1 or metric.takes in ("record", "row", "labels", "vector"):
            return None
        cells = [row[0] for row in cells]
    if set(map(type, cells)) == {str}:
        return None
    present = np.array([not is_missing(cell) for cell in cells], bool)
    texts = all(isinstance(cell, str) for cell in take(cells, np.flatnonzero(present)))
    return np.flatnonzero(present) if texts and metric.takes != "vector" else None


@attrs.define(eq=False, kw_only=True)
class Framed(Rows):
    #: Every row, and the positions of those that have an item.
    cells: list[Any]
    present: np.ndarray
    pandas: Any

    def spread(self, values: np.ndarray, name: str, blank: float) -> np.ndarray:
        if len(self.present) == len(self.cells):
            return values
        spread = np.full(len(self.cells), blank, np.asarray(values).dtype)
        spread[self.present] = values
        return spread

    @property
    def n_empty(self) -> int:
        return len(self.cells) - len(self.present)

    def _of_items(self, column: Iterable[Any], name: str) -> Sequence[Any]:
        return take(super()._of_items(column, name), self.present)

    def _numbers(self, start: int, stop: int) -> np.ndarray:
        return self.present[start:stop] + 1

    def frame(self, added: dict[str, Any]) -> Any:
        import pandas

        own = self.pandas
        if own is None and self.cells and isinstance(self.cells[0], Row):
            own = pandas.DataFrame(self.cells, columns=list(self.cells[0].columns))
        frame = pandas.DataFrame({"item": self.cells} | added, getattr(own, "index", None))
        if not hasattr(own, "columns"):
            return frame
        own = own.rename(columns=lambda name: f"input_{name}" if name in frame else name)
        return pandas.concat([own, frame], axis=1)
