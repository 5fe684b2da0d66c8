"""The speed benchmark's long fits on tables whose truth suits trees, or hides from a sample."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import make_classification
from speed_clock import Record
from speed_models import THREADS, losses, our_model, peer_models, race_fit
from speed_tables import Shape, input_megabytes
from threadpoolctl import threadpool_limits

SEED = 7


def thresholds(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ten steps, and two corners that each need two of them."""
    above = X[:, :10] > rng.normal(scale=0.8, size=10)
    return above @ rng.normal(size=10) + 1.5 * (above[:, 0:4:2] & above[:, 1:4:2]).sum(axis=1)


def weak_pairs(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One slope, and ten products that are each too faint for a sample to show."""
    return X[:, 0] + (X[:, :10] * X[:, 10:]) @ rng.uniform(0.05, 0.15, size=10)


def tables(rows: int) -> Iterator[tuple[str, Any, Any]]:
    rng = np.random.default_rng(SEED)
    for name, truth in {"thresholds": thresholds, "weak pairs": weak_pairs}.items():
        X = rng.standard_normal((rows, 20))
        yield name, X, (rng.logistic(size=rows) < truth(X, rng)).astype(int)
    for telling in (2, 10):
        table = make_classification(rows, n_informative=telling, random_state=SEED)
        yield f"clusters in {telling} dimensions", *table


def truths(large: int) -> Iterator[Record]:
    threads = THREADS[-1]
    for name, X, y in tables(large + large // 5):
        ours, peers = our_model("combined", threads), peer_models("combined", threads)
        facts = {"model": "combined", "job": "", **Shape(name, large)._asdict()}
        facts |= {"input_megabytes": input_megabytes(X[:large]), "threads": threads}
        with threadpool_limits(threads):
            fit = race_fit(ours, peers, X[:large], y[:large])
        yield facts | fit | losses(ours, peers["LightGBM"], X[large:], y[large:])
