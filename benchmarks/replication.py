"""Repeat the granule paper's experiments, and measure the variants of the sweep."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from openml_tables import fetch_tables
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from tables import first_fold, folds, tables
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from factor_granule import GranuleClassifier, SweepClassifier, error_sequence
from factor_granule.granule.choosing_n import CANDIDATES, find_copies, leave_one_out_errors
from factor_granule.granule.granules import count_granules
from factor_granule.granule.indexing import prepare
from factor_granule.granule.model import GranuleModel, classify
from factor_granule.granule.randomization import pseudo_features
from factor_granule.granule.ranges import Settings, fit_grid
from factor_granule.sweep.mixed_domain import mixed_domain, partition_wall
from factor_granule.sweep.model import Trial
from factor_granule.table.table import read_table
from factor_granule.table.training import read_training

Record = dict[str, Any]

RESULTS = Path(__file__).parent / "results" / "replication.json"
PAPER_TABLES = "abalone adult breast_cancer_wisconsin car glass haberman iris letter wine".split()
FOLDS = 10

# A threshold is the least size of a pre-granulated group, as a share of the table's rows.
THRESHOLDS = (0.0, 0.002, 0.02, 0.1)
ALPHAS = (0.0, 0.1, 1.0, 10.0)

# Every table has a sequence at α = 1 with no threshold. These are the paper's further cases.
MORE_SEQUENCES = {
    "abalone": [(0.0, 0.0)],
    "adult": [(1.0, 0.02)],
    "car": [(0.0, 0.0), (0.01, 0.0), (10.0, 0.0)],
    "letter": [(1.0, 0.02)],
}
SHOWN_BY_CLASS = ("car", "glass")

# What n and α are multiplied by in the test of stability. The first pair is the start.
MOVES = ((1, 1), (0.9, 1), (1.1, 1), (1, 0.9), (1, 1.1), (0.5, 1), (2, 1))


def min_count(threshold: float, rows: int) -> float:
    """A threshold as a number of rows."""
    return max(1.0, threshold * rows)


def with_own_draws(X: pd.DataFrame, y: pd.Series, alpha: float, threshold: float) -> np.ndarray:
    """The pseudo-features as the paper makes them: all rows at once, each with draws of its own.

    The estimator gives identical rows the same draws, so there they would never part.
    """
    whole = read_training(X, y, whole=False)
    settings = Settings(1, min_count=min_count(threshold, len(y)))
    grid = fit_grid(whole.schema, whole.table, whole.weights, settings)
    numbers, _ = prepare(whole.table.block(slice(None)), grid)
    keys = np.random.default_rng(0).integers(2**63, size=len(y), dtype=np.uint64)
    return pseudo_features(numbers, keys, alpha)


def sequences(name: str, X: pd.DataFrame, y: pd.Series) -> Iterator[Record]:
    """Training and control errors from n = 2 to a hundred times the number of rows."""
    large = [round(len(y) * ratio) for ratio in (0.1, 0.3, 1, 3, 10, 100)]
    ns = [n for n in (2, 4, 8, 16, 32, 64, 256, 1024) if n < large[0]] + large
    for alpha, threshold in [(1.0, 0.0), *MORE_SEQUENCES.get(name, [])]:
        pseudo = with_own_draws(X, y, alpha, threshold)
        errors = error_sequence(pseudo, y, ns, cv=folds(y, FOLDS), n_jobs=1)
        by_class = name in SHOWN_BY_CLASS and alpha == 1
        for label in errors["training"].columns if by_class else ["all"]:
            case = {"alpha": alpha, "threshold": threshold, "class": str(label), "n": ns}
            yield case | {it: errors[it, label].tolist() for it in ("training", "control")}


def stability(X: pd.DataFrame, y: pd.Series) -> Iterator[Record]:
    """The errors after each of `MOVES` from α = 1 and three values of n, with the same draws."""
    starts = {"20": 20, "N": len(y), "10N": 10 * len(y)}
    for n_times, alpha in MOVES:
        pseudo, ns = with_own_draws(X, y, alpha, 0.0), [round(n * n_times) for n in starts.values()]
        errors = error_sequence(pseudo, y, ns, cv=folds(y, FOLDS), n_jobs=1)
        case = {"n times": n_times, "alpha": alpha, "start": list(starts)}
        yield case | {it: errors[it, "all"].tolist() for it in ("training", "control")}


def leaked_error(pseudo: np.ndarray, y: Any) -> float:
    """A LEAK: the control error at n = N when the granules count the control labels too.

    Every fold then has the same granules, those of the whole table, so one fit serves for all.
    """
    return 1 - GranuleClassifier(len(y), n_jobs=1).fit(pseudo, y).score(pseudo, y)


def leaks(X: pd.DataFrame, y: pd.Series) -> Iterator[Record]:
    """The leaked error at α = 1, with the true labels and with labels that mean nothing."""
    shuffled = np.random.default_rng(0).permutation(y.to_numpy())
    for threshold in THRESHOLDS:
        pseudo = with_own_draws(X, y, 1.0, threshold)
        errors = {"true": leaked_error(pseudo, y), "shuffled": leaked_error(pseudo, shuffled)}
        yield {"threshold": threshold} | errors


def trials(X: pd.DataFrame, y: pd.Series, train: np.ndarray, control: np.ndarray) -> pd.DataFrame:
    """For each setting, the mistakes in leave-one-out on `train`, and those on `control`."""
    training = read_training(X.iloc[train], y.iloc[train]).take(slice(None))
    table = read_table(X.iloc[control], training.schema).take(slice(None))
    copies, truth, rows = find_copies(training), y.iloc[control].to_numpy(), []
    for threshold, alpha in product(THRESHOLDS, ALPHAS):
        settings = Settings(1, alpha, min_count(threshold, len(y)))
        grid = fit_grid(training.schema, training.table, training.weights, settings)
        for n in sorted({*CANDIDATES, len(y), 10 * len(y), 100 * len(y)}):
            grid = replace(grid, n=n)
            model = GranuleModel(grid, count_granules(training, grid))
            inside = leave_one_out_errors(training, copies, model)
            outside = np.count_nonzero(training.classes[classify(table, model)] != truth)
            rows.append((threshold, alpha, n, inside, outside))
    frame = pd.DataFrame(rows, columns=["threshold", "alpha", "n", "leave-one-out", "control"])
    return frame.set_index(["threshold", "alpha", "n"])


def search(X: pd.DataFrame, y: pd.Series) -> Record:
    """The control error when each fold chooses its own setting, and the least in hindsight."""
    by_fold = [trials(X, y, *split) for split in folds(y, FOLDS)]
    chosen = [fold["leave-one-out"].idxmin() for fold in by_fold]
    mistakes = [fold["control"][setting] for fold, setting in zip(by_fold, chosen, strict=True)]
    pooled = sum(fold["control"] for fold in by_fold) / len(y)
    return {
        "searched": sum(mistakes) / len(y),
        "chosen": chosen,
        "hindsight": pooled.min(),
        "hindsight by threshold": pooled.groupby("threshold").min().tolist(),
        "best n": pooled.loc[0.0, 0.0].idxmin(),
        "at best n": pooled.loc[0.0, 0.0].min(),
    }


def on_numbers(peer: Any) -> Pipeline:
    """`peer` behind the filling, scaling and one-hot columns that it needs."""
    filler = SimpleImputer(strategy="median", keep_empty_features=True)
    encoder = make_column_transformer(
        (make_pipeline(filler, StandardScaler()), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(encoder, peer)


def yardsticks() -> dict[str, Any]:
    """Familiar classifiers, for scale."""
    return {
        "majority class": DummyClassifier(),
        "decision tree": on_numbers(DecisionTreeClassifier(random_state=0)),
        "logistic regression": on_numbers(LogisticRegression(max_iter=1000)),
    }


def cross_validated(X: pd.DataFrame, y: pd.Series) -> Record:
    """The pooled control error of the classifiers that need no search."""
    ours = {vote: GranuleClassifier(vote=vote, n_jobs=1) for vote in ("mean", "product")}
    models = {f"auto, {vote}": model for vote, model in ours.items()} | yardsticks()
    mistakes = dict.fromkeys(models, 0)
    for (train, control), (name, model) in product(folds(y, FOLDS), models.items()):
        predicted = model.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[control])
        mistakes[name] += np.count_nonzero(predicted != y.iloc[control])
    return {name: count / len(y) for name, count in mistakes.items()}


class MidpointSweep(SweepClassifier):
    """The sweep with the paper's wall, (a⁺ + b⁻)/2, even at a stall."""

    def _learn(self, training: Any) -> Any:
        model = super()._learn(training)
        trial, bounds = Trial(model, training.table.block(slice(None))), model.bounds.copy()
        for link in np.flatnonzero(model.stalled):
            (negative, first, last), stage = model.links[link], model.starts[link + 1] - 1
            mixed = trial.stages[link] == stage
            values, codes = trial.projections[link, mixed], training.codes[mixed]
            sides = values[codes == negative], values[(first <= codes) & (codes <= last)]
            bounds[stage] = partition_wall(*mixed_domain(*sides))
        return replace(model, bounds=bounds)


