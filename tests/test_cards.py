"""A card keeps to its budget and to the user's rules, and is an ordinary model."""

import json
import sqlite3

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from by_hand import mixed_table, recompute
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

from factor_granule import FactorGranuleClassifier, load, make_loans
from factor_granule.classifiers.main_job import main


def fit(X, y, lines=30, **options):
    return FactorGranuleClassifier(max_lines=lines, **options).fit(X, y)


def lines_of(model):
    """A card's lines for one output, without the intercept."""
    card = model.scorecard()
    return card[card["class"] == card["class"][0]][1:]


def size(model):
    lines = lines_of(model)
    return len(lines) + sum(map(len, set(lines["parts"])))


@pytest.fixture(scope="module", params=[2, 3])
def case(request):
    X, y = mixed_table(request.param)
    y = y.where(~(X["balance"].between(-998, 1000) & (X["age"] < 35)), 0)
    asked = X[:600].copy()
    asked.loc[:20, ["town", "purpose"]] = "never seen"
    asked.loc[21:40, ["age", "applied", "wait", "grade", "v"]] = None
    return fit(X, y, special={"balance": [-999]}), X, asked


def test_the_frame_alone_scores_a_row(case):
    model, _, asked = case
    card = model.scorecard()
    assert (card["feature_2"] != "").any() and "feature_3" in card
    assert card["granule"].str.contains("(not -999)", regex=False).any()
    totals = recompute(card, asked, is_card=True).squeeze(axis=1)
    assert_allclose(totals, model.decision_function(asked), rtol=0, atol=1e-12)
    assert_array_equal(card["score"], card["score"].round(2))


def test_a_factor_brings_its_formula_and_counts_its_features():
    X, y = make_loans(6000, random_state=0)
    model = fit(X, y, 16)
    assert model.factors_ and len(lines_of(model)) + 2 <= size(model) <= 16
    totals = recompute(model.scorecard(), X, is_card=True).squeeze(axis=1)
    assert_allclose(totals, model.decision_function(X), rtol=0, atol=1e-12)


def test_rows_are_counted_and_never_a_handful(case):
    model, X, _ = case
    lines = lines_of(model)
    assert lines["rows"].min() >= 10 and (lines["spread"] > 0).all()
    counted = recompute(lines.assign(score=1.0), X, is_card=True)
    assert counted.sum(axis=None) == lines["rows"].sum()


def test_a_file_and_a_query_give_the_same_card(case, tmp_path):
    model, _, asked = case
    model.save(tmp_path / "card.json")
    again = load(tmp_path / "card.json")
    pd.testing.assert_frame_equal(again.scorecard(), model.scorecard())
    assert again.held_out_loss_.equals(model.held_out_loss_) and again.max_lines == 30
    assert_array_equal(again.predict_proba(asked), model.predict_proba(asked))

    X, y = make_loans(3000, random_state=0)
    y = y if len(model.classes_) == 2 else y + (X["age"] > 50).astype(str)
    model, database = fit(X, y), sqlite3.connect(":memory:")
    X.to_sql("loans", database)
    scored = pd.read_sql(model.to_sql("loans"), database)
    database.close()
    assert_allclose(scored.iloc[:, 1:], model.predict_proba(X), rtol=0, atol=1e-12)


def test_every_column_explains_and_plots(case, tmp_path):
    model, _, asked = case
    parts = model.explain(asked)
    terms = parts.columns.get_level_values("term").unique()
    assert {it.name for it in model.schema_.features} <= set(terms)
    totals = parts.sum(axis=1) if parts.columns.nlevels == 1 else parts.T.groupby("class").sum().T
    assert_allclose(totals + model.intercept_.squeeze(), model.decision_function(asked), atol=1e-12)
    assert [model.plot(it).figure.clear() for it in ("odd", terms[-1], "held-out loss")]
    model.report(tmp_path / "card.html", rows=asked[:1])
    for page in ((tmp_path / "card.html").read_text("utf-8"), model._repr_html_()):
        assert all(f">{rows:,}<" in page for rows in lines_of(model)["rows"])


def test_a_users_text_stays_text():
    X = pd.DataFrame({"<i>": ["<b>x", "y", "z"] * 100})
    page = fit(X, X["<i>"] == "<b>x")._repr_html_()
    assert "&lt;i&gt; is " in page and "<i>" not in page and "<b>x" not in page


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 15])
def test_the_budget_holds(budget):
    X, y = mixed_table(2, 1500)
    model = fit(X, y, budget)
    assert 0 < size(model) <= budget
    assert model.held_out_loss_.index.tolist() == list(range(budget + 1))


@pytest.mark.parametrize("wrong", [0, -1, 2.5, True, "many", 1001])
def test_a_wrong_budget_is_refused(wrong):
    with pytest.raises(ValueError, match="max_lines must be"):
        fit(*make_loans(100), wrong)


def test_a_rule_of_three_conditions_is_found_and_little_else():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"tenure": rng.integers(0, 24, 6000), "fee": rng.uniform(0, 100, 6000)})
    X["contract"] = rng.choice(["monthly", "yearly", "none"], 6000)
    X["noise"] = rng.normal(size=6000)
    y = rng.logistic(size=6000) < 4 * X.eval("tenure < 12 & fee >= 40 & contract == 'monthly'") - 2
    model = fit(X, y, 40)
    lines = lines_of(model)
    assert lines.nlargest(1, "score")["granule"].item() == "< 12 & ≥ 40 & monthly"
    assert size(model) < 10


