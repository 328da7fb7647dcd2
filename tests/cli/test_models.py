"""`predict` and `update`."""

import tracemalloc
from pathlib import Path

import pytest

import metricclust as mc
from datasets import logs, names
from metricclust import clustering
from metricclust.io import source


@pytest.fixture
def model():
    mc.cluster(["kiln", "kiln", "kilt", "zebra"], "edit", height=1).save("m")


def test_predict(run, write, model):
    write("b.txt", "kilt\nkilo\n\nother\n")
    assert run("predict m b.txt").out.splitlines()[1:] == [
        "1,kilt,0,3,kiln,1,kil<*>",
        "2,kilo,0,3,kiln,1,kil<*>",
        "3,,,,,,",
        "4,other,-2,,,,",
    ]
    assert run("predict m --novel b.txt").column("item") == ["other"]
    assert "is also an input" in run("predict m b.txt -o m").error
    assert "no metricclust model" in run("predict b.txt m").error


def test_training_data_gets_its_own_rows_back(run, write):
    write("a.log", "\n".join(logs.generate(300, traces=True)))
    assert run("cluster a.log -m log --save m -o -").rows == run("predict m a.log").rows


def test_new_records_are_read_as_the_model_s_were(run, write):
    write("a.csv", "id,zip,x\n1,01067,1\n2,10115,50\n3,10115,51\n")
    run("cluster a.csv -m gower --ignore id --save m")
    write("b.csv", "X;other;ZIP\n50,5;y;10115\n")
    assert run("predict m b.csv").column("cluster") == ["0"]
    assert "no column 'zip'" in run("predict m", write("c.csv", "x,y\n1,2\n")).error


def test_a_model_from_python_takes_a_file(run, write):
    mc.cluster([{"on": True, "x": 1}] * 2 + [{"on": False, "x": 9}], "gower").save("m")
    write("b.csv", "on,x\nFALSE,9\nTrue,1\n")
    assert run("predict m b.csv").column("cluster") == ["1", "0"]


def test_update_says_what_changed(run, write):
    mc.cluster(["aaaa", "aabb", "zebra"], "edit", height=1.5).save("m")
    done = run("update m -o o.csv --report r.html", write("b.txt", "aaab\n" * 9 + "\nother\n"))
    assert "Added 10 rows. Left out 1 empty row. The model has 13 rows in 3 clusters" in done.out
    assert "1 new, 1 merged, 0 split" in done.out
    assert "other" in done.out.partition("New")[2]
    assert mc.load("m").sizes.tolist() == [11, 1, 1]
    assert len(Path("o.csv").read_text().splitlines()) == 12


def test_an_update_in_parts_equals_one_at_once(run, write, monkeypatch):
    items = list(names.generate(600, 2))
    old = mc.cluster(items[:200], "edit", height=2)
    old.save("m")
    monkeypatch.setattr(source, "BLOCK", 2000)
    monkeypatch.setattr(clustering, "PART", 1)
    monkeypatch.setattr(clustering, "_PART_PER_LEADER", 0)
    out = run("update m", write("b.txt", "\n".join(items[200:]))).out
    whole = old.update(items[200:])
    pairs = set(zip(mc.load("m").predict(items), whole.predict(items), strict=True))
    assert len(pairs) == whole.n_clusters == mc.load("m").n_clusters
    new, merged, split = whole.changes.new, whole.changes.merged, whole.changes.split
    assert f"{len(new)} new, {len(merged)} merged, {len(split)} split" in out


def test_update_holds_no_rows(run, write, monkeypatch):
    monkeypatch.setattr(source, "BLOCK", 20_000)
    day = "\n".join(logs.generate(1000)) + "\n"
    run("cluster -m log --save m", write("a.log", day))
    peaks = []
    for days in (1, 2, 24):
        write("a.log", day * days)
        tracemalloc.start()
        assert run("update m a.log").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 8 * len(day)  # The rows are 22 days more.


def test_a_failed_update_leaves_the_model(run, write, model):
    before = Path("m").read_bytes()
    assert "truncated" in run("update m", write("a.txt", "kilo\n"), write("b", b"\x1f\x8b")).error
    assert "No such file" in run("update none a.txt").error
    assert Path("m").read_bytes() == before


@pytest.mark.parametrize("option", ["--date-format %d/%m/%Y", "--as-text day"])
def test_new_dates_are_read_as_the_models_were(run, write, option):
    write("a.csv", "x,day\n1,13/01/2024\n5,14/03/2024\n3,n/a\n")
    trained = run(f"cluster a.csv -m gower --height 0 --save m -o - {option}").rows
    assert run(f"predict m a.csv {option}").rows == trained
    assert "0 new" in run(f"update m a.csv {option}").out
