"""A table of many blocks gives one result, however it lies in memory and whoever reads it."""

import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from factor_granule import GranuleClassifier, SweepClassifier
from factor_granule.engine.threads import in_threads
from factor_granule.table.labels import read_labels

LAYOUTS = {
    "by columns": np.asfortranarray,
    "single floats by columns": lambda X: np.asfortranarray(X, np.float32),
    "every other column": lambda X: X.repeat(2, axis=1)[:, ::2],
    "rows in reverse": lambda X: X[::-1].copy()[::-1],
    "separate columns": lambda X: pd.concat([pd.Series(it.copy()) for it in X.T], axis=1),
}


@pytest.fixture(scope="module")
def table():
    """Three blocks, the last of a single row, with gaps and infinities."""
    rng = np.random.default_rng(0)
    X = rng.integers(-400, 400, (2 * 32_768 + 1, 4)) / 8
    y = (X[:, 0] + X[:, 1] + rng.normal(scale=20, size=len(X))).clip(0, 50) // 25
    X[::97, 1], X[5::1001, 2], X[-1, 3] = np.nan, np.inf, -np.inf
    return X, y


def test_every_layout_gives_the_same_model_and_predictions(classifier, table):
    X, y = table
    expected = classifier(n_jobs=1).fit(X, y).explain(X)
    for name, lay_out in LAYOUTS.items():
        other = lay_out(X)
        assert classifier(n_jobs=2).fit(other, y).explain(other).equals(expected), name


@pytest.mark.parametrize("options", [{"n": 2**40}, {"n": 9, "alpha": 0.5, "min_count": 300}])
def test_granule_options_work_by_columns(table, options):
    (X, y), model = table, GranuleClassifier(**options)
    by_columns = model.fit(np.asfortranarray(X), y).predict_proba(np.asfortranarray(X))
    assert_array_equal(by_columns, model.fit(X, y).predict_proba(X))


def test_levels_are_indexed_alike_in_one_block_and_in_many(table):
    X = pd.DataFrame(table[0]).assign(word=lambda it: np.where(it[0] > 0, "up", "down"))
    model = GranuleClassifier(n=5).fit(X, table[1])
    X.loc[::7, "word"] = "never seen"
    assert_array_equal(model.predict_proba(X)[:100], model.predict_proba(X[:100]))


@pytest.mark.parametrize("multiclass", ["merge", "pairwise"])
def test_many_criteria_are_the_same_on_any_number_of_threads(multiclass):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 9, 140_000)
    X = rng.normal(size=(len(y), 4)) + y[:, None]
    one, two = (SweepClassifier(multiclass=multiclass, n_jobs=it).fit(X, y) for it in (1, 2))
    assert_array_equal(one.model_.directions, two.model_.directions)
    first_stages = one.model_.paper_scale[0][one.model_.starts[:-1]]
    for (negative, first, last), found in zip(one.model_.links, first_stages, strict=True):
        positive = (y >= first) & (y <= last)
        assert_allclose(found, X[positive].mean(axis=0) - X[y == negative].mean(axis=0))


@pytest.mark.parametrize("late", [[], [0], [-1], [5], [2, 3]])
@pytest.mark.parametrize(
    "early",
    [
        np.array([False, True]),
        np.array([1, 2, 3]),
        np.array([1, 3], np.uint8),
        np.arange(-128, 128).astype(np.int8),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
    ],
)
def test_whole_labels_get_the_codes_that_sorting_gives(early, late):
    y = np.concatenate([np.resize(early[::-1], 5000), np.array(late).astype(early.dtype)])
    classes, codes = read_labels(y, len(y))
    wanted, places = np.unique(y, return_inverse=True)
    assert_array_equal(classes, wanted, strict=True)
    assert_array_equal(codes, places)


def test_a_missing_label_far_down_is_named_by_its_row():
    y = np.arange(300_000) % 2.0
    y[[200_001, 290_000]] = np.nan
    with pytest.raises(ValueError, match="row 200001 "):
        read_labels(y, len(y))


def test_the_caller_takes_the_first_piece_and_an_interrupt_leaves_no_thread():
    caller, before, interrupted = threading.get_ident(), threading.active_count(), threading.Event()
    assert in_threads(lambda _: threading.get_ident(), range(9), 3)[0] == caller

    def work(piece):
        if piece == 0:
            interrupted.set()
            raise KeyboardInterrupt
        interrupted.wait()

    with pytest.raises(KeyboardInterrupt):
        in_threads(work, range(1000), 3)
    assert threading.active_count() == before
