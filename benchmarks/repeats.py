"""Measure the combined model on tables whose training rows are repeated.

    python benchmarks/repeats.py DATA_FOLDER [TABLE ...]

It writes results/repeats.json, which nbs/guides/21_accuracy.ipynb shows.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from accuracy import for_lightgbm
from lightgbm import LGBMClassifier
from scoring import FLOORS, RESULTS, score
from tables import first_fold, tables
from tqdm import tqdm

from factor_granule import FactorGranuleClassifier

TABLES = "bank credit_card credit_g magic nba_rookies pima spine_injury telco".split()
NOISE = 0.05  # Of jitter, and of a month's drift, in standard deviations.


def repeated(X: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """Ways to repeat a table, each with the original row of every new one."""
    rng, rows = np.random.default_rng(0), np.arange(len(X))
    numbers = [name for name in X.select_dtypes("number") if X[name].nunique() > 10]
    deviations = NOISE * X[numbers].std().to_numpy()

    def moved(origins: np.ndarray, shifts: np.ndarray) -> pd.DataFrame:
        own = X.iloc[origins].reset_index(drop=True)
        return own.assign(**own[numbers].add(shifts * deviations))

    for count in (2, 50):
        origins = rng.permutation(rows.repeat(count))
        yield f"{count} copies", X.iloc[origins], origins
    origins = rng.choice(rows, len(X))
    yield "a bootstrap", X.iloc[origins], origins
    order = rng.permutation(6 * len(X))
    origins, months = order // 6, order % 6 - 2
    drifts = rng.normal(size=(len(X), len(numbers))) * (np.arange(len(numbers)) % 3 == 0)
    yield "6 snapshots", moved(origins, drifts[origins] * months[:, None]), origins
    yield "6 jittered copies", moved(origins, rng.normal(size=(len(order), len(numbers)))), origins


def measure(name: str, X: pd.DataFrame, y: pd.Series) -> Iterator[dict[str, Any]]:
    """Log losses on new rows, each divided by that of our model of the plain training rows."""
    X, X_test, y, y_test = first_fold(for_lightgbm(X), y)

    def loss(model: Any, X: pd.DataFrame, y: pd.Series, **options: Any) -> float:
        return score(model, X, X_test, y, y_test, **options)[0]["log_loss"] + FLOORS["log_loss"]

    ours, plain = FactorGranuleClassifier(), loss(FactorGranuleClassifier(), X, y)
    for way, rows, origins in repeated(X):
        labels = y.iloc[origins]
        losses = {
            "no option": loss(ours, rows, labels),
            "groups": loss(ours, rows, labels, groups=origins),
            "LightGBM": loss(LGBMClassifier(verbose=-1), rows, labels),
        }
        ratios = {model: round(it / plain, 4) for model, it in losses.items()}
        yield {"table": name, "repeats": way, "rows": len(rows), **ratios}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of *.csv.gz tables")
    parser.add_argument("names", nargs="*", default=TABLES, help="the tables to use")
    arguments = parser.parse_args()
    chosen = [table for table in tables(arguments.folder) if table[0] in arguments.names]
    records = [record for table in tqdm(chosen, unit="table") for record in measure(*table)]
    (RESULTS / "repeats.json").write_text(json.dumps(records).replace("}, ", "},\n") + "\n")


if __name__ == "__main__":
    main()
