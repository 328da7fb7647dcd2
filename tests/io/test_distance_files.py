import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import metricclust as mc

NAMES = ["w", "x", "y", "z"]
MATRIX = np.array([[0, 0.1, 0.7, 0.8], [0.1, 0, 0.9, 0.6], [0.7, 0.9, 0, 0.2], [0.8, 0.6, 0.2, 0]])
FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)
ALL = [(NAMES[i], NAMES[j], MATRIX[i, j]) for i in range(4) for j in range(4)]
ONCE = [pair for pair in ALL if pair[0] < pair[1]]
BLAST = "{}\t{}\t{}\t150\t3\t0\t1\t150\t1\t150\t1e-50\t270\n"


def lines(layout, pairs=ONCE):
    return "".join(layout.format(*pair) for pair in pairs)


def triangle(start):
    rows = ("\t".join(map(str, [name, *MATRIX[at, : at + start]])) for at, name in enumerate(NAMES))
    return "\t4\n" + "\n".join(rows)


TABLES = {
    "mash.tab": lines("{}\t{}\t{}\t0\t456/1000\n", ALL),
    "header.csv": "a,b,distance\n" + lines("{},{},{}\n"),
    "joined.csv": 2 * ("a,b,distance\n" + lines("{},{},{}\n")),
    "later.csv": "from,to,p,Distance\n" + lines("{},{},1,{}\n"),
    "indexed.csv": pd.DataFrame(ONCE, columns=["a", "b", "d"]).to_csv(),
    "spaces.abc": "# made by hand\n\n" + lines("{}  {} {}\r\n"),
    "title.csv": "Distances;;\n;;\na;b;d\n" + lines("{};{};{}\n").replace(".", ","),
    "pairs.jsonl": lines('{{"a": "{}", "b": "{}", "distance": {}}}\n'),
    "square.csv": FRAME.to_csv() + "  \n",
    "corner.tsv": FRAME.to_csv(sep="\t", index_label="#query"),
    "mixed.csv": FRAME[NAMES[::-1]].to_csv(),
    "header_only.csv": FRAME.to_csv(index=False),
    "names_only.csv": FRAME.to_csv(header=False),
    "r.txt": FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "upper.csv": FRAME.where(np.tri(4).T > 0).to_csv(sep=";", decimal=","),
    "lower.csv": FRAME.where(np.tri(4, k=-1) > 0).to_csv(),
    "phylip.dist": "4\n" + FRAME.to_csv(sep=" ", header=False),
    "triangle.txt": triangle(0),
    "diagonal.txt": triangle(1),
}


def pairs_of(path, metric="precomputed", **options):
    found = mc.pairs(mc.read(path, **options), metric, 99)
    return found.left.tolist(), found.right.tolist(), found.distance.round(9).tolist()


WANTED = [0, 0, 0, 1, 1, 2], [1, 2, 3, 2, 3, 3], [0.1, 0.7, 0.8, 0.9, 0.6, 0.2]


@pytest.mark.parametrize("block", [40, 1 << 20])
@pytest.mark.parametrize("name", TABLES)
def test_tables_as_programs_and_people_write_them(run, write, monkeypatch, name, block):
    monkeypatch.setattr("metricclust.io.source.BLOCK", block)
    assert pairs_of(write(name, TABLES[name])) == WANTED
    found = run(f"cluster {name} -m precomputed --height 0.5 -o -")
    assert (found.column("item"), found.column("size")) == (NAMES, ["2"] * 4)


def test_other_formats_and_matrices_without_names(write):
    FRAME.to_excel("m.xlsx")
    pd.DataFrame(ONCE, columns=["a", "b", "d"]).to_parquet("p.parquet")
    FRAME.to_parquet("m.parquet", index=False)
    np.savetxt("m.txt", MATRIX)
    np.save("m.npy", MATRIX)
    np.save("c.npy", WANTED[2])
    pd.DataFrame(MATRIX).to_csv("numbered.csv")
    write("m.npy.gz", gzip.compress(Path("m.npy").read_bytes()))
    write("numbers.txt", lines("{} {} {}\n", zip(*WANTED, strict=True)))
    for path in Path().iterdir():
        assert pairs_of(path) == WANTED, path


