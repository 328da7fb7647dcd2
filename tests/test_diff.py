import csv
import math
import random
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

import metricclust as mc
from metricclust.report import rates

NOON = datetime(2024, 3, 1, 12)
REQUEST, BEAT = "INFO Served the request for item {n}", "INFO Heartbeat sent"
SLOW, DISK = "WARN Slow reply from the database after {n} ms", "ERROR Disk is full"


def log(counts, hour=0, hours=1):
    """So many lines of each kind, spread evenly."""
    start = NOON + timedelta(hours=hour)
    return sorted(
        f"{start + timedelta(seconds=int(3600 * hours * n / count))} {kind.format(n=n)}"
        for kind, count in counts.items()
        for n in range(count)
    )


def by_word(found):
    return {c.example.split()[3]: (c.change, c.before, c.after) for c in found.clusters}


def saved(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


CALM = log({REQUEST: 600, BEAT: 60, SLOW: 6, "INFO Cache cleared": 2})
TROUBLE = log({REQUEST: 620, SLOW: 240, DISK: 1, "INFO Cache cleared": 4}, hour=1)
EXPECTED = {
    "Disk": ("new", 0, 1),
    "Slow": ("up", 6, 240),
    "Heartbeat": ("gone", 60, 0),
    "Served": ("same", 600, 620),
    "Cache": ("same", 2, 4),
}


def test_each_change_is_named_and_the_worst_comes_first():
    found = mc.diff(CALM, TROUBLE, "log")
    assert list(by_word(found).items()) == list(EXPECTED.items())
    assert found and found.has("gone") and not found.has(["down"])
    assert by_word(mc.diff(TROUBLE, CALM, "log"))["Slow"] == ("down", 240, 6)
    assert not mc.diff(CALM, CALM, "log")


@pytest.mark.parametrize(
    "cut",
    [
        {"at": "13:00"},
        {"at": "2024-03-01T14:00:00+01:00"},
        {"at": "03-01 13:00"},
        {"at": datetime(2024, 3, 1, 13)},
        {"last": "59m54s"},
    ],
)
def test_one_input_is_cut_at_a_time_whatever_its_order(cut):
    lines = random.Random(0).sample(CALM + TROUBLE, len(CALM + TROUBLE))
    assert by_word(mc.diff(lines, metric="log", **cut)) == EXPECTED


def test_rates_are_taken_by_time_and_a_stray_stamp_does_not_stretch_it():
    day = [*log({REQUEST: 2400, SLOW: 240, DISK: 1}, hours=24), f"1970-01-01 00:00:00 {REQUEST}"]
    found = mc.diff(day, log({REQUEST: 100, SLOW: 100}, hour=24), "log")
    changes = {word: change for word, (change, *_) in by_word(found).items()}
    assert changes == {"Slow": "up", "Served": "same", "Disk": "same"}


def test_a_rise_is_dated():
    later = sorted(log({REQUEST: 600, SLOW: 6}, hour=1) + log({SLOW: 200}, hour=1.75, hours=0.25))
    slow = mc.diff(CALM, later, "log").clusters[0]
    assert (slow.change, slow.began) == ("up", np.datetime64("2024-03-01T13:45:00").astype(int))


def test_without_times_shares_are_compared_and_a_flood_lowers_no_other():
    usual = ["alpha"] * 300 + ["brook"] * 200 + ["cedar"] * 100 + ["dune"] * 20
    assert not mc.diff(usual, usual * 7, "edit", height=0)
    table = mc.diff(usual, usual + ["dune"] * 9000, "edit", height=0).table()
    assert (table["example"][0], table["change"]) == ("dune", ["up", "same", "same", "same"])
    swapped = mc.diff(["a"] * 900 + ["b"] * 100, ["a"] * 100 + ["b"] * 900, "edit", height=0)
    assert sorted(swapped.table()["change"]) == ["down", "up"]


def test_random_halves_of_one_log_almost_never_go_up_or_down():
    lines, alarms = (Path(__file__).parents[1] / "datasets/sample.log").read_text().split("\n"), 0
    lines = [line for line in lines if line[:1].isdigit()]
    for seed in range(20):
        random.Random(seed).shuffle(lines)
        alarms += mc.diff(lines[::2], lines[1::2], "log").has(["up", "down"])
    assert alarms == 0


@pytest.mark.parametrize("part", [0.5, 0.04])
def test_chance_alone_seldom_gives_a_change_among_many_clusters(part):
    rng = np.random.default_rng(0)
    totals, alarms = 1 + 20_000 // np.arange(1, 2000), 0
    for _ in range(200):
        after = rng.binomial(totals, part)
        kinds = rates.changes(totals - after, after, rates.scale_by_share(totals - after, after))
        alarms += np.isin(kinds, (rates.UP, rates.DOWN)).any()
    assert alarms <= 2


def test_surprise_bounds_the_exact_tail():
    for n, p in [(12, 0.5), (60, 0.1), (200, 0.8)]:
        chances = [math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]
        for k in range(n + 1):
            tail = sum(chances[k:] if k > n * p else chances[: k + 1])
            bound = math.exp(-rates.surprise(k, n, p))
            assert bound / (n + 1) <= tail <= bound * (1 + 1e-9)


def values_of(found):
    return [(value.value, value.change) for each in found.clusters for value in each.values]


def test_a_value_that_is_new_or_has_taken_over_is_named():
    def calls(hour, *counts):
        return log({f"INFO Called 10.0.0.{at} in {{n}} ms": n for at, n in enumerate(counts)}, hour)

    before = calls(0, 200, 200, 50)
    assert values_of(mc.diff(before, calls(24, 190, 200, 60), "log")) == []
    assert values_of(mc.diff(before, calls(1, 200, 200, 50, 5), "log")) == [("10.0.0.3", "new")]
    found = mc.diff(before, calls(1, 20, 30, 400), "log")
    assert not found and "10.0.0.2 has taken over (400 of 450; before, 50" in repr(found)


def test_one_value_takes_over_among_thousands():
    before = log({"INFO Login from 10.1.{n}.7": 2000})
    after = log({"INFO Login from 10.2.{n}.7": 600, "INFO Login from 10.9.9.9": 1400}, 1)
    assert [value for value, _ in values_of(mc.diff(before, after, "log"))] == ["10.9.9.9"]


def test_a_new_host_of_syslog_is_named_but_not_the_new_day():
    def lines(day, hosts):
        return [
            f"Mar {day} 10:{n // 60:02}:{n % 60:02} {hosts[n % len(hosts)]} cron[{n}]: job ended"
            for n in range(300)
        ]

    found = mc.diff(lines(11, ["web1", "web2"]), lines(12, ["web1", "web2", "web3"]), "log")
    assert values_of(found) == [("web3", "new")]


def test_records_are_compared_whatever_the_order_of_their_columns(run, write):
    write("a.csv", "plan,seats\n" + "free,1\n" * 50 + "team,20\n" * 50)
    write("b.csv", "seats,plan\n" + "1,free\n" * 50 + "20,team\n" * 50 + "900,firm\n")
    done = run("diff a.csv b.csv -m gower --height 0.1 --clusters c.csv")
    assert done.status == 1 and done.out.startswith("1 of 3 clusters changed: 1 new")


def test_the_times_of_records_invent_no_change(run, write):
    write(
        "a.csv", "at,plan,seats\n" + "".join(f"2024-03-01 12:{n}:00,a,1\n" for n in range(10, 50))
    )
    command = "diff a.csv -m hamming --height 0 --time-column at --at 12:30"
    assert "--ignore at leaves them out" in run(command).error
    assert run(f"{command} --ignore at").status == 0


@pytest.fixture
def logs(scratch_folder):
    saved("calm.log", CALM)
    saved("trouble.log", TROUBLE)
    saved("both.log", CALM + TROUBLE)


def table(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("sides", ["calm.log trouble.log", "both.log --at 13:00", "m trouble.log"])
def test_the_command_writes_clusters_and_the_later_rows(run, logs, sides):
    run("cluster calm.log -m log --save m")
    done = run(f"diff {sides} -m log --clusters c.csv -o rows.csv")
    assert done.status == 1 and "compared by time" in done.out
    found = [(row["change"], int(row["before"]), int(row["after"])) for row in table("c.csv")]
    assert found == list(EXPECTED.values())
    rows = [(row["item"], row["change"]) for row in table("rows.csv")]
    assert rows == [(line, EXPECTED[line.split()[3]][0]) for line in TROUBLE]


@pytest.mark.parametrize("made", ["--min-size 5", "-k 4"])
def test_a_model_hides_no_new_cluster_and_stays_as_it_is(run, logs, made):
    run(f"cluster calm.log -m log --save m {made}")
    model = Path("m").read_bytes()
    assert by_word(mc.diff(mc.load("m"), TROUBLE)) == EXPECTED
    assert run("diff m trouble.log").status == 1 and Path("m").read_bytes() == model


def test_a_model_adds_up_the_time_of_its_batches(scratch_folder):
    mc.cluster(log({BEAT: 60}), "log").update(log({BEAT: 60}, hour=48)).save("m")
    assert mc.load("m").period.seconds == 7200
    assert mc.load("m").update(["INFO no stamp"]).period is None


def test_the_exit_status_gates_a_build(run, logs):
    assert run("diff calm.log calm.log -m log").status == 0
    assert run("diff calm.log trouble.log -m log --fail-on down").status == 0
    assert run("diff calm.log trouble.log -m log --fail-on down,gone").status == 1
    assert "is not a list of" in run("diff calm.log trouble.log --fail-on same").error


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("calm.log --at 15:00", "nothing after it: calm.log is from 2024-03-01 12:00:00 to 12:59"),
        ("calm.log --last 2h", "nothing before it: calm.log is from 2024-03-01 12:00:00 to 12:59"),
        ("calm.log empty.log", "empty.log has no events to compare; calm.log is from 2024-03-01"),
        ("plain.log --last 1h", "--last needs times, and plain.log has none"),
        ("days.log --at 12:30", "--at 12:30 needs its date"),
        ("calm.log --at noon", "--at is a time"),
        ("calm.log --last 5", "--last is a duration"),
        ("calm.log", "name two files"),
        ("calm.log both.log -o both.log", "is also an input"),
    ],
)
def test_mistakes(run, logs, words, message):
    saved("empty.log", [])
    saved("plain.log", ["ready"])
    saved("days.log", log({BEAT: 9}, hours=72))
    assert message in run(f"diff {words} -m log").error


