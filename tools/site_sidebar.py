"""The site's reading order, from the notebooks' folders and numbers."""

from pathlib import Path
from typing import Any

CHAPTERS = {
    "guides": "Guides",
    "table": "Reading a table",
    "sweep": "The sweep",
    "granule": "Granules",
    "combined": "The combined model",
    "sliders": "Sliders",
    "export": "Saving and SQL",
    "views": "Pictures and reports",
    "scale": "Past one machine",
    "classifiers": "Around the estimators",
    "engine": "The engine",
    "studies": "Studies",
    "reference": "Reference",
}
# The numbers within a folder that make a chapter of their own.
NUMBERED = {
    ("views", range(10, 30)): "sliders",
    ("guides", range(20, 90)): "studies",
    ("guides", range(90, 100)): "reference",
}
# An estimator closes the chapter that its file's name starts with.
ESTIMATORS = {"sweep": "sweep", "granule": "granule", "factor": "combined", "combined": "combined"}


def chapter_of(page: Path) -> str:
    """The chapter of a notebook, given as `folder/NN_name.ipynb`."""
    folder, (number, _, name) = page.parent.name, page.stem.partition("_")
    if folder not in CHAPTERS or not number.isdigit():
        raise SystemExit(f"Name {page} as FOLDER/NN_name.ipynb, in one of {', '.join(CHAPTERS)}.")
    if folder == "classifiers":
        return ESTIMATORS.get(name.split("_")[0], folder)
    own = (it for (where, span), it in NUMBERED.items() if where == folder and int(number) in span)
    return next(own, folder)


def sidebar(pages: list[Path]) -> list[Any]:
    """The contents of Quarto's sidebar: the front page, then the chapters."""
    chapters: dict[str, list[str]] = {chapter: [] for chapter in CHAPTERS}
    for page in sorted(pages, key=lambda page: (page.parent.name == "classifiers", page)):
        if page != Path("index.ipynb"):
            chapters[chapter_of(page)].append(page.as_posix())
    sections = [{"section": CHAPTERS[key], "contents": it} for key, it in chapters.items() if it]
    return [{"text": "Overview", "href": "index.ipynb"}, *sections]
