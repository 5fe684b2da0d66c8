"""The classifiers keep scikit-learn's contract, and work inside its tools."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.inspection import PartialDependenceDisplay, permutation_importance
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from factor_granule import (
    FactorGranuleClassifier,
    GranuleClassifier,
    ImplicitFactors,
    SweepClassifier,
    make_loans,
)


@pytest.fixture(scope="module")
def by_age():
    """Mixed columns, and a label that only `age` tells."""
    X = make_loans(400)[0][["age", "term", "purpose", "housing", "grade"]].astype({"age": float})
    return X, np.where(X["age"] > 40, "older", "younger")


@parametrize_with_checks(
    [SweepClassifier(), GranuleClassifier(), FactorGranuleClassifier(), ImplicitFactors()],
)
def test_contract(estimator, check):
    check(estimator)


def test_pipeline(classifier, fitted, loans):
    X, y = loans
    keep = make_column_transformer(("passthrough", list(X)), verbose_feature_names_out=False)
    pipeline = make_pipeline(keep.set_output(transform="pandas"), classifier()).fit(X, y)
    assert_array_equal(pipeline.predict(X), fitted.predict(X))


def test_grid_search_in_two_processes(classifier, by_age):
    grid = {"kinds": [{"age": "ignored"}, None]}
    search = GridSearchCV(classifier(), grid, cv=2, n_jobs=2, error_score="raise").fit(*by_age)
    assert search.best_params_ == {"kinds": None} and search.best_score_ > 0.9


def test_calibration(classifier, by_age):
    assert CalibratedClassifierCV(classifier(), cv=2).fit(*by_age).score(*by_age) > 0.9


def test_permutation_importance(classifier, by_age):
    found = permutation_importance(classifier().fit(*by_age), *by_age, n_repeats=2, random_state=0)
    assert found.importances_mean.argmax() == 0


def test_partial_dependence(classifier, by_age):
    display = PartialDependenceDisplay.from_estimator(
        classifier().fit(*by_age),
        by_age[0],
        ["age", "purpose"],
        categorical_features=["purpose"],
        grid_resolution=5,
        ax=Figure().subplots(1, 2),
    )
    younger = display.pd_results[0]["average"][0]
    assert younger[0] > younger[-1]
