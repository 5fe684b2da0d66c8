"""However a table is stored, its values alone decide the answers."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from answers import assert_same, scores
from numpy.testing import assert_allclose, assert_array_equal

from factor_granule import make_loans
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


def test_rows_as_lists_records_and_columns(fitted, loans):
    X, _ = loans
    for rows in (
        X.to_numpy(),
        X.to_numpy().tolist(),
        X.to_dict("records"),
        {name: list(X[name]) for name in X},
    ):
        assert_same(fitted, X, fitted, rows)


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
