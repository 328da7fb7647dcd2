"""What only a real process shows: pipes, locks and start-up."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pandas as pd
import pytest

import metricclust as mc
from metricclust.cli import groups, options, usage
from metricclust.io import readers, writers
from metricclust.rows import output


@contextmanager
def started(command):
    arguments = [sys.executable, "-m", "metricclust", *command.split()]
    with subprocess.Popen(arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def send(process, text):
    process.stdin.write(text)
    process.stdin.flush()


def test_predict_answers_each_event_before_the_next_arrives():
    mc.cluster(["disk 1 full", "disk 2 full"], "log").save("m")
    with started("predict m -") as process:
        send(process, "disk 7 full\n")
        assert process.stdout.readline().startswith("line,item,cluster")
        assert process.stdout.readline().startswith("1,disk 7 full,0,")
        send(process, "pump on fire\n")
        assert process.stdout.readline().startswith("2,pump on fire,-2,")
        process.stdout.close()
        send(process, "disk 8 full\n")
        assert (process.wait(), process.stderr.read()) == (0, "")


def test_late_fields_of_a_json_pipe_are_kept():
    mc.cluster(["kiln"], "edit", height=1).save("m")
    with started("predict m - -c q") as process:
        send(process, json.dumps({"q": "kiln"}) + "\n")
        assert process.stdout.readline().startswith("line,q,other_fields,cluster")
        assert process.stdout.readline().startswith("1,kiln,,0")
        out, _ = process.communicate(json.dumps({"q": "kilt", "n": 1}))
        assert out.startswith('2,kilt,"{""n"": 1}",0')


def test_a_closed_pipe_is_quiet_and_the_files_are_still_written(write):
    write("a.txt", "kiln\n" * 50_000)
    with started("cluster a.txt -o - --clusters c.csv") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, "")
    assert "0,50000," in Path("c.csv").read_text()


STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if os.name == "posix"]


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never came about")


@pytest.mark.parametrize("stop", STOPS)
def test_a_live_output_is_written_as_it_goes_and_kept(stop):
    mc.cluster(["kiln"], "edit", height=1).save("m")
    with started("predict m - -o o.csv") as process:
        send(process, "kilo\nzebra\n")
        wait_for(lambda: Path("o.csv").exists() and "zebra" in Path("o.csv").read_text())
        process.send_signal(stop)
        assert (process.wait(), process.stderr.read()) == (128 + stop, "")
    assert pd.read_csv("o.csv")["item"].tolist() == ["kilo", "zebra"]


@pytest.mark.parametrize("name", ["o.parquet", "o.xlsx", "o.csv.gz"])
def test_a_signal_in_mid_write_leaves_a_live_output_whole(run, monkeypatch, name):
    mc.cluster(["kiln"], "edit", height=1).save("m")
    own = output.RowWriter._own

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        return own(*arguments)

    monkeypatch.setattr(output.RowWriter, "_own", interrupted)
    assert run(f"predict m - -o {name}", stdin=b"kilo\nzebra\n").status == 130
    assert mc.cluster(mc.read(name, columns="item")).items == ["kilo", "zebra"]


@pytest.mark.parametrize("stop", STOPS)
def test_any_other_job_leaves_no_partial_file(write, stop):
    write("a.txt", "kiln\n")
    write(
        "slow.py",
        "import time, metricclust as mc\n"
        "class Slow(mc.Metric):\n"
        "    def distance(self, a, b): return 0\n"
        "    def pattern(self, keys, counts): time.sleep(99)\n",
    )
    with started("cluster a.txt -m slow:Slow --height 0 -o o.csv") as process:
        wait_for(lambda: list(Path().glob(".*o.csv")))
        process.send_signal(stop)
        assert process.wait() == 128 + stop
    assert not list(Path().glob("*o.csv"))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is full")
def test_an_update_that_has_saved_has_not_failed(write):
    mc.cluster(["kiln"], "edit", height=1).save("m")
    command = [sys.executable, "-m", "metricclust", "update", "m", write("a.txt", "kilt\n")]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=PIPE, text=True)
    assert (done.returncode, mc.load("m").sizes.tolist()) == (0, [2])
    assert "the model is saved" in done.stderr


def test_two_updates_at_once_lose_nothing(write):
    mc.cluster(["kiln"], "edit", height=1).save("m")
    write("a.txt", "kilt\n")
    with started("update m a.txt") as first, started("update m a.txt") as second:
        assert first.wait() == second.wait() == 0
    assert mc.load("m").sizes.tolist() == [3]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_read_once(run):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=["a\na\n"], daemon=True).start()
    assert run("cluster pipe -o -").column("size") == ["2", "2"]


def test_help_loads_nothing_heavy():
    code = "import sys; from metricclust.cli import options; options.build(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba", "rich"} & set(loaded)


def test_help_and_version(run, write, module):
    module("mine", "def distance(a, b): return 0")
    assert run("--version").out == f"metricclust {mc.__version__}\n"
    assert tuple(name for name in readers.READERS if name != "names") == groups.INPUT_FORMATS
    assert tuple(writers.WRITERS) == groups.OUTPUT_FORMATS
    for command in options.build()[1]:
        text = run(f"{command} --help").out
        examples = text.partition("examples:\n")[2].partition("\n\n")[0].splitlines()
        for example in examples:
            assert options.parse(example.partition("metricclust ")[2].split()).command == command
        assert examples


@pytest.mark.parametrize("command", usage.COMMANDS)
def test_help_opens_with_examples_and_common_options(run, command):
    titles = re.findall(r"^(\w.*):$", run(f"{command} --help").out, re.MULTILINE)
    arguments = ["arguments"] * (command != "warm")
    assert titles[: 2 + len(arguments)] == ["examples", *arguments, "common options"]
    listed = options.build()[1][command].sections[groups.COMMON]
    flags = {action.option_strings[-1] for action in listed}
    assert flags == set(usage.COMMON_OPTIONS[command].split())
