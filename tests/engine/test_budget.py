"""`max_calls` is never exceeded, and buys a tree whose error is within its bound."""

import random
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import metricclust as mc
from metricclust.engine.linkage import forecast
from metricclust.estimator import LeaderAverageLink
from tests.engine.test_known import POINTS, Counted, manhattan

rng = np.random.default_rng(0)
BLOBS = (rng.integers(0, 1000, (12, 5)).repeat(50, 0) + rng.integers(0, 60, (600, 5))).tolist()


@given(st.integers(1, 60), st.floats(0, 1.1), st.booleans(), st.booleans(), st.booleans())
def test_the_budget_holds_and_the_radius_is_true(n, share, triangle, batched, has_height):
    d, items, pairs = Counted(), POINTS[:n], n * (n - 1) // 2
    calls = max(int(share * pairs), min(n + 20, pairs), 1)
    metric = mc.metric(d, triangle=triangle, batch=d.batch if batched else None)
    result = mc.cluster(items, metric, max_calls=calls, height=30 if has_height else None)
    result.summary()
    assert result.n_distances <= d.calls <= calls
    leaders = [result.leader_items[at] for at in result.leader_of]
    assert max(map(manhattan, items, leaders)) == result.radius
    if calls >= pairs:
        exact = mc.cluster(items, manhattan, height=result.height)
        assert result.error_bound == 0 and result.labels.tolist() == exact.labels.tolist()
    else:
        assert result.error_bound == (2 * result.radius if triangle else None)


@pytest.mark.parametrize("metric", [manhattan, mc.metric(manhattan, triangle=True), "manhattan"])
def test_plain_groups_are_found_in_any_order_with_few_calls(metric):
    result = mc.cluster(BLOBS, metric, n_clusters=12, max_calls=7000)
    assert result.n_distances <= 7000
    assert adjusted_rand_score(np.arange(600) // 50, result.labels) == 1
    order = random.Random(0).sample(range(600), 600)
    shuffled = mc.cluster([BLOBS[at] for at in order], metric, n_clusters=12, max_calls=7000)
    assert shuffled.labels.tolist() == result.labels[order].tolist()
    assert shuffled.leader_counts.sum() == 600 and shuffled.radius == result.radius


def test_a_saved_model_puts_an_item_with_its_nearest_leader(tmp_path):
    result = mc.cluster(POINTS, "manhattan", n_clusters=8, max_calls=2500)
    result.save(tmp_path / "a.model")
    found = mc.load(tmp_path / "a.model").predict(POINTS)
    for point, label in zip(POINTS, found, strict=True):
        apart = np.array([manhattan(point, leader) for leader in result.leader_items])
        assert label in result.leader_labels[apart == apart.min()]
    assert result.update(POINTS).n_leaders == result.n_leaders


def test_the_distances_of_an_output_are_within_the_budget():
    result = mc.cluster(BLOBS, d := Counted(), n_clusters=12, max_calls=9000)
    assert np.isfinite(result.distances).all() and d.calls <= 9000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_calls": 50}, "at least 150"),
        ({"max_calls": 0}, "whole number"),
        ({"max_calls": 999, "radius": 2}, "not both"),
        ({"max_calls": 9000, "max_memory": 1000}, "max_memory"),
    ],
)
def test_a_budget_that_cannot_be_kept_is_refused(settings, message):
    with pytest.raises(mc.MetricclustError, match=message):
        mc.cluster(POINTS, manhattan, height=30, **settings)


def test_a_long_job_names_the_option_after_a_few_calls(monkeypatch, caplog):
    def slow(a, b):
        if "max_calls=" in caplog.text:
            raise KeyboardInterrupt
        time.sleep(1e-4)
        return d(a, b)

    d = Counted()
    monkeypatch.setattr(forecast, "_LONG", 1)
    with pytest.raises(KeyboardInterrupt):
        mc.cluster(BLOBS, slow)
    assert d.calls < 20 and "179,700 calls" in caplog.text


@pytest.mark.parametrize("linkage", ["average", "single"])
def test_a_cutoff_form_keeps_to_a_budget_of_all_pairs(linkage):
    d, pairs = Counted(), 130 * 129 // 2
    metric = mc.metric(d, cutoff=lambda a, b, limit: min(d(a, b), limit + 1))
    result = mc.cluster(POINTS, metric, height=25, linkage=linkage, max_calls=pairs)
    result.summary()
    exact = mc.cluster(POINTS, manhattan, height=25, linkage=linkage)
    assert d.calls <= pairs and result.labels.tolist() == exact.labels.tolist()


def test_a_budget_that_buys_fewer_leaders_than_clusters_is_named():
    with pytest.raises(mc.InputError, match="max_calls=300 buys too few leaders for 9 clusters"):
        mc.cluster(POINTS, manhattan, n_clusters=9, max_calls=300)


def test_the_summary_says_that_a_silhouette_is_of_the_leaders():
    rough, exact = (
        mc.cluster(POINTS, manhattan, n_clusters="auto", max_calls=n) for n in (900, None)
    )
    assert "leader's place" in rough.summary(width=200)
    assert "leader's place" not in exact.summary(width=200)


def test_the_estimator_takes_a_budget():
    labels = LeaderAverageLink(d := Counted(), n_clusters=4, max_calls=2000).fit_predict(POINTS)
    direct = mc.cluster(POINTS, manhattan, n_clusters=4, max_calls=2000)
    assert d.calls <= 2000 and labels.tolist() == direct.labels.tolist()


def test_a_small_budget_does_not_choose_a_cluster_for_each_leader():
    result = mc.cluster(POINTS, "manhattan", n_clusters="auto", max_calls=1000)
    assert 2 <= result.n_clusters <= result.n_leaders / 4
