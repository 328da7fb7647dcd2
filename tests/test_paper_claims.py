"""Each claim that docs/method.md discusses, in its order."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Hamming
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score, rand_score

import metricclust as mc
from benchmarks.paper import published
from datasets import names, public, synthetic
from metricclust.engine import reference
from tests.examples import Counting

POINTS = synthetic.gaussian()[0][:600]
quick = settings(max_examples=40, deadline=None, derandomize=True)


def on_a_line(*places):
    return [(float(place),) for place in places]


def true_mean(metric, ones, others):
    d = mc.metrics.resolve(metric)
    return np.mean([d(a, b) for a, b in product(ones, others)])


@pytest.mark.parametrize(
    ("items", "metric", "radius"),
    [(POINTS, "euclidean", 0.5), (list(product("abc", repeat=5)) * 2, "hamming", 1)],
)
def test_pruning_keeps_the_leaders_and_saves_distances(items, metric, radius):
    d, items = math.dist if metric == "euclidean" else Hamming.distance, list(map(tuple, items))
    plain, pruned = Counting(d), Counting(d)
    followed = reference.leaders(items, plain, radius).followed
    assert reference.pruned_leaders(items, pruned, radius).followed == followed
    assert mc.leaders(items, metric, radius=radius).assignment.tolist() == followed
    assert pruned.calls < plain.calls


def test_unweighted_in_input_order_is_the_papers_method():
    leaders, follows, _ = reference.leaders(POINTS.tolist(), math.dist, 0.5)
    expected = fcluster(linkage(POINTS[leaders], "average"), 2, "distance")[follows]
    result = mc.cluster(POINTS, "euclidean", height=2, radius=0.5, weighted=False, order="input")
    assert adjusted_rand_score(expected, result.labels) == 1


def test_clusters_that_lie_apart_come_out_as_with_exact_average_link():
    exact = mc.cluster(POINTS, "euclidean", height=5)
    paper = mc.cluster(POINTS, "euclidean", height=5, radius=0.5, weighted=False, order="input")
    assert paper.n_leaders < len(POINTS) / 3
    assert rand_score(exact.labels, paper.labels) > 0.99


def test_the_leader_matrix_is_not_free():
    points, plain, pruned = on_a_line(*range(100)), Counting(math.dist), Counting(math.dist)
    reference.leaders(points, plain, 0.5)
    assert sum(reference.pruned_leaders(points, pruned, 0.5).calls) == 99
    assert pruned.calls == plain.calls == 100 * 99 / 2


def test_the_bound_needs_weights():
    near, far = on_a_line(*np.linspace(0, 0.1, 99), 10), on_a_line(30)
    runs = {
        weighted: mc.cluster(
            near + far, "euclidean", height=40, radius=0.1, weighted=weighted, order="input"
        )
        for weighted in (False, True)
    }
    truth = true_mean("euclidean", near, far)
    assert truth == pytest.approx(29.85, abs=0.01)
    assert runs[False].dendrogram.heights[-1] == pytest.approx(25)
    assert runs[False].error_bound is None
    assert abs(runs[True].dendrogram.heights[-1] - truth) < runs[True].error_bound == 0.2


words = st.lists(st.text("abc", max_size=6), min_size=2, max_size=25)
points = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=2, max_size=25)


@quick
@given(
    st.tuples(st.just("edit"), words) | st.tuples(st.just("euclidean"), points),
    st.sampled_from([1, 2, 3]),
    st.sampled_from(["canonical", "input"]),
    st.randoms(),
)
def test_with_weights_every_merge_is_within_twice_the_radius(data, radius, order, rng):
    metric, items = data
    weights = np.array([rng.choice([1, 2, 1_000]) for _ in items])
    result = mc.cluster(items, metric, n_clusters=1, radius=radius, weights=weights, order=order)
    d = np.array([[mc.metrics.resolve(metric)(a, b) for b in items] for a in items])
    # The weight that each item has in each node of the tree.
    nodes = [weights * (result.leader_of == leader) for leader in range(result.n_leaders)]
    for left, right, height, _ in result.dendrogram.to_scipy():
        a, b = nodes[int(left)], nodes[int(right)]
        assert abs(height - a @ d @ b / (a.sum() * b.sum())) <= result.error_bound == 2 * radius
        nodes.append(a + b)
    assert np.array_equal(nodes[-1], weights)


def test_the_bound_says_nothing_of_labels():
    items = on_a_line(0, 0.1, 1.02)
    exact = mc.cluster(items, "euclidean", height=1)
    approximate = mc.cluster(items, "euclidean", height=1, radius=0.1, order="input")
    assert (exact.n_clusters, approximate.n_clusters) == (1, 2)


def test_evenly_spread_followers_still_leave_an_error():
    def ball(centre, other):
        return [centre * 8] + [centre * at + other + centre * (7 - at) for at in range(8)]

    zeros, ones = ball("0", "1"), ball("1", "0")
    result = mc.cluster(zeros + ones, "hamming", height=8, radius=1, order="input")
    assert result.leader_counts.tolist() == [9, 9]
    assert result.dendrogram.heights.tolist() == [8]
    assert true_mean("hamming", zeros, ones) == pytest.approx(6.42, abs=0.01)


def test_names_leave_nearly_as_many_leaders_as_items():
    for count in (1_000, 4_000):
        assert len(mc.leaders(names.generate(count), "edit", radius=2).indices) > 0.85 * count


def test_the_papers_result_depends_on_the_order_and_the_default_does_not():
    def agreement(**options):
        forwards = mc.cluster(POINTS, "euclidean", height=2, radius=0.5, **options)
        backwards = mc.cluster(POINTS[::-1], "euclidean", height=2, radius=0.5, **options)
        return adjusted_rand_score(forwards.labels, backwards.labels[::-1])

    assert agreement(weighted=False, order="input") < 0.9
    assert agreement() == 1


@pytest.mark.skipif(not public.present("pendigits"), reason="needs the Pendigits set")
def test_table_4_is_reproduced_and_weights_improve_on_it():
    digits = public.vectors("pendigits")[0]
    exact = mc.cluster(digits, "euclidean", height=160)

    def rand(run, weighted):
        ours = mc.cluster(
            digits, "euclidean", height=160, radius=run.radius, weighted=weighted, order="input"
        )
        return [rand_score(exact.cut(height=h).labels, ours.cut(height=h).labels) for h in run.rand]

    at_30, at_40 = published.RUNS["pendigits"]
    assert rand(at_40, False) == pytest.approx(list(at_40.rand.values()), abs=0.005)
    assert np.mean(rand(at_30, True) + rand(at_40, True)) >= 0.95
