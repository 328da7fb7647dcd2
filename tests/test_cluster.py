"""`mc.cluster` as a whole, against the naive pipeline and docs/reference/results.md."""

import random
import subprocess
import sys
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from metricclust.engine.linkage import forecast
from tests import oracles
from tests.examples import FORMS, Counting, Opaque, edit, opaque_edit, variants, words

heights = st.sampled_from([0, 1, 1.5, 2, 3])


@given(words, heights, st.integers(0, 2))
def test_every_form_of_a_metric_gives_the_naive_labels(items, height, radius):
    expected = oracles.cluster(items, oracles.levenshtein, height, radius)
    for form, metric in FORMS.items():
        labels = mc.cluster(items, metric, height=height, radius=radius).labels
        assert labels.tolist() == expected, form


@given(
    words, st.sampled_from(["normalized-edit", "jaccard"]), st.sampled_from([0.2, 0.4, 0.5, 0.8])
)
def test_fractional_distances_give_the_naive_labels(items, name, height):
    expected = oracles.cluster(items, mc.metrics.resolve(name), height)
    assert mc.cluster(items, name, height=height).labels.tolist() == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("max_memory", [2**32, 800_000])
def test_routes_that_need_no_matrix_give_its_labels(form, max_memory):
    items = variants(700, stems=100, length=(6, 16), alphabet="abcdefghij")
    expected = mc.cluster(items, "edit", n_clusters=1).cut(height=2).labels
    result = mc.cluster(items, FORMS[form], height=2, max_memory=max_memory)
    assert np.array_equal(result.labels, expected)


@pytest.mark.parametrize("cut", [{"n_clusters": 9}, {"height": 0.3}, {"height": 0.6}])
def test_the_budget_changes_no_merge(cut):
    items = variants(1500, stems=30)
    trees = [mc.cluster(items, max_memory=most, **cut).dendrogram for most in (1, 2**32)]
    assert np.array_equal(trees[0].merges, trees[1].merges)


def test_a_long_job_says_so_before_it_starts(monkeypatch, caplog):
    monkeypatch.setattr(forecast, "_PER_ENTRY", 1.0)
    mc.cluster(variants(100), "edit", n_clusters=2, max_memory=1)
    assert "radius=1 or more max_memory would shorten it" in caplog.text


@pytest.mark.parametrize("linkage", ["average", "single"])
def test_a_long_stage_says_so_once_after_its_first_tasks(linkage, monkeypatch, caplog):
    monkeypatch.setattr("metricclust.engine.distances._ESTIMATE_AFTER", 0)
    monkeypatch.setattr(forecast, "_LONG", 0)
    mc.cluster(np.arange(2500), "euclidean", n_clusters=2, linkage=linkage)
    assert caplog.text.count("linking 2,500 leaders exactly takes roughly") == 1


@given(words, heights, st.integers(0, 2), st.randoms(use_true_random=False))
def test_shuffling_changes_no_label(items, height, radius, rng):
    first = mc.cluster(items, "edit", height=height, radius=radius)
    shuffled = rng.sample(items, len(items))
    second = mc.cluster(shuffled, "edit", height=height, radius=radius)
    assert set(zip(items, first.labels, strict=True)) == set(
        zip(shuffled, second.labels, strict=True)
    )
    assert (first.representatives, first.patterns) == (second.representatives, second.patterns)


@given(words, heights)
def test_a_lower_cut_equals_a_fresh_run(items, height):
    fresh = mc.cluster(items, "edit", height=height)
    for tall in (mc.cluster(items, "edit", height=3), mc.cluster(items, "edit", n_clusters=1)):
        assert np.array_equal(tall.cut(height=height).labels, fresh.labels)


def test_threads_change_no_label():
    items = variants(20_000, stems=3000, length=(8, 20), alphabet="abcdefghijkl")
    one, three = (mc.cluster(items, "edit", height=2, workers=n) for n in (1, 3))
    assert np.array_equal(one.labels, three.labels)
    assert one.n_distances == three.n_distances < len(items) ** 2 / 100


