"""No pair of a costly distance is computed twice: in one job, nor in the jobs of one cache."""

import random
import sqlite3
import subprocess
import sys
import zlib
from collections import Counter
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import metricclust as mc
from metricclust.cli import main
from metricclust.engine.known.table import PairTable

POINTS = [tuple(row) for row in np.random.default_rng(1).integers(0, 40, (130, 4)).tolist()]
N_PAIRS = 130 * 129 // 2


def manhattan(a, b):
    return sum(abs(x - y) for x, y in zip(a, b, strict=True))


class Counted:
    def __init__(self, stop_at=None):
        self.pairs, self.calls, self.stop_at = Counter(), 0, stop_at

    def __call__(self, a, b):
        if self.calls == self.stop_at:
            raise KeyboardInterrupt
        self.calls += 1
        self.pairs[frozenset([tuple(a), tuple(b)])] += 1
        return manhattan(a, b)

    def batch(self, rows, cols):
        return [[self(a, b) for b in cols] for a in rows]


class Opaque:
    def __init__(self, point):
        self.point = point

    def __iter__(self):
        return iter(self.point)


@pytest.mark.parametrize("kind", [tuple, list, np.array, Opaque])
@pytest.mark.parametrize(
    ("triangle", "batched", "settings"),
    [
        (False, False, {}),
        (False, True, {"height": 30}),
        (True, False, {"height": 20}),
        (True, False, {"height": 30, "radius": 9}),
        (False, False, {"height": 30, "radius": "auto", "max_leaders": 60}),
        (True, False, {"n_clusters": 3, "linkage": "single"}),
    ],
)
def test_a_chain_of_jobs_computes_no_pair_twice(kind, triangle, batched, settings):
    d, items = Counted(), list(map(kind, POINTS))
    metric = mc.metric(d, triangle=triangle, batch=d.batch if batched else None)
    result = mc.cluster(items[:120], metric, **settings)
    assert result.n_distances == d.calls
    result.summary(), result._repr_html_(), result.to_scipy(), result.distances
    grown = result.update(items[120:])
    grown.representatives, grown.update(items[:3])
    if result.dendrogram.height == np.inf:
        result.cut(n_clusters=4, refine=True), result.cut(n_clusters=5, refine=True)
    assert max(d.pairs.values()) == 1


def test_the_labels_do_not_depend_on_what_the_store_can_hold():
    expected = mc.cluster(POINTS, manhattan, height=30).labels.tolist()
    for max_memory in (0, 1e5, 3e5, 1e9):
        found = mc.cluster(POINTS, manhattan, height=30, max_memory=max_memory)
        assert found.labels.tolist() == expected


@given(st.lists(st.lists(st.integers(0, 40), unique=True)), st.sampled_from([0, 300, 500, 1e6]))
def test_the_table_gives_what_was_put_or_nothing(batches, memory):
    table, put, n_items = PairTable(memory), {}, 2
    for turn, codes in enumerate(batches):
        while n_items * (n_items - 1) // 2 <= max(codes, default=0):
            n_items += 1
        table.put(np.array(codes, int), np.array(codes) + 0.5, n_items)
        put |= {code: code + 0.5 for code in codes}
        found = table.get(np.arange(41))
        held = {code: value for code, value in enumerate(found.tolist()) if value == value}
        assert held.items() <= put.items() and table.room >= 0, turn
        assert held == put or memory < 1e6


def test_an_object_that_is_changed_between_two_predictions_is_measured_again():
    result = mc.cluster(list(map(Opaque, [(0,), (1,), (50,)])), manhattan, height=5)
    query = Opaque((2,))
    first = result.predict([query]).tolist()
    query.point = (49,)
    assert (first, result.predict([query]).tolist()) == ([0], [1])


def test_a_compression_distance_works():
    def ncd(a, b):
        x, y, both = (len(zlib.compress(text.encode())) for text in (a, b, a + b))
        return (both - min(x, y)) / max(x, y)

    rng = random.Random(0)
    stems = ["".join(rng.choices("abcdefghijklmnop", k=200)) for _ in range(3)]
    items = [f"{stem}{at}" for stem in stems for at in range(5)]
    assert ncd(items[0], items[0]) > 0
    labels = mc.cluster(items, ncd, n_clusters=3, refine=True).labels.reshape(3, 5)
    assert (labels == labels[:, :1]).all() and len(set(labels[:, 0])) == 3


# The cache.


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "pairs.db"


@pytest.mark.parametrize("settings", [{"height": 30}, {"height": 30, "radius": 6}])
def test_an_interrupted_job_goes_on_in_any_order_and_with_more_items(cache, settings):
    whole = mc.cluster(POINTS[:120], plain := Counted(), **settings)
    with pytest.raises(KeyboardInterrupt):
        mc.cluster(POINTS[:120], mc.metric(Counted(plain.calls - 50), cache=cache), **settings)
    rest = Counted()
    again = mc.cluster(POINTS[119::-1], mc.metric(rest, cache=cache), **settings)
    assert again.labels[::-1].tolist() == whole.labels.tolist() and rest.calls < 400
    mc.cluster(POINTS, mc.metric(more := Counted(), cache=cache), **settings)
    assert more.calls <= N_PAIRS - 120 * 119 // 2 + 400


