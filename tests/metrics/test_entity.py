import random
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from benchmarks.measure import pairwise
from datasets import people
from metricclust.metrics import Entity
from metricclust.metrics.entity import blocking
from metricclust.metrics.entity import cells as entity_cells
from metricclust.metrics.entity.cells import folded
from metricclust.times import days
from tests.examples import variants

COLUMNS = ["name", "email", "phone", "city"]
FEW = [
    ("Ada Quill", "ada@quill.org", "0113 496 0001", "Leeds"),
    ("Ada Quil", "ada@quill.org", "(0113) 4960001", None),
    ("Omar Finch", "omar@finch.net", "01904 496 777", "York"),
    ("OMAR FINCH", None, "01904-496-777", "York"),
    ("Li Wen", "li.wen@example.com", None, "Leeds"),
    ("Eva Roth", "eva@roth.de", "0113 496 0950", "Leeds"),
]


def groups(result):
    return pd.factorize(result.labels)[0].tolist()


def customers(n_rows, **options):
    rows, truth = people.generate(n_rows, **options)
    return pd.DataFrame(rows, columns=people.COLUMNS), truth


@pytest.fixture(scope="module")
def resolved():
    frame, truth = customers(500)
    return frame, truth, mc.cluster(frame, "entity")


def test_a_handful_of_rows_is_enough():
    assert groups(mc.cluster(pd.DataFrame(FEW, columns=COLUMNS), "entity")) == [0, 0, 1, 1, 2, 3]
    assert groups(mc.cluster(FEW, "entity")) == [0, 0, 1, 1, 2, 3]


def test_people_are_found_and_their_ids_left_out(resolved):
    _, truth, result = resolved
    assert min(pairwise(truth, result.labels)) > 0.98
    assert "Left out as a row id: id" in result.summary()
    assert "Evidence in bits, for equal / different cells: " in result.summary()


def test_the_people_of_a_household_stay_apart():
    frame, truth = customers(400, households=0.5)
    assert pairwise(truth, mc.cluster(frame, "entity").labels)[0] > 0.98
    alone = frame[~pd.Series(truth).duplicated()]
    assert mc.cluster(alone, "entity").n_clusters == len(alone)


def test_a_given_name_tells_people_apart_where_nothing_else_could():
    frame, truth = customers(400, households=0.5)
    result = mc.cluster(frame.drop(columns=["born", "email"]), "entity")
    assert min(pairwise(truth, result.labels)) > 0.8


def test_people_who_have_moved_are_found(resolved):
    frame, truth, _ = resolved
    moved, home = frame.copy(), ["street", "town", "postcode", "phone"]
    moved.loc[::7, home] = customers(500, seed=1)[0].loc[::7, home]
    assert min(pairwise(truth, mc.cluster(moved, "entity").labels)) > 0.9


def test_a_long_column_of_remarks_hides_no_match(resolved):
    frame, truth, _ = resolved
    remarks = variants(len(frame), stems=2000, length=(150, 200), alphabet="abcdefghijklmnop ")
    assert min(pairwise(truth, mc.cluster(frame.assign(remark=remarks), "entity").labels)) > 0.97


def test_the_order_of_the_rows_changes_nothing(resolved):
    frame, _, result = resolved
    shuffled = frame.sample(frac=1, random_state=0)
    again = mc.cluster(shuffled, "entity")
    assert again.metric == result.metric
    assert again.labels.tolist() == result.labels[shuffled.index].tolist()
    assert again.golden() == result.golden()


@pytest.mark.parametrize(
    "cell",
    [None, " ", "-", "N/A", "Unknown", "not given", "000-000-0000", "(999) 999-9999", "123456789",
     "noemail@shop.com", "unknown@example.com", "1900-01-01", "0000-00-00"],
)  # fmt: skip
def test_placeholders(cell):
    assert folded(cell) == ""


def test_values_that_only_look_like_placeholders():
    cells = [0, 111, 1000, 60628.0, "7.0", "-5", "1.5", "Li Na", "ada@example.com"]
    assert list(map(folded, cells)) == [
        "0", "111", "1000", "60628", "7", "-5", "1.5", "li na", "ada example com",
    ]  # fmt: skip


