import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

import metricclust as mc
from metricclust.engine import reference
from metricclust.metrics import Precomputed
from tests import oracles

CONDENSED = pdist(np.random.default_rng(0).normal(size=(40, 3)))
SQUARE = squareform(CONDENSED)
NAMES = [f"s{at}" for at in range(40)]
FRAME = pd.DataFrame(SQUARE, NAMES, NAMES)
LONG = FRAME.stack().reset_index().set_axis(["a", "b", "distance"], axis=1)


def groups(given, metric="precomputed", **settings):
    return oracles.partition(mc.cluster(given, metric, **settings).labels)


def by_scipy(condensed, height, method="average"):
    return oracles.partition(fcluster(linkage(condensed, method), height, "distance"))


FORMS = {
    "square": SQUARE,
    "condensed": CONDENSED,
    "lists": SQUARE.tolist(),
    "by column": np.asfortranarray(SQUARE),
    "a slice": np.pad(SQUARE, 1)[1:-1, 1:-1],
    "single precision": CONDENSED.astype(np.float32),
    "big-endian": SQUARE.astype(">f8"),
    "rounded unevenly": SQUARE + 1e-13 * np.tri(40) - 2e-13 * np.eye(40),
    "sparse": sparse.csr_array(SQUARE),
    "a sparse triangle": sparse.coo_matrix(np.tril(SQUARE)),
    "bare frame": pd.DataFrame(SQUARE),
    "bare Polars frame": pl.DataFrame(SQUARE),
}
NAMED = {
    "frame": FRAME,
    "columns in another order": FRAME[NAMES[::-1]],
    "names in a column": FRAME.reset_index(),
    "names in the header": FRAME.reset_index(drop=True),
    "names in the index": pd.DataFrame(SQUARE, NAMES),
    "Polars": pl.DataFrame({"name": NAMES} | FRAME.to_dict("list")),
    "Arrow": pa.table({"name": NAMES} | FRAME.to_dict("list")),
    "pairs": LONG,
    "pairs in Polars": pl.DataFrame(LONG.to_dict("list")),
}


@pytest.mark.parametrize("form", FORMS | NAMED)
def test_every_form_gives_scipys_clusters(form):
    result = mc.cluster((FORMS | NAMED)[form], "precomputed", height=1.5)
    assert oracles.partition(result.labels) == by_scipy(CONDENSED, 1.5)
    assert result.items == (NAMES if form in NAMED else list(range(40)))
    assert np.allclose(result.to_scipy(), linkage(CONDENSED, "average"))
    medoids = dict(zip(result.ids, map(result.items.index, result.representatives), strict=True))
    assert np.allclose(result.distances, SQUARE[range(40), [medoids[k] for k in result.labels]])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("max_memory", [1, 1e9])
def test_ties_weights_and_absent_pairs_against_the_oracle(seed, max_memory):
    rng = np.random.default_rng(seed)
    left, right = np.nonzero(np.triu(rng.random((25, 25)) < 0.3, 1))
    values, weights = rng.integers(0, 6, len(left)), rng.integers(1, 4, 25)
    full = 4 - 4 * np.eye(25, dtype=int)
    full[left, right] = full[right, left] = values
    graph = sparse.coo_array((values, (left, right)), (25, 25))
    for height in (0, 2, 3.5, 4):
        labels = np.arange(25)
        for _, lower, upper in oracles.average_link(full.tolist(), weights, height):
            labels[labels == upper] = lower
        wanted = oracles.partition(labels)
        settings = {"height": height, "weights": weights, "max_memory": max_memory}
        assert groups(graph, Precomputed(absent=4), **settings) == wanted
        assert groups(full, **settings) == wanted


def test_named_items_have_one_answer_in_any_order():
    tied, mixed = FRAME.round(), list(np.random.default_rng(1).permutation(NAMES))
    found = [mc.cluster(f, "precomputed", height=2) for f in (tied, tied.loc[mixed, mixed])]
    first, second = (dict(zip(each.items, each.labels, strict=True)) for each in found)
    assert first == second


