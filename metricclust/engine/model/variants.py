"""The text by which a mapping knows an item, under any metric."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from metricclust._core.text import as_text, clean
from metricclust.metrics.capabilities import Entities, offered
from metricclust.metrics.protocol import Metric

SEPARATOR = " | "


def variants(metric: Metric, items: Sequence[Any]) -> list[str]:
    if rows := offered(metric, Entities):
        return rows.row_texts(items) if len(items) else []
    if set(map(type, items)) <= {str}:
        return list(map(clean, items) if metric.takes == "event" else items)
    return [item if isinstance(item, str) else _text(item, metric.left_out) for item in items]


def identities(metric: Metric, texts: Sequence[str]) -> Sequence[Hashable]:
    """Equal for the texts of one item. A line of a log stands for all lines of its form."""
    return metric.fold(texts) if metric.counts_forms and metric.takes == "event" else texts


def _text(item: Any, left_out: tuple[str, ...]) -> str:
    if hasattr(item, "nnz"):
        row = item.tocoo()
        item = [f"{at}:{x}" for at, x in sorted(zip(row.col.tolist(), row.data, strict=True))]
    if isinstance(item, Mapping):
        cells = sorted(item.items(), key=lambda cell: str(cell[0]))
    elif isinstance(item, tuple | list | np.ndarray):
        names = getattr(item, "columns", None) or getattr(item, "_fields", range(len(item)))
        cells = list(zip(names, item, strict=True))
    else:
        return clean(as_text(item))
    kept = (cell for name, cell in cells if str(name) not in left_out)
    # A column turns from whole numbers to floats when it gains one fraction.
    texts = (as_text(c).removesuffix(".0" * isinstance(c, float)) for c in kept)
    return clean(SEPARATOR.join(text.replace("|", r"\|") for text in texts))