def test_signs_sizes_and_dates_that_differ_stay_apart_at_height_0():
    cells = ["A+", "A-", "A", "C#", "C++", "C", "1/2", "12", "1/11/2020", "11/1/2020"]
    assert mc.cluster([("kit", cell) for cell in cells], "entity", height=0).n_clusters == 10
    assert folded("1/2/2020") == folded("01.02.2020")


def test_a_name_that_looks_like_a_placeholder_is_in_the_golden_row():
    golden = mc.cluster([{"given": "Nan", "last": "Blank", "mail": "nan@b.org"}], "entity").golden()
    assert golden["given"] + golden["last"] + golden["mail"] == ["Nan", "Blank", "nan@b.org"]


def test_a_table_has_placeholders_of_its_own(tmp_path):
    names = sorted({"".join(random.Random(n).choices("abcdefghiklmnop", k=9)) for n in range(40)})
    rows = [{"name": name, "email": f"{name}@mail.org"} for name in names]
    rows += [{"name": name, "email": "desk@shop.org"} for name in names[:10]]
    result = mc.cluster(rows, "entity")
    assert result.n_clusters == 40 and (result.labels[:10] == result.labels[40:]).all()
    assert "Taken for a placeholder in email: desk shop org" in result.metric.notes()
    assert "desk@shop.org" not in result.golden()["email"]
    result.save(tmp_path / "a.model")
    assert mc.load(tmp_path / "a.model").metric.fillers == result.metric.fillers
    # The many rows of one customer share more than the email.
    orders = [{"name": "Ada Quill", "email": "ada@quill.org", "item": name} for name in names[:10]]
    assert not mc.cluster(rows[:40] + orders, "entity").metric.fillers


def test_what_all_rows_share_is_no_evidence():
    names = ["Ada Quill", "Omar Finch", "Li Wen", "Eva Roth", "Tom Berg", "Uma Rao", None, None]
    shared = {"email": "desk@shop.org", "phone": "555-0147", "street": "1 Mill Lane", "zip": "LS1"}
    frame = pd.DataFrame({"id": range(8), "name": names, **shared})
    assert mc.cluster(frame, "entity").n_clusters == 8


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("CustomerID", [7, 19, 3, 88, 41, 5]),
        ("rec_id", ["r-1-a", "r-1-b", "r-2-a", "r-2-b", "r-3", "r-4"]),
        ("id", [1, 2, 3, 1, 2, 3]),
    ],
)
def test_kinds_of_row_id(column, values):
    result = mc.cluster(pd.DataFrame(FEW, columns=COLUMNS).assign(**{column: values}), "entity")
    assert (result.metric.row_ids, groups(result)) == ((column,), [0, 0, 1, 1, 2, 3])


def test_an_id_that_the_rows_of_a_thing_share_is_evidence():
    frame = pd.DataFrame(FEW, columns=COLUMNS).assign(tax_id=[71, 71, 93, 93, 15, 28])
    assert mc.cluster(frame, "entity").explain(0, 1)["tax_id"] > 0


def test_rules_hold_for_whole_clusters(resolved):
    frame, truth, _ = resolved
    rng = random.Random(0)
    frame = frame.assign(side=[rng.choice(["a", "B", "b", None]) for _ in truth])
    sides = frame["side"].str.lower()
    for metric, most in [(Entity(same="side"), "nunique"), (Entity(distinct="side"), None)]:
        result = mc.cluster(frame, metric)
        held = Counter(pair for pair in zip(result.labels, sides, strict=True) if pd.notna(pair[1]))
        assert max((Counter(label for label, _ in held) if most else held).values()) == 1
        assert result.n_clusters < 0.8 * len(frame)


