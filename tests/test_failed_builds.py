"""`diff` of two runs of a job."""

from pathlib import Path

import pytest

import metricclust as mc

STEPS = [
    *("Packing the wheel", "Signing a bundle", "Linking binaries", "Index sorted", "Layers merged"),
    *("Copying assets", "Commit tagged", "Loading its schema", "Hashing files", "Cache pruned"),
    *("Vault sealed", "Mailing release notes"),
]
VERDICTS = [
    "make: *** [all] Error 1",
    "ERROR: For more information, please read the manual of your toolchain",
    "error: could not compile `shop` due to previous error",
    "FATAL: Build failed",
    "ERROR: Job failed: exit code 1",
]


def at(second, text):
    return f"2025-03-04 10:{second // 60:02}:{second % 60:02} {text}"


@pytest.mark.parametrize(
    "cause",
    [
        "src/cart.c:12:5: error: 'total' undeclared (first use in this function)",
        "src/cart.py:12:1: E302 expected 2 blank lines",
        "src/cart.ts(7,3): error TS2322: Type 'string' is not assignable to type 'number'.",
        "ModuleNotFoundError: No module named 'yaml'",
        "cp: cannot stat 'dist/shop.whl': No such file or directory",
        "ERROR: Package shop requires a different Python",
    ],
)
def test_the_cause_comes_before_warnings_verdicts_and_gone_lines(cause):
    early = ['Commit message: "Show an error for an empty cart"']
    warning = ["src/old.c:3:1: warning: 'gets' is deprecated"]
    failed = [*early, *STEPS[:8] * 5, *warning, *STEPS[:2], cause, *VERDICTS]
    found = mc.diff(STEPS[:8] * 5 + STEPS[:2] + STEPS[8:] * 30, failed, "log").clusters
    changes = [each.change for each in found if each.change != "same"]
    assert found[0].example == cause
    assert changes == ["new"] * 8 + ["gone"] * 4


def test_of_equal_errors_the_earlier_is_first():
    errors = ["ERROR Volume quota reached on the builder", "ERROR Archive upload gave no receipt"]
    for both in errors, errors[::-1]:
        assert mc.diff(STEPS, STEPS + both, "log").clusters[0].example == both[0]


def test_runs_are_compared_by_count_however_long_they_took():
    def run(pace, pages):
        steps = STEPS * 33 + [f"Reading page {n}" for n in range(pages)]
        return [at(n * pace // 8, step) for n, step in enumerate(steps)]

    found = mc.diff(run(8, 40), run(1, 44), "log")
    assert not found and found.view().by == "count"
    (up,) = mc.diff(run(8, 40), run(1, 200), "log").view().changed
    assert (up.change, up.factor) == ("up", 5)


def test_a_service_is_compared_by_time_though_its_start_repeats():
    def service(seconds):
        beats = ("Heartbeat sent", "Queue polled", "Lease renewed")
        start = [at(0, step) for step in STEPS * 20]
        return start + [at(n, beat) for n in range(seconds) for beat in beats]

    found = mc.diff(service(1000), service(100), "log")
    assert not found and found.view().by == "time"


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        ("Pod shop-web-xkqzt is ready", "Pod shop-web-bwvfn is ready", False),
        ("Pod shop-web-xkqzt is ready", "Pod shop-web-b7vf2 is ready", False),
        ("Labels: map[app:shop tier:web zone:up]", "Labels: map[zone:up app:shop tier:web]", False),
        ("Using {mode: fast, cache: warm}", "Using {cache: warm, mode: fast}", False),
        ("Started with mode=fast cache=warm", "Started with cache=warm mode=fast", False),
        ("Now shop-httpd runs", "Now shop-smtpd runs", True),
        ("Now shop-rsync runs", "Now shop-mysql runs", True),
        ("Copied left: right", "Copied right: left", True),
    ],
)
def test_a_rerun_has_nothing_new(before, after, is_new):
    assert mc.diff([*STEPS, before], [*STEPS, after], "log").has("new") == is_new


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("tests/test_cart.py::TestCart::test_empty_cart_raises_error PASSED [ 40%]", None),
        ("[gw0] [ 12%] PASSED tests/test_cart.py::test_parse[invalid]", None),
        ("tests/test_cart.py::test_retry_after_failure", None),
        ("--- PASS: TestParse/invalid input (0.00s)", None),
        ("✓ throws an error if the cart is not found (3 ms)", None),
        ("test cart::rejects_invalid ... ok", None),
        ("CartTest > should fail on timeout PASSED", None),
        ("ok 3 - connection refused is retried", None),
        ("tests/test_cart.py::test_empty_cart_raises_error FAILED [ 40%]", "ERROR"),
        ("not ok 3 - totals are rounded", "ERROR"),
        ("✓ 12 passed, 1 failed", "ERROR"),
        ("self test_failed", "ERROR"),
        ("reply nowhere.example.com is NXDOMAIN", "WARN"),
    ],
)
def test_only_a_verdict_makes_a_test_a_failure(line, severity):
    metric = mc.metrics.Log()
    assert metric.severity(metric.fold([line])[0]) == severity


def test_a_name_that_does_not_exist_is_apart_from_answers():
    answers = ["192.0.2.7", "<CNAME>", "NODATA", "NODATA-IPv6"] * 15 + ["NXDOMAIN"] * 5
    lines = [f"reply host{n}.example.com is {answer}" for n, answer in enumerate(answers)]
    labels = mc.cluster(lines, "log").labels.tolist()
    assert labels[-1] not in labels[:60]


@pytest.mark.parametrize("before", ["good.log", "good.model"])
def test_the_new_lines_are_printed_whole_and_in_order(run, scratch_folder, before):
    trace = [f"java.io.IOException: {'very ' * 80}long", "\tat Cart.load(Cart.java:7)"]
    lines = [STEPS[0], "Login with password=hunter2hunter2 \x1b[2J", *STEPS[1:], *trace]
    Path("good.log").write_text("\n".join(STEPS))
    Path("failed.log").write_text("\n".join(lines))
    run("cluster good.log -m log --save good.model")
    done = run(f"diff {before} failed.log -m log --lines -C 1")
    first, secret, *rest = done.out.splitlines()
    assert (done.status, first) == (1, f"1-{STEPS[0]}")
    assert secret.startswith("2:Login") and "hunter2" not in secret and "\x1b" not in secret
    assert rest == [f"3-{STEPS[1]}", "--", f"13-{STEPS[-1]}", f"14:{trace[0]}", f"15:{trace[1]}"]
    same = run(f"diff {before} good.log -m log --lines")
    assert (same.status, same.out) == (0, "")
    assert "--context needs --lines" in run(f"diff {before} failed.log -C 1").error
