"""Every notebook runs, so does the code that its page shows, and the package is their export."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted(
    path.relative_to(ROOT).as_posix()
    for path in (ROOT / "nbs").rglob("*.ipynb")
    if ".ipynb_checkpoints" not in path.parts
)
HIDDEN = re.compile(r"^#\| *(hide|exporti|(echo|include): *false)\b", re.MULTILINE)


def nbdev(command, *arguments, cwd=ROOT, **variables):
    program = Path(sysconfig.get_path("scripts")) / f"nbdev-{command}"
    done = subprocess.run(
        [program, *arguments], cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def sources(package):
    return {path.relative_to(package): path.read_text("utf-8") for path in package.rglob("*.py")}


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_notebook_runs(notebook, tmp_path):
    # A fresh cache, because numba cannot tell when a cell's kernel calls one that has changed.
    nbdev("test", notebook, "--n-workers", "0", XDG_CACHE_HOME=str(tmp_path))


@pytest.mark.parametrize("notebook", NOTEBOOKS)
def test_the_visible_code_runs_alone(notebook, tmp_path):
    page = json.loads((ROOT / notebook).read_text("utf-8"))
    code = ["".join(it["source"]) for it in page["cells"] if it["cell_type"] == "code"]
    shown = [cell for cell in code if not HIDDEN.search(cell)]
    if shown == code:
        pytest.skip("it hides nothing, so test_notebook_runs has run just this code")
    (script := tmp_path / "page.py").write_text("\n\n".join(shown), "utf-8")
    variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "MPLBACKEND": "agg"}
    done = subprocess.run(
        [sys.executable, script],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def test_package_is_the_export_of_the_notebooks(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs", ignore=shutil.ignore_patterns("assets"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "factor_granule").mkdir()
    for by_hand in (ROOT / "factor_granule").glob("__*__.py"):
        shutil.copy(by_hand, tmp_path / "factor_granule")
    nbdev("export", cwd=tmp_path)
    assert sources(tmp_path / "factor_granule") == sources(ROOT / "factor_granule")
