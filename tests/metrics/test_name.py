import sys

import numpy as np
import pytest

import metricclust as mc
from metricclust._core.errors import ItemError
from metricclust.metrics import Name

name = Name()


def consensus(spellings, counts=None):
    return Name(consensus=True).pattern(spellings, np.array(counts or [1] * len(spellings)))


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
        ("Brill GmbH", "Brill Gesellschaft mit beschränkter Haftung"),
        ("Oreo, L.L.C.", "Oreo Limited Liability Company"),
        ("山川株式会社", "㈱山川"),
        ("삼성전자(주)", "주식회사 삼성 전자"),
        ("Tablet 5mg", "tablet #5 mg"),
        ("Board 5'10\"", "Board 5 ft 10 in"),
        ('Club "Studio 54"', "Club Studio 54"),
        ("Hits of the 80's", "Hits of the 80s"),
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
        ("阿里巴巴集团控股有限公司", "阿里巴巴集团"),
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


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Invoice 1000", "Invoice 10000"),
        ("Tablet 5.1 mg", "Tablet 1.5 mg"),
        ("Row 3 seat 12", "Row 12 seat 3"),
        ("Blood type A+", "Blood type A-"),
        ("Stored at -5 C", "Stored at 5 C"),
        ("Learning C++", "Learning C#"),
        ("Plan $5", "Plan €5"),
        ("Size 10²", "Size 102"),
        ("Hotel Roma ***", "Hotel Roma ****"),
        ("Blood type A (+)", "Blood type A (-)"),
        ("Growth Fund I", "Growth Fund II"),
        ("北京大学第一医院", "北京大学第三医院"),
    ],
)
def test_numbers_and_signs_must_agree(a, b):
    assert name(a, b) == 1


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Banana", "Bananana"),
        ("Air China", "China Air"),
        ("Walla", "Walla Walla"),
        ("Acme Inc", "Acme GmbH"),
        ("AG Barr", "Barr AG"),
        ("バス", "ハス"),
    ],
)
def test_only_what_is_equal_once_folded_is_at_0(a, b):
    assert name(a, b) > 0


def test_a_zero_fraction_is_nothing_and_a_generation_is_a_figure():
    name = mc.metrics.Name()
    assert name("Survey 1999", "Survey 1999.0") == name("Tab 5 mg", "Tab 5.00mg") == 0
    assert name("Box 1", "Box 1.000") == name("Kit 1.2", "Kit 1.2.0") == 1
    assert name("Ben Oke Jr.", "Ben Oke, Senior") == 1 > name("Ben Oke Jr.", "Ben Oke")


def test_rare_parts_count_more():
    places = ["Duke", "Cornell", "Rice", "Purdue", "Yale", "Brown", "Emory", "Tufts", "Boston"]
    names = [f"Department of Computer Science, {place} University" for place in places]
    metric = mc.cluster(names, "name").metric
    assert metric(names[1], "Cornell") < name(names[1], "Cornell") / 2
    assert metric(names[1], "Cornell") < metric(names[1], names[0])


def test_legal_forms_of_ones_own(run, write):
    own = Name(legal_forms=["Bhd=Berhad", "PT"])
    assert own("Maju Bhd", "Maju Berhad") == own("PT Maju", "Maju PT") == 0
    write("a.txt", "Maju Bhd\nMaju Berhad\n")
    assert "in 1 cluster" in run("cluster a.txt -m name --height 0 --legal-form Bhd=Berhad").out
    assert "takes SHORT" in run("cluster a.txt -m name --legal-form Bhd=").error


def test_only_text():
    with pytest.raises(ItemError, match="not text"):
        name("Acme", 7)


def test_the_consensus_may_be_a_spelling_that_nobody_used():
    assert consensus(["Filadelphia", "Philadelpia", "Philedelphia"]) == "Philadelphia"


def test_the_consensus_follows_the_weights_and_keeps_the_commonest_spelling():
    assert consensus(["ACME INC", "Acme, Inc.", "Acne Inc"], [2, 3, 4]) == "Acme, Inc."
    assert consensus(["ACME INC", "Acme, Inc.", "Acne Inc"], [2, 3, 9]) == "Acne Inc"


def test_the_extra_changes_no_pattern_unless_it_is_asked_for(monkeypatch):
    names = ["Filadelphia", "Philadelpia", "Philedelphia"]
    with_it = mc.cluster(names, "name", n_clusters=1)
    assert with_it.patterns == with_it.representatives
    monkeypatch.setitem(sys.modules, "Levenshtein", None)
    assert mc.cluster(names, "name", n_clusters=1).patterns == with_it.patterns
    with pytest.raises(mc.InputError, match='the extra "consensus"'):
        mc.cluster(names, Name(consensus=True))


def test_an_ampersand_may_be_escaped():
    assert mc.metrics.Name()("Black &amp; White", "BLACK & WHITE") == 0
