"""Exact hierarchical clustering of anything with a distance."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from metricclust import metrics
from metricclust._core.errors import (
    InputError,
    ItemError,
    MemoryBudgetError,
    MetricclustError,
    MetricError,
    ModelError,
    TriangleError,
)

if TYPE_CHECKING:
    from metricclust.api import average_link, cluster, leaders
    from metricclust.clustering import Clustering, load
    from metricclust.engine.model.dendrogram import Dendrogram
    from metricclust.io.files import read
    from metricclust.metrics.custom import metric
    from metricclust.metrics.options import Option
    from metricclust.metrics.protocol import Metric
    from metricclust.metrics.space import Space
    from metricclust.tasks.check import check_metric
    from metricclust.tasks.compare import compare
    from metricclust.tasks.diff import Diff, diff
    from metricclust.tasks.hunt import Hunt, hunt
    from metricclust.tasks.match import match
    from metricclust.tasks.pairs import pairs
    from metricclust.tasks.show import rank, show, slots
    from metricclust.tasks.warm import warm
    from metricclust.tasks.watch import Learner

__version__ = "0.4.0"

__all__ = [
    "Clustering",
    "Dendrogram",
    "Diff",
    "Hunt",
    "InputError",
    "ItemError",
    "Learner",
    "MemoryBudgetError",
    "Metric",
    "MetricError",
    "MetricclustError",
    "ModelError",
    "Option",
    "Space",
    "TriangleError",
    "average_link",
    "check_metric",
    "cluster",
    "compare",
    "diff",
    "hunt",
    "leaders",
    "load",
    "match",
    "metric",
    "metrics",
    "pairs",
    "rank",
    "read",
    "show",
    "slots",
    "warm",
]

# Loaded on first use, so that importing the package does not pay for numba.
_HOMES = {
    "Clustering": "clustering",
    "Dendrogram": "engine.model.dendrogram",
    "Diff": "tasks.diff",
    "Hunt": "tasks.hunt",
    "Learner": "tasks.watch",
    "Metric": "metrics.protocol",
    "Option": "metrics.options",
    "Space": "metrics.space",
    "average_link": "api",
    "check_metric": "tasks.check",
    "cluster": "api",
    "compare": "tasks.compare",
    "diff": "tasks.diff",
    "hunt": "tasks.hunt",
    "leaders": "api",
    "load": "clustering",
    "match": "tasks.match",
    "metric": "metrics.custom",
    "pairs": "tasks.pairs",
    "rank": "tasks.show",
    "read": "io.files",
    "show": "tasks.show",
    "slots": "tasks.show",
    "warm": "tasks.warm",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metricclust' has no attribute {name!r}")
    return getattr(import_module(f"metricclust.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
