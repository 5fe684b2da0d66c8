"""Copies, near copies, weights and groups do not fool the combined model."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold, cross_validate

from factor_granule import FactorGranuleClassifier, make_loans
from factor_granule.combined.dataset import trim_weights
from factor_granule.combined.settings import Settings

ROWS = 1500
NUMBERS = ["age", "income", "amount", "debt"]


@pytest.fixture(scope="module")
def table():
    X, y = make_loans(ROWS + 10_000, random_state=0)
    return X.drop(columns="id"), y


@pytest.fixture(scope="module")
def plain(table):
    return FactorGranuleClassifier().fit(table[0][:ROWS], table[1][:ROWS])


@pytest.fixture(scope="module")
def cost(table, plain):
    """A model's log loss on new rows, divided by that of the model of the plain rows."""
    X, y = table[0][ROWS:].assign(month=0, period="month 0"), table[1][ROWS:]
    return lambda model: log_loss(y, model.predict_proba(X)) / log_loss(y, plain.predict_proba(X))


def near_copies(table, way, count):
    """So many versions of each row in random order, their labels, and the row of each."""
    rng = np.random.default_rng(0)
    origins, months = np.divmod(rng.permutation(ROWS * count), count)
    X, y = (it.iloc[origins].reset_index(drop=True) for it in table)
    steps = 0.05 * X[NUMBERS].std().to_numpy()
    if way == "jitter":
        shifts = steps * rng.normal(size=(len(X), 4))
    elif way == "interpolation":
        alike = y.groupby(y).transform(lambda own: np.roll(own.index, 1)).astype(int)
        towards = (X[NUMBERS].iloc[alike].to_numpy() - X[NUMBERS]).fillna(0)
        shifts = 0.1 * rng.random((len(X), 1)) * towards
    else:
        shifts = steps * rng.normal(size=(ROWS, 4))[origins] * (months[:, None] / count * 6 - 3)
    X[NUMBERS] = X[NUMBERS] + shifts
    clocks = {"month": months, "period": [f"month {it}" for it in months]}
    return X.assign(**{way: clocks[way]} if way in clocks else {}), y, origins


@pytest.mark.parametrize("count", [2, 50])
def test_copies_in_any_order_give_the_model_of_one(table, plain, count):
    rows = np.random.default_rng(0).permutation(np.arange(ROWS).repeat(count))
    model = FactorGranuleClassifier().fit(table[0].iloc[rows], table[1].iloc[rows])
    assert_allclose(model.predict_proba(table[0]), plain.predict_proba(table[0]), atol=1e-4)
    assert model.scorecard()["rows"][0] == ROWS * count


def test_a_bootstrap_costs_only_the_rows_that_it_leaves_out(table, cost):
    rows = np.random.default_rng(0).integers(0, ROWS, ROWS)
    assert cost(FactorGranuleClassifier().fit(table[0].iloc[rows], table[1].iloc[rows])) < 1.07


@pytest.mark.parametrize(
    ("way", "count"),
    [("jitter", 2), ("jitter", 6), ("jitter", 40), ("interpolation", 6), ("snapshots", 6)]
    + [("snapshots", 40), ("month", 6), ("period", 6)],
)
def test_near_copies_are_found_or_named(table, cost, way, count):
    X, y, origins = near_copies(table, way, count)
    assert cost(FactorGranuleClassifier().fit(X, y)) < 1.05
    assert cost(FactorGranuleClassifier().fit(X, y, groups=origins)) < 1.03


def test_snapshots_whose_class_changes_are_found(table, cost):
    X, y, origins = near_copies(table, "snapshots", 12)
    y = y.mask(np.random.default_rng(0).random(len(y)) < 0.4, "paid")
    found, named = (FactorGranuleClassifier().fit(X, y, groups=it) for it in (None, origins))
    assert cost(found) < 1.03 * cost(named)


