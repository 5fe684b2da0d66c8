"""Each kind of column is read as its owner means it."""

import warnings

import numpy as np
import pandas as pd
import pytest
from answers import assert_same, assert_sound, kinds_of, scores
from numpy.testing import assert_allclose, assert_array_equal

from factor_granule import FactorGranuleClassifier, load, make_loans
from factor_granule.table.columns import Column, show_value
from factor_granule.table.table import read_table
from factor_granule.table.training import read_training

NAN, DAY = np.nan, 86_400
HOSTILE = ["it's", '"', "<script>", "$x$", "100%", "a\nb", "=1+1", "名前", "{0}"]


def repeated(values, dtype=None):
    return pd.DataFrame({"x": pd.Series(list(values) * 30, dtype=dtype)})


@pytest.mark.parametrize(
    ("cells", "wanted", "kind", "floats"),
    [
        (["1.5", " ", "?", "N/A", "#REF!"], None, "number", [1.5, NAN, NAN, NAN, NAN]),
        ([1, "2.5", None, pd.NA], None, "number", [1, 2.5, NAN, NAN]),
        (["1,5", "1.200,25"], None, "number", [1.5, 1200.25]),
        (["(40)", "40-", "−4", "12%", "-inf"], None, "number", [-40, -40, -4, 0.12, -np.inf]),
        (["1,234", "5"], "decimal comma", "number", [1.234, 5]),
        (["1,234", "5"], "decimal point", "number", [1234, 5]),
        (["007", "7", "12"], None, "levels", [0, 1, 2]),
        (["007", "12"], "number", "number", [7, 12]),
        (["NA", "SE", "", "None"], None, "levels", [0, 1, NAN, 2]),
        (["2", "4", "5more"], None, "levels", [0, 1, 2]),
        ([True, False, None], None, "number", [1, 0, NAN]),
        ([30, 10, 20], "ordered", "ordered", [2, 0, 1]),
        (["L", "S", "M"], ["S", "M", "L"], "ordered", [2, 0, 1]),
        (["1970-01-02", "", "1970-01-01 00:01"], None, "date", [DAY, NAN, 60]),
        (["13/01/1970", "02/01/1970"], None, "date", [12 * DAY, DAY]),
        (["01/02/1970", "01/03/1970"], "month first", "date", [DAY, 2 * DAY]),
        ([pd.Timestamp("1970-01-02 01:00+01:00"), pd.NaT], None, "date", [DAY, NAN]),
        ([pd.Period("1970-01"), pd.Period("1970-02")], None, "date", [0, 31 * DAY]),
        ([pd.Timedelta(days=1), pd.NaT], None, "duration", [DAY, NAN]),
        (["0:01:30", "2 days"], None, "duration", [90, 2 * DAY]),
        (["Friday, January 2, 1970", "Sat, 03 Jan 1970"], None, "date", [DAY, 2 * DAY]),
        (["02JAN1970", "03/Jan/1970", "13.01.70"], None, "date", [DAY, 2 * DAY, 12 * DAY]),
        ([f"0:{it:02}" for it in range(60)], None, "duration", list(range(0, 3600, 60))),
        (["12:01 AM", "1:00:05 pm"], "duration", "duration", [60, 13 * 3600 + 5]),
        (["1970-01", "1970-02"], None, "date", [0, 31 * DAY]),
        (
            ["Feb-1970", "January 1970", "03/1970", "1970Q2"],
            None,
            "date",
            np.r_[31, 0, 59, 90] * DAY,
        ),
        (["31/12/9999", "2/1/1970 12:30 AM"], None, "date", [253_402_214_400, DAY + 1800]),
        (["0.000000000000000001", "+2", "１２"], None, "number", [1e-18, 2, 12]),
        (["3.1", "3.10", "3.9"], "levels", "levels", [0, 1, 2]),
        (["S", "XL"], ["XS", "S", "M", "XL"], "ordered", [1, 3]),
        (["09:00", "14:30"], None, "levels", [0, 1]),
    ],
)
def test_cells_become_the_right_floats(cells, wanted, kind, floats):
    X = repeated(cells)
    training = read_training(X, np.arange(len(X)) % 2, kinds=wanted and {"x": wanted})
    assert training.schema.columns[0].kind == kind
    assert_array_equal(training.table.column(0)[: len(cells)], floats)
    assert_array_equal(read_table(X[: len(cells)], training.schema).column(0), floats)