@pytest.mark.parametrize("rows", [150, 1000, 5000])
@pytest.mark.parametrize("classes", [2, 4])
def test_shuffled_labels_give_no_line(rows, classes):
    X, _ = make_loans(rows, random_state=0)
    for seed in range(1, 4):
        model = fit(X, np.random.default_rng(seed).integers(classes, size=rows))
        assert size(model) == 0 and not model.factors_ and "every row" in model._repr_html_()


@pytest.mark.parametrize("signs", [{"income": -1, "age": -1}, {"income": 1, "debt": 1, "age": 1}])
def test_monotone_holds_for_the_whole_prediction(signs):
    X, y = make_loans(5000, random_state=0)
    model = fit(X, y, 40, monotone=signs)
    for name, sign in signs.items():
        steps = np.nanquantile(X[name], np.linspace(0, 1, 30))
        scores = [model.decision_function(X[:300].assign(**{name: it})) for it in steps]
        assert (sign * np.diff(scores, axis=0) >= -1e-12).all()
    assert model.explain(X).filter(regex="|".join(signs)).any(axis=None)


def test_cuts_pairs_and_factors_are_obeyed():
    X, y = make_loans(5000, random_state=0)
    plain = lines_of(fit(X, y, pairs=0, factors=0, cuts={"age": [27.5, 61]}))
    assert (plain["feature_2"] == "").all() and (plain["formula"] == "").all()
    bounds = plain.loc[plain["feature"] == "age", ["low", "high"]].to_numpy()
    assert set(bounds[np.isfinite(bounds)]) == {27.5, 61}

    def joined(pairs):
        lines = lines_of(fit(X, y, pairs=pairs))
        return {it.partition(" (")[0] for it in lines.loc[lines["feature_2"] != "", "term"]}

    assert joined([("purpose", "term")]) == {"term & purpose"} and len(joined(1)) == 1


def test_weights_count_as_copies_and_rare_levels_get_no_line():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.integers(0, 5, 3000), "b": rng.choice([*"xyz"], 3000)})
    X.loc[:5, "b"] = "rare"
    y = (rng.logistic(size=3000) < X["a"] - 2 + (X["b"] == "x")) | (X["b"] == "rare")
    counted = X.assign(y=y).value_counts().reset_index()
    weighted = FactorGranuleClassifier(max_lines=10)
    weighted.fit(counted[["a", "b"]], counted["y"], counted["count"])
    assert_allclose(weighted.predict_proba(X), fit(X, y, 10).predict_proba(X), atol=1e-9)
    assert "rare" not in weighted._repr_html_()


def test_groups_keep_a_card_from_learning_customers_by_heart():
    rng = np.random.default_rng(0)
    customers = np.arange(150).repeat(20)
    X = np.column_stack([rng.normal(size=(150, 4))[customers], rng.normal(size=(3000, 8))])
    y = (rng.random(150) < 0.5)[customers]
    assert size(FactorGranuleClassifier(max_lines=30).fit(X, y, groups=customers)) == 0


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_long_table_with_a_rare_class(on_dask):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80_000, 3)), columns=[*"abc"])
    y = rng.logistic(size=len(X)) < 2 * (X["a"] > 0) + X["b"] - 6
    model = fit(dd.from_pandas(X, npartitions=3) if on_dask else X, y, 12)
    shares = model.predict_proba(X)[:, 1]
    assert shares.mean() == pytest.approx(y.mean(), rel=0.05)
    assert model.held_out_loss_[size(model)] == pytest.approx(log_loss(y, shares), rel=0.1)
    assert model.scorecard()["rows"][0] == len(X)


@pytest.mark.parametrize("rows", [2, 5, 30])
def test_a_tiny_table_gives_an_empty_or_sound_card(rows):
    model = fit(np.arange(rows)[:, None] ** 1.5, np.arange(rows) >= rows / 2)
    assert bool(size(model)) == (rows == 30) and np.isfinite(model.held_out_loss_).all()


def test_the_command_line_prints_and_saves_a_card(tmp_path, capsys):
    X, y = make_loans(1500, random_state=0)
    X.join(y).to_csv(file := tmp_path / "loans.csv", index=False)
    saved = tmp_path / "card.json"
    assert main([str(file), "--folds", "2", "--max-lines", "6", "--save", str(saved)]) == 0
    printed = capsys.readouterr().out
    assert json.loads(saved.read_text("utf-8"))["parameters"]["max_lines"] == 6
    assert all(f"{it:.2f}".lstrip("-") in printed for it in load(saved).scorecard()["score"])
    assert main([str(file), "--max-lines", "0"]) == 1 and "--max-lines" in capsys.readouterr().err


@pytest.mark.filterwarnings("error")
def test_an_unused_column_of_mostly_gaps_does_not_seem_misspelt():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"size": rng.normal(size=900), "note": ["a", "b", *[None] * 8] * 90})
    model = fit(X, X["size"] > 0, 2)
    assert not model.explain(X)["note"].any()
