"""`python -m factor_granule` compares the classifiers, or says in one line what is wrong."""

import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from factor_granule.classifiers.main_job import main


def errors(output):
    return {
        name: float(error) for name, error in re.findall(r"(?m)^([\w ]+?) +(\d\.\d{4}) ", output)
    }


@pytest.fixture
def run(tmp_path, capsys):
    def run(text, *options):
        (path := tmp_path / "table.csv").write_text(text, "utf-8")
        return main([str(path), *options]), *capsys.readouterr()

    return run


def test_the_example_table():
    command = [sys.executable, "-m", "factor_granule"]
    found = errors(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    assert found.pop("majority class") == pytest.approx(212 / 569, abs=1e-4)
    assert len(found) == 3 and max(found.values()) < 0.15


def test_a_mixed_file(run, loans):
    X, y = loans
    status, output, _ = run(X.assign(outcome=y).to_csv(index=False), "--target", "OUTCOME")
    assert status == 0 and "400 rows, 11 feature" in output and "ignored: 'id'" in output
    assert errors(output)["majority class"] == pytest.approx((y == "unpaid").mean(), abs=1e-4)


def test_it_says_how_it_read_the_file(run, tmp_path, capsys):
    output = run("Our shops\nx;y\n" + "1;a\n2;b\n" * 9)[1]
    assert "encoding utf-8, separator ';'" in output and "table: 'Our shops'" in output
    pd.DataFrame({"x": [1, 2], "y": [0, 1]}).to_excel(tmp_path / "t.xlsx", sheet_name="May")
    assert main([str(tmp_path / "t.xlsx")]) == 0 and "sheet 'May'" in capsys.readouterr().out


def test_a_position_in_a_file_with_no_header(run):
    status, output, _ = run("a,1,5\nb,9,5\n" * 30, "--target", "0")
    assert status == 0 and "no header" in output
    assert sorted(errors(output).values())[-2:] == [0, 0.5]


@pytest.mark.parametrize(("rows", "error"), [("1,a\n2,b\n", 1), ("1,a\n2,a\n3,a\n4,b\n", 0.25)])
def test_classes_with_fewer_rows_than_folds(run, rows, error):
    status, output, _ = run("x,y\n" + rows)
    assert status == 0 and errors(output)["majority class"] == error


@pytest.mark.parametrize(
    "cells",
    [["01/02/2024", "03/04/2024"], ['"1,234"', "987"], [*map(str, range(99)), "<5"]],
    ids=["date", "number", "stray"],
)
def test_the_way_out_of_a_doubt_can_be_typed(run, cells):
    text = "my x,y\n" + "".join(f"{cell},{row % 2}\n" for row, cell in enumerate(cells * 3))
    status, _, message = run(text)
    offered = re.findall(r'--kind ".*?"', message)
    assert status == 1 and offered
    assert all(run(text, *shlex.split(option))[0] == 0 for option in offered)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "clas"], "such as 'class'"),
        (["--target", "9"], "position from 0 to 2"),
        (["--target", "size"], "not classes"),
        (["--target", "same"], "one value only"),
        (["--kind", "weight=number"], "no column 'weight'"),
        (["--folds", "1"], "at least 2"),
        (["--encoding", "morse"], "unknown encoding"),
    ],
)
def test_a_mistake_gets_one_line(run, options, cause):
    status, _, message = run("size,same,class\n1.5,1,a\n2.5,1,b\n", *options)
    assert status == 1 and cause in message and message.count("\n") == 1


def test_a_missing_file_gets_one_line(tmp_path):
    command = [sys.executable, "-m", "factor_granule", str(tmp_path / "nowhere.csv")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "nowhere.csv" in done.stderr and done.stderr.count("\n") == 1


def test_a_report_has_the_model_and_its_error(run, tmp_path):
    table = "size,kind\n" + "".join(f"{it / 2},{'ab'[it > 19]}\n" for it in range(40))
    status, output, _ = run(table, "--report", str(report := tmp_path / "report.html"))
    page, error = report.read_text("utf-8"), errors(output)["FactorGranuleClassifier"]
    assert status == 0 and "<h1>Predicting kind in table.csv</h1>" in page
    assert f"<dd>{error:.1%}</dd><dt>Cross-validated error" in page and "<dd>40</dd>" in page

    for options in (
        ["--report", str(tmp_path / "table.csv")],
        ["--report", str(tmp_path / "absent" / "report.html")],
        ["--report", str(report), "--save", str(report)],
    ):
        status, output, problem = run(table, *options)
        assert status == 1 and not output and problem.count("\n") == 1
    assert (tmp_path / "table.csv").read_text() == table and report.read_text("utf-8") == page


@pytest.mark.parametrize("way", ["copies", "jitter", "--group"])
def test_repeated_rows_stay_in_one_fold(run, way):
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.arange(300).repeat(5))
    noise = {"copies": 0, "jitter": 0.02, "--group": 0.02}[way] * rng.normal(size=(1500, 5))
    table = pd.DataFrame(rng.normal(size=(300, 5))[rows] + noise).add_prefix("x")
    table = table.assign(**{"Customer": rows} if way == "--group" else {}, y=rows % 2)
    status, output, _ = run(table.to_csv(index=False), *[way, "customer"] * (way == "--group"))
    assert status == 0 and "kept together in" in output
    assert min(errors(output).values()) > 0.4  # The class is noise, so only copies could tell it.
    assert ("ignored: 'Customer'" in output) == (way == "--group")


@pytest.mark.parametrize(
    ("column", "message"), [("y", "the target"), ("shop", "one group"), ("zone", "no column")]
)
def test_a_bad_group_column_is_named(run, column, message):
    status, _, error = run("x,shop,y\n" + "1,s,a\n2,s,b\n" * 9, "--group", column)
    assert status == 1 and message in error
