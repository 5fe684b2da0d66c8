"""Fits on two worker processes, one of which is ended halfway through each."""

import os

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import log_loss

from factor_granule import FactorGranuleClassifier, GranuleClassifier, SweepClassifier

ROWS, PARTITIONS = 80_000, 8


class Watcher(SchedulerPlugin):
    """Counts finished tasks, and ends the worker that finishes task number `fatal`."""

    def __init__(self):
        self.done, self.fatal, self.pids, self.heaviest = 0, None, {}, 0

    def transition(self, key, start, finish, *args, **details):
        if (start, finish) == ("processing", "memory"):
            self.done += 1
            self.heaviest = max(self.heaviest, details.get("nbytes") or 0)
            if self.done == self.fatal:
                psutil.Process(self.pids[details["worker"]]).kill()


@pytest.fixture(scope="module")
def client():
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=options,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def make_table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 12))).add_prefix("x")
    X["town"] = rng.choice(["Ayr", "Ely", "Rye"], rows)
    score = 3 * X["x0"] + X["x1"] * X["x2"] + (X["town"] == "Ely") + rng.logistic(size=rows)
    X["x3"] = X["x3"].where(X["x4"] < 1)
    return X, pd.Series(np.where(score > 0, "yes", "no"), name="target")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """A table sorted by class: in memory, and as Dask reads it from Parquet files."""
    X, y = make_table(ROWS, 0)
    whole, folder = X.join(y).sort_values("target", ignore_index=True), tmp_path_factory.mktemp("t")
    for at, rows in enumerate(np.split(np.arange(ROWS), PARTITIONS)):
        whole.iloc[rows].to_parquet(folder / f"{at}.parquet")
    return [(it.drop(columns="target"), it["target"]) for it in (whole, dd.read_parquet(folder))]


def fit_three_ways(estimator, client, table):
    """The estimator fitted in memory, on the cluster, and on the cluster as it loses a worker."""
    local, watcher = clone(estimator).fit(*table[0]), Watcher()
    client.wait_for_workers(2, timeout=120)
    client.cluster.scheduler.add_plugin(watcher, name="watcher")
    try:
        calm = clone(estimator).fit(*table[1])
        watcher.pids, watcher.fatal = client.run(os.getpid), watcher.done * 17 // 10
        shaken = clone(estimator).fit(*table[1])
    finally:
        client.cluster.scheduler.remove_plugin("watcher")
    assert len(set(watcher.pids) - set(client.nthreads())) == 1
    assert 0 < watcher.heaviest < 0.5 * table[0][0].memory_usage().sum()
    assert calm.schema_ == shaken.schema_ == local.schema_
    return local, calm, shaken


def test_granules(client, table):
    local, *others = fit_three_ways(GranuleClassifier(), client, table)
    for spread in others:
        assert spread.n_ == local.n_
        assert_array_equal(spread.model_.granules.counts, local.model_.granules.counts)
    assert_array_equal(spread.predict(table[1][0]).compute(), local.predict(table[0][0]))
    assert spread.score(*table[1]) == pytest.approx(local.score(*table[0]))


def test_sweep(client, table):
    local, *others = fit_three_ways(SweepClassifier(metric="mahalanobis"), client, table)
    assert len(local.model_.bounds) > 2
    for spread in others:
        assert_array_equal(spread.model_.starts, local.model_.starts)
        assert_allclose(spread.model_.directions, local.model_.directions, rtol=1e-6, atol=1e-9)
        assert_allclose(spread.model_.bounds, local.model_.bounds, rtol=1e-6, atol=1e-9)


def test_combined(client, table):
    X, y = make_table(50_000, 1)
    models = fit_three_ways(FactorGranuleClassifier(), client, table)
    local, calm, shaken = (model.predict_proba(X) for model in models)
    assert log_loss(y, calm) == pytest.approx(log_loss(y, local), rel=1e-4)
    assert_array_equal(shaken, calm)
