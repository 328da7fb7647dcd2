"""Every route to the tree against the greedy algorithm, in exact fractions."""

import math
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import metricclust as mc
from metricclust.engine import dense, sparse
from metricclust.engine.dendrogram import Dendrogram
from metricclust.engine.distances import Distances, positions
from metricclust.metrics import resolve
from tests import oracles
from tests.examples import variants


class Table(mc.Metric):
    """Any symmetric matrix, metric or not: average link needs no triangle inequality."""

    def __init__(self, matrix):
        self.matrix = matrix

    def distance(self, a, b):
        return self.matrix[a][b]


def routes(space, weights, height):
    """The tree by each route."""
    distances, weights = Distances(space), np.array(weights, np.int64)
    scale = distances.scale(int(weights.sum()))
    limit = scale.limit(height)
    quanta = scale.quantise(distances.block(positions(len(weights))))
    left, right = np.nonzero(np.triu(quanta <= limit[0] // limit[1], 1))
    links = [(left.astype(np.int32), right.astype(np.int32), quanta[left, right])]
    found = {
        "matrix": dense.link_matrix(quanta, weights, limit, False),
        "rows": dense.link_rows(distances, scale, weights, limit),
        "sparse": sparse.link(distances, scale, weights, limit, links),
    }
    return {name: Dendrogram.of(merges, weights, scale, height) for name, merges in found.items()}


@st.composite
def tied(draw):
    n = draw(st.integers(2, 20))
    values = st.sampled_from(draw(st.sampled_from([[1, 2], [0, 1, 2, 3, 7], [0.1, 0.2, 0.3, 0.7]])))
    upper = draw(st.lists(values, min_size=n * (n - 1) // 2, max_size=n * (n - 1) // 2))
    weight = st.sampled_from(draw(st.sampled_from([[1], [1, 2, 3], [1, 7 * 10**6, 4 * 10**10]])))
    return squareform(upper).tolist(), draw(st.lists(weight, min_size=n, max_size=n))


@given(tied(), st.sampled_from([0, 0.2, 0.3, 1, 1.5, 2, 10]))
def test_every_route_makes_the_greedy_merges(case, height):
    matrix, weights = case
    exact = [[oracles.exact(value) for value in row] for row in matrix]
    merges, _ = oracles.average_link(exact, weights, height)
    for route, tree in routes(Table(matrix).space(range(len(matrix))), weights, height).items():
        assert tree.merges[["lower", "upper"]].tolist() == [(a, b) for _, a, b in merges], route
        assert tree.heights.tolist() == pytest.approx([float(mean) for mean, *_ in merges])


@given(tied())
def test_every_merge_was_a_legal_minimum(case):
    matrix, weights = case
    exact = [[oracles.exact(value) for value in row] for row in matrix]
    clusters = {leaf: [leaf] for leaf in range(len(weights))}
    for node, (a, b, height, leaves) in enumerate(
        mc.average_link(matrix, weights).to_scipy().tolist(), len(weights)
    ):
        least = min(
            oracles.mean(exact, weights, *two) for two in combinations(clusters.values(), 2)
        )
        first, second = clusters.pop(a), clusters.pop(b)
        assert oracles.mean(exact, weights, first, second) == least
        assert (height, leaves) == (pytest.approx(float(least)), len(first + second))
        clusters[node] = first + second
    assert len(clusters) == 1


@pytest.mark.parametrize(
    ("metric", "height"), [("edit", 2), ("edit", 4.5), ("normalized-edit", 0.4), ("jaccard", 0.8)]
)
def test_the_routes_agree_on_clusters_that_outgrow_their_caches(metric, height):
    keys = sorted(set(variants(2000, stems=12)))
    weights = np.random.default_rng(0).choice([1, 1, 2, 10**6], len(keys))
    trees = routes(resolve(metric).space(keys), weights, height)
    assert len(keys) > 512 and len(trees["matrix"].merges) > 300
    assert np.array_equal(trees["matrix"].merges, trees["sparse"].merges)
    assert np.array_equal(trees["matrix"].merges, trees["rows"].merges)


def test_missing_distances_may_come_in_many_batches(monkeypatch):
    space = resolve("edit").space(sorted(set(variants(600, stems=5))))
    routes(space, [1] * len(space.keys), 1)  # The kernels must not be compiled with the patch.
    monkeypatch.setattr(sparse, "_BATCH", 7)
    trees = routes(space, [1] * len(space.keys), 3)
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
