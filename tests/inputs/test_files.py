"""A file as people save it reads as the clean one does, or gets a message."""

import bz2
import gzip
import warnings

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
    "space separated": csv(sep=" ").replace("  ", ' "" '),
    "spaces and decimal commas": csv(sep=" ", decimal=",", na_rep="?"),
    "single quotes": csv(quotechar="'", quoting=1),
    "space after commas": csv(quoting=1).replace('","', '", "'),
    "numbering row": ",1,2,3,4,5\n" + CLEAN,
    "some rows end in commas": f"{HEADER}\n{FIRST},,\n{REST}",
    "note below": CLEAN + "\nSource: our own records\n",
}
pytestmark = pytest.mark.filterwarnings("ignore:Skipped|The file was assumed")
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


@pytest.mark.parametrize("kinds", [{"v": "levels"}, {"v": ["3.1", "3.9", "3.10"]}])
def test_versions_keep_their_spelling(kinds, tmp_path):
    versions = ["3.1", "3.10", "3.9"] * 5
    path = saved(tmp_path, "v,y\n" + "".join(f"{it},{it}\n" for it in versions))
    X, y, _ = read_file(path, kinds=kinds)
    assert X["v"].tolist() == y.tolist() == versions


def test_a_hidden_sheet_is_read_only_by_name(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx", engine="openpyxl") as book:
        TABLE.to_excel(book, sheet_name="shown", index=False)
        pd.concat([TABLE] * 2).to_excel(book, sheet_name="old", index=False)
        book.sheets["old"].sheet_state = "hidden"
    assert_is_the_table(path)
    assert len(read_file(path, sheet="old")[0]) == 60


@pytest.mark.parametrize("separator", " \t,")
def test_a_header_one_cell_short(separator, tmp_path):
    rows = ['"size" "town" "y"', *(f'"{it}" {it}.5 "Ayr" {it % 2}' for it in range(30))]
    X, y, _ = read_file(saved(tmp_path, "\n".join(rows).replace(" ", separator)))
    assert list(X) == ["Unnamed: 0", "size", "town"] and y.name == "y" and X["size"][29] == 29.5


def test_columns_aligned_by_spaces(tmp_path):
    X, y, _ = read_file(saved(tmp_path, "    a   b  y\n" + "  1.5   2  u \n 10.5  12  v\n" * 9))
    assert X.sum().to_dict() == {"a": 108, "b": 126} and y.tolist() == ["u", "v"] * 9


@pytest.mark.parametrize("cell", ["x" * 150_000, "two\nlines", "12 Main St, Ayr\nUK", "'t Hart"])
@pytest.mark.parametrize("below", ["", "A note\n"])
def test_awkward_cells(cell, below, tmp_path):
    table = pd.DataFrame({"a": 1, "text": ["Smiths'", cell, "b", cell] * 5, "y": [0, 1] * 10})
    X = read_file(saved(tmp_path, csv(table) + below))[0]
    assert X["text"].tolist() == table["text"].tolist()


def test_parquet(tmp_path):
    TABLE.set_index("branch").to_parquet(tmp_path / "named.parquet")
    TABLE.set_axis(TABLE.index[::-1].tolist()).to_parquet(tmp_path / "t.parquet")
    assert_is_the_table(tmp_path / "named.parquet", target=-1)
    assert_is_the_table(tmp_path / "t.parquet", target=-1)


def test_arff(tmp_path):
    text = """% A comment, with commas
        @RELATION loans
        @attribute 'loan size' numeric
        @attribute term {12, 36}
        @attribute town {'Ayr, UK', 'O\\'Fallon'}
        @ATTRIBUTE class{good,bad}
        @data
        1.5,12,'Ayr, UK',good
        % Another
        ?,36,'O\\'Fallon',bad
        2, 12, ?, good
    """
    X, y, _ = read_file(saved(tmp_path, text, "t.arff"))
    assert X.astype(object).fillna("gap").to_dict("list") == {
        "loan size": [1.5, "gap", 2],
        "term": ["12", "36", "12"],
        "town": ["Ayr, UK", "O'Fallon", "gap"],
    }
    assert y.tolist() == ["good", "bad", "good"]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("台北", "cp950"), ("Łódź", "cp1250"), ("Омск", "cp1251"), ("男", "gb18030"), ("女", "cp932")],
)
def test_an_assumed_encoding_is_named(word, encoding, tmp_path):
    path = saved(tmp_path, ("town,y\n" + f"{word},1\nAyr,0\n" * 9).encode(encoding))
    with warnings.catch_warnings(action="error"), pytest.raises(Exception, match="assumed.*--enc"):
        read_file(path)
    assert read_file(path, encoding=encoding)[0]["town"][0] == word


@pytest.mark.parametrize(
    ("form", "said"),
    [("titles", "Exported, today"), ("note below", "our own"), ("repeated header", "1 repeat")],
)
def test_no_line_is_skipped_without_a_word(form, said, tmp_path):
    with pytest.warns(UserWarning, match=said):
        read_file(saved(tmp_path, TEXTS[form]))


