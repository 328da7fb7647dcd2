"""`same` and `distinct` hold, or the job is refused."""

import random

import pandas as pd
import pytest

import metricclust as mc
from datasets import people
from metricclust.metrics import Entity

RULES = [Entity(same="side"), Entity(distinct="side")]
ADA = {"name": "Ada Quill", "email": "aq7@mail.org", "side": "a"}


@pytest.fixture(scope="module")
def frame():
    rows, rng = people.generate(80)[0], random.Random(0)
    sides = [rng.choice(["a", "b", None]) for _ in rows]
    return pd.DataFrame(rows, columns=people.COLUMNS).assign(side=sides)


def holds(metric, sides, labels):
    groups = pd.DataFrame({"side": list(sides), "label": labels}).dropna().groupby("label")["side"]
    return (groups.nunique() if metric.same else groups.value_counts()).max() == 1


@pytest.mark.parametrize("metric", RULES)
@pytest.mark.parametrize(
    "options",
    [{"height": 0.5}, {"height": 1}, {"height": 50}, {"n_clusters": 60}, {"radius": "auto"},
     {"height": 5, "linkage": "complete"}, {"max_calls": 10_000}],
)  # fmt: skip
def test_the_rules_hold(frame, metric, options):
    assert holds(metric, frame["side"], mc.cluster(frame, metric, **options).labels)


@pytest.mark.parametrize("metric", RULES)
@pytest.mark.parametrize(
    "options",
    [{"height": 1e9}, {"n_clusters": 1}, {"n_clusters": 1, "refine": True}, {"radius": 0.2},
     {"height": 1, "linkage": "single"}, {"max_calls": 500}],
)  # fmt: skip
def test_a_job_that_would_break_them_is_refused(frame, metric, options):
    with pytest.raises(mc.InputError, match="='side'"):
        mc.cluster(frame, metric, **options)


@pytest.mark.parametrize("metric", RULES)
@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("k", ["auto", 2, 20, 40])
def test_no_later_cut_breaks_them(frame, metric, k, refine):
    whole = mc.cluster(frame, metric, n_clusters=70)
    try:
        labels = whole.cut(n_clusters=k, refine=refine).labels
    except mc.InputError as error:
        assert "keeps apart" in str(error)
    else:
        assert holds(metric, frame["side"], labels)


def test_an_update_keeps_copies_of_old_rows_apart(tmp_path):
    others = [{"name": name, "email": f"{name}@b.de", "side": None} for name in ("Li", "Eva")]
    mc.cluster([ADA, ADA, ADA | {"side": "b"}, *others], RULES[1]).save(tmp_path / "m")
    grown = mc.load(tmp_path / "m").update([ADA, ADA])
    assert sorted(grown.sizes.tolist()) == [1] * 5 + [2] and grown.labels[0] != grown.labels[1]


def test_an_update_that_would_break_them_is_refused():
    result = mc.cluster([ADA, ADA | {"name": "Ada Quil"}], RULES[0], n_clusters=1)
    with pytest.raises(mc.InputError, match="keeps apart"):
        result.update([ADA | {"side": "b"}])


def test_copies_stay_apart_across_files_and_spellings(tmp_path):
    (tmp_path / "a.csv").write_text("name,year,side\nAda Quill,1999,x\nAda Quill,1999.0,x\n")
    (tmp_path / "b.csv").write_text("side,name,year\nx,Ada Quill,1999\n")
    assert mc.cluster(mc.read(sorted(tmp_path.iterdir())), RULES[1]).n_clusters == 3


def test_copies_in_a_dask_collection_are_refused():
    bag = pytest.importorskip("dask.bag").from_sequence([ADA] * 4, npartitions=2)
    with pytest.raises(mc.InputError, match="exact copies"):
        mc.cluster(bag, RULES[1])
