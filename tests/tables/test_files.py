"""The same table, saved in many ways, gives the same numbers; what is in doubt is refused."""

import errno
import gzip
import io
import lzma
import unicodedata
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from conjugacy import InputError, tables

CLEAN = """\
größe,floor area,town
1.5,1200.25,Zürich
-2.25,850,Bern
3,NA,Bern
4.125,3000.5,Zürich
"""
FORMULA = "größe ~ `floor area` + town"
FRAME = {
    "größe": [1.5, -2.25, 3, 4.125],
    "floor area": [1200.25, 850, None, 3000.5],
    "town": ["Zürich", "Bern", "Bern", "Zürich"],
}
HEADER, *ROWS = CLEAN.splitlines()


def lines(*rows):
    return "\n".join(rows) + "\n"


def quoted(line):
    return ",".join(f'"{cell}"' for cell in line.split(","))


def r_table(mark):
    named = (f'"{number}",{row}' for number, row in enumerate(ROWS, 1))
    return lines(quoted(HEADER), *named).replace(",", mark)


SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons and decimal commas": SEMICOLONS,
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "quoted decimal commas": lines(*map(quoted, CLEAN.splitlines())).replace(".", ","),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"').replace("3000.5", "3 000.5"),
    "thousands with points": SEMICOLONS.replace("1200,25", "1.200,25"),
    "minus sign": CLEAN.replace("-", "−"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": SEMICOLONS.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "titles": "sep=,\nSizes, by town,,\ntown,,\n\n" + CLEAN,
    "empty rows": lines(HEADER, "", ROWS[0], ",,", "   ", *ROWS[1:], ",,", ""),
    "padded": CLEAN.replace(",", " ,\xa0 "),
    "padded quotes": lines(*map(quoted, CLEAN.splitlines())).replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": lines(HEADER, *(f"{row}," for row in ROWS)),
    "trailing separator in the header": lines(HEADER + ",", *ROWS),
    "a remark beside the table": CLEAN.replace("\n", ",\n").replace("850,Bern,", "850,Bern,new"),
    "a cell of two lines": CLEAN.replace("\n", ",x\n").replace("850,Bern,x", '850,Bern,"a\nb"'),
    "write.csv": '"",' + r_table(","),
    "write.table": r_table(" "),
    "write.table with commas": r_table(","),
    "other letter case": lines("GRÖSSE,Floor_Area, Town ", *ROWS),
    "no accents": lines("grosse,floor.area,town", *ROWS),
}


def assert_is_the_clean_table(data):
    design = tables.design(data, FORMULA)
    assert design.names == ("Intercept", "floor area", "town[T.Zürich]")
    assert design.X.tolist() == [[1, 1200.25, 1], [1, 850, 0], [1, 3000.5, 1]]
    assert design.y.tolist() == [1.5, -2.25, 4.125]
    assert (design.origin.rows, design.origin.dropped) == (3, 1)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_as_people_save_it(saved, spelling):
    assert_is_the_clean_table(saved(SPELLINGS[spelling]))


def test_compressed_text(saved):
    assert_is_the_clean_table(saved(gzip.compress(CLEAN.encode()), "data.csv.gz"))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        pd.DataFrame(FRAME, index=[7, 7, 1, 0]),
        pd.DataFrame(FRAME).convert_dtypes(),
        pd.DataFrame(FRAME).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(FRAME).astype({"town": pd.CategoricalDtype(["Basel", "Bern", "Zürich"])}),
        pd.DataFrame(FRAME | {"floor area": [1200.25, "850", None, 3000.5]}),
        pl.DataFrame(FRAME, strict=False),
        pl.DataFrame(FRAME, strict=False).cast({"town": pl.Categorical}),
    ],
)
def test_frames(frame):
    assert_is_the_clean_table(frame)


def test_parquet(tmp_path):
    pd.DataFrame(FRAME, index=[7, 7, 1, 0]).convert_dtypes().to_parquet(tmp_path / "data.parquet")
    assert_is_the_clean_table(tmp_path / "data.parquet")


