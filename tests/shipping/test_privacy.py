"""What a report, a saved file and a query may hold of the training rows."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from factor_granule import FactorGranuleClassifier, GranuleClassifier, load, make_loans


def with_addresses(copies=1):
    X, y = make_loans(600)
    X = X.drop(columns="id").assign(mail=[f"u{row // 3}@example.com" for row in range(600)])
    X["purpose"] = X["purpose"].astype(object).mask(X.index < 3, "a rare purpose")
    return pd.concat([X] * copies, ignore_index=True), pd.concat([y] * copies)


def report(model, folder, **options):
    model.report(folder / "report.html", **options)
    return (folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("way", ["plain", "copies", "weights", "dask"])
def test_a_report_names_no_rare_level(classifier, way, tmp_path):
    X, y = with_addresses(4 if way in ("copies", "dask") else 1)
    table = dd.from_pandas(X, npartitions=3) if way == "dask" else X
    classifier().fit(table, y, 12 if way == "weights" else None).save(tmp_path / "model.json")
    page = report(model := load(tmp_path / "model.json"), tmp_path)
    assert "@example" not in page and "a rare purpose" not in page and "family" in page
    if classifier is GranuleClassifier:
        assert "a rare purpose" in report(model, tmp_path, rows=X[:1])


def test_declared_levels_and_crowded_tables_are_named(classifier, tmp_path):
    rows = [(deck, sex) for deck in ("upper", "lower", "crew") for sex in "fm"] * 30
    X = pd.DataFrame(rows, columns=["deck", "sex"])
    assert "crew" in report(classifier().fit(X, X["deck"] == "crew"), tmp_path)
    X = pd.DataFrame({"size": ["tiny"] * 4 + ["huge"] * 4})
    model = GranuleClassifier(kinds={"size": ["tiny", "huge"]}).fit(X, X["size"] == "tiny")
    assert "<td>tiny</td>" in report(model, tmp_path)


def test_copies_do_not_name_an_address_in_a_narrow_table(classifier, tmp_path):
    X = pd.DataFrame({"mail": [f"u{it}@example.com" for it in range(100)], "sex": ["m", "f"] * 50})
    model = classifier().fit(pd.concat([X] * 12), [0, 1] * 600)
    assert "@example" not in report(model, tmp_path)


def test_a_chunk_that_comes_again_names_no_address(tmp_path):
    stream = GranuleClassifier(n=4)
    for _ in range(4):
        stream.partial_fit(*with_addresses())
    assert "@example" not in report(stream, tmp_path)


def test_streams_keep_count_of_rare_levels(tmp_path):
    X, y = with_addresses()
    X = X[["mail", "purpose", "housing"]]
    stream, parts = GranuleClassifier(n=4, ranges={}), []
    for start in range(0, 600, 6):
        stream.partial_fit(X[start : start + 6], y[start : start + 6])
    for part in (slice(300), slice(300, None)):
        parts.append(GranuleClassifier(n=4, ranges={}).fit(X[part], y[part]))
    for model in (stream, parts[0].merge(parts[1])):
        page = report(model, tmp_path)
        assert "@example" not in page and "a rare purpose" not in page and "<td>car</td>" in page
        gone = np.flatnonzero(X["purpose"] == "car")[3:]
        assert "<td>car</td>" not in report(model.forget(X.iloc[gone], y.iloc[gone]), tmp_path)


def test_the_combined_model_keeps_no_level_that_it_does_not_score(tmp_path):
    X, y = with_addresses()
    model = FactorGranuleClassifier().fit(X, y)
    model.save(tmp_path / "model.json")
    texts = [(tmp_path / "model.json").read_text(), model.to_sql("t"), model.scorecard().to_csv()]
    assert not any("@example" in text for text in texts)


@pytest.mark.parametrize("alpha", [0, 0.5])
@pytest.mark.parametrize("value", [987654.321, -987654.321])
def test_forgetting_leaves_no_end_of_a_range(alpha, value, tmp_path):
    X = pd.DataFrame({"x": [value, *np.arange(99) % 10], "flag": [0, 1] * 50})
    y, path = np.arange(100) % 3, tmp_path / "model.json"
    GranuleClassifier(n=5, alpha=alpha).fit(X, y).save(path)
    model = load(path).forget(X[1:30], y[1:30])  # Other rows hold the ends that these do.
    with pytest.raises(ValueError, match="value of 'x'.*give ranges"):
        model.forget(X[:1], y[:1])
    assert model.model_.granules.totals.sum() == 71
    GranuleClassifier(n=5, ranges={"x": (0, 9)}).fit(X, y).forget(X[:1], y[:1]).save(path)
    assert "987654" not in path.read_text()


def test_forgetting_leaves_no_level(tmp_path):
    names = [f"n{row // 2}@" for row in range(100)] + [f"once {row}" for row in range(200)]
    X, y = pd.DataFrame({"x": names}), np.arange(300) // 2 % 2
    model = GranuleClassifier().fit(X, y)
    assert model.schema_.columns[0].pooled and "n0@" in model.schema_.columns[0].levels
    expected = model.predict(X[2:])
    assert "n0@" not in model.forget(X[:2], y[:2]).schema_.columns[0].levels
    assert (model.predict(X[2:100]) == expected[:98]).all()
    with pytest.raises(ValueError, match="last with a level of 'x'"):
        GranuleClassifier(min_count=5).fit(X, y).forget(X[:2], y[:2])


def test_grouped_levels_are_forgotten_row_by_row(tmp_path):
    X = pd.DataFrame({"x": ["a"] * 15 + ["b"] * 3 + ["c"] * 30, "z": np.arange(48.0)})
    X["x"], y = X["x"] + " level", np.arange(48) % 2
    model = GranuleClassifier(n=5, min_count=2, ranges={"z": (-1, 50)}).fit(X, y)
    assert "a level" in report(model, tmp_path)
    assert "a level" not in report(model.forget(X[:13], y[:13]), tmp_path)
    model.forget(X[15:16], y[15:16]).forget(X[16:17], y[16:17])
    with pytest.raises(ValueError, match="last with a level of 'x'"):
        model.forget(X[17:18], y[17:18])


def test_only_a_range_that_the_fit_was_given_frees_an_end():
    X, y = pd.DataFrame({"z": np.arange(20.0), "flag": np.arange(20) == 5}), np.arange(20) % 2
    model = GranuleClassifier(n=4).fit(X, y).forget(X[5:6], y[5:6])  # True is nobody's value.
    with pytest.raises(ValueError, match="greatest value of 'z'"):
        model.set_params(ranges={"z": (-9, 99)}).forget(X[19:], y[19:])


def test_a_version_1_file_forgets_ordinary_rows(tmp_path):
    X, y = make_loans(400)
    X = X[["purpose", "housing"]].assign(children=np.arange(400) % 4)
    GranuleClassifier(n=4, min_count=5, alpha=0.1).fit(X, y).save(path := tmp_path / "model.json")
    text = re.sub(r'"(support|holders)":\s*\[[^]]*\]', r'"no \1": 0', path.read_text())
    path.write_text(text)
    model = load(path).forget(X[:4], y[:4])
    assert model.model_.granules.totals.sum() == 396 and "car" in report(model, tmp_path)
