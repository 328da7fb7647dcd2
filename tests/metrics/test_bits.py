import json

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, csr_matrix
from scipy.spatial.distance import pdist

import metricclust as mc

BITS = np.random.default_rng(0).integers(0, 2, (12, 9))
BITS[:2] = [[0], [1]]
FORMS = {
    "integers": BITS,
    "booleans": BITS.astype(bool),
    "floats": BITS.astype(np.float32),
    "objects": BITS.astype(object),
    "lists": BITS.tolist(),
    "frame": pd.DataFrame(BITS.astype(bool), columns=list("abcdefghi")),
    "text": ["".join(map(str, row)) for row in BITS],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("metric", "unit"), [("jaccard", 1), ("hamming", 9)])
def test_rows_of_bits_have_scipys_distances(form, metric, unit, tmp_path):
    result = mc.cluster(FORMS[form], metric, height=0.45 * unit)
    rows = result.items
    found = [result.metric(a, b) for at, a in enumerate(rows) for b in rows[at + 1 :]]
    assert found == pytest.approx(pdist(BITS, metric) * unit)
    result.save(tmp_path / "model")
    assert np.array_equal(mc.load(tmp_path / "model").predict(FORMS[form]), result.labels)


@pytest.mark.parametrize("sparse", [csr_array, csr_matrix])
def test_so_have_sparse_ones(sparse):
    assert np.array_equal(*(mc.cluster(each, "jaccard").labels for each in (sparse(BITS), BITS)))


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_so_have_those_of_files(name, tmp_path):
    lists = "".join(json.dumps({"bits": row}) + "\n" for row in BITS.tolist())
    table = FORMS["frame"].astype(int).to_csv(index=False)
    (path := tmp_path / name).write_text(table if name == "in.csv" else lists)
    result, expected = mc.cluster(mc.read(path), "jaccard"), mc.cluster(BITS, "jaccard").labels
    assert np.array_equal(result.labels, expected)
    assert np.array_equal(result.predict(mc.read(path)), expected)


@pytest.mark.parametrize(
    "items", [[[0, 1], [1, 0], [2, 3]], [[0, 1], [1, 0], [1]], [{0, 1}, {1, 0}, {1}]]
)
def test_members_that_happen_to_be_0_and_1_are_no_bits(items):
    result = mc.cluster(items, "jaccard", height=0)
    assert (result.labels.tolist(), result.predict([[1, 0]]).tolist()) == ([0, 0, 1], [0])


@pytest.mark.parametrize("odd", [[1, 0], [1, np.nan, 0], [1, None, 0]])
def test_a_short_row_or_a_gap_is_refused(odd):
    with pytest.raises(mc.ItemError, match=r"position 2.*no row of 3 zeros and ones"):
        mc.cluster([[1, 1, 0], [1, 1, 0], odd], "jaccard")