def test_pythons_hash_seed_changes_no_label(monkeypatch):
    code = (
        "import metricclust as mc; sets = [{'x', a, b} for a in 'abcdef' for b in 'defghi'];"
        "print(mc.cluster(sets, lambda a, b: len(a ^ b), height=2).labels)"
    )
    printed = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        printed.add(subprocess.check_output([sys.executable, "-c", code]))
    assert len(printed) == 1


@pytest.mark.parametrize("triangle", [False, True])
@pytest.mark.parametrize("options", [{"height": 2}, {"height": 4, "radius": 1}, {"n_clusters": 5}])
def test_a_metric_is_enough(triangle, options):
    texts = list(dict.fromkeys(variants(200)))
    counting = Counting(opaque_edit)
    items = [Opaque(text) for text in texts]
    result = mc.cluster(items, mc.metric(counting, triangle=triangle), **options)
    assert result.n_distances == counting.calls
    expected = mc.cluster(texts, "edit", order="input", **options)
    assert np.array_equal(result.labels, expected.labels)
    assert [item.secret for item in result.representatives] == expected.representatives
    assert np.array_equal(result.predict(items), result.labels)


@given(words, st.data())
def test_weights_are_repeats(items, data):
    weights = data.draw(st.lists(st.integers(1, 4), min_size=len(items), max_size=len(items)))
    weighted = mc.cluster(items, "edit", height=2, weights=weights)
    repeated = mc.cluster(np.repeat(items, weights), "edit", height=2)
    assert np.array_equal(np.repeat(weighted.labels, weights), repeated.labels)
    assert np.array_equal(weighted.sizes, repeated.sizes)


@given(words, st.integers(1, 5), st.integers(1, 4))
def test_n_clusters_takes_the_coarsest_cut(items, k, min_size):
    tree = mc.cluster(items, "edit", n_clusters=1).dendrogram
    cuts = (tree.labels(n, min_size) for n in reversed(range(tree.n_leaves)))
    expected = next((labels for labels in cuts if labels.max() + 1 == k), None)
    if expected is None:
        with pytest.raises(mc.InputError, match=r"there are from \d+ to \d+"):
            mc.cluster(items, "edit", n_clusters=k, min_size=min_size)
    else:
        result = mc.cluster(items, "edit", n_clusters=k, min_size=min_size)
        assert np.array_equal(result.leader_labels, expected)
        assert len(result.sizes) == k and result.sizes.min() >= min_size


@given(words, heights)
def test_a_representative_is_the_weighted_medoid(items, height):
    result = mc.cluster(items, "edit", height=height)
    assert result.sizes.tolist() == sorted(np.bincount(result.labels), reverse=True)
    for label, chosen in zip(result.ids, result.representatives, strict=True):
        members = [item for item, own in zip(items, result.labels, strict=True) if own == label]
        totals = {one: sum(edit(one, other) for other in members) for one in members}
        assert totals[chosen] == min(totals.values())
    expected = map(edit, items, [result.representatives[label] for label in result.labels])
    assert result.distances.tolist() == list(expected)


def test_the_error_bound():
    def bound(metric, **options):
        return mc.cluster(variants(50), metric, height=4, **options).error_bound

    assert bound("edit") == bound(edit) == 0
    assert bound("edit", radius=1) == bound(FORMS["declared"], radius=1) == 2
    assert bound(edit, radius=1) is bound("edit", radius=1, weighted=False) is None


def test_an_automatic_radius_is_the_first_that_leaves_few_enough():
    items = variants(600, stems=10, edits=4)

    def run(radius, height=8, most=60):
        return mc.cluster(items, "edit", height=height, radius=radius, max_leaders=most)

    result = run("auto")
    assert result.n_leaders <= 60 < run(result.radius - 1).n_leaders
    assert np.array_equal(result.labels, run(result.radius).labels)
    assert run("auto", most=1000).radius == 0
    assert run("auto", height=3).radius == 1


def test_without_a_height_one_is_suggested():
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(centre, 1, (80, 2)) for centre in (0, 20, 40)])
    result = mc.cluster(points, "euclidean")
    assert result.sizes.tolist() == [80, 80, 80]
    assert mc.cluster(rng.permutation(points), "euclidean").height == result.height
    assert mc.cluster(["a", "b"]).height == 0.2


