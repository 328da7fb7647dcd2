import itertools
import pickle
import random
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metricclust as mc
from benchmarks.quality_logs import load, scores
from datasets import logs, public
from metricclust._core.errors import InputError, ItemError
from metricclust.metrics import Log
from metricclust.metrics.log.events import events
from metricclust.metrics.log.forms import MAX_LENGTH
from metricclust.metrics.log.patterns import MASK, gaps

STAMP = "2025-03-14 09:00:00,123 "
quick = settings(max_examples=100, derandomize=True, deadline=None)


def groups(lines, metric="log"):
    """The labels, numbered in order of first appearance."""
    first = {}
    return [first.setdefault(label, len(first)) for label in mc.cluster(lines, metric).labels]


def fitted(lines):
    return mc.cluster(lines, "log").metric


def assert_patterns_match(result, lines):
    patterns = dict(zip(result.ids, result.patterns, strict=True))
    for line, label in zip(lines, result.labels, strict=True):
        assert Log.captures(patterns[label], line) is not None, (patterns[label], line)


@pytest.mark.parametrize(
    ("line", "form"),
    [
        ("took -12.5ms, id=0x1F", "took #, id=#"),
        ("from 10.0.0.1:80 and [fe80:0:1]", "from # and [#]"),
        ("id 123e4567-dead-12d3-a456-426614174000.", "id #."),
        ("mac FF:F2:AB:CD:0e:aa sum deadbeef", "mac # sum #"),
        ("key QzXwRtPkLmNb for getUserByName", "key # for getUserByName"),
        ("Fri Mar 14 a faded cafe", "# # # a faded cafe"),
        (
            "open /a/b.txt: see https://x.example/y?z=q, C:\\d\\e and/or",
            "open #: see https:#, C:# and/or",
        ),
        ("byte \\xf7 用户12登录 \udcf7", "byte \\xf7 用户#登录 \udcf7"),
        ("reloadSettings1514044800 worker1514044800", "reloadSettings# #"),
        ("a\0b c", "a#b c"),
        ("line\r\n", "line"),
        ("", ""),
    ],
)
def test_fold_masks_values(line, form):
    assert Log().fold(["before", line, "after"]) == ["before", form.replace("#", MASK), "after"]


PIECES = ["a", "Mar", "12", "ab", ":", "-", "/", " ", "\\", "x", "<", ">", "*", "<*>", "\0", "\x01"]
PIECES += ["\n", "\r", "\t", "é", '"', "=", "{", "[", "]", "\x1b[1m", "INFO ", "msg=", "a.BError"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=12)


@quick
@given(st.lists(TEXTS, max_size=8))
def test_a_form_does_not_depend_on_its_neighbours(lines):
    assert Log().fold(lines) == [Log().fold([line])[0] for line in lines]


def test_a_long_log_folds_to_few_forms():
    lines = list(logs.generate(30_000))
    forms = Log().fold(lines)
    assert len(set(forms)) < 1500
    assert forms[-50:] == Log().fold(lines[-50:])


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["solo"], [0]),
        (["put,7,ok", "put,8,ok"], [0, 0]),
        (["disk 1 full", "disk 2 full"], [0, 0]),
        (["pump started", "pump stopped"], [0, 1]),
        (["", " ", "a"], [0, 0, 1]),
        (["用户12登录成功", "用户3登录成功", "用户12登录失败"], [0, 0, 1]),
        (["Disk ERROR", "Network ERROR"], [0, 1]),
        (["sent 12 B", "sent 1.5 KB", "sent nothing"], [0, 0, 1]),
        (["no table 'a'", "no table 'b'"], [0, 0]),
        (["login user=ann new=true", "login user=bob new=false", "logout user=ann"], [0, 0, 1]),
        ([f"user {name} logged in" for name in ("ann", "bob", "cy")], [0, 0, 0]),
        ([f"no such user {name} here" for name in [*"ghijklmn", "billing"]], [0] * 9),
        ([f"the pump {verb} again" for verb in ("started", "stopped", "failed")], [0, 1, 2]),
        ([f"{STAMP}INFO Opening: a", f"{STAMP}INFO Closing: a"], [0, 1]),
        ([f"{STAMP}INFO [a] x.Y: disk 1 full", f"{STAMP}INFO [b c] z.W: disk 2 full"], [0, 0]),
        (["09:00:00|put|ok", "09:00:01|get|ok", "09:00:02|put|ok"], [0, 1, 0]),
        (['{"msg":"up","u":"a"}', '{"u":"b","msg":"up"}', '{"msg":"down","u":"a"}'], [0, 0, 1]),
        (['{"a":1,"u":"x"}', '{"u":"y","a":2}', '{"b":1}'], [0, 0, 1]),
        (['{\n  "msg": "up"\n}', '{\n  "msg": "down"\n}'], [0, 1]),
        (["info: A.B[0]\n      Listening", "info: A.B[0]\n      Shutting down"], [0, 1]),
        (
            [
                '10.0.0.1 - - [14/Mar/2025:09:00:00 +0000] "GET /a HTTP/1.1" 200 1 "-" "curl/8"',
                '10.0.0.2 - ann [14/Mar/2025:09:00:01 +0000] "GET /a/b HTTP/1.1" 206 2 "-" "A (C)"',
                '10.0.0.1 - - [14/Mar/2025:09:00:02 +0000] "POST /a HTTP/1.1" 200 1 "-" "curl/8"',
            ],
            [0, 0, 1],
        ),
    ],
)
def test_tiny_inputs(lines, expected):
    assert groups(lines) == expected
    assert_patterns_match(mc.cluster(lines, "log"), lines)


