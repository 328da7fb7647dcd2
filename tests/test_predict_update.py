from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from metricclust.engine.model.ids import carry_over
from tests import oracles
from tests.examples import FORMS, Counting, edit, variants, words

heights = st.sampled_from([0, 1, 1.5, 2, 3])


def naive_prediction(result, item):
    result = result.clusters  # It has the leaders in the order of the scan.
    leaders = list(
        zip(result.leader_items, result.leader_labels, result.leader_counts, strict=True)
    )
    for leader, label, _ in leaders:
        if edit(item, leader) <= result.radius:
            return label, edit(item, leader)
    means = []
    for label, size in zip(result.ids, result.sizes, strict=True):
        total = sum(edit(item, leader) * count for leader, own, count in leaders if own == label)
        means.append((total / size, label))
    mean, label = min(means, default=(np.inf, -2))
    return (label, mean) if mean <= result.height else (-2, np.inf)


def check_predictions(result, new):
    labels, distances = result.predict(new, return_distance=True)
    expected = [naive_prediction(result, item) for item in new]
    assert labels.tolist() == [label for label, _ in expected]
    assert distances.tolist() == pytest.approx([distance for _, distance in expected])


@given(words, words, heights, st.integers(0, 2), st.integers(1, 3))
def test_predict_follows_its_rule(items, new, height, radius, min_size):
    for metric in FORMS.values():
        result = mc.cluster(items, metric, height=height, radius=radius, min_size=min_size)
        assert np.array_equal(result.predict(items), result.labels)
        check_predictions(result, new)


@pytest.mark.parametrize("form", ["built in", "declared", "cutoff"])
@pytest.mark.parametrize("radius", [0, 1])
def test_so_it_does_through_an_index(form, radius):
    items = variants(800, stems=60, length=(5, 16), alphabet="abcdefgh")
    check_predictions(mc.cluster(items[:700], FORMS[form], height=2.5, radius=radius), items[700:])


def test_predict_is_pruned():
    counting = Counting(lambda a, b: abs(a - b))
    result = mc.cluster(range(0, 3000, 3), mc.metric(counting, triangle=True), height=4)
    counting.calls = 0
    assert result.predict([1, 1501, 9000]).tolist()[2] == -2
    assert counting.calls < 100


def test_training_data_gets_its_labels_back_though_a_later_leader_is_nearer():
    items = ["aaaa", "aabb", "abbb"]
    result = mc.cluster(items, "edit", radius=2, height=2, order="input")
    assert result.predict(items).tolist() == result.labels.tolist() == [0, 0, 1]


@given(st.lists(words, min_size=2, max_size=4), heights)
def test_updates_at_radius_0_equal_one_run(batches, height):
    everything = [item for batch in batches for item in batch]
    expected = oracles.partition(mc.cluster(everything, "edit", height=height).labels)
    for metric in ("edit", FORMS["declared"]):
        result, retired = mc.cluster(batches[0], metric, height=height), set()
        for batch in batches[1:]:
            before, result = result, result.update(batch)
            assert np.array_equal(result.labels, result.predict(batch))
            retired |= set(before.ids) - set(result.ids)
            assert not retired & set(result.ids)
        assert oracles.partition(result.predict(everything)) == expected
        assert result.sizes.sum() == len(everything)


@given(words, words, st.integers(1, 2))
def test_updates_with_a_radius_continue_the_scan(first, second, radius):
    options = {"height": 3, "radius": radius, "order": "input"}
    grown = mc.cluster(first, "edit", **options).update(second)
    whole = mc.cluster(first + second, "edit", **options)
    assert (grown.leader_items, grown.radius) == (whole.leader_items, radius)
    assert oracles.partition(grown.predict(first + second)) == oracles.partition(whole.labels)


def test_a_follower_has_no_followers():
    result = mc.cluster(["aaaa"], "edit", radius=1, height=1).update(["aaab", "aabb"])
    assert result.labels.tolist() == [0, 1]


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 4), st.integers(1, 3)), min_size=1))
def test_an_old_id_goes_to_the_cluster_that_shares_most_weight(leaders):
    old, fresh, weights = np.array(leaders).T
    fresh = np.unique([-1, *fresh], return_inverse=True)[1][1:] - 1
    shared = Counter()
    for was, now, weight in zip(old, fresh, weights, strict=True):
        shared[was, now] += weight * (min(was, now) >= 0)
    named = {}
    for was, now in sorted(+shared, key=lambda pair: (-shared[pair], pair)):
        if now not in named and was not in named.values():
            named[now] = was
    labels, next_id, _ = carry_over(old, fresh, weights, 5)
    for label, now in zip(labels, fresh, strict=True):
        assert label == named.get(now, -1) if now in named or now < 0 else 5 <= label < next_id
    assert oracles.partition(labels) == oracles.partition(fresh)


def test_an_update_tells_what_changed():
    result = mc.cluster([0, 0, 0, 5, 100, 100, 104], "manhattan", height=4)
    assert result.labels.tolist() in ([0, 0, 0, 2, 1, 1, 1], [1, 1, 1, 2, 0, 0, 0])
    low, high = result.labels[[0, -1]]
    grown = result.update([2, 106, 500], weights=[20, 9, 1])
    assert grown.labels.tolist() == [low, 3, 4]
    assert (grown.changes.new, grown.changes.merged) == ((4,), {low: (low, 2)})
    assert grown.changes.split == {high: (high, 3)}


def test_the_budget_changes_no_update():
    items = variants(900)
    results = [mc.cluster(["kiln"], "edit", height=8, max_memory=most) for most in (1, 2**32)]
    assert np.array_equal(*(result.update(items).labels for result in results))


def overlap(a, b):
    """No metric: it puts different lists at distance 0."""
    return 1 - len(set(a) & set(b)) / min(len(a), len(b))


def test_objects_without_keys_are_not_confused_at_distance_0():
    items = [["e"], ["e", "b", "d"], ["c", "e", "d"]]
    result = mc.cluster(items, overlap, height=0.1)
    assert result.predict(items).tolist() == result.labels.tolist() == [0, 0, 1]
    items = [["c"], ["b", "e"], ["a", "e", "d"], ["e"]]
    grown = mc.cluster(items[:2], overlap, height=0.3).update(items[2:])
    expected = mc.cluster(items, overlap, height=0.3).labels
    assert oracles.partition(grown.predict(items)) == oracles.partition(expected)


def test_a_model_does_not_change_with_the_array_that_it_came_from():
    buffer = np.array([[0.0], [10.0]])
    result = mc.cluster(buffer, lambda a, b: abs(a[0] - b[0]), height=1)
    buffer += 50
    assert result.predict([[0], [10]]).tolist() == [0, 1]


def test_columns_are_matched_by_name():
    frame = pd.DataFrame({"a": [0, 10], "b": [10, 0]})
    result, swapped = mc.cluster(frame, "euclidean", height=1), frame[["b", "a"]]
    assert result.predict(swapped).tolist() == result.labels.tolist()
    assert result.update(swapped).labels.tolist() == result.labels.tolist()
