"""What the formats of logs mean for their clusters."""

import json

import pytest

import metricclust as mc

TRACE = [
    "ERROR no room",
    "java.lang.IllegalStateException: full",
    "\tat shop.Cart.add(Cart.java:4)",
]
ISO = "2025-03-04T10:00:00.123456Z"


@pytest.fixture
def groups(run, write):
    def groups(lines, options="", name="a.log"):
        write(
            name, "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        )
        seen = {}
        found = run(f"cluster {name} -m log -o - {options}").column("cluster")
        return [seen.setdefault(label, len(seen)) if label else None for label in found]

    return groups


@pytest.mark.parametrize(
    "prefix",
    [
        "Mar  4 10:00:00 Mercury shop: ",
        f"<11>1 {ISO} Mercury shop 42 - - \ufeff",
        f'<11>1 {ISO} web1 shop 42 - [req@1 ids="[1,2\\]"] ',
        "<11>1 - web1 shop 42 - - ",
        "2fa-1  | ",
        "alert-1  | ",
        f"[pod/a/b] {ISO} ",
        "build\tTest\t2025-03-04T10:00:00.1234567Z ",
    ],
)
def test_a_trace_in_any_envelope_is_one_event(groups, prefix):
    assert groups([prefix + line for line in [*TRACE, "INFO fine"]]) == [0, 0, 0, 1]


def test_the_two_words_after_a_stamp_are_compared_unless_they_are_surely_syslog(groups):
    said = ["connection opened: peer", "connection closed: peer", "all is well"]
    assert groups([f"{ISO} {text}" for text in said]) == [0, 1, 2]
    assert groups([f"Mar  4 10:00:00 {host} shop[1]: cart saved" for host in ("ash", "elm")]) == [
        0,
        0,
    ]


REQUESTS = [
    "1741082400.123 {n} 192.0.2.1 TCP_MISS/{status} 404 GET http://a.example/basket - DIRECT/a a/b",
    "1741082400.1 7 - GET http://a.example/ HTTP/1.1 text/html {status} {n}",
    "Mar  4 10:00:00 edge lb[4]: in 0/0/7 GET https://a.example/ HTTP/2.0 {status}/0/{n} 9 shop",
    "192.0.2.1:5 [04/Mar/2025:10:00:00.6] in shop/a 1/0/3/6/{n} {status} 500 - - ---- "
    '1/1/1/1/0 0/0 "GET /a HTTP/1.1"',
    f"h2 {ISO} app/a/b 192.0.2.1:2 10.0.0.1:80 0.1 0.1 0.1 {{status}} - {{n}} 5 "
    '"GET https://a.example:443/b HTTP/2.0"',
]


@pytest.mark.parametrize("layout", REQUESTS)
def test_requests_are_parted_by_their_status_and_by_no_other_number(groups, layout):
    lines = [layout.format(n=n, status=503 if n == 302 else 200) for n in (201, 302, 404, 500, 7)]
    assert groups(lines) == [0, 1, 0, 0, 0]


def test_a_request_without_an_answer_is_a_failure(groups):
    assert groups([REQUESTS[3].format(n=1, status=status) for status in (200, -1)]) == [0, 1]


def test_w3c_follows_each_of_its_headers(groups):
    first = ["#Version: 1.0", "#Fields: cs-method cs-uri-stem time-taken sc-status"]
    second = ["#Fields: sc-status cs-method cs-uri-stem", "200 GET /a/3", "500 GET /a/3", "cut"]
    lines = [*first, "GET /a/1 500 200", "GET /a/2 200 500", "GET /b/2 200 200", *second]
    assert groups(lines) == [None, None, 0, 1, 2, None, 0, 1, 3]


def test_caddy_is_grouped_by_path(groups):
    def line(path):
        request = {"method": "GET", "uri": path}
        return {"msg": "handled request", "request": request, "duration": 0.1, "status": 200}

    assert groups(map(line, ["/cart/1", "/blog/1", "/cart/2"])) == [0, 1, 0]


def call(name, **more):
    return {"eventTime": ISO, "eventSource": "s3.amazonaws.com", "eventName": name, **more}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["a.json", "a.log"])