def test_a_workbook_is_searched_for_the_sheet_and_the_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Sales")
    for row in [["Sizes"], [], list(FRAME), *zip(*FRAME.values(), strict=True)]:
        sheet.append([None, *row])
    book.save(path := tmp_path / "data.XLSX")
    assert_is_the_clean_table(path)
    assert_is_the_clean_table(tables.File(path, sheet="Sales", decimal=","))
    with pytest.raises(InputError, match="no sheet 'Costs', only 'Sheet', 'Sales'"):
        tables.design(tables.File(path, sheet="Costs"), FORMULA)


def workbook(path, **sheets):
    """Each sheet is (its state, the one value of y in it)."""
    book = openpyxl.Workbook()
    for title, (state, y) in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = state
        sheet.append(["y"])
        sheet.append([y])
    book.save(path)
    return path


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(tmp_path, state):
    path = workbook(tmp_path / "data.xlsx", old=(state, 1), new=("visible", 2))
    design = tables.design(path, "y ~ 1")
    assert (design.y.tolist(), design.origin.notes) == ([2], ())
    assert tables.design(tables.File(path, sheet="old"), "y ~ 1").y.tolist() == [1]
    with pytest.raises(InputError, match="only the hidden sheet 'old'"):
        tables.design(workbook(path, old=(state, 1)), "y ~ 1")


def test_several_sheets_that_match_are_named(tmp_path):
    path = workbook(tmp_path / "data.xlsx", May=("visible", 1), June=("visible", 2))
    assert "'May' was read, and not 'June'" in tables.design(path, "y ~ 1").origin.notes[0]


def test_feather_and_stata(tmp_path):
    pd.DataFrame(FRAME).to_feather(tmp_path / "data.feather")
    assert_is_the_clean_table(tmp_path / "data.feather")
    frame = pd.DataFrame(FRAME).rename(columns={"floor area": "floor_area"})
    frame.astype({"town": "category"}).to_stata(tmp_path / "data.dta", version=118)
    assert_is_the_clean_table(tmp_path / "data.dta")


