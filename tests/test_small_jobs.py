"""A job that does without its kernels gives the answer of one that has them."""

import math
import os
import random
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from datasets import logs, names
from metricclust._core import jit
from metricclust.cli import main


@contextmanager
def cold():
    """As if no kernel had ever been compiled, and none were worth it."""
    with (
        mock.patch.object(jit, "is_ready", return_value=False),
        mock.patch("metricclust.metrics.log.masking.is_ready", return_value=False),
        mock.patch.object(jit, "_spent", mock.MagicMock(**{"__getitem__.return_value": 0})),
    ):
        yield


def outcome(items, new, metric, **settings):
    result = mc.cluster(items, metric, **settings)
    labels, distances = result.predict(new, return_distance=True)
    tree, grown = result.dendrogram.merges.tolist(), result.update(new).labels.tolist()
    return result.labels.tolist(), result.patterns, tree, labels.tolist(), distances.tolist(), grown


@pytest.mark.parametrize(
    ("metric", "settings"),
    [
        ("edit", {"height": 3}),
        ("edit", {"height": 4, "radius": 2}),
        ("edit", {"n_clusters": 7, "linkage": "complete"}),
        ("edit", {"height": 2, "linkage": "single"}),
        ("damerau", {"height": 2}),
        ("normalized-edit", {}),
        ("dns", {}),
        (mc.metric(lambda a, b: abs(len(a) - len(b)), triangle=True), {"height": 3, "radius": 1}),
    ],
)
def test_names_get_the_same_clusters(metric, settings):
    items = [*names.generate(300), "x" * 70, "x" * 71, "bücher.de"]
    random.Random(0).shuffle(items)
    expected = outcome(items[:250], items[250:], metric, **settings)
    with cold():
        assert outcome(items[:250], items[250:], metric, **settings) == expected


@pytest.mark.parametrize("linkage", ["average", "complete"])
@pytest.mark.parametrize("heaviest", [3, 10**9])
def test_a_declared_function_gets_the_same_tree_for_the_same_calls(linkage, heaviest):
    rng = random.Random(0)
    points = [(rng.randrange(40), rng.randrange(40)) for _ in range(150)]
    weights = [rng.randint(1, heaviest) for _ in points]

    def job():
        metric = mc.metric(math.dist, triangle=True)
        result = mc.cluster(points, metric, height=4, weights=weights, linkage=linkage)
        return result.dendrogram.merges.tolist(), result.n_distances

    expected = job()
    with cold():
        assert job() == expected
    assert expected[1] < 150 * 149 / 4


@pytest.mark.parametrize("style", list(logs.STYLES))
def test_logs_get_the_same_clusters(style):
    lines = list(logs.generate(300, style=style))
    expected = outcome(lines[:200], lines[200:], "log")
    with cold():
        assert outcome(lines[:200], lines[200:], "log") == expected


PIECES = 'Jan|E0102|<34>|status=|"GET /a/b?c"|404|C:\\a|\\xf7|ab:cd|é|\0|deadbeef| |-|.|"|\\u00e9'


@given(st.lists(st.lists(st.sampled_from(PIECES.split("|")), max_size=9).map("".join), max_size=5))
def test_any_lines_are_masked_alike(lines):
    expected = mc.metrics.Log().fold(lines)
    with cold():
        assert mc.metrics.Log().fold(lines) == expected


def test_first_runs_compile_nothing(tmp_path):
    script = """
import metricclust as mc
from datasets import logs, names
mc.cluster(["color", "colour", "shade"]).summary()
mc.cluster(names.generate(1000), "dns").summary()
mc.cluster(range(200), lambda a, b: abs(a - b), height=3).summary()
mc.cluster(range(200), mc.metric(lambda a, b: abs(a - b), triangle=True), height=3).summary()
mc.diff(list(logs.generate(300)), list(logs.generate(300, seed=1)), "log").summary()
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_kernel_is_compiled_once_doing_without_it_has_cost_as_much():
    with mock.patch.object(jit, "is_ready", return_value=False):
        kernel = object()
        assert [jit.spared(kernel, 0.4, to_compile=1) for _ in range(3)] == [True, True, False]


def test_warm_names_what_it_compiled(capsys):
    assert main(["warm", "--metric", "levenshtein"]) == 0
    assert capsys.readouterr().out == "Compiled for edit.\n"
    assert main(["warm", "--metric", "nope"]) == 2
