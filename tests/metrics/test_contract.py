"""One contract for the general metrics: every fast form gives what `distance` gives."""

import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from datasets import people
from metricclust.engine.distances import Distances, positions
from metricclust.engine.search import pairs
from metricclust.metrics.edit import diagonals
from metricclust.metrics.entity import blocking
from tests import oracles
from tests.examples import edit, variants

ON_STRINGS = ["edit", "normalized-edit", "damerau", "indel", "hamming", "jaccard"]
TEXTS = {
    "short": variants(500, stems=60, length=(0, 9)),
    "around a word": variants(150, stems=8, length=(28, 70), edits=6),
    "long": variants(60, stems=3, length=(120, 300), alphabet="acgt", edits=14),
    "unicode": variants(200, alphabet="aé\0\ud800😀字"),
    "wide alphabet": variants(200, stems=60, alphabet=list(map(chr, range(0x4E00, 0x5200)))),
}
TEXTS["tokens"] = [
    tuple({"a": 97, "b": "a", "c": 0, "d": ""}.get(c) for c in text)
    for text in TEXTS["short"][:150]
]


def space_of(name, items):
    metric = mc.metrics.resolve(name)
    return metric.space(list(dict.fromkeys(metric.prepare(metric.fold(items)))))


def fitted_space(metric, items, n_learned):
    """The metric learns from the first items, so that the rest are new to it."""
    forms = metric.fold(items)
    metric = metric.fit(forms[:n_learned], np.ones(n_learned, np.int64))
    return metric.space(list(dict.fromkeys(metric.prepare(forms))))


def close_pairs(space, radius, rows, cols):
    found = pairs.close_pairs(Distances(space), radius, rows, cols)
    listed = [row for part in found for row in zip(*(a.tolist() for a in part[:3]), strict=True)]
    return sorted((*sorted((i, j)), distance) for i, j, distance in listed)


