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
    from metricclust.check import check_metric
    from metricclust.clustering import Clustering, load
    from metricclust.comparing import Diff, diff
    from metricclust.drilling import rank, show, slots
    from metricclust.engine.dendrogram import Dendrogram
    from metricclust.io.files import read
    from metricclust.learner import Learner
    from metricclust.metrics.custom import metric
    from metricclust.metrics.options import Option
    from metricclust.metrics.protocol import Metric, Space
    from metricclust.pairing import pairs
    from metricclust.watchlist import match

__version__ = "0.2.0"

__all__ = [
    "Clustering",
    "Dendrogram",
    "Diff",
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
    "diff",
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
]

# Loaded on first use, so that importing the package does not pay for numba.
_HOMES = {
    "Clustering": "clustering",
    "Dendrogram": "engine.dendrogram",
    "Diff": "comparing",
    "Learner": "learner",
    "Metric": "metrics.protocol",
    "Option": "metrics.options",
    "Space": "metrics.protocol",
    "average_link": "api",
    "check_metric": "check",
    "cluster": "api",
    "diff": "comparing",
    "leaders": "api",
    "load": "clustering",
    "match": "watchlist",
    "metric": "metrics.custom",
    "pairs": "pairing",
    "rank": "drilling",
    "read": "io.files",
    "show": "drilling",
    "slots": "drilling",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'metricclust' has no attribute {name!r}")
    return getattr(import_module(f"metricclust.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
