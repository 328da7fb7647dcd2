"""A span of time, a kept value and the search select rows, and all counts are of those."""

import random
import re
from collections import Counter
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

import metricclust as mc
from metricclust.report.html import rows

pytestmark = pytest.mark.xdist_group("browser")

NOON = datetime(2024, 5, 1, 12)


def line(seconds, text):
    return f"{NOON + timedelta(seconds=seconds)},000 {text}"


@pytest.fixture(scope="module")
def queries():
    """Each is a name, a client and a time."""
    rng = random.Random(0)
    names = [f"node{n}.example.com" for n in range(10, 22)] + ["WWW.Example.org", "example.net"]
    return [
        (rng.choice(names), f"10.0.0.{rng.choice([1, 12, 7])}", NOON + timedelta(seconds=12 * n))
        for n in range(300)
    ]


def show_queries(report, queries, address=""):
    names, clients, times = zip(*queries, strict=True)
    return report.show(mc.cluster(names, "dns"), address, show={"client": clients}, times=times)


def counts(table, key, value):
    return {row[key]: int(row[value]) for row in table}


def test_a_span_and_a_client_restrict_searches_domains_and_downloads(report, queries):
    page = show_queries(report, queries)
    page.get_by_label("From").select_option(label="2024-05-01 12:20:00")
    report.type('"10.0.0.1"', "found")
    report.button("Keep only client 10.0.0.1").press("Enter")
    expect(page.get_by_role("searchbox")).to_have_value("")
    own = [it for it in queries if it[1] == "10.0.0.1" and it[2].minute >= 20]
    assert counts(report.table("Items as CSV"), "item", "count") == Counter(it[0] for it in own)

    report.tab("Domains")
    domains = Counter(name.lower()[-11:] for name, *_ in own)
    assert counts(report.table("Domains as CSV"), "domain", "size") == domains
    own = [it for it in own if "node1" in it[0]]
    report.type("node1", "1 of 3 domains")
    assert report.texts(".row .number")[0] == str(len(own))
    page.get_by_role("link", name="example.com").press("Enter")
    expect(page.locator("#found")).to_contain_text(f"with {len(own)} rows")
    (row,) = report.table("Clusters as CSV")
    assert (row["size"], row["top_client"]) == (str(len(own)), f"10.0.0.1 ({len(own)})")
    assert (row["first_seen"], row["last_seen"]) == (str(own[0][2]), str(own[-1][2]))
    report.button(re.compile("^Only client")).press("Enter")
    expect(page.locator(".context .chip")).to_have_count(2)


def test_any_host_is_found_in_domains(report):
    names = [f"10.{n // 50}.{n % 50}.1" for n in range(1100)] * 2
    names += [f"{host}.zebra.org" for host in ("a", "mail", "www", "intranet", "vpn", "q7", "x.y")]
    report.show(mc.cluster(names, "dns"), "tab=domains")
    report.type("vpn.zebra", "1 of 1,101 domains")
    assert report.texts("td.domain, .row .chip") == ["zebra.org", "vpn.zebra.org×1"]


def test_the_search_finds_the_lines_that_grep_does(report):
    rng = random.Random(0)
    texts = ["Task attempt_14_m_{0:03}_{1} is done", "Café{0} sent 0x{0:X}e to Node{1}"]
    log = [line(n, "INFO " + texts[n % 2].format(n % 31, rng.randrange(3))) for n in range(400)]
    report.show(mc.cluster(log, "log"))
    for query in ("attempt_14_m_009_1", "pt_14_m_01", "0x1ae to", "ode2", "cafe3", "12:05:1"):
        words = query.split()
        found = [it for it in log if all(w in it.lower().replace("é", "e") for w in words)]
        report.type(query, re.compile(rf"^{len(found)} events? found"))
        assert sorted(row["line"] for row in report.table("Lines found as CSV")) == found


def test_past_the_limit_spans_are_still_counted_and_the_page_gives_the_command(
    report, run, write, monkeypatch
):
    monkeypatch.setattr(rows, "MAX_ROWS", 100)
    log = [line(6 * n, f"INFO Served request {n}") for n in range(600)]
    write("app.log", "\n".join([*log, line(5, "ERROR Disk 7 is full")]))
    run("cluster app.log -m log --report r.html")
    page = report.show("r.html", "from=2024-05-01T12:30:00&open=0")
    assert report.table("Clusters as CSV")[0]["size"] == "300"
    command = page.locator(".details > .aside .text").text_content()
    assert run(command.removeprefix("metricclust ")).out.splitlines() == log
    report.button("All times").press("Enter")
    report.type("disk", "1 event found")
    expect(page.locator(".gap-note")).to_contain_text("of the 601 events")


