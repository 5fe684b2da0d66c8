"""How one model is scored on one split."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

FLOORS = {"error": 0.01, "log_loss": 0.02, "fit_seconds": 0.0}  # Added before taking ratios.
RESULTS = Path(__file__).parent / "results"
NOISY = (
    "cmc colic compas credit_a credit_g haberman heart_c magic mammography pima sick telco titanic"
).split()
BUSINESS = "adult compas credit_a credit_g telco titanic".split()  # And all in a folder so named.
TWO_CLASS = (
    "adult bank compas credit_a credit_card credit_g electrical_grid employees magic mammography "
    "nba_rookies pima sick spine_injury telco titanic"
).split()


def score(
    model: Any,
    X: pd.DataFrame,
    X_test: pd.DataFrame,
    y: pd.Series,
    y_test: pd.Series,
    **options: Any,
) -> tuple[dict[str, float], pd.DataFrame]:
    """Error, log loss and CPU seconds of a fit, and each test row's confidence and outcome."""
    start = time.process_time()
    model.fit(X, y, **options)
    seconds = time.process_time() - start
    shares = model.predict_proba(X_test)
    truth = pd.Index(model.classes_).get_indexer(y_test)
    given = np.where(truth < 0, 0, shares[np.arange(len(truth)), truth])
    is_right = shares.argmax(axis=1) == truth
    figures = {
        "error": float(1 - is_right.mean()),
        "log_loss": float(-np.log(np.maximum(given, 1e-6)).mean()),
        "fit_seconds": seconds,
    }
    return figures, pd.DataFrame({"confidence": shares.max(axis=1), "is_right": is_right})
