import random
import signal
import subprocess
import sys

import numpy as np
import pytest

import metricclust as mc

KNOWN = "INFO Served item 1\nINFO Served item 2\n"
STREAM = "".join(
    f"INFO Served item {n}\nERROR Disk {n} is full\nWARN Slow reply after {n} ms\n"
    for n in range(1, 50)
)


@pytest.fixture
def model(run, write):
    run(f"cluster {write('known.log', KNOWN)} -m log --min-size 2 --save m")


@pytest.mark.parametrize("step", [1, 7, 300])
def test_novel_items_are_those_of_a_naive_scan_however_they_are_batched(step):
    rng = random.Random(0)
    words = ["".join(rng.choices("abc", k=5)) for _ in range(300)]
    distance, seen, expected = mc.metrics.resolve("edit"), ["aaaaa"], []
    for word in words:
        expected.append(all(distance(word, other) > 1 for other in seen))
        seen += [word] * expected[-1]
    learner = mc.Learner(mc.cluster(["aaaaa"], "edit", height=1))
    labels = np.concatenate([learner.predict(words[at : at + step]) for at in range(0, 300, step)])
    assert (labels == -2).tolist() == expected and learner.learned == seen[1:]
    assert learner.model.predict(seen).tolist() == list(range(len(seen)))


def test_memory_is_bounded_and_a_kind_that_recurs_is_not_forgotten(scratch_folder):
    learner = mc.Learner(mc.cluster(["x"], "edit", height=0), max_kinds=20)
    labels = [learner.predict(["again", f"a{n}", f"b{n}"]) for n in range(100)]
    assert [row[0] for row in labels] == [-2] + [1] * 99
    assert learner.clusters.n_leaders <= 23
    assert learner.predict(["a99", "b99"]).tolist() == [200, 201]  # No id was used again.
    learner.save("m")
    assert (mc.load("m").predict(["x", "again", "b99", "a0"]) >= 0).tolist() == [1, 1, 1, 0]


def test_each_kind_is_reported_once_and_saved(run, model):
    def watch(words):
        return run(f"predict m - --learn {words}", stdin=STREAM.encode())

    assert watch("").column("cluster")[:6] == ["0", "-2", "-2", "0", "1", "2"]
    assert watch("--novel --save m2").column("line") == ["2", "3"]
    assert watch("--novel --save").column("line") == ["2", "3"]
    assert watch("--novel").rows == []
    assert mc.load("m").n_clusters == mc.load("m2").n_clusters == 3
    assert "Added 2 events" in run("update m known.log").out
    assert "--save needs --learn" in run("predict m known.log --save m3").error
    assert "is also an input" in run("predict m known.log --learn --save known.log").error


def test_kinds_that_were_never_reported_are_not_saved(run, write, model):
    write("new.log", STREAM)
    assert run("predict m new.log --learn --save -o /dev/full").status == 2
    assert mc.load("m").n_clusters == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_model_and_keeps_an_update_made_meanwhile(run, model, stop):
    command = [
        sys.executable,
        "-m",
        "metricclust",
        "predict",
        "m",
        "-",
        "--novel",
        "--learn",
        "--save",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as watch:
        print("ERROR Disk 1 is full", file=watch.stdin, flush=True)
        assert "Disk" in watch.stdout.readline() + watch.stdout.readline()
        run("update m known.log")
        watch.send_signal(stop)
        assert watch.wait(60) == 128 + stop
    assert mc.load("m").sizes.tolist() == [4, 1]
