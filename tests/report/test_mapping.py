import pytest

import metricclust as mc

ACME = ["Acme Trading Corp"] * 9 + ["ACME TRADING CORPORATION", "Acme Tradng Corp"]
OTHERS = ["Globex", "Initech", "Hooli", "Wonka Ltd"]


def mapped(items, previous=None, height=None, **options):
    return mc.cluster([*items, *OTHERS], "name", height=height).mapping(previous, **options)


@pytest.mark.parametrize(
    ("usual", "rare"),
    [
        ("Acme Trading Corp", "ACME TRADING CORPORATION"),
        ("Acme Trading Corp", "Acme Trading"),
        ("Acme Trading Corp", "AcmeTrading Corp."),
        ("Acme Trading Corp", "Acme Tarding Corp"),
        ("Acme Trading Corp", "Acme Tradding Corp"),
        ("Zenith International", "Zenith Internarional"),
        ("Aspirin 500 mg", "ASPIRIN 500 MG"),
        ("Heater 5 MW", "HEATER 5MW"),
        ("Garden Birds 1999", "Garden Birds 1999.0"),
        ("Ben Oke Jr.", "Ben Oke Junior"),
        ("Nutricia N.V.", "N.V. Nutricia"),
        ("Brill GmbH & Co. KG", "BRILL GMBH AND CO KG"),
        ("株式会社山川", "山川（株）"),
    ],
)
def test_what_is_sure_is_rewritten(usual, rare):
    mapping = mapped([usual] * 9 + [rare])
    assert (mapping[usual], mapping[rare], mapping.suggestions) == (usual, usual, {})


@pytest.mark.parametrize(
    ("usual", "rare", "reason"),
    [
        ("John Smithson", "Joan Smithson", "has 'joan' for 'john'"),
        ("Mary Thompson", "Mary Thomson", "has 'thomson' for 'thompson'"),
        ("Daniel de Souza", "Daniela de Souza", "has 'daniela' for 'daniel'"),
        ("Embassy of Australia", "Embassy of Austria", "has 'austria' for 'australia'"),
        ("Embassy of Zambia", "Embassy of Gambia", "has 'gambia' for 'zambia'"),
        ("Embassy of Ireland", "Embassy of Iceland", "has 'iceland' for 'ireland'"),
        ("Dept of Microeconomics", "Dept of Macroeconomics", "has 'macroeconomics' for"),
        ("Acme Trading Inc", "Acme Trading GmbH", "legal forms differ"),
        ("Acme Holdings", "Acme Holdings 2", "numbers or signs differ"),
        ("Blood type A", "Blood type A-", "numbers or signs differ"),
        ("John A. Thompson", "John A. Thomson", "has 'thomson' for 'thompson'"),
        ("Martina De Luca", "Marina De Luca", "has 'marina' for 'martina'"),
        ("Eric Adams", "Erica Dams", "has 'erica dams' for 'eric adams'"),
        ("Kia Niro", "Kia Niro EV", "legal forms differ"),
        ("Acme Pvt Ltd", "Acme Pte Ltd", "legal forms differ"),
        ("HDMI cable 6'", 'HDMI cable 6"', "has 'in' for 'ft'"),
        ("Charleston", "Charlestown", "has 'charlestown' for 'charleston'"),
        ("Johnson City Library", "Johnston City Library", "has 'johnston' for 'johnson'"),
        ("Academy of Martial Arts", "Academy of Marital Arts", "has 'marital' for 'martial'"),
        ("Charleston's Best Pies", "Charlestown's Best Pies", "has 'charlestowns' for"),
        ("Heater 5 MW", "Heater 5 mW", "units differ"),
        ("Fibre plan 100MB/s", "Fibre plan 100Mb/s", "units differ"),
        ("Glass tube 5 mm", "Glass tube 5 mM", "units differ"),
        ("Air China", "China Air", "the words are in another order"),
        ("Sunrise Spa", "Sunrise", "the legal form is not given"),
        ("Acme Trading", "Acme Trading East", "adds 'east'"),
    ],
)
def test_what_is_in_doubt_is_only_suggested(usual, rare, reason):
    mapping = mapped([usual] * 20 + [rare], height=0.9)
    assert (mapping[usual], mapping[rare]) == (usual, rare)
    found = mapping.suggestions[rare]
    assert (found.canonical, found.count) == (usual, 1) and found.reason.startswith(reason)
    assert 0 < found.distance <= 0.9


def test_a_slip_must_be_rare_and_a_missing_legal_form_unambiguous():
    assert mapped(ACME + ["Acme Tradng Corp"] * 2)["Acme Tradng Corp"] != ACME[0]
    assert mapped(["Brill Inc", "Brill Inc", "Brill GmbH", "Brill"])["Brill"] == "Brill"