def test_archives(saved, tmp_path):
    assert_is_the_clean_table(saved(lzma.compress(SEMICOLONS.encode()), "data.csv.xz"))
    pd.DataFrame(FRAME).to_excel(tmp_path / "data.xlsx")
    pd.DataFrame(FRAME).to_parquet(tmp_path / "data.parquet")
    for member in (saved(CLEAN), tmp_path / "data.xlsx", tmp_path / "data.parquet"):
        with zipfile.ZipFile(path := tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(member, f"export/{member.name}")
            archive.writestr("__MACOSX/export/._data", "x")
        assert_is_the_clean_table(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(InputError, match=r"must hold one table.*'other.csv'"):
        tables.design(path, FORMULA)


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    new = tables.design(FRAME, FORMULA).encode("-")
    assert new.origin.source == "standard input"
    assert new.cells()["größe"] == [1.5, -2.25, 4.125]


@pytest.mark.parametrize(("name", "kind"), [("a.sav", "SPSS"), ("a.RData", "R"), ("a.rds", "R")])
def test_a_format_that_is_not_read_is_named(saved, name, kind):
    with pytest.raises(InputError, match=f"it is an {kind} ") as caught:
        tables.design(saved(bytes(range(256)), name), "y ~ x")
    assert "--encoding" not in str(caught.value)


def test_a_cell_cannot_declare_the_encoding(saved):
    assert_is_the_clean_table(saved("# encoding: cp1252\n" + CLEAN))


def test_running_out_of_memory_is_not_bad_input(saved, monkeypatch):
    with pytest.raises(MemoryError):
        tables.design({"y": [1], "x": [2]}, "y ~ I(x + np.zeros(2**58).sum())")

    def exhausted(*args):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr("pyarrow.csv.read_csv", exhausted)
    with pytest.raises(MemoryError):
        tables.design(saved(CLEAN), FORMULA)


def test_a_source_line_under_the_table_is_a_row_without_values(saved):
    design = tables.design(saved("y,x\n1,2\n5,3\nSource: our own survey,\n"), "y ~ x")
    assert (design.y.tolist(), design.origin.dropped) == ([1, 5], 1)


def test_a_frame_keeps_its_own_order_of_levels():
    town = pd.Categorical(FRAME["town"], ["Zürich", "Bern"])
    assert tables.design(FRAME | {"town": town}, FORMULA).names[-1] == "town[T.Bern]"


def test_another_encoding_can_be_named(saved):
    path = saved("вес,x\n1,2\n3,4\n".encode("cp1251"))
    assert tables.design(tables.File(path, encoding="cp1251"), "вес ~ x").y.tolist() == [1, 3]


def test_one_column_with_decimal_commas(saved):
    assert tables.design(saved("y\n1,5\n2,25\n3,5\n"), "y ~ 1").y.tolist() == [1.5, 2.25, 3.5]


def test_none_is_a_level_and_true_is_one(saved):
    design = tables.design(saved("y,drug,ok\n1,None,TRUE\n2,A,false\n"), "y ~ drug + ok")
    assert design.names == ("Intercept", "drug[T.None]", "ok")
    assert design.X.tolist() == [[1, 1, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,x\n1,2\n2,2mg\n3,4\n", r"row 3, column 'x': '2mg' is not a number.*C\(x\)"),
        ("Title\n\ny,x\n1,2\n\n2,?\n3,?\n4,?\n", r"row 6, column 'x': '\?' is not a number"),
        ("y,x\n" + "".join(f"1,{n} kg\n" for n in range(20)), "row 2, column 'x': '0 kg'"),
        ('y,x\n1.5,12\n2,"1,234"\n', "row 3, column 'x': '1,234' could be 1234 or"),
        ('y,x\n"1,5","2,500"\n2,"1,234"\n', "row 2, column 'x': '2,500' could be"),
        ("y\tx\n1\t2,500\n2\t1,234\n", "row 2, column 'x': '2,500' could be"),
        ('y,x\n"4.138,18",3.971\n2,812\n', "row 2, column 'x': '3.971' could be"),
        ("y;x\n1;2.500\n2;1.234\n", "row 2, column 'x': '2.500' could be"),
        ("y;x\n1,5;2.500\n2;1.234\n", "row 2, column 'x': '2.500' could be"),
        ("y;x\n1,5;812\n2;1,234\n", "row 3, column 'x': '1,234' could be"),
        ("y;x\n1;1,5\n2;2,5\n3;3.5\n", "row 4, column 'x': '3.5' is not a number here"),
        ("y,x\n1,1,234\n2,2,500\n", "row 2: it has 3 cells, but the header has 2"),
        ("y,x,z\n1,2,3\n4,5\n6,7,8\n", "row 3: it has 2 cells, but the header has 3"),
        ('y,x,z\n1,2,"a\n4,5,b\n6,7,c\n', "row 2: a quotation mark is out of place"),
        ("y,x\n1,2\n2,inf\n", "row 3: x is inf"),
        ("y,x\n1,Male\n2,male\n", "row 3, column 'x': 'male' differs from 'Male'"),
        ("who,y,x\na,1,2\nb,3,4\nTotal,4,6\n", "row 4: it holds the total"),
        ("y,x,x\n1,2,3\n", r"'x' could be columns 2 \('x'\) and 3"),
        ("y,xx\n1,2\n", r"no column 'x'. Did you mean xx\? Its columns are 'y', 'xx'"),
        ("y,x\n1,\n2,NA\n", "no complete row: column 'x' is missing in 2 of 2"),
        ("y,x\n", "no rows"),
        ("", "is empty"),
        (bytes(range(256)), "not text"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        tables.design(saved(text), "y ~ x")


@pytest.mark.parametrize(("mark", "value"), [(".", 1234), (",", 1.234)])
def test_a_stated_decimal_mark_settles_the_doubt(saved, mark, value):
    file = tables.File(saved("y;x\n1;1,234\n"), decimal=mark)
    assert tables.design(file, "y ~ x").X[0, 1] == value


@pytest.mark.parametrize(
    "name",
    ["absent.csv", "broken.xlsx", "broken.parquet", "."]
    + [f"broken.{suffix}" for suffix in ("dta", "feather", "zip", "csv.xz")],
)
def test_an_unreadable_file_is_bad_input(saved, tmp_path, name):
    if "broken" in name:
        saved("y,x\n1,2\n", name)
    with pytest.raises(InputError, match="Cannot read"):
        tables.design(tmp_path / name, "y ~ x")


def test_identifiers_are_refused():
    with pytest.raises(InputError, match="10,001 levels in column 'x' is past the limit"):
        tables.design({"y": np.zeros(10_001), "x": [f"id{n}" for n in range(10_001)]}, "y ~ x")
