"""Every sample of the table of formats, through the command line and through Python."""

import re
from pathlib import Path
from random import Random

import pytest

import metricclust as mc
from metricclust._core.texts import Texts
from metricclust.formats.opening import open_events
from metricclust.formats.table import formats
from metricclust.io.series import SeriesTexts
from metricclust.metrics.log import Log

OF_NAMES = ("queries", "names")


def samples(wanted):
    pairs = [(entry, sample) for entry in formats() for sample in entry.samples if wanted(entry)]
    return pytest.mark.parametrize(("entry", "sample"), pairs, ids=[e.name for e, _ in pairs])


def fields(sample):
    return {k: v for k, v in sample.items() if k not in ("line", "message", "time", "level")}


def test_every_entry_has_a_sample():
    assert all(entry.samples for entry in formats())


@samples(lambda entry: entry.layer not in OF_NAMES)
def test_a_log(run, write, entry, sample):
    write("a.log", sample["line"] + "\n")
    shown = [word for name in fields(sample) for word in ("--show", name)]
    done = run("cluster a.log -m log --save m -o - --slots", *shown)
    row = done.rows[-1]
    assert {each["cluster"] for each in done.rows} <= {"0", ""} and row["size"] == "1"
    assert {name: row[name] for name in fields(sample)} == fields(sample)
    assert row["level"] == sample.get("level", row["level"])
    assert row["time"].replace("T", " ").startswith(sample.get("time", ""))
    assert row["slots"], "the pattern does not match"
    assert run("predict m a.log --novel").rows == []
    if entry.name:
        assert entry.name in run("cluster a.log -m log").out.partition("Format: ")[2].split("\n")[0]
        assert f"Format: {entry.name}\n" in run(f"cluster a.log -m log --format {entry.name}").out
    if entry.layer != "file":
        assert mc.load("m").predict([sample["line"]]).tolist() == [0]


@pytest.mark.parametrize("held", [Texts, SeriesTexts.of])
@samples(lambda entry: any("message" in sample for sample in entry.samples))
def test_the_message(held, entry, sample):
    lines, log = held([sample["line"]]), Log()
    if entry.layer == "record" or entry.kind or entry.has("bytes"):
        (form,) = log.fold_column(lines)
        assert log.style.statement(form, log.parsed(form)).message == sample["message"]
    else:
        assert list(open_events(lines).message) == [sample["message"]]


@samples(lambda entry: entry.layer in OF_NAMES)
def test_a_file_of_names(run, write, entry, sample):
    write("a.log", sample["line"] + "\n")
    rows = run("cluster a.log -m dns -o -").rows
    assert [row["item"] for row in rows] == Path("a.log").read_text().splitlines()
    (row,) = (row for row in rows if row["cluster"])
    assert {name: row[name] for name in fields(sample)} == fields(sample)
    assert row["representative"] == sample.get("query", sample.get("name"))
    assert row.get("time", "").replace("T", " ").startswith(sample.get("time", ""))
    assert f"Format: {entry.name}" in run("cluster a.log -m dns").out


def test_rows_of_one_shape_open_as_each_does_alone():
    random = Random(0)
    lines = [sample["line"].split("\n")[0] for entry in formats() for sample in entry.samples]
    lines += ["a #033[31mb#012c", "a \\u001b[0m b"]
    lines = [
        re.sub(r"\d", lambda digit: random.choice(digit[0] * 9 + "0189"), line)
        for line in lines * 20
    ]
    together = open_events(Texts(lines))
    for row, line in enumerate(lines):
        alone = open_events(Texts([line]))
        assert alone.entries[:, 0].tolist() == together.entries[:, row].tolist()
        assert [stage[0] for stage in alone.stages] == [stage[row] for stage in together.stages]
