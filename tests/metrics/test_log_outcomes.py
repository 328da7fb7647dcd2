"""A failure never hides among successes."""

import json
import random

import pytest

import metricclust as mc
from datasets import logs
from metricclust.io.series import SeriesTexts
from metricclust.metrics import Log
from metricclust.metrics.log.events import events

STAMP = "2025-03-14 09:00:00,123 "
REQUEST = '10.0.0.1 - - [14/Mar/2025:09:00:00 +0000] "{} HTTP/1.1" {} 404 "-" "error-bot/1"'


def failure(event, metric=None):
    metric = metric or Log()
    return metric.failure(*metric.fold([event]))


def severity(event, metric=None):
    metric = metric or Log()
    return metric.severity(*metric.fold([event]))


def groups(items, metric="log"):
    first = {}
    return [first.setdefault(label, len(first)) for label in mc.cluster(items, metric).labels]


#: A line with a place for its outcome, a success, and a failure.
OUTCOMES = [
    (
        "the nightly copy of all orders from the main store to the cold store has {}",
        "ended",
        "failed",
    ),
    ("job done result={}", "success", "FAILURE"),
    ("job done state={}", "JOB_DONE", "JOB_TIMED_OUT"),
    ("pod changed reason={}", "Scheduled", "FailedScheduling"),
    ("probe answered status={}", "up", "degraded"),
    ("sync done n=3{}", "", ' err="no route to host"'),
    ("sync done err={}", "<nil>", "EOF"),
    ("login checked success={}", "true", "false"),
    ("query ended timedOut={}", "false", "true"),
    ("web.service: Main process exited, code=exited, status={}", "0/SUCCESS", "203/EXEC"),
    ("child exited with code {}", "0", "137"),
    ("child ended, exit status {}", "0", "3221225477"),
    ("call returned rc={}", "0x0", "-1"),
    ("task ended (exitCode: {})", "0", "2"),
    ("Tests run: 12, Failures: {}, Skipped: 0", "0", "1"),
    ("backup ended with {} errors", "0", "12"),
    ("backup ended errorCount={}", "0", "3"),
    ("Served GET /cart in 404 ms with status {}", "200", "503"),
    ("GET /cart {} 12.5 ms - 512", "200", "500"),
    ("[GIN] 10:00:00 | {} | 1.2ms | 10.0.0.1 | GET /cart", "204", "429"),
    ("Completed {} in 3ms", "200 OK", "500 Internal Server Error"),
    ("upstream answered http.response.status_code={}", "201", "502"),
    ("copied the next block and " * 40 + "{}", "finished", "crashed"),
    ("copied the next block and " * 400 + "{}", "finished", "crashed"),
    ("report of the day\n    tables: all\n    copies: {}", "fine", "one is corrupt"),
    ("task 7 of the job has now moved on from RUNNING to {}", "DONE_CLEANUP", "FAIL_CLEANUP"),
    ("GET /cart user 201 -> {}", "200", "500"),
    ("app[200]: GET /cart {} 12ms", "200", "500"),
    ("GET\t/cart\t{}\t5", "200", "502"),
    ("OPTIONS /cart {} 1.2 ms - 0", "204", "500"),
    ("10.0.0.1 TCP_MISS/{} 512 GET http://a.example/", "200", "503"),
    ("payments responded with {} after 34 ms", "200", "503"),
    ("<-- {} https://a.example/b (3ms)", "200", "503"),
    ("Process 9 finished with code {}", "0", "137"),
    ("Command returned {}", "0", "1"),
    ("received event charge.{}", "succeeded", "failed"),
    ("web1 : ok=3 changed=0 unreachable={}", "0", "1"),
    ("login checked success={}", "1", "0"),
    ("query answered rcode={}", "NOERROR", "SERVFAIL"),
    ("任务已经执行{}", "完成", "失败"),
]
FIELDS = [
    ({"error": None}, {"error": "disk is full"}),
    ({"errors": []}, {"errors": [{"code": 7}]}),
    ({}, {"err": {"type": "Error", "message": "no", "stack": "Error: no\n    at a (b.js:1:2)"}}),
    ({"ok": True}, {"ok": False}),
    ({"res": {"statusCode": 200}}, {"res": {"statusCode": 500}}),
    ({"httpRequest": {"status": "200"}}, {"httpRequest": {"status": "404"}}),
    ({"event": {"outcome": "success"}}, {"event": {"outcome": "failure"}}),
    ({"status": 200.0}, {"status": 500.0}),
    ({"failedItems": 0}, {"failedItems": 7}),
    ({"ready": True}, {"ready": False}),
    ({"grpc.code": "OK"}, {"grpc.code": "DataLoss"}),
    ({"type": "charge.succeeded"}, {"type": "charge.failed"}),
    ({"exit_code": 0}, {"exit_code": 1}),
    ({"step": "copied"}, {"step": "crashed"}),
    ({"pad": "x y " * 4000, "result": "ok"}, {"pad": "x y " * 4000, "result": "timeout"}),
    tuple(
        {"attributes": [{"key": "http.status_code", "value": {"intValue": status}}]}
        for status in ("200", "503")
    ),
]
PAIRS = [(f"INFO {line}".format(good), f"INFO {line}".format(bad)) for line, good, bad in OUTCOMES]
PAIRS += [tuple(json.dumps({"level": "info", "msg": "done"} | f) for f in pair) for pair in FIELDS]
PAIRS += [tuple(REQUEST.format("GET /cart", status) for status in (200, 503))]


