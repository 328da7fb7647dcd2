import math
import pickle
from collections import namedtuple
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import product, zip_longest

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metricclust as mc
from metricclust._core.errors import InputError, ItemError
from metricclust._core.items import as_items, row_type
from metricclust._core.keys import all_keys
from metricclust.metrics import Gower, Hamming

quick = settings(max_examples=60, deadline=None, derandomize=True)
cells = st.one_of(
    st.floats(),
    st.integers(-5, 5),
    st.sampled_from([None, True, "a", "b", "", "2024-02-29", "2024-13-01", 10**400]),
)
tables = st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=8)
ROWS = [("red", 1.0, True), ("red", 3.0, False), ("blue", 5.0, None), ("blue", None, None)]
NAMES = ("colour", "size", "sold")
DICTS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]


def fit(metric, items):
    forms = metric.fold(as_items(items))
    fitted = metric.fit(forms, np.ones(len(forms), np.int64))
    return fitted, fitted.prepare(forms)


def plain_matrix(metric, keys):
    return np.array([[metric.distance(a, b) for b in keys] for a in keys])


def assert_space_agrees(metric, keys, space):
    at = np.arange(len(keys), dtype=np.int32)
    expected = plain_matrix(metric, keys)
    assert np.array_equal(space.block(at, at), expected)
    assert np.array_equal(space.block(at[:1], at), expected[:1])
    assert np.array_equal(space.pairs(at, at[::-1].copy()), expected[at, at[::-1]])
    assert expected.max() <= space.bound


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("karolin", "kathrin", 3),
        ("abc", "abcde", 2),
        ("", "ab", 2),
        (b"ab", b"ax", 1),
        ("ab", ["a", "b"], 0),
        (["a"], [97], 1),
        (("red", math.nan), ("red", None), 0),
        (("red", None), ("red", ""), 1),
        (("red", None), ("red",), 1),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, 0),
        ({"a": 1}, {"b": 1}, 2),
        ({"a": 1}, {}, 1),
        ({"a": 1, "b": None}, {"a": 1}, 0),
        (np.array([1, 2]), (1.0, 3), 1),
    ],
)
def test_hamming_counts(a, b, expected):
    assert Hamming()(a, b) == Hamming()(b, a) == expected


@quick
@given(st.lists(st.text("ab\0é", max_size=20) | st.lists(st.integers(0, 2)), min_size=1))
def test_hamming_pads(items):
    metric, keys = fit(Hamming(), items)
    naive = [[sum(x != y for x, y in zip_longest(a, b)) for b in items] for a in items]
    assert plain_matrix(metric, keys).tolist() == naive
    assert_space_agrees(metric, keys, metric.space(keys))


@pytest.mark.parametrize("symbols", [255, 256, 70_000])
def test_hamming_with_many_symbols(symbols):
    rng = np.random.default_rng(0)
    items = [range(symbols), *(rng.permutation(symbols)[:n] for n in (1, 9, 200, 201)), range(130)]
    metric, keys = fit(Hamming(), items)
    assert_space_agrees(metric, keys, metric.space(keys))


@quick
@given(tables, tables)
@pytest.mark.parametrize(
    "unfitted", [Gower(), Gower(weights=[0.1, 3, 0], categorical=1), Hamming(weights=[2, 0, 5])]
)
def test_a_metric_and_its_space_on_seen_and_unseen_rows(unfitted, seen, unseen):
    metric, keys = fit(unfitted, seen)
    same, later = fit(metric, unseen)
    assert same is metric
    assert all_keys(keys)
    assert fit(unfitted, seen[::-1])[0] == metric
    assert_space_agrees(metric, keys + later, metric.space(keys).extended(later))
    d = plain_matrix(metric, keys + later)
    assert np.array_equal(d, d.T)
    assert not d.diagonal().any()
    assert (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-12).all()


def test_gower_blocks_wider_than_a_tile():
    metric, keys = fit(Gower(), np.random.default_rng(0).normal(size=(150, 5)))
    assert_space_agrees(metric, keys, metric.space(keys))


def test_gower_by_hand():
    metric, _ = fit(Gower(), ROWS)
    assert metric(ROWS[0], ROWS[1]) == pytest.approx((0 + 2 / 4 + 1) / 3)
    assert metric(ROWS[2], ROWS[3]) == pytest.approx((0 + 1 / 2 + 0) / 3)
    assert metric(ROWS[0], ("red", 1e9, True)) == pytest.approx(1 / 3)
    assert metric(ROWS[0], ("green", "n/a", False)) == 1


def test_gower_options():
    weighted, _ = fit(Gower(weights={"size": 3, "sold": 0}), DICTS)
    assert weighted(DICTS[0], DICTS[1]) == pytest.approx(3 * (2 / 4) / 4)
    coded, _ = fit(Gower(categorical="size"), DICTS)
    assert coded(DICTS[0], DICTS[1]) == pytest.approx(2 / 3)


