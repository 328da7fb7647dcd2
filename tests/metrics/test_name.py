import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metricclust as mc
from metricclust._core.errors import ItemError
from metricclust.metrics import Name

name = Name()
words = st.sampled_from(["Acme", "ACMÉ", "acne", "Inc.", "ltd", "N.", "V.", "&", "-", "東京", "co"])
names = st.lists(words, max_size=4).map(" ".join) | st.text(max_size=5)


def consensus(spellings, counts=None):
    return name.pattern(name.fold(spellings), np.array(counts or [1] * len(spellings)))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("* AKZO NOBEL N.V.", "Akzo-Nobel NV"),
        ("Société Générale", "SOCIETE  GENERALE"),
        ("Łódź", "Lodz"),
        ("Straße", "STRASSE"),
        ("O’Brien", "OBrien"),
        ("Smith, John", "John Smith"),
        ("Procter & Gamble Company", "Procter and Gamble Co."),
        ("I.B.M.", "IBM"),
    ],
)
def test_what_is_folded(a, b):
    assert name(a, b) == 0


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Jon Smith", "John Smith"),
        ("Siemens AG", "Siemens"),
        ("Sony", "Sony Corporation"),
        ("Wal-Mart", "Walmart"),
        ("Philadelphia", "Philadelpia"),
    ],
)
def test_variants_join(a, b):
    assert name(a, b) <= name.default_height


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Jane Smith", "John Smith"),
        ("Sony Corporation", "Sharp Corporation"),
        ("東京", "大阪"),
        ("कमल", "कोमल"),
        ("???", "---"),
    ],
)
def test_others_stay_apart(a, b):
    assert name(a, b) > name.default_height


def test_only_text():
    with pytest.raises(ItemError, match="not text"):
        name("Acme", 7)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(names, min_size=3, max_size=15), st.sampled_from([0, 0.3, 0.5, 0.8]))
def test_it_is_a_metric_and_its_space_agrees(items, radius):
    keys = name.fold(items)
    d = np.array([[name.distance(a, b) for b in keys] for a in keys])
    assert (d == d.T).all()
    assert not d.diagonal().any()
    assert (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-12).all()
    space = pickle.loads(pickle.dumps(name.space(keys)))
    at = np.arange(len(keys), dtype=np.int32)
    assert (space.block(at, at) == d).all()
    assert (space.pairs(at, at[::-1]) == d[at, at[::-1]]).all()
    if search := space.search(radius, at, None):
        found = [pair for task in search.tasks for pair in zip(*search(task)[:2], strict=True)]
        close = [[i, j] for i, j in product(at, at) if i < j and d[i, j] <= radius]
        assert sorted(map(sorted, found)) == close


def test_the_consensus_may_be_a_spelling_that_nobody_used():
    assert consensus(["Filadelphia", "Philadelpia", "Philedelphia"]) == "Philadelphia"


def test_the_consensus_follows_the_weights_and_keeps_the_commonest_spelling():
    assert consensus(["ACME INC", "Acme, Inc.", "Acne Inc"], [2, 3, 4]) == "Acme, Inc."
    assert consensus(["ACME INC", "Acme, Inc.", "Acne Inc"], [2, 3, 9]) == "Acne Inc"


def test_without_the_extra_the_pattern_is_the_representative(monkeypatch):
    monkeypatch.setattr("metricclust.metrics.name.metric._median_function", lambda: None)
    result = mc.cluster(["Philadelpia", "Philadelphia", "Philedelphia"], "name", n_clusters=1)
    assert list(result.patterns) == list(result.representatives) == ["Philadelphia"]


def test_an_ampersand_may_be_escaped():
    assert mc.metrics.Name()("Black &amp; White", "BLACK & WHITE") == 0
