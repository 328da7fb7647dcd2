import csv
import gzip
from pathlib import Path

import pytest

import metricclust as mc
from datasets import logs, names
from metricclust.io import source
from tests.shell import held_by

WORDS = "kiln\nkilt\n\n kiln \nzebra\n"


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_every_row_comes_back_with_its_result(run, write):
    assert run("cluster -m edit --height 1 -o -", write("a.txt", WORDS)).out.splitlines() == [
        "line,item,cluster,size,representative,distance,pattern",
        "1,kiln,0,3,kiln,0,kil<*>",
        "2,kilt,0,3,kiln,1,kil<*>",
        "3,,,,,,",
        "4, kiln ,0,3,kiln,0,kil<*>",
        "5,zebra,1,1,zebra,0,zebra",
    ]


def test_the_summary_counts_rows_items_and_empty_keys(run, write):
    out = run("cluster -m edit --height 1", write("a.txt", WORDS)).out
    assert "5 rows, 3 distinct, in 2 clusters" in out
    assert "1 row with an empty key" in out


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("-m edit --height 2", {"metric": "edit", "height": 2}),
        ("-m dns --min-size 3", {"metric": "dns", "min_size": 3}),
        ("-k 7 --radius 0.1", {"n_clusters": 7, "radius": 0.1}),
        ("--radius auto --max-leaders 50", {"radius": "auto", "max_leaders": 50}),
        (
            "--radius 0.1 --order input --unweighted",
            {"radius": 0.1, "order": "input", "weighted": False},
        ),
    ],
)
def test_labels_are_those_of_the_library(run, write, monkeypatch, options, arguments):
    monkeypatch.setattr(source, "BLOCK", 500)
    items = list(names.generate(400, 1))
    found = run(f"cluster {options} -o -", write("a.txt", "\n".join(items)))
    result = mc.cluster(items, **arguments)
    assert list(map(int, found.column("cluster"))) == result.labels.tolist()
    distances = [float(cell or "nan") for cell in found.column("distance")]
    assert distances == pytest.approx(result.distances, rel=1e-5, nan_ok=True)


def test_a_log_larger_than_max_memory_gets_the_labels_of_the_library(run, write, monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 50_000)
    events = list(logs.generate(12_000, traces=True))
    assert Path(write("a.log", "\n".join(events))).stat().st_size > 2**20
    found = run("cluster a.log -m log --max-memory 1MB -o -")
    labels = mc.cluster(events, "log").labels
    by_line = [str(label) for label, e in zip(labels, events, strict=True) for _ in e.split("\n")]
    assert found.column("cluster") == by_line
    assert not any("\n" in name for name in found.column("representative"))


def test_too_many_distinct_items_are_refused(run, write):
    write("a.txt", "\n".join(map(str, range(5000))))
    assert "need more than --max-memory" in run("cluster a.txt --max-memory 100kB").error


def test_options_of_the_log_metric(run, write):
    write("a.log", "> red up\nmore\n> blue up\n")
    assert run("cluster a.log -m log -o -").column("cluster").count("0") == 1
    options = "cluster a.log -m log -o - --record-start > --mask red|blue"
    assert run(options).column("cluster") == ["0", "0", "0"]


def test_blank_lines_between_events_have_no_cluster(run, write):
    write("a.log", "\n> up\n\n  more\n\n \n> up\n\n  more\n")
    found = run("cluster a.log -m log --record-start > -o -").column("cluster")
    assert found == ["", "0", "0", "0", "", "", "0", "0", "0"]


def test_weights_count_as_rows(run, write):
    write("a.csv", "name,n\nkiln,1\nkilt,5\n,none\n")
    found = run("cluster a.csv --weight-column N -m edit --height 1 -o -")
    assert found.column("size") == ["6", "6", ""]
    assert found.column("representative") == ["kilt", "kilt", ""]
    write("a.csv", "name,n\nkiln,1\nkilt,0\n")
    assert "line 3: '0' in the column 'n'" in run("cluster a.csv --weight-column n").error


def test_column_weights(run, write):
    write("a.csv", "Kind,x\na,1\nb,1\na,9\n")
    command = "cluster a.csv -m gower -o - --column-weight"
    assert run(command, "kind=0").column("cluster") == ["0", "0", "1"]
    assert run(command, "x=0").column("cluster") == ["0", "1", "0"]
    assert "the columns are Kind, x" in run(command, "y=2").error


