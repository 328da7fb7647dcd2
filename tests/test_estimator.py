import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

from metricclust.estimator import LeaderAverageLink
from metricclust.metrics import Precomputed
from tests.oracles import partition

WORDS = ["kiln", "zebra", "kilt"]


@parametrize_with_checks(
    [LeaderAverageLink(), LeaderAverageLink("manhattan", n_clusters=2, linkage="complete")]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "wrap", [list, iter, np.array, pd.Series, pl.Series, pd.DataFrame, pl.DataFrame]
)
def test_strings(wrap):
    model = LeaderAverageLink(height=0.3)
    assert model.fit_predict(wrap(WORDS)).tolist() == [0, 1, 0]
    assert model.predict(wrap(["kilo", "other"])).tolist() == [0, -2]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_mixed_frame(frame):
    table = frame({"plan": ["free", "team", "free"], "seats": [1, 50, 2]})
    model = LeaderAverageLink().fit(table)
    assert model.labels_.tolist() == model.predict(table).tolist() == [0, 1, 0]
    assert model.feature_names_in_.tolist() == ["plan", "seats"]


def test_partial_fit_keeps_the_ids():
    model = LeaderAverageLink("edit", height=1).partial_fit(WORDS)
    model.partial_fit(["zebra", "other"], sample_weight=[9, 1])
    assert (model.labels_.tolist(), model.n_clusters_) == ([1, 2], 3)


def test_pipelines_clone_and_pickle():
    lower = FunctionTransformer(np.char.lower)
    words = clone(make_pipeline(lower, LeaderAverageLink("edit", height=1))).fit(WORDS)
    assert pickle.loads(pickle.dumps(words)).predict(["KILO"]).tolist() == [0]
    points = make_pipeline(StandardScaler(), LeaderAverageLink(n_clusters=2))
    assert points.fit_predict([[0, 0], [900, 1], [10, 0]]).tolist() == [0, 1, 0]


def test_generators_dates_and_a_lone_column_of_labels():
    model = LeaderAverageLink(n_clusters=2).fit(iter([[0], [9], [1]]))
    assert model.predict(iter([[9]])).tolist() == [1]
    dated = pd.DataFrame({"day": pd.to_datetime(["2025-01-01", "2026-01-01"]), "n": [1, 2]})
    assert LeaderAverageLink().fit(dated).n_clusters_ == 2
    assert LeaderAverageLink("gower").fit(pd.DataFrame(WORDS)).n_clusters_ == 3


@pytest.mark.parametrize(("n_jobs", "workers"), [(-1, 4), (-2, 3), (-9, 1)])
def test_negative_n_jobs_count_back_from_all_cores(n_jobs, workers, monkeypatch):
    monkeypatch.setattr("metricclust.distributed.runtime._cores", lambda: 4)
    fitted = LeaderAverageLink(n_clusters=2, n_jobs=n_jobs).fit([[0], [1], [9]])
    assert fitted.clustering_._runtime.workers == workers


@pytest.mark.parametrize("linkage", ["average", "single", "complete"])
def test_it_agrees_with_agglomerative_clustering(linkage):
    points = np.random.default_rng(0).normal(size=(50, 3))
    wanted = partition(AgglomerativeClustering(4, linkage=linkage).fit_predict(points))
    square = pairwise_distances(points)
    given = [("auto", points), *(("precomputed", form(square)) for form in (np.array, csr_array))]
    for metric, data in given:
        model = LeaderAverageLink(metric, n_clusters=4, linkage=linkage)
        assert partition(model.fit_predict(data)) == wanted


def test_precomputed_distances_are_pairwise_and_predict_nothing():
    model = clone(LeaderAverageLink(Precomputed(absent=9), height=1))
    assert model.fit_predict(csr_array([[0, 1, 0], [0, 0, 0], [0, 0, 0]])).tolist() == [0, 0, 1]
    assert get_tags(model).input_tags.pairwise and model.n_features_in_ == 3
    assert not hasattr(model, "predict") and not hasattr(model, "partial_fit")
