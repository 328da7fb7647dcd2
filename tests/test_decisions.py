"""What a person decided in a mapping is the result, in every output and as the data grow."""

import csv
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import metricclust as mc

ACME, LOUD, EAST = "Acme Trading Corp", "ACME TRADING CORP", "Acme Trading East"
FIRMS = [ACME] * 5 + [LOUD, "acme trading corp", EAST, "Globex", "Globex", "GLX"]
PEOPLE = [
    {"name": "Ada Quill", "email": "ada@quill.org", "phone": "0113 496 0001"},
    {"name": "Ada Quil", "email": "ada@quill.org", "phone": "(0113) 4960001"},
    {"name": "Ada Quill", "email": None, "phone": "0113 496 0001"},
    {"name": "Ada Quill", "email": "ada@quill.org", "phone": None},
    {"name": "Omar Finch", "email": "omar@example.org", "phone": "01904 496 777"},
    {"name": "Li Wen", "email": "li@wen.example", "phone": None},
]


def groups(labels):
    firsts = {}
    return [firsts.setdefault(label, len(firsts)) for label in list(labels)]


def edited(result, edits):
    mapping = result.mapping()
    mapping.update(edits)
    for variant in edits:
        mapping.automatic.pop(variant, None)
    return result.corrected(mapping)


