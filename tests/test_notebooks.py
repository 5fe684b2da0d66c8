"""Every notebook runs, and the package is what the notebooks export."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted(
    path.relative_to(ROOT).as_posix()
    for path in (ROOT / "nbs").rglob("*.ipynb")
    if ".ipynb_checkpoints" not in path.parts
)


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


def test_package_is_the_export_of_the_notebooks(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs", ignore=shutil.ignore_patterns("assets"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "factor_granule").mkdir()
    for by_hand in (ROOT / "factor_granule").glob("__*__.py"):
        shutil.copy(by_hand, tmp_path / "factor_granule")
    nbdev("export", cwd=tmp_path)
    assert sources(tmp_path / "factor_granule") == sources(ROOT / "factor_granule")
