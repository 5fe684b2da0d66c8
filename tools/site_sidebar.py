"""The site's reading order, from the notebooks' folders and numbers."""

from pathlib import Path
from typing import Any

CHAPTERS = {
    "guides": "Guides",
    "sweep": "The sweep",
    "granule": "Granules",
    "combined": "The combined model",
    "sliders": "Sliders",
    "studies": "Studies",
    "reference": "Reference",
}
# These serve a maintainer more than a reader, so they share one entry at the end.
INSIDE = {
    "engine": "The engine",
    "table": "Reading a table",
    "export": "Saving and SQL",
    "views": "Pictures and reports",
    "scale": "Past one machine",
    "classifiers": "Around the estimators",
}
# The numbers within a folder that make a chapter of their own.
NUMBERED = {
    ("views", range(10, 23)): "sliders",
    ("guides", range(20, 90)): "studies",
    ("guides", range(90, 100)): "reference",
}
FOLDERS = "guides sweep granule combined".split() + list(INSIDE)


def chapter_of(page: Path) -> str:
    """The chapter of a notebook, given as `folder/NN_name.ipynb`."""
    folder, (number, _, name) = page.parent.name, page.stem.partition("_")
    if folder not in FOLDERS or not number.isdigit():
        raise SystemExit(f"Name {page} as FOLDER/NN_name.ipynb, in one of {', '.join(FOLDERS)}.")
    if folder == "classifiers" and name in CHAPTERS:  # An estimator closes its method's chapter.
        return name
    own = (it for (where, span), it in NUMBERED.items() if where == folder and int(number) in span)
    return next(own, folder)


def sidebar(pages: list[Path]) -> list[Any]:
    """The contents of Quarto's sidebar: the front page, then the chapters."""
    chapters: dict[str, list[str]] = {chapter: [] for chapter in CHAPTERS | INSIDE}
    for page in sorted(pages, key=lambda page: (page.parent.name == "classifiers", page)):
        if page != Path("index.ipynb"):
            chapters[chapter_of(page)].append(page.as_posix())

    def sections(titles: dict[str, str]) -> list[Any]:
        return [{"section": titles[it], "contents": chapters[it]} for it in titles if chapters[it]]

    contents = [{"text": "Overview", "href": "index.ipynb"}, *sections(CHAPTERS)]
    if inside := sections(INSIDE):
        contents.append({"section": "Inside the package", "contents": inside})
    return contents
