"""A numba function gives what the same function gives when Python calls it."""

import pickle

import numba
import numpy as np
import pandas as pd
import pytest
from numba.extending import register_jitable

import metricclust as mc
from metricclust.metrics.custom import compiled
from tests.examples import variants

POINTS = np.random.default_rng(0).integers(0, 400, (500, 2)) / 10


@numba.njit
def blocks(a, b):
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


@numba.njit
def unequal(a, b):
    count = abs(len(a) - len(b))
    for k in range(min(len(a), len(b))):
        count += a[k] != b[k]
    return count


@pytest.mark.parametrize("triangle", [False, True])
@pytest.mark.parametrize("how", [{"height": 2}, {"height": 6, "radius": 2}, {"n_clusters": 7}])
def test_rows_of_an_array(how, triangle):
    ours, plain = (
        mc.cluster(POINTS[:300], metric, **how)
        for metric in (mc.metric(blocks, triangle=triangle), blocks.py_func)
    )
    assert np.array_equal(ours.labels, plain.labels)
    assert np.array_equal(ours.predict(POINTS[300:]), plain.predict(POINTS[300:]))
    assert np.array_equal(ours.update(POINTS[300:]).labels, plain.update(POINTS[300:]).labels)


def test_pivots_spare_most_distances():
    result = mc.cluster(POINTS, mc.metric(blocks, triangle=True), height=1)
    assert result.n_distances < mc.cluster(POINTS, blocks, height=1).n_distances / 3


WORDS = variants(80, stems=10, length=(0, 7), alphabet="aé\ud800😀")


@pytest.mark.parametrize(
    "items",
    [
        WORDS,
        [word.encode(errors="replace") for word in WORDS],
        [tuple(letter * 2 for letter in word) for word in WORDS],
        [tuple(map(ord, word)) for word in WORDS],
        [np.array(list(map(ord, word)), int) for word in WORDS],
    ],
    ids=["text", "bytes", "tokens", "numbers", "arrays"],
)
def test_sequences_of_any_length(items):
    ours, plain = (mc.cluster(items[:60], d, height=2) for d in (unequal, unequal.py_func))
    assert np.array_equal(ours.labels, plain.labels)
    assert np.array_equal(ours.predict(items[60:]), plain.predict(items[60:]))


def test_numbers_matrices_and_a_column_of_text():
    assert mc.cluster(pd.DataFrame({"word": ["ab", "ac"]}), unequal, height=1).n_clusters == 1
    assert mc.metric(numba.njit("f8(f8, f8)")(lambda a, b: abs(a - b)))(1, 4) == 3
    ends = numba.njit(lambda a, b: abs(a[-1, 1] - b[-1, 1]))
    assert mc.metric(ends)([[0, 1], [2, 3]], np.array([[5, 7]])) == 4


def test_the_loop_is_compiled_once(tmp_path):
    result = mc.cluster(POINTS, blocks, height=2)
    before = len(compiled._measure.signatures), len(blocks.signatures)
    result.save(tmp_path / "model")
    loaded = mc.load(tmp_path / "model", metric=blocks)
    assert np.array_equal(loaded.predict(POINTS + 0.1), result.predict(POINTS + 0.1))
    copied = pickle.loads(pickle.dumps(mc.metric(blocks)))
    frame = pd.DataFrame(POINTS, columns=["x", "y"])
    assert mc.cluster(frame, copied, height=2).n_clusters > 1
    assert (len(compiled._measure.signatures), len(blocks.signatures)) == before


@numba.njit
def is_unknown(letter):
    return letter == "N"


@register_jitable
def is_gap(letter):
    return letter == "-"


@pytest.mark.parametrize(
    ("function", "items"),
    [
        (lambda a, b: ("N" in a) != ("N" in b), ["aN", "bN", "x"]),
        (lambda a, b: is_unknown(a[0]) != is_unknown(b[0]), ["Na", "Nb", "x"]),
        (lambda a, b: is_gap(a[0]) != is_gap(b[0]), ["-a", "-b", "x"]),
        (lambda a, b: (a[0] in ("A", "G")) != (b[0] in ("A", "G")), ["A", "G", "T"]),
        (lambda a, b: abs(ord(a[0]) - ord(b[0])) / 2, ["A", "B", "T"]),
        (lambda a, b: 0 if a == b else abs(len(a) - len(b)), ["ab", "cd", "efg"]),
        (lambda a, b: len(set(a + b)) - len(set(a)), [(1, 2), (2, 1), (5, 9)]),
        (lambda a, b: (a[0] < a[1]) != (b[0] < b[1]), [("a", "b"), ("c", "d"), ("z", "y")]),
        (lambda a, b: (a[0] != b[0]) + abs(a[1] - b[1]), [("a", 1.0), ("a", 1.2), ("b", 1.0)]),
        (lambda a, b: abs(a[0] - b[0]), [(2**60, 0.5), (2**60, 1.5), (2**60 + 1, 0.5)]),
    ],
)
def test_a_function_for_strings_or_tuples_keeps_its_meaning(function, items):
    assert mc.cluster(items, numba.njit(function), height=0.5).labels.tolist() == [0, 0, 1]


def test_a_function_for_codes_stays_in_the_loop():
    function = numba.njit(lambda a, b: (a[0] == ord("N")) != (b[0] == ord("N")))
    assert mc.cluster(["Na", "Nb", "x"], function, height=0.5).labels.tolist() == [0, 0, 1]
    assert [type(a) for a, _ in function.signatures] == [numba.types.Array]


def overwrite(a, b):
    a[0] = 0
    return 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, b: a.no_such(b), r"(?s)cannot compile.*'ab'.*lambda a, b.*no_such"),
        (lambda a, b: a[0] - b[0] + (a[0] == "N"), r'ord\("x"\)'),
        (lambda a, b: None, "not a number"),
        (overwrite, "readonly"),
        (lambda a, b: (a[0] - b[0]) / (len(a) + len(b) - 5), "'abc'.*ZeroDivisionError"),
        (lambda a, b: 1, "itself"),
    ],
)
def test_faults_of_the_function_are_named(function, message):
    with pytest.raises(mc.MetricError, match=message):
        mc.cluster(["ab", "abc"], numba.njit(function), height=1, order="input")


@pytest.mark.parametrize("items", [[{1}, {2}], ["a", 1], [("a", 1), ("b", 2)], [(1, None)]])
def test_items_that_are_no_arrays_are_refused(items):
    with pytest.raises(mc.ItemError, match="cannot go to numba"):
        mc.cluster(items, unequal, height=1)


def test_a_false_triangle_is_caught():
    squared = numba.njit(lambda a, b: (a - b) ** 2)
    with pytest.raises(mc.TriangleError):
        mc.cluster(range(900), mc.metric(squared, triangle=True), height=9)