def check_search(space, matrix, radius):
    n = len(matrix)
    i, j = np.nonzero(np.triu(matrix <= radius, 1))
    close = list(zip(i.tolist(), j.tolist(), matrix[i, j].tolist(), strict=True))
    assert close_pairs(space, radius, positions(n), None) == close
    across = [(a, b, distance) for a, b, distance in close if a < n // 2 <= b]
    assert close_pairs(space, radius, positions(n)[n // 2 :], positions(n // 2)) == across


def check_forms(space, radii):
    keys, everyone = space.keys, positions(len(space.keys))
    matrix = np.asarray(space.block(everyone, everyone), float)
    left, right = np.random.default_rng(0).integers(0, len(keys), (2, 400), np.int32)
    plain = [space.metric.distance(keys[i], keys[j]) for i, j in zip(left, right, strict=True)]
    assert matrix[left, right].tolist() == space.pairs(left, right).tolist() == plain
    assert pickle.loads(pickle.dumps(space)).pairs(left, right).tolist() == plain
    assert matrix.max() <= space.bound and np.array_equal(matrix, matrix.T)
    if space.metric.triangle:
        assert (matrix[left, right, None] <= matrix[left] + matrix[right] + 1e-9).all()
    for radius in radii:
        bounded = space.block(everyone, everyone, radius)
        assert np.array_equal(bounded <= radius, matrix <= radius)
        assert np.array_equal(bounded[matrix <= radius], matrix[matrix <= radius])
        check_search(space, matrix, radius)


@pytest.mark.parametrize("kind", TEXTS)
@pytest.mark.parametrize("name", ON_STRINGS)
def test_strings(name, kind):
    space = space_of(name, TEXTS[kind])
    check_forms(space, [0, 1, 2, 3.5, 12] if space.metric.integer else [0, 0.1, 0.2, 0.5, 0.9])


@pytest.mark.parametrize("alphabet", ["abcde  ", "aé 12.+-&", "東京山川 a\0\ud800😀"])
def test_names(alphabet):
    names = [*variants(300, stems=30, length=(0, 20), alphabet=alphabet), "a Inc", "a", "Inc"]
    check_forms(fitted_space(mc.metrics.Name(), names, 200), [0, 0.01, 0.3, 0.55, 0.9])


@pytest.mark.parametrize("rules", [{}, {"same": "4"}, {"same": "4", "distinct": "3"}])
@pytest.mark.parametrize("budget", [0, 10**6])
def test_entities(rules, budget, monkeypatch):
    monkeypatch.setattr(blocking, "_PAIRS", budget)
    monkeypatch.setattr(blocking, "_PAIRS_PER_ROW", 3)
    texts = [variants(150, stems=8, length=(0, 9), alphabet="abc字 ", seed=n) for n in range(3)]
    rows = list(zip(*texts, "xyz " * 40, "ab " * 50, strict=False))
    rows += [(text[1:], *rest) for text, *rest in rows[:50]]
    check_forms(fitted_space(mc.metrics.Entity(**rules), rows[::-1], 170), [0, 0.1, 0.5, 0.999])


def test_entities_with_relatives():
    rows = people.generate(150, households=0.5)[0]
    space = fitted_space(mc.metrics.Entity(), rows, 120)
    assert space.metric.weights["relatives"] and space.metric.weights["implied"]
    check_forms(space, [0.5])


@pytest.mark.parametrize("name", ["euclidean", "manhattan"])
def test_vectors(name):
    points = np.random.default_rng(0).integers(-3, 3, (400, 5)) / 10
    check_forms(space_of(name, points), [0, 0.2, 0.5])
    metric = mc.metrics.resolve(name)
    assert metric((0, 0), np.array([3, -4])) == (5 if name == "euclidean" else 7)


@pytest.mark.parametrize("name", ["euclidean", "manhattan"])
def test_the_sweep_misses_no_pair(name):
    space = space_of(name, np.random.default_rng(0).integers(0, [9, 300], (3000, 2)) / 10 + 1e6)
    everyone = positions(len(space.keys))
    assert space.search(0.2, everyone, None) is not None
    check_search(space, space.block(everyone, everyone), 0.2)


@given(
    st.sampled_from(["ab", "acgt", "".join(map(chr, range(300)))]),
    st.integers(0, 40),
    st.integers(),
)
def test_diagonals_count_the_edits_up_to_a_limit(alphabet, most, seed):
    texts = [
        *variants(20, stems=2, length=(0, 90), alphabet=alphabet, edits=25, seed=seed),
        alphabet,
    ]
    space, left, right = (
        mc.metrics.Edit().space(texts),
        *np.indices((21, 21), np.int32).reshape(2, -1),
    )
    expected = [min(edit(texts[i], texts[j]), most + 1) for i, j in zip(left, right, strict=True)]
    assert diagonals.pairs(space.codes, space.offsets, left, right, most).tolist() == expected


def test_sets():
    rng = random.Random(0)
    sets = [set(rng.sample(range(14), rng.randint(0, 8))) for _ in range(400)]
    check_forms(space_of("jaccard", sets), [0, 0.25, 1 / 3, 0.5, 0.99, 1])
    assert mc.metrics.Jaccard()({1, 2, 3}, [3, 4]) == 0.75


@pytest.mark.parametrize(
    ("name", "radius"), [("edit", 0), ("edit", 2), ("edit", 4), ("normalized-edit", 0.25)]
)
def test_the_segment_index_misses_no_pair(name, radius):
    space = space_of(name, variants(6000, stems=300, length=(9, 11), alphabet="abcdefgh"))
    everyone = positions(len(space.keys))
    assert len(space.search(radius, everyone, None).index.start), "too few names for segments"
    check_search(space, space.block(everyone, everyone), radius)


@given(st.text(max_size=80), st.text("ab字", max_size=80))
def test_edit_is_levenshteins_distance(a, b):
    edits = oracles.levenshtein(a, b)
    ends = positions(1), positions(1, 1)
    assert mc.metrics.Edit().space([a, b]).pairs(*ends)[0] == edits
    scaled = mc.metrics.NormalizedEdit().space([a, b]).pairs(*ends)[0]
    assert math.isclose(scaled * (len(a) + len(b) + edits), 2 * edits)


def test_the_variants_of_edit_distance():
    assert mc.metrics.Damerau()("ca", "abc") == 2
    assert mc.metrics.Indel()("kiln", "kilt") == 2


def test_tokens_are_compared_by_value_and_not_by_hash():
    edit = mc.metrics.Edit()
    assert edit(["a"], [97]) == edit([0], [""]) == edit([-1], [-2]) == 1


def test_a_large_distance_does_not_wrap():
    assert mc.cluster(["", "a" * 300], "edit", n_clusters=1).height == 300
    assert mc.cluster(["b" * 126, "a" * 126], "indel", n_clusters=1).height == 252


def test_an_extended_space_equals_a_fresh_one():
    old, new = TEXTS["unicode"][:50], TEXTS["short"][:50]
    everyone = positions(100)
    for name in ON_STRINGS:
        metric = mc.metrics.resolve(name)
        keys = metric.prepare(metric.fold(old + new))
        extended, fresh = metric.space(keys[:50]).extended(keys[50:]), metric.space(keys)
        assert np.array_equal(extended.block(everyone, everyone), fresh.block(everyone, everyone))
