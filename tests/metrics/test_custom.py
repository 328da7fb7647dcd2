import os

import Levenshtein
import numpy as np
import pytest
from rapidfuzz import distance as scorers

import metricclust as mc
from tests.examples import Counting, edit, edit_batch, edit_cutoff, variants

ITEMS = variants(250)


@pytest.mark.parametrize(
    ("function", "height"),
    [
        (Levenshtein.distance, 2),
        (Levenshtein.hamming, 2),
        (scorers.Levenshtein.distance, 2),
        (scorers.OSA.distance, 2),
        (scorers.Indel.normalized_distance, 0.3),
        (scorers.JaroWinkler.distance, 0.1),
    ],
)
def test_a_librarys_function_takes_the_batch_path_to_the_same_labels(function, height):
    assert mc.metrics.resolve(function).space(ITEMS).batched
    plain = mc.cluster(ITEMS, lambda a, b: function(a, b), height=height)
    assert np.array_equal(mc.cluster(ITEMS, function, height=height).labels, plain.labels)


def test_a_batch_form_replaces_the_single_calls():
    single = Counting(edit)
    mc.cluster(ITEMS, mc.metric(single, batch=edit_batch), height=2)
    assert single.calls == 1  # That of an item to itself.


def test_a_cutoff_form_takes_most_calls():
    full, bounded = Counting(edit), []
    metric = mc.metric(full, cutoff=lambda *given: bounded.append(1) or edit_cutoff(*given))
    result = mc.cluster(ITEMS, metric, height=1)
    assert result.n_distances == full.calls + len(bounded)
    assert full.calls < len(bounded) / 10


def test_a_batch_of_the_wrong_shape():
    with pytest.raises(mc.MetricError, match="must give a"):
        mc.cluster(ITEMS, mc.metric(edit, batch=lambda rows, cols: [1]), height=2)


@pytest.mark.parametrize("triangle", [False, True])
@pytest.mark.parametrize("options", [{"height": 2}, {"height": 4, "radius": 2}])
def test_workers_run_a_lambda_in_other_processes(triangle, options, tmp_path):
    def noting(a, b):
        (tmp_path / str(os.getpid())).touch() if len(a) + len(b) < 12 else None
        return edit(a, b)

    metric = mc.metric(lambda a, b: noting(a, b), triangle=triangle)
    items = variants(500)
    result = mc.cluster(items, metric, workers=2, **options)
    assert np.array_equal(result.labels, mc.cluster(items, "edit", **options).labels)
    assert {path.name for path in tmp_path.iterdir()} - {str(os.getpid())}


def test_workers_take_a_function_that_calls_rapidfuzz():
    scorer = scorers.Levenshtein.distance
    result = mc.cluster(ITEMS, lambda a, b: scorer(a.lower(), b.lower()), height=2, workers=2)
    assert np.array_equal(result.labels, mc.cluster(ITEMS, "edit", height=2).labels)


def test_an_exception_in_a_worker_arrives_with_its_items():
    with pytest.raises(mc.MetricError, match="ZeroDivisionError") as caught:
        mc.cluster([*range(1, 500), -77], lambda a, b: abs((a - b) / (a + b)), height=1, workers=2)
    assert set(caught.value.items) == {77, -77}


def test_a_metric_learns_once_from_the_distinct_items():
    class Scaled(mc.Metric):
        def __init__(self, span=None):
            self.span = span

        def fit(self, distinct, counts):
            fits.append(dict(zip(distinct, counts.tolist(), strict=True)))
            return Scaled(max(distinct) - min(distinct))

        def distance(self, a, b):
            return abs(a - b) / self.span

    fits = []
    result = mc.cluster([0, 0, 1, 100], Scaled(), height=0.05).update([1000, 5])
    assert result.predict([2, 50]).tolist() == [0, -2]
    assert fits == [{0: 2, 1: 1, 100: 1}]


def apart(a, b):
    return abs(a - b).sum()


def test_equal_arrays_are_one_item(tmp_path):
    rows = np.array([[0.0, 1], [5, 5], [-0.0, 1], [0, 1]])
    result = mc.cluster(rows, apart, height=1)
    assert result.leader_counts.tolist() == [3, 1]
    result.save(tmp_path / "model")
    assert mc.load(tmp_path / "model", apart).update(rows).leader_counts.tolist() == [6, 2]


def test_arrays_that_only_share_their_bytes_are_not():
    arrays = [np.zeros(4), np.zeros((2, 2)), np.zeros(4, np.int64)]
    assert mc.cluster(arrays, lambda a, b: 0, height=1).n_leaders == 3


def test_the_order_of_arrays_does_not_matter():
    rows = np.arange(9.0)[:, None]
    forth, back = (mc.cluster(each, apart, height=1).labels for each in (rows, rows[::-1]))
    assert forth.tolist() == back[::-1].tolist()


@pytest.mark.parametrize(("unit", "error"), [(1, -2e-7), (1, -3e-6), (1, 3e-6), (1e6, -0.1)])
def test_what_rounding_leaves_of_zero_is_zero(unit, error):
    def rounded(a, b):
        return unit * abs(a // 2 - b // 2) or error

    assert mc.cluster(range(6), rounded, height=unit / 2).sizes.tolist() == [2, 2, 2]
    assert error > 0 or mc.check_metric(rounded, range(6)).ok


def test_more_than_rounding_is_refused():
    with pytest.raises(mc.MetricError, match="0 or more"):
        mc.cluster(range(6), lambda a, b: abs(a // 2 - b // 2) or -1e-3, height=1)
