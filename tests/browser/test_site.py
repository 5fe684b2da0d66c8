"""The built site, served from a sub-path and read in Chromium."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache, partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest

import factor_granule

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_docs"
# The tests of search and of the reference need these pages in any build.
PATTERNS = ["views/*_style*", "views/*_sliders*", "guides/*_reference*"]
PATTERNS += os.environ.get("SITE_PAGES", "**/*").split()
NOTEBOOKS = {
    re.sub(r"\d+_(.*)", r"\1", name.with_suffix(".html").as_posix()): ROOT / "nbs" / name
    for pattern in ["index*", *PATTERNS]
    for name in sorted(it.relative_to(ROOT / "nbs") for it in (ROOT / "nbs").glob(pattern))
    if name.suffix == ".ipynb" and ".ipynb_checkpoints" not in name.parts
}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def site(browser, require, tmp_path_factory):
    """The address of a fresh build."""
    require(shutil.which("quarto"), "Quarto on the PATH")
    subprocess.run([sys.executable, ROOT / "tools" / "build_site.py", *PATTERNS], check=True)
    host = tmp_path_factory.mktemp("host")
    shutil.copytree(SITE, host / "some" / "path")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=host)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/some/path/"
        server.shutdown()


@cache
def tags(path):
    """Each tag of an HTML file, as its name and its attributes."""
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: found.append((name, dict(attributes)))
    parser.feed(path.read_text("utf-8"))
    return found


def anchors(path):
    return {attributes.get("id") for _, attributes in tags(path)}


def broken_links(path):
    for _, attributes in tags(path):
        link = urlsplit(attributes.get("href") or attributes.get("src") or "")
        if link.scheme:
            continue
        target = (path.parent / unquote(link.path)).resolve() if link.path else path
        is_served = SITE in target.parents and target.is_file() and target.suffix != ".ipynb"
        if not is_served or link.fragment and unquote(link.fragment) not in anchors(target):
            yield link.geturl()


def weight(path):
    """The bytes of a page with its own pictures."""
    pictures = {it.get("src", "data:") for name, it in tags(path) if name == "img"}
    files = [path, *(path.parent / unquote(it) for it in pictures if not it.startswith("data:"))]
    return sum(file.stat().st_size for file in files)


def move_sliders(view):
    """Take each slider of a view to both ends by the keyboard, and watch the screen."""
    picture = view.locator("img")
    for slider in view.get_by_role("slider").all():
        seen = []
        for key in ("Home", "End"):
            slider.press(key)
            picture.evaluate("image => image.decode()")
            seen.append((slider.get_attribute("aria-valuetext"), picture.screenshot()))
        assert seen[0][0] != seen[1][0] and seen[0][1] != seen[1][1]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_page_works(site, page, faults, name):
    page.goto(site + name)
    assert page.locator("h1.title").inner_text()
    assert page.locator("#quarto-sidebar a.active").count() == 1
    assert page.locator(".math:not(:has(.katex)), .katex-error").all_inner_texts() == []
    for view in page.locator(".view").all():
        move_sliders(view)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert faults == []


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_page_is_small_and_its_links_lead_somewhere(site, name):
    if "**/*" in PATTERNS:  # A build of a few pages lacks the ones that they link to.
        assert list(broken_links(SITE / name)) == []
    assert weight(SITE / name) < 3_000_000


def test_every_slider_notebook_shows_its_sliders(site):
    for name, notebook in NOTEBOOKS.items():
        source = notebook.read_text("utf-8")
        if "#| exec_doc" in source and re.search(r"View\(|_view\(", source):
            assert any(it.get("class") == "view" for _, it in tags(SITE / name)), name


def test_search_leads_to_a_page(site, page, faults):
    page.goto(site + "views/style.html")
    page.locator("#quarto-search button").click()
    page.locator(".aa-Input").fill("knob")
    page.locator(".aa-Item a", has_text="How a slider works").first.click()
    page.wait_for_url(f"{site}views/sliders.html*")
    assert faults == []


def test_reference_has_every_public_name(site, page):
    page.goto(site + "guides/reference.html")
    public = [name for name in factor_granule.__all__ if not name.startswith("_")]
    assert page.locator("main h2").all_inner_texts() == public
    assert page.locator("#TOC a").count() == len(public)
    assert "sample_weight" in page.locator("main dt code").all_inner_texts()
    assert "-----" not in page.locator("main").inner_text()
