"""A real browser, for the tests of pages."""

import os
import shutil
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
DESKTOP, PHONE = 1280, 390
# The cells that lie beyond the screen's edge or outgrow their own, and the tables that scroll.
_HIDDEN = """() => [...document.querySelectorAll("html, .table, th, td")]
    .filter(e => e.checkVisibility())
    .filter(e => e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1)
    .map(e => e.textContent.slice(0, 80))"""


def require(present, what):
    """Skip a test that lacks a program. In CI, which installs them all, fail it."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


@contextmanager
def chromium():
    require(BROWSER and find_spec("playwright"), "Chromium and Playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@contextmanager
def tab(browser, path):
    """Yield a function that shows HTML, which may load nothing else and must cause no complaint."""
    page, events = browser.new_page(offline=True), []
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda happened: events.append(getattr(happened, "url", happened)))

    def show(html, width=DESKTOP):
        path.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert {event for event in events if not str(event).startswith("data:")} <= {path.as_uri()}


def hidden_cells(page):
    return page.evaluate(_HIDDEN)
