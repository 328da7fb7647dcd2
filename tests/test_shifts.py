"""Numbers whose distribution moves."""

import json
from pathlib import Path

import numpy as np
import pytest

import metricclust as mc


def drawn(median, n=300, seed=0, sigma=0.5):
    return np.random.default_rng([seed, n]).lognormal(np.log(median), sigma, n).round().astype(int)


def shifts(form, before, after):
    found = mc.diff(*([form.replace("#", str(n)) for n in side] for side in (before, after)), "log")
    return [shift for each in found.clusters for shift in each.shifts]


@pytest.mark.parametrize(
    "form",
    [
        "Query took # ms",
        "Query took #ms on the replica",
        "Queue has # waiting",
        'level=info msg="Query done" latency=# user=ann',
        '{"msg": "Query done", "http": {"duration_ms": #}, "pid": 7}',
        '10.0.0.1 - - [04/Mar/2025:10:00:00 +0000] "GET /cart HTTP/1.1" 200 #',
    ],
)
def test_the_medians_are_those_of_the_numbers(form):
    sides = drawn(40), drawn(9000, seed=1)
    for before, after in sides, sides[::-1]:
        (shift,) = shifts(form, before, after)
        expected = pytest.approx((50, np.median(before), np.median(after)), rel=0.1)
        assert (shift.percentile, shift.before, shift.after) == expected


def test_a_slow_tail_is_a_shift():
    (shift,) = shifts("Query took # ms", drawn(20), [*drawn(20, 240), *drawn(9000, 60)])
    assert shift.percentile == 90 and shift.after > 5000


def test_units_are_converted():
    millis = [f"{n}ms" for n in drawn(2000)]
    assert not shifts("Query took #", millis, [f"{n / 1000}s" for n in drawn(2000, seed=1)])
    (shift,) = shifts("Query took #", millis, [f"{n}s" for n in drawn(60)])
    assert (shift.unit, shift.after) == ("ms", pytest.approx(60_000, rel=0.15))


@pytest.mark.parametrize(
    ("form", "before", "after"),
    [
        ("Finished job #", range(300), range(3000, 3300)),
        ("Wrote # bytes so far", range(300), range(300, 6000, 19)),
        ("Slot # is ready", [4001, 4007, 4003] * 99, [23005, 23001, 23009] * 99),
        ("Forked as #", [n % 32768 for n in range(20_000, 35_000, 50)], range(3000, 9000, 20)),
        ("Peer uses port #", drawn(2000), drawn(30_000)),
        ("Sent to node-#", drawn(20), drawn(3000)),
        ("Query took # ms", [0, 0, 1] * 99, [2, 2, 3] * 99),
        ("Query took # ms", drawn(200, 5000), drawn(300, 5000)),
        ("Query took # ms", drawn(20, 5), drawn(9000, 5)),
    ],
)
def test_ids_counters_and_small_moves_are_no_shift(form, before, after):
    assert not shifts(form, before, after)


def test_chance_alone_gives_no_shift_among_many_small_clusters():
    names = [a + b + c for a in "bdfg" for b in "aeiou" for c in "lmnprst"]

    def side(seed):
        times = drawn(500, 12 * len(names), seed, sigma=3).reshape(-1, 12)
        rows = zip(names, times, strict=True)
        return [f"{name} {name}ed {name}s in {n} ms" for name, own in rows for n in own]

    found = [mc.diff(side(seed), side(seed + 50), "log") for seed in range(5)]
    assert found[0].counts["same"] > 100 and not any(found)


def test_a_shift_sets_the_exit_status(run, scratch_folder, monkeypatch):
    monkeypatch.setattr("metricclust.io.source.BLOCK", 4000)
    for name, hour, least, step in [("a", 10, 20, 1), ("b", 11, 9000, 1), ("c", 11, 9000, 5)]:
        records = (
            {"time": f"2025-03-04T{hour}:{n // 5:02}:00Z", "msg": f"Query took {least + n} ms"}
            for n in range(0, 300, step)
        )
        Path(f"{name}.log").write_text("\n".join(map(json.dumps, records)))
    done = run("diff a.log b.log -m log --report page.html")
    assert done.status == 1 and "1 shifted" in done.out and "from about 170 ms to 9," in done.out
    assert run("diff a.log b.log -m log --fail-on new,up").status == 0
    assert run("diff a.log b.log -m log --fail-on shifted").status == 1
    done = run("diff a.log c.log -m log --fail-on shifted")
    assert done.status == 1 and "1 down" in done.out


def test_a_shown_column_shifts(run, write):
    for name, median in ("a", 20), ("b", 900):
        write(f"{name}.csv", "path,wait\n" + "".join(f"cart,{n}\n" for n in drawn(median)))
    assert "wait: the median" in run("diff a.csv b.csv -m edit --column path --show wait").out