def test_three_pairs_of_numbers_are_no_matrix(write):
    assert pairs_of(write("p.csv", "0,1,5\n0,2,6\n1,2,7\n"))[2] == [5, 6, 7]
    assert pairs_of(write("m.csv", "0,5,6\n5,0,7\n6,7,0\n"))[2] == [5, 6, 7]


def test_blast(run, write):
    hits = [("a", "a", 100), ("a", "a", 91), ("a", "b", 98), ("a", "b", 80), ("b", "a", 97.5)]
    write("hits.tsv", "# BLASTN 2.14\n# Fields: query, subject\n" + lines(BLAST, hits))
    command = "pairs hits.tsv -m precomputed --within 5"
    assert "--similarity 100" in run(command).error
    assert run(f"{command} --similarity 100 --repeated nearest").column("distance") == ["2"]
    assert "--repeated nearest" in run(f"{command} --similarity 100").error
    assert run(f"{command} -c column_1 -c column_2 -c column_11").column("right") == ["b"]


def test_all_outputs_from_several_files_and_a_pipe(run, write):
    write("one.tsv", "a\tb\t1\nlone\tlone\t0\n")
    command = "cluster one.tsv - -m precomputed --height 2 -o - --tree t --report r.html"
    more = b"b\ta\t1\nc\td\t2\n"
    assert "absent for 8 of the 10 pairs" in run(command, stdin=more).error
    found = run(f"{command} --absent 9 --clusters c.csv", stdin=more)
    assert found.column("item") == ["a", "b", "lone", "c", "d"]
    assert found.column("line") == ["1", "1", "2", "2", "2"]
    assert found.column("size") == ["2", "2", "1", "2", "2"]
    assert "lone;" in Path("t").read_text() and "lone" in Path("r.html").read_text("utf-8")
    assert "--save needs a metric" in run("cluster one.tsv -m precomputed --save m").error
    assert "measure new items" in run("match one.tsv one.tsv -m precomputed").error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,1\nb,a,2\n", "line 1) is 1.0 and the value of 'b' and 'a' (in.csv, line 2) is 2.0"),
        ("a,b,1\na,b,2\n", "a pair has one distance; --repeated nearest"),
        ("a,b,1\nb,c,-2\n", "'b' and 'c' (in.csv, line 2) is -2.0"),
        ("a,b,nan\nb,c,2\n", "line 1) is nan"),
        ("a,b,0.1x\nb,c,2\n", "line 1: '0.1x' is no distance"),
        ("a,b,\nb,c,2\n", "line 1: '' is no distance"),
        ("a,b,1\nb,,2\n", "line 2: a name is missing"),
        ("a,b,1\nb,c\nc,d,1\n", "line 2: a pair needs 3 cells"),
        ("a,a,100\na,b,90\n", "--similarity 100"),
        ('a,b,"1,234"\n', "--decimal"),
        ("a\nb\n", "one column"),
        (",a,b\na,0,1\nb,2,0\n", "(in.csv, line 3) is 2.0, but the matrix must be symmetric"),
        (",a,b\na,1,0.5\nb,0.5,1\n", "--similarity 1"),
        (",a,b\na,0,NaN\nb,1,0\n", "line 2: distance 2 of this row is NaN"),
        ("id,a,b\na,about 0,1\nb,1,0\n", "line 2: 'about 0' is no distance"),
        (",a,b,c\na,0,1,1\nb,1,0,1\n", "3 columns, but only 2 rows"),
        (",a,b,c\na,0,1,1\nb,1,0,1\nd,1,1,0\n", "line 4: there is a row 'd', but no such column"),
    ],
)
def test_a_fault_is_refused_with_its_line(run, write, text, cause):
    write("in.csv", text)
    assert cause in run("cluster in.csv -m precomputed --absent 5 --height 1").error