def sweep_variants(X: pd.DataFrame, y: pd.Series) -> Record:
    """The test error of each variant and yardstick, and where the sweeps stall."""
    X_train, X_test, y_train, y_test = first_fold(X, y)
    models = {
        "midpoint wall": MidpointSweep(n_jobs=1),
        "fewest-errors wall": SweepClassifier(n_jobs=1),
        "standardized": SweepClassifier("standardized", n_jobs=1),
        "standardized, pairwise": SweepClassifier("standardized", "pairwise", n_jobs=1),
        "mahalanobis, pairwise": SweepClassifier("mahalanobis", "pairwise", n_jobs=1),
    } | yardsticks()
    errors = {
        name: 1 - model.fit(X_train, y_train).score(X_test, y_test)
        for name, model in models.items()
    }
    plain, whitened = (
        models[f"{metric}, pairwise"].model_.stalled for metric in ("standardized", "mahalanobis")
    )
    return errors | {
        "stalls": bool(models["midpoint wall"].model_.stalled.any()),
        "stalled pairs": plain.sum(),
        "cured by whitening": (plain & ~whitened).sum(),
        "stalled by whitening": (whitened & ~plain).sum(),
    }


def measure(name: str, X: pd.DataFrame, y: pd.Series) -> dict[str, list[Record]]:
    """One table's records in each part of the study."""
    parts = {"sweep": [sweep_variants(X, y)]}
    if name in PAPER_TABLES:
        shape = {"rows": len(y), "features": X.shape[1], "classes": y.nunique()}
        shape["complete rows"] = len(X.dropna())
        parts["ten folds"] = [shape | search(X, y) | cross_validated(X, y)]
        parts["sequences"], parts["leaks"] = list(sequences(name, X, y)), list(leaks(X, y))
        parts["stability"] = list(stability(X, y))
    return parts


def as_json(study: dict[str, list[Record]]) -> str:
    """The results with one record to a line, so that a new run is easy to compare."""
    parts = []
    for part, records in study.items():
        lines = pd.DataFrame(records).to_json(orient="records", lines=True, double_precision=4)
        parts.append(f"{json.dumps(part)}: [\n" + ",\n".join(lines.splitlines()) + "\n]")
    return "{\n" + ",\n".join(parts) + "\n}\n"


def main(arguments: list[str] | None = None) -> None:
    """Run the study on a folder of tables, and write its results."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds *.csv.gz whose last column is target")
    parser.add_argument("--openml", action="store_true", help="first fill the folder from OpenML")
    parser.add_argument("--output", type=Path, default=RESULTS, help="default: the page's file")
    options = parser.parse_args(arguments)
    options.output.parent.mkdir(parents=True, exist_ok=True)
    if options.openml:
        fetch_tables(options.folder)
    study: dict[str, list[Record]] = {}
    with threadpool_limits(1):
        for name, X, y in tqdm(list(tables(options.folder)), unit="table", disable=None):
            for part, records in measure(name, X, y).items():
                study.setdefault(part, []).extend({"table": name} | it for it in records)
    options.output.write_text(as_json(study), encoding="utf-8")
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
