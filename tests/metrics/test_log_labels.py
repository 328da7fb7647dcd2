"""Plain words that are values because a label announces them, and the text of patterns."""

import pytest

import metricclust as mc
from metricclust.metrics.log.templates.messages import remasked

OTHERS = ["Cache warmed in 12 ms", "Listening on port 80", "Shutting down the pool"]


def clustered(lines, **settings):
    return mc.cluster([*lines, *OTHERS], mc.metrics.Log(**settings))


@pytest.mark.parametrize(
    ("template", "values"),
    [
        ("Message received, sender: {}", ["Service-File-Actions", "Indexer"]),
        ("sender: {}", ["Service-File-Actions", "Service-Search"]),
        ("The request type is {}", ["GET", "POST"]),
        ("The request type is {}", ["read", "write"]),
        ("param name:{} was read from the file", ["apr", "tls"]),
        ("Starting service [{}]", ["Tomcat", "Catalina"]),
        ("Subscribed to topic {} at offset 4", ["order-events", "user_updates"]),
        ("Route added, target -> {}", ["orders", "search"]),
        ("Starting {} now", ["order-service", "userService"]),
        ("Moved to zone: {} 12 times", ["north", "7"]),
        ("Loaded role: {} for the session", ["admin", "guest"]),
        ("Loaded profile, owner: {}, size: 4", ["ann", "1742"]),
        ("Device added, name: {}, port: 4", ["Living Room Lamp", "Kitchen"]),
    ],
)
def test_two_values_after_a_label_make_a_slot(template, values):
    result = clustered([template.format(value) for value in values])
    assert result.sizes.tolist() == [2, 1, 1, 1]
    assert "<*>" in result.patterns[0]


def test_several_labelled_values_may_vary_at_once():
    template = "param name:{}, scope:{}, unit:{}"
    result = clustered([template.format("apr", "app", "ms"), template.format("tls", "jvm", "kb")])
    assert result.patterns[0] == template.format("<*>", "<*>", "<*>")
    assert result.predict([template.format("jmx", "os", "s")]).tolist() == [0]


@pytest.mark.parametrize(
    "lines",
    [
        ["Port 4 link: up", "Port 4 link: down"],
        ["Backend web is UP", "Backend web is DOWN"],
        ["The disk is slow", "The disk is full"],
        ["Peer state: connected", "Peer state: disconnected"],
        ["Replica state: Connected", "Replica state: Disconnected"],
        ["backup: start", "backup: stop"],
        ["Sync stopped, reason: maintenance", "Sync stopped, reason: quota"],
        ["worker: send the batch", "worker: purge the batch"],
        ["Activity class onCreate", "Activity class onDestroy"],
    ],
)
def test_what_happened_is_no_value(lines):
    assert clustered(lines, outcomes=False).sizes.max() == 1


@pytest.mark.parametrize("word", ["ssh2", "eth0", "SHA256", "jk2_init", "log4j", "s3"])
def test_a_word_with_digits_that_all_share_stays(word):
    lines = [f"Login from 10.0.0.{n} port {4000 + n} {word}" for n in range(5)]
    assert mc.cluster(lines, "log").patterns == [f"Login from <*> port <*> {word}"]


def test_such_a_word_is_still_a_value_where_it_varies():
    lines = [f"Link ready on {name}" for name in ("eth0", "eth1", "eth12", "wlp3s0")]
    result = mc.cluster(lines, "log", height=0)
    assert result.patterns == ["Link ready on <*>"]
    alone = mc.cluster(lines[:1], "log", height=0)
    assert alone.predict(lines).tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("text", ["on {}", "{}_init()", "a-{}-x7y", "7:{} b", "\\n{} c", "[{}]"])
def test_a_kept_word_is_compared_as_a_masked_one_is(text):
    kept, masked = mc.metrics.Log().fold([text.format("ssh2"), text.format("ssh22")])
    assert remasked(kept) == remasked(masked)


def test_a_unit_that_varies_is_a_part_of_its_value():
    lines = ["Sent 3 KB in 20 ms to 4 peers", "Sent 1.5 MB in 2 s to 9 peers"]
    result = mc.cluster([*lines, "Sent 7 bytes in 8 ms to 1 peers"], "log")
    assert result.patterns == ["Sent <*> in <*> to <*> peers"]
    assert result.metric.captures(result.patterns[0], lines[1]) == ["1.5 MB", "2 s", "9"]
    assert mc.cluster(["Took 3 ms", "Took 40 ms"], "log").patterns == ["Took <*> ms"]


def test_a_wildcard_in_a_line_joins_the_slot_beside_it():
    result = mc.cluster([f"Rule <*>{n} fired at {n}" for n in range(20)], "log")
    assert result.patterns == ["Rule <*> fired at <*>"]
    assert result.rare().odd == []


@pytest.mark.parametrize(
    "lines",
    [
        ["Labels: map[app:shop tier:web zone:north]", "Labels: map[zone:north app:shop tier:web]"],
        ["Limits {cpu=2, memory=4, disk=9} set", "Limits {disk=9, cpu=2, memory=4} set"],
    ],
)
def test_the_order_of_a_maps_pairs_does_not_count(lines):
    assert mc.cluster(lines[:1], "log", height=0).predict(lines).tolist() == [0, 0]
