from datetime import UTC, datetime, timedelta

import pytest

import metricclust as mc

START = datetime(2024, 5, 1, tzinfo=UTC)
HOUR = 3600


def lines(text, seconds):
    return [f"{START + timedelta(seconds=at):%Y-%m-%d %H:%M:%S} {text}" for at in seconds]


@pytest.mark.parametrize("usual", [(), range(60, 72 * HOUR, 1200)], ids=["alone", "amid others"])
@pytest.mark.parametrize("first", [30 * HOUR + 1667, 31 * HOUR - 9], ids=["within", "across"])
def test_a_burst_starts_at_its_first_event_and_not_at_the_edge_of_its_hour(usual, first):
    burst = range(first, first + 400, 2)
    log = lines("INFO Alive", range(0, 72 * HOUR, 1800)) + lines("WARN No room", [*usual, *burst])
    ((_, found),) = mc.cluster(log, "log").rare().bursts
    inside = [at for at in (*usual, *burst) if burst[0] <= at <= burst[-1]]
    assert (found.start - START.timestamp(), found.end - START.timestamp()) == (first, burst[-1])
    assert (found.rows, found.other_rows) == (len(inside), len(usual) + len(burst) - len(inside))
    assert found.start <= found.peak <= found.end
