"""The replication script, on made-up tables."""

import json
from urllib.error import URLError

import numpy as np
import openml_tables
import pandas as pd
import pytest
import replication
from tables import first_fold, folds, tables

from factor_granule import GranuleClassifier


def made_up(rows=60):
    """A table in which `size` tells the class, with text and a gap beside it."""
    rng = np.random.default_rng(0)
    y = pd.Series(np.tile(["no", "yes"], rows // 2), name="target")
    X = pd.DataFrame(
        {"size": rng.random(rows) + 3 * (y == "yes"), "colour": rng.choice(["red", "tan"], rows)}
    )
    X.loc[0, "colour"] = None
    return X, y


def test_study_of_a_folder(tmp_path):
    X, y = made_up()
    (tmp_path / "more").mkdir()
    for name in ("car", "more/other"):
        X.assign(target=y).to_csv(tmp_path / f"{name}.csv.gz", index=False)
    replication.main([str(tmp_path), "--output", str(tmp_path / "study.json")])

    study = json.loads((tmp_path / "study.json").read_text())
    committed = json.loads(replication.RESULTS.read_text())
    assert {part: list(it[0]) for part, it in study.items()} == {
        part: list(it[0]) for part, it in committed.items()
    }
    assert [it["table"] for it in study["sweep"]] == ["car", "other"]
    (car,) = study["ten folds"]
    assert (car["searched"], car["hindsight"], car["majority class"]) == (0, 0, 0.5)
    assert all(it["training"][-1] == 0 for it in study["sequences"] if it["alpha"])


def test_trials_are_the_estimators_and_choose_without_control_labels():
    X, y = made_up()
    y = y.sample(frac=1, random_state=0, ignore_index=True)
    train, control = folds(y, 3)[0]
    found = replication.trials(X, y, train, control)
    for (threshold, alpha, n), mistakes in found["control"].iloc[::13].items():
        model = GranuleClassifier(n, alpha, replication.min_count(threshold, len(y)))
        predicted = model.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[control])
        assert mistakes == (predicted != y.iloc[control]).sum()

    y.iloc[control] = "yes"
    relabelled = replication.trials(X, y, train, control)
    assert relabelled["leave-one-out"].equals(found["leave-one-out"])
    assert not relabelled["control"].equals(found["control"])


def test_stability_starts_on_the_error_sequence_and_moves_off_it():
    X, y = made_up()
    y = y.sample(frac=1, random_state=0, ignore_index=True)
    start, *moved = replication.stability(X, y)
    (sequence,) = replication.sequences("other", X, y)
    for sample in ("training", "control"):
        errors = dict(zip(sequence["n"], sequence[sample], strict=True))
        assert start[sample][1:] == [errors[len(y)], errors[10 * len(y)]]
    assert all(it["control"] != start["control"] for it in moved)


def test_midpoint_wall_halves_the_stalled_domain():
    # The first stage settles −5 and 30, and the second stalls on the domain from 0 to 20.
    X = np.c_[[-5.0, 0, 1, 2, 3, 14, 15, 16, 17, 20, 30]]
    y = [0, 1, 0, 0, 0, 1, 1, 1, 1, 0, 1]
    model = replication.MidpointSweep().fit(X, y)
    assert model.predict([[-1], [9.9], [10.1], [21]]).tolist() == [0, 0, 1, 1]


def test_midpoint_wall_of_a_later_link():
    # The second link stalls on the domain from 0 to 20. Class 0 is no part of it.
    X = np.c_[[-5.0, 0, 1, 2, 3, 14, 15, 16, 17, 20, 30, 4, 5], [0] * 11 + [100] * 2]
    y = [1, 2, 1, 1, 1, 2, 2, 2, 2, 1, 2, 0, 0]
    model = replication.MidpointSweep().fit(X, y)
    assert model.predict([[9.9, 0], [10.1, 0], [4, 100]]).tolist() == [1, 2, 0]


def test_openml_tables_are_saved_and_a_broken_download_goes_on(tmp_path, monkeypatch):
    X, y = made_up()
    asked = []

    def fetch_openml(*, data_id, as_frame, return_X_y):
        asked.append(data_id)
        if len(asked) == 2:
            raise URLError("no route")
        return X.astype({"colour": "category"}), y.astype("category").rename("class")

    monkeypatch.setattr(openml_tables, "fetch_openml", fetch_openml)
    monkeypatch.setattr(openml_tables, "DATA_IDS", {"first": 1, "second": 2})
    arguments = [str(tmp_path / "data"), "--openml", "--output", str(tmp_path / "study.json")]
    with pytest.raises(SystemExit, match="Cannot fetch second"):
        replication.main(arguments)
    replication.main(arguments)

    assert asked == [1, 2, 2]
    for _, saved_X, saved_y in tables(tmp_path / "data"):
        pd.testing.assert_frame_equal(saved_X.fillna(""), X.fillna(""))
        pd.testing.assert_series_equal(saved_y, y)
    assert len(json.loads((tmp_path / "study.json").read_text())["sweep"]) == 2


def test_a_folder_without_tables_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="There is no"):
        list(tables(tmp_path))
    made_up()[0].to_csv(tmp_path / "unlabelled.csv.gz", index=False)
    with pytest.raises(SystemExit, match="named target"):
        list(tables(tmp_path))


def test_first_fold_holds_out_a_fifth_of_each_class():
    X_train, X_test, _, y_test = first_fold(*made_up())
    assert y_test.value_counts().tolist() == [6, 6]
    assert sorted([*X_train.index, *X_test.index]) == list(range(60))
