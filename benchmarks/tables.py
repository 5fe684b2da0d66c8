"""The tables and the split that the benchmark scripts share."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

MOST_CLASSES = 50  # A target with more values is a number, and its table is passed over.


def tables(folder: str | Path) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    """The name, `X` and `y` of every table of classes, `*.csv.gz`, below `folder`."""
    paths = sorted(Path(folder).rglob("*.csv.gz"), key=lambda path: path.name)
    if not paths:
        raise SystemExit(f"There is no *.csv.gz below {folder}; name a folder of tables.")
    for path in paths:
        X = pd.read_csv(path)
        if X.columns[-1] != "target":
            raise SystemExit(f"The last column of {path} must be the class, named target.")
        if (y := X.pop("target")).nunique() <= MOST_CLASSES:
            yield path.name.removesuffix(".csv.gz"), X, y


def has_copies(X: pd.DataFrame) -> bool:
    """Whether a random split of a table would reward learning its rows by heart."""
    return bool(X.duplicated().mean() >= 0.02)


def folds(y: pd.Series, count: int, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """The positions of the training rows and of the test rows in each of `count` folds."""
    with warnings.catch_warnings():
        # Some tables have a class with fewer rows than there are folds.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(StratifiedKFold(count, shuffle=True, random_state=seed).split(y, y))


def first_fold(
    X: pd.DataFrame, y: pd.Series, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series, pd.Series]:
    """`X_train, X_test, y_train, y_test` for the first of five shuffled, stratified folds."""
    train, test = folds(y, 5, seed)[0]
    return X.iloc[train], X.iloc[test], y.iloc[train], y.iloc[test]
