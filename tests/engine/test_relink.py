"""An update that links only a part again gives the tree of one run on all the data."""

import math
from unittest import mock

import numpy as np
import pytest

import metricclust as mc
from datasets.names import generate
from metricclust.engine.model import update
from metricclust.engine.model.relink import Reordered

DECLARED = mc.metric(math.dist, triangle=True)


def without_linking_all():
    return mock.patch.object(update, "link", side_effect=AssertionError("all were linked again"))


@pytest.mark.parametrize("linkage", ["average", "complete"])
@pytest.mark.parametrize("seed", range(12))
def test_small_batches_of_new_and_known_points_with_ties(seed, linkage):
    rng = np.random.default_rng(seed)
    points = list(map(tuple, rng.integers(0, 60, (1500, 2)).tolist()))
    metric, height = (DECLARED, 1.9) if seed < 2 else ("manhattan", rng.choice([1, 2, 2.5]))
    model = mc.cluster(points[:1480], metric, height=height, linkage=linkage)
    with without_linking_all():
        for start in range(1480, 1500, 4):
            model = model.update(points[start : start + 4])
    whole = mc.cluster(points, metric, height=height, linkage=linkage)
    assert np.array_equal(model.dendrogram.merges, whole.dendrogram.merges)
    new = (rng.random((40, 2)) * 60).tolist()
    assert np.array_equal(model.predict(new, True)[1], whole.predict(new, True)[1])


def test_a_change_travels_along_a_chain_of_neighbours():
    line = np.cumsum(np.linspace(1, 1.2, 30))  # Each point prefers the one before it.
    points = [*line, *range(100, 2000, 10)]
    model = mc.cluster(points, "manhattan", height=1.3)
    with without_linking_all():
        grown = model.update([0.5])
    whole = mc.cluster([*points, 0.5], "manhattan", height=1.3)
    assert np.array_equal(grown.dendrogram.merges, whole.dendrogram.merges)
    assert len(grown.changes.split) > 10


def test_with_a_radius_it_is_the_tree_of_linking_all_again():
    points = np.random.default_rng(0).random((2000, 2)) * 100
    model = mc.cluster(points[:1985], "euclidean", height=2.5, radius=1).cut(2)
    with without_linking_all():
        grown = model.update(points[1985:])
    with mock.patch.object(update, "relink", return_value=None):
        expected = model.update(points[1985:])
    assert np.array_equal(grown.dendrogram.merges, expected.dendrogram.merges)
    assert grown.labels.tolist() == expected.labels.tolist()


@pytest.mark.parametrize(("metric", "height"), [("edit", 1), ("dns", 0.1), ("jaccard", 0.3)])
def test_the_space_of_the_old_leaders_serves_the_next_update(metric, height):
    names = generate(2000)
    model = mc.cluster(names[:1900], metric, height=height)
    with without_linking_all():
        for start in range(1900, 2000, 25):
            model = model.update(names[start : start + 25] + names[start % 100 :: 400])
    assert isinstance(model._model.leaders.built, Reordered)
    extra = [name for start in range(0, 100, 25) for name in names[start::400]]
    whole = mc.cluster(names + extra, model.metric, height=height)
    assert np.array_equal(model.dendrogram.merges, whole.dendrogram.merges)
    assert sorted(model.representatives) == sorted(whole.representatives)
    new = ["x" + name for name in names[::10]]
    assert np.array_equal(model.predict(new, True)[1], whole.predict(new, True)[1])