@pytest.mark.parametrize("as_row", [tuple, lambda row: dict(zip("01234", row, strict=True))])
def test_copies_are_linked_one_to_one(as_row, tmp_path):
    rows = [as_row((*row, side)) for row in FEW[::2] for side in "aaabb"]
    result = mc.cluster(rows, Entity(distinct="4"))
    assert result.sizes.tolist() == [2] * 6 + [1] * 3 and len(result.golden()["size"]) == 9
    result.save(tmp_path / "m")
    assert mc.load(tmp_path / "m").predict(rows).tolist() == result.labels.tolist()
    assert "Weighted rows" in mc.cluster(rows, Entity(distinct="4"), weights=[2] * 15).summary()


def test_rules_are_checked():
    frame = pd.DataFrame(FEW, columns=COLUMNS)
    with pytest.raises(mc.InputError, match="same names 'town'"):
        mc.cluster(frame, Entity(same="town"))
    with pytest.raises(mc.InputError, match="both name 'city'"):
        mc.cluster(frame, Entity(same="city", distinct="City"))
    with pytest.raises(mc.InputError, match="no column to compare"):
        mc.cluster(pd.DataFrame({"id": [1, 2]}), "entity")


def test_the_golden_row_fills_gaps_and_names_conflicts():
    rows = [*FEW, ("Ada Quill", "n/a", "0113 496 0001", "Leeds")]
    golden = pd.DataFrame(mc.cluster(pd.DataFrame(rows, columns=COLUMNS), "entity").golden())
    assert golden.iloc[0].tolist() == [0, 3, *FEW[0], "name"]
    assert golden.iloc[1][["name", "email", "conflicts"]].tolist() == [*FEW[2][:2], ""]


def test_a_column_may_have_the_name_of_an_added_one():
    frame = pd.DataFrame(FEW, columns=["name", "size", "conflicts", "city"])
    assert list(mc.cluster(frame, "entity").golden()) == [
        "cluster", "size", "name", "input_size", "input_conflicts", "city", "conflicts",
    ]  # fmt: skip


def test_the_evidence_adds_up_to_the_distance():
    result = mc.cluster(pd.DataFrame(FEW, columns=COLUMNS), "entity")
    found = result.explain(0, 1)
    assert list(found) == COLUMNS and found["email"] > 0 == found["city"]
    assert "one edit apart" in repr(found)
    apart = result.explain(0, 5)
    assert apart["email"] < 0 and "different, counted with email" in repr(apart)
    assert apart.distance == pytest.approx(1 / (1 + 2 ** (apart.prior + sum(apart.values()))))
    with pytest.raises(mc.InputError, match="no row 6"):
        result.explain(0, 6)
    with pytest.raises(mc.InputError, match="needs the metric entity"):
        mc.cluster(["a"], "edit").golden()


def test_new_rows_need_no_id(resolved):
    frame, _, result = resolved
    known = frame.drop(columns="id")[:50].assign(phone=None)
    assert (result.predict(known) == result.labels[:50]).mean() > 0.95
    assert set(result.predict(customers(30, seed=1)[0])) == {-2}
    assert result.update(known).n_clusters <= result.n_clusters + 2


def test_the_pairs_stay_within_their_budget(monkeypatch):
    monkeypatch.setattr(blocking, "_PAIRS", 0)
    frame, truth = customers(2000)
    result = mc.cluster(frame, "entity")
    assert result.n_distances < 1.1 * blocking._PAIRS_PER_ROW * len(frame)
    assert min(pairwise(truth, np.asarray(result.labels))) > 0.98


WORDS = ["1", "0", "12", "Na", "nan", "No", "name", "xxx", "A", "b", "tbd", " ", " "]


@given(st.lists(st.sampled_from(WORDS)).map("".join))
def test_plain_words_are_folded_as_any_cell_is(cell):
    assert entity_cells.folded(cell) == entity_cells._folded(entity_cells.spelled(cell))


@pytest.mark.parametrize(
    "pieces",
    [["000", "1", "999", "1000", "-", " ", ".0"], ["no", "Name", "a1", ".", "@", "0", "é"]],
)
def test_phones_and_emails_are_folded_as_any_cell_is(pieces):
    for cell in map("".join, product(["", *pieces], repeat=5)):
        if not days.digits(cell.strip()):
            assert folded(cell) == entity_cells._folded(entity_cells.spelled(cell)), cell
