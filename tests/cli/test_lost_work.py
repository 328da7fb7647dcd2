"""No file is written over unasked, and the exit status tells the truth."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import metricclust as mc

COMMAND = f"{sys.executable} -m metricclust"


@pytest.fixture(autouse=True)
def model(write):
    mc.cluster(["kiln", "kilt"], "edit", height=1).save("m")
    write("a.log", "zebra\n")
    write("b.log", "ox\n")


def bash(line):
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], capture_output=True, text=True)


def test_save_as_a_switch_leaves_the_logs_as_input(run):
    assert run("predict m --novel --learn --save a.log b.log").column("item") == ["zebra", "ox"]
    assert Path("a.log").read_text() == "zebra\n" and mc.load("m").n_clusters == 3
    assert run("predict m --learn --save -", stdin=b"yak\n").column("item") == ["yak"]


def test_a_model_replaces_only_a_model(run, write):
    write("notes.model", "mine")
    for command in ("predict m --learn --save a.log", "cluster b.log --save notes.model"):
        assert "is no model" in run(command).error
    with pytest.raises(mc.InputError, match="is no model"):
        mc.load("m").save("a.log")
    assert Path("a.log").read_text() == "zebra\n" and Path("notes.model").read_text() == "mine"
    assert run("cluster a.log --save", write("empty", "")).status == 0


def test_a_reader_that_leaves_costs_no_other_file(write):
    write("many.txt", "kilo\n" * 30_000)
    assert bash(f"{COMMAND} update m many.txt -o >(head -1) --clusters c.csv").returncode == 0
    assert mc.load("m").sizes.sum() == 30_002 and Path("c.csv").exists()
    assert bash(f"{COMMAND} predict m many.txt --learn --save | head -1").returncode == 2


@pytest.mark.parametrize("errors", ["2>&-", "2>/dev/full"])
def test_no_standard_error_changes_no_status(errors):
    both = f"{COMMAND} diff a.log a.log {errors}; echo $?; {COMMAND} diff a.log c {errors}; echo $?"
    assert [line for line in bash(both).stdout.split("\n") if len(line) == 1] == ["0", "2"]


def test_two_dashes_end_the_options(run, write):
    write("-old.txt", "kilo\n")
    assert run("predict --learn --save -- m -old.txt").column("item") == ["kilo"]
    assert not Path("ld.txt").exists()


def shown(run, command, *more):
    hint = run(command, *more).out.splitlines()[-1]
    assert len(hint) < 500
    return run("show", *shlex.split(hint)[2:]).out.splitlines()


def test_the_printed_command_works(run, write):
    write("-a.csv", "id,name\n1,kiln\n")
    assert shown(run, "cluster -c name --save name -- -a.csv") == ["1\tkiln"]
    files = [write(f"day-{n}-of-the-year.txt", "kiln\n") for n in range(200)]
    assert shown(run, "cluster", *files) == ["kiln"] * 200
    assert run("cluster", *files[1:]).out.endswith("with --cluster 0.\n")


def test_max_memory_counts_the_cells_of_records(run, write):
    write("a.csv", "a,b\n" + "".join(f"{n}{'x' * 900},{n}{'y' * 900}\n" for n in range(500)))
    assert "--max-memory" in run("cluster a.csv -m hamming --height 1 --max-memory 500KB").error
