"""The size of large reports, and how long Chromium takes to open and to search them.

METRICCLUST_DATA=... python -m benchmarks.report

It writes its table into docs/performance.md.
"""

import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, expect, sync_playwright

import metricclust as mc
from benchmarks import pages
from benchmarks.measure import seconds, timed
from datasets import public

#: One that nearly every name matches, a word, and two words.
QUERIES = ["e", "ledger", "shop .de"]


def visit(browser: Browser, file: Path) -> tuple[float, float]:
    """Seconds until the list is drawn, and from a key to the answer for the slowest query."""
    page = browser.new_page()
    painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"

    def load() -> None:
        page.goto(file.as_uri())
        page.wait_for_selector(".row")
        page.evaluate(painted)

    def search(query: str) -> None:
        before = page.inner_text("#found")
        page.get_by_role("searchbox").fill(query)
        expect(page.locator("#found")).not_to_have_text(before, timeout=60_000)
        page.evaluate(painted)

    opening = timed(load)[1]
    searching = max(timed(partial(search, query))[1] for query in QUERIES)
    page.close()
    return opening, searching


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for data in ("phishing", "tranco_1m"):
            names, file = public.lines(data), Path(folder, f"{data}.html")
            writing = timed(partial(mc.cluster(names, "dns").report, file))[1]
            times = map(
                statistics.median, zip(*(visit(browser, file) for _ in range(3)), strict=True)
            )
            size = f"{file.stat().st_size / 1e6:.1f}"
            rows.append([f"`{data}`", f"{len(names):,}", size, *map(seconds, (writing, *times))])
        version = browser.version.partition(".")[0]
    header = ["list", "names", "MB", "seconds to write", "to open", "to search"]
    footer = f"Measured in Chromium {version} on {pages.machine()}."
    pages.write("performance.md", "report", f"{pages.table(header, rows)}\n\n{footer}")


if __name__ == "__main__":
    main()