def test_a_common_word_makes_no_slip_of_another_name():
    johnsons = [f"{name} Johnson" for name in ("Peter", "Uma", "Victor", "Wendy", "Xavier")] * 9
    usual, rare = "Johnson Controls Inc", "Johnston Controls Inc"
    assert mapped([*johnsons, usual, rare, rare])[rare] == rare
    assert mapped([*[usual] * 20, rare, "Quentin Zachary Johnston"])[rare] == rare


def test_a_spelling_that_was_edited_away_is_not_what_is_suggested():
    names = [*ACME, "Acme Trading East"]
    first = mapped(names)
    first["ACME TRADING CORPORATION"] = "Other"
    mapping = mapped(names, first)
    assert mapping.suggestions["Acme Trading East"].canonical == ACME[0]


def test_the_commonest_suggestion_comes_first_and_accepted_ones_stay():
    names = [*ACME, "Acme Trading East", *["Acme Trading West"] * 2, "ACME TRADING WEST"]
    assert list(mapped(names).suggestions) == ["Acme Trading West", "Acme Trading East"]
    accepted = mapped(names, accept_all=True)
    assert {accepted[name] for name in names} == {ACME[0]} and not accepted.suggestions
    assert mapped(names, accepted) == accepted


def test_a_rerun_keeps_edits_and_decides_the_rest_again():
    first = mapped(ACME)
    first["Globex"] = "Globex Corporation"
    again = mapped([*ACME, "GLOBEX"], first, height=0)
    assert again["Acme Tradng Corp"] == "Acme Tradng Corp"
    assert again["Globex"] == again["GLOBEX"] == "Globex Corporation"
    assert mapped(ACME, dict(first), height=0)["Acme Tradng Corp"] == ACME[0]


def test_an_edit_of_the_canonical_is_followed_but_not_that_of_a_variant():
    renamed, split = mapped(ACME), mapped(ACME)
    renamed[ACME[0]], split[ACME[-1]] = "Acme", "Other"
    for names in (ACME, ACME + ["ACME TRADING CORPORATION"] * 20):
        assert {mapped(names, renamed)[name] for name in ACME} == {"Acme"}
    assert [mapped(ACME, split)[name] for name in ACME[-3:]] == [ACME[0], ACME[0], "Other"]


def test_edits_guide_a_run_on_new_data_alone():
    mapping = mapped(["ACME TRADING", "Acme Trading Co of Ohio"], {"Acme Trading": "Acme"})
    assert (mapping["ACME TRADING"], mapping["Acme Trading"]) == ("Acme", "Acme")
    assert mapping.suggestions["Acme Trading Co of Ohio"].canonical == "Acme"


def test_in_a_cluster_that_was_split_the_nearest_is_suggested():
    edited = {"bank one": "Bank One", "bank two": "Bank Two"}
    result = mc.cluster([*edited, "bank onee", "bank twoo"], "edit", height=5)
    again = result.mapping(edited, accept_all=True)
    assert (again["bank onee"], again["bank twoo"]) == ("Bank One", "Bank Two")


def test_other_metrics_are_sure_only_of_case_and_spacing():
    items = ["acme corp", "acme corp", "Acme  Corp.", "acme crop", "initech ltd"]
    mapping = mc.cluster(items, "edit", height=6, min_size=2).mapping()
    assert [mapping[item] for item in items[2:]] == ["acme corp", "acme crop", "initech ltd"]
    assert list(mapping.suggestions) == ["acme crop"]


def test_the_case_of_a_unit_counts_under_other_metrics_too():
    mapping = mc.cluster(["5 MW"] * 3 + ["5 mW", "5 Mw"], "edit", height=2).mapping()
    assert (mapping["5 mW"], mapping["5 Mw"]) == ("5 mW", "5 MW")


def test_a_typed_canonical_stands_for_itself_and_a_blank_one_guides_nothing():
    edited = {"ibm": "Big Blue Ltd", "junk row": ""}
    again = mapped(["ibm", "Big Blue Ltd", *["Big Blue Ltd."] * 3, "junk row", "JUNK ROW"], edited)
    assert again["Big Blue Ltd"] == again["Big Blue Ltd."] == "Big Blue Ltd"
    assert (again["junk row"], again["JUNK ROW"]) == ("", "JUNK ROW")


def test_a_row_that_the_metric_cannot_take_is_kept():
    edited = {"x y" * 5000: "long", "bigwidgetshop.com": "Shop"}
    again = mc.cluster(["bigwidgetsh0p.com"], "dns").mapping(edited, accept_all=True)
    assert again == edited | {"bigwidgetsh0p.com": "Shop"}


def test_a_mapping_needs_spellings(log):
    for result in log, mc.cluster([(1, 2)], "hamming", height=1):
        with pytest.raises(mc.InputError, match="needs text"):
            result.mapping()