def test_a_model_tells_how_it_read_each_column(fitted):
    kinds = kinds_of(fitted)
    expected = {"id": "ignored", "applied": "date", "purpose": "levels", "grade": "ordered"}
    assert kinds == dict.fromkeys(kinds, "number") | expected | {"housing": "levels"}
    assert "id's name" in fitted.columns_.loc["id", "reason"]


def test_a_date_after_the_year_9999_can_be_shown():
    assert show_value(Column("until", "date"), 253_402_300_800.5) == "10000-01-01 00:00:00.500000"


def test_kinds_overrule_the_reading(classifier, loans):
    kinds = {"id": "number", "term": "levels", "age": "ignored"}
    model = classifier(kinds=kinds).fit(*loans)
    assert kinds.items() <= kinds_of(model).items()
    assert_same(model, loans[0], model, loans[0].drop(columns="age"))


def test_a_numeric_category_is_levels_and_codes_may_become_floats(classifier):
    X, y = repeated([1, 2, 3, 4], "category"), ["a", "b", "a", "b"] * 30
    model = classifier().fit(X, y)
    assert kinds_of(model) == {"x": "levels"}
    assert model.predict(pd.DataFrame({"x": [4.0, 3.0, NAN]}))[:2].tolist() == ["b", "a"]
    assert_same(model, X, model, X.astype(float).astype("category"))


def test_an_ordered_category_keeps_its_order(classifier):
    sizes = pd.CategoricalDtype(["S", "M", "L", "XL"], ordered=True)
    X, y = repeated(["L", "S", "XL", "M"], sizes), [1, 0, 1, 0] * 30
    model = classifier().fit(X, y)
    assert model.schema_.columns[0].levels == ("S", "M", "L", "XL")
    assert model.score(X.astype(str), y) == 1


def test_renamed_levels_and_columns_change_nothing(classifier, fitted, loans):
    X, y = loans
    names = dict(zip(X["purpose"].unique(), HOSTILE[::-1], strict=False))
    renamed = X.assign(purpose=X["purpose"].map(names)).set_axis(["id", *HOSTILE, "z"], axis=1)
    assert_same(fitted, X, classifier().fit(renamed, y), renamed)


@pytest.mark.parametrize("values", [[1.0, 2.0, NAN], ["u", "v", None]])
def test_being_missing_can_tell_the_class(classifier, values):
    X, y = repeated(values), ["there", "there", "gone"] * 30
    assert classifier().fit(X, y).score(X, y) == 1


def test_new_gaps_and_new_levels_are_neutral(classifier):
    X, y = repeated(["u", "v"]), [0, 1] * 30
    model = classifier().fit(X, y)
    low, high, unseen, missing = scores(model, pd.DataFrame({"x": ["u", "v", "w", None]}))
    assert_allclose([unseen, missing], [(low + high) / 2] * 2, atol=0.02 * abs(high - low).max())


def test_a_new_gap_in_numbers_is_neutral(classifier):
    model = classifier().fit(repeated([1.0, 3.0]), [0, 1] * 30)
    low, high, missing = scores(model, pd.DataFrame({"x": [1, 3, NAN]}))
    assert_allclose(missing, (low + high) / 2, atol=0.02 * abs(high - low).max())


@pytest.mark.parametrize("origin", [pd.Timestamp("2024-01-01", tz="UTC"), pd.Timedelta(0)])
def test_times_are_ordered(classifier, origin):
    days = np.arange(0, 400, 2)
    X = pd.DataFrame({"x": origin + pd.to_timedelta(days, "D")})
    model = classifier().fit(X, days >= 200)
    assert model.score(X + pd.Timedelta(days=1), days >= 200) > 0.97


def test_ids_free_text_and_constants_change_nothing(classifier, fitted, loans):
    X, y = loans
    rng = np.random.default_rng(0)
    useless = {
        "name": [f"Person {number}" for number in rng.permutation(len(X))],
        "account": rng.integers(10**9, 10**10, len(X)),
        "row_no": np.arange(len(X)),
        "country": "NO",
        "rate": 0.25,
        "empty": NAN,
        "notes": None,
    }
    model = classifier().fit(X.assign(**useless), y)
    assert {kinds_of(model)[name] for name in useless} == {"ignored"}
    assert not model.feature_importances_[-len(useless) :].any()
    assert_same(fitted, X, model, X.assign(**useless))


