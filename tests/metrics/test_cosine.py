import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

import metricclust as mc
from metricclust.engine.distances import positions
from metricclust.metrics.vectors import cosine
from tests.metrics.test_contract import check_forms, space_of

RNG = np.random.default_rng(0)
VECTORS = RNG.normal(size=(30, 70))[RNG.integers(0, 30, 300)] + RNG.normal(size=(300, 70)) / 2


def test_every_form_gives_the_bits_of_whole_numbers(monkeypatch):
    monkeypatch.setattr(cosine, "_TILE", 64)
    space = space_of("cosine", VECTORS)
    on_the_edge = np.sort(space.block(positions(1), positions(300))[0])[1:6].tolist()
    check_forms(space, [0, *on_the_edge, 1, 2])


@pytest.mark.parametrize("scale", [1, 1e-310, 1e140])
def test_distances_are_scipys(scale):
    found = space_of("cosine", VECTORS * scale).block(positions(300), positions(300))
    assert np.abs(found - squareform(pdist(VECTORS, "cosine"))).max() < 1e-7


def test_the_order_of_summing_changes_no_bit():
    keys = mc.metrics.Cosine().fold(np.abs(VECTORS))  # With one sign, the sums are largest.
    points = np.array([np.frombuffer(key, "<i4") for key in keys])
    turned = points[:, RNG.permutation(70)].astype(float)
    assert np.array_equal(turned @ turned.T, points.astype(np.int64) @ points.T)


def test_labels_are_scipys():
    labels = mc.cluster(VECTORS.astype(np.float32), "cosine", height=0.3).labels
    theirs = fcluster(linkage(VECTORS, "average", "cosine"), 0.3, "distance")
    assert len(set(labels)) == len(set(theirs)) == len(set(zip(labels, theirs, strict=True)))


def test_ties_with_the_height_and_multiples_merge():
    assert mc.cluster([[1, 2, 2], [3, 0, 0]], "cosine", height=2 / 3).n_clusters == 1
    assert mc.cluster([*VECTORS, *VECTORS * 3], "cosine", height=0).n_clusters == 300


@pytest.mark.parametrize(("odd", "message"), [([0, -0.0], "all zeros"), ([1, np.nan], "NaN")])
def test_a_vector_without_a_direction_is_refused(odd, message):
    with pytest.raises(mc.ItemError, match=f"position 5000.*{message}"):
        mc.cluster(np.vstack([np.ones((5000, 2)), odd]), "cosine", height=0.1)


def test_a_new_vector_of_another_length_is_refused():
    with pytest.raises(mc.InputError, match="one length, not 2 and 70"):
        mc.cluster(VECTORS, "cosine", height=0.1).predict([[1, 2]])
