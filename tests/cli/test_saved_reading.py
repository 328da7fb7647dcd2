"""A model reads new rows as it read the first."""

import shutil
from datetime import date
from pathlib import Path

import pytest

import metricclust as mc

PEOPLE = "id,first,last\n1,Ada,Quill\n2,Ada,Quill\n3,Omar,Finch\n"
OWN = ["0", "0", "1"]


@pytest.fixture
def people(run, write):
    run("cluster -c first -c last -m normalized-edit --save m", write("a.csv", PEOPLE))


@pytest.mark.parametrize("options", ["", "-c LAST -c first", "--ignore id"])
def test_it_knows_its_columns_and_their_order(run, people, options):
    assert run(f"predict m a.csv {options}").column("cluster") == OWN
    assert "0 new" in run(f"update m a.csv {options}").out
    assert run("predict m a.csv").column("cluster") == OWN


@pytest.mark.parametrize(
    "content",
    [
        "Export\n\nlast;first\nQuill;Ada\n",
        '{"last": "Quill", "first": "Ada"}\n',
        "Ada Quill\n",
    ],
)
def test_it_finds_them_in_any_file_or_pipe(run, write, people, content):
    assert run("predict m -", stdin=content.encode()).column("cluster") == ["0"]
    path = write("b.txt", content.encode("utf-16"))
    assert run("predict m --encoding utf-16", path).column("cluster") == ["0"]


@pytest.mark.parametrize("options", ["-c id", "-c first", "-c first -c id", "--ignore last"])
def test_other_columns_of_the_same_table_are_refused(run, people, options):
    assert "the columns to compare are first, last" in run(f"predict m a.csv {options}").error


def test_another_table_may_call_its_column_otherwise(run, write, people):
    write("b.csv", "n,person\n1,Omar Finch\n")
    assert run("predict m b.csv -c person").column("cluster") == ["1"]
    assert "no column 'first'" in run("predict m b.csv").error
    assert "no column 'last'" in run("predict m", write("c.csv", "first\nAda\n")).err


def test_it_knows_where_events_start(run, write):
    write("a.log", "BEGIN job\ncopied the files\n" * 2)
    run("cluster a.log -m log --record-start BEGIN --save m")
    assert run("predict m a.log").column("cluster") == ["0"] * 4
    assert run("predict m a.log --record-start BEGIN").status == 0
    assert "start at 'BEGIN'" in run("update m a.log --record-start copied").error


def test_it_knows_its_units(run, write):
    run("cluster -m gower --save m", write("a.csv", "mass,n\n1 kg,1\n2 kg,1\n900 kg,1\n"))
    assert (
        run("predict m", write("b.csv", "mass,n\n900 kg,1\n900,1\n")).column("cluster") == ["1"] * 2
    )
    assert "line 2: '900 g'" in run("predict m", write("b.csv", "mass,n\n900 g,1\n")).error
    assert "are in kg" in run("update m b.csv").error
    assert "have no unit" in run("predict m", write("b.csv", "mass,n\n1 kg,1%\n")).error
    assert "are in g" in run("match a.csv -m gower", write("b.csv", "mass,n\n900 g,1\n")).error


def test_it_knows_its_types(run, write):
    run("cluster -m gower --as-text port --save m", write("a.csv", "port,n\n80,1\n80,1\n81,1\n"))
    assert run("predict m a.csv").column("cluster") == OWN
    assert "is read as text" in run("predict m a.csv --as-number port").error
    assert "is read as number" in run("predict m a.csv --as-text n").error


def test_it_knows_its_dates_and_decimal_mark_where_a_file_leaves_them_open(run, write):
    write("a.csv", "day;x\n01/02/2024;1.250\n01/02/2024;1.250\n25/12/2024;0,5\n")
    for options in ("", "--date-format %d/%m/%Y"):
        run(f"cluster a.csv -m gower --height 0 --save m {options}")
        assert run("predict m", write("b.csv", "day;x\n01/02/2024;1.250\n")).column("cluster") == [
            "0"
        ]
    write("b.csv", "day,x\n02/01/2024,1250.0\n")
    assert run("predict m b.csv --date-format %m/%d/%Y").column("cluster") == ["0"]
    assert "could be" in run("predict m", write("b.csv", "day,x\n2024-02-01,1.250\n")).error


