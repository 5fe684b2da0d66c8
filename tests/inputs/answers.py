"""What it means for a model to give the same answers."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


def scores(model, X):
    """The finest output that a model has."""
    return getattr(model, "predict_proba", getattr(model, "decision_function", None))(X)


def assert_same(model, X, other, other_X):
    assert_array_equal(model.predict(X), other.predict(other_X))
    assert_allclose(scores(model, X), scores(other, other_X), rtol=1e-6, atol=1e-9)


def assert_sound(model, X):
    assert np.isin(model.predict(X), model.classes_).all()
    assert not np.isnan(scores(model, X)).any()
    if hasattr(model, "predict_proba"):
        assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def kinds_of(model):
    return model.columns_["kind"].to_dict()