@pytest.mark.parametrize(("good", "bad"), PAIRS, ids=lambda line: line[-50:])
def test_a_failure_is_apart_novel_and_sorted_first(good, bad):
    assert failure(good) is None
    assert failure(bad)
    assert mc.cluster([good] * 9, "log").predict([good, bad]).tolist() == [0, -2]
    assert mc.cluster([good] * 9 + [bad], "log").table("severity")["size"] == [1, 9]


@pytest.mark.parametrize(
    "line",
    [
        "build ended with no errors",
        "0 tests failed",
        "12 passed, 0 failed",
        "12 passed 0 failed",
        "12 tests 0 failed",
        "INFO 0 failed",
        "the import found 0 invalid rows",
        "suite 0 tests failed",
        "summary 0 errors",
        "session timeout set to 30, readTimeout=5 timeout=1s",
        "registered org.shop.errors.Handler and ErrorPage in /var/log/error",
        "failover is ready, on error it takes over",
        "query returned 404 rows in 500 ms",
        "set ERROR_LOG=on and TIMEOUT_MS: 5 in SocketWithTimeout$Pool",
        "evicted 22 entries from the cache",
        "app[500]: GET /cart 200",
        "Request starting HTTP/1.1 POST http://localhost/a - application/json 412",
        "POST /upload stored 500 rows",
        "DELETE FROM carts WHERE id = 404",
        "CMD (test -x /a || exit 1)",
        "saved country_code=NO area_code=415 errors=0.00",
        '{"msg":"hi","stack":"production","error":"N/A","ignore_errors":true}',
        "took 503 ms for GET /cart",
        '{"level":"info","msg":"hi","userAgent":"crash bot","denied":false,"error":""}',
    ],
)
def test_these_are_no_failures(line):
    assert failure(line) is None


@pytest.mark.parametrize("line", ["Login failed: 0 attempts left", "error: no space", "Failed:"])
def test_a_value_must_be_whole_to_deny_a_failure(line):
    assert failure(f"INFO job: {line}")


@pytest.mark.parametrize(
    "line",
    [
        "ERROR Disk {} is full",
        "INFO Task {} failed",
        "INFO Process {} was killed",
        "INFO pod web-{} crashed",
        "INFO job #{} timed out",
        "INFO cuda:{} out of memory",
    ],
)
def test_a_zero_that_names_a_thing_denies_no_failure(line):
    assert failure(line.format(0)) == failure(line.format(1)) is not None
    assert mc.cluster([line.format(n) for n in range(3)], "log").n_clusters == 1


