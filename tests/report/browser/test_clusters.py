import re

import pytest
from playwright.sync_api import expect

import metricclust as mc
from metricclust.io.writers.delimited import guard
from metricclust.report.html import members

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def many():
    """A cluster of 300 names, and 2,100 of one each."""
    family = [f"node{n}.example.com" for n in range(100, 400)]
    return mc.cluster(family + [f"10.{n // 50}.{n % 50}.1" for n in range(2100)], "dns")


def test_the_search_finds_every_item_and_one_page_is_drawn(report, many):
    page = report.show(many)
    assert page.locator(".row").count() == 50
    report.search("10.41.49.1", "1 item found, in 1 of 2,101 clusters")
    assert report.texts(".row .hit") == ["10.41.49.1"]
    report.search("10.41.4", "11 items found")
    report.search('"10.41.4"', "1 item found")
    report.search('".41.4."', "1 item found")
    report.search("NODE39 example", "10 items found")
    page.locator(".row").click()
    assert len(report.texts(".details .paged .wide .text")) == 10
    report.button("Only the 10 found").click()
    page.get_by_label("Pages of members").get_by_role("spinbutton").fill("12")
    page.keyboard.press("Enter")
    expect(page.get_by_text("276 to 300 of 300 members")).to_be_visible()
    assert not page.locator(".gap-note").count()


def test_past_the_limit_each_search_says_so(report, hosts, monkeypatch):
    monkeypatch.setattr(members, "MAX_ITEMS", 3)
    report.show(hosts)
    for query in ("printer", "no such name"):
        report.search(query, "This report holds 3 of 16 distinct items")


def test_the_address_holds_the_place(report, many):
    page = report.show(many)
    report.tab("Rare")
    report.button("Pattern").click()
    report.search("10.3.", "51 items found")
    page.locator(".row").nth(2).click()
    place = report.texts("[aria-current], [aria-sort], .row.open")
    assert place[:2] == ["Rare", "Pattern"] and "10.3.1.1" in place[2]
    page.reload()
    expect(page.locator("[aria-current], [aria-sort], .row.open")).to_have_text(place)
    expect(page.get_by_role("searchbox")).to_have_value("10.3.")
    report.tab("Charts")
    page.go_back()
    expect(page.locator("[aria-current], [aria-sort], .row.open")).to_have_text(place)
    page.evaluate("location.hash = 'tab=constructor&sort=__proto__&page=x&open=9e9&only=x&to=x'")
    expect(page.locator(".row")).to_have_count(50)


def test_keys_are_not_swallowed(report, many):
    page = report.show(many)
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    report.button("Cluster 1").focus()
    page.keyboard.press("Tab")
    expect(report.button("Cluster 2")).to_be_focused()
    page.keyboard.press("Enter")
    expect(report.button("Cluster 2")).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("Escape")
    expect(page.locator(".details")).to_have_count(0)
    expect(report.button("Cluster 2")).to_be_focused()
    text = page.locator(".row .wide .text").first
    text.evaluate("node => getSelection().selectAllChildren(node)")
    page.keyboard.press("Control+c")
    assert page.evaluate("navigator.clipboard.readText()") == text.text_content()
    page.keyboard.press("ArrowDown")
    for _ in range(200):
        if page.evaluate("scrollY"):
            break
        page.wait_for_timeout(20)
    assert page.evaluate("scrollY")


def test_judging_a_cluster(report):
    words = ["kitten"] * 9 + ["mitten"] * 2 + ["kiten", "kitchen", "kitchen", "kitchen", "witness"]
    result = mc.cluster([*words, "ox"], "edit", height=2.5)
    page = report.show(result, "open=0")
    listed = ".details .paged .wide .text"
    assert report.texts(listed) == ["kitten", "kitchen", "mitten", "kiten"]
    report.button("By distance").click()
    assert report.texts(listed)[0] == "kitchen"
    assert report.texts(".distance") == ["2", "1", "1", "0"]
    assert report.texts("tr:has(> td > .farthest) > .wide > .text") == ["kitchen"]
    assert report.copy("Copy the pattern") == result.patterns[0]
    assert report.copy("Copy kitchen") == "kitchen"
    assert sorted(report.copy("Copy all members").split()) == sorted(set(words[:-1]))
    assert report.texts(".near .aside") == ["at 4", "at 6"]
    report.search("kit", "in 1 of 3")
    report.button("Cluster 0").click()
    page.locator(".near a").first.click()  # The search hides it from the list.
    expect(page.locator(".row.open")).to_contain_text("witness")


