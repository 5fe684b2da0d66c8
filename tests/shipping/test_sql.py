"""`to_sql` gives the model's own answers when SQLite, DuckDB and PostgreSQL run it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from factor_granule import (
    FactorGranuleClassifier,
    GranuleClassifier,
    SweepClassifier,
    load,
    make_loans,
)
from factor_granule.combined.axes import Axis, Factor
from factor_granule.combined.terms import AdditiveModel, Term
from factor_granule.granule.ranges import interval_starts
from factor_granule.table.columns import Column, Schema

MODELS = {
    "sweep": lambda: SweepClassifier(),
    "pairwise": lambda: SweepClassifier("mahalanobis", "pairwise"),
    "mean": lambda: GranuleClassifier(n=7),
    "product": lambda: GranuleClassifier(n=10**9, vote="product"),
    "grouped": lambda: GranuleClassifier(n=3, min_count=25),
    "combined": lambda: FactorGranuleClassifier(
        pairs=[("term", "purpose"), ("age", "balance")], special={"balance": [-999]}
    ),
}


def agree(database, model, X, table="rows", types=None):
    database.put(X, table, types)
    scored = database.run(model.to_sql(table, database.dialect))
    assert scored["prediction"].tolist() == model.predict(X).tolist()
    if hasattr(model, "predict_proba"):
        assert_allclose(scored.iloc[:, 1:], model.predict_proba(X), rtol=0, atol=1e-9)
    else:
        assert list(scored) == ["prediction"]
    return scored


def around(values):
    return np.concatenate([values, np.nextafter(values, np.inf), np.nextafter(values, -np.inf)])


@cache
def loan_model(name, classes):
    X, y = make_loans(200, random_state=1)
    return MODELS[name]().fit(X, y if classes == 2 else y + (X["age"] > 40).astype(str))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", MODELS)
def test_training_rows_gaps_and_unseen_values(database, name, classes):
    # Each end of a mixed domain is the projection of a training row.
    X, new = make_loans(200, random_state=1)[0], make_loans(100, random_state=2)[0]
    new = new.astype({"grade": object}).mask(np.random.default_rng(0).random(new.shape) < 0.2)
    new.loc[:9, ["purpose", "grade"]] = "boat"
    new.loc[10:19, "housing"] = " rent\t\xa0"
    new.loc[20:23, "income"], new.loc[22:25, "debt"] = np.inf, -np.inf
    new.loc[30] = None
    agree(database, loan_model(name, classes), X)
    agree(database, loan_model(name, classes), new)


@pytest.mark.parametrize("scale", [1, 1e-12, 1e-305, 1e305])
@pytest.mark.parametrize("min_count", [1, 4])
def test_values_on_the_ends_of_intervals(database, scale, min_count):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=200) * scale})
    model = GranuleClassifier(n=40, min_count=min_count).fit(X, rng.integers(3, size=200))
    grid = model.model_.grid
    ends = grid.cuts[0] if min_count > 1 else interval_starts(grid, 0, np.arange(1, 40))
    agree(database, model, pd.DataFrame({"x": around(ends)}))


def made_up(terms, classes, width, spread=1.0):
    """A combined model of random tables over `width` numbers, with a factor, and pairs."""
    rng, outputs = np.random.default_rng(0), classes if classes > 2 else 1
    sources = [Factor((0, 1), (0.1, -0.3), (0.7, 0.2)), *range(width)]
    fine = [Axis(source, np.unique(rng.normal(size=254).round(5))) for source in sources]
    coarse = [Axis(axis.source, axis.cuts[5::12]) for axis in fine]
    grids = [(axis,) for axis in fine] + [*zip(coarse, coarse[1:], strict=False)]
    shapes = [(grid, [axis.size for axis in grid]) for grid in grids[:terms]]
    tables = [(grid, rng.normal(0, spread, (*shape, outputs))) for grid, shape in shapes]
    model = AdditiveModel(
        rng.normal(size=outputs), tuple(Term(it, s, abs(s[..., 0]), abs(s)) for it, s in tables)
    )
    schema = Schema(tuple(Column(f"x{at}", "number") for at in range(width)), named=True)
    return FactorGranuleClassifier()._adopt(schema, np.arange(classes), model)


@pytest.mark.parametrize(("classes", "spread"), [(2, 1), (2, 900), (130, 900)])
def test_values_on_cuts_and_scores_beyond_the_reach_of_exp(database, classes, spread):
    model = made_up(5, classes, 2, spread)
    factor, first, second = (term.axes[0].cuts[:100] for term in model.model_.terms[:3])
    x0 = np.r_[around(first), around((factor + 0.3 * 0.2) / 0.1), np.inf]
    x1 = np.r_[around(second), np.full(300, np.nan), np.inf]
    agree(database, model, pd.DataFrame({"x0": x0, "x1": x1}))


def test_200_terms_and_26_classes(database):
    model = made_up(200, 26, 110, 0.1)
    assert len(model.model_.terms) == 200
    X = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 110))).add_prefix("x")
    agree(database, model, X)


HOSTILE = [
    "it's",
    'a "b"',
    "'); DROP TABLE x; --",
    "back\\",
    "a\r\nb",
    "%s $1 :x ? %(a)s",
    "=1",
    "日本😀",
]


def test_hostile_names_levels_and_labels(database, classifier):
    rng = np.random.default_rng(0)
    names = [*HOSTILE, "x0", "c0", "total", "prediction", "select", "source"]
    X = pd.DataFrame({name: rng.choice(HOSTILE, 100) for name in names})
    model = classifier().fit(X, X["it's"])
    for table in ["cells", "Features", "scored", 'a"; --.b']:
        agree(database, model, X[:30], table)


DAYS = pd.to_datetime(
    ["1969-12-31 23:59:59.5", "2024-03-01", "2024-03-01 00:00:00.000001"], format="ISO8601"
)
# The values in training, those in the database, and the database's type if it is not the usual.
COLUMNS = {
    "number as text": (["29.85", "0.3", "-4"], [" 29.85 ", "3e-1", "-4.", " ", "?", "N/A", "inf"]),
    "number once text": (["29.85", "0.3", "-4"], [29.85, 0.3, -4, None]),
    "decimal comma": (["29,85", "0,3", "-4"], ["29,85", ",3", "-4", "", None]),
    "narrow floats": (np.float32([0.1, 0.2, 0.3]), np.float32([0.1, 0.2, 0.3]), "real"),
    "doubles stored narrow": ([0.1, 0.7, 16.3], np.float32([0.1, 0.7, 16.3]), "real"),
    "singles stored wide": (np.float32([0.1, 0.7, 16.3]), [0.1, 0.7, 16.3, 1e300, 1e-300, 0]),
    "narrow levels": (pd.Categorical(np.float32([1.1, 2.2])), np.float32([1.1, 2.2]), "float8"),
    "months": (["2024-03", "2024-04"], ["2024-03", "2024-04", "2024-04-01"]),
    "versions": (pd.Categorical(["3.1", "3.10", "3.9"]), ["3.10", "3.90", "3.100", "39e-1"]),
    "booleans": ([True, False], [False, True]),
    "booleans as numbers": ([True, False], [0, 1]),
    "booleans as text": ([True, False], ["TRUE", "false", None]),
    "codes": (["007", "12", "x"], ["007", "7", "12.0", "12.00", "120", "12.", "X", "nan", " "]),
    "codes as numbers": (["007", "12", "x"], [7.0, 12.0, 12.5, None]),
    "numbered levels": (pd.Categorical([1, 2.5, 0.1 + 0.2]), [1.0, 2.5, 0.1 + 0.2, 0.3, None]),
    "long levels": (pd.Categorical([2**60, 2**60 + 1, 5]), [2**60, 2**60 + 1, 2**60 + 2, 5]),
    "boolean levels": (pd.Categorical([True, False]), [False, True]),
    "dates": (DAYS, [*DAYS, None]),
    "zoned dates": (DAYS.tz_localize("UTC"), DAYS.tz_localize("UTC").tz_convert("Asia/Kolkata")),
    "days": (pd.date_range("2024-03-01", periods=3), ["2024-03-01", "2024-03-02"], "date"),
    "dates as text": (
        ["2024-03-01", "2024-03-01 10:00", "2024-03-02"],
        ["2024-03-01", " 2024-03-01T10:00:00Z", "2024-03-01 12:00+02:00", "n/a"],
    ),
    "durations": (pd.to_timedelta([1, 90, 1e5], "s"), pd.to_timedelta([1, 90, 1e5, None], "s")),
}


def one_class_each(values, **options):
    """A model that tells these values apart, and from the floats beside them."""
    X = pd.concat([pd.DataFrame({"x": values})] * 3)
    return GranuleClassifier(n=10**15, **options).fit(X, [*range(len(values))] * 3)


@pytest.mark.parametrize("case", COLUMNS)
def test_every_kind_of_column(database, case):
    trained, stored, *types = COLUMNS[case]
    model = one_class_each(trained)
    if (case, database.dialect) == ("doubles stored narrow", "sqlite"):
        pytest.skip("SQLite has no single precision.")
    if (case, database.dialect) == ("durations", "sqlite"):
        with pytest.raises(ValueError, match="column 'x'.*convert it to seconds"):
            model.to_sql("rows", "sqlite")
    else:
        agree(
            database, model, pd.DataFrame({"x": stored}), types=dict(zip("x", types, strict=False))
        )


def test_rare_levels_that_are_pooled(database, classifier):
    names = [*"ab" * 100, *(f"name {at}" for at in range(300))]
    model = classifier().fit(pd.DataFrame({"x": names}), [0, 1] * 100 + [2] * 300)
    assert model.schema_.features[0].pooled
    agree(database, model, pd.DataFrame({"x": ["a", "b", "name 3", "new", None]}))


def test_nan_is_missing(database):
    for values in ([1.0, 2.0, None], pd.Categorical([1, 2, None])):
        database.put(pd.DataFrame({"x": ["NaN"]}), types={"x": "float8"})
        if database.dialect == "sqlite":
            database.connection.execute("UPDATE rows SET x = 9e999 - 9e999")
        query = one_class_each(values).to_sql("rows", database.dialect)
        assert database.run(query)["prediction"].tolist() == [2]


@pytest.mark.parametrize(
    ("trained", "stored"),
    [(["1", "2"], "two"), (["1", "2"], "$1,200"), (["1,5", "2"], "1.200"), (DAYS, "1/3/2024")],
)
def test_unreadable_text_stops_the_query(database, trained, stored):
    database.put(pd.DataFrame({"x": [stored]}))
    with pytest.raises(Exception, match="Column x must hold"):
        database.run(one_class_each(trained).to_sql("rows", database.dialect))


def test_an_absent_column_stops_the_query(database):
    database.put(pd.DataFrame({"other": ["a"]}))
    with pytest.raises(Exception, match="(?i)column"):
        database.run(one_class_each(["a", "b"]).to_sql("rows", database.dialect))


@pytest.mark.parametrize("labels", [[False, True], [0.0, 1.0], [-7, 2**40], ["a", "A"]])
def test_labels_keys_and_arrays(database, labels):
    model = GranuleClassifier(n=2).fit([[0], [1]], labels)
    X = pd.DataFrame({"x0": [1, 0, 1]})
    agree(database, model, X)
    database.put(X.assign(k0=[9, 3, 5]))
    scored = database.run(model.to_sql("rows", database.dialect, keys=["k0", "x0"]))
    assert list(scored)[:3] == ["k0", "x0", "prediction"] and scored["k0"].tolist() == [9, 3, 5]


def test_a_model_without_features(database, classifier):
    X = pd.DataFrame({"x": [1, 1, 1]})
    agree(database, classifier().fit(X, ["a", "b", "b"]), X)


def test_refusals():
    model, twins = one_class_each([1, 2]), pd.DataFrame({"a": [0, 1], "A": [0, 1]})
    for refused, arguments, complaint in [
        (one_class_each([1, 2], alpha=0.1), ["t", "duckdb"], "alpha > 0"),
        (one_class_each(["13/01/2024", "14/01/2024"]), ["t"], "pd.to_datetime"),
        (one_class_each(["2 Jan 2024", "Feb-2024"]), ["t"], "pd.to_datetime"),
        (one_class_each(["$1,250", "$3.50"]), ["t"], "currency signs"),
        (GranuleClassifier().fit(twins, [0, 1]), ["t"], "'a' and 'A'"),
        (made_up(950, 2, 949), ["t", "postgresql"], "past the limit"),
        (GranuleClassifier(), ["t"], "not fitted"),
        (model, ["t", "oracle"], "dialect must be"),
        (model, [None], "table must be"),
        (model, ["t", "sqlite", "Prediction"], "drop it from keys"),
    ]:
        with pytest.raises(ValueError, match=complaint):
            refused.to_sql(*arguments)


def test_boolean_levels_that_were_stored_as_text(database):
    database.put(pd.DataFrame({"x": ["1", "0", "true", "False"]}))
    query = one_class_each(pd.Categorical([False, True])).to_sql("rows", database.dialect)
    assert database.run(query)["prediction"].tolist() == [1, 0, 1, 0]


def test_a_table_in_a_schema(database):
    database.put(pd.DataFrame({"x": [2, 1]}))
    schema = "pg_temp" if database.dialect == "postgresql" else "temp"
    query = one_class_each([1, 2]).to_sql((schema, "rows"), database.dialect)
    assert database.run(query)["prediction"].tolist() == [1, 0]


def test_a_term_of_three_axes_is_scored_saved_and_shown(database, tmp_path):
    rng = np.random.default_rng(0)
    axes = [Axis(at, np.linspace(-1, 1, 2 + at)) for at in range(3)]

    def term(*own):
        shape = [axis.size for axis in own]
        return Term(own, rng.normal(size=(*shape, 1)), np.ones(shape), np.zeros((*shape, 1)))

    schema = Schema(tuple(Column(f"x{at}", "number") for at in range(3)), named=True)
    sums = AdditiveModel(np.zeros(1), (*map(term, axes), term(*axes)))
    FactorGranuleClassifier()._adopt(schema, np.arange(2), sums).save(tmp_path / "model.json")
    model, X = (
        load(tmp_path / "model.json"),
        pd.DataFrame(rng.normal(size=(200, 3))).add_prefix("x"),
    )
    agree(database, model, X)
    lines = model.scorecard().query("feature_3 == 'x2'")
    assert lines["score"].tolist() == sums.terms[3].scores.ravel().tolist()
    model.report(tmp_path / "report.html")
    assert "x0 &amp; x1 &amp; x2" in (tmp_path / "report.html").read_text("utf-8")
