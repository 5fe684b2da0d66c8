"""The synthetic tables of the speed benchmark."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

LEVELS = pd.CategoricalDtype([f"level {letter}" for letter in "abcdefgh"])
GAPPY, WHOLE, CATEGORIES, TEXTS = ["x0", "x10"], ["x11", "x12"], ["x1", "x13"], ["x2", "x14"]


class Shape(NamedTuple):
    """What kind of table to make: `form` is "array", "float frame" or "mixed frame"."""

    form: str
    rows: int
    columns: int = 20
    classes: int = 2


def make_table(shape: Shape, seed: int = 0) -> tuple[Any, Any]:
    """Normal columns, and a noisy class that depends on slopes, a wave and a product."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((shape.rows, shape.columns))
    signals = np.column_stack([X[:, :6], np.sin(2 * X[:, 6]), X[:, 7] * X[:, 8]])
    slopes = np.random.default_rng(shape.classes).standard_normal((8, shape.classes))
    y = (signals @ slopes + rng.gumbel(size=(shape.rows, shape.classes))).argmax(axis=1)
    if shape.form == "array":
        return X, y
    frame = pd.DataFrame(X).add_prefix("x")
    if shape.form == "float frame":
        return frame, y
    return mixed(frame, rng), pd.Series(y).map("class {}".format)


def mixed(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The frame with two columns each of gappy numbers, integers, categories and text."""
    for name in GAPPY:
        frame[name] = frame[name].mask(rng.random(len(frame)) < 0.05)
    for name in WHOLE:
        frame[name] = (40 + 10 * frame[name]).astype(np.int64)
    for name in CATEGORIES + TEXTS:
        codes = (4 + 2 * frame[name]).clip(0, 7).astype(np.int8)
        levels = pd.Series(pd.Categorical.from_codes(codes, dtype=LEVELS))
        frame[name] = levels.astype(str) if name in TEXTS else levels
    return frame


def as_categories(frame: pd.DataFrame) -> pd.DataFrame:
    """The least that LightGBM and XGBoost need done to a mixed frame."""
    return frame.assign(**{name: frame[name].astype(LEVELS) for name in TEXTS})


def as_numbers(frame: pd.DataFrame) -> np.ndarray:
    """The least that scikit-learn's peers need: a code for each level, and 0 for each gap."""
    frame = as_categories(frame)
    codes = {name: frame[name].cat.codes for name in CATEGORIES + TEXTS}
    return frame.assign(**codes).to_numpy(np.float64, na_value=0.0)


def input_megabytes(X: Any) -> int:
    return int(X.nbytes if isinstance(X, np.ndarray) else X.memory_usage(deep=True).sum()) // 10**6
