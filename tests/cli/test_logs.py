"""Logs as files: their times, their fields, and lines that are broken."""

import json

import pytest

import metricclust as mc
from metricclust.io import source


def seen(run, write, stamps, options=""):
    write("a.log", "\n".join(f"{stamp} INFO Backup done" for stamp in stamps))
    (row,) = run(f"cluster a.log -m log --clusters - {options}").rows
    return row["first_seen"], row["last_seen"]


@pytest.mark.parametrize("block", [1, 1000])
@pytest.mark.parametrize(
    ("stamps", "first", "last"),
    [
        (["02/03/2025 10:00:00", "13/03/2025 10:00:00"], "2025-03-02", "2025-03-13"),
        (["03-02-2025 10:00", "03-13-2025 10:00"], "2025-03-02", "2025-03-13"),
        (["03/02/25 10:00:00", "03/13/25 10:00:00"], "2025-03-02", "2025-03-13"),
        (["Dec 31 23:59:58", "Jan  1 00:00:03", "Dec 31 23:59:59"], "12-31 23:59:58", "01-01"),
        (["Jan  1 00:00:03", "Dec 31 23:59:58"], "12-31", "01-01"),
        (["Dec 31 23:59", "Feb 29 00:00"], "12-31", "02-29"),
        (["2025-03-04 10:07", "2025-03-04T11:08Z"], "2025-03-04 10:07", "2025-03-04 11:08"),
        (["1741943107", "1741943108250"], "2025-03-14 09:05:07", "2025-03-14 09:05:08"),
    ],
)
def test_times(run, write, monkeypatch, block, stamps, first, last):
    monkeypatch.setattr(source, "BLOCK", block)
    found = seen(run, write, stamps)
    assert found[0].startswith(first) and found[1].startswith(last)


def test_an_order_that_nothing_settles_is_said_or_given(run, write):
    assert seen(run, write, ["01/02/2025 10:00:00"])[0].startswith("2025-01-02")
    assert "01/02/2025 were read month first" in run("cluster a.log -m log").out
    assert "month first" in run("cluster a.log -m log --clusters -").err
    assert "month first" not in run("cluster a.log -m log --date-format %d/%m/%Y --save m").out
    assert run("update m a.log --clusters -").column("first_seen") == ["2025-02-01 10:00:00"]


def test_each_file_has_its_own_order_and_all_share_new_year(run, write):
    write("a.log", "13/01/2025 10:00:00 INFO up\n01/02/2025 10:00:00 INFO up\n")
    write("b.log", "01/14/2025 10:00:00 INFO up\n02/03/2025 10:00:00 INFO up\n")
    assert "From 2025-01-13 10:00:00 to 2025-02-03" in run("cluster a.log b.log -m log").out
    write("a.log", "Jan  1 00:00:03 up\n")
    write("b.log", "Dec 31 23:59:58 up\n")
    assert "From 12-31 23:59:58 to 01-01" in run("cluster a.log b.log -m log").out


def test_a_stamp_without_a_year_takes_that_of_its_neighbours():
    result = mc.cluster(["I0101 00:00:03.1 1 a.go:2] up", "2024-12-31T23:59:58Z INFO b"], "log")
    assert "From 2024-12-31 23:59:58 to 2025-01-01 00:00:03" in result.summary()


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ('level=info msg="sync done" tenant="far north"', "Tenant", "far north"),
        ('{"msg": "done", "http": {"route": "/a"}}', "http.route", "/a"),
        ('{"msg": "done", "http": {"route": "/a"}}', "route", "/a"),
        ('{"log": "done user=ann\\n", "stream": "stderr"}', "user", "ann"),
        ('{"log": "done\\n", "stream": "stderr"}', "stream", "stderr"),
        ("[pod/web-1/app] done", "pod", "web-1"),
        ('10.0.0.1 - - [04/Mar/2025:10:00:00 +0000] "GET /a HTTP/1.1" 503 5', "status", "503"),
        ('10.0.0.1 - - [04/Mar/2025:10:00:00 +0000] "GET /a HTTP/1.1" 503 5', "client", "10.0.0.1"),
        ("done", "file", "a.jsonl"),
    ],
)
def test_a_field_can_be_shown(run, write, line, name, value):
    write("a.jsonl", line)
    shown = run(f"cluster a.jsonl -m log --show {name} --clusters -").column(f"top_{name}")
    assert shown == [f"{value} (1)"]
    assert "no column or field is called 'x'" in run("cluster a.jsonl -m log --show x").error
    if name != "file":
        assert mc.cluster([line], "log").table(show=name)[f"top_{name}"] == shown


def test_options_name_the_fields_and_a_model_keeps_them(run, write):
    write("a.log", "msg=same a=up status=200\nmsg=same a=up status=500\nmsg=same a=down\n")
    done = run("cluster a.log -m log --field message=a --no-outcomes --save m -o -")
    assert done.column("cluster") == run("predict m a.log").column("cluster") == ["0", "0", "1"]
    assert "ROLE=NAME" in run("cluster a.log -m log --field a").err


@pytest.mark.parametrize("options", ["", "-c msg", "--show n"])
@pytest.mark.parametrize("broken", ['{"msg": "up", "n', "[banner]", '{"log":"a', "{" * 5000])
def test_a_broken_line_is_an_event(run, write, options, broken):
    good = json.dumps({"msg": "up", "n": 1})
    for lines in ([good, broken, good], [broken, good, good]):
        done = run(f"cluster -m log -o - {options}", write("a.jsonl", "\n".join(lines)))
        assert len(done.rows) == 3 and all(done.column("cluster"))


def test_an_array_of_records_is_a_log_too(run, write):
    records = [{"severity": "INFO", "textPayload": said} for said in ("up", "up", "down")]
    write("a.json", json.dumps(records, indent=2))
    assert run("cluster a.json -m log -o -").column("cluster") == ["0", "0", "1"]


@pytest.mark.parametrize(
    "line",
    [
        "[GIN] 2025/03/04 - 10:00:00 | 200 | GET /cart",
        "2025-03-04\t10:00:00\tGET",
        "2025-03-04 12:00:00 +02 [7] LOG:  ready",
        '{"user":{"date":"1990-01-01 00:00:00"},"time":"2025-03-04T10:00:00Z"}',
        'web-1  | {"created_at":"2020-01-01T00:00:00Z","time":1741082400123}',
    ],
)
def test_the_time_is_found(line):
    assert mc.cluster([line], "log").table()["first_seen"] == ["2025-03-04 10:00:00"]


def test_a_printed_array_is_a_log_under_any_name(run):
    printed = json.dumps([{"msg": "up"}, {"msg": "down"}], indent=2).encode()
    assert run("cluster - -m log", stdin=printed).out.startswith("2 events")