def test_another_error_is_another_failure():
    lines = [
        f'msg="sync done" err="{error}"'
        for error in ("disk 1 is full", "disk 2 is full", "bad key")
    ]
    assert groups(lines) == [0, 0, 1]


def test_bare_templates():
    lines = ["done status=200", "done status=500", 'msg=done err="no"', "msg=done"]
    assert groups(lines, Log(outcomes=False)) == [0, 0, 1, 1]
    assert severity("Killed", Log(outcomes=False)) == "FATAL"
    assert severity("it failed", Log(outcomes=False)) is None


@pytest.mark.parametrize(
    ("record", "level"),
    [
        ({"severity": "ALERT", "textPayload": "a"}, "FATAL"),
        ({"severity": 400, "jsonPayload": {"message": "a"}}, "WARN"),
        ({"severityNumber": 17, "body": {"stringValue": "a"}}, "ERROR"),
        ({"severity_text": "WARN", "body": "a"}, "WARN"),
        ({"log": {"level": "error"}, "message": "a"}, "ERROR"),
        ({"PRIORITY": "2", "MESSAGE": "a"}, "FATAL"),
        ({"version": "1.1", "short_message": "a", "level": 4}, "WARN"),
        ({"@l": "Warning", "@mt": "a"}, "WARN"),
        ({"level": "dpanic", "msg": "a"}, "FATAL"),
        ({"level": 40, "msg": "a"}, "WARN"),
        ({"levelno": 40, "message": "a"}, "ERROR"),
        ({"s": "E", "msg": "a"}, "ERROR"),
        ({"level": "info", "record": {"error_severity": "FATAL", "message": "a"}}, "FATAL"),
        ({"importance": "warning", "msg": "a"}, "WARN"),
        ({"textPayload": "2025-03-14 09:00:00 WARN a", "severity": "INFO"}, "WARN"),
        ({"level": " info ", "priority": "critical", "msg": "a"}, "INFO"),
        ({"textPayload": "Segmentation fault"}, "FATAL"),
        ({"priority": 1, "level": 3, "msg": "a"}, None),
    ],
)
def test_levels_by_their_names(record, level):
    assert severity(json.dumps(record)) == level
    assert severity(json.dumps(record, separators=(",", ":"))) == level
    assert severity(json.dumps(record, indent=2)) == level


SAID = ["connection accepted", "cache warmed up", "接続を閉じました", "ready"]


@pytest.mark.parametrize(
    "make",
    [
        lambda said, n: {"jsonPayload": {"message": said}, "insertId": f"a{n}"},
        lambda said, n: {"body": {"stringValue": said}},
        lambda said, n: {"MESSAGE": said, "_CMDLINE": f"run {'it' * n} now"},
        lambda said, n: {"short_message": said, "full_message": "more on " + "it" * n},
        lambda said, n: {"@m": "for " + "x" * n, "@mt": said},
        lambda said, n: {"msg": "record", "record": {"message": f"it says {said}"}},
        lambda said, n: {"log": json.dumps({"msg": said, "n": n}), "kubernetes": {"pod": "a"}},
        lambda said, n: {"event": said.split()[0], "title": "the book of " + "it" * n},
        lambda said, n: {"eventName": said.split()[0], "userAgent": "a tool like " + "it" * n},
        lambda said, n: {"who": "Ann " + "Lee" * n, "note": "all is well", "what": f"now {said}"},
    ],
)
def test_the_message_is_found(make):
    lines = [json.dumps(make(SAID[n % 4], n)) for n in range(12)]
    assert groups(lines) == [0, 1, 2, 3] * 3
    assert groups([line[:-1] for line in lines]) == [0, 1, 2, 3] * 3


def test_the_user_may_name_the_fields():
    metric = Log(fields={"message": "a.w", "level": "l", "time": "when", "outcome": "how"})
    base = {
        "msg": "same",
        "time": 1741943107,
        "when": "2020-01-02T03:04:05Z",
        "l": 6,
        "how": "green",
    }
    changes = [{}, {"a": {"w": "down"}}, {"l": 3}, {"how": "amber"}, {"how": 7}, {"msg": "other"}]
    lines = [json.dumps(base | {"a": {"w": "up"}} | change) for change in changes]
    assert groups(lines, metric) == [0, 1, 2, 3, 4, 0]
    table = mc.cluster(lines, metric).table("severity")
    assert (table["severity"][0], table["first_seen"][0]) == ("ERROR", "2020-01-02 03:04:05")
    with pytest.raises(mc.InputError, match="one of message, level"):
        Log(fields={"text": "a"})


