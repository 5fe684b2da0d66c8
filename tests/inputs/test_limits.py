"""Work past a limit is refused before memory is taken, and work below it fits in memory."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

from factor_granule import FactorGranuleClassifier

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The cap needs Linux.")

PRELUDE = """
import resource
import numpy as np, pandas as pd, pytest
from factor_granule import {name} as Classifier, make_loans

loans = make_loans(300)
Classifier(n_jobs=1).fit(*loans).predict(loans[0])  # Compiling is not what is measured.
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30, used + 2**30))
rng, model = np.random.default_rng(0), Classifier(n_jobs=1)
"""


def run_with_a_gigabyte(classifier, script):
    program = PRELUDE.format(name=classifier.__name__) + textwrap.dedent(script)
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr


def test_limits_refuse_at_once(classifier):
    script = """
        rows = 2_000_001
        too_much = {
            "classes": (np.zeros((rows, 1)), np.arange(rows)),
            "levels": (pd.DataFrame({"x": pd.Categorical(np.arange(rows))}), np.arange(rows) % 2),
            "columns": (np.broadcast_to(0.0, (2, 10**8)), [0, 1]),
            "table cells": (np.broadcast_to(0.0, (10**9, 10)), np.broadcast_to(0, 10**9)),
        }
        for what, (X, y) in too_much.items():
            with pytest.raises(ValueError, match=f"{what}, past the limit"):
                model.fit(X, y)
    """
    run_with_a_gigabyte(classifier, script)


@pytest.mark.parametrize("rows", [28_000, 40_000, 60_000])
def test_the_combined_model_has_one_limit_and_checks_it_first(rows, monkeypatch):
    monkeypatch.setattr("factor_granule.combined.fitting.boost", lambda *_: 1 / 0)
    X, y = np.random.default_rng(0).normal(size=(rows, 130)), np.arange(rows) % 1_000
    with pytest.raises(ValueError, match="model cells, past the limit"):
        FactorGranuleClassifier().fit(X, y)
    with pytest.raises(ZeroDivisionError):  # It gets as far as boosting.
        FactorGranuleClassifier().fit(X[:, :100], y)


def test_a_column_of_100_000_levels(classifier):
    script = """
        shop = rng.permutation(300_000) % 100_000
        X = pd.DataFrame({"shop": [f"shop {it}" for it in shop], "x": rng.normal(size=len(shop))})
        model.fit(X, X["x"] > 0)
        assert model.columns_.loc["shop", "kind"] == "levels"
        assert model.score(X, X["x"] > 0) > 0.95
    """
    run_with_a_gigabyte(classifier, script)