def test_a_value_known_from_one_statement_needs_less_evidence_in_another():
    locked = ["Account g is locked", "Account h is locked"]
    assert groups(locked) == [0, 1]
    assert groups(locked + [f"no such user {name} here" for name in "ghijklmn"])[:3] == [0, 0, 1]


def test_an_inserted_word_is_one_edit():
    assert Log()("job nightly done", "job nightly backup done") == 2 * 1 / (3 + 4 + 1)


@pytest.mark.parametrize(
    "messages",
    [
        ["pump started", "pump stopped"],
        ["pump on", "pump off", "pump idle", "valve 1 open", "valve 2 open"],
        ["Start the pump", "Stop the pump", "Test the pump", "user ann left", "user bo left"],
    ],
)
@pytest.mark.parametrize("header", ["the plant in the north says that " * 5, STAMP + "INFO a.B: "])
def test_a_shared_header_changes_nothing(header, messages):
    assert groups([header + message for message in messages]) == groups(messages)


HEADERS = [
    "250314 090507 {n} {level} store.{word}$Part: ",
    "2025-03-14 09:05:07,123 - {level:<5} [{word}[id=1]/0:0:{n}:Loop@{n}] - ",
    "- 1741943107 2025.03.14 {word}-{n} Mar 14 09:05:07 local@{word} {word}[{n}]: ",
    "{n} node-{n} {word} {word}_state 1741943107 1 ",
    "<30>1 2025-03-14T09:05:07Z {word} {word} {n} - - ",
    "[Fri Mar 14 09:05:07 2025] [{word}:info] [pid {n}] [client 10.0.0.1] ",
    "2025-03-14T09:05:07Z\tinfo\t{word}\t{word}/a.go:{n}\t",
    "2025-03-14 09:05:07.123 | {level:<8} | {word}:<{word}>:{n} - ",
    "{level}:{word}:",
    "2025-03-14 09:05:07,{level},{word},",
    "2025-03-14 09:05:07 UTC [{n}] {word} LOG:  ",
    "\x1b[2m09:05:07\x1b[0m \x1b[32m{level}\x1b[0m {word}: ",
]


@pytest.mark.parametrize("header", HEADERS)
def test_a_header_that_varies_is_learned(header):
    rng = random.Random(0)
    messages = list(logs.generate(600, style="bare"))
    words = ["web", "db", "auth", "mail"]
    lines = [
        header.format(n=rng.randrange(999), level="INFO", word=rng.choice(words)) + message
        for message in messages
    ]
    assert groups(lines) == groups(messages)


@pytest.mark.parametrize("style", logs.STYLES)
def test_statements_are_found_in_every_style(style):
    ((lines, truth),) = logs.blocks(3000, 1, style, traces=True)
    result = mc.cluster(lines, Log(outcomes=False))
    assert min(scores(truth, result.labels.tolist())) > 0.85
    assert_patterns_match(result, lines)


def test_formats_in_one_file_are_learned_apart():
    styles = ["log4j", "glog", "json"]
    lines = [line for style in styles for line in logs.generate(500, style=style)]
    labels = groups(lines, Log(outcomes=False))
    served = {label for label, line in zip(labels, lines, strict=True) if "Served" in line}
    assert len(served) == 1