def test_gower_puts_dates_on_a_line():
    days = [(date(2024, 1, 1),), (datetime(2024, 1, 2),), (np.datetime64("2024-01-11", "ns"),)]
    metric, _ = fit(Gower(), days)
    assert metric(days[0], days[1]) == pytest.approx(0.1)
    assert metric(days[1], ("2024-01-02T01:00+01:00",)) == 0
    assert metric((np.datetime64("NaT", "ns"),), (pd.NaT,)) == 0


@pytest.mark.parametrize("metric", [Hamming(), Gower()])
@pytest.mark.parametrize(
    "items",
    [
        [list(row) for row in ROWS],
        [namedtuple("Thing", NAMES)(*row) for row in ROWS],
        DICTS,
        [DICTS[0], DICTS[1], dict(reversed(DICTS[2].items())), {"colour": "blue"}],
        np.array(ROWS, object),
        pd.DataFrame(DICTS),
        pd.DataFrame(DICTS).convert_dtypes(),
        [row for _, row in pd.DataFrame(DICTS).iterrows()],
        pd.DataFrame(DICTS).to_records(index=False),
        pl.DataFrame(DICTS),
        [(np.str_(c), s and Decimal(s), b if b is None else np.bool_(b)) for c, s, b in ROWS],
    ],
)
def test_every_kind_of_table_gives_the_same_keys(metric, items):
    assert fit(metric, items)[1] == ROWS


def test_columns_are_matched_by_name_after_fitting():
    metric, _ = fit(Gower(), pd.DataFrame(DICTS))
    assert fit(metric, pd.DataFrame(DICTS)[list(reversed(NAMES))])[1] == ROWS
    with pytest.raises(ItemError, match="lacks the column 'sold'"):
        fit(metric, pd.DataFrame(DICTS).drop(columns="sold"))
    with pytest.raises(ItemError, match="has the column 'id'"):
        fit(metric, pd.DataFrame(DICTS).assign(id=1))


@pytest.mark.parametrize(
    ("make", "items", "message"),
    [
        (Gower, ["text"], "is not a record"),
        (Hamming, [5], "is not a string, a sequence or a record"),
        (Hamming, [{1, 2}], "is not a string, a sequence or a record"),
        (Gower, [(1, 2), (1, 3), (1,)], "has 1 values, but there are 2 columns"),
        (Gower, [(object(),)], "has no value to compare"),
        (Gower, [row_type(("a", "a"))((1, 2))], "two columns of one name"),
        (lambda: Gower(weights={"color": 2}), DICTS, "weights names 'color'"),
        (lambda: Gower(categorical=["color"]), DICTS, "categorical names 'color'"),
        (lambda: Gower(weights=[1, 2]), ROWS, "2 weights for 3 columns"),
        (lambda: Gower(weights=[0, 0, 0]), ROWS, "no column with a weight above 0"),
        (lambda: Gower(weights=[1, -1, math.nan]), ROWS, "numbers from 0 up"),
        (lambda: Gower(weights=2), ROWS, "a dict or a list"),
        (lambda: Hamming(weights=[1, 0.5, 1]), ROWS, "whole numbers"),
    ],
)
def test_bad_input_is_named(make, items, message):
    with pytest.raises(InputError, match=message):
        fit(make(), items)


@pytest.mark.parametrize(
    ("metric", "items", "counts", "expected"),
    [
        (Gower(), DICTS[:2], [1, 1], "colour=red, size~1, sold~False"),
        (Gower(), DICTS, [1, 2, 2, 1], "colour=*, size~3, sold~False"),
        (Gower(weights={"size": 0}), DICTS[2:], [1, 1], "colour=blue, sold=?"),
        (Hamming(), ROWS[:2], [1, 3], "red, ~3, ~False"),
        (Hamming(), ["abcd", "abxd", "aby", "abzdefg"], [1, 1, 1, 1], "ab*d"),
    ],
)
def test_patterns_give_typical_values(metric, items, counts, expected):
    fitted, keys = fit(metric, items)
    assert fitted.pattern(keys, np.array(counts)) == expected


@pytest.mark.parametrize("unfitted", [Gower(weights={"size": 2}), Hamming(weights=[1, 2, 3])])
def test_a_fitted_metric_survives_as_its_fields(unfitted):
    metric, keys = fit(unfitted, DICTS)
    rebuilt = type(metric)(**attrs.asdict(metric, recurse=False))
    space = pickle.loads(pickle.dumps(metric.space(keys)))
    assert rebuilt == space.metric == metric
    assert_space_agrees(rebuilt, keys, space)


def test_unfitted_gower_is_the_share_of_columns_that_differ():
    for a, b in product([*ROWS[:2], ("blue", 3, True)], repeat=2):
        assert Gower()(a, b) == pytest.approx(Hamming()(a, b) / 3)


@pytest.mark.parametrize("metric", ["hamming", "gower"])
def test_rows_with_the_same_gaps_are_one_cluster(metric):
    rows = [("red", float("nan")), ("blue", 1.0), ("red", float("nan"))]
    assert mc.cluster(rows, metric, height=0).labels.tolist() == [0, 1, 0]


