"""`compare`, against `cluster`, the reference and scikit-learn."""

import math
from collections import Counter

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from sklearn.metrics import adjusted_rand_score, rand_score

import metricclust as mc
from metricclust.engine import reference
from metricclust.engine.experiment import replay, scan_calls
from metricclust.engine.experiment.agreement import agreement
from tests.examples import variants

WORDS = variants(150, stems=12)
DISTINCT = list(dict.fromkeys(WORDS))
POINTS = list(map(tuple, np.random.RandomState(0).rand(400, 2).tolist()))


def edit(a, b):
    return Levenshtein.distance(a, b)


METRICS = {
    "built in": "edit",
    "plain": edit,
    "pruned": mc.metric(edit, triangle=True),
    "batch": mc.metric(
        edit, batch=lambda down, across: [[edit(a, b) for b in across] for a in down]
    ),
    "cutoff": mc.metric(edit, cutoff=lambda a, b, limit: min(edit(a, b), limit + 0.5)),
}


@pytest.mark.parametrize("order", ["canonical", "input"])
@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_each_row_is_that_of_a_job_on_its_own(metric, order):
    truth = [word[:1] or "none" for word in WORDS]
    found = mc.compare(WORDS, metric, height=4, radii=[2, 1], truth=truth, order=order, shuffles=1)
    exact = mc.cluster(WORDS, metric, height=4)
    assert found.exact[0].calls == exact.n_distances
    assert [run[:2] for run in found.runs] == [(1, False), (1, True), (2, False), (2, True)]
    for run in found.runs:
        method = {"radius": run.radius, "weighted": run.weighted, "order": order}
        alone = mc.cluster(WORDS, metric, height=4, **method)
        assert (run.leaders, run.calls) == (alone.n_leaders, alone.n_distances)
        assert run.rand == pytest.approx(rand_score(exact.labels, alone.labels))
        assert run.adjusted_rand == pytest.approx(adjusted_rand_score(exact.labels, alone.labels))
        assert run.truth_adjusted_rand == pytest.approx(adjusted_rand_score(truth, alone.labels))


@pytest.mark.parametrize(
    ("items", "metric", "d", "radius"),
    [
        (DISTINCT, "edit", edit, 2),
        (DISTINCT, METRICS["pruned"], edit, 2),
        (POINTS, "euclidean", math.dist, 0.1),
    ],
)
def test_the_scans_are_counted_as_in_the_reference(items, metric, d, radius):
    calls = []

    def counted(a, b):
        calls.append(1)
        return d(a, b)

    run = mc.compare(items, metric, n_clusters=3, radii=radius, order="input", shuffles=0).runs[0]
    reference.pruned_leaders(items, counted, radius)
    assert run.plain_scan_calls == sum(reference.leaders(items, d, radius).calls)
    assert (run.pruned_scan_calls, run.pruned_scan_estimated) == (len(calls), False)


def test_a_large_scan_is_estimated_and_says_so(monkeypatch):
    whole = mc.compare(POINTS, "euclidean", height=0.4, radii=0.1, shuffles=0).runs[0]
    monkeypatch.setattr(scan_calls, "_MOST_TRACED", 100)
    found = mc.compare(POINTS, "euclidean", height=0.4, radii=0.1, shuffles=0)
    assert found.runs[0].pruned_scan_calls == pytest.approx(whole.pruned_scan_calls, rel=0.05)
    assert found.runs[0].pruned_scan_estimated and "about" in str(found)


@pytest.mark.parametrize("triangle", [False, True])
def test_no_pair_is_computed_twice_but_every_run_is_charged(triangle, monkeypatch):
    seen = Counter()

    def slow(a, b):
        seen[frozenset((a, b))] += 1
        return edit(a, b)

    # By this clock, a call takes a second and nothing else takes any time.
    for module in ("metricclust.tasks.compare", replay.__name__):
        monkeypatch.setattr(f"{module}.perf_counter", seen.total)
    found = mc.compare(WORDS[:50], mc.metric(slow, triangle=triangle), height=4, radii=[1, 2])
    assert max(seen.values()) == 1
    assert all(run.seconds == run.calls > 0 for run in found.exact + found.runs)
    assert (found.runs[0].pruned_scan_calls is not None) == triangle


def test_workers_and_memory_change_no_result():
    def scores(**where):
        table = mc.compare(WORDS[:40], edit, height=4, radii=2, shuffles=1, **where).table()
        return table["leaders"], table["adjusted_rand"], table["ties_adjusted_rand"]

    assert scores() == scores(workers=2) == scores(max_memory=10_000)


def test_ties_are_told_from_the_leaders():
    grid = [(x, y) for x in range(8) for y in range(8)]
    tied = mc.compare(grid, "manhattan", n_clusters=5, radii=1)
    assert tied.table()["ties_adjusted_rand"][0] < 0.9 and "disagrees with itself" in str(tied)
    assert "the same clusters" in str(mc.compare(POINTS, "euclidean", n_clusters=5, radii=0.1))


def test_several_heights_default_radii_and_too_few_leaders():
    table = mc.compare(WORDS, "edit", height=[8, 4], shuffles=0).table()
    assert table["height"] == [4] * 6 + [8] * 6 and table["radius"][:6:2] == [0.5, 1, 2]
    assert mc.compare(WORDS, "edit", shuffles=0).exact[0].height == mc.cluster(WORDS, "edit").height
    assert mc.compare(WORDS, "edit", n_clusters=5, radii=99).table()["clusters"] == [1, 1]


def test_weights_count_as_repeats():
    ours, theirs, weights = np.random.RandomState(1).randint(1, 5, (3, 40))
    repeated = np.repeat(ours, weights), np.repeat(theirs, weights)
    expected = rand_score(*repeated), adjusted_rand_score(*repeated)
    assert agreement(ours, theirs, weights) == pytest.approx(expected)


def test_a_missing_label_is_not_scored():
    found = mc.compare([0, 1, 9, 10], "euclidean", height=3, truth=["a", "a", "b", None])
    assert found.exact[0].truth_adjusted_rand == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"truth": [1]}, "1 values for 2 items"),
        ({"truth": "kind"}, "a label for each item"),
        ({"radii": [-1]}, "radius must be"),
        ({"height": 1, "n_clusters": 2}, "not both"),
    ],
)
def test_bad_arguments(given, message):
    with pytest.raises(mc.InputError, match=message):
        mc.compare(["a", "b"], "edit", **given)


def test_the_command(run, write, tmp_path):
    write("in.csv", "x,kind\n0,a\n1,a\n1,b\n10,b\n11,b\n30,c\n")
    job = "compare in.csv -m euclidean -k 3 --radius 2 --radius 50 --truth kind"
    done = run(f"{job} -o - --plot p.svg")
    assert done.out.startswith("radius,weighted,leaders,calls,seconds,rand,adjusted_rand,")
    assert done.column("leaders") == ["3", "3", "1", "1"]
    expected = adjusted_rand_score(list("aabbbc"), [0, 0, 0, 1, 1, 2])
    assert float(done.column("truth_adjusted_rand")[0]) == pytest.approx(expected)
    assert "<svg" in (tmp_path / "p.svg").read_text()
    assert "as published" in run(job).out


def test_show_names_no_option_that_it_lacks(run):
    assert not {"--output", "--tree"} & set(run("show --help").out.split())