def test_selecting_a_burst_zooms_to_its_seconds(report):
    log = [line(1800 * n, "INFO Alive") for n in range(140)]
    log += [line(3600 + 1667 + n // 2, "WARN No room") for n in range(100)]
    page = report.show(mc.cluster(log, "log"), "open=1")
    expect(page.locator(".chart")).to_contain_text("in every hour")
    assert report.texts(".burst .when") == ["from 2024-05-01 13:27:47"]
    report.button("Select this span").press("Enter")
    expect(page.locator(".chart")).to_contain_text("in every second")
    assert "13:28:00" in report.texts(".selectable text")
    page.get_by_label("From").press("ArrowDown")
    expect(page.locator("#found")).to_contain_text("98 events found")


def test_a_span_of_times_without_a_year_survives_a_reload(report):
    log = [f"Mar  1 10:{n:02}:00 host cron[1]: Job {n} ran" for n in range(60)]
    page = report.show(mc.cluster(log, "log"))
    page.get_by_label("From").select_option(label="03-01 10:45:00")
    page.reload()
    expect(page.locator("#found")).to_contain_text("15 events found")


@pytest.mark.parametrize("sides", ["a.log b.log", "a.log b.log --at 13:00", "a.model b.log"])
def test_a_new_error_of_a_diff_has_its_lines_and_values(report, run, write, sides):
    calm = [line(60 * n, f"INFO Served request {n}") for n in range(120)]
    errors = [line(4000 + n, f"ERROR Disk {7 + n % 2} is full at {900 + n}") for n in range(8)]
    write("a.log", "\n".join(calm[:60]))
    write("b.log", "\n".join(sorted(calm[60:] + errors)))
    run("cluster a.log -m log --save a.model")
    run(f"diff {sides} -m log --report d.html")
    page = report.show("d.html")
    page.locator("td.id button").first.press("Enter")
    assert report.texts(".found .text") == errors
    assert {"7×4", "8×4", "905×1"} <= set(report.texts(".details dd .chip"))
    report.type("905", "1 event found")
    report.type("request 119", "1 event found")
    (row,) = report.table("Clusters as CSV")
    assert (row["before"], row["after"]) == ("60" if "model" in sides else "0", "1")


def test_a_shown_value_of_a_diff_is_found(report, run, write):
    write("a.csv", "query,client\n" + "a.example.com,desk\n" * 30)
    write("b.csv", "query,client\n" + "a.example.com,desk\n" * 9 + "a.example.com,lobby\n" * 21)
    run("diff a.csv b.csv -m dns -c query --show client --report d.html")
    report.show("d.html")
    report.type("lobby", "with 21 rows")
    (row,) = report.table("Clusters as CSV")
    assert (row["before"], row["after"], row["top_client"]) == ("0", "21", "lobby (21)")


def test_a_page_of_no_width_is_drawn_once_it_has_one(report, tmp_path):
    log = [line(86400 * 30 * n, "INFO Alive") for n in range(40)]
    mc.cluster(log, "log").report(tmp_path / "r.html")
    frame = '<iframe src="r.html#open=0" width=0 height=600 frameborder=0></iframe>'
    (tmp_path / "outer.html").write_text(f"<!doctype html><meta charset=utf-8>{frame}")
    report.page.goto((tmp_path / "outer.html").as_uri())
    chart = report.page.frame_locator("iframe").locator(".selectable")
    expect(chart).to_be_attached()
    report.page.locator("iframe").evaluate("frame => frame.width = 900")
    expect(chart).to_have_attribute("width", re.compile(r"^8\d\d$"))


def test_compare_has_blanks_codes_dates_and_every_group(report):
    records = [
        {
            "kind": "abcde"[n % 5],
            "area": f"0{2130 + n % 10}",
            "shop": 100 + n % 10,
            "joined": f"{2010 + n % 5}-03-{1 + n // 5 % 28:02}",
            "bonus": n if n < 15 else None,
        }
        for n in range(500)
    ]
    result = mc.cluster(records, mc.metrics.Gower(categorical=["shop"]), n_clusters=5)
    page = report.show(result, "tab=compare")
    assert page.locator(".compare thead a").count() == 5

    def cells(column):
        return report.texts(f".compare tr:has(> th:text-is('{column}')) td")

    assert cells("bonus") == ["blank97%"] * 6
    assert "0213050%0213550%" in cells("area") and "10050%10550%" in cells("shop")
    assert "2012-03-01 to 2012-03-28" in cells("joined")