def test_a_model_cannot_be_after(run, logs):
    run("cluster calm.log -m log --save m")
    assert "can only be BEFORE" in run("diff calm.log m -m log").error


def test_a_burst_is_named_and_an_even_rate_is_not():
    assert "Bursts" not in mc.cluster(CALM + log({BEAT: 60}, hour=9), "log").summary()
    result = mc.cluster(CALM + log({SLOW: 90}, hour=0.5, hours=1 / 30), "log")
    ((cluster, burst),) = result.rare().bursts
    assert ("Slow" in cluster.pattern, burst.rows, burst.other_rows) == (True, 91, 5)
    assert "91 events within 118 s" in result.summary() and "Bursts" in repr(result.rare())


@pytest.mark.parametrize("sides", ["a.log b.log", "a.log b.log --at 13:00"])
def test_a_long_log_has_exact_counts_and_values(run, scratch_folder, monkeypatch, sides):
    monkeypatch.setattr("metricclust.io.source.BLOCK", 20_000)
    call = "INFO user=ann Called 10.0.0.{}".format
    saved("a.log", log({call(1): 2700, call(2): 300, BEAT: 30}))
    saved("b.log", log({call(1): 297, call(2): 2700, call(3): 3, DISK: 1}, hour=1))
    run(f"diff {sides} -m log --clusters c.csv")
    new, gone, same = table("c.csv")
    assert (new["after"], gone["before"], same["before"], same["after"]) == (
        "1",
        "30",
        "3000",
        "3000",
    )
    assert "10.0.0.2 has taken over (2,700 of 3,000; before, 300 of" in same["values"]
    assert same["example"].startswith("2024-03-01 13:")
    run(f"diff {sides} -m log --clusters c.csv --show user")
    assert "10.0.0.3 is new (3 of 3,000)" in table("c.csv")[2]["values"]
    assert "no column or field is called 'usr'" in run(f"diff {sides} -m log --show usr").error