def test_each_call_in_a_wrapper_is_an_event(groups, indent, name):
    calls = [
        call("ListObjectsV2"),
        call("GetFunction2015v2"),
        call("ListObjectsV2", note="it failed"),
    ]
    calls += [call("ListObjectsV2", errorCode="Denied"), call("ListObjectsV2", errorMessage="No")]
    assert groups([json.dumps({"Records": calls}, indent=indent)], name=name) == [0, 1, 0, 2, 3]


def test_a_wrapper_gives_its_other_members_to_each_record(run, write):
    events = [{"timestamp": 1741082400000, "message": "up"}] * 2
    write("a.json", json.dumps({"logGroup": "shop", "logEvents": events, "next": "t"}))
    rows = run("cluster a.json -m log -o -").rows
    assert [(row["logGroup"], row["next"]) for row in rows] == [("shop", "t")] * 2


def test_a_record_with_a_list_of_its_own_is_one_event(groups):
    items = [{"time": ISO, "sku": 1}, {"time": ISO, "sku": 2}]
    assert groups(
        [{"items": items, "msg": "order stored"}, {"id": 1, "items": [{"sku": 1}] * 2}]
    ) == [0, 1]


def test_each_record_of_an_otlp_batch_is_a_row(run, write):
    records = [{"body": {"stringValue": text}} for text in ("cart saved", "role granted")]
    batch = {"resourceLogs": [{"resource": {}, "scopeLogs": [{"logRecords": records}]}]}
    done = run("cluster -m log -o -", write("a.log", f"{json.dumps(batch)}\n" * 2))
    assert done.column("line") == ["1", "1", "2", "2"]
    assert done.column("cluster")[:2] == done.column("cluster")[2:] != ["0", "0"]


def test_alerts_are_grouped_by_their_whole_signature(groups):
    names = [f"LOCAL MALWARE Beacon of {kind} seen" for kind in ("ash", "elm", "fir", "M1", "M2")]
    alerts = [
        {"event_type": "alert", "alert": {"action": "allowed", "signature": n}} for n in names
    ]
    assert groups(alerts * 2) == [0, 1, 2, 3, 4] * 2


def test_the_parts_of_a_report_of_postgresql_stay_with_their_process(groups):
    said = [
        (1, "ERROR:  no tea"),
        (2, "LOG:  tidied"),
        (1, "STATEMENT:  SELECT"),
        (2, "LOG:  tidied"),
    ]
    lines = [f"2025-03-04 10:00:00 UTC [{pid}] {text}" for pid, text in said]
    assert groups([*lines, "\tI/O waits: 3 ms"]) == [0, 1, 0, 1, 1]


def test_slow_queries_are_grouped_by_their_statement(groups):
    def entry(user, statement, timed=True):
        head = [f"# User@Host: {user}[{user}] @ localhost []", "# Query_time: 2.0  Lock_time: 0.0"]
        return [f"# Time: {ISO}"] * timed + [*head, "SET timestamp=1741082400;", *statement]

    lines = entry("ada", ["SELECT a", "FROM t WHERE id = 1;"]) + entry(
        "bo", ["DELETE FROM t;"], False
    )
    lines += entry("cy", ["SELECT a FROM t", "WHERE id = 22;"])
    assert groups(lines) == [0] * 6 + [1] * 4 + [0] * 6


def test_a_trace_of_php_stays_whole(groups):
    trace = ["Stack trace:", "#0 Command line code(1): A->b('c')", "#1 {main}"]
    assert groups(["[2025-03-04 10:00:00] shop.ERROR: Uncaught LogicException", *trace]) == [0] * 4


@pytest.mark.parametrize(
    ("record", "fields"),
    [
        ({"log": "took time=30000ms timestamp=1546300800\n", "stream": "stdout", "time": ISO}, {}),
        ({"msg": "a", "order": {"timestamp": "2024-11-02T08:00:00Z"}, "time": ISO, "v": 0}, {}),
        ({"order": {"time": "2024-11-02T08:00:00Z"}, "meta": {"time": ISO}}, {"time": "meta.time"}),
        ({**dict.fromkeys("abcdefghijk", "}"), "in": {"ts": 1546300800}, "ts": ISO, "z": 1}, {}),
    ],
)
def test_the_outermost_time_counts(record, fields):
    found = mc.cluster([json.dumps(record)], mc.metrics.Log(fields=fields)).table()
    assert found["first_seen"] == ["2025-03-04 10:00:00"]


