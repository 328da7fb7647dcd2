"""The built-in metrics, by name or as classes with options."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from metricclust._core.errors import InputError

if TYPE_CHECKING:
    from metricclust.metrics.dns import DNS, DNSShape
    from metricclust.metrics.edit.metric import Damerau, Edit, Indel, NormalizedEdit
    from metricclust.metrics.entity.metric import Entity
    from metricclust.metrics.jaro_winkler import JaroWinkler
    from metricclust.metrics.log import Log
    from metricclust.metrics.name.metric import Name
    from metricclust.metrics.precomputed.metric import Precomputed
    from metricclust.metrics.protocol import Metric
    from metricclust.metrics.records.gower import Gower
    from metricclust.metrics.records.hamming import Hamming
    from metricclust.metrics.sets.jaccard import Jaccard
    from metricclust.metrics.vectors.cosine import Cosine
    from metricclust.metrics.vectors.minkowski import Euclidean, Manhattan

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
    "JaroWinkler",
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
    "jaro-winkler": ("jaro_winkler", "JaroWinkler"),
    "hamming": ("records.hamming", "Hamming"),
    "jaccard": ("sets.jaccard", "Jaccard"),
    "euclidean": ("vectors.minkowski", "Euclidean"),
    "manhattan": ("vectors.minkowski", "Manhattan"),
    "cosine": ("vectors.cosine", "Cosine"),
    "gower": ("records.gower", "Gower"),
    "name": ("name.metric", "Name"),
    "entity": ("entity.metric", "Entity"),
    "dns": ("dns", "DNS"),
    "dns-shape": ("dns", "DNSShape"),
    "log": ("log", "Log"),
    "precomputed": ("precomputed.metric", "Precomputed"),
}
#: What other libraries call them.
_ALIASES = {
    "levenshtein": "edit",
    "damerau-levenshtein": "damerau",
    "jarowinkler": "jaro-winkler",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "l2": "euclidean",
    "tanimoto": "jaccard",
}


def __getattr__(name: str) -> Any:
    for module, attribute in BUILT_IN.values():
        if attribute == name:
            return getattr(import_module(f"{__name__}.{module}"), attribute)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def built_in(name: str) -> type[Metric]:
    """The class of the built-in metric with this name."""
    spelled = name.lower().replace("_", "-")
    if (found := BUILT_IN.get(_ALIASES.get(spelled, spelled))) is None:
        from metricclust._core.wording import either

        function = either(
            "pass the function itself, such as scipy.spatial.distance.canberra or "
            "rapidfuzz.distance.Jaro.distance",
            "name it as in scipy.spatial.distance:canberra or rapidfuzz.distance:Jaro.distance",
        )
        raise InputError(
            f"there is no metric {name!r}; choose from {', '.join(BUILT_IN)} and auto. "
            f"For a distance of SciPy or rapidfuzz, {function}"
        )
    return __getattr__(found[1])


def resolve(metric: Any) -> Metric:
    """The `Metric` for a name, a metric or a plain `d(a, b)`."""
    from metricclust.metrics import custom, protocol

    if isinstance(metric, str):
        return built_in(metric)()
    if isinstance(metric, type) and issubclass(metric, protocol.Metric):
        return metric()
    return metric if isinstance(metric, protocol.Metric) else custom.metric(metric)
