"""The scorecard alone gives the model's predictions, and its labels tell the truth."""

import numpy as np
import pandas as pd
import pytest
from by_hand import mixed_table, recompute
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

from factor_granule import FactorGranuleClassifier
from factor_granule.combined.scorecard import show_cut
from factor_granule.table.columns import Column, read_cell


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
    is_scored = model.explain(X).any().groupby("term", sort=False).any()
    listed = is_scored[is_scored | is_scored.index.isin(card["term"])]
    assert card["term"].unique().tolist() == ["intercept", *listed.index]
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
            ends = label.replace("< ", "").split(" to ")
            last = high if "<" in label else high - 1  # Whole numbers name their last one.
            assert [read_cell(column, it) for it in (ends[0], ends[-1])] == [low, last]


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
