"""`mc.read`: Python gives what the command line gives."""

import inspect
import io
import os
import pickle
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import metricclust as mc
from metricclust import clustering
from metricclust.io import source
from metricclust.io.options import Options

SAMPLES = Path(__file__).parents[1] / "datasets"
PLANS = "Plans 2024\nplan;spend\nfree;0,50\nfree;0,75\nteam;1.200,00\nteam;1.210,00\n"


def labels(done):
    return [int(cell or -1) for cell in done.column("cluster")]


@pytest.mark.parametrize(
    ("name", "metric"), [("sample.txt", "dns"), ("sample.log", "log"), ("sample.csv", "gower")]
)
def test_labels_rows_and_views_are_the_commands(run, name, metric):
    path = str(SAMPLES / name)
    result = mc.cluster(mc.read(path), metric)
    done = run(f"cluster -m {metric} -o -", path)
    assert result.labels.tolist() == labels(done)
    assert result.distances == pytest.approx(list(map(float, done.column("distance"))), rel=1e-5)
    result.write("rows.csv")
    assert Path("rows.csv").read_text("utf-8") == done.out
    frame = pd.read_csv(io.StringIO(done.out))
    assert result.to_frame()[["line", "cluster"]].equals(frame[["line", "cluster"]])
    summary, _ = run(f"cluster -m {metric} --top all", path).out.split("\n\nTo see a cluster's")
    assert summary == result.summary(top=None)
    assert np.array_equal(pickle.loads(pickle.dumps(result.cut())).labels, result.labels)


def test_a_table_as_people_save_it(write, caplog):
    assert mc.cluster(mc.read(write("a.csv", PLANS)), "gower").sizes.tolist() == [2, 2]
    assert "took line 2 as the header" in caplog.text


@pytest.mark.parametrize("part", [1, clustering.PART])
def test_predict_and_update(run, write, monkeypatch, part):
    monkeypatch.setattr(clustering, "PART", part)
    monkeypatch.setattr(clustering, "_PART_PER_LEADER", 0)
    monkeypatch.setattr(source, "BLOCK", 8)
    write("a.csv", "id,name\n1,kiln\n2,kiln\n3,zebra\n")
    write("b.csv", "name,id\nkilt,4\n,5\nother,6\nzebras,7\n")
    model = mc.cluster(mc.read("a.csv", columns="name"), "edit", height=1)
    model.save("m")
    found, distances = model.predict(mc.read("b.csv"), return_distance=True)
    assert found.tolist() == labels(run("predict m b.csv")) == [0, -1, -2, 1]
    assert np.array_equal(distances, [1, np.nan, np.inf, 1], equal_nan=True)
    grown = model.update(mc.read("b.csv"))
    assert grown.labels.tolist() == labels(run("update m b.csv -o -")) == [0, -1, 2, 1]
    assert (grown.changes.new, grown.distances[0]) == ((2,), 1)
    assert grown.summary().startswith("4 rows, 3 distinct")


def test_match_and_check(write):
    watched, rows = (
        mc.read(write("w.txt", "ledger.com\n")),
        mc.read(write("a.txt", "a.org\n\nlegder.com")),
    )
    assert mc.match(watched, rows, "dns").entries == [None, None, "ledger.com"]
    assert mc.match(["b.org"], rows, "edit", within=1).hits.tolist() == [0]
    assert mc.match(watched, ["legder.com"], "dns").reasons == ["typo or swap"]
    assert mc.check_metric("edit", rows).n_items == 2


def test_each_job_reads_the_files_as_they_then_are(write, monkeypatch):
    rows = mc.read([Path(write("a.txt", "a\n"))], write("b.txt", "b\n"))
    first = mc.cluster(rows, "edit", height=0)
    write("a.txt", "b\nb\n")
    monkeypatch.chdir(os.pardir)
    assert mc.cluster(rows, "edit", height=0).sizes.tolist() == [3]
    assert len(first.labels) == 2
    with pytest.raises(mc.InputError, match="replaced or cut"):
        first.to_frame()


def test_other_columns_are_named_when_reading(write):
    rows = mc.read(write("a.csv", "q,host\nkiln,x\n"), columns="q", show="host")
    assert mc.cluster(rows).table()["top_host"] == ["x (1)"]
    with pytest.raises(mc.InputError, match=r"in mc\.read"):
        mc.cluster(rows).table(show={"host": ["x"]})


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: mc.read("a.csv", decimal=";"), "decimal is one of"),
        (lambda: mc.read(7), "paths of files"),
        (lambda: mc.cluster(mc.read("a.csv"), "gower"), r"1250 \(decimal=','\)"),
        (lambda: mc.cluster(mc.read("a.csv", columns="x"), weights=[1]), "weight_column"),
        (lambda: mc.cluster(mc.read("a.csv", columns="x"), "edit").write("a.csv"), "also an input"),
        (lambda: mc.cluster(mc.read("a.csv", columns="x"), "edit").save("a.csv"), "also an input"),
        (lambda: mc.cluster(mc.read("a.csv", decimal="."), "euclidean"), "a.csv, line 2"),
    ],
)
def test_mistakes_are_told_in_pythons_words(write, job, message):
    write("a.csv", "x;y\n1.250;\n")
    with pytest.raises(mc.InputError, match=message):
        job()


def test_arrow_columns_and_tables_are_items():
    words = pa.chunked_array([["kiln", "kilt"], ["ox"]])
    assert mc.cluster(words, "edit", height=1).labels.tolist() == [0, 0, 1]
    assert mc.cluster(pa.table({"x": [1, 2, 90]}), "gower").patterns == ["x~1", "x=90"]


def test_its_signature_has_every_option_with_its_default():
    _, *named = inspect.signature(mc.read).parameters.values()
    assert {p.name: p.default for p in named} == {f.name: f.default for f in attrs.fields(Options)}
