"""What a page holds of a comparison of two inputs."""

from __future__ import annotations

from typing import Any

import numpy as np

from metricclust.report.comparison import Compared
from metricclust.report.rates import CHANGES
from metricclust.report.terminal import changes

_UNWRAPPED = 10_000
_MOST_DOMAINS = 20


def head(compared: Compared) -> list[str]:
    """The lines with which the terminal's summary opens, and the new look-alike domains."""
    alike = [each.in_words() for each in compared.new_domains if each.resembles][:_MOST_DOMAINS]
    return changes.of_comparison(compared.view(top=0), _UNWRAPPED).splitlines() + alike


def gather(compared: Compared, labels: np.ndarray, most: int) -> dict[str, Any]:
    """Columns for these clusters, and by id the details of the `most` first of each kind."""
    view = compared.view(most)
    sides = {"Before": view.before.period, "After": view.after.period}
    return {
        "kinds": CHANGES,
        "kind": compared.kinds[labels].tolist(),
        "before": compared.before.sizes[labels].tolist(),
        "after": compared.after.sizes[labels].tolist(),
        "periods": [(name, it.first, it.last) for name, it in sides.items() if it],
        "details": {
            each.id: {
                "factor": each.factor,
                "began": each.began,
                "example": each.example,
                "values": each.remarks,
            }
            for each in (*view.changed, *view.with_values)
        },
    }
