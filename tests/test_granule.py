"""The granule method against a naive twin, and on awkward tables."""

from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.model_selection import ShuffleSplit, StratifiedKFold, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

from factor_granule import GranuleClassifier, IndexMatrix, error_sequence, make_loans
from factor_granule.granule.choosing_n import find_copies, leave_one_out_errors
from factor_granule.granule.granules import count_granules
from factor_granule.granule.indexing import Grid, index_matrix
from factor_granule.granule.model import GranuleModel, estimates
from factor_granule.granule.ranges import Settings, fit_grid, interval_starts
from factor_granule.table.frames import LIMITS
from factor_granule.table.training import read_training
from factor_granule.views.granule_plots import plot_granules

quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)
OPTIONS = [
    {"n": 7},
    {"n": 10**9},
    {"n": 30, "alpha": 0.7},
    {"n": 6, "min_count": 15},
    {"n": 20, "min_count": 15, "alpha": 1, "vote": "product"},
]


@pytest.fixture(scope="module")
def loans():
    X, y = make_loans(400, random_state=0)
    grades = pd.Categorical.from_codes(np.arange(400) % 9, list("abcdefghi"), ordered=True)
    return X.assign(ordered_grade=grades), y


def small_table(seed, rows=30):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 7, (rows, 3)).astype(float)
    X[rng.random(X.shape) < 0.1] = np.nan
    return X, np.r_[0, 1, rng.integers(0, 3, rows - 2)], rng.integers(1, 4, rows)


