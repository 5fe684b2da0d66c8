"""A file as people save it reads as the clean one does, or gets a message."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from factor_granule.table.files import read_file

TABLE = pd.DataFrame(
    {
        "branch": ["007", "012", "130"] * 10,
        "price": [1250.5, np.nan, -0.25] * 10,
        "units": [1200.0, 15.0, 3.0] * 10,
        "opened": pd.to_datetime(["2024-01-31", "2024-02-01", "2023-03-04"] * 10).as_unit("us"),
        "city": ["Zürich", 'São Paulo; "SP", BR', "NA"] * 10,
        "Outcome": ["stays", "leaves", "stays"] * 10,
    }
)


def csv(table=TABLE, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def german():
    grouped = TABLE.assign(units=["1.200", "15", "3"] * 10)
    return csv(grouped, sep=";", decimal=",", date_format="%d.%m.%Y")


CLEAN = csv()
HEADER, FIRST, REST = CLEAN.split("\n", 2)
TEXTS = {
    "clean": CLEAN,
    "semicolons": csv(sep=";"),
    "decimal commas": german(),
    "quoted decimal commas": csv(decimal=","),
    "thousands commas": csv(TABLE.assign(units=["1,200", "15", "3"] * 10)),
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "all quoted": csv(quoting=1),
    "month first": csv(date_format="%m/%d/%Y"),
    "markers": csv(na_rep="#N/A"),
    "windows lines": csv(lineterminator="\r\n"),
    "old mac lines": csv(lineterminator="\r"),
    "titles": 'Customers, 2024\n"Two\nlines",,,,,\nExported,today\n\n' + CLEAN,
    "sep line": "sep=;\n" + german(),
    "empty rows": f"\n{HEADER}\n\n,,,,,\n{FIRST}\n  \n{REST},,,,,\n\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace("stays", " stays ").replace("price", " price "),
    "repeated header": f"{HEADER}\n{FIRST}\n{HEADER}\n{REST}",
    "note below": CLEAN + "\nSource: our own records\n",
}
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"]


def saved(folder, content, name="table.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def assert_is_the_table(path, **options):
    X, y, _ = read_file(path, **{"target": "outcome"} | options)
    assert_frame_equal(
        X.assign(Outcome=y).astype(object), TABLE.astype(object), check_column_type=False
    )


@pytest.mark.parametrize("form", TEXTS)
def test_forms_of_text(form, tmp_path):
    assert_is_the_table(saved(tmp_path, TEXTS[form]))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(encoding, tmp_path):
    assert_is_the_table(saved(tmp_path, german().encode(encoding)))


@pytest.mark.parametrize(("name", "module"), [("t.csv.gz", gzip), ("T.CSV.BZ2", bz2)])
def test_compressed(name, module, tmp_path):
    assert_is_the_table(saved(tmp_path, module.compress(CLEAN.encode()), name))


def test_workbook(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        TABLE[:2].to_excel(book, sheet_name="cover", index=False)
        TABLE.to_excel(book, sheet_name="plain", index=False)
        pd.DataFrame([["Customers"]]).to_excel(book, sheet_name="titled", index=False, header=False)
        TABLE.to_excel(book, sheet_name="titled", index=False, startrow=2, startcol=1)
    assert_is_the_table(path)
    assert_is_the_table(path, sheet="plain")
    assert len(read_file(path, sheet="cover")[0]) == 2
    with pytest.raises(ValueError, match="'plain', 'titled'"):
        read_file(path, sheet="other")


@pytest.mark.parametrize("target", [-1, "-1", "5"])
def test_no_header(target, tmp_path):
    X, y, _ = read_file(saved(tmp_path, csv(header=False)), target)
    assert list(X) == [0, 1, 2, 3, 4] and y.tolist() == TABLE["Outcome"].tolist()


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("colour,fruit\nred,yes\nblue,no\nred,yes\n", ["colour"], 3),
        ("red,yes\nblue,no\nred,yes\n", [0], 3),
        ("2019,2020,grew\n" + "1,2,yes\n4,3,no\n" * 5, ["2019", "2020"], 10),
        ("0,1,2\n5,6,1\n7,8,0\n", ["0", "1"], 2),
        ("5,?,1\n7,8,0\n9,3,1\n", [0, 1], 3),
        (",x,y\n0,5,a\n1,6,b\n", ["Unnamed: 0", "x"], 2),
        ("1,5;2,5;a\n3,5;4,5;b\n5,5;6,5;a\n", [0, 1], 3),
    ],
)
def test_whether_the_first_row_is_names(text, names, rows, tmp_path):
    X = read_file(saved(tmp_path, text))[0]
    assert list(X) == names and len(X) == rows


def test_what_comes_late_in_a_long_file_counts(tmp_path):
    text = "code,size,town,y\n" + "130,1.5,Bern,1\n" * 30_000 + "007,n.a.,Zürich,2.0\n"
    X, y, _ = read_file(saved(tmp_path, text))
    assert X["code"].iloc[-1] == "007" and X["town"].iloc[-1] == "Zürich"
    assert X["size"].sum() == 45_000 and set(y) == {1, 2}


def test_stated_kinds_overrule_the_file(tmp_path):
    path = saved(tmp_path, "a,b,y\n0.5,1.250,NA\n0.25,2.500,EU\n")
    X, y, kinds = read_file(path, kinds={"B": "decimal comma", "y": "levels", "a": "ignored"})
    assert X.to_dict("list") == {"b": [1250, 2500]} and y.tolist() == ["NA", "EU"]
    assert kinds == {"b": "decimal comma"}


@pytest.mark.parametrize("cell", ["£{}.50", "{},50 €"])
def test_money_in_a_windows_code_page(cell, tmp_path):
    text = "price;y\n" + "".join(f"{cell.format(row)};{row % 2}\n" for row in range(80))
    assert read_file(saved(tmp_path, text.encode("cp1252")))[0]["price"][3] == 3.5


def test_a_named_encoding(tmp_path):
    path = saved(tmp_path, "miasto,y\nŁódź,a\nGdańsk,b\n".encode("cp1250"))
    assert read_file(path, encoding="cp1250", header=True)[0]["miasto"][0] == "Łódź"


def test_signs_can_be_labels(tmp_path):
    assert read_file(saved(tmp_path, "x,y\n1,+\n2,-\n3,+\n"))[1].tolist() == ["+", "-", "+"]


def test_one_column_settles_the_order_of_dates_in_another(tmp_path):
    X = read_file(saved(tmp_path, "a,b,y\n01/31/2024,01/02/2024,u\n02/01/2024,03/04/2024,v\n"))[0]
    assert X["b"].dt.month.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "no table"),
        ("x\n1\n2\n", "t.csv", "no table"),
        ("x,y\n", "t.csv", "no rows"),
        ("x,x,y\n1,2,a\n", "t.csv", "more than one column named 'x'"),
        ("x,y\n1,a\n2,\n3,b\n", "t.csv", "row 2 has no value"),
        ("x,y\n1,a\n2,NA\n3,b\n", "t.csv", "'NA' in data row 2"),
        ("x,y\n1,0\n2,NA\n3,1\n", "t.csv", "row 2 has no value"),
        ("y,u,v\na,1,2\nb,3,\na,4\nb,5,6\n", "t.csv", "Line 4 has 2 cells and not 3"),
        ("x,y\n1,a\n2,a\n3,5,b\n4,b\n", "t.csv", "row 3 has more than 2 cells"),
        ("x,y\n" + "1,a\n" * 2_000 + "3,5,b\n", "t.csv", "line 2002"),
        ("x,y\n" + "1,yes\n" * 9 + "2,Yes\n", "t.csv", "'Yes' beside 'yes'"),
        ("x;y\n1.250;a\n980;b\n", "t.csv", "two ways"),
        ('x,y\n1,a\n2,"b\n3,c\n', "t.csv", "Cannot read"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:60], "t.csv.gz", "Cannot read"),
        (CLEAN, "t.xlsx", "Cannot read"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "t.csv", "not text"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_refusals(content, name, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        read_file(saved(tmp_path, content, name))
