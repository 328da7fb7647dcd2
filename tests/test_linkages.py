"""Single and complete link, through the whole library."""

import math

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist

import metricclust as mc
from tests import oracles
from tests.examples import edit, variants

pytestmark = pytest.mark.parametrize("linkage", ["single", "complete"])
EXTREME = {"single": np.min, "complete": np.max}
POINTS = np.random.default_rng(0).normal(size=(300, 3))


@pytest.mark.parametrize("max_memory", [0, 10**9])
def test_the_tree_is_scipys(linkage, max_memory):
    theirs = hierarchy.linkage(pdist(POINTS), linkage)
    whole = mc.cluster(POINTS, "euclidean", n_clusters=4, linkage=linkage, max_memory=max_memory)
    assert np.allclose(whole.to_scipy(), theirs, atol=1e-8)
    for height in (0.2, 0.5, 2):
        expected = oracles.partition(hierarchy.fcluster(theirs, height, "distance"))
        own = mc.cluster(POINTS, "euclidean", height=height, linkage=linkage, max_memory=max_memory)
        assert oracles.partition(own.labels) == expected
        assert oracles.partition(whole.cut(height).labels) == expected
        assert np.allclose(own.to_scipy(), theirs, atol=1e-8)


@pytest.mark.parametrize("cut", [{"height": 2}, {"n_clusters": 9}])
def test_ties_fall_alike_in_any_order_and_under_any_form_of_the_metric(linkage, cut):
    names = variants(150, stems=5)
    expected = mc.cluster(names, "edit", linkage=linkage, **cut).labels
    for metric in ("edit", edit, mc.metric(edit, triangle=True)):
        found = mc.cluster(names[::-1], metric, linkage=linkage, **cut).labels
        assert found[::-1].tolist() == expected.tolist()


@pytest.mark.parametrize("metric", ["euclidean", math.dist])
def test_predict_goes_by_the_linkage_also_after_saving(linkage, metric, tmp_path):
    height = 0.3 if linkage == "single" else 1.5
    old, new = list(map(tuple, POINTS[:200])), list(map(tuple, POINTS[200:]))
    result = mc.cluster(old, metric, height=height, linkage=linkage)
    result.save(tmp_path / "saved.model")
    loaded = mc.load(tmp_path / "saved.model", None if metric == "euclidean" else metric)
    apart = cdist(new, old)
    to_clusters = np.array(
        [EXTREME[linkage](apart[:, result.labels == k], axis=1) for k in range(result.n_clusters)]
    )
    near = to_clusters.min(axis=0) <= height
    labels, distances = loaded.predict(new, return_distance=True)
    assert loaded.linkage == linkage and 10 < near.sum() < 100
    assert labels.tolist() == np.where(near, to_clusters.argmin(axis=0), -2).tolist()
    assert np.allclose(distances[near], to_clusters.min(axis=0)[near])


def test_an_update_is_one_run_on_all_the_data(linkage):
    names = variants(400, stems=20)
    grown = mc.cluster(names[:380], "edit", height=2, linkage=linkage).update(names[380:])
    whole = mc.cluster(names, "edit", height=2, linkage=linkage)
    assert oracles.partition(grown.predict(names)) == oracles.partition(whole.labels)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize("metric", ["euclidean", mc.metric(math.dist, triangle=True)])
def test_with_a_radius_every_merge_is_within_the_error_bound(linkage, metric, weighted):
    options = {"n_clusters": 1, "radius": 0.6, "linkage": linkage, "weighted": weighted}
    result = mc.cluster(list(map(tuple, POINTS)), metric, **options)
    assert result.error_bound == 1.2 and result.n_leaders < 150
    members = [np.flatnonzero(result.leader_of == k) for k in range(result.n_leaders)]
    for a, b, height, _ in result.dendrogram.to_scipy():
        first, second = members[int(a)], members[int(b)]
        assert abs(EXTREME[linkage](cdist(POINTS[first], POINTS[second])) - height) <= 1.2
        members.append(np.concatenate([first, second]))


def test_a_misspelt_linkage_is_refused(linkage):
    with pytest.raises(mc.InputError, match='"average", "single" or "complete"'):
        mc.cluster(["a"], linkage=linkage[:-1])
