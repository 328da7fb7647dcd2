import json
import re
from datetime import datetime

import pytest

import metricclust as mc

ROWS = [
    {"when": f"2024-03-01 12:0{n}:00", "host": host, "status": status, "name": f"item{n}"}
    for n, (host, status) in enumerate(
        [("web1", 200), ("web2", 500), ("db1", 200), ("web1", 404), ("", 500), ("db1", 500)]
    )
]
LOG = """\
2024-03-01 23:58:00 INFO Served user=ann
2024-03-01 23:59:00 WARNING Slow user=bob
2024-03-02 00:01:00 ERROR Failed user=ann
java.io.IOException: Broken pipe
\tat a.B.c(B.java:1)

2024-03-02 00:02:00 INFO Served user=bob
"""


@pytest.fixture(params=["csv", "jsonl", "parquet"])
def table(request, write):
    name = f"t.{request.param}"
    if request.param == "parquet":
        arrow = pytest.importorskip("pyarrow")
        pytest.importorskip("pyarrow.parquet").write_table(arrow.Table.from_pylist(ROWS), name)
        return name
    lines = [",".join(ROWS[0]), *(",".join(map(str, row.values())) for row in ROWS)]
    return write(name, "\n".join(lines if request.param == "csv" else map(json.dumps, ROWS)))


@pytest.mark.parametrize(
    ("choice", "numbers"),
    [
        ("--where status=500", "145"),
        ("--where Status!=500 --where status!=404", "02"),
        ("--where host=web2 --where host=db1", "125"),
        ("--where host~^web --where status!~^2", "13"),
        ("--where host=", "4"),
        ("--time-column when --since 12:02 --until 2024-03-01T12:05", "234"),
    ],
)
def test_only_the_chosen_rows_are_clustered_and_written(run, table, choice, numbers):
    done = run(f"cluster {table} -c name -m edit --height 1 -o - {choice}")
    assert done.column("name") == [f"item{n}" for n in numbers]
    assert done.column("line") == [str(int(n) + 1 + (table == "t.csv")) for n in numbers]
    assert done.column("size") == [str(len(numbers))] * len(numbers)
    assert f": {6 - len(numbers)} of 6 rows" in done.err


@pytest.mark.parametrize(
    ("choice", "lines"),
    [
        ("--where user=ann", "1345"),
        ("--where level=warning --where level=Error", "2345"),
        ("--where item~Broken", "345"),
        ("--where message~^Served", "17"),
        ("--since 00:00", "3457"),
        ("--since 23:59 --until 00:02", "2345"),
    ],
)
def test_an_event_is_chosen_whole(run, write, choice, lines):
    write("a.log", LOG)
    assert run(f"cluster a.log -m log -o - --save m {choice}").column("line") == list(lines)
    assert run(f"predict m - {choice}", stdin=LOG.encode()).column("line") == list(lines)


def test_every_command_chooses_and_says_what_it_left_out(run, write):
    write("a.log", LOG)
    said = "Left out by --where: 2 of 4 events"
    done = run("cluster a.log -m log --save m --where user=ann")
    assert done.out.startswith("2 events") and said in done.out
    for command in ("update m a.log", "match a.log a.log -m log", "diff a.log a.log -m log"):
        assert said in run(f"{command} --where user=ann").out
    assert "of 2" in run("check a.log -m log --where user=ann").out


def test_a_model_tells_how_its_rows_were_chosen_but_leaves_no_new_row_out(run, write):
    run(f"cluster {write('a.log', LOG)} -m log --save m --where user=ann --until 00:02")
    done = run("predict m a.log")
    assert len(done.rows) == 7 and "chosen by --where user=ann" in done.err


def test_python_takes_dicts_expressions_and_dates(table):
    def chosen(**choice):
        result = mc.cluster(mc.read(table, columns="name", id="status", **choice), "edit", height=0)
        assert len(result.labels) == len(result.items) == len(result.names)
        return result.items

    assert chosen(where={"status": [404, 500], "host": re.compile("^web")}) == ["item1", "item3"]
    assert chosen(time_column="when", since=datetime(2024, 3, 1, 12, 5)) == ["item5"]


def test_rows_that_are_left_out_do_not_type_a_column(write):
    write("t.csv", "kind,size\n" + "a,1\na,2\na,100\n" + "b,large\nb,small\n" * 9)
    result = mc.cluster(mc.read("t.csv", columns="size", where="kind=a"), "gower", height=0.1)
    assert result.labels.tolist() == [0, 0, 1]


def test_a_log_without_years_takes_a_time_with_one(run, write):
    write("a.log", "Dec 31 23:00:00 web cron[1]: one\nJan  1 01:00:00 web cron[1]: two\n")
    assert run("cluster a.log -m log -o - --since 2025-01-01").column("line") == ["2"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.log -m log --where usr!=ann", "no column or field is called 'usr'"),
        ("t.csv -c a --where c=1", "has no column 'c'"),
        ("t.csv -c a --where b>=1", "--where is NAME=VALUE"),
        ("t.csv -c a --where b~(", "not a regular expression"),
        ("t.csv -c a --since 12:00", "needs times, and t.csv has none; name their column"),
        ("a.log -m log --since 01/02/2024", "--since is a time"),
        ("a.log -m log --since 00:02 --until 00:01", "is not before --until 00:01"),
    ],
)
def test_mistakes(run, write, words, message):
    write("a.log", LOG), write("t.csv", "a,b\nx,1\n")
    assert message in run(f"cluster {words}").error


def test_choosing_nothing_says_what_there_is(run, write):
    done = run(f"cluster {write('a.log', LOG)} -m log --since 2025-01-01 --where user=eve")
    assert "from 2024-03-01 23:58:00 to 2024-03-02 00:02:00" in done.err
    assert "user has values such as 'ann', 'bob'" in done.err