def test_severities_stay_apart():
    message = "a very long message that says the same thing in all of its many many words " * 3
    assert Log()(f"{STAMP}INFO {message}", f"{STAMP}ERROR {message}") == 1


@pytest.mark.parametrize(
    "trace",
    [
        "{name}: no\n{frames}Caused by: a.RootError: disk\n\t... 3 more",
        "Traceback (most recent call last):\n{frames}{name}: no",
    ],
)
def test_exceptions_decide_and_frames_do_not(trace):
    def event(header, name, frames):
        listed = "".join(f"  at a.B.{frame}(B.java:1)\n" for frame in frames)
        return f"{STAMP}ERROR {header}\n" + trace.format(name=name, frames=listed)

    lines = [
        event("save failed", "a.TimeoutError", "abc" * 9),
        event("save failed", "a.TimeoutError", "xy"),
        event("save failed", "a.LockError", "abc" * 9),
        event("load failed", "a.TimeoutError", "abc" * 9),
    ]
    assert groups(lines) == [0, 0, 1, 2]
    result = mc.cluster(lines, "log")
    assert "a.TimeoutError: no" in result.patterns[0]
    assert not any("\n" in value for value in Log.captures(result.patterns[0], lines[0]))


def test_masks_and_delimiters():
    lines = ["team red won", "team BLUE won"]
    assert groups(lines) == [0, 1]
    metric = Log(masks=[re.compile("red|blue", re.IGNORECASE)])
    assert mc.cluster(lines, metric).patterns == ["team <*> won"]
    lines = ["did put_7_ok", "did put_7_bad", "did put_8_ok"]
    assert groups(lines) == [0, 0, 0]
    assert groups(lines, Log(delimiters="_")) == [0, 1, 0]


