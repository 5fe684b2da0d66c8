"""Bad input gets one sentence that names the cause, and the earlier model stays."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from answers import assert_same

from factor_granule.table.columns import KindError


def with_cell(column, row, value):
    return column.astype(object).where(column.index != row, value)


def with_weight(row, value):
    return np.where(np.arange(400) == row, value, 1.0)


def with_column(cells):
    return lambda X, y: (X.assign(extra=np.resize(cells, len(X))), y)


DAYS = [f"{day}/01/2024" for day in range(13, 32)]
BAD_FITS = {
    "label of row 7": lambda X, y: (X, with_cell(y, 7, None)),
    "label of row 8": lambda X, y: (X, with_cell(y, 8, " ")),
    "label of row 9": lambda X, y: (X, with_cell(y, 9, np.nan).tolist()),
    "continuous": lambda X, y: (X, X["debt"] / 7),
    "all text or all numbers": lambda X, y: (X, with_cell(y, 0, 1)),
    "only one class, 'paid'": lambda X, y: (X, ["paid"] * len(X)),
    "no rows": lambda X, y: (X[:0], y[:0]),
    "400 rows but y has 399": lambda X, y: (X, y[1:]),
    "more than one column named 'age'": lambda X, y: (X.rename(columns={"debt": "age"}), y),
    "'debt' holds 'a lot'": lambda X, y: (X.assign(debt=with_cell(X["debt"], 5, "a lot")), y),
    "'extra': 'decimal comma'": with_column(["1,234", "987"]),
    "'extra': 'month first'": with_column(["01/02/2024", "03/04/2024"]),
    "among its dates": with_column(DAYS + [f"01/{day[:2]}/2024" for day in DAYS]),
    "remove the unit": with_column([f"{number} kg" for number in range(50)]),
    "one currency": with_column(["$1.50", "€2.50"]),
    "weight of row 3": lambda X, y: (X, y, with_weight(3, -1)),
    "weight of row 4": lambda X, y: (X, y, with_weight(4, np.nan)),
    "weight of row 5": lambda X, y: (X, y, with_weight(5, np.inf)),
    "weight is zero": lambda X, y: (X, y, np.zeros(len(X))),
}
BAD_ROWS = {
    "lacks 'income'": lambda X: X.drop(columns="income"),
    "more than one column named 'age'": lambda X: pd.concat([X, X["age"]], axis=1),
    "'debt' is read as numbers but holds 'a lot'": lambda X: X.assign(debt="a lot"),
    "'applied' is read as dates but holds 5": lambda X: X.assign(applied=5),
    "'age' is read as numbers": lambda X: X.assign(age=X["applied"]),
    "year first": lambda X: X.assign(applied="01/02/2024"),
    "expecting 11 features": lambda X: X.to_numpy()[:, 1:],
    "no rows": lambda X: X[:0],
}


@pytest.mark.parametrize("cause", BAD_FITS)
def test_a_bad_fit_is_refused_and_changes_nothing(cause, fitted, loans):
    model = copy.deepcopy(fitted)
    with pytest.raises(ValueError, match=cause) as refusal:
        model.fit(*BAD_FITS[cause](*loans))
    assert "\n" not in str(refusal.value)
    assert_same(fitted, loans[0], model, loans[0])


@pytest.mark.parametrize("rows", [1, 400])
@pytest.mark.parametrize("cause", BAD_ROWS)
def test_bad_rows_are_refused(cause, rows, fitted, loans):
    with pytest.raises(ValueError, match=cause):
        fitted.predict(BAD_ROWS[cause](loans[0][:rows]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kinds": {"incom": "number"}}, "'incom'"),
        ({"kinds": {"income": "money"}}, "'money'"),
        ({"kinds": {"purpose": "number"}}, "'purpose'"),
        ({"kinds": {"purpose": ["car"]}}, "add it to its order"),
        ({"kinds": ["income"]}, "dict by column"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_option_is_refused(classifier, loans, options, cause):
    with pytest.raises(ValueError, match=cause):
        classifier(**options).fit(*loans)


def test_every_parameter_is_checked(classifier, loans):
    for name in sorted(classifier().get_params().keys() - {"random_state"}):
        with pytest.raises(ValueError, match=name):
            classifier(**{name: "nonsense"}).fit(*loans)


def test_a_refusal_survives_the_trip_from_a_worker_process():
    error = KindError("{x}", "is odd;", "levels")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
