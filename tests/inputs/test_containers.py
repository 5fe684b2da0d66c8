"""However a table is stored, its values alone decide the answers."""

from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from answers import assert_same, scores
from numpy.testing import assert_allclose, assert_array_equal

from factor_granule import FactorGranuleClassifier, make_loans
from factor_granule.table.table import read_table
from factor_granule.table.training import read_training

TEXT = ["purpose", "housing"]


def on_text(change):
    return lambda X: X.assign(**{name: change(X[name]) for name in TEXT})


def odd_categories(column):
    return pd.Categorical(column, ["unused", *sorted(column.dropna().unique(), reverse=True)])


def as_polars(X):
    grades = pl.Enum(list(X["grade"].cat.categories))
    return pl.from_pandas(X).with_columns(pl.col("grade").cast(pl.String).cast(grades))


def as_arrow_dtypes(X):
    return pa.table(X).to_pandas(types_mapper=pd.ArrowDtype)


def as_objects(X):
    return X.astype(object).where(X.notna(), None).assign(grade=X["grade"])


FORMS = {
    "object": on_text(lambda column: column.astype(object)),
    "python string": on_text(lambda column: column.astype("string[python]")),
    "arrow string": on_text(lambda column: column.astype("string[pyarrow]")),
    "category": on_text(lambda column: column.astype("category")),
    "odd categories": on_text(odd_categories),
    "stray spaces": on_text(
        lambda column: column.where(column.index % 3 > 0, " " + column + "\xa0")
    ),
    "blank for missing": on_text(lambda column: column.fillna(" ")),
    "floats": lambda X: X.astype({"age": float, "term": float, "id": float}),
    "float32": lambda X: X.astype({"income": "float32", "age": "int8"}),
    "nullable": lambda X: X.convert_dtypes(),
    "arrow dtypes": as_arrow_dtypes,
    "objects and None": as_objects,
    "sparse column": lambda X: X.astype({"income": pd.SparseDtype(float)}),
    "numbers as text": lambda X: X.assign(
        income=X["income"].map("{:.1f}".format).replace("nan", "?")
    ),
    "money as text": lambda X: X.assign(amount=X["amount"].map("${:,.2f}".format)),
    "ISO dates": lambda X: X.assign(applied=X["applied"].astype(str)),
    "named months": lambda X: X.assign(applied=X["applied"].dt.strftime("%d %b %Y")),
    "date objects": lambda X: X.assign(applied=X["applied"].dt.date),
    "another zone": lambda X: X.assign(
        applied=X["applied"].dt.tz_localize("UTC").dt.tz_convert("-05:00")
    ),
    "dates in seconds": lambda X: X.astype({"applied": "datetime64[s]"}),
    "repeated index": lambda X: X.set_axis(X.index[::-1] // 2),
    "polars": as_polars,
    "polars dates": lambda X: as_polars(X).cast({"applied": pl.Date}),
    "polars categories": lambda X: as_polars(X).cast({"purpose": pl.Categorical}),
    "arrow dictionaries": lambda X: as_arrow_dtypes(on_text(odd_categories)(X)),
    "arrow table": pa.table,
    "arrow batch": pa.RecordBatch.from_pandas,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_of_the_table_gives_the_same_model(form, classifier, fitted, loans):
    X, y = loans
    changed = FORMS[form](X)
    assert_same(fitted, X, fitted, changed)
    assert_same(fitted, X[:3], fitted, FORMS[form](X[:3]))
    assert_same(fitted, X, classifier().fit(changed, y), X)


def test_columns_are_matched_by_name(fitted, loans):
    X, y = loans
    assert_same(fitted, X, fitted, X[X.columns[::-1]].assign(outcome=y, note=[[]] * len(X)))
    for container in (pa.table, pa.RecordBatch.from_pandas, as_polars):
        assert_same(fitted, X, fitted, container(X[X.columns[::-1]]))


def test_rows_as_lists_records_and_columns(fitted, loans):
    X, _ = loans
    for rows in (
        X.to_numpy(),
        X.to_numpy().tolist(),
        X.to_dict("records"),
        {name: list(X[name]) for name in X},
    ):
        assert_same(fitted, X, fitted, rows)


def test_rows_that_name_their_cells(fitted, loans):
    X = loans[0][:40]
    turned = X[X.columns[::-1]]
    for rows in (list(turned.itertuples(index=False)), [row for _, row in turned.iterrows()]):
        assert_array_equal(scores(fitted, rows), scores(fitted, X))


def test_long_whole_numbers_stay_apart():
    codes = [10**18 + 1, 10**18 + 2] * 10
    for X, name in (({"c": [*codes, None]}, "c"), ([[it, 0.5] for it in [*codes, 1]], 0)):
        column = read_training(X, np.arange(21) % 2, kinds={name: "levels"}).schema.columns[0]
        assert column.levels[:2] == tuple(map(str, codes[:2]))


def test_one_record(fitted, loans):
    row = loans[0].iloc[[2]]
    assert_same(fitted, row, fitted, row.to_dict("records"))
    assert_same(fitted, row, fitted, row.to_dict("records")[0])


def test_any_array_layout(classifier, loans):
    X, y = loans[0][["age", "income", "amount", "debt"]].to_numpy(), loans[1]
    model = classifier().fit(X, y)
    read_only = X.copy()
    read_only.flags.writeable = False
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    layouts = [read_only, np.asfortranarray(X), np.ascontiguousarray(X), strided, X.astype(">f8")]
    for other in [*layouts, X.astype("float32"), X.tolist(), np.ma.masked_invalid(X)]:
        assert_same(model, X, classifier().fit(other, y), other)


def test_the_input_is_never_changed(classifier, loans):
    X, y = loans
    X = X.assign(purpose=" " + X["purpose"])
    before, labels, weights = X.copy(deep=True), y.copy(), np.arange(len(X)) % 3.0
    classifier().fit(X, y, weights).predict(X)
    pd.testing.assert_frame_equal(X, before)
    pd.testing.assert_series_equal(y, labels)
    assert_array_equal(weights, np.arange(len(X)) % 3)


def test_rows_pair_by_position(classifier, fitted, loans):
    X, y = loans
    weights = pd.Series(1.0, np.zeros(len(X)))
    assert_same(fitted, X, classifier().fit(X, y.set_axis(y.index[::-1]), weights), X)


def test_explanations_keep_the_index(fitted, loans):
    rows = loans[0][:4].set_axis(["b", "a", "a", "c"])
    assert fitted.explain(rows).index.equals(rows.index)


def test_one_row_at_a_time(fitted, loans):
    X = loans[0][:40]
    alone = np.concatenate([scores(fitted, X.iloc[[row]]) for row in range(len(X))])
    assert_allclose(alone, scores(fitted, X), rtol=1e-12, atol=1e-12)


def test_threads_change_nothing(classifier):
    X, y = make_loans(60_000, random_state=1)
    X = X.astype({"purpose": object})
    one, three = (classifier(n_jobs=threads).fit(X, y) for threads in (1, 3))
    assert_array_equal(scores(one, X), scores(three, X))


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]", "category"])
def test_long_text_columns_are_read_as_short_ones(dtype):
    words = np.array(["b", None, "a", " b", "late"], dtype=object)
    picks = np.append(np.arange(5_000) % 4, 4)
    training = read_training(pd.DataFrame({"x": words[picks]}, dtype=dtype), picks % 2)
    assert training.schema.columns[0].levels == ("b", "a", "late")
    assert_array_equal(training.table.column(0), np.array([0, np.nan, 1, 0, 2])[picks])


DAYS = pd.date_range("2024-03-01", periods=2)
LEVELS = {
    "days": pa.array([*DAYS.date, None]),
    "moments": pa.array([*DAYS, None], pa.timestamp("ms", "Asia/Tokyo")),
    "singles": pa.array([1.1, 2.2, None], pa.float32()),
    "long": pa.array([10**18 + 1, 10**18 + 2, None]),
    "booleans": pa.array([True, False, None]),
}
CONTAINERS = [
    pl.from_arrow,
    lambda table: table,
    lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    lambda table: table.to_pylist(),
]


@pytest.mark.parametrize("kind", LEVELS)
def test_levels_are_the_same_in_every_container_and_length(kind):
    table = pa.table({"x": pa.concat_arrays([LEVELS[kind]] * 10)})
    for fitted_on in CONTAINERS:
        schema = read_training(fitted_on(table), [0, 1, 1] * 10, kinds={"x": "levels"}).schema
        for asked_in, rows in product(CONTAINERS, [1, 4, 30]):
            found = read_table(asked_in(table[:rows]), schema).column(0)
            assert_array_equal(found, np.resize([0, 1, np.nan], rows))


PRECISIONS = {
    "double": lambda X: X,
    "single": lambda X: X.astype("float32"),
    "widened": lambda X: X.astype("float32").astype(float),
    "nullable": lambda X: X.astype("Float32"),
    "polars": lambda X: pl.from_pandas(X.astype("float32")),
    "array": lambda X: X.to_numpy("float32"),
}


def tenths():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(0, 15, (600, 2)) / 10, columns=["x", "z"])
    X.loc[::7, "x"] = -99.9
    return X, (X["x"] >= 0.7) ^ (rng.random(600) < 0.1) | (X["x"] < 0)


@pytest.mark.parametrize("fitted_in", PRECISIONS)
def test_a_number_is_what_it_prints_as(classifier, fitted_in):
    X, y = tenths()
    model = classifier().fit(PRECISIONS[fitted_in](X), y)
    for asked_in in PRECISIONS.keys() - ({"widened"} if fitted_in == "double" else set()):
        assert_array_equal(scores(model, PRECISIONS[asked_in](X)), scores(model, X))


@pytest.mark.parametrize("fitted_in", ["double", "single", "widened"])
def test_cuts_and_codes_hold_in_single_precision(fitted_in):
    X, y = tenths()
    model = FactorGranuleClassifier(cuts={"x": [0.7]}, special={"x": [-99.9]}, pairs=0)
    card = model.fit(PRECISIONS[fitted_in](X), y).scorecard().query("term == 'x'")
    assert card["granule"].tolist()[1:] == ["special -99.9", "< 0.7", "≥ 0.7"]
    assert card["rows"].tolist()[1:] == np.histogram(X["x"], [-100, -1, 0.7, 9])[0].tolist()
    assert_array_equal(model.predict(X.astype("float32")), (X["x"] >= 0.7) | (X["x"] < 0))
