"""The speed benchmark's operations other than fit and predict, on one thread."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from lightgbm import Booster
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import KBinsDiscretizer
from speed_clock import Call, Record, race
from speed_models import MODELS, SMALL, hundredth, our_model, peer_models, race_fit, race_method
from speed_tables import Shape, make_table

from factor_granule import GranuleClassifier, ImplicitFactors, IndexMatrix, error_sequence, load
from factor_granule.table.files import read_file

NS = list(range(2, 42, 2))


def about(model: str, job: str, shape: Shape) -> Record:
    return {"model": model, "job": job, **shape._asdict(), "threads": 1}


def equal_bins(n: int = 16) -> KBinsDiscretizer:
    return KBinsDiscretizer(n, encode="ordinal", strategy="uniform")


def searches(large: int) -> Iterator[Record]:
    """Choosing n, beside one ten-fold grid search over twenty values."""
    steps = Pipeline([("bins", equal_bins()), ("bayes", CategoricalNB(min_categories=max(NS)))])
    search = GridSearchCV(steps, {"bins__n_bins": NS}, cv=10)
    for rows in (SMALL, hundredth(large)):
        X, y = make_table(shape := Shape("array", rows))
        sequence = partial(error_sequence, X, y, NS, n_jobs=1)
        found = race(sequence, {"grid search": partial(search.fit, X, y)}, turns=4)
        yield about("granules", "error_sequence", shape) | found
        auto = race(partial(GranuleClassifier(n_jobs=1).fit, X, y), {})
        yield about("granules", "fit, n auto", shape) | found | auto


def outputs(model: Any, booster: Booster, folder: Path) -> dict[str, tuple[Call, dict[str, Call]]]:
    """Each way to write or read a fitted model, with LightGBM's if it has one."""
    ours, theirs = folder / "model.json", folder / "model.txt"
    return {
        "save": (partial(model.save, ours), {"LightGBM": partial(booster.save_model, theirs)}),
        "load": (partial(load, ours), {"LightGBM": partial(Booster, model_file=theirs)}),
        "to_sql": (partial(model.to_sql, "rows"), {}),
        "report": (partial(model.report, folder / "report.html"), {}),
        "plot": (lambda: plt.close(model.plot().figure), {}),
    } | ({"scorecard": (model.scorecard, {})} if hasattr(model, "scorecard") else {})


def models(large: int) -> Iterator[Record]:
    """What can be done with a fitted model."""
    X, y = make_table(shape := Shape("array", large // 10))
    booster = peer_models("combined", 1)["LightGBM"].fit(X, y).booster_
    for name in MODELS:
        model = our_model(name, 1).fit(X, y)
        for rows in (X[:1], X[:SMALL], X):
            shap = partial(booster.predict, rows, pred_contrib=True, num_threads=1)
            found = race(partial(model.explain, rows), {} if rows is X else {"LightGBM": shap})
            yield about(name, "explain", shape._replace(rows=len(rows))) | found
        with TemporaryDirectory() as folder:
            for job, calls in outputs(model, booster, Path(folder)).items():
                yield about(name, job, shape) | race(*calls)


def stages(large: int) -> Iterator[Record]:
    """The transformers, streams and reading a file."""
    X, y = make_table(shape := Shape("array", large // 10))
    for ours, peers in [
        (IndexMatrix(n=16, n_jobs=1), {"KBinsDiscretizer": equal_bins()}),
        (ImplicitFactors(n_jobs=1), {"LDA": LinearDiscriminantAnalysis()}),
    ]:
        facts = about(type(ours).__name__, "", shape)
        yield facts | race_fit(ours, peers, X, y)
        yield facts | race_method("transform", ours, peers, X)
    stream, part = (our_model("granules", 1).partial_fit(X, y) for _ in range(2))
    bayes = {"GaussianNB": partial(GaussianNB().partial_fit, X, y, [0, 1])}
    yield about("granules", "partial_fit", shape) | race(partial(stream.partial_fit, X, y), bayes)
    there_and_back = race(lambda: stream.merge(part).forget(X, y), {})
    yield about("granules", "merge and forget", shape) | there_and_back
    with TemporaryDirectory() as folder:
        path = write_csv(shape := Shape("mixed frame", large), Path(folder))
        found = race(partial(read_file, path), {"pandas": partial(pd.read_csv, path)})
        yield about("files", "read_file", shape) | found


def write_csv(shape: Shape, folder: Path) -> Path:
    X, y = make_table(shape)
    X.round(4).assign(target=y).to_csv(path := folder / "table.csv", index=False)
    return path