def test_a_model_of_format_3_has_its_period_and_its_choice():
    model = mc.load(Path(__file__).with_name("models") / "format-3-period.model")
    assert (model.period.seconds, model.schema.where) == (3600, ("level=INFO",))


def test_the_period_of_files_is_that_of_their_lines(run, logs):
    run("cluster calm.log -m log --save m")
    run("update m trouble.log")
    assert mc.load("m").period == mc.cluster(CALM, "log").update(TROUBLE).period


def test_a_short_log_is_timed_to_the_fraction_of_a_second():
    lines = [f"2024-03-01 12:00:{0.9 + n / 1000:06.3f} INFO Served item {n}" for n in range(1300)]
    assert not mc.diff(lines, metric="log", at="12:00:01")


@pytest.mark.parametrize(
    "sides", ["a.log b.log", "a.log b.log --at 13:00", "b.log a.log --at 13:00"]
)
def test_a_rare_value_is_neither_hidden_nor_invented(run, scratch_folder, monkeypatch, sides):
    monkeypatch.setattr("metricclust.io.source.BLOCK", 20_000)
    call = "INFO Called 10.0.0.{} für {{n}} ms".format
    saved("a.log", log({call(1): 3000, call(2): 3000}) + log({call(7): 4}, 0.5, 0.4))
    saved("b.log", log({call(1): 3000, call(2): 3000}, 1) + log({call(7): 4, call(9): 3}, 1.5, 0.4))
    run(f"diff {sides} -m log --clusters c.csv")
    (same,) = table("c.csv")
    assert "9 is new (3 of" in same["values"] and same["values"].count("is new") == 1


