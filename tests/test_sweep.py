"""The sweep against a naive twin, and on the tables that strain it."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

from factor_granule import SweepClassifier, make_loans
from factor_granule.sweep import fitting, serial
from factor_granule.sweep.coordinates import weighted_medians
from factor_granule.sweep.points import Part, Points, stalled_wall
from factor_granule.table.frames import LIMITS

METRICS = ["euclidean", "standardized", "mahalanobis"]
each_metric = pytest.mark.parametrize("metric", METRICS)
seeded = settings(derandomize=True, deadline=None, max_examples=60)


def clouds(rows, width=3, classes=2, gap=1.5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, width)) + gap * rng.normal(size=(classes, width))[y], y


def naive_wall(projections, positive, weights):
    values = np.unique(projections)
    walls = np.r_[-np.inf, (values[:-1] + values[1:]) / 2, np.inf]
    errors = [weights[(projections > wall) != positive].sum() for wall in walls]
    return walls[np.argmin(errors)] if len(values) > 1 or errors[0] != errors[1] else np.inf


def naive_sweep(X, positive, metric, rows=slice(None)):
    spread = X.std(axis=0) if metric != "euclidean" else np.ones(X.shape[1])
    X, positive, directions = X[rows], positive[rows], []
    while True:
        Z = X / spread
        w = Z[positive].mean(axis=0) - Z[~positive].mean(axis=0)
        if metric == "mahalanobis":
            inner = np.vstack([Z[side] - Z[side].mean(axis=0) for side in (positive, ~positive)])
            S = inner.T @ inner / len(Z)
            added = (0.001 + len(w) / len(Z)) * S.diagonal().mean()
            w = np.linalg.solve(S + added * np.eye(len(w)), w) if len(Z) > 2 else w
        directions.append(w / spread)
        along = X @ directions[-1]
        a, b = along[positive].min(), along[~positive].max()
        mixed = (a <= along) & (along <= b)
        if a > b or mixed.all():
            return directions, naive_wall(along, positive, np.ones(len(X)))
        X, positive = X[mixed], positive[mixed]


@parametrize_with_checks(
    [SweepClassifier(), SweepClassifier("standardized"), SweepClassifier("mahalanobis", "pairwise")]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@each_metric
@pytest.mark.parametrize("seed", range(4))
def test_numbers_match_the_naive_sweep(metric, seed):
    X, y = clouds(300, classes=3, gap=1, seed=seed)
    X *= [1, 10, 0.1]
    for k, criterion in enumerate(SweepClassifier(metric).fit(X, y).criteria_):
        directions, wall = naive_sweep(X, y > k, metric, y >= k)
        assert_allclose(criterion.directions, directions, rtol=1e-7)
        assert_allclose(criterion.wall, wall, rtol=1e-7)


def by_hand(X, positive, later):
    """The directions in exact fractions, and the verdicts on some `later` points."""
    X, directions, verdicts = X.astype(object) * Fraction(1), [], np.full(len(later), -1)
    while True:
        directions.append(w := X[positive].mean(axis=0) - X[~positive].mean(axis=0))
        along, asked = X @ w, later @ w
        a, b = min(along[positive]), max(along[~positive])
        mixed = (a <= along) & (along <= b)
        if a > b or mixed.all():
            wall = naive_wall(along, positive, np.ones(len(X)))
            return directions, np.where(verdicts < 0, asked > wall, verdicts)
        verdicts = np.where((verdicts < 0) & ((asked < a) | (asked > b)), asked > b, verdicts)
        X, positive = X[mixed], positive[mixed]


def test_whole_numbers_agree_with_exact_fractions():
    rng = np.random.default_rng(0)
    for _ in range(400):
        rows, width = rng.integers(6, 19), rng.integers(2, 5)
        X, later = rng.integers(1, 4, (rows, width)), rng.integers(0, 5, (40, width))
        positive, later = np.r_[False, True, rng.random(rows - 2) < 0.5], np.vstack([X, later])
        directions, verdicts = by_hand(X, positive, later)
        model = SweepClassifier().fit(X, positive)
        assert_allclose(model.criteria_[0].directions, np.array(directions, float), rtol=1e-15)
        assert_array_equal(model.predict(later), verdicts)


@each_metric
def test_text_and_gaps_match_their_dense_coding(metric):
    X, y = clouds(400, gap=0.7)
    frame = pd.DataFrame({"a": X[:, 0], "t": np.where(X[:, 1] > 0, "up", "down"), "b": X[:, 2]})
    frame.loc[::7, "a"], frame.loc[3::11, "t"] = np.nan, None
    levels = [frame.t == level for level in frame.t.dropna().unique()]
    dense = [frame.a.fillna(frame.a.median()), frame.b, frame.a.isna(), *levels, frame.t.isna()]
    directions, _ = naive_sweep(np.array(dense, float).T, y == 1, metric)
    (criterion,) = SweepClassifier(metric).fit(frame, y).criteria_
    assert_allclose(criterion.directions, directions, rtol=1e-6, atol=1e-9)
    assert criterion.coordinates[:3] == ("a", "b", "a is missing")


@pytest.mark.parametrize("shape", ["smooth", "ties", "heavy tails", "noise"])
@pytest.mark.parametrize("rows", [2, 40, 4000])
def test_histograms_find_the_wall_that_sorting_finds(shape, rows):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        positive, weights = rng.random(rows) < 0.4, rng.integers(1, 300, rows).astype(float)
        values = rng.normal(size=rows) + positive * (shape != "noise")
        values = {"ties": values.round(), "heavy tails": values**9}.get(shape, values)
        part = Part(values[:, None], np.empty((rows, 0), np.int32), positive, weights, (0, 1, 1))
        points = Points(lambda question, part=part: [question(part)])
        wall = stalled_wall(points, *points.project(np.ones(1))[2:])
        assert wall == naive_wall(values, positive, weights)


@seeded
@given(arrays(np.int64, (2, 9), elements=st.integers(1, 4)))
def test_weighted_median_is_the_median_of_repeats(drawn):
    values, counts = drawn
    found = weighted_medians(np.r_[values, np.nan][None], np.r_[counts, 2] * 0.1)
    assert found == np.median(values.repeat(counts))


@pytest.mark.parametrize(("weights", "verdict"), [([1, 1], "a"), ([1, 2], "b"), ([2, 1], "a")])
def test_identical_points_go_to_the_heavier_class_or_else_the_first(weights, verdict):
    model = SweepClassifier().fit([[1.0, None], [1.0, None]], ["a", "b"], weights)
    assert model.predict([[5.0, 2.0]]) == verdict and model.criteria_[0].stalled
    assert model.explain([[5.0, 2.0]]).rule[0] == "constant verdict"
    assert_array_equal(model.feature_importances_, [0, 0])


@each_metric
def test_no_usable_column_gives_the_commonest_class(metric):
    X = np.ones((40, 2))
    model = SweepClassifier(metric, "pairwise").fit(X, [0, 1, 1, 2] * 10)
    assert (model.predict(X) == 1).all() and model.criteria_[0].directions.shape == (1, 2)


def test_a_point_on_the_wall_is_negative_even_between_neighbouring_floats():
    assert SweepClassifier().fit([[0.0], [2.0]], [0, 1]).predict([[1.0]]) == 0
    X = [[1 + 2.0**-52], [1 + 2.0**-51]]
    assert SweepClassifier().fit(X, [0, 1]).predict(X).tolist() == [0, 1]


@each_metric
def test_weights_are_repeats(metric):
    X, y = make_loans(300, random_state=0)
    X = X.drop(columns="id")  # Repeated rows would stop it from looking like an id.
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.arange(len(X)).repeat(counts)
    weighted = SweepClassifier(metric).fit(X, y, counts)
    repeated = SweepClassifier(metric).fit(X.iloc[rows], np.asarray(y)[rows])
    assert_array_equal(weighted.predict(X), repeated.predict(X))


@pytest.mark.parametrize("scale", [1e-310, 0.1, 1e307])
def test_the_scale_of_the_weights_does_not_matter(scale):
    X, y = clouds(200, gap=0.5)
    counts = np.random.default_rng(0).integers(1, 4, len(X))
    expected = SweepClassifier().fit(X, y, counts).predict(X)
    assert_array_equal(SweepClassifier().fit(X, y, counts * scale).predict(X), expected)
    assert np.isfinite(
        SweepClassifier("mahalanobis").fit(X, y, counts * scale).decision_function(X)
    ).all()


@each_metric
@pytest.mark.parametrize("power", [-1000, -600, 600, 1020])
def test_a_power_of_two_changes_no_prediction(metric, power):
    X, y = clouds(200, gap=0.7)
    model, scaled = SweepClassifier(metric).fit(X, y), X * 2.0**power
    assert_array_equal(SweepClassifier(metric).fit(scaled, y).predict(scaled), model.predict(X))


@each_metric
def test_a_tiny_range_is_enough(metric):
    y = np.arange(5000) % 2
    X = 1 + 1e-12 * (y + np.random.default_rng(0).random(len(y)) * 0.9)[:, None]
    assert SweepClassifier(metric).fit(X, y).score(X, y) == 1


@each_metric
def test_huge_values_do_not_drown_the_rest(metric):
    X, y = clouds(200, gap=4)
    X[np.argmax(y), 0], X[np.argmin(y), 0] = 1.7e308, -1.7e308
    assert SweepClassifier(metric).fit(X, y).score(X, y) > 0.98


def test_infinities_gaps_and_unseen_levels_have_their_stand_ins():
    X = pd.DataFrame({"x": [1, 2, 4, 9, np.inf], "t": list("aabbc")})
    X["size"] = pd.Categorical(list("SSMLL"), list("SML"), ordered=True)
    model = SweepClassifier().fit(X, [0, 0, 0, 1, 1])
    later = pd.DataFrame({"x": [-np.inf, np.nan, np.inf], "t": ["z", None, "z"]})
    later["size"] = ["XL", None, "L"]
    expected = np.array([[1, 1], [4, 1], [9, 2]]) @ model.criteria_[0].directions[0, :2]
    assert_allclose(model.explain(later).projection, expected)


@seeded
@given(
    arrays(float, (12, 2), elements=st.floats() | st.integers(-2, 2).map(float)),
    arrays(float, (6, 2), elements=st.floats()),
    st.sampled_from(METRICS),
    st.sampled_from(["merge", "pairwise"]),
)
def test_any_floats_give_finite_scores_that_agree_with_predict(X, later, metric, multiclass):
    model = SweepClassifier(metric, multiclass).fit(X, np.arange(12) % 3)
    rows = np.vstack([X, later])
    scores = model.decision_function(rows)
    assert np.isfinite(scores).all() and np.isfinite(model.model_.directions).all()
    assert np.isfinite(model.feature_importances_).all()
    assert_array_equal(scores.argmax(axis=1), model.predict(rows))
    assert_array_equal(model.explain(rows).prediction, model.predict(rows))


def test_criteria_reproduce_predictions_in_the_stated_order_of_operations():
    X, y = load_wine(return_X_y=True)
    X = np.insert(X, 2, 7.0, axis=1)
    model = SweepClassifier("standardized").fit(X, y)
    for row, told in zip(X, model.explain(X).itertuples(), strict=True):
        total = 0.0
        for factor, value in zip(
            model.criteria_[told.criterion].directions[told.stage], row, strict=True
        ):
            total += factor * value
        assert total == told.projection


@each_metric
def test_threads_and_batches_change_nothing(metric, monkeypatch):
    monkeypatch.setattr(fitting, "_PART_CELLS", 0)
    X, y = clouds(20_000)
    X = X.astype(np.float32)
    scores = SweepClassifier(metric, n_jobs=1).fit(X.astype(float), y).decision_function(X)
    model = SweepClassifier(metric, n_jobs=3).fit(X, y)
    assert_array_equal(model.decision_function(X), scores)
    assert_array_equal([model.decision_function(row[None])[0] for row in X[:9]], scores[:9])
    assert_allclose(
        model.criteria_[0].directions, naive_sweep(X.astype(float), y == 1, metric)[0], rtol=1e-6
    )


@each_metric
def test_a_hundred_thousand_levels_stay_sparse(metric):
    levels = np.arange(200_000) % 100_000
    X, y = pd.DataFrame({"shop": pd.Categorical(levels)}), levels % 3 == 0
    model = SweepClassifier(metric, kinds={"shop": "levels"}).fit(X[:9], y[:9])
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6 and model.score(X, y) == 1


def test_a_sweep_that_crawls_is_cut_short():
    # Alternating classes on a line, each point far beyond the last: a stage peels one point.
    X = np.r_[np.zeros(20_000), 4.0 ** np.arange(200)][:, None]
    y = np.r_[np.arange(20_000) % 2, np.arange(200) % 2]
    (criterion,) = SweepClassifier().fit(X, y).criteria_
    assert criterion.stalled and len(criterion.directions) == serial.MOST_SLOW_STAGES + 1


def test_a_refused_fit_keeps_the_earlier_model(monkeypatch):
    X, y = clouds(100, classes=5)
    model = SweepClassifier().fit(X, y)
    before = model.predict(X)
    with pytest.raises(ValueError, match="metric must be one of"):
        model.set_params(metric="cosine").fit(X, y)
    monkeypatch.setitem(LIMITS, "model cells", 29)
    with pytest.raises(ValueError, match="30 model cells.*multiclass='merge'"):
        model.set_params(metric="euclidean", multiclass="pairwise").fit(X, y)
    assert_array_equal(model.predict(X), before)


def test_explain_keeps_the_index_and_agrees_with_the_scores():
    X, y = make_loans(300, random_state=0)
    X.index = np.arange(300) // 2
    model = SweepClassifier("standardized").fit(X, y)
    told = model.explain(X)
    assert told.index.equals(X.index)
    assert_array_equal(told.distance, model.decision_function(X))
    assert_array_equal(told.distance > 0, model.predict(X) == model.classes_[1])
