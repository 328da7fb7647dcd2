"""A log's summary and its rare events, as someone on call reads them."""

import re

import metricclust as mc


def clock(n):
    return f"10:{n // 60 % 60:02}:{n % 60:02}"


def listed(text):
    return re.findall(r"^ *(\d+) +[\d,]+ +\d+ ", text, re.MULTILINE)


def test_a_header_that_all_share_is_left_out():
    said = ["Accepted key for ann", "error: kex failed", "Session closed: idle"]
    lines = [f"Mar  4 {clock(n)} ip-10-0-0-{n} sshd[{n}]: {said[n % 3]}" for n in range(30)]
    text = mc.cluster(lines, "log").summary()
    assert "sshd" not in text and "ip-" not in text
    assert all(f"  {each}\n" in text for each in said)
    mixed = mc.cluster(
        [*lines, f"Mar  4 {clock(40)} ip-10-0-0-1 cron[9]: Job ran"], "log"
    ).summary()
    assert "sshd: Accepted key" in mixed and "cron: Job ran" in mixed and "ip-" not in mixed


def test_the_header_goes_before_the_message_does():
    message = "Lease renewal was put off: the name node is in safe mode and will leave it soon"
    lines = [
        f"2025-03-04 {clock(n)} INFO [{name}:pool@site:{n}] org.shop.{name}OfAllLeases: {said}"
        for n in range(20)
        for name, said in [("Renewer", message), ("Reader", "Read a block"), ("Writer", "Wrote it")]
    ]
    assert message in " ".join(mc.cluster(lines, "log").summary().split())


def test_times_stand_under_the_pattern_and_a_burst_beside_its_cluster():
    lines = [f"2025-03-04 {clock(n * 10)} INFO Served page {n}" for n in range(300)]
    lines += [f"2025-03-04 {clock(600 + n // 20)} WARN Queue is long" for n in range(100)]
    result = mc.cluster(lines, "log")
    text = result.summary()
    assert re.search(r"^ {30,}seen 03-04 10:00:00 to 10:49:50$", text, re.MULTILINE)
    assert listed(text) == ["0", "1"] and "all 100 events within 4 s" in text
    assert "Bursts: 1 cluster, listed above" in text
    assert listed(result.summary(top=1)) == ["0", "1"]


def test_a_traceback_is_shown_by_its_exception():
    frames = '  File "a.py", line 3, in f\n    g()'
    trace = f"Traceback (most recent call last):\n{frames}\nKeyError: 'cart'"
    logged = f"2025-03-04 10:00:00 ERROR Request 7 died\n{trace}"
    text = mc.cluster([trace, trace, logged], "log").summary()
    assert "Traceback" not in text
    assert "ERROR  KeyError: 'cart'" in text
    assert re.search(r"Request 7 died\n +↳ KeyError: 'cart'", text)


def test_rare_opens_with_failures_and_ends_with_ids():
    said = [f"Job {n} went from RUNNING to DONE" for n in range(60)]
    said += ["Job 77 went from RUNNING to ERROR"]
    said += [f"Polled by attempt_{7 if n else 9}_000{1 if n else 2}x" for n in range(900)]
    said += [f"Last retry: {'true' if n else 'false'}" for n in range(30)]
    lines = [f"2025-03-04 {clock(n)} INFO {each}" for n, each in enumerate(said)]
    rare = mc.cluster(lines, "log").rare()
    [failure] = rare.failures
    assert failure.cluster.pattern.endswith("to ERROR") and failure.usual.size == 60
    assert ["Last retry" in odd.cluster.pattern for odd in rare.odd] == [True, False]
    assert repr(rare).startswith("Rare failures: 1 cluster")
    assert len(listed(repr(rare))) == len(set(listed(repr(rare))))
