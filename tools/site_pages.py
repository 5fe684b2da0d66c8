"""From a notebook to the notebook that Quarto renders as its page.

The site is a book, so a page shows the exported source in place, where nbdev would hide it.
"""

import ast
import re
from contextlib import chdir
from pathlib import Path
from typing import Any

from execnb.shell import CaptureShell
from fastcore.nbio import NbCell, read_nb, write_nb
from IPython.display import Markdown
from nbdev import processors
from nbdev.frontmatter import FrontmatterProc
from nbdev.process import NBProcessor, Processor
from site_sliders import view_html


def show_result(cell: NbCell, outputs: list[Any], result: Any) -> None:
    """Give a cell its outputs. A view becomes static sliders, and Markdown replaces the cell."""
    if isinstance(result, Markdown):  # Headings inside an output would miss the page's contents.
        cell.cell_type, cell.source = "markdown", result.data
        del cell["outputs"], cell["execution_count"]
    elif type(result).__name__ == "View":  # The notebook that defines View has a class of its own.
        data = {"text/html": view_html(result)}
        cell.outputs = [{"output_type": "display_data", "data": data, "metadata": {}}]
    else:
        cell.outputs = outputs


class RunLiveCells(Processor):
    """Runs a notebook down to its last `exec_doc` cell, and renews the output of those cells."""

    def begin(self) -> None:
        code = [cell for cell in self.nb.cells if cell.cell_type == "code"]
        live = [place for place, cell in enumerate(code) if "exec_doc" in cell.directives_]
        if not live:
            return
        shell = CaptureShell()
        for cell in code[: live[-1] + 1]:
            if cell.directives_.get("eval") == "false":
                continue
            outputs = shell.run(cell.source, stderr=False)
            if shell.exc:
                raise RuntimeError(f"{self.nb.path_} fails at:\n{cell.source}") from shell.exc
            if "exec_doc" in cell.directives_:
                show_result(cell, outputs, shell.result)
        shell.close()


def show_source(cell: NbCell) -> None:
    """Drop hidden cells, fold the imports, and mark what is exported."""
    if cell.cell_type != "code":
        return
    statements = cell.parsed_()
    if cell.directives_.keys() & {"hide", "default_exp"}:
        cell.source = None
    elif "export" in cell.directives_:
        options = "#| classes: exported\n"
        if statements and isinstance(statements[0], (ast.Import, ast.ImportFrom)):
            options += "#| code-fold: true\n#| code-summary: Imports\n"
        cell.source = options + cell.source


def keep_html_local(cell: NbCell) -> None:
    """Pass HTML outputs as raw Markdown. Otherwise Quarto adds scripts from another host."""
    for output in cell.get("outputs", []):
        if markup := "".join(output.get("data", {}).get("text/html", "")):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", markup))])
            output["data"] = {"text/markdown": f"{fence}{{=html}}\n{markup}\n{fence}\n"}


def write_page(source: Path, target: Path) -> None:
    """Process the notebook `source` into `target`."""
    steps = [FrontmatterProc, processors.strip_ansi, RunLiveCells, show_source, keep_html_local]
    notebook = read_nb(source)
    with chdir(source.parent):
        NBProcessor(nb=notebook, procs=steps, rm_directives="quarto").process()
    target.parent.mkdir(parents=True, exist_ok=True)
    write_nb(notebook, target)