@pytest.mark.parametrize(
    ("metric", "usual", "marks"),
    [
        (
            "dns",
            "paypalshop.com",
            {
                "PAYPALSHOP.com": [],
                "https://Paypa1shop.com/x": ["1"],
                "xn--pypalshop-0yh.com": ["а"],
            },
        ),
        ("hamming", "abcdef", {"bcdefa": ["bcdefa"]}),
        ("name", "Acme Trading Corp", {"ACME TRADING, CORPORATION": [], "ACME TRADNG": ["TRADNG"]}),
    ],
)
def test_marks_are_what_the_metric_counts(report, metric, usual, marks):
    page = report.show(mc.cluster([usual] * 9 + list(marks), metric, n_clusters=1), "open=0")
    for member, expected in marks.items():
        row = page.locator(".details .paged tr", has=page.get_by_text(member, exact=True))
        assert row.locator("mark").all_text_contents() == expected
    expect(page.locator(".legend")).to_contain_text("differs from the representative")


def test_a_rare_variant_has_its_own_clients(report, hosts):
    clients = ["lobby" if "ofice" in name else "desk" for name in hosts.items]
    page = report.show(hosts, "tab=rare", show={"client": clients})
    assert report.texts(".variants tr:has(mark) .chip") == ["lobby×2"]
    assert "not in this report" not in page.inner_text("main")
    report.tab("Clusters")
    report.search("lobby", "1 of")
    page.locator(".row").click()
    assert report.texts(".details .paged tr:has(mark) .chip") == ["lobby×2"]


def test_a_shown_value_finds_its_own_members_and_all_values_can_be_read(report):
    rows = [("node1.example.com", f"pc{n:02}") for n in range(30)]
    rows += [("node2.example.com", "pc00"), ("node3.example.com", "pc01"), ("wiki.test", "pc29")]
    names, clients = zip(*rows, strict=True)
    report.show(mc.cluster(names, "dns"), "open=0", show={"client": clients})
    report.button("+6 more").click()
    assert len(report.texts(".details dd .chip")) == 30
    report.search("pc29", "2 items found, in 2 of 2 clusters")
    assert report.texts(".context .chip:first-child") == ["pc29×1"] * 2
    assert [row["item"] for row in report.table("Items as CSV")] == [names[0], "wiki.test"]
    report.search("wiki pc29", "1 item found")
    report.search("node2 pc29", "0 of 2 clusters")


def test_domains_lead_to_their_names(report, hosts):
    page = report.show(hosts, "tab=domains")
    assert report.texts("td.domain")[:2] == ["example.org", "example.com"]
    page.get_by_role("link", name="example.org").click()
    expect(page.locator("#found")).to_contain_text("2 items found")
    report.search("", re.compile(r"^\d clusters"))
    report.tab("Across domains")
    assert report.texts(".row .chip") == ["bigwidgetshop.com×8", "bigwidgetsh0p.com×1"]


def test_there_is_a_tree_or_no_card(report, hosts):
    page = report.show(hosts, "tab=charts")
    assert page.get_by_role("img", name="Dendrogram").locator(".leaf").count() == hosts.n_leaders
    report.show(mc.cluster(["xn--e1afmkfd.com", "example.com"], "dns", n_clusters=1), "tab=charts")
    assert any("пример" in text for text in report.texts(".leaf"))
    report.show(mc.cluster(list(map(str, range(200))), "edit", height=0), "tab=charts")
    assert report.texts("h2") == ["Cluster sizes", "Clusters against height"]
    report.show(mc.cluster([], "edit", height=0))
    expect(page.locator(".empty")).to_be_visible()


def test_a_download_is_what_is_filtered_and_a_formula_stays_text(report):
    cells = ["=1+x", "+x", "@x", " -x", "'=x", "\tx", "＝x", 'x,"\n;', "-1.5e3", "x\udcf7", "-"]
    report.show(mc.cluster([*cells, "other"], "edit", height=0))
    written = {row["item"] for row in report.table("Items as CSV")}
    assert written == {guard(cell).replace("\udcf7", r"\xf7") for cell in [*cells, "other"]}
    report.search("=", "2 items found")
    assert {row["pattern"] for row in report.table("Clusters as CSV")} == {"'=1+x", "''=x"}


def test_records_have_columns_and_groups_are_compared(report):
    rows = [{"kind": "owl", "mass": 1 + n / 10, "legs": 2} for n in range(11)]
    rows += [{"kind": "OWL", "mass": 1.0, "legs": 2}]
    rows += [{"kind": "elk", "mass": 300 + n, "legs": 4} for n in range(9)]
    result = mc.cluster(rows, "gower", n_clusters=2)
    page = report.show(result, "open=0")
    assert report.texts(".records th")[2:] == ["kind", "mass", "legs"]
    assert not any(mark.isalpha() for mark in report.texts(".records mark"))
    assert list(report.table("Items as CSV")[0])[:3] == ["kind", "mass", "legs"]
    report.tab("Compare")
    for at, label in enumerate(result.ids.tolist(), 2):
        traits = f".compare tbody tr:first-child td:nth-child({at}) .chip"
        assert report.texts(traits) == result.clusters.traits_of(label)
    assert report.texts(".compare tr:has(> th:text-is('mass')) .telling b") == ["1.4", "304"]
    report.button("Cluster 0").click()
    page.reload()
    expect(page.locator(".compare thead a")).to_have_text(["Cluster 1"])
