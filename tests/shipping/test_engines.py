"""A query holds under the types, collations, settings and drivers that databases really have."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from numpy.testing import assert_allclose
from test_sql import HOSTILE, agree, one_class_each

from factor_granule import FactorGranuleClassifier, GranuleClassifier, make_loans


@pytest.mark.parametrize("stored_as", ["real", "float8"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_cut_holds_when_fitted_as_the_driver_reads(database, stored_as, dtype):
    tenths = np.arange(600) % 15 / 10
    database.put(pd.DataFrame({"x": tenths.astype(dtype)}), types={"x": stored_as})
    X = database.run("SELECT x FROM rows")
    model = FactorGranuleClassifier(cuts={"x": [0.7]}).fit(X, tenths >= 0.7)
    scored = database.run(model.to_sql("rows", database.dialect))
    assert scored["prediction"].tolist() == model.predict(X).tolist() == (tenths >= 0.7).tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_single_precision_levels_as_the_driver_reads(database, dtype):
    tenths = np.arange(110) % 11 / 10
    database.put(pd.DataFrame({"x": tenths}), types={"x": "real"})
    X, y = database.run("SELECT x FROM rows").astype(dtype), np.arange(110) % 11
    model = GranuleClassifier(kinds={"x": "levels"}).fit(X, y)
    assert database.run(model.to_sql("rows", database.dialect))["prediction"].tolist() == list(y)


def test_long_decimals_and_domains(database):
    codes = [Decimal(f"{10**18 + it}.00") for it in (1, 2)] * 5
    X, y = pd.DataFrame({"x": codes}), [0, 1] * 5
    model = GranuleClassifier(kinds={"x": "levels"}).fit(X, y)
    stored = X.map(int) if database.dialect == "sqlite" else X
    database.put(stored, types={"x": "numeric(30, 2)"})
    assert database.run(model.to_sql("rows", database.dialect))["prediction"].tolist() == y
    if database.dialect == "postgresql":
        database.connection.execute("CREATE DOMAIN pg_temp.share AS real")
        X = pd.DataFrame({"x": [0.6, 0.7] * 50})
        model = FactorGranuleClassifier(cuts={"x": [0.7]}).fit(X, y * 10)
        agree(database, model, X, types={"x": "pg_temp.share"})


def test_a_collation_that_is_blind_to_case(database):
    if database.dialect == "postgresql":
        database.connection.execute(
            "CREATE COLLATION IF NOT EXISTS pg_temp.nocase "
            "(provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
        )
    collation = "pg_temp.nocase" if database.dialect == "postgresql" else "nocase"
    for values in (
        ["a", "A", "b", "B"],
        ["a", "A", "1"],
        ["1.5", "2"],
        ["2024-03-01", "2024-04-01"],
    ):
        X = pd.DataFrame({"x": values})
        agree(database, one_class_each(values), X, types={"x": f"text COLLATE {collation}"})


def test_a_special_word(database):
    X = pd.DataFrame({"x": ["NOHIT", "1.5", " NOHIT", "?", "80"] * 40})
    model = FactorGranuleClassifier(special={"x": ["NOHIT"]}).fit(X, [1, 0, 1, 0, 0] * 40)
    assert agree(database, model, X)["prediction"].sum() == 80


def test_a_database_that_is_not_utf8_and_writes_the_day_first(legacy_database):
    X, y = make_loans(300)
    X["debt"] = X["debt"].astype(str).mask(X.index < 5, "n/a")
    X["housing"] = X["housing"] + " "
    X["seen"] = X["applied"].dt.tz_localize("UTC") + pd.Timedelta(hours=13)
    agree(legacy_database, FactorGranuleClassifier().fit(X, y), X)


def test_through_sqlalchemy_and_pandas(database):
    X, y = make_loans(200)
    X = X.assign(slot=np.resize([":00", "100%", "007", *HOSTILE], 200)).rename(
        columns={"debt": "debt %"}
    )
    labels = np.where(X["slot"] == ":00", "at 9:00", y + " 5%")
    model = FactorGranuleClassifier().fit(X, labels)
    database.put(X)
    query = model.to_sql("rows", database.dialect)
    assert not sqlalchemy.text(query).compile().params
    if database.dialect == "duckdb":  # SQLAlchemy itself has no dialect for it.
        return
    database.connection.commit()
    url = {"sqlite": "sqlite://", "postgresql": "postgresql+psycopg://"}[database.dialect]
    pool = sqlalchemy.StaticPool(lambda: database.connection)
    with sqlalchemy.create_engine(url, pool=pool).connect() as connection:
        for given in (query, sqlalchemy.text(query)):
            scored = pd.read_sql(given, connection)
            assert scored["prediction"].tolist() == model.predict(X).tolist()
            assert_allclose(scored.iloc[:, 1:], model.predict_proba(X), atol=1e-9)