@pytest.mark.parametrize("condensed", [False, True])
def test_a_large_mapped_matrix_is_not_copied(tmp_path, condensed):
    values = pdist(np.random.default_rng(0).normal(size=(2100, 3)))
    np.save(tmp_path / "m.npy", values if condensed else squareform(values))
    mapped = np.load(tmp_path / "m.npy", mmap_mode="r")
    groups(mapped, n_clusters=5)  # Compiling takes memory too.
    tracemalloc.start()
    result = mc.cluster(mapped, "precomputed", n_clusters=5, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.allclose(result.to_scipy(), linkage(values, "average"), atol=1e-8)
    assert peak < 2 * values.nbytes


def changed(at, value):
    matrix = SQUARE.copy()
    matrix[at] = value
    return matrix


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (changed((7, 3), 9), r"distances\[3, 7\] is .* and distances\[7, 3\] is 9.0, .* symmetric"),
        (changed((7, 3), -1), r"distances\[7, 3\] is -1.0, but"),
        (changed((7, 3), np.nan).T, r"distances\[3, 7\] is nan"),
        (changed((7, 3), np.inf), r"distances\[7, 3\] is inf"),
        (changed((5, 5), 1), r"distances\[5, 5\] is 1.0, .*similarity=1"),
        ([1, 2, 3, 4, -5, 6], r"distances\[1, 3\], entry 4 of the condensed matrix, is -5"),
        ([1e9, 1, 1, 1, -0.5, 1], "is -0.5"),
        (pd.DataFrame(changed((7, 3), np.nan), NAMES, NAMES), r"distances\['s7', 's3'\] is nan"),
        (sparse.csr_array(changed((7, 3), 9)), r"distances\[7, 3\] is 9.0, but .* symmetric"),
        (sparse.csr_array(changed((7, 3), -1)), r"distances\[7, 3\] is -1"),
        (sparse.csr_array(SQUARE * (SQUARE < 3)), r"absent for \d+ of the 780 pairs, first for 0"),
        (sparse.bsr_array(SQUARE), "cannot tell a distance of 0"),
        (np.ma.masked_greater(SQUARE, 3), "masked"),
        (SQUARE[:5], r"square or condensed matrix, not \(5, 40\)"),
        (FRAME[NAMES[:3]], "must be square"),
        (FRAME.rename(index={"s1": "other"}), "a row 'other', but no such column"),
        (FRAME.rename(index={"s1": "s0"}), "'s0' stands for 2"),
        (["a", "b", "c"], "matrix of numbers"),
    ],
)
def test_a_fault_is_refused_with_its_position(given, cause):
    with pytest.raises(mc.InputError, match=cause):
        mc.cluster(given, "precomputed", height=1)


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize(("rule", "distance"), [("nearest", 1), ("farthest", 4), ("mean", 2.5)])
def test_similarities_that_differ_by_direction(form, rule, distance):
    metric = Precomputed(similarity=100, repeated=rule)
    assert mc.pairs(form([[100, 99], [96, 100]]), metric, 9).distance.tolist() == [distance]


def test_new_items_are_refused(tmp_path):
    result = pickle.loads(pickle.dumps(mc.cluster(FRAME, "precomputed", height=1.5)))
    assert oracles.partition(result.cut(1).labels) == by_scipy(CONDENSED, 1)
    for step in (result.predict, result.update, lambda _: result.save(tmp_path / "m")):
        with pytest.raises(mc.InputError, match="can measure new items"):
            step(SQUARE)
    with pytest.raises(mc.InputError, match="can measure new items"):
        mc.match(SQUARE, SQUARE, "precomputed", within=1)


def test_leaders_and_the_check_take_a_matrix():
    wanted = reference.leaders(range(40), lambda i, j: SQUARE[i, j], 1)[0]
    assert mc.leaders(SQUARE, "precomputed", 1).indices.tolist() == wanted
    assert mc.check_metric("precomputed", SQUARE).ok
    assert not mc.check_metric("precomputed", SQUARE**2).ok


