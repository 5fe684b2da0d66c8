"""Build the documentation site into _docs/, with nbdev and Quarto."""

import argparse
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

from site_sidebar import sidebar

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS, STAGE, SITE = ROOT / "nbs", ROOT / "_proc", ROOT / "_docs"
KATEX_VERSION = "0.19.16"
KATEX = NOTEBOOKS / "assets" / "katex"


def lacking() -> list[str]:
    """What the build needs and cannot find, each with the way to get it."""
    advice = []
    if not (find_spec("nbdev") and find_spec("factor_granule")):
        advice.append('The package and nbdev: pip install -e ".[test]"')
    if not shutil.which("quarto"):
        advice.append(
            "Quarto: install it from https://quarto.org/docs/get-started/, or run\n"
            "    micromamba create -y -n quarto -c conda-forge quarto\n"
            "    micromamba run -n quarto python tools/build_site.py"
        )
    if not (KATEX.exists() or shutil.which("npm")):
        advice.append("npm, which fetches KaTeX once: install Node.js 26 from https://nodejs.org")
    return advice


def fetch_katex() -> None:
    """Copy KaTeX from npm, so that formulas need no other host."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [str(shutil.which("npm")), "pack", "--loglevel=error", f"katex@{KATEX_VERSION}"]
        if subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL).returncode:
            raise SystemExit("npm could not fetch KaTeX; the first build needs the network.")
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            archive.extractall(folder, filter="data")
        shutil.copy(folder / "package" / "LICENSE", folder / "package" / "dist")
        shutil.copytree(folder / "package" / "dist", KATEX)


def find_pages(patterns: list[str]) -> list[Path]:
    """The front page and the notebooks that match a pattern, relative to nbs/."""
    pages = {Path("index.ipynb")}
    for pattern in patterns:
        if not (found := [it for it in NOTEBOOKS.glob(pattern) if it.suffix == ".ipynb"]):
            raise SystemExit(f"No notebook in nbs/ matches {pattern}; try one like 'sweep/*'.")
        pages |= {it.relative_to(NOTEBOOKS) for it in found}
    return sorted(it for it in pages if not any(part.startswith(".") for part in it.parts))


def build(pages: list[Path]) -> None:
    """Stage the pages in _proc/ and render them."""
    # Imported late, so that `lacking` can say what to install.
    from nbdev.quarto_render import render_quarto
    from site_pages import write_page

    shutil.rmtree(STAGE, ignore_errors=True)
    shutil.copytree(NOTEBOOKS, STAGE, ignore=shutil.ignore_patterns("*.ipynb", ".*"))
    contents = {"website": {"sidebar": {"contents": sidebar(pages)}}}
    (STAGE / "sidebar.yml").write_text(json.dumps(contents), "utf-8")
    print(f"Preparing {len(pages)} pages and drawing their sliders", flush=True)
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 4), get_context("spawn")) as pool:
        list(pool.map(write_page, [NOTEBOOKS / it for it in pages], [STAGE / it for it in pages]))
    print("Rendering", flush=True)
    # One run of Quarto: split among workers, it reads the whole project again for every page.
    render_quarto(STAGE, STAGE / SITE.name, n_workers=1)
    shutil.rmtree(SITE, ignore_errors=True)
    shutil.move(STAGE / SITE.name, SITE)
    shutil.rmtree(STAGE)  # nbdev-readme would take these pages for its own.


def main() -> None:
    """Check the tools, then build."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", default=["**/*"], help="only these notebooks, such as 'sweep/*'"
    )
    pages = find_pages(parser.parse_args().patterns)
    if advice := lacking():
        raise SystemExit("\n- ".join(["The site cannot be built without:", *advice]))
    if not KATEX.exists():
        fetch_katex()
    build(pages)
    print("The site is in _docs/. To read it: python -m http.server -b localhost -d _docs")


if __name__ == "__main__":
    main()
