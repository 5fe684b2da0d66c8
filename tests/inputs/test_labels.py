"""Labels come back as they went in, and weights count rows."""

import numpy as np
import pandas as pd
import pytest
from answers import assert_same, assert_sound

X = np.repeat([0.0, 1.0], 30)[:, None]


@pytest.mark.parametrize(
    ("labels", "dtype", "returned"),
    [
        (["no", "yes"], object, str),
        (["10", "9"], "string", str),
        (["b", "a"], "category", str),
        ([True, False], bool, bool),
        ([True, False], "boolean", bool),
        ([True, False], object, bool),
        ([0.0, 1.0], float, float),
        ([70, -3], "int16", int),
        ([70, -3], "Int64", int),
        ([70, -3], "int64[pyarrow]", int),
        ([70, -3], "category", int),
        ([2**62, 2**62 + 1], "int64", int),
    ],
)
def test_labels_keep_their_type(classifier, labels, dtype, returned):
    y = pd.Series(np.repeat(labels, 30).tolist(), dtype=dtype)
    model = classifier().fit(X, y)
    predicted = model.predict([[0], [1]]).tolist()
    assert predicted == labels and {type(label) for label in predicted} == {returned}
    assert model.score(X, y) == 1


@pytest.mark.parametrize("container", [list, np.array, pd.Series])
def test_stray_spaces_make_no_class(classifier, container):
    y = container(["no"] * 29 + [" no"] + ["yes"] * 29 + ["yes "])
    model = classifier().fit(X, y)
    assert model.classes_.tolist() == ["no", "yes"] and model.score(X, y) == 1


def test_score_counts_weights_and_unknown_classes(classifier):
    model = classifier().fit(X, X[:, 0] == 1)
    assert model.score([[0], [1], [1]], [0.0, 1.0, 2.0], [1, 2, 1]) == 0.75


def test_a_class_of_one_row(classifier, loans):
    X, y = loans
    model = classifier().fit(X, ["written off", *y[1:]])
    assert len(model.classes_) == 3
    assert_sound(model, X)


@pytest.mark.parametrize("rows", [2, 3, 7])
def test_very_few_rows(classifier, loans, rows):
    assert_sound(classifier().fit(loans[0][:rows], np.arange(rows) % 3), loans[0])


def test_rows_of_weight_zero_leave_no_trace(classifier, fitted, loans):
    X, y = loans
    extra = X[:20].assign(purpose="yacht", income=1e12)
    weights = np.repeat([0, 1], [20, len(X)])
    model = classifier().fit(pd.concat([extra, X]), ["fraud"] * 20 + list(y), weights)
    assert model.classes_.tolist() == ["paid", "unpaid"]
    assert_same(fitted, X, model, X)


def test_whole_weights_are_repeats(classifier, loans):
    if classifier.__name__ == "FactorGranuleClassifier":
        pytest.skip("The combined model rescales weights to a mean of 1.")
    X, y = loans[0].drop(columns="id"), loans[1]
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), weights)
    assert_same(classifier().fit(X, y, weights), X, classifier().fit(X.iloc[rows], y.iloc[rows]), X)


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1e6, 1e200])
def test_weights_on_any_scale(classifier, scale):
    model = classifier().fit(X, X[:, 0], np.full(len(X), scale))
    assert_sound(model, X)
    assert model.score(X, X[:, 0]) == 1