def naive_estimates(X, y, weights, later, n):
    classes, totals = np.unique(y), np.zeros((len(later), len(set(y))))
    for values, asked in zip(X.T, later.T, strict=True):
        low, high = int(np.nanmin(values)), int(np.nanmax(values))

        def index(value, low=low, high=high):
            if np.isnan(value):
                return None
            return min(max((int(value) - low) // Fraction(high - low, n), 0), n - 1)

        granules = defaultdict(Counter)
        for value, label, weight in zip(values, y, weights, strict=True):
            granules[index(value)][label] += weight
        for row, value in enumerate(asked):
            if len(granules) > 1 and (granule := granules.get(index(value))):
                totals[row] += [granule[label] / granule.total() for label in classes]
    totals[~totals.any(axis=1)] = [weights[y == label].sum() for label in classes]
    return totals / totals.sum(axis=1, keepdims=True)


@parametrize_with_checks(
    [GranuleClassifier(), GranuleClassifier(n=8, vote="product", min_count=2), IndexMatrix()]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@quick
@given(st.integers(0, 999), st.sampled_from([1, 2, 3, 6, 49, 200_000, 10**9]))
def test_estimates_match_exact_fractions(seed, n):
    (X, y, weights), later = small_table(seed), small_table(seed + 1)[0] * 2 - 3
    model = GranuleClassifier(n).fit(X, y, weights)
    assert_allclose(model.predict_proba(later), naive_estimates(X, y, weights, later, n))
    assert_array_equal(model.predict(later), model.classes_[model.predict_proba(later).argmax(1)])


@quick
@given(st.integers(0, 999), st.sampled_from([2, 5, 1000]), st.sampled_from(["mean", "product"]))
def test_leave_one_out_matches_recounting(seed, n, vote):
    X, y, weights = small_table(seed)
    X[20:] = X[:10]
    training = read_training(X, y, weights / 10)
    grid = fit_grid(training.schema, training.table, training.weights, Settings(n))
    rows, wrong = np.nan_to_num(X, nan=-1), 0.0
    for row in range(len(X)):
        others = training.take(np.flatnonzero((rows != rows[row]).any(axis=1)))
        model = GranuleModel(grid, count_granules(others, grid), vote)
        shares = estimates(training.table.take([row]), model)[0].round(10)
        wrong += training.weights[row] * (shares.argmax() != training.codes[row])
    model = GranuleModel(grid, count_granules(training, grid), vote)
    assert leave_one_out_errors(training, find_copies(training), model) == pytest.approx(wrong)


@quick
@given(st.integers(0, 999))
def test_the_theorem(seed):
    X, y, _ = small_table(seed)
    X = np.c_[np.nan_to_num(X), np.sqrt(np.arange(len(X)))]
    assert GranuleClassifier(n=10**12, alpha=0.5).fit(X, y).score(X, y) == 1


@quick
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2, unique=True),
    st.sampled_from([2, 7, 1000, 10**15]),
)
def test_interval_starts_are_exact(ends, n):
    grid = Grid(n, np.array([min(ends)]), np.array([max(ends)]), np.array([np.inf]))
    wanted = np.array([1, n // 2, n - 1])
    starts = interval_starts(grid, 0, wanted)
    with np.errstate(over="ignore"):
        before = np.nextafter(starts, -np.inf)
    assert (index_matrix(starts[:, None], grid)[:, 0] >= wanted).all()
    assert (index_matrix(before[:, None], grid)[:, 0] < wanted).all()


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("cv", [3, ShuffleSplit(1, test_size=0.3, random_state=1)])
def test_error_sequence_matches_refitting(loans, options, cv):
    X, y = loans
    others = {name: value for name, value in options.items() if name != "n"}
    errors = error_sequence(X, y, [options["n"]], cv=cv, **others).iloc[0]
    model = GranuleClassifier(**options)
    assert errors["training", "all"] == pytest.approx(1 - model.fit(X, y).score(X, y))
    if cv == 3:
        wrong = (
            cross_val_predict(model, X, y, cv=StratifiedKFold(3, shuffle=True, random_state=0)) != y
        )
        assert_allclose(errors["control"], [*wrong.groupby(y).mean(), wrong.mean()])
    else:
        train, control = next(cv.split(X))
        score = model.fit(X.iloc[train], y.iloc[train]).score(X.iloc[control], y.iloc[control])
        assert errors["control", "all"] == pytest.approx(1 - score)


def test_error_sequence_with_few_rows_and_many_granules():
    errors = error_sequence([[0], [1], [2], [9]], ["a", "a", "a", "all"], [2])
    assert errors.loc[2, "control"].to_dict() == {"a": 0, "all (the class)": 1, "all": 0.25}
    X = pd.DataFrame({"level": [f"v{row % 200}" for row in range(1200)]})
    assert error_sequence(X, np.arange(1200) % 2, [2], cv=2).loc[2, ("training", "all")] == 0
    with pytest.raises(ValueError, match="ns must list"):
        error_sequence(X, np.arange(1200) % 2, 5)


@pytest.mark.parametrize("options", [{}, *OPTIONS])
def test_weights_are_repeats_and_batches_do_not_matter(loans, options):
    X, y = loans
    weights, kinds = np.arange(len(X)) % 3 + 1, dict.fromkeys(X.select_dtypes("number"), "number")
    repeats = np.arange(len(X)).repeat(weights)
    model = GranuleClassifier(kinds=kinds, **options)
    shares = model.fit(X, y, weights).predict_proba(X)
    assert_array_equal(model.fit(X.iloc[repeats], y.iloc[repeats]).predict_proba(X), shares)
    assert_array_equal(model.predict_proba(X.iloc[::-1, ::-1]), shares[::-1])
    assert_array_equal(model.predict_proba(X.iloc[[5]]), shares[[5]])


@pytest.mark.parametrize("scale", [1e-300, 1 / 3, 1e300])
def test_scale_of_weights_does_not_matter(scale):
    X, y = load_iris(return_X_y=True)
    plain, scaled = (
        GranuleClassifier().fit(X, y),
        GranuleClassifier().fit(X, y, np.full(150, scale)),
    )
    assert scaled.n_ == plain.n_
    assert_allclose(scaled.predict_proba(X), plain.predict_proba(X))
    assert_allclose(scaled.feature_importances_, plain.feature_importances_)


@pytest.mark.parametrize("n", ["auto", 10**7])
def test_threads_do_not_matter(n):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(70_000, 2)), rng.random(70_000)
    y = X[:, 0] > rng.normal(size=len(X))
    one, three = (GranuleClassifier(n, n_jobs=jobs).fit(X, y, weights) for jobs in (1, 3))
    assert_array_equal(one.predict_proba(X), three.predict_proba(X))


@pytest.mark.parametrize(
    "values",
    [
        [-1.7e308, -1e308, 1e308, 1.7e308],
        [1, 1 + 1e-13, 1 + 9e-13, 1 + 1e-12],
        [0, 5e-324, 1.5e-323, 2e-323],
        [-np.inf, 0, 1, np.inf],
        pd.to_datetime(["2020-01-01", "2020-02-01", "2024-01-01", "2024-06-01"]),
        pd.to_timedelta([1, 2, 8, 9], unit="D"),
        pd.Categorical(["low", "mid", "high", "top"], ["low", "mid", "high", "top"], ordered=True),
    ],
)
def test_awkward_ranges_are_cut_in_the_middle(values):
    X = pd.DataFrame({"x": values})
    assert IndexMatrix(n=2).fit_transform(X).ravel().tolist() == [0, 0, 1, 1]
    reasons = GranuleClassifier(n=2).fit(X, list("aabb")).explain(X)
    assert reasons["result", "prediction"].tolist() == list("aabb")
    assert reasons["x", "granule"].nunique() == 2


@pytest.mark.parametrize("vote", ["mean", "product"])
def test_what_says_nothing_is_neutral(vote):
    X, y = pd.DataFrame({"x": [1.0, 2, 3, 4], "town": list("pqpq")}), list("aaab")
    model = GranuleClassifier(n=2, vote=vote).fit(X, y)
    assert_allclose(model.predict_proba({"x": [None], "town": ["new"]}), [[0.75, 0.25]])
    alone = GranuleClassifier(vote=vote).fit(X[["town"]], y).predict_proba(X)
    assert_allclose(GranuleClassifier(n=1, vote=vote).fit(X, y).predict_proba(X), alone)
    featureless = GranuleClassifier(vote=vote).fit(np.ones((4, 2)), y)
    assert_allclose(featureless.predict_proba(np.zeros((20, 2))), [[0.75, 0.25]] * 20)
    assert featureless.explain(np.ones((1, 2)))["result", "prediction"].item() == "a"
    assert not featureless.feature_importances_.any()


def test_order_of_levels_does_not_matter(loans):
    X, y = loans
    model = GranuleClassifier(n=2, min_count=30)
    forwards = model.fit(X, y).predict_proba(X)
    assert_allclose(model.fit(X[::-1], y[::-1]).predict_proba(X), forwards)


@pytest.mark.parametrize("options", OPTIONS)
def test_explanation_gives_the_prediction(loans, options):
    X, y = loans
    model, rows = GranuleClassifier(**options).fit(X[:300], y[:300]), X[250:].set_axis([7] * 150)
    reasons = model.explain(rows)

    def facts(name):
        return np.array([reasons.xs(f"{name} {it}", axis=1, level=1) for it in model.classes_])

    if model.vote == "mean":
        scores = (facts("frequency") * reasons.xs("votes", axis=1, level=1).to_numpy()).sum(2).T
    else:
        scores = facts("factor").prod(axis=2).T * model.model_.priors
    assert reasons.index.equals(rows.index)
    assert_allclose(scores / scores.sum(axis=1, keepdims=True), model.predict_proba(rows))


def test_labels_never_contradict_a_value():
    model = GranuleClassifier(n=3).fit([[0.0], [1.0]], [0, 1])
    labels = model.explain([[0.1], [0.33331], [0.5], [np.nan]])["x0", "granule"].tolist()
    assert labels == ["< 0.3333", f"< {1 / 3}", "[0.3333, 0.6667)", "missing"]
    X = pd.DataFrame({"day": pd.to_datetime(["2024-01-01", "2024-01-05"]), "paid": [False, True]})
    reasons = GranuleClassifier(n=2).fit(X, [0, 1]).explain(X).xs("granule", axis=1, level=1)
    assert reasons.to_numpy().tolist() == [["< 2024-01-03", "False"], ["≥ 2024-01-03", "True"]]


@pytest.mark.parametrize(
    "options",
    [
        {"n": 0},
        {"n": 2.5},
        {"n": True},
        {"n": 10**16},
        {"alpha": np.nan},
        {"min_count": 0},
        {"vote": "sum"},
        {"ranges": {9: (0, 1)}},
        {"ranges": {0: 5}},
        {"ranges": {0: (0, np.inf)}},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        GranuleClassifier(**options).fit([[0], [1]], [0, 1])


def test_model_size_is_limited(monkeypatch):
    X, y = load_iris(return_X_y=True)
    model = GranuleClassifier(n=2).fit(X, y)
    monkeypatch.setitem(LIMITS, "model cells", 100)
    with pytest.raises(ValueError, match="model cells"):
        model.set_params(n=10**9).fit(X, y)
    assert model.n_ == 2


def test_index_matrix_names_its_columns():
    X = pd.DataFrame({"id": [1, 2], "x": [0.0, 1.0], "town": ["p", "q"]}, index=[5, 5])
    transformer = IndexMatrix(n=4, kinds={"id": "ignored"}).set_output(transform="pandas").fit(X)
    later = transformer.transform(X.assign(x=[None, 0.5], town=["q", "new"]))
    assert later.equals(pd.DataFrame({"x": [-1, 2], "town": [1, -2]}, index=[5, 5]))
    X, y = load_iris(return_X_y=True)
    assert IndexMatrix(n="auto").fit(X, y).n_ == GranuleClassifier().fit(X, y).n_


@pytest.mark.parametrize("options", OPTIONS)
def test_every_kind_of_feature_is_drawn(loans, options):
    X, y = loans
    fitted = GranuleClassifier(**options).fit(X.assign(applied=X["applied"].where(y == y[0])), y)
    for feature, column in enumerate(fitted.schema_.features):
        ax = plot_granules(fitted.model_, feature, column, fitted.classes_, Figure().subplots())
        assert ax.get_xlabel().startswith(column.name) and len(ax.collections) == 2
        assert all(label.get_text() for label in ax.get_xticklabels())
