"""One policy for stamps, cells and typed times."""

import random
from datetime import datetime, timedelta, timezone

import pytest

import metricclust as mc
from metricclust._core.texts import Texts
from metricclust.io.series import SeriesTexts
from metricclust.times import clock


def times(values):
    return clock.Clock().times(clock.parse(values)).tolist()


@pytest.mark.parametrize("held", [Texts, SeriesTexts.of])
@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%dT%H:%M:%S.%f%z",
        "%Y-%b-%d %H:%M:%S",
        "%Y/%m/%d:%H:%M:%S",
        "%d/%b/%Y:%H:%M:%S %z",
        "%a %b %d %Y %H:%M:%S GMT%z",
        "%a, %d %B %Y %H:%M:%S %z",
        "%a %b %d %H:%M:%S %Y",
        "%B %d, %Y %I:%M:%S %p",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %H:%M:%S",
        "%Y%m%d-%H:%M:%S:%f",
        "%Y%m%dT%H%M%SZ",
    ],
)
def test_stamps_are_read_as_strptime_reads_them(held, layout):
    rng, stamps, expected = random.Random(0), [], []
    for _ in range(300):
        zone = timezone(timedelta(minutes=30 * rng.randint(-20, 20)))
        time = datetime(1990, 1, 1, tzinfo=zone) + timedelta(seconds=rng.uniform(0, 2e9))
        stamps.append(time.strftime(layout))
        read = datetime.strptime(stamps[-1], layout)
        expected.append((read - (read.utcoffset() or timedelta())).replace(tzinfo=None))
    assert times(held([f"[{stamp}] up 7 times" for stamp in stamps])) == expected
    assert times(held(stamps)) == expected


@pytest.mark.parametrize(
    ("stamps", "first"),
    [
        (["25/04/24 10:00"], "2024-04-25T10:00:00"),
        (["25/04/24 10:00", "26/04/24 10:00"], "2024-04-25T10:00:00"),
        (["25/04/24 10:00", "25/04/25 10:00"], "2025-04-24T10:00:00"),
        (["99/04/24 10:00"], "1999-04-24T10:00:00"),
        (["04/25/69 10:00"], "1969-04-25T10:00:00"),
        (["Mar 03 2025 10:00:00 GMT+0200 (Eastern European Time)"], "2025-03-03T08:00:00"),
        (["3 Mar 2025 10:00 UTC-5"], "2025-03-03T15:00:00"),
    ],
)
def test_a_stamp_and_a_cell_are_one_time(write, items, stamps, first):
    assert times([f"{stamp} INFO up" for stamp in stamps])[0].isoformat() == first
    cell = datetime.fromisoformat(
        items(write("a.csv", "\n".join(["x", *stamps])), metric="gower")[0][0]
    )
    assert (cell - (cell.utcoffset() or timedelta())).replace(tzinfo=None).isoformat() == first


def test_a_duration_counts_back_from_the_last_row(run, write):
    write("a.log", "".join(f"2025-03-04 {hour}:30:00 INFO up\n" for hour in (10, 11, 12, 13)))
    assert run("cluster a.log -m log -o - --since 1h --save m").column("line") == ["3", "4"]
    assert run("cluster a.log -m log -o - --since 2h30m --until 30m").column("line") == ["2", "3"]
    assert len(mc.cluster(mc.read("a.log", since=timedelta(minutes=5)), "log").labels) == 1
    assert "give a time" in run("predict m - --since 1h", stdin=b"2025-03-04 10:00:00 up\n").error
