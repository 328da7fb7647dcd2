from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import metricclust as mc
from tests.examples import edit, variants

WORDS = [*variants(150, stems=20), *["kiln"] * 4, "kilt", "kilt"]
POINTS = np.random.default_rng(0).integers(0, 6, (80, 2)).tolist()


@pytest.mark.parametrize(
    ("items", "metric", "within"),
    [
        (WORDS, "edit", 2),
        (WORDS, "edit", 0),
        (WORDS, "normalized-edit", 0.25),
        (WORDS, "jaccard", 0.6),
        (WORDS, mc.metric(edit, triangle=True), 1),
        (POINTS, "euclidean", 2**0.5),
        (POINTS, lambda a, b: abs(a[0] - b[0]), 1),
        ([], "edit", 1),
    ],
)
def test_the_pairs_are_those_of_trying_all(items, metric, within, monkeypatch):
    monkeypatch.setattr("metricclust.engine.search.pairs._BATCH", 5)
    distance = mc.metrics.resolve(metric)
    every = ((i, j, distance(items[i], items[j])) for i, j in combinations(range(len(items)), 2))
    found = mc.pairs(items, metric, within=within)
    listed = zip(found.left.tolist(), found.right.tolist(), found.distance.tolist(), strict=True)
    assert list(listed) == [pair for pair in every if pair[2] <= within]
    assert all(len(left) <= 5 for left, _, _ in found.batches())


def test_pairs_that_cannot_be_held_can_be_written(tmp_path):
    found = mc.pairs(["a"] * 99 + ["b"], "edit", 1, max_memory=1000)
    with pytest.raises(mc.MemoryBudgetError, match="write"):
        len(found)
    assert found.write(tmp_path / "p.parquet") == 4950
    table = pd.read_parquet(tmp_path / "p.parquet")
    assert table.iloc[-1].tolist() == ["a", "b", 1, 98, 99]


def test_the_command_names_rows_and_gives_their_lines(run, write):
    write("in.csv", "id,word\np,kiln\nq,\nr,=kiln\ns,kiln\nt,zebra\n")
    assert sorted(run("pairs in.csv -c word -m edit --within 1").out.splitlines()) == [
        "'=kiln,kiln,1,4,5",
        "kiln,'=kiln,1,2,4",
        "kiln,kiln,0,2,5",
        "left,right,distance,left_line,right_line",
    ]
    assert run("pairs in.csv --id id -m edit --within 1 -o p.tsv").out == "3 pairs within 1\n"
    assert run("cluster p.tsv -m precomputed --height 0 -o -").column("size") == ["2", "2", "1"]
    assert mc.pairs(mc.read("in.csv", id="id"), "edit", 0).right.tolist() == [3]
    assert "--within" in run("pairs in.csv -c word -m edit").error
    assert "also an input" in run("pairs in.csv -c word -o in.csv").error


def test_an_event_is_one_end_of_a_pair(run, write):
    event = "2025-01-01 10:00:0{0} ERROR job {0} failed\n\tat a.b.C.run(C.java:1)\n"
    write("a.log", event.format(1))
    write("b.log", event.format(2))
    (pair,) = run("pairs a.log b.log -m log").rows
    assert (pair["right"], pair["right_file"]) == (event.format(2).strip(), "b.log")
