"""`explore` in JupyterLab, with a kernel behind its sliders."""

import json
import os
import secrets
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

CODE = """
from sklearn.datasets import load_iris
from factor_granule import explore
explore(*load_iris(return_X_y=True, as_frame=True))
"""
NOTEBOOK = {
    "cells": [
        {
            "cell_type": "code",
            "source": CODE,
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
    ],
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "nbformat": 4,
    "nbformat_minor": 4,
}
OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    # The server would look up news, updates and extensions on other hosts.
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def address_of(server, folder):
    """Waits until the server has written down where it listens."""
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        for file in folder.rglob("jpserver-*.json"):
            if text := file.read_text():
                return json.loads(text)["url"]
        time.sleep(0.2)
    pytest.fail("JupyterLab did not start")


@pytest.fixture
def lab(browser, require, tmp_path):
    """The address of the notebook, in a JupyterLab that shares no settings with the user's."""
    require(find_spec("jupyterlab"), 'JupyterLab: pip install -e ".[notebook]"')
    (tmp_path / "explore.ipynb").write_text(json.dumps(NOTEBOOK))
    token = secrets.token_hex()
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    variables = {name: str(tmp_path / name) for name in folders} | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", *OPTIONS]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables) as server:
        try:
            yield f"{address_of(server, tmp_path)}lab/tree/explore.ipynb?token={token}"
        finally:
            server.terminate()


def test_slider_and_choices_redraw_the_picture(lab, page):
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-CodeCell .cm-content").press("Control+Enter")
    picture = page.locator(".jp-OutputArea img.widget-image")
    caption = page.locator(".jp-OutputArea .widget-html-content")

    def look(words):
        caption.filter(has_text=words).wait_for()
        picture.evaluate("image => image.decode()")
        return picture.screenshot()

    first = look("of 6 intervals")
    page.locator(".noUi-handle").press("ArrowRight")
    second = look("of 7 intervals")
    page.get_by_label("column", exact=True).select_option("sepal width (cm)")
    third = look("of 6 intervals")
    assert len({first, second, third}) == 3
    assert page.locator(".jp-OutputArea [data-mime-type$=stderr]", has_text="Error").count() == 0
