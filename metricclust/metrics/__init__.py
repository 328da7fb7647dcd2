"""The built-in metrics, by name or as classes with options."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from metricclust._core.errors import InputError

if TYPE_CHECKING:
    from metricclust.metrics.cosine import Cosine
    from metricclust.metrics.dns import DNS, DNSShape
    from metricclust.metrics.edit.metric import Damerau, Edit, Indel, NormalizedEdit
    from metricclust.metrics.entity.metric import Entity
    from metricclust.metrics.log import Log
    from metricclust.metrics.name.metric import Name
    from metricclust.metrics.precomputed.metric import Precomputed
    from metricclust.metrics.protocol import Metric
    from metricclust.metrics.records.gower import Gower
    from metricclust.metrics.records.hamming import Hamming
    from metricclust.metrics.sets.jaccard import Jaccard
    from metricclust.metrics.vectors import Euclidean, Manhattan

__all__ = [
    "DNS",
    "Cosine",
    "DNSShape",
    "Damerau",
    "Edit",
    "Entity",
    "Euclidean",
    "Gower",
    "Hamming",
    "Indel",
    "Jaccard",
    "Log",
    "Manhattan",
    "Name",
    "NormalizedEdit",
    "Precomputed",
]

# Name -> (module, class). A module is loaded when its metric is first used.
BUILT_IN = {
    "edit": ("edit.metric", "Edit"),
    "normalized-edit": ("edit.metric", "NormalizedEdit"),
    "damerau": ("edit.metric", "Damerau"),
    "indel": ("edit.metric", "Indel"),
    "hamming": ("records.hamming", "Hamming"),
    "jaccard": ("sets.jaccard", "Jaccard"),
    "euclidean": ("vectors", "Euclidean"),
    "manhattan": ("vectors", "Manhattan"),
    "cosine": ("cosine", "Cosine"),
    "gower": ("records.gower", "Gower"),
    "name": ("name.metric", "Name"),
    "entity": ("entity.metric", "Entity"),
    "dns": ("dns", "DNS"),
    "dns-shape": ("dns", "DNSShape"),
    "log": ("log", "Log"),
    "precomputed": ("precomputed.metric", "Precomputed"),
}


def __getattr__(name: str) -> Any:
    for module, attribute in BUILT_IN.values():
        if attribute == name:
            return getattr(import_module(f"{__name__}.{module}"), attribute)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def built_in(name: str) -> type[Metric]:
    """The class of the built-in metric with this name."""
    if name not in BUILT_IN:
        raise InputError(f"there is no metric {name!r}; choose from {', '.join(BUILT_IN)}")
    return __getattr__(BUILT_IN[name][1])


def resolve(metric: Any) -> Metric:
    """The `Metric` for a name, a metric or a plain `d(a, b)`."""
    from metricclust.metrics import custom, protocol

    if isinstance(metric, str):
        return built_in(metric)()
    if isinstance(metric, type) and issubclass(metric, protocol.Metric):
        return metric()
    return metric if isinstance(metric, protocol.Metric) else custom.metric(metric)
