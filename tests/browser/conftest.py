"""Chromium, and a record of what goes wrong on its pages."""

import os
import shutil
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest


@pytest.fixture(scope="session")
def require():
    """Skips for want of a tool. .ci/run sets REQUIRE_BROWSER, so that there it fails."""

    def check(found, what):
        if not found:
            (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(f"needs {what}")
        return found

    return check


@pytest.fixture(scope="package")
def browser(require):
    require(find_spec("playwright"), 'Playwright: pip install -e ".[dev]"')
    program = require(shutil.which(os.environ.get("CHROMIUM", "chromium")), "chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def faults():
    """What went wrong on `page`, one line each."""
    return []


@pytest.fixture
def page(browser, faults):
    """A page that can reach this machine only."""

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    context = browser.new_context(viewport={"width": 1400, "height": 900})
    context.set_default_timeout(120_000)
    context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", refuse)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    page.on("console", lambda it: it.type == "error" and faults.append(f"{it.text} {it.location}"))
    yield page
    context.close()
