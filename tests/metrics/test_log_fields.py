from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metricclust.metrics.capabilities import SEVERITIES
from metricclust.metrics.log import Log
from metricclust.times import clock
from metricclust.times.stamps import NO_YEAR


def timestamp(text):
    return clock.Clock().times(clock.parse([text]))[0].item()


def severity(line):
    """The level that the line states."""
    ((kind, _, _),) = Log().prepare(Log().fold([line]))
    return kind.partition(" ")[0] or None


LEVELS = [
    ("2025-03-14 09:00:00,123 INFO [main] a.B: moved from OK to ERROR", "INFO"),
    ("2025-03-14 09:00:00 - app - CRITICAL - gone", "FATAL"),
    ("2025-03-14 09:00:00, Warning     ABC    slow", "WARN"),
    ("2025-03-14T09:00:00Z\terror\tapp\tgone", "ERROR"),
    ("2025/03/14 09:00:00 [emerg] 1#1: bind failed", "FATAL"),
    ("[Fri Mar 14 09:00:00 2025] [core:notice] up", "NOTICE"),
    ("[2025-03-14 09:00:00] production.ERROR: gone", "ERROR"),
    ("[09:00:00 WRN] slow", "WARN"),
    ("WARNING:root:slow", "WARN"),
    ("Mar 14 09:00:00 box app[1]: error: gone", "ERROR"),
    ("Mar 14 09:00:00 box daemon.warn app[1]: slow", "WARN"),
    ("<27>1 2025-03-14T09:00:00Z box app 1 - - gone", "ERROR"),
    ("W0314 09:00:00.123456    1 a.go:2] slow", "WARN"),
    ("03-14 09:00:00.123  12  34 V Tag: chatter", "TRACE"),
    ("E/Tag( 12): gone", "ERROR"),
    ("\x1b[33mWARN\x1b[0m slow", "WARN"),
    ('{"msg":"an ERROR here","level":"debug"}', "DEBUG"),
    ('{"log.level": "warning", "message": "slow"}', "WARN"),
    ('{"level":50,"msg":"gone"}', "ERROR"),
    ('ts=1 level=warn msg="ERROR count is low"', "WARN"),
    ("09:00:00 INFO retrying\njava.lang.Error: FATAL", "INFO"),
    ("job moved from RUNNING to ERROR", None),
    ("read error: try again", None),
    ("Mar 14 09:00:00 box app[1]: denied; host=example.info  user=a", None),
    ("2025-03-14 09:00:00 Error rate is low", None),
    ('{"status":"ERROR","error":"x"}', None),
    ("battery level=50", None),
    ("", None),
]


@pytest.mark.parametrize(("line", "level"), LEVELS)
def test_severity(line, level):
    assert severity(line) == level


@pytest.mark.parametrize(
    ("line", "time"),
    [
        ("2025-03-14 09:05:07,123 INFO a", "2025-03-14 09:05:07.123"),
        ("2025-03-14T09:05:07.123456789Z a", "2025-03-14 09:05:07.123456"),
        ("2025-03-14T10:05:07+01:00 a", "2025-03-14 09:05:07"),
        ("2025-03-14 10:05:07 +0100 a", "2025-03-14 09:05:07"),
        ("2025/03/14 09:05:07 [error] a", "2025-03-14 09:05:07"),
        ('10.0.0.1 - - [14/Mar/2025:01:35:07 -0730] "GET /"', "2025-03-14 09:05:07"),
        ("[Fri Mar 14 09:05:07.5 2025] a", "2025-03-14 09:05:07.5"),
        ("Mar 14, 2025 9:05:07 PM a.B c", "2025-03-14 21:05:07"),
        ("03/04/2025 12:05:07 AM a", "2025-03-04 00:05:07"),
        ("14/03/2025 09:05:07 a", "2025-03-14 09:05:07"),
        ("04.03.2025 09:05:07 a", "2025-03-04 09:05:07"),
        ("25/03/14 09:05:07 INFO Executor: a", "2025-03-14 09:05:07"),
        ("250314 090507 12 INFO a", "2025-03-14 09:05:07"),
        ("Feb 29 09:05:07 box a: since 2020-01-01 00:00:00", f"{NO_YEAR}-02-29 09:05:07"),
        ("I0314 09:05:07.250000 1 a.go:2] b", f"{NO_YEAR}-03-14 09:05:07.25"),
        ("1741943107.25 a", "2025-03-14 09:05:07.25"),
        ('{"due":"2030-01-01T00:00:00Z","time":1741943107250}', "2025-03-14 09:05:07.25"),
        ('{"t":{"$date":"2025-03-14T09:05:07Z"}}', "2025-03-14 09:05:07"),
        ('level=info time="2025-03-14T09:05:07Z" msg=a', "2025-03-14 09:05:07"),
        ("copied a total of 1741943107 bytes", None),
        ("copied a total of 1.741943107e+09 bytes", None),
        ("1.7419431075e+09\tINFO\tup", "2025-03-14 09:05:07.5"),
        ('{"level":"info","ts":1.7419431e+09}', "2025-03-14 09:05:00"),
        ('{"time":1.741943107E12}', "2025-03-14 09:05:07"),
        ("2025-13-45 09:05:07 a", None),
        ("no stamp\n2025-03-14 09:05:07", None),
    ],
)
def test_timestamp(line, time):
    assert timestamp(Log().stamps([line])[0]) == (time and datetime.fromisoformat(time))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("0129:-/ T+Z[]<>E", max_size=30) | st.text(max_size=20))
def test_any_text_gives_an_answer_or_none(text):
    assert severity(text) in (None, *SEVERITIES)
    time = timestamp(text)
    assert time is None or time.tzinfo is None
