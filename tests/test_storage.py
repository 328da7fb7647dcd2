import json
import os
import random
import signal
import subprocess
import sys
import zipfile
from collections import namedtuple
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import metricclust as mc
from datasets import people
from metricclust import storage
from tests.examples import Counting, Opaque, edit, opaque_edit, variants

ROOT = Path(__file__).parents[1]
FIXTURES = Path(__file__).with_name("models")


def sample(name):
    if name in ("gower", "hamming"):
        return pd.read_csv(ROOT / "datasets/sample.csv")
    if name == "entity":
        return pd.DataFrame(people.generate(300)[0], columns=people.COLUMNS)
    if name in ("euclidean", "manhattan", "cosine"):
        return np.random.default_rng(0).normal(size=(300, 3)).round(1)
    file = "sample.log" if name == "log" else "sample.txt"
    return (ROOT / "datasets" / file).read_text().splitlines()[:300]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.model"


@pytest.mark.parametrize("radius", [0, 0.05])
@pytest.mark.parametrize("name", sorted(mc.metrics.BUILT_IN.keys() - {"precomputed"}))
def test_a_loaded_model_acts_as_the_saved_one(name, radius, path):
    old, new = sample(name)[:200], sample(name)[150:]
    saved = mc.cluster(old, name, radius=radius, min_size=2)
    saved.save(path)
    loaded = mc.load(path)
    assert loaded.metric == saved.metric
    assert np.array_equal(loaded.predict(old), saved.labels)
    assert np.array_equal(loaded.predict(new, True), saved.predict(new, True))
    assert np.array_equal(loaded.update(new).labels, saved.update(new).labels)
    assert np.array_equal(loaded.dendrogram.to_scipy(), saved.dendrogram.to_scipy())
    assert loaded.patterns == saved.patterns
    assert (loaded.height, loaded.error_bound) == (saved.height, saved.error_bound)


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.model")), ids=lambda path: path.name)
def test_models_of_every_format_open(fixture):
    expected = json.loads(fixture.with_suffix(".json").read_text("utf-8"))
    model = mc.load(fixture)
    assert model.sizes.tolist() == expected["sizes"]
    assert model.predict(expected["items"]).tolist() == expected["labels"]
    assert model.update(expected["items"]).sizes.sum() == model.sizes.sum() + len(expected["items"])


def test_no_two_threads_share_a_position_in_the_file(monkeypatch):
    def read(archive, name):
        readers.setdefault(archive, set()).add(name)
        return plain(archive, name)

    readers, plain = {}, zipfile.ZipFile.read
    monkeypatch.setattr(zipfile.ZipFile, "read", read)
    mc.load(FIXTURES / "format-4-budget.model")
    assert set(map(len, readers.values())) == {1}


def test_this_format_has_a_fixture():
    assert list(FIXTURES.glob(f"format-{storage.FORMAT}-*.model"))


def test_plain_items_keep_their_types(path):
    items = ["\udcf7", b"\xff", 2**70, 0.5, (1, "a", None), frozenset({1}), [1], {"$set": (2,)}]
    mc.cluster(items, lambda a, b: a != b, height=0).save(path)
    kept = mc.load(path, lambda a, b: a != b).representatives
    assert [(type(item), item) for item in kept] == [(type(item), item) for item in items]


def test_retired_ids_stay_retired(path):
    mc.cluster([0, 0, 5], "manhattan", height=4).update([2], [9]).save(path)
    assert mc.load(path).update([99]).labels.tolist() == [2]


def test_a_users_metric_is_passed_again_and_never_named(path):
    mc.cluster(["kiln", "kilt"], edit, height=1).save(path)
    assert b"edit" not in zipfile.ZipFile(path).read("model.json")
    with pytest.raises(mc.ModelError, match="pass that one again"):
        mc.load(path)
    assert mc.load(path, edit).predict(["kilo"]).tolist() == [0]


def test_objects_need_encode_and_decode(path):
    items = [Opaque("kiln"), Opaque("kilt")]
    with pytest.raises(mc.ModelError, match="encode"):
        mc.cluster(items, opaque_edit, height=1).save(path)
    assert not os.listdir(path.parent)
    metric = mc.metric(opaque_edit, encode=lambda item: item.secret, decode=Opaque)
    mc.cluster(items, metric, height=1).save(path)
    assert mc.load(path, metric).predict([Opaque("kilo")]).tolist() == [0]


