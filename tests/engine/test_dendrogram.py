import numpy as np
import pytest
from scipy.cluster import hierarchy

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
