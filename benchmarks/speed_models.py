"""The speed benchmark's fits and predictions, each beside those of its peers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from speed_clock import Record, race
from speed_tables import Shape, as_categories, as_numbers, input_megabytes, make_table
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

from factor_granule import FactorGranuleClassifier, GranuleClassifier, SweepClassifier
from factor_granule.engine.threads import thread_count

MODELS = ("combined", "granules", "sweep")
THREADS = sorted({1, thread_count(None)})
SMALL, HELD_OUT = 1000, 20_000


def hundredth(large: int) -> int:
    """The rows of a middling table. It never shrinks to a small one."""
    return max(large // 100, 2 * SMALL)


def our_model(name: str, threads: int) -> Any:
    return {
        "combined": FactorGranuleClassifier(n_jobs=threads),
        "granules": GranuleClassifier(n=16, n_jobs=threads),
        "sweep": SweepClassifier(n_jobs=threads),
    }[name]


def prediction_method(name: str) -> str:
    return "predict_proba" if name == "combined" else "predict"


def peer_models(name: str, threads: int, form: str = "array") -> dict[str, Any]:
    """The peers of one of our models, ready for tables of this form."""
    peers = {
        "combined": {
            "LightGBM": LGBMClassifier(n_jobs=threads, verbose=-1),
            "XGBoost": XGBClassifier(n_jobs=threads, enable_categorical=True),
        },
        "granules": {"GaussianNB": GaussianNB()},
        "sweep": {"LDA": LinearDiscriminantAnalysis()},
    }[name]
    if form != "mixed frame":
        return peers
    encode = as_categories if name == "combined" else as_numbers
    return {it: make_pipeline(FunctionTransformer(encode), peer) for it, peer in peers.items()}


def race_method(method: str, ours: Any, peers: dict[str, Any], X: Any) -> Record:
    calls = {name: partial(getattr(peer, method), X) for name, peer in peers.items()}
    return {"job": method, "rows": len(X)} | race(partial(getattr(ours, method), X), calls)


def race_fit(ours: Any, peers: dict[str, Any], X: Any, y: Any) -> Record:
    """Fit them all. Peers get class numbers, since XGBoost takes no others."""
    codes = pd.factorize(y, sort=True)[0]
    calls = {name: partial(peer.fit, X, codes) for name, peer in peers.items()}
    return {"job": "fit"} | race(partial(ours.fit, X, y), calls)


def losses(ours: Any, lightgbm: Any, X: Any, y: Any) -> Record:
    """The log loss of both on some new rows."""
    models = {"log_loss": ours, "lightgbm_log_loss": lightgbm}
    return {
        name: round(log_loss(y, model.predict_proba(X), labels=ours.classes_), 5)
        for name, model in models.items()
    }


def race_model(name: str, shape: Shape, threads: int, X: Any, y: Any) -> Iterator[Record]:
    ours, peers = our_model(name, threads), peer_models(name, threads, shape.form)
    fit = race_fit(ours, peers, X, y)
    if name == "combined":
        new = make_table(shape._replace(rows=min(HELD_OUT, 2 * shape.rows)), seed=1)
        fit |= losses(ours, peers["LightGBM"], *new)
    yield fit
    yield race_method(method := prediction_method(name), ours, peers, X)
    if shape.rows <= SMALL:
        yield race_method(method, ours, peers, X[:1])
    elif name == "combined":
        yield race_method("predict", ours, {}, X)


def race_models(shape: Shape, names: Any = MODELS, threads: Any = THREADS) -> Iterator[Record]:
    """Fit and predict on one table, with each model and each number of threads."""
    X, y = make_table(shape)
    facts = shape._asdict() | {"input_megabytes": input_megabytes(X)}
    for count in threads:
        with threadpool_limits(count):
            for name in names:
                for record in race_model(name, shape, count, X, y):
                    yield {"model": name, "job": "", **facts, "threads": count} | record


def arrays(large: int) -> Iterator[Record]:
    yield from race_models(Shape("array", SMALL))
    for rows in sorted({hundredth(large), large // 10}):
        yield from race_models(Shape("array", rows), threads=THREADS[-1:])
    yield from race_models(Shape("array", large))


def frames(large: int) -> Iterator[Record]:
    yield from race_models(Shape("mixed frame", SMALL), threads=[1])
    yield from race_models(Shape("mixed frame", large))
    yield from race_models(Shape("float frame", large), MODELS[1:])


def classes(large: int) -> Iterator[Record]:
    """The boosted peers grow 2,600 trees here, so they get a hundredth of the rows."""
    shape = Shape("array", large, classes=26)
    yield from race_models(shape._replace(rows=SMALL), threads=[1])
    yield from race_models(shape._replace(rows=hundredth(large)), MODELS[:1], THREADS[-1:])
    yield from race_models(shape, MODELS[1:])


def wide(large: int) -> Iterator[Record]:
    shape = Shape("array", SMALL, columns=1000)
    yield from race_models(shape, threads=THREADS[-1:])
    yield from race_models(shape._replace(rows=hundredth(large)), MODELS[1:])
