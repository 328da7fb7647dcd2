import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import metricclust as mc


@pytest.mark.parametrize("mark", '="{}\\')
def test_newick_quotes_what_any_reader_stops_at(mark):
    assert mc.average_link([2]).to_newick([f"a{mark}b", "c.d"]) == f"('a{mark}b':2,c.d:2);\n"


def test_newick_names_the_leaves_and_quotes_what_it_must():
    tree = mc.average_link([2, 6, 8])
    assert tree.to_newick(["a", "it's", "c\n"]) == "((a:2,'it''s':2):5,'c\\n':7);\n"


def test_a_tree_built_to_a_height_is_a_forest():
    tree = mc.cluster(["kiln", "kilt", "kiln", "zebra"], "edit", height=1).dendrogram
    assert sorted(tree.to_newick().splitlines()) == ["(kiln:1,kilt:1);", "zebra;"]
    linkage = tree.to_scipy()
    assert hierarchy.is_valid_linkage(linkage)
    assert linkage[:, 2:].tolist() == [[1, 2], [np.inf, 3]]


def test_one_heavy_leaf_exports():
    tree = mc.cluster(["ping"] * 5000 + ["pong"], "edit", height=1).dendrogram
    assert tree.to_scipy().tolist() == [[0, 1, 1, 2]]
    assert tree.to_newick() == "(ping:1,pong:1);\n"


def test_a_tree_2000_deep_exports():
    steps = np.arange(2001)
    tree = mc.average_link(np.maximum.outer(steps, steps) * (1 - np.eye(2001)))
    assert tree.to_newick().startswith("(" * 2000 + "0:1,1:1)")
    assert hierarchy.is_valid_linkage(tree.to_scipy())


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([1, 2], "square or condensed"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[1, 2], [2, 0]], "diagonal"),
        ([1, -1, 2], "0 or more"),
        ([1, np.nan, 2], "finite"),
        ([1, np.inf, 2], "finite"),
        (["a"], "numbers"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.average_link(matrix)


POINTS = np.random.default_rng(0).normal(size=(30, 3))
REPEATED = POINTS[np.random.default_rng(1).integers(0, 30, 50)]


def test_a_matrix_may_be_below_zero_by_rounding():
    assert mc.average_link([-1e-16, 2, 2]).heights.tolist() == [0, 2]


@pytest.mark.parametrize("cut", [{"height": 1}, {"n_clusters": 4}])
def test_the_tree_of_the_items_is_scipys(cut):
    ours = mc.cluster(REPEATED, "euclidean", **cut).to_scipy()
    assert hierarchy.is_valid_linkage(ours) and hierarchy.is_monotonic(ours)
    theirs = hierarchy.linkage(REPEATED, "average")
    assert hierarchy.cophenet(ours) == pytest.approx(hierarchy.cophenet(theirs), abs=1e-8)


def test_a_forest_may_be_joined_at_a_given_height():
    result = mc.cluster(["zebra", "kiln", "kilt", "kiln"], "edit", height=1)
    assert result.to_scipy(join_at=9).tolist() == [[1, 3, 0, 2], [2, 4, 1, 3], [0, 5, 9, 4]]
    with pytest.raises(mc.InputError, match="above 1"):
        result.to_scipy(join_at=1)


def test_a_merge_at_the_height_is_not_rounded_over_it():
    tree = mc.cluster([{1, 2}, {2, 3}, {9}], "jaccard", height=2 / 3).to_scipy()
    assert hierarchy.fcluster(tree, 2 / 3, "distance").tolist() == [1, 1, 2]


def test_the_leaves_are_the_rows_last_given(tmp_path):
    (path := tmp_path / "in.txt").write_text("kiln\n\nkilt\nkiln\n")
    result = mc.cluster(mc.read(path), "edit", height=1)
    assert result.to_scipy().tolist() == [[0, 3, 0, 2], [2, 4, 1, 3], [1, 5, 2, 4]]
    assert result.update(["zebra", "kilt"]).to_scipy().tolist() == [[0, 1, 5, 2]]


def test_the_leaders_are_in_order_of_first_appearance(tmp_path):
    mc.cluster(POINTS[:20], "euclidean", n_clusters=1).update(POINTS[10:]).save(tmp_path / "model")
    result = mc.load(tmp_path / "model")
    assert np.array_equal(result.leader_items, POINTS)
    theirs = hierarchy.linkage(np.vstack([POINTS, POINTS[10:20]]), "average")
    apart = squareform(hierarchy.cophenet(theirs))[:30, :30]
    assert squareform(hierarchy.cophenet(result.dendrogram.to_scipy())) == pytest.approx(apart)
    assert result.dendrogram.to_newick(result.leader_items) == result.dendrogram.to_newick()
    with pytest.raises(mc.InputError, match="no rows"):
        result.to_scipy()
