"""Dates, generations, flats, placeholders and blanks under `entity`."""

import random
from datetime import date
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import metricclust as mc
from benchmarks.measure import pairwise
from datasets import people, sparse_people
from metricclust.metrics import Entity
from metricclust.metrics.entity.cells import date_style, folded


def persons(n=60):
    rows, truth = people.generate(4 * n, households=0)
    frame = pd.DataFrame(rows, columns=people.COLUMNS)[~pd.Series(truth).duplicated()][:n]
    rng = random.Random(0)
    born = [date(rng.randint(1940, 2005), rng.randint(1, 12), rng.randint(1, 28)) for _ in range(n)]
    name = frame["given_name"] + " " + frame["surname"]
    return frame.assign(name=name, born=born)[["name", "born", "street", "town", "phone"]]


def with_rows(frame, *rows):
    return pd.concat([pd.DataFrame(rows, columns=frame.columns), frame], ignore_index=True)


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%Y%m%d",
     "%Y-%m-%d 00:00:00", "%a, %d %b %Y", "%m/%d/%Y 12:00 AM"],
)  # fmt: skip
def test_one_date_in_two_spellings_is_one_date(form):
    days = list(persons()["born"])
    style = date_style([*map(str, days), *(day.strftime(form) for day in days)])
    for day in days:
        assert folded(day.strftime(form), style) == folded(day, style) == day.strftime("%Y%m%d")


def test_dates_in_doubt_go_by_the_others_of_their_column():
    for written in ("03/04/1990", "04/03/1990"):
        assert folded(written, date_style([written, "1990-04-03"])) == "19900403"
    assert folded("2020-01-02 10:30") != folded("2020-01-02 11:30")
    assert folded("5 Market 12") != folded("5 Marine 12")
    assert date_style(["1.2.10", "3.40.11", "20.45.77"]) is None


def test_a_model_and_its_golden_rows_keep_the_order_of_dates(tmp_path):
    ours = persons()[["name", "born"]]
    theirs = ours.assign(born=[day.strftime("%m/%d/%Y") for day in ours["born"]])
    result = mc.cluster(pd.concat([ours, theirs]), Entity(same="born"))
    assert result.sizes.tolist() == [2] * 60 and set(result.golden()["conflicts"]) == {""}
    result.save(tmp_path / "m")
    assert mc.load(tmp_path / "m").predict(theirs).tolist() == result.labels[:60].tolist()


def test_a_whole_number_may_have_a_decimal_point():
    assert folded("Survey 1999.0") == folded("Survey 1999") != folded("Survey 1999.05")
    assert folded("12.00") == folded(12) != folded("12.000")


@pytest.mark.parametrize(("son", "father"), [("Jr.", "Sr."), ("Junior", "Snr"), ("III", "II")])
def test_no_row_without_a_suffix_joins_a_father_and_his_son(son, father):
    home = None, "4 Elm Road", "Reno", "212-555-0142"
    names = f"Ben Oke {son}", f"Ben Oke {father}", *["Ben Oke"] * 5, f"Ben Okee {son}"
    result = mc.cluster(with_rows(persons(), *((name, *home) for name in names)), "entity")
    assert result.labels[7] == result.labels[0] != result.labels[1]
    assert "generation" in repr(result.explain(0, 1))


@pytest.mark.parametrize(
    "flats",
    [
        [("12 Mill Lane", "Apt 1"), ("12 Mill Lane", "Apt 2"), ("12 Mill Lane", "Flat 1")],
        [("12 Mill Lane", "101"), ("12 Mill Lane", "102"), ("12 Mill Lane", "#101")],
        [("12 Mill Lane #4", ""), ("12 Mill Lane #5", ""), ("12 Mill Lane Apt 4", "")],
        [("12A Mill Lane", ""), ("12B Mill Lane", ""), ("12a Mill Lanee", "")],
        [("12 Mill Lane", ""), ("14 Mill Lane", ""), ("12 Mill Lanee", "")],
    ],
)
def test_the_flats_of_a_house_are_different_addresses(flats):
    others = persons()[["street", "town"]].assign(unit="", zip=range(10_007, 70_007, 1000))
    rows = [(street, "Akron", unit, 44301) for street, unit in flats]
    labels = mc.cluster(with_rows(others, *rows), "entity").labels
    assert labels[2] == labels[0] != labels[1]


def test_neighbours_stay_apart_and_someone_who_moves_upstairs_is_found():
    ada, flat = ("Ada Quill", date(1980, 5, 17)), "12 Mill Lane Apt "
    rows = [(*ada, flat + "1", "Akron", "212-555-0142"), (*ada, flat + "2", "Akron", "2125550142")]
    rows += [(None, None, flat + number, "Akron", None) for number in "34"]
    labels = mc.cluster(with_rows(persons(), *rows), "entity").labels[:4]
    assert pd.factorize(labels)[0].tolist() == [0, 0, 1, 2]


def test_the_packed_table_gives_the_plain_distances():
    rng = random.Random(0)
    choices = (
        ["Ben Oke", "Ben Oke Jr", "Ben Oke Sr", "Ada Quill", ""],
        ["1990-03-04", "1990-04-03", "4 March 1990", "1991-04-03", ""],
        ["2 Elm Road", "2 Elm Road Apt 1", "2 Elm Road Apt 2", "3 Elm Road", ""],
        ["Reno", ""],
        ["2125550142", ""],
    )
    frame = with_rows(persons(), *(tuple(map(rng.choice, choices)) for _ in range(30)))
    metric = mc.cluster(frame, "entity").metric
    keys = metric.prepare(metric.fold(frame[:30].to_dict("records")))
    left, right = np.array(list(combinations(range(30), 2))).T
    plain = [metric.distance(keys[a], keys[b]) for a, b in zip(left, right, strict=True)]
    assert metric.space(keys).pairs(left, right).tolist() == plain


def test_a_few_stray_codes_do_not_make_real_values_placeholders():
    gender = ["t5550001234", "t5550004321", "t5550009876", *["male", "female"] * 28, "male"]
    assert not mc.cluster(persons().assign(gender=gender), "entity").metric.fillers


def test_sparse_records_are_found():
    rows, truth = sparse_people.generate(1000, seed=1, blank=0.3, wrong=0.15)
    result = mc.cluster(pd.DataFrame(rows, columns=sparse_people.COLUMNS), "entity")
    precision, recall, _ = pairwise(truth, result.labels)
    assert precision > 0.98 and recall > 0.88
