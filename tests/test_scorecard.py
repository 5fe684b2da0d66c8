"""The scorecard alone gives the model's predictions, and its labels tell the truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from factor_granule import FactorGranuleClassifier, make_loans
from factor_granule.combined.scorecard import show_cut
from factor_granule.table.columns import Column, read_cell


def plain(column):
    """A column as the scorecard's bounds and levels have it."""
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0)
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    return column.astype(float if column.dtype.kind in "biuf" else object)


def matches(lines, values, side):
    """Whether each row (across) matches each line (down) on one side of a term."""
    value, kind = values[lines["feature" + side].iloc[0]], lines[["kind" + side]].to_numpy()
    if value.dtype == object:
        exact = np.array([value.isin(levels) for levels in lines["levels" + side]])
        other = kind == "unseen"
    else:
        low, high = (lines[[end + side]].to_numpy() for end in ("low", "high"))
        number = value.to_numpy()
        exact = (kind == "special") & (low == number)
        other = (kind == "interval") & (low <= number) & ((number < high) | (high == np.inf))
    known = np.where(exact.any(axis=0), exact, other)
    return np.where(value.isna(), kind == "missing", known)


def recompute(card, X):
    values = {name: plain(X[name]) for name in X}
    for name, parts in zip(card["term"], card["parts"], strict=True):
        if parts and name not in values:
            values[name] = sum(weight * values[it].fillna(gap) for it, weight, gap in parts)
    totals = {}
    for (label, _), lines in card.groupby(["class", "term"], sort=False):
        found = np.ones((len(lines), len(X)), bool)
        for side in ("", "_2"):
            if lines["feature" + side].iloc[0]:
                found &= matches(lines, values, side)
        assert (found.sum(axis=0) == 1).all()
        totals[label] = totals.get(label, 0) + lines["score"].to_numpy() @ found
    return pd.DataFrame(totals)


def mixed_table(classes, rows=3000):
    X, _ = make_loans(rows, random_state=1)
    rng = np.random.default_rng(0)
    X["u"], X["v"] = rng.normal(size=(2, rows))
    X["flag"] = rng.random(rows) < 0.3
    X["wait"] = pd.to_timedelta(rng.integers(0, 900, rows), "h")
    X["town"] = [f"t{it}" for it in rng.zipf(1.6, rows) % 90]
    X["odd"] = rng.choice(["missing", "a, b", "unseen", "<b>"], rows)
    signal = 4 * np.sin(2 * (X["u"] + X["v"])) + X["flag"] + rng.logistic(size=rows) / 2
    X.loc[::17, "u"] = np.nan
    return X, pd.qcut(signal, classes, labels=False) * 10


@pytest.fixture(scope="module", params=[2, 3])
def case(request):
    X, y = mixed_table(request.param)
    pairs = [("balance", "grade"), ("applied", "town"), ("flag", "wait")]
    steered = {"special": {"balance": [-999]}, "cuts": {"grade": ["C"]}, "pairs": pairs}
    return FactorGranuleClassifier(**steered).fit(X, y), X


def test_the_frame_alone_gives_the_decision_function(case):
    model, X = case
    card, asked = model.scorecard(), X[:400].copy()
    assert model.factors_ and (card["feature_2"] != "").any()
    asked.loc[:20, ["town", "purpose"]] = "never seen"
    asked.loc[21:40, ["age", "applied", "wait", "grade", "v"]] = None
    asked.loc[41:42, "income"] = [np.inf, -np.inf]
    cuts = card.loc[(card["term"] == "debt") & np.isfinite(card["low"]), "low"].unique()
    asked.loc[100 : 99 + len(cuts), "debt"] = cuts
    totals = recompute(card, asked)
    assert totals.columns.tolist() == model.classes_[-len(model.intercept_) :].tolist()
    assert_allclose(totals.squeeze(axis=1), model.decision_function(asked), rtol=0, atol=1e-12)


def test_terms_are_those_of_explain_and_count_every_row(case):
    model, X = case
    card = model.scorecard()
    terms = model.explain(X[:1]).columns.get_level_values("term").unique()
    assert card["term"].unique().tolist() == ["intercept", *terms]
    assert (card.groupby(["class", "term"])["rows"].sum() == len(X)).all()
    assert np.isfinite(card[["score", "spread"]]).all(axis=None)


def test_labels_are_in_the_users_terms(case):
    card = case[0].scorecard()
    labels = card[card["class"] == card["class"][0]].groupby("term")["granule"].agg(list)
    assert labels["flag"] == ["missing", "False", "True"]
    assert labels["grade"] == ["missing", "A, B", "C, D, E", "unseen"]
    assert labels["balance"][:2] == ["missing", "special -999"]
    assert set(labels["odd"]) == {"missing", "unseen", "'missing'", "'unseen'", "'a, b'", "<b>"}
    assert labels["applied"][1].startswith("< 202") and "days" in labels["wait"][-1]
    assert "A gap counts as" in card.loc[card["term"] == "factor 1", "formula"].iloc[0]


def test_printed_bounds_are_the_true_cuts(case):
    model, card = case[0], case[0].scorecard()
    for column in model.schema_.features:
        lines = card[(card["term"] == column.name) & np.isfinite(card["high"] - card["low"])]
        for label, low, high in lines.loc[
            lines["kind"] == "interval", ["granule", "low", "high"]
        ].values:
            assert [read_cell(column, it) for it in label.split(" to < ")] == [low, high]


def test_a_cut_between_microseconds_is_printed_as_the_later():
    assert show_cut(Column("wait", "duration"), 1.0000004) == "0:00:01.000001"


def test_a_pool_of_rare_levels_takes_the_unseen():
    rng = np.random.default_rng(0)
    names = np.where(rng.random(6000) < 0.3, "common", [f"rare {it}" for it in range(6000)])
    X = pd.DataFrame({"name": names.astype(object)})
    model = FactorGranuleClassifier().fit(X, (names == "common") ^ (rng.random(6000) < 0.2))
    assert model.schema_.features[0].pooled
    asked = pd.DataFrame({"name": ["common", names[1], "new", None]})
    assert_allclose(recompute(model.scorecard(), asked)[True], model.decision_function(asked))


def test_a_model_without_terms_has_its_intercept():
    with pytest.raises(NotFittedError):
        FactorGranuleClassifier().scorecard()
    card = FactorGranuleClassifier().fit(np.ones((4, 1)), [0, 1, 1, 1]).scorecard()
    assert card["term"].tolist() == ["intercept"]
    assert_allclose(card["score"], np.log(3))