def test_it_knows_its_weights_and_that_there_was_no_header(run, write):
    write("a.csv", "kiln,5\nzebra,1\n")
    run("cluster a.csv --no-header -c column_1 --weight-column column_2 --save m")
    assert "Added 6 rows" in run("update m a.csv").out
    assert "Added 1 row" in run("update m", write("b.txt", "kiln\n")).out
    assert run("predict m", write("b.csv", "kiln,none\n")).column("cluster") == ["0"]


def test_it_knows_the_numbers_of_your_function(run, write, module):
    module("mine", "def gap(a, b): return abs(a - b)")
    run("cluster -m mine:gap --height 1 --save m", write("a.jsonl", '{"x": 1}\n{"x": 2}\n{"x": 9}'))
    assert run("predict m -m mine:gap", write("b.csv", "n,x\n1,8.5\n")).column("cluster") == ["1"]


def test_it_notices_another_function_and_runs_none_by_itself(run, write, module):
    module("mine", "def gap(a, b): return abs(len(a) - len(b))\nodd = lambda a, b: 9 * (a != b)")
    module("other", "def gap(a, b): return 0")
    run("cluster -m mine:gap --height 1 --save m", write("a.txt", "ox\nyak\n"))
    for options in ("", "-m mine:odd", "-m other:gap", "-m edit"):
        assert (
            "pass that one again with --metric mine:gap" in run(f"update m a.txt {options}").error
        )
    assert run("update m a.txt -m mine.py:gap").status == 0


@pytest.mark.parametrize("target", ["--save mine.py", "-o helper.py", "--report ./mine.py"])
def test_the_code_of_a_metric_is_never_written_over(run, write, module, target):
    module("helper", "def gap(a, b): return abs(len(a) - len(b))")
    module("mine", "from helper import gap")
    assert "is also an input" in run(f"cluster -m mine:gap {target}", write("a.txt", "ox\n")).error


def test_a_model_of_format_1_learns_how_its_next_files_are_read(run, write):
    shutil.copy(Path(__file__).parents[1] / "models" / "format-1-edit.model", "m")
    (known,) = mc.load("m").clusters.representatives_of([0])
    write("a.csv", f"id,name\n1,{known}\n")
    assert "several columns" in run("predict m a.csv").error
    assert "0 new" in run("update m a.csv -c name").out
    assert run("predict m a.csv").column("cluster") == ["0"]


@pytest.mark.parametrize("first", ["all is well", '[INFO] got {"message": 1}'])
def test_a_line_that_ends_in_its_column_is_no_header(run, write, first):
    run("cluster -m log -c message --save m", write("a.csv", "id,message\n1,all is well\n"))
    write("b.log", f"{first}\nall is well\nbad frame, message\nall is well\nall is well\n")
    assert len(run("predict m b.log").rows) == 5


def test_each_file_is_weighted_if_it_has_the_column(run, write):
    write("a.csv", "k;n\nox;1.200\n")
    write("b.csv", "k\nox\n")
    run("cluster a.csv -c k --weight-column n --decimal , --save m")
    run("update m b.csv a.csv b.csv")
    assert mc.load("m").sizes.tolist() == [2402]


def test_a_model_without_a_record_start_takes_none(run, write):
    run("cluster -m log --save m", write("a.log", "BEGIN job\ncopied the files\n"))
    assert "made without --record-start" in run("predict m a.log --record-start BEGIN").error


@pytest.mark.parametrize("form", ["%Y%m%d", "%Y-%d-%m"])
def test_a_date_format_comes_before_any_guess(write, form):
    days = [date(2023, 12, 31), date(2024, 1, 2)]
    path = write("a.csv", "k,d\n" + "".join(f"a,{day:{form}}\n" for day in days))
    result = mc.cluster(mc.read(path, date_format=form), "gower", height=0)
    assert sorted(row["d"] for row in result.representatives) == list(map(str, days))


def test_it_notices_another_partial_function(run, write, module):
    code = "from functools import partial\ndef d(k, a, b): return k * (a != b)\n"
    module("parts", code + "one, two = partial(d, 1), partial(d, 2)")
    run("cluster -m parts:one --height 1 --save m", write("a.txt", "a\nb\n"))
    assert run("predict m a.txt -m parts:one").column("cluster") == ["0", "0"]
    assert "pass that one again" in run("predict m a.txt -m parts:two").error
