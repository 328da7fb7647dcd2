"""What is known of an item apart from itself: its other cells, its fields and its time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from metricclust._core.columns import label
from metricclust._core.errors import InputError
from metricclust._core.text import as_text
from metricclust._core.texts import Coded, Texts
from metricclust._core.wording import argument
from metricclust.io.chunk import taken
from metricclust.metrics.capabilities import NamedFields, Times, has_view, offered
from metricclust.metrics.protocol import Metric
from metricclust.rows.batch import Batch
from metricclust.rows.selection import FILE
from metricclust.times import clock
from metricclust.times.stamps import Stamps


def cells(batch: Batch, name: str, metric: Metric) -> Sequence[Any]:
    """For each item: its cell in a column, or else its file, or else a field of its own."""
    if batch.chunk.has(name):
        return taken(batch.chunk.shown(name), batch.rows)
    if label(name) == FILE:
        return [batch.chunk.file] * len(batch.rows)
    if not (fields := offered(metric, NamedFields)):  # These records lack it, but others have it.
        return [None] * len(batch.rows)
    return fields.field_column(batch.items, name)


def shown(batch: Batch, name: str, metric: Metric) -> Coded:
    """Those cells as a view gives them."""
    return batch.shown[name] if name in batch.shown else as_texts(cells(batch, name, metric))


def as_texts(values: Sequence[Any]) -> Coded:
    return (values if isinstance(values, Texts) else Texts(list(map(as_text, values)))).coded()


def stamps(
    batch: Batch, metric: Metric, column: str | None = None, formats: Sequence[str] = ()
) -> Stamps | None:
    """None if such rows have no times."""
    if name := column or batch.chunk.clock:
        return clock.parse(cells(batch, name, metric), formats)
    times = offered(metric, Times)
    return clock.parse(times.stamps(batch.items), formats) if times else None


def filled(seconds: np.ndarray, previous: float) -> np.ndarray:
    """A row without a time has that of the row above; above the first is `previous`."""
    times = np.append(previous, seconds)
    known = np.where(np.isnan(times), 0, np.arange(len(times)))
    return times[np.maximum.accumulate(known)][1:]


def no_times(purpose: str, title: str, metric: Metric) -> InputError:
    advice = f"; name their column with {argument('time_column')}" * (not has_view(metric, Times))
    return InputError(f"{purpose} needs times, and {title} has none{advice}")
