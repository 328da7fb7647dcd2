import random

import pytest
from rapidfuzz.distance import Levenshtein

import metricclust as mc
from metricclust.engine.model import representatives


@pytest.fixture(scope="module")
def words():
    rng = random.Random(0)
    return ["".join(rng.choices("abc", k=rng.randint(3, 8))) for _ in range(200)]


@pytest.mark.parametrize("metric", ["edit", lambda a, b: Levenshtein.distance(a, b)])
def test_neighbours_are_the_nearest_representatives(words, metric):
    result = mc.cluster(words, metric, height=2)
    ids, names = result.ids.tolist(), result.representatives
    found = result.clusters.neighbours_of(ids, 3)
    for label, name in zip(ids, names, strict=True):
        others = [(it, Levenshtein.distance(name, names[at])) for at, it in enumerate(ids)]
        others.remove((label, 0))
        assert found[label] == sorted(others, key=lambda pair: pair[1])[:3]


@pytest.mark.parametrize(
    ("metric", "height"), [("edit", 1), ("normalized-edit", 0.2), ("dns", 0.2)]
)
def test_an_index_finds_the_same_neighbours(words, metric, height, monkeypatch):
    clusters = mc.cluster(words, metric, height=height).clusters
    expected = clusters.neighbours_of(clusters.ids, 3)
    monkeypatch.setattr(representatives, "_MANY", 0)
    assert clusters.neighbours_of(clusters.ids, 3) == expected


def test_unrelated_clusters_are_no_neighbours():
    result = mc.cluster(["abcd", "abxy", "wwww"], "jaccard", height=0)
    assert sorted(map(len, result.clusters.neighbours_of(result.ids, 3).values())) == [0, 1, 1]


def test_the_work_is_bounded(words, monkeypatch):
    monkeypatch.setattr(representatives, "_SLOW_TASKS", 1)
    result = mc.cluster(words, lambda a, b: Levenshtein.distance(a, b), height=0)
    found = result.clusters.neighbours_of(result.ids, 1)
    assert 0 < len(found) < result.n_clusters
    assert list(found) == result.ids[: len(found)].tolist()
