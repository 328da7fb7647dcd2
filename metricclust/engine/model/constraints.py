"""Refusing a job whose clusters would break one of the metric's rules.

The metric puts such items far apart, which is enough for an exact tree at a usual height. Other
cuts merge whatever the distance, and a follower's own cells are never seen.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.wording import argument
from metricclust.engine.distinct import Distinct
from metricclust.engine.settings import Cut
from metricclust.metrics.capabilities import Constraints, Copies, with_defaults
from metricclust.metrics.protocol import Metric


def require_exact(metric: Metric, radius: float) -> None:
    if radius > 0 and (rules := with_defaults(metric, Constraints).constraints()):
        options = f"{argument('radius')} and {argument('max_calls')}"
        raise InputError(
            f"{rules[0]} cannot hold for rows that only follow a leader: leave out {options}"
        )


def require_copies_apart(distinct: Distinct, weighted: Callable[[], bool]) -> None:
    """A row with a weight is one row. Without weights, a count above 1 is of several."""
    own = with_defaults(distinct.metric, Constraints)
    if own.parts_copies() and distinct.counts.max(initial=0) > 1 and not weighted():
        raise InputError(
            f"{own.constraints()[-1]} cannot keep exact copies apart when the rows are read in "
            "parts: add a column of row ids, or run without Dask"
        )


def require_kept(
    metric: Metric, keys: Sequence[Any], labels: np.ndarray, cut: Cut, linkage: str
) -> None:
    own = with_defaults(metric, Constraints)
    if not own.constraints() or (rule := own.broken_rule(keys, labels)) is None:
        return
    if linkage == "single":
        advice = f"other rows chain them together, so use another {argument('linkage')}"
    elif cut.n_clusters is not None:
        advice = f"cut at a {argument('height')}, or ask for more clusters"
    else:
        advice = f"use a lower {argument('height')}, or {argument('linkage', 'complete')}"
    raise InputError(f"these clusters would join rows that {rule} keeps apart: {advice}")


def apart_from(
    metric: Metric, examples: Callable[[], Sequence[Any]], items: list[Any]
) -> list[Any]:
    """New items, with a mark on those that copy a model's example and must not count as it."""
    if not with_defaults(metric, Constraints).parts_copies():
        return items
    known = examples()
    return with_defaults(metric, Copies).told_apart([*known, *items], {})[len(known) :]
