"""Files and matrices as other programs write them."""

import numba
import numpy as np
import pytest
from scipy.sparse import coo_array

import metricclust as mc

SQUARE = np.abs(np.subtract.outer(*[np.arange(12) ** 2] * 2)) / 128
SHAPES = {
    "square": lambda i: SQUARE[i],
    "lower": lambda i: SQUARE[i, :i],
    "lower with zeros": lambda i: SQUARE[i, : i + 1],
    "upper": lambda i: SQUARE[i, i + 1 :],
    "upper with zeros": lambda i: SQUARE[i, i:],
}


@pytest.mark.parametrize(
    "name", ["Sq Monk {}", "Strain {}", "Longname{:02}", "a_longer_name_{}", "{}"]
)
@pytest.mark.parametrize("per_line", [7, 99])
@pytest.mark.parametrize("shape", SHAPES)
def test_phylip(write, name, per_line, shape):
    names, lines = [name.format(n) for n in range(12)], ["   12"]
    for at, own in enumerate(names):
        cells = [f" {d:.7f}" for d in SHAPES[shape](at)]
        parts = ["".join(cells[n : n + per_line]) for n in range(0, len(cells), per_line)]
        lines.append(f"{own:10}" + "\n".join(parts))
    found = mc.pairs(mc.read(write("outfile", "\n".join(lines))), "precomputed", within=9)
    assert np.allclose(found.distance, SQUARE[np.triu_indices(12, 1)])
    assert mc.cluster(mc.read("outfile"), "precomputed", height=0).items == names


@pytest.mark.parametrize(("identity", "top"), [("99.0", 100), ("0.99", 1)])
@pytest.mark.parametrize("more", ["", "\t200\t200"])
def test_identities_are_no_distances(run, write, identity, top, more):
    write("a.tsv", f"a\tb\t{identity}\t200\t2\t0\t1\t200\t1\t200\t1e-9\t300{more}\n")
    job = f"cluster a.tsv -m precomputed --height {top / 50}"
    assert f"--similarity {top} " in run(job).error
    assert run(f"{job} --similarity {top} -o -").column("cluster") == ["0", "0"]
    assert run(f"{job} --similarity 100").status == 2 * (top == 1)


def test_duplicate_entries_add_up_as_in_scipy():
    matrix = coo_array(([1, 2], ([0, 0], [1, 1])), (2, 2))
    assert mc.pairs(matrix, "precomputed", within=9).distance.tolist() == [3]
    nearest = mc.metrics.Precomputed(repeated="nearest")
    assert mc.pairs(matrix, nearest, within=9).distance.tolist() == [1]


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
def test_npy_version_3(run):
    np.save("a.npy", np.array([("kiln",)], [("名前", "U8")]))
    assert run("cluster a.npy -m edit -o -").column("名前") == ["kiln"]


def test_excel_counts_an_emoji_twice(run, write):
    assert "40,000" in run("cluster -m edit -o a.xlsx", write("a.txt", "😀" * 20_000)).error


@numba.njit
def unequal(a, b):
    return np.sum(np.asarray(a).ravel() != np.asarray(b).ravel())


@pytest.mark.parametrize("item", [int, lambda n: (n, 1), lambda n: np.array([n])])
def test_numba_gets_integers_of_64_bits_whole(item):
    items = list(map(item, [2**64 - 1, 2**64 - 2, 3]))
    assert mc.cluster(items, unequal, height=0).n_clusters == 3
    with pytest.raises(mc.ItemError, match="round"):
        mc.cluster([2**64 - 1, -1], unequal, height=0)
