"""`save` and `load` lose nothing, and a bad file or a failed write does no harm."""

import copy
import json
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from factor_granule import FactorGranuleClassifier, GranuleClassifier, SweepClassifier, load
from factor_granule.classifiers.main_job import main

# Written once, by the release that defined version 1. Never write them again.
VERSION_1 = Path(__file__).parent / "version_1"
SAVED = {
    "sweep": SweepClassifier,
    "granule": GranuleClassifier,
    "granule_noise": GranuleClassifier,
    "combined": FactorGranuleClassifier,
}


def strict_json(path):
    return json.loads(path.read_text("utf-8"), parse_constant=pytest.fail)


def scores(model, X):
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    model.save(path)
    strict_json(path)
    return load(path)


@pytest.mark.parametrize("name", SAVED)
def test_version_1_files_predict_as_they_did(name):
    model, rows = load(VERSION_1 / f"{name}.json"), strict_json(VERSION_1 / "rows.json")
    expected = strict_json(VERSION_1 / "predictions.json")[name]
    assert type(model) is SAVED[name]
    assert model.predict(rows).tolist() == expected["predictions"]
    assert_allclose(scores(model, rows), expected["scores"], rtol=1e-12)  # exp differs by system.


def test_a_loaded_model_is_the_same_to_the_bit(fitted, loans, path):
    X, loaded = loans[0], reloaded(fitted, path)
    assert type(loaded) is type(fitted) and loaded.get_params() == fitted.get_params()
    assert scores(loaded, X).tobytes() == scores(fitted, X).tobytes()
    assert loaded.explain(X).equals(fitted.explain(X)) and loaded.columns_.equals(fitted.columns_)
    assert_array_equal(loaded.feature_importances_, fitted.feature_importances_)
    first = path.read_bytes()
    loaded.save(path)
    assert path.read_bytes() == first and b"100001" not in first


LABELS = [
    [True, False],
    [0.0, 1.0],
    np.float32([0, 1]),
    np.int8([-3, 9]),
    np.uint64([1, 2**63 + 1]),
]


@pytest.mark.parametrize(
    "labels", [*LABELS, np.array(["1", "日本\n"], "U9"), pd.Series(["1", "2"])]
)
def test_labels_keep_their_type(classifier, labels, path):
    X = np.arange(20.0)[:, None] / 3
    model = classifier().fit(X, np.repeat(labels, 10))
    assert_array_equal(reloaded(model, path).predict(X), model.predict(X), strict=True)


@pytest.mark.parametrize("values", [[1, 1, 1, 1], [-1e308, 5e-324, 1e308, np.inf], [0, 1, 1, 0]])
def test_extreme_and_useless_columns(classifier, values, path):
    X = np.array(values * 5, float)[:, None]
    model = classifier().fit(X, [0, 0, 1, 1] * 5)
    assert_array_equal(scores(reloaded(model, path), X), scores(model, X))


def test_parameters_come_back(path):
    X = pd.DataFrame({0: np.arange(40) / 3, "0": [1, 2] * 20})
    X["day"] = pd.date_range("2024-01-01", periods=40)
    days = (pd.Timestamp("2024-01-01"), "2024-03-01")
    for model in [
        GranuleClassifier(np.int64(4), ranges={0: (0, 9.5), "day": days}, kinds={"0": [2, 1]}),
        FactorGranuleClassifier(pairs=[(0, "0")], cuts={0: [3, 7.5]}, class_weight={True: 2}),
    ]:
        assert reloaded(model.fit(X, X[0] > 5), path).get_params() == model.get_params()


def test_a_stream_goes_on_after_loading(loans, path):
    X, y = loans
    first = X[:100].assign(income=np.nan)
    stream = GranuleClassifier(n=5, alpha=0.1, min_count=3, random_state=np.random.RandomState(1))
    loaded = reloaded(stream.partial_fit(first, y[:100], classes=["lost"]), path)
    for model in (stream, loaded):
        model.partial_fit(X[100:], y[100:]).forget(first, y[:100])
    assert_array_equal(loaded.predict_proba(X), stream.predict_proba(X))