def test_a_heartbeat_that_stops_late_is_down_but_a_phase_that_ends_is_not():
    def hour(at, beats):
        phase = log({"INFO Warming up": 100 - at}, at, 0.5)
        return log({REQUEST: 600}, at) + log({BEAT: beats}, at, beats / 60) + phase

    beat, *others = mc.diff(hour(0, 60), hour(1, 45), "log").clusters
    assert (beat.change, beat.after, {each.change for each in others}) == ("down", 45, {"same"})
    assert beat.began == np.datetime64("2024-03-01T13:45:00").astype(int)
    assert not mc.diff(hour(0, 60), hour(1, 58), "log")


def test_nights_invent_no_change_and_an_outage_is_one():
    def days(*hours, slow=30):
        return [line for hour in hours for line in log({REQUEST: 600, BEAT: 60, SLOW: slow}, hour)]

    for cut in [{"last": "1h"}, {"at": "2024-03-03"}]:
        assert not mc.diff(days(0, 24, 48), metric="log", **cut)
    found = mc.diff(days(0, 24), days(48, slow=300), "log")
    assert found.counts["up"] == 1 and "23 h in which there are no rows" in repr(found)
    assert mc.diff(days(0, 1), days(2, 12), "log").counts["down"] == 3


def test_the_summary_leaves_out_a_shared_header_and_keeps_times_from_the_counts():
    usual, new = {f"INFO shop[7]: {BEAT[5:]}": 50}, {"ERROR shop[7]: Disk {n} is full": 9}
    lines = mc.diff(log(usual), log(usual | new, 1), "log").summary().splitlines()
    assert lines[-3].endswith("ERROR  Disk <*> is full")
    assert [line.strip() for line in lines[-2:]] == ["Disk 0 is full", "first at 03-01 13:00:00"]
    assert lines[-1].index("first") > lines[-3].index("Disk")
