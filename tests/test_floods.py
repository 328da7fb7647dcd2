"""`predict --bursts`."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

FAILED = "WARN Failed password for root from 10.0.0.7"
USUAL = {"INFO Served item 1": 3000, "INFO Heartbeat sent": 600, FAILED: 20}


def log(counts, start=0, seconds=3600):
    """At random times."""
    rng, first = np.random.default_rng(start), datetime(2025, 3, 4) + timedelta(seconds=start)
    return sorted(
        f"{first + timedelta(seconds=int(second))} {kind}"
        for kind, count in counts.items()
        for second in rng.integers(0, seconds, count)
    )


@pytest.fixture(params=["timed", "untimed"])
def watch(request, run, scratch_folder):
    def save(name, lines):
        Path(name).write_text("\n".join(line[20 * (request.param != "timed") :] for line in lines))

    def rows(lines, options=""):
        save("live.log", sorted(lines))
        done = run(f"predict m live.log --bursts {options}")
        assert done.status == 0
        return list(csv.DictReader(done.out.splitlines()))

    save("usual.log", log(USUAL))
    run("cluster usual.log -m log --save m")
    return rows


def test_usual_traffic_and_a_busy_hour_are_quiet(watch):
    assert watch(log(USUAL, 3600) + log({kind: 3 * n for kind, n in USUAL.items()}, 7200)) == []


@pytest.mark.parametrize("options", ["", "--learn"])
def test_each_flood_is_reported_once_whatever_the_batches(watch, monkeypatch, options):
    lines = log({kind: 4 * n for kind, n in USUAL.items()}, 3600, 4 * 3600)
    lines += log({FAILED: 3000}, 4000, 120) + log({FAILED: 3000}, 17_000, 120)
    first, second = rows = watch(lines, options)
    assert FAILED in first["item"] and FAILED in second["item"] and first["level"] == "WARN"
    assert first["burst"].startswith("50 events") and "the model has 20 " in first["burst"]
    assert first["time"][:16] in ("", "2025-03-04T01:06")
    monkeypatch.setattr("metricclust.io.source.BLOCK", 20_000)
    assert watch(lines, options) == rows


def test_novel_lines_and_bursts_share_a_stream(watch):
    lines = log({"ERROR Disk is full": 300}, 3600, 10) + log({FAILED: 300}, 3700, 10)
    rows = watch(lines, "--novel --learn")
    found = [(row["cluster"] == "-2", row["level"], bool(row["burst"])) for row in rows]
    assert found == [(True, "ERROR", False), (False, "ERROR", True), (False, "WARN", True)]
