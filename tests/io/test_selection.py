from decimal import Decimal

import pytest

from metricclust._core.errors import InputError
from metricclust.io import numbers, source


def column(write, items, cells, separator="\t", **options):
    rows = [f'k{separator}"{cell}"' for cell in cells]
    path = write("a.csv", "\n".join([f"kind{separator}x", *rows]))
    return [row["x"] for row in items(path, metric="gower", **options)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1234.5", "-2", "1e3"], [1234.5, -2, 1000]),
        (["1234,5", "1,234"], [1234.5, 1.234]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\u00a0234,5", "−２"], [1234.5, -2]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["12 kg", "3,5 kg"], [12, 3.5]),
        (["1", "", "n/a", "?", "NaN"], [1, None, None, None, None]),
        (["NA", "null", "", "x", "y", "1"], ["NA", "null", None, "x", "y", "1"]),
        (["007", "120"], ["007", "120"]),
        (["12 kg", "3 lb"], ["12 kg", "3 lb"]),
        (["10.0.0.1", "1_000"], ["10.0.0.1", "1_000"]),
        (["22.01.2024", "3 Feb 2024", "n/a"], ["2024-01-22", "2024-02-03", None]),
    ],
)
@pytest.mark.parametrize("block", [1, 1000])
def test_a_column_is_read_by_all_its_cells(write, items, monkeypatch, cells, expected, block):
    monkeypatch.setattr(source, "BLOCK", block)
    assert column(write, items, cells) == expected


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["1", "1,234"], ",", r"line 3: '1,234' .* could be 1234 \(--decimal \.\) or 1\.234"),
        (["1", "1.234"], ";", r"line 3: '1\.234' .* could be 1\.234"),
        (["1.5", "2,5", "1.234"], ";", r"line 4: '1\.234' .* could be"),
        (["1", "2", "about 3"], ",", "line 4: 'about 3' in the column 'x' is not a.*--as-text"),
        (["1", "2", "inf"], ",", "line 4: 'inf'"),
        (["01/02/2024"], ",", "line 2: .*--date-format"),
    ],
)
def test_an_unclear_cell_gets_a_message(write, items, cells, separator, message):
    with pytest.raises(InputError, match=message):
        column(write, items, cells, separator)


def test_options_settle_what_is_unclear(write, items):
    assert column(write, items, ["1,234"], decimal=",") == [1.234]
    assert column(write, items, ["1,234"], decimal=".") == [1234]
    assert column(write, items, ["1", "2", "5+"], as_text=("x",)) == ["1", "2", "5+"]
    assert column(write, items, ["01", "12"], as_number=("x",)) == [1, 12]
    assert column(write, items, ["01/02/2024"], date_format=("%m/%d/%Y",)) == ["2024-01-02"]


def test_other_columns_show_the_decimal_mark(write, items):
    assert items(write("a.csv", "x;y\n1.234;2,5\n"), metric="euclidean") == [(1234, 2.5)]


def test_text_is_refused_for_vectors(write, items):
    with pytest.raises(InputError, match=r"line 2: 'T' in the column 'class'.*--ignore class"):
        items(write("a.csv", "x,class\n1,T\n"), metric="euclidean")


def test_a_row_of_totals_is_refused_but_a_firm_of_that_name_is_not(write, items):
    table = "firm,sales\nShell,2\nEni,3\nTotal,"
    assert len(items(write("a.csv", table + "4"), metric="gower")) == 3
    with pytest.raises(InputError, match="line 4: this row totals the others"):
        items(write("a.csv", table + "5"), metric="gower")


def test_several_columns_are_joined_for_text_and_a_row_for_the_rest(write, items):
    path = write("a.csv", "first,last,age\nAda,,36\n,,1\nAlan,Turing,41\n")
    assert items(path, "first", "last") == items(path, ignore=("AGE",)) == ["Ada", "Alan Turing"]
    assert items(path, "first", "last", metric="hamming") == [("Ada", None), ("Alan", "Turing")]
    rows = items(path, "first", "age", metric="custom", as_number=("age",))
    assert (rows[0]["first"], rows[0]["age"]) == ("Ada", 36)
    with pytest.raises(InputError, match="--column; the columns are first, last, age"):
        items(path)


def test_zero_is_an_item(write, items):
    assert items(write("a.csv", "x\n0\n\n1\n"), metric="custom", as_number=("x",)) == [0, 1]
    assert items(write("a.jsonl", '{"x": 0}\n{"x": 1.5}\n'), metric="custom") == [0, 1.5]


