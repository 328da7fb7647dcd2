"""`Rows`: what every job, view and output knows of its rows. This plain form has them in memory."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.items import iter_items
from metricclust.io.chunk import LINE, Chunk
from metricclust.io.schema import Schema
from metricclust.metrics.capabilities import NamedFields, Times, has_view, with_defaults
from metricclust.metrics.protocol import Metric
from metricclust.rows import context
from metricclust.rows.batch import Batch
from metricclust.rows.inputs import Input
from metricclust.times import clock
from metricclust.times.periods import Period, Ticks
from metricclust.times.stamps import Stamps

_BATCH = 50_000


@attrs.define(eq=False)
class Rows:
    #: The rows stay on workers, so `spread` gives a lazy collection.
    is_lazy: ClassVar[bool] = False

    metric: Metric
    #: What the engine gets: every row or, where those stay in files or on workers, an example of
    #: each distinct one with the weight of all.
    items: list[Any] = attrs.Factory(list)
    weights: np.ndarray = attrs.Factory(lambda: np.empty(0, np.int64))
    #: The files, if the rows are theirs.
    input: Input | None = attrs.field(default=None, kw_only=True)
    _shown: Mapping[str, Sequence[Any]] = attrs.field(factory=dict, kw_only=True)
    _times: Sequence[Any] | None = attrs.field(default=None, kw_only=True)
    _remarks: set[str] = attrs.field(factory=set, init=False)

    @property
    def shown(self) -> Sequence[str]:
        """The names of the other columns that its batches have."""
        return list(self._shown)

    def with_context(self, show: Any, times: Iterable[Any] | None) -> "Rows":
        """The same rows, with other columns to show, and with times of their own."""
        names = [show] if isinstance(show, str) else show
        if isinstance(names, list | tuple) and has_view(self.metric, NamedFields):
            columns = _fields(names, self.metric, self.items)
        else:
            columns = {name: self._of_items(cells, name) for name, cells in _columns(show).items()}
        stamps = None if times is None else self._of_items(times, "times")
        return attrs.evolve(self, shown=columns, times=stamps)

    def _of_items(self, column: Iterable[Any], name: str) -> Sequence[Any]:
        """From a value for each row to one for each of `items`."""
        n_rows = len(self.items) + self.n_empty
        if len(cells := list(iter_items(column))) != n_rows:
            raise InputError(f"{name} has {len(cells):,} values for {n_rows:,} items")
        return cells

    @property
    def n_empty(self) -> int:
        """The rows that have no item."""
        return self.input.n_empty if self.input else 0

    def frame(self, added: dict[str, Any]) -> Any:
        """A pandas frame of the rows in memory, with these columns."""
        import pandas

        return pandas.DataFrame({"item": self.items} | added)

    def batches(self, doing: str | None = None, cells: bool = False) -> Iterator[Batch]:
        """The rows in order. Only with `cells` need a batch have its chunk and its items. `doing`
        names the progress bar of a pass that takes long."""
        reader = clock.Clock(ahead=lambda: filter(None, map(self._stamps, self._plain())))
        for batch in self._plain():
            if (stamps := self._stamps(batch)) is not None:
                batch.times = reader.times(stamps)
                self._remarks.update(filter(None, [reader.remark]))
            part = slice(batch.examples[0], batch.examples[-1] + 1)
            batch.shown = {n: context.as_texts(column[part]) for n, column in self._shown.items()}
            yield batch

    def _plain(self) -> Iterator[Batch]:
        for start in range(0, len(self.items), _BATCH):
            items = self.items[start : start + _BATCH]
            numbers = self._numbers(start, start + len(items))
            batch = Batch.of(Chunk("", numbers, {LINE: items}, typed=True), items)
            batch.examples = batch.rows + start
            batch.weights = self.weights[batch.examples]
            yield batch

    def _numbers(self, start: int, stop: int) -> Any:
        """The numbers, from 1, of the rows that have these items."""
        return range(start + 1, stop + 1)

    def _stamps(self, batch: Batch) -> Stamps | None:
        if self._times is None:
            return context.stamps(batch, self.metric)
        return clock.parse(self._times[batch.examples[0] : batch.examples[-1] + 1])

    def spread(self, values: np.ndarray, name: str, blank: float) -> Any:
        """From a value for each of `items` to one for each row. `blank` is for an empty row."""
        return values

    def ids(self) -> list[str] | None:
        """The id of each row, if they have any."""
        return None

    def schema(self) -> Schema | None:
        return None if self.input is None else self.input.schema(self.items)

    def period(self) -> Period | None:
        ticks = Ticks()
        for batch in self.batches() if has_view(self.metric, Times) else ():
            ticks.add(batch.seconds)
        return ticks.period()

    def notes(self) -> list[str]:
        """What was assumed in reading them, and what was left out."""
        return self.input.notes() if self.input else sorted(self._remarks)


def _fields(names: Iterable[Any], metric: Metric, items: Sequence[Any]) -> dict[str, Sequence[Any]]:
    found = {
        str(name): with_defaults(metric, NamedFields).field_column(items, str(name))
        for name in names
    }
    for name in (name for name, cells in found.items() if items and not any(cells)):
        raise InputError(f"no item has the field {name!r}")
    return found


def _columns(show: Any) -> dict[str, Any]:
    if show is None:
        return {}
    if isinstance(show, Mapping) or hasattr(show, "columns"):
        names = show if isinstance(show, Mapping) else show.columns
        return {str(name): show[name] for name in names}
    if isinstance(getattr(show, "name", None), str):
        return {show.name: show}
    raise InputError('show takes columns with their names, such as {"client": clients} or a frame')
