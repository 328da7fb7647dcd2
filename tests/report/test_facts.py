from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metricclust as mc
from metricclust.report import facts, overview, table
from metricclust.rows import groups, protocol
from metricclust.times.activity import MAX_BINS, Activity
from metricclust.times.clock import Clock, parse, seconds, stamp

ROWS = st.tuples(st.text("ab", min_size=1, max_size=4), st.integers(1, 5), st.sampled_from("xyz"))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(ROWS, min_size=1, max_size=30), st.integers(1, 8), st.integers(1, 4))
def test_chunks_add_up_to_the_plain_counts(rows, chunk, min_size):
    items, weights, cells = map(list, zip(*rows, strict=True))
    result = mc.cluster(items, "edit", height=1, weights=weights, min_size=min_size)
    with patch.object(protocol, "_BATCH", chunk), patch.object(groups, "_LEAST_JOINED", 0):
        found = result.facts({"column": cells})
        assert found.context

    assert found.ranked("size").tolist() == result.ids.tolist()
    assert found.sizes[-1] == sum(weights) - result.sizes.sum()
    for cluster in found.describe(result.ids, members=30):
        members, values = Counter(), Counter()
        for (item, weight, cell), label in zip(rows, result.labels, strict=True):
            if label == cluster.id:
                members[item] += weight
                values[cell] += weight
        assert cluster.members == sorted(members.items(), key=lambda pair: (-pair[1], pair[0]))
        assert (cluster.size, cluster.distinct) == (members.total(), len(members))
        assert dict(cluster.context["column"]) == values


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(-(10**6), 10**7), st.integers(-2, 2)), min_size=1))
def test_activity_is_a_histogram_whatever_the_order(rows):
    activity = Activity(5)
    for time, label in rows:
        activity.add(np.array([time, np.nan]), np.array([label, 0]), np.array([2, 2]))
    assert activity.n_bins <= MAX_BINS
    for label in {label for _, label in rows}:
        times = [time for time, own in rows if own == label]
        bins = Counter((time - activity.start) // activity.width for time in times)
        assert activity.of(label) == [2 * bins[at] for at in range(activity.n_bins)]
        assert (activity.first[label], activity.last[label]) == (min(times), max(times))
    assert sum(activity.overall()) == 2 * len(rows)


def in_seconds(values):
    return seconds(Clock().times(parse(values)))


def test_times_of_every_kind():
    day = datetime(2024, 5, 1, tzinfo=UTC)
    epoch = day.timestamp()
    kinds = [epoch, int(epoch) * 1000, str(epoch), "2024-05-01", "2024-05-01T00:00:00Z"]
    kinds += [day.astimezone(timezone(timedelta(hours=2))), date(2024, 5, 1)]
    kinds += [pd.Timestamp("2024-05-01"), np.datetime64("2024-05-01")]
    assert in_seconds(kinds).tolist() == [epoch] * len(kinds)
    assert np.isnan(in_seconds([None, "", "-", pd.NaT, np.nan, np.inf, np.datetime64("NaT")])).all()
    assert stamp(in_seconds(["Jun  9 06:06:20 host sshd[1]: up"])[0]) == "06-09 06:06:20"


def test_a_log_gives_its_severity_and_times_from_its_stamps(log, log_lines):
    rows = log.table("severity")
    assert rows["severity"] == ["FATAL", "WARN", "INFO", "INFO"]
    for label, first, last in zip(
        *map(rows.get, ["cluster", "first_seen", "last_seen"]), strict=True
    ):
        stamps = [
            line[:19] for line, own in zip(log_lines, log.labels, strict=True) if own == label
        ]
        assert (first, last) == (min(stamps), max(stamps))
    assert log.table("first-seen")["first_seen"] == sorted(rows["first_seen"])
    assert log.table("distinct")["distinct"] == [2, 2, 1, 1]


@pytest.mark.parametrize(
    ("lines", "masks"),
    [
        (["<14>disk is full", "<11>disk is full", "<14>disk is full"], ()),
        (['{"level":30,"msg":"a"}', '{"level":50,"msg":"a"}', '{"level":30,"msg":"a"}'], ()),
        (["12:00:00 INFO full", "12:00:00 ERROR full", "12:00:00 INFO full"], ["[A-Z]+"]),
    ],
)
def test_the_worst_severity_is_that_of_reading_every_line(lines, masks):
    assert list(map(mc.metrics.Log().severity, mc.metrics.Log().fold(lines))) == [
        "INFO",
        "ERROR",
        "INFO",
    ]
    assert mc.cluster(lines, mc.metrics.Log(masks), n_clusters=1).table()["severity"] == ["ERROR"]


@pytest.mark.parametrize("sort", ["severity", "first-seen", "colour"])
def test_an_impossible_order_is_refused(hosts, sort):
    with pytest.raises(mc.InputError, match=sort):
        hosts.summary(sort)


def test_past_its_limit_the_facts_keep_sizes_and_say_what_they_dropped(monkeypatch):
    monkeypatch.setattr(facts, "SPARE", 10)
    monkeypatch.setattr(protocol, "_BATCH", 2)
    monkeypatch.setattr(groups, "_LEAST_JOINED", 0)
    ids = [each for n in range(100) for each in ("usual", f"id{n}")]
    found = mc.cluster(["a"] * 200, "edit", height=0).facts({"id": ids})
    assert len(found.context["id"].values) <= 11
    assert table.clusters(found)["size"] == [200]
    assert found.describe([0])[0].context["id"][0] == ("usual", 100)
    assert "Too many distinct values in id" in overview.notes(found)[-1]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_to_show_come_in_any_frame(frame):
    result = mc.cluster(["aa", "ab", "aa", "xyz"], "edit", height=1)
    columns = frame({"code": [200, 404, 200, 500]})
    assert result.table(show=columns)["top_code"] == ["200 (2); 404 (1)", "500 (1)"]
    if frame is not dict:
        assert result.table(show=columns["code"]) == result.table(show=columns)
    with pytest.raises(mc.InputError, match="code has 1 values for 4 items"):
        result.table(show=frame({"code": [1]}))


def test_objects_that_print_alike_stay_in_their_clusters():
    class Point:
        def __init__(self, x):
            self.x = x

        def __repr__(self):
            return "point"

    result = mc.cluster(list(map(Point, [0, 1, 50])), lambda a, b: abs(a.x - b.x), height=2)
    assert [c.members for c in result.rare().smallest] == [[("point", 1)], [("point", 2)]]


def test_to_frame_has_a_row_for_each_item():
    frame = mc.cluster(["kiln", "x", "kilt", "kiln"], "edit", height=1, min_size=2).to_frame()
    assert frame.columns.tolist()[:2] == ["item", "cluster"]
    assert frame.loc[2].tolist()[:5] == ["kilt", 0, 3, "kiln", 1]
    assert frame.loc[1].isna().tolist() == [False, False, True, True, True, True]
