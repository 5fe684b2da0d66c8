"""Plots, summaries and reports show the model as it is, whatever its names and values."""

import io
from html.parser import HTMLParser

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.datasets import load_digits, load_iris
from sklearn.exceptions import NotFittedError

from factor_granule import FactorGranuleClassifier, GranuleClassifier, SweepClassifier, make_loans

NAME = '</title><script>alert("x")</script>'
MATH = r"_$\frac{$ & $x^$"
LEVELS = ["<img src=//example.invalid/a>", MATH, "line\nbreak", "long " * 40]


class Page(HTMLParser):
    """The tags, the addresses and the text of some HTML."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("href", "src")]
        numbers = [value for name, value in attributes if name in ("d", "style", "x", "y")]
        assert not any("nan" in it or "inf" in it for it in numbers)

    def handle_data(self, data):
        self.text += data + "\n"


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("agg")
    settings = dict(plt.rcParams)
    yield
    plt.close("all")
    assert dict(plt.rcParams) == settings


def texts(ax):
    """All that a figure says, once it has been drawn without an error."""
    ax.figure.savefig(io.BytesIO(), dpi=40)
    return "\n".join(it.get_text() for it in ax.figure.findobj(Text))


def written(model, folder, **options):
    model.report(folder / "report.html", **options)
    return Page((folder / "report.html").read_text("utf-8"))


def hostile_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({NAME: rng.normal(size=400), MATH: rng.choice(LEVELS, 400)})
    signal = X[NAME] * np.where(X[MATH] == MATH, -3, 3) + rng.normal(size=400)
    return X, np.where(signal > 0, "<b>$yes$", r"$\no")


def test_hostile_text_stays_text(classifier, tmp_path):
    X, y = hostile_table()
    model = classifier().fit(X, y)
    page = written(model, tmp_path, title=NAME, facts={NAME: LEVELS[0]}, rows=X[:3])
    summary = Page(model._repr_html_())
    assert not {"script", "img"} & (page.tags | summary.tags) and "b" not in page.tags
    assert all(it.startswith(("#", "data:")) for it in page.addresses)
    for text in (NAME, MATH, "<b>$yes$"):
        assert text in page.text and text in summary.text
    assert r"\$\frac{\$" in texts(model.plot())
    assert "Predicted: " in texts(model.plot(row=X[:1]))
    assert texts(model.plot(0))


AWKWARD = {
    "huge": lambda x: x * 1e307,
    "tiny": lambda x: x * 1e-310,
    "offset": lambda x: 1e15 + np.round(x * 50),
    "infinite": lambda x: np.where(x > 0.9, np.inf, np.where(x < 0.1, np.nan, x)),
    "microseconds": lambda x: pd.Timestamp("2024-01-01") + pd.to_timedelta(x * 900, "us"),
    "hours": lambda x: pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(x * 9, "h"),
    "durations": lambda x: pd.to_timedelta(x * 40 - 9, "D"),
    "bools": lambda x: x > 0.5,
    "many levels": lambda x: [f"level {it}" for it in (x * 70).astype(int)],
    "many ranks": lambda x: pd.Categorical((x * 70).astype(int), ordered=True),
    "constant": np.ones_like,
}


@pytest.mark.parametrize("column", AWKWARD)
def test_awkward_columns_can_be_shown(classifier, column, tmp_path):
    x = np.random.default_rng(0).random(500)
    X = pd.DataFrame({column: AWKWARD[column](x)})
    model = classifier().fit(X, x + np.sin(99 * x) / 4 > 0.5)
    assert column in written(model, tmp_path, rows=X[:1]).text
    assert "What matters most" in Page(model._repr_html_()).text + texts(model.plot())


@pytest.mark.parametrize("load", [load_iris, load_digits])
def test_many_classes_and_arrays(classifier, load, tmp_path):
    X, y = (it[:400] for it in load(return_X_y=True))
    model = classifier().fit(X, y)
    assert f"one of {len(model.classes_)} classes" in written(model, tmp_path).text
    assert "x2" in texts(model.plot(label=2)) + texts(model.plot())
    assert model.plot(row=X[7]).get_title("left") == f"Predicted: {model.predict(X[7:8])[0]}"


def test_a_curve_is_the_score_of_each_value():
    X, y = make_loans(2000)
    model = FactorGranuleClassifier(pairs=[("age", "grade")]).fit(X, y)
    xs, scores = model.plot("age").lines[-1].get_data()
    asked = X[:1].loc[[0] * (len(xs) // 2)].assign(age=(xs[::2] + xs[1::2]) / 2)
    assert_allclose(scores[::2], model.explain(asked)["age"])
    assert_allclose(model.plot("age", label="paid").lines[-1].get_ydata(), -scores)
    assert model.plot(("grade", "age")).get_title("left") == "age & grade"


def test_a_heat_map_has_each_score_beside_its_names():
    X = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (600, 2)), columns=["u", "v"])
    model = FactorGranuleClassifier(pairs=[("u", "v")]).fit(X, X["u"] > X["v"])
    ax = model.plot("u & v")
    for across in ax.get_xticklabels():
        for down in ax.get_yticklabels():
            row = pd.DataFrame({"u": [down.get_text()], "v": [across.get_text()]})
            cell = int(down.get_position()[1]), int(across.get_position()[0])
            assert ax.images[0].get_array()[cell] == model.explain(row)["u & v"][0]


@pytest.mark.parametrize("cls", [FactorGranuleClassifier, SweepClassifier])
def test_a_waterfall_ends_at_the_models_own_sum(cls, loans):
    X, y = loans
    model, row = cls().fit(X, y), X[X["income"].isna()][:1]
    total = model.explain(row)["projection"] if cls is SweepClassifier else None
    expected = model.decision_function(row) if total is None else total
    for given in (row, row.iloc[0], row.iloc[0].to_dict()):
        *parts, whole = (bar.get_width() for bar in model.plot(row=given).patches)
        assert_allclose([[whole], [sum(parts)]], [expected, expected])


def test_plot_draws_where_it_is_told(fitted):
    ax = plt.subplots()[1]
    assert fitted.plot(ax=ax) is ax and len(plt.get_fignums()) == 1


def test_a_feature_of_the_granule_model_has_the_papers_picture(loans):
    assert GranuleClassifier().fit(*loans).plot("age").get_ylabel() == "class frequency"


def test_mistakes_get_a_sentence(fitted, loans, tmp_path):
    with pytest.raises(ValueError, match="The model has no .* 'nope'; it has "):
        fitted.plot("nope")
    with pytest.raises(ValueError, match="'nope' is not a class; use one of 'paid', 'unpaid'"):
        fitted.plot(label="nope")
    with pytest.raises(ValueError, match="one row at a time"):
        fitted.plot(row=loans[0])
    with pytest.raises(OSError, match="Cannot write"):
        fitted.report(tmp_path / "absent" / "report.html")
    assert not plt.get_fignums()


def test_a_refused_report_leaves_the_old_one(fitted, loans, tmp_path):
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(ValueError, match="at most 200 rows"):
        fitted.report(path, rows=loans[0])
    with pytest.raises(NotFittedError):
        type(fitted)().report(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_the_summary_is_for_fitted_models_in_notebooks(fitted):
    assert "paid, unpaid" in fitted._repr_mimebundle_()["text/html"]
    assert "paid, unpaid" not in type(fitted)()._repr_mimebundle_()["text/html"]
    with config_context(display="text"):
        assert fitted._repr_mimebundle_() == {"text/plain": repr(fitted)}


def test_the_columns_of_an_array_are_named_by_number():
    X, y = load_iris(return_X_y=True)
    model = FactorGranuleClassifier(pairs=[(3, 4)]).fit(np.insert(X, 0, 1, axis=1), y)
    assert [model.plot(it).get_title("left") for it in (3, (4, 3))] == ["x3", "x3 & x4"]
