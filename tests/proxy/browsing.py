"""Headless Chromium, for the tests of the page."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.conftest import unavailable

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "<img src=x onerror=alert(1)><u>bold</u>"

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or unavailable("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def watched(browser):
    """Gives a way to open an address. Then shows that nothing left its origin, and no script failed or was blocked."""
    page = browser.new_page(reduced_motion="reduce")
    roots, requested, faults = [], [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))

    def open_page(root, fragment=""):
        roots.append(f"{root}/")
        page.goto(f"{root}/{fragment}")
        return page

    yield open_page
    page.close()
    assert [url for url in requested if not url.startswith(tuple(roots))] == []
    assert faults == []
