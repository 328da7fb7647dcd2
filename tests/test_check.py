import math
import random
from itertools import product

import numpy as np
import pytest
from rapidfuzz.distance import OSA, DamerauLevenshtein, Indel, JaroWinkler, Levenshtein

import metricclust as mc
from datasets import names
from metricclust._core.errors import InputError, ItemError
from metricclust.metrics import BUILT_IN
from metricclust.metrics.protocol import Metric
from metricclust.metrics.space import Space

WORDS = ["".join(letters) for size in range(4) for letters in product("abc", repeat=size)]
NAMES = names.generate(600)


def gower_that_skips(a, b):
    both = [(x, y) for x, y in zip(a, b, strict=True) if None not in (x, y)]
    return sum(x != y for x, y in both) / len(both)


def jaccard(a, b):
    return 1 - len(a & b) / len(a | b)


def counted(function):
    def wrapped(a, b):
        wrapped.calls += 1
        return function(a, b)

    wrapped.calls = 0
    return wrapped


def assert_shows_a_broken_triangle(found, d):
    assert not found.ok
    for violation in found.violations:
        a, b, c = violation.items
        assert violation.kind == "triangle"
        assert d(a, c) > d(a, b) + d(b, c)


@pytest.mark.parametrize("crowd", [[], NAMES], ids=["alone", "in a crowd"])
@pytest.mark.parametrize("wrap", [lambda d: d, counted], ids=["as it is", "as a black box"])
@pytest.mark.parametrize(
    ("d", "witnesses"),
    [
        (Levenshtein.normalized_distance, ["ab", "aba", "ba"]),
        (Indel.normalized_distance, ["a", "ab", "b"]),
        (OSA.distance, ["ca", "ac", "abc"]),
        (JaroWinkler.distance, ["aa", "a", "ab"]),
    ],
)
def test_it_catches_the_well_known_non_metrics(d, witnesses, wrap, crowd):
    assert_shows_a_broken_triangle(mc.check_metric(wrap(d), crowd + witnesses), d)


def test_it_catches_gower_that_skips_missing_values():
    rows = [["x", "red"], ["x", None], ["x", "blue"]]
    assert_shows_a_broken_triangle(mc.check_metric(gower_that_skips, rows), gower_that_skips)


def test_it_finds_a_fault_that_only_close_neighbours_show():
    def d(a, b):
        gap = abs(a - b)
        return gap / 2 if gap == 1 and min(a, b) % 97 < 2 and a > 50_000 else gap

    def symmetric(a, b):
        return d(*sorted([a, b]))

    found = mc.check_metric(symmetric, range(49_500, 50_500))
    assert_shows_a_broken_triangle(found, symmetric)


@pytest.mark.parametrize(
    ("d", "kind", "shown"),
    [
        (lambda a, b: 1, "identity", "d(a, a) = 1"),
        (lambda a, b: max(len(a) - len(b), 0), "symmetry", "d(b, a) ="),
        (lambda a, b: math.nan if "b" in (a, b) else 0, "value", "nan"),
        (lambda a, b: -(a != b), "value", "-1"),
        (lambda a, b: None, "value", "TypeError"),
        (lambda a, b: (a != b) / len(a), "value", "ZeroDivisionError"),
    ],
)
def test_other_faults_are_reported_with_their_items(d, kind, shown):
    found = mc.check_metric(d, WORDS)
    assert {violation.kind for violation in found.violations} == {kind}
    assert shown in str(found)
    assert f"a = {found.violations[0].items[0]!r}" in str(found)


def test_a_batch_form_that_disagrees_is_reported():
    class Doubled(Space):
        batched = True

        def pairs(self, left, right, cutoff=math.inf):
            return 2 * super().pairs(left, right)

    class Gap(Metric):
        def distance(self, a, b):
            return abs(a - b)

        def space(self, keys):
            return Doubled(self, keys)

    assert [it.kind for it in mc.check_metric(Gap(), range(9)).violations] == ["batch"]


@pytest.mark.parametrize(
    "name", sorted(BUILT_IN.keys() - {"name", "entity", "cosine", "jaro-winkler", "precomputed"})
)
def test_the_built_in_metrics_pass(name):
    rows = list(product([0, 0.1, 0.3, 7], repeat=3))
    sample = rows if name in ("euclidean", "manhattan", "gower") else WORDS[1:] + NAMES[:40]
    found = mc.check_metric(name, sample)
    assert found.ok and found.exhaustive, found


@pytest.mark.parametrize(
    ("d", "sample"),
    [
        (jaccard, [set(random.Random(k).sample(range(9), 1 + k % 7)) for k in range(100)]),
        (lambda a, b: abs(a - b), [k * 0.1 for k in range(100)]),
        (lambda a, b: np.float32(abs(a - b)), [k * 1e9 / 7 for k in range(100)]),
        (lambda a, b: DamerauLevenshtein.distance(a.lower(), b.lower()), [*WORDS, "ABC"]),
    ],
)
def test_rounding_and_ties_raise_no_alarm(d, sample):
    assert mc.check_metric(d, sample).ok


def test_a_fault_at_a_tiny_scale_is_no_rounding():
    assert not mc.check_metric(lambda a, b: (a - b) ** 2, [0, 1e-9, 2e-9]).ok


@pytest.mark.parametrize("budget", [100, 777, 5_000, None])
def test_it_keeps_to_its_budget_and_reports_the_true_count(budget):
    d = counted(Levenshtein.distance)
    found = mc.check_metric(d, NAMES * 2, max_distances=budget)
    assert found.ok and not found.exhaustive
    assert found.n_items == len(NAMES) > found.n_tested
    assert found.n_distances == d.calls <= (budget or 20_000)


def test_a_gross_fault_costs_few_calls():
    d = counted(lambda a, b: (a - b) ** 2)
    assert not mc.check_metric(d, range(10_000)).ok
    assert d.calls < 100


def test_the_order_of_the_sample_does_not_matter():
    d = counted(Indel.normalized_distance)
    assert mc.check_metric(d, NAMES + WORDS) == mc.check_metric(d, WORDS + NAMES[::-1])


def test_pruning_is_good_in_the_plane_and_poor_in_many_dimensions():
    rng = np.random.default_rng(0)
    flat, wide = (mc.check_metric(math.dist, rng.normal(size=(60, k)).tolist()) for k in (2, 200))
    assert min(flat.pruning.values()) > 0.9
    assert wide.pruning[max(wide.pruning)] < 0.1
    assert "(good)" in str(flat) and "(poor)" in str(wide)


def test_the_report_escapes_control_characters():
    assert "\x1b" not in str(mc.check_metric(lambda a, b: 1, ["\x1b[2J"]))


def test_samples_that_show_nothing_say_so():
    assert "too few" in str(mc.check_metric("edit", ["solo", "solo"]))
    with pytest.raises(InputError, match="empty"):
        mc.check_metric("edit", [])
    with pytest.raises(ItemError, match="position 1"):
        mc.check_metric("edit", ["a", 5])
    with pytest.raises(InputError, match="max_distances"):
        mc.check_metric("edit", WORDS, max_distances=0)