@pytest.mark.parametrize("values", [(4624, 4625), ("E12", "E13"), ("ORA-1", "ORA-2"), (200, 201)])
def test_each_value_of_a_named_outcome_is_apart(values):
    metric = Log(fields={"outcome": "EventID"})
    for form in ('{{"msg": "seen", "EventID": {}, "n": {}}}', "msg=seen EventID={} n={}"):
        lines = [form.format(json.dumps(values[n % 2]), n) for n in range(4)]
        assert groups(lines, metric) == [0, 1, 0, 1]
        assert failure(lines[0], metric) is None


def test_a_named_field_that_is_nowhere_is_remarked_on(caplog):
    mc.cluster(['{"msg": "a"}'], Log(fields={"message": "nope"}))
    assert "no event has the field 'nope'" in caplog.text


@pytest.mark.parametrize(
    "line",
    [
        "[   12.000000] BUG: kernel NULL pointer dereference, address: 0000000000000000",
        "Mar 14 09:00:00 box app[7]: Segmentation fault",
        "free(): double free detected in tcache 2",
    ],
)
def test_a_crash_is_fatal_behind_any_header(line):
    assert severity(line) == "FATAL"


def test_a_request_line_in_json_counts_and_its_agent_does_not():
    lines = [
        json.dumps({"request": f"GET /{path} HTTP/1.1", "status": 200, "http_user_agent": agent})
        for agent in ("a tool like this", "some other browser")
        for path in ("cart/1", "login")
    ]
    assert groups(lines) == [0, 1, 0, 1]


def test_values_of_one_word_make_no_forms():
    names = ["".join(random.Random(n).choices("ghjklm", k=6)) for n in range(200)]
    assert len(set(Log().fold([json.dumps({"msg": "hi", "user": name}) for name in names]))) == 1


def test_requests_group_by_method_start_and_class():
    requests = [
        ("GET /api/v1/users/7", 200),
        ("GET /api/v2/users?page=2", 206),
        ("GET /api/v1/orders/7", 200),
        ("POST /api/v1/orders", 200),
        ("GET /api/v1/orders/8", 304),
        ("GET /a.css", 200),
        ("GET /b.css?v=2", 200),
    ]
    lines = [REQUEST.format(*request) for request in requests]
    assert groups(lines) == [0, 0, 1, 2, 3, 4, 4]
    fields = (
        dict(zip(("method", "path"), asked.split(), strict=True), status=n) for asked, n in requests
    )
    assert groups(list(map(json.dumps, fields))) == [0, 0, 1, 2, 3, 4, 4]
    result = mc.cluster(lines, "log")
    assert all(
        Log.captures(result.patterns[at], line)
        for at, line in zip(result.labels, lines, strict=True)
    )
    probes = [REQUEST.format("GET /" + "x" * n, 404) for n in range(1, 300)]
    assert mc.cluster(probes, "log").n_clusters == 25


NANOS = "2025-03-14T09:00:00.000000001Z"


def docker(text, stream="stdout"):
    return json.dumps({"log": text, "stream": stream, "time": NANOS}, separators=(",", ":"))


def in_pieces(line, whole, part):
    return [part(line[:9]), whole(line[9:])] if len(line) > 9 else [whole(line)]


def coloured(line):
    return line.replace("INFO", "\x1b[32mINFO\x1b[0m").replace("ERROR", "\x1b[1;31mERROR\x1b[0m")


def each(wrap):
    return lambda event: [wrap(line) for line in event.split("\n")]


def cri(line, tag="F", stream="stdout"):
    return f"{NANOS} {stream} {tag} {line}"


