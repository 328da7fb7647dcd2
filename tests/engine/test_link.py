"""Every route to the tree against the greedy algorithm, in exact fractions."""

import math
from fractions import Fraction
from itertools import combinations
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import metricclust as mc
from metricclust.engine.distances import Distances, positions
from metricclust.engine.linkage import close_pairs, passes, single
from metricclust.engine.linkage.close_pairs import graph
from metricclust.engine.linkage.matrix import link_matrix
from metricclust.engine.linkage.rules import leaf_weights
from metricclust.engine.linkage.small import link_small
from metricclust.engine.model.dendrogram import Dendrogram
from metricclust.metrics import resolve
from tests import oracles
from tests.examples import variants


class Table(mc.Metric):
    """Any symmetric matrix, metric or not: average link needs no triangle inequality."""

    def __init__(self, matrix):
        self.matrix = matrix

    def distance(self, a, b):
        return self.matrix[a][b]


def in_passes(distances, weights, height, length, complete=False, search=None):
    scale = distances.scale(int(weights.sum()))
    with mock.patch.object(passes, "SHORTEST_LIST", length + 1):
        return passes.link(distances, scale, weights, height, complete, 0, search)


def routes(space, weights, height, lists=None, linkage="average"):
    """The tree by each route. `lists` has the length of a list and a task's size, for passes."""
    distances, complete = Distances(space), linkage == "complete"
    weights = leaf_weights(np.array(weights, np.int64), linkage, True)
    scale = distances.scale(int(weights.sum()))
    limit = scale.limit(height)
    quanta = scale.quantise(distances.block(positions(len(weights))))
    left, right = np.nonzero(np.triu(quanta <= limit[0] // limit[1], 1))
    links = [(left.astype(np.int32), right.astype(np.int32), quanta[left, right])]
    found = {
        "matrix": link_matrix(quanta, weights, limit, complete, False),
        "small": link_small(quanta, weights, limit, complete),
        "sparse": close_pairs.link(distances, scale, weights, limit, links, complete),
    }
    n = len(weights)
    for length, task_size in lists or [(1, 9), (2, 1), (3, 100), (n, 16)]:
        search = (
            space.search(scale.search_radius(height), positions(n), None) if length % 2 else None
        )
        tasks = Distances(space, task_size=task_size)
        found[f"passes of {length}"] = in_passes(tasks, weights, height, length, complete, search)
    return {
        name: Dendrogram.of(merges, weights, scale, height, linkage)
        for name, merges in found.items()
    }


@st.composite
def tied(draw):
    n = draw(st.integers(2, 20))
    values = st.sampled_from(draw(st.sampled_from([[1, 2], [0, 1, 2, 3, 7], [0.1, 0.2, 0.3, 0.7]])))
    upper = draw(st.lists(values, min_size=n * (n - 1) // 2, max_size=n * (n - 1) // 2))
    weight = st.sampled_from(draw(st.sampled_from([[1], [1, 2, 3], [1, 7 * 10**6, 4 * 10**10]])))
    return squareform(upper).tolist(), draw(st.lists(weight, min_size=n, max_size=n))


both_chains = pytest.mark.parametrize("linkage", ["average", "complete"])
heights = st.sampled_from([0, 0.2, 0.3, 1, 1.5, 2, 10])


@both_chains
@given(tied(), heights)
def test_every_route_makes_the_greedy_merges(linkage, case, height):
    matrix, weights = case
    exact = [[oracles.exact(value) for value in row] for row in matrix]
    merges = oracles.average_link(matrix, weights, height)
    merges = merges if linkage == "average" else oracles.complete_link(exact, height)
    space = Table(matrix).space(range(len(matrix)))
    for route, tree in routes(space, weights, height, None, linkage).items():
        assert tree.merges[["lower", "upper"]].tolist() == [(a, b) for _, a, b in merges], route
        assert tree.heights.tolist() == pytest.approx([float(merge[0]) for merge in merges])


@pytest.mark.parametrize("seed", range(40))
def test_single_link_makes_kruskals_merges_from_pairs_in_any_order(seed):
    rng = np.random.default_rng(seed)
    n, height = int(rng.integers(2, 120)), rng.choice([0, 0.1, 1, 100])
    matrix = squareform(rng.integers(seed % 2, rng.choice([2, 4, 300]), n * (n - 1) // 2) / 10)
    merges = oracles.single_link([list(map(oracles.exact, row)) for row in matrix.tolist()], height)
    distances = Distances(Table(matrix.tolist()).space(range(n)), task_size=rng.choice([49, 2500]))
    scale = distances.scale(n)
    limit, quanta = scale.limit(height)[0], scale.quantise(matrix)
    left, right = rng.permutation(np.argwhere(np.triu(quanta <= limit, 1))).T
    for batches in (
        [(right, left, quanta[left, right])],
        [single.spanning(quanta, limit)],
        single.spanning_pairs(distances, scale, limit),
    ):
        found = single.link(n, batches)[["sum_low", "lower", "upper"]].tolist()
        assert found == [(value * int(scale.per_unit), a, b) for value, a, b in merges]


def mean(matrix, weights, first, second):
    total = sum(matrix[i][j] * weights[i] * weights[j] for i in first for j in second)
    return Fraction(total) / (sum(weights[i] for i in first) * sum(weights[j] for j in second))


@given(tied())
def test_every_merge_was_a_legal_minimum(case):
    matrix, weights = case
    exact = [[oracles.exact(value) for value in row] for row in matrix]
    clusters = {leaf: [leaf] for leaf in range(len(weights))}
    for node, (a, b, height, leaves) in enumerate(
        mc.average_link(matrix, weights).to_scipy().tolist(), len(weights)
    ):
        least = min(mean(exact, weights, *two) for two in combinations(clusters.values(), 2))
        first, second = clusters.pop(a), clusters.pop(b)
        assert mean(exact, weights, first, second) == least
        assert (height, leaves) == (pytest.approx(float(least)), len(first + second))
        clusters[node] = first + second
    assert len(clusters) == 1


@both_chains
@pytest.mark.parametrize(
    ("metric", "height"),
    [("edit", 2), ("edit", 4.5), ("edit", math.inf), ("normalized-edit", 0.4), ("jaccard", 0.8)],
)
def test_the_routes_agree_on_clusters_that_outgrow_their_caches(metric, height, linkage):
    keys = sorted(set(variants(2000, stems=12)))
    weights = np.random.default_rng(0).choice([1, 1, 2, 10**6], len(keys))
    trees = routes(resolve(metric).space(keys), weights, height, [(7, 10**6), (20, 50**2)], linkage)
    assert len(keys) > 512 and len(trees["matrix"].merges) > 300
    for route, tree in trees.items():
        assert np.array_equal(tree.merges, trees["matrix"].merges), route


@pytest.mark.parametrize("complete", [False, True])
@pytest.mark.parametrize("weight", [1, 10**9])
def test_a_crowd_of_ties_takes_one_pass(complete, weight):
    distances = Distances(Table(1 - np.eye(100)).space(range(100)))
    weights = np.full(100, 1 if complete else weight)
    with mock.patch.object(passes, "sweep", wraps=passes.sweep) as sweeps:
        assert len(in_passes(distances, weights, math.inf, 4, complete)) == 99
    assert sweeps.call_count == 1


@both_chains
@pytest.mark.parametrize("seed", range(12))
def test_passes_with_large_tied_clusters(seed, linkage):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, rng.integers(2, 5), (250, 6))
    matrix = (points[:, None] != points).sum(axis=2) * rng.choice([1, 0.1])
    weights, height = rng.choice([1, 1, 1, 5], 250), rng.choice([math.inf, 0.45, 3.5])
    trees = routes(Table(matrix.tolist()).space(range(250)), weights, height, [(6, 900)], linkage)
    assert np.array_equal(trees["passes of 6"].merges, trees["matrix"].merges)


@both_chains
@pytest.mark.parametrize("shape", ["ties", "star", "line"])
def test_passes_on_hard_shapes(shape, linkage):
    spokes = np.arange(120)
    matrix = {
        "ties": np.ones((120, 120)),
        "star": np.add.outer(spokes, spokes),
        "line": abs(np.subtract.outer(1.1**spokes, 1.1**spokes)),
    }[shape] * (1 - np.eye(120))
    space = Table(matrix.tolist()).space(range(120))
    trees = routes(space, [1] * 120, math.inf, [(4, 400)], linkage)
    assert np.array_equal(trees["passes of 4"].merges, trees["matrix"].merges)


def test_missing_distances_may_come_in_many_batches(monkeypatch):
    space = resolve("edit").space(sorted(set(variants(600, stems=5))))
    routes(
        space, [1] * len(space.keys), 1, [(9, 10**6)]
    )  # The kernels must not be compiled with the patch.
    for module in (graph, close_pairs):
        monkeypatch.setattr(module, "BATCH", 7)
    trees = routes(space, [1] * len(space.keys), 3, [(9, 10**6)])
    assert np.array_equal(trees["matrix"].merges, trees["passes of 9"].merges)
    assert np.array_equal(trees["matrix"].merges, trees["sparse"].merges)


@pytest.mark.parametrize("seed", range(3))
def test_tie_free_data_matches_scipy(seed):
    points = np.random.default_rng(seed).normal(size=(150, 3))
    theirs = hierarchy.linkage(pdist(points), "average")
    assert np.allclose(mc.average_link(pdist(points)).to_scipy(), theirs, atol=1e-8)
    for height in (0.3, 1, 2):
        expected = oracles.partition(hierarchy.fcluster(theirs, height, "distance"))
        assert oracles.partition(mc.cluster(points, "euclidean", height=height).labels) == expected


def test_a_weight_is_a_number_of_copies():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(30, 2)), rng.integers(1, 5, 30)
    copied = hierarchy.linkage(pdist(np.repeat(points, weights, axis=0)), "average")
    assert np.allclose(mc.average_link(pdist(points), weights).heights, copied[-29:, 2], atol=1e-8)


def test_a_mean_equal_to_the_height_merges_at_any_weight():
    matrix = [[0, 0.05, 0.1], [0.05, 0, 0.3], [0.1, 0.3, 0]]
    assert Fraction(0.1) + Fraction(0.3) != 2 * Fraction(0.2)
    for weight in (1, 3 * 10**11):
        for tree in routes(Table(matrix).space(range(3)), [weight] * 3, 0.2).values():
            assert tree.cut(0.2).tolist() == [0, 0, 0]
            assert tree.cut(0.1999).tolist() == [0, 0, 1]


@pytest.mark.parametrize("unit", [1e-30, 1e-6, 1e9, 1e40])
def test_the_unit_of_distance_changes_nothing(unit):
    points = np.random.default_rng(0).normal(size=(60, 2))
    expected = oracles.partition(mc.cluster(points, "euclidean", height=1).labels)
    for metric in ("euclidean", math.dist):
        labels = mc.cluster(list(map(tuple, points * unit)), metric, height=unit).labels
        assert oracles.partition(labels) == expected
