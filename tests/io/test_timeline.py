"""Times that are noted while counting are those that a second pass would read."""

import random

import numpy as np
import pytest

import metricclust as mc
from datasets import logs
from metricclust._core.iso import leading_seconds
from metricclust.io import source
from metricclust.io.clock import Clock
from metricclust.metrics.log import Log


def test_the_compiled_stamps_are_the_plain_ones():
    rng = random.Random(0)
    parts = [
        ["", "", "[", " "],
        ["2024", "2025", "1969", "1970", "2199", "2200", "20x5"],
        ["-01", "-02", "-12", "-13", "-00", "/03"],
        ["-01", "-29", "-31", "-00"],
        [" ", "T", "_"],
        ["00", "23", "24", "09"],
        [":59:59", ":00:07", ":60:00", ":00:60", "T00:00"],
        ["", ",1", ".175", ".1234567", ".123456789", ".12345678901", "."],
        ["", " ", " INFO", " PM", " +02", "+01:00", "Z", "]", '"', "\n", " \x1b[0m-05", " é"],
        ["", " up", " ts=1700000000", "\0"],
    ]
    texts = ["".join(map(rng.choice, parts)) for _ in range(30_000)]
    for quick, stamp in (leading_seconds(texts), str), (Log().leading_times(texts), Log().stamp):
        (read,) = np.nonzero(~np.isnan(quick))
        assert len(read) > 100
        assert quick[read].tolist() == [Clock().seconds([stamp(texts[at])])[0] for at in read]


@pytest.mark.parametrize(
    ("style", "noted"),
    [("log4j", True), ("json", True), ("logfmt", True), ("bare", True), ("syslog", False)],
)
def test_a_summary_is_the_same_without_a_second_pass(tmp_path, monkeypatch, style, noted):
    monkeypatch.setattr(source, "BLOCK", 5000)
    lines = list(logs.generate(1500, style=style, traces=True))
    lines[700:700] = ["no stamp here", "14/Mar/2025:11:00:00 +0100 another stamp", ""]
    (path := tmp_path / "app.log").write_text("\n".join(lines))
    result = mc.cluster(mc.read(path), "log", min_size=3)
    counted = result.labelled().counted
    assert (counted.activity is not None) == noted
    quick = result._triage()
    counted.activity = None
    plain = result._triage()
    assert quick.describe(result.ids) == plain.describe(result.ids)
    for label in [*result.ids, -1]:
        assert quick.activity.of(label) == plain.activity.of(label)