ENVELOPES = {
    "none": each(str),
    "colours": each(coloured),
    "Docker": each(lambda line: docker(line + "\n")),
    "Docker, colours": each(lambda line: docker(coloured(line) + "\n")),
    "Docker, spaced": each(lambda line: json.dumps({"stream": "stdout", "log": line + "\n"})),
    "CRI": each(cri),
    "CRI, partial": lambda event: [
        piece for line in event.split("\n") for piece in in_pieces(line, cri, lambda p: cri(p, "P"))
    ],
    "kubectl --timestamps": each(lambda line: f"{NANOS} {line}"),
    "kubectl --prefix": each(lambda line: f"[pod/web-7d9f/app] {line}"),
    "kubectl, both": each(lambda line: f"[pod/web-7d9f/app] {NANOS} {line}"),
    "Compose": each(lambda line: f"\x1b[36mweb-1  |\x1b[0m {line}"),
    "syslog": lambda event: [
        "Mar 14 09:00:00 box app[7]: " + event.replace("\n", "#012").replace("\t", "#011")
    ],
    "journalctl": each(lambda line: f"Mar 14 09:00:00 box app[7]: {line}"),
}
CRASHES = [
    "Segmentation fault (core dumped)",
    "run.sh: line 4:  1234 Killed                  python job.py",
    "cp: cannot stat '/srv/a.pdf': No such file or directory",
    'Exception in thread "main" java.lang.OutOfMemoryError: heap\n\tat a.B.c(B.java:1)',
    'Traceback (most recent call last):\n  File "a.py", line 3, in go\n    go()\nshop.Oops: 1',
    "panic: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:9 +0x1d",
    "TypeError: x is not a function\n    at go (/app/a.js:1:2)",
    "thread 'main' panicked at src/main.rs:2:5",
]


def one_failure(rng, routine):
    """A crash, or one of the routine lines with a bad outcome or a bad level."""
    line = rng.choice([line for line in routine if "INFO" in line])
    changes = [" result=failure", ' err="disk is full"', " exit_code=3", " status=503"]
    return rng.choice(
        [rng.choice(CRASHES), line + rng.choice(changes), line.replace("INFO", "ERROR")]
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("envelope", ENVELOPES)
def test_one_failure_anywhere_in_any_envelope_is_apart_and_novel(envelope, seed, write):
    rng, wrap = random.Random(f"{envelope}{seed}"), ENVELOPES[envelope]
    generated = logs.generate(150, seed, rng.choice(["log4j", "python", "spring", "columns"]))
    routine = [
        line for line in generated if not failure(line) and severity(line) in ("INFO", "DEBUG")
    ]
    good = [line for event in ["Starting up, version 2", *routine] for line in wrap(event)]
    model = mc.cluster(mc.read(write("good.log", "\n".join(good))), "log")
    for _ in range(5):
        at, bad = rng.randrange(len(routine)), one_failure(rng, routine)
        before, own, after = (
            [line for event in part for line in wrap(event)]
            for part in (routine[:at], [bad], routine[at:])
        )
        rows = mc.read(write("bad.log", "\n".join(before + own + after)))
        expected = [False] * len(before) + [True] * len(own) + [False] * len(after)
        result = mc.cluster(rows, "log")
        assert (result.labels == result.labels[len(before)]).tolist() == expected, bad
        assert result.table("severity")["cluster"][0] == result.labels[len(before)], bad
        assert (model.predict(rows) == -2).tolist() == expected, bad


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_an_envelope_changes_no_event_and_no_cluster(envelope):
    written = list(logs.generate(400, traces=True))
    wrapped = list(map(ENVELOPES[envelope], written))
    assert list(events(line for event in wrapped for line in event)) == wrapped
    items = ["\n".join(event) for event in wrapped]
    assert groups(items) == groups(written)
    result = mc.cluster(items, "log")
    for label, item in zip(result.labels, items, strict=True):
        assert Log.captures(result.patterns[label], item) is not None


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_a_line_has_one_form_whatever_stands_beside_it(envelope):
    lines = ENVELOPES[envelope]("\n".join(logs.generate(60)))
    lines += list(logs.generate(60, style="json"))
    expected = [Log().fold([line])[0] for line in lines]
    assert Log().fold(lines) == list(Log().fold_column(SeriesTexts.of(lines))) == expected


@pytest.mark.parametrize(
    "wrap",
    [
        lambda line, source: cri(line, stream=("stdout", "stderr")[source]),
        lambda line, source: docker(line + "\n", ("stdout", "stderr")[source]),
        lambda line, source: f"{('web-1', 'db-1')[source]:<7}| {line}",
        lambda line, source: f"[pod/web-{source}/app] {line}",
    ],
)
@pytest.mark.parametrize("block", [50, 10**6])
def test_interleaved_sources_keep_their_events_whole(wrap, block, write, monkeypatch):
    monkeypatch.setattr("metricclust.io.source.BLOCK", block)
    trace = ["ERROR Could not pay", "java.io.IOException: no", "\tat a.B.c(B.java:1)"] * 4
    lines = [each for line in trace for each in (wrap(line, 1), wrap("INFO Served a page", 0))]
    result = mc.cluster(mc.read(write("a.log", "\n".join(lines))), "log")
    assert (result.labels.tolist(), result.sizes.tolist()) == ([1, 0] * 12, [12, 4])


def test_a_source_that_falls_silent_holds_nothing_back():
    lines = (cri("INFO up", stream="stdout" if at else "stderr") for at in range(10**9))
    assert next(events(lines)) == [cri("INFO up", stream="stderr")]


def test_docker_joins_its_long_lines_but_not_those_that_never_have_an_end():
    lines = [docker("INFO a\n"), docker("INFO b"), docker("c\n")]
    assert list(map(len, events(lines))) == [1, 2]
    assert list(map(len, events([docker("INFO a"), docker("INFO b")]))) == [1, 1]


@pytest.mark.parametrize("colour", ["\\x1b", "\\u001b", "\\033", "\\e", "#033", "^["])
def test_escaped_colours(colour):
    assert Log()(f"{colour}[31mERROR{colour}[0m disk 1", "ERROR disk 2") == 0


def test_the_representative_does_not_depend_on_the_order(write):
    lines = list(logs.generate(300))
    found = [mc.cluster(order, "log") for order in (lines, lines[::-1])]
    found += [mc.cluster(mc.read(write("a.log", "\n".join(lines[::-1]))), "log")]
    assert len({(*result.representatives, *result.patterns) for result in found}) == 1


@pytest.mark.parametrize(
    ("event", "said"),
    [
        ("EXT4-fs (sda1): re-mounted. Opts: errors=remount-ro", None),
        ("dev=sda1 type=ext4 errors=panic", None),
        ("could not mount sda1 with errors=continue", "unable"),
        ("sync done errors=continued-twice", "error"),
        ("type=SYSCALL msg=audit(1364481363.243:24): syscall=2 success=yes exit=3 pid=9", None),
        ("kernel: audit: a call ended with syscall=2 success=yes exit=3", None),
        ("type=SYSCALL syscall=2 success=no exit=-13 pid=9", "exit code, false"),
        ("job=backup exit=3 pid=9", "exit code"),
        ('{"name":"GET /cart","status":{"code":1}}', None),
        ('{"name":"GET /cart","status":{"code":2}}', "error"),
    ],
)
def test_a_setting_or_a_returned_value_is_no_failure_but_a_spans_status_is(event, said):
    assert failure(event) == said


@pytest.mark.parametrize(
    ("warning", "trace", "severities"),
    [
        ("low disk", 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 3', 2),
        ("low disk", "TypeError: x is undefined\n    at f (a.js:1:1)", 2),
        ("call failed", 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 3', 1),
        ("retrying", "java.io.IOException: reset\n\tat a.B.c(B.java:1)", 1),
    ],
)
def test_an_uncaught_exception_is_no_part_of_a_warning(warning, trace, severities):
    found = events([f"{STAMP}WARN {warning}", *trace.split("\n")])
    assert [severity("\n".join(event)) for event in found] == ["WARN", "ERROR"][:severities]
