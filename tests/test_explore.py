"""`explore` and its views, on tables as people have them."""

import numpy as np
import pandas as pd
import pytest

from factor_granule import GranuleClassifier, explore, make_loans
from factor_granule.table.training import read_training
from factor_granule.views.intervals import intervals_view
from factor_granule.views.rare import rare_view
from factor_granule.views.regions import regions_view
from factor_granule.views.samples import split_control
from factor_granule.views.sequence import sequence_view
from factor_granule.views.stages import stages_view
from factor_granule.views.ties import ties_view

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
RNG = np.random.default_rng(0)
NUMBERS = RNG.normal(size=(120, 2))
SIDES = (NUMBERS.sum(axis=1) + RNG.normal(size=120) > 0).astype(int)
GAPS = np.resize([np.nan, np.inf, -np.inf, *np.zeros(7)], 120)
TABLES = {
    "26 classes": (NUMBERS, np.arange(120) % 26),
    "a class of one row": (NUMBERS, np.append(SIDES[1:], 2)),
    "gaps, infinities and a tiny range": (
        np.column_stack([NUMBERS[:, 0] + GAPS, 1 + 1e-12 * NUMBERS[:, 1], NUMBERS[:, 0] * 1e307]),
        SIDES,
    ),
    "dates, ordered levels and markup": (
        pd.DataFrame(
            {
                r"$\when$ <b>": pd.Timestamp("2024") + pd.to_timedelta(NUMBERS[:, 0] * 90, "D"),
                "_size": pd.cut(NUMBERS[:, 1], 3, labels=[r"$\s$", "m\nl", "<xl>"]),
            }
        ),
        np.where(SIDES, r"$\yes$", "_no"),
    ),
}


def stages_of(page):
    """What each view of an `explore` page shows, by the view's name."""
    menu = page.children[0].children[0]
    for name in menu.options:
        menu.value = name
        shown = page.children[1].children[-1]
        yield name, shown.children[0] if hasattr(shown, "children") else shown


@pytest.mark.parametrize("table", TABLES)
def test_every_view_moves(table):
    for name, shown in stages_of(explore(*TABLES[table])):
        assert hasattr(shown, "children"), f"{name}: {shown.value}"
        _, slider, *_, picture, _ = shown.children
        before = picture.value
        slider.index = len(slider.options) - 1
        assert picture.value != before or len(slider.options) == 1, name


def test_a_table_of_text_gets_the_views_that_suit_it():
    text = pd.DataFrame(np.where(NUMBERS > 0, "high", "low"))
    shown = dict(stages_of(explore(text, SIDES)))
    drawn = [name for name, it in shown.items() if hasattr(it, "children")]
    assert drawn == ["n along the error sequence", "n and α on ties", "the lines of a card"]
    assert "choose another" in shown["n over one feature"].value


def test_a_long_table_is_sampled_and_says_so():
    note = explore(*make_loans(20_000)).children[0].children[1]
    assert note.value.startswith("5,00") and note.value.endswith("of 20,000 rows")


def test_a_table_with_nothing_to_draw_is_refused():
    with pytest.raises(ValueError, match="add one that varies"):
        explore(np.ones((120, 2)), SIDES)


VIEWS = [
    (intervals_view, [0]),
    (regions_view, [0, 1]),
    (sequence_view, []),
    (ties_view, [0, 1]),
    (rare_view, [0]),
    (stages_view, [0, 1]),
]


@pytest.mark.parametrize(("make", "features"), VIEWS)
def test_axes_stay_still(make, features):
    view = make(read_training(NUMBERS, SIDES), *features)

    def axes_at(position):
        view.frame([position] * len(view.knobs))
        return [(ax.axis(), ax.get_position().bounds, ax.get_children()) for ax in view.figure.axes]

    assert axes_at(0) == axes_at(-1)


def test_captions_give_the_errors_of_the_estimator():
    objects = read_training(NUMBERS, SIDES)
    training, control = ((it.table.block(), it.codes) for it in split_control(objects))
    error = 1 - GranuleClassifier(n=2).fit(*training).score(*control)
    assert f"control error {error:.1%}" in regions_view(objects, 0, 1).frame([0])[1]
