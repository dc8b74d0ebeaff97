"""The console in a real Chromium."""

import shutil

import pytest

from console_page import Console
from support.client import TIMEOUT_SECONDS


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or pytest.skip("no chromium")
    playwright.expect.set_options(timeout=1000 * TIMEOUT_SECONDS)
    with playwright.sync_playwright() as driver, driver.chromium.launch(executable_path=path) as chromium:
        yield chromium


@pytest.fixture
def open_console(browser):
    """Opens a daemon's console. A script error or a breach of its content policy fails the test."""
    faults = []

    def open_page(daemon):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: daemon.url not in sent.url and faults.append(sent.url))
        return Console(page, daemon)

    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(viewport={"width": 1440, "height": 1000}, permissions=permissions) as context:
        context.set_default_timeout(1000 * TIMEOUT_SECONDS)
        yield open_page
    assert not faults


@pytest.fixture
def console(open_console, daemon):
    return open_console(daemon)
