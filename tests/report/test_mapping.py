import pytest

import metricclust as mc

FIRST = ["acme corp", "acme corp", "acme corp.", "globex", "globex", "globexx"]


def mapped(items, previous=None, **options):
    return mc.cluster(items, "edit", height=3, **options).mapping(previous)


def test_variants_map_to_their_representative_and_noise_to_itself():
    assert list(mapped([*FIRST, "initech ltd"], min_size=2).items()) == [
        ("acme corp", "acme corp"),
        ("acme corp.", "acme corp"),
        ("globex", "globex"),
        ("globexx", "globex"),
        ("initech ltd", "initech ltd"),
    ]


def test_edits_stay_and_new_variants_follow_them():
    edited = mapped(FIRST) | {"acme corp": "ACME", "acme corp.": "ACME", "long gone": "Gone"}
    again = mapped([*FIRST, "acme crop", *["globez"] * 9, "initech ltd"], edited)
    assert again == edited | {"acme crop": "ACME", "globez": "globex", "initech ltd": "initech ltd"}
    assert mapped(FIRST, again) == again


def test_in_a_cluster_that_was_split_a_variant_follows_the_nearest():
    edited = {"bank one": "Bank One", "bank two": "Bank Two"}
    again = mc.cluster([*edited, "bank onee", "bank twoo"], "edit", height=5).mapping(edited)
    assert (again["bank onee"], again["bank twoo"]) == ("Bank One", "Bank Two")


def test_edits_guide_a_run_on_new_data_alone():
    assert mapped(["acme crop"], {"acme corp": "ACME"})["acme crop"] == "ACME"


def test_a_typed_canonical_stands_for_itself_and_a_blank_one_guides_nothing():
    edited = {"ibm": "Big Blue Ltd", "junk row": ""}
    again = mapped(["ibm", "Big Blue Ltd", *["Big Blue Ltd."] * 3, "junk rows"], edited)
    assert again["Big Blue Ltd"] == again["Big Blue Ltd."] == "Big Blue Ltd"
    assert (again["junk row"], again["junk rows"]) == ("", "junk rows")


def test_a_row_that_the_metric_cannot_take_is_kept():
    edited = {"x y" * 5000: "long", "bigwidgetshop.com": "Shop"}
    again = mc.cluster(["bigwidgetsh0p.com"], "dns").mapping(edited)
    assert again == edited | {"bigwidgetsh0p.com": "Shop"}


def test_a_mapping_needs_spellings(log):
    for result in log, mc.cluster([(1, 2)], "hamming", height=1):
        with pytest.raises(mc.InputError, match="needs text"):
            result.mapping()
