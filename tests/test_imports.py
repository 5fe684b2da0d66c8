"""Imports run one way, and the package loads no heavy library until it is needed."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import factor_granule

PACKAGE = Path(factor_granule.__file__).parent
LAYERS = "engine table sweep granule combined export views scale classifiers".split()
MODULES = {
    f"{path.parent.name}.{path.stem}": path
    for path in PACKAGE.glob("*/*.py")
    if path.stem != "__init__"
}


def imported_names(path):
    """The full name of all that a module imports from the package, also inside functions."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        prefix = ""
        if isinstance(node, ast.ImportFrom):
            source = "." * node.level + (node.module or "")
            prefix = resolve_name(source, f"factor_granule.{path.parent.name}") + "."
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            package, *name = (prefix + alias.name).split(".")
            if package == "factor_granule":
                yield name


IMPORTS = {module: list(imported_names(path)) for module, path in MODULES.items()}


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in MODULES.values()} == set(LAYERS)


def test_a_layer_imports_only_from_itself_and_earlier_ones():
    for module, names in IMPORTS.items():
        allowed = LAYERS[: LAYERS.index(MODULES[module].parent.name) + 1]
        assert [name for name in names if not name or name[0] not in allowed] == [], module


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: {".".join(name[:2]) for name in names} for module, names in IMPORTS.items()}
    assert "table.frames" in graph["table.table"]
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


def test_private_names_stay_in_their_modules():
    for module, names in IMPORTS.items():
        assert [name for name in names if name[-1].startswith("_")] == [], module


def test_importing_fitting_and_a_summary_load_no_heavy_library():
    code = (
        "import sys, factor_granule;"
        "model = factor_granule.GranuleClassifier().fit([[0], [1]], [0, 1]);"
        "model.predict([[1]]), model._repr_html_();"
        "print(*{'matplotlib', 'ipywidgets', 'dask'} & {*sys.modules})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == []
