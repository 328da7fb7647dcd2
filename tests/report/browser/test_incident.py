import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

import metricclust as mc

pytestmark = pytest.mark.xdist_group("browser")

FRAMES = "".join(f"\n\tat com.shop.{'deep.' * 12}Store.step{n}(Store.java:{n})" for n in range(30))


def lines(text, seconds):
    return [f"{datetime(2024, 5, 1, 12) + timedelta(seconds=at)},000 {text}" for at in seconds]


@pytest.fixture(scope="module")
def incident():
    return [
        *lines("INFO app.Http: Served a request", range(0, 3600, 10)),
        *lines("INFO app.Beat: Still alive", range(0, 1800, 20)),
        *lines("WARN app.Pool: No connection is left", [5, *range(2400, 2460)]),
        *lines(f"ERROR app.Main: Gave up\njava.io.IOException: full{FRAMES}", [2470, 2480]),
    ]


def test_severity_and_a_span_of_time_filter_the_list(report, incident):
    page = report.show(mc.cluster(incident, "log"))
    assert {"12:00", "12:30", "2024-05-01"} <= set(report.texts(".selectable text"))
    bars = page.locator(".selectable .bar")
    assert len(set(bars.evaluate_all("bars => bars.map(it => getComputedStyle(it).fill)"))) == 3
    report.button("WARN 1").click()
    report.button("ERROR 1").press("Space")
    assert report.texts(".row .badge") == ["WARN", "ERROR"]
    page.go_back()
    expect(page.locator(".row .badge")).to_have_text(["WARN"])
    report.button("WARN 1").click()

    box = page.locator(".selectable").bounding_box()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + 40)
    page.mouse.up()
    assert "Still alive" not in page.inner_text(".list")
    page.get_by_label("From").select_option(label="2024-05-01 12:40:00")
    page.get_by_label("To", exact=False).last.select_option(label="2024-05-01 12:42:00")
    page.keyboard.press("Tab")
    page.reload()
    expect(page.locator(".row")).to_have_count(3)
    found = [(row["severity"], row["size"]) for row in report.table("Clusters as CSV")]
    assert found == [("WARN", "60"), ("INFO", "12"), ("ERROR", "2")]
    report.button("All times").click()
    expect(page.locator(".row")).to_have_count(4)


def test_the_sort_by_burst_gives_its_start(report, incident):
    page = report.show(mc.cluster(incident, "log"))
    report.button("Burst").click()
    expect(page.locator(".row").first).to_contain_text("No connection is left")
    assert report.texts(".burst .when") == ["from 12:40:00"]


def test_a_stack_trace_keeps_its_lines(report, incident):
    page = report.show(mc.cluster(incident, "log"), "q=step29&open=3")
    trace = page.locator(".details .paged .wide .text").last
    folded = trace.bounding_box()["height"]
    report.button("All 32 lines").last.click()
    assert trace.bounding_box()["height"] > 3 * folded
    assert trace.text_content() == report.copy("Copy all members") == incident[-2]


def test_slots_have_their_values(report, log):
    page = report.show(log)
    report.search("moved", "in 1 of 4")
    page.locator(".row").click()
    assert {"DONE×80", "ERROR×3"} <= set(report.texts(".details dd .chip"))
    expect(page.locator(".details")).to_contain_text("Least 0, median 38, greatest 79")
    report.search("277", "1 of 4 clusters")  # No member's example has this request.
    expect(page.locator(".row .hit")).to_have_text(["277"])
    report.search("", re.compile("^4 clusters"))
    report.tab("Rare")
    assert report.texts(".variants mark") == ["ERROR", "503"]
    assert report.texts(".variants tr:has(.usual) .text")[1].endswith("with status 200")


def test_the_search_finds_a_line_as_it_was_written(report):
    log = [lines(f"INFO Freed container_14_{n % 40:03} on node{n % 7}", [n])[0] for n in range(120)]
    result = mc.cluster([*log, *lines("WARN Disk is slow", [9])], "log")
    page = report.show(result)
    report.search(log[77], "event")
    report.search("container_14_023", "3 events found, in 1 of 2 clusters")
    assert [row["line"] for row in report.table("Lines found as CSV")] == log[23::40]
    page.locator(".row").click()
    assert report.copy("Copy the lines found").splitlines() == log[23::40]
    report.search("container_14_023 node0 node2", "0 of 2 clusters")  # No one line has both.
    assert not page.locator(".gap-note").count()


def test_rows_without_a_time_are_not_left_out_in_silence(report, incident):
    page = report.show(mc.cluster([*incident, *["Killed on request"] * 3], "log"))
    expect(page.locator(".chart")).to_contain_text("leave out 3 events without a time")


def test_a_diff_shows_what_is_new_gone_up_and_down(report, run, write):
    counts = {"Served a request": (200, 210), "Still alive": (90, 0), "Disk is slow": (6, 240)}
    counts |= {"Cache was hit": (300, 30), "Leader has changed": (0, 5)}
    for side, name in enumerate(["before.log", "after.log"]):
        start = 3600 * side
        events = (
            line
            for text, n in counts.items()
            for line in lines(
                f"INFO {text}", [start + at * 3600 // n[side] for at in range(n[side])]
            )
        )
        write(name, "\n".join(sorted(events)))
    assert run("diff before.log after.log -m log --report diff.html").status == 1
    page = report.show("diff.html")
    expect(page.locator(".totals")).to_contain_text("4 of 5 clusters changed")
    rows = report.table("Clusters as CSV")
    assert {row["change"]: (int(row["before"]), int(row["after"])) for row in rows} == dict(
        zip(["same", "gone", "up", "down", "new"], counts.values(), strict=True)
    )
    assert [text.split()[0] for text in report.texts(".row .change")] == [r["change"] for r in rows]
    report.button("Gone 1").click()
    expect(page.locator(".row .wide")).to_have_text(["Still alive"])
