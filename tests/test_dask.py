"""Dask tables give what the same tables give in memory. These tests need no cluster."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

from factor_granule import (
    FactorGranuleClassifier,
    GranuleClassifier,
    ImplicitFactors,
    IndexMatrix,
    SweepClassifier,
    make_loans,
)
from factor_granule.combined.dataset import Dataset
from factor_granule.combined.loss import LogLoss


@pytest.fixture(autouse=True)
def one_task_at_a_time():
    with dask.config.set({"scheduler": "sync", "dataframe.convert-string": False}):
        yield


def cut(table, *bounds):
    """A Dask table with partitions that start at `bounds`."""
    edges = [0, *bounds, len(table)]
    pieces = [table.iloc[start:end] for start, end in zip(edges, edges[1:], strict=False)]
    return dd.from_map(lambda at: pieces[at], range(len(pieces)), meta=table.iloc[:0])


@pytest.fixture(scope="module")
def awkward():
    """Three classes in order, weights with a run of zeros, and one column of every sort."""
    rows, rng = 2_600, np.random.default_rng(0)
    X, _ = make_loans(rows, random_state=0)
    y = pd.Series(np.repeat(["c", "a", "b"], [1_000, 1_000, 600]))
    place, shift = np.arange(rows), y.map({"a": 0, "b": 1, "c": 2}).to_numpy()
    X = X.assign(
        id=rng.permutation(rows),
        name=[f"person {row}" for row in place],
        cabin=[f"C{row % 500}" if row < 700 else None for row in place],
        signal=np.where(place % 9, shift + rng.normal(size=rows), np.nan),
        wild=np.where(place % 50, rng.normal(size=rows), np.inf),
        code=np.where(place < 2_000, place % 30, 0).astype(str),
        charges=["?", *(f"{it:.2f}" for it in rng.uniform(0, 90, rows - 1))],
        paid=[f"{1 + row // 100:02}/03/2024" for row in place],
        late_level=np.where(place > 2_500, "new", rng.choice(["x", "y "], rows)),
        size=pd.Categorical(rng.choice(["S", "L", None], rows), ["S", "M", "L"], ordered=True),
        batch=place // 1_000,
        constant=1.5,
        blank=np.nan,
        only_or_gap=np.where(place < 300, 1.0, np.nan),
        weightless=np.where((place >= 300) & (place < 400), place, 0),
    )
    X.loc[2_599, "code"] = "007"
    weights = pd.Series(np.where((place >= 300) & (place < 400), 0, rng.integers(0, 40, rows)))
    return X, y, weights


def fit_both(estimator, X, y, weights):
    """The estimator fitted to a table whose three parts are cut differently, and in memory."""
    lazy = cut(X, 0, 5, 300, 400, 400, 1_000, 2_500), cut(y, 700, 700, 2_001), cut(weights, 1)
    spread, local = clone(estimator).fit(*lazy), clone(estimator).fit(X, y, weights)
    assert spread.schema_ == local.schema_
    assert_array_equal(spread.classes_, local.classes_, strict=True)
    return spread, local


def assert_same_granules(spread, local):
    assert spread.n_ == local.n_
    for name in ("features", "indices", "counts", "totals"):
        assert_array_equal(*(getattr(it.model_.granules, name) for it in (spread, local)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"vote": "product", "min_count": 90, "alpha": 0.3},
        {"n": 10**9, "kinds": {"batch": "levels", "name": "ignored", "code": "number"}},
    ],
    ids=str,
)
def test_granules_are_exactly_the_local_ones(awkward, options):
    spread, local = fit_both(GranuleClassifier(**options), *awkward)
    assert_same_granules(spread, local)
    assert_array_equal(spread.predict_proba(awkward[0]), local.predict_proba(awkward[0]))


@pytest.mark.parametrize("seed", range(3))
def test_copies_in_different_partitions_leave_together(seed):
    rng = np.random.default_rng(seed)
    X = np.tile(rng.normal(size=(60, 2)), (4, 1))
    y = np.tile(X[:60, 0] + rng.normal(size=60) > 0, 4) ^ (rng.random(240) < 0.05)
    spread = GranuleClassifier().fit(da.from_array(X, chunks=(70, 1)), y)
    assert_same_granules(spread, GranuleClassifier().fit(X, y))


def test_a_fixed_grid_keeps_every_column_and_can_be_merged():
    X = pd.DataFrame({"x": [1.0, 1, 1, 1, 2, 3], "town": [None] * 4 + ["Ayr", "Ely"]})
    y, fixed = pd.Series([0, 0, 0, 0, 1, 0]), GranuleClassifier(n=4, ranges={"x": (0, 4)})
    merged = clone(fixed).fit(cut(X[:4], 2), y[:4]).merge(clone(fixed).fit(cut(X[4:], 1), y[4:]))
    assert_same_granules(merged, fixed.fit(X, y))


@pytest.mark.parametrize(
    ("metric", "multiclass"),
    [("euclidean", "merge"), ("standardized", "pairwise"), ("mahalanobis", "merge")],
)
def test_the_sweep_has_the_local_stages(awkward, metric, multiclass):
    X, y, weights = awkward
    X = X[["signal", "wild", "late_level", "size", "id", "constant"]]
    spread, local = (
        it.model_ for it in fit_both(SweepClassifier(metric, multiclass), X, y, weights)
    )
    assert_array_equal(spread.coordinates.stand_ins, local.coordinates.stand_ins)
    assert_array_equal(spread.starts, local.starts)
    assert local.stalled.any()
    assert_allclose(spread.directions, local.directions, rtol=1e-6, atol=1e-9)
    assert_allclose(spread.bounds, local.bounds, rtol=1e-6, atol=1e-9)


def test_medians_are_exact_at_the_ends_of_the_floats():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(-1, 1, 3_000) * 1.7e308, rng.integers(0, 2, 3_000)])
    X[:2] = np.nan
    y = X[:, 1] > 0
    spread = SweepClassifier().fit(da.from_array(X, chunks=(1_000, 2)), y)
    local = SweepClassifier().fit(X, y)
    assert_array_equal(spread.model_.coordinates.stand_ins, local.model_.coordinates.stand_ins)


def test_a_short_table_gives_the_local_combined_model(awkward):
    spread, local = fit_both(FactorGranuleClassifier(pairs=0, factors=0), *awkward)
    assert_array_equal(spread.predict_proba(awkward[0]), local.predict_proba(awkward[0]))


@pytest.mark.parametrize(("classes", "class_weight"), [(2, None), (3, "balanced")])
def test_combined_log_loss_on_partitions_sorted_by_class(classes, class_weight):
    rows, rng = 170_000, np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows + 50_000, 3)), columns=["a", "b", "c"])
    shops = rng.integers(0, 3_000, len(X))
    score = np.sin(2 * X["a"]) + X["b"] * X["c"] + 2 * rng.normal(size=3_000)[shops]
    y = pd.Series(np.digitize(score + rng.logistic(size=len(X)), [0, 3][: classes - 1]))
    X["shop"], weights = pd.Categorical(shops), rng.uniform(1, 9, rows)
    order = np.argsort(y[:rows].to_numpy(), kind="stable")
    lazy = cut(X.iloc[order], *range(10_000, rows, 10_000))

    model = FactorGranuleClassifier(class_weight=class_weight)
    spread, local = (clone(model).fit(it, y[order], weights) for it in (lazy, X.iloc[order]))
    losses = [log_loss(y[rows:], it.predict_proba(X[rows:])) for it in (spread, local)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    assert all(term.rows.sum() == rows for term in spread.model_.terms)


def test_categories_and_dtypes_may_differ_between_partitions():
    pieces = [
        pd.DataFrame({"kind": pd.Categorical([3, 1]), "note": [np.nan] * 2, "flag": [True, False]}),
        pd.DataFrame({"kind": pd.Categorical([2, 3]), "note": ["a", "b"], "flag": [None, True]}),
    ]
    lazy = dd.from_delayed([dask.delayed(it) for it in pieces], pieces[1], verify_meta=False)
    whole = pd.concat(pieces).astype({"kind": "category"})
    spread, local = (GranuleClassifier(n=2).fit(it, [0, 1, 0, 1]) for it in (lazy, whole))
    assert spread.schema_ == local.schema_
    assert_same_granules(spread, local)


def test_rows_keep_their_labels_through_the_users_own_shuffle():
    table = dd.from_pandas(pd.DataFrame({"x": np.arange(400) / 7}), npartitions=8)
    table = table.assign(y=table["x"] > 30, key=table["x"] % 1).shuffle("key")
    with dask.config.set(scheduler="threads"):
        assert SweepClassifier().fit(table[["x"]], table["y"]).score(table[["x"]], table["y"]) == 1


def test_arrays_of_unknown_length(classifier):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    X[:100, 0], y = -1, np.where(X[:, 1] > 0, "up", "down")
    lazy, labels = da.from_array(X, chunks=(100, 2)), da.from_array(y, chunks=100)
    kept, is_kept = (lazy[:, 0] > 0), X[:, 0] > 0
    spread, local = (
        classifier().fit(lazy[kept], labels[kept]),
        classifier().fit(X[is_kept], y[is_kept]),
    )
    assert_array_equal(spread.predict(lazy[kept]).compute(), local.predict(X[is_kept]), strict=True)
    assert spread.predict(lazy).chunks == ((100, 100, 100),)
    assert spread.explain(lazy).compute().index.tolist() == list(range(300))


def test_predictions_are_lazy_and_local(fitted, loans):
    X, y = loans
    X = X.iloc[:, ::-1].assign(extra=1).set_axis([f"row {at}" for at in range(len(X))])
    lazy, weights = cut(X, 0, 3, 150, 150), np.arange(len(X)) // 3
    for name in ("predict", "predict_proba", "decision_function"):
        if method := getattr(fitted, name, None):
            assert_array_equal(method(lazy).compute(), method(X), strict=True)
    pd.testing.assert_frame_equal(
        fitted.explain(lazy).compute(), fitted.explain(X), check_categorical=False
    )
    assert fitted.score(lazy, cut(y, 200), weights) == pytest.approx(fitted.score(X, y, weights))


@pytest.mark.parametrize(
    ("y", "weights", "message"),
    [
        ([0, 1, 0], None, "X has 4 rows but y has 3"),
        (None, None, "y is None"),
        ([1, 1, 1, 1], None, "only one class"),
        ([0, 1, 0, 0], [1, 0, 1, 1], "only one class"),
        ([0, 1, 0, None], None, "from row 2 on: The label of row 1"),
        ([0, 1, "a", "b"], None, "all text or all numbers"),
        ([0, 1, 0, 1], [0, 0, 0, 0], "Every sample weight is zero"),
        ([0, 1, 0, 1], [1, 1, -1, 1], "from row 2 on: The weight of row 0"),
    ],
)
def test_a_refusal_keeps_the_model_and_leaves_no_file(y, weights, message, tmp_path):
    X = pd.DataFrame({"x": [1.0, 2, 3, 4]})
    model = GranuleClassifier(n=2).fit(X, [5, 5, 6, 6])
    with dask.config.set(temporary_directory=tmp_path), pytest.raises(ValueError, match=message):
        model.fit(cut(X, 2), y, weights)
    assert model.predict(X).tolist() == [5, 5, 6, 6]
    assert not list(tmp_path.iterdir())


def test_the_wrong_table_is_refused_at_once(classifier, fitted, loans):
    X, y = loans
    lazy = cut(X, 100)
    with pytest.raises(NotFittedError):
        classifier().predict(lazy)
    with pytest.raises(ValueError, match="X lacks 'income'"):
        fitted.predict(lazy.drop(columns="income"))
    with pytest.raises(ValueError, match="table of rows and columns"):
        classifier().fit(lazy["income"], y)
    with pytest.raises(ValueError, match="no rows"):
        classifier().fit(lazy[lazy["income"] < -1e9], [])
    with pytest.raises(TypeError, match="must be a frame"):
        classifier().fit(dask.delayed(X), y)


@pytest.mark.parametrize("make_lazy", [da.from_array, dd.from_array])
def test_a_method_that_would_gather_the_table_refuses_it(make_lazy):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 3)) + y[:, None]
    lazy, stream = make_lazy(X), GranuleClassifier(n=4).fit(X, y)
    before = stream.predict_proba(X)
    for learn in (stream.partial_fit, stream.forget, IndexMatrix().fit, ImplicitFactors().fit):
        with pytest.raises(TypeError, match="takes no Dask table"):
            learn(lazy, y)
    for transformer in (IndexMatrix(n=4), ImplicitFactors()):
        with pytest.raises(TypeError, match="takes no Dask table"):
            transformer.fit(X, y).transform(lazy)
    assert_array_equal(stream.predict_proba(X), before)


def test_dask_knows_the_size_of_a_shard():
    codes, ones = np.zeros(1000, np.int32), np.ones(1000)
    shard = Dataset(LogLoss(2), {0: np.zeros(1000, np.uint16)}, codes, codes, ones, ones, ones)
    assert sizeof([shard]) >= 26_000


def test_booleans_that_dask_has_made_text(classifier):
    frame = pd.DataFrame(
        {"x": np.arange(60.0) % 2, "y": pd.Series([False, True] * 30, dtype=object)}
    )
    table = dd.from_pandas(frame, npartitions=3)
    model = classifier().fit(table[["x"]], table["y"])
    assert model.classes_.dtype == bool
    assert model.score(table[["x"]], table["y"]) == model.score(frame[["x"]], frame["y"]) == 1
    words = frame["y"].astype(str)
    assert classifier().fit(table[["x"]], words).classes_.tolist() == ["False", "True"]


def test_rows_are_counted_over_all_partitions():
    cells = [*map(str, np.arange(3_000) % 40), *(f"about {it}" for it in range(30))]
    table = dd.from_pandas(pd.DataFrame({"x": cells}), npartitions=4)
    with pytest.raises(ValueError, match="among its numbers"):
        GranuleClassifier().fit(table, np.arange(len(cells)) % 2)