@pytest.mark.parametrize("wrap", [iter, tuple, np.array, pd.Series, pd.Categorical, pl.Series])
def test_any_collection_serves_as_a_list(wrap):
    items = ["kiln", "zebra", "kilt"]
    result = mc.cluster(wrap(items), "edit", height=1)
    assert result.labels.tolist() == result.predict(wrap(items)).tolist() == [0, 1, 0]
    assert result.update(wrap(items)).sizes.tolist() == [4, 2]
    assert result.to_frame()["cluster"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("metric", [*sorted(mc.metrics.BUILT_IN.keys() - {"precomputed"}), edit])
@pytest.mark.parametrize("options", [{}, {"n_clusters": 1}, {"height": 1, "radius": "auto"}])
def test_no_items_and_one_item(metric, options):
    numeric = metric in ("euclidean", "manhattan", "cosine", "gower", "entity")
    item = (1.0, 2.0) if numeric else "solo"
    empty = mc.cluster([], metric, **options)
    assert empty.labels.tolist() == empty.patterns == []
    assert empty.predict([item]).tolist() == [-2]
    assert mc.cluster([item], metric, **options).labels.tolist() == [0]
    assert empty.update([item]).labels.tolist() == [0]


def test_ties_give_the_same_clusters_in_every_order():
    found = {
        frozenset(zip(items, mc.cluster(items, "edit", height=1).labels, strict=True))
        for items in permutations(["aa", "ab", "bb"])
    }
    assert len(found) == 1


def test_a_distance_equal_to_the_height_merges():
    assert mc.cluster(["kiln", "kilt"], "edit", height=1).n_clusters == 1
    assert mc.cluster(range(50), lambda a, b: 0.1 * (a != b), height=0.1).n_clusters == 1


def test_clusters_do_not_chain():
    assert mc.cluster(["aaaa", "aaab", "aabb", "abbb", "bbbb"], "edit", height=1).n_clusters == 3


def test_many_variants_of_few_words_need_no_matrix():
    letters = "abcdefghijklmnopqrstuvwxyz"
    items = variants(200_000, stems=50, length=(10, 14), alphabet=letters, edits=1)
    result = mc.cluster(items, "edit", height=2, max_memory=500e6)
    assert result.n_leaders**2 > 500e6
    assert result.n_clusters == 50


def test_items_come_back_as_they_went_in():
    assert mc.cluster([" Red  Fox"], "name").representatives == [" Red  Fox"]


def test_a_declared_metric_finds_its_links_by_pivots():
    rng = random.Random(0)
    points = [(rng.random(), rng.random()) for _ in range(1500)]
    counting = Counting(lambda a, b: abs(a[0] - b[0]) + abs(a[1] - b[1]))
    result = mc.cluster(points, mc.metric(counting, triangle=True), height=0.03)
    assert result.n_distances == counting.calls < 0.04 * 1500**2 / 2
    expected = mc.cluster(points, "manhattan", height=0.03).labels
    assert oracles.partition(result.labels) == oracles.partition(expected)


def test_a_frame_of_one_column_of_text_is_a_list_of_strings():
    frame = pd.DataFrame({"word": ["kiln", "zebra", "kilt"]})
    assert mc.cluster(frame, "edit", height=1).labels.tolist() == [0, 1, 0]
    assert mc.cluster(frame, "jaccard", height=0.7).labels.tolist() == [0, 1, 0]


def test_an_array_of_dates_reaches_the_metric_as_dates():
    days = np.array(["2025-01-01", "2025-06-01", "2025-01-02"], "datetime64[ns]")
    result = mc.cluster(days, lambda a, b: abs(a - b) / np.timedelta64(1, "D"), height=1)
    assert result.labels.tolist() == [0, 1, 0]
    table = np.rec.fromarrays([days, [1, 9, 1]], names="day,n")
    assert mc.cluster(table, "gower").labels.tolist() == [0, 1, 0]


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, metricclust.cli; print({'numba', 'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
