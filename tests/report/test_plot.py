import io

import matplotlib
import numpy as np
import pytest
import seaborn
from matplotlib import pyplot
from scipy.cluster.hierarchy import dendrogram, fcluster, is_monotonic, is_valid_linkage

import metricclust as mc
from tests import oracles
from tests.examples import variants

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def closed():
    yield
    pyplot.close("all")


def names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def test_a_small_tree_has_every_name_as_plain_text():
    words = ["kiln", "$\\kil$", "kiln", "kilt", "a\nb"]
    result = mc.cluster(words, "edit", height=1)
    ax = result.plot()
    assert sorted(names(ax)) == ["$\\kil$", "a\\nb", "kiln  ×2", "kilt"]
    assert max(line[:, 0].max() for line in ax.collections[0].get_segments()) == 4.5
    ax.figure.savefig(io.BytesIO())
    assert names(result.plot(list("vwxyz"), ax=pyplot.subplots()[1]))[:3] == ["v", "x", "y"]


def test_a_large_tree_is_drawn_from_its_top_and_counts_every_item():
    shown = names(mc.cluster(variants(300), "edit", height=2).plot(max_leaves=12))
    assert len(shown) == 12
    assert (
        sum(1 + int(text.partition("  + ")[2].removesuffix(" more") or 0) for text in shown) == 300
    )


def test_a_forest_that_is_costly_to_finish_shows_its_largest_trees():
    result = mc.cluster([0, 10, 11, 20, 21, 22, 30], lambda a, b: abs(a - b), height=2)
    ax = result.plot(max_leaves=2)
    assert [text[0] + text[-8:] for text in names(ax)] == ["2+ 2 more", "1+ 1 more"]
    assert ax.get_title() == "The 2 largest of 4 trees"


def test_a_loaded_model_keeps_the_order_of_its_leaves_and_can_be_drawn(tmp_path):
    words = variants(40)
    result = mc.cluster(words, "edit", height=2)
    result.save(tmp_path / "m")
    loaded = mc.load(tmp_path / "m")
    assert loaded.leader_items == list(dict.fromkeys(words))
    assert np.array_equal(loaded.dendrogram.to_scipy(), result.dendrogram.to_scipy())
    assert names(loaded.plot()) == names(result.plot())


def test_scipy_and_seaborn_take_the_exported_tree():
    points = np.random.default_rng(0).normal(size=(20, 3))[[*range(20), 3, 3, 7]]
    result = mc.cluster(points, "euclidean", height=1.5)
    tree = result.to_scipy()
    assert is_valid_linkage(tree) and is_monotonic(tree)
    assert oracles.partition(fcluster(tree, 1.5, "distance")) == oracles.partition(result.labels)
    order = dendrogram(tree, no_plot=True)["leaves"]
    grid = seaborn.clustermap(points, row_linkage=tree, col_cluster=False)
    assert grid.dendrogram_row.reordered_ind == order
    assert np.count_nonzero(np.diff(result.labels[order])) == result.n_clusters - 1