@pytest.mark.parametrize("options", [{"masks": ["("]}, {"masks": "x*"}, {"delimiters": ["ab"]}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Log(**options)


def test_an_item_must_be_text():
    with pytest.raises(ItemError, match="position 1"):
        mc.cluster(["a", 7], "log")


def test_what_is_learned_does_not_depend_on_order():
    lines = list(logs.generate(1000, traces=True))
    metric = fitted(lines)
    assert metric == fitted(lines[::-1]) == pickle.loads(pickle.dumps(metric))
    assert metric.fit(["other"], np.ones(1)) is metric


def test_new_lines_are_read_with_what_was_learned(tmp_path):
    lines = list(logs.generate(3000, style="syslog"))
    mc.cluster(lines, "log").save(tmp_path / "model")
    result = mc.load(tmp_path / "model")
    header = "Apr  1 00:00:00 oak login[1]: "
    seen = next(line for line in lines if "Wrong password" in line)
    new = [header + "Wrong password for zed from 1.2.3.4 port 5", header + "The roof is on fire"]
    assert result.predict(new).tolist() == [result.predict([seen])[0], -2]


def test_a_statement_that_comes_after_the_fit_has_one_key_and_a_pattern():
    result = mc.cluster(list(logs.generate(500)), "log")
    names = map("".join, itertools.product("ghjkl", repeat=3))
    new = [f"{STAMP}WARN [{name}] a.B [1f]: Quota hit: user={name}, 7 files" for name in names]
    updated = result.update(new)
    assert updated.n_leaders == result.n_leaders + 1
    assert updated.clusters.patterns_of(updated.labels[:1]) == [
        "<*> Quota hit: user=<*>, <*> files"
    ]


def test_the_space_gives_the_plain_distances_and_they_are_a_metric():
    lines = list(logs.generate(2000, traces=True))
    metric = fitted(lines)
    keys = sorted(set(metric.prepare(metric.fold([*lines, "", "Job", "Job 1 x"]))))
    plain = np.array([[metric.distance(a, b) for b in keys] for a in keys])
    assert (plain[:, :, None] + plain[None] >= plain[:, None] - 1e-12).all()
    space, rows = metric.space(keys), np.arange(len(keys), dtype=np.int32)
    assert space.block(rows, rows) == pytest.approx(plain)
    assert space.pairs(rows, rows[::-1].copy()) == pytest.approx(plain[rows, rows[::-1]])


@pytest.mark.parametrize("height", [0.08, 0.3, 1])
def test_clustering_equals_that_of_the_plain_distance(height):
    class Plain(Log):
        space = mc.metrics.protocol.Metric.space

    rng = random.Random(0)
    lines = [
        rng.choice(["INFO ", "WARN "]) + " ".join(rng.choices(["opened", "closed"], k=12))
        for _ in range(150)
    ]
    fast, plain = (mc.cluster(lines, metric, height=height) for metric in (Log(), Plain()))
    assert fast.labels.tolist() == plain.labels.tolist()


def test_captures():
    assert Log.captures("from <*> to <*>.", "from a b to c.d.") == ["a b", "c.d"]
    assert Log.captures("plain", "plain") == []
    assert Log.captures("ab<*>bc", "abc") is None
    assert Log.captures("<*>a" * 200 + "<*>b<*>", "a" * 100_000) is None


@quick
@given(st.lists(st.text("ab", max_size=2), min_size=1, max_size=4), st.text("ab", max_size=8))
def test_matching_agrees_with_a_regular_expression(literals, text):
    found = re.fullmatch("(.*?)".join(literals), text)
    assert gaps(literals, text) == (found and list(found.groups()))


@quick
@given(
    st.lists(TEXTS, min_size=1, max_size=6),
    st.sampled_from([0.08, 1]),
    st.lists(TEXTS, min_size=1, max_size=3),
)
def test_a_pattern_matches_every_member(lines, height, later):
    result = mc.cluster(lines, "log", height=height)
    assert_patterns_match(result, lines)
    assert_patterns_match(result.update(later), later)


@pytest.mark.parametrize("unit", ["word ", "a", "a.", "[", '"a', "a=", "1 ", "a:", "\n", "'", " "])
def test_a_very_long_line_is_cut_and_still_matches(unit):
    lines = [f"{start}{unit * 200_000}{end}" for start in ("", STAMP, "{") for end in "xy"]
    assert max(map(len, Log().fold(lines))) <= MAX_LENGTH + 1
    assert_patterns_match(mc.cluster(lines, "log"), lines)


def test_the_sample_is_the_generators():
    assert Path(logs.__file__).with_name("sample.log").read_text() == logs.sample()


real = pytest.mark.skipif(not public.present("Hadoop_full"), reason="needs Loghub's logs")


@real
@pytest.mark.parametrize("raw", [False, True])
def test_accuracy_and_patterns_on_real_logs(raw):
    accuracies = []
    for system in public.LOG_SYSTEMS:
        lines, truth = load(system, raw)
        assert len(list(events(lines))) == len(lines)
        assert_patterns_match(mc.cluster(lines, "log"), lines)
        result = mc.cluster(lines, Log(outcomes=False))
        accuracies.append(scores(truth, result.labels.tolist())[0])
    assert np.mean(accuracies) >= 0.955


@real
def test_patterns_match_real_stack_traces():
    items = ["\n".join(event) for event in events(public.lines("Hadoop_full"))]
    assert_patterns_match(mc.cluster(items, "log"), items)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["Login by password for the user ann", "Login by none for the user ann"], [0, 1]),
        (["the old owner was none", "the old owner was None", "the old owner was 7"], [0, 0, 0]),
        (['"AddPod" pod="a/b"', '"AddPod" pod="c"', '"DropPod" pod="a/b"'], [0, 0, 1]),
        (["created customer 'Ann Lee'", "created customer 'Bo van Dam'"], [0, 0]),
        (["loaded [red, green] from disk", "loaded [tan, blue, pink] from disk"], [0, 0]),
        (["pulled web:latest 12 layers", "pulled web:v2 9 layers"], [0, 0]),
        ([f"bad block on {disk} 7 was skipped" for disk in ("sda", "sdb", "sdc1")], [0, 0, 0]),
        ([f"{disk}: mounted for writing" for disk in ("sda", "sdb", "sdc1")], [0, 0, 0]),
        (["no route was found", "route was found"], [0, 1]),
    ],
)
def test_words_are_told_from_values(lines, expected):
    assert groups(lines) == expected


def test_threads_fold_as_one_does():
    lines = list(logs.generate(25_000))
    one, three = (mc.cluster(lines, "log", workers=workers) for workers in (1, 3))
    assert (one.labels.tolist(), one.patterns) == (three.labels.tolist(), three.patterns)
    with pytest.raises(mc.ItemError, match=r"25,?000"):
        mc.cluster([*lines, 7], "log", workers=3)