def test_wrong_files_are_refused(path):
    good = (VERSION_1 / "sweep.json").read_bytes()
    for content, complaint in [
        *((good[:end], "truncated") for end in range(0, len(good) - 2, 97)),
        (b"\x80\x04pickle", "not a saved"),
        (b"[1, 2]", "not a saved"),
        (b'{"format": "other", "version": 9}', "not a saved"),
        (b'{"format": "factor_granule", "version": 3}', "upgrade"),
        (b'{"format": "factor_granule", "version": 1}', "damaged"),
        (good.replace(b'"length":', b'"length":NaN,"was":'), "damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=complaint):
            load(path)
    path.write_text(json.dumps(json.loads(good), indent=2), "utf-8-sig", newline="\r\n")
    assert isinstance(load(path), SweepClassifier)


def damage(node):
    """Changes each part of a JSON value in turn, yields, and puts the part back."""
    keys = list(node) if isinstance(node, dict) else {0, len(node) - 1} if node else ()
    for key in keys:
        part = node[key]
        if isinstance(part, list):
            wrongs = [part[:-1], part + copy.deepcopy(part[-1:]), part[::-1], [], None]
        else:
            wrongs = [not part] if isinstance(part, bool) else [-2, 0, 70_000, None, "levels"]
        for node[key] in wrongs:
            yield
        node[key] = part
        if isinstance(part, (dict, list)):
            yield from damage(part)


@pytest.mark.parametrize("name", SAVED)
def test_a_damaged_file_is_refused_or_stays_inside_its_arrays(name, path):
    content, refused = strict_json(VERSION_1 / f"{name}.json"), 0
    rows = pd.DataFrame(strict_json(VERSION_1 / "rows.json"))
    for _ in damage(content):
        path.write_text(json.dumps(content))
        try:
            model = load(path)
        except ValueError as error:
            refused += 1
            assert str(path) in str(error)
            continue
        with suppress(ValueError), np.errstate(all="ignore"):  # A column may be renamed.
            assert len(model.predict(rows)) == len(rows)
    assert refused > 100


def test_a_failed_save_leaves_the_earlier_file(fitted, path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path.write_text("earlier")
    with pytest.raises(ValueError, match="not fitted"):
        type(fitted)().save(path)
    with pytest.raises(FileNotFoundError, match="Cannot write"):
        fitted.save(path.parent / "absent" / "model.json")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space left"):
        fitted.save(path)
    assert path.read_text() == "earlier" and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_a_link_and_a_mode(fitted, path):
    path.touch(0o600)
    (link := path.with_name("latest.json")).symlink_to(path)
    fitted.save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert type(load(path)) is type(fitted)


def test_the_main_job_saves(loans, path, capsys):
    X, y = loans
    X.assign(outcome=y).to_csv(table := path.with_name("loans.csv"), index=False)
    for wrong in (table, path.parent, path / "model.json"):
        assert main([str(table), "--save", str(wrong)]) == 1
    assert capsys.readouterr().err.count("\n") == 3
    assert main([str(table), "--folds", "2", "--save", str(path)]) == 0
    assert load(path).score(X, y) > (y == "paid").mean()


def test_the_spread_of_a_version_1_file_becomes_a_standard_error_once(tmp_path):
    written = strict_json(VERSION_1 / "combined.json")["model"]["terms"][0]["spread"]
    load(VERSION_1 / "combined.json").save(path := tmp_path / "again.json")
    assert strict_json(path)["version"] == 2 and max(written) > 0
    found = load(path).model_.terms[0].spread.ravel()
    assert found.tolist() == pytest.approx([2.4749 * it for it in written], rel=1e-4)


def test_the_axes_of_a_source_may_differ_except_in_their_codes(path):
    def term(*axes):
        sizes = [max(it["groups"]) + 3 if it["groups"] else 3 + len(it["special"]) for it in axes]
        zeros = [0.0] * int(np.prod(sizes))
        return {"axes": axes, "scores": zeros, "rows": zeros, "spread": zeros}

    X = pd.DataFrame({"x": [0, 1, 2] * 20, "z": list("abc") * 20})
    FactorGranuleClassifier().fit(X, X["x"] > 0).save(path)
    content = strict_json(path)
    content["columns"][1] |= {"levels": list("abc"), "pooled": False, "support": []}
    axes = [
        {"source": 0, "cuts": [0.5], "special": [], "groups": None},
        {"source": 1, "cuts": [], "special": [], "groups": [0, 0, 1]},
    ]
    content["model"]["terms"] = [term(axes[0]), term(axes[1]), term(*axes)]
    path.write_text(json.dumps(content))
    assert len(load(path).predict(X)) == 60
    content["model"]["terms"][2] = term(axes[0] | {"cuts": [1.5]}, axes[1] | {"groups": [0, 1, 1]})
    content["model"]["terms"][2]["scores"] = list(range(12))
    path.write_text(json.dumps(content))
    model = load(path)
    assert model.explain(X[:3])["x & z"].tolist() == [5, 6, 10]
    content["model"]["terms"][2] = term(axes[0] | {"special": [5.0]}, axes[1])
    path.write_text(json.dumps(content))
    with pytest.raises(ValueError, match="a source's axes do not fit"):
        load(path)