def test_small_numbers_are_exact(tmp_path):
    X = read_file(saved(tmp_path, "x,y\n0.000000000000000001,a\n0.30000000000000004,b\n"))[0]
    assert X["x"].tolist() == [1e-18, 0.1 + 0.2]


@pytest.mark.parametrize(
    ("above", "row", "cell"),
    [
        ("", "{},Mozilla/5.0 (X11; Linux),{}", "Mozilla/5.0 (X11; Linux)"),
        ("a,tags|x,y\n", "{},u|v,{}", "u|v"),
        ("Report; 2024\na,b,y\n", "{},u;v,{}", "u;v"),
        ("", "{}\ta,b,c,d\t{}", "a,b,c,d"),
        ("", "{};Smith, John, Jr.;{}", "Smith, John, Jr."),
        ("", "{},5;2,5;{}", 2.5),
    ],
)
@pytest.mark.filterwarnings("ignore:Skipped above")
def test_another_delimiter_in_every_row(above, row, cell, tmp_path):
    rows = "".join(row.format(it % 7, "ny"[it % 2]) + "\n" for it in range(400))
    X, y, _ = read_file(saved(tmp_path, above + rows))
    assert X.shape == (400, 2) and set(X.iloc[:, 1]) == {cell} and set(y) == {"n", "y"}


def stray(opening, closing, *others):
    words = {5: opening, 30: closing, **dict(others)}
    return "a\tb\ty\n" + "".join(f"{it}\t{words.get(it, 'x')}\t{it % 2}\n" for it in range(40))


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
        ("x,y\n1,a\n2,a\n3,5,b\n4,b\n", "t.csv", "3.* cells.*: '3, 5, b'"),
        ("x,y,\n1,a,\n2,a,\n3,5,b\n4,b,\n", "t.csv", "row 3 has more than 2 cells"),
        (stray('"big one', 'pipe 12"'), "t.tsv", "Line 7 opens a quote"),
        (stray('"big one', "pipe"), "t.tsv", "Line 7 "),
        (stray('"big', '12"', (9, "x\t1\t\n  \nNorth\n7")), "t.tsv", "Line 7 opens"),
        (stray('"big', '12"', (33, '"a\nb"'), (35, '"c\nd"')), "t.tsv", "Line 7 opens"),
        ("a,b,y\n" + ("x,1,0\nz,2,1\n" * 5 + "Subtotal,15,5\n") * 2, "t.csv", "11 is a total"),
        ("a,b,y\n" + "x,1,0\nz,2,1\n" * 5 + "Total (all),15,7\n", "t.csv", "11 is a total"),
        ("a,b,y\n" + "x,1,0\nz,2,1\n" * 5 + "Average,1.5,0.5\n", "t.csv", "11 is a total"),
        (
            "A,Y\nname,churn\n" + "".join(f"n{it},{it % 2}x\n" for it in range(20)),
            "t.csv",
            "second",
        ),
        ("X1,X2,Y\nkids,cars,churn\n" + "1,2,yes\n0,1,no\n" * 9, "t.csv", "'kids, cars, churn'"),
        ("age,y\nyears,label\n" + "31,yes\n45,no\n" * 9, "t.csv", "second row of names"),
        ("a,b,y\n1,2,u\nNorth region\n3,4,v\n", "t.csv", "'North region'"),
        ("a,b,y\nx,2,u\nz,4,v\nTotal,6,\n", "t.csv", "'Total, 6'"),
        ("a,b,y\nx,2,1\nz,4,0\nw,4,1\nTotal,10,2\n", "t.csv", "'Total, 10, 2'"),
        ("a,b,y\n" + "x,1,0\nz,2,1\n" * 5 + "Subtotal,15,5\nx,1,0\n", "t.csv", "row 11 is a total"),
        ("a,y\n" + "1,0\n3,1\n" * 20 + "80,20\n", "t.csv", "total: '80, 20'"),
        ('a,b,y\n1,x,u\n1,x,v\n1,"big,v\n1,12",v\n2,x,v', "t.csv", "Line 4 opens"),
        (CLEAN, "t.parquet", "Cannot read"),
        ("x,y\n" + "1,a\n" * 2_000 + "3,5,b\n", "t.csv", "Line 2002"),
        ("x,y\n" + "1,yes\n" * 9 + "2,Yes\n", "t.csv", "'Yes' beside 'yes'"),
        ("x;y\n1.250;a\n980;b\n", "t.csv", "two ways"),
        ('x,y\n1,a\n2,"b\n3,c\n', "t.csv", "Line 3 opens a quote"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:60], "t.csv.gz", "Cannot read"),
        (CLEAN, "t.xlsx", "Cannot read"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "t.csv", "not text"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_refusals(content, name, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        read_file(saved(tmp_path, content, name))