def test_a_level_in_the_payload_is_not_the_records():
    lines = [
        json.dumps({"level": 30, "msg": "read", "battery": {"level": n}}) for n in (15, 50, 60)
    ]
    assert mc.cluster(lines, "log").table()["severity"] == ["INFO"]


def test_a_format_that_no_line_fits_is_refused(run, write):
    write("a.log", "cart saved\n")
    assert "Format: plain lines" in run("cluster a.log -m log").out
    assert "fits --format squid" in run("cluster a.log -m log --format squid").error
    assert "'syslog'" in run("cluster a.log -m log --format sislog").error


def test_an_output_has_times_levels_fields_and_slots(run, write):
    lines = [
        f"Mar  4 10:00:0{n} web shop[7]: WARN job {n} took {n}0 ms user=u{n}" for n in range(3)
    ]
    write("a.log", "\n".join([*lines, "", "no stamp"]))
    done = run("cluster a.log -m log -o - --show user --show host --slots --save m")
    assert list(done.rows[0])[-5:] == ["time", "level", "user", "host", "slots"]
    assert list(done.rows[1].values())[-5:-1] == ["03-04T10:00:01", "WARN", "u1", "web"]
    assert json.loads(done.rows[1]["slots"])[-3:] == ["1", "10", "u1"]
    assert done.column("time")[3:] == ["", ""]
    assert run("predict m a.log --slots").column("slots") == done.column("slots")
    assert "needs --output" in run("cluster a.log -m log --slots").error


def test_parse_gives_a_log_its_message_level_and_time(run, write):
    said = [
        "7|W|ash|disk slow|2025-03-04 10:00",
        "8|W|elm|disk slow|2025-03-04 11:00",
        "9|E|ash|disk slow|",
    ]
    parse = r"^\d+\|(?P<level>\w)\|(?P<host>\w+)\|(?P<message>.*)\|(?P<time>.*)"
    done = run("cluster -m log -o - --save m", write("a.log", "\n".join(said)), "--parse", parse)
    assert done.column("item") == said and done.column("cluster") == ["0", "0", "1"]
    assert done.column("level") == ["WARN", "WARN", "ERROR"]
    assert done.column("time") == ["2025-03-04T10:00:00", "2025-03-04T11:00:00", ""]
    assert run("predict m a.log --where host=ash").column("cluster") == ["0", "1"]
    assert run("predict m a.log --where level=ERROR").column("line") == ["3"]


@pytest.mark.parametrize("key", ["timestamp", "severity", "event"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_event_with_a_list_of_events_is_no_batch(groups, key, order):
    members = [(key, ISO), ("errors", [{"message": "a"}, {"message": "b"}])]
    assert groups([dict(members[::order])]) == [0]


def test_structured_data_without_a_message_is_an_event(groups):
    said = ["OPENED", "CLOSED", "OPENED"]
    assert groups([f'<14>1 {ISO} fw flow - {id} [j@1 src="192.0.2.1"]' for id in said]) == [0, 1, 0]


def test_a_statement_stays_whole_in_a_container(groups):
    head = "db-1  | 2025-03-04 10:00:03 UTC [33] "
    assert groups([f"{head}ERROR:  no", f"{head}STATEMENT:  select", "db-1  | \tfrom x"]) == [0] * 3


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Mar  4 10:00:00 2001:db8::1 sshd[2]: up", "03-04T10:00:00"),
        ("Tue Mar  4 10:00:00 2025: up", "2025-03-04T10:00:00"),
        (".Mar  4 10:00:00.000: %LINK-3-UPDOWN: up", "03-04T10:00:00"),
        ("# Time: 250304 10:00:00\nSET timestamp=1741082400;\nSELECT 1;", "2025-03-04T10:00:00"),
    ],
)
def test_stamps_that_are_easily_misread(run, write, text, time):
    assert set(run("cluster -m log -o -", write("a.log", text)).column("time")) == {time}


def test_a_request_may_hold_a_quote(run, write):
    write("a.log", r'192.0.2.1 - Ada Q [04/Mar/2025:10:00:04 +0000] "GET /q?x=\"> HTTP/1.1" 500 0')
    (row,) = run("cluster a.log -m log -o - --show client --where status=500").rows
    assert (row["client"], row["level"]) == ("192.0.2.1", "ERROR")
