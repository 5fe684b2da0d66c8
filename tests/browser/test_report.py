"""A report fits a phone and asks for nothing, and its card fits a sheet of A4."""

import numpy as np
import pandas as pd

from factor_granule import FactorGranuleClassifier, make_loans


def test_a_report_stands_alone(classifier, page, faults, tmp_path):
    X, y = make_loans(2000)
    X = X.rename(columns={"purpose": "<img src=nothing>" + "a_long_name_" * 9})
    classifier().fit(X, y).report(path := tmp_path / "report.html", rows=X[:2])
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(path.read_text("utf-8"))
    page.get_by_text("Numbers", exact=True).first.click()
    assert page.locator("table").first.is_visible() and not page.locator("img").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert not faults


def test_a_card_of_long_lines_prints_on_one_page(page, tmp_path):
    rng = np.random.default_rng(0)
    codes = rng.integers(8, size=(20_000, 12))
    X = pd.DataFrame(codes).add_prefix("some column ").map("a long level {}".format)
    y = rng.logistic(size=len(X)) < rng.normal(size=(12, 8))[np.arange(12), codes].sum(axis=1)
    model = FactorGranuleClassifier(max_lines=40).fit(X, y)
    model.report(path := tmp_path / "card.html", title="A card")
    assert len(model.scorecard()) > 35

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1047})  # A4 with margins of 1 cm.
    page.set_content(path.read_text("utf-8"))
    card = page.locator(".page").bounding_box()
    assert card["y"] + card["height"] <= 1047
    assert page.evaluate("document.documentElement.scrollWidth") == 718
