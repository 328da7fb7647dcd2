import gzip
import io
import json

import numpy as np
import pytest

import metricclust as mc

POINTS = np.array([[0, 0], [9, 9], [0, 1], [9, 9], [9, 8]], np.float32)
LABELS = ["1", "0", "1", "0", "0"]
CLUSTER = "cluster --metric euclidean --height 2 --output -"


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.npy", saved(POINTS)),
        ("in.dat", saved(POINTS.astype(">i2"))),
        ("in.npy.gz", gzip.compress(saved(np.asfortranarray(POINTS)), mtime=0)),
        ("in.npy", saved(POINTS.astype(np.float16).reshape(5, 1, 2))),
    ],
)
def test_each_row_is_an_item(run, write, name, content):
    for done in (run(CLUSTER, write(name, content)), run(CLUSTER, "-", stdin=content)):
        assert (done.column("line"), done.column("cluster")) == (list("12345"), LABELS)


def test_one_array_in_an_npz(run):
    np.savez_compressed("in.npz", POINTS)
    assert run(CLUSTER, "in.npz").column("cluster") == LABELS


def test_a_model_labels_more_rows(run, write):
    assert run(CLUSTER, write("in.npy", saved(POINTS)), "--save", "m").status == 0
    done = run("predict m - --output-format jsonl", stdin=saved([[9.0, 8.5], [50.0, 50.0]]))
    assert [json.loads(line)["cluster"] for line in done.out.splitlines()] == [0, -2]
    assert run("update m in.npy").status == 0
    assert mc.load("m").sizes.tolist() == [6, 4]


def test_lists_and_records_have_columns(run, write):
    names = write("names.npy", saved(np.array(["kiln", "zebra", "kilt"])))
    done = run("cluster --metric edit --height 1 --output -", names)
    assert (done.column("item")[1], done.column("cluster")) == ("zebra", ["0", "1", "0"])
    table = write("table.npy", saved(np.rec.fromarrays(POINTS.T + np.float32(0.1), names="x,y")))
    assert (run(CLUSTER, table).column("x")[0], run(CLUSTER, table).column("cluster")) == (
        "0.1",
        LABELS,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(POINTS)[:-1], "cut short"),
        (saved(POINTS)[:30], "cannot read it"),
        (saved(POINTS) * 2, "more follows"),
        (b"1,2\n3,4\n", "not written by numpy.save"),
        (saved(np.array([{}, {}])), "Python objects"),
        (saved(3.0), "shape ()"),
        (saved([[1, 2], [3, 4], [np.nan, 1]]), "in.npy, line 3"),
    ],
)
def test_bad_files_are_refused(run, write, content, message):
    assert message in run(CLUSTER, write("in.npy", content)).error


def test_a_metric_of_text_refuses_vectors(run, write):
    assert "holds vectors" in run("cluster -m edit", write("in.npy", saved(POINTS))).error
