"""The report in headless Chromium, driven by browse.html."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import metricclust as mc

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --allow-file-access-from-files
    --virtual-time-budget=20000 --dump-dom"""
MARKUP = ["</script><script>hacked=1</script>", "<img src=x onerror=hacked=1>"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def seen(tmp_path_factory, log, hosts):
    folder = tmp_path_factory.mktemp("browser")
    log.report(folder / "log.html")
    hosts.report(folder / "hosts.html")
    mc.cluster([*MARKUP, *map(str, range(150))], "edit", height=0).report(folder / "markup.html")
    mc.cluster([], "edit", height=0).report(folder / "empty.html")
    driver = Path(shutil.copy(Path(__file__).with_name("browse.html"), folder))
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={folder / 'profile'}", driver.as_uri()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    page = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    found = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', page.stdout)[1]))
    assert found["errors"] == []
    return found


def test_clusters_sort_search_and_open(seen):
    assert seen["bySize"] == ["INFO", "INFO", "WARN", "FATAL"]
    assert seen["bySeverity"] == ["FATAL", "WARN", "INFO", "INFO"]
    assert seen["found"] == ["1 of 4 clusters"]
    assert seen["values"] == ["DONE80", "ERROR3"]
    assert seen["closed"]
    assert seen["pages"] == [100, 152]


def test_differences_are_marked(seen):
    assert seen["rareMarks"] == ["ERROR", "503"]
    assert seen["memberMarks"] == ["0"]


def test_charts_and_domains_are_drawn(seen):
    names, marks = zip(*seen["charts"], strict=True)
    assert names == ("Cluster sizes", "Clusters against height", "Activity over time", "Dendrogram")
    assert all(marks)
    assert not seen["badGeometry"]
    assert seen["sparklines"] == 4
    assert seen["domains"][:2] == ["example.org", "example.com"]


def test_users_text_stays_text_and_the_policy_admits_only_the_reports_own_code(seen):
    assert sorted(seen["markup"]) == MARKUP
    assert not seen["hacked"]
    assert seen["styled"]
