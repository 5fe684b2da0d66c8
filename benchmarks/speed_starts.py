"""The speed benchmark's whole processes: a first use, a later one, and the main job."""

import os
import subprocess
import sys
from collections.abc import Iterator
from compileall import compile_dir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from speed_clock import Record, rounded, seconds
from speed_models import MODELS, SMALL, THREADS, our_model
from speed_operations import about, write_csv
from speed_tables import Shape

import factor_granule

IRIS = """
from sklearn.datasets import load_iris
from factor_granule import {name}
X, y = load_iris(return_X_y=True)
{name}().fit(X, y).predict(X)
"""
CROSS_VALIDATE = """
import sys, lightgbm, pandas, sklearn.model_selection as selection
X = pandas.read_csv(sys.argv[1])
y = X.pop("target")
X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
selection.cross_val_score(lightgbm.LGBMClassifier(verbose=-1), X, y, cv=5)
"""


def best_process(arguments: list[str], runs: int, **environment: str) -> float:
    """The least seconds that a new Python process takes from start to end."""
    command, env = [sys.executable, *arguments], os.environ | environment
    run = partial(subprocess.run, command, env=env, check=True, capture_output=True)
    return rounded(min(seconds(run) for _ in range(runs)))


def starts(large: int) -> Iterator[Record]:
    compile_dir(Path(factor_granule.__file__).parent, quiet=1)  # As installing does.
    threads = {"threads": THREADS[-1]}
    for name in MODELS:
        script = ["-c", IRIS.format(name=type(our_model(name, 1)).__name__)]
        with TemporaryDirectory() as cache:
            for job, runs in (("first process", 1), ("later process", 2)):
                found = {"seconds": best_process(script, runs, NUMBA_CACHE_DIR=cache)}
                yield about(name, job, Shape("array", 150, 4, 3)) | threads | found
    with TemporaryDirectory() as folder:
        path = str(write_csv(shape := Shape("mixed frame", SMALL), Path(folder)))
        found = {
            "seconds": best_process(["-m", "factor_granule", path, "--target", "target"], 2),
            "peer_seconds": best_process(["-c", CROSS_VALIDATE, path], 2),
        }
        yield about("all", "main job", shape) | threads | found | {"peer": "LightGBM"}
