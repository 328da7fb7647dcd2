import random
import re
import subprocess
import sys
from itertools import chain, count, islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datasets import logs
from metricclust._core.texts import Texts
from metricclust.formats.opening import open_lines
from metricclust.io.series import SeriesTexts
from metricclust.metrics.log.events import MAX_LINES, events, joined
from metricclust.metrics.log.events.continuation import MAX_ANNOUNCED, OPENING, Event

STAMP = "2025-03-14 09:00:00,123 "
JAVA = [
    "java.io.IOException: pipe closed",
    "\tat a.B.c(B.java:1)",
    "Caused by: a.b.Oddity: no",
    "\tat a.B.d(B.java:2)",
    "\t... 3 more",
]
PYTHON = [
    "Traceback (most recent call last):",
    '  File "a.py", line 1, in <module>',
    "    go()",
    "KeyError: 'x'",
    "",
    "During handling of the above exception, another exception occurred:",
    "",
    "Traceback (most recent call last):",
    '  File "a.py", line 3, in <module>',
    "shop.OutOfStock: tea",
]
NODE = ["TypeError: x is not a function", "    at go (/app/a.js:1:2)"]
GO = ["", "goroutine 1 [running]:", "main.(*T).run(0x1)", "\t/app/a.go:9 +0x1d", "created by a.b"]
DOTNET = ["System.IO.IOException: no", "   at A.B()", "--- End of stack trace ---", "   at A.C()"]


@pytest.mark.parametrize("trace", [JAVA, PYTHON, NODE, GO, DOTNET])
@pytest.mark.parametrize("header", [STAMP + "ERROR ", "ERROR:root:", ""])
def test_a_trace_joins_its_header(header, trace):
    expected = [[header + "up"], [header + "it broke", *trace], [header + "down"]]
    assert list(events(chain.from_iterable(expected))) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["pump started", "pump stopped", " valve open", "ValueError: 1", "ValueError: 2", "done"],
        ["    all lines", "    are indented", "    alike"],
        ['{"time":"2025-03-14T09:00:00Z"}', "a stray print", '{"msg":"b"}', "level=info msg=c"],
        ["seen at Fri Mar 14 09:00:00 2025", "next message", "and one more"],
        ['10.0.0.1 "GET /2025-03-14/a" 200', '10.0.0.1 "GET /b" 200'],
        [STAMP + "INFO a", "WARN b", "  " + STAMP + "INFO c"],
    ],
)
def test_these_lines_are_one_event_each(lines):
    assert list(events(lines)) == [[line] for line in lines]


GROUP = [
    "  + Exception Group Traceback (most recent call last):",
    "  | ExceptionGroup: a",
    "  +-+--",
]
SYSLOG = "Mar 14 09:00:00 box app[7]: "


@pytest.mark.parametrize("crash", [PYTHON[:4], JAVA, GROUP])
@pytest.mark.parametrize(
    "above",
    [
        '10.0.0.1 - - [04/Mar/2025:10:00:00 +0000] "GET /error HTTP/1.1" 404 5 "-" "c"',
        STAMP + "INFO GET /cart 404",
        '{"level":"warn","msg":"it failed"}',
    ],
)
def test_these_own_no_exception(above, crash):
    assert list(events([above, *crash])) == [[above], crash]


@pytest.mark.parametrize(
    "lines",
    [
        [SYSLOG + line.replace("\t", "#011") for line in ("ERROR no", *JAVA)],
        *(
            [prefix + line for line in ("ERROR no", *JAVA)]
            for prefix in (
                "postgres | ",
                "<14>1 2025-03-14T09:00:00Z box app 7 - - ",
                "2025-03-14T09:00:00+00:00 app[web.1]: ",
                "2025-03-14T09:00:00+00:00 Web01 shop: ",
            )
        ),
        [STAMP + "\tERROR\tno", "main.fetch", "\t/a.go:20", "a.b/c.(*T).run", "\t/a.go:9"],
        ["thread 'main' panicked at a.rs:2:5:", "no tea", "note: run with `RUST_BACKTRACE=1`"],
        ["Exception in thread Thread-1:", *PYTHON[:4], "[SQL: SELECT 1]"],
        [STAMP + "ERROR no", JAVA[0], "", "The last packet was sent 5 ms ago.", *JAVA[1:]],
        [f"[{STAMP}] app.ERROR: no", "[stacktrace]", "#0 /a.php(1): b()", "#1 {main}", '"} '],
        ["FATAL ERROR: heap out of memory", " 1: 0xb7a940 node::Abort()", "10: 0xb7a941 go"],
        ["fail: Shop.Orders[0]", "      Error: could not save"],
    ],
)
def test_these_lines_are_one_event(lines):
    assert list(events([*lines, STAMP + "INFO next"])) == [lines, [STAMP + "INFO next"]]