def test_a_distinct_integer_can_be_a_price(classifier):
    X, _ = make_loans(400)
    price = np.random.default_rng(0).permutation(400) * 1_000
    model = classifier().fit(X[["id", "purpose"]].assign(price=price), price > 150_000)
    assert kinds_of(model) == {"id": "ignored", "purpose": "levels", "price": "number"}


def test_a_table_that_says_nothing_gets_the_commonest_class(classifier):
    model = classifier().fit(repeated([7, 7, 7]), ["a", "b", "b"] * 30)
    for rows in (1, 30):
        assert model.predict(repeated([7])[:rows]).tolist() == ["b"] * rows


RAMP = np.linspace(-1, 1, 1_000)


@pytest.mark.parametrize(
    "values",
    [1 + 1e-12 * RAMP, 1.7e308 * RAMP, 1e-300 * RAMP, np.where(RAMP > 0.98, RAMP, 0)],
    ids=["narrow", "huge", "tiny", "mostly zero"],
)
def test_extreme_numbers(classifier, values):
    X, y = values[:, None], values > values[len(values) // 2]
    model = classifier().fit(X, y)
    assert_sound(model, X)
    assert model.score(X, y) > 0.98 and model.predict(X[[0, -1]]).tolist() == [False, True]


def test_infinities_fall_at_the_ends(classifier):
    finite, ends = RAMP[:, None], np.array([[-np.inf], [np.inf]])
    for X in (finite, np.vstack([finite, ends])):
        model = classifier().fit(X, X[:, 0] > 0)
        assert_sound(model, ends)
        assert model.predict(ends).tolist() == [False, True]


def ages(rows=5_000):
    return np.random.default_rng(0).integers(10, 91, rows).astype(str).astype(object)


STRAYS = ["<1", ">90", "tbd", "ask", "n.k.", "see note"]


@pytest.mark.parametrize(
    ("numbers", "strays"),
    [
        (ages(), STRAYS),
        (ages(), [f"about {it}" for it in range(200)]),
        (np.arange(5_000).astype(str), STRAYS * 400),
        ((np.arange(5_000) % 12).astype(str), ["tbd"]),
        (pd.date_range("2020-01-01", periods=500).astype(str), STRAYS),
    ],
    ids=["six", "many kinds", "many rows", "few numbers", "dates"],
)
def test_nearly_all_numbers_never_become_text(numbers, strays):
    for cells in ([*numbers, *strays], [*strays, *numbers]):
        with pytest.raises(ValueError, match=f"holds '{strays[0]}' among its"):
            read_training(pd.DataFrame({"x": cells}), np.arange(len(cells)) % 2)


@pytest.mark.parametrize(
    "forms", [["USD {}.25"], ["R$ {}.2"], ["{}.2K"], ["{} kg", "{} lb"], ["{}.5"] * 4 + ["see {}"]]
)
def test_varied_amounts_are_not_dropped_as_text(forms):
    cells = [forms[it % len(forms)].format(it) for it in range(600)]
    with pytest.raises(ValueError, match="amounts such as"):
        read_training(pd.DataFrame({"x": cells}), np.arange(600) // 300)


@pytest.mark.parametrize("form", ["%Y %b", "%Y-%b", "%b. %Y"])
def test_months_are_dates(form):
    months = pd.date_range("2000-01-01", periods=30, freq="MS")
    table = read_training(pd.DataFrame({"x": months.strftime(form)}), np.arange(30) % 2).table
    assert table.column(0).tolist() == [it.timestamp() for it in months]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([*ages(), "05"], "number"),
        ([*map(str, range(1, 11))] * 50 + ["05"], "number"),
        ([f"{it:05}" for it in range(9_500, 99_999, 100)] * 3, "levels"),
        ([f"{it:02}" for it in range(1, 13)] * 9, "levels"),
    ],
    ids=["ages", "ratings", "postal codes", "months"],
)
def test_one_leading_zero_is_a_slip_and_many_are_codes(cells, kind):
    training = read_training(pd.DataFrame({"x": cells}), np.arange(len(cells)) % 2)
    assert training.schema.columns[0].kind == kind


