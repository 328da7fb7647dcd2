from pathlib import Path

import pytest

import metricclust as mc
from tests.examples import variants

WORDS = variants(120, stems=15)


@pytest.mark.parametrize("min_size", [1, 3])
def test_each_height_has_the_labels_of_a_run_of_its_own(min_size):
    result = mc.cluster(WORDS, "edit", height=[3, 1, 2.5, 1], min_size=min_size)
    assert (list(result.labels_by_height), result.height) == ([1, 2.5, 3], 3)
    frame = result.to_frame()
    for height, labels in result.labels_by_height.items():
        alone = mc.cluster(WORDS, "edit", height=height, min_size=min_size).labels.tolist()
        assert labels.tolist() == frame[f"cluster_{height:g}"].tolist() == alone
    assert list(result.cut(2).labels_by_height) == [2]


def test_a_column_for_each_height(run, write):
    write("in.csv", "word,cluster_1\nkiln,a\n,b\nkilt,c\nkelp,d\nkiln,e\n")
    found = run("cluster in.csv -c word -m edit --height 2 --height 1 -o -")
    assert found.column("cluster_1") == ["0", "", "0", "1", "0"]
    assert found.column("cluster_2") == found.column("cluster") == ["0", "", "0", "0", "0"]
    assert found.column("input_cluster_1") == list("abcde")
    frame = mc.cluster(mc.read("in.csv", columns="word"), "edit", height=(1, 2)).to_frame()
    assert list(frame) == list(found.rows[0])
    assert "cluster_2" not in run("cluster in.csv -c word -m edit --height 2 -o -").rows[0]


def test_a_bad_height_among_several_is_refused():
    with pytest.raises(mc.InputError, match="not -1"):
        mc.cluster(WORDS, "edit", height=[2, -1])
    with pytest.raises(mc.InputError, match="too fine"):
        mc.cluster(WORDS, height=[1e-12, 0.2])


def test_ids_name_a_leaf_for_each_row_and_are_not_compared(run, write):
    write("in.csv", "x,Sample,y\n0,one,0\n3,it's two,4\n0,three,0\n,empty,\n90,far,0\n")
    assert not run("cluster in.csv --id sample -m euclidean --height 5 --tree t.nwk").status
    assert Path("t.nwk").read_text().splitlines() == [
        "('it''s two':5,(one:0,three:0):5);",
        "far;",
        "empty;",
    ]
    assert "no column 'name'" in run("cluster in.csv --id name -m euclidean").error


def test_sequences_bring_their_ids(run, write):
    write("in.fa", ">a first\nACGT\n>b\nACGA\n")
    assert run("cluster in.fa -m edit --height 1 --tree -").out == "(a:1,b:1);\n"


def test_names_of_items_in_memory():
    result = mc.cluster(["kiln", "kilt"], "edit", height=1)
    assert (result.to_newick(), result.to_newick([7, 8])) == ("(kiln:1,kilt:1);\n", "(7:1,8:1);\n")
    with pytest.raises(mc.InputError, match="2 leaves, but there are 1 names"):
        result.to_newick(["a"])
