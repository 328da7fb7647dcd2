"""The forms in which a matrix may come."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import metricclust as mc

BITS = np.array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]])


def test_jaccard_takes_any_sparse_format():
    assert mc.cluster(sparse.coo_matrix(BITS), "jaccard", height=0.4).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize("rows", [pd.DataFrame(BITS).astype(str), [b"\0\0\7", b"\7\0\0"]])
def test_jaccard_takes_no_digits_or_packed_bytes_for_members(rows):
    with pytest.raises(mc.ItemError, match="cannot tell"):
        mc.cluster(rows, "jaccard")


def test_euclidean_says_what_to_do_with_a_sparse_matrix():
    with pytest.raises(mc.InputError, match="toarray"):
        mc.cluster(sparse.csr_array(BITS), "euclidean", height=0.1)


def test_a_masked_value_is_missing():
    rows = np.ma.masked_equal([[1, 9], [1, 2]], 9)
    assert mc.cluster(rows, mc.metrics.Hamming(missing=0), height=0).n_clusters == 1
    with pytest.raises(mc.ItemError, match="missing"):
        mc.cluster(rows, "cosine", height=0.1)


def test_marks_as_bytes_and_booleans():
    assert mc.metrics.Hamming(missing=b"N")(b"ANT", b"ACG") == 1
    assert mc.metrics.Hamming(missing=0)([True, False], [True, True]) == 0


def test_a_model_of_fingerprints_knows_them_as_strings():
    rows = np.tile(BITS, 20)
    result = mc.cluster(rows, "hamming", height=1)
    assert np.array_equal(result.predict(["".join(map(str, row)) for row in rows]), result.labels)
    assert np.array_equal(result.predict(pd.DataFrame(rows).astype(str)), result.labels)


def test_the_pattern_of_a_row_is_its_cells():
    frame = pd.DataFrame({"name": ["a"], "size": [2]})
    assert mc.cluster(frame, lambda a, b: a != b, height=0).patterns == ["a, 2"]