@pytest.mark.parametrize("seed", range(3))
def test_a_test_without_power_drops_no_column(seed):
    rng = np.random.default_rng(seed)
    z, stamp = rng.normal(size=200_000), rng.integers(16 * 10**8, 17 * 10**8, 200_000)
    X = pd.DataFrame({"cents": np.exp(13 + 0.8 * z).round(), "stamp": stamp, "other": z**2})
    y = rng.random(len(X)) < 0.001 * np.exp(0.7 * z)
    for table in (X, X.to_numpy()):
        assert len(read_training(table, y).schema.features) == 3


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((it, "ignored") for it in ["id", "row_no", "Unnamed: 0", "CustomerId", "RowNumber"]),
        *((it, "ignored") for it in ["candidate_id", "customerid", "rownames", "idx", "#"]),
        *((it, "number") for it in ["day", "week_no", "paid", "price_index", "rank"]),
    ],
)
@pytest.mark.parametrize("y", [np.arange(400) // 200, np.arange(400) % 2], ids=["sorted", "mixed"])
def test_a_counter_goes_by_its_name(name, kind, y):
    X = pd.DataFrame({name: np.arange(400), "x": np.arange(400) % 7})
    assert read_training(X, y).schema.columns[0].kind == kind
    assert read_training(X, y, kinds={name: "number"}).schema.columns[0].kind == "number"


def test_an_id_that_repeats_in_a_long_table_is_kept():
    shop = np.random.default_rng(0).integers(0, 100_000, 500_000)
    training = read_training(pd.DataFrame({"shop_id": shop, "x": shop % 3}), shop > 50_000)
    assert len(training.schema.features) == 2


@pytest.mark.parametrize("absent", "ADE")
@pytest.mark.parametrize("kinds", [{"grade": list("ABCDE")}, None], ids=["kinds", "category"])
def test_a_declared_level_keeps_its_place(absent, kinds):
    X, y = make_loans(3_000)
    kept, X = X["grade"] != absent, X.astype({"grade": str}) if kinds else X
    model = FactorGranuleClassifier(kinds=kinds, monotone={"grade": 1}).fit(X[kept], y[kept])
    risks = np.array([model.decision_function(X[:50].assign(grade=it)) for it in "ABCDE"])
    assert (np.diff(risks, axis=0) >= 0).all() and (risks[-1] > risks[0]).all()


def test_a_level_is_matched_by_its_spelling_and_then_by_its_number():
    X = repeated(["3.1", "3.10", "3.9", "007", "2e3"])
    schema = read_training(X, np.arange(len(X)) % 2, kinds={"x": "levels"}).schema
    asked = ["3.10", "3.1", 3.1, "3.90", "3.100", "7", 7, "7e0", 2000]
    found = read_table(pd.DataFrame({"x": asked}), schema).column(0)
    assert found.tolist() == [1, 0, 0, 2, -1, 3, 3, -1, 4]


def test_a_batch_of_unseen_levels_gets_a_warning(classifier):
    X, y = repeated(["oslo", "lima"]).assign(z=["u", "u", "v"] * 20), [0, 1] * 30
    model = classifier().fit(X, y)
    with pytest.warns(UserWarning, match="Most values in 'x' are not") as caught:
        model.score(X.assign(x=X["x"].str.upper()), y)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        model.predict(X.assign(x=X["x"].where(X.index > 20, "pune")))
        model.predict(X[:1].assign(x="pune"))


@pytest.mark.parametrize("kinds", [None, {"income": "number"}])
def test_a_special_word_has_a_granule_of_its_own(kinds, tmp_path):
    row = np.arange(900)
    income = np.select(
        [row % 9 == 0, row % 9 == 1, row % 9 == 2], ["NOHIT", "-99", "?"], row.astype(str)
    )
    X, y = pd.DataFrame({"income": income}), row % 9 == 0
    model = FactorGranuleClassifier(kinds=kinds, special={"income": ["NOHIT", -99]}).fit(X, y)
    model.save(tmp_path / "model.json")
    assert model.score(X, y) == load(tmp_path / "model.json").score(X, y) == 1
    lines = model.scorecard().query("kind == 'special'")
    assert lines[["granule", "rows", "levels"]].to_numpy().tolist() == [
        ["special NOHIT", 100, ("NOHIT",)],
        ["special -99", 100, ()],
    ]
    with pytest.raises(ValueError, match="holds 'THIN'"):
        model.predict(pd.DataFrame({"income": ["THIN"]}))