def test_a_bad_row_is_shown_with_its_position():
    with pytest.raises(ItemError, match=r"position 3, \(7,\), has 1 values"):
        mc.cluster([(1, 2), (1, 2), (1, 3), (7,)], "gower")


@pytest.mark.parametrize("make", [list, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(("metric", "height"), [(Gower(weights={"size": 2}), 0.3), (Hamming(), 1)])
def test_a_saved_model_predicts_and_updates(tmp_path, make, metric, height):
    table = make([{**row, "day": datetime(2024, 5, 1), "took": timedelta(3)} for row in DICTS])
    result = mc.cluster(table, metric, height=height)
    result.save(tmp_path / "model")
    loaded = mc.load(tmp_path / "model")
    assert loaded.metric == result.metric
    assert loaded.patterns == result.patterns
    assert np.array_equal(loaded.predict(table), result.labels)
    assert np.array_equal(loaded.predict(loaded.representatives), result.ids)
    assert loaded.predict([("green", 1e9, "?", None, 0)]).tolist() == [-2]
    assert loaded.update(table).sizes.sum() == 8


def test_case_and_outer_spaces_part_no_labels():
    rows = [("Free", "Web"), ("Free", "web "), (" FREE", "Web"), ("team", "sales")]
    result = mc.cluster(rows, "gower", height=0)
    assert (result.labels.tolist(), result.patterns[0]) == ([0, 0, 0, 1], "Free, Web")
    assert result.predict([("fReE", "WEB"), ("Team", "Sales")]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("column", "values", "is_id"),
    [
        ("ref", [f"c{n}" for n in range(40)], True),
        ("n", range(1001, 1041), True),
        ("orderId", [n * n for n in range(40)], True),
        ("price", [n * n for n in range(40)], False),
        ("year", range(1980, 2020), False),
        ("shop_id", [n % 4 for n in range(40)], False),
    ],
)
def test_a_column_of_ids_is_left_out_and_named(column, values, is_id):
    frame = pd.DataFrame({column: values, "plan": ["free", "team"] * 20})
    result = mc.cluster(frame, "gower")
    assert (f"Left out as a row id: {column}" in result.summary()) == is_id
    assert (result.n_leaders == 2) == is_id
    assert not mc.cluster(frame, Gower(weights={column: 1})).metric.row_ids


@pytest.mark.parametrize("extremes", [[9e9], [-9e9], [-1e6, 9e9]])
@pytest.mark.parametrize("usual", [[10, 11, 12, 500, 501] * 20, [0] * 300 + [3, 4, 50, 60]])
def test_extreme_values_stretch_no_range(usual, extremes):
    metric, _ = fit(Gower(), [(n,) for n in usual + extremes])
    assert metric.spans == (max(usual) - min(usual),)


def test_the_most_distinctive_columns_come_first():
    rows = [("web", n % 2, "free", n % 5) for n in range(20)]
    rows += [("web" if n < 5 else "shop", n % 2, "team", 50 + n) for n in range(10)]
    frame = pd.DataFrame(rows, columns=["channel", "coin", "plan", "seats"])
    result = mc.cluster(frame, Gower(weights={"coin": 0.01, "channel": 0.1}), n_clusters=2)
    assert result.table()["traits"] == [
        "plan=free (100% vs 0%), seats≤4 (100% vs 0%), channel=web (100% vs 50%)",
        "plan=team (100% vs 0%), seats≥50 (100% vs 0%), channel=shop (50% vs 0%)",
    ]
    assert "set apart by plan=team" in result.summary()
    assert mc.cluster(frame, "hamming", n_clusters=1).table()["traits"] == [""]


@pytest.mark.parametrize("metric", ["gower", "hamming"])
def test_a_model_from_a_csv_knows_its_rows_in_other_types(metric, tmp_path):
    csv, jsonl, saved = (tmp_path / name for name in ("a.csv", "a.jsonl", "a.model"))
    csv.write_text("paid,zip,seats,price\nTrue,02134,1,1.50\nFalse,10001,,2.25\nTrue,10001,3,9\n")
    mc.cluster(mc.read(csv), metric, height=0).save(saved)
    model, frame = mc.load(saved), pd.read_csv(csv)
    assert model.predict(frame).tolist() == model.predict(mc.read(csv)).tolist()
    assert sorted(model.predict(frame.astype(float))) == [0, 1, 2]
    jsonl.write_text('{"paid": true, "zip": "02134", "seats": 1, "price": 1.50}\n')
    assert model.predict(mc.read(jsonl)).tolist() == model.predict(frame[:1]).tolist()


@pytest.mark.parametrize("n_keys", [20, 400])
def test_a_pattern_leaves_out_rare_keys(n_keys):
    records = [{"kind": "a", f"k{n}": "x"} for n in range(n_keys)] * 2
    assert mc.cluster(records, "gower", n_clusters=1).patterns == ["kind=a"]
