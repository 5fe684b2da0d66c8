"""What the combined model learns from all the rows of a table that is too long to be its sample."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from sklearn.metrics import log_loss

from factor_granule import FactorGranuleClassifier, load, make_loans


def draw(rows, columns, truth):
    X = (rng := np.random.default_rng(0)).normal(size=(rows, columns))
    return X, rng.logistic(size=rows) < truth(X)


def pairs_of(model):
    return [tuple(it.source for it in term.axes) for term in model.model_.terms if term.axes[1:]]


@pytest.fixture(scope="module")
def two_pairs():
    return draw(300_000, 6, lambda X: X[:, 0] + X[:, 1] * X[:, 2] + 0.15 * X[:, 3] * X[:, 4])


def test_a_long_table_gives_one_model_on_any_number_of_threads():
    X, y = make_loans(60_000, random_state=0)
    one, two = (FactorGranuleClassifier(n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert_array_equal(one.predict_proba(X[:500]), two.predict_proba(X[:500]))
    assert all(term.rows.sum() == 60_000 for term in one.model_.terms)


def test_a_long_table_sorted_by_a_rare_class_is_calibrated():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120_000, 3))
    truth = 1 / (1 + np.exp(6 - 1.5 * X[:, 0]))
    y = rng.random(len(X)) < truth
    order = np.argsort(y)
    found = FactorGranuleClassifier().fit(X[order], y[order]).predict_proba(X)[:, 1]
    assert found.mean() == pytest.approx(y.mean(), rel=0.1)
    assert log_loss(y, found) < 1.02 * log_loss(y, truth)


def test_a_weak_pair_is_found_within_the_limit_on_pairs(two_pairs):
    found = [FactorGranuleClassifier(factors=0, pairs=it).fit(*two_pairs) for it in ("auto", 1, 0)]
    assert list(map(pairs_of, found)) == [[(1, 2), (3, 4)], [(1, 2)], []]


def test_a_named_pair_stays_though_it_is_noise_and_no_other_joins_it(two_pairs):
    assert pairs_of(FactorGranuleClassifier(factors=0, pairs=[(0, 5)]).fit(*two_pairs)) == [(0, 5)]


def test_a_weak_pair_keeps_a_monotone_feature_in_order(two_pairs):
    model = FactorGranuleClassifier(factors=0, monotone={3: 1}).fit(*two_pairs)
    probes = two_pairs[0][:200].repeat(30, axis=0)
    probes[:, 3] = np.tile(np.linspace(-3, 3, 30), 200)
    assert np.diff(model.decision_function(probes).reshape(200, 30)).min() > -1e-6


def test_idle_columns_score_nothing_and_survive_saving(two_pairs, tmp_path):
    X, model = two_pairs[0][:500], FactorGranuleClassifier().fit(*two_pairs)
    reasons = model.explain(X)
    assert not reasons["x5"].any() and model.feature_importances_[5] == 0
    assert_allclose(reasons.sum(axis=1) + model.intercept_, model.decision_function(X))
    model.save(tmp_path / "model.json")
    assert_array_equal(load(tmp_path / "model.json").predict_proba(X), model.predict_proba(X))


def test_a_strong_effect_in_a_few_rows_is_not_noise():
    X, y = draw(300_000, 3, lambda X: X[:, 0] - 2)
    X[:60, 1], y[:60] = np.nan, True
    assert (FactorGranuleClassifier().fit(X, y).explain(X[:60])["x1"] > 1).all()


def test_a_threshold_stays_sharp():
    model = FactorGranuleClassifier().fit(*draw(100_000, 4, lambda X: 2 * (X[:, 0] > 0.5) - 1))
    below, above = model.decision_function([[0.48, 0, 0, 0], [0.52, 0, 0, 0]])
    assert above - below == pytest.approx(2, abs=0.3)


def test_granules_keep_within_n_and_leave_fixed_cuts_alone():
    X, y = draw(60_000, 2, lambda X: 3 * (X > 0.5).sum(axis=1) - 2)
    free, fixed = FactorGranuleClassifier(n=6, cuts={1: [0, 1]}).fit(X, y).model_.terms[:2]
    assert len(free.axes[0].cuts) < 6 and fixed.axes[0].cuts.tolist() == [0, 1]


def test_refined_terms_are_centred_and_say_nothing_of_unknown_gaps(two_pairs):
    X, model = two_pairs[0], FactorGranuleClassifier(factors=0).fit(*two_pairs)
    assert_allclose(model.explain(X).mean(), 0, atol=0.01)
    assert not model.explain(np.full((1, 6), np.nan)).to_numpy().any()


def test_labels_that_are_pure_noise_leave_only_the_priors():
    X, y = draw(60_000, 1, lambda X: -1)
    assert_allclose(FactorGranuleClassifier().fit(X, y).predict_proba(X)[:, 1], y.mean(), atol=0.01)


def test_a_heavy_rare_class_is_not_learnt_by_heart():
    X, y = draw(400_000, 6, lambda X: X[:, 0] + X[:, 1] * X[:, 2] - 7)
    model = FactorGranuleClassifier(class_weight="balanced").fit(X[:100_000], y[:100_000])
    X, y = X[100_000:], y[100_000:]
    weights = np.where(y, 1 / y.mean(), 1 / (1 - y.mean()))
    best = expit(X[:, 0] + X[:, 1] * X[:, 2] - 7 - logit(y.mean()))
    least = log_loss(y, best, sample_weight=weights)
    assert log_loss(y, model.predict_proba(X), sample_weight=weights) < 1.2 * least