@pytest.mark.parametrize("method", ["single", "complete"])
def test_single_and_complete_link_need_no_absent(method):
    graph = sparse.csr_array(SQUARE * (SQUARE <= 0.9))
    for height in (0.7, 0.9, 5, np.inf):
        wanted = by_scipy(CONDENSED, min(height, 0.9), method)
        result = mc.cluster(graph, "precomputed", height=height, linkage=method)
        assert oracles.partition(result.labels) == wanted
        assert oracles.partition(fcluster(result.to_scipy(), 0.9, "distance")) == by_scipy(
            CONDENSED, 0.9, method
        )
    assert np.nanmax(result.distances) <= 0.9
    assert np.isnan(result.distances).any() == (method == "single")
    assert groups(graph, n_clusters=len(wanted), linkage=method) == wanted
    with pytest.raises(mc.InputError, match=f"there are from {len(wanted)} to 40"):
        groups(graph, n_clusters=2, linkage=method)
    assert len(mc.pairs(graph, "precomputed", np.inf)) == (CONDENSED <= 0.9).sum()


@pytest.mark.parametrize("n", [100, 2050])
@pytest.mark.parametrize(("spread", "far"), [(1e-4, None), (1e-8, None), (1, 1e6), (1, 1e9)])
def test_short_distances_count_beside_far_ones(n, spread, far):
    rng = np.random.default_rng(0)
    family = rng.integers(10, size=(n, 1))
    values = pdist(30 * family * (far is None) + spread * rng.normal(size=(n, 3)))
    values = values if far is None else np.where(pdist(family) > 0, far, values)
    wanted = oracles.partition(fcluster(linkage(values, "average"), 40, "maxclust"))
    assert groups(values, n_clusters=40) == wanted


def mostly(far):
    matrix = far * (1 - np.eye(20))
    matrix[0, 1] = matrix[1, 0] = 0.5009
    return matrix


def test_a_value_for_far_neither_blurs_the_height_nor_hides_faults():
    assert len(groups(mostly(1e9), height=0.5)) == 20
    graph = sparse.coo_array(mostly(0))
    assert len(groups(graph, Precomputed(absent=1e9), height=0.5)) == 20
    assert len(groups(mostly(1e30), height=1, linkage="single")) == 19
    with pytest.raises(mc.InputError, match="too large beside the others"):
        groups(mostly(1e30), n_clusters=5)
    for value, cause in ((900, "symmetric"), (-5, "0 or more")):
        matrix = mostly(1e9)
        matrix[1, 0] = value
        with pytest.raises(mc.InputError, match=cause):
            groups(matrix, height=1)


def test_no_radius_reaches_an_absent_pair():
    graph = sparse.coo_array(mostly(0))
    assert len(groups(graph, height=9, radius=4, linkage="single")) == 19
    assert len(mc.leaders(graph, "precomputed", 4).indices) == 19


def test_the_advice_for_a_triangle_of_zeros_gives_its_clusters():
    with pytest.raises(mc.InputError, match="repeated='farthest'"):
        groups(np.triu(SQUARE), height=1)
    metric = Precomputed(repeated="farthest")
    assert groups(np.triu(SQUARE), metric, height=1) == by_scipy(CONDENSED, 1)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_of_pairs_go_by_the_name_of_their_values(frame):
    numbered, named = {"a": [0, 0, 1], "b": [1, 2, 2]}, {"a": list("xxy"), "b": list("yzz")}
    for columns in (numbered, named | {"p": [9, 0, 0]}):
        result = mc.cluster(frame(columns | {"distance": [1, 5, 6]}), "precomputed", height=1)
        assert result.labels[0] == result.labels[1] != result.labels[2]
    with pytest.raises(mc.InputError, match="'pident' seems to hold similarities"):
        groups(frame(named | {"pident": [99, 70, 71]}), height=3)


def test_a_frame_whose_rows_alone_are_in_the_order_of_their_numbers():
    mixed = pd.DataFrame(SQUARE).sample(frac=1, axis=1, random_state=0)
    assert groups(mixed, height=1) == by_scipy(CONDENSED, 1)


def test_a_file_of_one_zero_is_refused(tmp_path):
    (tmp_path / "m.csv").write_text("0\n")
    with pytest.raises(mc.InputError, match="one column"):
        groups(mc.read(tmp_path / "m.csv"), height=1)
