"""Rules for other tools, and the Markdown table."""

import json
import random
import re

import pytest

import metricclust as mc
from metricclust.metrics.log.events import events

# As Logstash defines them, less the branches that no line here takes.
GROK = {
    "INT": r"[+-]?[0-9]+",
    "NUMBER": r"(?<![0-9.+-])[+-]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)",
    "IPV4": r"(?<![0-9])(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?![0-9])",
    "TIMESTAMP_ISO8601": r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[:.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?",
    "SYSLOGTIMESTAMP": r"[A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d",
    "NOTSPACE": r"\S+",
    "DATA": ".*?",
    "GREEDYDATA": ".*",
}


def expanded(grok):
    grok = re.sub(r"\(\?<(?=\w)", "(?P<", grok)
    return re.sub(r"%\{(\w+):(\w+)(?::\w+)?\}", lambda m: f"(?P<{m[2]}>{GROK[m[1]]})", grok)


def first_fits(rules, lines, spelling=lambda rule: rule["regex"]):
    compiled = [(re.compile(spelling(rule)), rule["cluster"]) for rule in rules]
    return [next((at for regex, at in compiled if regex.search(line)), None) for line in lines]


def service(n_lines, seed=0):
    draw, statuses = random.Random(seed), [200, 201, 404, 403, 500, 503]
    messages = [
        lambda: f"GET /cart/{draw.randrange(99)} status={draw.choice(statuses)}",
        lambda: f"Job {draw.randrange(99)} exited with code {draw.choice([0, 0, 1, 137])}",
        lambda: f"Sent {draw.random():.2f} KB to 10.0.0.{draw.randrange(255)} (a+b) [x] 100%{{y}}",
        lambda: f"Sent {draw.randrange(9)} KB",
    ]
    stamps = (f"2025-03-04 10:{n // 60 % 60:02}:{n % 60:02}" for n in range(n_lines))
    return [f"{stamp} INFO {draw.choice(messages)()}" for stamp in stamps]


WRAPPERS = {
    "plain": lambda line: line,
    "indented": lambda line: f"  {line} ",
    "cri": lambda line: f"2025-03-04T10:00:00.123456789Z stdout F {line}",
    "docker": lambda line: json.dumps(
        {"log": f'{line} "q"\n', "stream": "stdout", "time": "2025-03-04T10:00:00.1Z"}
    ),
    "json": lambda line: json.dumps(
        {"at": line[:19], "level": "info", "to": "a b", "msg": line[25:]}
    ),
    "coloured": lambda line: line.replace("INFO", "\x1b[32mINFO\x1b[0m"),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_first_rule_that_fits_is_that_of_the_line(wrapper):
    lines = list(map(WRAPPERS[wrapper], service(400)))
    result = mc.cluster(lines, "log")
    rules = result.rules()
    assert sorted(rule["cluster"] for rule in rules) == sorted(result.ids.tolist())
    assert first_fits(rules, lines) == result.labels.tolist()
    assert first_fits(rules, lines, lambda rule: expanded(rule["grok"])) == result.labels.tolist()
    assert (rules.matched, rules.total) == (400, 400)


def test_rules_fit_further_lines_of_the_same_log():
    result, later = mc.cluster(service(400), "log"), service(400, seed=1)
    assert first_fits(result.rules(), later) == result.predict(later).tolist()


def test_captures_are_named_and_typed():
    lines = [
        f"Mar  4 10:00:{n:02} gate sshd[{70 + n}]: Login from 10.0.0.{n} port {n} took {n}.5 s"
        for n in range(20)
    ]
    [rule] = mc.cluster(lines, "log").rules()
    values = {"time": "Mar  4 10:00:03", "pid": "73", "ip": "10.0.0.3", "port": "3", "took": "3.5"}
    assert re.match(rule["regex"], lines[3]).groupdict() == values
    assert "%{IPV4:ip} port %{INT:port:int} took %{NUMBER:took:float}" in rule["grok"]


def test_a_trace_is_matched_only_where_it_tells_clusters_apart():
    def event(n, said, thrown):
        return f"2025-03-04 10:00:{n:02} ERROR {said} {n}\n{thrown}: at {n}\n\tat a.B.c(B.java:{n})"

    kinds = [("Lost", "a.IOException"), ("Lost", "a.SQLException"), ("Gave up on", "a.IOException")]
    items = [event(n, *kinds[n % 3]) for n in range(30)]
    result = mc.cluster(items, "log")
    assert first_fits(result.rules(), items) == result.labels.tolist()
    assert first_fits(result.rules(), [items[2].partition("\n")[0]]) == [result.labels[2]]


def test_free_text_cannot_make_a_rule_backtrack():
    def line(n, text):
        return json.dumps(
            {"a": text, "level": "error", "b": text, "status": 500, "c": text, "msg": f"Lost {n}"}
        )

    lines = [line(n, f"some words, {n}") for n in range(20)]
    [rule] = mc.cluster(lines, "log").rules()
    assert first_fits([rule], lines) == [0] * 20
    # Without atomic groups, this has 3,000 squared ways to fail, each as long as the line.
    assert not re.match(rule["regex"], '"level": "error", "status": 500, ' * 3000)


def test_the_count_is_that_of_trying_the_rules():
    # Only many different numbers tell these apart, which no rule lists.
    lines = [f"Job left, exit code {n}" for n in range(60)] + ["Job left, exit code 0"] * 9
    lines += [f"Call {n} answered with status {200 + n * 100}" for n in range(4)]
    result = mc.cluster(lines, "log")
    found = first_fits(rules := result.rules(), lines)
    assert rules.matched == sum(a == b for a, b in zip(found, result.labels, strict=True))


def test_the_command_writes_rules_without_credentials(run, tmp_path):
    lines = [f"10:00:{n:02} INFO Login {n} with password=hunter{n % 1}x as acme" for n in range(9)]
    lines += ["10:00:09 WARN Using token=swordfish", '10:00:10 WARN Set secret="open sesame" here']
    (tmp_path / "a.log").write_text("\n".join(lines) + "\n")
    done = run(
        f"cluster {tmp_path}/a.log -m log --redact acme --rules {tmp_path}/r.json "
        f"--clusters {tmp_path}/c.md"
    )
    assert "11 of 11 events (100%)" in done.err
    for name in ("r.json", "c.md"):
        assert not re.search("hunter|swordfish|sesame|acme", (tmp_path / name).read_text())
    rules = json.loads((tmp_path / "r.json").read_text())
    assert list(rules[0]) == ["cluster", "regex", "grok"]
    assert first_fits(rules, lines) == mc.cluster(lines, "log").labels.tolist()


def test_rules_need_a_log_and_its_lines(tmp_path):
    with pytest.raises(mc.InputError, match="needs the metric log"):
        mc.cluster(["a", "b"], "edit").rules()
    mc.cluster(service(20), "log").save(tmp_path / "a.model")
    with pytest.raises(mc.InputError, match="a model holds none"):
        mc.load(tmp_path / "a.model").rules()


def test_lines_with_stray_bytes_get_rules(tmp_path):
    (tmp_path / "a.log").write_bytes(
        b"10:00:01 INFO caf\xe9 opened 1\n10:00:02 INFO caf\xe9 opened 2\n"
    )
    rules = mc.cluster(mc.read(tmp_path / "a.log"), "log").rules()
    assert rules.matched == 2 and rules.to_json().isascii()


def test_the_sample_log_is_matched_whole(request):
    lines = (request.config.rootpath / "datasets" / "sample.log").read_text().splitlines()
    items = ["\n".join(event) for event in events(lines)]
    result = mc.cluster(items, "log")
    assert first_fits(result.rules(), items) == result.labels.tolist()


def test_markdown_keeps_text_as_text(run, tmp_path):
    items = ["a | b", "`x` <img src=y> @team", "[link](http://example.com) \\|", "plain words"]
    (tmp_path / "a.txt").write_text("\n".join(items) + "\n")
    run(f"cluster {tmp_path}/a.txt -m edit --height 0 --format lines --clusters {tmp_path}/c.md")
    head, ruler, *rows = (tmp_path / "c.md").read_text().splitlines()
    assert head == "| cluster | size | distinct | representative | pattern |"
    assert ruler == "| --: | --: | --: | --- | --- |"
    assert {re.split(r" (?<!\\)\| ", row)[3] for row in rows} == {
        r"`a \| b`",
        "`` `x` <img src=y> @team ``",
        r"`[link](http://example.com) \ \|`",
        "plain words",
    }
