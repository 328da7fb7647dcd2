"""The metric "auto": which built-in metric suits some items, whatever their order."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from metricclust._core.items import categories
from metricclust._core.wording import argument
from metricclust.auto import files, items
from metricclust.auto.evidence import HOSTS, KINDS, Observed
from metricclust.distributed.partitions import is_partitioned
from metricclust.io.files import Files
from metricclust.metrics import resolve
from metricclust.metrics.protocol import Metric


class Chosen(NamedTuple):
    """A job takes this in place of a metric."""

    metric: Metric
    #: A sentence for the summary, unless the user named the metric.
    reason: str = ""


def is_auto(metric: Any) -> bool:
    return metric is None or (isinstance(metric, str) and metric.lower() == "auto")


def in_units(height: Any, radius: Any) -> bool:
    """Whether either is a distance."""
    return np.size(height) * (height is not None) > 0 or radius not in (0, "auto", None)


def rereadable(given: Any) -> Any:
    return list(given) if isinstance(given, Iterator) else given


def choose(metric: Any, *inputs: Any, given: bool = False, client: Any = None) -> Chosen:
    """The metric that was asked for, or the one that suits the inputs, which are read for that.

    If a distance is `given`, any text gets `normalized-edit`, as the number is in its units.
    """
    if isinstance(metric, Chosen):
        return metric
    reason = ""
    if is_auto(metric):
        seen = Observed()
        for each in inputs:
            if isinstance(each, Files):
                files.examine(each, seen, given)
            elif is_partitioned(each):
                items.examine_partitions(each, seen, given, client)
            else:
                items.examine(each, seen, given)
        metric, why = seen.verdict(given)
        # A reader would judge these by their first lines alone, and might refuse them.
        plain = (metric, why) in (HOSTS, KINDS["numbers"]) and seen.kinds.isdisjoint(
            ("cells", "json")
        )
        for each in (each for each in inputs if isinstance(each, Files)):
            each.is_plain = plain
        reason = f"Chose {metric}, as {why}; {argument('metric')} names another"
    chosen = resolve(metric)
    if hasattr(chosen, "with_categories"):
        chosen = chosen.with_categories({n: c for g in inputs for n, c in categories(g).items()})
    return Chosen(chosen, reason)
