"""The scikit-learn face of `mc.cluster`."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

try:
    from scipy.sparse import issparse
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.validation import check_array, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'the estimator needs the extra "sklearn": pip install ".[sklearn]"'
    ) from error

from metricclust import auto
from metricclust._core.errors import InputError
from metricclust._core.items import as_items, iter_items
from metricclust._core.packed import take
from metricclust.api import cluster
from metricclust.clustering import Clustering
from metricclust.engine.settings import MAX_MEMORY, weights_argument
from metricclust.metrics import resolve
from metricclust.rows.framed import Column


def _takes(metric: Any) -> str | None:
    return None if auto.is_auto(metric) else resolve(metric).takes


def _takes_items(estimator: "LeaderAverageLink") -> bool:
    return _takes(estimator.metric) != "distances"


class LeaderAverageLink(ClusterMixin, BaseEstimator):
    """Average, single or complete link on anything with a distance.

    The parameters are those of `metricclust.cluster`, with `n_jobs` for `workers`.
    Under "precomputed", `X` is the distances, and there is no `predict` or `partial_fit`.

    Attributes: `labels_` (-1 is noise), `n_clusters_`, and `clustering_`, the whole result.

    Examples:
        >>> from metricclust.estimator import LeaderAverageLink
        >>> LeaderAverageLink(height=3).fit_predict([[1.0], [2.0], [10.0]]).tolist()
        [0, 0, 1]
    """

    def __init__(
        self,
        metric: Any = "auto",
        *,
        height: float | None = None,
        n_clusters: int | str | None = None,
        linkage: Any = "average",
        refine: bool = False,
        radius: Any = 0,
        min_size: int = 1,
        weighted: bool = True,
        order: Any = "canonical",
        max_leaders: int = 20_000,
        max_calls: int | None = None,
        max_memory: float = MAX_MEMORY,
        n_jobs: int | None = None,
    ) -> None:
        self.metric = metric
        self.height = height
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.refine = refine
        self.radius = radius
        self.min_size = min_size
        self.weighted = weighted
        self.order = order
        self.max_leaders = max_leaders
        self.max_calls = max_calls
        self.max_memory = max_memory
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        takes, inputs = _takes(self.metric), tags.input_tags
        inputs.string = takes not in ("vector", "distances", None)
        inputs.pairwise = inputs.positive_only = takes == "distances"
        inputs.sparse = inputs.pairwise or (
            takes == "vector" and resolve(self.metric).name == "cosine"
        )
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "LeaderAverageLink":
        """Cluster `X`. A weight is a whole number of repeats; 0 leaves the row out of the fit."""
        X = list(X) if isinstance(X, Iterator) else X
        options = self.get_params(deep=False)
        metric = options.pop("metric")
        options["workers"] = options.pop("n_jobs")
        if _takes(metric) == "distances":
            result = cluster(self._distances(X), metric, weights=sample_weight, **options)
            return self._keep(result, result.items)
        if auto.is_auto(metric) and (issparse(X) or not isinstance(X, Iterable)):
            metric = "euclidean"  # Its validation has scikit-learn's own messages for these.
        metric = auto.choose(metric, X, given=auto.in_units(self.height, self.radius))
        items = self._items(X, metric.metric, reset=True)
        counted, weights = _counted(items, sample_weight)
        return self._keep(cluster(counted, metric, weights=weights, **options), items)

    @available_if(_takes_items)
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "LeaderAverageLink":
        """Add a batch. `labels_` becomes the batch's, and cluster ids persist."""
        if not hasattr(self, "clustering_"):
            return self.fit(X, y, sample_weight)
        items = self._items(X, self.clustering_.metric, reset=False)
        grown = self.clustering_.update(*_counted(items, sample_weight))
        return self._keep(grown, items)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, y, sample_weight).labels_

    @available_if(_takes_items)
    def predict(self, X: Any) -> np.ndarray:
        """Labels for new rows; -1 is noise and -2 is novel."""
        check_is_fitted(self)
        return self.clustering_.predict(self._items(X, self.clustering_.metric, reset=False))

    def _distances(self, X: Any) -> Any:
        """`cluster` checks them, and tells where a fault is."""
        if len(getattr(X, "shape", ())) == 2:
            validate_data(self, X, skip_check_array=True)
        return X

    def _items(self, X: Any, metric: Any, reset: bool) -> list[Any]:
        X = list(X) if isinstance(X, Iterator) else X
        if _takes(metric) == "vector":
            sparse = metric.name == "cosine" and "csr"
            return as_items(
                validate_data(self, X, reset=reset, dtype=np.float64, accept_sparse=sparse)
            )
        if len(getattr(X, "shape", ())) == 2:
            validate_data(self, X, reset=reset, skip_check_array=True)
        if _is_text_column(X) and metric.takes not in ("record", "row"):
            return Column(row[0] for row in as_items(X))
        return (
            Column(iter_items(X))
            if hasattr(X, "to_list") or hasattr(X, "to_pylist")
            else as_items(X)
        )

    def _keep(self, result: Clustering, items: list[Any]) -> "LeaderAverageLink":
        self.clustering_: Clustering = result
        self.n_clusters_ = result.n_clusters
        self.labels_ = result.labels if len(result.items) == len(items) else result.predict(items)
        return self


def _is_text_column(X: Any) -> bool:
    """A pipeline hands one column of strings over as a table."""
    one_column = tuple(getattr(X, "shape", ()))[1:] == (1,)
    return one_column and any(isinstance(row[0], str) for row in as_items(X))


def _counted(items: list[Any], sample_weight: Any) -> tuple[list[Any], np.ndarray | None]:
    """The rows whose weight is not 0, and their weights."""
    if sample_weight is None:
        return items, None
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64)
    weights_argument(np.where(weights == 0, 1, weights), len(items))
    (kept,) = np.nonzero(weights)
    if not len(kept):
        raise InputError("all sample weights are zero; at least one must be positive")
    return type(items)(take(items, kept)), weights[kept]
