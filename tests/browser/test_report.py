"""A report fits a phone, and asks for nothing."""

from factor_granule import make_loans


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
