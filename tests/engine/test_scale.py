"""The unit in which distances are summed must never decide a label."""

import math

import numpy as np
import pytest

import metricclust as mc
from tests import oracles


def gap(a, b):
    return abs(a - b)


@pytest.mark.parametrize("options", [{}, {"n_clusters": 3}, {"height": 1}])
@pytest.mark.parametrize("points", [[0, 0.1, 1e37], [0, 0.1, 0.2, 5, 5.1, 9, 9.1, 1e37]])
def test_an_extreme_value_is_refused_and_does_not_blur_the_rest(points, options):
    with pytest.raises(mc.InputError, match="extreme value"):
        mc.cluster(points, "euclidean", **options)
    assert mc.cluster(points, "euclidean", height=0).n_clusters == len(points)
    with pytest.raises(mc.InputError, match="extreme value"):
        mc.average_link(np.abs(np.subtract.outer(points, points)))


def test_a_large_value_is_no_obstacle():
    labels = mc.cluster([0, 0.1, 5, 5.1, 1e11], "euclidean", n_clusters=3).labels
    assert oracles.partition(labels) == [[0, 1], [2, 3], [4]]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("triangle", [False, True])
def test_rounding_noise_is_no_usual_distance(seed, triangle):
    def angle(a, b):
        return math.acos(min(1, a @ b / np.linalg.norm(a) / np.linalg.norm(b)))

    vectors = np.repeat(np.random.default_rng(seed).random((4, 16)), 5, axis=0)
    result = mc.cluster(vectors, mc.metric(angle, triangle=triangle), height=0.1)
    assert result.sizes.tolist() == [5] * 4


def test_a_difference_of_the_resolution_counts():
    metric = mc.metric(gap, resolution=1)
    for height, n_clusters in {0: 3, 1: 2, 100: 2, 101: 1}.items():
        assert mc.cluster([0, 1, 101], metric, height=height).n_clusters == n_clusters
    assert mc.cluster([0, 1e-3, 1e12], mc.metric(gap, resolution=1e-3), height=0).n_clusters == 3


@pytest.mark.parametrize("unit", [1e-280, 1e-300, 1e-320])
@pytest.mark.parametrize("precomputed", [False, True])
def test_tiny_distances_are_told_apart_or_refused(unit, precomputed):
    points = unit * np.array([0, 10, 1, 11])
    job = (abs(points[:, None] - points), "precomputed") if precomputed else (points, gap)
    if unit < 1e-290:
        with pytest.raises(mc.InputError, match="too small to tell apart"):
            mc.cluster(*job, n_clusters=2)
    else:
        assert mc.cluster(*job, n_clusters=2).labels.tolist() == [0, 1, 0, 1]


def test_a_height_finer_than_the_unit_is_refused():
    with pytest.raises(mc.InputError, match="too fine"):
        mc.cluster([0, 1, 2], gap, height=1e-12)
    with pytest.raises(mc.InputError, match="too fine"):
        mc.cluster([0, 1, 2], gap, height=1).cut(height=1e-12)