def test_tracebacks_in_a_row_are_separate_events():
    assert list(events(PYTHON[:4] * 3)) == [PYTHON[:4]] * 3


def test_a_message_of_several_lines_is_one_event():
    lines = [STAMP + "INFO query:", "SELECT a", "FROM b", STAMP + "INFO done"]
    assert list(events(lines)) == [lines[:3], lines[3:]]


def test_one_stamp_does_not_swallow_a_file_of_bare_messages():
    sizes = [len(event) for event in events([STAMP + "begin:"] + ["a message"] * 100)]
    assert sizes == [1 + MAX_ANNOUNCED] + [1] * (100 - MAX_ANNOUNCED)


@pytest.mark.parametrize("style", logs.STYLES)
def test_generated_events_are_found_again(style):
    written = list(logs.generate(1500, style=style, traces=True))
    assert any("\n" in event for event in written)
    assert ["\n".join(event) for event in events("\n".join(written).split("\n"))] == written


def test_record_start_overrides_the_guess():
    lines = ["before", "> a", STAMP + "b > c", "> d"]
    assert list(events(lines, re.compile(">"))) == [lines[:1], lines[1:3], lines[3:]]


@pytest.mark.parametrize("start", [None, re.compile("never")])
def test_an_endless_event_is_cut(start):
    assert len(next(events(("\tat a.B.c(B.java:1)" for _ in count()), start))) == MAX_LINES


def test_an_event_waits_for_one_more_line_only():
    read = count()
    stream = events(f"{STAMP}INFO {at}" for at in read)
    assert len(list(islice(stream, 3))) == 3
    assert next(read) == 4


LINES = st.sampled_from([*JAVA, *PYTHON, *GO, STAMP + "INFO a", "plain", "}"]) | st.text(max_size=9)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(LINES, max_size=20))
def test_every_line_is_in_one_event_in_order(lines):
    found = list(events(lines))
    assert all(found)
    assert list(chain.from_iterable(found)) == lines


def test_reading_events_and_fields_does_not_load_numba():
    code = "import sys, metricclust.metrics.log.events; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def line_by_line(lines):
    """The oracle: each line goes through the rules, with the open event of its source."""
    opened, heads, source, sources = open_lines(Texts(lines)), [], "", {}
    headers = opened.text.without_suffix(opened.message)
    for at, (text, header, own) in enumerate(
        zip(opened.message, headers, opened.sources(), strict=True)
    ):
        source = own or source
        head, event = sources.get(source, (None, None))
        if event is None or OPENING.match(text) or not event.takes(text, header):
            sources[source] = head, event = at, Event(text)
        heads.append(head)
    return heads


KINDS = [STAMP + "INFO up"] * 5 + ["", "bare", "\tat a.B.c(B.java:1)", "7 up", "[12:00:00] up"]
KINDS += ["ts=1 level=error", STAMP + "ERROR no", STAMP + "INFO said:", "ts=2 level=error\tmain"]
KINDS += ["main.run", STAMP + "WARN slow", STAMP + "WARN failed", "KeyError: 3", "open {", "}"]
KINDS += ["thread 'a' panicked at a.rs:1:", "#0 {main}", "\u00a0 wide", "  deeper", "Killed"]
KINDS += [*JAVA, *PYTHON, *GO, *GROUP, *DOTNET]


@pytest.mark.parametrize("held", [Texts, SeriesTexts.of])
@pytest.mark.parametrize("size", [7, 3000])
@pytest.mark.parametrize("prefixes", [[""], ["a-1 | ", "b-1 | ", SYSLOG, ""]])
def test_columns_give_the_events_of_reading_line_by_line(held, size, prefixes):
    rng, n = random.Random(size), min(100 * size, 9000)
    lines = [
        rng.choice(prefixes) + k
        for k in rng.choices(KINDS, k=n)
        for _ in range(rng.choice([1, 1, 3]))
    ]
    heads = []
    for found in joined(held(lines[at : at + size]) for at in range(0, len(lines), size)):
        heads += (found.heads + len(heads)).tolist()
    assert heads == line_by_line(lines)


@pytest.mark.parametrize("n_sources", [70, 20_000])
def test_a_trace_stays_whole_among_any_number_of_sources(n_sources):
    others = [f"[pod/web-{n}/app] {STAMP}INFO served" for n in range(n_sources)] * 2
    head, *rest = (f"[pod/db-0/app] {line}" for line in [STAMP + "ERROR no", *JAVA])
    assert next(events([head, *others, *rest])) == [head, *rest]
