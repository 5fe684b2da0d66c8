"""Chunks, merges and forgetting give what one fit gives, and a refusal changes nothing."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from factor_granule import GranuleClassifier

ROWS = 120
RANGES = {"x": (-2, 2), "flat": (0, 9), "day": ("2024-01-01", "2024-06-01")}
CHUNKS = [slice(0, 1), slice(1, 30), slice(30, 70), slice(70, None)]


@pytest.fixture(scope="module")
def table():
    """Its first 30 rows have one class, a constant, two empty columns and few levels."""
    rng, late = np.random.default_rng(0), np.arange(ROWS) >= 30
    X = pd.DataFrame(
        {
            "x": rng.normal(size=ROWS),
            "flat": np.where(late, rng.integers(0, 9, ROWS), 4),
            "day": pd.Series(pd.date_range("2024-01-01", periods=ROWS)).where(late),
            "note": np.where(late, rng.choice(["p", "q", None], ROWS), None),
            "town": [f"town {rng.integers(1 + row // 10)}" for row in range(ROWS)],
            "size": pd.Categorical.from_codes(2 - np.arange(ROWS) // 40, list("SML"), True),
        }
    )
    return X, np.where(late, rng.choice(["a", "m", "z"], ROWS), "m")


@pytest.fixture(params=[{}, {"vote": "product"}, {"alpha": 0.5}, {"n": 10**9}], ids=str)
def fixed(request):
    return lambda: GranuleClassifier(**{"n": 5, "ranges": RANGES, **request.param})


def assert_same(model, other, X):
    assert_array_equal(model.classes_, other.classes_)
    assert_array_equal(model.predict_proba(X), other.predict_proba(X))
    assert model.columns_["levels"].equals(other.columns_["levels"])


def test_chunks_equal_one_fit(table, fixed):
    (X, y), model, weights = table, fixed(), np.arange(1, ROWS + 1) % 4
    for rows in CHUNKS:
        model = pickle.loads(pickle.dumps(model))
        model.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
        assert model.predict(X).shape == y.shape
    assert_same(model, fixed().fit(X, y, weights), X)


@pytest.mark.parametrize("step", [1, -1])
def test_merged_fits_equal_one_fit(table, fixed, step):
    X, y = table
    model, *others = (fixed().fit(X[rows], y[rows]) for rows in CHUNKS[::step])
    for other in others:
        before = other.predict_proba(X)
        assert model.merge(other) is model
        assert_array_equal(other.predict_proba(X), before)
    assert_same(model, fixed().fit(X, y), X)


def test_merge_matches_columns_by_name(table):
    X, y = table
    one, other, whole = (GranuleClassifier(n=5, ranges=RANGES) for _ in range(3))
    one.fit(X[:50], y[:50]).merge(other.fit(X.iloc[50:, ::-1], y[50:]))
    assert_same(one, whole.fit(X, y), X)


@pytest.mark.parametrize(
    ("gone", "kept"), [(slice(30, None), slice(30)), (slice(90), slice(90, None))]
)
def test_forgetting_equals_never_having_seen(table, fixed, gone, kept):
    X, y = table
    model = fixed().fit(X, y).forget(X[gone], y[gone])
    assert_same(model, fixed().fit(X[kept], y[kept]), X)
    assert_same(model.partial_fit(X[gone], y[gone]), fixed().fit(X, y), X)


def test_forgetting_takes_weights(table, fixed):
    (X, y), weights = table, np.random.default_rng(0).random(ROWS)
    model = fixed().fit(X, y, weights)
    for rows in CHUNKS[2:]:
        model.forget(X[rows][::-1], y[rows][::-1], weights[rows][::-1])
    assert_same(model, fixed().fit(X[:30], y[:30], weights[:30]), X)
    halved = fixed().fit(X, y, 2 * weights).forget(X, y, weights)
    assert_allclose(halved.predict_proba(X), fixed().fit(X, y, weights).predict_proba(X))


def test_forgetting_everything_leaves_no_model(table, fixed):
    with pytest.raises(NotFittedError):
        fixed().fit(*table).forget(*table).predict(table[0])


def test_announced_classes_have_no_probability(table, fixed):
    X, y = table
    model = fixed().partial_fit(X[:30], y[:30], classes={"z", "b"}).forget(X[:5], y[:5])
    assert model.classes_.tolist() == ["b", "m", "z"]
    assert_array_equal(model.predict_proba(X), [[0, 1, 0]] * ROWS)


@pytest.mark.parametrize("options", [{}, {"n": 4, "min_count": 3}, {"n": 9, "alpha": 1}])
def test_first_chunk_freezes_an_open_grid(table, options):
    X, y = table
    model = GranuleClassifier(**options).partial_fit(X[:30], y[:30])
    first, n = model.explain(X).xs("granule", axis=1, level=1), model.n_
    for rows in CHUNKS[2:]:
        model.partial_fit(X[rows], y[rows])
    reasons = model.explain(X)
    assert model.n_ == n and model.columns_.loc["day", "kind"] == "date"
    assert reasons.xs("votes", axis=1, level=1).drop(columns="size").all(axis=None)
    is_new = first["town"] == "unseen"
    assert is_new.any() and (reasons["town", "granule"] == X["town"])[is_new].all()
    assert reasons["size", "granule"].iloc[-1].startswith("S")
    model.forget(X[70:75], y[70:75])
    assert model.model_.granules.counts.sum() == (ROWS - 5) * X.shape[1]


def test_a_constant_column_takes_its_range_later():
    model = GranuleClassifier(n=2).partial_fit([[9.0], [9.0]], ["high", "high"])
    model.partial_fit([[0.0], [1.0]], ["low", "low"])
    assert model.predict([[4.0], [5.0]]).tolist() == ["low", "high"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda model, X, y: model.forget(X[:60], y[:60]), "never learnt"),
        (lambda model, X, y: model.forget(X[:1], ["new"]), "never learnt"),
        (lambda model, X, y: model.forget(X[:1].assign(town="new"), y[:1]), "never learnt"),
        (lambda model, X, y: model.forget(X[:1], y[:1], [1e6]), "never learnt"),
        (lambda model, X, y: model.partial_fit(X.assign(x="word"), y), "'x'"),
        (lambda model, X, y: model.partial_fit(X.drop(columns="x"), y), "'x'"),
        (lambda model, X, y: model.partial_fit(X, np.arange(ROWS) % 2), "all text or all"),
        (lambda model, X, y: model.partial_fit(X, y, classes=[1]), "all text or all"),
        (lambda model, X, y: model.merge(GranuleClassifier(6).fit(X, y)), "n differs"),
        (lambda model, X, y: model.merge(GranuleClassifier(5).fit(X, y)), "column 'x'"),
        (lambda model, X, y: model.merge(GranuleClassifier(5).fit(X[["x"]], y)), "only one uses"),
    ],
)
def test_a_refusal_changes_nothing(table, step, message):
    X, y = table
    model, twin = (GranuleClassifier(n=5, ranges=RANGES).fit(X[:50], y[:50]) for _ in range(2))
    with pytest.raises(ValueError, match=message):
        step(model, X, y)
    assert_same(model, twin, X)


def test_an_empty_list_of_classes_adds_none():
    model = GranuleClassifier(n=2).partial_fit([[0.0], [1.0]], ["a", "b"], classes=[])
    assert model.classes_.tolist() == ["a", "b"]