def rewrite_header(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | change)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": storage.FORMAT + 1}, "upgrade metricclust"),
        ({"metric": {"name": "os:getcwd", "state": {}}}, "there is no metric"),
        ({"next_id": 0}, "damaged"),
        ({"radius": -1}, "damaged"),
        ({"cut": None}, "damaged"),
    ],
)
def test_a_header_that_cannot_be_used(change, cause, path):
    mc.cluster(["kiln", "kilt"], "edit", height=1).save(path)
    rewrite_header(path, change)
    with pytest.raises(mc.ModelError, match=cause):
        mc.load(path)


def test_damage_is_an_error_or_harmless(path):
    saved = mc.cluster(variants(50), "edit", height=2)
    saved.save(path)
    whole, rng, refused = path.read_bytes(), random.Random(0), 0
    for at in rng.sample(range(len(whole)), 150):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert np.array_equal(mc.load(path).leader_labels, saved.leader_labels)
            except mc.ModelError as error:
                refused += str(path) in str(error)
    assert refused > 200


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_kill_in_mid_write_leaves_the_old_model(path):
    mc.cluster(["kiln", "kilt"], "edit", height=1).save(path)
    code = (
        "import os, sys, numpy, metricclust as mc; model = mc.load(sys.argv[1]);"
        "numpy.save = lambda *_, **__: os.kill(os.getpid(), 9); model.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert mc.load(path).sizes.tolist() == [2]


@pytest.mark.parametrize(
    "item",
    [
        pd.Timestamp(10**18 + 1),
        np.datetime64(1, "ns"),
        datetime(2020, 3, 29, tzinfo=ZoneInfo("Europe/Berlin")),
    ],
)
def test_what_would_come_back_changed_is_refused(item, path):
    with pytest.raises(mc.ModelError, match="encode"):
        mc.cluster([item], lambda a, b: 0).save(path)


def test_a_built_in_metric_saves_whatever_it_takes(path):
    point = namedtuple("point", "x y")
    frame = pd.DataFrame({"day": pd.to_datetime(["2025-01-01", None]), "n": pd.array([1, None])})
    for items, name in [([point(0, 1), point(9, 9)], "euclidean"), (frame, "gower")]:
        saved = mc.cluster(items, name, height=0.1)
        saved.save(path)
        assert mc.load(path).predict(items).tolist() == saved.labels.tolist()


@pytest.mark.parametrize("metric", ["edit", "jaccard", lambda a, b: a[0] != b[0]])
def test_a_nan_in_a_row_is_one_value(metric, path):
    def rows():
        return [("a", float("nan")), ("a", float("nan")), ("b", 1)]

    mc.cluster(rows(), metric, height=0).save(path)
    grown = mc.load(path, metric).update(rows())
    assert (grown.n_leaders, grown.labels.tolist()) == (2, [0, 0, 1])


def test_a_loaded_model_still_prunes(path):
    counting = Counting(lambda a, b: abs(a - b))
    metric = mc.metric(counting, triangle=True)
    saved = mc.cluster(range(0, 3000, 3), metric, height=4)
    saved.save(path)
    counting.calls = 0
    assert mc.load(path, metric).predict([1501]) == saved.predict([1501]) >= 0
    assert counting.calls < 100


def test_a_model_of_format_2_keeps_how_its_input_was_read(write):
    model = mc.load(FIXTURES / "format-2-gower.model")
    rows = mc.read(write("a.csv", "since,mass,plan\n02/02/2020,885 kg,team\n"))
    assert model.predict(rows).tolist() == [0]
    with pytest.raises(mc.InputError, match="are in kg"):
        model.predict(mc.read(write("a.csv", "since,mass,plan\n02/02/2020,885 g,team\n")))


def test_a_migrated_log_knows_the_successes_that_its_example_stood_for():
    model = mc.load(FIXTURES / "format-1-log.model")
    example = model.representatives[0]
    lines = [example.replace("status 404", f"status {status}") for status in (404, 200, 500)]
    assert model.predict(lines).tolist() == [0, 0, -2]
    assert len(set(model.update(lines).labels)) == 3


def test_a_model_of_format_4_keeps_its_names_and_its_rule_for_leaders():
    named = mc.load(FIXTURES / "format-4-decisions.model")
    assert sorted(named.cluster_names.values()) == ["Colour", "Sunglasses"]
    assert mc.load(FIXTURES / "format-4-budget.model").clusters.model.leaders.nearest