@pytest.mark.parametrize("groups", [None, "customer", "lazy", "array"])
def test_near_copies_on_dask(table, cost, groups):
    X, y, origins = near_copies(table, "jitter", 40)
    lazy = dd.from_pandas(X.assign(customer=origins), npartitions=3)
    given = {"lazy": lazy["customer"], "array": origins}.get(groups, groups)
    features = lazy if groups == "customer" else lazy.drop(columns="customer")
    assert cost(FactorGranuleClassifier().fit(features, y, groups=given)) < 1.05


def test_copies_on_dask_give_the_model_of_one(table, plain):
    X, y = (pd.concat([it[:ROWS]] * 40, ignore_index=True) for it in table)
    model = FactorGranuleClassifier().fit(dd.from_pandas(X, npartitions=7), y)
    assert_allclose(model.predict_proba(table[0]), plain.predict_proba(table[0]), atol=1e-4)


def test_a_customers_name_is_not_learnt_from_snapshots(table, cost):
    X, y, origins = near_copies(table, "snapshots", 8)
    model = FactorGranuleClassifier().fit(X.assign(period=[f"c{it}" for it in origins]), y)
    assert model.feature_importances_[-1] < 0.001 and cost(model) < 1.05


def test_counts_give_the_model_of_the_raw_rows():
    rng = np.random.default_rng(0)
    raw = pd.DataFrame({"deck": rng.integers(1, 4, 900), "sex": rng.choice(["f", "m"], 900)})
    raw["y"] = rng.logistic(size=900) < 2.5 * (raw["sex"] == "f") - 0.8 * raw["deck"]
    counted = raw.value_counts().reset_index()
    X, features = raw[["deck", "sex"]], counted[["deck", "sex"]]
    whole = FactorGranuleClassifier().fit(X, raw["y"])
    brief = FactorGranuleClassifier().fit(features, counted["y"], counted["count"])
    assert len(counted) == 12 and brief.scorecard()["rows"][0] == 900
    assert_allclose(brief.predict_proba(X), whole.predict_proba(X), atol=1e-4)
    rates = raw.groupby(["deck", "sex"])["y"].transform("mean")
    assert_allclose(brief.predict_proba(X)[:, 1], rates, atol=0.1)


@pytest.mark.parametrize("weight", [100, 100.5])
def test_a_truth_table_with_equal_counts_is_learnt(weight):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert FactorGranuleClassifier().fit(X, y, [weight] * 4).predict(X).tolist() == y


def test_a_common_row_among_rare_ones_keeps_its_weight():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(6000, 10)) * (np.arange(6000) % 2)[:, None]  # Half are all zeros.
    y = rng.random(6000) < np.where(X.any(axis=1), 0.5, 0.05)
    found = FactorGranuleClassifier().fit(X, y).predict_proba(X[:1])[0, 1]
    assert found == pytest.approx(0.05, abs=0.015)


def test_whole_weights_are_copies(table):
    X, y = table[0][:ROWS], table[1][:ROWS]
    weights = np.random.default_rng(0).integers(1, 5, ROWS)
    weighted = FactorGranuleClassifier().fit(X, y, weights)
    copied = FactorGranuleClassifier().fit(X.loc[X.index.repeat(weights)], y.repeat(weights))
    pd.testing.assert_frame_equal(weighted.scorecard(), copied.scorecard(), atol=1e-6)


@pytest.mark.parametrize("scale", [1e-300, 0.01, 7, 1e6, 1e305])
def test_the_unit_of_the_weights_does_not_matter(table, plain, scale):
    model = FactorGranuleClassifier().fit(table[0][:ROWS], table[1][:ROWS], np.full(ROWS, scale))
    assert_allclose(model.predict_proba(table[0]), plain.predict_proba(table[0]), atol=1e-4)


@pytest.mark.parametrize("row", range(4))
def test_one_heavy_row_does_not_take_over(table, cost, row):
    weights = np.where(np.arange(ROWS) == row, 1000, 1)
    assert cost(FactorGranuleClassifier().fit(table[0][:ROWS], table[1][:ROWS], weights)) < 1.1


