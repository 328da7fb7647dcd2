"""Frames, series and sparse matrices as items."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import metricclust as mc
from metricclust.estimator import LeaderAverageLink

WORDS = ["kiln", None, "zebra", "kilt"]
SCALE = ["never", "rarely", "often"]


def test_to_frame_has_the_index_and_the_columns_of_the_input():
    frame = pd.DataFrame({"size": [9, 1, 1], "plan": list("baa")}, list("xyz")).sort_values("size")
    found = mc.cluster(frame, "gower").to_frame()
    assert found.index.equals(frame.index) and found["cluster"].to_dict() == {
        "x": 1,
        "y": 0,
        "z": 0,
    }
    assert found["input_size"].equals(frame["size"]) and found["plan"].equals(frame["plan"])


@pytest.mark.parametrize(
    "series", [pd.Series, pl.Series, pa.array, lambda w: pd.DataFrame({"a": w})]
)
def test_a_missing_text_is_a_row_in_no_cluster(series):
    words = series(WORDS)
    result = mc.cluster(words, "edit", height=1, weights=[1, 5, 1, 1])
    assert result.labels.tolist() == result.predict(words).tolist() == [0, -1, 1, 0]
    assert result.to_frame()["cluster"].tolist() == result.update(words).labels.tolist()
    assert np.isnan(result.distances).tolist() == [False, True, False, False]
    assert result.table(show={"n": list("abcd")})["top_n"] == ["a (1); d (1)", "c (1)"]
    assert [line.number for line in mc.show(result, cluster=0)] == [1, 4]
    assert mc.pairs(words, "edit", within=1).right.tolist() == [3]
    assert mc.match(["kilt"], words, "edit", within=0).hits.tolist() == [3]
    assert len(result.to_scipy()) == 3 and "4 rows" in result.summary()
    assert LeaderAverageLink("edit", height=1).fit_predict(words).tolist() == [0, -1, 1, 0]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"a": pd.Categorical(SCALE, SCALE, ordered=True)}),
        pl.DataFrame({"a": pl.Series(SCALE, dtype=pl.Enum(SCALE))}),
        pa.Table.from_pandas(pd.DataFrame({"a": pd.Categorical(SCALE, SCALE, ordered=True)})),
    ],
)
def test_an_ordered_column_counts_by_rank(frame, tmp_path):
    assert mc.pairs(frame, "gower", within=1).distance.tolist() == [0.5, 1, 0.5]
    mc.cluster(frame, "gower", height=0).save(tmp_path / "m")
    model = mc.load(tmp_path / "m")
    assert sorted(model.patterns) == sorted(f"a={answer}" for answer in SCALE)
    assert model.predict([{"a": "Often"}, {"a": 1}]).tolist() == [
        model.patterns.index("a=often"),
        -2,
    ]


def test_codes_are_labels():
    frame = pd.DataFrame({"code": pd.Categorical([1, 2, 99])})
    assert mc.pairs(frame, "gower", within=1).distance.tolist() == [1] * 3


@pytest.mark.parametrize("density", [0.02, 0.12, 0.5])
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csr_array, sparse.coo_array])
def test_sparse_rows_cluster_as_dense_ones_do(density, form, tmp_path):
    dense = sparse.random(150, 400, density, rng=0).toarray()
    dense[:, 0] = 0.1
    result, plain = (mc.cluster(rows, "cosine", n_clusters=9) for rows in (form(dense), dense))
    assert np.array_equal(result.to_scipy(), plain.to_scipy())
    units = dense / np.linalg.norm(dense, axis=1, keepdims=True)
    found = mc.pairs(form(dense), "cosine", within=2)
    assert np.allclose(found.distance, 1 - (units @ units.T)[found.left, found.right], atol=1e-6)
    result.save(tmp_path / "m")
    assert np.array_equal(mc.load(tmp_path / "m").predict(dense), result.labels)


def test_sparse_rows_are_never_made_dense():
    rows = sparse.csr_array(([1, 2, 3], [5, 5, 2**30], [0, 1, 2, 3]), (3, 2**31 - 1))
    assert mc.cluster(rows, "cosine", height=0.1).labels.tolist() == [0, 0, 1]


def test_it_follows_tf_idf_in_a_pipeline():
    pipeline = make_pipeline(TfidfVectorizer(), LeaderAverageLink("cosine", height=0.7))
    assert pipeline.fit_predict(["red kiln", "red kiln door", "zebra"]).tolist() == [0, 0, 1]