def edit_file(word, canonical):
    with open("m.csv", newline="") as file:
        rows = list(csv.reader(file))
    next(row for row in rows if word in row[0])[1] = canonical
    with open("m.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)


def held(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode("latin-1").lower()


def test_without_decisions_nothing_changes():
    result = mc.cluster(FIRMS, "name")
    assert result.corrected(result.mapping()) is result.corrected({}) is result
    assert groups(edited(result, {"GLX": "Globex"}).corrected({}).labels) == groups(result.labels)


def test_rows_are_joined_and_taken_out(tmp_path):
    result = edited(mc.cluster(FIRMS, "name"), {"GLX": "Globex", LOUD: LOUD, ACME: "Acme"})
    assert result.labels.tolist() == [0] * 5 + [2, 0, 0, 1, 1, 1]
    assert result.sizes.tolist() == [7, 3, 1]
    assert result.table()["cluster_name"] == ["Acme", "Globex", None]
    assert result.representatives[2] == LOUD and result.to_scipy().shape == (10, 4)
    assert list(result.mapping().suggestions) == [EAST]
    result.save(tmp_path / "m")
    for model in result, mc.load(tmp_path / "m"):
        new = [LOUD, "Acme Trading Corp.", "GLX", "glx", "Acme Tradng Corp", "Hooli"]
        assert model.predict(new).tolist() == [2, 0, 1, 1, 0, -2]
        assert model.predict([LOUD]).tolist() == [2] and model.predict([ACME]).tolist() == [0]
        grown = model.update([LOUD] * 20).update(new)
        assert grown.labels.tolist() == [2, 0, 1, 1, 0, 3]
        assert grown.sizes.tolist() == [22, 9, 5, 1] and grown.cluster_names == {
            0: "Acme",
            1: "Globex",
        }
        assert grown.mapping()["glx"] == "Globex"


def test_lines_of_one_template_are_told_apart(tmp_path):
    users = ["ada", "bob", "cyd", "dan", "eve", "fay", "gus", "root"]
    lines = [f"session opened for user {user} on port 22" for user in users]
    result = mc.cluster(lines, "log")
    assert result.n_leaders == 1
    edited(result, {lines[-1]: "root login"}).save(tmp_path / "m")
    new = [f"session opened for user {user} on port 80" for user in ("root", "hal", "ada")]
    model = mc.load(tmp_path / "m")
    grown = model.update(new[:1] * 20).update(new)
    assert model.predict(new).tolist() == grown.labels.tolist() == [1, 0, 0]
    assert (grown.sizes.tolist(), grown.n_leaders) == ([22, 9], 2)


def test_a_rejected_suggestion_leaves_with_its_spellings():
    names = [*FIRMS[:5], EAST, EAST, EAST.upper(), "Acme Trading West"]
    result = edited(mc.cluster(names, "name", height=0.9), {EAST: EAST})
    assert groups(result.labels) == [0] * 5 + [1] * 3 + [0]


def test_an_entity_is_split_into_groups_with_their_own_best_rows():
    result = mc.cluster(PEOPLE, "entity")
    texts = result.metric.row_texts(PEOPLE)
    assert groups(result.labels) == [0, 0, 0, 0, 1, 2]
    split = edited(result, {texts[1]: "Other", texts[3]: "Other", texts[5]: texts[4]})
    assert groups(split.labels) == [0, 1, 0, 1, 2, 2]
    assert split.golden()["size"] == [2, 2, 2] and set(split.cluster_names.values()) == {"Other"}
    assert groups(result.corrected({texts[1]: texts[1]}).labels) == [0, 1, 0, 0, 2, 3]
    assert groups(result.corrected({texts[4]: texts[1]}).labels) == [0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    "settings",
    [
        {"height": 4},
        {"height": 4, "radius": 2},
        {"n_clusters": 4, "refine": True},
        {"n_clusters": 4},
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_pins_hold_in_every_cut_update_and_model(settings, seed, tmp_path):
    rng = random.Random(seed)
    points = [(rng.randrange(15), rng.randrange(15)) for _ in range(120)]
    pins = {point: rng.choice("AB") for point in sorted(set(points))[::9]}
    edits = {f"{x} | {y}": name for (x, y), name in pins.items()}
    first = mc.cluster(points[:70], "manhattan", **settings).corrected(edits)
    first.save(tmp_path / "m")
    grown = mc.load(tmp_path / "m").update(points[70:])
    for result, own in (first, points[:70]), (first.cut(), points[:70]), (grown, points[70:]):
        for point, label in zip(own, result.labels.tolist(), strict=True):
            assert point not in pins or result.cluster_names[label] == pins[point]
        assert result.predict(own).tolist() == result.labels.tolist()
    assert first.sizes.tolist() == np.bincount(first.labels).tolist() and grown.sizes.sum() == 120


def test_a_named_cluster_is_never_noise():
    result = mc.cluster(["aaa", "aaa", "bbb", "ccc"], "edit", height=1, min_size=2)
    assert result.corrected({"bbb": "B"}).labels.tolist() == [0, 0, 1, -1]


def test_a_join_survives_a_rename_of_its_target():
    result = mc.cluster(FIRMS, "name").corrected({"GLX": "Globex", "Globex": "Globex Corp"})
    assert groups(result.labels[-3:]) == [0, 0, 0] and result.mapping()["GLX"] == "Globex Corp"


def test_a_log_keeps_its_names_in_later_runs(run, write):
    def log(name, disk, start):
        lines = [f"INFO job {n} done in {n}ms" for n in range(start, start + 30)]
        lines += [f"ERROR no space left on device {n}" for n in range(start, start + disk)]
        return write(name, "\n".join(lines))

    command = f"cluster {log('a.log', 3, 10)} -m log --mapping m.csv --save a.model"
    run(command)
    edit_file("no space", "disk full")
    assert "disk full" in run(command).out
    later = log("b.log", 300, 1)
    assert "disk full" in run("diff a.model", later).out
    assert mc.diff(mc.load("a.model"), mc.read(later)).table()["cluster_name"] == [
        "disk full",
        None,
    ]
    for watch in "predict a.model", "predict a.model --learn", "update a.model -o -":
        assert run(watch, later).column("cluster_name") == [""] * 30 + ["disk full"] * 300
    done = run("cluster -m log --mapping m.csv -o -", later)
    assert done.column("canonical")[30:] == ["disk full"] * 300 and "no row" not in done.err


def test_a_watch_that_learns_keeps_the_decisions(tmp_path):
    learner = mc.Learner(edited(mc.cluster(FIRMS, "name"), {LOUD: "Loud"}))
    loud = learner.predict(["Hooli", LOUD, "Hooli"])[1]
    learner.save(tmp_path / "m")
    grown = mc.load(tmp_path / "m").update([LOUD, "Hooli", ACME])
    assert grown.cluster_names == {loud: "Loud"} and grown.labels.tolist() == [loud, 4, 0]


def test_a_decision_without_rows_is_reported_kept_and_applied_later(run, write):
    write("m.csv", "variant,canonical\nGLX,Globex\n")
    write("a.txt", "Globex\nHooli\n")
    done = run("cluster a.txt -m name --mapping m.csv --save a.model")
    assert "1 decision that no row matches: 'GLX' (line 2)" in done.err
    assert "GLX,Globex" in Path("m.csv").read_text()
    write("b.txt", "GLX\nGlobex\n")
    assert groups(run("update a.model b.txt -o -").column("cluster")) == [0, 0]
    assert run("show b.txt -m name --mapping m.csv --cluster 0").out == "GLX\nGlobex\n"


@pytest.mark.parametrize(
    ("metric", "rows"),
    [("edit", "a,b\nc,c\nb,a"), ("edit", "a,b\nc,c\na,d"), ("log", "job 1,x\nc,c\njob 2,y")],
)
def test_contradictions_are_refused_with_their_lines(run, write, metric, rows):
    write("m.csv", text := f"variant,canonical\n{rows}\n")
    error = run(
        f"cluster -m {metric} --mapping m.csv --save m", write("a.txt", "a\nb\njob 3")
    ).error
    assert "line 2" in error and "line 4" in error
    assert Path("m.csv").read_text() == text and not Path("m").exists()


@pytest.mark.parametrize("metric", ["entity", "gower", "hamming"])
def test_no_credential_is_saved_with_a_decision(metric, tmp_path):
    rows = [
        {"user": f"user{n}", "password": f"crateviolet{n}", "town": f"t{n % 2}"} for n in range(6)
    ]
    texts = sorted(mc.cluster(rows, metric, height=0).mapping())
    first = mc.cluster(rows[:5], metric, height=0)
    result = first.corrected({texts[1]: texts[0], texts[2]: texts[5], texts[5]: texts[5]})
    result.save(tmp_path / "m")
    assert "crateviolet" not in held(tmp_path / "m") and result.labels[0] == result.labels[1]
    assert mc.load(tmp_path / "m").predict(rows[:5]).tolist() == result.labels.tolist()


@pytest.mark.parametrize("metric", ["log", "edit"])
def test_no_credential_is_saved_in_a_variant_or_a_name(metric, tmp_path):
    lines = ["login password=crateviolet", "all is well", "cust-ada left"]
    edits = {lines[1]: lines[0], "gone token=plumviolet": "x", lines[2]: "cust-ada"}
    result = mc.cluster(lines, metric, height=0, redact=r"cust-\w+").corrected(edits)
    result.save(tmp_path / "m")
    assert "violet" not in held(tmp_path / "m") + result.summary()
    assert "cust-ada" not in held(tmp_path / "m") + result.summary()
    assert mc.load(tmp_path / "m").predict(lines).tolist() == [0, 0, 1]


def test_a_saved_model_is_corrected_and_keeps_its_ids(run, write):
    write("a.txt", "Hooli\nHooli\nHooli\nGlobex\nGlobex\nGLX\n")
    run("cluster a.txt -m name --save a.model")
    write("m.csv", "variant,canonical\nGLX,Globex\nWonka,Globex\n")
    done = run("update a.model --mapping m.csv -o -", write("b.txt", "Wonka\nGLX\nHooli\n"))
    assert done.column("cluster") == ["1", "1", "0"] and done.column("size") == ["5", "5", "4"]
    assert done.column("canonical") == ["Globex", "Globex", "Hooli"]
    run("update a.model b.txt --mapping new.csv")
    assert "Wonka,Globex" in Path("new.csv").read_text()
    assert run("predict a.model b.txt").column("cluster_name") == ["Globex", "Globex", ""]


def test_two_logs_are_compared_under_a_mapping(run, write):
    write("m.csv", text := "variant,canonical\nERROR no space left on device 7,disk full\n")
    write("a.log", "INFO job done\n" * 9)
    write("b.log", "INFO job done\n" * 9 + "ERROR no space left on device 12\n")
    assert "disk full" in run("diff a.log b.log -m log --mapping m.csv").out
    assert run("diff a.log b.log -m log --mapping m.csv -o m.csv").status == 2
    assert Path("m.csv").read_text() == text


def test_a_person_overrules_the_rules_of_entity():
    result = mc.cluster(PEOPLE, mc.metrics.Entity(same=["name"]))
    texts = result.metric.row_texts(PEOPLE)
    joined = result.corrected({texts[4]: texts[5]})
    assert joined.labels[4] == joined.labels[5] and len(joined.distances) == len(PEOPLE)
    assert "Corrected by 1 edited row" in joined.summary()


@pytest.mark.parametrize(
    ("items", "metric"),
    [
        (np.array([[0.0, 1], [0, 1.5], [9, 9]]), "euclidean"),
        ([[0, 1, 9], [1, 0, 9], [9, 9, 0]], "precomputed"),
        ([1, 2, 9], lambda a, b: abs(a - b)),
        ([{"a", "b"}, {"a", "b", "c"}, {"z"}], "jaccard"),
    ],
)
def test_any_metric_takes_decisions(items, metric, tmp_path):
    result = mc.cluster(items, metric, n_clusters=2)
    mapping = result.mapping()
    (member,) = (variant for variant, to in mapping.items() if variant != to)
    (lone,) = mapping.keys() - {member, mapping[member]}
    moved = edited(result, {member: lone})
    assert moved.labels[2] == 0 and moved.sizes.tolist() == [2, 1]
    moved.report(tmp_path / "r.html")