def test_weights_still_say_which_rows_matter():
    X = np.random.default_rng(0).normal(size=(4000, 3))
    is_heavy = np.arange(4000) % 2 == 0
    y = (X[:, 0] > 0) == is_heavy
    model = FactorGranuleClassifier().fit(X, y, np.where(is_heavy, 9, 1))
    assert_allclose(model.predict_proba([[1, 0, 0], [-1, 0, 0]])[:, 1], [0.9, 0.1], atol=0.04)


def test_class_weight_is_no_evidence():
    X, y = np.repeat([[0], [1]], 3, axis=0), [0, 0, 1, 0, 1, 1]
    light, heavy = (FactorGranuleClassifier(class_weight={0: it, 1: it}) for it in (1, 1000))
    assert_array_equal(heavy.fit(X, y).predict_proba(X), light.fit(X, y).predict_proba(X))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 2), st.floats(1e-6, 1e12)), min_size=1, max_size=40))
def test_trimming_only_lowers_weights_and_keeps_their_order(rows):
    codes, weights = map(np.array, zip(*rows, strict=True))
    trimmed = trim_weights(codes, weights, np.ones(len(codes)), Settings())
    assert (trimmed > 0).all() and (trimmed <= weights).all()
    for own, before in ((trimmed[codes == it], weights[codes == it]) for it in set(codes)):
        assert own.max() <= 1.02 * own.sum() / len(own) ** 0.5
        assert (np.diff(own[before.argsort()]) >= 0).all()


def test_a_column_of_groups_is_no_feature_and_equals_its_values(table):
    X, y, origins = near_copies(table, "snapshots", 3)
    named = FactorGranuleClassifier().fit(X.assign(customer=origins), y, groups="customer")
    listed = FactorGranuleClassifier().fit(X, y, groups=[str(it) for it in origins])
    assert named.columns_.loc["customer", ["kind", "reason"]].tolist() == ["ignored", "the groups"]
    assert_array_equal(named.predict_proba(X), listed.predict_proba(X))


@pytest.mark.parametrize("count", [3, 20])
def test_a_few_large_groups_cost_little(table, cost, count):
    groups = np.arange(ROWS) % count
    assert cost(FactorGranuleClassifier().fit(*(it[:ROWS] for it in table), groups=groups)) < 1.04


def test_groups_skip_rows_of_no_weight(loans):
    (X, y), groups = loans, np.arange(400) // 4
    weighted = FactorGranuleClassifier().fit(X, y, np.arange(400) >= 100, groups)
    shorter = FactorGranuleClassifier().fit(X[100:], y[100:], groups=groups[100:])
    assert_array_equal(weighted.predict_proba(X), shorter.predict_proba(X))


def test_groups_are_routed_by_scikit_learn(loans):
    (X, y), groups, folds = loans, np.arange(400) // 4, GroupKFold(2)
    with sklearn.config_context(enable_metadata_routing=True):
        model = FactorGranuleClassifier().set_fit_request(groups=True)
        found = cross_validate(
            model, X, y, cv=folds, params={"groups": groups}, return_estimator=True
        )
    rows = next(folds.split(X, y, groups))[0]
    direct = FactorGranuleClassifier().fit(X.iloc[rows], y.iloc[rows], groups=groups[rows])
    assert_array_equal(found["estimator"][0].predict_proba(X), direct.predict_proba(X))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("client", "groups names the column 'client'"),
        ([1, 2], "each of 400 rows"),
        ([1] * 399 + [None], "group of row 399"),
        (["one"] * 400, "one group"),
    ],
    ids=["absent", "short", "missing", "single"],
)
def test_bad_groups_are_named(loans, groups, message):
    with pytest.raises(ValueError, match=message):
        FactorGranuleClassifier().fit(*loans, groups=groups)
