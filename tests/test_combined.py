"""The combined model: what it learns, what it promises, and how it is steered."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics import log_loss

from factor_granule import FactorGranuleClassifier, ImplicitFactors, make_loans
from factor_granule.combined import plan
from factor_granule.combined.axes import Axis, Factor
from factor_granule.combined.binning import equal_mass_cuts
from factor_granule.combined.terms import GranuleFinder


@pytest.fixture(scope="module")
def table():
    return make_loans(4000, random_state=1)


def extras(model):
    return model.model_.terms[len(model.schema_.features) :]


def along(model, X, column, values):
    """The decision function of each row as `column` runs through `values`."""
    return np.column_stack([model.decision_function(X.assign(**{column: it})) for it in values])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.floats(), min_size=1, max_size=60), st.integers(2, 12))
def test_cuts_are_few_and_rising_and_the_kernel_obeys_them(values, n):
    values = np.array(values)
    cuts = equal_mass_cuts(values, n)
    assert len(cuts) < n and np.isfinite(cuts).all() and (cuts[1:] > cuts[:-1]).all()
    axis, probes = Axis(0, cuts), np.concatenate([values, cuts])
    assert_array_equal(GranuleFinder([axis])(probes[:, None])[0], axis.granules(probes))


def test_a_value_that_fills_the_column_leaves_granules_for_the_others():
    values = np.append(np.zeros(9900), np.arange(1.0, 101))
    assert len(equal_mass_cuts(values, 20)) >= 15


def test_shuffled_labels_teach_nothing(table):
    (X, y), ratios, kept = table, [], 0
    for seed in range(10):
        labels = np.random.default_rng(seed).permutation(y)
        model = FactorGranuleClassifier().fit(X[:1500], labels[:1500])
        priors = np.full(2500, (labels[:1500] == "unpaid").mean())
        loss = log_loss(labels[1500:], model.predict_proba(X[1500:]))
        ratios.append(loss / log_loss(labels[1500:], priors))
        kept += bool(extras(model))
    assert np.mean(ratios) < 1.01 and kept <= 1


def test_explanations_add_up_for_many_classes():
    X, y = load_digits(n_class=4, return_X_y=True)
    model = FactorGranuleClassifier().fit(X, y)
    totals = model.explain(X).T.groupby(level="class").sum().T + model.intercept_
    assert_allclose(totals, model.decision_function(X), atol=1e-9)


def test_factors_have_at_most_five_features_and_their_formulas_are_exact():
    X, y = make_classification(3000, 12, n_informative=10, n_redundant=0, random_state=0)
    frame = pd.DataFrame(X * np.arange(1, 13), columns=list("abcdefghijkl"))
    stage = ImplicitFactors().set_output(transform="pandas").fit(frame, y)
    assert all(2 <= len(factor.features) <= 5 for factor in stage.model_)
    for name, text in stage.factors_.items():
        by_hand = frame.eval(text.replace("×", "*").replace("−", "-"))
        assert_allclose(stage.transform(frame)[name], by_hand, atol=1e-9)


@pytest.mark.parametrize(("pairs", "factors"), [(0, 0), (1, 0), (0, 1)])
def test_pairs_and_factors_can_be_limited(pairs, factors):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    model = FactorGranuleClassifier(pairs=pairs, factors=factors)
    terms = extras(
        model.fit(X, np.sin(2 * X.sum(axis=1)) + X.sum(axis=1) / 4 + X[:, 0] * X[:, 1] / 2 > 0)
    )
    assert sum(len(term.axes) == 2 for term in terms) == pairs
    assert sum(len(term.axes) == 1 for term in terms) == factors


def test_named_pairs_are_the_only_pairs(table):
    model = FactorGranuleClassifier(pairs=[("housing", "age")], factors=0).fit(*table)
    assert [name for name in model.explain(table[0][:1]) if "&" in name] == ["age & housing"]


@pytest.mark.parametrize("pairs", ["auto", [("age", "income"), ("age", "purpose")]])
@pytest.mark.parametrize("rows", [3000, 55_000])
def test_monotone_holds_for_the_whole_prediction(pairs, rows):
    X, y = make_loans(rows, random_state=2)  # Risk truly falls and then rises with age.
    signs = {"age": 1, "income": -1, "term": 1, "grade": 1}
    model = FactorGranuleClassifier(monotone=signs, pairs=pairs).fit(X, y)
    probes = X[:200].assign(purpose=X["purpose"][:200].mask(np.arange(200) % 7 == 0, "new"))
    ranges = {"age": range(0, 100, 2), "income": range(0, 200_000, 4000), "term": range(0, 80, 6)}
    for column, values in {**ranges, "grade": "ABCDE"}.items():
        steps = signs[column] * np.diff(along(model, probes, column, values))
        assert steps.min() >= 0
        assert steps.max() > 0 or column not in ("income", "grade")  # Those two truly obey.


def test_cuts_are_all_that_a_column_is_known_by(table):
    model = FactorGranuleClassifier(cuts={"amount": [6000, 12_000]}).fit(*table)
    found = along(model, table[0][:100], "amount", [0, 5999, 6000, 11_999, 12_000, 1e9])
    assert_array_equal(found[:, 0::2], found[:, 1::2])
    assert len({*found[0]}) == 3


def test_cuts_take_dates_and_ordered_levels(table):
    model = FactorGranuleClassifier(cuts={"applied": ["2023-01-01"], "grade": ["C"]}).fit(*table)
    grades = along(model, table[0][:5], "grade", "ABCDE")
    assert_array_equal(grades, grades[:, [0, 0, 2, 2, 2]])
    days = along(model, table[0][:5], "applied", ["2021-03-01", "2022-12-31", "2023-01-01"])
    assert (days[:, 0] == days[:, 1]).all() and (days[:, 1] != days[:, 2]).all()


def test_a_special_code_is_no_amount(table):
    X, y = table
    recoded = X.assign(balance=X["balance"].replace(-999, 10**9))
    low = FactorGranuleClassifier(special={"balance": [-999]}).fit(X, y)
    high = FactorGranuleClassifier(special={"balance": [10**9]}).fit(recoded, y)
    assert_array_equal(low.predict_proba(X), high.predict_proba(recoded))
    balance = [column.name for column in low.schema_.features].index("balance")
    sources = [axis.source for term in low.model_.terms for axis in term.axes]
    assert not any(balance in it.features for it in sources if isinstance(it, Factor))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("name", [0, "x0"])
def test_cuts_and_codes_are_met_in_either_precision(name, dtype):
    X = np.repeat([-999.9, 0.6, 0.7], [10, 20, 30]).astype(dtype)[:, None]
    model = FactorGranuleClassifier(cuts={name: [-np.inf, 0.7, np.inf]}, special={name: [-999.9]})
    card = model.fit(X, np.arange(60) % 2).scorecard()
    assert card.loc[card["kind"].isin(["special", "interval"]), "rows"].tolist() == [10, 20, 30]


def test_class_weights_are_row_weights_on_any_scale(table):
    X, y = table
    by_class = FactorGranuleClassifier(class_weight={"unpaid": 4}).fit(X, y)
    by_row = FactorGranuleClassifier().fit(X, y, np.where(y == "unpaid", 4e6, 1e6))
    assert_allclose(by_class.predict_proba(X), by_row.predict_proba(X), atol=1e-6)
    balanced = FactorGranuleClassifier(class_weight="balanced").fit(X, y).predict_proba(X)[:, 1]
    assert balanced[y == "paid"].mean() + balanced[y == "unpaid"].mean() == pytest.approx(1, 0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 1}, "n must be"),
        ({"n": 2.5}, "n must be"),
        ({"pairs": -1}, "pairs must be"),
        ({"pairs": [("age", "age")]}, "two different columns"),
        ({"pairs": [("age", "height")]}, "'height'"),
        ({"factors": "many"}, "factors must be"),
        ({"monotone": {"age": 2}}, "1, -1 or 0"),
        ({"monotone": {"purpose": 1}}, "needs an order"),
        ({"cuts": {"age": [np.nan]}}, "finite values"),
        ({"cuts": {"purpose": ["car"]}}, "has levels"),
        ({"special": {"wage": [0]}}, "'wage'"),
        ({"class_weight": {"late": 2}}, "'late'"),
        ({"class_weight": {"paid": -1}}, "at least 0"),
        ({"random_state": "x"}, "random_state"),
    ],
)
def test_a_bad_option_is_named(loans, options, message):
    with pytest.raises(ValueError, match=message):
        FactorGranuleClassifier(**options).fit(*loans)


def test_a_long_fit_shows_progress_and_an_interrupt_keeps_the_old_model(loans, monkeypatch, capsys):
    model = FactorGranuleClassifier().fit(*loans)
    before = model.predict_proba(loans[0])
    monkeypatch.setattr(plan, "_QUIET_SECONDS", -1)

    def interrupt(counter):
        raise KeyboardInterrupt

    monkeypatch.setattr(plan.tqdm, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*make_loans(500, random_state=3))
    assert "boosting" in capsys.readouterr().err
    assert_array_equal(model.predict_proba(loans[0]), before)
