"""One browser for all these tests. Each has a context of its own, and may raise no error.

It is Chromium, unless METRICCLUST_FIREFOX names the program of a Firefox.
"""

import csv
import itertools
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIREFOX = os.environ.get("METRICCLUST_FIREFOX")
CLIPBOARD = {"dom.events.testing.asyncClipboard": True}
PATIENCE = 20_000  # Milliseconds, for a busy machine.


@pytest.fixture(scope="package")
def browser():
    if not (CHROMIUM or FIREFOX):
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        if FIREFOX:  # This channel drives an ordinary build, through WebDriver BiDi.
            program = shutil.which(FIREFOX) or FIREFOX
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=CLIPBOARD
            )
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM)


class Report:
    """A page, and the few things that the tests keep doing to one."""

    def __init__(self, page, folder):
        self.page, self._files = page, (folder / f"{n}.html" for n in itertools.count())

    def show(self, source, address="", **options):
        """Open a file, or the report of a result."""
        if not isinstance(source, str | Path):
            source.report(path := next(self._files), **options)
            source = path
        self.page.goto(f"{Path(source).absolute().as_uri()}#{address}")
        self.page.wait_for_selector("#panel > div")
        return self.page

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=isinstance(name, str))

    def tab(self, name):
        link = self.page.locator("nav").get_by_role("link", name=name, exact=True)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")

    def search(self, query, found):
        self.page.get_by_role("searchbox").fill(query)
        expect(self.page.locator("#found")).to_contain_text(found)

    def type(self, query, found):
        """Search by the keys alone."""
        self.page.evaluate("document.activeElement.blur()")
        for key in ("/", "Control+a", "Delete"):
            self.page.keyboard.press(key)
        self.page.keyboard.type(query)
        self.page.wait_for_function(
            "q => (new URLSearchParams(location.hash.slice(1)).get('q') ?? '') === q", arg=query
        )
        expect(self.page.locator("#found")).to_contain_text(found)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def copy(self, name):
        self.button(name).first.click()
        expect(self.page.locator("#toast")).to_have_text("Copied.")
        return self.page.evaluate("navigator.clipboard.readText()")

    def download(self, name):
        if FIREFOX:
            pytest.skip("Playwright reports no download in Firefox")
        with self.page.expect_download() as coming:
            self.button(name).press("Enter")
        return coming.value

    def table(self, name):
        with open(self.download(name).path(), newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def report(browser, tmp_path):
    permissions = [] if FIREFOX else ["clipboard-read", "clipboard-write"]
    context = browser.new_context(offline=True, permissions=permissions)
    context.set_default_timeout(PATIENCE)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: faults.append(message.text))  # As of the content policy.
    page.on("request", lambda it: it.is_navigation_request() or faults.append(it.url))
    yield Report(page, tmp_path)
    context.close()
    assert not faults
