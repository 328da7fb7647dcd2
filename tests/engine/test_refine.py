import random

import numpy as np
import pytest

import metricclust as mc
from tests.examples import edit, variants


def blobs():
    """Two groups that touch, and two outliers, which a plain cut spends its clusters on."""
    points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [5, 0]], 60, 0)
    return [*map(tuple, points.round(2).tolist()), (2.0, 14.0), (3.0, -15.0)]


def costs(items, labels, new):
    """For each new item and each group: the mean distance, less half the group's own."""
    found = []
    for label in range(max(labels) + 1):
        members = [item for item, own in zip(items, labels, strict=True) if own == label]
        spread = np.mean([edit(a, b) for a in members for b in members]) / 2
        found.append([np.mean([edit(item, b) for b in members]) - spread for item in new])
    return np.array(found).T


def test_it_finds_the_groups_that_a_cut_misses():
    plain = mc.cluster(blobs(), "euclidean", n_clusters=2)
    assert plain.sizes[0] > 119 and "refine=True" in plain.summary()
    result = mc.cluster(blobs(), "euclidean", n_clusters=2, refine=True)
    assert (result.labels[:60] == result.labels[0]).mean() > 0.95
    assert (result.labels[60:120] != result.labels[0]).mean() > 0.95
    assert result.refined and result.error_bound is None and not plain.refined
    assert "no longer a cut of the tree" in result.summary()
    assert "no longer a cut of the tree" in repr(result)
    assert plain.cut(n_clusters=2, refine=True).labels.tolist() == result.labels.tolist()
    assert result.cut(n_clusters=2).labels.tolist() == plain.labels.tolist()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("k", [1, 2, 5, 12])
def test_each_item_is_in_its_best_group_whatever_the_order_or_the_route(seed, k):
    items, new = variants(60, stems=6, seed=seed), variants(20, seed=seed + 9)
    result = mc.cluster(items, "edit", n_clusters=k, refine=True)
    assert result.n_clusters == k
    for batch, labels in [(items, result.labels), (new, result.predict(new))]:
        found = costs(items, result.labels, batch)
        assert found[np.arange(len(batch)), labels] == pytest.approx(found.min(axis=1))

    order = random.Random(seed).sample(range(60), 60)
    again = mc.cluster([items[at] for at in order], edit, n_clusters=k, refine=True)
    assert again.labels.tolist() == result.labels[order].tolist()


def test_the_budget_changes_no_label():
    points = np.random.default_rng(0).normal(size=(1500, 2))
    roomy, tight = (
        mc.cluster(points, "euclidean", n_clusters=3, refine=True, max_memory=size)
        for size in (1e9, 1.5e7)
    )
    assert tight.n_distances > roomy.n_distances
    assert tight.labels.tolist() == roomy.labels.tolist()


def test_no_group_is_left_empty_where_all_items_are_alike():
    result = mc.cluster(list("abcdef"), lambda a, b: 0, n_clusters=4, refine=True)
    assert result.n_clusters == 4


def test_a_saved_model_stays_refined(tmp_path):
    points, new = blobs(), [(x / 4, 0.0) for x in range(20)]
    result = mc.cluster(points, "euclidean", n_clusters=2, refine=True)
    result.save(tmp_path / "m")
    loaded = mc.load(tmp_path / "m")
    assert loaded.refined and loaded.predict(new).tolist() == result.predict(new).tolist()
    grown = loaded.update(points[:60] if result.labels[0] else points[60:])
    assert grown.refined and grown.ids.tolist() == [1, 0]
    assert grown.predict([(0.1, 0.1), (5.1, 0.1)]).tolist() == result.labels[[0, 60]].tolist()


def test_it_needs_a_number_of_clusters_and_no_noise():
    with pytest.raises(mc.InputError, match="refine needs n_clusters"):
        mc.cluster(["a"], refine=True)
    with pytest.raises(mc.InputError, match="leave min_size out"):
        mc.cluster(["a"], n_clusters=1, min_size=2, refine=True)
