"""Bad input gets an error that names the cause and the way out."""

import math

import pandas as pd
import pytest

import metricclust as mc
from tests.examples import edit

WORDS = ["kiln", "kilt", "zebra"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"height": -1}, "height must be a number, 0 or more"),
        ({"height": math.nan}, "height must be a number"),
        ({"height": "2"}, "height must be a number"),
        ({"height": 1, "n_clusters": 2}, "not both"),
        ({"n_clusters": 0}, "n_clusters must be a whole number"),
        ({"n_clusters": 4}, "there are from 1 to 3"),
        ({"radius": -1}, "radius must be a number"),
        ({"radius": math.inf}, "radius must be finite"),
        ({"min_size": 0}, "min_size must be"),
        ({"weights": [1, 2]}, "3 items but 2 weights"),
        ({"weights": [1, 0, 1]}, "position 1 has 0"),
        ({"weights": [1, 1.5, 1]}, "position 1 has 1.5"),
        ({"weights": [1, 10**13, 1]}, "scale them down"),
        ({"order": "random"}, '"canonical" or "input"'),
        ({"workers": 0}, "workers must be"),
        ({"metric": "cosign"}, "choose from edit, "),
        ({"metric": 3}, "must be a function"),
    ],
)
def test_a_bad_argument(options, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.cluster(WORDS, **options)


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA])
@pytest.mark.parametrize("run", [mc.cluster, mc.leaders, mc.cluster(WORDS).predict])
def test_a_missing_item_is_not_an_empty_string(run, missing):
    with pytest.raises(mc.InputError, match=r"position 2.*is missing"):
        run(["", "a", missing])


def test_an_item_of_the_wrong_kind():
    with pytest.raises(mc.InputError, match="position 1, 7, is no string"):
        mc.cluster(["a", 7], "edit")
    with pytest.raises(mc.InputError, match=r"position 1.*has 1 numbers"):
        mc.cluster([(1, 2), (3,)], "euclidean")
    with pytest.raises(mc.InputError, match="not a str"):
        mc.cluster("kiln")


@pytest.mark.parametrize("value", [math.nan, -1, math.inf, None])
@pytest.mark.parametrize("options", [{}, {"height": 1}, {"height": 2, "radius": 1}])
def test_a_value_that_is_no_distance_shows_its_items(value, options):
    def distance(a, b):
        return value if {a, b} == {"kiln", "zebra"} else 3 * edit(a, b)

    with pytest.raises(mc.MetricError, match="'zebra'") as caught:
        mc.cluster(WORDS, distance, **options)
    assert set(caught.value.items) == {"kiln", "zebra"}


def test_a_similarity_is_no_distance():
    with pytest.raises(mc.MetricError, match="and itself"):
        mc.cluster(WORDS, lambda a, b: float(a == b), height=0.5)


def test_an_exception_arrives_with_the_two_items():
    with pytest.raises(mc.MetricError, match="ZeroDivisionError") as caught:
        mc.cluster([1, 2, -2], lambda a, b: abs(a - b) / abs(a + b), height=1)
    assert set(caught.value.items) == {2, -2}
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("options", [{"height": 4}, {"n_clusters": 2}, {"height": 9, "radius": 1}])
def test_a_false_declaration_shows_three_items(options):
    def squared(a, b):
        return (a - b) ** 2

    with pytest.raises(mc.TriangleError) as caught:
        mc.cluster(range(200), mc.metric(squared, triangle=True), **options)
    a, b, c = sorted(caught.value.items)
    assert squared(a, c) > squared(a, b) + squared(b, c)


def test_a_cut_above_the_built_height():
    with pytest.raises(mc.InputError, match="cluster again with height=3"):
        mc.cluster(WORDS, "edit", height=1).cut(height=3)


@pytest.mark.parametrize(
    ("items", "options", "cause"),
    [
        (WORDS, {"weights": 3}, "one for each item"),
        (WORDS, {"client": "local"}, "must be a dask.distributed.Client"),
        ([1, 2j], {"metric": "euclidean"}, "position 1"),
        ([1, 1e200], {"metric": "euclidean"}, "position 1"),
        (["a" * 30_000, "b" * 30_000], {"metric": "damerau"}, "limit is 20,000"),
    ],
)
def test_other_refusals(items, options, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.cluster(items, **options)
