import json

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, csr_matrix
from scipy.spatial.distance import pdist

import metricclust as mc
from metricclust.engine.distances import positions
from metricclust.metrics.sets.packed import BitSpace
from metricclust.metrics.space import Refined
from tests.metrics.test_contract import check_forms, check_search, fitted_space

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


@pytest.mark.parametrize("density", [0.002, 0.05, 0.6])
@pytest.mark.parametrize(
    ("name", "radii"), [("jaccard", [0, 0.5, 0.8, 1]), ("hamming", [0, 3, 30])]
)
def test_packed_rows_give_the_plain_distances(name, radii, density):
    rng = np.random.default_rng(0)
    rows = rng.random((20, 203))[rng.integers(0, 20, 300)] < 2 * density * rng.random((300, 1))
    space = fitted_space(mc.metrics.resolve(name), list(rows), 200)
    assert isinstance(space, BitSpace) or (name, density) == ("jaccard", 0.002)
    check_forms(space, radii)
    assert space.metric(rows[0], rows[1]) == pytest.approx(
        pdist(rows[:2], name)[0] * (203 if name == "hamming" else 1)
    )


def test_the_index_of_packed_rows_misses_no_pair():
    rng = np.random.default_rng(0)
    rows = (rng.random((300, 100)) < 0.5)[rng.integers(0, 300, 1500)]
    space = fitted_space(mc.metrics.Hamming(), list(rows ^ (rng.random(rows.shape) < 0.02)), 9)
    everyone = positions(len(space.keys))
    assert isinstance(space.search(3, everyone, None), Refined)
    check_search(space, space.block(everyone, everyone), 3)


def test_hamming_packs_long_rows_however_they_come():
    rows = np.random.default_rng(0).integers(0, 2, (30, 70))
    result = mc.cluster(rows, "hamming", height=30)
    assert np.array_equal(result.predict(rows.tolist()), result.labels)
    assert result.predict([[2, *rows[0, 1:]]]).tolist() == [result.labels[0]]
    usual = np.flatnonzero(rows[result.labels == 0].mean(axis=0) > 0.5)
    assert result.patterns[0] == f"ones at {', '.join(map(str, usual))}"
    for same in (pd.DataFrame(rows).add_prefix("bit"), ["".join(map(str, row)) for row in rows]):
        space = fitted_space(mc.metrics.Hamming(), mc.cluster(same, "hamming").items, 30)
        assert isinstance(space, BitSpace)
        assert space.one(0, 1) == space.pairs(*np.array([[0], [1]])) == (rows[0] != rows[1]).sum()


COUNTS = np.array([[0, 2, 0, 1], [2, 0, 1, 0], [1, 1, 0, 0], [5, 1, 2, 3]])


@pytest.mark.parametrize(
    "counts", [COUNTS, COUNTS.tolist(), pd.DataFrame(COUNTS / 2), COUNTS[:, 1:]]
)
def test_rows_of_counts_are_refused(counts):
    with pytest.raises(mc.ItemError, match=r"position 0.*counts > 0"):
        mc.cluster(counts, "jaccard")


def test_so_are_those_of_files(run, write):
    write("in.jsonl", "".join(json.dumps({"n": row}) + "\n" for row in COUNTS.tolist()))
    pd.DataFrame(COUNTS).add_prefix("n").to_csv("in.csv", index_label="id")
    np.save("in.npy", COUNTS)
    for file in ("in.jsonl", "in.csv --ignore id", "in.npy"):
        error = run(f"cluster {file} --metric jaccard").error
        assert "counts" in error and ", line " in error


@pytest.mark.parametrize("kind", [list, np.array])
def test_lists_of_members_may_repeat_them(kind):
    items = list(map(kind, [[7, 7, 9], [9, 7], [1, 2, 3, 4]]))
    assert mc.cluster(items, "jaccard", height=0).labels.tolist() == [0, 0, 1]


class Fingerprint:
    """As RDKit's is."""

    def __init__(self, row):
        self.ToBitString = lambda: "".join(map(str, row))


@pytest.mark.parametrize(("metric", "height"), [("jaccard", 0.45), ("hamming", 3)])
def test_fingerprints_are_rows_of_bits(metric, height, tmp_path):
    mc.cluster(list(map(Fingerprint, BITS)), metric, height=height).save(tmp_path / "model")
    expected = mc.cluster(BITS, metric, height=height).labels
    assert np.array_equal(mc.load(tmp_path / "model").predict(BITS), expected)
