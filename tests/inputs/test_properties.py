"""What holds for every table, tried on random ones."""

import datetime as dt
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from answers import assert_same, assert_sound, scores
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from factor_granule.table.values import Values

quick = settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
CELLS = {
    "any": st.floats(),
    "plain": st.floats(-100, 100) | st.just(np.nan),
    "whole": st.integers(-2, 2),
    "word": st.sampled_from(["a", "b", "c", "d", None]),
}


@st.composite
def tables(draw):
    """Rows drawn from a few values for each column, so that ties and conflicts are common."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    rows = draw(st.sampled_from([2, 3, 9, 40, 150]))
    X = pd.DataFrame(index=range(rows))
    for place, kind in enumerate(
        draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=5))
    ):
        values = draw(st.lists(CELLS[kind], min_size=2, max_size=12))
        X[f"{kind}{place}"] = [values[pick] for pick in rng.integers(0, len(values), rows)]
    y = pd.factorize(X.iloc[:, 0])[0] + pd.factorize(X.iloc[:, -1])[0] + (rng.random(rows) < 0.2)
    y %= draw(st.integers(2, 5))
    y[:2] = 0, 1
    return X, y


@quick
@given(tables(), st.floats())
def test_answers_are_sound_on_any_rows(classifier, table, stranger):
    X, y = table
    model = classifier().fit(X, y)
    strangers = pd.DataFrame({name: ["new" if "word" in name else stranger] for name in X})
    for rows in (X, strangers):
        assert_sound(model, rows)
        if hasattr(model, "predict_proba"):
            likeliest = model.classes_[model.predict_proba(rows).argmax(axis=1)]
            assert_array_equal(model.predict(rows), likeliest)


@quick
@given(tables(), st.permutations("abcd"))
def test_renaming_levels_changes_nothing(classifier, table, names):
    X, y = table
    mapping = dict(zip("abcd", names, strict=True))
    renamed = X.assign(**{name: X[name].map(mapping) for name in X if "word" in name})
    assert_same(classifier().fit(X, y), X, classifier().fit(renamed, y), renamed)


@quick
@given(tables(), st.sampled_from([object, "string", "category"]), st.sampled_from([float, "Int8"]))
def test_dtypes_change_nothing(classifier, table, text, whole):
    X, y = table
    dtypes = {"word": text, "whole": whole, "any": object, "plain": "Float64"}
    retyped = X.astype({name: dtypes[name[:-1]] for name in X})
    assert_same(classifier().fit(X, y), retyped, classifier().fit(retyped, y), X)


@quick
@given(tables(), st.integers(0, 99))
def test_order_and_batches_change_nothing(classifier, table, seed):
    X, y = table
    model, rng = classifier().fit(X, y), np.random.default_rng(seed)
    rows = rng.integers(0, len(X), rng.integers(1, 20))
    batch = X.iloc[rows, rng.permutation(X.shape[1])]
    assert_array_equal(model.predict(batch), model.predict(X)[rows])
    assert_allclose(scores(model, batch), scores(model, X)[rows], rtol=1e-12, atol=1e-12)


@settings(quick, max_examples=200)
@given(st.lists(st.text("0123.e+- ", max_size=6) | st.floats().map(repr), min_size=1))
def test_plain_numbers_are_read_as_python_reads_them(texts):
    for text, found in zip(texts, Values(texts).read("number"), strict=True):
        with suppress(ValueError):
            assert_array_equal(found, float(text))


@settings(quick, max_examples=100)
@given(st.datetimes(dt.datetime(1000, 1, 1)))
def test_a_moment_is_the_same_however_it_is_written(moment):
    forms = ["%Y-%m-%dT%H:%M:%S.%fZ", "%d.%m.%Y %H:%M:%S.%f", "%A, %B %d, %Y %I:%M:%S.%f %p"]
    found = Values([moment, *map(moment.strftime, forms)]).read("date", "day first")
    micros = (moment - dt.datetime(1970, 1, 1)) // dt.timedelta(microseconds=1)
    assert found.tolist() == [micros / 1e6] * 4


def test_no_kernel_reads_outside_an_array(tmp_path):
    # Its own cache, or numba would load machine code that was compiled without the checks.
    variables = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    saving = Path(__file__).parents[1] / "shipping" / "test_saving.py"
    damaged = f"{saving}::test_a_damaged_file_is_refused_or_stays_inside_its_arrays"
    command = [sys.executable, "-m", "pytest", "-q", "-x", __file__, damaged, "-k", "not outside"]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stdout