def test_json_records_have_the_fields_of_all(write, items, monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 1)
    path = write("a.jsonl", '{"b": 1, "meta": {"id": 1}}\n{"a": {"x": true}, "b": "2"}\n')
    rows = items(path, metric="gower", ignore=("meta",))
    assert (rows[0].columns, rows) == (("a.x", "b"), [(None, 1), ("true", 2)])


@pytest.mark.parametrize(("cell", "count"), [("12", 12), ("12.0", 12), ("1,200", 1200), (3.0, 3)])
def test_weights(cell, count):
    assert numbers.weight(cell, None) == count


@pytest.mark.parametrize("cell", ["", "0", "-1", "1.5", "2.500", "1,000", "many", "5%"])
def test_what_is_no_weight(cell):
    with pytest.raises(ValueError, match=r"whole number|could be"):
        numbers.weight(cell, None)


def test_a_row_of_totals_is_no_weighted_item(write, items):
    table = "firm,n\nShell,2\nEni,3\nTotal,"
    assert len(items(write("a.csv", table + "4"), weight_column="n")) == 3
    with pytest.raises(InputError, match="line 4: this row totals the others"):
        items(write("a.csv", table + "5"), weight_column="n")


def test_accountants_negatives_and_error_cells(write, items):
    cells = ["(7.25)", "($1,200.50)", "3.5-", "#DIV/0!", "2"]
    assert column(write, items, cells) == [-7.25, -1200.5, -3.5, None, 2]
    with pytest.raises(InputError, match="'2-' in the column 'x' is not a number"):
        column(write, items, ["1", "2-"])


def test_a_missing_date_leaves_the_others_dates(write, items):
    assert column(write, items, ["2024-01-02", "n/a", "3 Feb 2024"]) == [
        "2024-01-02",
        None,
        "2024-02-03",
    ]
    with pytest.raises(InputError, match="does not fit --date-format %m/%d/%Y"):
        column(write, items, ["13/01/2024"], date_format=("%m/%d/%Y",))


def test_stored_decimals_are_never_thousands(items):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = {"x": [Decimal("1.250")], "y": ["1,5"], "n": [Decimal("2.000")], "v": [[Decimal(1)]]}
    parquet.write_table(arrow.table(table), "a.parquet")
    assert items("a.parquet", "x", "y", metric="gower", weight_column="n") == [(1.25, 1.5)]
    assert items("a.parquet", "x") == ["1.250"]
    assert type(items("a.parquet", "x", metric="custom")[0]) is float
    assert type(items("a.parquet", "v", metric="euclidean")[0][0]) is float


def test_parquet_fields_nest_as_in_json(items):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    table = {"k": arrow.array([0.1, 2], arrow.float32()), "s": [{"x": 1, "id": "a"}, None]}
    parquet.write_table(arrow.table(table), "a.parquet")
    assert items("a.parquet", metric="gower", ignore=("s.id",)) == [(0.1, 1), (2, None)]
    parquet.write_table(arrow.table(table).slice(1), "a.parquet")
    assert items("a.parquet", "s.x") == []
    parquet.write_table(arrow.table(table).slice(0, 0), "a.parquet")
    with pytest.raises(InputError, match="the columns are k, s"):
        items("a.parquet", "z")
    parquet.write_table(arrow.table({"d": arrow.array([3_000_000], arrow.date32())}), "a.parquet")
    assert items("a.parquet") == ["10183-09-21"]


@pytest.mark.parametrize(
    "cell",
    [
        "Mar 3 2024",
        "March 3rd, 2024",
        "03-Mar-24",
        "3/MAR/2024",
        "03Mar2024",
        "2024-Mar-03",
        "2024/3/3",
        "Sunday, 3 March 2024",
        "3.3.2024 0:00",
    ],
)
def test_a_date_that_can_be_read_in_one_way(write, items, cell):
    assert column(write, items, [cell, "25-Dec-69"]) == ["2024-03-03", "1969-12-25"]


def test_one_date_settles_the_order_of_day_and_month_for_its_column(write, items):
    assert column(write, items, ["01/02/2024", "25/12/2024"]) == ["2024-02-01", "2024-12-25"]
    assert column(write, items, ["01/02/2024", "12/25/2024"]) == ["2024-01-02", "2024-12-25"]
    with pytest.raises(InputError, match="--date-format"):
        column(write, items, ["25/12/2024", "12/25/2024"])
    with pytest.raises(InputError, match="another order"):
        column(write, items, ["12.25.2024"])


def test_a_zone_is_never_taken_from_this_machine(write, items):
    assert column(write, items, ["3 Mar 2024 9:00 +0100"]) == ["2024-03-03T09:00:00+01:00"]
    with pytest.raises(InputError, match="no date that can be read"):
        column(write, items, ["3 Mar 2024 9:00 CST"])
