"""A few items are compared only with the clusters near them, with the labels of a full search."""

import random
from unittest import mock

import pytest

import metricclust as mc
from datasets import logs, names
from metricclust.engine.model import predict


def answers(result, batches):
    found = [result.predict(batch, return_distance=True) for batch in batches]
    return [(labels.tolist(), distances.tolist()) for labels, distances in found]


@pytest.mark.parametrize("grown", [False, True])
@pytest.mark.parametrize(
    ("metric", "settings"),
    [
        ("edit", {"height": 2}),
        ("edit", {"height": 3, "radius": 1, "min_size": 2}),
        ("edit", {"height": 2, "linkage": "single"}),
        ("damerau", {"height": 2, "linkage": "complete"}),
        ("normalized-edit", {}),
        ("dns", {"min_size": 2}),
        ("log", {}),
    ],
)
def test_the_clusters_nearby_give_the_labels_of_all(metric, settings, grown, monkeypatch):
    items = list(logs.generate(2000)) if metric == "log" else names.generate(2000)
    random.Random(0).shuffle(items)
    new = [*items[1940:], *items[:10], "", "bücher.de", "x" * 80]
    batches = [new[:30], *(new[at : at + 2] for at in range(len(new)))]
    result = mc.cluster([*items[:1900], "x" * 81], metric, **settings)
    result = result.update(items[1900:1940]) if grown else result
    expected = answers(result, batches)
    monkeypatch.setattr(predict, "_MANY_LEADERS", 0)
    monkeypatch.setattr(predict, "_FEW_NEAR", 0)
    leaders = type(result.clusters.model.leaders)
    with mock.patch.object(leaders, "only", autospec=True, side_effect=leaders.only) as narrowed:
        assert answers(result, batches) == expected
    assert narrowed.called


def test_single_items_get_the_labels_of_a_batch_also_when_asked_again(monkeypatch):
    lines = list(logs.generate(400))
    result = mc.cluster(lines[:30], "log")
    monkeypatch.setattr(predict, "_REMEMBERED", 20)
    ((labels, distances),) = answers(result, [lines])
    singly = answers(result, [[line] for line in lines])
    assert singly == [([a], [b]) for a, b in zip(labels, distances, strict=True)]
