import csv

import pytest

PEOPLE = """name,email,phone
Ada Quill,ada@quill.org,0113 496 0001
Ada Quil,ada@quill.org,(0113) 4960001
Ada Quill,,0113 496 0001
Omar Finch,omar|finch@example.org,01904 496 777
Li Wen,li@wen.example,
"""
ADA, TYPO = "Ada Quill | ada@quill.org | 0113 496 0001", "Ada Quil | ada@quill.org | (0113) 4960001"


@pytest.fixture
def canonicals(run, write):
    def canonicals(text=PEOPLE):
        done = run("cluster -m entity --mapping map.csv -o -", write("people.csv", text))
        return done.column("canonical")

    return canonicals


def edit(variant, canonical):
    with open("map.csv", newline="") as file:
        rows = list(csv.reader(file))
    (row,) = (row for row in rows if row[0] == variant)
    row[1] = canonical
    with open("map.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)


def test_the_rows_of_an_entity_map_to_one_of_them(canonicals):
    others = [r"Omar Finch | omar\|finch@example.org | 01904 496 777", "Li Wen | li@wen.example |"]
    assert canonicals() == canonicals() == [ADA] * 3 + others


def test_an_entity_follows_the_name_of_its_head_and_so_do_new_rows(canonicals):
    canonicals()
    edit(ADA, "Ada")
    assert canonicals()[:3] == ["Ada"] * 3
    more = PEOPLE + "ADA QUILL,ada@quill.org,0113 496 0001\n"
    for _ in range(2):
        found = canonicals(more)
        assert found[:3] + found[-1:] == ["Ada"] * 4


@pytest.mark.parametrize("canonical", [TYPO, "Somebody else"])
def test_an_edit_of_another_row_moves_only_that_row(canonicals, canonical):
    canonicals()
    edit(TYPO, canonical)
    for _ in range(2):
        assert canonicals()[:3] == [ADA, canonical, ADA]


def test_an_entity_keeps_its_name_when_new_rows_change_its_best_row(canonicals):
    canonicals()
    found = canonicals(PEOPLE + "Ada Quil,ada@quill.org,(0113) 4960001\n" * 5)
    assert found[:3] == [ADA] * 3