def test_several_files_share_one_header(run, write):
    write("a.csv", "Name,Cluster,line\nkiln,old,9\n")
    write("b.tsv.gz", gzip.compress(b"city\tname\nRome\tkiln\n"))
    first, second = run("cluster a.csv -c name b.tsv.gz -o -").rows
    assert " ".join(list(first)[:7]) == "file line Name input_Cluster input_line city cluster"
    assert list(first.values())[:7] == ["a.csv", "2", "kiln", "old", "9", "", "0"]
    assert list(second.values())[:7] == ["b.tsv.gz", "2", "kiln", "", "", "Rome", "0"]


def test_standard_input(run):
    assert run("cluster - -o -", stdin=gzip.compress(b"a\na\n")).column("size") == ["2", "2"]
    assert run("cluster -c q -o -", stdin=b'{"q": "a"}\n').column("q") == ["a"]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.jsonl"])
@pytest.mark.parametrize("metric", ["edit", "gower", "log"])
def test_an_empty_file_has_no_clusters(run, write, name, metric):
    done = run(f"cluster -m {metric} -o o.csv --clusters c.csv --report r.html", write(name, ""))
    assert (done.status, table("o.csv"), table("c.csv")) == (0, [], [])


def test_the_other_results(run, write):
    write("a.csv", "name,client,at\nkiln,x,2024-01-02\nkilt,x,2024-01-03\nzebra,y,2024-01-01\n")
    out = run(
        "cluster a.csv -c name -m edit --height 1 --show client --time-column at --sort first-seen",
        *["--clusters", "c.csv", "--tree", "t.nwk", "--report", "r.html", "--save", "m"],
    ).out
    assert "client: x" in out
    clusters = [(row["size"], row["top_client"]) for row in table("c.csv")]
    assert clusters == [("1", "y (1)"), ("2", "x (2)")]
    assert "kiln:1" in Path("t.nwk").read_text()
    assert "zebra" in held_by("r.html")["members"]["text"]
    assert mc.load("m").predict(["kilo", "other"]).tolist() == [0, -2]


def test_rare_and_domains(run, write):
    write("a.txt", "www.loompa-shop.com\n" * 200 + "www.looma-shop.com\n")
    assert "Rare variants" in run("cluster a.txt -m dns --rare").out
    assert "By registered domain" in run("cluster a.txt -m dns --domains").out


def test_control_codes_never_reach_the_summary_or_a_message(run, write):
    write("a.csv", "\x1b[2Jname,n\n\x1b]0;x\x07,1\n")
    assert "\x1b" not in run("cluster a.csv --ignore n").out + run("cluster a.csv -m edit").error


def test_an_item_that_the_metric_refuses_is_known_by_its_line(run, write):
    write("a.csv", "x,y\n1,2\n1,2\n3,\n")
    assert "a.csv, line 4: (3, None)" in run("cluster a.csv -m euclidean --height 1").error


@pytest.fixture
def mine(write, module):
    module(
        "mine",
        "def gap(a, b): return abs(len(a) - len(b))\n"
        "def squared(a, b): return gap(a, b) ** 2\n"
        "def broken(a, b): return a / b\n",
    )
    return write("a.txt", "".join("x" * n + "\n" for n in (1, 2, 3, 9)))


def test_your_own_metric(run, mine):
    for spec in ("mine:gap", "mine.py:gap --triangle"):
        done = run(f"cluster a.txt --height 2 -o - --save m --metric {spec}")
        assert done.column("cluster") == ["0", "0", "0", "1"]
    assert mc.load("m", lambda a, b: 0).n_clusters == 2
    assert run("predict m - -m mine:gap", stdin=b"yyyyyyyy\n").column("cluster") == ["1"]
    assert "--metric" in run("predict m a.txt").error
    assert "has no attribute 'gone'" in run("cluster a.txt -m mine:gone").error
    assert "TypeError" in run("cluster a.txt -m mine:broken").error


def test_check(run, mine):
    assert run("check a.txt -m mine:gap").status == 0
    found = run("check a.txt -m mine:squared")
    assert (found.status, "triangle" in found.out.lower()) == (1, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("missing.txt", "missing.txt: No such file"),
        ("-m levenstein", "choose from edit"),
        ("--height -1", "not a number from 0 up"),
        ("--height nan", "not a number from 0 up"),
        ("--height 1 -k 2", "not both"),
        ("-k 9", "no cut has 9 clusters"),
        ("--max-memory lots", "not a size"),
        ("--encoding klingon", "no text encoding"),
        ("--record-start (", "not a regular expression"),
        ("--mask x", "--mask needs the metric log"),
        ("--sort severity", "needs the metric log"),
        ("--sort first-seen", "--time-column"),
        ("--domains", "needs the metric dns"),
        ("--triangle", "module:function"),
        ("-c name", "no column 'name'"),
        ("- -", "only once"),
    ],
)
def test_mistakes(run, write, options, message):
    assert message in run(f"cluster {options}", write("a.txt", WORDS)).error
