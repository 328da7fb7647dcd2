"""Each tab of each kind of report, with hostile text wherever users' text is shown."""

from pathlib import Path

import pytest

import metricclust as mc

pytestmark = pytest.mark.xdist_group("browser")

AUDIT = Path(__file__).with_name("audit.js").read_text()
BAD = "</script><img src=x onerror=hacked=1><u>\"'\u202e\x1b[31m\u200b\udcf7" + "w" * 70
CONTROLS = {"button", "link", "textbox", "searchbox", "spinbutton", "combobox", "image"}


def events(host="a", start=0):
    kinds = [
        *[f"INFO app.Jobs: Job of {host}7 has now moved on from the state {BAD} to DONE"] * 40,
        f"INFO app.Jobs: Job of {host}7 has now moved on from the state {BAD} to <u>",
        f"WARN app.Pool: Refused {BAD}",
        f"FATAL app.Main: Died {BAD}\njava.io.IOException: {BAD}\n\tat a.b.C.d(C.java:1)",
        *["ERROR app.Main: Failed again"] * (1 + start),
    ]
    quiet = [f"2024-05-01 {12 + start}:{n:02}:30,000 DEBUG app.Beat: Alive" for n in range(60)]
    return [f"2024-05-01 {12 + start}:20:00,000 {text}" for text in kinds] + quiet


def records():
    rows = [{BAD: f"{BAD}a", "__proto__": "Ada Quill", "n": 1}] * 20
    return rows + [{BAD: f"{BAD}{n % 2}", "__proto__": "Ada Quil", "n": n} for n in range(9)]


NAMES = [f"{BAD} Trading"] * 20 + [f"{BAD} Trading East", f"{BAD} TRADING", "__proto__"]
HOSTS = [f"{BAD[9:]}.bigwidgets.com"] * 20 + [f"{BAD[9:]}.bigwidgetz.com", "xn--e1afmkfd.com"]
RESULTS = {
    "log": lambda: mc.cluster(events(), mc.metrics.Log(outcomes=False), height=0.2),
    "dns": lambda: mc.cluster(HOSTS, "dns", min_size=2),
    "name": lambda: mc.cluster(NAMES, "name"),
    "gower": lambda: mc.cluster(records(), "gower", n_clusters=2),
    "entity": lambda: mc.cluster(records(), "entity", n_clusters=2),
    "diff": lambda: mc.diff(events(), events("<u>", 1), "log"),
}


def nameless(page):
    if page.context.browser.browser_type.name != "chromium":  # Only it gives this tree.
        return []
    nodes = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    roles = ((node.get("role", {}).get("value"), node.get("name", {})) for node in nodes)
    return [role for role, name in roles if role in CONTROLS and not name.get("value", "").strip()]


@pytest.mark.parametrize("kind", RESULTS)
def test_every_tab_is_safe_legible_and_named(report, kind):
    result = RESULTS[kind]()
    shown = {} if kind == "diff" else {"show": {BAD: [BAD] * len(result.items)}}
    page = report.show(result, title=BAD, **shown)
    assert "<img src=x onerror=hacked=" in page.inner_text("#panel")
    for tab in report.texts("nav a"):
        report.tab(tab)
        if (kind, tab) == ("log", "Rare"):
            report.search("<u>", "events found")
        if page.locator("td.id button").count():
            page.locator("td.id button").first.click()
        for width, scheme in [(1280, "light"), (390, "dark")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            page.evaluate("new Promise(requestAnimationFrame)")
            assert page.evaluate(AUDIT) == [], (tab, width)
            assert nameless(page) == [], (tab, width)
