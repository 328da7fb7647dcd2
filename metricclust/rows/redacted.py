"""Rows as the views see them, with a marker in place of each credential."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import attrs

from metricclust._core.credentials import Redactor
from metricclust._core.texts import Coded
from metricclust.rows.batch import Batch
from metricclust.rows.protocol import Rows
from metricclust.times.periods import Period


@attrs.define(eq=False, kw_only=True)
class Redacted(Rows):
    plain: Rows
    redactor: Redactor

    @classmethod
    def of(cls, rows: Rows, redactor: Redactor) -> "Redacted":
        items: Any = redactor(rows.items)
        return cls(
            rows.metric, items, rows.weights, input=rows.input, plain=rows, redactor=redactor
        )

    @property
    def shown(self) -> Sequence[str]:
        return self.plain.shown

    @property
    def n_empty(self) -> int:
        return self.plain.n_empty

    def batches(self, doing: str | None = None, cells: bool = False) -> Iterator[Batch]:
        for batch in self.plain.batches(doing, cells):
            shown = {n: Coded(self.redactor(c.values, n), c.codes) for n, c in batch.shown.items()}
            yield attrs.evolve(batch, items=partial(self._items, batch), shown=shown)

    def _items(self, batch: Batch) -> Sequence[Any]:
        if self.metric.counts_forms:  # Its examples stand for other lines.
            return self.redactor(batch.items)
        return list(map(self.items.__getitem__, batch.examples.tolist()))

    def period(self) -> Period | None:
        return self.plain.period()

    def notes(self) -> list[str]:
        return self.plain.notes()