def test_a_finished_job_costs_nothing_again_also_with_workers_or_a_cutoff(cache):
    def bounded(a, b, limit):
        return min(manhattan(a, b), limit + 1)

    metric = mc.metric(manhattan, triangle=True, cutoff=bounded, cache=cache)
    first = mc.cluster(POINTS, metric, height=15, workers=2)
    again = mc.cluster(POINTS, metric, height=15)
    assert again.n_distances == 0 and again.labels.tolist() == first.labels.tolist()
    higher = mc.cluster(POINTS, metric, height=35).labels
    assert higher.tolist() == mc.cluster(POINTS, manhattan, height=35).labels.tolist()


def scaled(a, b, factor):
    return factor * manhattan(a, b)


def capped(cap):
    return lambda a, b: min(manhattan(a, b), cap)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda a, b: manhattan(a, b) + 0, lambda a, b: manhattan(a, b) * 2),
        (partial(scaled, factor=1), partial(scaled, factor=2)),
        (capped(200), capped(100)),
    ],
)
def test_a_changed_function_is_refused(cache, first, second):
    mc.cluster(POINTS, mc.metric(first, cache=cache), height=30)
    with pytest.raises(mc.InputError, match="another function"):
        mc.cluster(POINTS, mc.metric(second, cache=cache), height=30)
    assert mc.cluster(POINTS, mc.metric(first, cache=cache), height=30).n_distances == 0


def defined(source):
    """As in a notebook."""
    names = {"__name__": "__notebook__", "manhattan": manhattan, "np": np}
    exec(source, names)
    return names["d"]


CALLED = "\n def __call__(self, a, b): return self._w * manhattan(a, b)\nd = D()"


@pytest.mark.parametrize(
    "source",
    [
        "ways = {'x': lambda a, b: N * manhattan(a, b)}\ndef d(a, b): return ways['x'](a, b)",
        "def d(a, b, scale=lambda x: N * x): return scale(manhattan(a, b))",
        "scale = np.vectorize(lambda x: N * x)\ndef d(a, b): return scale(manhattan(a, b)).item()",
        f"class D:\n _w = N{CALLED}",
        f"class D:\n @property\n def _w(self): return N{CALLED}",
        "class K:\n def w(self): return N\nk = [K()]\nd = lambda a, b: k[0].w() * manhattan(a, b)",
    ],
)
def test_a_change_is_found_wherever_the_function_keeps_it(cache, source):
    def job(n):
        metric = mc.metric(defined(source.replace("N", n)), cache=cache)
        return mc.cluster(POINTS[:20], metric, n_clusters=2)

    assert job("1").n_distances and not job("1").n_distances
    with pytest.raises(mc.InputError, match="another function"):
        job("2")


def test_a_memo_is_no_change_and_a_setting_that_changes_no_sampled_pair_is_named(cache, caplog):
    source = "class K: pass\nmemo, cap = {}, %d\n"
    source += "def d(a, b): memo[a] = K(); return min(manhattan(a, b), cap)"
    for d in [defined(source % 900)] * 2:
        mc.cluster(POINTS[:20], mc.metric(d, cache=cache), n_clusters=2)
    assert "has changed" not in caplog.text
    mc.cluster(POINTS[:20], mc.metric(defined(source % 901), cache=cache), n_clusters=2)
    assert "cap has changed" in caplog.text


def test_a_changed_helper_is_refused_and_a_comment_is_not(tmp_path, cache):
    (tmp_path / "items.txt").write_text("a\nbb\ncccc\n")

    def run(source):
        (tmp_path / "mine.py").write_text(f"{source}\ndef d(a, b): return abs(size(a) - size(b))\n")
        words = f"cluster items.txt --metric mine:d --height 1 --cache {cache}".split()
        return subprocess.run(
            [sys.executable, "-Bm", "metricclust", *words], cwd=tmp_path
        ).returncode

    assert run("def size(a): return len(a)") == 0
    assert run("# Length.\ndef size(a):\n    return len(a)") == 0
    assert run("def size(a): return len(set(a))") == 2


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_cache_gives_no_wrong_distance(cache, seed):
    metric, rng = mc.metric(manhattan, cache=cache), random.Random(seed)
    expected = mc.cluster(POINTS, metric, n_clusters=1).to_scipy()
    data = bytearray(cache.read_bytes())
    for _ in range(4 ** (seed % 4)):
        data[rng.randrange(100, len(data))] ^= 1 << rng.randrange(8)
    cache.write_bytes(data[: len(data) // 2] if seed > 9 else data)
    assert np.array_equal(mc.cluster(POINTS, metric, n_clusters=1).to_scipy(), expected)


def test_another_file_is_never_written_over(cache, caplog):
    cache.write_text("my notes\n" * 500)
    assert mc.cluster(POINTS, mc.metric(manhattan, cache=cache), height=30).n_clusters > 1
    assert cache.read_text() == "my notes\n" * 500 and "without the cache" in caplog.text
    cache.unlink()
    sqlite3.connect(cache).executescript("CREATE TABLE batches (x)").connection.close()
    with pytest.raises(mc.InputError, match="no cache of distances"):
        mc.cluster(POINTS, mc.metric(manhattan, cache=cache), height=30)


def test_objects_need_encode(cache):
    items = list(map(Opaque, POINTS))
    with pytest.raises(mc.InputError, match="encode"):
        mc.cluster(items, mc.metric(manhattan, cache=cache), height=30)
    metric = mc.metric(manhattan, cache=cache, encode=list)
    mc.cluster(items, metric, height=30)
    assert mc.cluster(list(map(Opaque, POINTS)), metric, height=30).n_distances == 0


def test_the_option_needs_a_function(cache, capsys):
    assert main(["cluster", __file__, "--metric", "edit", "--cache", str(cache)]) == 2
    assert "your own function" in capsys.readouterr().err
